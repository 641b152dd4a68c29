#include "ui/widgets/amount.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

enum {
	FINE_BUCKET_PARTS = 256 /* such a bucket is no wider than one such part of its values */
};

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

struct number amount_short_duration(uint64_t ns, uint64_t step)
{
	uint64_t third_digit = 1;

	while (third_digit < NS_PER_S && ns / third_digit >= 1000)
		third_digit *= 10;
	if (step < third_digit && ns < UINT64_MAX - third_digit) {
		ns = (ns + third_digit / 2) / third_digit * third_digit;
		if (third_digit < NS_PER_S && ns / third_digit == 1000)
			third_digit *= 10;
	}
	const struct number rounded = number_rounded_duration(ns, MAX(step, third_digit));
	struct number marked;

	TEXT_FORMAT(marked.text, "%s%s", step > third_digit && *rounded.text != '~' ? "~" : "",
		    rounded.text);
	return marked;
}

struct number amount_moment(const struct model *model, uint64_t ns)
{
	const uint64_t on_clock_ns = model->origin_ns + ns;
	const struct number clock = amount_clock(on_clock_ns);
	struct number moment;

	TEXT_FORMAT(moment.text, "%s.%03u",
		    clock.text + (text_starts_with(clock.text, "00:") ? strlen("00:") : 0),
		    (unsigned)(on_clock_ns % NS_PER_S / NS_PER_MS));
	return moment;
}

int amount_moment_width(const struct model *model)
{
	/* An instance may be a little later than the last reading. */
	return (int)strlen(amount_moment(model, model->spans[SPAN_RUN].to_ns + 60 * NS_PER_S).text);
}

void draw_by_unit(struct pen pen, enum ink ink, const char *text)
{
	const int length = (int)strlen(text);

	if (length > 2 && text_equal(text + length - 2, " s") && length < pen_room(&pen))
		pen.end--;
	pen_right(&pen, ink, text);
}

void draw_short_duration(struct pen pen, uint64_t ns)
{
	const struct number text = amount_short_duration(ns, 0);

	draw_by_unit(pen, ns ? INK_TEXT : INK_DIM,
		     (fits(&text, pen_room(&pen)) ? text : duration(ns, pen_room(&pen))).text);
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

static bool is_plain_time(const struct event_info *info, enum status status)
{
	return info->nanoseconds && status_has_value(status) && status != STATUS_SCALED;
}

/* A bucket of wall time is so narrow that only the third digit is in doubt. */
static struct percentile to_three_digits(struct percentile percentile)
{
	const uint64_t width = percentile.most - percentile.least;

	if (percentile.step && width <= percentile.least / FINE_BUCKET_PARTS) {
		percentile.value = percentile.least + width / 2;
		percentile.step = 1;
	}
	return percentile;
}

struct number amount_percentile(const struct event_info *info, const struct histogram *histogram,
				unsigned percent, enum status status, int width)
{
	if (!histogram->buckets.len)
		return (struct number){ "" };
	struct percentile at = histogram_percentile(histogram, percent);

	if (!is_plain_time(info, status))
		return amount_rounded(info, at.value, at.step, status, width);
	at = to_three_digits(at);
	return amount_short_duration(at.value, at.step);
}

void draw_percentile(struct pen pen, const struct event_info *info,
		     const struct histogram *histogram, unsigned percent, enum status status)
{
	const struct number text =
		amount_percentile(info, histogram, percent, status, pen_room(&pen));

	draw_by_unit(pen, *text.text == '0' ? INK_DIM : INK_TEXT, text.text);
}

void draw_short_amount(struct pen pen, const struct event_info *info, uint64_t number,
		       enum status status)
{
	if (is_plain_time(info, status))
		draw_short_duration(pen, number);
	else
		draw_amount(pen, info, number, status);
}

void draw_short_value(struct pen pen, const struct event_info *info, struct window_value value)
{
	if (value.absent || value.partial)
		draw_window_value(pen, info, value);
	else
		draw_short_amount(pen, info, value.number, value.status);
}
