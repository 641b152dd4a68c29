/* The live view's side of the program: the view runs on this thread, and the model on another. */
#include <errno.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/resources.h"
#include "capture/sample/tracer.h"
#include "cli/commands.h"
#include "cli/live/command_output.h"
#include "cli/live/live_add.h"
#include "cli/live/live_split.h"
#include "cli/live/session_host.h"
#include "cli/options.h"
#include "explain/origin.h"
#include "kernel/engine/engine.h"
#include "kernel/perf/negotiate.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "kernel/split/field_values.h"
#include "prove/findings_thread.h"
#include "ui/host.h"

#define DEFAULT_REFRESH_NS NS_PER_S
#define NO_THREAD "evtop could not start a thread"

struct live {
	struct session session; /* first, so that either is the host's context */
	struct command_output output;
	struct catalog catalog;
	struct findings_thread *findings_thread; /* from the first question on */
	struct tracer *tracer;
	/* The model's thread exists before the command does, and waits to hear whether that runs.
	 */
	pthread_t consumer;
	sem_t decided;
	bool started;
};

static struct session *session_of(void *context)
{
	return &((struct live *)context)->session;
}

static int add_event(void *context, const char *list, struct addition *addition,
		     struct error *error)
{
	const int code = session_host_check_running(context, error);

	return code ? code : live_add_events(session_of(context), list, addition, error);
}

static void remove_event(void *context, size_t id)
{
	live_split_end_event(session_of(context)->capture, id);
	capture_remove_event(session_of(context)->capture, id);
}

static int split_event(void *context, size_t id, struct error *error)
{
	const int code = session_host_check_running(context, error);

	return code ? code : capture_split_event(session_of(context)->capture, id, error);
}

static int ask_why(void *context, struct error *error)
{
	const int code = session_host_check_running(context, error);

	return code ? code : capture_ask_why(session_of(context)->capture, error);
}

static const struct catalog *catalog(void *context)
{
	struct live *live = context;

	if (!live->catalog.entries.len)
		negotiate_catalog(live->session.settings->machine, vendor_catalog_is_useful(),
				  &live->catalog);
	return &live->catalog;
}

static int tracepoint_format(void *context, const char *name, struct tracepoint_format *format,
			     struct error *error)
{
	return field_values_read_format(session_of(context)->settings->machine, name, format,
					error);
}

/* NULL if it cannot start. */
static struct findings_thread *findings_thread_of(void *context)
{
	struct live *live = context;
	const struct settings *settings = live->session.settings;

	if (!live->findings_thread) {
		const struct model *model = shared_model_hold(&session_of(context)->view);
		struct target target = settings->capture.target;
		int32_t command = model->run.pid;

		if (model->ended)
			target.ids = (id_set){ 0 };
		else if (target.ids_kind == IDS_HELD)
			target.ids = (id_set){ .at = &command, .len = command > 0 };
		shared_model_release(&session_of(context)->view);
		live->findings_thread =
			findings_thread_start(settings->machine, &target, live->session.changed_fd);
	}
	return live->findings_thread;
}

static void inquire(void *context, const char *event, bool prove, struct findings *findings)
{
	struct findings_thread *thread = findings_thread_of(context);

	if (thread)
		findings_thread_ask(thread, event, prove, findings);
	else
		findings->obstacle = NO_THREAD;
}

static const struct hook_index *hooks(void *context)
{
	static const struct hook_index unasked = { .why.cause = NO_THREAD };
	struct findings_thread *thread = findings_thread_of(context);

	return thread ? findings_thread_hooks(thread) : &unasked;
}

static void find_siblings(struct trace_request *request)
{
	const struct origin *origin = origin_find(request->event.info.canonical);
	const struct origin_location *location =
		origin ? origin_location(origin, origin_architecture()) : NULL;

	if (!location || !location->tracepoints[0])
		return;
	for (size_t i = 0; i < ARRAY_LEN(request->siblings); i++)
		request->siblings[i] = location->tracepoints[i];
	for (const struct step *step = location->path;
	     step->calls && step->style != PAGE_TRACEPOINT; step++)
		request->hook_first |= step->style == PAGE_HOOK;
}

static int start_trace(void *context, size_t id, const struct event_info *info,
		       const struct task_match *match, struct error *error)
{
	const event_list *typed = &session_of(context)->settings->capture.events;
	struct trace_request request = { .event.info = *info, .match = *match };
	const int code = session_host_check_running(context, error);

	/* Only an event from the command line has more to it than its name: a filter. */
	request.resolved = id < typed->len && text_equal(typed->at[id].info.name, info->name);
	if (request.resolved)
		request.event = typed->at[id];
	else
		TEXT_COPY(request.event.info.cgroup, typed->at[0].info.cgroup);
	find_siblings(&request);
	return code ? code : tracer_start(((struct live *)context)->tracer, &request, error);
}

static void stop_trace(void *context)
{
	tracer_stop(((struct live *)context)->tracer);
}

static void read_trace(void *context, struct trace_status *status, struct trace_log *log)
{
	tracer_read(((struct live *)context)->tracer, status, log);
}

static void *consume(void *context)
{
	struct live *live = context;

	pthread_setname_np(pthread_self(), "evtop-model");
	while (sem_wait(&live->decided))
		;
	if (!live->started)
		return NULL;
	session_consume(&live->session);
	command_output_sync(&live->output);
	eventfd_write(live->session.changed_fd, 1);
	return NULL;
}

