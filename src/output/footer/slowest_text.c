#include "output/footer/slowest_text.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/time/slowest.h"
#include "model/time/wait_text.h"
#include "output/footer/time_text.h"

enum {
	ITEM_INDENT = 2,
	ITEM_ROOM = 53, /* before its two figures */
	LENGTHS_ON_A_LINE = 4,
};

static const struct number none = { "-" };

/* "at 1.53 s, in worker 4123". Untrusted. */
static struct label describe_origin(const struct slow_instance *slow)
{
	struct label text;

	TEXT_FORMAT(text.text, "at %s", number_duration(slow->instance.start_ns).text);
	if (slow->instance.run)
		TEXT_APPEND(text.text, " of run %" PRIu32, slow->instance.run);
	if (slow->instance.tid > 0)
		TEXT_APPEND(text.text, ", in %s %" PRId32, *slow->comm ? slow->comm : "thread",
			    slow->instance.tid);
	return text;
}

static struct number length_of(const struct slow_instance *slow)
{
	return number_duration(window_length(&slow->instance));
}

static struct site_text describe_item(const struct model *model, const struct slow_item *item,
				      size_t room)
{
	struct site_text text;

	if (item->line)
		return time_text_wait(model, item->line, room);
	TEXT_COPY(text.text, time_part_name(item->part));
	return text;
}

/* Or else the waker of the whole line. */
static void write_branches(const struct text_table *table, const struct slow_item *item)
{
	if (item->line && !item->branches.len)
		time_text_waker(table, ITEM_INDENT, item->line);
	VEC_EACH(branch, item->branches) {
		text_table_pair(table, 2 * ITEM_INDENT,
				wait_branches_text(table->model, branch).text,
				number_duration(branch->line.ns).text, none.text);
		if (branch->fork_count)
			time_text_waker(table, ITEM_INDENT, &branch->line);
	}
}

static void write_items(struct text_table *table, const struct slow_comparison *comparison)
{
	const size_t count = comparison->items.len;
	const size_t shown = folding_shown(table, count, table->folding->waits);
	uint64_t rest_ns = comparison->split.total_ns;
	char rest[48];

	for (size_t i = 0; i < shown; i++) {
		const struct slow_item *item = &comparison->items.at[i];
		const struct number typical =
			item->has_typical ? text_table_time(item->typical_ns, item->typical_step)
					  : none;

		text_table_pair(table, ITEM_INDENT,
				describe_item(table->model, item, ITEM_ROOM).text,
				number_duration(item->ns).text, typical.text);
		write_branches(table, item);
		rest_ns -= item->ns;
	}
	TEXT_FORMAT(rest, "(%zu more)", count - shown);
	if (shown < count)
		text_table_pair(table, ITEM_INDENT, rest, number_duration(rest_ns).text, none.text);
}

static bool is_counted(const struct text_table *table, const struct window_row *row, size_t id)
{
	return model_is_listed(&table->model->events.at[id]) && window_column(row, id);
}

static struct number own_count(const struct text_table *table, const struct window_row *row,
			       const struct slow_instance *slow, size_t id)
{
	const struct window_value value = window_instance_value(row, &slow->instance, id);
	struct number number;

	if (value.absent || value.partial || !status_has_value(value.status))
		return none;
	TEXT_FORMAT(number.text, "%s%s", value.status == STATUS_SCALED ? "~" : "",
		    text_table_figure(table, &table->model->events.at[id].info, value.number).text);
	return number;
}

static void write_counts(struct text_table *table, const struct window_row *row)
{
	for (size_t id = 0; id < row->columns.len; id++) {
		if (!is_counted(table, row, id))
			continue;
		const struct event_info *info = &table->model->events.at[id].info;
		const struct number own = own_count(table, row, row->slowest.at, id);
		const struct number typical =
			text_table_percentile(table, info, &row->columns.at[id].histogram, 50);

		if (!table->folding->side_tables && text_equal(own.text, typical.text))
			table->folded = true;
		else
			text_table_pair(table, ITEM_INDENT, text_table_label(table, info).text,
					own.text, typical.text);
	}
}

