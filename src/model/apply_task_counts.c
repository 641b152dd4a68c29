/* RECORD_TALLIES: checks it, and matches its events with the columns of the table. */
#include <errno.h>
#include <string.h>

#include "model/apply.h"

enum {
	HEAD_WORDS = sizeof(struct tally_head) / sizeof(uint64_t)
};

static struct tally_head head_at(const uint64_t *words)
{
	struct tally_head head;

	memcpy(&head, words, sizeof(head));
	TERMINATE(head.comm);
	return head;
}

static bool lists(const struct record_tallies *record, size_t first, uint64_t id)
{
	for (size_t i = first; i < record->events; i++)
		if (record->words[i] == id)
			return true;
	return false;
}

/* An event that is the sum of its parts has no counter, and so may have no tallies of its own. */
static struct model_event *sum_of(const struct model *model, const struct record_tallies *record,
				  const struct model_event *event)
{
	if (event->info.role != ROLE_PART || lists(record, 0, event->info.parent))
		return NULL;
	return &model->events.at[event->info.parent];
}

static bool is_sound(const struct model *model, const struct record_tallies *record)
{
	const size_t words = RECORD_ITEMS(record, words), stride = HEAD_WORDS + record->events;
	size_t columns = model->tallies.columns;

	if (record->events > TALLY_COLUMNS_MAX || record->events > words ||
	    (words - record->events) % stride)
		return false;
	for (size_t i = 0; i < record->events; i++) {
		const struct model_event *event, *sum;

		if (record->words[i] >= model->events.len || lists(record, i + 1, record->words[i]))
			return false;
		event = &model->events.at[record->words[i]];
		sum = sum_of(model, record, event);
		columns += (size_t)!event->tallied + (sum && !sum->tallied);
	}
	for (size_t at = record->events; at < words; at += stride) {
		const struct tally_head head = head_at(&record->words[at]);

		if (head.pid < 0 || head.tid < 0 || !head.pid != !head.tid)
			return false;
	}
	return columns <= TALLY_COLUMNS_MAX;
}

static size_t column_for(struct model *model, struct model_event *event)
{
	if (!event->tallied)
		event->tally_column = model->tallies.columns++;
	event->tallied = true;
	return event->tally_column;
}

int apply_tallies(struct model *model, const struct record *head)
{
	const struct record_tallies *record = (const void *)head;
	struct route {
		size_t value, column;
	} routes[2 * TALLY_COLUMNS_MAX];
	size_t count = 0;

	if (!is_sound(model, record))
		return -EBADMSG;
	for (size_t i = 0; i < record->events; i++) {
		struct model_event *event = &model->events.at[record->words[i]];
		struct model_event *sum = sum_of(model, record, event);

		routes[count++] = (struct route){ i, column_for(model, event) };
		if (sum)
			routes[count++] = (struct route){ i, column_for(model, sum) };
	}
	for (size_t at = record->events; at < RECORD_ITEMS(record, words);
	     at += HEAD_WORDS + record->events) {
		const struct tally_head task = head_at(&record->words[at]);
		uint64_t values[TALLY_COLUMNS_MAX] = { 0 };

		for (size_t i = 0; i < count; i++)
			values[routes[i].column] +=
				record->words[at + HEAD_WORDS + routes[i].value];
		tallies_add(&model->tallies, &task, values, head->time_ns);
	}
	return 0;
}
