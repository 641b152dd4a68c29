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
	bool kernel, inlined;
	bool awaited;         /* its name may yet come */
	uint32_t alike;       /* an earlier frame in generated code that reads the same, or 0 */
	uint32_t late_offset; /* plus one, if it came with a late name */
};

struct stored_instruction {
	uint64_t address;
	uint32_t offset, frame;
};

struct frame_table {
	struct intern texts;
	VEC(struct stored_frame) frames;             /* by number, less one */
	VEC(uint32_t) stacked;                       /* the frames of each stack in turn */
	VEC(uint32_t) stack_ends;                    /* in `stacked`, by number less one */
	VEC(struct stored_instruction) instructions; /* by number, less one */
	VEC(uint32_t) stacked_instructions;          /* beside `stacked`; 0 where there is none */
	struct intern generated;       /* numbers the texts of frames in generated code */
	VEC(uint32_t) first_generated; /* by those numbers: the first frame with that text */
	size_t awaited;                /* how many frames have been */
};

/* Untrusted, empty where unknown, and valid until the table changes. */
struct frame_text {
	const char *function;
	const char *object, *path; /* the file's name, without and with its folder */
	const char *source;
	bool kernel;
	bool inlined; /* into the next frame of its stack */
};

/* The numbers of frames, innermost first. Valid until the table changes. */
struct frame_numbers {
	const uint32_t *at;
	size_t len;
};

/* For numbers in a record that model_apply() has just taken. 0 gives an empty one. */
struct frame_text frames_text(const struct frame_table *table, uint32_t frame);
struct frame_numbers frames_stack(const struct frame_table *table, uint32_t stack);

/* Where one frame of a sample's stack was, as perf script prints it. */
struct frame_address {
	uint64_t
		address; /* in a mapped file, the place in that file; a caller's follows its call */
	uint32_t offset; /* in its function; for an inlined frame, in the one that holds its code */
	bool has_address; /* never in format 1, or in the stack of a site */
	bool has_offset;  /* only where the function is known too */
};

/* `index` is a position in frames_stack(table, stack). */
struct frame_address frames_address(const struct frame_table *table, uint32_t stack, size_t index);

/* The innermost frame that is not inlined, which is the one that a sample counts for. */
uint32_t frames_own(const struct frame_table *table, struct frame_numbers stack);

/* The first frame that reads the same. Only a late name makes that another one. */
uint32_t frames_alike(const struct frame_table *table, uint32_t frame);

struct frame_text frames_stored_text(const struct frame_table *table, struct stored_frame frame);

/* Gives a table that was copied by assignment its own memory. */
void frames_unshare(struct frame_table *table);
void frames_free(struct frame_table *table);
