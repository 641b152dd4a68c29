#include "capture/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/capture_private.h"
#include "capture/control/calibrate.h"
#include "capture/count/engine_counts.h"
#include "capture/ending.h"
#include "capture/resources.h"
#include "capture/sources.h"
#include "event/builtin.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/fallback.h"
#include "stream/stack_table.h"

enum {
	/* Over a minute of 1 ms readings of eight events, or 100,000 windows. */
	QUEUE_LIMIT = 32 << 20,
	FRAME_TEXT_LIMIT = 64 << 20,
};

static void tell_clock(const struct stream *stream)
{
	struct record_clock record = { { .type = RECORD_CLOCK }, stream->start_ns };

	stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
}

static void tell_machine(const struct stream *stream)
{
	struct record_machine record = { .head.type = RECORD_MACHINE };
	id_set online = cpu_online();
	struct utsname system;

	uname(&system);
	TEXT_COPY(record.machine.kernel, system.release);
	TEXT_COPY(record.machine.architecture, system.machine);
	cpu_model(record.machine.cpu, sizeof(record.machine.cpu));
	record.machine.cpus = online.len;
	VEC_FREE(online);
	stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
}

static void tell_run(const struct collector *collector)
{
	const struct capture_options *options = collector->options;
	struct record_slowest_limit limit = { { .type = RECORD_SLOWEST_LIMIT }, options->slowest };
	struct record_run record = {
		.head.type = RECORD_RUN,
		.run = {
			.started = time(NULL),
			.pid = collector->launch.pid,
			.kind = (uint8_t)options->kind,
			.controlled = options->channel.kind != CHANNEL_NONE,
			.narrowed = count_mode_is_narrowed(options->mode),
			.by_task = options->task_counts && collector->accumulator.engine,
		},
	};

	TEXT_COPY(record.run.target, options->target_text);
	stream_put(&collector->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	if (options->slowest)
		stream_put(&collector->stream, QUEUE_ESSENTIAL, &limit.head, sizeof(limit), NULL,
			   0);
}

static int hold_command(struct collector *collector, struct error *error)
{
	const struct capture_options *options = collector->options;
	struct launch_plan plan = { .argv = options->command,
				    .origin = options->origin,
				    .user = options->user,
				    .output_fd = options->output_fd,
				    .unattended = options->unattended };
	int code = channel_open(&collector->control.channel, &options->channel, &plan, error);

	if (!code && options->mode == COUNT_BY_PERF_IN_REGIONS)
		code = channel_open(&collector->markers.channel,
				    &(struct channel_spec){ .kind = CHANNEL_MARKERS }, &plan,
				    error);
	else if (options->plan.regions.len)
		*VEC_PUSH(plan.environment) = alloc_string("EVTOP_REGIONS=1");
	if (options->user)
		user_announce(options->user, &plan.environment);
	if (!code && options->command)
		code = launch_prepare(&collector->launch, &plan, error);
	channel_hand_over(&collector->control.channel);
	channel_hand_over(&collector->markers.channel);
	name_list_free(&plan.environment);
	VEC_FREE(plan.passed);
	if (!code && options->kind == TARGET_COMMAND)
		ids_add(&collector->target.ids, collector->launch.pid);
	return code;
}

static int open_engine(struct collector *collector, struct error *error)
{
	const struct capture_options *options = collector->options;
	const bool needed = count_mode_is_by_engine(options->mode);
	const struct engine_request request = {
		.events = &options->events,
		.target = &collector->target,
		.plan = &options->plan,
		.stream = &collector->stream,
		.splits = &options->splits,
		.sampled = options->sampling.on && options->sampling.event < options->events.len
				   ? &options->events.at[options->sampling.event]
				   : NULL,
		.every_event = needed,
		.sites = sources_need_sites(options),
		.task_counts = options->task_counts,
		.later_events = options->interactive && !needed,
		.causes = options->why || options->interactive,
		.slowest = options->slowest,
		.compact = options->compact,
		.tags = options->mode == COUNT_BY_ENGINE_IN_WINDOWS && options->sampling.on,
	};

	if (!needed && options->mode != COUNT_BY_PERF_BESIDE_ENGINE)
		return 0;
	int code = engine_open(&collector->accumulator.engine, &request, error);

	if (needed || !code || options->splits.len)
		return code;
	/* The view can do without the engine, but whoever asked why should hear of a limit. */
	code = resources_explain(options, code, error);
	return options->why && (code == -EMFILE || code == -ENOMEM) ? code : 0;
}

int capture_open_set(struct capture *capture, const event_list *events, const struct target *target,
		     struct counter_set **set, struct error *error)
{
	const int code = counter_set_open(set, events, target, error);

	if (code)
		return code;
	for (size_t i = 0; i < (*set)->events.len; i++)
		*VEC_PUSH(capture->events) = i < events->len ? events->at[i] : (*set)->events.at[i];
	VEC_EACH(event, (*set)->events)
		if (event->info.kind == EVENT_TOOL && event->attr.config != TOOL_DURATION &&
		    !capture->collector.launch.pid)
			event_mark(event, STATUS_UNSUPPORTED,
				   "it is a launched command's, and there is none");
	return 0;
}

/* They would stop at the exec, and pass for a count of 0. */
static void mark_unfollowable(struct counter_set *set)
{
	VEC_EACH(event, set->events)
		if (status_has_value(event->info.status) && event->info.kind != EVENT_TOOL &&
		    event->info.source != SOURCE_PROC)
			event_mark(event, STATUS_DENIED,
				   "the kernel stops counting a program that gains rights (setuid, "
				   "setgid, capabilities) or may not be read. Run evtop with those "
				   "rights, as in: sudo evtop");
}

/* The first process of a server often does nothing but wait for its workers. */
static void warn_of_children(const struct collector *collector)
{
	const id_set *named = &collector->target.ids;
	id_set others = *named;

	VEC_UNSHARE(others);
	procfs_descendants(&others);
	VEC_EACH(pid, *named)
		ids_remove(&others, *pid);
	if (others.len)
		stream_say(&collector->stream, MESSAGE_WARNING,
			   "-p leaves out the children that are already running: %zu, such as %d%s",
			   others.len, others.at[0],
			   collector->options->interactive ? "" : ". Add --children to count them");
	VEC_FREE(others);
}

static int open_counters(struct capture *capture, struct error *error)
{
	struct collector *collector = &capture->collector;
	const struct capture_options *options = collector->options;
	struct counter_set *set;
	event_list events = engine_counts_divide(collector->accumulator.engine, &options->events,
						 &collector->target, options->mode);
	const int code = capture_open_set(capture, &events, &collector->target, &set, error);

	VEC_FREE(events);
	if (code)
		return code;
	if (options->kind == TARGET_COMMAND && options->program.escapes_perf)
		mark_unfollowable(set);
	tell_run(collector);
	tell_machine(&collector->stream);
	collector_add_set(collector, set, !options->closed);
	accumulator_tell(&collector->accumulator);
	/* Figures from /proc do cover them. */
	if (options->kind == TARGET_PROCESSES && collector->target.ids_kind != IDS_TREE &&
	    collector->target.inherit && !task_match_is_set(&options->target.match) &&
	    !fallback_needs(&set->events, SOURCE_PROC))
		warn_of_children(collector);
	if (options->task_counts && collector->accumulator.engine &&
	    (options->kind == TARGET_PROCESSES || options->kind == TARGET_THREADS))
		engine_tell_threads(collector->accumulator.engine, &collector->target);
	if ((options->channel.kind != CHANNEL_NONE || options->mode == COUNT_BY_PERF_IN_REGIONS) &&
	    options->mode != COUNT_BY_ENGINE_IN_WINDOWS)
		calibrate(&options->events, options->why && !collector->accumulator.engine,
			  &collector->stream);
	return 0;
}

static void *run_collector(void *context)
{
	struct capture *capture = context;

	ending_await_setup(&capture->collector, &capture->decided);
	return capture->started ? collector_run(&capture->collector) : NULL;
}

static int start_thread(struct capture *capture, struct error *error)
{
	sem_init(&capture->decided, 0, 0);
	const int failure = pthread_create(&capture->thread, NULL, run_collector, capture);

	capture->has_thread = !failure;
	return failure ? resources_explain_thread(failure, error) : 0;
}

int capture_open(struct capture **opened, const struct capture_options *options,
		 struct error *error)
{
	struct capture *capture = alloc_array(1, sizeof(*capture));
	struct collector *collector = &capture->collector;
	int code;

	collector->options = options;
	collector->target = options->target;
	VEC_UNSHARE(collector->target.ids);
	collector->stream.queue = queue_new(QUEUE_LIMIT);
	collector->stream.stacks = stack_table_new(FRAME_TEXT_LIMIT);
	collector->stream.tally = &collector->tally;
	collector->accumulator.stream = &collector->stream;
	collector->accumulator.mode = options->mode;
	collector->accumulator.launch = &collector->launch;
	collector->gate.accumulator = &collector->accumulator;
	collector->gate.sources = &collector->sources;
	collector->gate.shown = options->refresh_ns != 0;
	collector->control.gate = &collector->gate;
	collector->regions =
		(struct regions){ .gate = &collector->gate, .globs = &options->plan.regions };
	collector->markers = (struct control){ .channel = CHANNEL_CLOSED,
					       .gate = &collector->gate,
					       .regions = &collector->regions };
	collector->requests[0] = collector->requests[1] = -1;
	/* First, so that the command's ends of the channel get the low numbers that sh can use. */
	code = hold_command(collector, error);
	if (collector->target.ids_kind == IDS_TREE)
		procfs_descendants(&collector->target.ids);
	if (!code && target_is_filtered(&collector->target) &&
	    !count_mode_is_by_engine(options->mode))
		code = target_match_once(&collector->target, error);
	if (!code)
		code = target_check_passing_on(&collector->target, error);
	collector->target.named_ns = clock_since_boot();
	loop_open(&collector->loop, collector);
	collector->quit_fd = eventfd(0, EFD_CLOEXEC);
	if (!code && (collector->quit_fd < 0 || pipe2(collector->requests, O_CLOEXEC) < 0))
		code = error_from_errno(error, "cannot set up the collector");
	if (code || (code = start_thread(capture, error)) ||
	    (code = open_engine(collector, error)) ||
	    (code = collector_prepare(collector, error)) ||
	    (code = open_counters(capture, error)) || (code = sources_open(collector, error)) ||
	    (code = resources_check(options, error))) {
		capture_free(capture);
		return resources_explain(options, code, error);
	}
	capture->asked_why = options->why;
	*opened = capture;
	return 0;
}

int capture_start(struct capture *capture, struct error *error)
{
	struct collector *collector = &capture->collector;
	const struct capture_options *options = collector->options;
	int code;

	accumulator_restart(&collector->accumulator);
	collector->stream.start_ns = clock_now();
	accumulator_sync_engine(&collector->accumulator);
	tell_clock(&collector->stream);
	if (!options->closed)
		gate_start_open(&collector->gate, options->channel.kind != CHANNEL_NONE);
	else
		stream_say(&collector->stream, 0, "Events disabled");
	gate_tell(&collector->gate);
	if (options->command &&
	    (code = launch_release(&collector->launch, options->command[0], error)))
		return code;
	sources_start(collector);
	capture->started = true;
	sem_post(&capture->decided);
	return 0;
}

void capture_leave(struct capture *capture)
{
	if (!capture->has_thread)
		return;
	if (capture->started)
		capture_post(capture, (struct request){ .type = REQUEST_LEAVE });
	else
		sem_post(&capture->decided);
	pthread_join(capture->thread, NULL);
	capture->has_thread = false;
}

void capture_free(struct capture *capture)
{
	struct collector *collector = &capture->collector;

	capture_leave(capture);
	sources_free(collector->sources);
	launch_cancel(&collector->launch);
	loop_close(&collector->loop);
	cpu_watch_close(&collector->cpu_watch);
	channel_close(&collector->control.channel);
	channel_close(&collector->markers.channel);
	regions_free(&collector->regions);
	file_close(&collector->requests[0]);
	file_close(&collector->requests[1]);
	file_close(&collector->quit_fd);
	gate_free(&collector->gate);
	accumulator_free(&collector->accumulator);
	queue_free(collector->stream.queue);
	stack_table_free(collector->stream.stacks);
	VEC_FREE(collector->target.ids);
	VEC_FREE(collector->polled);
	VEC_FREE(capture->events);
	VEC_EACH(plan, capture->late_splits) {
		split_plan_free(*plan);
		free(*plan);
	}
	VEC_FREE(capture->late_splits);
	free(capture);
}

struct queue *capture_queue(const struct capture *capture)
{
	return capture->collector.stream.queue;
}

int capture_quit_fd(const struct capture *capture)
{
	return capture->collector.quit_fd;
}

/* A launched command is long past its exec, and may have children by now. */
struct target capture_running_target(const struct capture *capture)
{
	struct target target = capture->collector.target;

	if (target.ids_kind == IDS_HELD)
		target.ids_kind = target.inherit ? IDS_TREE : IDS_THREADS;
	return target;
}

uint64_t capture_start_ns(const struct capture *capture)
{
	return capture->collector.stream.start_ns;
}
