#include "prove/figure.h"

#include <stddef.h>

#define SWITCH "sched:sched_switch"
#define WAKING "sched:sched_waking"
#define MIGRATE "sched:sched_migrate_task"

/* clang-format off */
#define OTHER(name, code) { .label = (name), .expression = (code) }
#define ANY_USER(name) { .label = (name), .event = (name), .placement = PLACEMENT_SUBJECT, .user_will_do = true }
#define PLAIN(name) { .label = (name), .event = (name), .placement = PLACEMENT_SUBJECT }
#define STATE(name, test) { .label = (name), .event = SWITCH, .placement = PLACEMENT_SUBJECT, .filter = (test) }
#define PLACED(name, counted, where, who) \
	{ .label = (name), .event = (counted), .placement = PLACEMENT_##where, .pid_filter = PID_##who }
#define CLOCK(name) \
	{ .label = (name), .event = (name), .placement = PLACEMENT_SUBJECT, .user_will_do = true, .nanoseconds = true }
#define RUNTIME(name, who) \
	{ .label = (name), .event = "sched:sched_stat_runtime", .placement = PLACEMENT_SUBJECT, \
	  .pid_filter = PID_##who, .nanoseconds = true }

static const struct figure_spec specs[FIGURES] = {
	[FIGURE_FAULTS] = ANY_USER("page-faults"),
	[FIGURE_MINOR] = ANY_USER("minor-faults"),
	[FIGURE_MAJOR] = ANY_USER("major-faults"),
	[FIGURE_USER_TRAPS] = PLAIN("exceptions:page_fault_user"),
	[FIGURE_KERNEL_TRAPS] = PLAIN("exceptions:page_fault_kernel"),
	[FIGURE_USAGE_FAULTS] = OTHER("getrusage: faults", "GROWTH(ru_minflt) + GROWTH(ru_majflt)"),
	[FIGURE_BLOCKS] = OTHER("blocks of 64 KiB", "workload.blocks"),
	[FIGURE_SWITCHES] = PLAIN("context-switches"),
	[FIGURE_USER_SWITCHES] = { .label = "context-switches:u", .event = "context-switches",
				   .placement = PLACEMENT_SUBJECT, .user_only = true },
	[FIGURE_CGROUP_SWITCHES] = PLAIN("cgroup-switches"),
	[FIGURE_TRACED_SWITCHES] = PLAIN(SWITCH),
	[FIGURE_LEFT_ASLEEP] = STATE("sched_switch, leaving asleep", "prev_state & 255"),
	[FIGURE_LEFT_RUNNING] = STATE("sched_switch, leaving in state R", "prev_state == 0"),
	[FIGURE_LEFT_IN_KERNEL] = STATE("sched_switch, leaving in state R+", "prev_state == 256"),
	[FIGURE_VOLUNTARY] = OTHER("getrusage: voluntary", "GROWTH(ru_nvcsw)"),
	[FIGURE_INVOLUNTARY] = OTHER("getrusage: involuntary", "GROWTH(ru_nivcsw)"),
	[FIGURE_USAGE_SWITCHES] = OTHER("getrusage: both kinds", "GROWTH(ru_nvcsw) + GROWTH(ru_nivcsw)"),
	[FIGURE_WAKINGS] = PLACED("sched_waking, on the task", WAKING, SUBJECT, SUBJECT),
	[FIGURE_BOUND_WAKINGS] = PLACED("sched_waking, on the task and CPU", WAKING, SUBJECT_ON_CPU, SUBJECT),
	[FIGURE_MIGRATIONS] = PLAIN("cpu-migrations"),
	[FIGURE_PARTNER_MIGRATIONS] = PLACED("cpu-migrations, on the child", "cpu-migrations", PARTNER, ANY),
	[FIGURE_MOVED_SELF] = PLACED("sched_migrate_task, on the task", MIGRATE, SUBJECT, SUBJECT),
	[FIGURE_MOVED_PARTNER] = PLACED("sched_migrate_task, on the task", MIGRATE, SUBJECT, PARTNER),
	[FIGURE_MOVES_MATCHED] = PLACED("sched_migrate_task, by pid field", MIGRATE, CPUS, SUBJECT),
	[FIGURE_TASK_CLOCK] = CLOCK("task-clock"),
	[FIGURE_CPU_CLOCK] = CLOCK("cpu-clock"),
	[FIGURE_RUNTIME] = RUNTIME("sched_stat_runtime, on the task", ANY),
	[FIGURE_OWN_RUNTIME] = RUNTIME("sched_stat_runtime, its own pid", SUBJECT),
	[FIGURE_PARTNER_RUNTIME] = RUNTIME("sched_stat_runtime, child's pid", PARTNER),
};
/* clang-format on */

const struct figure_spec *figure_spec(enum figure figure)
{
	return &specs[figure];
}

struct number figure_amount(enum figure figure, uint64_t value)
{
	return specs[figure].nanoseconds ? number_duration(value) : number_grouped(value);
}
