#include "ui/views/task_time.h"

#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"

static bool is_timed(const struct model *model)
{
	return time_table_is_on(&model->time) && model->task_counts.time_column;
}

void task_time_define(struct column columns[TASK_TIME_COLUMNS], const struct model *model)
{
	static const struct column timed[TASK_TIME_COLUMNS] = {
		[PART_RUNNING] = { "RUNNING", 9, 3, ORDER_RANK, false, 0 },
		[PART_RUNNABLE] = { "RUNNABLE", 9, 3, ORDER_RANK, false, 0 },
		[PART_BLOCKED] = { "BLOCKED", 9, 3, ORDER_RANK, false, 0 },
		[TASK_TIME_BAR] = { "", 10, 6, ORDER_NONE, true, 10 },
	};

	for (size_t i = 0; i < TASK_TIME_COLUMNS; i++)
		columns[i] = is_timed(model) ? timed[i] : (struct column){ .title = "" };
}

double task_time_rank(const struct task_query *query, const struct task_entry *task, size_t column)
{
	uint64_t parts[TIME_PARTS];

	return task_query_time(query, task, parts) ? (double)parts[column] : -1;
}

/* Over an interval, each part is a share of the task's time. */
void task_time_draw(const struct pen *cells, const struct task_query *query,
		    const struct task_entry *task)
{
	uint64_t parts[TIME_PARTS], total_ns = 0;

	if (!is_timed(query->difference.model) || !task_query_time(query, task, parts))
		return;
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		total_ns += parts[part];
	for (enum time_part part = 0; total_ns && part <= PART_BLOCKED; part++) {
		struct pen pen = cells[part];
		const struct number figure = query->request.span == SPAN_RUN
						     ? amount_of(&amount_wall_time, parts[part],
								 STATUS_COUNTED, pen_room(&pen))
						     : number_share(parts[part], total_ns);

		pen_right(&pen, parts[part] ? split_ink(part) : INK_DIM, figure.text);
	}
	split_bar(cells[TASK_TIME_BAR], parts);
}

void task_time_draw_since(struct pen *pen, const struct model *model)
{
	if (is_timed(model) && model->time.since_ns)
		pen_format(pen, INK_WARNING, " Time since %s.",
			   amount_clock(model->time.since_ns).text);
}
