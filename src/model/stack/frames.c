#include "model/stack/frames.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/apply.h"

/* Each address of generated code that had to wait has a frame, and tables want one a function. */
static void find_alike(struct frame_table *table, uint32_t number)
{
	struct stored_frame *frame = &table->frames.at[number - 1];
	const uint32_t key[] = { frame->function, frame->source };
	uint32_t text;

	if (frame->awaited ||
	    !text_equal(intern_key(&table->texts, frame->path), FRAME_OF_JIT_PATH))
		return;
	text = intern_add(&table->generated, key, sizeof(key));
	if (text < table->first_generated.len)
		frame->alike = table->first_generated.at[text];
	else
		*VEC_PUSH(table->first_generated) = number;
}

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
	if (table->frames.len >= FRAMES_MAX ||
	    (head->flags & FRAME_AWAITED && table->awaited++ >= AWAITED_FRAMES_MAX))
		return -EBADMSG;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		numbers[i] = intern_add(&table->texts, texts[i], strnlen(texts[i], FRAME_TEXT_MAX));
	*VEC_PUSH(table->frames) = (struct stored_frame){
		.function = numbers[0],
		.path = numbers[1],
		.source = numbers[2],
		.kernel = head->flags & FRAME_KERNEL,
		.inlined = head->flags & FRAME_INLINED,
		.awaited = head->flags & FRAME_AWAITED,
	};
	find_alike(table, (uint32_t)table->frames.len);
	return 0;
}

/* The reader gives each of these twice: just after its frame, and where it was written. */
int apply_late_name(struct model *model, const struct record *head)
{
	const struct record_late_name *record = (const void *)head;
	struct frame_table *table = &model->frames;
	struct stored_frame *frame;

	if (!record->frame || record->frame > table->frames.len ||
	    !memchr(record->function, '\0', RECORD_ITEMS(record, function)))
		return -EBADMSG;
	frame = &table->frames.at[record->frame - 1];
	if (!frame->awaited)
		return 0;
	frame->awaited = false;
	frame->function = intern_add(&table->texts, record->function,
				     strnlen(record->function, FRAME_TEXT_MAX));
	frame->late_offset = record->offset == OFFSET_UNKNOWN ? 0 : record->offset + 1;
	find_alike(table, record->frame);
	sites_take_late_name(model, record->frame);
	return 0;
}

int apply_instruction(struct model *model, const struct record *head)
{
	const struct record_instruction *record = (const void *)head;
	struct frame_table *table = &model->frames;

	if ((record->number != 1 && record->number != table->instructions.len + 1) ||
	    record->number > INSTRUCTIONS_MAX || !record->frame ||
	    record->frame > table->frames.len)
		return -EBADMSG;
	if (record->number == 1)
		table->instructions.len = table->stack_ends.len = table->stacked.len =
			table->stacked_instructions.len = 0;
	*VEC_PUSH(table->instructions) =
		(struct stored_instruction){ record->address, record->offset, record->frame };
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
	const bool has_addresses = head->flags & STACK_OF_INSTRUCTIONS;
	const size_t known = has_addresses ? table->instructions.len : table->frames.len;
	size_t start;

	if (!record->number || record->number > table->stack_ends.len + 1 || !record->depth ||
	    record->depth > STACK_DEPTH_MAX || record->depth > RECORD_ITEMS(record, frames))
		return -EBADMSG;
	start = start_of(table, record->number);
	if (start + record->depth > STACKED_FRAMES_MAX)
		return -EBADMSG;
	for (size_t i = 0; i < record->depth; i++)
		if (!record->frames[i] || record->frames[i] > known)
			return -EBADMSG;
	VEC_RESIZE(table->stacked, start + record->depth);
	VEC_RESIZE(table->stacked_instructions, start + record->depth);
	for (size_t i = 0; i < record->depth; i++) {
		const uint32_t entry = record->frames[i];

		table->stacked.at[start + i] = frames_alike(
			table, has_addresses ? table->instructions.at[entry - 1].frame : entry);
		table->stacked_instructions.at[start + i] = has_addresses ? entry : 0;
	}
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
		.inlined = frame.inlined,
	};
}

struct frame_text frames_text(const struct frame_table *table, uint32_t frame)
{
	return frame ? frames_stored_text(table, table->frames.at[frame - 1])
		     : (struct frame_text){ "", "", "", "", false, false };
}

struct frame_numbers frames_stack(const struct frame_table *table, uint32_t stack)
{
	const size_t start = start_of(table, stack);

	if (!stack)
		return (struct frame_numbers){ NULL, 0 };
	return (struct frame_numbers){ table->stacked.at + start,
				       table->stack_ends.at[stack - 1] - start };
}

struct frame_address frames_address(const struct frame_table *table, uint32_t stack, size_t index)
{
	const uint32_t number = table->stacked_instructions.at[start_of(table, stack) + index];

	if (!number)
		return (struct frame_address){ 0 };
	const struct stored_instruction *instruction = &table->instructions.at[number - 1];
	const uint32_t late = table->frames.at[instruction->frame - 1].late_offset;
	const uint32_t offset = late ? late - 1 : instruction->offset;

	return (struct frame_address){ instruction->address, offset == OFFSET_UNKNOWN ? 0 : offset,
				       true, offset != OFFSET_UNKNOWN };
}

uint32_t frames_own(const struct frame_table *table, struct frame_numbers stack)
{
	size_t i = 0;

	while (i + 1 < stack.len && table->frames.at[stack.at[i] - 1].inlined)
		i++;
	return stack.len ? stack.at[i] : 0;
}

uint32_t frames_alike(const struct frame_table *table, uint32_t frame)
{
	return frame && table->frames.at[frame - 1].alike ? table->frames.at[frame - 1].alike
							  : frame;
}

void frames_unshare(struct frame_table *table)
{
	intern_unshare(&table->texts);
	VEC_UNSHARE(table->frames);
	VEC_UNSHARE(table->stacked);
	VEC_UNSHARE(table->stack_ends);
	VEC_UNSHARE(table->instructions);
	VEC_UNSHARE(table->stacked_instructions);
	intern_unshare(&table->generated);
	VEC_UNSHARE(table->first_generated);
}

void frames_free(struct frame_table *table)
{
	intern_free(&table->texts);
	VEC_FREE(table->frames);
	VEC_FREE(table->stacked);
	VEC_FREE(table->stack_ends);
	VEC_FREE(table->instructions);
	VEC_FREE(table->stacked_instructions);
	intern_free(&table->generated);
	VEC_FREE(table->first_generated);
}
