#include "kernel/split/split_keys.h"

#include <errno.h>
#include <string.h>
#include <tracefs.h>

#include "base/text.h"
#include "event/meaning.h"
#include "kernel/resolve/machine.h"

/* Before a common key, it keeps a field of that name from winning. */
#define COMMON_PREFIX "task."

/* Each has the keys of those before it. */
enum key_scope {
	FOR_NOTHING,  /* what evtop measures itself */
	FOR_COUNTERS, /* clocks and a PMU's events, which are read at each switch */
	FOR_HITS,
	FOR_SYSCALLS,
};

static const struct common_key {
	const char *name;
	enum key_scope scope;
	enum split_source source;
	enum field_style style;
	const char *meaning;
} common_keys[] = {
	{ "error", FOR_SYSCALLS, SPLIT_ERROR, STYLE_ERRNO,
	  "the error that the call returned, or ok" },
	{ "path", FOR_SYSCALLS, SPLIT_PATH, STYLE_TEXT, "the path that the call was given" },
	{ "fd", FOR_SYSCALLS, SPLIT_FD, STYLE_TEXT,
	  "the file, pipe or socket behind the descriptor" },
	{ "comm", FOR_COUNTERS, SPLIT_COMM, STYLE_TEXT, "the name of the running task" },
	{ "pid", FOR_COUNTERS, SPLIT_PID, STYLE_DECIMAL, "the running process" },
	{ "tid", FOR_COUNTERS, SPLIT_TID, STYLE_DECIMAL, "the running thread" },
	{ "cpu", FOR_COUNTERS, SPLIT_CPU, STYLE_DECIMAL, "the CPU that it happened on" },
	{ "cgroup", FOR_COUNTERS, SPLIT_CGROUP, STYLE_CGROUP, "the cgroup of the running task" },
	{ "window", FOR_HITS, SPLIT_WINDOW, STYLE_DECIMAL, "the innermost window around it" },
	{ "site", FOR_HITS, SPLIT_SITE, STYLE_DECIMAL, "the place in the program that caused it" },
};

static enum key_scope scope_of(const struct event_info *event)
{
	if (!event)
		return FOR_SYSCALLS;
	if (event->kind == EVENT_TOOL)
		return FOR_NOTHING;
	return event->kind == EVENT_TRACEPOINT ||
			       (event->kind == EVENT_SOFTWARE && !event->nanoseconds)
		       ? FOR_HITS
		       : FOR_COUNTERS;
}

static const char *name_of(struct split_subject_keys subject)
{
	return subject.event ? subject.event->name : "a syscall window";
}

static const struct tep_format_field *find_field(struct split_subject_keys subject,
						 const char *name)
{
	return subject.fields ? tep_find_field(subject.fields->event, name) : NULL;
}

static void add_field(const struct field_source *fields, const struct tep_format_field *field,
		      split_key_list *keys)
{
	const char *meaning = meaning_of_field(fields->name, field->name).text;
	struct field_form form;
	struct error ignored;

	if (field_form_of(fields, field, &form, &ignored))
		return;
	struct split_key *key = VEC_PUSH(*keys);

	TEXT_COPY(key->name, field->name);
	TEXT_COPY(key->type, field->type);
	if (*meaning)
		TEXT_COPY(key->meaning, meaning);
	else
		field_form_describe(&form, key->meaning, sizeof(key->meaning));
	key->is_field = true;
	key->is_quantity = field_form_is_quantity(&form);
	field_expression_free(form.expression);
}

static void list_keys(struct split_subject_keys subject, split_key_list *keys)
{
	for (const struct tep_format_field *field =
		     subject.fields ? subject.fields->event->format.fields : NULL;
	     field; field = field->next)
		add_field(subject.fields, field, keys);
	for (size_t i = 0; i < ARRAY_LEN(common_keys); i++) {
		const struct common_key *common = &common_keys[i];

		if (common->scope > scope_of(subject.event))
			continue;
		struct split_key *key = VEC_PUSH(*keys);

		TEXT_FORMAT(key->name, "%s%s",
			    find_field(subject, common->name) ? COMMON_PREFIX : "", common->name);
		TEXT_COPY(key->meaning, common->meaning);
	}
}

int split_keys_of_event(struct machine *machine, const struct event_info *event,
			split_key_list *keys, struct error *error)
{
	struct kernel_enums enums = { .root = machine->root };
	struct field_source fields = { .name = event->canonical, .enums = &enums };
	const int code = event->kind == EVENT_TRACEPOINT
				 ? field_source_read(&fields, &machine->tracefs, error)
				 : 0;

	list_keys((struct split_subject_keys){ event, fields.event ? &fields : NULL }, keys);
	field_source_free(&fields);
	kernel_enums_free(&enums);
	return code;
}

void split_keys_of_syscalls(split_key_list *keys)
{
	list_keys((struct split_subject_keys){ NULL, NULL }, keys);
}

static bool is_field(const struct split_key *key)
{
	return key->is_field;
}

