/* The footer's table of processes: who started each, as what, and when. */
#pragma once

#include "output/text_table.h"

/* Writes nothing unless the rows are by process. `start` is where the footer began. */
void process_text_write(struct text_table *table, size_t start);
