/* The engine's programs: their names, which of them a run needs, and running one on request. */
#include <string.h>

#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"

#ifdef __x86_64__
#define ON_X86 true
#else
#define ON_X86 false
#endif

static const char *const program_names[PROGRAMS] = {
	[PROGRAM_FLUSH] = "flush",
	[PROGRAM_NOTE_NAMESPACE] = "note_namespace",
	[PROGRAM_BEGIN_CALIBRATION] = "begin_calibration",
	[PROGRAM_END_CALIBRATION] = "end_calibration",
	[PROGRAM_SCHED_SWITCH] = "on_sched_switch",
	[PROGRAM_SCHED_EXIT_TP] = "on_sched_exit_tp",
	[PROGRAM_SCHED_MIGRATE_TASK] = "on_sched_migrate_task",
	[PROGRAM_TASK_NEWTASK] = "on_task_newtask",
	[PROGRAM_SCHED_PROCESS_EXEC] = "on_sched_process_exec",
	[PROGRAM_SCHED_PROCESS_EXIT] = "on_sched_process_exit",
	[PROGRAM_TASK_RENAME] = "on_task_rename",
	[PROGRAM_CGROUP_ATTACH_TASK] = "on_cgroup_attach_task",
	[PROGRAM_SYS_ENTER] = "on_sys_enter",
	[PROGRAM_SYS_EXIT] = "on_sys_exit",
	[PROGRAM_PROBE_POINT] = "on_probe_point",
	[PROGRAM_START_POINT] = "on_start_point",
	[PROGRAM_END_POINT] = "on_end_point",
	[PROGRAM_SAMPLE] = "on_sample",
	[PROGRAM_SAMPLED_POINT] = "on_sampled_point",
	[PROGRAM_NAME_ADDRESS] = "name_address",
	[PROGRAM_FAULT] = "on_fault",
	[PROGRAM_PAGE_FAULT_USER] = "on_page_fault_user",
	[PROGRAM_PAGE_FAULT_KERNEL] = "on_page_fault_kernel",
	[PROGRAM_SCHED_WAKING] = "on_sched_waking",
	[PROGRAM_SURVEY] = "survey",
	[PROGRAM_HRTIMER_EXIT] = "on_hrtimer_expire_exit",
	[PROGRAM_HRTIMER_ENTRY] = "on_hrtimer_expire_entry",
	[PROGRAM_TIMER_EXIT] = "on_timer_expire_exit",
	[PROGRAM_TIMER_ENTRY] = "on_timer_expire_entry",
	[PROGRAM_IRQ_EXIT] = "on_irq_handler_exit",
	[PROGRAM_IRQ_ENTRY] = "on_irq_handler_entry",
	[PROGRAM_SOFTIRQ_EXIT] = "on_softirq_exit",
	[PROGRAM_SOFTIRQ_ENTRY] = "on_softirq_entry",
	[PROGRAM_SOFTIRQ_RAISE] = "on_softirq_raise",
};

const char *engine_hook_name(enum engine_program program)
{
	return program_names[program] + strlen("on_");
}

int engine_run(const struct engine *engine, enum engine_program program, int cpu, uint64_t argument)
{
	return engine_run_program(engine->programs[program], cpu, argument);
}

int engine_run_program(int program, int cpu, uint64_t argument)
{
	struct bpf_test_run_opts run;

	LIBBPF_CLEAR_OPTIONS(run);
	run.ctx_in = &argument;
	run.ctx_size_in = sizeof(argument);
	run.flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU;
	run.cpu = cpu < 0 ? 0 : (uint32_t)cpu;
	const int code = libbpf.bpf_prog_test_run_opts(program, &run);

	return code ? code : (int)run.retval;
}

/* Each hook costs the whole machine something, so only those that the run needs are loaded. */
bool engine_needs_program(const struct engine *engine, const struct engine_config *config,
			  enum engine_program program)
{
	switch (program) {
	case PROGRAM_BEGIN_CALIBRATION:
	case PROGRAM_END_CALIBRATION:
		return config->narrowed;
	case PROGRAM_SCHED_EXIT_TP:
		return config->has_exit_hook;
	case PROGRAM_SCHED_MIGRATE_TASK:
	case PROGRAM_NAME_ADDRESS:
	case PROGRAM_FAULT:
		return config->has_causes;
	case PROGRAM_TASK_NEWTASK:
		return config->follow == FOLLOW_ALL ? config->has_time || config->note_ring_bytes
						    : config->inherit;
	case PROGRAM_CGROUP_ATTACH_TASK:
		return config->match_cgroup;
	case PROGRAM_SCHED_PROCESS_EXEC:
		return config->note_ring_bytes || config->places > config->probe_place;
	case PROGRAM_SYS_ENTER:
	case PROGRAM_SYS_EXIT:
		return config->has_syscalls || config->has_regions;
	case PROGRAM_PROBE_POINT:
		return config->probe_points;
	case PROGRAM_START_POINT:
	case PROGRAM_END_POINT:
		return window_plan_first(engine->plan, PROBE_TRACEPOINTS);
	case PROGRAM_SAMPLE:
	case PROGRAM_SAMPLED_POINT:
		return config->has_tags;
	case PROGRAM_PAGE_FAULT_USER:
	case PROGRAM_PAGE_FAULT_KERNEL:
		return config->has_causes && ON_X86;
	case PROGRAM_SURVEY:
		return config->has_time && config->has_causes && !config->narrowed;
	case PROGRAM_SCHED_WAKING:
		return config->has_time;
	default:
		return program < PROGRAM_SCHED_WAKING || (config->has_time && config->has_causes);
	}
}

struct bpf_program *engine_find_program(const struct bpf_object *object,
					enum engine_program program)
{
	return libbpf.bpf_object__find_program_by_name(object, program_names[program]);
}

uint64_t engine_skipped_runs_of(int program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	return program < 0 || libbpf.bpf_obj_get_info_by_fd(program, &info, &size)
		       ? 0
		       : info.recursion_misses;
}

uint64_t engine_skipped_runs(const struct engine *engine)
{
	uint64_t skipped = 0;

	/* The hook at the end of a switch makes no edge, and neither do those for wakers. */
	for (enum engine_program program = 0; program < PROGRAM_SCHED_WAKING; program++)
		if (program != PROGRAM_SCHED_EXIT_TP)
			skipped += engine_skipped_runs_of(engine->programs[program]);
	return skipped;
}
