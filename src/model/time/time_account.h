/* The time of one owner, as records told it. To show it, use time_split.h. A zeroed one is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "stream/record.h"

enum {
	TIME_NAMES_MAX = 10000,   /* further names of threads share TIME_OTHER_NAMES */
	TIME_NAMES_COMPACT = 256, /* the same, in a compact model */
	/* Past half of either, a new wait loses its culprit, and past it, is only in its part. */
	TIME_WAITS_MAX = 200000, /* in all groups and rows */
	TIME_INSTANCE_WAITS_MAX = 512,
};

#define TIME_OTHER_NAMES "(other names)"

/* In its waits, `cause` is an enum cause. */
struct time_account {
	uint64_t parts[TIME_PARTS];
	VEC(struct timed_wait) waits; /* by the number of the key in `keys` */
	struct intern keys;
	VEC(struct timed_wait) ongoing;
};

/* The threads of one name. A thread that is renamed counts under each name for a time. */
struct time_group {
	char name[16]; /* untrusted */
	uint64_t threads;
	struct time_account time;
};

struct time_table {
	bool asked;      /* time is being split, unless that is `impossible` */
	bool parts_only; /* nothing is known of the waits */
	bool impossible;
	uint64_t since_ns;
	char note[EVENT_NOTE_SIZE];    /* what is left out, or why it is impossible; untrusted */
	VEC(struct time_group) groups; /* they keep their position */
	struct intern names;
	size_t waits; /* how many all groups and window rows hold */
};

static inline bool time_table_is_on(const struct time_table *table)
{
	return table->asked && !table->impossible;
}

/* `held` is how many waits the accounts that share a limit hold, ongoing ones too. */
void time_account_add(struct time_account *account, const struct timed_wait *wait, size_t *held,
		      size_t limit);
/* NULL if it has no such wait that has ended. */
const struct timed_wait *time_account_find(const struct time_account *account,
					   const struct wait_key *key);

/* The group of that name, made if need be. Past `limit` groups, it is TIME_OTHER_NAMES. */
struct time_group *time_table_group(struct time_table *table, const char *name, size_t limit);

/* These give what was copied by assignment its own memory. */
void time_account_unshare(struct time_account *account);
void time_table_unshare(struct time_table *table);

void time_account_free(struct time_account *account);
void time_table_free(struct time_table *table);
