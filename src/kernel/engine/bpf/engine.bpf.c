/* The engine's programs: where the kernel calls in. They only observe. */
#include "kernel/engine/bpf/causes.h"
#include "kernel/engine/bpf/regions.h"
#include "kernel/engine/bpf/tags.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";

#define PROGRAM(section, name, context)                                                            \
	int name(context);                                                                         \
	SEC(section) int name(context)

#define HOOK(name) PROGRAM("tp_btf/" #name, on_##name, const __u64 *arguments)

static __always_inline struct engine_task *meet_current(struct cpu **cpu)
{
	*cpu = element(&cpus, 0);
	return *cpu ? meet(*cpu, bpf_get_current_task_btf()) : NULL;
}

static __always_inline struct engine_task *current_task(void)
{
	struct cpu *cpu;

	return meet_current(&cpu);
}

static __always_inline void leave_cpu(struct cpu *cpu, struct engine_task *task,
				      const struct sample *sample)
{
	if (is_open(cpu, task)) {
		if (!runs_here(task))
			count_one(&state.lost_stretches);
		suspend(task, sample);
	}
	task->running = 0;
}

HOOK(sched_switch)
{
	const struct task_struct *previous = (const void *)arguments[1],
				 *next = (const void *)arguments[2];
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *out = cpu ? meet(cpu, previous) : NULL, *in;
	struct sample sample = { 0 };
	bool sampled = false;

	if (!cpu)
		return 0;
	if (out) {
		sampled = is_open(cpu, out);
		if (sampled)
			sample_cpu(&sample);
		leave_cpu(cpu, out, &sample);
		if (sampled)
			add_to_lanes(out, LANE_SWITCHES);
		out->last_switch = 0;
		if (asks_why(cpu, out))
			explain_switch(arguments, out);
		publish(out);
		if (arguments[3] & TASK_IS_DEAD)
			retire(cpu, out);
	}
	in = meet(cpu, next);
	if (!in)
		return 0;
	if (is_open(cpu, in)) {
		if (in->running)
			count_one(&state.lost_stretches);
		if (!sampled)
			sample_cpu(&sample);
	}
	resume(in, &sample);
	explain_arrival(cpu, in);
	return 0;
}

HOOK(sched_exit_tp)
{
	struct cpu *cpu;
	struct engine_task *task = meet_current(&cpu);
	struct sample sample;

	(void)arguments;
	if (task && !runs_here(task)) {
		catch_up(cpu, task, &sample);
		explain_arrival(cpu, task);
	}
	return 0;
}

HOOK(sched_process_fork)
{
	const struct engine_task *parent = look_up((const void *)arguments[0]);

	if (parent && !parent->rehearsal)
		adopt((const void *)arguments[1]);
	return 0;
}

/* An exec renames the task just after the kernel has enabled perf's counters, so both start
 * together. */
HOOK(task_rename)
{
	const struct task_struct *renamed = (const void *)arguments[0];
	struct engine_task *task = look_up(renamed);
	struct cpu *cpu = element(&cpus, 0);
	struct sample sample = { 0 };

	if (config.follow == FOLLOW_HELD && !state.started && cpu &&
	    visible_id(renamed) == (__s32)config.held_pid) {
		state.started = 1;
		task = adopt(renamed);
		if (!task)
			return 0;
		sample_cpu(&sample);
		resume(task, &sample);
		note_current(cpu, renamed, task);
	}
	if (task)
		bpf_probe_read_kernel_str(task->comm, sizeof(task->comm),
					  (const void *)arguments[1]);
	return 0;
}

/* The execve itself does return, if into another program. */
HOOK(sched_process_exec)
{
	struct engine_task *task = current_task();

	(void)arguments;
	if (task)
		abandon_windows(task, config.probe_place);
	return 0;
}

/* Not inlined: with this sample in it, the hook's frame and its calls would not fit the stack. */
static __noinline void let_go(struct cpu *cpu, struct engine_task *task)
{
	struct sample sample = { 0 };

	/* From here on, no switch or flush finds it. */
	bpf_map_delete_elem(&slots, &task->key);
	ONCE(cpu->slot) = 0;
	sample_cpu(&sample);
	leave_cpu(cpu, task, &sample);
	publish(task);
	retire(cpu, task);
}

