#include "capture/sources.h"

#include "capture/cause/causes.h"
#include "capture/count/engine_source.h"
#include "capture/count/proc_time.h"
#include "capture/count/split_source.h"
#include "capture/load_source.h"
#include "capture/process_source.h"
#include "capture/sample/file_watch.h"
#include "capture/sample/profiler.h"
#include "capture/task_scan.h"

/* What every source is opened with. */
struct opening {
	const struct capture_options *options;
	const struct target *target;
	const struct stream *stream;
	struct engine *engine; /* or NULL */
	struct regions *regions;
	struct source *earlier; /* the first of those that are open */
	bool gate_open;
	bool late; /* it was asked for during the run, whatever the options say */
	struct error *error;
};

static int open_engine_source(const struct opening *run, struct source **opened)
{
	if (run->engine)
		*opened = engine_source_new(run->engine, run->options->mode);
	return 0;
}

static bool splits_by_site(const struct capture_options *options)
{
	VEC_EACH(plan, options->splits)
		if (split_plan_needs_sites(plan))
			return true;
	return false;
}

bool sources_need_sites(const struct capture_options *options)
{
	return options->why || splits_by_site(options);
}

static bool keeps_only_causes(const struct capture_options *options)
{
	return options->compact && !splits_by_site(options);
}

static int open_causes(const struct opening *run, struct source **opened)
{
	if (!run->options->why && !run->late)
		return sources_need_sites(run->options)
			       ? causes_open_for_sites(opened, run->engine, run->target,
						       run->stream, run->error)
			       : 0;
	/* They cannot be narrowed to regions, as the note on time says. */
	if (run->options->mode == COUNT_BY_PERF_IN_REGIONS)
		return 0;
	return causes_open(opened, run->engine, run->target, run->gate_open,
			   keeps_only_causes(run->options) ? CAUSES_ALONE : CAUSES_WITH_SITES,
			   run->stream, run->error);
}

static int open_timing(const struct opening *run, struct source **opened)
{
	struct proc_time **for_regions =
		run->options->mode == COUNT_BY_PERF_IN_REGIONS ? &run->regions->time : NULL;

	if (run->options->why || run->late)
		*opened = timing_new(run->engine ? engine_source_time(run->engine)
						 : proc_time_new(run->target, for_regions),
				     run->stream);
	return 0;
}

static int open_profiler(const struct opening *run, struct source **opened)
{
	const struct capture_options *options = run->options;
	struct profile_spec spec = options->sampling;
	const struct profiler_request request = {
		.spec = &spec,
		.events = &options->events,
		.target = run->target,
		.stream = run->stream,
		.engine = options->mode == COUNT_BY_ENGINE_IN_WINDOWS ? run->engine : NULL,
		.narrowed = count_mode_is_narrowed(options->mode),
		.gate_open = run->gate_open,
		.escapes_perf = options->kind == TARGET_COMMAND && options->program.escapes_perf,
	};

	spec.hooked = run->engine != NULL;
	spec.has_counter = run->engine && engine_counts_hardware(run->engine) &&
			   engine_largest_turn(run->engine);
	return spec.on ? profiler_open(opened, &request, run->error) : 0;
}

static int open_file_watch(const struct opening *run, struct source **opened)
{
	if (run->options->sampling.on ||
	    (sources_need_sites(run->options) && !keeps_only_causes(run->options)))
		*opened = file_watch_open(run->target);
	return 0;
}

static int open_processes(const struct opening *run, struct source **opened)
{
	const bool has_scan = run->options->refresh_ns != 0;

	if (!run->options->secondary && !run->options->compact &&
	    (has_scan || (run->engine && run->options->task_counts)))
		*opened =
			process_source_new(run->stream, run->engine, has_scan ? NULL : run->target);
	return 0;
}

static int open_task_scan(const struct opening *run, struct source **opened)
{
	const struct capture_options *options = run->options;
	/* A thread may leave the chosen CPUs, or begin to match, unseen. */
	const bool sees_all =
		options->kind != TARGET_CPUS && !task_match_is_set(&run->target->match);

	if (options->refresh_ns && !options->secondary)
		*opened = task_scan_new(run->target, run->stream, sees_all ? run->engine : NULL,
					process_source_among(run->earlier),
					options->interactive ? 0 : options->refresh_ns);
	return 0;
}

static int open_load(const struct opening *run, struct source **opened)
{
	if (run->options->refresh_ns && !run->options->secondary)
		*opened = load_source_new(run->stream);
	return 0;
}

/* Each leaves *opened NULL if the run has no use for its source. */
static int (*const openers[SOURCES_KINDS])(const struct opening *run, struct source **opened) = {
	[SOURCES_ENGINE] = open_engine_source, [SOURCES_CAUSES] = open_causes,
	[SOURCES_PROFILER] = open_profiler,    [SOURCES_FILE_WATCH] = open_file_watch,
	[SOURCES_TASK_SCAN] = open_task_scan,  [SOURCES_TIMING] = open_timing,
	[SOURCES_PROCESSES] = open_processes,  [SOURCES_LOAD] = open_load,
};

int sources_open_one(struct collector *collector, enum source_kind kind,
		     const struct target *target, struct source **opened, struct error *error)
{
	const bool late = collector->stream.start_ns != 0;
	const struct opening run = {
		.options = collector->options,
		.target = target,
		.stream = &collector->stream,
		.engine = collector->accumulator.engine,
		.regions = &collector->regions,
		.earlier = late ? NULL : collector->sources,
		.gate_open = !late && !collector->options->closed,
		.late = late,
		.error = error,
	};

	*opened = NULL;
	return openers[kind](&run, opened);
}

int sources_open(struct collector *collector, struct error *error)
{
	for (enum source_kind kind = 0; kind < SOURCES_KINDS; kind++) {
		struct source *source;
		const int code =
			sources_open_one(collector, kind, &collector->target, &source, error);

		if (code)
			return code;
		if (source)
			sources_add(collector, source);
	}
	/* These come after the causes, since they need their sites to finish. */
	for (uint32_t number = 0; number < collector->options->splits.len; number++) {
		struct source *source;
		const int code = split_source_open(&source, collector->accumulator.engine,
						   &collector->options->splits.at[number], number,
						   &collector->stream, error);

		if (code)
			return code;
		sources_add(collector, source);
	}
	return collector_check_loop(collector, error);
}

static void on_tick(void *context, struct loop_entry *timer)
{
	struct source *source = context;

	(void)timer;
	source->ops->tick(source);
}

static void start(const struct collector *collector, struct source *source)
{
	if (source->ops->start)
		source->ops->start(source);
	if (source->timer)
		loop_schedule(source->timer, collector->stream.start_ns + source->ops->tick_ns,
			      source->ops->tick_ns);
}

void sources_add(struct collector *collector, struct source *source)
{
	struct source **end = &collector->sources;

	while (*end)
		end = &(*end)->next;
	*end = source;
	if (source->ops->watch)
		source->ops->watch(source, &collector->loop);
	if (source->ops->tick) {
		source->timer = loop_timer(&collector->loop, on_tick);
		source->timer->context = source;
	}
	if (collector->stream.start_ns)
		start(collector, source);
}

void sources_start(const struct collector *collector)
{
	SOURCE_EACH(source, collector->sources)
		start(collector, source);
}

void sources_free(struct source *first)
{
	struct source *reversed = NULL;

	for (struct source *next; first; first = next) {
		next = first->next;
		first->next = reversed;
		reversed = first;
	}
	for (struct source *next; reversed; reversed = next) {
		next = reversed->next;
		if (reversed->ops->free)
			reversed->ops->free(reversed);
	}
}
