/* A row for each window name: its wall time, a bar of its time split, and a column per event. */
#pragma once

#include "model/model.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/list.h"

/* A zeroed one is ready. Free with matrix_free(). */
struct matrix {
	struct list list; /* a row's key is its position, and its item the struct window_row */
	bool of_syscalls; /* it lists only those, with their rates */
	bool per_instance;
	row_totals_list totals;  /* by position; if there are any, they stand for the rows' own */
	size_t chosen;           /* plus one: the event whose column is chosen; 0 for wall time */
	int step;                /* how far that choice moves at the next draw */
	size_t first;            /* how many event columns are scrolled out to the left */
	size_t ids[COLUMNS_MAX]; /* of the event in each column, as last drawn */
};

bool matrix_has_rows(const struct matrix *matrix, const struct model *model);

/* Takes at most `height` lines. */
void matrix_draw(struct matrix *matrix, const struct model *model, struct area *area, int height);

/* Valid only after matrix_draw(), in the same draw. NULL if the filter leaves no row. */
const struct window_row *matrix_selected(const struct matrix *matrix);

/* The chosen event's id, or MEASURE_WALL. */
size_t matrix_measure(const struct matrix *matrix);

/* Takes the keys that choose a column, and the one that switches to figures per instance. */
bool matrix_act(struct matrix *matrix, int action);

void matrix_free(struct matrix *matrix);
