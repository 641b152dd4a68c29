#include "stream/row_note.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

struct record_row_note row_note_new(enum window_kind kind, bool per_thread, const char *name)
{
	struct record_row_note note = {
		.head = { .type = RECORD_ROW_NOTE, .flags = per_thread ? ROW_NOTE_PER_THREAD : 0 },
		.kind = kind,
	};

	TEXT_COPY(note.name, name);
	return note;
}

void row_note_add(struct record_row_note *note, const char *format, ...)
{
	char sentences[sizeof(note->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(sentences, sizeof(sentences), format, args);
	va_end(args);
	TEXT_APPEND(note->text, "%s%s", note->text[0] && sentences[0] ? " " : "", sentences);
}

void row_note_add_unbalanced(struct record_row_note *note, uint64_t instances)
{
	row_note_add(
		note,
		"Region '%s' is unbalanced: no evtop_end() was seen for %s of its instances. "
		"An exception, a jump or an exit may have skipped it, here or in a region inside, or the region nests in itself more than 8 deep. "
		"Each counts as unfinished up to the region's next begin, but keeps its thread inside --in. "
		"EVTOP_SCOPE() ends a region on any return or exception.",
		note->name, number_grouped(instances).text);
}

bool row_note_put(const struct stream *stream, enum queue_priority priority,
		  struct record_row_note *note)
{
	note->head.time_ns = stream_now(stream);
	return stream_put(stream, priority, &note->head, sizeof(*note), NULL, 0);
}
