#include "kernel/split/field_meaning.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "base/text.h"

/* The first is a glob. */
/* clang-format off */
static const struct {
	const char *tracepoint, *field, *text;
} meanings[] = {
	{ "sched:sched_switch", "prev_comm", "the name of the task that leaves the CPU" },
	{ "sched:sched_switch", "prev_pid", "the thread that leaves the CPU" },
	{ "sched:sched_switch", "prev_prio", "its priority: 120 is normal, and less is more urgent" },
	{ "sched:sched_switch", "prev_state", "R if it could still run, S or D if it sleeps" },
	{ "sched:sched_switch", "next_comm", "the name of the task that gets the CPU" },
	{ "sched:sched_switch", "next_pid", "the thread that gets the CPU; 0 is the idle task" },
	{ "sched:sched_switch", "next_prio", "its priority" },
	{ "sched:sched_wak*", "comm", "the name of the task that is woken" },
	{ "sched:sched_wak*", "pid", "the thread that is woken" },
	{ "sched:sched_wak*", "target_cpu", "the CPU that it is assigned to" },
	{ "sched:sched_migrate_task", "orig_cpu", "the CPU that the task leaves" },
	{ "sched:sched_migrate_task", "dest_cpu", "the CPU that it moves to" },
	{ "sched:sched_stat_runtime", "runtime", "nanoseconds of CPU time since its last hit" },
	{ "sched:sched_process_exec", "filename", "the program that starts" },
	{ "block:*", "sector", "where on the device it starts, in units of 512 bytes" },
	{ "block:*", "nr_sector", "its size, in units of 512 bytes" },
	{ "block:*", "bytes", "the size of the request" },
	{ "block:*", "rwbs", "R read, W write, D discard, F flush; S sync, A read-ahead, M metadata" },
	{ "exceptions:page_fault_*", "address", "the address that was accessed" },
	{ "exceptions:page_fault_*", "ip", "the instruction that accessed it" },
	{ "exceptions:page_fault_*", "error_code", "bits: 1 page present, 2 write, 4 user mode, 0x10 fetch" },
	{ "kmem:*", "call_site", "the kernel function that made the call" },
	{ "kmem:*", "bytes_req", "the bytes that were asked for" },
	{ "kmem:*", "bytes_alloc", "the bytes that were given" },
	{ "kmem:*", "gfp_flags", "what the allocator may do to find memory, such as GFP_KERNEL" },
	{ "kmem:*", "order", "the block has 2 to this power of pages" },
	{ "signal:signal_generate", "comm", "the name of the task that it is sent to" },
	{ "signal:signal_generate", "pid", "the thread that it is sent to" },
	{ "timer:*", "function", "the kernel function that the timer calls" },
	{ "workqueue:*", "function", "the kernel function that does the work" },
	{ "irq:irq_handler_entry", "name", "the device that interrupted" },
	{ "net:*", "name", "the network interface" },
	{ "net:*", "len", "the size of the packet, in bytes" },
	{ "skb:kfree_skb", "location", "the kernel function that dropped the packet" },
	{ "tcp:*", "saddr", "the address of this end" },
	{ "tcp:*", "daddr", "the address of the other end" },
	{ "tcp:*", "sport", "the port of this end" },
	{ "tcp:*", "dport", "the port of the other end" },
	{ "raw_syscalls:sys_enter", "args", "all six arguments, whether the call has them or not" },
	{ "*syscalls:sys_exit*", "ret", "the call's result, or an error such as ENOENT" },
};
/* clang-format on */

const char *field_meaning(const char *tracepoint, const char *field)
{
	for (size_t i = 0; i < ARRAY_LEN(meanings); i++)
		if (text_equal(field, meanings[i].field) &&
		    fnmatch(meanings[i].tracepoint, tracepoint, 0) == 0)
			return meanings[i].text;
	return NULL;
}
