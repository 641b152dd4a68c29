#include "ui/widgets/chart.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/widgets/amount.h"

enum {
	SPARKLINE_STEPS = 6, /* of a cell's eight, which leaves a gap below the row above */
	SCALE_WIDTH = 10,
	TICK_CELLS = 9,
	PERIODS_LEAST = 5, /* a younger history fills only a part of the width */
};

static double period_ns(const struct series *series, size_t at)
{
	return (double)series->ends_ns[at] - (at ? (double)series->ends_ns[at - 1] : 0);
}

static void join_with_next(struct series *series, size_t at)
{
	const double first = period_ns(series, at), second = period_ns(series, at + 1);
	double *values = series->values + at;
	const size_t after = --series->length - at;

	if (values[0] >= 0 && values[1] >= 0)
		values[1] = (values[0] * first + values[1] * second) / (first + second);
	else
		values[1] = MAX(values[0], values[1]);
	memmove(values, values + 1, after * sizeof(*values));
	memmove(series->ends_ns + at, series->ends_ns + at + 1, after * sizeof(series->ends_ns[0]));
}

struct series series_make(const double *rates, size_t length, const struct load *load)
{
	struct series series = { .length = load->history_length };

	memcpy(series.ends_ns, load->ends_ns, sizeof(series.ends_ns));
	for (size_t age = 0; age < series.length; age++)
		series.values[series.length - 1 - age] =
			age < length ? rates[length - 1 - age] : -1;
	if (series.length > 1 && 2 * period_ns(&series, 0) < period_ns(&series, 1))
		join_with_next(&series, 0);
	if (series.length > 2 &&
	    4 * period_ns(&series, series.length - 1) < period_ns(&series, series.length - 2))
		join_with_next(&series, series.length - 2);
	return series;
}

/* How many periods share the width. */
static int periods_in(const struct series *series, int width)
{
	return MIN(MAX((int)series->length, PERIODS_LEAST), width);
}

static double value_at(const struct series *series, int age)
{
	return (size_t)age < series->length ? series->values[series->length - 1 - (size_t)age] : -1;
}

static double peak_in(const struct series *series, int width)
{
	double peak = 0;

	for (int age = 0; age < periods_in(series, width); age++)
		peak = MAX(peak, value_at(series, age));
	return peak;
}

static int steps_of(double part, double whole, int steps)
{
	if (part <= 0 || whole <= 0)
		return 0;
	return MAX(1, (int)lround(MIN(part / whole, 1) * steps));
}

/* `most` is `steps` high. A cell has the shade of the height that it reaches. */
static void draw_columns(struct area area, enum ink ink, const struct series *series, double most,
			 int steps)
{
	const int periods = periods_in(series, area.width);

	for (int line = 0; line < area.height; line++) {
		struct pen pen = area_line(area, area.height - 1 - line);

		pen.selected = ink == INK_SELECTED;
		for (int back = area.width - 1; back >= 0; back--) {
			const double value = value_at(series, back * periods / area.width);
			/* The lowest step is the axis, so that zero differs from no value. */
			const int top = steps_of(value, most, steps - 1);
			const int step = MIN(top - line * GLYPH_STEPS, GLYPH_STEPS - 1);
			const int height =
				area.height > 1 ? line * GLYPH_STEPS + GLYPH_STEPS / 2 : top;
			const int shade = pen.selected ? 0 : height * INK_SHADES / steps;

			if (value < 0 || step < 0)
				pen.x++;
			else
				pen_text(&pen, top ? (enum ink)((int)ink + shade) : INK_DIM,
					 area.theme->glyphs->levels[step]);
		}
	}
}

void chart_sparkline(struct pen pen, enum ink ink, const struct series *series)
{
	draw_columns((struct area){ pen.theme, pen.y, pen.x, 1, pen_room(&pen) },
		     pen.selected ? INK_SELECTED : ink, series, peak_in(series, pen_room(&pen)),
		     SPARKLINE_STEPS);
}

