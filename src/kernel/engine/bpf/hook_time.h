/* Estimates the time that the programs take from the target, by timing a few of their runs. */
#pragma once

#include "kernel/engine/bpf/maps.h"

enum {
	TIMED_ONE_IN = 31, /* a prime, so as not to fall into step with a loop of the target's */
	/* No run takes longer, so beyond this the CPU was taken away, as by a hypervisor. */
	TIMED_NS_MAX = 100000,
};

/* Returns 0 unless this run is one to time. */
static __always_inline __u64 start_timing(struct cpu *cpu)
{
	if (++cpu->untimed < TIMED_ONE_IN)
		return 0;
	cpu->untimed = 0;
	return bpf_ktime_get_ns();
}

static __always_inline void stop_timing(__u64 start_ns)
{
	if (!start_ns)
		return;
	const __u64 took_ns = bpf_ktime_get_ns() - start_ns;

	__sync_fetch_and_add(&state.hook_ns,
			     TIMED_ONE_IN * (took_ns < TIMED_NS_MAX ? took_ns : TIMED_NS_MAX));
}
