#include "ui/views/event/event_rows.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/siblings.h"
#include "ui/widgets/table.h"

/* A key holds the event's id, and below it 0, one of its cells plus one, or this. */
#define FOLD_PART UINT32_MAX

static uint64_t key_of(size_t id, size_t part)
{
	return (uint64_t)id << 32 | part;
}

enum event_row_kind event_row_kind(uint64_t key)
{
	const uint32_t part = (uint32_t)key;

	return part == FOLD_PART ? ROW_OF_FOLD : part ? ROW_OF_CPU : ROW_OF_EVENT;
}

size_t event_row_id(uint64_t key)
{
	return (size_t)(key >> 32);
}

size_t event_row_cell(uint64_t key)
{
	return (uint32_t)key - 1;
}

double event_rate(const struct difference *totals, const struct model_event *event,
		  struct value total, struct value latest)
{
	const struct model *model = totals->model;
	const uint64_t from_ns = MAX(difference_start_ns(totals, event), model->delay_ns);
	const uint64_t to_ns = model->spans[SPAN_RUN].to_ns;

	if (model->ended)
		return to_ns > from_ns ? (double)total.number * NS_PER_S / (double)(to_ns - from_ns)
				       : -1;
	return status_has_value(latest.status)
		       ? model_rate(model, event, latest.number, SPAN_REFRESH)
		       : -1;
}

double event_mean(const struct model *model, const struct model_event *event)
{
	const size_t window = model->focus.window;
	const struct window_column *column =
		window && window <= model->windows.rows.len
			? window_column(&model->windows.rows.at[window - 1],
					(size_t)(event - model->events.at))
			: NULL;

	if (!column || !column->histogram.count)
		return -1;
	return (double)column->histogram.total / (double)column->histogram.count;
}

double event_share(const struct difference *totals, const struct model_event *event,
		   struct value inside)
{
	struct value whole;

	if (!difference_whole(totals, event, &whole) || !whole.number)
		return -1;
	return 100 * (double)inside.number / (double)whole.number;
}

/* A gate or a busy PMU keeps a number back only for a while, and the rows should hold still. */
static bool is_unavailable(const struct model_event *event)
{
	return model_is_listed(event) &&
	       (event->info.status == STATUS_UNSUPPORTED || event->info.status == STATUS_DENIED);
}

static bool share_reason(const struct model_event *a, const struct model_event *b)
{
	return is_unavailable(a) && a->info.status == b->info.status &&
	       text_equal(a->info.note, b->info.note);
}

struct event_fold event_fold_of(const struct model *model, const struct model_event *event)
{
	struct event_fold fold = { .same_kind = true };

	for (size_t id = 0; is_unavailable(event) && id < model->events.len; id++) {
		if (!share_reason(&model->events.at[id], event))
			continue;
		if (!fold.count++)
			fold.first = id;
		fold.same_kind &= model->events.at[id].info.kind == event->info.kind;
	}
	return fold;
}

static bool is_folded(const struct model *model, const struct model_event *event)
{
	return event_fold_of(model, event).count > 1;
}

/* The event under which this one is shown, or NULL. */
static const struct model_event *parent_of(const struct model *model,
					   const struct model_event *event)
{
	const struct model_event *parent = siblings_parent(model, event);

	return parent && !is_folded(model, parent) ? parent : NULL;
}

static struct row row_of(const struct event_rows *rows, const struct model_event *event)
{
	const struct model *model = rows->totals->model;
	const size_t id = (size_t)(event - model->events.at), sort = rows->list.sort;
	struct row row = { .key = key_of(id, 0), .label = event->info.name, .item = event };
	struct value whole;

	if (!status_has_value(rows->values.at[id].status))
		row.rank = -2;
	else if (sort == EVENT_COLUMN_WHOLE)
		row.rank =
			difference_whole(rows->totals, event, &whole) ? (double)whole.number : -1;
	else if (sort == EVENT_COLUMN_SHARE)
		row.rank = event_share(rows->totals, event, rows->values.at[id]);
	else if (sort == EVENT_COLUMN_RATE)
		row.rank = event_rate(rows->totals, event, rows->values.at[id],
				      model_value(event, SPAN_REFRESH));
	else if (sort == EVENT_COLUMN_MEAN)
		row.rank = event_mean(model, event);
	else if (sort == EVENT_COLUMN_IN_WINDOW)
		row.rank = (double)event->in_window.number;
	else
		row.rank = (double)rows->values.at[id].number;
	return row;
}

