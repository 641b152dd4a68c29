/* The window table, as the footer shows it. */
#pragma once

#include "output/text_table.h"

/* A folding_writer. */
void window_text_write(struct text_table *table, size_t start);
