/* What --by has counted, as records told it. To show it, use split_query.h. */
#pragma once

#include <stdbool.h>

#include "base/intern.h"
#include "model/span.h"
#include "stream/split_records.h"

struct split_figures {
	uint64_t count, sum;
};

/* Texts are numbers in the split's `texts`. */
struct split_row_key {
	uint32_t subject; /* a position in the split's `subjects` */
	uint32_t is_other;
	uint32_t values[SPLIT_KEYS_MAX];
};

struct split_row {
	struct split_row_key key;
	int64_t ranks[SPLIT_KEYS_MAX];
	struct split_figures total; /* with the hits that no reading has covered yet */
	/* What it counted in the last two spans that it had hits in, so that a reading costs
	 * nothing. */
	struct split_span {
		uint64_t number; /* as in split_table.spans_ended */
		struct split_figures figures;
	} latest[SPANS][2];
};

struct split_subject {
	uint32_t name;  /* in `texts` */
	uint32_t event; /* its id plus one; 0 for a syscall */
};

struct split {
	struct split_info info; /* untrusted */
	bool of_syscalls, signed_sum, ended;
	uint64_t since_ns, until_ns;
	struct intern texts;
	VEC(struct split_subject) subjects; /* by the number of the key in `subject_keys` */
	struct intern subject_keys;
	VEC(struct split_row) rows; /* by the number of the key in `row_keys` */
	struct intern row_keys;
	VEC(uint32_t) numbered; /* the position of each row of the stream */
};

/* A zeroed one is empty. Splits and their rows keep their position. */
struct split_table {
	VEC(struct split) splits;
	uint64_t spans_ended[SPANS];
	bool has_final_reading; /* which covers the hits that are told after it too */
};

/* Untrusted, and valid until the split changes. */
static inline const char *split_text(const struct split *split, uint32_t number)
{
	return intern_key(&split->texts, number);
}

/* Its position among the split's keys, or SPLIT_KEYS_MAX. */
size_t split_find_key(const struct split *split, const char *name);

struct split_figures split_row_figures(const struct split_table *table, const struct split_row *row,
				       enum span span);

/* These find a text, a subject or a row with that key, and add it if it is new. */
uint32_t split_number_text(struct split *split, const char *text);
/* Returns false if it is one too many. */
bool split_number_subject(struct split *split, const char *name, uint32_t event, uint32_t *number);
uint32_t split_number_row(struct split *split, const struct split_row *row);

/* Gives a table that was copied by assignment its own memory. */
void splits_unshare(struct split_table *table);
void splits_free(struct split_table *table);
