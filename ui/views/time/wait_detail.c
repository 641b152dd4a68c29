#include "ui/views/time/wait_detail.h"

#include "base/text.h"
#include "model/time/wait_text.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/pager.h"

enum {
	ROWS_SHOWN = 20
};

struct phrase {
	char text[2 * sizeof(struct site_text)];
};

static struct phrase title_of(const struct model *model, const struct wait *line,
			      const struct wait_branch *branch)
{
	struct phrase title;

	TEXT_FORMAT(title.text, "%s  %s", wait_text_cause(model, line), wait_text_place(line).text);
	if (branch)
		TEXT_APPEND(title.text, ", %s", wait_branches_text(model, branch).text);
	return title;
}

static struct phrase figures_of(const struct model *model, const struct wait *wait)
{
	struct phrase figures;

	TEXT_FORMAT(figures.text, "%s %s", amount_short_duration(wait->ns, 0).text,
		    time_part_name(wait->part));
	if (wait->count)
		TEXT_APPEND(figures.text, " in %s wait%s", number_grouped(wait->count).text,
			    wait->count == 1 ? "" : "s");
	if (wait->count > 1 && wait->longest_ns)
		TEXT_APPEND(figures.text, "; the longest took %s, at %s",
			    amount_short_duration(wait->longest_ns, 0).text,
			    amount_moment(model, wait->longest_start_ns).text);
	return figures;
}

/* A row has one culprit, with one site. */
static struct site_text waker_of_row(struct wait row)
{
	row.culprit_ns = row.culprit_site_ns = row.ns;
	return wait_text_waker(&row);
}

/* The first row of the line, or of that branch of it, from `row` on. NULL if there is none. */
static const struct wait *find_row(const struct model *model, const struct time_split *split,
				   const struct wait *line, const struct wait_branch *branch,
				   const struct wait *row)
{
	for (; row < split->rows.at + split->rows.len; row++)
		if (row->part == line->part && row->cause == line->cause &&
		    time_split_find_line(split, row) == line &&
		    (!branch || wait_branches_has(model, branch, row)))
			return row;
	return NULL;
}

/* To fit in `lines`, it leaves out the kernel's innermost frames, and so keeps the program's. */
static void add_stack(struct page *page, const struct model *model, const struct cause_site *site,
		      size_t lines)
{
	const struct frame_numbers stack =
		site ? site_stack(&model->why, site) : (struct frame_numbers){ 0 };
	size_t first = 0;

	while (stack.len - first + (first > 0) > lines && first < stack.len &&
	       frames_text(&model->frames, stack.at[first]).kernel)
		first++;
	if (!stack.len)
		pager_line(page, PAGE_DIM, "  No stack was seen.");
	if (first) {
		pager_line(page, PAGE_DIM, "  kernel ");
		pager_span(page, PAGE_DIM, number_plain(first).text);
		pager_span(page, PAGE_DIM, " frames, which Enter shows");
	}
	for (size_t i = first; i < stack.len; i++) {
		const struct frame_text frame = frames_text(&model->frames, stack.at[i]);

		pager_line(page, PAGE_DIM, frame.kernel ? "  kernel " : "  user   ");
		pager_span(page, frame.kernel ? PAGE_TRACEPOINT : PAGE_CODE,
			   *frame.function ? frame.function : "(unknown)");
		pager_span(page, PAGE_TEXT, *frame.source ? "  " : "");
		pager_span(page, PAGE_TEXT, frame.source);
		if (frame.inlined) {
			pager_span(page, PAGE_DIM, "  (inlined)");
		} else if (*frame.object && !frame.kernel) {
			pager_span(page, PAGE_DIM, "  in ");
			pager_span(page, PAGE_DIM, frame.object);
		}
	}
}

static void add_summary(struct page *page, const struct model *model, const struct wait *line)
{
	const struct site_text waker = wait_text_waker(line);

	pager_line(page, PAGE_TEXT, figures_of(model, line).text);
	pager_line(page, PAGE_TEXT, waker.text);
	if (line->unexplained)
		return;
	pager_span(page, PAGE_DIM, *waker.text ? "  (" : "");
	pager_span(page, PAGE_DIM, names_cause_meaning(&model->names, line->cause));
	pager_span(page, PAGE_DIM, *waker.text ? ")" : "");
}

static void draw_stack(struct area area, const struct model *model, const char *title,
		       const struct cause_site *site)
{
	struct page page = pager_page(area);

	pager_line(&page, PAGE_HEADING, title);
	add_stack(&page, model, site, (size_t)area.height - 1);
	pager_excerpt(&area, &page);
	page_free(&page);
}

void wait_detail_draw_pane(struct area area, const struct model *model,
			   const struct time_split *split, const struct wait *line,
			   const struct wait_branch *branch)
{
	const struct wait *shown = branch ? &branch->line : line;
	const struct wait *row = find_row(model, split, line, branch, split->rows.at);
	const bool has_stacks = area.height >= WAIT_DETAIL_STACKS && row && row->site;
	struct page page = pager_page(area);
	struct phrase title;

	area_rule(&area, title_of(model, line, branch).text,
		  row && row->site ? "Enter: all stacks" : "");
	area = area_inset(area);
	add_summary(&page, model, shown);
	pager_excerpt(&area, &page);
	page_free(&page);
	if (!has_stacks)
		return;
	TEXT_COPY(title.text, "Its stack");
	if (row->ns < shown->ns)
		TEXT_APPEND(title.text, ", for %s of that time",
			    number_share(row->ns, shown->ns).text);
	draw_stack(area_take_left(&area, row->culprit_site ? area.width / 2 : area.width), model,
		   title.text, row->site);
	TEXT_FORMAT(title.text, "Stack of its waker, %s", wait_text_culprit(row).text);
	if (row->culprit_site)
		draw_stack(area, model, title.text, row->culprit_site);
}

static void add_row(struct page *page, const struct model *model, const struct wait *row)
{
	const struct site_text waker = waker_of_row(*row);

	pager_line(page, PAGE_TEXT, "");
	pager_line(page, PAGE_HEADING, amount_short_duration(row->ns, 0).text);
	pager_span(page, PAGE_HEADING, " with this stack, innermost first");
	add_stack(page, model, row->site, SIZE_MAX);
	if (*waker.text)
		pager_line(page, PAGE_HEADING, waker.text);
	if (row->culprit_site)
		add_stack(page, model, row->culprit_site, SIZE_MAX);
}

void wait_detail_draw_page(struct list *scroll, struct area area, const struct model *model,
			   const struct time_split *split, const struct wait *line,
			   const struct wait_branch *branch)
{
	const struct wait *row = find_row(model, split, line, branch, split->rows.at);
	struct page page = pager_page(area);

	add_summary(&page, model, branch ? &branch->line : line);
	for (int shown = 0; row && shown < ROWS_SHOWN; shown++) {
		add_row(&page, model, row);
		row = find_row(model, split, line, branch, row + 1);
	}
	if (row)
		pager_line(&page, PAGE_DIM, "The export has the smaller stacks too.");
	pager_draw(scroll, area, title_of(model, line, branch).text, &page);
	page_free(&page);
}
