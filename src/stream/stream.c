#include "stream/stream.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

uint64_t stream_now(const struct stream *stream)
{
	return stream->start_ns ? clock_now() - stream->start_ns : 0;
}

bool stream_put(const struct stream *stream, enum queue_priority priority, struct record *record,
		size_t size, const void *tail, size_t tail_size)
{
	record->size = (uint32_t)(size + tail_size);
	const bool kept = queue_push(stream->queue, priority, record, size, tail, tail_size);

	if (stream->tally) {
		stream->tally->offered[record->type]++;
		stream->tally->dropped[record->type] += !kept;
	}
	return kept;
}

void stream_say(const struct stream *stream, unsigned flags, const char *format, ...)
{
	struct record head = { .type = RECORD_MESSAGE,
			       .flags = (uint16_t)flags,
			       .time_ns = stream_now(stream) };
	char text[1024] = "";
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	stream_put(stream, QUEUE_DROPPABLE, &head, sizeof(head), text, (strlen(text) / 8 + 1) * 8);
}

void stream_losses(const struct stream *stream, struct losses *lost)
{
	const struct stream_tally *tally = stream->tally;

	lost->ticks += tally->dropped[RECORD_READING];
	lost->all_ticks += tally->offered[RECORD_READING];
	lost->windows += tally->dropped[RECORD_WINDOW];
	lost->all_windows += tally->offered[RECORD_WINDOW];
	lost->messages += tally->dropped[RECORD_MESSAGE];
	lost->all_messages += tally->offered[RECORD_MESSAGE];
	lost->process_notes += tally->dropped[RECORD_PROCESS];
	lost->task_scans += tally->dropped[RECORD_TASKS];
	lost->all_task_scans += tally->offered[RECORD_TASKS];
}
