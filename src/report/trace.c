/*
 * --format trace: Chrome's trace JSON, with windows as slices and the rates of events as counters.
 * The samples of the events that -e names are instants.
 */
#include <sys/param.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "report/trace_event.h"
#include "report/trace_slices.h"

struct trace {
	struct trace_slices slices;
	uint64_t read_ns;
	VEC(struct count) counts; /* of the reading at read_ns, by cell */
};

/* A counter holds its value until the next, so the rate goes at the start of its stretch. */
static void write_counter(struct report *report, size_t id, struct value value, uint64_t to_ns)
{
	const struct trace *trace = report->state;
	const struct model_event *event = &report->model->events.at[id];
	const uint64_t from_ns = MAX(trace->read_ns, event->added_ns);
	struct json *json;
	char rate[64];

	if (!model_is_listed(event) || !status_has_value(value.status) || from_ns >= to_ns)
		return;
	json = trace_event_begin(report, "C", report_key(report, id), TRACE_TARGET_PID,
				 TRACE_TARGET_PID);
	trace_event_time(json, "ts", from_ns);
	TEXT_FORMAT(rate, "%.3f", (double)value.number * NS_PER_S / (double)(to_ns - from_ns));
	json_open(json, "args", JSON_OBJECT);
	json_decimal(json, event->info.nanoseconds ? "ns per second" : "per second", rate);
	json_close(json);
	json_close(json);
}

static void take_reading(struct report *report, const struct record_reading *reading)
{
	const struct model *model = report->model;
	struct trace *trace = report->state;
	const uint64_t now_ns = reading->head.time_ns;
	const bool shown =
		trace->read_ns >= report->selection->from_ns && now_ns <= report->selection->to_ns;
	size_t cell = 0;

	VEC_RESIZE(trace->counts, RECORD_ITEMS(reading, counts));
	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];
		struct value sum = { 0 };

		for (size_t i = 0; i < event->cells.len; i++, cell++) {
			const struct value value = model_between(
				&event->info, trace->counts.at[cell], reading->counts[cell]);

			if (i)
				value_add(&sum, value);
			else
				sum = value;
			trace->counts.at[cell] = reading->counts[cell];
		}
		if (shown)
			write_counter(report, id, sum, now_ns);
	}
	trace->read_ns = now_ns;
}

static void write_sample(struct report *report, const struct record_sample *sample)
{
	const struct model *model = report->model;
	const struct frame_text frame = profile_frame(
		&model->frames,
		frames_own(&model->frames, frames_stack(&model->frames, sample->stack)));
	const char *event = model->profile.events.at[sample->event].name;
	struct json *json = trace_event_begin(report, "i", event, sample->pid, sample->tid);

	json_text(json, "cat", "sample");
	json_text(json, "s", "t");
	trace_event_time(json, "ts", sample->head.time_ns);
	json_open(json, "args", JSON_OBJECT);
	json_text(json, "symbol", frame.function);
	json_text(json, "object", frame.path);
	json_number(json, "period", sample->period);
	if (profile_sample_fields(sample))
		json_text(json, "fields", profile_sample_fields(sample));
	json_close(json);
	json_close(json);
}

static void take(struct report *report, const struct record *record)
{
	/* Samples would dwarf the rest, so they have to be asked for. */
	const struct record_sample *sample =
		report->selection->event ? report_sample(report, record) : NULL;

	if (sample)
		write_sample(report, sample);
	trace_slices_take(&((struct trace *)report->state)->slices, report, record);
	if (record->type == RECORD_READING && !report_readings_obstacle(report))
		take_reading(report, (const void *)record);
}

/* The kernel only sums up syscalls, functions and tracepoints, and may skip some regions. */
static uint64_t count_unlisted(const struct model *model, const struct trace_slices *slices)
{
	uint64_t unlisted = model->lost.windows;

	VEC_EACH(row, model->windows.rows)
		unlisted += row->count + row->unfinished -
			    MIN(row->count + row->unfinished, row->listed);
	return unlisted - MIN(unlisted, slices->only_slow);
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	struct json *json = &report->json;
	struct trace_slices *slices = &((struct trace *)report->state)->slices;
	char title[sizeof(model->run.target) + 128] = "whole target";

	(void)error;
	trace_slices_finish(slices, report);
	const uint64_t unlisted = count_unlisted(model, slices);

	if (report->flaw)
		TEXT_APPEND(title, " (incomplete recording)");
	if (unlisted)
		TEXT_APPEND(title, " (%s windows of the run have no slice)",
			    number_plain(unlisted).text);
	if (*model->run.target)
		TEXT_APPEND(title, ": %s", model->run.target);
	trace_event_name(report, "process_name", TRACE_TARGET_PID, TRACE_TARGET_PID, title);
	trace_slices_name_tracks(report);
	json_close(json);
	json_text(json, "displayTimeUnit", "ns");
	json_open(json, "metadata", JSON_OBJECT);
	json_boolean(json, "complete", !report->flaw);
	json_number(json, "windows_without_slice", unlisted);
	json_text(json, "why_no_counters", report_readings_obstacle(report));
	json_finish(json);
	return 0;
}

static void forget(void *state)
{
	struct trace *trace = state;

	trace_slices_free(&trace->slices);
	VEC_FREE(trace->counts);
}

const struct report_format report_trace = {
	.name = "trace",
	.help = "Chrome trace JSON, for Perfetto",
	.state_size = sizeof(struct trace),
	.take = take,
	.finish = finish,
	.free = forget,
};
