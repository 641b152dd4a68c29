#include "ui/widgets/split.h"

#include <math.h>
#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"

enum {
	SHARE_CELLS = 5,
	SHARES_CELLS = 3 * SHARE_CELLS,
	LEGEND_CELLS = 34,
	RULE_MARGINS = 8,
};

enum ink split_ink(enum time_part part)
{
	static const enum ink inks[TIME_PARTS] = { INK_RUNNING, INK_RUNNABLE, INK_BLOCKED,
						   INK_OTHER_TIME };

	return inks[part];
}

static double total_of(const uint64_t parts[TIME_PARTS])
{
	double total = 0;

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		total += (double)parts[part];
	return total;
}

/* A bar keeps its colours in the selected row. */
static void fill(struct pen pen, enum time_part part)
{
	pen.selected = false;
	pen_fill(pen, split_ink(part), pen.theme->glyphs->parts[part]);
}

static int cells_for(double share, int width)
{
	return (int)lround(MIN(share, 1) * width);
}

void split_bar(struct pen pen, const uint64_t parts[TIME_PARTS])
{
	const double total = total_of(parts);
	const int start = pen.x, width = pen_room(&pen);
	double so_far = 0;

	for (enum time_part part = 0; total > 0 && part < TIME_PARTS; part++) {
		so_far += (double)parts[part];
		fill(pen_take(&pen, start + cells_for(so_far / total, width) - pen.x), part);
	}
}

/* Only nothing is 0%, and only all is 100%. */
static struct number whole_percent(uint64_t ns, double total)
{
	const double percent = 100 * (double)ns / total;
	struct number text;

	if (ns && percent < 1)
		TEXT_COPY(text.text, "<1%");
	else if (percent > 99 && (double)ns < total)
		TEXT_COPY(text.text, ">99%");
	else
		TEXT_FORMAT(text.text, "%.0f%%", percent);
	return text;
}

void split_draw(struct pen pen, const uint64_t parts[TIME_PARTS])
{
	const double total = total_of(parts);
	const bool named = pen_room(&pen) >= SPLIT_NAMED_WIDTH;

	if (total <= 0 || pen_room(&pen) < SHARES_CELLS)
		return;
	for (enum time_part part = PART_OTHER; part-- > 0;) {
		struct number text;

		TEXT_FORMAT(text.text, "%*s%s%s", SHARE_CELLS,
			    whole_percent(parts[part], total).text, named ? " " : "",
			    named ? time_part_name(part) : "");
		pen_right(&pen, parts[part] ? split_ink(part) : INK_DIM, text.text);
	}
	split_bar(pen, parts);
}

void split_draw_shares(struct pen pen, const uint64_t parts[TIME_PARTS])
{
	const double total = total_of(parts);

	for (enum time_part part = 0; total > 0 && part < PART_OTHER; part++) {
		struct number text;

		TEXT_FORMAT(text.text, "%s %-*s", pen.theme->glyphs->parts[part], SHARE_CELLS,
			    whole_percent(parts[part], total).text);
		pen_whole(&pen, parts[part] ? split_ink(part) : INK_DIM, text.text);
	}
}

void split_part_bar(struct pen pen, enum time_part part, uint64_t ns, uint64_t total_ns)
{
	if (total_ns)
		fill(pen_take(&pen, cells_for((double)ns / (double)total_ns, pen_room(&pen))),
		     part);
}

void split_mark(struct pen *pen, enum time_part part)
{
	fill(pen_take(pen, 1), part);
	pen_take(pen, 1);
}

void split_rule(struct area *area, const char *title, const char *remark)
{
	struct pen pen = area_line(*area, 0);

	area_rule(area, title, remark);
	pen_take(&pen, text_cells(pen.theme, title) + RULE_MARGINS / 2);
	if (pen_room(&pen) < LEGEND_CELLS + text_cells(pen.theme, remark) + RULE_MARGINS / 2)
		return;
	for (enum time_part part = 0; part < PART_OTHER; part++)
		pen_format(&pen, split_ink(part), " %s %s ", pen.theme->glyphs->parts[part],
			   time_part_name(part));
}
