/* The tables that compare and diff print. */
#pragma once

#include "compare/changes.h"
#include "explain/explain.h"

/* Unless `full`, the smaller rows of a long table are folded into one line. */
void changes_page(struct page *page, const struct changes *changes, bool full);
