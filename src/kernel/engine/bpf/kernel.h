/* The few kernel fields that the programs read. libbpf finds their real offsets at load time. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define RELOCATED __attribute__((preserve_access_index))
#define ONCE(variable) (*(volatile __typeof__(variable) *)&(variable))

enum {
	TASK_IS_IDLE = 0x2,
	TASK_IS_EXITING = 0x4,       /* in task_struct.flags */
	TASK_IS_DEAD = 0x80,         /* in its state */
	TASK_IS_INTERRUPTIBLE = 0x1, /* likewise */
};

/* Copied whole, and unchanged since namespaces began. */
struct upid {
	int nr;
	__u64 namespace;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

struct thread_info {
	unsigned long flags;
	__u32 status; /* x86 only */
	__u32 cpu;
} RELOCATED;

struct mm_struct;

struct task_struct;

struct rq {
	struct task_struct *curr;
	__u64 clock, clock_pelt, lost_idle_time;
	__u64 prev_irq_time, prev_steal_time_rq; /* each only in some kernels */
} RELOCATED;

struct cfs_rq {
	struct rq *rq;
} RELOCATED;

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
} RELOCATED;

struct sched_info {
	unsigned long long run_delay, last_arrival, last_queued;
} RELOCATED;

struct signal_struct {
	struct {
		int counter;
	} live; /* threads that have not begun to exit */
} RELOCATED;

struct task_struct {
	struct signal_struct *signal;
	struct sched_entity se;
	struct sched_info sched_info;
	int pid;
	unsigned int __state; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
	void *stack;
	struct thread_info thread_info;
	unsigned int flags;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_boottime;
	struct mm_struct *mm;
	struct files_struct *files;
	__u64 self_exec_id;
	char comm[16];
} RELOCATED;

struct pt_regs___x86 {
	unsigned long di, si, dx, r10, r8, sp, bp, ip, orig_ax;
} RELOCATED;

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 sp, pc;
	__s32 syscallno;
} RELOCATED;

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs___x86 *)NULL)->di);
}

/* Some kernel threads have the flag TASK_IS_IDLE too, and tasks out of sight have the id 0 here. */
static __always_inline bool is_idle(const struct task_struct *task)
{
	return !task->pid;
}

/* Both are aligned and 16 bytes long. The kernel pads a task's name with zeroes. */
static __always_inline void copy_name(char *to, const char *from)
{
	((__u64 *)to)[0] = ((const __u64 *)from)[0];
	((__u64 *)to)[1] = ((const __u64 *)from)[1];
}

static __always_inline __u32 task_cpu(const struct task_struct *task)
{
	return task->thread_info.cpu;
}

/* Every task has a cfs_rq, whatever its class. */
static __always_inline const struct rq *run_queue_of(const struct task_struct *task)
{
	return task->se.cfs_rq->rq;
}

/* Whether the current task is in the middle of a switch, and has given up its CPU already. */
static __always_inline bool is_switching_out(void)
{
	const struct task_struct *current = bpf_get_current_task_btf();

	return bpf_core_field_exists(current->se.cfs_rq) && run_queue_of(current)->curr != current;
}

/*
 * Keeps the compiler from merging two loads into one at a computed offset, which a context forbids.
 */
static __always_inline __u64 loaded(__u64 value)
{
	barrier_var(value);
	return value;
}

/* Those of user mode. */
static __always_inline const void *current_registers(void)
{
	return (const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

#define REGISTER(regs, x86, arm64)                                                                 \
	(is_x86() ? loaded(((const struct pt_regs___x86 *)(regs))->x86)                            \
		  : loaded(((const struct pt_regs___arm64 *)(regs))->arm64))

/* Such a call has another table of numbers. On x86 a 64-bit program can make one too. */
static __always_inline bool in_32_bit_syscall(const struct task_struct *task)
{
	enum {
		X86_COMPAT = 0x2,
		ARM64_32BIT = 1 << 22
	};

	return is_x86() ? task->thread_info.status & X86_COMPAT
			: task->thread_info.flags & ARM64_32BIT;
}

/* A task's number and namespace at that depth, or zeroes if it does not reach so deep. */
static __always_inline struct upid number_at(const struct pid *pid, __u32 level)
{
	struct upid number = { 0 };

	if (pid && level <= BPF_CORE_READ(pid, level))
		bpf_probe_read_kernel(&number, sizeof(number),
				      (const char *)pid + bpf_core_field_offset(pid->numbers) +
					      level * sizeof(number));
	return number;
}
