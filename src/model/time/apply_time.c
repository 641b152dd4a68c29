/* The records that tell of time: checks them, and finds the account that each belongs to. */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/apply.h"
#include "stream/timed_wait.h"

int apply_timing(struct model *model, const struct record *head)
{
	const struct record_timing *record = (const void *)head;
	struct time_table *table = &model->time;

	if (!table->asked) {
		table->since_ns = head->time_ns;
		table->parts_only = head->flags & TIMING_PARTS_ONLY;
		table->impossible = head->flags & TIMING_IMPOSSIBLE;
	}
	table->asked = true;
	memcpy(table->note, record->note, sizeof(table->note) - 1);
	return 0;
}

int apply_slowest_limit(struct model *model, const struct record *head)
{
	const struct record_slowest_limit *record = (const void *)head;

	if (record->count > SLOWEST_MAX || model->windows.rows.len)
		return -EBADMSG;
	model->windows.slowest_limit = record->count;
	return 0;
}

/* Gives the wait the model's own number for its cause. */
static bool read_wait(const struct model *model, const struct timed_wait *from,
		      struct timed_wait *wait)
{
	const struct wait_key *key = &from->key;
	const struct site_table *why = &model->why;
	enum cause cause;

	if ((key->part != PART_RUNNABLE && key->part != PART_BLOCKED) ||
	    key->culprit_kind >= CULPRIT_KINDS || key->site > why->sites.len ||
	    key->culprit_site > why->sites.len ||
	    !names_find_cause(&model->names, key->cause, &cause))
		return false;
	if (key->part == PART_BLOCKED && key->site)
		cause = why->sites.at[key->site - 1].info.cause;
	*wait = *from;
	wait->key.cause = (uint16_t)cause;
	memset(wait->key.culprit, 0, sizeof(wait->key.culprit));
	memcpy(wait->key.culprit, key->culprit, strnlen(key->culprit, sizeof(key->culprit) - 1));
	if (model->compact)
		wait->key = (struct wait_key){
			.site = key->site,
			.part = key->part,
			.cause = (uint16_t)cause,
			.culprit_kind = key->culprit_kind == CULPRIT_NOT_YET ? CULPRIT_NOT_YET
									     : CULPRIT_UNKNOWN,
		};
	return true;
}

static void add_within(const struct model *model, struct time_account *account,
		       const struct record_time *record, size_t *held, size_t limit)
{
	for (size_t part = 0; part < TIME_PARTS; part++)
		time_add(&account->parts[part], record->parts[part]);
	*held -= account->ongoing.len;
	VEC_FREE(account->ongoing);
	for (size_t i = 0; i < RECORD_ITEMS(record, waits); i++) {
		struct timed_wait wait = { 0 };

		read_wait(model, &record->waits[i], &wait);
		time_account_add(account, &wait, held, limit);
	}
}

static void add_time(struct model *model, struct time_account *account,
		     const struct record_time *record)
{
	add_within(model, account, record, &model->time.waits, TIME_WAITS_MAX);
}

static void add_to_instance(struct model *model, struct window_row *row, const struct time_head *of,
			    const struct record_time *record)
{
	struct slow_instance *slow = windows_find_slow(row, of->start_ns, of->tid);
	size_t held = 0;

	if (!slow || slow->described)
		return;
	slow->described = true;
	TEXT_COPY(slow->comm, of->comm);
	add_within(model, &slow->time, record, &held, TIME_INSTANCE_WAITS_MAX);
	model->windows.slow_waits += held;
}

static void add_to_target_row(struct model *model, struct window_row *row,
			      const struct record_time *record)
{
	add_time(model, &row->time, record);
	if (!(record->head.flags & WINDOW_UNFINISHED))
		windows_add_parts(&model->windows, row, record->parts);
}

int apply_time(struct model *model, const struct record *head)
{
	const struct record_time *record = (const void *)head;
	struct time_head of = record->of;
	struct timed_wait wait;
	struct window_row *row;
	enum window_kind kind;

	TERMINATE(of.name);
	TERMINATE(of.comm);
	for (size_t i = 0; i < RECORD_ITEMS(record, waits); i++)
		if (!read_wait(model, &record->waits[i], &wait))
			return -EBADMSG;
	if (of.owner == TIME_OF_THREADS) {
		struct time_group *group =
			time_table_group(&model->time, of.comm,
					 model->compact ? TIME_NAMES_COMPACT : TIME_NAMES_MAX);

		group->threads += of.threads;
		add_time(model, &group->time, record);
		return 0;
	}
	if (of.owner >= TIME_OWNERS || !names_find_window_kind(&model->names, of.kind, &kind))
		return -EBADMSG;
	if (of.owner == TIME_OF_WINDOW)
		row = windows_target_row(&model->windows, kind, of.name);
	else if (kind == WINDOW_CONTROL ||
		 !(row = windows_kernel_row(&model->windows, kind, of.name)))
		return -EBADMSG;
	if (of.owner == TIME_OF_ROW)
		add_time(model, &row->time, record);
	else
		add_to_instance(model, row, &of, record);
	if (of.owner == TIME_OF_WINDOW)
		add_to_target_row(model, row, record);
	return 0;
}
