/* How a process, a thread or a group of processes is named on the screen. */
#pragma once

#include "model/task/task_groups.h"
#include "ui/widgets/pen.h"

/* "cc1 x12", "make +40", "{worker}" or a cgroup's path. */
void task_words_draw_name(struct pen *pen, const struct task_group *group);

/* Each after a space: how many of its processes have exited, if any, and a process's arguments. */
void task_words_draw_exited(struct pen *pen, const struct task_groups *groups,
			    const struct task_group *group);
void task_words_draw_arguments(struct pen *pen, const struct task_groups *groups,
			       const struct task_group *group);

/* What the header calls a focus on it. It has no count, since that changes. */
struct task_label task_words_focus_label(const struct task_group *group);

/*
 * Whether the tasks' figures hold what the events' leave out, since /proc knows nothing of the gate
 * or of --in. Never in a focus, whose events are the sums of its tasks.
 */
bool task_words_ignore_gate(const struct task_query *query);
