/* The export's windows, and the cost of empty ones. */
#include <sys/param.h>

#include "model/time/slowest.h"
#include "output/export/export_parts.h"

static void add_percentile(json_object *to, const char *key, const char *range_key,
			   const struct histogram *histogram, unsigned percent)
{
	if (!histogram->buckets.len) {
		add_child(to, key, NULL);
		add_child(to, range_key, NULL);
		return;
	}
	const struct percentile percentile = histogram_percentile(histogram, percent);
	json_object *range;

	/* Rounding to one digit can leave the range, and JSON does not show how few are meant. */
	add_number(to, key, MIN(MAX(percentile.value, percentile.least), percentile.most));
	range = add_child(to, range_key, json_object_new_array());
	json_object_array_add(range, json_object_new_uint64(percentile.least));
	json_object_array_add(range, json_object_new_uint64(percentile.most));
}

static void add_distribution(json_object *to, const struct histogram *histogram)
{
	const bool any = histogram->count;

	add_number_if(to, "total", any, histogram->total);
	add_number_if(to, "min", any, histogram->min);
	add_percentile(to, "p50", "p50_range", histogram, 50);
	add_percentile(to, "p99", "p99_range", histogram, 99);
	add_number_if(to, "max", any, histogram->max);
}

static void add_column(json_object *to, const struct window_column *column)
{
	add_distribution(to, &column->histogram);
	add_number(to, "count", column->histogram.count);
	add_number_if(to, "unfinished", status_has_value(column->status), column->unfinished);
	add_text(to, "status", status_name(column->status));
}

static void add_window_value(json_object *to, const char *key, struct window_value value)
{
	if (key[0] && !value.absent)
		add_number_if(to, key, status_has_value(value.status), value.number);
}

static void add_instance(json_object *to, const struct export_context *context,
			 const struct window_row *row, const struct window_instance *instance)
{
	json_object *values, *partial = NULL;

	add_number_if(to, "tid", instance->tid > 0, (uint64_t)instance->tid);
	if (instance->run)
		add_number(to, "run", instance->run);
	add_number(to, "start_ns", instance->start_ns);
	add_number(to, "end_ns", instance->end_ns);
	add_bool(to, "unfinished", instance->unfinished);
	values = add_child(to, "values", json_object_new_object());
	for (size_t id = 0; id < instance->values.len; id++) {
		const struct window_value value = window_instance_value(row, instance, id);
		const char *key = context->keys[id].text;

		add_window_value(values, key, value);
		if (!key[0] || value.absent || !value.partial)
			continue;
		if (!partial)
			partial = add_child(to, "partial", json_object_new_array());
		json_object_array_add(partial, json_object_new_string(key));
	}
}

static void add_slow(json_object *to, const struct export_context *context,
		     const struct window_row *row, const struct slow_instance *slow)
{
	const struct time_split split = time_split_of_instance(context->model, slow);

	add_number_if(to, "pid", slow->instance.pid > 0, (uint64_t)slow->instance.pid);
	add_text_or_null(to, "comm", slow->comm);
	add_number(to, "wall_ns", window_length(&slow->instance));
	add_instance(to, context, row, &slow->instance);
	export_split(to, context->model, split, split.total_ns);
}

static void add_time(json_object *to, const struct model *model, const struct window_row *row)
{
	const struct time_split split = time_split_of_row(model, row);
	json_object *each =
		add_child(to, "time_each",
			  row->part_ns[PART_RUNNING].count ? json_object_new_object() : NULL);

	for (enum time_part part = 0; each && part < TIME_PARTS; part++)
		add_distribution(
			add_child(each, export_part_key(part).text, json_object_new_object()),
			&row->part_ns[part]);
	export_split(to, model, split, split.total_ns || each);
}

static void add_window(json_object *to, const struct export_context *context,
		       const struct window_row *row)
{
	json_object *events, *instances, *slowest;

	add_text(to, "kind", names_window_kind(&context->model->names, row->kind));
	add_text(to, "name", row->name);
	add_text(to, "covers", row->per_thread ? "thread" : "target");
	add_text(to, "note", window_note(row));
	add_number_if(to, "count", !row->awaited, row->count);
	add_number_if(to, "errors", row->has_errors, row->errors);
	add_number_if(to, "unfinished", !row->awaited, row->unfinished);
	add_distribution(add_child(to, "wall_ns", json_object_new_object()), &row->wall_ns);
	events = add_child(to, "events", json_object_new_object());
	for (size_t id = 0; id < row->columns.len; id++)
		if (context->keys[id].text[0] && !row->columns.at[id].absent)
			add_column(
				add_child(events, context->keys[id].text, json_object_new_object()),
				&row->columns.at[id]);
	add_time(to, context->model, row);
	slowest = add_child(to, "slowest", json_object_new_array());
	VEC_EACH(slow, row->slowest)
		add_slow(append_object(slowest), context, row, slow);
	add_text_or_null(to, "slowest_in_common", slowest_in_common(context->model, row).text);
	instances = add_child(to, "instances", json_object_new_array());
	for (size_t i = 0; i < row->ring.len; i++)
		add_instance(append_object(instances), context, row, window_instance(row, i));
}

static void add_cost(json_object *to, const struct export_context *context, enum window_kind kind)
{
	const struct window_cost *cost = &context->model->windows.costs[kind];
	json_object *values;

	add_number(to, "wall_ns", cost->wall_ns);
	values = add_child(to, "values", json_object_new_object());
	for (size_t id = 0; id < cost->values.len; id++)
		add_window_value(values, context->keys[id].text, cost->values.at[id].value);
}

void export_windows(json_object *root, const struct export_context *context)
{
	const struct window_table *windows = &context->model->windows;
	json_object *rows = add_child(root, "windows", json_object_new_array());
	json_object *costs = add_child(root, "empty_windows", json_object_new_object());
	json_object *first = NULL;

	VEC_EACH(row, windows->rows)
		add_window(append_object(rows), context, row);
	for (enum window_kind kind = 0; kind < ARRAY_LEN(windows->costs); kind++) {
		json_object *cost;

		if (!windows->costs[kind].wall_ns)
			continue;
		cost = add_child(costs, names_window_kind(&context->model->names, kind),
				 json_object_new_object());
		add_cost(cost, context, kind);
		if (!first)
			first = json_object_get(cost);
	}
	add_child(root, "empty_window", first);
}
