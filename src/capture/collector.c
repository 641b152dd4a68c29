#include "capture/collector.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/ending.h"
#include "capture/readings.h"
#include "capture/sources.h"

#define FIRST_REFRESH_NS (100 * NS_PER_MS) /* so that the first screen is not empty for long */

static void on_control(void *context, struct loop_entry *entry)
{
	struct collector *collector = context;
	struct control *control = entry->fd == collector->markers.channel.fd ? &collector->markers
									     : &collector->control;
	const bool at_end = !control_serve(control);

	/* With no writer it would be ready for ever, but a fifo may get another. */
	if (at_end != control->at_end)
		loop_modify(&collector->loop, entry, at_end ? EPOLLIN | EPOLLET : EPOLLIN);
	control->at_end = at_end;
	collector->loop.expecting = !at_end;
	if (control->stop)
		ending_begin(collector, END_REQUESTED, SIGTERM);
}

static void on_interval(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;

	collector->missed_intervals += timer->expirations - 1;
	if (++collector->intervals == collector->options->interval_count)
		ending_begin(collector, END_REQUESTED, SIGTERM);
	else
		readings_take(collector, READING_INTERVAL);
}

static void set_refresh(struct collector *collector, uint64_t first_ns, uint64_t period_ns)
{
	collector->refresh_ns = period_ns;
	loop_schedule(collector->refresh, first_ns, period_ns);
}

static bool has_view(const struct capture_options *options)
{
	return options->interactive || options->secondary;
}

/* With no view to set the pace, a recording starts finely, so that a short run has many steps. */
static void pace_recording(struct collector *collector, uint64_t now_ns)
{
	const uint64_t period_ns = now_ns < 6 * NS_PER_S    ? 50 * NS_PER_MS
				   : now_ns < 30 * NS_PER_S ? 250 * NS_PER_MS
							    : collector->options->refresh_ns;

	if (period_ns != collector->refresh_ns)
		set_refresh(collector,
			    collector->stream.start_ns + (now_ns / period_ns + 1) * period_ns,
			    period_ns);
}

static void on_refresh(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;

	(void)timer;
	readings_take(collector, READING_REFRESH);
	if (!has_view(collector->options))
		pace_recording(collector, collector->accumulator.read_ns);
}

static void on_extra_reading(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;

	(void)timer;
	if (collector->refresh_ns > collector->options->longest_gap_ns)
		readings_take(collector, 0);
}

static void start_intervals(const struct collector *collector, uint64_t from_ns)
{
	const uint64_t interval_ns = collector->options->interval_ns;

	loop_schedule(collector->interval, collector->stream.start_ns + from_ns + interval_ns,
		      interval_ns);
}

static void on_delay(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;

	(void)timer;
	gate_enable(&collector->gate, NULL, collector->control.channel.fd >= 0);
	readings_end_delay(collector);
	stream_say(&collector->stream, 0, "Events enabled");
	if (collector->interval)
		start_intervals(collector, collector->accumulator.read_ns);
}

static void on_cpu_news(void *context, struct loop_entry *entry)
{
	struct collector *collector = context;
	id_set returned = cpu_watch_returned(&collector->cpu_watch);

	(void)entry;
	if (returned.len && collector->phase == PHASE_COUNTING) {
		VEC_EACH(cpu, returned)
			SOURCE_CALL(collector->sources, add_cpu, *cpu);
		/* perf's counters say so in their notes. */
		if (collector->accumulator.engine)
			stream_say(&collector->stream, MESSAGE_WARNING,
				   "%zu CPU%s returned from being offline or suspended; "
				   "events of the first moments there may be missing",
				   returned.len, returned.len == 1 ? "" : "s");
	}
	VEC_FREE(returned);
}

void collector_add_set(struct collector *collector, struct counter_set *set, bool on)
{
	accumulator_add(&collector->accumulator, set, on);
	sources_add(collector, &set->source);
}

static void change_events(struct collector *collector, const struct request *request)
{
	struct accumulator *accumulator = &collector->accumulator;

	accumulator_read(accumulator);
	if (request->set) {
		/* First, since it takes longer, so that task counts and the total start together.
		 */
		if (accumulator->engine)
			engine_add_events(accumulator->engine, &request->set->events,
					  accumulator->entries.len);
		counter_set_read(request->set, &collector->launch, accumulator->read_ns);
		collector_add_set(collector, request->set, accumulator_is_on(accumulator));
	} else if (request->number < accumulator->entries.len) {
		accumulator_remove(accumulator, request->number);
		if (accumulator->engine)
			engine_remove_event(accumulator->engine, request->number);
	}
	accumulator_tell(accumulator);
	gate_tell(&collector->gate);
}

