#include "output/prometheus/time_series.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "model/time/time_split.h"

/*
 * The rest of a state, which has no cause, gets no series: it shrinks when a wait's cause becomes
 * known. Frees the split.
 */
static void add_split(struct exposition *set, const struct model *model, struct time_split split,
		      enum metric_id of_states, enum metric_id of_waits)
{
	for (enum time_part part = 0; part < TIME_PARTS; part++) {
		const size_t before = exposition_push_label(set, "state", time_part_name(part));

		exposition_add(set, of_states, exposition_seconds(split.parts[part]));
		VEC_EACH(line, split.lines)
			if (line->part == part && !line->unexplained)
				exposition_add_with(set, of_waits, "cause",
						    names_cause(&model->names, line->cause),
						    exposition_seconds(line->ns));
		set->labels.len = before;
	}
	time_split_free(&split);
}

/* The length of the duration that the text starts with, as in "1.20 ms of", or 0. */
static size_t measure_duration(const char *text)
{
	static const char *const units[] = { " ns ", " us ", " ms ", " s " };
	const size_t digits = isdigit((unsigned char)*text) ? strspn(text, "0123456789.,") : 0;

	for (size_t i = 0; digits && i < ARRAY_LEN(units); i++)
		if (text_starts_with(text + digits, units[i]))
			return digits + strlen(units[i]) - 1;
	return 0;
}

/* The durations in a note grow with the run, and each new one would be a new series. */
static struct note without_durations(const char *text)
{
	struct note steady = { "" };

	while (*text) {
		const size_t length = measure_duration(text);

		if (length)
			TEXT_APPEND(steady.text, "some time");
		else
			TEXT_APPEND(steady.text, "%c", *text);
		text += length ?: 1;
	}
	return steady;
}

void time_series_add_run(struct exposition *set, const struct model *model)
{
	const struct time_table *time = &model->time;

	if (!time->asked)
		return;
	const size_t before = exposition_push_label(set, "status",
						    time->impossible   ? "unsupported"
						    : time->parts_only ? "states-only"
								       : "counted");

	if (*time->note)
		exposition_push_label(set, "reason", without_durations(time->note).text);
	exposition_add(set, METRIC_TIME_STATUS, exposition_whole(1));
	set->labels.len = before;
	if (time_table_is_on(time))
		add_split(set, model, time_split_of_run(model, NULL), METRIC_THREAD_TIME,
			  METRIC_THREAD_WAITS);
}

void time_series_add_window(struct exposition *set, const struct model *model,
			    const struct window_row *row)
{
	if (time_table_is_on(&model->time))
		add_split(set, model, time_split_of_row(model, row), METRIC_WINDOW_TIME,
			  METRIC_WINDOW_WAITS);
}
