#include <errno.h>
#include <stdarg.h>

#include "base/nearest.h"
#include "base/text.h"
#include "report/pass.h"

enum {
	BUFFER_FULL = 64 << 10
};

extern const struct report_format report_text, report_jsonl, report_folded, report_folded_time,
	report_trace;

static const struct report_format *const formats[] = {
	&report_text,
	&report_jsonl,
	&report_folded,
	&report_trace,
};

const struct report_format *report_format_at(size_t index)
{
	return index < ARRAY_LEN(formats) ? formats[index] : NULL;
}

bool selection_has_range(const struct selection *selection)
{
	return selection->from_ns || selection->to_ns != UINT64_MAX;
}

bool selection_is_narrow(const struct selection *selection)
{
	return selection->window || selection->pid || selection_has_range(selection);
}

static bool covers(const struct selection *selection, int32_t pid, uint64_t from_ns, uint64_t to_ns)
{
	return (!selection->pid || pid == selection->pid) && from_ns >= selection->from_ns &&
	       to_ns <= selection->to_ns;
}

const struct record_sample *report_sample(const struct report *report, const struct record *record)
{
	const struct record_sample *sample = (const void *)record;
	const struct selection *selection = report->selection;

	if (record->type != RECORD_SAMPLE ||
	    !covers(selection, sample->pid, record->time_ns, record->time_ns) ||
	    (selection->window &&
	     !profile_is_inside(&report->model->profile, sample->scope, selection->window)))
		return NULL;
	return sample;
}

static const struct record_window *find_window(const struct report *report,
					       const struct record *record)
{
	const struct record_window *window = (const void *)record;
	const struct selection *selection = report->selection;

	if ((record->type != RECORD_WINDOW && record->type != RECORD_INSTANCE) ||
	    !covers(selection, window->pid, window->start_ns, record->time_ns) ||
	    (selection->window && !text_matches_safe(window->name, selection->window)))
		return NULL;
	return window;
}

static bool is_slow(const struct record *record)
{
	return record->type == RECORD_INSTANCE && record->flags & WINDOW_SLOW;
}

const struct record_window *report_window(const struct report *report, const struct record *record)
{
	return is_slow(record) ? NULL : find_window(report, record);
}

const struct record_window *report_slow_window(const struct report *report,
					       const struct record *record)
{
	return is_slow(record) ? find_window(report, record) : NULL;
}

bool report_covers_instance(const struct report *report, const struct window_instance *instance)
{
	return covers(report->selection, instance->pid, instance->start_ns, instance->end_ns);
}

enum window_kind report_window_kind(const struct report *report, const struct record_window *window)
{
	enum window_kind kind;

	names_find_window_kind(&report->model->names, window->kind, &kind);
	return kind;
}

const char *report_readings_obstacle(const struct report *report)
{
	if (report->selection->window)
		return "readings are not kept by window";
	return report->selection->pid ? "readings cover the whole target, not one process" : NULL;
}

const char *report_rows_obstacle(const struct report *report)
{
	if (report->selection->pid)
		return "the figures of windows are not kept by process";
	if (selection_has_range(report->selection))
		return "the figures of --in windows are kept only for the whole run";
	return NULL;
}

const char *report_time_obstacle(const struct selection *selection)
{
	if (selection->pid)
		return "waits are kept by thread name, not by process";
	return selection_has_range(selection) ? "waits are summed over the whole run" : NULL;
}

const char *report_split_obstacle(const struct report *report, const struct split *split,
				  size_t *subject)
{
	const char *window = report->selection->window;

	*subject = 0;
	if (report->selection->pid)
		return "--pid cannot narrow a split. Record with the key pid, and read the whole report";
	if (!window)
		return NULL;
	for (size_t i = 0; split->of_syscalls && i < split->subjects.len; i++)
		if (text_matches_safe(split_text(split, split->subjects.at[i].name), window))
			*subject = i + 1;
	return *subject
		       ? NULL
		       : "--window narrows a split only to one of its syscalls. Record with the key window, and read the whole report";
}

const char *report_key(struct report *report, size_t id)
{
	while (report->keys.len <= id) {
		const struct key key = export_key(report->model, report->keys.len);

		*VEC_PUSH(report->keys) = key;
	}
	return report->keys.at[id].text;
}

