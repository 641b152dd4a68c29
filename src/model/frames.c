#include "model/frames.h"

#include <errno.h>
#include <string.h>

#include "model/apply.h"

int apply_frame(struct model *model, const struct record *head)
{
	const struct record_frame *record = (const void *)head;
	const char *at = record->text, *end = at + RECORD_ITEMS(record, text), *texts[3];
	struct frame_table *table = &model->frames;
	uint32_t numbers[ARRAY_LEN(texts)];

	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		texts[i] = at;
		if (!(at = memchr(at, '\0', (size_t)(end - at))))
			return -EBADMSG;
		at++;
	}
	if (table->frames.len >= FRAMES_MAX)
		return -EBADMSG;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		numbers[i] = intern_add(&table->texts, texts[i], strnlen(texts[i], FRAME_TEXT_MAX));
	*VEC_PUSH(table->frames) = (struct stored_frame){ numbers[0], numbers[1], numbers[2],
							  head->flags & FRAME_KERNEL };
	return 0;
}

static size_t start_of(const struct frame_table *table, uint32_t stack)
{
	return stack > 1 ? table->stack_ends.at[stack - 2] : 0;
}

int apply_stack(struct model *model, const struct record *head)
{
	const struct record_stack *record = (const void *)head;
	struct frame_table *table = &model->frames;
	size_t start;

	if (!record->number || record->number > table->stack_ends.len + 1 || !record->depth ||
	    record->depth > STACK_DEPTH_MAX || record->depth > RECORD_ITEMS(record, frames))
		return -EBADMSG;
	start = start_of(table, record->number);
	if (start + record->depth > STACKED_FRAMES_MAX)
		return -EBADMSG;
	for (size_t i = 0; i < record->depth; i++)
		if (!record->frames[i] || record->frames[i] > table->frames.len)
			return -EBADMSG;
	VEC_RESIZE(table->stacked, start + record->depth);
	memcpy(table->stacked.at + start, record->frames, record->depth * sizeof(*record->frames));
	VEC_RESIZE(table->stack_ends, record->number);
	table->stack_ends.at[record->number - 1] = (uint32_t)table->stacked.len;
	return 0;
}

struct frame_text frames_stored_text(const struct frame_table *table, struct stored_frame frame)
{
	const char *path = intern_key(&table->texts, frame.path), *slash = strrchr(path, '/');

	return (struct frame_text){
		.function = intern_key(&table->texts, frame.function),
		.object = slash && slash[1] ? slash + 1 : path,
		.path = path,
		.source = intern_key(&table->texts, frame.source),
		.kernel = frame.kernel,
	};
}

struct frame_text frames_text(const struct frame_table *table, uint32_t frame)
{
	return frame ? frames_stored_text(table, table->frames.at[frame - 1])
		     : (struct frame_text){ "", "", "", "", false };
}

struct frame_numbers frames_stack(const struct frame_table *table, uint32_t stack)
{
	const size_t start = start_of(table, stack);

	if (!stack)
		return (struct frame_numbers){ NULL, 0 };
	return (struct frame_numbers){ table->stacked.at + start,
				       table->stack_ends.at[stack - 1] - start };
}

void frames_unshare(struct frame_table *table)
{
	intern_unshare(&table->texts);
	VEC_UNSHARE(table->frames);
	VEC_UNSHARE(table->stacked);
	VEC_UNSHARE(table->stack_ends);
}

void frames_free(struct frame_table *table)
{
	intern_free(&table->texts);
	VEC_FREE(table->frames);
	VEC_FREE(table->stacked);
	VEC_FREE(table->stack_ends);
}
