#include "kernel/perf/target.h"

#include <errno.h>
#include <unistd.h>

#include "kernel/host/process_match.h"
#include "kernel/host/procfs.h"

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
