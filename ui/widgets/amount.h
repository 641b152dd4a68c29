/* Figures in their event's unit: exact where there is room, rounded where not, and never cut. */
#pragma once

#include <stdint.h>

#include "base/number.h"
#include "model/model.h"
#include "ui/widgets/pen.h"

enum {
	SHORT_DURATION_WIDTH = 7
};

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

/* 30.6 ms, ~6 ms: three digits, or a tilde and fewer. `step` is as in struct percentile. */
struct number amount_short_duration(uint64_t ns, uint64_t step);

/* 02:03.456: a time of the model's run, on the header's clock. It has hours once there are any. */
struct number amount_moment(const struct model *model, uint64_t ns);
int amount_moment_width(const struct model *model);

/* These draw against the right end of the pen. The first two leave s as much room as ms. */
void draw_by_unit(struct pen pen, enum ink ink, const char *text);
void draw_short_duration(struct pen pen, uint64_t ns);
void draw_count(struct pen pen, uint64_t count);
void draw_duration(struct pen pen, uint64_t ns);
void draw_rate(struct pen pen, const struct event_info *info, double rate);
void draw_amount(struct pen pen, const struct event_info *info, uint64_t number,
		 enum status status);
/* A partial value ends with an asterisk. */
void draw_window_value(struct pen pen, const struct event_info *info, struct window_value value);

/* These give a time three digits, as amount_short_duration() does. No buckets give no text. */
struct number amount_percentile(const struct event_info *info, const struct histogram *histogram,
				unsigned percent, enum status status, int width);
void draw_percentile(struct pen pen, const struct event_info *info,
		     const struct histogram *histogram, unsigned percent, enum status status);
void draw_short_amount(struct pen pen, const struct event_info *info, uint64_t number,
		       enum status status);
void draw_short_value(struct pen pen, const struct event_info *info, struct window_value value);
