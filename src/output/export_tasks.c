/* The export's tasks, from the best source that the run had. */
#include "output/exporter.h"

static json_object *append_task(json_object *tasks, int32_t pid, int32_t tid, const char *comm,
				enum event_source source)
{
	json_object *task = append_object(tasks);

	add_number_if(task, "pid", pid >= 0, (uint64_t)pid);
	add_number(task, "tid", (uint64_t)tid);
	add_text(task, "comm", comm);
	add_text(task, "source", event_source_name(source));
	return task;
}

static void add_counted_task(json_object *tasks, const struct exporter *exporter, size_t slot)
{
	const struct model *model = exporter->model;
	const struct slot *thread = &model->slots.at[slot];
	json_object *task = append_task(tasks, thread->pid, thread->tid, thread->comm, SOURCE_PERF);
	json_object *values = add_child(task, "values", json_object_new_object());

	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];
		const size_t cell = slot - event->info.slot_first;

		if (exporter->keys[id].text[0] && event->info.kind != EVENT_TOOL &&
		    slot >= event->info.slot_first && cell < event->cells.len)
			add_value(values, exporter->keys[id].text,
				  model_cell_value(event, cell, SPAN_RUN));
	}
}

static void add_scanned_task(json_object *tasks, const struct task *thread)
{
	const struct task_sample *sample = &thread->sample;
	const uint64_t *figures = sample->figures;
	json_object *task = append_task(tasks, sample->pid, sample->tid, sample->comm, SOURCE_PROC);
	json_object *values = add_child(task, "values", json_object_new_object());

	add_bool(task, "exited", thread->exited);
	add_number(values, "task-clock", figures[TASK_CPU_NS]);
	add_number(values, "context-switches", figures[TASK_VOLUNTARY] + figures[TASK_PREEMPTED]);
	add_number(values, "page-faults", figures[TASK_MINOR_FAULTS] + figures[TASK_MAJOR_FAULTS]);
	add_number(values, "minor-faults", figures[TASK_MINOR_FAULTS]);
	add_number(values, "major-faults", figures[TASK_MAJOR_FAULTS]);
}

/* `totals` has each event's value, by id. */
static void add_task_count_values(json_object *to, const struct exporter *exporter,
				  const struct task_count *task_count, const struct value *totals)
{
	json_object *values = add_child(to, "values", json_object_new_object());

	for (size_t id = 0; id < exporter->model->events.len; id++) {
		struct value value;

		if (exporter->keys[id].text[0] &&
		    model_task_count_value(&exporter->model->events.at[id], task_count, SPAN_RUN,
					   totals[id], &value))
			add_value(values, exporter->keys[id].text, value);
	}
}

/* Returns the remainder. */
static json_object *add_counted_tasks(json_object *tasks, const struct exporter *exporter)
{
	const struct model *model = exporter->model;
	const struct task_count_set *threads = &model->task_counts.threads;
	struct value *totals = alloc_array(model->events.len, sizeof(*totals));
	json_object *remainder = json_object_new_object();

	for (size_t id = 0; id < model->events.len; id++)
		totals[id] = model_value(&model->events.at[id], SPAN_RUN);
	VEC_EACH(thread, threads->rows) {
		json_object *task;

		if (!thread->tid)
			continue;
		task = append_task(tasks, thread->pid, thread->tid, thread->comm, SOURCE_BPF);
		add_task_count_values(task, exporter, thread, totals);
		add_bool(task, "exited", thread->exited);
	}
	add_task_count_values(remainder, exporter, task_counts_remainder(threads), totals);
	add_number(remainder, "folded_threads", threads->folded);
	free(totals);
	return remainder;
}

void export_tasks(json_object *root, const struct exporter *exporter)
{
	const struct model *model = exporter->model;
	const bool by_task = model->run.by_task || model->task_counts.threads.rows.len;
	json_object *tasks = add_child(root, "tasks", json_object_new_array());

	add_child(root, "tasks_remainder", by_task ? add_counted_tasks(tasks, exporter) : NULL);
	if (by_task)
		return;
	for (size_t slot = 0; slot < model->slots.len; slot++)
		if (model->slots.at[slot].tid > 0)
			add_counted_task(tasks, exporter, slot);
	if (json_object_array_length(tasks))
		return;
	VEC_EACH(thread, model->tasks.threads)
		add_scanned_task(tasks, thread);
}
