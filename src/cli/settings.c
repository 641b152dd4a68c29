#include "cli/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/budget_choice.h"
#include "cli/engine_choice.h"
#include "cli/event_choice.h"
#include "cli/prometheus/prometheus_choice.h"
#include "cli/split_choice.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/negotiate.h"

static bool wants_tasks(const struct settings *settings)
{
	return settings->layout.rows == ROWS_PER_THREAD ||
	       settings->layout.rows == ROWS_PER_PROCESS;
}

static int check_task(pid_t id, bool whole_process, struct error *error)
{
	const pid_t process = procfs_process_of(id);
	struct proc_stat stat;

	if (process < 0 || procfs_stat(id, id, &stat)) {
		error_describe(error, "there is no %s %d", whole_process ? "process" : "thread",
			       id);
		error_advise(error, "It may have ended. Find the right id with pgrep or ps.");
	} else if (stat.state == 'Z' && (!whole_process || stat.threads <= 1)) {
		error_describe(error,
			       "%d has exited: it is a zombie that its parent has not waited for",
			       id);
	} else if (whole_process && process != id) {
		error_describe(error, "%d is a thread of process %d", id, process);
		error_advise(error, "Use -p %d for the process, or -t %d for that thread.", process,
			     id);
	} else {
		return 0;
	}
	return -ESRCH;
}

static int choose_tasks(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	const char *list = settings->pids ? settings->pids : settings->tids;
	int code = 0;

	capture->kind = settings->pids ? TARGET_PROCESSES : TARGET_THREADS;
	capture->target.ids_kind = settings->pids ? IDS_PROCESSES : IDS_THREADS;
	if (settings->children)
		capture->target.ids_kind = IDS_TREE;
	settings->target_text = alloc_string(list);
	if (!ids_parse(&capture->target.ids, list) || !capture->target.ids.at[0]) {
		error_describe(error, "'%s' is not a list of task ids", list);
		error_advise(error, "Give numbers and commas, as in -p \"$(pgrep -d, NAME)\".");
		return -EINVAL;
	}
	for (size_t i = 0; i < capture->target.ids.len && !code; i++)
		code = check_task(capture->target.ids.at[i], settings->pids, error);
	return code;
}

static int check_cpus(const char *list, id_set *cpus, struct error *error)
{
	id_set online = cpu_online();
	int code = 0;

	if (!ids_parse(cpus, list))
		code = error_set(error, EINVAL, "'%s' is not a list of CPUs, such as 0,2-3", list);
	for (size_t i = 0; i < cpus->len && !code; i++)
		if (!ids_contain(&online, cpus->at[i]))
			code = error_set(error, ENODEV, "CPU %d is offline or does not exist",
					 cpus->at[i]);
	if (code)
		error_advise(error, "%zu are online, from %d to %d.", online.len, online.at[0],
			     online.at[online.len - 1]);
	VEC_FREE(online);
	return code;
}

static void choose_every_process(struct capture_options *capture, bool only_own)
{
	capture->target.ids_kind = IDS_PROCESSES;
	capture->target.best_effort = true;
	capture->target.only_own = only_own;
	procfs_processes(&capture->target.ids, only_own);
	ids_remove(&capture->target.ids, getpid());
}

static int choose_cpus(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	const bool implied = !settings->all_cpus && !settings->cpus && !capture->command;
	int code;

	capture->kind = settings->cpus ? TARGET_CPUS : TARGET_SYSTEM;
	settings->target_text = alloc_string(settings->cpus ? settings->cpus : "");
	if (settings->cpus && (code = check_cpus(settings->cpus, &capture->target.ids, error)))
		return code;
	code = negotiate_cpu_wide(error);
	if (code && implied && settings->run_mode == RUN_LIVE) {
		capture->kind = TARGET_OWN;
		choose_every_process(capture, true);
		return 0;
	}
	if (wants_tasks(settings) && !capture->task_counts && !settings->cpus) {
		choose_every_process(capture, false);
		return code;
	}
	capture->target.ids_kind = IDS_CPUS;
	capture->target.detail = DETAIL_CPU;
	if (!settings->cpus)
		capture->target.ids = cpu_present();
	return code;
}

static void choose_command(struct settings *settings)
{
	char text[sizeof(((struct run_info *)NULL)->target)] = "";

	settings->capture.kind = TARGET_COMMAND;
	settings->capture.target.ids_kind = IDS_HELD;
	for (char *const *word = settings->capture.command; *word; word++)
		TEXT_APPEND(text, "%s%s", text[0] ? " " : "", *word);
	settings->target_text = alloc_string(text);
}

