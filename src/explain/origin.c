/* Function and file names are those of Linux 6.1 to 6.12. */
#include "explain/origin.h"

#include "base/text.h"

/* clang-format off */
#define CALL(depth, calls) { depth, PAGE_CODE, calls, NULL }
#define HOOK(depth, calls, event) { depth, PAGE_HOOK, calls, event }
#define TRACE(depth, calls, event) { depth, PAGE_TRACEPOINT, calls, event }
#define PATH(name, ...) static const struct step name[] = { __VA_ARGS__, { 0 } }

PATH(cpu_clock,
     CALL(0, "(the counter is read, or the task leaves its CPU)"),
     HOOK(1, "cpu_clock_event_update", "cpu-clock"));
PATH(task_clock,
     CALL(0, "(the counter is read, or the task leaves its CPU)"),
     HOOK(1, "task_clock_event_update", "task-clock"),
     CALL(0, "(the scheduler ticks, queues a task or switches)"),
     TRACE(1, "update_curr > trace_sched_stat_runtime", "sched:sched_stat_runtime"));
PATH(fault_x86,
     CALL(0, "exc_page_fault > handle_page_fault"),
     TRACE(1, "trace_page_fault_entries", "exceptions:page_fault_{user,kernel}"),
     CALL(1, "do_user_addr_fault"),
     HOOK(2, "perf_sw_event", "page-faults"),
     HOOK(2, "handle_mm_fault", "minor-faults or major-faults"));
PATH(fault_arm64,
     CALL(0, "do_mem_abort > do_page_fault"),
     HOOK(1, "perf_sw_event", "page-faults"),
     HOOK(1, "handle_mm_fault", "minor-faults or major-faults"));
PATH(fault_other,
     CALL(0, "(the architecture's fault handler)"),
     HOOK(1, "perf_sw_event", "page-faults"),
     HOOK(1, "handle_mm_fault", "minor-faults or major-faults"));
PATH(fault_end,
     HOOK(0, "(the architecture's fault handler)", "page-faults"),
     CALL(1, "handle_mm_fault"),
     CALL(2, "__handle_mm_fault (finds the page and maps it)"),
     HOOK(2, "mm_account_fault", "minor-faults or major-faults"));
PATH(context_switch,
     CALL(0, "__schedule"),
     TRACE(1, "trace_sched_switch", "sched:sched_switch"),
     CALL(1, "context_switch > prepare_task_switch"),
     HOOK(2, "perf_event_task_sched_out", "context-switches"));
PATH(cgroup_switch,
     CALL(0, "__schedule"),
     TRACE(1, "trace_sched_switch", "sched:sched_switch"),
     CALL(1, "context_switch > prepare_task_switch"),
     HOOK(2, "perf_event_task_sched_out", "context-switches"),
     HOOK(3, "(if the two cgroups differ)", "cgroup-switches"));
PATH(migration,
     CALL(0, "set_task_cpu (in the task that does the moving)"),
     TRACE(1, "trace_sched_migrate_task", "sched:sched_migrate_task"),
     CALL(1, "perf_event_task_migrate (only flags the moved task)"),
     CALL(0, "finish_task_switch (later, in the moved task)"),
     HOOK(1, "perf_event_task_sched_in", "cpu-migrations"));
PATH(alignment_arm64,
     CALL(0, "do_mem_abort > do_alignment_fault (32-bit tasks only)"),
     HOOK(1, "do_compat_alignment_fixup", "alignment-faults"));
PATH(alignment_other,
     CALL(0, "(the CPU traps on an unaligned access)"),
     HOOK(1, "(the architecture's fix-up)", "alignment-faults"));
PATH(emulation_arm64,
     CALL(0, "swp_handler (or another emulator of an old 32-bit instruction)"),
     HOOK(1, "perf_sw_event", "emulation-faults"),
     TRACE(1, "trace_instruction_emulation", "emulation:instruction_emulation"));
PATH(emulation_other,
     CALL(0, "(the CPU traps on an instruction that it lacks)"),
     HOOK(1, "(the architecture's emulator)", "emulation-faults"));