static void add_with_cpus(struct event_rows *rows, struct row row)
{
	const struct model *model = rows->totals->model;
	const size_t id = event_row_id(row.key);
	const struct model_event *twin;

	list_add(&rows->list, row);
	if (!ids_contain(&rows->by_cpu, (int32_t)id))
		return;
	twin = model_by_cpu(model, row.item);
	for (size_t cell = 0; twin && cell < twin->cells.len; cell++)
		if (model_cell_exists(model, twin, cell))
			list_add(&rows->list,
				 (struct row){ .key = key_of(id, cell + 1), .item = twin });
}

/* Frees the children. */
static void add_children(struct event_rows *rows, row_list *children)
{
	VEC_EACH(child, *children) {
		child->child = true;
		child->last_child = child == &children->at[children->len - 1];
		add_with_cpus(rows, *child);
	}
	VEC_FREE(*children);
}

static void add_family(struct event_rows *rows, struct row parent)
{
	const struct model *model = rows->totals->model;
	row_list children = { 0 };

	if (((const struct model_event *)parent.item)->info.kind == EVENT_SOFTWARE)
		VEC_EACH(event, model->events)
			if (model_is_listed(event) && parent_of(model, event) == parent.item &&
			    !is_folded(model, event) && list_admits(&rows->list, event->info.name))
				*VEC_PUSH(children) = row_of(rows, event);
	if (children.len || list_admits(&rows->list, parent.label))
		add_with_cpus(rows, parent);
	add_children(rows, &children);
}

/* A search or a filter looks inside every fold. */
bool event_rows_is_open(const struct event_rows *rows, size_t fold)
{
	return ids_contain(&rows->open_folds, (int32_t)fold) || *rows->list.search ||
	       *rows->list.filter;
}

static void add_fold(struct event_rows *rows, size_t id)
{
	const struct model *model = rows->totals->model;
	const struct model_event *first = &model->events.at[id];
	row_list children = { 0 };

	if (event_rows_is_open(rows, id))
		VEC_EACH(event, model->events)
			if (share_reason(event, first) &&
			    list_admits(&rows->list, event->info.name))
				*VEC_PUSH(children) = row_of(rows, event);
	if (children.len || !*rows->list.filter)
		list_add(&rows->list, (struct row){ .key = key_of(id, FOLD_PART), .item = first });
	add_children(rows, &children);
}

void event_rows_fill(struct event_rows *rows, const struct difference *totals)
{
	const struct model *model = totals->model;
	row_list parents = { 0 };
	id_set folds = { 0 };

	rows->totals = totals;
	rows->list.rows.len = rows->values.len = 0;
	VEC_EACH(event, model->events)
		*VEC_PUSH(rows->values) = difference_value(totals, event);
	VEC_EACH(event, model->events) {
		const struct event_fold fold = event_fold_of(model, event);

		if (fold.count > 1)
			ids_add(&folds, (int32_t)fold.first);
		else if (model_is_listed(event) && !parent_of(model, event))
			*VEC_PUSH(parents) = row_of(rows, event);
	}
	table_sort(&rows->list, &parents);
	VEC_EACH(parent, parents)
		add_family(rows, *parent);
	VEC_EACH(first, folds)
		add_fold(rows, (size_t)*first);
	VEC_FREE(parents);
	VEC_FREE(folds);
}

void event_rows_select(struct event_rows *rows, const struct model *model, size_t id)
{
	if (id < model->events.len && is_folded(model, &model->events.at[id]))
		ids_add(&rows->open_folds,
			(int32_t)event_fold_of(model, &model->events.at[id]).first);
	event_rows_return_to(rows, id);
}

void event_rows_return_to(struct event_rows *rows, size_t id)
{
	list_select(&rows->list, key_of(id, 0));
}

void event_rows_free(struct event_rows *rows)
{
	VEC_FREE(rows->list.rows);
	VEC_FREE(rows->by_cpu);
	VEC_FREE(rows->open_folds);
	VEC_FREE(rows->values);
}
