#include "ui/views/task/task_detail.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"

enum {
	SPLIT_MOST_WIDTH = 100
};

static void draw_fact(struct pen *pen, const char *name, const char *value)
{
	if (!*value || pen_room(pen) <= text_cells(pen->theme, name) + 8)
		return;
	pen_format(pen, INK_DIM, "%s ", name);
	pen_text_end(pen, INK_TEXT, value);
	pen_take(pen, 2);
}

static void draw_process_facts(struct pen pen, const struct task_entry *task,
			       const struct process *details)
{
	draw_fact(&pen, "pid", number_plain((uint32_t)task->pid).text);
	if (task->is_thread)
		draw_fact(&pen, "thread", number_plain((uint32_t)task->tid).text);
	if (details->parent > 0)
		draw_fact(&pen, "parent", number_plain((uint32_t)details->parent).text);
	draw_fact(&pen, "user", details->user);
	if (!task->is_thread && details->start_ns > 0)
		draw_fact(&pen, "started", amount_clock((uint64_t)details->start_ns).text);
	if (!task->is_thread && details->start_ns > 0 &&
	    details->end_ns > (uint64_t)details->start_ns)
		draw_fact(&pen, "lived",
			  number_duration(details->end_ns - (uint64_t)details->start_ns).text);
	if (task->state && !task->exited && task->cpu >= 0)
		draw_fact(&pen, "last on CPU", number_plain((uint32_t)task->cpu).text);
	draw_fact(&pen, "cgroup", details->cgroup);
}

static void draw_group_facts(struct pen pen, const struct task_group *group)
{
	draw_fact(&pen, "processes", number_grouped(group->processes).text);
	draw_fact(&pen, "exited", number_grouped(group->processes - group->live).text);
	if (group->threads)
		draw_fact(&pen, "threads", number_grouped(group->threads).text);
}

/* The process that stands for a group: the one with most CPU time. */
static const struct task_group *busiest_process(const struct task_groups *groups,
						const struct task_group *group)
{
	while (!group->process) {
		const struct task_group *parent = group;
		double most_ns = -2;

		TASK_GROUP_EACH(child, groups, parent) {
			const double ns = task_group_running(groups, child).amount;

			if (ns > most_ns) {
				most_ns = ns;
				group = child;
			}
		}
	}
	return group;
}

void task_detail_draw(struct area area, const struct task_groups *groups,
		      const struct task_group *group)
{
	const struct task_entry *task = busiest_process(groups, group)->process;
	uint64_t parts[TIME_PARTS];
	struct process details;

	processes_find(groups->query.difference.model, task->pid, task->process_birth_ns, &details);
	const bool is_split = task_group_time(groups, group, parts);

	(is_split ? split_rule : area_rule)(
		&area, *group->name ? task_group_label(group).text : "(not known)", "");
	area = area_inset(area);
	if (group->process)
		draw_process_facts(area_take_line(&area), task, &details);
	else
		draw_group_facts(area_take_line(&area), group);
	if (area.height > 1 && is_split) {
		struct pen pen = area_take_line(&area);

		split_draw(pen_take(&pen, MIN(pen_room(&pen), SPLIT_MOST_WIDTH)), parts);
	}
	if (!group->process && *details.command_line) {
		const char *const caption = "busiest ";
		struct pen pen =
			area_line(area_take_left(&area, text_cells(area.theme, caption)), 0);

		pen_text(&pen, INK_DIM, caption);
	}
	area_text(area, INK_CODE, details.command_line);
}
