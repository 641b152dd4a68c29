/* Page faults, and what kind of memory each was for. */
#pragma once

#include "kernel/engine/bpf/causes/hits.h"
#include "kernel/engine/bpf/hook_time.h"

struct task_struct___faulting {
	unsigned long min_flt, maj_flt;
	unsigned long numa_faults_locality[3];
} RELOCATED;

/* The low bits of the kernel's own count for the running task. */
static __always_inline __u8 count_completed_faults(void)
{
	const struct task_struct___faulting *current = (const void *)bpf_get_current_task_btf();

	return (__u8)(current->min_flt + current->maj_flt);
}

/* It changes only in a fault on a page that NUMA balancing has hidden. */
static __always_inline __u64 count_hinted_pages(void)
{
	const struct task_struct___faulting *current = (const void *)bpf_get_current_task_btf();

	return bpf_core_field_exists(current->numa_faults_locality)
		       ? current->numa_faults_locality[0] + current->numa_faults_locality[1]
		       : 0;
}

/*
 * A fault that was seen to start and never to end has failed, unless it ended on a CPU that is not
 * watched. By now only its instruction is known.
 */
static __always_inline void explain_failure(void *context, struct engine_task *task, __u32 index)
{
	struct hit_scratch *scratch = new_hit(index, HIT_OF_FAULT, task->pid);
	const __u8 flags = task->fault_pending & HIT_IN_KERNEL;

	task->fault_pending = 0;
	if (!scratch || task->faults_completed != count_completed_faults())
		return;
	struct hit *hit = &scratch->snapshot.hit;

	hit->cause.kind = HIT_INVALID;
	hit->cause.flags = flags;
	hit->ip = task->fault_ip;
	enter_program(scratch, index);
	count_hit(find_class(context, index, 0), HIT_OF_FAULT);
}

/* For a task's exit. */
static __always_inline void explain_failed_fault(void *context, struct engine_task *task)
{
	if (config.has_causes && task->fault_pending)
		explain_failure(context, task, HIT_SCRATCH_AT_EXIT);
}

/*
 * Off x86, a page is known to be there only if it can be read. A child's pages may be unreadable
 * until their first use, so in memory that came through a fork that test proves nothing.
 */
static __always_inline bool may_hide_pages(const struct anon_vma *pages)
{
	return !is_x86() && pages && BPF_CORE_READ(pages, root) != pages;
}

/* The kernel keeps all shared memory, named or not, as files of these two kinds. */
static __always_inline bool is_in_memory(const struct file *file)
{
	const __u64 tmpfs = 0x01021994, hugetlbfs = 0x958458f6;
	const __u64 kind = BPF_CORE_READ(file, f_inode, i_sb, s_magic);

	return kind == tmpfs || kind == hugetlbfs;
}

/* Gives the hit its kind, and the name of its file. Returns whether there is a mapping. */
GLOBAL(describe_mapping, __u64 address, __u32 present)
{
	enum {
		NEAR_STACK_POINTER = 256 * 1024
	};
	struct hit_scratch *scratch = element(&scratches, HIT_OF_FAULT);
	struct mapping_search *search = element(&mapping_searches, HIT_OF_FAULT);

	if (!scratch || !search || !search_mapping(search, HIT_OF_FAULT, address))
		return false;
	struct hit *hit = &scratch->snapshot.hit;
	const __u64 flags = MAPPING_FIELD(search, vm_flags);
	/* A private mapping of /dev/zero has a file, but is anonymous memory. */
	const bool anonymous = !MAPPING_FIELD(search, vm_ops);
	const struct file *file = (const void *)MAPPING_FIELD(search, vm_file);
	/* Another thread's stack is an ordinary mapping. */
	const bool stack = flags & MAPPING_GROWS_DOWN ||
			   (hit->sp >= MAPPING_FIELD(search, vm_start) &&
			    hit->sp < MAPPING_FIELD(search, vm_end) &&
			    address - hit->sp + NEAR_STACK_POINTER / 2 < NEAR_STACK_POINTER);

	if (!anonymous && file)
		bpf_probe_read_kernel_str(hit->detail, sizeof(hit->detail),
					  BPF_CORE_READ(file, f_path.dentry, d_name.name));
	if (present && !(flags & MAPPING_SHARED))
		hit->cause.kind = HIT_COPY;
	else if (!anonymous)
		hit->cause.kind =
			flags & MAPPING_SHARED && is_in_memory(file) ? HIT_SHARED : HIT_FILE;
	else if (may_hide_pages((const void *)MAPPING_FIELD(search, anon_vma)))
		hit->cause.kind = HIT_TOUCH_OR_COPY;
	else
		hit->cause.kind = stack ? HIT_STACK : HIT_ANONYMOUS;
	return true;
}

