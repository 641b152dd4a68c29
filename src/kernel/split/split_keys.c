#include "kernel/split/split_keys.h"

#include <string.h>

#include "base/text.h"

enum key_scope {
	FOR_ALL,
	FOR_HITS, /* not for clocks and a PMU's counters */
	FOR_SYSCALLS,
};

static const struct {
	const char *name;
	enum key_scope scope;
	const char *meaning;
} common_keys[] = {
	{ "error", FOR_SYSCALLS, "the error that the call returned, or ok" },
	{ "path", FOR_SYSCALLS, "the path that the call was given" },
	{ "fd", FOR_SYSCALLS, "the file, pipe or socket behind the descriptor" },
	{ "comm", FOR_ALL, "the name of the running task" },
	{ "pid", FOR_ALL, "the running process" },
	{ "tid", FOR_ALL, "the running thread" },
	{ "cpu", FOR_ALL, "the CPU that it happened on" },
	{ "cgroup", FOR_ALL, "the cgroup of the running task" },
	{ "window", FOR_HITS, "the innermost window of --in around it" },
	{ "site", FOR_HITS, "the place in the program that caused it" },
};

static void add_common_keys(split_key_list *keys, enum key_scope scope)
{
	for (size_t i = 0; i < ARRAY_LEN(common_keys); i++) {
		bool is_taken = false;

		if (common_keys[i].scope > scope)
			continue;
		VEC_EACH(key, *keys)
			is_taken |= text_equal(key->name, common_keys[i].name);
		struct split_key *key = VEC_PUSH(*keys);

		TEXT_FORMAT(key->name, "%s%s", is_taken ? "task." : "", common_keys[i].name);
		TEXT_COPY(key->meaning, common_keys[i].meaning);
	}
}

int split_keys_of_event(struct machine *machine, const struct event_info *event,
			split_key_list *keys, struct error *error)
{
	const bool is_tracepoint = event->kind == EVENT_TRACEPOINT;
	struct tracepoint_format format = { 0 };
	const int code =
		is_tracepoint ? resolve_tracepoint_format(machine, event->canonical, &format, error)
			      : 0;

	VEC_EACH(field, format.fields) {
		if (field->common)
			continue;
		struct split_key *key = VEC_PUSH(*keys);

		TEXT_COPY(key->name, field->name);
		TEXT_COPY(key->type, field->type);
		key->is_field = true;
		key->is_quantity = !strpbrk(field->type, "*[");
	}
	VEC_FREE(format.fields);
	add_common_keys(keys,
			is_tracepoint || (event->kind == EVENT_SOFTWARE && !event->nanoseconds)
				? FOR_HITS
				: FOR_ALL);
	return code;
}

void split_keys_of_syscalls(split_key_list *keys)
{
	add_common_keys(keys, FOR_SYSCALLS);
}
