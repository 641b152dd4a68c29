#include "ui/views/event/event_remarks.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/metric.h"
#include "ui/siblings.h"
#include "ui/widgets/amount.h"

enum {
	READING_SKEW = 10, /* hits that may come between the readings of two counters */
};

/* With `yields`, the cell has another use, and a running count that agrees is not worth it. */
static bool draw_sibling_sum(struct pen pen, const struct event_rows *rows, const struct row *row,
			     bool yields)
{
	const struct model_event *parent = siblings_parent(rows->totals->model, row->item);
	struct sibling_sum sum;
	char text[64] = "= equal";

	if (row->child && siblings_are_unlike(rows->totals->model, parent, row->item))
		return pen_whole(&pen, INK_DIM, "not comparable; see 4") ||
		       pen_whole(&pen, INK_DIM, "not comparable") ||
		       pen_whole(&pen, INK_DIM, "differs");
	if (!row->last_child || !siblings_sum(rows->totals, parent, &sum))
		return false;
	if (sum.extra)
		TEXT_FORMAT(text, "%s%s %s", sum.extra > 0 ? "+" : "",
			    amount_count((uint64_t)llabs(sum.extra), pen_room(&pen) - 7).text,
			    sum.extra > 0 ? "extra" : "fewer");
	/* Counters are read one after the other, so a running target has a few of one too many. */
	const bool slight = (uint64_t)llabs(sum.extra) <
			    rows->values.at[parent - rows->totals->model->events.at].number / 100;
	const enum ink ink = !sum.extra ? INK_GOOD : slight ? INK_DIM : INK_WARNING;

	if (yields && (slight || llabs(sum.extra) <= READING_SKEW))
		return false;
	if (!pen_whole(&pen, ink, text))
		pen_format(&pen, ink, "%s%s", sum.extra > 0 ? "+" : "-",
			   number_short((double)llabs(sum.extra)).text);
	if (sum.siblings > 1)
		pen_whole(&pen, INK_DIM, ", as a sum");
	else if (sum.extra <= 0)
		pen_whole(&pen, INK_DIM, sum.extra ? " than above" : " to the above");
	return true;
}

static bool draw_metric(struct pen pen, const struct event_rows *rows, const struct row *row)
{
	const struct model *model = rows->totals->model;
	const struct model_event *event = row->item;
	const uint64_t start_ns = MAX(difference_start_ns(rows->totals, event), model->delay_ns);
	const uint64_t now_ns = MAX(model->spans[SPAN_RUN].to_ns, start_ns);
	const struct metric_basis basis = { model, rows->values.at, now_ns - start_ns, false };
	struct metric metric;
	char text[96];

	if (!metric_compute(&basis, event_row_id(row->key), &metric) || !metric.tag)
		return false;
	/* Its metric would be the number of CPUs, however little they do. */
	if (model_includes_idle(model, event))
		return pen_whole(&pen, INK_DIM, "busy and idle time alike") ||
		       pen_whole(&pen, INK_DIM, "includes idle");
	TEXT_FORMAT(text, "%.*f%s %s", metric.decimals, metric.value, metric.percent ? "%" : "",
		    metric.unit);
	if (pen_whole(&pen, INK_CODE, text))
		return true;
	TEXT_FORMAT(text, "%.*f%s %s", MIN(metric.decimals, 2), metric.value,
		    metric.percent ? "%" : "", metric.tag);
	return pen_whole(&pen, INK_CODE, text);
}

size_t event_remark_draw(const struct cells *cells, const struct event_rows *rows,
			 const struct row *row)
{
	const struct model_event *event = row->item;
	const bool own = pen_room(&cells->at[EVENT_COLUMN_REMARK]);
	const struct model *model = rows->totals->model;
	const bool watching =
		!model->ended && (model->run.kind > TARGET_THREADS || focus_is_set(&model->focus));
	const size_t of_sibling = own ? EVENT_COLUMN_REMARK
				  : pen_room(&cells->at[EVENT_COLUMN_MOSTLY])
					  ? EVENT_COLUMN_MOSTLY
					  : EVENT_COLUMN_HISTORY;
	const size_t of_metric = own ? EVENT_COLUMN_REMARK : EVENT_COLUMN_HISTORY;

	if (draw_sibling_sum(cells->at[of_sibling], rows, row, watching && !own))
		return of_sibling;
	if ((own || !event->info.nanoseconds) && draw_metric(cells->at[of_metric], rows, row))
		return of_metric;
	return EVENT_COLUMN_NAME;
}
