#include "recording/late_names.h"

#include <string.h>

enum {
	BYTES_MAX = 128 << 20
};

void late_names_add(struct late_names *names, const struct record *head)
{
	const struct record_late_name *record = (const void *)head;
	uint32_t number;

	if (head->size < sizeof(*record) || names->frames.ends.len == AWAITED_FRAMES_MAX ||
	    names->records.bytes.len > BYTES_MAX ||
	    intern_find(&names->frames, &record->frame, sizeof(record->frame), &number))
		return;
	intern_add(&names->frames, &record->frame, sizeof(record->frame));
	intern_add(&names->records, record, head->size);
}

const struct record *late_names_find(struct late_names *names, uint32_t frame, uint64_t time_ns)
{
	struct record *record;
	uint32_t number;

	if (!intern_find(&names->frames, &frame, sizeof(frame), &number))
		return NULL;
	VEC_RESIZE(names->found, intern_size(&names->records, number));
	record = memcpy(names->found.at, intern_key(&names->records, number), names->found.len);
	record->time_ns = time_ns;
	return record;
}

void late_names_free(struct late_names *names)
{
	intern_free(&names->frames);
	intern_free(&names->records);
	VEC_FREE(names->found);
}
