#include "kernel/symbol/thread_names.h"

#include "base/text.h"
#include "kernel/host/procfs.h"

static struct comm *slot_of(struct thread_names *thread_names, pid_t tid)
{
	return &thread_names->cache[(uint32_t)tid % THREAD_NAMES_CACHED];
}

const char *thread_names_find(struct thread_names *thread_names, pid_t tid, uint64_t time_ns)
{
	struct comm *comm = slot_of(thread_names, tid);
	struct proc_stat stat;

	if (tid <= 0)
		return "";
	if (comm->tid != tid) {
		comm->tid = tid;
		TEXT_COPY(comm->text,
			  !procfs_was_born_by(tid, time_ns) || procfs_stat(tid, tid, &stat)
				  ? ""
				  : stat.comm);
	}
	return comm->text;
}

void thread_names_note(struct thread_names *thread_names, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1);
	struct comm comm;

	if (record->type == PERF_RECORD_COMM) { /* pid, tid, name */
		comm.tid = ids[1];
		TEXT_COPY(comm.text, (const char *)&ids[2]);
	} else if (record->type == PERF_RECORD_FORK) { /* pid, its parent, tid, its parent, time */
		const uint64_t time_ns = ((const uint64_t *)(const void *)ids)[2];

		comm.tid = ids[2];
		TEXT_COPY(comm.text, thread_names_find(thread_names, ids[3], time_ns));
	} else {
		return;
	}
	*slot_of(thread_names, comm.tid) = comm;
}
