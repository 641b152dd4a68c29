/*
 * The records that tell of windows: those of the control channel, and those that the kernel keeps.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"

enum {
	COLUMN_WORDS = sizeof(struct row_column) / sizeof(uint64_t),
	BUCKET_WORDS = sizeof(struct bucket) / sizeof(uint64_t),
};

/* No run has this many instances, and below it ranks can be computed without overflow. */
#define INSTANCES_MAX (UINT64_MAX / 256)

struct name {
	char text[WINDOW_NAME_SIZE];
};

/* A record's name need not be terminated. */
static struct name name_in(const char *field)
{
	struct name name;

	memcpy(name.text, field, sizeof(name.text));
	TERMINATE(name.text);
	return name;
}

/* Sets *kind, for a number that stands for a kind of window that the kernel keeps. */
static bool is_kept_by_kernel(const struct model *model, uint64_t number, enum window_kind *kind)
{
	return names_find_window_kind(&model->names, number, kind) && *kind != WINDOW_CONTROL;
}

static struct window_value window_value(const struct model_event *event, struct count count,
					uint64_t start_ns)
{
	const struct value value = model_in_window(&event->info, count);

	return (struct window_value){
		.number = value.number,
		.status = value.status,
		.partial = event->added_ns > start_ns || event->info.removed,
		.absent = event->info.removed && event->removed_ns <= start_ns,
	};
}

int apply_gate(struct model *model, const struct record *head)
{
	const struct record_gate *record = (const void *)head;

	if (RECORD_ITEMS(record, counts) != model->events.len)
		return -EBADMSG;
	model->gate = record->gate;
	TERMINATE(model->gate.name);
	for (size_t id = 0; model->gate.depth && id < model->events.len; id++)
		model->events.at[id].in_window = window_value(
			&model->events.at[id], record->counts[id], model->gate.start_ns);
	row_history_follow_gate(model);
	return 0;
}

static struct window_instance instance_in(const struct model *model,
					  const struct record_window *record)
{
	struct window_instance instance = {
		.start_ns = record->start_ns,
		.end_ns = record->head.time_ns,
		.pid = record->pid,
		.tid = record->tid,
		.unfinished = record->head.flags & WINDOW_UNFINISHED,
	};

	VEC_RESIZE(instance.values, RECORD_ITEMS(record, counts));
	for (size_t id = 0; id < instance.values.len; id++)
		instance.values.at[id] =
			window_value(&model->events.at[id], record->counts[id], record->start_ns);
	return instance;
}

int apply_window(struct model *model, const struct record *head)
{
	const struct record_window *record = (const void *)head;
	struct window_instance instance;
	enum window_kind kind;

	if (RECORD_ITEMS(record, counts) != model->events.len || record->start_ns > head->time_ns ||
	    !names_find_window_kind(&model->names, record->kind, &kind) ||
	    (kind != WINDOW_CONTROL && kind < WINDOW_KINDS && kind != WINDOW_REGION))
		return -EBADMSG;
	instance = instance_in(model, record);
	for (size_t id = 0; id < instance.values.len; id++)
		model->events.at[id].in_window = instance.values.at[id];
	TEXT_COPY(model->last_window, name_in(record->name).text);
	windows_add(&model->windows, kind, model->last_window, &instance);
	return 0;
}

int apply_instance(struct model *model, const struct record *head)
{
	const struct record_window *record = (const void *)head;
	struct window_instance instance;
	struct window_row *row;
	enum window_kind kind;

	if (RECORD_ITEMS(record, counts) > model->events.len || record->start_ns > head->time_ns ||
	    !is_kept_by_kernel(model, record->kind, &kind) || record->tid < 0 || record->pid < 0)
		return -EBADMSG;
	row = windows_kernel_row(&model->windows, kind, name_in(record->name).text);
	if (!row)
		return -EBADMSG;
	instance = instance_in(model, record);
	if (head->flags & WINDOW_SLOW) {
		/* It may come before the reading that says that a window has opened. */
		for (size_t id = 0; id < instance.values.len; id++) {
			const struct value value =
				model_ungated(&model->events.at[id], record->counts[id]);

			instance.values.at[id].number = value.number;
			instance.values.at[id].status = value.status;
		}
		windows_offer_slow(&model->windows, row, &instance);
		VEC_FREE(instance.values);
	} else {
		windows_list(&model->windows, row, &instance);
	}
	return 0;
}

/* Laid out as a window from time 0 to head.time_ns. */
int apply_empty_window(struct model *model, const struct record *head)
{
	const struct record_window *record = (const void *)head;
	struct window_cost *cost = &model->windows.costs[WINDOW_CONTROL];

	if (RECORD_ITEMS(record, counts) > model->events.len)
		return -EBADMSG;
	cost->wall_ns = head->time_ns;
	VEC_RESIZE(cost->values, RECORD_ITEMS(record, counts));
	for (size_t id = 0; id < cost->values.len; id++) {
		const struct value value = model_ungated(&model->events.at[id], record->counts[id]);

		cost->values.at[id].value =
			(struct window_value){ .number = value.number, .status = value.status };
	}
	return 0;
}