static __always_inline void explain_fault(void *context, struct engine_task *task, __u64 address,
					  bool major)
{
	struct hit_scratch *scratch = new_hit(HIT_OF_FAULT, HIT_OF_FAULT, task->pid);

	if (!scratch)
		return;
	struct hit *hit = &scratch->snapshot.hit;

	hit->cause.flags = (__u8)((task->fault_pending & HIT_IN_KERNEL) | (major ? HIT_MAJOR : 0));
	if (enter_program(scratch, HIT_OF_FAULT)) {
		read_user_registers(hit, current_registers());
		/* A second try gets past a change that another thread made to the tree meanwhile.
		 */
		if (!describe_mapping(address, task->fault_pending & FAULT_PRESENT))
			describe_mapping(address, task->fault_pending & FAULT_PRESENT);
		if (task->hinted_pages != count_hinted_pages())
			hit->cause.kind = HIT_NUMA_HINT;
	}
	task->fault_pending = 0;
	count_hit(find_class(context, HIT_OF_FAULT, 0), HIT_OF_FAULT);
}

static __always_inline bool is_present(const struct engine_task *task, __u64 address)
{
	enum {
		X86_WRITE_TO_PRESENT = 0x3
	};
	char byte;

	if (is_x86())
		return (task->fault_code & X86_WRITE_TO_PRESENT) == X86_WRITE_TO_PRESENT;
	return !bpf_probe_read_user(&byte, 1, (const void *)address);
}

/* Where the running task is in user mode, or 0 if it has none. */
static __always_inline __u64 user_ip(void)
{
	struct task_struct *current = bpf_get_current_task_btf();
	const void *registers = (const void *)bpf_task_pt_regs(current);

	return current->mm ? REGISTER(registers, ip, pc) : 0;
}

static __always_inline void begin_fault(void *context, const struct cpu *cpu,
					struct engine_task *task, __u64 address, bool in_user)
{
	if (task->fault_pending)
		explain_failure(context, task, HIT_OF_FAULT);
	if (!wants_causes(cpu, task))
		return;
	task->fault_ip = user_ip();
	task->faults_completed = count_completed_faults();
	task->hinted_pages = count_hinted_pages();
	task->fault_pending = FAULT_PENDING | (in_user ? 0 : HIT_IN_KERNEL) |
			      (is_present(task, address) ? FAULT_PRESENT : 0);
}

/*
 * Only x86's tracepoints have the processor's account of a fault. In user mode one also stands in
 * for the software event that follows it, which costs several times more to hook.
 */
HOOK(page_fault_user)
{
	const __u64 address = arguments[0], vsyscall_page = 0xffffffffff600000ULL;
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);

	/* The event leaves out the kernel's half of the addresses, but for that one page. */
	if (!task || ((__s64)address < 0 && address - vsyscall_page >= STACK_PAGE))
		return 0;
	task->fault_code = (__u16)arguments[2];
	begin_fault((void *)arguments, cpu, task, address, true);
	return 0;
}

/*
 * It also fires for faults that the kernel expects and does not handle, which are no events. A
 * sample of a switch takes one where its copy of the stack ends.
 */
HOOK(page_fault_kernel)
{
	struct engine_task *task = current_or_leaving_task();

	if (task)
		task->fault_code = (__u16)arguments[2];
	return 0;
}

/*
 * On page-faults, minor-faults and major-faults. Its context is the registers, a period and the
 * address.
 */
PROGRAM("perf_event", on_fault, __u64 *context)
{
	enum {
		X86_CS = 17,
		X86_ADDRESS = 22,
		ARM64_STATE = 33,
		ARM64_ADDRESS = 35
	};
	const enum fault_event event = (enum fault_event)bpf_get_attach_cookie(context);
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);
	__u64 address, in_user;

	if (!task)
		return 0;
	if (is_x86()) {
		address = ONCE(context[X86_ADDRESS]);
		in_user = ONCE(context[X86_CS]) & 3;
		__asm__ volatile(""); /* keeps the two branches' loads apart, for the verifier */
	} else {
		address = ONCE(context[ARM64_ADDRESS]);
		in_user = !(ONCE(context[ARM64_STATE]) & 0xf);
	}
	if (event == FAULT_STARTS) {
		begin_fault(context, cpu, task, address, in_user);
	} else if (task->fault_pending) {
		const __u64 start_ns = start_timing(cpu);

		explain_fault(context, task, address, event == FAULT_MAJOR);
		stop_timing(start_ns);
	}
	return 0;
}
