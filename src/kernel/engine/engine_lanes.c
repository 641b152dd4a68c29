/* Which event each lane counts. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/exact_choice.h"

static enum lane_kind kind_of(const struct event *event)
{
	if (event_is(event, PERF_COUNT_SW_TASK_CLOCK) || event_is(event, PERF_COUNT_SW_CPU_CLOCK))
		return LANE_CLOCK;
	if (event->attr.exclude_kernel)
		return LANE_COUNTER;
	if (event_is(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	    (text_equal(event->info.canonical, "sched:sched_switch") && !event->filter[0]))
		return LANE_SWITCHES;
	return event_is(event, PERF_COUNT_SW_CPU_MIGRATIONS) ? LANE_MIGRATIONS : LANE_COUNTER;
}

/* The first split of a tracepoint sees every hit anyway, so it spares the run a perf counter. */
static bool split_counts(const struct engine *engine, size_t event)
{
	const struct event *asked = &engine->events.at[event];

	if (asked->info.kind != EVENT_TRACEPOINT || asked->filter[0] || asked->info.modes ||
	    asked->info.nanoseconds || !engine->splits)
		return false;
	VEC_EACH(plan, *engine->splits)
		VEC_EACH(target, plan->targets)
			if (!plan->of_syscalls && target->id == event)
				return !target->layout.weight.source;
	return false;
}

static bool fires_at_syscall_entry(const struct event *event)
{
	return text_equal(event->info.canonical, "raw_syscalls:sys_enter") ||
	       text_starts_with(event->info.canonical, "syscalls:sys_enter_");
}

static void add_time_lanes(struct engine *engine)
{
	static const uint8_t kinds[TIME_LANES] = { [TIME_RUNNING] = LANE_RUNNING,
						   [TIME_RUNNABLE] = LANE_ADDED,
						   [TIME_BLOCKED] = LANE_ADDED,
						   [TIME_STOLEN] = LANE_STOLEN };
	static const char *const softirqs[] = { "tasklet", "timer", "network", "network",
						"block",   "block", "tasklet", "scheduler",
						"timer",   "rcu" };
	struct engine_config *config = &engine->config;

	for (size_t part = 0; part < TIME_LANES; part++) {
		engine->lane_events[config->lanes] = MEASURE_OF_TIME(part);
		config->lane_kinds[config->lanes++] = kinds[part];
	}
	for (size_t i = 0; i < ARRAY_LEN(softirqs); i++)
		TEXT_COPY(config->softirq_names[i], softirqs[i]);
}

/* A hardware event that takes turns has none. */
static bool wants_lane(const struct event *event)
{
	return event->info.role == ROLE_MAIN && event->info.kind != EVENT_TOOL &&
	       status_has_value(event->info.status) &&
	       (event->info.source == SOURCE_BPF || !exact_choice_applies(event));
}

/* Why no lane can count it, or NULL. */
static const char *find_obstacle(const struct event *event)
{
	if (event->cpu_only || (event->merged && event[1].cpu_only))
		return "its PMU counts for a socket, and cannot tell tasks apart";
	if (event->info.level)
		return "it is a level, which cannot be shared out among tasks or windows";
	if (event->needs_slots || (event->merged && (event[1].needs_slots || event[2].needs_slots)))
		return "it is read only together with slots, which BPF cannot do";
	if (event_is(event, PERF_COUNT_SW_CGROUP_SWITCHES))
		return "it fires between two tasks, and cannot be given to either";
	return NULL;
}

/* The lane gets a copy of that event of the list, and of its parts. */
static void give_lane(struct engine *engine, size_t index, const event_list *events, size_t at)
{
	struct engine_lane *lane = &engine->lanes[index];

	lane->kind = kind_of(&events->at[at]);
	lane->tallies_exits = false;
	lane->health = COUNTER_SOUND;
	lane->events.len = lane->lacking.len = 0;
	do
		*VEC_PUSH(lane->events) = events->at[at++];
	while (at < events->len && events->at[at].info.role == ROLE_PART);
	engine->events_given_lanes++;
}

static void add_spare_lanes(struct engine *engine)
{
	struct engine_config *config = &engine->config;

	config->first_spare = config->lanes;
	config->spare_lanes = MIN(ENGINE_SPARE_LANES, ENGINE_EVENT_LANES - config->lanes);
	for (size_t i = 0; i < config->spare_lanes; i++) {
		engine->lane_events[config->lanes] = LANE_UNUSED;
		config->lane_kinds[config->lanes++] = LANE_COUNTER;
	}
}

