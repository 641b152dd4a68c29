#include "ui/views/window/event_columns.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/siblings.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"

enum {
	FIGURE_WIDTH = SHORT_DURATION_WIDTH + 1,
	FIGURE_MOST = 9,
	TITLE_MOST = 26,
	BAR_GAP = 2,
	BAR_LEAST = 6,
};

/* Breaks the name where its two lines come out most alike. */
static void break_title(struct event_column *column, const struct event_info *info)
{
	const size_t length = strlen(info->name);
	size_t best = 0;

	for (size_t at = 1; at < length; at++)
		if (strchr(":-_/", info->name[at - 1]) &&
		    MAX(at, length - at) < MAX(best, length - best))
			best = at;
	TEXT_FORMAT(column->upper_title, "%.*s", (int)best, info->name);
	TEXT_FORMAT(column->lower_title, "%s%s", info->name + best,
		    info->status == STATUS_USER_ONLY && !strchr(info->name, ':') ? ":u" : "");
}

double event_columns_figure(const struct window_row *window, size_t id, bool per_instance)
{
	const struct window_column *values = window_column(window, id);

	if (!values)
		return -1;
	return (double)values->histogram.total /
	       (per_instance ? (double)values->histogram.count : 1);
}

struct event_columns event_columns_make(const struct model *model, const struct theme *theme,
					bool per_instance, bool of_syscalls)
{
	struct event_columns columns = { .model = model, .per_instance = per_instance };

	VEC_EACH(event, model->events) {
		const enum status status = event->info.status;

		if (!model_is_listed(event) ||
		    (!status_has_value(status) && status != STATUS_GATED) ||
		    siblings_repeats_another(model, event))
			continue;
		struct event_column *column = VEC_PUSH(columns.all);

		column->id = (size_t)(event - model->events.at);
		break_title(column, &event->info);
		/* The lower line leaves room for the arrow of sorting. */
		const int title = MAX(text_cells(theme, column->upper_title),
				      text_cells(theme, column->lower_title) + 1);

		column->width = MAX(FIGURE_WIDTH, MIN(title, TITLE_MOST));
		VEC_EACH(window, model->windows.rows)
			if (!of_syscalls || window->kind == WINDOW_SYSCALL)
				column->largest =
					MAX(column->largest,
					    event_columns_figure(window, column->id, per_instance));
	}
	return columns;
}

void event_columns_free(struct event_columns *columns)
{
	VEC_FREE(columns->all);
}

const struct event_column *event_columns_find(const struct event_columns *columns, size_t id)
{
	const struct event_column *column = columns->all.at;

	while (column->id != id)
		column++;
	return column;
}

/* The position after the last one that fits. */
static size_t end_from(const struct event_columns *columns, size_t first, int room, size_t most)
{
	size_t end = first;

	while (end < columns->all.len && end - first < most &&
	       (room -= columns->all.at[end].width + 1) >= 0)
		end++;
	return end;
}

void event_columns_scroll(struct event_columns *columns, size_t *first, size_t chosen, int room,
			  size_t most)
{
	size_t place = 0;

	for (size_t i = 0; i < columns->all.len; i++)
		if (columns->all.at[i].id == chosen)
			place = i;
	*first = MIN(*first, place);
	while (*first < place && end_from(columns, *first, room, most) <= place)
		++*first;
	while (*first && end_from(columns, *first - 1, room, most) == columns->all.len)
		--*first;
	const size_t end = end_from(columns, *first, room, most);

	for (size_t i = *first; i < columns->all.len; i++)
		columns->all.at[i].shown = i < end || columns->all.at[i].id == chosen;
}

/* The largest figure of a column decides the format of all. */
static struct number figure_text(const struct event_columns *columns, size_t id,
				 const struct window_column *values, double figure, int width)
{
	const struct event_info *info = &columns->model->events.at[id].info;
	const double largest = MIN(event_columns_find(columns, id)->largest, 1e18);
	const uint64_t total = values->histogram.total;
	struct number text;

	if (info->nanoseconds)
		return amount_short_duration(
			total / (columns->per_instance ? values->histogram.count : 1), 0);
	if (info->scale > 0)
		return amount_rate(info, figure, width);
	if ((int)strlen(number_grouped((uint64_t)largest).text) + (columns->per_instance ? 2 : 0) >
	    width)
		return number_short(figure);
	if (!columns->per_instance)
		return number_grouped(total);
	const uint64_t tenths = (uint64_t)(MIN(figure, 1e18) * 10 + 0.5);

	if (total && !tenths)
		return (struct number){ "<0.1" };
	TEXT_FORMAT(text.text, "%s.%u", number_grouped(tenths / 10).text, (unsigned)(tenths % 10));
	return text;
}

void event_columns_draw(struct pen pen, const struct event_columns *columns, size_t id,
			const struct window_row *window, bool chosen)
{
	const struct window_column *values = window_column(window, id);
	const double figure = event_columns_figure(window, id, columns->per_instance);

	if (!values) {
		pen_right(&pen, INK_DIM, "-");
		return;
	}
	const bool largest = figure >= event_columns_find(columns, id)->largest;
	const enum ink ink = figure <= 0 ? INK_DIM
			     : chosen    ? (largest ? INK_HEADING : INK_CODE)
					 : (largest ? INK_STRONG : INK_TEXT);
	char text[sizeof(struct number) + 1];

	TEXT_FORMAT(text, "%s%s", values->status == STATUS_SCALED ? "~" : "",
		    figure_text(columns, id, values, figure, MIN(pen_room(&pen) - 1, FIGURE_MOST))
			    .text);
	if (pen_room(&pen) >= BAR_GAP + BAR_LEAST + FIGURE_MOST + 1) {
		pen_take(&pen, BAR_GAP);
		chart_bar(pen_take(&pen, pen_room(&pen) - FIGURE_MOST - 1),
			  chosen ? INK_CODE : INK_DIM, figure,
			  event_columns_find(columns, id)->largest);
	}
	draw_by_unit(pen, ink, text);
}
