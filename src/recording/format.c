#include "recording/format.h"

#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "stream/split_records.h"

/* A string of fixed size. It repeats every `stride` bytes up to the end, if that is not 0. */
struct text_field {
	enum record_type type;
	size_t offset, size, stride;
};

#define TEXT(type, record, field)                                                                  \
	{                                                                                          \
		type, offsetof(struct record, field), sizeof(((struct record *)0)->field), 0       \
	}

static const struct text_field texts[] = {
	TEXT(RECORD_SAMPLE, record_sample, comm),
	TEXT(RECORD_RUN, record_run, run.target),
	TEXT(RECORD_MACHINE, record_machine, machine.kernel),
	TEXT(RECORD_MACHINE, record_machine, machine.architecture),
	TEXT(RECORD_MACHINE, record_machine, machine.cpu),
	TEXT(RECORD_SLOT, record_slot, slot.comm),
	TEXT(RECORD_EVENT, record_event, info.name),
	TEXT(RECORD_EVENT, record_event, info.canonical),
	TEXT(RECORD_EVENT, record_event, info.cgroup),
	TEXT(RECORD_EVENT, record_event, info.note),
	TEXT(RECORD_EVENT, record_event, info.unit),
	TEXT(RECORD_GATE, record_gate, gate.name),
	TEXT(RECORD_WINDOW, record_window, name),
	TEXT(RECORD_EMPTY_WINDOW, record_window, name),
	TEXT(RECORD_INSTANCE, record_window, name),
	TEXT(RECORD_ROW, record_row, name),
	TEXT(RECORD_ROW_NOTE, record_row_note, name),
	TEXT(RECORD_ROW_NOTE, record_row_note, text),
	TEXT(RECORD_WHY, record_why, note),
	TEXT(RECORD_SITE, record_site, key.detail),
	TEXT(RECORD_TIMING, record_timing, note),
	TEXT(RECORD_TIME, record_time, of.name),
	TEXT(RECORD_TIME, record_time, of.comm),
	{ RECORD_TIME, offsetof(struct record_time, waits[0].key.culprit),
	  sizeof(((struct wait_key *)NULL)->culprit), sizeof(struct timed_wait) },
	TEXT(RECORD_NAME, record_name, info.name),
	TEXT(RECORD_NAME, record_name, info.meaning),
	TEXT(RECORD_SAMPLING, record_sampling, event),
	TEXT(RECORD_SAMPLING, record_sampling, note),
	TEXT(RECORD_SCOPE, record_scope, name),
	TEXT(RECORD_LAYOUT, record_layout, layout.separator),
	TEXT(RECORD_SPLIT, record_split, info.name),
	TEXT(RECORD_SPLIT, record_split, info.sum),
	TEXT(RECORD_SPLIT, record_split, info.note),
	{ RECORD_SPLIT, offsetof(struct record_split, info.keys[0].name), SPLIT_NAME_SIZE,
	  sizeof(struct split_key_info) },
	{ RECORD_TASKS, offsetof(struct record_tasks, tasks[0].comm), TASK_COMM_SIZE,
	  sizeof(struct task_sample) },
};

uint32_t format_crc(const void *bytes, size_t size)
{
	return (uint32_t)crc32_z(0, bytes, size);
}

bool format_fits(const struct record *record, size_t left)
{
	return left >= sizeof(*record) && record->size >= sizeof(*record) &&
	       record->size % 8 == 0 && record->size <= left;
}

bool format_knows(uint16_t type)
{
	return type < RECORD_TYPES;
}

void format_scrub(struct record *record)
{
	for (const struct text_field *field = texts; field < texts + ARRAY_LEN(texts); field++) {
		if (field->type != record->type)
			continue;
		for (size_t at = field->offset; at + field->size <= record->size;
		     at += field->stride ? field->stride : record->size) {
			char *text = (char *)record + at;
			const size_t length = strnlen(text, field->size - 1);

			memset(text + length, 0, field->size - length);
		}
	}
}
