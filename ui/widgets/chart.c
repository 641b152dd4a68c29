#include "ui/widgets/chart.h"

#include <math.h>
#include <sys/param.h>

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

void chart_sparkline(struct pen pen, enum ink ink, struct series series)
{
	chart_columns((struct area){ pen.theme, pen.y, pen.x, 1, pen_room(&pen) },
		      pen.selected ? INK_SELECTED : ink, series);
}

void chart_columns(struct area area, enum ink ink, struct series series)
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
			const int top = steps_of(value, peak, area.height * GLYPH_STEPS - 1);
			const int step = MIN(top - line * GLYPH_STEPS, GLYPH_STEPS - 1);

			if (value < 0 || step < 0)
				pen.x++;
			else
				pen_text(&pen, top ? ink : INK_DIM,
					 area.theme->glyphs->levels[step]);
		}
	}
}

void chart_bar(struct pen pen, enum ink ink, double part, double whole)
{
	for (int left = steps_of(part, whole, pen_room(&pen) * GLYPH_STEPS); left > 0;
	     left -= GLYPH_STEPS)
		pen_text(&pen, ink, pen.theme->glyphs->widths[MIN(left, GLYPH_STEPS) - 1]);
}
