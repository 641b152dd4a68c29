#include "model/task/task_query.h"

#include <string.h>

#include "base/text.h"
#include "model/task/task_query_parts.h"

uint64_t task_key_process(uint64_t key)
{
	return key >> THREAD_BITS << THREAD_BITS;
}

/* Slots sort by this: those of one process together, and those of no task last. */
static uint32_t slot_group(const struct task_query *query, size_t position)
{
	const struct slot *slot = &query->difference.model->slots.at[position];

	if (query->request.shape == TASKS_THREADS)
		return slot->tid > 0 ? 0 : UINT32_MAX;
	return slot->pid > 0 ? (uint32_t)slot->pid : UINT32_MAX;
}

static int compare_slots(const void *first, const void *second, void *query)
{
	const size_t a = *(const size_t *)first, b = *(const size_t *)second;

	if (slot_group(query, a) != slot_group(query, b))
		return slot_group(query, a) < slot_group(query, b) ? -1 : 1;
	return (a > b) - (a < b);
}

/*
 * `process` is the position of the latest process, and `key` that of a thread. A process is named
 * after its main thread, if any.
 */
static struct task_entry *join_process(struct task_query *query, size_t *process, uint64_t key,
				       int32_t pid, int32_t tid, const char *name)
{
	struct task_entry *entry;

	if (!query->entries.len || query->entries.at[*process].pid != pid ||
	    query->entries.at[*process].key != task_key_process(key)) {
		*process = query->entries.len;
		task_query_add_process(query, pid, 0, name)->key = task_key_process(key);
	}
	entry = &query->entries.at[*process];
	if (tid == pid || !entry->name[0])
		entry->name = name;
	return entry;
}

static void add_slot(struct task_entry *entry, const size_t *position)
{
	if (!entry->parts++)
		entry->slots = position;
}

static void ask_counters(struct task_query *query, const struct model *model)
{
	size_t process = 0;

	/* perf labels a row that is of no thread with this id alone. */
	query->remainder.pid = query->remainder.tid = -1;
	query->remainder.name = "";
	query->slots = alloc_array(model->slots.len, sizeof(*query->slots));
	for (size_t i = 0; i < model->slots.len; i++)
		query->slots[i] = i;
	qsort_r(query->slots, model->slots.len, sizeof(*query->slots), compare_slots, query);
	for (const size_t *at = query->slots; at < query->slots + model->slots.len; at++) {
		const struct slot *slot = &model->slots.at[*at];
		const uint64_t key = task_key_of(slot->pid, 0, (uint32_t)slot->tid);

		if (slot_group(query, *at) == UINT32_MAX) {
			add_slot(&query->remainder, at);
			continue;
		}
		if (query->request.shape != TASKS_THREADS)
			add_slot(join_process(query, &process, key, slot->pid, slot->tid,
					      slot->comm),
				 at);
		if (query->request.shape != TASKS_PROCESSES)
			add_slot(
				task_query_add_thread(query, key, slot->pid, slot->tid, slot->comm),
				at);
	}
}

static void add_scan(struct task_entry *entry, const struct task *scan)
{
	entry->exited = scan->exited && (entry->exited || !entry->parts);
	entry->process_birth_ns = scan->sample.process_birth_ns;
	entry->birth_ns = entry->is_thread ? scan->sample.birth_ns : entry->process_birth_ns;
	if (!entry->is_thread && scan->sample.has_totals)
		entry->totals = scan;
	if (!entry->parts++)
		entry->scans = scan;
}

static unsigned figures_of(const struct event_info *info)
{
	static const struct {
		const char *canonical;
		unsigned figures;
	} events[] = {
		{ "cpu-clock", 1U << TASK_CPU_NS },
		{ "task-clock", 1U << TASK_CPU_NS },
		{ "context-switches", 1U << TASK_VOLUNTARY | 1U << TASK_PREEMPTED },
		{ "page-faults", 1U << TASK_MINOR_FAULTS | 1U << TASK_MAJOR_FAULTS },
		{ "minor-faults", 1U << TASK_MINOR_FAULTS },
		{ "major-faults", 1U << TASK_MAJOR_FAULTS },
	};

	/* /proc cannot narrow a figure as the user narrowed the event. */
	if ((info->modes && info->status != STATUS_USER_ONLY) || info->cgroup[0] ||
	    info->role != ROLE_MAIN)
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(events); i++)
		if (text_equal(info->canonical, events[i].canonical))
			return events[i].figures;
	return 0;
}

static void ask_proc(struct task_query *query, const struct model *model)
{
	size_t process = 0;

	query->figures = alloc_array(model->events.len, sizeof(*query->figures));
	for (size_t id = 0; id < model->events.len; id++)
		query->figures[id] = figures_of(&model->events.at[id].info);
	VEC_EACH(scan, model->tasks.threads) {
		const int32_t pid = scan->sample.pid, tid = scan->sample.tid;
		const uint64_t key =
			task_key_of(pid, scan->sample.process_birth_ns / TASK_BIRTH_STEP_NS,
				    task_key_of_serial(scan->serial));
		struct task_entry *thread;

		if (query->request.shape != TASKS_THREADS)
			add_scan(join_process(query, &process, key, pid, tid, scan->sample.comm),
				 scan);
		if (query->request.shape == TASKS_PROCESSES)
			continue;
		thread = task_query_add_thread(query, key, pid, tid, scan->sample.comm);
		add_scan(thread, scan);
		task_entry_take_state(thread, scan);
	}
}

