#include "model/difference.h"

#include <string.h>
#include <sys/param.h>

#define NO_MATCH SIZE_MAX
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* An event, a slot or a site. */
struct item {
	const struct model *model;
	size_t position;
};

typedef int name_order(struct item a, struct item b);

static int order_infos(const struct event_info *a, const struct event_info *b)
{
	int order = strcmp(a->canonical, b->canonical);

	order = order ?: strcmp(a->cgroup, b->cgroup);
	order = order ?: ORDER(a->modes, b->modes);
	order = order ?: ORDER(a->filtered, b->filtered);
	return order ?: ORDER(a->role, b->role);
}

/* `cs` is `context-switches`. A part, a share or a twin is also named by the event that it serves.
 */
static int order_events(struct item first, struct item second)
{
	const struct event_info *a = &first.model->events.at[first.position].info;
	const struct event_info *b = &second.model->events.at[second.position].info;
	const int order = order_infos(a, b);

	if (order || a->role == ROLE_MAIN)
		return order;
	return strcmp(a->name, b->name)
		       ?: order_infos(&first.model->events.at[a->parent].info,
				      &second.model->events.at[b->parent].info);
}

static int order_slots(struct item first, struct item second)
{
	const struct slot *a = &first.model->slots.at[first.position];
	const struct slot *b = &second.model->slots.at[second.position];

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->tid, b->tid);
}

static int order_sites(struct item first, struct item second)
{
	const struct site_info *a = &first.model->why.sites.at[first.position].info;
	const struct site_info *b = &second.model->why.sites.at[second.position].info;
	int order = ORDER(a->subject, b->subject);

	order = order
			?: strcmp(names_cause(&first.model->names, a->cause),
				  names_cause(&second.model->names, b->cause));
	order = order ?: ORDER(a->flags, b->flags);
	order = order ?: strcmp(a->function, b->function);
	order = order ?: strcmp(a->source, b->source);
	order = order ?: strcmp(a->object, b->object);
	return order ?: strcmp(a->detail, b->detail);
}

static int compare_items(const void *first, const void *second, void *order)
{
	const struct item *a = first, *b = second;

	return (*(name_order **)order)(*a, *b) ?: ORDER(a->position, b->position);
}

static struct item *sort_items(const struct model *model, size_t from, size_t to, name_order *order)
{
	struct item *items = alloc_array(to - from, sizeof(*items));

	for (size_t i = from; i < to; i++)
		items[i - from] = (struct item){ model, i };
	qsort_r(items, to - from, sizeof(*items), compare_items, (void *)&order);
	return items;
}

/* For each of the model's `count` items, its position among the baseline's. NULL if it has none. */
static size_t *match(const struct difference *difference, size_t count, size_t old_count,
		     name_order *order)
{
	size_t *matches, same = 0;
	struct item *items, *old_items;

	if (!old_count)
		return NULL;
	/* Tables only grow, so an earlier state of the same run needs no sorting. */
	while (same < MIN(count, old_count) && !order((struct item){ difference->model, same },
						      (struct item){ difference->baseline, same }))
		same++;
	matches = alloc_array(count, sizeof(*matches));
	for (size_t i = 0; i < count; i++)
		matches[i] = i < same ? i : NO_MATCH;
	if (same == old_count)
		return matches;
	items = sort_items(difference->model, same, count, order);
	old_items = sort_items(difference->baseline, same, old_count, order);
	for (size_t i = 0, old = 0; i < count - same && old < old_count - same;) {
		const int side = order(items[i], old_items[old]);

		if (!side)
			matches[items[i].position] = old_items[old].position;
		i += side <= 0;
		old += side >= 0;
	}
	free(items);
	free(old_items);
	return matches;
}

struct difference difference_make(const struct model *model, const struct model *baseline)
{
	static const struct model empty;
	const struct model *old = baseline ? baseline : &empty;
	struct difference difference = { .model = model, .baseline = old };

	difference.events = match(&difference, model->events.len, old->events.len, order_events);
	difference.slots = match(&difference, model->slots.len, old->slots.len, order_slots);
	difference.sites =
		match(&difference, model->why.sites.len, old->why.sites.len, order_sites);
	return difference;
}

void difference_free(struct difference *difference)
{
	free(difference->events);
	free(difference->slots);
	free(difference->sites);
	*difference = (struct difference){ 0 };
}

static size_t match_of(const size_t *matches, size_t position)
{
	return matches ? matches[position] : NO_MATCH;
}

const struct model_event *difference_old_event(const struct difference *difference,
					       const struct model_event *event)
{
	const size_t old =
		match_of(difference->events, (size_t)(event - difference->model->events.at));

	return old == NO_MATCH ? NULL : &difference->baseline->events.at[old];
}

