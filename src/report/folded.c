/* --format folded: a line for each stack, with the sum of its samples' periods. */
#include "base/text.h"
#include "report/folded_stacks.h"

struct folded {
	struct folded_stacks stacks;
	size_t event; /* plus one. Periods of different events cannot be added, so it is the first
		       */
};

static void forget(void *state)
{
	folded_stacks_free(&((struct folded *)state)->stacks);
}

static void write_stacks(struct report *report)
{
	struct folded_stacks *stacks = &((struct folded *)report->state)->stacks;

	if (report->model->frames.awaited)
		folded_stacks_join_alike(stacks, &report->model->frames);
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
	struct folded *folded = report->state;

	if (!folded->event && report->picked.len && report->picked.at[report->picked.len - 1])
		folded->event = report->picked.len;
	while (sample && sample->event + 1 == folded->event &&
	       !folded_stacks_add(&folded->stacks, sample->comm,
				  frames_stack(&report->model->frames, sample->stack),
				  sample->period))
		write_stacks(report);
}

static void warn_of_others(const struct report *report, size_t event)
{
	const struct profile *profile = &report->model->profile;

	for (size_t other = event + 1; other < report->picked.len; other++) {
		if (!report->picked.at[other])
			continue;
		report_warn(report,
			    "these are the stacks of %s alone; -e picks another event, such as %s",
			    profile->events.at[event].name, profile->events.at[other].name);
		return;
	}
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	const size_t event = ((const struct folded *)report->state)->event - 1;
	const int code = report_need_samples(report, "fold", error);

	if (code && time_table_is_on(&model->time) && !*model->profile.note)
		TEXT_APPEND(error->remedy, " For its time, add --weight wall.");
	if (code)
		return code;
	if (event < model->profile.events.len)
		warn_of_others(report, event);
	report_warn_of_cut_chains(report, event);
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
