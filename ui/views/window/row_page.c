#include "ui/views/window/row_page.h"

#include <sys/param.h>

#include "ui/keys.h"
#include "ui/views/window/distribution.h"
#include "ui/views/window/instances.h"
#include "ui/views/window/lanes.h"
#include "ui/views/window/row_figures.h"

enum {
	TABLES_USUAL = 23,   /* the lines that the slowest and one of them need */
	UNSPLIT_SPARES = 4,  /* how many fewer without their waits */
	CHARTS_BESIDE = 110, /* the width from which the two stand side by side */
};

static bool shows_slowest(const struct row_page *page)
{
	return page->has_slowest && !(page->latest && page->has_instances);
}

void row_page_reset(struct row_page *page)
{
	window_time_reset(&page->time);
	page->instances = (struct list){ .rows = page->instances.rows };
	page->latest = false;
}

void row_page_draw_note(struct area *area, const struct window_row *window)
{
	const int lines = area_prose_height(area_inset(*area), window_note(window));
	struct area place = area_inset(area_take_top(area, MIN(lines, area->height / 2)));

	area_prose(&place, INK_WARNING, window_note(window));
}

static void look_at(struct row_page *page, const struct model *model,
		    const struct window_row *window)
{
	page->has_instances = window->ring.len;
	page->has_slowest = window->slowest.len ||
			    (time_table_is_on(&model->time) && window->count + window->unfinished);
}

static void draw_instances(struct row_page *page, const struct model *model,
			   const struct window_row *window, size_t measure, struct area area,
			   bool focused)
{
	if (page->has_instances && model->events.len)
		instances_draw(&page->instances, area, model, window,
			       measure == MEASURE_WALL ? 0 : measure, focused);
	else
		instances_draw_summary(area, model, window);
}

/* Takes the lines that the tables can spare off the bottom. */
static void draw_charts(const struct model *model, const struct window_row *window, size_t measure,
			struct area *area)
{
	const int tables = window->count == 1               ? TABLES_USUAL / 2 + UNSPLIT_SPARES
			   : time_table_is_on(&model->time) ? TABLES_USUAL
							    : TABLES_USUAL - UNSPLIT_SPARES;
	const int spare = MIN(area->height - tables, area->height * 11 / 20);

	if (spare < DISTRIBUTION_LEAST)
		return;
	struct area charts = area_take_bottom(area, spare);

	if (charts.width >= CHARTS_BESIDE && spare < 4 * DISTRIBUTION_LEAST) {
		distribution_draw(area_take_left(&charts, charts.width / 2), model, window,
				  measure);
		lanes_draw_one(area_inset(charts), model, window);
		return;
	}
	if (spare >= 2 * DISTRIBUTION_LEAST)
		lanes_draw_one(area_take_top(&charts, spare * 2 / 5), model, window);
	distribution_draw(charts, model, window, measure);
}

void row_page_draw(struct row_page *page, const struct model *model,
		   const struct window_row *window, size_t measure, struct area area)
{
	look_at(page, model, window);
	row_page_draw_note(&area, window);
	if (!page->time.inside)
		draw_charts(model, window, measure, &area);
	if (shows_slowest(page))
		window_time_draw(&page->time, model, window, area);
	else
		draw_instances(page, model, window, measure, area, true);
}

void row_page_draw_brief(struct row_page *page, const struct model *model,
			 const struct window_row *window, size_t measure, struct area area)
{
	look_at(page, model, window);
	row_page_reset(page);
	if (!area.height)
		return;
	if (page->has_slowest && measure == MEASURE_WALL)
		window_time_draw_brief(&page->time, model, window, area);
	else
		draw_instances(page, model, window, measure, area, false);
}

struct list *row_page_list(struct row_page *page)
{
	return shows_slowest(page) ? window_time_list(&page->time) : &page->instances;
}

bool row_page_act(struct row_page *page, int action)
{
	struct list *list = row_page_list(page);

	if (action == ACTION_BACK && (*list->filter || *list->search)) {
		list->filter[0] = list->search[0] = '\0';
		return true;
	}
	if (action == ACTION_INSTANCES && page->has_instances) {
		page->latest = !page->latest;
		return true;
	}
	return shows_slowest(page) && window_time_act(&page->time, action);
}

void row_page_free(struct row_page *page)
{
	VEC_FREE(page->instances.rows);
	window_time_free(&page->time);
}