void report_write_values(struct report *report, const struct record_window *window)
{
	for (size_t id = 0; id < RECORD_ITEMS(window, counts); id++) {
		const struct model_event *event = &report->model->events.at[id];
		const struct value value = model_interpret(&event->info, window->counts[id]);
		const char *key = report_key(report, id);
		const bool partial = event->added_ns > window->start_ns || event->info.removed;

		if (*key && !partial)
			json_number_if(&report->json, key, status_has_value(value.status),
				       value.number);
	}
}

void report_warn(const struct report *report, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (report->warnings)
		fprintf(report->warnings, "evtop: %s\n", TEXT_SAFE(text));
}

void report_spill(struct report *report)
{
	if (report->buffer.len >= BUFFER_FULL)
		buffer_write(&report->buffer, report->out);
}

static int check_window(const struct report *report, struct error *error)
{
	const struct profile *profile = &report->model->profile;
	const size_t rows = report->model->windows.rows.len, names = rows + profile->scopes.len;
	struct nearest nearest = { .word = report->selection->window };

	if (!nearest.word)
		return 0;
	/* A window that never closed has samples, but no row. */
	for (size_t i = 0; i < names; i++) {
		const char *name =
			i < rows ? report->model->windows.rows.at[i].name
				 : intern_key(&profile->names, profile->scopes.at[i - rows].name);

		if (text_matches_safe(name, nearest.word))
			return 0;
		nearest_offer(&nearest, name);
	}
	error_describe(error, "'%s' has no window named '%s'", report->name, nearest.word);
	nearest_advise(&nearest, error,
		       names ? "The whole report lists its windows." : "It has no windows at all.");
	return -ENOENT;
}

/* Returns 0 or -errno, with `flaw` saying what ended the reading if the run's end did not. */
static int read_all(struct report *report, const struct report_format *format,
		    struct reader *reader, struct model *model, struct error *flaw)
{
	const struct record *record;
	int code;

	while ((code = reader_next(reader, &record, flaw)) > 0 &&
	       !(code = reader_apply(reader, model, record, flaw))) {
		format->take(report, record);
		report_spill(report);
		if (ferror_unlocked(report->out))
			return error_from_errno(flaw, "cannot write the report");
	}
	if (code == -EFBIG)
		model_free(model);
	else if (code == -EBADMSG && model->ended)
		error_describe(flaw, "'%s' has other data after the end of its run", report->name);
	else if (!code && !model->ended)
		reader_describe_cut(report->name, flaw);
	return code;
}

int report_check(const struct report_request *request, struct error *error)
{
	const char *obstacle = report_time_obstacle(&request->selection);

	if (request->weight == WEIGHT_SAMPLES)
		return 0;
	if (request->format != &report_folded) {
		error_describe(error, "--weight does not go with --format %s",
			       request->format->name);
		error_advise(error, "Use --format folded.");
		return -EINVAL;
	}
	if (!obstacle)
		return 0;
	error_describe(error, "a flame graph of time cannot be narrowed by %s: %s",
		       request->selection.pid ? "--pid" : "--time", obstacle);
	error_advise(error, "%s",
		     request->selection.pid
			     ? "Each line starts with its thread's name, so pick those with grep."
			     : "Mark that part of the run as a window, and use --window.");
	return -EINVAL;
}

int report_run(const struct report_request *request, struct reader *reader, struct model *model,
	       struct error *error)
{
	const struct report_format *format =
		request->weight == WEIGHT_SAMPLES ? request->format : &report_folded_time;
	struct report report = {
		.selection = &request->selection,
		.name = request->name,
		.model = model,
		.state = alloc_array(1, format->state_size),
		.json = { .to = &report.buffer },
		.out = request->out,
		.warnings = request->warnings,
		.weight = request->weight,
	};
	struct error flaw = { "", "" };
	const int damage = read_all(&report, format, reader, model, &flaw);
	int code = 0;

	report.flaw = model->ended ? NULL : flaw.cause;
	if (!model->readings) {
		code = reader_refuse_empty(request->name, error);
	} else if (!(code = check_window(&report, error)) &&
		   !(code = format->finish(&report, error))) {
		buffer_write(&report.buffer, report.out);
	}
	if (damage) {
		*error = flaw;
		if (!code && !error->remedy[0])
			error_advise(error, "Only what comes before that was reported.");
	}
	if (format->free)
		format->free(report.state);
	free(report.state);
	VEC_FREE(report.buffer);
	VEC_FREE(report.keys);
	return damage ? damage : code;
}
