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
	struct intern frames, instructions, stacks;
	size_t stacked; /* frames in all of `stacks` */
	size_t text_limit;
	uint32_t awaited; /* frames so far */
	size_t late_text; /* the bytes of their names */
	bool overflowed;
};

/* What a frame's record holds, which is also its key. */
struct frame_key {
	uint8_t flags; /* enum frame_flag */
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
	intern_free(&table->instructions);
	intern_free(&table->stacks);
	free(table);
}

/* Returns the size of the text. */
static size_t fill_key(struct frame_key *key, uint8_t flags, const char *const texts[3])
{
	size_t size = 0;

	key->flags = flags;
	for (size_t i = 0; i < 3; i++) {
		text_copy(key->text + size, TEXT_SIZE, texts[i]);
		size += strlen(key->text + size) + 1;
	}
	memset(key->text + size, 0, sizeof(uint64_t));
	return size;
}

static bool is_full(const struct stack_table *table)
{
	return table->frames.ends.len >= FRAMES_MAX - 1 ||
	       table->frames.bytes.len + table->late_text > table->text_limit;
}

static uint32_t add_frame(const struct stream *stream, struct frame_key *key, size_t size)
{
	struct stack_table *table = stream->stacks;
	struct record head = { .type = RECORD_FRAME, .time_ns = stream_now(stream) };

	if (is_full(table)) {
		table->overflowed = true;
		stream_say(
			stream, MESSAGE_WARNING,
			"there is no room for more functions, so the rest share the name " OVERFLOW);
		size = fill_key(key, 0, (const char *const[]){ OVERFLOW, "", "" });
	}
	head.flags = key->flags;
	stream_put(stream, QUEUE_ESSENTIAL, &head, sizeof(head), key->text,
		   roundup(size, sizeof(uint64_t)));
	return intern_add(&table->frames, key, offsetof(struct frame_key, text) + size);
}

static uint32_t number_frame(const struct stream *stream, uint8_t flags, const char *const texts[3])
{
	struct stack_table *table = stream->stacks;
	struct frame_key key;
	const size_t size = fill_key(&key, flags, texts);
	uint32_t number;

	pthread_mutex_lock(&table->lock);
	if (!intern_find(&table->frames, &key, offsetof(struct frame_key, text) + size, &number))
		number = table->overflowed ? (uint32_t)table->frames.ends.len - 1
					   : add_frame(stream, &key, size);
	pthread_mutex_unlock(&table->lock);
	return number + 1;
}

uint32_t stack_table_frame(const struct stream *stream, const char *function, const char *path,
			   const char *source, bool in_kernel)
{
	return number_frame(stream, in_kernel ? FRAME_KERNEL : 0,
			    (const char *const[]){ function, path, source });
}

uint32_t stack_table_inlined_frame(const struct stream *stream, const char *function,
				   const char *path, const char *source)
{
	return number_frame(stream, FRAME_INLINED, (const char *const[]){ function, path, source });
}

uint32_t stack_table_awaited_frame(const struct stream *stream)
{
	struct stack_table *table = stream->stacks;
	struct frame_key key;
	const size_t size =
		fill_key(&key, FRAME_AWAITED, (const char *const[]){ "", FRAME_OF_JIT_PATH, "" });
	uint32_t number = 0;

	pthread_mutex_lock(&table->lock);
	if (table->awaited < AWAITED_FRAMES_MAX && !is_full(table)) {
		struct record head = { 0, RECORD_FRAME, key.flags, stream_now(stream) };

		stream_put(stream, QUEUE_ESSENTIAL, &head, sizeof(head), key.text,
			   roundup(size, sizeof(uint64_t)));
		/* Its key is its flags and its count, which no other frame has. */
		memcpy(key.text, &table->awaited, sizeof(table->awaited));
		number = intern_add(&table->frames, &key,
				    offsetof(struct frame_key, text) + sizeof(table->awaited)) +
			 1;
		table->awaited++;
	}
	pthread_mutex_unlock(&table->lock);
	return number;
}

