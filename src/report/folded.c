/* --format folded: a line for each stack, with the sum of its samples' periods. */
#include <errno.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "report/pass.h"

/* Past this, the stacks so far are written out. Flame graph tools add up lines that repeat. */
enum {
	STACK_BYTES_MAX = 16 << 20
};

struct stack {
	char comm[16];
	uint32_t frames[STACK_DEPTH_MAX]; /* a key holds only those that are used */
};

struct folded {
	struct intern stacks;
	VEC(uint64_t) periods;
};

static void forget(void *state)
{
	struct folded *folded = state;

	intern_free(&folded->stacks);
	VEC_FREE(folded->periods);
}

static void write_stacks(struct report *report)
{
	const struct folded *folded = report->state;
	buffer *to = &report->buffer;

	for (uint32_t number = 0; number < folded->periods.len; number++) {
		const size_t size = intern_size(&folded->stacks, number);
		struct stack stack;

		memcpy(&stack, intern_key(&folded->stacks, number), size);
		buffer_put_safe(to, *stack.comm ? stack.comm : PROFILE_UNKNOWN, ";");
		for (size_t i = (size - sizeof(stack.comm)) / sizeof(*stack.frames); i--;) {
			const struct frame_text frame =
				profile_frame(&report->model->frames, stack.frames[i]);
			const bool only_object = text_equal(frame.function, PROFILE_UNKNOWN);
			const bool bracketed = only_object && *frame.object != '[';

			buffer_put(to, bracketed ? ";[" : ";");
			buffer_put_safe(to, only_object ? frame.object : frame.function, ";");
			buffer_put(to, bracketed ? "]" : "");
			buffer_put(to, frame.kernel ? "_[k]" : "");
		}
		buffer_put(to, " ");
		buffer_put(to, number_plain(folded->periods.at[number]).text);
		buffer_put(to, "\n");
		report_spill(report);
	}
	forget(report->state);
}

static void take(struct report *report, const struct record *record)
{
	const struct record_sample *sample = report_sample(report, record);
	struct folded *folded = report->state;
	struct stack stack;
	uint32_t number;

	if (!sample)
		return;
	const struct frame_numbers frames = frames_stack(&report->model->frames, sample->stack);
	const size_t size = frames.len * sizeof(*frames.at);

	memcpy(stack.comm, sample->comm, sizeof(stack.comm));
	memcpy(stack.frames, frames.at, size);
	number = intern_add(&folded->stacks, &stack, sizeof(stack.comm) + size);
	if (number >= folded->periods.len)
		(void)VEC_PUSH(folded->periods);
	folded->periods.at[number] += sample->period;
	if (folded->stacks.bytes.len > STACK_BYTES_MAX)
		write_stacks(report);
}

static int finish(struct report *report, struct error *error)
{
	const struct profile *profile = &report->model->profile;

	if (!profile->sampled) {
		error_describe(error, "'%s' has no samples to fold", report->name);
		error_advise(error, "%s",
			     *profile->note ? profile->note : "Record with evtop record -g.");
		return -ENODATA;
	}
	write_stacks(report);
	return 0;
}

const struct report_format report_folded = {
	.name = "folded",
	.help = "a line for each stack, for flame graph tools",
	.state_size = sizeof(struct folded),
	.take = take,
	.finish = finish,
	.free = forget,
};
