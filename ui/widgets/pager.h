/* Shows pages of styled text. */
#pragma once

#include "explain/explain.h"
#include "ui/widgets/list.h"

/* An empty page whose prose will suit the area. */
struct page pager_page(struct area area);

/* Starts a line, and adds to the last line. The text is made safe when it is drawn. */
void pager_line(struct page *page, enum page_style style, const char *text);
void pager_span(struct page *page, enum page_style style, const char *text);

/* Draws as much of the page as fits, and takes those lines off the area. */
void pager_excerpt(struct area *area, const struct page *page);

/* Draws the page under a rule; `list` keeps how far it is scrolled. */
void pager_draw(struct list *list, struct area area, const char *title, const struct page *page);
