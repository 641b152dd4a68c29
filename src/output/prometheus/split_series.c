#include "output/prometheus/split_series.h"

#include <ctype.h>

#include "base/text.h"
#include "model/split/split_query.h"

#define SPLIT_UNSEEN "(unseen)"

struct split_writer {
	const struct event_series *events;
	struct exposition *set;
	const struct model *model;
	const struct split *split;
	char label_names[SPLIT_KEYS_MAX][SPLIT_NAME_SIZE + 16];
	enum metric_id sum_metric;
};

/* The prefix keeps a field from taking a name such as `event`, `job` or `le`. */
static void name_labels(struct split_writer *writer)
{
	const size_t size = sizeof(writer->label_names[0]);

	for (size_t key = 0; key < writer->split->info.key_count; key++) {
		char *name = writer->label_names[key];

		text_format(name, size, "by_%s", writer->split->info.keys[key].name);
		text_lower(name);
		for (char *at = name; *at; at++)
			if (!isascii(*at) || !isalnum((unsigned char)*at))
				*at = '_';
		for (size_t earlier = 0; earlier < key; earlier++)
			if (text_equal(name, writer->label_names[earlier]))
				text_append(name, size, "_%zu", key + 1);
	}
}

/* Gives each key its value in `row`, or without a row, `stand_in`. */
static size_t push_keys(const struct split_writer *writer, const struct split_row *row,
			const char *stand_in)
{
	const size_t before = writer->set->labels.len;

	for (size_t key = 0; key < writer->split->info.key_count; key++)
		exposition_push_label(writer->set, writer->label_names[key],
				      row ? split_text(writer->split, row->key.values[key])
					  : stand_in);
	return before;
}

static size_t push_subject(const struct split_writer *writer, size_t subject)
{
	return exposition_push_label(writer->set, "event",
				     split_subject_name(writer->split, subject).text);
}

static void add_count(const struct split_writer *writer, size_t subject, uint64_t count)
{
	const uint32_t event = writer->split->subjects.at[subject].event;

	if (event)
		event_series_add_count(writer->events, writer->set, writer->model, event - 1,
				       METRIC_SPLIT_EVENT, count);
	else
		exposition_add_with(writer->set, METRIC_SPLIT_EVENT, "event",
				    split_subject_name(writer->split, subject).text,
				    exposition_whole(count));
}

/* `row` is NULL for the rest of the subject. */
static void add_figures(const struct split_writer *writer, size_t subject,
			const struct split_row *row, struct split_figures figures)
{
	const struct split *split = writer->split;
	const size_t before = push_keys(writer, row, SPLIT_OTHER);

	add_count(writer, subject, figures.count);
	push_subject(writer, subject);
	if (split->of_syscalls)
		exposition_add(writer->set, METRIC_SPLIT_CALL_TIME,
			       exposition_seconds(figures.sum));
	else if (*split->info.sum)
		exposition_add_with(
			writer->set, writer->sum_metric, "field", split->info.sum,
			(struct exposition_amount){ figures.sum, split->signed_sum ? SCALE_SIGNED
										   : SCALE_WHOLE });
	writer->set->labels.len = before;
}

static bool admit(const struct split_writer *writer, struct intern *admitted,
		  const struct split_row *row)
{
	const size_t before = push_keys(writer, row, NULL);

	push_subject(writer, row->key.subject);
	const bool has_room = exposition_admit(writer->set, admitted, SPLIT_SERIES_ROWS_MAX);

	writer->set->labels.len = before;
	return has_room;
}

/* The lines come largest first, so those get the room that is left. */
static void add_rows(const struct split_writer *writer, struct intern *admitted)
{
	const struct model *model = writer->model;
	struct split_query query =
		split_query_make(model, writer->split, (struct split_request){ .span = SPAN_RUN });

	VEC_EACH(line, query.lines)
		add_figures(writer, line->row->key.subject,
			    admit(writer, admitted, line->row) ? line->row : NULL, line->figures);
	split_query_free(&query);
	VEC_EACH(row, writer->split->rows) {
		const struct split_figures figures =
			split_row_figures(&model->splits, row, SPAN_RUN);

		if (row->key.is_other && figures.count)
			add_figures(writer, row->key.subject, NULL, figures);
	}
}

static void add_unseen(const struct split_writer *writer, size_t subject)
{
	struct split_query query = split_query_make(
		writer->model, writer->split,
		(struct split_request){ .span = SPAN_RUN, .subject = subject + 1 });
	const size_t before = push_keys(writer, NULL, SPLIT_UNSEEN);

	if (query.unseen)
		add_count(writer, subject, query.unseen);
	writer->set->labels.len = before;
	split_query_free(&query);
}

static enum metric_id sum_metric_of(const struct model *model, const struct split *split)
{
	if (split->signed_sum)
		return METRIC_SPLIT_SIGNED_FIELD;
	return split_sums_bytes(model, split) ? METRIC_SPLIT_FIELD_BYTES : METRIC_SPLIT_FIELD;
}

void split_series_add(struct split_series *splits, const struct event_series *events,
		      struct exposition *set, const struct model *model)
{
	VEC_RESIZE(splits->admitted, model->splits.splits.len);
	for (size_t number = 0; number < splits->admitted.len; number++) {
		const struct split *split = &model->splits.splits.at[number];
		struct split_writer writer = { events, set, model, split,
					       .sum_metric = sum_metric_of(model, split) };
		const size_t before =
			exposition_push_label(set, "split", number_plain(number).text);

		name_labels(&writer);
		add_rows(&writer, &splits->admitted.at[number]);
		for (size_t subject = 0; model->ended && subject < split->subjects.len; subject++)
			add_unseen(&writer, subject);
		set->labels.len = before;
	}
}

void split_series_free(struct split_series *splits)
{
	VEC_EACH(admitted, splits->admitted)
		intern_free(admitted);
	VEC_FREE(splits->admitted);
}
