#include "model/losses.h"

#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"

struct losses losses_of(const struct model *model)
{
	struct losses lost = model->lost;

	if (model->rejected_records) {
		lost.rejected_records += model->rejected_records;
		lost.all_records = model->records;
	}
	return lost;
}

/* The instances of one kind of window, or with WINDOW_KINDS of all that --in can name. */
static uint64_t count_instances(const struct model *model, enum window_kind kind)
{
	uint64_t instances = 0;

	VEC_EACH(row, model->windows.rows)
		if (kind == WINDOW_KINDS ? row->kind != WINDOW_CONTROL : row->kind == kind)
			instances += row->count + row->unfinished;
	return instances;
}

loss_list losses_list(const struct model *model)
{
	const struct losses lost = losses_of(model);
	/* Rows may be yet to come, and without them a loss would pass for all there was. */
	const uint64_t windows = count_instances(model, WINDOW_KINDS),
		       syscalls = count_instances(model, WINDOW_SYSCALL);
	const struct site_losses why = sites_losses(&model->why);
	const struct loss kinds[] = {
		{ "ticks", "reading", "could not be taken in time",
		  "the next row holds their counts", .count = lost.ticks, lost.all_ticks },
		{ "samples", "kernel record", "did not fit into the ring buffer", NULL,
		  .count = lost.samples, lost.all_samples, .of_samples = true },
		{ "windows", "window instance", "could not be listed",
		  "the totals hold their counts", .count = lost.windows, lost.all_windows },
		{ "acks", "ack", "went unread", NULL, .count = lost.acks, lost.all_acks },
		{ "stretches", "time slice", "could not be assigned to a task",
		  "those counts are missing", .count = lost.stretches, lost.all_cpu_ns, "CPU time",
		  lost.unassigned_ns },
		{ "edges", "window", "could not be recorded", NULL, .count = lost.edges,
		  windows ? windows + lost.edges : 0 },
		{ "tasks", "task", "found no room to be followed", "their counts are missing",
		  .count = lost.tasks, lost.all_tasks },
		{ "foreign_calls", "possibly wanted call", "fell among the 32-bit syscalls",
		  "no syscall name selects those", .count = lost.foreign_calls,
		  syscalls ? syscalls + lost.foreign_calls : 0 },
		{ "throttles", "sampling period", "ran into the kernel's throttling",
		  "lower -F or raise -c", .count = lost.throttles, lost.all_taken_samples,
		  .of_samples = true },
		{ "dropped_samples", "sample", "came faster than evtop could keep up with", NULL,
		  .count = lost.dropped_samples, lost.all_taken_samples, .of_samples = true },
		{ "messages", "message", "had to be dropped", "warnings may be among them",
		  .count = lost.messages, lost.all_messages },
		{ "task_scans", "task scan", "had to be dropped",
		  "short-lived tasks may be missing", .count = lost.task_scans,
		  lost.all_task_scans },
		{ "window_times", "window instance", "could not be split by time",
		  "a row's parts may fall short", .count = lost.window_times },
		{ "nested_hits", "split hit",
		  "came while the kernel was running another BPF program",
		  "any of the target's among them are missing from the rows and the count",
		  .count = lost.nested_hits },
		{ "process_notes", "process description", "had to be dropped",
		  "a command line may be missing, or be the parent's",
		  .count = lost.process_notes },
		{ "rejected_records", "internal record", "made no sense", "that is a bug in evtop",
		  .count = lost.rejected_records, lost.all_records },
		{ "sites", "event", "lack a call site: too many to keep", "they keep their cause",
		  .count = why.sites, why.hits, .lack = "a call site" },
		{ "causes", "event", "lack a cause: too many to keep", "they count as 'other'",
		  .count = why.causes, why.hits, .lack = "a cause" },
	};
	loss_list list = { 0 };

	for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
		*VEC_PUSH(list) = kinds[kind];
	return list;
}

uint64_t loss_size(const struct loss *loss)
{
	/* The two are read one after the other while the run goes on. */
	return MIN(loss->time_noun ? loss->time_ns : loss->count, loss->whole);
}

double loss_share(const struct loss *loss)
{
	return loss->whole ? (double)loss_size(loss) / (double)loss->whole : 1;
}

loss_list losses_suffered(const struct model *model)
{
	loss_list all = losses_list(model), suffered = { 0 };

	VEC_EACH(loss, all) {
		size_t at = suffered.len;

		if (!loss->count)
			continue;
		for ((void)VEC_PUSH(suffered);
		     at && loss_share(&suffered.at[at - 1]) < loss_share(loss); at--)
			suffered.at[at] = suffered.at[at - 1];
		suffered.at[at] = *loss;
	}
	VEC_FREE(all);
	return suffered;
}

loss_list losses_of_samples(const struct model *model)
{
	loss_list losses = losses_suffered(model);
	size_t kept = 0;

	VEC_EACH(loss, losses)
		if (loss->of_samples)
			losses.at[kept++] = *loss;
	losses.len = kept;
	return losses;
}

struct loss_text loss_describe(const struct loss *loss, enum loss_detail detail)
{
	struct number (*const figure)(uint64_t) =
		loss->time_noun ? number_duration : number_grouped;
	/* A loss that was too short to be timed is still more than nothing. */
	const struct number share = number_fine_share(MAX(loss_size(loss), 1), loss->whole);
	struct loss_text words;

	if (!loss->whole)
		TEXT_FORMAT(words.text, "%s %s%s", number_grouped(loss->count).text, loss->noun,
			    loss->count == 1 ? "" : "s");
	else if (loss->time_noun)
		TEXT_FORMAT(words.text, "%s of %s", share.text, loss->time_noun);
	else
		TEXT_FORMAT(words.text, "%s of %ss", share.text, loss->noun);
	if (detail >= LOSS_CLAUSE)
		TEXT_APPEND(words.text, " %s", loss->fate);
	else if (loss->lack)
		TEXT_APPEND(words.text, " without %s", loss->lack);
	if (detail == LOSS_SENTENCE && loss->whole && !loss_size(loss))
		TEXT_APPEND(words.text, " (%s %s%s, idle or too short to time)",
			    number_grouped(loss->count).text, loss->noun,
			    loss->count == 1 ? "" : "s");
	else if (detail == LOSS_SENTENCE && loss->whole)
		TEXT_APPEND(words.text, " (%s of %s)", figure(loss_size(loss)).text,
			    figure(loss->whole).text);
	if (detail == LOSS_SENTENCE && loss->outcome)
		TEXT_APPEND(words.text, "; %s", loss->outcome);
	return words;
}
