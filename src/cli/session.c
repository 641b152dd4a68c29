#include "cli/session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/event_choice.h"
#include "model/losses.h"
#include "output/export/export.h"
#include "output/footer/budget_text.h"
#include "output/summary/summary.h"

int session_open(struct session *session, struct settings *settings, struct error *error)
{
	int code;

	*session = (struct session){ .settings = settings,
				     .view = SHARED_MODEL_INITIALIZER,
				     .changed_fd = -1 };
	/* It is flushed after each batch of records, rather than after each word. */
	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	if (settings->record_path &&
	    (code = recorder_open(&session->recorder, settings->record_path, error)))
		return code;
	code = settings->log_fd >= 0
		       ? outfile_adopt(&session->counts, settings->log_fd, error)
		       : outfile_open(&session->counts,
				      settings->output_path ? settings->output_path : "-",
				      settings->append, stderr, error);
	if (!code && settings->export_path)
		code = outfile_open(&session->export, settings->export_path, false, stdout, error);
	if (!code)
		code = prometheus_file_open(&session->prometheus, settings, error);
	if (code)
		return code;
	session->printer = stat_printer_new(&settings->layout, session->counts.stream);
	self_prepare(&session->origin);
	settings->capture.origin = &session->origin;
	return 0;
}

int session_launch(struct session *session, struct error *error)
{
	int code = capture_open(&session->capture, &session->settings->capture, error);

	if (code == -EBADMSG)
		event_choice_advise_filter(session->settings, error);
	if (code || !(code = capture_start(session->capture, error)))
		return code;
	commands_complain(error);
	return code == -ENOENT   ? EXIT_NOT_FOUND
	       : code == -EAGAIN ? EXIT_OWN_FAILURE
				 : EXIT_CANNOT_RUN;
}

int session_start(struct session *session, struct error *error)
{
	const struct settings *settings = session->settings;
	struct capture *previous = session->capture;
	int code;

	if (previous)
		capture_free(previous);
	session->capture = NULL;
	model_free(&session->model);
	if (settings->capture.compact)
		model_make_compact(&session->model);
	if (settings->run_mode == RUN_LIVE || settings->capture.compact)
		self_keep_small();
	if ((code = session_launch(session, error)))
		return code;
	struct layout_info layout = stat_describe(session->printer);

	if (settings->sample_cpu)
		layout.flags |= LAYOUT_SAMPLE_CPU;
	recorder_begin(&session->recorder, &layout);
	outfile_begin(&session->counts);
	outfile_begin(&session->export);
	if (!previous && settings->output_path && session->counts.stream != stderr &&
	    !settings->quiet)
		stat_print_opening(session->printer, time(NULL));
	return 0;
}

/* Where it shares a stream with CSV or JSON, a warning is a comment. */
static const char *warning_lead(const struct session *session)
{
	const bool comment =
		session->counts.stream == stderr && session->settings->layout.format != STAT_TEXT;

	return comment ? "# evtop: " : "evtop: ";
}

static void warn(const struct session *session, const char *text)
{
	fprintf(stderr, "%s%s\n", warning_lead(session), TEXT_SAFE(text));
}

static bool has_view(const struct session *session)
{
	return session->changed_fd >= 0;
}

static void print_record(struct session *session, const struct record *record)
{
	const struct settings *settings = session->settings;

	if (record->type == RECORD_READING && (record->flags & READING_INTERVAL) &&
	    settings->layout.intervals && !settings->quiet && !session->counts.failure)
		stat_print_interval(session->printer, &session->model);
	if (record->type != RECORD_MESSAGE || has_view(session))
		return;
	const char *text = ((const struct record_message *)(const void *)record)->text;

	/* The recording keeps such a note, and its report shows it. */
	if (settings->quiet && profile_has_note(&session->model.profile, text))
		return;
	if (record->flags & MESSAGE_WARNING)
		warn(session, text);
	else
		fprintf(stderr, "%s\n", TEXT_SAFE(text));
}

/* The log and the recording must not wait for a frame, so they cannot share the view's model. */
static bool needs_own_model(const struct session *session)
{
	return !has_view(session) || session->settings->layout.intervals ||
	       session->recorder.writer;
}

