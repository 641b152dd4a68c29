/* --format jsonl: an object to a line, in the order of the recording. */
#include <inttypes.h>

#include "base/text.h"
#include "model/losses.h"
#include "output/split/split_lines.h"
#include "report/time_json.h"
#include "stream/chain_end.h"

/* Every object has these three, so that a script can sort and split without looking further. */
static struct json *begin(struct report *report, const char *type, uint64_t time_ns, int32_t pid)
{
	struct json *json = &report->json;

	json_open(json, NULL, JSON_OBJECT);
	json_text(json, "type", type);
	json_number(json, "time_ns", time_ns);
	json_number_if(json, "pid", pid >= 0, (uint64_t)pid);
	return json;
}

static void write_reading(struct report *report)
{
	const struct model *model = report->model;
	struct json *json = begin(report, "reading", model->spans[SPAN_RUN].to_ns, -1);

	json_number(json, "open_ns", model->spans[SPAN_RUN].open_to_ns);
	for (int statuses = 0; statuses < 2; statuses++) {
		json_open(json, statuses ? "status" : "values", JSON_OBJECT);
		for (size_t id = 0; id < model->events.len; id++) {
			const struct value value = model_value(&model->events.at[id], SPAN_RUN);

			if (!model_is_listed(&model->events.at[id]))
				continue;
			if (!statuses)
				json_number_if(json, report_key(report, id),
					       status_has_value(value.status), value.number);
			else if (value.status != STATUS_COUNTED)
				json_text(json, report_key(report, id), status_name(value.status));
		}
		json_close(json);
	}
	json_finish(json);
}

static void write_window(struct report *report, const struct record_window *window)
{
	struct json *json =
		begin(report, "window", window->head.time_ns, window->tid ? window->pid : -1);

	json_number_if(json, "tid", window->tid > 0, (uint64_t)window->tid);
	json_text(json, "kind",
		  names_window_kind(&report->model->names, report_window_kind(report, window)));
	json_text(json, "name", window->name);
	json_number(json, "start_ns", window->start_ns);
	json_number(json, "end_ns", window->head.time_ns);
	json_boolean(json, "unfinished", window->head.flags & WINDOW_UNFINISHED);
	json_open(json, "values", JSON_OBJECT);
	report_write_values(report, window);
	json_finish(json);
}

static void put_frame(struct json *json, struct frame_text frame)
{
	json_text(json, "symbol", frame.function);
	json_text(json, "object", frame.path);
	json_boolean(json, "kernel", frame.kernel);
	if (frame.inlined)
		json_boolean(json, "inlined", true);
}

static void put_scopes(struct json *json, const struct profile *profile, uint32_t innermost)
{
	const char *names[SCOPE_DEPTH_MAX];
	size_t depth = 0;

	for (const struct profile_scope *scope = profile_scope(profile, innermost); scope;
	     scope = profile_scope(profile, scope->parent))
		names[depth++] = intern_key(&profile->names, scope->name);
	json_open(json, "windows", JSON_ARRAY);
	while (depth)
		json_text(json, NULL, names[--depth]);
	json_close(json);
}

static void write_sample(struct report *report, const struct record_sample *sample)
{
	const struct profile *profile = &report->model->profile;
	const struct sampled_event *event = &profile->events.at[sample->event];
	const struct frame_table *frames = &report->model->frames;
	const struct frame_numbers stack = frames_stack(frames, sample->stack);
	struct json *json = begin(report, "sample", sample->head.time_ns, sample->pid);
	const unsigned end = sample->head.flags & SAMPLE_CHAIN_END;
	char address[24];

	json_number_if(json, "tid", sample->tid >= 0, (uint64_t)sample->tid);
	json_text(json, "comm", sample->comm);
	json_number_if(json, "cpu", sample->cpu >= 0, (uint64_t)sample->cpu);
	json_text(json, "event", event->name);
	json_number(json, "period", sample->period);
	if (profile_sample_fields(sample))
		json_text(json, "fields", profile_sample_fields(sample));
	/* As a number, most readers of JSON would round it. */
	TEXT_FORMAT(address, "0x%" PRIx64, sample->address);
	json_text(json, "address", address);
	put_frame(json, profile_frame(frames, frames_own(frames, stack)));
	put_scopes(json, profile, sample->scope);
	if (end != CHAIN_UNCHECKED)
		json_text(json, "chain", chain_end_words(end)->key);
	if (event->chains) {
		json_open(json, "stack", JSON_ARRAY);
		for (size_t i = 0; i < stack.len; i++) {
			json_open(json, NULL, JSON_OBJECT);
			put_frame(json, profile_frame(frames, stack.at[i]));
			json_close(json);
		}
		json_close(json);
	}
	json_finish(json);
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
		 record->time_ns >= report->selection->from_ns &&
		 record->time_ns <= report->selection->to_ns)
		write_reading(report);
}

static void write_row(struct report *report, const struct window_row *row)
{
	struct json *json = begin(report, "row", report->model->spans[SPAN_RUN].to_ns, -1);

	json_text(json, "kind", names_window_kind(&report->model->names, row->kind));
	json_text(json, "name", row->name);
	json_number(json, "count", row->count);
	json_number_if(json, "errors", row->has_errors, row->errors);
	json_number(json, "unfinished", row->unfinished);
	json_text(json, "note", window_note(row));
	json_number(json, "listed", row->listed);
	json_number(json, "wall_ns", row->wall_ns.total);
	json_open(json, "values", JSON_OBJECT);
	for (size_t id = 0; id < row->columns.len; id++)
		if (*report_key(report, id) && !row->columns.at[id].absent)
			json_number_if(json, report_key(report, id), window_column(row, id),
				       row->columns.at[id].histogram.total);
	json_close(json);
	if (time_table_is_on(&report->model->time))
		time_json_split(report, time_split_of_row(report->model, row));
	json_finish(json);
	report_spill(report);
}

