/* A table of where some time went, largest first, in which a wait opens into its stacks. */
#pragma once

#include "model/time/slowest.h"
#include "ui/widgets/list.h"

enum wait_entry_kind {
	ENTRY_OWNER, /* whose time the entries below it are */
	ENTRY_ITEM,
	ENTRY_BRANCH, /* the part of the item above that came from some callers */
	ENTRY_WAKER,  /* of the entry above, where the table has no room for a column of them */
	ENTRY_REST,   /* the sum of the items that are not listed */
};

struct wait_entry {
	enum wait_entry_kind kind;
	uint32_t owner;
	const struct time_split *split;
	struct slow_item item;     /* its `branches` are not kept */
	struct wait_branch branch; /* of a branch and its waker; otherwise zeroed */
	const char *name;          /* of an owner */
	uint64_t number;           /* an owner's threads, or how many items the rest has */
	bool open;
};

/* A zeroed one is empty. It is filled anew for each draw, and borrows the splits until then. */
struct wait_table {
	struct list list, page;
	VEC(struct wait_entry) entries; /* one for each row of the list */
	const struct model *model;
	bool narrow, has_owners, has_typical;
	bool opened; /* the selected wait has the whole area */
};

void wait_table_begin(struct wait_table *table, const struct model *model, int width);

/* `owner` names it from one draw to the next. Add its split afterwards, if it is open. */
void wait_table_add_owner(struct wait_table *table, struct wait_entry owner);
/* Takes at most `rows` rows, which is at least 2. */
void wait_table_add_split(struct wait_table *table, uint32_t owner, const struct time_split *split,
			  size_t rows);
void wait_table_add_comparison(struct wait_table *table, const struct slow_comparison *comparison,
			       size_t rows);

/* A table that has the focus has a selection, and the selected wait's details below it. */
void wait_table_draw(struct wait_table *table, struct area area, bool focused);
/* Draws the opened wait in place of all else. False if none is open, or it is not there now. */
bool wait_table_draw_opened(struct wait_table *table, struct area area);

/* Between draws, only the entry's kind, owner and `open` mean anything. NULL if there is none. */
const struct wait_entry *wait_table_current(const struct wait_table *table);
void wait_table_select_owner(struct wait_table *table, uint32_t owner);
struct list *wait_table_list(struct wait_table *table);
/* Opens and closes a wait. */
bool wait_table_act(struct wait_table *table, int action);
void wait_table_free(struct wait_table *table);

/* The item's mark, cause and place, in a line. With a branch, the place is cut short for it. */
void wait_table_draw_name(struct pen *pen, const struct model *model, const struct slow_item *item,
			  const struct wait_branch *branch);
