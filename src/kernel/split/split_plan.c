#include "kernel/split/split_plan.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <tracefs.h>

#include "base/text.h"
#include "kernel/resolve/machine.h"
#include "kernel/split/syscall_values.h"

static const struct {
	const char *name;
	enum split_source source;
} common_keys[] = {
	{ "comm", SPLIT_COMM }, { "pid", SPLIT_PID },       { "tid", SPLIT_TID },
	{ "cpu", SPLIT_CPU },   { "cgroup", SPLIT_CGROUP }, { "window", SPLIT_WINDOW },
	{ "site", SPLIT_SITE }, { "error", SPLIT_ERROR },   { "path", SPLIT_PATH },
	{ "fd", SPLIT_FD },
};

/* `format` is NULL for what has no fields. */
static int find_key(struct tep_event *format, const char *name, struct split_field *key,
		    struct error *error)
{
	const struct tep_format_field *field = format ? tep_find_field(format, name) : NULL;

	if (field) {
		const bool is_string = field->flags & TEP_FIELD_IS_STRING;

		*key = (struct split_field){ (__u16)field->offset, (__u16)field->size, SPLIT_NUMBER,
					     .is_signed = !!(field->flags & TEP_FIELD_IS_SIGNED),
					     .is_relative =
						     !!(field->flags & TEP_FIELD_IS_RELATIVE) };
		if (field->flags & TEP_FIELD_IS_DYNAMIC)
			key->source = is_string ? SPLIT_DYNAMIC_STRING : SPLIT_DYNAMIC_ARRAY;
		else if (field->flags & TEP_FIELD_IS_ARRAY)
			key->source = is_string ? SPLIT_STRING : SPLIT_ARRAY;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_LEN(common_keys); i++)
		if (text_equal(name, common_keys[i].name))
			key->source = (__u8)common_keys[i].source;
	return key->source ? 0 : error_set(error, EINVAL, "there is no key '%s'", name);
}

static int lay_out(struct split_plan *plan, struct tep_event *format, struct split_words words,
		   struct split_layout *layout, struct error *error)
{
	char *keys = alloc_string(words.keys ? words.keys : ""), *rest = keys;
	size_t count = 0;
	int code = 0;

	TEXT_COPY(plan->info.name, words.name);
	TEXT_COPY(plan->info.sum, words.sum ? words.sum : "");
	for (char *name; !code && *keys && count < SPLIT_KEYS_MAX && (name = strsep(&rest, ","));
	     count++) {
		struct split_key_info *info = &plan->info.keys[count];

		TEXT_COPY(info->name, name);
		code = find_key(format, strsep(&name, ":"), &layout->keys[count], error);
		layout->keys[count].is_log2 = name != NULL;
		info->flags = (name ? SPLIT_KEY_HISTOGRAM : 0U) |
			      (layout->keys[count].source == SPLIT_SITE ? SPLIT_KEY_SITE : 0U);
	}
	plan->info.key_count = count;
	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next)
		layout->record_size = (__u32)(field->offset + field->size);
	free(keys);
	return code || !words.sum ? code : find_key(format, words.sum, &layout->sum, error);
}

int split_plan_events(struct split_plan *plan, struct machine *machine, struct split_words words,
		      const event_list *events, const id_set *ids, struct error *error)
{
	struct tep_handle *parser = tep_alloc();
	int code = 0;

	for (size_t i = 0; i < ids->len && !code; i++) {
		struct split_target *target = VEC_PUSH(plan->targets);
		char *text = NULL;

		target->id = (size_t)ids->at[i];
		target->event = events->at[target->id];
		code = lay_out(plan,
			       target->event.info.kind == EVENT_TRACEPOINT
				       ? tracefs_parse(&machine->tracefs,
						       target->event.info.canonical, parser, &text)
				       : NULL,
			       words, &target->layout, error);
		free(text);
	}
	tep_free(parser);
	return code;
}

int split_plan_syscalls(struct split_plan *plan, struct split_words words, const id_set *numbers,
			struct error *error)
{
	struct split_target *target = VEC_PUSH(plan->targets);

	plan->of_syscalls = true;
	plan->syscalls = *numbers;
	VEC_UNSHARE(plan->syscalls);
	return lay_out(plan, NULL, words, &target->layout, error);
}

void split_plan_free(struct split_plan *plan)
{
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
	else if (value.bytes)
		text_format(to, size, "%.*s", (int)(value.number & BYTES_SIZE),
			    (const char *)value.bytes);
	else
		text_format(to, size, "%" PRId64, (int64_t)value.number);
}
