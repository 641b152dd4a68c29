/* Each lane's counter on each CPU, and what has become of those that could not be read. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/perf.h"

/* On a hybrid CPU, the lane holds whichever part of the event that core has. */
static const struct event *event_for_cpu(const event_list *events, int cpu)
{
	VEC_EACH(event, *events)
		if (!event->merged && status_has_value(event->info.status) &&
		    event_serves(event, cpu))
			return event;
		else if (!events->at[0].merged)
			break;
	return NULL;
}

static uint32_t counter_index(const struct engine *engine, size_t lane, int cpu)
{
	return (uint32_t)((size_t)cpu * engine->config.lanes + lane);
}

/*
 * The map lets go of a counter only some time after it has been taken out, so one that was merely
 * closed would keep its place in the PMU. The last close of a tracepoint is slow, and is put off.
 */
static void close_counter(struct engine *engine, size_t index, const struct lane_counter *counter)
{
	const struct engine_lane *lane = &engine->lanes[index];
	const uint32_t key = counter_index(engine, index, counter->cpu);
	const bool slow = counter == lane->counters.at &&
			  lane->events.at[0].attr.type == PERF_TYPE_TRACEPOINT;

	/* After the engine has stopped, a split still reads its filter's counter for its last hit.
	 */
	if (engine_lane_is_hardware(lane) || (engine->state.at && engine_state(engine)->ready))
		libbpf.bpf_map_delete_elem(engine->maps.counters, &key);
	if (slow || engine_lane_is_hardware(lane))
		ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	if (slow)
		*VEC_PUSH(engine->slow_fds) = counter->fd;
	else
		close(counter->fd);
}

/* A CPU that has come back has a dead counter, and one that never left still holds its place. */
static void close_former_counter(struct engine *engine, size_t index, int cpu)
{
	struct engine_lane *lane = &engine->lanes[index];

	VEC_EACH(counter, lane->counters)
		if (counter->cpu == cpu) {
			close_counter(engine, index, counter);
			*counter = lane->counters.at[--lane->counters.len];
			return;
		}
}

int engine_open_counter(struct engine *engine, size_t index, int cpu, struct error *error)
{
	struct engine_lane *lane = &engine->lanes[index];
	const struct event *event = event_for_cpu(&lane->events, cpu);
	const uint32_t key = counter_index(engine, index, cpu);
	struct perf_event_attr attr;
	int fd;

	if (!lane->events.len || engine->config.lane_kinds[index] > LANE_MIGRATIONS ||
	    lane->kind == LANE_SWITCHES || lane->tallies_exits)
		return 0;
	if (!event) {
		/* A PMU lists only the CPUs that are online. */
		id_set online = cpu_online();

		if (ids_contain(&online, cpu))
			ids_add(&lane->lacking, cpu);
		VEC_FREE(online);
		return 0;
	}
	attr = event->attr;
	attr.pinned = engine_lane_is_hardware(lane);
	close_former_counter(engine, index, cpu);
	if (lane->kind == LANE_CLOCK)
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	fd = perf_open_event(event, &attr, (struct perf_place){ -1, cpu }, -1);
	if (fd == -ENOENT && attr.pinned) /* this type of core has no such event */
		ids_add(&lane->lacking, cpu);
	if (fd == -ENODEV /* offline */ || (fd == -ENOENT && attr.pinned))
		return 0;
	if (fd == -EBADMSG)
		return negotiate_refuse_filter(event, error);
	if (fd < 0)
		return error_set(error, -fd, "cannot count %s on CPU %d: %s", event->info.name, cpu,
				 strerror(-fd));
	*VEC_PUSH(lane->counters) = (struct lane_counter){ cpu, fd };
	if (libbpf.bpf_map_update_elem(engine->maps.counters, &key, &fd, BPF_ANY))
		return error_from_errno(error, "BPF cannot read %s", event->info.name);
	return 0;
}

int engine_open_counters(struct engine *engine, int cpu, struct error *error)
{
	int code = 0;

	for (size_t lane = 0; lane < engine->config.event_lanes && !code; lane++)
		code = engine_open_counter(engine, lane, cpu, error);
	return code;
}

void engine_close_lane(struct engine *engine, size_t index)
{
	VEC_EACH(counter, engine->lanes[index].counters)
		close_counter(engine, index, counter);
	VEC_FREE(engine->lanes[index].counters);
}

void engine_close_counters(struct engine *engine)
{
	for (size_t lane = 0; lane < ENGINE_EVENT_LANES; lane++)
		engine_close_lane(engine, lane);
}

/* A pinned counter that the PMU had no room for stays off, and reads as end of file. */
bool engine_lane_is_crowded_out(const struct engine_lane *lane)
{
	uint64_t value;

	VEC_EACH(counter, lane->counters)
		if (!read(counter->fd, &value, sizeof(value)))
			return true;
	return false;
}

void engine_judge_counters(struct engine *engine)
{
	const uint64_t unread =
		__atomic_exchange_n(&engine_state(engine)->broken, 0, __ATOMIC_RELAXED);

	for (size_t index = 0; index < engine->config.event_lanes; index++) {
		struct engine_lane *lane = &engine->lanes[index];

		if (unread >> index & 1 && lane->health != COUNTER_CROWDED_OUT)
			lane->health = engine_lane_is_crowded_out(lane) ? COUNTER_CROWDED_OUT
									: COUNTER_INTERRUPTED;
	}
}

bool engine_counts_hardware(const struct engine *engine)
{
	for (size_t lane = 0; lane < engine->config.event_lanes; lane++)
		if (engine_lane_is_hardware(&engine->lanes[lane]))
			return true;
	return false;
}

size_t engine_lane_of(const struct engine *engine, size_t event)
{
	size_t lane = 0;

	while (lane < engine->config.event_lanes && engine->lane_events[lane] != event)
		lane++;
	return lane;
}

struct engine_total engine_total(const struct engine *engine, size_t event)
{
	const size_t lane = engine_lane_of(engine, event);

	if (lane == engine->config.event_lanes)
		return (struct engine_total){ 0 };
	return (struct engine_total){ engine->totals[lane], true,
				      engine->lanes[lane].lacking.len != 0,
				      engine->lanes[lane].health };
}

bool engine_total_on_cpu(const struct engine *engine, size_t event, int cpu, uint64_t *value)
{
	const size_t lane = engine_lane_of(engine, event);

	if (lane == engine->config.event_lanes || !engine->config.counts_by_cpu ||
	    !ids_contain(&engine->cpus, cpu) || (size_t)cpu >= engine->cpu_totals.count ||
	    ids_contain(&engine->lanes[lane].lacking, cpu))
		return false;
	const uint64_t *totals = engine_at(&engine->cpu_totals, (size_t)cpu);

	*value = __atomic_load_n(&totals[lane], __ATOMIC_RELAXED);
	return true;
}

uint64_t engine_total_unnarrowed(const struct engine *engine, size_t event)
{
	const size_t lane = engine_lane_of(engine, event);

	if (lane == engine->config.event_lanes)
		return 0;
	uint64_t sum = engine->exited_totals[lane];

	for (size_t slot = 0; slot < engine->known.len; slot++) {
		const volatile struct engine_task *task = engine_at(&engine->tasks, slot);

		sum += task->calibration_row ? 0 : task->lanes[lane].total;
	}
	return sum;
}