static void write_one_more(const struct text_table *table, const struct window_row *row,
			   const struct slow_instance *slow)
{
	struct slow_comparison comparison = slowest_compare(table->model, row, slow);
	const struct slow_item *largest = &comparison.extra;
	struct site_text text;

	TEXT_FORMAT(text.text, "%9s %s", length_of(slow).text, describe_origin(slow).text);
	if (comparison.is_typical)
		TEXT_APPEND(text.text, ": no slower than typical");
	else if (comparison.is_unsplit)
		TEXT_APPEND(text.text, ": suspended, or gated out");
	else if (comparison.items.len && !largest->ns)
		TEXT_APPEND(text.text, ": several things");
	else if (largest->ns)
		TEXT_APPEND(text.text, ": %s",
			    largest->line && largest->part == PART_RUNNABLE
				    ? wait_text_place(largest->line).text
				    : describe_item(table->model, largest, 0).text);
	text_table_pair(table, ITEM_INDENT, text.text, "", "");
	slowest_free(&comparison);
}

/* The lengths of those from `first` on, in one line. */
static void write_lengths(struct text_table *table, const struct window_row *row, size_t first)
{
	const size_t end = MIN(row->slowest.len, first + LENGTHS_ON_A_LINE);

	buffer_put(table->to, first > 1 ? INDENT "  then " : INDENT "Next slowest: ");
	for (size_t i = first; i < end; i++)
		buffer_printf(table->to, "%s%s", i > first ? ", " : "",
			      length_of(&row->slowest.at[i]).text);
	if (end < row->slowest.len)
		buffer_printf(table->to, " and %zu more", row->slowest.len - end);
	buffer_put(table->to, "\n");
	table->folded = true;
}

static void write_next(struct text_table *table, const struct window_row *row)
{
	const size_t shown = MIN(row->slowest.len - 1, table->folding->next_slowest);

	if (shown)
		buffer_put(table->to,
			   INDENT "Next slowest, and what took most of their extra time:\n");
	for (size_t i = 1; i <= shown; i++)
		write_one_more(table, row, &row->slowest.at[i]);
	if (shown + 1 < row->slowest.len)
		write_lengths(table, row, shown + 1);
}

static void write_comparison(struct text_table *table, const struct window_row *row)
{
	const struct slow_instance *slow = row->slowest.at;
	struct slow_comparison comparison = slowest_compare(table->model, row, slow);
	struct site_text title;

	TEXT_FORMAT(title.text, "Slowest: %s %s", length_of(slow).text, describe_origin(slow).text);
	/* Or else its parts would seem to add up to more than its length. */
	if (row->kind == WINDOW_CONTROL)
		TEXT_APPEND(title.text, ", over all threads");
	text_table_pair(table, 0, title.text, "this one", "typical");
	write_items(table, &comparison);
	write_counts(table, row);
	text_table_prose(table, slowest_in_common(table->model, row).text);
	write_next(table, row);
	slowest_free(&comparison);
}

/* With no time to split, the counters are all that tells the instances apart. */
static void write_count_table(struct text_table *table, const struct window_row *row)
{
	const size_t shown = MIN(row->slowest.len, 1 + table->folding->next_slowest);

	text_table_add_heading(table, text_table_label(table, NULL).text);
	for (size_t id = 0; id < row->columns.len; id++)
		if (is_counted(table, row, id))
			text_table_add_heading(
				table,
				text_table_label(table, &table->model->events.at[id].info).text);
	text_table_add_line(table, "typical (p50)");
	text_table_add_cell(table, text_table_percentile(table, NULL, &row->wall_ns, 50));
	for (size_t id = 0; id < row->columns.len; id++)
		if (is_counted(table, row, id))
			text_table_add_cell(table, text_table_percentile(
							   table, &table->model->events.at[id].info,
							   &row->columns.at[id].histogram, 50));
	for (const struct slow_instance *slow = row->slowest.at; slow < row->slowest.at + shown;
	     slow++) {
		text_table_add_line(table, describe_origin(slow).text);
		text_table_add_cell(table, length_of(slow));
		for (size_t id = 0; id < row->columns.len; id++)
			if (is_counted(table, row, id))
				text_table_add_cell(table, own_count(table, row, slow, id));
	}
	buffer_put(table->to, INDENT "Slowest instances, below a typical one:\n");
	text_table_write(table, true);
	if (shown < row->slowest.len)
		write_lengths(table, row, shown);
}

bool slowest_text_applies(const struct window_row *row)
{
	return row->slowest.len && row->count > 1;
}

void slowest_text_write(struct text_table *table, const struct window_row *row)
{
	if (!slowest_text_applies(row))
		return;
	if (time_table_is_on(&table->model->time))
		write_comparison(table, row);
	else
		write_count_table(table, row);
}
