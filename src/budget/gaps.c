#include "budget/gaps.h"

#include "base/text.h"
#include "model/losses.h"
#include "model/stack/breakdown.h"

/* What a number rests on. */
enum basis {
	ON_ANYTHING = 1,
	ON_ENGINE_COUNTS = 2,
	ON_ENGINE_WINDOWS = 4,
	ON_TARGET_WINDOWS = 8,
	ON_SYSCALL_NAMES = 16,
	ON_SWITCH_RECORDS = 32,
	ON_SPLIT = 64,
};

/* By the loss's key. The other kinds cost detail, and leave counts and lengths whole. */
static const struct {
	const char *key;
	unsigned bases;
} harms[] = {
	{ "rejected_records", ON_ANYTHING },
	{ "stretches", ON_ENGINE_COUNTS },
	{ "tasks", ON_ENGINE_COUNTS | ON_ENGINE_WINDOWS },
	{ "edges", ON_ENGINE_WINDOWS },
	{ "windows", ON_TARGET_WINDOWS },
	{ "foreign_calls", ON_SYSCALL_NAMES },
	{ "samples", ON_SWITCH_RECORDS },
	{ "nested_hits", ON_SPLIT },
};

static bool is_split(const struct budget_subject *subject)
{
	VEC_EACH(split, subject->model->splits.splits)
		VEC_EACH(each, split->subjects)
			if (each->event == budget_subject_id(subject) + 1)
				return true;
	return false;
}

static unsigned bases_of(const struct budget_subject *subject)
{
	const struct event_info *info = subject->event ? &subject->event->info : NULL;
	const struct window_row *row = subject->row;
	unsigned bases = ON_ANYTHING;

	if (row) {
		bases |= row->per_thread ? ON_ENGINE_WINDOWS : ON_TARGET_WINDOWS;
		bases |= row->kind == WINDOW_SYSCALL ? ON_SYSCALL_NAMES : 0;
	}
	if (!info || info->kind == EVENT_TOOL)
		return bases;
	if (subject->model->run.narrowed && !(row && row->per_thread))
		bases |= ON_ENGINE_WINDOWS | ON_SYSCALL_NAMES;
	if (info->source == SOURCE_BPF || (row && row->per_thread))
		bases |= ON_ENGINE_COUNTS;
	if (info->source == SOURCE_SWITCH_RECORDS)
		bases |= ON_SWITCH_RECORDS;
	if (info->kind == EVENT_TRACEPOINT && is_split(subject))
		bases |= ON_SPLIT;
	return bases;
}

static struct judgement_sentence describe_loss(const struct budget_subject *subject)
{
	const unsigned bases = bases_of(subject);
	loss_list losses = losses_suffered(subject->model);
	struct judgement_sentence gap = { "" };

	VEC_EACH(loss, losses)
		for (size_t i = 0; i < ARRAY_LEN(harms) && !*gap.text; i++)
			if (harms[i].bases & bases && text_equal(harms[i].key, loss->key))
				TEXT_FORMAT(gap.text, "%s, which could hide a breach",
					    loss_describe(loss, LOSS_CLAUSE).text);
	VEC_FREE(losses);
	return gap;
}

static bool lacks_kernel_share(const struct budget_subject *subject)
{
	char name[EVENT_NAME_SIZE];

	return subject->event->info.status == STATUS_USER_ONLY &&
	       !budget_plain_event(subject->budget, name);
}

/* /proc is behind with CPU time, and forgets the switches of a thread that exits. rusage is not. */
static bool may_fall_short(const struct budget_subject *subject)
{
	const struct model *model = subject->model;
	const bool is_from_rusage = model->run.kind == TARGET_COMMAND && model->end.reaped &&
				    !subject->row && !model->run.controlled && !model->run.narrowed;

	return subject->event->info.source == SOURCE_PROC && !is_from_rusage &&
	       breakdown_subject(&subject->event->info) != SUBJECT_FAULTS;
}

struct judgement_sentence gaps_describe(const struct budget_subject *subject)
{
	const struct model_event *event = subject->event;
	const struct window_row *row = subject->row;
	struct judgement_sentence gap = { "" };

	if (!subject->model->ended)
		TEXT_COPY(gap.text,
			  "the recording is incomplete, so the rest of the run is missing");
	else if (event && lacks_kernel_share(subject))
		TEXT_FORMAT(
			gap.text,
			"this user may count only user mode, so the kernel's share is missing. Write %s:u to limit user mode alone",
			subject->budget->event);
	else if (event && may_fall_short(subject))
		TEXT_FORMAT(gap.text, "the count is %s", event->info.note);
	else if (event && (event->added_ns || event->info.removed))
		TEXT_COPY(gap.text, "the event was counted for only a part of the run");
	else if (event && row &&
		 row->columns.at[budget_subject_id(subject)].histogram.count < row->count)
		TEXT_COPY(gap.text, "some instances have no count of the event");
	else
		gap = describe_loss(subject);
	return gap;
}