/* perf stops counting a task about here. On whole CPUs, it is followed to its last switch. */
HOOK(sched_process_exit)
{
	struct cpu *cpu;
	struct engine_task *task = meet_current(&cpu);

	if (!task)
		return 0;
	explain_failed_fault((void *)arguments, task);
	abandon_windows(task, 0);
	if (config.follow != FOLLOW_ALL)
		let_go(cpu, task);
	return 0;
}

/* Returns whether it was a marker. */
static __always_inline bool take_marker(const void *registers, __u32 *syscall_row)
{
	if ((__u32)REGISTER(registers, di, regs[0]) != ENGINE_MARKER)
		return false;
	const __u32 marker = (__u32)REGISTER(registers, si, regs[1]);
	struct engine_task *task = current_task();

	if (task && marker == MARKER_REHEARSE_SYSCALL)
		*syscall_row = task->rehearsal;
	else if (task && config.has_regions && marker == MARKER_BEGIN)
		begin_region(task, REGISTER(registers, dx, regs[2]));
	else if (task && config.has_regions && marker == MARKER_END)
		end_region(task);
	return true;
}

HOOK(sys_enter)
{
	const bool foreign = in_32_bit_syscall(bpf_get_current_task_btf());
	__u64 number = arguments[1];
	struct engine_task *task;
	struct cpu *cpu;
	__u32 row = 0;

	if (foreign)
		row = config.foreign_row;
	else if ((number != config.prctl_number ||
		  !take_marker((const void *)arguments[0], &row)) &&
		 number < ENGINE_SYSCALLS)
		row = config.syscall_rows[number];
	if (!config.has_syscalls || (!row && !foreign) || !(task = meet_current(&cpu)))
		return 0;
	if (row) {
		task->in_syscall = 1;
		open_place(task->slot, 0, row - 1);
	} else if (cpu->open) {
		count_one(&state.foreign_calls);
	}
	return 0;
}

/* The number is not looked at: execve and rt_sigreturn come back as something else. */
HOOK(sys_exit)
{
	struct engine_task *task = current_task();

	(void)arguments;
	if (!task)
		return 0;
	if (config.has_syscalls && task->in_syscall) {
		close_place(task->slot, 0, ENDING_CLOSED);
		task->in_syscall = 0;
	}
	if (config.has_regions && task->opening)
		enter_region(task);
	return 0;
}

/*
 * The outermost call is known by its stack pointer. A count of entries and returns would go wrong
 * after a longjmp, and past the kernel's limit of 64 pending return probes.
 */
PROGRAM("uprobe", on_function_entry, void *registers)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(registers);
	const __u64 stack = REGISTER(registers, sp, sp);
	struct engine_task *task = current_task();
	struct engine_window *window = task ? window_at(task, config.probe_place + probe) : NULL;

	if (window && (!window->row || stack >= window->stack)) {
		window->stack = stack;
		open_place(task->slot, config.probe_place + probe, config.probe_row + probe);
	}
	return 0;
}

PROGRAM("uretprobe", on_function_return, void *registers)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(registers);
	/* On x86 the return has popped an address by now. */
	const __u64 stack = REGISTER(registers, sp, sp) - (is_x86() ? sizeof(__u64) : 0);
	struct engine_task *task = current_task();
	const struct engine_window *window =
		task ? window_at(task, config.probe_place + probe) : NULL;

	if (window && stack >= window->stack)
		close_place(task->slot, config.probe_place + probe,
			    stack == window->stack ? ENDING_CLOSED : ENDING_UNFINISHED);
	return 0;
}

/* These two return 1, since 0 would hide the tracepoint from every other user of perf. */
PROGRAM("tracepoint", on_start_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const struct engine_task *task = current_task();

	if (task)
		open_place(task->slot, config.probe_place + probe, config.probe_row + probe);
	return 1;
}

PROGRAM("tracepoint", on_end_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const struct engine_task *task = current_task();

	if (task)
		close_place(task->slot, config.probe_place + probe, ENDING_CLOSED);
	return 1;
}

