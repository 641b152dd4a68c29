#include "ui/views/task/task_columns.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "explain/explain.h"
#include "ui/siblings.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"

enum {
	LOAD_WIDTH = 8,
	TOTAL_EXTRA_WIDTH = 2,
	RATE_WIDTH = 9,
	DISK_WIDTH = sizeof(">9999.9 MB") - 1,
	EVENTS_FAVOURED = 2,
};

static const struct {
	struct task_load (*take)(const struct task_groups *groups, const struct task_group *group);
	enum time_part part;
} loads[FIGURE_SPLIT] = {
	[FIGURE_RUNNING] = { task_group_running, PART_RUNNING },
	[FIGURE_WAITING] = { task_group_waiting, PART_RUNNABLE },
	[FIGURE_BLOCKED] = { task_group_blocked, PART_BLOCKED },
};

static bool is_clock(const struct event_info *info)
{
	return info->kind == EVENT_SOFTWARE && info->nanoseconds;
}

static const char *title_of(const struct event_info *info)
{
	static const struct {
		const char *canonical, *title;
	} titles[] = {
		{ "context-switches", "SWITCHES" }, { "cpu-migrations", "MIGRATIONS" },
		{ "page-faults", "FAULTS" },        { "minor-faults", "MINFLT" },
		{ "major-faults", "MAJFLT" },
	};
	const char *colon = strchr(info->name, ':');

	if (info->kind == EVENT_TRACEPOINT && colon)
		return colon + 1;
	for (size_t i = 0; i < ARRAY_LEN(titles); i++)
		if (text_equal(info->canonical, titles[i].canonical) &&
		    (!info->modes || info->status == STATUS_USER_ONLY))
			return titles[i].title;
	return info->name;
}

/* The width comes from the title alone, and is the same for rates and totals. */
static void add_event(struct task_columns *columns, const struct model_event *event, int priority)
{
	const bool rates = columns->groups->query.request.span != SPAN_RUN;
	char *title = columns->titles[columns->events];

	text_copy(title, FIGURE_TITLE_SIZE - strlen("/s"), title_of(&event->info));
	columns->at[columns->count++] =
		(struct column){ .title = title,
				 .width = MAX(RATE_WIDTH, (int)strlen(title) + (int)sizeof("/s")),
				 .priority = priority,
				 .order = ORDER_RANK };
	text_append(title, FIGURE_TITLE_SIZE, "%s", rates ? "/s" : "");
	columns->shown[columns->events++] = event;
}

void task_columns_define(struct task_columns *columns, const struct task_groups *groups,
			 const struct model_event *wanted)
{
	const struct model *model = groups->query.difference.model;
	size_t favoured = 0;

	*columns = (struct task_columns){
		.groups = groups,
		.count = FIGURE_FIRST_EVENT,
		.at = { [FIGURE_RUNNING] = { "CPU", LOAD_WIDTH, 1, ORDER_RANK, false, 0 },
			[FIGURE_WAITING] = { "RUNNABLE", LOAD_WIDTH + 1, 2, ORDER_RANK, false, 0 },
			[FIGURE_BLOCKED] = { .title = "" },
			[FIGURE_SPLIT] = { .title = "" },
			[FIGURE_DISK] = { .title = "" },
		},
	};
	if (time_table_is_on(&model->time) && model->task_counts.time_column) {
		columns->at[FIGURE_BLOCKED] =
			(struct column){ "BLOCKED", LOAD_WIDTH, 2, ORDER_RANK, false, 0 };
		columns->at[FIGURE_SPLIT] =
			(struct column){ " TIME SPLIT", 11, 5, ORDER_NONE, true, 0 };
	}
	/* Without the engine, no event tells who uses a disk. */
	if (model->tasks.used_disk)
		columns->at[FIGURE_DISK] =
			(struct column){ groups->query.request.span == SPAN_RUN ? "DISK" : "DISK/s",
					 DISK_WIDTH,
					 groups->query.source == TASKS_FROM_PROC ? 2 : 5,
					 ORDER_RANK,
					 false,
					 0 };
	for (size_t i = FIGURE_RUNNING;
	     groups->query.request.span == SPAN_RUN && i <= FIGURE_BLOCKED; i++)
		columns->at[i].width += columns->at[i].width ? TOTAL_EXTRA_WIDTH : 0;
	VEC_EACH(event, model->events) {
		const size_t kept_for_wanted = wanted && event < wanted;

		if (!model_is_listed(event) || is_clock(&event->info) ||
		    !task_query_has_event(&groups->query, event) ||
		    (event != wanted && explain_context(event->info.canonical)) ||
		    columns->events + kept_for_wanted >= FIGURE_EVENTS_MOST)
			continue;
		if (siblings_repeats_another(model, event))
			add_event(columns, event, FIGURE_REPEATS);
		else if (text_equal(event->info.canonical, "cpu-migrations"))
			add_event(columns, event, 7);
		else
			add_event(columns, event, favoured++ < EVENTS_FAVOURED ? 4 : 7);
	}
}