/* As in perf, a command whose events all count CPUs and not tasks means the whole machine. */
static bool only_cpus_can_count(const struct settings *settings)
{
	bool any = false;

	VEC_EACH(event, settings->capture.events) {
		if (!event->cpu_only && event->info.kind != EVENT_TOOL)
			return false;
		any |= event->cpu_only;
	}
	return any && !wants_tasks(settings) && !settings->detail;
}

static int choose_target(struct settings *settings, struct error *error)
{
	const bool cpus = settings->all_cpus || settings->cpus;
	int code = 0;

	if (cpus + (settings->pids != NULL) + (settings->tids != NULL) > 1)
		return error_refuse(error, "-p, -t, and -a or -C name different targets",
				    "Keep one of them.");
	if (settings->children && !settings->pids)
		return error_refuse(
			error,
			"--children takes in the running children of processes that -p names",
			"Add -p PID, or leave it out: a command's children are counted anyway.");
	if (settings->pids || settings->tids)
		code = choose_tasks(settings, error);
	else if (cpus || !settings->capture.command || only_cpus_can_count(settings))
		code = choose_cpus(settings, error);
	else
		choose_command(settings);
	settings->capture.target.inherit = !settings->no_inherit;
	settings->capture.target_text = settings->target_text;
	return code;
}

static int check_rows(struct settings *settings, struct error *error)
{
	struct target *target = &settings->capture.target;
	const enum stat_rows rows = settings->layout.rows;

	VEC_EACH(event, settings->capture.events)
		if (event->info.cgroup[0] && target->ids_kind != IDS_CPUS)
			return error_refuse(error, "-G counts a cgroup on whole CPUs",
					    "Add -a or -C.");
	if (settings->capture.task_counts)
		return 0;
	if (wants_tasks(settings) &&
	    (target->ids_kind == IDS_HELD || target->ids_kind == IDS_CPUS)) {
		struct error why = { "", "" };

		engine_choice_can_count_tasks(settings, &why);
		error_describe(error, "rows for tasks that do not exist yet need BPF, but %s",
			       why.cause);
		error_advise(error, "%s%sWith -p or -t they need none.", why.remedy,
			     why.remedy[0] ? " " : "");
		return -ENOTSUP;
	}
	if (wants_tasks(settings))
		target->detail = DETAIL_THREAD;
	else if (rows != ROWS_TOTAL && target->ids_kind != IDS_CPUS)
		return error_refuse(error,
				    "rows for CPUs, cores, dies, sockets or nodes need whole CPUs",
				    "Add -a or -C.");
	return 0;
}

static int check_combinations(const struct settings *settings, struct error *error)
{
	const struct capture_options *capture = &settings->capture;

	if (capture->channel.kind == CHANNEL_OWN && !capture->command)
		return error_refuse(
			error, "--gated hands its channel to a command, and there is none",
			"For a running process, use -D -1 with --control fifo:A,B, or the space key.");
	if (capture->channel.kind == CHANNEL_FDS && capture->channel.fd < 0)
		return error_refuse(error, "--ctl-fd-ack has no commands to ack", "Add --ctl-fd.");
	if (capture->interval_count && !capture->interval_ns)
		return error_refuse(error, "--interval-count has no intervals to count",
				    "Add -I MS.");
	if (settings->repeats != 1 && !capture->command)
		return error_refuse(error, "-r has no command to repeat",
				    "Put one after the options.");
	if (settings->record_path && text_equal(settings->record_path, "-") &&
	    (settings->run_mode == RUN_LIVE || settings->log_fd == STDOUT_FILENO ||
	     (settings->export_path && text_equal(settings->export_path, "-"))))
		return error_refuse(error, "a recording cannot share standard output",
				    "Name a file, a fifo or a descriptor, such as /dev/fd/3.");
	if (settings->output_path && settings->log_fd >= 0)
		return error_refuse(error, "-o and --log-fd name two places for the counts",
				    "Keep one of them.");
	if (settings->log_fd >= 0 && (fcntl(settings->log_fd, F_GETFL) < 0 ||
				      (fcntl(settings->log_fd, F_GETFL) & O_ACCMODE) == O_RDONLY)) {
		error_describe(error, "--log-fd %d is not open for writing", settings->log_fd);
		error_advise(error, "Open it in the shell, as in: %d>counts.txt", settings->log_fd);
		return -EBADF;
	}
	return channel_check(&capture->channel, error);
}

