#include "ui/views/callers_page.h"

#include "base/text.h"
#include "model/model.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	SHARE,
	BAR,
	SAMPLES,
	FUNCTION,
	OBJECT,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[SHARE] = { "SHARE", 6, 0, ORDER_NONE, false, 0 },
	[BAR] = { "", 10, 2, ORDER_NONE, true, 0 },
	[SAMPLES] = { "SAMPLES", 8, 3, ORDER_NONE, false, 0 },
	[FUNCTION] = { "FUNCTION, ABOVE ITS CALLERS", 28, 0, ORDER_NONE, true, 80 },
	[OBJECT] = { "OBJECT", 14, 1, ORDER_NONE, true, 20 },
};

enum {
	PARTS_OF_LEAST_BRANCH = 100 /* a branch has at least 1% of the function's samples */
};

void callers_page_open(struct callers_page *callers, const struct hot_function *row)
{
	VEC_FREE(callers->list.rows);
	*callers = (struct callers_page){ .open = true, .kernel = row->frame.kernel };
	TEXT_COPY(callers->function, row->frame.function);
	TEXT_COPY(callers->path, row->frame.path);
	TEXT_COPY(callers->comm, row->comm);
}

static const struct hot_function *find_row(const struct callers_page *callers,
					   const struct ranking *ranking)
{
	VEC_EACH(row, ranking->rows)
		if (text_equal(row->frame.function, callers->function) &&
		    text_equal(row->frame.path, callers->path) &&
		    text_equal(row->comm, callers->comm) && row->frame.kernel == callers->kernel)
			return row;
	return NULL;
}

static void draw_guide(struct pen *pen, const char *guide)
{
	const struct glyphs *glyphs = pen->theme->glyphs;

	for (; *guide; guide++) {
		struct pen cell = pen_take(pen, 2);

		pen_text(&cell, INK_DIM,
			 *guide == 'T'   ? glyphs->branch
			 : *guide == 'L' ? glyphs->last_branch
			 : *guide == '|' ? glyphs->divider
					 : "");
	}
}

static void draw_lines(const struct list *list, uint64_t whole_period)
{
	for (int line = 0; list_row(list, line); line++) {
		const struct caller *caller = list_row(list, line)->item;
		const enum ink ink = !*caller->frame.function ? INK_DIM
				     : caller->frame.kernel   ? INK_TRACEPOINT
							      : INK_CODE;
		struct cells cells = table_cells(list, line);

		pen_right(&cells.at[SHARE], INK_TEXT,
			  number_share(caller->weight.period, whole_period).text);
		chart_bar(cells.at[BAR], INK_CHART, (double)caller->weight.period,
			  (double)whole_period);
		draw_count(cells.at[SAMPLES], caller->weight.samples);
		draw_guide(&cells.at[FUNCTION], caller->guide);
		pen_text(&cells.at[FUNCTION], ink,
			 caller_label(caller, (size_t)pen_room(&cells.at[FUNCTION])).text);
		pen_text(&cells.at[OBJECT], INK_DIM, caller->frame.object);
	}
}

void callers_page_draw(struct callers_page *callers, const struct model *model,
		       struct profile_query query, const struct ranking *ranking, struct area area)
{
	const struct hot_function *row = find_row(callers, ranking);
	struct list *list = &callers->list;
	char text[FRAME_TEXT_MAX + 128];
	caller_list lines;

	list->rows.len = 0;
	if (!model->profile.events.at[query.event].chains) {
		area_prose(&area, INK_WARNING,
			   " These samples have no callers. Start evtop with -g for them.");
		return;
	}
	if (!row) {
		TEXT_FORMAT(text, " None of these samples is in %s.", callers->function);
		area_prose(&area, INK_DIM, text);
		return;
	}
	if (ranking->without_callers) {
		TEXT_FORMAT(text,
			    " Callers leave out %s of the samples, whose chains found no room.",
			    number_share(ranking->without_callers, ranking->total.samples).text);
		area_prose(&area, INK_WARNING, text);
	}
	lines = profile_callers(model, query, row, row->weight.period / PARTS_OF_LEAST_BRANCH);
	table_define(list, columns, COLUMNS);
	VEC_EACH(line, lines)
		if (list_admits(list, line->frame.function))
			list_add(list, (struct row){ .key = (uint64_t)(line - lines.at),
						     .label = line->frame.function,
						     .item = line });
	table_settle(list, area);
	draw_lines(list, ranking->total.period);
	VEC_FREE(lines);
}