/* A process lives while one of its threads does, and runs if one of them runs. */
static void count_thread(struct task_entry *process, const struct task_entry *thread)
{
	process->threads++;
	if (thread->scan && thread->scan->sample.has_totals)
		process->totals = thread->scan;
	if (thread->exited)
		return;
	process->exited = false;
	process->live++;
	if (!process->state || thread->state == 'R') {
		process->state = thread->state;
		process->cpu = thread->cpu;
	}
}

static void sum_up_processes(struct task_query *query)
{
	struct task_entry *process = NULL;

	VEC_EACH(entry, query->entries) {
		if (!entry->is_thread) {
			process = entry;
			process->exited = true;
		} else if (process) {
			count_thread(process, entry);
			/* The engine never hears the name of a main thread that counts nothing. */
			if (!entry->counts && entry->tid == process->pid)
				process->name = entry->name;
		}
	}
}

static bool is_in_focus(const struct model *model, const struct task_entry *task)
{
	const char *command = task->name;

	if (task->tid != task->pid) {
		const struct task_count *counted =
			task_counts_find_born(&model->task_counts.processes, task->pid, task->pid,
					      task->process_birth_ns);
		const struct task *scanned = tasks_find(&model->tasks, task->pid, task->pid);

		command = counted ? counted->comm : scanned ? scanned->sample.comm : command;
	}
	return focus_admits(model, task->pid, task->process_birth_ns, command);
}

static void keep_focus(struct task_query *query, const struct model *model)
{
	size_t kept = 0;
	bool admitted = false;

	VEC_EACH(task, query->entries) {
		if (!task->is_thread || query->request.shape != TASKS_TREE)
			admitted = is_in_focus(model, task);
		if (admitted)
			query->entries.at[kept++] = *task;
	}
	query->entries.len = kept;
	query->remainder.counts = NULL;
	query->remainder.parts = 0;
	query->folded_threads = query->folded_processes = 0;
}

enum task_source task_query_source(const struct model *model, unsigned sources)
{
	unsigned present = TASKS_FROM_PROC;
	const struct task_count_table *table = &model->task_counts;
	const bool only_time = table->time_column && !task_counts_has_events(table);

	if (model->run.by_task || (table->threads.rows.len && !only_time))
		present |= TASKS_FROM_ENGINE;
	for (size_t i = 0; sources & TASKS_FROM_COUNTERS && i < model->slots.len; i++)
		if (model->slots.at[i].tid > 0)
			present |= TASKS_FROM_COUNTERS;
	for (enum task_source source = TASKS_FROM_ENGINE; source < TASKS_FROM_PROC; source *= 2)
		if (sources & source && (present & source || sources < 2 * source))
			return source;
	return sources & TASKS_FROM_TIME && only_time && !model->tasks.threads.len
		       ? TASKS_FROM_TIME
		       : TASKS_FROM_PROC;
}

struct task_query task_query_make(const struct model *model, struct task_request request)
{
	struct task_query query = {
		.request = request,
		.source = task_query_source(model, request.sources),
		.remainder = { .name = TASK_COUNT_REMAINDER_NAME,
			       .is_thread = request.shape == TASKS_THREADS },
		.difference = difference_make(model, request.baseline),
	};

	if (query.source == TASKS_FROM_ENGINE || query.source == TASKS_FROM_TIME)
		task_query_ask_engine(&query, model);
	else if (query.source == TASKS_FROM_COUNTERS)
		ask_counters(&query, model);
	else
		ask_proc(&query, model);
	if (request.shape == TASKS_TREE)
		sum_up_processes(&query);
	if (task_match_is_set(&model->focus.tasks))
		keep_focus(&query, model);
	return query;
}

void task_query_free(struct task_query *query)
{
	VEC_FREE(query->entries);
	difference_free(&query->difference);
	free(query->totals);
	free(query->figures);
	free(query->slots);
}

static int compare_ids(const void *first, const void *second)
{
	const struct task_entry *a = first, *b = second;

	if (a->tid != b->tid)
		return a->tid > b->tid ? 1 : -1;
	return (a->birth_ns > b->birth_ns) - (a->birth_ns < b->birth_ns);
}

static int compare_ids_and_serials(const void *first, const void *second)
{
	const uint64_t a = ((const struct task_entry *)first)->counts->serial;
	const uint64_t b = ((const struct task_entry *)second)->counts->serial;
	const int order = compare_ids(first, second);

	return order ? order : (a > b) - (a < b);
}

void task_query_sort_by_id(struct task_query *query)
{
	VEC_SORT(query->entries,
		 query->source == TASKS_FROM_ENGINE ? compare_ids_and_serials : compare_ids);
}