int engine_assign_lanes(struct engine *engine, const struct engine_request *request,
			struct error *error)
{
	struct engine_config *config = &engine->config;
	const struct exact_needs needs = {
		.sampled = request->sampled
				   ? &engine->events.at[request->sampled - request->events->at]
				   : NULL,
		.spare = request->later_events,
		/* perf counts what takes turns, and can follow neither a window nor a match. */
		.turns = !window_plan_has_windows(request->plan) &&
			 !target_is_filtered(request->target),
	};

	engine->largest_turn = exact_choice_make(&engine->events, &needs);
	for (size_t i = 0; i < engine->events.len; i++) {
		struct event *event = &engine->events.at[i];
		struct engine_lane *lane = &engine->lanes[config->lanes % ENGINE_EVENT_LANES];

		if (!wants_lane(event))
			continue;
		if (find_obstacle(event)) {
			event_mark(event, STATUS_UNSUPPORTED, "%s", find_obstacle(event));
		} else if (config->lanes < ENGINE_EVENT_LANES) {
			give_lane(engine, config->lanes, &engine->events, i);
			if (lane->kind == LANE_COUNTER && split_counts(engine, i))
				lane->kind = LANE_ADDED;
			engine->lane_events[config->lanes] = i;
			config->entry_lanes |= (uint64_t)fires_at_syscall_entry(event)
					       << config->lanes;
			config->lane_kinds[config->lanes++] = (uint8_t)lane->kind;
		} else if (request->every_event) {
			error_describe(
				error,
				"at most %d events can be counted per task or inside --in, or with --by",
				ENGINE_EVENT_LANES);
			error_advise(error,
				     "'%s' is the first too many. Count the rest in another run.",
				     event->info.name);
			return -E2BIG;
		} else if (exact_choice_applies(event)) {
			event_mark(event, STATUS_UNSCHEDULED,
				   "it comes after the first %d events. Name it earlier",
				   ENGINE_EVENT_LANES);
		}
	}
	if (request->later_events)
		add_spare_lanes(engine);
	config->counts_by_cpu = request->later_events;
	config->event_lanes = config->lanes;
	/* Only with a clock does each turn on a CPU bring a task count that can carry the wait. */
	engine->tells_queued = request->later_events &&
			       memchr(config->lane_kinds, LANE_CLOCK, config->lanes) &&
			       !procfs_turns(getpid(), getpid(), &(struct proc_turns){ 0 });
	if (config->has_time)
		add_time_lanes(engine);
	return 0;
}

void engine_publish_lanes(const struct engine *engine)
{
	volatile struct engine_state *state = engine_state(engine);
	uint64_t tallied[TALLIES] = { 0 };
	uint32_t in_use = 0;

	for (uint32_t index = 0; index < ENGINE_EVENT_LANES; index++) {
		const struct engine_lane *lane = &engine->lanes[index];

		if (!lane->events.len)
			continue;
		in_use = index + 1;
		tallied[TALLY_SWITCH] |= (uint64_t)(lane->kind == LANE_SWITCHES) << index;
		tallied[TALLY_UNSEEN_MIGRATION] |= (uint64_t)(lane->kind == LANE_MIGRATIONS)
						   << index;
		tallied[TALLY_EXIT] |= (uint64_t)lane->tallies_exits << index;
	}
	state->lanes_in_use = in_use;
	for (size_t i = 0; i < TALLIES; i++)
		state->tallied[i] = tallied[i];
}

/* A lane whose event is gone goes on counting while a split reads it. */
static void clear_unused_lanes(struct engine *engine)
{
	for (size_t index = 0; index < engine->config.event_lanes; index++) {
		struct engine_lane *lane = &engine->lanes[index];

		if (engine->lane_events[index] != LANE_UNUSED || !lane->events.len || lane->splits)
			continue;
		engine_close_lane(engine, index);
		lane->events.len = 0;
	}
	engine_publish_lanes(engine);
}

