#include <errno.h>

#include "model/model.h"
#include "stream/stack_table.h"
#include "tests/unit/suites.h"

/* Returns the number of the last sample's stack. Samples themselves need more of a run. */
static uint32_t apply_all(struct model *model, struct queue *queue)
{
	const byte_list *records = queue_take(queue);
	uint32_t stack = 0;

	for (size_t at = 0; at < records->len;) {
		const struct record *record = (const void *)(records->at + at);

		if (record->type == RECORD_SAMPLE)
			stack = ((const struct record_sample *)(const void *)record)->stack;
		else if (model_apply(model, record))
			ck_abort_msg("a record of type %u was rejected", record->type);
		at += record->size;
	}
	return stack;
}

static void put_sample(const struct stream *stream, const struct numbered_stack *stack)
{
	struct record_sample sample = { .head.type = RECORD_SAMPLE };

	ck_assert(stack_table_put(stream, QUEUE_URGENT, &sample.head, sizeof(sample), &sample.stack,
				  stack));
}

START_TEST(addresses_stay_true_and_bounded_when_their_numbers_start_again)
{
	const struct stream stream = { .queue = queue_new(1 << 30),
				       .stacks = stack_table_new(1 << 20) };
	const uint32_t frame = stack_table_frame(&stream, "loop", "/bin/a", "", false);
	struct numbered_stack stack = { .depth = STACK_DEPTH_MAX };
	struct model model = { 0 };

	for (uint32_t first = 0; first < INSTRUCTIONS_MAX + 2 * STACK_DEPTH_MAX;
	     first += STACK_DEPTH_MAX) {
		for (uint32_t i = 0; i < STACK_DEPTH_MAX; i++)
			stack.at[i] = (struct numbered_instruction){ 0x1000 + first + i, first + i,
								     frame };
		put_sample(&stream, &stack);
		const struct frame_address at =
			frames_address(&model.frames, apply_all(&model, stream.queue), 7);

		ck_assert(at.has_offset && at.offset == first + 7 && at.address == 0x1007 + first);
	}
	ck_assert_uint_eq(model.frames.instructions.len, 2 * (size_t)STACK_DEPTH_MAX);
	ck_assert_uint_eq(model.frames.frames.len, 1);
	model_free(&model);
	queue_free(stream.queue);
	stack_table_free(stream.stacks);
}
END_TEST

START_TEST(records_that_refer_to_nothing_are_rejected)
{
	const struct record_instruction instruction = {
		{ sizeof(instruction), RECORD_INSTRUCTION, 0, 0 }, .number = 1, .frame = 1
	};
	const struct record_late_name late = { { sizeof(late), RECORD_LATE_NAME, 0, 0 }, 1, 0 };
	struct model model = { 0 };

	ck_assert_int_eq(model_apply(&model, &instruction.head), -EBADMSG);
	ck_assert_int_eq(model_apply(&model, &late.head), -EBADMSG);
	model_free(&model);
}
END_TEST

SUITE(instructions, addresses_stay_true_and_bounded_when_their_numbers_start_again,
      records_that_refer_to_nothing_are_rejected);
