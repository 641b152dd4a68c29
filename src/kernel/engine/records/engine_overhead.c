/* Estimates the CPU time that the engine's hooks take from the target. */
#include "kernel/engine/engine_private.h"

static uint64_t cost_of_instance(const struct engine *engine, size_t row)
{
	char name[WINDOW_NAME_SIZE];

	switch (engine_describe_row(engine, row, name, sizeof(name))) {
	case WINDOW_SYSCALL:
		return engine->window_costs_ns[CALIBRATE_SYSCALL];
	case WINDOW_FUNC:
		return engine->window_costs_ns[CALIBRATE_FUNCTION];
	case WINDOW_USDT:
		return engine->window_costs_ns[CALIBRATE_USDT];
	case WINDOW_REGION:
		return engine->window_costs_ns[CALIBRATE_REGION];
	default:
		return 0; /* evtop cannot fire a tracepoint to time it */
	}
}

void engine_tell_overhead(struct engine *engine)
{
	struct record_overhead record = {
		{ .type = RECORD_OVERHEAD, .time_ns = stream_now(engine->stream) },
		engine_state(engine)->hook_ns,
	};

	for (size_t row = 0; row + CALIBRATIONS < engine->rows.count; row++) {
		const volatile struct engine_row *head = engine_at(&engine->rows, row);

		if (head->count)
			record.cpu_ns += head->count * cost_of_instance(engine, row);
	}
	if (record.cpu_ns)
		stream_put(engine->stream, engine->finished ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE,
			   &record.head, sizeof(record), NULL, 0);
}
