#include "output/aggregate.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

#define AT(field) offsetof(struct slot, field)

static const struct grouping groupings[] = {
	[ROWS_TOTAL] = { .heading = "" },
	[ROWS_PER_CPU] = { { { "CPU", AT(cpu) } }, "cpu", " CPU       ", 7, .bare_in_json = true },
	[ROWS_PER_THREAD] = { { { "-", AT(tid) } },
			      "thread",
			      "             comm-pid     ",
			      8,
			      .named = true },
	[ROWS_PER_PROCESS] = { { { "-", AT(pid) } },
			       "process",
			       "             comm-pid     ",
			       8,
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

static void add_place(struct aggregate *aggregate, const struct keyed_slot *keyed,
		      const struct slot *slot)
{
	const struct place_key *keys = aggregate->grouping->keys;
	struct place *place = VEC_PUSH(aggregate->places);

	if (aggregate->grouping->named)
		TEXT_COPY(place->name, slot->comm);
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
		const struct slot *slot = &model->slots.at[order[i].slot];

		if (!i || compare_keys(&order[i - 1], &order[i])) {
			if (i && order[i - 1].keys[0] < 0)
				aggregate->first_place = aggregate->places.len;
			add_place(aggregate, &order[i], slot);
		}
		if (aggregate->grouping->by_process && slot->tid == slot->pid)
			TEXT_COPY(aggregate->places.at[aggregate->places.len - 1].name, slot->comm);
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

typedef VEC(const struct task_count *) task_count_list;

static int compare_task_counts(const void *left, const void *right)
{
	const struct task_count *a = *(const struct task_count *const *)left;
	const struct task_count *b = *(const struct task_count *const *)right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

/* By id, and the remainder last. With `idle_too`, a task that is alive needs no count to be in. */
static task_count_list tasks_in(const struct task_count_set *set, enum span span, bool idle_too)
{
	const bool all = idle_too || span == SPAN_RUN;
	const size_t count = all ? set->rows.len : set->changed[span].len;
	task_count_list tasks = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct task_count *task = &set->rows.at[all ? i : set->changed[span].at[i]];

		if (task->tid && (!task_count_is_zero(task, span) || (idle_too && !task->exited)))
			*VEC_PUSH(tasks) = task;
	}
	VEC_SORT(tasks, compare_task_counts);
	*VEC_PUSH(tasks) = task_counts_remainder(set);
	return tasks;
}

static void add_task_counts(struct aggregate *aggregate, const struct model *model,
			    const task_count_list *tasks, size_t id, enum span span)
{
	const struct model_event *event = &model->events.at[id];
	const struct value total = model_value(event, span);

	for (size_t place = 0; place < tasks->len; place++) {
		const struct task_count *task = tasks->at[place];
		const struct task_count_cell cell = task_count_cell(task, event->task_count_column);
		const size_t at = place * aggregate->events + id;
		struct value value;

		if (!model_task_count_value(event, task, span, total, &value))
			continue;
		aggregate->values.at[at] = value;
		/*
		 * With no task to give it, the reason for a missing value falls to the remainder.
		 */
		aggregate->bases.at[at].cells =
			task->tid || (status_has_value(value.status) ? value.number : !place);
		if (event->by_task)
			aggregate->bases.at[at].before = cell.spans[SPAN_RUN] - cell.spans[span];
	}
}

static void fill_from_task_counts(struct aggregate *aggregate, const struct model *model,
				  enum span span)
{
	/* The tasks that -p and -t name have a row even when idle, as in perf. */
	const bool attached =
		model->run.kind == TARGET_PROCESSES || model->run.kind == TARGET_THREADS;
	task_count_list tasks =
		tasks_in(aggregate->grouping->by_process ? &model->task_counts.processes
							 : &model->task_counts.threads,
			 span, attached);

	aggregate->places.len = 0;
	VEC_EACH(task, tasks) {
		struct place *place = VEC_PUSH(aggregate->places);

		TEXT_COPY(place->name, (*task)->comm);
		TEXT_COPY(place->prefix, aggregate->grouping->keys[0].prefix);
		TEXT_COPY(place->number, number_plain((uint64_t)(*task)->tid).text);
	}
	clear_values(aggregate, model);
	for (size_t id = 0; id < aggregate->events; id++)
		add_task_counts(aggregate, model, &tasks, id, span);
	VEC_FREE(tasks);
}

void aggregate_fill(struct aggregate *aggregate, const struct model *model, enum span span)
{
	if (aggregate->grouping->named && model->run.by_task) {
		fill_from_task_counts(aggregate, model, span);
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
