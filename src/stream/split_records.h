/*
 * The records of --by. A split is one --by. It has one or more subjects, which are the events or
 * the syscalls that it splits, and a row for each subject and value of its keys.
 */
#pragma once

#include "stream/record.h"

enum {
	SPLITS_MAX = 256, /* in one run, those that have ended included */
	SPLIT_KEYS_MAX = 4,
	SPLIT_ROWS_MAX = 32768, /* of one split, besides the row for the rest of each subject */
	SPLIT_SUBJECTS_MAX = 1024,
	SPLIT_RANK_MAX = 64, /* a rank is a value's number of bits, negated for a negative one */
	SPLIT_NAME_SIZE = 64,
	SPLIT_VALUE_SIZE = 320,
};

#define SPLIT_OTHER "(other)"

enum split_flag {
	SPLIT_OF_SYSCALLS = 1, /* its subjects are rows of windows, and its sums their wall time */
	SPLIT_SIGNED_SUM = 2,
	SPLIT_ENDED = 4, /* nothing is counted after head.time_ns */
};

enum split_key_flag {
	SPLIT_KEY_HISTOGRAM = 1, /* its values are ranges, to be shown in their order */
	SPLIT_KEY_SITE = 2,      /* a row's `site` is its value */
};

struct split_info {
	char name[EVENT_NAME_SIZE]; /* what it splits, as typed */
	char sum[SPLIT_NAME_SIZE];  /* the field that is added up, or empty */
	char note[EVENT_NOTE_SIZE]; /* what it leaves out; may be empty */
	uint64_t key_count;
	struct split_key_info {
		char name[SPLIT_NAME_SIZE]; /* as typed */
		uint64_t flags;             /* enum split_key_flag */
	} keys[SPLIT_KEYS_MAX];
};

/* Introduces split `number`, the next unused one, from head.time_ns on; or ends it. */
struct record_split {
	struct record head;
	uint64_t number;
	struct split_info info;
};

enum split_row_flag {
	SPLIT_ROW_OTHER = 1, /* for all keys that found no room. Its values are empty */
};

/*
 * A split's rows are numbered from 0 in the order of their records. `text` is the subject's name
 * and then each key's value, each ended by a NUL. All are untrusted. Rows that read the same are
 * one.
 */
struct record_split_row {
	struct record head;
	uint32_t split;
	uint32_t event;                /* plus one: the subject's id, if it is an event */
	uint64_t site;                 /* plus one, or 0 */
	int64_t ranks[SPLIT_KEYS_MAX]; /* of the values of histograms */
	char text[];
};

struct split_count {
	uint64_t row;
	uint64_t count, sum;
};

/* More hits, gated like the readings. They belong to the spans that the next readings end. */
struct record_split_counts {
	struct record head;
	uint64_t split;
	struct split_count counts[];
};
