/* What tracepoints mean. The kernel describes their fields, but not their purpose. */
#include <string.h>

#include "base/text.h"
#include "explain/explain.h"
#include "explain/family.h"

struct gloss {
	const char *name, *text;
};

static const struct gloss well_known[] = {
	{ "sched:sched_switch", "a CPU passed from one task to another" },
	{ "sched:sched_waking", "a task began to wake another" },
	{ "sched:sched_wakeup", "a woken task became ready to run" },
	{ "sched:sched_wakeup_new", "a new task became ready to run for the first time" },
	{ "sched:sched_migrate_task", "a task was assigned to another CPU" },
	{ "sched:sched_stat_runtime", "nanoseconds of CPU time, as the scheduler accounts them" },
	{ "sched:sched_stat_wait",
	  "nanoseconds spent ready but waiting for a CPU; needs schedstats" },
	{ "sched:sched_stat_sleep", "nanoseconds of interruptible sleep; needs schedstats" },
	{ "sched:sched_stat_blocked", "nanoseconds of uninterruptible sleep; needs schedstats" },
	{ "sched:sched_stat_iowait", "nanoseconds spent waiting for I/O; needs schedstats" },
	{ "sched:sched_process_fork", "a process or thread was created" },
	{ "sched:sched_process_exec", "a task started a new program" },
	{ "sched:sched_process_exit", "a task is exiting" },
	{ "sched:sched_process_free", "the last of a dead task was freed" },
	{ "sched:sched_process_wait", "a task began to wait for a child" },
	{ "sched:sched_process_hang", "a task has been blocked for minutes" },
	{ "sched:sched_wait_task", "a task began to wait for another to leave its CPU" },
	{ "sched:sched_pi_setprio", "a task's priority changed through a lock that it holds" },
	{ "exceptions:page_fault_user", "a page fault while the CPU was in user mode" },
	{ "exceptions:page_fault_kernel", "a page fault while the CPU was in kernel mode" },
	{ "raw_syscalls:sys_enter", "entry to any system call" },
	{ "raw_syscalls:sys_exit", "return from any system call" },
	{ "task:task_newtask", "a task was created, with these clone flags" },
	{ "task:task_rename", "a task changed its name" },
	{ "signal:signal_generate", "a signal was sent" },
	{ "signal:signal_deliver", "a task took a signal" },
	{ "irq:irq_handler_entry", "a device's interrupt handler began" },
	{ "irq:irq_handler_exit", "a device's interrupt handler ended" },
	{ "irq:softirq_raise", "deferred interrupt work was asked for" },
	{ "irq:softirq_entry", "deferred interrupt work began" },
	{ "irq:softirq_exit", "deferred interrupt work ended" },
	{ "irq_vectors:local_timer_entry", "the CPU's timer interrupt began" },
	{ "timer:hrtimer_start", "a high-resolution timer was set" },
	{ "timer:hrtimer_expire_entry", "a high-resolution timer went off" },
	{ "timer:hrtimer_cancel", "a high-resolution timer was taken off its queue" },
	{ "timer:hrtimer_expire_exit", "a high-resolution timer's function returned" },
	{ "timer:timer_start", "a coarse timer was set" },
	{ "timer:timer_cancel", "a coarse timer was taken off its queue" },
	{ "timer:timer_expire_entry", "a coarse timer went off" },
	{ "timer:tick_stop", "a CPU tried to stop its periodic tick" },
	{ "kmem:kmem_cache_alloc", "the kernel took an object from a pool" },
	{ "kmem:kmem_cache_free", "the kernel gave an object back to its pool" },
	{ "kmem:kmalloc", "the kernel allocated memory for itself" },
	{ "kmem:kfree", "the kernel freed memory of its own" },
	{ "kmem:mm_page_alloc", "a block of pages was allocated" },
	{ "kmem:mm_page_free", "a block of pages was freed" },
	{ "kmem:rss_stat", "a process's resident size changed" },
	{ "filemap:mm_filemap_fault", "a page fault on a mapped file" },
	{ "filemap:mm_filemap_add_to_page_cache", "part of a file entered the page cache" },
	{ "filemap:mm_filemap_delete_from_page_cache", "part of a file left the page cache" },
	{ "vmscan:mm_vmscan_direct_reclaim_begin",
	  "a task had to free memory before it could have any" },
	{ "oom:mark_victim", "a task was chosen to be killed for lack of memory" },
	{ "tlb:tlb_flush", "cached address translations were dropped" },
	{ "writeback:writeback_dirty_folio",
	  "a task wrote to a file's cached pages, which go to disk later" },
	{ "block:block_bio_queue", "a disk read or write entered the block layer" },
	{ "block:block_bio_backmerge", "I/O was joined to the end of a waiting request" },
	{ "block:block_bio_frontmerge", "I/O was joined to the start of a waiting request" },
	{ "block:block_split", "I/O was too large for its device, and was divided" },
	{ "block:block_rq_insert", "a request was queued for a block device" },
	{ "block:block_rq_issue", "a request went to a block device" },
	{ "block:block_rq_complete", "a block device finished a request" },
	{ "block:block_rq_error", "a block device failed a request" },
	{ "block:block_rq_requeue", "a request went back to the queue of a block device" },
	{ "writeback:writeback_start", "the kernel began to write dirty pages to disk" },
	{ "writeback:balance_dirty_pages", "a task was slowed down for dirtying pages too fast" },
	{ "ext4:ext4_sync_file_enter", "a task began to wait for a file to reach the disk" },
	{ "vmscan:mm_vmscan_kswapd_wake", "the kernel began to free memory in the background" },
	{ "mmap_lock:mmap_lock_start_locking", "a task asked for the lock on an address space" },
	{ "filelock:flock_lock_inode", "a task locked or unlocked a whole file" },
	{ "filelock:posix_lock_inode", "a task locked or unlocked part of a file" },
	{ "tcp:tcp_probe", "TCP received a packet on an open connection" },
	{ "tcp:tcp_send_reset", "TCP refused or aborted a connection" },
	{ "tcp:tcp_receive_reset", "the other end refused or aborted a connection" },
	{ "udp:udp_fail_queue_rcv_skb", "a packet was dropped because its socket was full" },
	{ "skb:consume_skb", "a packet was freed after use" },
	{ "net:netif_rx", "a driver queued a received packet for the network stack" },
	{ "net:net_dev_queue", "a packet was queued for sending" },
	{ "net:net_dev_xmit", "a packet was handed to a network driver" },
	{ "net:netif_receive_skb", "a received packet entered the network stack" },
	{ "skb:kfree_skb", "a packet was dropped" },
	{ "sock:sock_send_length", "a task sent on a socket, whether local or to the network" },
	{ "sock:inet_sock_set_state", "a connection changed state" },
	{ "tcp:tcp_retransmit_skb", "TCP sent a segment again" },
	{ "lock:contention_begin", "a task began to wait for a kernel lock" },
	{ "lock:contention_end", "a task stopped waiting for a kernel lock" },
	{ "power:cpu_idle", "a CPU entered or left an idle state" },
	{ "power:cpu_frequency", "a CPU changed its frequency" },
	{ "workqueue:workqueue_execute_start", "a kernel worker began a piece of work" },
	{ "kvm:kvm_entry", "a virtual CPU resumed its guest" },
	{ "kvm:kvm_exit", "a virtual CPU left its guest" },
	{ "printk:console", "the kernel logged a message" },
	{ "emulation:instruction_emulation", "the kernel emulated an old instruction" },
};

