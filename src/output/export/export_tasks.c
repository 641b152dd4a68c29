/* The export's tasks, from the best source that the run had. */
#include "model/task/task_query.h"
#include "output/export/export_parts.h"

static void add_figures(json_object *values, const struct task_query *query,
			const struct task_entry *thread)
{
	uint64_t figures[TASK_FIGURES];

	for (enum task_figure figure = 0; figure < TASK_FIGURES; figure++)
		figures[figure] = task_query_figure(query, thread, figure);
	add_number(values, "task-clock", figures[TASK_CPU_NS]);
	add_number(values, "context-switches", figures[TASK_VOLUNTARY] + figures[TASK_PREEMPTED]);
	add_number(values, "page-faults", figures[TASK_MINOR_FAULTS] + figures[TASK_MAJOR_FAULTS]);
	add_number(values, "minor-faults", figures[TASK_MINOR_FAULTS]);
	add_number(values, "major-faults", figures[TASK_MAJOR_FAULTS]);
}

static void add_values(json_object *to, const struct export_context *context,
		       const struct task_query *query, const struct task_entry *thread)
{
	json_object *values = add_child(to, "values", json_object_new_object());

	if (query->source == TASKS_FROM_PROC) {
		add_figures(values, query, thread);
		return;
	}
	for (size_t id = 0; id < context->model->events.len; id++) {
		const struct task_value value =
			task_query_value(query, thread, &context->model->events.at[id]);

		if (context->keys[id].text[0] && value.parts)
			add_value(values, context->keys[id].text, value.value);
	}
}

static void add_time(json_object *to, const struct task_query *query, const struct task_entry *task)
{
	uint64_t parts[TIME_PARTS];

	if (task_query_time(query, task, parts))
		add_child(to, "time", export_time_parts(parts));
}

static void add_thread(json_object *to, const struct export_context *context,
		       const struct task_query *query, const struct task_entry *thread)
{
	static const enum event_source sources[] = {
		[TASKS_FROM_ENGINE] = SOURCE_BPF,
		[TASKS_FROM_COUNTERS] = SOURCE_PERF,
		[TASKS_FROM_PROC] = SOURCE_PROC,
		[TASKS_FROM_TIME] = SOURCE_PROC,
	};

	add_number_if(to, "pid", thread->pid >= 0, (uint64_t)thread->pid);
	add_number(to, "tid", (uint64_t)thread->tid);
	if (thread->birth_ns) {
		add_number(to, "birth_ns", thread->birth_ns);
		add_number(to, "process_birth_ns", thread->process_birth_ns);
	}
	add_text(to, "comm", thread->name);
	add_text(to, "source", event_source_name(sources[query->source]));
	add_values(to, context, query, thread);
	add_time(to, query, thread);
	/* A counter does not tell when its thread exits. */
	if (query->source != TASKS_FROM_COUNTERS)
		add_bool(to, "exited", thread->exited);
}

static void add_process(json_object *to, const struct task_entry *task,
			const struct process *process)
{
	add_number(to, "pid", (uint64_t)task->pid);
	add_number_if(to, "birth_ns", task->birth_ns, task->birth_ns);
	add_text(to, "comm", task->name);
	add_number_if(to, "parent", process->parent, (uint64_t)process->parent);
	add_text_or_null(to, "user", process->user);
	add_text_or_null(to, "cgroup", process->cgroup);
	add_text_or_null(to, "command_line", process->command_line);
	add_child(to, "start_ns", json_object_new_int64(process->start_ns));
	add_number_if(to, "end_ns", process->end_ns, process->end_ns);
	add_bool(to, "exited", process->ended || task->exited);
}

static void add_processes(json_object *root, const struct model *model)
{
	struct task_query query = task_query_make(
		model, (struct task_request){ TASKS_FROM_ANY, TASKS_PROCESSES, .span = SPAN_RUN });
	json_object *processes = add_child(root, "processes", json_object_new_array());
	struct process process;

	VEC_EACH(task, query.entries)
		if (processes_find(model, task->pid, task->birth_ns, &process))
			add_process(append_object(processes), task, &process);
	task_query_free(&query);
}

void export_tasks(json_object *root, const struct export_context *context)
{
	struct task_query query = task_query_make(
		context->model,
		(struct task_request){ TASKS_FROM_ANY, TASKS_THREADS, .span = SPAN_RUN });
	json_object *tasks = add_child(root, "tasks", json_object_new_array());
	json_object *remainder = NULL;

	VEC_EACH(thread, query.entries)
		add_thread(append_object(tasks), context, &query, thread);
	if (query.source == TASKS_FROM_ENGINE) {
		remainder = json_object_new_object();
		add_values(remainder, context, &query, &query.remainder);
		add_time(remainder, &query, &query.remainder);
		add_number(remainder, "folded_threads", query.folded_threads);
	}
	add_child(root, "tasks_remainder", remainder);
	task_query_free(&query);
	add_processes(root, context->model);
}
