/* The call chains that really led to an event, as plain values, and how a page tells of them. */
#pragma once

#include <stdint.h>

#include "explain/explain.h"

enum {
	CALLER_ROWS = 6,
	CALLER_FRAMES = 5,
};

struct caller_row {
	uint64_t hits;
	size_t depth;                   /* 0 for hits in user mode */
	char frames[CALLER_FRAMES][96]; /* the innermost first */
};

struct callers {
	char event[EVENT_NAME_SIZE]; /* canonical; empty if none has been asked for */
	char reason[256];            /* why it cannot be watched */
	uint64_t watched_ns;         /* 0 while it is pending */
	uint64_t hits;               /* those that were sampled, of which the rows have the most */
	size_t row_count;
	struct caller_row rows[CALLER_ROWS];
};

/* Whether the kernel has a call chain to show for such an event. */
bool callers_apply_to(const struct event_info *info);

void callers_write(struct page *page, const struct callers *callers);
