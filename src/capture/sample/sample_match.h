/*
 * Which of perf's samples are of the processes that have the command and the cgroup of a match.
 * Each is judged as of its own time, so a process counts from the exec that gives it the name.
 */
#pragma once

#include "kernel/host/cgroup.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/thread_names.h"

/* A zeroed one admits every sample. */
struct sample_match {
	struct task_match wanted;
	struct cgroup_names cgroups;
	uint64_t last_cgroup; /* the latest to be judged */
	bool last_is_wanted;
};

/* Close it even if this fails. */
int sample_match_open(struct sample_match *match, const struct task_match *wanted,
		      struct error *error);
void sample_match_close(struct sample_match *match);

/* What samples must carry to be judged. Nothing may come after it in them. */
static inline uint64_t sample_match_fields(const struct task_match *wanted)
{
	return wanted->cgroup[0] ? PERF_SAMPLE_CGROUP : 0;
}

/* `names` must have been given the side records up to the sample. */
bool sample_match_admits(struct sample_match *match, struct thread_names *names,
			 const struct ring_set_sample *sample);
