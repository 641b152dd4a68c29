#include "kernel/split/split_plan.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/builtin.h"
#include "kernel/resolve/machine.h"
#include "kernel/split/split_keys.h"
#include "kernel/split/split_syntax.h"
#include "kernel/split/syscall_values.h"
#include "kernel/split/value_print.h"

struct split_printer {
	struct value_printer keys[SPLIT_KEYS_MAX];
};

static int begin(struct split_plan *plan, struct split_words words, const char *root,
		 struct split_terms *terms, struct error *error)
{
	const int code = words.keys || !words.sum
				 ? split_syntax_parse(words.keys ? words.keys : "", terms, error)
				 : 0;

	if (code)
		return code;
	plan->names = alloc_array(1, sizeof(*plan->names));
	plan->names->root = root;
	TEXT_COPY(plan->info.name, words.name);
	TEXT_COPY(plan->info.sum, words.sum ? words.sum : "");
	plan->info.key_count = terms->count;
	for (size_t key = 0; key < terms->count; key++)
		TEXT_COPY(plan->info.keys[key].name, terms->at[key].typed);
	return 0;
}

static int place_key(struct split_plan *plan, struct split_target *target,
		     struct split_subject_keys subject, size_t key, const struct split_term *term,
		     struct error *error)
{
	struct value_printer *printer = &target->printer->keys[key];
	struct field_form *form = &printer->form;
	const int code =
		term->is_log2 ? split_keys_find_quantity(subject, term->name, ":log2", form, error)
			      : split_keys_find(subject, term->name, form, error);

	if (code)
		return code;
	form->place.is_log2 = term->is_log2;
	target->layout.keys[key] = form->place;
	plan->info.keys[key].flags |= (term->is_log2 ? SPLIT_KEY_HISTOGRAM : 0U) |
				      (form->place.source == SPLIT_SITE ? SPLIT_KEY_SITE : 0U);
	printer->names = plan->names;
	value_printer_prepare(printer);
	return 0;
}

static int place_quantity(struct split_subject_keys subject, const char *name,
			  struct split_field *place, struct error *error)
{
	struct field_form form;
	const int code = split_keys_find_quantity(subject, name, "--sum", &form, error);

	*place = form.place;
	field_expression_free(form.expression);
	return code;
}

static uint32_t end_of(const struct split_field *field)
{
	return roundup((uint32_t)field->offset + field->size, (uint32_t)sizeof(uint32_t));
}

/* No more than the fields need, so that events which differ only after them share a program. */
static uint32_t needed_size(const struct split_layout *layout)
{
	uint32_t size = MAX(end_of(&layout->sum), end_of(&layout->weight));

	for (size_t key = 0; key < SPLIT_KEYS_MAX; key++)
		size = MAX(size, end_of(&layout->keys[key]));
	return size;
}

static int lay_out(struct split_plan *plan, struct split_target *target,
		   struct split_subject_keys subject, const struct split_terms *terms,
		   const char *sum, struct error *error)
{
	const char *weight =
		subject.fields ? builtin_tracepoint_time_field(subject.fields->name) : NULL;
	struct split_layout *layout = &target->layout;
	int code = 0;

	target->printer = alloc_array(1, sizeof(*target->printer));
	for (size_t key = 0; key < terms->count && !code; key++)
		code = place_key(plan, target, subject, key, &terms->at[key], error);
	if (!code && sum)
		code = place_quantity(subject, sum, &layout->sum, error);
	if (!code && weight)
		code = place_quantity(subject, weight, &layout->weight, error);
	if (!code && subject.fields)
		layout->record_size =
			MIN(needed_size(layout), field_source_record_size(subject.fields));
	return code;
}

static int plan_event(struct split_plan *plan, struct machine *machine, struct kernel_enums *enums,
		      const struct split_terms *terms, const char *sum, struct error *error)
{
	struct split_target *target = &plan->targets.at[plan->targets.len - 1];
	const struct event_info *event = &target->event.info;
	const bool has_fields = event->kind == EVENT_TRACEPOINT;
	struct field_source fields = { .name = event->canonical, .enums = enums };
	int code = has_fields ? field_source_read(&fields, &machine->tracefs, error) : 0;

	if (!code)
		code = lay_out(plan, target,
			       (struct split_subject_keys){ event, has_fields ? &fields : NULL },
			       terms, sum, error);
	field_source_free(&fields);
	return code;
}

int split_plan_events(struct split_plan *plan, struct machine *machine, struct split_words words,
		      const event_list *events, const id_set *ids, struct error *error)
{
	struct kernel_enums enums = { .root = machine->root };
	struct split_terms terms = { 0 };
	int code = begin(plan, words, machine->root, &terms, error);

	for (size_t i = 0; i < ids->len && !code; i++) {
		struct split_target *target = VEC_PUSH(plan->targets);

		target->id = (size_t)ids->at[i];
		target->event = events->at[target->id];
		code = plan_event(plan, machine, &enums, &terms, words.sum, error);
		if (code && ids->len > 1)
			TEXT_APPEND(error->cause, "; it is one of the %zu events of %s", ids->len,
				    words.name);
	}
	kernel_enums_free(&enums);
	return code;
}

int split_plan_syscalls(struct split_plan *plan, struct split_words words, const id_set *numbers,
			struct error *error)
{
	struct split_terms terms = { 0 };
	const int code = begin(plan, words, "", &terms, error);

	if (code)
		return code;
	struct split_target *target = VEC_PUSH(plan->targets);

	plan->of_syscalls = true;
	plan->syscalls = *numbers;
	VEC_UNSHARE(plan->syscalls);
	return lay_out(plan, target, (struct split_subject_keys){ NULL, NULL }, &terms, words.sum,
		       error);
}

void split_plan_free(struct split_plan *plan)
{
	VEC_EACH(target, plan->targets) {
		for (size_t key = 0; target->printer && key < SPLIT_KEYS_MAX; key++)
			value_printer_free(&target->printer->keys[key]);
		free(target->printer);
	}
	if (plan->names)
		value_names_free(plan->names);
	free(plan->names);
	plan->names = NULL;
	VEC_FREE(plan->syscalls);
	VEC_FREE(plan->targets);
}

bool split_plan_needs_sites(const struct split_plan *plan)
{
	for (size_t key = 0; key < plan->info.key_count; key++)
		if (plan->info.keys[key].flags & SPLIT_KEY_SITE)
			return true;
	return false;
}

void split_plan_print(const struct split_target *target, size_t key, struct split_value value,
		      char *to, size_t size)
{
	const enum split_source source = target->layout.keys[key].source;

	if (source == SPLIT_ERROR || source == SPLIT_PATH || source == SPLIT_FD)
		syscall_values_print(source, value, to, size);
	else
		value_printer_print(&target->printer->keys[key], value, to, size);
}
