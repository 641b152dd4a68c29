#include "capture/readings.h"

#include <string.h>

static bool has_loss(struct losses lost)
{
	lost.all_ticks = lost.all_samples = lost.all_windows = lost.all_acks = lost.all_cpu_ns = 0;
	lost.all_tasks = lost.all_taken_samples = lost.all_messages = lost.all_task_scans = 0;
	return memcmp(&lost, &(struct losses){ 0 }, sizeof(lost)) != 0;
}

void readings_tell_losses(struct collector *collector, enum queue_priority priority)
{
	struct record_lost record = {
		{ .type = RECORD_LOST, .time_ns = collector->accumulator.read_ns },
		{ .ticks = collector->missed_intervals,
		  .all_ticks = collector->missed_intervals,
		  .acks = collector->control.lost_acks + collector->markers.lost_acks,
		  .all_acks = collector->control.acks + collector->markers.acks,
		  .edges = collector->regions.lost_edges },
	};

	stream_losses(&collector->stream, &record.lost);
	SOURCE_CALL(collector->sources, losses, &record.lost);
	/* The wholes change all the time, and are of no use before something is lost. */
	if (has_loss(record.lost))
		stream_put(&collector->stream, priority, &record.head, sizeof(record), NULL, 0);
}

/* What only the live view, a recording, --prometheus and the end of the run need. */
static void tell_details(struct collector *collector, uint16_t flags, enum queue_priority priority)
{
	struct accumulator *accumulator = &collector->accumulator;
	struct record head = { .type = RECORD_WHOLE, .time_ns = accumulator->read_ns };
	count_list whole = { 0 };

	gate_tell(&collector->gate);
	SOURCE_CALL(collector->sources, reading, flags, accumulator->read_ns);
	if (!count_mode_is_narrowed(accumulator->mode) || target_is_filtered(&collector->target))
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
	if (flags != READING_INTERVAL || collector->options->interval_details)
		tell_details(collector, flags, priority);
	else if (collector->options->interval_windows && accumulator->engine)
		engine_tell_rows(accumulator->engine);
	if (flags == READING_INTERVAL)
		SOURCE_CALL(collector->sources, interval);
	stream_put(&collector->stream, priority, &record.head, sizeof(record),
		   accumulator->totals.at, accumulator->totals.len * sizeof(struct count));
	readings_tell_losses(collector, priority);
}

void readings_end_delay(struct collector *collector)
{
	const struct accumulator *accumulator = &collector->accumulator;
	struct record_reading record = {
		{ .type = RECORD_READING, .flags = READING_DELAY, .time_ns = accumulator->read_ns },
		0
	};

	/* A control command may have opened the gate sooner. */
	if (!accumulator->open_ns)
		stream_put(&collector->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record),
			   accumulator->totals.at, accumulator->totals.len * sizeof(struct count));
}
