/* The kinds of loss, for everything that reports them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "stream/record.h"

enum {
	LOSS_KINDS = sizeof(struct losses) / sizeof(uint64_t)
};

struct loss {
	const char *key;  /* in the export, and where there is room for one word */
	const char *what; /* follows "lost" */
	uint64_t count;
};

/* `kind` is below LOSS_KINDS. */
struct loss losses_get(const struct losses *lost, size_t kind);
