#include "prove/figure.h"

#include <stddef.h>

#define SWITCH "sched:sched_switch"
#define WAKING "sched:sched_waking"
#define MIGRATE "sched:sched_migrate_task"
#define RUNTIME "sched:sched_stat_runtime"

/* clang-format off */
#define OTHER(name) { .label = (name) }
#define ANY_USER(name) { .label = (name), .event = (name), .placement = PLACEMENT_SUBJECT, .user_will_do = true }
#define PLAIN(name) { .label = (name), .event = (name), .placement = PLACEMENT_SUBJECT }
#define STATE(name, test) { .label = (name), .event = SWITCH, .placement = PLACEMENT_SUBJECT, .filter = (test) }
#define PLACED(name, counted, where, who) \
	{ .label = (name), .event = (counted), .placement = PLACEMENT_##where, .pid_filter = PID_##who }

static const struct figure_spec specs[FIGURES] = {
	[FIGURE_FAULTS] = ANY_USER("page-faults"),
	[FIGURE_MINOR] = ANY_USER("minor-faults"),
	[FIGURE_MAJOR] = ANY_USER("major-faults"),
	[FIGURE_USER_TRAPS] = PLAIN("exceptions:page_fault_user"),
	[FIGURE_KERNEL_TRAPS] = PLAIN("exceptions:page_fault_kernel"),
	[FIGURE_USAGE_FAULTS] = OTHER("getrusage: faults"),
	[FIGURE_BLOCKS] = OTHER("blocks of 64 KiB"),
	[FIGURE_SWITCHES] = PLAIN("context-switches"),
	[FIGURE_USER_SWITCHES] = { .label = "context-switches:u", .event = "context-switches",
				   .placement = PLACEMENT_SUBJECT, .user_only = true },
	[FIGURE_CGROUP_SWITCHES] = PLAIN("cgroup-switches"),
	[FIGURE_TRACED_SWITCHES] = PLAIN(SWITCH),
	[FIGURE_LEFT_ASLEEP] = STATE("sched_switch, leaving asleep", "prev_state & 255"),
	[FIGURE_LEFT_RUNNING] = STATE("sched_switch, leaving in state R", "prev_state == 0"),
	[FIGURE_LEFT_IN_KERNEL] = STATE("sched_switch, leaving in state R+", "prev_state == 256"),
	[FIGURE_VOLUNTARY] = OTHER("getrusage: voluntary"),
	[FIGURE_INVOLUNTARY] = OTHER("getrusage: involuntary"),
	[FIGURE_USAGE_SWITCHES] = OTHER("getrusage: both kinds"),
	[FIGURE_WAKINGS] = PLACED("sched_waking, on the task", WAKING, SUBJECT, SUBJECT),
	[FIGURE_BOUND_WAKINGS] = PLACED("sched_waking, on the task and CPU", WAKING, SUBJECT_ON_CPU, SUBJECT),
	[FIGURE_MIGRATIONS] = PLAIN("cpu-migrations"),
	[FIGURE_PARTNER_MIGRATIONS] = PLACED("cpu-migrations, on the child", "cpu-migrations", PARTNER, ANY),
	[FIGURE_MOVED_SELF] = PLACED("sched_migrate_task, on the task", MIGRATE, SUBJECT, SUBJECT),
	[FIGURE_MOVED_PARTNER] = PLACED("sched_migrate_task, on the task", MIGRATE, SUBJECT, PARTNER),
	[FIGURE_MOVES_MATCHED] = PLACED("sched_migrate_task, by pid field", MIGRATE, CPUS, SUBJECT),
	[FIGURE_TASK_CLOCK] = ANY_USER("task-clock"),
	[FIGURE_CPU_CLOCK] = ANY_USER("cpu-clock"),
	[FIGURE_RUNTIME] = PLACED("sched_stat_runtime, on the task", RUNTIME, SUBJECT, ANY),
	[FIGURE_OWN_RUNTIME] = PLACED("sched_stat_runtime, its own pid", RUNTIME, SUBJECT, SUBJECT),
	[FIGURE_PARTNER_RUNTIME] = PLACED("sched_stat_runtime, child's pid", RUNTIME, SUBJECT, PARTNER),
};
/* clang-format on */

const struct figure_spec *figure_spec(enum figure figure)
{
	return &specs[figure];
}
