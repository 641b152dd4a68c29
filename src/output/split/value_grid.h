/*
 * Lines of the footer with figures on the left and untrusted values after them, which share the
 * room that is left. A zeroed grid is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/number.h"

enum {
	GRID_FIGURES = 3,
	GRID_VALUES = 5,
};

/* A column that is empty in every line takes no room. */
struct grid_line {
	struct number figures[GRID_FIGURES];
	const char *values[GRID_VALUES]; /* borrowed; any may be NULL */
	struct number last_value;        /* after those, and never cut */
	char remark[80];                 /* in place of all the values */
	double bar;                      /* from 0 to 1 */
};

typedef VEC(struct grid_line) value_grid;

/* Frees the lines. Unless `whole`, values are cut to fit a line; returns whether any was. */
bool value_grid_write(buffer *to, value_grid *grid, bool whole);
