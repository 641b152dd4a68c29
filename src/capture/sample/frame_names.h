/* Turns addresses of code into the frames of a stream. One belongs to its symbolizer's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "capture/sample/awaited_frames.h"
#include "function/code_owner.h"
#include "stream/stack_table.h"

enum {
	FRAME_NAMES_RECENT = 1 << 14
};

enum frame_detail {
	FRAMES_PLAIN,      /* one frame, from the symbols */
	FRAMES_INLINED,    /* and those that were inlined into it, if that does not take too long */
	FRAMES_WITH_LINES, /* all of them, each with its source line */
};

/* What one address becomes. */
struct named_code {
	uint64_t address; /* these two as in struct record_instruction */
	uint32_t offset;
	uint32_t first; /* in `frames` of struct frame_names */
	uint8_t count;  /* of its frames, of which all but the last are inlined */
	uint8_t owner;  /* enum code_owner: the highest of its frames', judged by their functions */
	uint8_t owned;  /* the innermost frame that has this owner */
	bool has_name, generated;
};

/* Set the first three, and leave the rest zeroed. */
struct frame_names {
	const struct stream *stream;
	struct symbolizer *symbolizer;
	enum frame_detail detail; /* for frame_names_append() */

	struct intern places;         /* in files, whichever process has mapped them */
	VEC(struct named_code) codes; /* by their numbers */
	VEC(uint32_t) frames;
	struct recent_address {
		uint64_t address, changes; /* the symbolizer's, when it was asked */
		pid_t pid;
		struct named_code code;
	} recent[FRAME_NAMES_RECENT];
	struct awaited_frames awaited;
	uint64_t dwarf_ns; /* the CPU time that FRAMES_INLINED has taken */
	bool told_of_dwarf, told_of_large_map;
};

struct code_address {
	uint64_t context; /* PERF_CONTEXT_KERNEL or PERF_CONTEXT_USER; any other has no names */
	pid_t pid;
	uint64_t address, time_ns; /* on CLOCK_MONOTONIC, and never earlier than the last */
	bool is_return;            /* it follows a call, which is what gets named */
};

/*
 * Appends the frames of that address, as far as the stack has room. Inlined ones leave room for the
 * addresses that are `to_come`.
 */
void frame_names_append(struct frame_names *names, const struct code_address *code, size_t to_come,
			struct numbered_stack *stack);

/* Appends the one frame that stands for evtop's hooks, for a sample at that kernel address. */
void frame_names_append_hooks(struct frame_names *names, uint64_t address,
			      struct numbered_stack *stack);

/* For addresses in any order of time. The frames are valid until the next frame_names_settle(). */
struct named_code frame_names_find(struct frame_names *names, struct user_address at,
				   enum frame_detail detail);

/*
 * Call it between batches of addresses, once the symbolizer has the records up to `noted_ns`. It
 * sends the names that JITs have written since. UINT64_MAX is for the end of the run.
 */
void frame_names_settle(struct frame_names *names, uint64_t noted_ns);

void frame_names_free(struct frame_names *names);
