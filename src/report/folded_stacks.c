#include "report/folded_stacks.h"

#include <string.h>

#include "base/text.h"

bool folded_stacks_add(struct folded_stacks *stacks, const char owner[16],
		       struct frame_numbers frames, uint64_t period)
{
	struct folded_stack stack;
	const size_t size = sizeof(stack.owner) + frames.len * sizeof(*frames.at);
	uint32_t number;

	memcpy(stack.owner, owner, sizeof(stack.owner));
	memcpy(stack.frames, frames.at, size - sizeof(stack.owner));
	if (stacks->keys.bytes.len > FOLDED_STACK_BYTES_MAX &&
	    !intern_find(&stacks->keys, &stack, size, &number))
		return false;
	number = intern_add(&stacks->keys, &stack, size);
	if (number >= stacks->periods.len)
		(void)VEC_PUSH(stacks->periods);
	stacks->periods.at[number] += period;
	return true;
}

struct frame_numbers folded_stacks_get(const struct folded_stacks *stacks, uint32_t number,
				       struct folded_stack *stack)
{
	const size_t size = intern_size(&stacks->keys, number);

	memcpy(stack, intern_key(&stacks->keys, number), size);
	return (struct frame_numbers){ stack->frames,
				       (size - sizeof(stack->owner)) / sizeof(*stack->frames) };
}

void folded_stacks_join_alike(struct folded_stacks *stacks, const struct frame_table *table)
{
	struct folded_stacks joined = { 0 };

	for (uint32_t number = 0; number < stacks->periods.len; number++) {
		struct folded_stack stack;
		const struct frame_numbers frames = folded_stacks_get(stacks, number, &stack);

		for (size_t i = 0; i < frames.len; i++)
			stack.frames[i] = frames_alike(table, stack.frames[i]);
		/* There is room, since each key is as long as it was. */
		folded_stacks_add(&joined, stack.owner, frames, stacks->periods.at[number]);
	}
	folded_stacks_free(stacks);
	*stacks = joined;
}

void folded_stacks_free(struct folded_stacks *stacks)
{
	intern_free(&stacks->keys);
	VEC_FREE(stacks->periods);
}

void folded_put_root(buffer *to, const char *name)
{
	buffer_put_safe(to, *name ? name : PROFILE_UNKNOWN, ";");
}

void folded_put_frames(buffer *to, const struct model *model, struct frame_numbers frames)
{
	for (size_t i = frames.len; i--;) {
		const struct frame_text frame = profile_frame(&model->frames, frames.at[i]);
		const bool only_object = text_equal(frame.function, PROFILE_UNKNOWN);
		const bool bracketed = only_object && *frame.object != '[';

		buffer_put(to, bracketed ? ";[" : ";");
		buffer_put_safe(to, only_object ? frame.object : frame.function, ";");
		buffer_put(to, bracketed ? "]" : "");
		buffer_put(to, frame.kernel ? "_[k]" : "");
	}
}

void folded_end_line(struct report *report, uint64_t weight)
{
	buffer_put(&report->buffer, " ");
	buffer_put(&report->buffer, number_plain(weight).text);
	buffer_put(&report->buffer, "\n");
	report_spill(report);
}
