/*
 * Rows that scroll, with a selection that follows its item. A view refills its list at each
 * draw; between draws only the keys of the rows mean anything.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "ui/widgets/pen.h"

enum {
	QUERY_SIZE = 256,
	COLUMNS_MAX = 28,
};

struct row {
	uint64_t key; /* names the item from one draw to the next */
	const char *label;
	const void *item;
	double rank; /* its figure in the column that is sorted by */
	bool child, last_child;
	bool found; /* by the search */
};

typedef VEC(struct row) row_list;

enum order {
	ORDER_NONE,
	ORDER_KEY,
	ORDER_LABEL,
	ORDER_RANK, /* largest first */
};

struct column {
	const char *title;
	int width;
	int priority; /* the highest number is dropped first; 0 never is */
	enum order order;
	bool left;  /* aligned to the left */
	int growth; /* how much wider it may become; earlier columns are served first */
};

enum seek {
	SEEK_NONE,
	SEEK_HERE,
	SEEK_NEXT,
	SEEK_PREVIOUS,
};

/* A zeroed one is empty. Free with VEC_FREE(rows). */
struct list {
	row_list rows;
	size_t cursor, top;
	uint64_t selected;
	bool chosen;      /* until then the cursor stays put, whichever item comes to be there */
	bool text;        /* there is no selection: the cursor is the top line */
	bool dormant;     /* another list has the cursor, so the selection is only marked */
	int shift;        /* how far text is scrolled sideways */
	struct area area; /* where the rows were last drawn */
	char search[QUERY_SIZE], filter[QUERY_SIZE];
	enum seek seek;

	struct column columns[COLUMNS_MAX]; /* as laid out: a dropped one has no width */
	size_t column_count, sort;
	bool inverted;
};

bool list_admits(const struct list *list, const char *label);
void list_add(struct list *list, struct row row);

/* Call once the rows are in: finds the selection again, and scrolls it into the area. */
void list_settle(struct list *list, struct area area);

/* NULL if the list is empty. */
const struct row *list_current(const struct list *list);
/* The row that is on that line of the area, or NULL. */
const struct row *list_row(const struct list *list, int line);
/* A pen for that line, with the selection drawn. */
struct pen list_pen(const struct list *list, int line);

void list_select(struct list *list, uint64_t key);
void list_move(struct list *list, long lines);
