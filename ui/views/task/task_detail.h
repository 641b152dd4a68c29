/* The pane that tells in full of the row that is selected in the Tasks view. */
#pragma once

#include "model/task/task_groups.h"
#include "ui/widgets/pen.h"

/* It fills the area, which starts with its rule. */
void task_detail_draw(struct area area, const struct task_groups *groups,
		      const struct task_group *group);
