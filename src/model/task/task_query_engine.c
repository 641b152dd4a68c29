/* The tasks that the engine has counted, joined with what /proc shows of them. */
#include "model/task/task_query_parts.h"

bool task_query_outlived_span(const struct task_query *query, const struct task_count *task)
{
	return !task->exited ||
	       task->exited_ns > query->difference.model->spans[query->request.span].to_ns;
}

static bool passes_filter(const struct task_query *query, const struct task_count *task)
{
	const struct task_request *request = &query->request;

	return request->filter == TASKS_ALL ||
	       !task_count_is_zero(&query->difference.model->task_counts, task, request->span) ||
	       (request->filter == TASKS_ACTIVE_OR_ALIVE && task_query_outlived_span(query, task));
}

static struct task_entry *add_counted(struct task_query *query, const struct task_count *task,
				      bool is_thread)
{
	const struct task_count_table *table = &query->difference.model->task_counts;
	const struct task_count *process =
		is_thread ? &table->processes.rows.at[task_counts_process_of(table, task)] : task;
	struct task_entry *entry =
		is_thread ? task_query_add_thread(query,
						  task_key_of(task->pid, process->generation,
							      task_key_of_serial(task->serial)),
						  task->pid, task->tid, task->comm)
			  : task_query_add_process(query, task->pid, task->generation, task->comm);

	entry->counts = task;
	entry->birth_ns = task->birth_ns;
	entry->process_birth_ns = process->birth_ns;
	entry->exited = task->exited;
	return entry;
}

static void list_counted(struct task_query *query, const struct task_count_set *set, bool threads)
{
	const struct task_request *request = &query->request;
	const position_list *changed = &set->changed[request->span];
	const bool all = request->filter != TASKS_ACTIVE || request->span == SPAN_RUN;

	for (size_t i = 0; i < (all ? set->rows.len : changed->len); i++) {
		const struct task_count *task = &set->rows.at[all ? i : changed->at[i]];

		if (task->tid && passes_filter(query, task))
			add_counted(query, task, threads);
	}
}

/* Whether a birth from /proc is before that of a counted task (< 0), may be the same, or is after.
 */
static int compare_scanned_birth(uint64_t scanned_ns, const struct task_count *counted)
{
	if (scanned_ns > counted->birth_ns)
		return 1;
	return counted->birth_ns - scanned_ns < TASK_BIRTH_STEP_NS ? 0 : -1;
}

static bool is_in_tree(const struct task_query *query, const struct task_count *thread)
{
	const struct task_count_table *table = &query->difference.model->task_counts;

	if (!passes_filter(query, thread))
		return false;
	const struct task_count *process =
		&table->processes.rows.at[task_counts_process_of(table, thread)];

	return process->pid && passes_filter(query, process) &&
	       (query->request.filter == TASKS_ALL || !process->exited || process->threads > 1);
}

static void add_counted_thread(struct task_query *query, const struct task_count *thread)
{
	const struct model *model = query->difference.model;

	if (!is_in_tree(query, thread))
		return;
	const struct task *scan = tasks_find(&model->tasks, thread->pid, thread->tid);
	const int order = scan ? compare_scanned_birth(scan->sample.birth_ns, thread) : -1;
	struct task_entry *entry = add_counted(query, thread, true);

	if (order < 0)
		return;
	entry->scan = order ? NULL : scan;
	/* The engine does not report the exit of a thread that counted nothing. */
	if (order > 0 || scan->exited)
		entry->exited |= task_count_is_zero(&model->task_counts, thread, SPAN_RUN);
	else
		task_entry_take_state(entry, scan);
}

static void add_counted_process(struct task_query *query, const struct task_count *process)
{
	if (process->tid && passes_filter(query, process))
		add_counted(query, process, false);
}

/* Most rows may be of tasks that exited long ago, and it is dear to look at all their counts. */
static void add_to_tree(struct task_query *query, const struct task_count_set *set,
			void (*add)(struct task_query *query, const struct task_count *task))
{
	const enum span span = query->request.span;
	const bool all = query->request.filter == TASKS_ALL || span == SPAN_RUN;

	VEC_EACH(task, set->rows)
		if (all || task_query_outlived_span(query, task))
			add(query, task);
	VEC_EACH(position, set->changed[span])
		if (!all && !task_query_outlived_span(query, &set->rows.at[*position]))
			add(query, &set->rows.at[*position]);
}

static bool is_newcomer(const struct task_table *table, const struct task *scan)
{
	return table->scans > 1 && scan->serial > table->old_serials;
}

/* Threads that have slept all along are known only to /proc. */
static void add_sleepers(struct task_query *query, const struct model *model)
{
	const struct task_count_set *processes = &model->task_counts.processes;
	int32_t added = 0;

	VEC_EACH(scan, model->tasks.threads) {
		const struct task_sample *sample = &scan->sample;
		const int32_t pid = sample->pid;
		const struct task_count *process = task_counts_find(processes, pid, pid);
		const struct task_count *thread =
			task_counts_find(&model->task_counts.threads, pid, sample->tid);
		const int order =
			process ? compare_scanned_birth(sample->process_birth_ns, process) : 1;

		/* If the engine knows of a later task with the id, this one has exited since. */
		if (scan->exited || order < 0 ||
		    (thread && compare_scanned_birth(sample->birth_ns, thread) <= 0))
			continue;
		const uint64_t generation = order ? task_counts_next_generation(processes, pid, pid)
						  : process->generation;

		/* One that started after the engine's last reading is listed with the next. */
		if (order ? query->request.filter != TASKS_ALL && is_newcomer(&model->tasks, scan)
			  : !passes_filter(query, process))
			continue;
		if (order && pid != added) {
			struct task_entry *entry =
				task_query_add_process(query, pid, generation, sample->comm);

			entry->birth_ns = entry->process_birth_ns = sample->process_birth_ns;
		}
		added = pid;
		task_entry_take_state(
			task_query_add_thread(
				query,
				task_key_of(pid, generation,
					    UNCOUNTED_THREAD | task_key_of_serial(scan->serial)),
				pid, sample->tid, sample->comm),
			scan);
	}
}

static int compare_keys(const void *first, const void *second)
{
	const struct task_entry *a = first, *b = second;

	return (a->key > b->key) - (a->key < b->key);
}

void task_query_ask_engine(struct task_query *query, const struct model *model)
{
	const struct task_count_table *table = &model->task_counts;
	const bool threads = query->request.shape == TASKS_THREADS;
	const struct task_count_set *set = threads ? &table->threads : &table->processes;

	query->totals = alloc_array(model->events.len, sizeof(*query->totals));
	for (size_t id = 0; id < model->events.len; id++)
		query->totals[id] =
			query->request.span == SPAN_RUN
				? difference_value(&query->difference, &model->events.at[id])
				: model_value(&model->events.at[id], query->request.span);
	query->remainder.counts = task_counts_remainder(set);
	query->folded_threads = table->threads.folded;
	query->folded_processes = table->processes.folded;
	if (query->request.shape == TASKS_TREE && query->request.filter == TASKS_ACTIVE)
		query->request.filter = TASKS_ACTIVE_OR_ALIVE;
	if (query->request.shape != TASKS_TREE) {
		list_counted(query, set, threads);
		return;
	}
	add_to_tree(query, &table->processes, add_counted_process);
	add_to_tree(query, &table->threads, add_counted_thread);
	add_sleepers(query, model);
	VEC_SORT(query->entries, compare_keys);
}