static void write_slow(struct report *report, const struct window_row *row,
		       const struct slow_instance *slow)
{
	const struct window_instance *instance = &slow->instance;
	struct json *json =
		begin(report, "slow", instance->end_ns, instance->tid ? instance->pid : -1);

	json_number_if(json, "tid", instance->tid > 0, (uint64_t)instance->tid);
	json_text(json, "comm", *slow->comm ? slow->comm : NULL);
	json_text(json, "kind", names_window_kind(&report->model->names, row->kind));
	json_text(json, "name", row->name);
	json_number(json, "rank", (uint64_t)(slow - row->slowest.at) + 1);
	json_number(json, "start_ns", instance->start_ns);
	json_number(json, "end_ns", instance->end_ns);
	json_open(json, "values", JSON_OBJECT);
	for (size_t id = 0; id < instance->values.len; id++) {
		const struct window_value value = window_instance_value(row, instance, id);

		if (*report_key(report, id) && !value.absent && !value.partial)
			json_number_if(json, report_key(report, id), status_has_value(value.status),
				       value.number);
	}
	json_close(json);
	time_json_split(report, time_split_of_instance(report->model, slow));
	json_finish(json);
	report_spill(report);
}

static void write_rows(struct report *report)
{
	const char *window = report->selection->window;

	VEC_EACH(row, report->model->windows.rows) {
		if (window && !text_matches_safe(row->name, window))
			continue;
		if (!report_rows_obstacle(report) && !row->awaited)
			write_row(report, row);
		VEC_EACH(slow, row->slowest)
			if (report_covers_instance(report, &slow->instance))
				write_slow(report, row, slow);
	}
}

static void write_threads(struct report *report, const struct time_group *group)
{
	struct json *json = begin(report, "threads", report->model->spans[SPAN_RUN].to_ns, -1);

	json_text(json, "comm", group->name);
	json_number(json, "count", group->threads);
	json_number(json, "since_ns", report->model->time.since_ns);
	time_json_split(report, time_split_of_group(report->model, NULL, group));
	json_finish(json);
	report_spill(report);
}

/* Returns why some were left out, or NULL. */
static const char *write_splits(struct report *report)
{
	const struct model *model = report->model;
	const char *left_out = NULL;

	if (model->splits.splits.len && selection_has_range(report->selection))
		return "only --format text narrows a split by time";
	VEC_EACH(split, model->splits.splits) {
		struct split_request request = { .span = SPAN_RUN };
		const char *obstacle = report_split_obstacle(report, split, &request.subject);

		if (obstacle) {
			left_out = obstacle;
			continue;
		}
		split_entry_list entries = split_lines_list(model, split, request);

		VEC_EACH(entry, entries) {
			struct json *json =
				begin(report, "split", model->spans[SPAN_RUN].to_ns, -1);

			split_lines_put_json(json, model, split, entry);
			json_finish(json);
			report_spill(report);
		}
		VEC_FREE(entries);
	}
	return left_out;
}

static void put_losses(struct json *json, const struct model *model)
{
	loss_list losses = losses_list(model);

	json_open(json, "lost", JSON_OBJECT);
	VEC_EACH(loss, losses)
		json_number(json, loss->key, loss->count);
	json_close(json);
	json_open(json, "loss_sizes", JSON_OBJECT);
	VEC_EACH(loss, losses) {
		if (!loss->count)
			continue;
		json_open(json, loss->key, JSON_OBJECT);
		json_number_if(json, "size", loss->whole, loss_size(loss));
		json_number_if(json, "of", loss->whole, loss->whole);
		json_text(json, "unit", loss->time_noun ? "ns" : "");
		json_text(json, "text", loss_describe(loss, LOSS_SENTENCE).text);
		json_close(json);
	}
	json_close(json);
	VEC_FREE(losses);
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	const char *no_readings = report_readings_obstacle(report);
	const char *no_rows = report_rows_obstacle(report);
	const bool timed = time_table_is_on(&model->time);
	const char *no_time = timed ? report_time_obstacle(report->selection) : NULL;
	struct json *json;

	(void)error;
	write_rows(report);
	const char *no_splits = write_splits(report);

	/* A window's time is that of its row. */
	VEC_EACH(group, model->time.groups)
		if (timed && !selection_is_narrow(report->selection))
			write_threads(report, group);
	json = begin(report, "end", model->spans[SPAN_RUN].to_ns, -1);
	json_boolean(json, "complete", !report->flaw);
	json_text(json, "target", model->run.target);
	json_open(json, "notes", JSON_ARRAY);
	const char *const notes[] = { report->flaw,       no_readings, no_rows,
				      no_splits,          no_time,     model->time.note,
				      model->profile.note };

	for (size_t i = 0; i < ARRAY_LEN(notes); i++)
		if (notes[i] && *notes[i])
			json_text(json, NULL, notes[i]);
	json_close(json);
	put_losses(json, model);
	json_finish(json);
	return 0;
}

const struct report_format report_jsonl = {
	.name = "jsonl",
	.help = "an object to a line, for each reading, window and sample",
	.take = take,
	.finish = finish,
};