/* perf takes any abbreviation of three letters or more. */
static bool abbreviates(const char *word, const char *subcommand)
{
	return strlen(word) >= 3 && text_starts_with(subcommand, word);
}

static int check_perf_subcommand(const char *word, struct error *error)
{
	if (abbreviates(word, "record"))
		return error_refuse(error, "perf's `stat record` is not supported",
				    "`evtop record` takes the same options and saves the run, and "
				    "`evtop report` prints it.");
	if (abbreviates(word, "report"))
		return error_refuse(error, "perf's `stat report` is not supported",
				    "`evtop report` prints a run that `evtop record` has saved.");
	return 0;
}

static int check_command(struct settings *settings, struct error *error)
{
	struct capture_options *capture = &settings->capture;
	int code;

	if (!capture->command)
		return settings->user
			       ? error_refuse(error, "--user runs a command, and there is none",
					      "Put one after the options. For a user's running "
					      "processes: -p \"$(pgrep -d, -u NAME)\"")
			       : 0;
	if (settings->user && (code = user_find(&capture->user, settings->user, error)))
		return code;
	/* The real id, so that rights given to evtop's file let nobody become somebody else. */
	if (settings->user && getuid())
		return error_refuse(error, "--user needs root",
				    "Run evtop under sudo, or leave it out.");
	code = launch_find_program(&capture->program, capture->command[0], capture->user, error);
	if (code || capture->program.path[0] || settings->run_mode != RUN_STAT)
		return code;
	return check_perf_subcommand(capture->command[0], error);
}

void settings_init(struct settings *settings, enum run_mode run_mode)
{
	*settings = (struct settings){
		.run_mode = run_mode,
		.machine = machine_new(""),
		.capture = { .output_fd = -1, .channel = { .fd = -1, .ack_fd = -1 } },
		.log_fd = -1,
		.repeats = 1,
	};
}

void settings_copy(struct settings *to, const struct settings *from)
{
	*to = *from;
	to->machine = machine_new("");
	VEC_UNSHARE(to->capture.events);
	VEC_UNSHARE(to->windows);
	VEC_UNSHARE(to->splits);
}

int settings_complete(struct settings *settings, struct error *error)
{
	struct error why;
	int code;

	if (wants_tasks(settings) && engine_choice_can_count_tasks(settings, &why))
		settings->capture.task_counts = true;
	if ((code = check_combinations(settings, error)) ||
	    (code = prometheus_choice_check(settings, error)) ||
	    (code = check_command(settings, error)) || (code = choose_target(settings, error)))
		return code;
	return settings_complete_for_target(settings, error);
}

int settings_complete_for_target(struct settings *settings, struct error *error)
{
	int code;

	if ((code = event_choice_complete(settings, error)) ||
	    (code = budget_choice_add_events(settings, error)) ||
	    (code = check_rows(settings, error)) ||
	    (code = engine_choice_complete(settings, error)) ||
	    (code = budget_choice_complete(settings, error)) ||
	    (code = split_choice_complete(settings, error)) ||
	    (code = prometheus_choice_complete(settings, error)))
		return code;
	if (settings->capture.channel.kind == CHANNEL_OWN && !settings->has_delay)
		settings->capture.closed = true;
	settings->layout.intervals = settings->capture.interval_ns != 0;
	settings->capture.interval_windows = settings->layout.interval_windows =
		settings->layout.intervals && settings->layout.format == STAT_TEXT;
	if (settings->record_path)
		settings->capture.refresh_ns = settings->capture.longest_gap_ns = NS_PER_S;
	settings->layout.repeats = settings->repeats > 1;
	settings->layout.endless = !settings->repeats;
	return 0;
}

void settings_free(void *request)
{
	struct settings *settings = request;

	machine_free(settings->machine);
	VEC_FREE(settings->capture.events);
	VEC_FREE(settings->capture.target.ids);
	window_plan_free(&settings->capture.plan);
	user_free(settings->capture.user);
	VEC_FREE(settings->windows);
	VEC_FREE(settings->splits);
	VEC_FREE(settings->budgets);
	VEC_EACH(plan, settings->capture.splits)
		split_plan_free(plan);
	VEC_FREE(settings->capture.splits);
	free(settings->control_paths);
	free(settings->target_text);
}
