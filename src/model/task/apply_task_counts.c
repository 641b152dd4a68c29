/* RECORD_TASK_COUNTS: checks it, and matches its events with the columns of the table. */
#include <errno.h>
#include <string.h>

#include "model/apply.h"

enum {
	HEAD_WORDS = sizeof(struct task_count_head) / sizeof(uint64_t)
};

static struct task_count_head head_at(const uint64_t *words)
{
	struct task_count_head head;

	memcpy(&head, words, sizeof(head));
	TERMINATE(head.comm);
	return head;
}

static bool lists(const struct record_task_counts *record, size_t first, uint64_t id)
{
	for (size_t i = first; i < record->events; i++)
		if (record->words[i] == id)
			return true;
	return false;
}

/* An event that is the sum of its parts has no counter, and so may have no column in the record. */
static struct model_event *sum_of(const struct model *model,
				  const struct record_task_counts *record,
				  const struct model_event *event)
{
	if (event->info.role != ROLE_PART || lists(record, 0, event->info.parent))
		return NULL;
	return &model->events.at[event->info.parent];
}

static bool is_time(uint64_t id)
{
	return id - MEASURE_OF_TIME(0) < TIME_PARTS;
}

static bool is_sound(const struct model *model, const struct record_task_counts *record)
{
	const size_t words = RECORD_ITEMS(record, words), stride = HEAD_WORDS + record->events;
	size_t columns = model->task_counts.columns;
	bool has_time = model->task_counts.time_column;

	if (record->events > TASK_COUNT_COLUMNS_MAX || record->events > words ||
	    (words - record->events) % stride)
		return false;
	for (size_t i = 0; i < record->events; i++) {
		const struct model_event *event, *sum;

		if (is_time(record->words[i]) && !has_time) {
			columns += TIME_PARTS;
			has_time = true;
		}
		if (record->words[i] == MEASURE_OF_QUEUED &&
		    lists(record, i + 1, MEASURE_OF_QUEUED))
			return false;
		columns +=
			record->words[i] == MEASURE_OF_QUEUED && !model->task_counts.queued_column;
		if (record->words[i] >= FIRST_MEASURE)
			continue;
		if (record->words[i] >= model->events.len || lists(record, i + 1, record->words[i]))
			return false;
		event = &model->events.at[record->words[i]];
		sum = sum_of(model, record, event);
		columns += (size_t)!event->by_task + (sum && !sum->by_task);
	}
	for (size_t at = record->events; at < words; at += stride) {
		const struct task_count_head head = head_at(&record->words[at]);

		if (head.pid < 0 || head.tid < 0 || !head.pid != !head.tid)
			return false;
	}
	return columns <= TASK_COUNT_COLUMNS_MAX;
}

static size_t column_for(struct model *model, struct model_event *event)
{
	if (!event->by_task)
		event->task_count_column = model->task_counts.columns++;
	event->by_task = true;
	return event->task_count_column;
}

static size_t column_for_time(struct task_count_table *table, uint64_t id)
{
	if (!table->time_column) {
		table->time_column = table->columns + 1;
		table->columns += TIME_PARTS;
	}
	return table->time_column - 1 + (id - MEASURE_OF_TIME(0));
}

static size_t column_for_queued(struct task_count_table *table)
{
	if (!table->queued_column)
		table->queued_column = ++table->columns;
	return table->queued_column - 1;
}

int apply_task_counts(struct model *model, const struct record *head)
{
	const struct record_task_counts *record = (const void *)head;
	struct route {
		size_t value, column;
	} routes[2 * TASK_COUNT_COLUMNS_MAX];
	size_t count = 0;

	if (!is_sound(model, record))
		return -EBADMSG;
	for (size_t i = 0; i < record->events; i++) {
		if (is_time(record->words[i]))
			routes[count++] = (struct route){ i, column_for_time(&model->task_counts,
									     record->words[i]) };
		if (record->words[i] == MEASURE_OF_QUEUED)
			routes[count++] =
				(struct route){ i, column_for_queued(&model->task_counts) };
		if (record->words[i] >= FIRST_MEASURE)
			continue;
		struct model_event *event = &model->events.at[record->words[i]];
		struct model_event *sum = sum_of(model, record, event);

		routes[count++] = (struct route){ i, column_for(model, event) };
		if (sum)
			routes[count++] = (struct route){ i, column_for(model, sum) };
	}
	for (size_t at = record->events; at < RECORD_ITEMS(record, words);
	     at += HEAD_WORDS + record->events) {
		const struct task_count_head task = head_at(&record->words[at]);
		uint64_t values[TASK_COUNT_COLUMNS_MAX] = { 0 };

		for (size_t i = 0; i < count; i++)
			values[routes[i].column] +=
				record->words[at + HEAD_WORDS + routes[i].value];
		task_counts_add(&model->task_counts, &task, values, head->time_ns);
	}
	return 0;
}
