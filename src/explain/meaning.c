/* What tracepoints mean. The kernel describes their fields, but not their purpose. */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "explain/explain.h"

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
	{ "writeback:writeback_dirty_folio", "a task wrote to a file's cached pages, which go to disk later" },
	{ "block:block_bio_queue", "a disk read or write entered the block layer" },
	{ "block:block_rq_insert", "a request was queued for a block device" },
	{ "block:block_rq_issue", "a request went to a block device" },
	{ "block:block_rq_complete", "a block device finished a request" },
	{ "net:net_dev_xmit", "a packet was handed to a network driver" },
	{ "net:netif_receive_skb", "a received packet entered the network stack" },
	{ "skb:kfree_skb", "a packet was dropped" },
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

/* Each name is a glob. */
static const struct gloss systems[] = {
	{ "alarmtimer", "timers that wake the machine" },
	{ "avc", "SELinux decisions" },
	{ "block", "block I/O" },
	{ "bpf*", "BPF" },
	{ "bridge", "network bridging" },
	{ "btrfs", "the btrfs file system" },
	{ "capability", "capability checks" },
	{ "cgroup", "control groups" },
	{ "clk", "hardware clocks" },
	{ "compaction", "memory compaction" },
	{ "cpuhp", "CPU hotplug" },
	{ "csd", "calls between CPUs" },
	{ "damon", "memory access monitoring" },
	{ "dma*", "DMA" },
	{ "drm", "graphics" },
	{ "erofs", "the EROFS file system" },
	{ "exceptions", "CPU exceptions" },
	{ "ext4", "the ext4 file system" },
	{ "fib*", "route lookup" },
	{ "filelock", "file locks" },
	{ "filemap", "the page cache" },
	{ "fs_dax", "direct access to files" },
	{ "fsnotify", "file notifications" },
	{ "ftrace", "the kernel's own tracer" },
	{ "fuse", "file systems in user space" },
	{ "huge_memory", "huge pages" },
	{ "hugetlbfs", "huge pages" },
	{ "i2c", "the I2C bus" },
	{ "initcall", "kernel start-up" },
	{ "io_uring", "io_uring" },
	{ "iocost", "block I/O control" },
	{ "iomap", "mapping files to blocks" },
	{ "iommu", "the IOMMU" },
	{ "ipi", "interrupts between CPUs" },
	{ "irq*", "interrupts" },
	{ "jbd2", "the ext4 journal" },
	{ "kmem", "kernel memory allocation" },
	{ "ksm", "merging equal pages" },
	{ "kvm*", "virtual machines" },
	{ "lock", "kernel locks" },
	{ "maple_tree", "the trees that hold mappings" },
	{ "memcg", "memory cgroups" },
	{ "migrate", "moving pages" },
	{ "mmap", "memory mappings" },
	{ "mmap_lock", "the lock on an address space" },
	{ "module", "kernel modules" },
	{ "mptcp", "multipath TCP" },
	{ "msr", "model-specific registers" },
	{ "napi", "polling network devices" },
	{ "neigh", "neighbour tables" },
	{ "net", "network devices" },
	{ "netlink", "netlink" },
	{ "nfs*", "NFS" },
	{ "nmi", "non-maskable interrupts" },
	{ "nvme", "NVMe drives" },
	{ "oom", "running out of memory" },
	{ "page*", "page management" },
	{ "pci*", "the PCI bus" },
	{ "percpu", "per-CPU memory" },
	{ "power", "power management" },
	{ "probe*", "probes that a user added" },
	{ "qdisc", "packet queues" },
	{ "ras", "hardware errors" },
	{ "rcu", "read-copy-update" },
	{ "readahead", "reading files ahead" },
	{ "rpm", "device power management" },
	{ "rseq", "restartable sequences" },
	{ "sched", "the scheduler" },
	{ "scsi", "SCSI devices" },
	{ "signal", "signals" },
	{ "skb", "packet buffers" },
	{ "sock", "sockets" },
	{ "task", "the life of tasks" },
	{ "tcp", "TCP" },
	{ "thermal*", "temperature control" },
	{ "thp", "huge pages" },
	{ "timer*", "timers" },
	{ "udp", "UDP" },
	{ "vmalloc", "kernel virtual memory" },
	{ "vmscan", "memory reclaim" },
	{ "vsock", "sockets to virtual machines" },
	{ "wbt", "throttling writeback" },
	{ "workqueue", "kernel workers" },
	{ "writeback", "writing dirty pages" },
	{ "x86_fpu", "floating-point state" },
	{ "xdp", "the express data path" },
	{ "xfs", "the XFS file system" },
	{ "xhci*", "USB" },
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
	for (size_t i = 0; i < ARRAY_LEN(systems); i++)
		if (fnmatch(systems[i].name, system, 0) == 0) {
			TEXT_FORMAT(meaning->text, "a point in the code for %s", systems[i].text);
			return;
		}
	TEXT_FORMAT(meaning->text, "a point in the kernel's %s code", system);
}

const char *explain_well_known(size_t index)
{
	return index < ARRAY_LEN(well_known) ? well_known[index].name : NULL;
}

struct meaning explain_meaning(const struct catalog_entry *entry)
{
	struct meaning meaning = { "" };

	if (entry->kind == EVENT_TRACEPOINT)
		describe(entry->name, &meaning);
	return meaning;
}
