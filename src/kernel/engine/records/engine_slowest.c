/* The longest instances that the programs keep, as records. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"

/* Its thread's name comes with its time, even where there is no time. */
static void tell_time(struct engine *engine, const struct record_window *instance,
		      const struct engine_slow *slow)
{
	struct record_time record = {
		{ .type = RECORD_TIME, .time_ns = stream_now(engine->stream) },
		.of = { TIME_OF_SLOW, instance->kind, .start_ns = instance->start_ns,
			.tid = instance->tid },
	};
	const size_t count = MIN(slow->list.count, WAITS_LISTED);
	struct timed_wait waits[WAITS_LISTED];

	TEXT_COPY(record.of.name, instance->name);
	TEXT_COPY(record.of.comm, slow->comm);
	for (size_t part = 0; part < TIME_PARTS && engine_has_time(engine); part++)
		record.parts[part] = slow->values[engine->config.event_lanes + part];
	for (size_t i = 0; i < count; i++)
		waits[i] = engine_read_wait(engine, &slow->list.waits[i]);
	if (engine->ledger)
		time_ledger_add_instance(engine->ledger, &record, waits, count);
	else
		stream_put(engine->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
}

/*
 * Returns whether it told a new one. `copy` is room for one. An instance that is being replaced is
 * left for the next time.
 */
static bool tell_place(struct engine *engine, size_t index, struct engine_slow *copy)
{
	const struct engine_slow *slow = engine_at(&engine->slowest, index);
	const uint64_t wall_ns = __atomic_load_n(&slow->wall_ns, __ATOMIC_ACQUIRE);

	if (wall_ns == engine->slow_marks.at[index] || wall_ns & SLOW_BUSY)
		return false;
	memcpy(copy, slow, engine->slowest.size);
	if (__atomic_load_n(&slow->wall_ns, __ATOMIC_SEQ_CST) != wall_ns)
		return false;
	struct record_window record = { .head.flags = WINDOW_SLOW,
					.start_ns = engine_into_run(engine, copy->start_ns),
					.pid = copy->pid,
					.tid = copy->tid };

	record.head.time_ns = record.start_ns + wall_ns;
	if (!engine_tell_instance(engine, index / engine->config.slow_places, &record,
				  (const uint64_t *)copy->values))
		return false;
	engine->slow_marks.at[index] = wall_ns;
	tell_time(engine, &record, copy);
	return true;
}

bool engine_tell_new_slowest(struct engine *engine)
{
	const size_t places = engine->config.slow_places;
	struct engine_slow *copy = places ? alloc_array(1, engine->slowest.size) : NULL;
	bool told = false;

	VEC_RESIZE(engine->slow_marks, engine->rows.count * places);
	for (size_t row = 0; copy && row < engine->rows.count; row++) {
		const volatile struct engine_row *head = engine_at(&engine->rows, row);

		for (size_t place = 0; place < places && head->count; place++)
			told |= tell_place(engine, row * places + place, copy);
	}
	free(copy);
	return told;
}
