#include "output/split/value_grid.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/text_table.h"

#define CUT_MARK "..."
#define GAP "  "

enum {
	NARROWEST_VALUE = 8,
	NARROWEST_BAR = 12,
	WIDEST_BAR = 40,
};

struct widths {
	size_t figures[GRID_FIGURES], values[GRID_VALUES], last_value, bar;
};

/* The length of a safe text's first character, or of the escape that stands for a byte. */
static size_t step_of(const char *safe, size_t *width)
{
	const bool is_escape = safe[0] == '\\' && safe[1] == 'x' && safe[2] && safe[3] &&
			       !((safe[2] | safe[3]) & 0x80);
	uint32_t code_point;

	*width = is_escape ? 4 : 1;
	return is_escape ? 4 : MAX(text_decode(safe, &code_point), 1);
}

static size_t width_of(const char *safe)
{
	size_t total = 0;

	for (size_t width; *safe; total += width)
		safe += step_of(safe, &width);
	return total;
}

/* A path is told by its end, and anything else by its start. Returns the width that it took. */
static size_t put_cut(buffer *to, const char *safe, size_t room)
{
	size_t left = width_of(safe), width, used = 0;

	room -= strlen(CUT_MARK);
	if (strchr(safe, '/')) {
		for (; left > room; left -= width)
			safe += step_of(safe, &width);
		buffer_printf(to, CUT_MARK "%s", safe);
		return strlen(CUT_MARK) + left;
	}
	const char *end = safe;

	for (size_t step; step = step_of(end, &width), used + width <= room; used += width)
		end += step;
	buffer_printf(to, "%.*s" CUT_MARK, (int)(end - safe), safe);
	return used + strlen(CUT_MARK);
}

static struct widths measure(const value_grid *grid)
{
	struct widths widths = { 0 };

	VEC_EACH(line, *grid) {
		for (size_t i = 0; i < GRID_FIGURES; i++)
			widths.figures[i] = MAX(widths.figures[i], strlen(line->figures[i].text));
		for (size_t i = 0; i < GRID_VALUES; i++) {
			const size_t width =
				line->values[i] ? width_of(TEXT_SAFE(line->values[i])) : 0;

			widths.values[i] = MAX(widths.values[i], width);
		}
		widths.last_value = MAX(widths.last_value, strlen(line->last_value.text));
		if (line->bar > 0)
			widths.bar = NARROWEST_BAR;
	}
	return widths;
}

static size_t with_gap(size_t width)
{
	return width ? strlen(GAP) + width : 0;
}

static size_t line_width(const struct widths *widths)
{
	size_t total =
		strlen(INDENT) - strlen(GAP) + with_gap(widths->last_value) + with_gap(widths->bar);

	for (size_t i = 0; i < GRID_FIGURES; i++)
		total += with_gap(widths->figures[i]);
	for (size_t i = 0; i < GRID_VALUES; i++)
		total += with_gap(widths->values[i]);
	return total;
}

/* The widest value gives way first. Returns whether any did. */
static bool narrow(struct widths *widths)
{
	bool narrowed = false;

	while (line_width(widths) > LINE_WIDTH) {
		size_t *widest = widths->values;

		for (size_t i = 1; i < GRID_VALUES; i++)
			if (widths->values[i] > *widest)
				widest = &widths->values[i];
		if (*widest <= NARROWEST_VALUE)
			break;
		--*widest;
		narrowed = true;
	}
	return narrowed;
}

static void put_value(buffer *to, const char *value, size_t room)
{
	const char *safe = TEXT_SAFE(value ? value : "");
	size_t width = width_of(safe);

	buffer_put(to, GAP);
	if (width > room)
		width = put_cut(to, safe, room);
	else
		buffer_put(to, safe);
	buffer_pad_to(to, to->len + room - width);
}

static void put_line(buffer *to, const struct grid_line *line, const struct widths *widths)
{
	buffer_left(to, "#", strlen(INDENT) - strlen(GAP));
	for (size_t i = 0; i < GRID_FIGURES; i++)
		buffer_right(to, line->figures[i].text, with_gap(widths->figures[i]));
	if (*line->remark) {
		buffer_printf(to, GAP "%s\n", line->remark);
		return;
	}
	for (size_t i = 0; i < GRID_VALUES; i++)
		if (widths->values[i])
			put_value(to, line->values[i], widths->values[i]);
	buffer_right(to, line->last_value.text, with_gap(widths->last_value));
	buffer_put(to, GAP);
	for (size_t left = (size_t)ceil(line->bar * (double)widths->bar); left; left--)
		buffer_put(to, "#");
	while (to->at[to->len - 1] == ' ')
		to->len--;
	buffer_put(to, "\n");
}

bool value_grid_write(buffer *to, value_grid *grid, bool whole)
{
	struct widths widths = measure(grid);
	const bool cut = !whole && narrow(&widths);

	if (widths.bar && line_width(&widths) < LINE_WIDTH)
		widths.bar = MIN(WIDEST_BAR, widths.bar + LINE_WIDTH - line_width(&widths));
	VEC_EACH(line, *grid)
		put_line(to, line, &widths);
	VEC_FREE(*grid);
	return cut;
}
