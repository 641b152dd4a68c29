#include "ui/views/window/lanes.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/amount.h"

enum {
	NAME_LEAST = 8,
	CELLS_PER_REFRESH = 4, /* so that phases as long as a refresh stay apart */
	TICK_CELLS = 12,       /* at least */
};

#define CELL_LONGEST_NS (NS_PER_S / 4) /* unless refreshes are slower */

struct axis {
	uint64_t from_ns, now_ns, cell_ns;
	int cells;
};

struct lane_cell {
	double open_ns; /* summed over the instances */
	bool known;
	bool stall, stall_middle;
};

struct lane {
	struct axis axis;
	struct lane_cell *cells;
};

/* A replay may stand at the edge of a window, which is later than the last reading. */
static uint64_t latest_time(const struct model *model)
{
	uint64_t now_ns = model->spans[SPAN_RUN].to_ns;

	VEC_EACH(window, model->windows.rows)
		if (window->ring.len && !window->per_thread)
			now_ns = MAX(now_ns, window_instance(window, window->ring.len - 1)->end_ns);
	return MIN(now_ns, UINT64_MAX / 4);
}

/* The whole run while it is short. After that it scrolls by whole cells, so shapes hold still. */
static struct axis make_axis(const struct model *model, int cells)
{
	const uint64_t refreshes = MIN(model->windows.refreshes.count, HISTORY_LENGTH);
	const uint64_t refresh_ns = refreshes ? (row_history_period(model, 0).to_ns -
						 row_history_period(model, refreshes - 1).from_ns) /
							refreshes
					      : 0;
	const uint64_t longest_ns =
		CELL_LONGEST_NS *
		MAX(1, (refresh_ns / CELLS_PER_REFRESH + CELL_LONGEST_NS / 2) / CELL_LONGEST_NS);
	struct axis axis = { .now_ns = latest_time(model), .cells = cells };

	axis.cell_ns = MIN(axis.now_ns / (uint64_t)cells + 1, longest_ns);
	const uint64_t passed = axis.now_ns / axis.cell_ns;

	axis.from_ns = (passed - MIN(passed, (uint64_t)cells)) * axis.cell_ns;
	return axis;
}

/* Spreads `ns` evenly over the period. */
static void add_time(struct lane *lane, struct period period, uint64_t ns)
{
	const struct axis *axis = &lane->axis;

	if (period.to_ns <= axis->from_ns || period.to_ns < period.from_ns)
		return;
	const double density = (double)ns / (double)MAX(period.to_ns - period.from_ns, 1);

	for (uint64_t cell = (MAX(period.from_ns, axis->from_ns) - axis->from_ns) / axis->cell_ns;
	     cell < (uint64_t)axis->cells; cell++) {
		const uint64_t start_ns = axis->from_ns + cell * axis->cell_ns;

		if (start_ns >= period.to_ns)
			break;
		lane->cells[cell].known = true;
		lane->cells[cell].open_ns +=
			density * (double)(MIN(period.to_ns, start_ns + axis->cell_ns) -
					   MAX(period.from_ns, start_ns));
	}
}

static void add_instance(struct lane *lane, const struct window_instance *instance)
{
	add_time(lane, (struct period){ instance->start_ns, instance->end_ns },
		 window_length(instance));
}

/* The kernel counts an instance where it ends, so the longest are put back where they were. */
static void add_refresh(struct lane *lane, const struct model *model,
			const struct window_row *window, size_t age)
{
	const struct period period = row_history_period(model, age);
	uint64_t ns = row_history_value(model, window, ROW_SERIES_WALL_NS, age);

	VEC_EACH(slow, window->slowest) {
		if (!window->per_thread || slow->instance.end_ns <= period.from_ns ||
		    slow->instance.end_ns > period.to_ns)
			continue;
		add_instance(lane, &slow->instance);
		ns -= MIN(ns, window_length(&slow->instance));
	}
	add_time(lane, period, ns);
}

