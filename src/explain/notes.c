/* How to read the counts of the hardware events and of the most used tracepoints. */
#include <fnmatch.h>

#include "explain/explain.h"

/* clang-format off */
/* The first glob that matches wins. */
static const struct {
	const char *glob, *text;
} notes[] = {
	{ "cycles", "A measure of time on the CPU that follows the clock speed: it rises with turbo, and usually stops while the core sleeps. A cycle spent waiting for memory counts like any other." },
	{ "instructions", "Only those that finished, not those run on a wrong guess. It barely changes from run to run, so it is the steadiest measure of work. Divided by `cycles`, well under 1 suggests waiting, mostly for memory." },
	{ "branches", "Jumps, calls and returns, taken or not. Its main use is as the base for `branch-misses`." },
	{ "branch-misses", "The CPU guesses each branch and runs ahead. A wrong guess throws away some 10 to 20 cycles of work. More than a few in a hundred branches points to tests on data that has no pattern." },
	{ "cache-references", "Which cache is meant depends on the CPU: the last level on Intel, the second on recent AMD, the first on arm64. It is the base for `cache-misses`." },
	{ "cache-misses", "A miss in the last level goes to memory, at a cost of hundreds of cycles, but misses overlap, and prefetches may count too. On arm64 this is the first level. Misses per instruction say more than the miss ratio." },
	{ "ref-cycles", "It ticks at one rate whatever the core's speed, so `cycles` divided by it shows how far the core ran above or below that rate." },
	{ "bus-cycles", "A slow clock from outside the core. It tells of time, not of traffic." },
	{ "stalled-cycles-frontend", "The core had nothing decoded to work on: after a wrong guess, or a miss in the instruction cache or its TLB. Large programs with scattered hot code suffer most." },
	{ "stalled-cycles-backend", "Instructions were ready but could not go on, mostly for want of data from memory, or behind a slow one such as a division." },
	{ "?TLB-*", "The TLB remembers address translations. A miss makes the CPU walk the page tables, which is not a page fault. Huge pages are the usual remedy." },
	{ "L1-*", "The first level is the smallest and fastest cache. Most of its misses are caught by the next level, at a cost of about a dozen cycles." },
	{ "LLC-*", "The last level is shared between cores, so other programs can cause your misses. Each goes to memory." },

	{ "sched:sched_switch", "`prev_state` tells why the task left: R or R+ if it could have gone on, S if it waits for an event, D if it waits and takes no signal, as for a disk. Pid 0 is the idle task." },
	{ "sched:sched_waking", "It fires in the waker, or in the interrupt that wakes, so this is the one that tells who woke whom. `pid` is the task being woken." },
	{ "sched:sched_wakeup", "It may fire on the woken task's CPU, in whatever runs there. From here to the `sched_switch` to that `pid` is the wait for a CPU." },
	{ "sched:sched_wakeup_new", "It fires in the parent, once for each new process or thread." },
	{ "sched:sched_migrate_task", "`pid` is the task that moves, from `orig_cpu` to `dest_cpu`. Most moves are the choice of an idle CPU at a wake-up." },
	{ "sched:sched_stat_runtime", "`runtime` is what the task in `pid` has used since its last hit." },
	{ "sched:sched_stat_*", "It stays at 0 unless `kernel.sched_schedstats` is 1. It fires when the wait ends, often in another task." },
	{ "sched:sched_process_fork", "It fires in the parent. Threads count too; `task:task_newtask` has the flags that tell them apart." },
	{ "sched:sched_process_exec", "Only an exec that succeeded counts. A search of PATH shows as more hits of `syscalls:sys_enter_execve` than of this." },
	{ "sched:sched_process_exit", "It fires for each thread, however that ends." },

	{ "syscalls:sys_enter_clock_gettime", "Most calls are answered in user space, by the vDSO, and never get here." },
	{ "syscalls:sys_enter_futex", "A lock that is free costs no system call, so these are waits and wake-ups: a sign of contention, or of threads that wait for work." },
	{ "syscalls:sys_enter_*", "The fields are the arguments; a pointer is only an address. The name is the kernel's, which may not be libc's: `open` arrives as `openat`, `fork` as `clone`. Calls of 32-bit programs are not seen." },
	{ "syscalls:sys_exit_*", "`ret` is the result, or minus the error number: `--filter 'ret < 0'` counts failures. `exit` never returns, and `clone` returns twice." },
	{ "raw_syscalls:*", "One tracepoint for all calls, and far quicker to open and close than `syscalls:*`. `id` is the call's number, which differs between architectures." },
	{ "exceptions:page_fault_*", "`address` is what was touched and `ip` the instruction. In `error_code` on x86, 1 means that the page was present, 2 a write, and 16 an instruction fetch." },

	{ "irq:irq_handler_*", "`irq` is the number in /proc/interrupts. An interrupt is charged to whichever task it lands on, so count these with `-a`. On x86 the timer and calls between CPUs are under `irq_vectors`." },
	{ "irq:softirq_*", "Work that an interrupt puts off until it returns, or hands to ksoftirqd. `vec` is the kind: 1 timers, 2 and 3 network out and in, 4 block I/O, 7 the scheduler, 9 RCU. Several raises may lead to one run." },

	{ "writeback:writeback_dirty_folio", "It fires in the writer when a clean folio, of one page or more, becomes dirty, so it names who is behind buffered writes. Writing there again does not count until the folio has gone to disk. Direct I/O never gets here." },

	{ "block:block_bio_queue", "I/O as the file system hands it down, before neighbours are merged into requests. It fires in the task that reads, writes directly or calls `fsync`. Buffered writes come later from a kernel worker, and `writeback:writeback_dirty_folio` names their writer. A read that the page cache answers never gets here." },
	{ "block:block_rq_insert", "A request waits in a queue. Many skip that, and are issued at once." },
	{ "block:block_rq_issue", "`rwbs` is the kind: R read, W write, S synchronous, F flush. Buffered writes are issued later by a kernel worker, and not charged to the writer. A sector is 512 bytes." },
	{ "block:block_rq_complete", "It usually fires in an interrupt, not in the task that asked, so count it with `-a`. `dev` and `sector` pair it with its issue." },

	{ "kmem:kmalloc", "Small objects of the kernel's own; a program's `malloc` never gets here. `bytes_alloc` is `bytes_req` rounded up, and `call_site` is the caller." },
	{ "kmem:kfree", "Freeing a null pointer counts too, and much is freed later in another task. The difference from `kmem:kmalloc` is therefore no measure of a leak." },
	{ "kmem:kmem_cache_*", "Objects of one size from a pool of their own, such as inodes and directory entries. See /proc/slabinfo." },
	{ "kmem:mm_page_*", "One hit is 2 to the power of `order` pages. Programs' memory, page tables and the page cache all come from here." },
	{ "kmem:rss_stat", "`member` is the kind of page, and `size` is the new total in bytes, not the change." },

	{ "signal:signal_generate", "It fires in the sender, or in the interrupt of a timer; `pid` is the receiver. `result` is 0 if the signal was queued, 1 if ignored and 2 if already pending." },
	{ "signal:signal_deliver", "It fires in the receiver, on its way back to user mode. Ordinary signals that are sent while one is pending arrive as one. Those taken by `sigwait` or a signalfd do not count." },

	{ "timer:hrtimer_start", "Sleeps, timeouts of `poll` and `futex`, and the scheduler's tick all set one. `function` tells which." },
	{ "timer:hrtimer_cancel", "A timer left the queue. That also happens just before it goes off." },
	{ "timer:hrtimer_expire_*", "It fires in the timer interrupt, in whatever task is running. The task that set the timer is usually asleep, so count it with `-a`." },
	{ "timer:timer_*", "The kernel's coarse timers, which count in ticks. Most are timeouts that are cancelled before they go off." },
	{ "timer:tick_stop", "A CPU tried to turn its periodic tick off, usually to stay idle for longer." },
};
/* clang-format on */

const char *explain_note(const char *canonical)
{
	for (size_t i = 0; i < ARRAY_LEN(notes); i++)
		if (fnmatch(notes[i].glob, canonical, 0) == 0)
			return notes[i].text;
	return NULL;
}