PATH(side_records,
     CALL(0, "(a task forks, execs, maps memory or is switched)"),
     HOOK(1, "perf_iterate_sb", "a record in dummy's ring"));
PATH(bpf_records,
     CALL(0, "(a BPF program)"),
     HOOK(1, "bpf_perf_event_output", "a record in bpf-output's ring"));

#define CORE "kernel/events/core.c"
#define HEADER "include/linux/perf_event.h"
#define WHOLE_CLOCK "It still covers time in the kernel: a clock cannot tell the modes apart."
#define USER_FAULTS "Only faults taken in user mode are counted."
#define ALWAYS_ZERO "The counter opens but stays at 0, because this happens only in the kernel."

static const struct origin origins[] = {
	{
		"cpu-clock", BY_CLOCK, false,
		"Nanoseconds by the CPU's own clock while the counter is on that CPU.",
		"Nothing fires. The kernel notes the time when the counter starts, and adds the "
		"difference when it stops or is read. A timer is involved only in sampling.",
		{ { ARCH_OTHER, "cpu_clock_event_update", CORE, cpu_clock, { NULL } } },
		"No tracepoint corresponds to it. For a task it all but equals `task-clock`.",
		{ "On a whole CPU it keeps running in idle, so there it measures wall time, not work." },
		WHOLE_CLOCK,
	}, {
		"task-clock", BY_CLOCK, true,
		"Nanoseconds that the task spent on a CPU, in user mode or in the kernel.",
		"Nothing fires. perf keeps a time for each task that it watches, which advances only "
		"while the task runs; the count is how far that has moved. Several threads add up, so "
		"it can exceed wall time.",
		{ { ARCH_OTHER, "task_clock_event_update", CORE, task_clock,
		    { "sched:sched_stat_runtime" } } },
		"`sched:sched_stat_runtime` is the scheduler's separate account of the same time, and "
		"also counts nanoseconds. For a task that computes alone, the two agree.",
		{ "The tracepoint charges whoever is running when the account is updated. Wake a task "
		  "on a busy CPU, and that CPU's runtime is charged to you, unless you filter on `pid`.",
		  "The scheduler updates in steps, so over a short stretch the tracepoint lags.",
		  "The scheduler may leave out interrupts and time that a hypervisor took; the clock "
		  "includes both.",
		  "On a whole CPU the clock keeps running in idle, and the tracepoint does not." },
		WHOLE_CLOCK,
	}, {
		"page-faults", BY_HOOK, true,
		"Counted as the kernel starts on a fault at a user address, whatever its end.",
		"A fault is the CPU finding no usable mapping for an address. Most are routine: memory "
		"is handed out on first touch, and copied on the first write after a fork. A fault that "
		"is retried counts once, and one huge page takes one fault.",
		{ { ARCH_X86, "do_user_addr_fault", "arch/x86/mm/fault.c", fault_x86,
		    { "exceptions:page_fault_user", "exceptions:page_fault_kernel" } },
		  { ARCH_ARM64, "do_page_fault", "arch/arm64/mm/fault.c", fault_arm64, { NULL } },
		  { ARCH_OTHER, NULL, NULL, fault_other, { NULL } } },
		"On x86 the two `exceptions` tracepoints fire earlier in the same handler; their names "
		"tell the CPU's mode, not whose address it was. Together they are at least "
		"`page-faults`, which is at least `minor-faults` plus `major-faults`.",
		{ "A fault at a kernel address fires only the tracepoint.",
		  "So does a fault while the kernel has fault handling off, as when `write` copies "
		  "from a page that was never touched.",
		  "A fault that ends in SIGSEGV, SIGBUS or EFAULT counts in both, but is neither "
		  "minor nor major.",
		  "`MAP_POPULATE` and `mlock` map pages with no trap. Only `getrusage` counts those." },
		USER_FAULTS,
	}, {
		"minor-faults", BY_HOOK, false,
		"Counted when a page fault has been resolved without waiting for the page.",
		"The page was in memory already, or could be made on the spot: a fresh zeroed page, a "
		"copy on write, or a page of the file cache.",
		{ { ARCH_OTHER, "mm_account_fault", "mm/memory.c", fault_end, { NULL } } },
		"No tracepoint sits here. `page-faults` counts attempts as they begin; this counts "
		"successes as they end.",
		{ "A fault that fails is in `page-faults` alone.",
		  "One fault on a cached file also maps the pages around it, usually 16 in all.",
		  "`getrusage` also counts pages that `MAP_POPULATE` and `mlock` bring in." },
		USER_FAULTS,
	}, {
		"major-faults", BY_HOOK, false,
		"Counted when a page fault has been resolved after waiting for the page.",
		"The page usually had to come from a file or from swap. A fault that had to be retried "
		"is major too, as under userfaultfd, so a disk need not be involved.",
		{ { ARCH_OTHER, "mm_account_fault", "mm/memory.c", fault_end, { NULL } } },
		"No tracepoint sits here. `filemap:mm_filemap_fault`, where the kernel has it, is only "
		"a hint: it fires for faults on files, cached or not.",
		{ "Read-ahead fetches many pages for one major fault; touching the rest is minor.",
		  "Waiting for a disk inside `read` is not a fault at all." },
		USER_FAULTS,
	}, {
		"context-switches", BY_HOOK, true,
		"Counted when the scheduler takes this task off a CPU.",
		"The switch is voluntary if the task has to wait, and involuntary if it could have gone "
		"on running. Either way the outgoing task is charged. A syscall or an interrupt is not "
		"a switch, nor is a yield that finds nobody else to run.",
		{ { ARCH_OTHER, "perf_event_task_sched_out", HEADER, context_switch,
		    { "sched:sched_switch" } } },
		"`sched:sched_switch` fires a moment earlier on the same path, so the two counts are "
		"equal. The tracepoint also tells who runs next and, in `prev_state`, why.",
		{ "For a task, they part only if the tracepoint has a filter, or if a switch falls "
		  "between the starting or reading of one counter and the other.",
		  "Over whole CPUs, the tracepoint falls short by under 1% on some machines, with "
		  "perf as with evtop." },
		ALWAYS_ZERO,
	}, {
		"cgroup-switches", BY_HOOK, false,
		"Counted when a CPU passes from this task to one in another cgroup.",
		"It shares the hook of `context-switches`, and adds a comparison of the two tasks' "
		"`perf_event` cgroups. Linux has had it since 5.13.",
		{ { ARCH_OTHER, "perf_event_task_sched_out", HEADER, cgroup_switch,
		    { "sched:sched_switch" } } },
		"`sched:sched_switch` fires for every switch, and this counts some of them.",
		{ "A switch within one cgroup fires only the tracepoint.",
		  "The idle task is in the root cgroup, so going idle from any other one counts." },
		ALWAYS_ZERO,
	}, {
		"cpu-migrations", BY_HOOK, true,
		"Counted when this task next runs after being moved to another CPU.",
		"The move itself only leaves a flag on the task. The count is made afterwards, as the "
		"task is switched in on its new CPU.",
		{ { ARCH_OTHER, "perf_event_task_sched_in", HEADER, migration,
		    { "sched:sched_migrate_task" } } },
		"`sched:sched_migrate_task` marks the same move, but at another time and in another "
		"task: the one that does the moving. To compare them, count the tracepoint on all CPUs "
		"and filter on its `pid` field.",
		{ "A task that changes its own affinity is moved by a kernel thread: it gets the "
		  "software event and not the tracepoint.",
		  "A task that moves or wakes another gets the tracepoint and not the software event.",
		  "A task that is moved twice before it runs counts one migration." },
		ALWAYS_ZERO,
	}, {
		"alignment-faults", BY_HOOK, false,
		"Counted when the kernel completes an unaligned access that the CPU refused.",
		"Some CPUs trap on an address that is no multiple of the operand's size, and the "
		"kernel then does the access piece by piece: powerpc, riscv, mips and sparc do, and "
		"arm64 for 32-bit tasks. x86 does it in hardware.",
		{ { ARCH_X86, NULL, NULL, NULL, { NULL } },
		  { ARCH_ARM64, "do_compat_alignment_fixup", "arch/arm64/kernel/compat_alignment.c",
		    alignment_arm64, { NULL } },
		  { ARCH_OTHER, NULL, NULL, alignment_other, { NULL } } },
		"No tracepoint corresponds to it.",
		{ NULL },
		USER_FAULTS,
	}, {
		"emulation-faults", BY_HOOK, false,
		"Counted when the kernel carries out an instruction that the CPU lacks.",
		"The CPU traps, and the kernel does the work in software, far more slowly. arm, arm64, "
		"powerpc, mips and sparc count this; x86 does not.",
		{ { ARCH_X86, NULL, NULL, NULL, { NULL } },
		  { ARCH_ARM64, "swp_handler", "arch/arm64/kernel/armv8_deprecated.c",
		    emulation_arm64, { "emulation:instruction_emulation" } },
		  { ARCH_OTHER, NULL, NULL, emulation_other, { NULL } } },
		"Only arm64 has a tracepoint beside it, `emulation:instruction_emulation`.",
		{ NULL },
		USER_FAULTS,
	}, {
		"dummy", BY_NOTHING, false,
		"Counts nothing: its value is always 0.",
		"Records of forks, execs, mappings and switches need an event to belong to. A tool "
		"that wants only those records opens this one.",
		{ { ARCH_OTHER, NULL, NULL, side_records, { NULL } } },
		"No tracepoint corresponds to it.",
		{ NULL },
		"Its records of switches still arrive, although `context-switches` reads 0.",
	}, {
		"bpf-output", BY_NOTHING, false,
		"Counts nothing: its value stays 0 however many records pass.",
		"A BPF program writes records of its own into this event's ring, for a tool to read.",
		{ { ARCH_OTHER, NULL, NULL, bpf_records, { NULL } } },
		"No tracepoint corresponds to it.",
		{ NULL },
		NULL,
	},
};
/* clang-format on */

