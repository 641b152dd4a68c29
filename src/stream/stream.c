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
	return queue_push(stream->queue, priority, record, size, tail, tail_size);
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
