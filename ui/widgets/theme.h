/* Colours by role, and the glyphs that this terminal can show. */
#pragma once

#include <curses.h>
#include <stdbool.h>

#include "event/time_part.h"

enum {
	INK_SHADES = 4
};

enum ink {
	INK_TEXT,
	INK_DIM,
	INK_STRONG,
	INK_HEADING,
	INK_COLUMNS,
	INK_SELECTED,
	INK_KEY,
	INK_CHART,
	INK_CODE,
	INK_SOFTWARE,
	INK_TRACEPOINT,
	INK_GOOD,
	INK_WARNING,
	INK_ERROR,
	INK_OPEN,
	INK_CLOSED,
	INK_PAUSED,
	INK_RUNNING,
	INK_RUNNABLE,
	INK_BLOCKED,
	INK_OTHER_TIME,
	INK_TITLE,
	INK_TRACK,   /* the empty part of a meter */
	INK_HISTORY, /* these two have INK_SHADES each */
	INK_TRACED_HISTORY = INK_HISTORY + INK_SHADES,
	INKS = INK_TRACED_HISTORY + INK_SHADES,
};

enum {
	GLYPH_STEPS = 8
};

struct glyphs {
	const char *rule, *divider, *ellipsis, *open, *closed, *folded, *unfolded;
	const char *branch, *last_branch, *ascending, *descending, *sideways, *played;
	const char *meter, *track, *tick, *axis_tick, *corner;
	const char *top_left, *top_right, *bottom_left, *bottom_right; /* of a frame */
	const char *levels[GLYPH_STEPS]; /* a cell filled from below, by eighths */
	const char *widths[GLYPH_STEPS]; /* a cell filled from the left */
	const char *parts[TIME_PARTS];
};

struct theme {
	struct {
		attr_t attributes;
		short pair;
	} inks[INKS];
	const struct glyphs *glyphs;
	bool ascii, colour;
};

/* Call once curses has started. */
void theme_load(struct theme *theme);
