#include "kernel/symbol/thread_names.h"

#include "base/text.h"
#include "kernel/host/procfs.h"

static struct comm *slot_of(struct comms *comms, pid_t tid)
{
	return &comms->cache[(uint32_t)tid % COMMS_CACHED];
}

const char *comms_find(struct comms *comms, pid_t tid)
{
	struct comm *comm = slot_of(comms, tid);
	struct proc_stat stat;

	if (tid <= 0)
		return "";
	if (comm->tid != tid) {
		comm->tid = tid;
		TEXT_COPY(comm->text, procfs_stat(tid, tid, &stat) ? "" : stat.comm);
	}
	return comm->text;
}

void comms_note(struct comms *comms, const struct perf_event_header *record)
{
	const int32_t *ids = (const void *)(record + 1);
	struct comm comm;

	if (record->type == PERF_RECORD_COMM) { /* pid, tid, name */
		comm.tid = ids[1];
		TEXT_COPY(comm.text, (const char *)&ids[2]);
	} else if (record->type == PERF_RECORD_FORK) { /* pid, its parent, tid, its parent */
		comm.tid = ids[2];
		TEXT_COPY(comm.text, comms_find(comms, ids[3]));
	} else {
		return;
	}
	*slot_of(comms, comm.tid) = comm;
}
