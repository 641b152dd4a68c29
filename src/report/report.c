#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>

#include "base/nearest.h"
#include "base/text.h"
#include "report/pass.h"

enum {
	BUFFER_FULL = 64 << 10,
	CHAINS_PER_CUT_ONE = 20, /* so few leave a flame graph as it should look */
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

const struct event_info *report_sampled_info(const struct report *report,
					     const struct sampled_event *sampled)
{
	VEC_EACH(event, report->model->events)
		if (text_equal(event->info.name, sampled->name))
			return &event->info;
	return NULL;
}

int report_need_samples(const struct report *report, const char *use, struct error *error)
{
	const struct profile *profile = &report->model->profile;

	if (profile->events.len)
		return 0;
	error_describe(error, "'%s' has no samples to %s", report->name, use);
	error_advise(error, "%s", *profile->note ? profile->note : "Record with evtop record -g.");
	return -ENODATA;
}

static void pick_event(struct report *report)
{
	const struct sampled_event *sampled = &report->model->profile.events.at[report->picked.len];
	const char *typed = report->selection->event;
	const struct event_info *info = typed ? report_sampled_info(report, sampled) : NULL;

	*VEC_PUSH(report->picked) = !typed || text_matches_safe(sampled->name, typed) ||
				    !fnmatch(typed, sampled->name, 0) ||
				    (info && event_answers_to(info, typed));
}

static int check_event(const struct report *report, struct error *error)
{
	const struct profile *profile = &report->model->profile;
	struct nearest nearest = { .word = report->selection->event };
	char names[256] = "";

	if (!nearest.word)
		return 0;
	for (size_t i = 0; i < report->picked.len; i++) {
		if (report->picked.at[i])
			return 0;
		nearest_offer(&nearest, profile->events.at[i].name);
		TEXT_APPEND(names, "%s %s", i ? "," : "It has samples of",
			    profile->events.at[i].name);
	}
	TEXT_APPEND(names, "%s", *names ? "." : "It has no samples at all.");
	error_describe(error, "'%s' has no samples of '%s'", report->name, nearest.word);
	nearest_advise(&nearest, error, names);
	return -ENOENT;
}

const struct record_sample *report_sample(const struct report *report, const struct record *record)
{
	const struct record_sample *sample = (const void *)record;
	const struct selection *selection = report->selection;

	if (record->type != RECORD_SAMPLE || !report->picked.at[sample->event] ||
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
		const struct value value = model_in_window(&event->info, window->counts[id]);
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

void report_warn_of_cut_chains(const struct report *report, size_t event)
{
	const struct sampled_event *sampled = &report->model->profile.events.at[event];

	if (!sampled->chains || !sampled->total.samples)
		return;
	struct ranking ranking =
		profile_rank(report->model, (struct profile_query){ .event = event });

	if (ranking_has_many_cut(&ranking) &&
	    ranking_cut_chains(&ranking) > ranking.total.samples / CHAINS_PER_CUT_ONE)
		report_warn(report, "of %s in the whole run, %s", sampled->name,
			    ranking_describe_chains(&ranking).text);
	VEC_FREE(ranking.rows);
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
		if (report->picked.len < model->profile.events.len)
			pick_event(report);
		format->take(report, record);
		report_spill(report);
		if (ferror_unlocked(report->out))
			return error_from_errno(flaw, "cannot write the report");
	}
	/* The record that crossed a limit may have been one more event. */
	while (report->picked.len < model->profile.events.len)
		pick_event(report);
	if (code == -EFBIG)
		model_free(model);
	else if (code == -EBADMSG && model->ended)
		error_describe(flaw, "'%s' has other data after the end of its run", report->name);
	else if (!code && !model->ended)
		reader_describe_cut(report->name, flaw);
	return code;
}

bool report_needs_chains(const struct report_request *request)
{
	return request->style.callers || request->style.callers_of || request->style.with_callees;
}

int report_check(const struct report_request *request, struct error *error)
{
	const char *obstacle = report_time_obstacle(&request->selection);

	if (request->format != &report_text && report_needs_chains(request)) {
		error_describe(error, "--%s does not go with --format %s",
			       request->style.callers_of ? "callers-of"
			       : request->style.callers  ? "callers"
							 : "children",
			       request->format->name);
		error_advise(error, "Leave one of them out.");
		return -EINVAL;
	}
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
		.request = request,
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
	int damage, code = 0;

	model->profile.keeps_chains = report_needs_chains(request);
	damage = read_all(&report, format, reader, model, &flaw);
	report.flaw = model->ended ? NULL : flaw.cause;
	if (!model->readings) {
		code = reader_refuse_empty(request->name, error);
	} else if (!(code = check_window(&report, error)) &&
		   !(code = check_event(&report, error)) &&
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
	VEC_FREE(report.picked);
	return damage ? damage : code;
}
