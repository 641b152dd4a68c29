#include "capture/readings.h"

#include <string.h>

void readings_tell_losses(struct collector *collector, enum queue_priority priority)
{
	struct record_lost record = {
		{ .type = RECORD_LOST, .time_ns = collector->accumulator.read_ns }, collector->lost
	};

	SOURCE_CALL(collector->sources, losses, &record.lost);
	record.lost.windows += collector->gate.lost;
	record.lost.acks += collector->control.lost_acks + collector->markers.lost_acks;
	record.lost.edges += collector->regions.lost_edges;
	if (memcmp(&record.lost, &collector->told_lost, sizeof(record.lost)) != 0 &&
	    stream_put(&collector->stream, priority, &record.head, sizeof(record), NULL, 0))
		collector->told_lost = record.lost;
}

/* What only the live view, a recording and the end of the run need. */
static void tell_details(struct collector *collector, uint16_t flags, enum queue_priority priority)
{
	struct accumulator *accumulator = &collector->accumulator;
	struct record head = { .type = RECORD_WHOLE, .time_ns = accumulator->read_ns };
	count_list whole = { 0 };

	gate_tell(&collector->gate);
	SOURCE_CALL(collector->sources, reading, flags, accumulator->read_ns);
	if (!count_mode_is_narrowed(accumulator->mode))
		return;
	accumulator_sum_whole(accumulator, &whole);
	stream_put(&collector->stream, priority, &head, sizeof(head), whole.at,
		   whole.len * sizeof(*whole.at));
	VEC_FREE(whole);
}

void readings_take(struct collector *collector, uint16_t flags)
{
	const enum queue_priority priority =
		flags & READING_FINAL ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE;
	struct accumulator *accumulator = &collector->accumulator;
	struct record_reading record = { .head = { .type = RECORD_READING, .flags = flags } };

	accumulator_read(accumulator);
	accumulator_tell(accumulator);
	record.head.time_ns = accumulator->read_ns;
	record.open_ns = accumulator->open_ns;
	if (flags != READING_INTERVAL)
		tell_details(collector, flags, priority);
	collector->lost.ticks +=
		!stream_put(&collector->stream, priority, &record.head, sizeof(record),
			    accumulator->totals.at, accumulator->totals.len * sizeof(struct count));
	readings_tell_losses(collector, priority);
}
