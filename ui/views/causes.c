#include "ui/views/causes.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"

enum {
	NAME_WIDTH = 14,
	COUNT_WIDTH = 10,
	SHARE_WIDTH = 7,
	BAR_PARTS = 6, /* a bar gets one such part of the width */
};

struct caption causes_caption(const struct breakdown *breakdown)
{
	struct caption caption = { "" };

	if (!breakdown->aligned && !breakdown->since_ns)
		TEXT_FORMAT(caption.text, "%s seen so far", number_grouped(breakdown->total).text);
	else if (!breakdown->aligned)
		TEXT_FORMAT(caption.text, "%s seen since %s", number_grouped(breakdown->total).text,
			    amount_clock(breakdown->since_ns).text);
	else if (breakdown->excess)
		TEXT_FORMAT(caption.text, "%s seen, %s more than counted",
			    number_grouped(breakdown->total).text,
			    number_grouped(breakdown->excess).text);
	return caption;
}

void causes_draw_share(struct pen pen, const struct breakdown *breakdown, uint64_t count)
{
	pen_right(&pen, INK_TEXT, breakdown_share(breakdown, count).text);
}

void causes_draw_site(struct pen pen, const struct site_info *site)
{
	const struct site_text more = site_circumstances(site);

	pen_text(&pen, INK_CODE, site_place(site).text);
	if (*more.text)
		pen_format(&pen, INK_DIM, "  (%s)", more.text);
}

int causes_height(const struct breakdown *breakdown)
{
	return 1 + MAX((int)breakdown->causes.len, 1);
}

/* Returns a pen for the rest of the line. */
static struct pen draw_bar(struct area *area, const struct breakdown *breakdown, const char *name,
			   uint64_t count)
{
	struct pen pen = area_take_line(area), label = pen_take(&pen, NAME_WIDTH);

	pen_text(&label, INK_STRONG, name);
	/* Read at another moment, they would not add up to the total in the table above. */
	if (breakdown->aligned)
		draw_count(pen_take(&pen, COUNT_WIDTH), count);
	causes_draw_share(pen_take(&pen, SHARE_WIDTH), breakdown, count);
	pen_take(&pen, 1);
	chart_bar(pen_take(&pen, area->width / BAR_PARTS), INK_CHART, (double)count,
		  (double)breakdown->total);
	pen_take(&pen, 1);
	return pen;
}

static void draw_top_site(struct pen pen, const struct breakdown *breakdown, enum cause cause)
{
	const struct site_info *top = NULL;
	size_t sites = 0;
	struct number more;

	VEC_EACH(row, breakdown->places)
		if (row->cause == cause && row->site && !sites++)
			top = &row->site->info;
	if (!top) {
		pen_text(&pen, INK_DIM, names_cause_meaning(breakdown->names, cause));
		return;
	}
	TEXT_FORMAT(more.text, " +%zu ", sites - 1);
	if (sites > 1)
		pen_right(&pen, INK_DIM, more.text);
	causes_draw_site(pen, top);
}

void causes_draw(struct area area, const struct breakdown *breakdown)
{
	struct caption remark = causes_caption(breakdown);
	uint64_t rest = breakdown->total;
	size_t left = breakdown->causes.len;
	struct number name;

	if (!breakdown->aligned && breakdown->since_ns)
		TEXT_FORMAT(remark.text, "shares since %s", amount_clock(breakdown->since_ns).text);
	else if (!breakdown->aligned)
		TEXT_COPY(remark.text, "shares so far");
	TEXT_APPEND(remark.text, "%sw has time, sites and stacks", *remark.text ? "; " : "");
	area_rule(&area, "Why", remark.text);
	area = area_inset(area);
	if (!left)
		area_prose(&area, INK_DIM, "None seen so far.");
	VEC_EACH(cause, breakdown->causes) {
		if (area.height <= 1 && left > 1)
			break;
		draw_top_site(draw_bar(&area, breakdown,
				       names_cause(breakdown->names, cause->cause), cause->count),
			      breakdown, cause->cause);
		rest -= cause->count;
		left--;
	}
	TEXT_FORMAT(name.text, "%zu more", left);
	if (left)
		draw_bar(&area, breakdown, name.text, rest);
}