void stack_table_name_late(const struct stream *stream, uint32_t frame, const char *function,
			   uint32_t offset)
{
	struct stack_table *table = stream->stacks;
	struct record_late_name record = {
		{ .type = RECORD_LATE_NAME, .time_ns = stream_now(stream) }, frame, offset
	};
	char text[TEXT_SIZE] = "";

	pthread_mutex_lock(&table->lock);
	TEXT_COPY(text, *function && is_full(table) ? OVERFLOW : function);
	table->late_text += strlen(text);
	stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), text,
		   roundup(strlen(text) + 1, sizeof(uint64_t)));
	pthread_mutex_unlock(&table->lock);
}

void numbered_stack_push(struct numbered_stack *stack, struct numbered_instruction instruction)
{
	if (stack->depth < STACK_DEPTH_MAX)
		stack->at[stack->depth++] = instruction;
}

static void forget_stacks(struct stack_table *table)
{
	intern_free(&table->stacks);
	table->stacked = 0;
}

/* Returns its number, or 0 if it was dropped. */
static uint32_t number_instruction(const struct stream *stream, enum queue_priority priority,
				   const struct numbered_instruction *instruction)
{
	struct intern *known = &stream->stacks->instructions;
	uint32_t number;

	if (intern_find(known, instruction, sizeof(*instruction), &number))
		return number + 1;
	struct record_instruction record = {
		.head = { .type = RECORD_INSTRUCTION, .time_ns = stream_now(stream) },
		.number = (uint32_t)known->ends.len + 1,
		.frame = instruction->frame,
		.address = instruction->address,
		.offset = instruction->offset,
	};

	if (!stream_put(stream, priority, &record.head, sizeof(record), NULL, 0))
		return 0;
	if (record.number == 1)
		forget_stacks(stream->stacks);
	return intern_add(known, instruction, sizeof(*instruction)) + 1;
}

/* Returns its number, or 0 if it was dropped. A full table starts again from 1. */
static uint32_t number_stack(const struct stream *stream, enum queue_priority priority,
			     const struct numbered_stack *stack, uint16_t flags)
{
	struct stack_table *table = stream->stacks;
	const size_t size = stack->depth * sizeof(uint32_t);
	uint32_t number, key[1 + STACK_DEPTH_MAX + 1], *const entries = key + 1;

	if (flags && table->instructions.ends.len + stack->depth > INSTRUCTIONS_MAX)
		intern_free(&table->instructions);
	key[0] = flags;
	for (size_t i = 0; i < stack->depth; i++)
		if (!(entries[i] = flags ? number_instruction(stream, priority, &stack->at[i])
					 : stack->at[i].frame))
			return 0;
	entries[stack->depth] = 0;
	if (intern_find(&table->stacks, key, sizeof(*key) + size, &number))
		return number + 1;
	if (table->stacked + stack->depth > STACKED_FRAMES_MAX)
		forget_stacks(table);
	struct record_stack record = { { 0, RECORD_STACK, flags, stream_now(stream) },
				       (uint32_t)table->stacks.ends.len + 1,
				       stack->depth };

	if (!stream_put(stream, priority, &record.head, sizeof(record), entries,
			roundup(size, sizeof(uint64_t))))
		return 0;
	table->stacked += stack->depth;
	return intern_add(&table->stacks, key, sizeof(*key) + size) + 1;
}

bool stack_table_put(const struct stream *stream, enum queue_priority priority,
		     struct record *record, size_t size, uint32_t *field,
		     const struct numbered_stack *stack)
{
	const uint16_t flags = record->type == RECORD_SAMPLE ? STACK_OF_INSTRUCTIONS : 0;
	bool put;

	pthread_mutex_lock(&stream->stacks->lock);
	*field = stack->depth ? number_stack(stream, priority, stack, flags) : 0;
	put = (*field || !stack->depth) && stream_put(stream, priority, record, size, NULL, 0);
	pthread_mutex_unlock(&stream->stacks->lock);
	return put;
}