/* A lane that reads a counter will do for any event. Returns -1 if none is free. */
static int find_free_lane(const struct engine *engine, enum lane_kind kind)
{
	for (uint32_t lane = 0; lane < engine->config.event_lanes; lane++)
		if (!engine->lanes[lane].events.len &&
		    (engine->config.lane_kinds[lane] == kind ||
		     engine->config.lane_kinds[lane] <= LANE_MIGRATIONS))
			return (int)lane;
	return -1;
}

/* A counter that is opened now comes after the engine's own hook on the same tracepoint. */
static bool comes_after_exit(const struct engine *engine, const struct event *event)
{
	return engine->config.follow != FOLLOW_ALL && !event->attr.exclude_kernel &&
	       text_equal(event->info.canonical, "sched:sched_process_exit");
}

static int check_late_event(const struct engine *engine, const struct event *event,
			    struct error *error)
{
	if (find_obstacle(event))
		return error_set(error, ENOTSUP, "%s", find_obstacle(event));
	if (event->filter[0] && (comes_after_exit(engine, event) ||
				 text_equal(event->info.canonical, "sched:sched_switch")))
		return error_set(error, ENOTSUP,
				 "a filter that is added during the run sees this tracepoint only "
				 "once its task has left");
	if (engine->events_given_lanes >= ENGINE_EVENTS_MAX)
		return error_set(error, E2BIG,
				 "%d events of this run have been, which is the limit",
				 ENGINE_EVENTS_MAX);
	if (find_free_lane(engine, kind_of(event)) < 0)
		return error_set(
			error, ENOSPC,
			"there is room for %u added events. Remove one, and add this again",
			engine->config.spare_lanes);
	return 0;
}

/*
 * The lane is read once without a counter, which reads as 0. That is the base of the tasks that are
 * running, and where the new counters start.
 */
static int start_lane(struct engine *engine, size_t lane, struct error *error)
{
	volatile struct engine_state *state = engine_state(engine);
	int code = 0;

	engine_publish_lanes(engine);
	engine_flush(engine, engine->open);
	engine->totals[lane] = engine->untold[lane] = 0;
	__atomic_and_fetch(&state->broken, ~(UINT64_C(1) << lane), __ATOMIC_RELAXED);
	for (size_t i = 0; i < engine->cpus.len && !code; i++)
		code = engine_open_counter(engine, lane, engine->cpus.at[i], error);
	if (!code && engine_lane_is_hardware(&engine->lanes[lane]) &&
	    engine_lane_is_crowded_out(&engine->lanes[lane]))
		return error_set(error, EBUSY, "the PMU has no counter to spare on some CPU");
	return code;
}

static int add_event(struct engine *engine, const event_list *events, size_t at, size_t id,
		     struct error *error)
{
	const struct event *event = &events->at[at];
	int code = check_late_event(engine, event, error);

	if (code)
		return code;
	const size_t lane = (size_t)find_free_lane(engine, kind_of(event));

	give_lane(engine, lane, events, at);
	engine->lanes[lane].tallies_exits = comes_after_exit(engine, event);
	if ((code = start_lane(engine, lane, error))) {
		engine->events_given_lanes--;
		clear_unused_lanes(engine);
		return code;
	}
	engine->lane_events[lane] = id;
	return 0;
}

void engine_add_events(struct engine *engine, event_list *events, size_t first_id)
{
	clear_unused_lanes(engine);
	/* What the free lanes still hold is swept away. */
	engine_read(engine);
	for (size_t i = 0; i < events->len; i++) {
		char remark[EVENT_NOTE_SIZE];
		struct error why;

		if (!wants_lane(&events->at[i]) ||
		    !add_event(engine, events, i, first_id + i, &why))
			continue;
		TEXT_FORMAT(remark, "not counted by task: %s", why.cause);
		if (events->at[i].info.source == SOURCE_BPF)
			event_mark(&events->at[i], STATUS_UNSCHEDULED, "%s", why.cause);
		else
			event_remark(&events->at[i].info, remark);
	}
	engine->has_told_lanes = false;
}

void engine_remove_event(struct engine *engine, size_t id)
{
	/* The rows of windows keep their columns. */
	if (engine->config.narrowed)
		return;
	engine_read(engine);
	for (size_t lane = 0; lane < engine->config.event_lanes; lane++)
		if (engine->lane_events[lane] == id)
			engine->lane_events[lane] = LANE_UNUSED;
	clear_unused_lanes(engine);
}

size_t engine_largest_turn(const struct engine *engine)
{
	return engine->largest_turn;
}
