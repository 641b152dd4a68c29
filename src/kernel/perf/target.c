#include "kernel/perf/target.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/host/process_match.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/perf.h"

int target_check_passing_on(const struct target *target, struct error *error)
{
	struct perf_event_attr attr = perf_dummy();

	target_pass_on(target, &attr);
	if (!attr.inherit || !target_leaves_children(target))
		return 0;
	int fd = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	const bool unknown = fd == -EINVAL;

	file_close(&fd);
	if (!unknown)
		return 0;
	error_describe(error,
		       "this kernel cannot count a process's new threads without its children");
	error_advise(error, "That takes Linux 5.13 or later. Use -p, which counts both.");
	return -ENOTSUP;
}

int target_match_once(struct target *target, struct error *error)
{
	if (target->ids_kind == IDS_CPUS) {
		target->ids.len = 0;
		procfs_processes(&target->ids, false);
		target->best_effort = true;
	}
	ids_remove(&target->ids, getpid());
	process_match_keep(&target->ids, &target->match);
	if (target->ids_kind != IDS_THREADS)
		target->ids_kind = IDS_PROCESSES;
	if (target->detail == DETAIL_CPU)
		target->detail = DETAIL_TOTAL;
	target->match = (struct task_match){ 0 };
	target->only_own = false;
	target->matched_once = true;
	if (target->ids.len)
		return 0;
	error_describe(error, "no process in the focus is running");
	error_advise(error, "Catching those that start later takes BPF, as with: sudo evtop");
	return -ESRCH;
}