/* Fills an empty histogram from the buckets that follow the column. */
static bool read_histogram(struct histogram *histogram, const struct row_column *column,
			   uint64_t count)
{
	const struct bucket *buckets = (const void *)(column + 1);
	uint64_t sum = 0;

	if (!count)
		return true;
	if (column->min > column->max)
		return false;
	*histogram = (struct histogram){ .count = count, column->total, column->min, column->max };
	for (size_t i = 0; i < column->buckets; i++) {
		if (buckets[i].count > INSTANCES_MAX - sum || buckets[i].least > buckets[i].most ||
		    (i && buckets[i].most < buckets[i - 1].most))
			return false;
		sum += buckets[i].count;
		/* A bucket may reach past the exact extremes. */
		if (buckets[i].count)
			*VEC_PUSH(histogram->buckets) = (struct bucket){
				MAX(column->min, MIN(buckets[i].least, column->max)),
				MAX(column->min, MIN(buckets[i].most, column->max)),
				buckets[i].count,
			};
	}
	return true;
}

static bool read_column(struct window_row *row, const struct row_column *column, bool first)
{
	struct window_column *to;

	if (first) {
		row->unfinished_ns = column->unfinished;
		return column->event == ROW_WALL_TIME &&
		       read_histogram(&row->wall_ns, column, row->count);
	}
	if (column->event - MEASURE_OF_TIME(0) < TIME_PARTS) {
		const size_t part = column->event - MEASURE_OF_TIME(0);

		row->time.parts[part] = column->total + column->unfinished;
		return !row->part_ns[part].count &&
		       read_histogram(&row->part_ns[part], column, row->count);
	}
	if (column->event == MEASURE_OF_ERRORS) {
		row->has_errors = true;
		row->errors = column->total;
		return row->errors <= row->count;
	}
	if (column->event >= row->columns.len)
		return column->event >= FIRST_MEASURE && column->event != ROW_WALL_TIME;
	to = &row->columns.at[column->event];
	if (!status_has_value(to->status))
		return true;
	if (!to->absent)
		return false;
	to->absent = false;
	to->unfinished = column->unfinished;
	return read_histogram(&to->histogram, column, row->count);
}

/* Fills in the figures of an empty row. */
static bool read_row(struct window_row *row, const struct model *model,
		     const struct record_row *record)
{
	const size_t words = RECORD_ITEMS(record, words);

	row->count = record->count;
	row->unfinished = record->unfinished;
	VEC_RESIZE(row->columns, model->events.len);
	for (size_t id = 0; id < model->events.len; id++) {
		struct window_column *column = &row->columns.at[id];

		column->status = model_ungated(&model->events.at[id], (struct count){ 0 }).status;
		column->absent = status_has_value(column->status);
	}
	for (size_t at = 0; at < words;) {
		const struct row_column *column = (const void *)&record->words[at];

		if (words - at < COLUMN_WORDS ||
		    column->buckets > (words - at - COLUMN_WORDS) / BUCKET_WORDS ||
		    !read_column(row, column, !at))
			return false;
		at += COLUMN_WORDS + BUCKET_WORDS * column->buckets;
	}
	return words && row->count <= INSTANCES_MAX && row->unfinished <= INSTANCES_MAX;
}

static struct percentile typical(const struct histogram *histogram)
{
	if (histogram->buckets.len)
		return histogram_percentile(histogram, 50);
	return (struct percentile){ .value = histogram->count ? histogram->total / histogram->count
							      : 0 };
}

static void set_cost(struct window_cost *cost, const struct window_row *empty)
{
	const struct percentile wall = typical(&empty->wall_ns);

	cost->wall_ns = wall.value;
	cost->wall_step = wall.step;
	cost->values.len = 0;
	VEC_EACH(column, empty->columns) {
		const struct percentile median = typical(&column->histogram);

		*VEC_PUSH(cost->values) = (struct window_cost_value){
			{ .number = median.value,
			  .status = column->status,
			  .absent = column->absent },
			median.step,
		};
	}
}

int apply_row(struct model *model, const struct record *head)
{
	const struct record_row *record = (const void *)head;
	struct window_row figures = { 0 };
	enum window_kind kind;
	bool sound =
		is_kept_by_kernel(model, record->kind, &kind) && read_row(&figures, model, record);

	if (sound && head->flags & ROW_EMPTY) {
		set_cost(&model->windows.costs[kind], &figures);
	} else if (sound) {
		struct window_row *row =
			windows_kernel_row(&model->windows, kind, name_in(record->name).text);

		sound = row != NULL;
		if (row)
			window_replace_figures(&model->windows, row, &figures);
	}
	window_free_figures(&figures);
	return sound ? 0 : -EBADMSG;
}

int apply_row_note(struct model *model, const struct record *head)
{
	const struct record_row_note *record = (const void *)head;
	const struct name name = name_in(record->name);
	struct window_row *row;
	enum window_kind kind;

	if (!names_find_window_kind(&model->names, record->kind, &kind) ||
	    !memchr(record->text, '\0', sizeof(record->text)))
		return -EBADMSG;
	if (!(head->flags & ROW_NOTE_PER_THREAD))
		row = windows_target_row(&model->windows, kind, name.text);
	else if (kind == WINDOW_CONTROL ||
		 !(row = windows_kernel_row(&model->windows, kind, name.text)))
		return -EBADMSG;
	row->note.len = 0;
	VEC_RESIZE(row->note, strlen(record->text) + 1);
	memcpy(row->note.at, record->text, row->note.len);
	return 0;
}
