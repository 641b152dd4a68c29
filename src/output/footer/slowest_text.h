/* The slowest instances of a window row, as the footer shows them. */
#pragma once

#include "output/text_table.h"

/* Whether the row has any, and others to set them beside. */
bool slowest_text_applies(const struct window_row *row);

/* Writes nothing unless that is so. */
void slowest_text_write(struct text_table *table, const struct window_row *row);
