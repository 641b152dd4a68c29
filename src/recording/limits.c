#include "recording/limits.h"

/* What each entry of a table weighs. A figure takes some 200 bytes in the export. */
enum {
	CELL_FIGURES = 4,
	COLUMN_FIGURES = 8,
	TASK_FIGURES_EACH = 8,
	FRAME_FIGURES = 4,
	NAME_BYTES_PER_FIGURE = 64,
	/* Each row of a layout looks through all events for the base of its metric. */
	LOOKUPS_PER_FIGURE = 512,
};

static uint64_t places_in(const struct model *model)
{
	return model->slots.len + model->task_counts.threads.rows.len;
}

uint64_t limits_figures(const struct model *model)
{
	const struct window_table *windows = &model->windows;
	const uint64_t events = model->events.len + 1;
	uint64_t figures =
		events * (CELL_FIGURES * model->slots.len + model->task_counts.threads.rows.len +
			  COLUMN_FIGURES * windows->rows.len + windows->instances);

	for (enum subject subject = 0; subject < SUBJECTS; subject++)
		figures += FRAME_FIGURES * model->why.frames[subject] *
			   (model->why.explained[subject] ? model->why.explained[subject] : 1);
	if (model->layout.rows)
		figures += places_in(model) * events * events / LOOKUPS_PER_FIGURE;
	return figures + windows->buckets + TASK_FIGURES_EACH * model->tasks.threads.len +
	       (model->profile.names.bytes.len + model->frames.texts.bytes.len) /
		       NAME_BYTES_PER_FIGURE;
}

uint64_t limits_work(const struct model *model, const struct record *record)
{
	const uint64_t own = record->size / sizeof(uint64_t);

	switch (record->type) {
	case RECORD_TASKS:
	case RECORD_TASK_CHANGES:
		return own + model->tasks.threads.len;
	case RECORD_ROW:
		return own + model->events.len;
	case RECORD_READING:
		return own + (model->layout.rows ? model->slots.len * model->events.len : 0);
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
