/* What the kernel tells of the load on the whole machine, whatever the target and the gate. */
#pragma once

#include <stdint.h>

#define LOAD_UNKNOWN UINT64_MAX

/* Times are sums over all CPUs since boot. Flat, because it travels in records. */
struct load_sample {
	uint64_t busy_ns;  /* in tasks and interrupts */
	uint64_t all_ns;   /* with idle time, and time that a hypervisor took */
	uint64_t wait_ns;  /* that runnable tasks spent without a CPU, or LOAD_UNKNOWN */
	uint32_t cpus;     /* that are online */
	uint32_t runnable; /* tasks that have or want a CPU at this moment, other than the reader */
};
