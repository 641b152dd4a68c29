#include "capture/collector.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/ending.h"
#include "capture/readings.h"
#include "kernel/host/cpu.h"

#define SWEEP_NS (250 * NS_PER_MS)         /* between freeings of dead tasks' slots in the engine */
#define FIRST_REFRESH_NS (100 * NS_PER_MS) /* so that the first screen is not empty for long */

static void on_control(void *context, struct loop_source *source)
{
	struct collector *collector = context;
	struct control *control = source->fd == collector->markers.channel.fd ? &collector->markers
									      : &collector->control;
	const bool at_end = !control_serve(control);

	/* With no writer it would be ready for ever, but a fifo may get another. */
	if (at_end != control->at_end)
		loop_modify(&collector->loop, source, at_end ? EPOLLIN | EPOLLET : EPOLLIN);
	control->at_end = at_end;
	collector->loop.expecting = !at_end;
	if (control->stop)
		ending_begin(collector, END_REQUESTED, SIGTERM);
}

static void on_interval(void *context, struct loop_source *timer)
{
	struct collector *collector = context;

	collector->lost.ticks += timer->expirations - 1;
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

static void on_refresh(void *context, struct loop_source *timer)
{
	struct collector *collector = context;
	const struct capture_options *options = collector->options;

	(void)timer;
	readings_take(collector, READING_REFRESH);
	if (!options->interactive) {
		const uint64_t now_ns = collector->accumulator.read_ns;

		pace_recording(collector, now_ns);
		/* Scanning /proc costs far more than a reading, so it thins out at once. */
		if (now_ns < collector->scan_due_ns)
			return;
		collector->scan_due_ns =
			MIN(2 * now_ns, (now_ns / options->refresh_ns + 1) * options->refresh_ns);
	}
	task_scan_poke(collector->task_scan);
}

static void on_pulse(void *context, struct loop_source *timer)
{
	struct collector *collector = context;

	(void)timer;
	if (collector->refresh_ns > collector->options->pulse_ns)
		readings_take(collector, 0);
}

static void on_sweep(void *context, struct loop_source *timer)
{
	struct collector *collector = context;

	(void)timer;
	if (collector->accumulator.engine)
		engine_sweep(collector->accumulator.engine);
}

static void on_sampling(void *context, struct loop_source *timer)
{
	const struct collector *collector = context;

	(void)timer;
	profiler_tick(collector->profiler);
}

static void on_delay(void *context, struct loop_source *timer)
{
	struct collector *collector = context;

	(void)timer;
	gate_enable(&collector->gate, NULL, collector->control.channel.fd >= 0);
	stream_say(&collector->stream, 0, "Events enabled");
}

static void on_ring(void *context, struct loop_source *source)
{
	const struct collector *collector = context;

	(void)source;
	VEC_EACH(set, collector->accumulator.sets)
		switch_records_drain(&(*set)->switches);
}

static void on_device(void *context, struct loop_source *source)
{
	const struct collector *collector = context;
	const int cpu = cpu_read_arrival(source->fd);

	for (size_t i = 0; cpu >= 0 && i < collector->accumulator.sets.len; i++)
		counter_set_welcome_cpu(collector->accumulator.sets.at[i], cpu);
	if (cpu >= 0 && collector->accumulator.engine && collector->phase == PHASE_COUNTING)
		engine_add_cpu(collector->accumulator.engine, cpu);
	if (cpu >= 0)
		profiler_add_cpu(collector->profiler, cpu);
}

void collector_add_set(struct collector *collector, struct counter_set *set, bool on)
{
	accumulator_add(&collector->accumulator, set, on);
	VEC_EACH(ring, set->switches.ring_set.rings.each)
		loop_watch(&collector->loop, ring->fd, false, on_ring);
}

static void change_events(struct collector *collector, const struct request *request)
{
	struct accumulator *accumulator = &collector->accumulator;

	accumulator_read(accumulator);
	if (request->set) {
		counter_set_read(request->set, &collector->launch, accumulator->read_ns);
		collector_add_set(collector, request->set, accumulator_is_on(accumulator));
	} else if (request->number < accumulator->entries.len) {
		accumulator_remove(accumulator, request->number);
	}
	accumulator_tell(accumulator);
	gate_tell(&collector->gate);
}

static void take_why(struct collector *collector, struct causes *causes)
{
	collector->accumulator.causes = causes;
	causes_set_open(causes, collector->phase == PHASE_COUNTING &&
					accumulator_is_on(&collector->accumulator));
}

static void on_request(void *context, struct loop_source *source)
{
	struct collector *collector = context;
	struct request request;

	if (read(source->fd, &request, sizeof(request)) != sizeof(request))
		return;
	if (request.type == REQUEST_LEAVE)
		collector->phase = PHASE_LEFT;
	else if (request.type == REQUEST_WHY)
		take_why(collector, request.causes);
	else if (collector->phase != PHASE_COUNTING)
		counter_set_free(request.set);
	else if (request.type == REQUEST_STOP)
		ending_begin(collector, END_REQUESTED, SIGTERM);
	else if (request.type == REQUEST_REFRESH)
		set_refresh(collector, clock_now() + request.number, request.number);
	else if (request.type != REQUEST_TOGGLE)
		change_events(collector, &request);
	else if (accumulator_is_on(&collector->accumulator))
		gate_disable(&collector->gate, NULL);
	else
		gate_enable(&collector->gate, NULL, true);
}

int collector_prepare(struct collector *collector, struct error *error)
{
	const struct capture_options *options = collector->options;
	const bool engine = collector->accumulator.engine;
	const int devices = engine || collector->target.ids_kind == IDS_CPUS ? cpu_watch() : -1;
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
	if (options->pulse_ns && options->interactive)
		collector->pulse = loop_timer(loop, on_pulse);
	if (engine)
		collector->sweep = loop_timer(loop, on_sweep);
	if (options->sampling.on)
		collector->sampling = loop_timer(loop, on_sampling);
	loop_watch(loop, collector->requests[0], false, on_request);
	ending_prepare(collector);
	if (devices >= 0)
		loop_watch(loop, devices, true, on_device);
	errno = loop->failure;
	return loop->failure ? error_from_errno(error, "cannot set up the collector") : 0;
}

/* Every timer counts from the run's start, so a late tick does not move the next. */
static void start_timers(struct collector *collector)
{
	const struct capture_options *options = collector->options;
	const uint64_t start_ns = collector->stream.start_ns;

	if (collector->delay)
		loop_schedule(collector->delay, start_ns + options->delay_ns, 0);
	if (collector->interval)
		loop_schedule(collector->interval, start_ns + options->interval_ns,
			      options->interval_ns);
	if (collector->refresh && !options->interactive)
		pace_recording(collector, 0);
	else if (collector->refresh)
		set_refresh(collector, start_ns + MIN(options->refresh_ns, FIRST_REFRESH_NS),
			    options->refresh_ns);
	if (collector->pulse)
		loop_schedule(collector->pulse, start_ns + options->pulse_ns, options->pulse_ns);
	if (collector->sweep)
		loop_schedule(collector->sweep, start_ns + SWEEP_NS, SWEEP_NS);
	if (collector->profiler)
		loop_schedule(collector->sampling, start_ns + PROFILER_TICK_NS, PROFILER_TICK_NS);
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
