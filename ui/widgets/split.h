/* The parts of a stretch of time. Each has one ink and one glyph, wherever it is shown. */
#pragma once

#include <stdint.h>

#include "event/time_part.h"
#include "ui/widgets/pen.h"

#define SPLIT_TITLE "RUNNING/RUNNABLE/BLOCKED"

enum {
	SPLIT_WIDTH = sizeof(SPLIT_TITLE) - 1, /* of a column that split_draw() fills */
	SPLIT_NAMED_WIDTH = 54,                /* from which it names the shares */
};

enum ink split_ink(enum time_part part);

/* These draw nothing if there is no time. A bar fills the pen. */
void split_bar(struct pen pen, const uint64_t parts[TIME_PARTS]);
/* A bar, and then the shares of running, runnable and blocked, with their names if they fit. */
void split_draw(struct pen pen, const uint64_t parts[TIME_PARTS]);
/* Only the shares, each after its glyph, for where no title says which is which. */
void split_draw_shares(struct pen pen, const uint64_t parts[TIME_PARTS]);

/* A bar for one part, as long as its share. */
void split_part_bar(struct pen pen, enum time_part part, uint64_t ns, uint64_t total_ns);
/* The part's glyph and a space. */
void split_mark(struct pen *pen, enum time_part part);

/* As area_rule(), with the meaning of the glyphs after the title if there is room. */
void split_rule(struct area *area, const char *title, const char *remark);
