#include "output/footer/process_text.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/task/task_query.h"

enum {
	FEW_PROCESSES = 20
};

#define COLUMNS "# %7s %7s %7s %7s  "
#define SAFE_SIZE (4 * PROCESS_COMMAND_LINE_SIZE)

struct listed {
	struct process process;
	const char *name;
	uint64_t weight; /* its count of the first event */
};

typedef VEC(struct listed) listed_list;

static int compare_starts(const void *first, const void *second)
{
	const struct process *a = first, *b = second;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	return (a->pid > b->pid) - (a->pid < b->pid);
}

static int compare_weights(const void *first, const void *second)
{
	const struct listed *a = first, *b = second;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return compare_starts(a, b);
}

static listed_list list_processes(const struct task_query *query, const struct model *model,
				  const struct model_event *event)
{
	listed_list list = { 0 };
	struct process process;

	VEC_EACH(task, query->entries)
		if (processes_find(model, task->pid, task->birth_ns, &process))
			*VEC_PUSH(list) = (struct listed){
				process, task->name,
				task_query_value(query, task, event).value.number
			};
	return list;
}

static struct number seconds(bool is_known, uint64_t ns)
{
	struct number number = { "-" };

	if (is_known)
		TEXT_FORMAT(number.text, "%.3f", (double)ns / NS_PER_S);
	return number;
}

/* The program's folder goes first, and then the middle, since the end tends to name the input. */
static void put_shortened(buffer *to, const char *line, size_t room)
{
	const char *slash = *line == '/' ? memrchr(line, '/', strcspn(line, " ")) : NULL;
	char safe[SAFE_SIZE];

	if (strlen(text_safe(safe, sizeof(safe), line, true)) > room && slash)
		text_safe(safe, sizeof(safe), slash + 1, true);
	const size_t length = strlen(safe), kept = room - strlen(PROCESS_CUT), head = kept / 2;

	if (length <= room)
		buffer_put(to, safe);
	else
		buffer_printf(to, "%.*s" PROCESS_CUT "%s", (int)head, safe,
			      safe + length - (kept - head));
}

static void put_process(const struct text_table *table, const struct listed *listed)
{
	const struct process *process = &listed->process;
	const size_t start = table->to->len;
	char safe[SAFE_SIZE];

	buffer_printf(table->to, COLUMNS, number_plain((uint64_t)process->pid).text,
		      process->parent ? number_plain((uint64_t)process->parent).text : "-",
		      seconds(process->start_ns >= 0, (uint64_t)process->start_ns).text,
		      seconds(process->end_ns, process->end_ns).text);
	const size_t used = table->to->len - start;

	if (!process->command_line[0])
		buffer_printf(table->to, "[%s]", TEXT_SAFE(listed->name));
	else if (table->layout->full)
		buffer_put(table->to, text_safe(safe, sizeof(safe), process->command_line, false));
	else
		put_shortened(table->to, process->command_line, LINE_WIDTH - used);
	buffer_put(table->to, "\n");
}

static void write_list(struct text_table *table, listed_list *list, const struct model_event *event)
{
	const size_t all = list->len;

	if (!table->layout->full && all > FEW_PROCESSES + 1) {
		VEC_SORT(*list, compare_weights);
		list->len = FEW_PROCESSES;
	}
	VEC_SORT(*list, compare_starts);
	buffer_printf(table->to, "# Processes%s, with their start and end in seconds\n",
		      table->layout->repeats ? " of the last run" : "");
	buffer_printf(table->to, COLUMNS "command line\n", "pid", "parent", "start", "end");
	VEC_EACH(listed, *list)
		put_process(table, listed);
	if (all > list->len)
		buffer_printf(table->to, "# %s more had less %s; --full prints them all, uncut.\n",
			      text_table_count(table, all - list->len).text,
			      TEXT_SAFE(text_table_label(table, &event->info).text));
}

static const struct model_event *first_event(const struct model *model)
{
	VEC_EACH(event, model->events)
		if (event->by_task && text_table_shows(event))
			return event;
	return NULL;
}

void process_text_write(struct text_table *table, size_t start)
{
	const struct model_event *event = first_event(table->model);

	if (table->layout->rows != ROWS_PER_PROCESS || !event)
		return;
	struct task_query query = task_query_make(
		table->model, (struct task_request){ TASKS_FROM_ENGINE, TASKS_PROCESSES,
						     TASKS_ACTIVE, .span = SPAN_RUN });
	listed_list list = list_processes(&query, table->model, event);

	if (list.len) {
		text_table_separate(table, start);
		write_list(table, &list, event);
	}
	VEC_FREE(list);
	task_query_free(&query);
}