const struct cause_site *difference_old_site(const struct difference *difference,
					     const struct cause_site *site)
{
	const size_t old =
		match_of(difference->sites, (size_t)(site - difference->model->why.sites.at));

	return old == NO_MATCH ? NULL : &difference->baseline->why.sites.at[old];
}

static uint64_t less(uint64_t now, uint64_t before)
{
	return now - MIN(now, before);
}

uint64_t difference_start_ns(const struct difference *difference, const struct model_event *event)
{
	return MAX(event->added_ns, difference->baseline->spans[SPAN_RUN].to_ns);
}

/* Raw counts are subtracted, so that an estimate is scaled by the times since the baseline. */
struct value difference_cell_value(const struct difference *difference,
				   const struct model_event *event, size_t cell)
{
	const struct model_event *old = difference_old_event(difference, event);
	const size_t slot = match_of(difference->slots, event->info.slot_first + cell);
	struct count before = { 0 };

	if (old && slot >= old->info.slot_first && slot - old->info.slot_first < old->cells.len)
		before = old->cells.at[slot - old->info.slot_first].spans[SPAN_RUN].to;
	return model_between(&event->info, before, event->cells.at[cell].spans[SPAN_RUN].to);
}

struct value difference_value(const struct difference *difference, const struct model_event *event)
{
	struct value sum = difference_cell_value(difference, event, 0);

	for (size_t cell = 1; cell < event->cells.len; cell++)
		value_add(&sum, difference_cell_value(difference, event, cell));
	return sum;
}

bool difference_whole(const struct difference *difference, const struct model_event *event,
		      struct value *value)
{
	const struct model_event *old = difference_old_event(difference, event);

	if (!model_whole(event, value))
		return false;
	if (old)
		*value = model_ungated(event, count_since(event->whole, old->whole));
	return true;
}

uint64_t difference_hits(const struct difference *difference, const struct cause_site *site)
{
	const struct cause_site *old = difference_old_site(difference, site);

	return less(site->hits, old ? old->hits : 0);
}

/* Ids are reused, so a task is named by its serial too. It keeps its position until it is folded.
 */
static bool is_in_both(const struct task_count_set *set, const struct task_count_set *old_set,
		       size_t position)
{
	return position < MIN(set->rows.len, old_set->rows.len) &&
	       set->rows.at[position].serial == old_set->rows.at[position].serial &&
	       set->rows.at[position].tid == old_set->rows.at[position].tid;
}

/* `old_column` is the baseline's, or NO_MATCH. */
static uint64_t subtract_column(const struct difference *difference,
				const struct task_count_set *set, const struct task_count *task,
				size_t column, size_t old_column)
{
	const struct task_count_table *old_table = &difference->baseline->task_counts;
	const struct task_count_set *old_set = set == &difference->model->task_counts.threads
						       ? &old_table->threads
						       : &old_table->processes;
	const size_t position = task->tid ? (size_t)(task - set->rows.at) : TASK_COUNT_REMAINDER;
	const uint64_t now = task_count_cell(task, column).spans[SPAN_RUN];
	uint64_t before = 0;

	if (old_column == NO_MATCH)
		return now;
	if (is_in_both(set, old_set, position))
		before = task_count_cell(&old_set->rows.at[position], old_column).spans[SPAN_RUN];
	/* A task that was folded since the baseline has brought its earlier counts along. */
	if (!task->tid && set->folded != old_set->folded)
		for (size_t i = 0; i < old_set->rows.len; i++)
			if (!is_in_both(set, old_set, i))
				before += task_count_cell(&old_set->rows.at[i], old_column)
						  .spans[SPAN_RUN];
	return less(now, before);
}

uint64_t difference_task_count(const struct difference *difference,
			       const struct task_count_set *set, const struct task_count *task,
			       const struct model_event *event)
{
	const struct model_event *old = difference_old_event(difference, event);

	return subtract_column(difference, set, task, event->task_count_column,
			       old && old->by_task ? old->task_count_column : NO_MATCH);
}

uint64_t difference_task_time(const struct difference *difference, const struct task_count_set *set,
			      const struct task_count *task, enum time_part part)
{
	const size_t old = difference->baseline->task_counts.time_column;

	return subtract_column(difference, set, task,
			       difference->model->task_counts.time_column - 1 + part,
			       old ? old - 1 + part : NO_MATCH);
}

uint64_t difference_task_queued(const struct difference *difference,
				const struct task_count_set *set, const struct task_count *task)
{
	const size_t old = difference->baseline->task_counts.queued_column;

	return subtract_column(difference, set, task,
			       difference->model->task_counts.queued_column - 1,
			       old ? old - 1 : NO_MATCH);
}

uint64_t difference_task_figure(const struct difference *difference, const struct task *thread,
				enum task_figure figure)
{
	const struct task *old = tasks_find_same(&difference->baseline->tasks, &thread->sample);

	return less(thread->sample.figures[figure], old ? old->sample.figures[figure] : 0);
}
