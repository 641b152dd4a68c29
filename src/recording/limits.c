#include "recording/limits.h"

#include <sys/param.h>

/* What each entry of a table weighs. A figure takes some 200 bytes in the export. */
enum {
	CELL_FIGURES = 4,
	COLUMN_FIGURES = 8,
	TASK_FIGURES_EACH = 8,
	FRAME_FIGURES = 4,
	NAME_BYTES_PER_FIGURE = 64,
	GROUP_FIGURES = 16,
	SLOW_FIGURES = 4,
	WAIT_FIGURES = 2,
	/* What those two weigh in the export, where a wait has fifteen members. */
	EXPORTED_SLOW_FIGURES = 20,
	EXPORTED_WAIT_FIGURES = 16,
	HISTORY_FIGURES = 8, /* it is never printed, and only takes memory */
	SPLIT_WORK = 16,     /* for each wait, since a split is sorted */
	SPLIT_ROW_FIGURES = 8,
	SPLIT_ROWS_PER_WORK = 8, /* most are only looked at */
	SPLIT_SUBJECT_FIGURES = 16,
	/* Each row of a layout looks through all events for the base of its metric. */
	LOOKUPS_PER_FIGURE = 512,
};

static uint64_t places_in(const struct model *model)
{
	return model->slots.len + model->task_counts.threads.rows.len;
}

/* The export looks through all rows, and all windows, for each subject. */
static uint64_t figures_of_splits(const struct model *model)
{
	uint64_t figures = 0;

	VEC_EACH(split, model->splits.splits)
		figures += SPLIT_ROW_FIGURES * split->numbered.len +
			   SPLIT_SUBJECT_FIGURES * split->subjects.len +
			   split->subjects.len * (split->rows.len + model->windows.rows.len) /
				   LOOKUPS_PER_FIGURE +
			   split->texts.bytes.len / NAME_BYTES_PER_FIGURE;
	return figures;
}

/* Each interval that is printed looks through the rows of all splits. */
static uint64_t work_for_splits(const struct model *model, const struct record *reading)
{
	uint64_t work = 0;

	VEC_EACH(split, model->splits.splits)
		work += split->rows.len;
	return reading->flags & READING_INTERVAL ? work / SPLIT_ROWS_PER_WORK : 0;
}

uint64_t limits_figures(const struct model *model)
{
	const struct window_table *windows = &model->windows;
	const uint64_t events = model->events.len + 1;
	uint64_t figures =
		events *
		(CELL_FIGURES * model->slots.len + model->task_counts.threads.rows.len +
		 COLUMN_FIGURES * windows->rows.len + windows->instances +
		 HISTORY_FIGURES * MIN(windows->refreshes.long_histories, ROW_HISTORIES_MAX));

	for (enum subject subject = 0; subject < SUBJECTS; subject++)
		figures += FRAME_FIGURES * model->why.frames[subject] *
			   (model->why.explained[subject] ? model->why.explained[subject] : 1);
	if (model->layout.rows)
		figures += places_in(model) * events * events / LOOKUPS_PER_FIGURE;
	/* The table of each sampled event looks through the sums of all. */
	figures += model->profile.events.len *
		   (model->profile.weights.len + model->profile.chain_weights.len) /
		   LOOKUPS_PER_FIGURE;
	figures += GROUP_FIGURES * model->time.groups.len + SLOW_FIGURES * windows->slow +
		   WAIT_FIGURES * (model->time.waits + windows->slow_waits);
	return figures + figures_of_splits(model) + windows->buckets +
	       TASK_FIGURES_EACH * model->tasks.threads.len +
	       (model->profile.names.bytes.len + model->frames.texts.bytes.len) /
		       NAME_BYTES_PER_FIGURE;
}

/* `site` is as in struct wait_key, and need not be sound. */
static uint64_t size_of_stack(const struct model *model, uint32_t site)
{
	return site && site <= model->why.sites.len ? model->why.sites.at[site - 1].stack_size : 0;
}

static uint64_t size_of_stacks(const struct model *model, const struct timed_wait *wait)
{
	return size_of_stack(model, wait->key.site) + size_of_stack(model, wait->key.culprit_site);
}

static uint64_t figures_of_account(const struct model *model, const struct time_account *account)
{
	uint64_t frames = 0;

	VEC_EACH(wait, account->waits)
		frames += size_of_stacks(model, wait);
	VEC_EACH(wait, account->ongoing)
		frames += size_of_stacks(model, wait);
	return FRAME_FIGURES * frames +
	       EXPORTED_WAIT_FIGURES * (account->waits.len + account->ongoing.len);
}

bool limits_allow_export(const struct model *model)
{
	uint64_t figures = EXPORTED_SLOW_FIGURES * (uint64_t)model->windows.slow;

	/* The waits of threads stand under their name, and again under the run. */
	VEC_EACH(group, model->time.groups)
		figures += 2 * figures_of_account(model, &group->time);
	VEC_EACH(row, model->windows.rows) {
		figures += figures_of_account(model, &row->time);
		VEC_EACH(slow, row->slowest)
			figures += figures_of_account(model, &slow->time);
	}
	return figures <= LIMIT_FIGURES;
}

/* A row's waits are split again for each of its slowest that is shown. */
static uint64_t work_for_waits(const struct model *model, const struct record_time *record)
{
	const uint64_t splits =
		1 + (record->of.owner == TIME_OF_THREADS ? 0 : model->windows.slowest_limit);
	uint64_t work = 0;

	for (size_t i = 0; i < RECORD_ITEMS(record, waits); i++)
		work += SPLIT_WORK * splits + size_of_stack(model, record->waits[i].key.site);
	return work;
}

uint64_t limits_work(const struct model *model, const struct record *record)
{
	const uint64_t own = record->size / sizeof(uint64_t);

	switch (record->type) {
	case RECORD_TASKS:
	case RECORD_TASK_CHANGES:
		return own + model->tasks.threads.len;
	case RECORD_LATE_NAME:
		return own + model->why.awaited.len;
	case RECORD_ROW:
		return own + model->events.len;
	case RECORD_TIME:
		return own + (record->size < sizeof(struct record_time)
				      ? 0
				      : work_for_waits(model, (const void *)record));
	case RECORD_READING:
		return own + work_for_splits(model, record) +
		       (model->layout.rows ? model->slots.len * model->events.len : 0);
	default:
		return own;
	}
}

const char *limits_exceeded(const struct model *model, uint64_t work, uint64_t bytes)
{
	if (model->events.len > LIMIT_EVENTS)
		return "too many events";
	if (limits_figures(model) > LIMIT_FIGURES)
		return "tables that would take too much memory";
	if (work > LIMIT_WORK_FREE + LIMIT_WORK_PER_BYTE * bytes)
		return "far more work than its size accounts for";
	return NULL;
}