bool task_columns_find(const struct task_columns *columns, const struct model_event *event,
		       size_t *column)
{
	*column = FIGURE_RUNNING;
	for (size_t i = 0; i < columns->events; i++)
		if (columns->shown[i] == event)
			*column = FIGURE_FIRST_EVENT + i;
	return *column != FIGURE_RUNNING || (event && is_clock(&event->info));
}

double task_columns_rank(const struct task_columns *columns, const struct task_group *group,
			 size_t column)
{
	const struct task_groups *groups = columns->groups;
	const double running_ns = task_group_running(groups, group).amount;
	/* Less than this would only shuffle the rows of processes that are all but idle. */
	const double busy_ns = running_ns < 5 * NS_PER_MS ? 0 : running_ns;
	const double tie = busy_ns / (busy_ns + NS_PER_S) / 1000;

	if (column == FIGURE_RUNNING)
		return running_ns;
	if (column < FIGURE_SPLIT)
		return loads[column].take(groups, group).amount + tie;
	if (column == FIGURE_DISK)
		return task_group_disk(groups, group).amount + tie;
	return task_group_amount(groups, group, columns->shown[column - FIGURE_FIRST_EVENT]) + tie;
}

uint64_t task_columns_sort_key(const struct task_groups *groups, const struct task_group *group)
{
	const struct task_group *first = group;

	while (!first->process)
		first = task_group_first(groups, first);
	return (uint64_t)first->process->tid << 32 | (uint32_t)group->key;
}

static void draw_load(struct pen pen, struct task_load load, enum time_part part, bool total)
{
	const double percent = 100 * load.amount / NS_PER_S;
	const bool shows = total ? load.amount > 0 : percent >= 0.05;
	struct number text;

	if (load.amount < 0 || (load.at_least && !shows))
		return;
	if (total)
		text = amount_of(&amount_wall_time, (uint64_t)MIN(load.amount, (double)INT64_MAX),
				 STATUS_COUNTED, pen_room(&pen) - load.at_least);
	else
		TEXT_FORMAT(text.text, "%.1f%%", percent);
	if (pen_right(&pen,
		      !shows                  ? INK_DIM
		      : total || percent >= 1 ? split_ink(part)
					      : INK_TEXT,
		      text.text) &&
	    load.at_least)
		pen_right(&pen, INK_DIM, ">");
}

static void draw_split(struct pen pen, const struct task_groups *groups,
		       const struct task_group *group)
{
	uint64_t parts[TIME_PARTS];

	pen_take(&pen, 1);
	if (task_group_time(groups, group, parts))
		split_bar(pen, parts);
}

static void draw_disk(struct pen pen, struct task_load load)
{
	const double megabytes = load.amount / 1e6;
	const bool shows = megabytes >= 0.05;
	struct number text;

	if (load.amount < 0 || (load.at_least && !shows))
		return;
	if (megabytes < 1e4)
		TEXT_FORMAT(text.text, "%.1f MB", megabytes);
	else
		TEXT_FORMAT(text.text, "%.1f GB", megabytes / 1e3);
	if (pen_right(&pen, shows ? INK_TEXT : INK_DIM, text.text) && load.at_least)
		pen_right(&pen, INK_DIM, ">");
}

static void draw_lower_bound(struct pen pen, const struct event_info *info, double amount,
			     bool total)
{
	const int room = pen_room(&pen) - 1;
	const struct number text = total ? amount_of(info, (uint64_t)MIN(amount, (double)INT64_MAX),
						     STATUS_COUNTED, room)
					 : amount_rate(info, amount, room);

	if (pen_right(&pen, INK_TEXT, text.text))
		pen_right(&pen, INK_DIM, ">");
}

void task_columns_draw(const struct task_columns *columns, const struct task_group *group,
		       size_t column, struct pen pen)
{
	const struct task_groups *groups = columns->groups;
	const bool total = groups->query.request.span == SPAN_RUN;

	if (pen_room(&pen) <= 0)
		return;
	if (column == FIGURE_SPLIT) {
		draw_split(pen, groups, group);
		return;
	}
	if (column == FIGURE_DISK) {
		draw_disk(pen, task_group_disk(groups, group));
		return;
	}
	if (column < FIGURE_SPLIT) {
		draw_load(pen, loads[column].take(groups, group), loads[column].part, total);
		return;
	}
	const struct model_event *event = columns->shown[column - FIGURE_FIRST_EVENT];
	const struct task_value value = task_group_value(groups, group, event);

	if (value.at_least && value.parts) {
		draw_lower_bound(pen, &event->info, task_group_amount(groups, group, event), total);
	} else if (value.parts && (total || !status_has_value(value.value.status))) {
		draw_amount(pen, &event->info, value.value.number, value.value.status);
	} else if (value.parts) {
		draw_rate(pen, &event->info, task_group_rate(groups, group, event));
	}
}
