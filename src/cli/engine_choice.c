#include "cli/engine_choice.h"

#include <errno.h>

#include "base/text.h"
#include "kernel/engine/engine.h"
#include "kernel/host/procfs.h"

bool engine_choice_has_cgroups(const struct settings *settings)
{
	bool cgroups = settings->cgroups;

	VEC_EACH(event, settings->capture.events)
		cgroups |= event->info.cgroup[0] != '\0';
	return cgroups;
}

static int check_engine(const struct settings *settings, struct error *error)
{
	if (engine_choice_has_cgroups(settings))
		return error_set(error, ENOTSUP,
				 "the BPF engine does not follow cgroups, and -G was given");
	return engine_check(error);
}

bool engine_choice_can_count_tasks(const struct settings *settings, struct error *error)
{
	size_t counted = 0;

	VEC_EACH(event, settings->capture.events)
		counted += event->info.role == ROLE_MAIN && event->info.kind != EVENT_TOOL;
	if (settings->repeats != 1)
		error_describe(error, "-r cannot average tasks that differ from run to run");
	else if (counted > ENGINE_EVENTS_MAX)
		error_describe(error, "the BPF engine counts at most %d events, and %zu were given",
			       ENGINE_EVENTS_MAX, counted);
	else
		return !check_engine(settings, error);
	return false;
}

static int resolve_plan(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	const bool attached = capture->kind == TARGET_PROCESSES || capture->kind == TARGET_THREADS;
	const char *typed = capture->command ? capture->command[0] : NULL;
	const char *program = capture->program.path[0] ? capture->program.path : typed;
	const struct window_plan_subject subject = {
		.command = attached ? NULL : program,
		.pid = attached ? procfs_thread_with_memory(capture->target.ids.at[0]) : 0,
	};
	int code = 0;

	for (size_t i = 0; i < settings->windows.len && !code; i++)
		code = window_plan_add(&capture->plan, settings->machine, settings->windows.at[i],
				       &subject, error);
	return code;
}

static enum count_mode engine_mode_of(const struct settings *settings)
{
	return settings->run_mode == RUN_LIVE ? COUNT_BY_PERF_BESIDE_ENGINE : COUNT_BY_ENGINE;
}

static int check_why(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	struct error why;

	if (check_engine(settings, &why) || capture->task_counts)
		return 0;
	capture->mode = engine_mode_of(settings);
	if (settings->layout.rows == ROWS_TOTAL)
		return 0;
	error_describe(error,
		       "causes follow tasks from CPU to CPU, so --why cannot have those rows");
	error_advise(error, "Use -C to explain some CPUs.");
	return -EINVAL;
}

static int choose_for_splits(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	const char *option = settings->splits.at[0].words.keys ? "--by" : "--sum";
	struct error why = { "", "" };
	int code;

	if (engine_choice_has_cgroups(settings)) {
		error_describe(error, "%s counts by task, and cannot go with -G", option);
		error_advise(error, "Leave out -G, and add the key cgroup to --by.");
		return -EINVAL;
	}
	if ((code = engine_check(&why))) {
		error_describe(error, "%s needs BPF, but %s", option, why.cause);
		error_advise(error, "%s", why.remedy);
		return code;
	}
	if (settings->layout.rows != ROWS_TOTAL && !capture->task_counts) {
		error_describe(error, "%s counts by task, and cannot go with rows for CPUs",
			       option);
		error_advise(error, "Leave those out, and add the key cpu to --by.");
		return -EINVAL;
	}
	if (!capture->task_counts)
		capture->mode = engine_mode_of(settings);
	return 0;
}

static int choose_for_windows(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	struct error why;
	int code;

	if (settings->layout.rows != ROWS_TOTAL && !capture->task_counts) {
		error_describe(
			error,
			"windows follow tasks from CPU to CPU, so --in cannot have those rows");
		error_advise(error, "With BPF, it can have --per-process or --per-thread.");
		return -EINVAL;
	}
	capture->mode = COUNT_BY_ENGINE_IN_WINDOWS;
	if ((code = resolve_plan(settings, error)) || !(code = check_engine(settings, &why)))
		return code;
	capture->mode = COUNT_BY_PERF_IN_REGIONS;
	if (!capture->plan.syscalls.len && !capture->plan.probes.len && capture->command)
		return 0;
	error_describe(error, "--in %s needs BPF, but %s", settings->windows.at[0], why.cause);
	error_advise(error, "%s", why.remedy);
	return code;
}

static int choose_slowest(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	const bool live = settings->run_mode == RUN_LIVE;

	if (!settings->has_slowest) {
		capture->slowest = capture->why || live ? USUAL_SLOWEST : 0;
		return 0;
	}
	if (!capture->slowest || live || settings->windows.len ||
	    capture->channel.kind != CHANNEL_NONE)
		return 0;
	error_describe(error, "--slowest keeps the longest windows, and this run has no windows");
	error_advise(error, "Add --in region, --in func:NAME, --in 'syscall:*' or --gated.");
	return -EINVAL;
}

int engine_choice_complete(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	struct error why;
	int code;

	capture->mode = capture->task_counts ? COUNT_BY_ENGINE : COUNT_BY_PERF;
	if ((settings->splits.len && (code = choose_for_splits(settings, error))) ||
	    (capture->why && (code = check_why(settings, error))) ||
	    (settings->windows.len && (code = choose_for_windows(settings, error))) ||
	    (code = choose_slowest(settings, error)))
		return code;
	/* perf's counters cannot follow processes into a match and out of it. */
	if (target_is_filtered(&capture->target) && capture->mode == COUNT_BY_PERF &&
	    !check_engine(settings, &why))
		capture->mode = COUNT_BY_ENGINE;
	/* Each task's time comes with its counts. */
	if (capture->why && count_mode_is_by_engine(capture->mode))
		capture->task_counts = true;
	/* The live view shows each task's counts if it can, whoever counts the totals. */
	if (settings->run_mode == RUN_LIVE && capture->target.detail != DETAIL_THREAD &&
	    !check_engine(settings, &why)) {
		capture->task_counts = true;
		if (capture->mode == COUNT_BY_PERF)
			capture->mode = COUNT_BY_PERF_BESIDE_ENGINE;
	}
	return 0;
}