/* A recording leaves out what the model rejects, so it has to be told how much that was. */
static void record_rejections(struct session *session, uint64_t time_ns)
{
	const struct record_lost record = { { sizeof(record), RECORD_LOST, 0, time_ns },
					    losses_of(&session->model) };

	recorder_add(&session->recorder, &record.head);
}

/* Task counts belong to the next reading, and only some readings are the view's. */
static bool shows_at_once(const struct record *record)
{
	return record->type == RECORD_READING ? record->flags & READING_REFRESH
					      : record->type != RECORD_TASK_COUNTS;
}

void session_take(struct session *session, const byte_list *batch)
{
	const bool own_model = needs_own_model(session);
	bool changed = false;

	for (size_t at = 0; at < batch->len;) {
		const struct record *record = (const void *)(batch->at + at);

		if (own_model && !model_apply(&session->model, record)) {
			if (record->type == RECORD_END && session->model.rejected_records)
				record_rejections(session, record->time_ns);
			recorder_add(&session->recorder, record);
			print_record(session, record);
		}
		changed |= shows_at_once(record);
		at += record->size;
	}
	if (!has_view(session))
		return;
	shared_model_feed(&session->view, batch);
	if (changed)
		eventfd_write(session->changed_fd, 1);
}

void session_take_first(struct session *session)
{
	const byte_list *batch = queue_take(capture_queue(session->capture));

	if (batch)
		session_take(session, batch);
}

/* A run may go on for hours, so a failure is told at once. */
static bool flush_recording(struct session *session)
{
	struct {
		struct record head;
		char text[128];
	} message = { { sizeof(message), RECORD_MESSAGE, MESSAGE_WARNING, 0 }, "" };

	if (session->recording_failed || recorder_flush(&session->recorder))
		return !session->recording_failed;
	session->recording_failed = true;
	TEXT_FORMAT(message.text, "the recording ends here: %s",
		    strerror(writer_failure(session->recorder.writer)));
	session_take(session, &(byte_list){ (void *)&message, sizeof(message), 0 });
	return false;
}

/* The text layout names the signal itself, but only for the last run, and perhaps in a file. */
static void warn_of_death(const struct session *session)
{
	const struct settings *settings = session->settings;
	const struct note death = model_death(&session->model);
	const bool in_footer = settings->layout.format == STAT_TEXT && !settings->quiet &&
			       session->counts.stream == stderr && !settings->layout.repeats;
	char text[sizeof(death.text) + 16];

	TEXT_FORMAT(text, "the command %s", death.text);
	if (death.text[0] && !in_footer)
		warn(session, text);
}

void session_consume(struct session *session)
{
	const bool live = has_view(session);
	bool stopping = false;

	for (const byte_list *batch; (batch = queue_take(capture_queue(session->capture)));) {
		session_take(session, batch);
		const bool recorded = flush_recording(session);
		struct error news;

		if (prometheus_file_update(&session->prometheus, &session->model, &news))
			warn(session, news.cause);
		/* A full disk is no reason to end a command, but a reader that has left is. */
		if (!(outfile_flush(&session->counts) && recorded) && !stopping && !live &&
		    (session->counts.failure == EPIPE || !session->settings->capture.command)) {
			capture_stop(session->capture);
			stopping = true;
		}
		fflush(stderr);
	}
	if (live)
		return;
	stat_add_run(session->printer, &session->model);
	judgements_add_run(&session->judgements, &session->settings->budgets, &session->model);
	warn_of_death(session);
}

void session_leave_view(struct session *session)
{
	model_free(&session->model);
	session->model = shared_model_take(&session->view);
	stat_add_run(session->printer, &session->model);
}

void session_summarize(struct session *session)
{
	const struct settings *settings = session->settings;
	const struct stat_layout *layout = &settings->layout;
	const bool asked_for = settings->output_path || layout->format != STAT_TEXT ||
			       layout->rows != ROWS_TOTAL || layout->full || !isatty(STDERR_FILENO);
	buffer text = { 0 };

	if (settings->quiet || (session->counts.stream == stderr && asked_for))
		return;
	session->summarized = session->counts.stream == stderr;
	/* For the other layouts, warn_of_losses() follows. */
	summary_write(&text, &session->model, layout->format == STAT_TEXT);
	buffer_write(&text, stderr);
	VEC_FREE(text);
}