static void add_source(struct collector *collector, struct source *source)
{
	if (collector->phase != PHASE_COUNTING) {
		sources_free(source);
		return;
	}
	sources_add(collector, source);
	gate_tell_sources(&collector->gate);
}

static void on_request(void *context, struct loop_entry *entry)
{
	struct collector *collector = context;
	struct request request;

	if (read(entry->fd, &request, sizeof(request)) != sizeof(request))
		return;
	if (request.type == REQUEST_LEAVE)
		collector->phase = PHASE_LEFT;
	else if (request.type == REQUEST_STOP)
		ending_begin(collector, END_REQUESTED, SIGTERM);
	else if (request.type == REQUEST_SOURCE)
		add_source(collector, request.source);
	else if (collector->phase != PHASE_COUNTING)
		counter_set_free(request.set);
	else if (request.type == REQUEST_END_SPLIT)
		SOURCE_CALL(collector->sources, end_split, request.number);
	else if (request.type == REQUEST_REFRESH)
		set_refresh(collector, clock_now() + request.number, request.number);
	else if (request.type != REQUEST_TOGGLE)
		change_events(collector, &request);
	else if (accumulator_is_on(&collector->accumulator))
		gate_disable(&collector->gate, NULL);
	else
		gate_enable(&collector->gate, NULL, true);
}

static void watch_cpus(struct collector *collector)
{
	cpu_watch_open(&collector->cpu_watch);
	for (size_t i = 0; i < CPU_WATCH_FDS; i++)
		if (collector->cpu_watch.fds[i] >= 0)
			loop_watch(&collector->loop, collector->cpu_watch.fds[i], false,
				   on_cpu_news);
}

int collector_prepare(struct collector *collector, struct error *error)
{
	const struct capture_options *options = collector->options;
	struct loop *loop = &collector->loop;

	if (collector->control.channel.fd >= 0)
		loop_watch(loop, collector->control.channel.fd, false, on_control);
	if (collector->markers.channel.fd >= 0)
		loop_watch(loop, collector->markers.channel.fd, false, on_control);
	if (options->delay_ns)
		collector->delay = loop_timer(loop, on_delay);
	if (options->interval_ns)
		collector->interval = loop_timer(loop, on_interval);
	if (options->refresh_ns)
		collector->refresh = loop_timer(loop, on_refresh);
	if (options->longest_gap_ns && options->interactive)
		collector->extra_reading = loop_timer(loop, on_extra_reading);
	loop_watch(loop, collector->requests[0], false, on_request);
	ending_prepare(collector);
	if (collector->accumulator.engine || collector->target.ids_kind == IDS_CPUS)
		watch_cpus(collector);
	return collector_check_loop(collector, error);
}

int collector_check_loop(const struct collector *collector, struct error *error)
{
	errno = collector->loop.failure;
	return errno ? error_from_errno(error, "cannot set up the collector") : 0;
}

/* Every timer counts from the run's start, so a late tick does not move the next. */
static void start_timers(struct collector *collector)
{
	const struct capture_options *options = collector->options;
	const uint64_t start_ns = collector->stream.start_ns;

	if (collector->delay)
		loop_schedule(collector->delay, start_ns + options->delay_ns, 0);
	else if (collector->interval)
		start_intervals(collector, 0);
	if (collector->refresh && !has_view(options))
		pace_recording(collector, 0);
	else if (collector->refresh)
		set_refresh(collector, start_ns + MIN(options->refresh_ns, FIRST_REFRESH_NS),
			    options->refresh_ns);
	if (collector->extra_reading)
		loop_schedule(collector->extra_reading, start_ns + options->longest_gap_ns,
			      options->longest_gap_ns);
	ending_start(collector);
}

void *collector_run(void *context)
{
	struct collector *collector = context;

	start_timers(collector);
	while (collector->phase != PHASE_LEFT)
		loop_turn(&collector->loop);
	return NULL;
}
