/* Finds where in the program a change happened. */
#pragma once

#include "compare/changes.h"

/* Fills in the site of each row that moved, if one function accounts for a fair part of that. */
void change_sites_find(struct changes *changes, const struct observations *table);