int session_exit_status(const struct session *session)
{
	const struct end_info *end = &session->model.end;

	if (!session->model.run.pid)
		return 0;
	if (!end->reaped)
		return end->reason == END_SIGNALLED ? EXIT_SIGNAL_BASE + SIGTERM : 0;
	if (!end->signal)
		return end->exit_code;
	return model_death(&session->model).text[0] ? EXIT_SIGNAL_BASE + end->signal : 0;
}

bool session_was_interrupted(const struct session *session)
{
	struct pollfd quit = { .fd = capture_quit_fd(session->capture), .events = POLLIN };

	return poll(&quit, 1, 0) > 0;
}

/* The text layout has these among its notes; perf's CSV and JSON have no place for them. */
static void warn_of_losses(const struct session *session)
{
	loss_list losses = losses_suffered(&session->model);

	VEC_EACH(loss, losses)
		warn(session, loss_describe(loss, LOSS_SENTENCE).text);
	VEC_FREE(losses);
}

/* perf would have refused to run, so no script expects these layouts to come alone. */
static void warn_of_refusals(const struct session *session)
{
	VEC_EACH(event, session->model.events) {
		char text[sizeof(struct note) + EVENT_NAME_SIZE];

		if (!model_is_listed(event) ||
		    (event->info.status != STATUS_DENIED && event->info.source != SOURCE_PROC))
			continue;
		TEXT_FORMAT(text, "%s: %s", event->info.name,
			    model_note(&session->model, event).text);
		warn(session, text);
	}
}

/* A script that reads the rows from standard error would take one more line for a row. */
static void warn_of_omissions(const struct session *session)
{
	const bool causes = session->model.why.asked, windows = session->model.windows.rows.len;
	char text[128];

	if (!(causes || windows) || session->export.stream ||
	    (outfile_is_stderr(&session->counts) && !isatty(STDERR_FILENO)))
		return;
	TEXT_FORMAT(text, "%s has no place for %s; --export-json FILE writes them",
		    session->settings->layout.format == STAT_CSV ? "-x" : "-j",
		    !windows ? "causes"
		    : causes ? "causes and windows"
			     : "windows");
	warn(session, text);
}

void session_print(struct session *session)
{
	const struct settings *settings = session->settings;

	if (!settings->quiet && !session->summarized)
		stat_print_totals(session->printer, &session->model);
	outfile_flush(&session->counts);
	if (settings->layout.format != STAT_TEXT || settings->quiet) {
		warn_of_refusals(session);
		warn_of_losses(session);
	}
	if (settings->layout.format != STAT_TEXT && !settings->quiet)
		warn_of_omissions(session);
	fflush(stderr);
	session->printed = true;
}

/* Standard error says why the status is not 0, wherever the counts have gone. */
static void print_judgements(struct session *session)
{
	const bool in_text =
		session->settings->layout.format == STAT_TEXT && !session->settings->quiet;

	if (in_text && session->judgements.len)
		budget_text_write(session->counts.stream, &session->judgements);
	if (!in_text || (session->judgements.len && !outfile_is_stderr(&session->counts)))
		budget_text_warn(stderr, &session->judgements, warning_lead(session));
}

int session_close(struct session *session, int status, struct error *error)
{
	int prometheus_code, counts_code, export_code, record_code;

	if (session->model.ended && !session->printed)
		session_print(session);
	print_judgements(session);
	if (!status && !judgements_all_held(&session->judgements))
		status = EXIT_BUDGET_BROKEN;
	if (session->model.ended && session->export.stream)
		export_print(export_make_with(&session->model, stat_sum_of_runs(session->printer),
					      &session->judgements),
			     session->export.stream);
	prometheus_code = prometheus_file_close(&session->prometheus, &session->model, error);
	counts_code = outfile_close(&session->counts, error);
	export_code = outfile_close(&session->export, error);
	record_code = recorder_close(&session->recorder, session->settings->quiet, error);
	fflush(stderr);
	if (session->capture)
		capture_free(session->capture);
	if (session->printer)
		stat_printer_free(session->printer);
	VEC_FREE(session->judgements);
	model_free(&session->model);
	if (record_code)
		return record_code;
	return export_code ?: counts_code ?: prometheus_code ?: status;
}