enum architecture origin_architecture(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return ARCH_X86;
#elif defined(__aarch64__)
	return ARCH_ARM64;
#else
	return ARCH_OTHER;
#endif
}

const struct origin *origin_at(size_t index)
{
	return index < ARRAY_LEN(origins) ? &origins[index] : NULL;
}

const struct origin *origin_find(const char *canonical)
{
	for (size_t i = 0; i < ARRAY_LEN(origins); i++)
		if (text_equal(origins[i].event, canonical))
			return &origins[i];
	return NULL;
}

const struct origin_location *origin_location(const struct origin *origin,
					      enum architecture architecture)
{
	const struct origin_location *location = origin->locations;

	while (location->architecture != architecture && location->architecture != ARCH_OTHER)
		location++;
	return location;
}

const char *explain_sibling(const char *canonical, size_t index)
{
	const struct origin *origin = origin_find(canonical);

	if (!origin || !origin->paired || index >= ORIGIN_TRACEPOINTS)
		return NULL;
	return origin_location(origin, origin_architecture())->tracepoints[index];
}

bool explain_is_beside(const char *canonical, const char *tracepoint)
{
	const struct origin *origin = origin_find(canonical);
	const struct origin_location *location =
		origin ? origin_location(origin, origin_architecture()) : NULL;

	for (size_t i = 0; location && i < ORIGIN_TRACEPOINTS && location->tracepoints[i]; i++)
		if (text_equal(location->tracepoints[i], tracepoint))
			return true;
	return false;
}

const char *explain_related(const char *tracepoint)
{
	for (size_t i = 0; i < ARRAY_LEN(origins); i++)
		for (size_t location = 0; location < ORIGIN_LOCATIONS; location++)
			for (size_t j = 0; j < ORIGIN_TRACEPOINTS; j++) {
				const char *name = origins[i].locations[location].tracepoints[j];

				if (name && text_equal(name, tracepoint))
					return origins[i].event;
			}
	return NULL;
}
