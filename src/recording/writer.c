#include "recording/writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/queue.h"
#include "model/names.h"
#include "model/task/tasks.h"
#include "recording/format.h"

enum {
	FULL_BLOCK = 256 << 10,
	DEFLATE_LEVEL = 2, /* higher ones take twice the time to save a tenth */
};

struct writer {
	int fd, failure;
	uint64_t size;
	byte_list records, block;
	VEC(struct task_sample) tasks; /* as they were last written */
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size && !writer->failure;) {
		const ssize_t more = write(writer->fd, (const char *)bytes + done, size - done);

		if (more > 0) {
			done += (size_t)more;
			writer->size += (size_t)more;
		} else if (!more || errno != EINTR) {
			writer->failure = more ? errno : EIO;
		}
	}
}

static void declare(struct writer *writer, enum name_list_kind list)
{
	for (uint32_t value = 0; value < names_built_in(list); value++) {
		const struct record_name record = {
			{ .size = sizeof(record), .type = RECORD_NAME },
			list,
			value,
			names_describe(list, value),
		};

		writer_add(writer, &record.head);
	}
}

struct writer *writer_new(int fd)
{
	struct writer *writer = alloc_array(1, sizeof(*writer));
	struct file_head head = { .format = RECORDING_FORMAT };

	memcpy(head.magic, RECORDING_MAGIC, sizeof(head.magic));
	head.crc = HEAD_CRC(&head);
	writer->fd = fd;
	put(writer, &head, sizeof(head));
	for (enum name_list_kind list = 0; list < NAME_LISTS; list++)
		declare(writer, list);
	return writer;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	VEC_FREE(writer->records);
	VEC_FREE(writer->block);
	VEC_FREE(writer->tasks);
	free(writer);
}

static void *allocate_for_zlib(void *unused, uInt count, uInt size)
{
	(void)unused;
	return alloc_array(count, size);
}

/* zlib's own allocations would fail while the reserve is still held, and end the recording. */
static bool pack(Bytef *to, uLongf *packed, Bytef *from, uInt size)
{
	z_stream stream = { .zalloc = allocate_for_zlib };

	if (deflateInit(&stream, DEFLATE_LEVEL) != Z_OK)
		return false;
	stream.next_in = from;
	stream.avail_in = size;
	stream.next_out = to;
	stream.avail_out = (uInt)*packed;
	const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;

	*packed = stream.total_out;
	deflateEnd(&stream);
	return whole;
}

void writer_flush(struct writer *writer)
{
	struct block_head head = { .offset = writer->size, .size = (uint32_t)writer->records.len };
	uLongf packed = compressBound(head.size);

	if (!head.size || writer->failure)
		return;
	writer->records.len = 0;
	if (writer->block.len < sizeof(head) + packed)
		VEC_RESIZE(writer->block, sizeof(head) + packed);
	if (!pack(writer->block.at + sizeof(head), &packed, writer->records.at, head.size))
		writer->failure = EIO;
	if (head.size > BLOCK_SIZE_MAX || packed > BLOCK_SIZE_MAX)
		writer->failure = EMSGSIZE;
	head.packed_size = (uint32_t)packed;
	head.packed_crc = format_crc(writer->block.at + sizeof(head), packed);
	head.crc = HEAD_CRC(&head);
	memcpy(writer->block.at, &head, sizeof(head));
	put(writer, writer->block.at, sizeof(head) + packed);
}

/* Returns where the bytes are now. */
static void *append(struct writer *writer, const void *bytes, size_t size)
{
	const size_t at = writer->records.len;

	VEC_RESIZE(writer->records, at + size);
	return memcpy(writer->records.at + at, bytes, size);
}

/* Turns the RECORD_TASKS that ends the records, from `start` on, into a RECORD_TASK_CHANGES. */
static void shorten_tasks(struct writer *writer, size_t start)
{
	const struct record_tasks *whole = (const void *)(writer->records.at + start);
	const size_t count = RECORD_ITEMS(whole, tasks), before = writer->tasks.len;
	struct task_sample *tasks = alloc_copy(whole->tasks, count * sizeof(*tasks));
	struct record_task_changes changes = { whole->head, before };
	const size_t marks = start + sizeof(changes);

	writer->records.len = start;
	VEC_RESIZE(writer->records, marks + TASK_MARKS_SIZE(before));
	for (size_t i = 0, old = 0; i < count; i++) {
		while (old < before && tasks_compare(&writer->tasks.at[old], &tasks[i]) < 0)
			old++;
		if (old < before && memcmp(&writer->tasks.at[old], &tasks[i], sizeof(*tasks)) == 0)
			writer->records.at[marks + old++] = 1;
		else
			append(writer, &tasks[i], sizeof(*tasks));
	}
	changes.head.type = RECORD_TASK_CHANGES;
	changes.head.size = (uint32_t)(writer->records.len - start);
	memcpy(writer->records.at + start, &changes, sizeof(changes));
	VEC_FREE(writer->tasks);
	writer->tasks.at = tasks;
	writer->tasks.len = writer->tasks.cap = count;
}

void writer_add(struct writer *writer, const struct record *record)
{
	size_t start;

	if (writer->records.len + record->size > FULL_BLOCK)
		writer_flush(writer);
	if (writer->failure)
		return;
	start = writer->records.len;
	format_scrub(append(writer, record, record->size));
	if (record->type == RECORD_TASKS)
		shorten_tasks(writer, start);
}

int writer_failure(const struct writer *writer)
{
	return writer->failure;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->size;
}
