#include "stream/stack_table.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/intern.h"
#include "base/text.h"

#define OVERFLOW "(too many symbols)"

enum {
	TEXT_SIZE = 1024
};

struct stack_table {
	pthread_mutex_t lock;
	struct intern frames, stacks;
	size_t stacked; /* frames in all of `stacks` */
	size_t text_limit;
	bool overflowed;
};

/* What a frame's record holds, which is also its key. */
struct frame_key {
	bool in_kernel;
	char text[3 * TEXT_SIZE + sizeof(uint64_t)];
};

struct stack_table *stack_table_new(size_t text_limit)
{
	struct stack_table *table = alloc_array(1, sizeof(*table));

	table->text_limit = text_limit;
	pthread_mutex_init(&table->lock, NULL);
	return table;
}

void stack_table_free(struct stack_table *table)
{
	pthread_mutex_destroy(&table->lock);
	intern_free(&table->frames);
	intern_free(&table->stacks);
	free(table);
}

/* Returns the size of the text. */
static size_t fill_key(struct frame_key *key, bool in_kernel, const char *const texts[3])
{
	size_t size = 0;

	key->in_kernel = in_kernel;
	for (size_t i = 0; i < 3; i++) {
		text_copy(key->text + size, TEXT_SIZE, texts[i]);
		size += strlen(key->text + size) + 1;
	}
	memset(key->text + size, 0, sizeof(uint64_t));
	return size;
}

static uint32_t add_frame(const struct stream *stream, struct frame_key *key, size_t size)
{
	struct stack_table *table = stream->stacks;
	struct record head = { .type = RECORD_FRAME, .time_ns = stream_now(stream) };

	if (table->frames.ends.len == FRAMES_MAX - 1 ||
	    table->frames.bytes.len > table->text_limit) {
		table->overflowed = true;
		stream_say(
			stream, MESSAGE_WARNING,
			"there is no room for more functions, so the rest share the name " OVERFLOW);
		size = fill_key(key, false, (const char *const[]){ OVERFLOW, "", "" });
	}
	head.flags = key->in_kernel ? FRAME_KERNEL : 0;
	stream_put(stream, QUEUE_ESSENTIAL, &head, sizeof(head), key->text,
		   roundup(size, sizeof(uint64_t)));
	return intern_add(&table->frames, key, offsetof(struct frame_key, text) + size);
}

uint32_t stack_table_frame(const struct stream *stream, const char *function, const char *path,
			   const char *source, bool in_kernel)
{
	struct stack_table *table = stream->stacks;
	struct frame_key key;
	const size_t size =
		fill_key(&key, in_kernel, (const char *const[]){ function, path, source });
	uint32_t number;

	pthread_mutex_lock(&table->lock);
	if (!intern_find(&table->frames, &key, offsetof(struct frame_key, text) + size, &number))
		number = table->overflowed ? (uint32_t)table->frames.ends.len - 1
					   : add_frame(stream, &key, size);
	pthread_mutex_unlock(&table->lock);
	return number + 1;
}

/* Returns its number, or 0 if it was dropped. A full table starts again from 1. */
static uint32_t number_stack(const struct stream *stream, enum queue_priority priority,
			     const struct numbered_stack *stack)
{
	struct stack_table *table = stream->stacks;
	const size_t size = stack->depth * sizeof(*stack->frames);
	uint32_t number, padded[STACK_DEPTH_MAX + 1];

	if (intern_find(&table->stacks, stack->frames, size, &number))
		return number + 1;
	if (table->stacked + stack->depth > STACKED_FRAMES_MAX) {
		intern_free(&table->stacks);
		table->stacked = 0;
	}
	struct record_stack record = { { .type = RECORD_STACK, .time_ns = stream_now(stream) },
				       (uint32_t)table->stacks.ends.len + 1,
				       stack->depth };

	memcpy(padded, stack->frames, size);
	padded[stack->depth] = 0;
	if (!stream_put(stream, priority, &record.head, sizeof(record), padded,
			roundup(size, sizeof(uint64_t))))
		return 0;
	table->stacked += stack->depth;
	return intern_add(&table->stacks, stack->frames, size) + 1;
}

bool stack_table_put(const struct stream *stream, enum queue_priority priority,
		     struct record *record, size_t size, uint32_t *field,
		     const struct numbered_stack *stack)
{
	bool put;

	pthread_mutex_lock(&stream->stacks->lock);
	*field = stack->depth ? number_stack(stream, priority, stack) : 0;
	put = (*field || !stack->depth) && stream_put(stream, priority, record, size, NULL, 0);
	pthread_mutex_unlock(&stream->stacks->lock);
	return put;
}
