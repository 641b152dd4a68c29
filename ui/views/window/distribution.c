#include "ui/views/window/distribution.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/amount.h"

enum {
	MARKS = 3,
	FEW_INSTANCES = 100, /* these get wider bars */
	LABEL_GAP = 2,
};

/* In powers of ten. */
#define AXIS_LEAST 1.0
#define AXIS_MARGIN 0.06

struct plot {
	const struct event_info *info;
	const struct histogram *histogram;
	enum status status;
	uint64_t stall;   /* the value above which an instance is one */
	double low, high; /* the ends of the axis */
	int width, bar_width;
};

struct mark {
	enum ink ink;
	int x;
	char label[sizeof(struct number) + 8];
};

/* Counts may be 0, which has no logarithm. */
static double logarithm(uint64_t value)
{
	return log10((double)value + 1);
}

static void choose_axis(struct plot *plot)
{
	const double least = logarithm(plot->histogram->min),
		     most = logarithm(plot->histogram->max);
	const double length = MAX(AXIS_LEAST, (most - least) * (1 + 2 * AXIS_MARGIN));

	plot->low = MAX(0, (least + most - length) / 2);
	plot->high = plot->low + length;
}

/* In cells from the left, within the plot. */
static double place_of(const struct plot *plot, uint64_t value)
{
	const double place =
		(logarithm(value) - plot->low) / (plot->high - plot->low) * plot->width;

	return MAX(0, MIN(place, plot->width - 0.001));
}

/* A bucket that is wider than a bar is shared evenly among the bars that it spans. */
static void add_bucket(const struct plot *plot, double *bars, const struct bucket *bucket)
{
	const double from = place_of(plot, bucket->least) / plot->bar_width;
	const double to = place_of(plot, bucket->most) / plot->bar_width;

	if ((int)from >= (int)to) {
		bars[(int)from] += (double)bucket->count;
		return;
	}
	for (int bar = (int)from; bar <= (int)to; bar++)
		bars[bar] +=
			(double)bucket->count * (MIN(to, bar + 1) - MAX(from, bar)) / (to - from);
}

static void draw_bars(struct area area, const struct plot *plot)
{
	const int last_usual = plot->histogram->max > plot->stall
				       ? (int)place_of(plot, plot->stall) / plot->bar_width
				       : plot->width;
	double *bars = alloc_array((size_t)plot->width, sizeof(*bars)), peak = 0;

	VEC_EACH(bucket, plot->histogram->buckets)
		add_bucket(plot, bars, bucket);
	for (int bar = 0; bar < plot->width; bar++)
		peak = MAX(peak, bars[bar]);
	for (int x = 0; x < plot->width; x++) {
		const int bar = x / plot->bar_width;

		if (bars[bar] <= 0)
			continue;
		int steps = MAX(1, (int)lround(bars[bar] / peak * (area.height * GLYPH_STEPS - 1)));

		for (int line = area.height - 1; steps > 0; line--, steps -= GLYPH_STEPS) {
			struct pen pen = area_line(area, line);

			pen.x += x;
			pen_text(&pen, bar > last_usual ? INK_ERROR : INK_CODE,
				 area.theme->glyphs->levels[MIN(steps, GLYPH_STEPS) - 1]);
		}
	}
	free(bars);
}

static struct mark make_mark(const struct plot *plot, const char *name, unsigned percent)
{
	const struct percentile at = histogram_percentile(plot->histogram, percent);
	struct mark mark = { .ink = at.value > plot->stall ? INK_ERROR : INK_STRONG,
			     .x = (int)place_of(plot, at.value) };

	TEXT_FORMAT(mark.label, "%s %s", name,
		    amount_percentile(plot->info, plot->histogram, percent, plot->status, 11).text);
	return mark;
}

static struct number tick_text(const struct plot *plot, uint64_t value)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct number text;
	size_t unit = 0;

	if (!plot->info->nanoseconds)
		return amount_of(plot->info, value, STATUS_COUNTED, 5);
	for (; value >= 1000 && unit + 1 < ARRAY_LEN(units); unit++)
		value /= 1000;
	TEXT_FORMAT(text.text, "%s %s", number_plain(value).text, units[unit]);
	return text;
}

/* Writes the value into the axis around its place, unless a mark or another value is there. */
static bool draw_tick(struct pen pen, const struct plot *plot, uint64_t value, bool *taken)
{
	const struct number text = tick_text(plot, value);
	const int length = (int)strlen(text.text), x = (int)place_of(plot, value) - length / 2;

	if (logarithm(value) < plot->low || logarithm(value) > plot->high || x < 0 ||
	    x + length > plot->width)
		return false;
	const int from = MAX(x - 1, 0), to = MIN(x + length + 1, plot->width);

	if (memchr(taken + from, true, (size_t)(to - from)))
		return false;
	memset(taken + from, true, (size_t)(to - from));
	pen.x += from;
	pen_format(&pen, INK_TEXT, "%*s%s%*s", x - from, "", text.text, to - x - length, "");
	return true;
}

