/* The parts of the footer that say where the time went. */
#pragma once

#include "model/time/time_split.h"
#include "output/text_table.h"

/* `start` is where the footer began. These write nothing unless time was asked for. */
void time_text_by_name(struct text_table *table, size_t start);
/* Nor this unless the layout has rows for tasks. */
void time_text_by_task(struct text_table *table, size_t start);

/* A row's parts and waits. Writes nothing if its time is not split. */
void time_text_of_row(struct text_table *table, const struct window_row *row);

/* The part of a row's time in which it had work: on a CPU, or waiting for one, a disk or the
 * kernel. */
uint64_t time_text_busy_ns(const struct model *model, const struct window_row *row);
/* A table of the rows' parts and largest waits. */
void time_text_of_rows(struct text_table *table, const struct window_row *const *rows,
		       size_t count);

/* "futex  cache_lookup  cache.c:15". Untrusted. Past `room`, it does without the binary's name. */
struct site_text time_text_wait(const struct model *model, const struct wait *line, size_t room);
/* A line for who ended those waits, unless that is unknown or goes without saying. */
void time_text_waker(const struct text_table *table, size_t indent, const struct wait *line);