static struct ui_host host_of(struct live *live)
{
	struct session *session = &live->session;
	struct ui_host host = session_host(session);

	host.add_event = add_event;
	host.remove_event = remove_event;
	host.split_event = split_event;
	host.ask_why = ask_why;
	host.catalog = catalog;
	host.describe_vendor = vendor_catalog_describe;
	host.tracepoint_format = tracepoint_format;
	host.inquire = inquire;
	host.hooks = hooks;
	host.start_trace = start_trace;
	host.stop_trace = stop_trace;
	host.read_trace = read_trace;
	host.changed_fd = session->changed_fd;
	host.quit_fd = capture_quit_fd(session->capture);
	host.output_fd = live->output.file;
	host.refresh_ns = session->settings->capture.refresh_ns;
	host.has_bpf = !engine_check(&(struct error){ .cause = "" });
	host.is_saved = session->recorder.writer || session->export.stream ||
			session->counts.stream != stderr;
	host.mouse = session->settings->mouse;
	return host;
}

static int show(struct live *live, struct error *error)
{
	struct session *session = &live->session;
	const struct settings *settings = session->settings;
	const struct ui_host host = host_of(live);
	const int code = ui_run(&host, error);

	/* That the view has failed is no reason to cut a command short. */
	if (code && settings->capture.command) {
		fprintf(stderr, "evtop: %s. The command runs on without the view\n", error->cause);
		fflush(stderr);
	} else {
		capture_stop(session->capture);
	}
	pthread_join(live->consumer, NULL);
	session_leave_view(session);
	findings_thread_stop(live->findings_thread);
	command_output_sync(&live->output);
	command_output_print(&live->output);
	session_summarize(session);
	if (session->model.run.pid && !session->model.end.reaped)
		fprintf(stderr, "evtop: %s\n", TEXT_SAFE(session->model.warning));
	return code ? code : session_exit_status(session);
}

static int start_and_show(struct live *live, struct error *error)
{
	struct session *session = &live->session;
	int status;

	sem_init(&live->decided, 0, 0);
	if ((status = pthread_create(&live->consumer, NULL, consume, live)))
		return resources_explain_thread(status, error);
	status = session_start(session, error);
	live->started = !status;
	if (!status)
		session_take_first(session);
	sem_post(&live->decided);
	if (status) {
		pthread_join(live->consumer, NULL);
		return status;
	}
	live->tracer = tracer_new(capture_running_target(session->capture),
				  capture_start_ns(session->capture), session->changed_fd);
	status = show(live, error);
	tracer_free(live->tracer);
	return status;
}

/* -I sets the pace of the log if there is one, and otherwise of the screen. */
static void choose_pace(struct settings *settings, bool logging)
{
	struct capture_options *capture = &settings->capture;

	capture->interactive = true;
	capture->refresh_ns = logging || !capture->interval_ns
				      ? DEFAULT_REFRESH_NS
				      : MAX(capture->interval_ns, FASTEST_REFRESH_NS);
	if (logging)
		return;
	settings->layout.intervals = false;
	if (!capture->interval_count)
		capture->interval_ns = 0;
}

static int run_on_terminal(struct settings *settings, struct error *error)
{
	const bool logging = (settings->output_path && !text_equal(settings->output_path, "-")) ||
			     settings->log_fd >= 0;
	struct live live = { .output = COMMAND_OUTPUT_CLOSED };
	struct session *session = &live.session;
	int status;

	settings->for_screen = !logging;
	if ((status = settings_complete(settings, error)) || (status = ui_check_terminal(error)))
		return status;
	choose_pace(settings, logging);
	status = session_open(session, settings, error);
	ui_block_signals();
	session->changed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!status && session->changed_fd < 0)
		status = error_from_errno(error, "cannot set up the live view");
	if (!status && settings->capture.command)
		status = command_output_open(&live.output, error);
	settings->capture.output_fd = live.output.pipe;
	if (!status)
		status = start_and_show(&live, error);
	status = session_close(session, status, error);
	file_close(&session->changed_fd);
	command_output_close(&live.output);
	catalog_free(&live.catalog);
	return status;
}

static int run_without_terminal(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;

	/* With nothing to end it, the run would print nothing until it was interrupted. */
	if (!capture->command && !capture->interval_ns && !capture->timeout_ns && !settings->pids &&
	    !settings->tids)
		capture->interval_ns = DEFAULT_REFRESH_NS;
	settings->layout.summary |= settings->layout.format == STAT_TEXT;
	return command_stat_run(settings, error);
}

static int run(void *request, struct error *error)
{
	return ui_has_terminal() ? run_on_terminal(request, error)
				 : run_without_terminal(request, error);
}

static void init(void *request)
{
	settings_init(request, RUN_LIVE);
}

const struct command command_live = {
	.syntax = OPTIONS_SYNTAX("", RUN_LIVE),
	.usage = "[OPTIONS] [-- COMMAND...]",
	.summary = "the live view; ? there lists its keys",
	.description = "evtop: a top for kernel events\n",
	.request_size = sizeof(struct settings),
	.init = init,
	.run = run,
	.free = settings_free,
};
