/* The rows of a split as they are shown, adding up to the count of what it splits. */
#pragma once

#include "model/model.h"

struct split_request {
	enum span span;
	const struct model *baseline; /* an earlier copy, subtracted over SPAN_RUN; may be NULL */
	size_t subject;               /* plus one: a position in the split's subjects; 0 for all */
};

struct split_line {
	const struct split_row *row; /* borrowed from the model */
	struct split_figures figures;
};

/* `lines`, `other` and `unseen` add up to `total`. */
struct split_query {
	VEC(struct split_line)
	lines; /* no zeroes; largest first, or with a histogram, by its ranks */
	struct split_figures other; /* the keys that found no room */
	/* Once a run has ended, the hits that were counted and did not reach the split. Their sum
	 * is not known. */
	uint64_t unseen;
	struct split_figures total;
};

struct split_query split_query_make(const struct model *model, const struct split *split,
				    struct split_request request);
void split_query_free(struct split_query *query);

/* The key that is a histogram, or SPLIT_KEYS_MAX. */
size_t split_histogram_key(const struct split *split);

/* Untrusted. */
struct split_name {
	char text[SPLIT_VALUE_SIZE + sizeof("syscall:")];
};

/* "block:block_rq_issue", "syscall:openat". `subject` is a position in the split's subjects. */
struct split_name split_subject_name(const struct split *split, size_t subject);

/* Whether the field that it adds up is known to be a number of bytes. */
bool split_sums_bytes(const struct model *model, const struct split *split);