/* Each name is a prefix, and the rest of the tracepoint's name is a system call. */
static const struct gloss syscalls[] = {
	{ "syscalls:sys_enter_", "entry to" },
	{ "syscalls:sys_exit_", "return from" },
};

static void describe(const char *name, struct meaning *meaning)
{
	char system[EVENT_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_LEN(well_known); i++)
		if (text_equal(name, well_known[i].name)) {
			TEXT_COPY(meaning->text, well_known[i].text);
			return;
		}
	for (size_t i = 0; i < ARRAY_LEN(syscalls); i++)
		if (text_starts_with(name, syscalls[i].name)) {
			TEXT_FORMAT(meaning->text, "%s the system call %s", syscalls[i].text,
				    name + strlen(syscalls[i].name));
			return;
		}
	TEXT_FORMAT(system, "%.*s", (int)strcspn(name, ":"), name);
	meaning->of_family = true;
	if (family_subject(system))
		TEXT_FORMAT(meaning->text, "a point in the code for %s", family_subject(system));
	else
		TEXT_FORMAT(meaning->text, "a point in the kernel's %s code", system);
}

const char *explain_well_known(size_t index)
{
	return index < ARRAY_LEN(well_known) ? well_known[index].name : NULL;
}

struct meaning explain_meaning(const struct catalog_entry *entry)
{
	struct meaning meaning = { .text = "" };

	if (entry->kind == EVENT_TRACEPOINT)
		describe(entry->name, &meaning);
	return meaning;
}