static void mark_stall(struct lane *lane, const struct window_instance *instance)
{
	const struct axis *axis = &lane->axis;

	if (instance->end_ns <= axis->from_ns || instance->start_ns > axis->now_ns)
		return;
	const uint64_t last =
		MIN((instance->end_ns - axis->from_ns) / axis->cell_ns, (uint64_t)axis->cells - 1);
	const uint64_t first =
		MIN((MAX(instance->start_ns, axis->from_ns) - axis->from_ns) / axis->cell_ns, last);

	lane->cells[(first + last) / 2].stall_middle = true;
	/* The cells at its ends hold other instances too. */
	for (uint64_t cell = first; cell <= last; cell++)
		lane->cells[cell].stall |=
			(cell > first && cell < last) || lane->cells[cell].stall_middle;
}

/* The time from which the row lists every instance. */
static uint64_t listed_since(const struct window_row *window)
{
	if (!window->ring.len || window->listed < window->count)
		return UINT64_MAX;
	return window->listed == window->ring.len ? 0 : window_instance(window, 0)->end_ns;
}

/* Instances give the exact times. Where they are not all listed, each refresh has its sum. */
static void fill_lane(struct lane *lane, const struct model *model, const struct window_row *window)
{
	const struct axis *axis = &lane->axis;
	const uint64_t stall_ns = row_stall_ns(window), listed_ns = listed_since(window);
	uint64_t exact_ns = listed_ns;

	for (size_t age = row_history_length(model, window);
	     age-- && row_history_period(model, age).from_ns < listed_ns;) {
		add_refresh(lane, model, window, age);
		exact_ns = row_history_period(model, age).to_ns;
	}
	if (listed_ns != UINT64_MAX) {
		add_time(lane, (struct period){ exact_ns, axis->now_ns }, 0);
		for (size_t i = 0; i < window->ring.len; i++)
			if (window_instance(window, i)->end_ns > exact_ns)
				add_instance(lane, window_instance(window, i));
		VEC_EACH(open, model->windows.refreshes.open) {
			const uint64_t from_ns = MAX(open->start_ns, exact_ns);

			if (!window->per_thread && text_equal(open->name, window->name))
				add_time(lane, (struct period){ from_ns, axis->now_ns },
					 axis->now_ns - from_ns);
		}
	}
	VEC_EACH(slow, window->slowest)
		if (window_length(&slow->instance) > stall_ns)
			mark_stall(lane, &slow->instance);
}

/* Returns whether it marked a stall. */
static bool draw_lane(struct area area, const struct model *model, const struct axis *axis,
		      const struct window_row *window, enum ink ink)
{
	struct lane lane = { *axis, alloc_array((size_t)axis->cells, sizeof(*lane.cells)) };
	/* The lowest step is the baseline, and the highest a gap below the lane above. */
	const int steps = area.height * GLYPH_STEPS - 2;
	bool stalls = false;
	double peak = 1;

	fill_lane(&lane, model, window);
	for (int i = 0; i < axis->cells; i++)
		peak = MAX(peak, lane.cells[i].open_ns);
	for (int line = 0; line < area.height; line++) {
		struct pen pen = area_line(area, area.height - 1 - line);

		for (const struct lane_cell *cell = lane.cells; cell < lane.cells + axis->cells;
		     cell++) {
			const int top = cell->open_ns > 0
						? MAX(1, (int)lround(cell->open_ns / peak * steps))
						: 0;
			const int step = MIN(top - line * GLYPH_STEPS, GLYPH_STEPS - 1);

			stalls |= cell->stall;
			if (cell->stall_middle && line == area.height - 1)
				pen_text(&pen, INK_ERROR, "!");
			else if (!cell->known || step < 0)
				pen.x++;
			else
				pen_text(&pen,
					 cell->stall ? INK_ERROR
					 : top       ? ink
						     : INK_DIM,
					 area.theme->glyphs->levels[step]);
		}
	}
	free(lane.cells);
	return stalls;
}

