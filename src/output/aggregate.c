#include "output/aggregate.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "model/task/task_query.h"

#define AT(field) offsetof(struct slot, field)

static const struct grouping groupings[] = {
	[ROWS_TOTAL] = { .heading = "" },
	[ROWS_PER_CPU] = { { { "CPU", AT(cpu) } }, "cpu", " CPU       ", 7, .bare_in_json = true },
	[ROWS_PER_THREAD] = { .json_key = "thread",
			      .heading = "             comm-pid     ",
			      .number_width = 8,
			      .named = true },
	[ROWS_PER_PROCESS] = { .json_key = "process",
			       .heading = "             comm-pid     ",
			       .number_width = 8,
			       .named = true,
			       .by_process = true },
	[ROWS_PER_CORE] = { { { "S", AT(socket) }, { "-D", AT(die) }, { "-C", AT(core) } },
			    "core",
			    " core            cpus",
			    8,
			    .pools_cpus = true },
	[ROWS_PER_DIE] = { { { "S", AT(socket) }, { "-D", AT(die) } },
			   "die",
			   " die          cpus",
			   8,
			   .pools_cpus = true },
	[ROWS_PER_SOCKET] = { { { "S", AT(socket) } },
			      "socket",
			      " socket cpus",
			      5,
			      .pools_cpus = true },
	[ROWS_PER_NODE] = { { { "N", AT(node) } }, "node", " node   cpus", 5, .pools_cpus = true },
};

struct keyed_slot {
	int32_t keys[PLACE_KEYS];
	size_t slot;
};

const struct grouping *grouping_of(enum stat_rows rows)
{
	return &groupings[rows];
}

static int compare_keys(const void *left, const void *right)
{
	const struct keyed_slot *a = left, *b = right;

	for (size_t i = 0; i < PLACE_KEYS; i++)
		if (a->keys[i] != b->keys[i])
			return a->keys[i] < b->keys[i] ? -1 : 1;
	return 0;
}

static void add_place(struct aggregate *aggregate, const struct keyed_slot *keyed)
{
	const struct place_key *keys = aggregate->grouping->keys;
	struct place *place = VEC_PUSH(aggregate->places);

	for (size_t i = 0; i < PLACE_KEYS && keys[i].prefix; i++) {
		TEXT_APPEND(place->prefix, "%s%s", place->number, keys[i].prefix);
		TEXT_FORMAT(place->number, "%" PRId32, keyed->keys[i]);
	}
}

static void find_places(struct aggregate *aggregate, const struct model *model)
{
	const struct place_key *keys = aggregate->grouping->keys;
	const size_t slots = model->slots.len;
	struct keyed_slot *order = alloc_array(slots, sizeof(*order));

	for (size_t slot = 0; slot < slots; slot++) {
		order[slot].slot = slot;
		for (size_t i = 0; i < PLACE_KEYS && keys[i].prefix; i++)
			memcpy(&order[slot].keys[i],
			       (const char *)&model->slots.at[slot] + keys[i].offset,
			       sizeof(int32_t));
	}
	qsort(order, slots, sizeof(*order), compare_keys);
	aggregate->places.len = aggregate->first_place = 0;
	VEC_RESIZE(aggregate->place_of, slots);
	for (size_t i = 0; i < slots; i++) {
		if (!i || compare_keys(&order[i - 1], &order[i])) {
			if (i && order[i - 1].keys[0] < 0)
				aggregate->first_place = aggregate->places.len;
			add_place(aggregate, &order[i]);
		}
		aggregate->place_of.at[order[i].slot] = aggregate->places.len - 1;
	}
	free(order);
}

static void add_cell(struct aggregate *aggregate, const struct model *model, size_t id, size_t cell,
		     enum span span)
{
	const struct model_event *event = &model->events.at[id];
	const struct value value = model_cell_value(event, cell, span);
	/* A tool event belongs to no place. perf shows it in the first. */
	const size_t place = event->info.kind == EVENT_TOOL
				     ? aggregate->first_place
				     : aggregate->place_of.at[event->info.slot_first + cell];
	const size_t at = place * aggregate->events + id;

