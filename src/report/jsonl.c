/* --format jsonl: an object to a line, in the order of the recording. */
#include <inttypes.h>

#include "base/text.h"
#include "model/losses.h"
#include "output/json.h"

/* Every object has these three, so that a script can sort and split without looking further. */
static buffer *begin(struct report *report, const char *type, uint64_t time_ns, int32_t pid)
{
	buffer *to = &report->buffer;

	buffer_put(to, "{");
	put_text(to, "type", type);
	put_number(to, "time_ns", time_ns);
	put_number_if(to, "pid", pid >= 0, (uint64_t)pid);
	return to;
}

static void write_reading(struct report *report)
{
	const struct model *model = report->model;
	buffer *to = begin(report, "reading", model->spans[SPAN_RUN].to_ns, -1);

	put_number(to, "open_ns", model->spans[SPAN_RUN].open_to_ns);
	for (int statuses = 0; statuses < 2; statuses++) {
		put_raw(to, statuses ? "status" : "values", "{");
		for (size_t id = 0; id < model->events.len; id++) {
			const struct value value = model_value(&model->events.at[id], SPAN_RUN);

			if (!model_is_listed(&model->events.at[id]))
				continue;
			if (!statuses)
				put_number_if(to, report_key(report, id),
					      status_has_value(value.status), value.number);
			else if (value.status != STATUS_COUNTED)
				put_text(to, report_key(report, id), status_name(value.status));
		}
		buffer_put(to, "}");
	}
	buffer_put(to, "}\n");
}

static void write_window(struct report *report, const struct record_window *window)
{
	buffer *to = begin(report, "window", window->head.time_ns, window->tid ? window->pid : -1);

	put_number_if(to, "tid", window->tid > 0, (uint64_t)window->tid);
	put_text(to, "kind", window_kind_name(window->kind));
	put_text(to, "name", window->name);
	put_number(to, "start_ns", window->start_ns);
	put_number(to, "end_ns", window->head.time_ns);
	put_bool(to, "unfinished", window->head.flags & WINDOW_UNFINISHED);
	put_raw(to, "values", "{");
	put_window_values(report, window);
	buffer_put(to, "}}\n");
}

static void put_frame(buffer *to, struct sampled_frame frame)
{
	put_text(to, "symbol", frame.function);
	put_text(to, "object", frame.path);
	put_bool(to, "kernel", frame.kernel);
}

static void put_scopes(buffer *to, const struct profile *profile, uint32_t innermost)
{
	const char *names[SCOPE_DEPTH_MAX];
	size_t depth = 0;

	for (const struct profile_scope *scope = profile_scope(profile, innermost); scope;
	     scope = profile_scope(profile, scope->parent))
		names[depth++] = intern_key(&profile->names, scope->name);
	put_raw(to, "windows", "[");
	while (depth)
		put_text(to, NULL, names[--depth]);
	buffer_put(to, "]");
}

static void write_sample(struct report *report, const struct record_sample *sample)
{
	const struct profile *profile = &report->model->profile;
	buffer *to = begin(report, "sample", sample->head.time_ns, sample->pid);
	char address[24];

	put_number_if(to, "tid", sample->tid >= 0, (uint64_t)sample->tid);
	put_text(to, "comm", sample->comm);
	put_number_if(to, "cpu", sample->cpu >= 0, (uint64_t)sample->cpu);
	put_text(to, "event", profile->event);
	put_number(to, "period", sample->period);
	/* As a number, most readers of JSON would round it. */
	TEXT_FORMAT(address, "0x%" PRIx64, sample->address);
	put_text(to, "address", address);
	put_frame(to, profile_frame(profile, sample->symbols[0]));
	put_scopes(to, profile, sample->scope);
	if (profile->chains) {
		put_raw(to, "stack", "[");
		for (size_t i = 0; i < sample->depth; i++) {
			put_raw(to, NULL, "{");
			put_frame(to, profile_frame(profile, sample->symbols[i]));
			buffer_put(to, "}");
		}
		buffer_put(to, "]");
	}
	buffer_put(to, "}\n");
}

static void take(struct report *report, const struct record *record)
{
	const struct record_sample *sample = report_sample(report, record);
	const struct record_window *window = report_window(report, record);

	if (sample)
		write_sample(report, sample);
	else if (window)
		write_window(report, window);
	else if (record->type == RECORD_READING && !report_readings_obstacle(report) &&
		 record->time_ns >= report->focus->from_ns &&
		 record->time_ns <= report->focus->to_ns)
		write_reading(report);
}

static void write_row(struct report *report, const struct window_row *row)
{
	buffer *to = begin(report, "row", report->model->spans[SPAN_RUN].to_ns, -1);

	put_text(to, "kind", window_kind_name(row->kind));
	put_text(to, "name", row->name);
	put_number(to, "count", row->count);
	put_number(to, "unfinished", row->unfinished);
	put_number(to, "listed", row->listed);
	put_number(to, "wall_ns", row->wall_ns.total);
	put_raw(to, "values", "{");
	for (size_t id = 0; id < row->columns.len; id++)
		if (*report_key(report, id) && !row->columns.at[id].absent)
			put_number_if(to, report_key(report, id), window_column(row, id),
				      row->columns.at[id].histogram.total);
	buffer_put(to, "}}\n");
	report_spill(report);
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	const char *no_readings = report_readings_obstacle(report);
	const char *no_rows = report_rows_obstacle(report), *window = report->focus->window;
	buffer *to;

	(void)error;
	VEC_EACH(row, model->windows.rows)
		if (!no_rows && !row->awaited && (!window || text_equal(row->name, window)))
			write_row(report, row);
	to = begin(report, "end", model->spans[SPAN_RUN].to_ns, -1);
	put_bool(to, "complete", !report->flaw);
	put_text(to, "target", model->run.target);
	put_raw(to, "notes", "[");
	const char *const notes[] = { report->flaw, no_readings, no_rows, model->profile.note };

	for (size_t i = 0; i < ARRAY_LEN(notes); i++)
		if (notes[i] && *notes[i])
			put_text(to, NULL, notes[i]);
	buffer_put(to, "]");
	put_raw(to, "lost", "{");
	for (size_t kind = 0; kind < LOSS_KINDS; kind++)
		put_number(to, losses_get(&model->lost, kind).key,
			   losses_get(&model->lost, kind).count);
	buffer_put(to, "}}\n");
	return 0;
}

const struct report_format report_jsonl = {
	.name = "jsonl",
	.help = "an object to a line, for each reading, window and sample",
	.take = take,
	.finish = finish,
};