/* Past the first minute, a time is written as on the header's clock. */
static struct number tick_text(const struct model *model, uint64_t at_ns, uint64_t tick_ns,
			       uint64_t last_ns)
{
	if (last_ns >= 60 * NS_PER_S && tick_ns >= NS_PER_S)
		return amount_clock(at_ns);
	if (last_ns >= 60 * NS_PER_S)
		return amount_moment(model, at_ns - model->origin_ns);
	if (!at_ns)
		return (struct number){ "0" };
	return number_rounded_duration(at_ns,
				       MIN(tick_ns, at_ns < NS_PER_S ? NS_PER_MS : NS_PER_S));
}

static void draw_axis(struct pen pen, const struct model *model, const struct axis *axis)
{
	const uint64_t from_ns = model->origin_ns + axis->from_ns;
	const uint64_t now_ns = model->origin_ns + axis->now_ns;
	uint64_t tick_ns = 1;

	/* 1, 2, 5, 10 and so on. */
	for (int i = 0; tick_ns / TICK_CELLS < axis->cell_ns && tick_ns < UINT64_MAX / 8; i++)
		tick_ns = i % 3 == 1 ? tick_ns / 2 * 5 : tick_ns * 2;
	for (uint64_t at_ns = (from_ns + tick_ns - 1) / tick_ns * tick_ns; at_ns <= now_ns;
	     at_ns += tick_ns) {
		struct pen label = pen;
		char text[sizeof(struct number) + 8];

		label.x += (int)((at_ns - from_ns) / axis->cell_ns);
		TEXT_FORMAT(text, "%s%s", pen.theme->glyphs->divider,
			    tick_text(model, at_ns, tick_ns, now_ns).text);
		pen_whole(&label, INK_DIM, text);
	}
}

static void draw_rows(struct area area, const struct model *model, const struct row *rows,
		      size_t count, const struct row *selected, const char *title)
{
	struct area rule = area_take_top(&area, 1);
	const int height = MAX(1, (area.height - 1) / (int)count);
	int name_width = NAME_LEAST;
	bool stalls = false;

	for (size_t i = 0; i < count; i++)
		name_width =
			MAX(name_width, MIN(text_cells(area.theme, rows[i].label), area.width / 5));
	struct area names = area_inset(area_take_left(&area, name_width + 2));

	area.width--;
	names.width--;
	if (area.width < 1)
		return;
	const struct axis axis = make_axis(model, area.width);

	for (size_t i = 0; i < count; i++) {
		struct pen name = area_line(area_take_top(&names, height), height - 1);

		pen_text(&name, &rows[i] == selected ? INK_HEADING : INK_TEXT, rows[i].label);
		/* The other colours stand for the parts of time, and red for stalls. */
		stalls |= draw_lane(area_take_top(&area, height), model, &axis, rows[i].item,
				    &rows[i] == selected || count == 1 ? INK_CODE : INK_DIM);
	}
	draw_axis(area_take_line(&area), model, &axis);
	area_rule(&rule, title,
		  stalls ? "! a stall, over 20 times the median" : "time spent inside each");
}

void lanes_draw(struct area area, const struct model *model, const struct list *matrix)
{
	if (area.height <= LANES_FRAME || !matrix->rows.len)
		return;
	const size_t count = MIN(matrix->rows.len, (size_t)(area.height - LANES_FRAME));
	const size_t top = MAX(matrix->top + count, matrix->cursor + 1) - count;
	const size_t first = MIN(top, matrix->rows.len - count);
	char title[64] = "Timeline";

	if (count < matrix->rows.len)
		TEXT_APPEND(title, ", %zu of %zu", count, matrix->rows.len);
	draw_rows(area, model, &matrix->rows.at[first], count, list_current(matrix), title);
}

void lanes_draw_one(struct area area, const struct model *model, const struct window_row *window)
{
	if (area.height > LANES_FRAME)
		draw_rows(area, model, &(struct row){ .label = window->name, .item = window }, 1,
			  NULL, "Timeline");
}
