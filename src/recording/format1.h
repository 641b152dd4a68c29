/* Turns the records of format 1 into today's. Nothing else knows of that format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/queue.h"

/* How far the numbering has come. Put an earlier one back to translate from there again. */
struct format1_counts {
	uint32_t symbols, frames;
};

/* A zeroed one is at the start of a file. */
struct format1 {
	struct format1_counts counts;
	VEC(uint32_t) frames; /* by the number of a symbol */
	byte_list translated;
};

/*
 * Replaces the records of one block. They end at the first that cannot be translated, with one of
 * an impossible size, so that the reader finds the damage in its turn.
 */
void format1_translate(struct format1 *format1, byte_list *records, bool first_block);
void format1_free(struct format1 *format1);