	if (aggregate->bases.at[at].cells++)
		value_add(&aggregate->values.at[at], value);
	else
		aggregate->values.at[at] = value;
	aggregate->bases.at[at].before += event->cells.at[cell].spans[span].from.value;
}

static void clear_values(struct aggregate *aggregate, const struct model *model)
{
	aggregate->events = model->events.len;
	aggregate->bases.len = 0;
	VEC_RESIZE(aggregate->bases, aggregate->places.len * aggregate->events);
	VEC_RESIZE(aggregate->values, aggregate->bases.len);
	VEC_EACH(value, aggregate->values)
		*value = (struct value){ .status = STATUS_UNSUPPORTED };
}

static void add_task(struct aggregate *aggregate, const struct task_query *query,
		     const struct task_entry *task, size_t at)
{
	const struct model *model = query->difference.model;
	struct place *place = &aggregate->places.at[at];

	*place = (struct place){ .prefix = "-" };
	TEXT_COPY(place->name, task->name);
	TEXT_COPY(place->number, task->tid < 0 ? "-1" : number_plain((uint64_t)task->tid).text);
	for (size_t id = 0; id < aggregate->events; id++) {
		const struct task_value found =
			task_query_value(query, task, &model->events.at[id]);
		/* The engine's remainder has a row for a count, or for a reason that no task gives.
		 */
		const bool has_row =
			task->tid ||
			(status_has_value(found.value.status) ? found.value.number : !at);

		if (!found.parts)
			continue;
		aggregate->values.at[at * aggregate->events + id] = found.value;
		aggregate->bases.at[at * aggregate->events + id] =
			(struct basis){ found.before, has_row ? found.parts : 0 };
	}
}

static void fill_by_task(struct aggregate *aggregate, const struct model *model, enum span span)
{
	/* The tasks that -p and -t name have a row even when idle, as in perf. */
	const bool attached =
		model->run.kind == TARGET_PROCESSES || model->run.kind == TARGET_THREADS;
	const struct task_request request = {
		.sources = TASKS_FROM_ENGINE | TASKS_FROM_COUNTERS,
		.shape = aggregate->grouping->by_process ? TASKS_PROCESSES : TASKS_THREADS,
		.filter = attached ? TASKS_ACTIVE_OR_ALIVE : TASKS_ACTIVE,
		.span = span,
	};
	struct task_query query = task_query_make(model, request);
	const size_t count = query.entries.len;
	/* The remainder of counters has the id -1, so it comes first. The engine's comes last. */
	const bool counters = query.source == TASKS_FROM_COUNTERS;

	task_query_sort_by_id(&query);
	VEC_RESIZE(aggregate->places, count + 1);
	clear_values(aggregate, model);
	for (size_t i = 0; i < count; i++)
		add_task(aggregate, &query, &query.entries.at[i], i + counters);
	add_task(aggregate, &query, &query.remainder, counters ? 0 : count);
	aggregate->first_place = counters && count;
	for (size_t id = 0; counters && id < aggregate->events; id++)
		if (model->events.at[id].info.kind == EVENT_TOOL)
			add_cell(aggregate, model, id, 0, span);
	task_query_free(&query);
}

void aggregate_fill(struct aggregate *aggregate, const struct model *model, enum span span)
{
	if (aggregate->grouping->named) {
		fill_by_task(aggregate, model, span);
		return;
	}
	if (aggregate->place_of.len != model->slots.len)
		find_places(aggregate, model);
	clear_values(aggregate, model);
	for (size_t id = 0; id < aggregate->events; id++)
		for (size_t cell = 0; cell < model->events.at[id].cells.len; cell++)
			if (model_cell_exists(model, &model->events.at[id], cell))
				add_cell(aggregate, model, id, cell, span);
}

void aggregate_free(struct aggregate *aggregate)
{
	VEC_FREE(aggregate->places);
	VEC_FREE(aggregate->place_of);
	VEC_FREE(aggregate->values);
	VEC_FREE(aggregate->bases);
}
