/* The words for each way in which a sample's call chain can end. */
#pragma once

#include "stream/record.h"

struct chain_end_words {
	const char *key;    /* for JSON */
	const char *reason; /* follows "cut because"; empty unless the chain is cut */
	const char *remedy; /* a sentence; may be empty */
};

/* Takes a sample's `head.flags & SAMPLE_CHAIN_END`, and has words for unknown values too. */
const struct chain_end_words *chain_end_words(unsigned end);
