/* The frames and stacks that samples and causes refer to by number. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/intern.h"

enum {
	FRAME_TEXT_MAX = 1023 /* bytes that are kept of each text of a frame */
};

/* Each text is a number in the table's `texts`, so frames that read the same compare equal. */
struct stored_frame {
	uint32_t function, path, source;
	uint32_t kernel;
};

struct frame_table {
	struct intern texts;
	VEC(struct stored_frame) frames; /* by number, less one */
	VEC(uint32_t) stacked;           /* the frames of each stack in turn */
	VEC(uint32_t) stack_ends;        /* in `stacked`, by number less one */
};

/* Untrusted, empty where unknown, and valid until the table changes. */
struct frame_text {
	const char *function;
	const char *object, *path; /* the file's name, without and with its folder */
	const char *source;
	bool kernel;
};

/* The numbers of frames, innermost first. Valid until the table changes. */
struct frame_numbers {
	const uint32_t *at;
	size_t len;
};

/* For numbers in a record that model_apply() has just taken. 0 gives an empty one. */
struct frame_text frames_text(const struct frame_table *table, uint32_t frame);
struct frame_numbers frames_stack(const struct frame_table *table, uint32_t stack);

struct frame_text frames_stored_text(const struct frame_table *table, struct stored_frame frame);

/* Gives a table that was copied by assignment its own memory. */
void frames_unshare(struct frame_table *table);
void frames_free(struct frame_table *table);
