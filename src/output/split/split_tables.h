/* The rows of --by in the text layout: a table for each split, and the largest of each interval. */
#pragma once

#include "model/split/split_query.h"
#include "output/text_table.h"

struct split_title {
	char text[BUFFER_SAFE_SIZE]; /* safe */
};

/* "block:block_rq_issue by comm, rwbs" */
struct split_title split_tables_title(const struct text_table *table, const struct split *split);

/* Those of the whole run. `start` is where the footer began. */
void split_tables_write(struct text_table *table, size_t start);
void split_tables_write_one(struct text_table *table, const struct split *split,
			    struct split_request request);

/* `stamp` is the interval's time. */
void split_tables_write_interval(const struct text_table *table, const char *stamp);
