/* The window table, as the appendix shows it. */
#pragma once

#include "output/text_table.h"

/* `start` is where the appendix began. */
void window_text_write(struct text_table *table, size_t start);
