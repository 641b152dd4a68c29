/* The page that lists the splits that there are, and the keys that would make another. */
#pragma once

#include "ui/ui.h"

struct split_menu {
	struct list list;
	struct split_scope scope; /* without a name, the menu lists every split and no key */
	struct split_info base;   /* the keys and the sum that a choice adds to */
	split_key_list keys;
};

enum split_use {
	SPLIT_USE_VALUES,
	SPLIT_USE_HISTOGRAM,
	SPLIT_USE_SUM,
};

bool split_menu_lists(const struct split_menu *menu, const struct split *split);
void split_menu_draw(struct split_menu *menu, const struct model *model, struct area area);

/* What is selected: a key or NULL, and a split's number or -1. */
const struct split_key *split_menu_key(const struct split_menu *menu);
int split_menu_split(const struct split_menu *menu);

/* Adds the selected key to the base, or takes it out if it is there. */
int split_menu_choose(const struct split_menu *menu, enum split_use use, struct split_info *chosen,
		      struct error *error);

void split_menu_free(struct split_menu *menu);
