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

static void add_place(struct grid *grid, const struct keyed_slot *keyed, const struct slot *slot)
{
	const struct place_key *keys = grid->grouping->keys;
	struct place *place = VEC_PUSH(grid->places);

	if (grid->grouping->named)
		TEXT_COPY(place->name, slot->comm);
	for (size_t i = 0; i < PLACE_KEYS && keys[i].prefix; i++) {
		TEXT_APPEND(place->prefix, "%s%s", place->number, keys[i].prefix);
		TEXT_FORMAT(place->number, "%" PRId32, keyed->keys[i]);
	}
}

static void find_places(struct grid *grid, const struct model *model)
{
	const struct place_key *keys = grid->grouping->keys;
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
	grid->places.len = grid->first_place = 0;
	VEC_RESIZE(grid->place_of, slots);
	for (size_t i = 0; i < slots; i++) {
		const struct slot *slot = &model->slots.at[order[i].slot];

		if (!i || compare_keys(&order[i - 1], &order[i])) {
			if (i && order[i - 1].keys[0] < 0)
				grid->first_place = grid->places.len;
			add_place(grid, &order[i], slot);
		}
		if (grid->grouping->by_process && slot->tid == slot->pid)
			TEXT_COPY(grid->places.at[grid->places.len - 1].name, slot->comm);
		grid->place_of.at[order[i].slot] = grid->places.len - 1;
	}
	free(order);
}

static void add_cell(struct grid *grid, const struct model *model, size_t id, size_t cell,
		     enum span span)
{
	const struct model_event *event = &model->events.at[id];
	const struct value value = model_cell_value(event, cell, span);
	/* A tool event belongs to no place. perf shows it in the first. */
	const size_t place = event->info.kind == EVENT_TOOL
				     ? grid->first_place
				     : grid->place_of.at[event->info.slot_first + cell];
	const size_t at = place * grid->events + id;

	if (grid->bases.at[at].cells++)
		value_add(&grid->values.at[at], value);
	else
		grid->values.at[at] = value;
	grid->bases.at[at].before += event->cells.at[cell].spans[span].from.value;
}

static void clear_values(struct grid *grid, const struct model *model)
{
	grid->events = model->events.len;
	grid->bases.len = 0;
	VEC_RESIZE(grid->bases, grid->places.len * grid->events);
	VEC_RESIZE(grid->values, grid->bases.len);
	VEC_EACH(value, grid->values)
		*value = (struct value){ .status = STATUS_UNSUPPORTED };
}

typedef VEC(const struct tally *) tally_list;

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(const struct tally *const *)left;
	const struct tally *b = *(const struct tally *const *)right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

/* By id, and the remainder last. With `idle_too`, a task that is alive needs no count to be in. */
static tally_list tasks_in(const struct tally_set *set, enum span span, bool idle_too)
{
	const bool all = idle_too || span == SPAN_RUN;
	const size_t count = all ? set->rows.len : set->changed[span].len;
	tally_list tasks = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct tally *task = &set->rows.at[all ? i : set->changed[span].at[i]];

		if (task->tid && (!tally_is_zero(task, span) || (idle_too && !task->exited)))
			*VEC_PUSH(tasks) = task;
	}
	VEC_SORT(tasks, compare_tallies);
	*VEC_PUSH(tasks) = tallies_remainder(set);
	return tasks;
}

static void add_tallies(struct grid *grid, const struct model *model, const tally_list *tasks,
			size_t id, enum span span)
{
	const struct model_event *event = &model->events.at[id];
	const struct value total = model_value(event, span);

	for (size_t place = 0; place < tasks->len; place++) {
		const struct tally *task = tasks->at[place];
		const struct tally_cell cell = tally_cell(task, event->tally_column);
		const size_t at = place * grid->events + id;
		struct value value;

		if (!model_tally_value(event, task, span, total, &value))
			continue;
		grid->values.at[at] = value;
		/*
		 * With no task to give it, the reason for a missing value falls to the remainder.
		 */
		grid->bases.at[at].cells =
			task->tid || (status_has_value(value.status) ? value.number : !place);
		if (event->tallied)
			grid->bases.at[at].before = cell.spans[SPAN_RUN] - cell.spans[span];
	}
}

static void fill_from_tallies(struct grid *grid, const struct model *model, enum span span)
{
	/* The tasks that -p and -t name have a row even when idle, as in perf. */
	const bool attached =
		model->run.kind == TARGET_PROCESSES || model->run.kind == TARGET_THREADS;
	tally_list tasks = tasks_in(grid->grouping->by_process ? &model->tallies.processes
							       : &model->tallies.threads,
				    span, attached);

	grid->places.len = 0;
	VEC_EACH(task, tasks) {
		struct place *place = VEC_PUSH(grid->places);

		TEXT_COPY(place->name, (*task)->comm);
		TEXT_COPY(place->prefix, grid->grouping->keys[0].prefix);
		TEXT_COPY(place->number, number_plain((uint64_t)(*task)->tid).text);
	}
	clear_values(grid, model);
	for (size_t id = 0; id < grid->events; id++)
		add_tallies(grid, model, &tasks, id, span);
	VEC_FREE(tasks);
}

void grid_fill(struct grid *grid, const struct model *model, enum span span)
{
	if (grid->grouping->named && model->run.tallied) {
		fill_from_tallies(grid, model, span);
		return;
	}
	if (grid->place_of.len != model->slots.len)
		find_places(grid, model);
	clear_values(grid, model);
	for (size_t id = 0; id < grid->events; id++)
		for (size_t cell = 0; cell < model->events.at[id].cells.len; cell++)
			if (model_cell_exists(model, &model->events.at[id], cell))
				add_cell(grid, model, id, cell, span);
}

void grid_free(struct grid *grid)
{
	VEC_FREE(grid->places);
	VEC_FREE(grid->place_of);
	VEC_FREE(grid->values);
	VEC_FREE(grid->bases);
}
