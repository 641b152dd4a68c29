#include "ui/widgets/chart.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/widgets/amount.h"

enum {
	SPARKLINE_STEPS = 6, /* of a cell's eight, which leaves a gap below the row above */
	SCALE_WIDTH = 10,
	TICK_CELLS = 15,
};

struct series series_tail(struct series series, int width)
{
	const size_t length = MIN(series.length, (size_t)MAX(width, 0));

	return (struct series){ series.values + series.length - length, length };
}

double series_peak(struct series series)
{
	double peak = 0;

	for (size_t i = 0; i < series.length; i++)
		peak = MAX(peak, series.values[i]);
	return peak;
}

static int steps_of(double part, double whole, int steps)
{
	if (part <= 0 || whole <= 0)
		return 0;
	return MAX(1, (int)lround(MIN(part / whole, 1) * steps));
}

/* The peak is `steps` high. */
static void draw_columns(struct area area, enum ink ink, struct series series, int steps)
{
	const struct series shown = series_tail(series, area.width);
	const double peak = series_peak(shown);

	for (int line = 0; line < area.height; line++) {
		struct pen pen = area_line(area, area.height - 1 - line);

		pen.selected = ink == INK_SELECTED;
		pen.x += area.width - (int)shown.length;
		for (size_t i = 0; i < shown.length; i++) {
			const double value = shown.values[i];
			/* The lowest step is the axis, so that zero differs from no value. */
			const int top = steps_of(value, peak, steps - 1);
			const int step = MIN(top - line * GLYPH_STEPS, GLYPH_STEPS - 1);

			if (value < 0 || step < 0)
				pen.x++;
			else
				pen_text(&pen, top ? ink : INK_DIM,
					 area.theme->glyphs->levels[step]);
		}
	}
}

void chart_sparkline(struct pen pen, enum ink ink, struct series series)
{
	draw_columns((struct area){ pen.theme, pen.y, pen.x, 1, pen_room(&pen) },
		     pen.selected ? INK_SELECTED : ink, series, SPARKLINE_STEPS);
}

void chart_columns(struct area area, enum ink ink, struct series series)
{
	draw_columns(area, ink, series, area.height * GLYPH_STEPS);
}

/* Each label is for the top of its line. */
static void draw_scale(struct area area, const struct event_info *info, double peak)
{
	for (int line = 0; line < area.height; line++) {
		const bool labelled = peak > 0 && (!line || (line == area.height / 2 && line > 1));
		const double rate = peak * (area.height - line) / area.height;
		struct pen pen = area_line(area, line);

		pen_right(&pen, INK_DIM,
			  labelled ? area.theme->glyphs->tick : area.theme->glyphs->divider);
		pen.end--;
		if (labelled)
			pen_right(&pen, INK_DIM, amount_rate(info, rate, pen_room(&pen)).text);
	}
}

static struct number age_label(uint64_t ns)
{
	const double seconds = (double)ns / NS_PER_S;
	struct number label = { "now" };

	if (seconds >= 600)
		TEXT_FORMAT(label.text, "-%.0f min", seconds / 60);
	else if (ns)
		TEXT_FORMAT(label.text, "-%.*f s", seconds < 9.95, seconds);
	return label;
}

/* Takes two lines. The interval may have changed, so each label has its column's own time. */
static void draw_time_axis(struct area area, const uint64_t *ends_ns, size_t count)
{
	const struct pen rule = area_line(area, 0), labels = area_line(area, 1);

	pen_fill(rule, INK_DIM, area.theme->glyphs->rule);
	for (size_t back = 0; back < count && (int)back < area.width; back += TICK_CELLS) {
		struct pen tick = rule, label = labels;

		tick.end = label.end = rule.end - (int)back;
		pen_right(&tick, INK_DIM, area.theme->glyphs->axis_tick);
		pen_right(&label, INK_DIM,
			  age_label(ends_ns[count - 1] - ends_ns[count - 1 - back]).text);
	}
}

void chart_history(struct area area, enum ink ink, struct series series,
		   const struct event_info *info, const struct load *load)
{
	struct area axis = area_take_bottom(&area, 2);
	const struct area scale = area_take_left(&area, SCALE_WIDTH);
	struct pen zero = area_line(area_take_left(&axis, SCALE_WIDTH), 0);

	draw_scale(scale, info, series_peak(series_tail(series, area.width)));
	pen_right(&zero, INK_DIM, area.theme->glyphs->corner);
	pen_right(&zero, INK_DIM, "0 ");
	draw_time_axis(axis, load->ends_ns, load->history_length);
	chart_columns(area, ink, series);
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
