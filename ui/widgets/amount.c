#include "ui/widgets/amount.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

const struct event_info amount_wall_time = { .name = "wall time", .nanoseconds = true };

static bool fits(const struct number *number, int width)
{
	return (int)strlen(number->text) <= width;
}

struct number amount_count(uint64_t count, int width)
{
	const struct number exact = number_grouped(count);

	return fits(&exact, width) ? exact : number_short((double)count);
}

static struct number in_unit(const struct event_info *info, double raw, int width)
{
	const struct number bare = number_short(raw * info->scale);
	struct number full = bare;

	TEXT_APPEND(full.text, " %s", info->unit);
	return *info->unit && fits(&full, width) ? full : bare;
}

static struct number duration(uint64_t ns, int width)
{
	struct number number = number_duration(ns);

	if (!fits(&number, width) && ns >= NS_PER_S)
		TEXT_FORMAT(number.text, "%s s", number_short((double)ns / NS_PER_S).text);
	return number;
}

struct number amount_of(const struct event_info *info, uint64_t number, enum status status,
			int width)
{
	const bool estimate = status == STATUS_SCALED;
	struct number amount;

	width -= estimate;
	if (!status_has_value(status))
		TEXT_COPY(amount.text, status_name(status));
	else
		TEXT_FORMAT(amount.text, "%s%s", estimate ? "~" : "",
			    (info->nanoseconds ? duration(number, width)
			     : info->scale > 0 ? in_unit(info, (double)number, width)
					       : amount_count(number, width))
				    .text);
	return amount;
}

struct number amount_rounded(const struct event_info *info, uint64_t number, uint64_t step,
			     enum status status, int width)
{
	if (!step || !status_has_value(status))
		return amount_of(info, number, status, width);
	const struct number rounded = model_rounded(info, number, step);
	struct number bare, full;

	TEXT_FORMAT(bare.text, "%s%s", status == STATUS_SCALED && *rounded.text != '~' ? "~" : "",
		    rounded.text);
	TEXT_FORMAT(full.text, "%s %s", bare.text, info->unit);
	if (info->scale > 0 && *info->unit && fits(&full, width))
		return full;
	return fits(&bare, width) ? bare : amount_of(info, number, status, width);
}

struct number amount_rate(const struct event_info *info, double rate, int width)
{
	struct number amount = { "-" };

	if (rate < 0)
		return amount;
	if (info->nanoseconds) {
		TEXT_FORMAT(amount.text, "%.2f %s", rate / NS_PER_S,
			    info->kind == EVENT_TOOL ? "s" : "CPU");
		return fits(&amount, width) ? amount : number_short(rate / NS_PER_S);
	}
	if (info->scale > 0)
		return in_unit(info, rate, width);
	/* Whole numbers, so that a column of rates has one format. */
	if (rate > 0 && rate < 0.5)
		return (struct number){ "<1" };
	return rate > 1e18 ? number_short(rate) : amount_count((uint64_t)(rate + 0.5), width);
}

struct number amount_clock(uint64_t ns)
{
	const uint64_t seconds = ns / NS_PER_S;
	struct number clock;

	TEXT_FORMAT(clock.text, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, seconds / 3600,
		    seconds / 60 % 60, seconds % 60);
	return clock;
}

void draw_count(struct pen pen, uint64_t count)
{
	pen_right(&pen, count ? INK_TEXT : INK_DIM, amount_count(count, pen_room(&pen)).text);
}

void draw_duration(struct pen pen, uint64_t ns)
{
	pen_right(&pen, ns ? INK_TEXT : INK_DIM, duration(ns, pen_room(&pen)).text);
}

void draw_rate(struct pen pen, const struct event_info *info, double rate)
{
	pen_right(&pen, rate > 0 ? INK_TEXT : INK_DIM,
		  amount_rate(info, rate, pen_room(&pen)).text);
}

void draw_amount(struct pen pen, const struct event_info *info, uint64_t number, enum status status)
{
	const enum ink ink = number && status_has_value(status) ? INK_TEXT : INK_DIM;

	if (!pen_right(&pen, ink, amount_of(info, number, status, pen_room(&pen)).text))
		pen_text(&pen, INK_DIM, status_has_value(status) ? "" : status_name(status));
}

void draw_percentile(struct pen pen, const struct event_info *info,
		     const struct histogram *histogram, unsigned percent, enum status status)
{
	if (!histogram->buckets.len)
		return;
	const struct percentile percentile = histogram_percentile(histogram, percent);

	pen_right(&pen, percentile.value ? INK_TEXT : INK_DIM,
		  amount_rounded(info, percentile.value, percentile.step, status, pen_room(&pen))
			  .text);
}

void draw_window_value(struct pen pen, const struct event_info *info, struct window_value value)
{
	if (value.absent) {
		pen_right(&pen, INK_DIM, "-");
		return;
	}
	if (value.partial && status_has_value(value.status))
		pen_right(&pen, INK_WARNING, "*");
	draw_amount(pen, info, value.number, value.status);
}
