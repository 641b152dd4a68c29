/* --format folded: a line for each stack, with the sum of its samples' periods. */
#include <errno.h>

#include "report/folded_stacks.h"

static void forget(void *state)
{
	folded_stacks_free(state);
}

static void write_stacks(struct report *report)
{
	struct folded_stacks *stacks = report->state;

	for (uint32_t number = 0; number < stacks->periods.len; number++) {
		struct folded_stack stack;
		const struct frame_numbers frames = folded_stacks_get(stacks, number, &stack);

		folded_put_root(&report->buffer, stack.owner);
		folded_put_frames(&report->buffer, report->model, frames);
		folded_end_line(report, stacks->periods.at[number]);
	}
	folded_stacks_free(stacks);
}

/* A full table is written out. Flame graph tools add up lines that repeat. */
static void take(struct report *report, const struct record *record)
{
	const struct record_sample *sample = report_sample(report, record);

	while (sample && !folded_stacks_add(report->state, sample->comm,
					    frames_stack(&report->model->frames, sample->stack),
					    sample->period))
		write_stacks(report);
}

static int finish(struct report *report, struct error *error)
{
	const struct profile *profile = &report->model->profile;

	if (!profile->sampled) {
		error_describe(error, "'%s' has no samples to fold", report->name);
		error_advise(error, "%s%s",
			     *profile->note ? profile->note : "Record with evtop record -g.",
			     time_table_is_on(&report->model->time) && !*profile->note
				     ? " For its time, add --weight wall."
				     : "");
		return -ENODATA;
	}
	write_stacks(report);
	return 0;
}

const struct report_format report_folded = {
	.name = "folded",
	.help = "a line for each stack, for flame graph tools",
	.state_size = sizeof(struct folded_stacks),
	.take = take,
	.finish = finish,
	.free = forget,
};
