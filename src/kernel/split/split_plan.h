/* What one --by asks for, resolved against this machine, and how its values read. */
#pragma once

#include "base/ids.h"
#include "event/event.h"
#include "kernel/resolve/resolve.h"
#include "kernel/split/split_field.h"
#include "stream/split_records.h"

/* Where the keys of one subject are. Subjects that agree in all of it can share a program. */
struct split_layout {
	struct split_field keys[SPLIT_KEYS_MAX];
	struct split_field sum;
	struct split_field weight; /* of a tracepoint that counts this field, and not its hits */
	__u32 record_size;         /* of the part of the record that can be read directly */
};

struct split_printer;
struct value_names;

/* An event, or all the syscalls of one --in. */
struct split_target {
	struct event event;
	size_t id; /* of that event */
	struct split_layout layout;
	struct split_printer *printer; /* owned */
};

struct split_plan {
	struct split_info info;
	bool of_syscalls;
	uint32_t rows_limit; /* a lower one than SPLIT_ROWS_MAX, or 0 */
	id_set syscalls; /* their numbers, where WINDOW_PLAN_SYSCALLS stands for the 32-bit ones */
	VEC(struct split_target) targets;
	struct value_names *names; /* owned; the printers share them */
};

typedef VEC(struct split_plan) split_plan_list;

/* As typed. `sum` may be NULL, and so may `keys` if there is a sum. */
struct split_words {
	const char *name; /* of what is split */
	const char *keys, *sum;
};

/* Both fill in a zeroed plan, which the caller frees, also after a failure. */
int split_plan_events(struct split_plan *plan, struct machine *machine, struct split_words words,
		      const event_list *events, const id_set *ids, struct error *error);
int split_plan_syscalls(struct split_plan *plan, struct split_words words, const id_set *numbers,
			struct error *error);
void split_plan_free(struct split_plan *plan);

static inline uint32_t split_plan_rows_limit(const struct split_plan *plan)
{
	return plan->rows_limit ?: SPLIT_ROWS_MAX;
}

bool split_plan_needs_sites(const struct split_plan *plan);

/* One key's value, as the programs found it. */
struct split_value {
	uint64_t number;   /* with bytes, their enum split_bytes_flag */
	const void *bytes; /* NULL for a number */
};

/*
 * Writes the value as people know it, for any key but a window or a site. The text is untrusted. It
 * runs on the collector's thread, so whatever is slow to load has been loaded with the plan.
 */
void split_plan_print(const struct split_target *target, size_t key, struct split_value value,
		      char *to, size_t size);