static bool is_common(const struct split_key *key)
{
	return !key->is_field;
}

static bool is_quantity(const struct split_key *key)
{
	return key->is_quantity;
}

/* Appends a sentence that lists some of the keys, unless there are none. */
static void add_sentence(char *to, size_t size, const char *start, const split_key_list *keys,
			 bool (*is_wanted)(const struct split_key *key))
{
	char names[300] = "";

	VEC_EACH(key, *keys) {
		if (!is_wanted(key))
			continue;
		const bool fits =
			strlen(names) + strlen(key->name) + sizeof(", , and more") <= sizeof(names);

		TEXT_APPEND(names, "%s%s", *names ? ", " : "", fits ? key->name : "and more");
		if (!fits)
			break;
	}
	if (*names)
		text_append(to, size, "%s%s %s.", *to ? " " : "", start, names);
}

static int refuse_unknown(struct split_subject_keys subject, const char *name, struct error *error)
{
	struct nearest nearest = { .word = name };
	char advice[sizeof(error->remedy)] = "";
	split_key_list keys = { 0 };

	list_keys(subject, &keys);
	VEC_EACH(key, keys)
		nearest_offer(&nearest, key->name);
	add_sentence(advice, sizeof(advice), "Its fields are", &keys, is_field);
	add_sentence(advice, sizeof(advice), *advice ? "Its other keys are" : "Its keys are", &keys,
		     is_common);
	error_describe(error, "%s has no %s '%s'", name_of(subject),
		       subject.fields ? "field" : "key", name);
	nearest_advise(&nearest, error, advice);
	VEC_FREE(keys);
	return -EINVAL;
}

static int refuse_common(struct split_subject_keys subject, const struct common_key *common,
			 struct error *error)
{
	const char *event = name_of(subject);

	if (common->scope == FOR_SYSCALLS) {
		refuse_unknown(subject, common->name, error);
		const struct error unknown = *error;

		error_advise(
			error,
			"%s For %s, put --by after a syscall window, as in --in syscall:%s --by %s.",
			unknown.remedy, common->name,
			common->source == SPLIT_FD ? "read" : "openat", common->name);
		return -EINVAL;
	}
	error_describe(error, "%s has no single hits, so it cannot be split by %s", event,
		       common->name);
	error_advise(error, common->source == SPLIT_SITE
				    ? "'evtop record' finds its sites by sampling."
				    : "With --in, the table of windows has it for each window.");
	return -EINVAL;
}

int split_keys_find(struct split_subject_keys subject, const char *name, struct field_form *form,
		    struct error *error)
{
	const struct tep_format_field *field = find_field(subject, name);
	const char *bare =
		name + (text_starts_with(name, COMMON_PREFIX) ? strlen(COMMON_PREFIX) : 0);

	*form = (struct field_form){ 0 };
	if (field)
		return field_form_of(subject.fields, field, form, error);
	if (scope_of(subject.event) == FOR_NOTHING) {
		error_describe(error, "%s cannot be split, since the kernel does not count it",
			       name_of(subject));
		error_advise(error, "For CPU time, split task-clock.");
		return -EINVAL;
	}
	for (size_t i = 0; i < ARRAY_LEN(common_keys); i++) {
		if (!text_equal(bare, common_keys[i].name))
			continue;
		if (common_keys[i].scope > scope_of(subject.event))
			return refuse_common(subject, &common_keys[i], error);
		form->place.source = (__u8)common_keys[i].source;
		form->style = common_keys[i].style;
		return 0;
	}
	if (!subject.fields || !tep_find_common_field(subject.fields->event, name))
		return refuse_unknown(subject, name, error);
	error_describe(error, "the kernel does not show the field %s to a BPF program", name);
	error_advise(error, "The keys tid, pid and comm tell whose hit it was.");
	return -ENOTSUP;
}

int split_keys_find_quantity(struct split_subject_keys subject, const char *name, const char *use,
			     struct field_form *form, struct error *error)
{
	split_key_list keys = { 0 };
	char meaning[sizeof(keys.at->meaning)] = "not one of its fields";

	if (!subject.fields) {
		*form = (struct field_form){ 0 };
		error_describe(error, "%s needs a field of a tracepoint, and %s has no fields", use,
			       name_of(subject));
		if (!subject.event)
			error_advise(
				error,
				"A call's arguments are fields of syscalls:sys_enter_NAME, and "
				"its result is ret of syscalls:sys_exit_NAME.");
		return -EINVAL;
	}
	const int code = split_keys_find(subject, name, form, error);
	const bool of_field = find_field(subject, name);

	if (code || (of_field && field_form_is_quantity(form)))
		return code;
	if (of_field)
		field_form_describe(form, meaning, sizeof(meaning));
	error_describe(error, "%s needs a quantity, and '%s' of %s is %s", use, name,
		       name_of(subject), meaning);
	list_keys(subject, &keys);
	add_sentence(error->remedy, sizeof(error->remedy), "It can take", &keys, is_quantity);
	VEC_FREE(keys);
	return -EINVAL;
}
