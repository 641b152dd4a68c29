/* Figures in their event's unit: exact where there is room, rounded where not, and never cut. */
#pragma once

#include <stdint.h>

#include "base/number.h"
#include "model/model.h"
#include "ui/widgets/pen.h"

/* Stands for wall time where an event is asked for. */
extern const struct event_info amount_wall_time;

struct number amount_count(uint64_t count, int width);

/* An estimate starts with a tilde. Without a value, this is the status. */
struct number amount_of(const struct event_info *info, uint64_t number, enum status status,
			int width);

/* The same for a number that was rounded to `step`, as in struct percentile. */
struct number amount_rounded(const struct event_info *info, uint64_t number, uint64_t step,
			     enum status status, int width);

/* `rate` is per second, or negative when there is none. Time per second is shown as CPUs. */
struct number amount_rate(const struct event_info *info, double rate, int width);

/* 01:02:03 */
struct number amount_clock(uint64_t ns);

/* These draw against the right end of the pen. */
void draw_count(struct pen pen, uint64_t count);
void draw_duration(struct pen pen, uint64_t ns);
void draw_rate(struct pen pen, const struct event_info *info, double rate);
void draw_amount(struct pen pen, const struct event_info *info, uint64_t number,
		 enum status status);
/* Draws nothing if the histogram has no buckets. */
void draw_percentile(struct pen pen, const struct event_info *info,
		     const struct histogram *histogram, unsigned percent, enum status status);
/* A partial value ends with an asterisk. */
void draw_window_value(struct pen pen, const struct event_info *info, struct window_value value);
