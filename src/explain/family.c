#include "explain/family.h"

#include <fnmatch.h>

#include "base/text.h"

struct gloss {
	const char *name, *text;
};

/* Those that people look for most come first. */
static const struct gloss common[] = {
	{ "software", "CPU time, context switches and page faults" },
	{ "sched", "the scheduler: switches, wake-ups, forks and exits" },
	{ "syscalls", "entry to each system call, and its return" },
	{ "raw_syscalls", "all system calls as one event" },
	{ "block", "requests to disks, from queue to completion" },
	{ "net", "packets that network devices send and receive" },
	{ "tcp", "TCP's retransmissions, resets and windows" },
	{ "sock", "sockets and the states of connections" },
	{ "skb", "packets that are dropped or freed" },
	{ "exceptions", "page faults, with their addresses" },
	{ "kmem", "memory that the kernel allocates and frees" },
	{ "vmscan", "taking memory back when it runs short" },
	{ "filemap", "the page cache, which holds files in memory" },
	{ "writeback", "writing changed pages to disk" },
	{ "lock", "waits for the kernel's own locks" },
	{ "signal", "signals that are sent and taken" },
	{ "task", "new tasks, and changes of name" },
	{ "irq", "interrupts from devices, and their deferred work" },
	{ "timer", "timers that are set, go off or are cancelled" },
	{ "workqueue", "work that kernel threads do for others" },
	{ "power", "idle states and frequencies of CPUs" },
	{ "hardware", "the CPU's own counters: cycles, instructions, misses" },
	{ "cache", "loads, stores and misses of the CPU's caches" },
	{ "vendor", "this CPU model's own events, as libpfm names them" },
	{ "tool", "times that evtop measures itself" },
};

/* Each name is a glob. */
static const struct gloss systems[] = {
	{ "alarmtimer", "timers that wake the machine" },
	{ "amd_cpu", "AMD frequency control" },
	{ "avc", "SELinux decisions" },
	{ "block", "block I/O" },
	{ "bpf*", "BPF" },
	{ "bridge", "network bridging" },
	{ "btrfs", "the btrfs file system" },
	{ "capability", "capability checks" },
	{ "cgroup", "control groups" },
	{ "clk", "hardware clocks" },
	{ "compaction", "memory compaction" },
	{ "coredump", "core dumps" },
	{ "cpuhp", "CPU hotplug" },
	{ "csd", "calls between CPUs" },
	{ "damon", "memory access monitoring" },
	{ "dev", "device resources" },
	{ "dma*", "DMA" },
	{ "drm", "graphics" },
	{ "erofs", "the EROFS file system" },
	{ "error_report", "reports of memory errors" },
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
	{ "icmp", "ICMP" },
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
	{ "kyber", "the Kyber I/O scheduler" },
	{ "landlock", "Landlock sandboxes" },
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
	{ "notifier", "notifier chains" },
	{ "nvme", "NVMe drives" },
	{ "oom", "running out of memory" },
	{ "page*", "page management" },
	{ "pci*", "the PCI bus" },
	{ "percpu", "per-CPU memory" },
	{ "power", "power management" },
	{ "printk", "the kernel log" },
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
	{ "swiotlb", "bounce buffers for DMA" },
	{ "task", "the life of tasks" },
	{ "tcp", "TCP" },
	{ "thermal*", "temperature control" },
	{ "thp", "huge pages" },
	{ "timer*", "timers" },
	{ "timestamp", "file timestamps" },
	{ "tlb", "cached address translations" },
	{ "udp", "UDP" },
	{ "vmalloc", "kernel virtual memory" },
	{ "vmscan", "memory reclaim" },
	{ "vsock", "sockets to virtual machines" },
	{ "vsyscall", "emulated vsyscalls" },
	{ "watchdog", "watchdog timers" },
	{ "wbt", "throttling writeback" },
	{ "workqueue", "kernel workers" },
	{ "writeback", "writing dirty pages" },
	{ "x86_fpu", "floating-point state" },
	{ "xdp", "the express data path" },
	{ "xfs", "the XFS file system" },
	{ "xhci*", "USB" },
};

size_t family_rank(const char *family)
{
	size_t rank = 0;

	while (rank < ARRAY_LEN(common) && !text_equal(family, common[rank].name))
		rank++;
	return rank;
}

static const char *family_subject(const char *system)
{
	for (size_t i = 0; i < ARRAY_LEN(systems); i++)
		if (fnmatch(systems[i].name, system, 0) == 0)
			return systems[i].text;
	return NULL;
}

const char *family_meaning(const struct catalog_entry *member)
{
	const size_t rank = family_rank(member->family);
	const char *subject = family_subject(member->family);

	if (member->kind == EVENT_PMU && rank == ARRAY_LEN(common))
		return "the counters of the PMU of that name";
	if (rank < ARRAY_LEN(common))
		return common[rank].text;
	return subject ? subject : "";
}