/* On a sampling event. Returning 0 drops the sample. */
PROGRAM("perf_event", on_sample, void *sample)
{
	return tag_sample(sample);
}

/* A sampled tracepoint is shared with others, so evtop itself drops what is in no window. */
PROGRAM("tracepoint", on_sampled_point, void *record)
{
	tag_sample(record);
	return 1;
}

HOOK(sched_migrate_task)
{
	struct engine_task *task = look_up((const void *)arguments[0]);

	/* A task that is "moved" to where it is has not migrated. */
	if (task && state.why && (__u32)arguments[1] != task_cpu((const void *)arguments[0]))
		explain_move((void *)arguments, task);
	return 0;
}

/*
 * Only x86's tracepoints, just before the software event, have the processor's account of a fault.
 */
static __always_inline int note_fault_code(const __u64 *arguments)
{
	struct engine_task *task = current_task();

	if (task)
		task->fault_code = (__u16)arguments[2];
	return 0;
}

HOOK(page_fault_user)
{
	return note_fault_code(arguments);
}

HOOK(page_fault_kernel)
{
	return note_fault_code(arguments);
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

/* On page-faults, minor-faults and major-faults. Its context is the registers, a period and the
 * address. */
PROGRAM("perf_event", on_fault, __u64 *sample)
{
	enum {
		X86_CS = 17,
		X86_ADDRESS = 22,
		ARM64_STATE = 33,
		ARM64_ADDRESS = 35
	};
	const enum fault_event event = (enum fault_event)bpf_get_attach_cookie(sample);
	struct cpu *cpu;
	struct engine_task *task = meet_current(&cpu);
	struct why_hit where = { 0 };
	__u64 address, in_user;

	if (!task)
		return 0;
	if (is_x86()) {
		address = ONCE(sample[X86_ADDRESS]);
		in_user = ONCE(sample[X86_CS]) & 3;
		__asm__ volatile(""); /* keeps the two branches' loads apart, for the verifier */
	} else {
		address = ONCE(sample[ARM64_ADDRESS]);
		in_user = !(ONCE(sample[ARM64_STATE]) & 0xf);
	}
	if (event != FAULT_STARTS) {
		if (task->fault_pending)
			explain_fault(sample, task, address, event == FAULT_MAJOR);
		return 0;
	}
	explain_failed_fault(sample, task);
	if (!asks_why(cpu, task))
		return 0;
	locate_in_program(&where);
	task->fault_ip = where.ip;
	task->fault_pending = FAULT_PENDING | (in_user ? 0 : HIT_IN_KERNEL) |
			      (is_present(task, address) ? FAULT_PRESENT : 0);
	return 0;
}

/*
 * evtop runs this on each CPU, to bring the running task up to date and to move the gate.
 * Returns 1 if it should be run again.
 */
PROGRAM("raw_tp", flush, const __u64 *arguments)
{
	struct cpu *cpu;
	struct engine_task *task = meet_current(&cpu);
	struct sample sample = { 0 };

	if (!cpu)
		return 0;
	if (task) {
		if (!runs_here(task))
			catch_up(cpu, task, &sample);
		sample_cpu(&sample);
		leave_cpu(cpu, task, &sample);
		resume(task, &sample);
	}
	cpu->open = arguments[0] == FLUSH_OPEN;
	return task && !publish(task);
}

/* evtop runs this on its own thread. */
PROGRAM("raw_tp", enlist, const __u64 *arguments)
{
	const struct task_struct *self = bpf_get_current_task_btf();
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = look_up(self);
	struct sample sample = { 0 };

	if (arguments[0] == ENLIST_NAMESPACE) {
		const struct pid *pid = BPF_CORE_READ(self, thread_pid);

		state.pid_level = BPF_CORE_READ(pid, level);
		state.pid_namespace = number_at(pid, state.pid_level).namespace;
	} else if (cpu && arguments[0] == ENLIST_REHEARSE && (task || (task = adopt(self)))) {
		task->rehearsal = (__u32)arguments[1] + 1;
		sample_cpu(&sample);
		resume(task, &sample);
		note_current(cpu, self, task);
	} else if (cpu && task) {
		retire(cpu, task);
		cpu->current = 0;
	}
	return 0;
}