/* The least rate from `peak` up that is round as it is shown, and whose half is too. */
static double round_scale(const struct event_info *info, double peak)
{
	static const double factors[] = { 1, 1.2, 1.6, 2, 3, 4, 5, 6, 8 };
	const double unit = !info->nanoseconds && info->scale > 0 ? info->scale : 1;
	const double shown = MAX(peak * unit, info->nanoseconds ? NS_PER_S / 10.0 : 10);
	const double power = pow(10, floor(log10(shown)));

	for (size_t i = 0; i < ARRAY_LEN(factors); i++)
		if (factors[i] * power >= shown)
			return factors[i] * power / unit;
	return 10 * power / unit;
}

static void draw_scale(struct area area, const struct event_info *info, double most)
{
	for (int line = 0; line < area.height; line++) {
		const bool labelled = !line || (line == area.height / 2 && line > 1);
		struct pen pen = area_line(area, line);

		pen_right(&pen, INK_DIM,
			  labelled ? area.theme->glyphs->tick : area.theme->glyphs->divider);
		pen.end--;
		if (labelled)
			pen_right(&pen, INK_DIM,
				  amount_rate(info, line ? most / 2 : most, pen_room(&pen)).text);
	}
}

static struct number age_label(uint64_t ns)
{
	const double seconds = (double)ns / NS_PER_S;
	const bool whole =
		seconds >= 9.95 || (seconds > 0.5 && fabs(seconds - round(seconds)) < 0.05);
	struct number label = { "now" };

	if (seconds >= 600)
		TEXT_FORMAT(label.text, "-%.0f min", seconds / 60);
	else if (ns && seconds < 0.5)
		TEXT_FORMAT(label.text, "-%.2f s", seconds);
	else if (ns)
		TEXT_FORMAT(label.text, "-%.*f s", !whole, seconds);
	return label;
}

static int periods_per_tick(int periods, int width)
{
	static const int strides[] = { 1, 2, 5, 10 };

	for (size_t i = 0; i < ARRAY_LEN(strides); i++)
		if (strides[i] * width >= TICK_CELLS * periods)
			return strides[i];
	return periods;
}

/* Takes two lines. The interval may have changed, so each label has its column's own time. */
static void draw_time_axis(struct area area, const struct series *series)
{
	const struct pen rule = area_line(area, 0), labels = area_line(area, 1);
	const int periods = periods_in(series, area.width), count = (int)series->length;

	pen_fill(rule, INK_DIM, area.theme->glyphs->rule);
	for (int age = 0; age < MIN(count, periods); age += periods_per_tick(periods, area.width)) {
		struct pen tick = rule, label = labels;

		tick.end = label.end = rule.end - howmany(age * area.width, periods);
		if (pen_right(
			    &label, INK_DIM,
			    age_label(series->ends_ns[count - 1] - series->ends_ns[count - 1 - age])
				    .text))
			pen_right(&tick, INK_DIM, area.theme->glyphs->axis_tick);
	}
}

void chart_history(struct area area, enum ink ink, const struct series *series,
		   const struct event_info *info)
{
	struct area axis = area_take_bottom(&area, 2);
	const struct area scale = area_take_left(&area, SCALE_WIDTH);
	struct pen zero = area_line(area_take_left(&axis, SCALE_WIDTH), 0);
	const double most = round_scale(info, peak_in(series, area.width));

	draw_scale(scale, info, most);
	pen_right(&zero, INK_DIM, area.theme->glyphs->corner);
	pen_right(&zero, INK_DIM, "0 ");
	draw_time_axis(axis, series);
	draw_columns(area, ink, series, most, area.height * GLYPH_STEPS);
}

void chart_meter(struct pen pen, double share)
{
	const int width = pen_room(&pen), filled = (int)lround(share * width);

	for (int cell = 0; cell < filled; cell++)
		pen_text(&pen,
			 10 * cell < 6 * width   ? INK_GOOD
			 : 10 * cell < 9 * width ? INK_WARNING
						 : INK_ERROR,
			 pen.theme->glyphs->meter);
	pen_fill(pen, INK_TRACK, pen.theme->glyphs->track);
}

void chart_bar(struct pen pen, enum ink ink, double part, double whole)
{
	for (int left = steps_of(part, whole, pen_room(&pen) * GLYPH_STEPS); left > 0;
	     left -= GLYPH_STEPS)
		pen_text(&pen, ink, pen.theme->glyphs->widths[MIN(left, GLYPH_STEPS) - 1]);
}