static void draw_axis(struct pen pen, const struct plot *plot, const struct mark marks[MARKS])
{
	static const uint64_t leading_digits[] = { 1, 2, 5 };
	const bool sparse = plot->width / (plot->high - plot->low) >= 30;
	bool *taken = alloc_array((size_t)plot->width, sizeof(*taken));

	pen_fill(pen, INK_DIM, pen.theme->glyphs->rule);
	for (size_t i = MARKS; i--;) {
		struct pen at = pen;

		at.x += marks[i].x;
		pen_text(&at, marks[i].ink, pen.theme->glyphs->ascending);
		taken[marks[i].x] = true;
	}
	/* Marks may sit on the powers of ten, and a scale needs two values. */
	for (size_t i = 0, ticks = 0; i < ARRAY_LEN(leading_digits) && (sparse || ticks < 2); i++)
		for (uint64_t power = 1; power < UINT64_MAX / 10; power *= 10)
			ticks += draw_tick(pen, plot, leading_digits[i] * power, taken);
	free(taken);
}

/* Each label is as near to its mark as the others allow. */
static void draw_labels(struct pen pen, const struct mark marks[MARKS])
{
	int starts[MARKS], limit = 0;

	for (size_t i = 0; i < MARKS; i++) {
		const int length = (int)strlen(marks[i].label);

		starts[i] = MAX(limit, marks[i].x - (i ? length / 2 : length - 1));
		limit = starts[i] + length + LABEL_GAP;
	}
	limit = pen_room(&pen);
	for (size_t i = MARKS; i--;) {
		struct pen at = pen;

		starts[i] = MIN(starts[i], limit - (int)strlen(marks[i].label));
		limit = starts[i] - LABEL_GAP;
		at.x += starts[i];
		if (starts[i] >= 0)
			pen_whole(&at, marks[i].ink, marks[i].label);
	}
}

/* What every instance includes. Empty if that is nothing, or was not measured. */
static struct number empty_cost(const struct model *model, const struct window_row *window,
				size_t measure)
{
	const struct window_cost *empty = window_cost(&model->windows, window);
	const struct window_cost_value cost = window_cost_value(empty, measure);

	if (measure == MEASURE_WALL && empty->wall_ns)
		return amount_short_duration(empty->wall_ns, empty->wall_step);
	if (cost.value.absent || !status_has_value(cost.value.status) || !cost.value.number)
		return (struct number){ "" };
	return amount_rounded(&model->events.at[measure].info, cost.value.number, cost.step,
			      cost.value.status, 12);
}

static void draw_rule(struct area *area, const struct model *model, const struct window_row *window,
		      size_t measure, const struct event_info *info)
{
	const struct number cost = empty_cost(model, window, measure);
	char title[EVENT_NAME_SIZE + WINDOW_NAME_SIZE + 32], remark[sizeof(cost) + 32] = "";

	TEXT_FORMAT(title, "%s%s of each %s", measure == MEASURE_WALL ? "Wall time" : info->name,
		    info->status == STATUS_USER_ONLY ? " (user-only)" : "", window->name);
	if (*cost.text)
		TEXT_FORMAT(remark, "an empty window: %s", cost.text);
	area_rule(area, title, remark);
}

void distribution_draw(struct area area, const struct model *model, const struct window_row *window,
		       size_t measure)
{
	const bool wall = measure == MEASURE_WALL;
	const struct window_column *column = window_column(window, measure);
	struct plot plot = {
		.info = wall ? &amount_wall_time : &model->events.at[measure].info,
		.histogram = column ? &column->histogram : &window->wall_ns,
		.status = column ? column->status : STATUS_COUNTED,
		.stall = wall ? row_stall_ns(window) : UINT64_MAX,
	};

	draw_rule(&area, model, window, measure, plot.info);
	area = area_inset(area);
	plot.width = --area.width;
	if (plot.width < 1)
		return;
	if ((!wall && !column) || !plot.histogram->buckets.len) {
		struct pen pen = area_take_line(&area);

		if (window->count && !wall && !column)
			pen_format(&pen, INK_DIM, "No figure: %s.",
				   row_reason(window, plot.info, measure));
		else
			pen_text(&pen, INK_DIM,
				 window->count ? "Only the total is known."
					       : "No instance has finished.");
		return;
	}
	choose_axis(&plot);
	plot.bar_width = plot.histogram->count < FEW_INSTANCES ? 2 : 1;
	const struct mark marks[MARKS] = {
		make_mark(&plot, "p50", 50),
		make_mark(&plot, "p99", 99),
		make_mark(&plot, "max", 100),
	};

	draw_labels(area_line(area_take_bottom(&area, 1), 0), marks);
	draw_axis(area_line(area_take_bottom(&area, 1), 0), &plot, marks);
	draw_bars(area, &plot);
}
