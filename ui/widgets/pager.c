#include "ui/widgets/pager.h"

#include <sys/param.h>

#include "base/text.h"

enum {
	READABLE_WIDTH = 100,
	NARROWEST_PROSE = 20,
};

static const enum ink inks[] = {
	[PAGE_TEXT] = INK_TEXT,       [PAGE_HEADING] = INK_HEADING,
	[PAGE_DIM] = INK_DIM,         [PAGE_CODE] = INK_CODE,
	[PAGE_HOOK] = INK_SOFTWARE,   [PAGE_TRACEPOINT] = INK_TRACEPOINT,
	[PAGE_WARNING] = INK_WARNING,
};

struct page pager_page(struct area area)
{
	const int width = MAX(NARROWEST_PROSE, MIN(area.width - 2, READABLE_WIDTH));

	return (struct page){ .width = (size_t)width, .ascii = area.theme->ascii };
}

void pager_span(struct page *page, enum page_style style, const char *text)
{
	struct page_line *line = &page->lines.at[page->lines.len - 1];

	*VEC_PUSH(line->spans) = (struct page_span){ style, alloc_string(text) };
}

void pager_line(struct page *page, enum page_style style, const char *text)
{
	(void)VEC_PUSH(page->lines);
	pager_span(page, style, text);
}

static void draw_line(struct pen pen, const struct page_line *line, int shift)
{
	pen.start = pen.x;
	pen.x -= shift;
	VEC_EACH(span, line->spans)
		pen_text(&pen, inks[span->style], span->text);
}

void pager_excerpt(struct area *area, const struct page *page)
{
	VEC_EACH(line, page->lines)
		draw_line(area_take_line(area), line, 0);
}

void pager_draw(struct list *list, struct area area, const char *title, const struct page *page)
{
	struct area rule = area_take_top(&area, area.height > 1);
	char position[64] = "";

	list->text = true;
	list->rows.len = 0;
	for (size_t i = 0; i < page->lines.len; i++) {
		char text[1024];

		text[0] = '\0';
		if (*list->search || *list->filter)
			VEC_EACH(span, page->lines.at[i].spans)
				TEXT_APPEND(text, "%s", span->text);
		if (list_admits(list, text))
			list_add(list, (struct row){ .key = i, .label = text });
	}
	list_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_line(list_pen(list, line), &page->lines.at[list_row(list, line)->key],
			  list->shift);
	if (list->rows.len > (size_t)area.height)
		TEXT_FORMAT(position, "lines %zu-%zu of %zu", list->top + 1,
			    list->top + (size_t)area.height, list->rows.len);
	area_rule(&rule, title, position);
}
