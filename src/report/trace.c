/*
 * --format trace: Chrome's trace JSON, with windows as slices and the rates of events as counters.
 */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "report/pass.h"

/* What covers the whole target goes to a process of its own, with an id that no real one has. */
enum {
	TARGET_PID = (1 << 22) + 1,
	TRACK_GATE = TARGET_PID,
	TRACK_NAMED,
	TRACK_REGIONS,
};

/* Slices on one track must nest, and windows of these three sorts may cross each other. */
static const struct {
	int32_t tid;
	const char *name;
} tracks[] = {
	{ TRACK_GATE, "enable to disable" },
	{ TRACK_NAMED, "begin to end" },
	{ TRACK_REGIONS, "regions" },
};

struct trace {
	struct intern threads; /* that have slices: a pid and a tid each */
	uint64_t read_ns;
	VEC(struct count) counts; /* of the reading at read_ns, by cell */
};

/* Viewers count in microseconds. */
static void put_time(struct json *json, const char *key, uint64_t ns)
{
	json_decimal(json, key, number_fixed(ns, 3).text);
}

static struct json *begin(struct report *report, const char *phase, const char *name, int32_t pid,
			  int32_t tid)
{
	struct json *json = &report->json;

	if (!json->depth) {
		json_open(json, NULL, JSON_OBJECT);
		json_open(json, "traceEvents", JSON_ARRAY_OF_LINES);
	}
	json_open(json, NULL, JSON_OBJECT);
	json_text(json, "ph", phase);
	json_text(json, "name", name);
	json_number(json, "pid", (uint32_t)pid);
	json_number(json, "tid", (uint32_t)tid);
	return json;
}

static void write_name(struct report *report, const char *what, int32_t pid, int32_t tid,
		       const char *name)
{
	struct json *json = begin(report, "M", what, pid, tid);

	json_open(json, "args", JSON_OBJECT);
	json_text(json, "name", name);
	json_close(json);
	json_close(json);
}

static void write_slice(struct report *report, const struct record_window *window)
{
	struct intern *threads = &((struct trace *)report->state)->threads;
	const enum window_kind kind = report_window_kind(report, window);
	const int32_t track = kind != WINDOW_CONTROL                     ? TRACK_REGIONS
			      : text_equal(window->name, WINDOW_UNNAMED) ? TRACK_GATE
									 : TRACK_NAMED;
	struct json *json = begin(report, "X", window->name, window->tid ? window->pid : TARGET_PID,
				  window->tid ? window->tid : track);

	if (window->tid && threads->ends.len < TASK_COUNT_ROWS_MAX)
		intern_add(threads, (int32_t[]){ window->pid, window->tid }, 2 * sizeof(int32_t));
	json_text(json, "cat", names_window_kind(&report->model->names, kind));
	put_time(json, "ts", window->start_ns);
	put_time(json, "dur", window->head.time_ns - window->start_ns);
	json_open(json, "args", JSON_OBJECT);
	report_write_values(report, window);
	if (window->head.flags & WINDOW_UNFINISHED)
		json_boolean(json, "(unfinished)", true);
	json_close(json);
	json_close(json);
}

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
	json = begin(report, "C", report_key(report, id), TARGET_PID, TARGET_PID);
	put_time(json, "ts", from_ns);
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
		trace->read_ns >= report->focus->from_ns && now_ns <= report->focus->to_ns;
	size_t cell = 0;

	VEC_RESIZE(trace->counts, RECORD_ITEMS(reading, counts));
	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];
		struct value sum = { 0 };

		for (size_t i = 0; i < event->cells.len; i++, cell++) {
			const struct value value =
				model_interpret(&event->info, count_since(reading->counts[cell],
									  trace->counts.at[cell]));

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

static void take(struct report *report, const struct record *record)
{
	const struct record_window *window = report_window(report, record);

	if (window)
		write_slice(report, window);
	else if (record->type == RECORD_READING && !report_readings_obstacle(report))
		take_reading(report, (const void *)record);
}

static void write_thread_names(struct report *report)
{
	const struct intern *threads = &((struct trace *)report->state)->threads;

	for (uint32_t number = 0; number < threads->ends.len; number++) {
		const struct task *task;
		int32_t ids[2];

		memcpy(ids, intern_key(threads, number), sizeof(ids));
		if ((task = tasks_find(&report->model->tasks, ids[0], ids[1])))
			write_name(report, "thread_name", ids[0], ids[1], task->sample.comm);
	}
}

/* The kernel only sums up syscalls, functions and tracepoints, and may skip some regions. */
static uint64_t count_unlisted(const struct model *model)
{
	uint64_t unlisted = model->lost.windows;

	VEC_EACH(row, model->windows.rows)
		unlisted += row->count + row->unfinished -
			    MIN(row->count + row->unfinished, row->listed);
	return unlisted;
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	struct json *json = &report->json;
	const uint64_t unlisted = count_unlisted(model);
	char title[sizeof(model->run.target) + 128] = "whole target";

	(void)error;
	if (report->flaw)
		TEXT_APPEND(title, " (incomplete recording)");
	if (unlisted)
		TEXT_APPEND(title, " (%s windows of the run have no slice)",
			    number_plain(unlisted).text);
	if (*model->run.target)
		TEXT_APPEND(title, ": %s", model->run.target);
	write_thread_names(report);
	write_name(report, "process_name", TARGET_PID, TARGET_PID, title);
	for (size_t i = 0; i < ARRAY_LEN(tracks); i++)
		write_name(report, "thread_name", TARGET_PID, tracks[i].tid, tracks[i].name);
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

	intern_free(&trace->threads);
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
