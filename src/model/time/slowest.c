#include "model/time/slowest.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/time/wait_text.h"

/* The splits of a row and of each of its slowest instances. */
struct row_splits {
	const struct model *model;
	const struct window_row *row;
	struct time_split all;
	VEC(struct time_split) slowest;
};

static struct row_splits split_row(const struct model *model, const struct window_row *row)
{
	struct row_splits splits = { model, row, .all = time_split_of_row(model, row) };

	VEC_EACH(slow, row->slowest)
		*VEC_PUSH(splits.slowest) = time_split_of_instance(model, slow);
	return splits;
}

static void free_splits(struct row_splits *splits)
{
	time_split_free(&splits->all);
	VEC_EACH(split, splits->slowest)
		time_split_free(split);
	VEC_FREE(splits->slowest);
}

static void set_typical_part(const struct window_row *row, struct slow_item *item)
{
	if (!row->part_ns[item->part].buckets.len)
		return;
	const struct percentile median = histogram_percentile(&row->part_ns[item->part], 50);

	item->has_typical = true;
	item->typical_ns = median.value;
	item->typical_step = median.step;
}

static void set_typical_wait(const struct row_splits *splits, struct slow_item *item)
{
	const struct window_row *row = splits->row;
	const struct wait *all = time_split_find_line(&splits->all, item->line);
	struct slow_item part = { .part = item->part };

	set_typical_part(row, &part);
	if (part.has_typical && !part.typical_ns) {
		item->has_typical = true;
		return;
	}
	/* The row's waits are not those of all its instances if it began before they were told. */
	if (!all || all->unexplained || splits->model->time.since_ns || !row->count)
		return;
	item->has_typical = true;
	if (all->count < (row->count + 1) / 2)
		return;
	uint64_t rest_ns = all->ns, others = row->count + row->unfinished;

	for (size_t i = 0; i < splits->slowest.len && i < row->count / 2; i++, others--) {
		const struct wait *own = time_split_find_line(&splits->slowest.at[i], item->line);

		rest_ns -= MIN(rest_ns, own ? own->ns : 0);
	}
	item->typical_ns = rest_ns / others;
}

static int compare_items(const void *first, const void *second)
{
	const struct slow_item *a = first, *b = second;

	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return a->part != b->part ? (int)a->part - (int)b->part
				  : (a->line > b->line) - (a->line < b->line);
}

static struct slow_comparison compare(const struct row_splits *splits,
				      const struct slow_instance *slow)
{
	struct slow_comparison result = { .split = time_split_of_instance(splits->model, slow) };

	for (enum time_part part = 0; part < TIME_PARTS; part++) {
		const bool has_lines =
			(part == PART_RUNNABLE || part == PART_BLOCKED) && result.split.lines.len;

		if (result.split.parts[part] && !has_lines)
			*VEC_PUSH(result.items) =
				(struct slow_item){ part, .ns = result.split.parts[part] };
	}
	VEC_EACH(line, result.split.lines)
		*VEC_PUSH(result.items) = (struct slow_item){ line->part, line, .ns = line->ns };
	VEC_EACH(item, result.items)
		if (item->line)
			set_typical_wait(splits, item);
		else
			set_typical_part(splits->row, item);
	VEC_SORT(result.items, compare_items);
	return result;
}

struct slow_comparison slowest_compare(const struct model *model, const struct window_row *row,
				       const struct slow_instance *slow)
{
	struct row_splits splits = split_row(model, row);
	const struct slow_comparison result = compare(&splits, slow);

	free_splits(&splits);
	return result;
}

void slowest_free(struct slow_comparison *comparison)
{
	time_split_free(&comparison->split);
	VEC_FREE(comparison->items);
}

static uint64_t excess_of(const struct slow_item *item)
{
	return item->ns - MIN(item->ns, item->typical_ns);
}

/* Where an instance spent most of the time that it took beyond a typical one, in words. */
static struct site_text describe_excess(const struct model *model,
					const struct slow_comparison *comparison)
{
	static const char *const whole_parts[TIME_PARTS] = {
		[PART_RUNNING] = "running on a CPU",
		[PART_RUNNABLE] = "waiting for a CPU",
		[PART_BLOCKED] = "blocked",
		[PART_OTHER] = "on a CPU that a hypervisor or an interrupt had taken",
	};
	const struct slow_item *largest = comparison->items.at;
	struct site_text text = { "" };
	uint64_t excess_ns = 0;

	VEC_EACH(item, comparison->items) {
		excess_ns += excess_of(item);
		if (excess_of(item) > excess_of(largest))
			largest = item;
	}
	if (!excess_ns || excess_of(largest) <= excess_ns / 2)
		return text;
	const struct wait *line = largest->line;

	if (!line || line->unexplained)
		TEXT_COPY(text.text, whole_parts[largest->part]);
	else if (line->cause == CAUSE_THROTTLED)
		TEXT_COPY(text.text, "throttled by a cgroup's CPU quota");
	else if (line->part == PART_RUNNABLE && line->culprit_kind == CULPRIT_TASK)
		TEXT_FORMAT(text.text, "waiting for a CPU behind %s", line->culprit);
	else if (line->part == PART_RUNNABLE)
		TEXT_COPY(text.text, whole_parts[PART_RUNNABLE]);
	else
		TEXT_FORMAT(text.text, "in a %s wait", wait_text_cause(model, line));
	if (line && line->part == PART_BLOCKED && line->site && *line->site->info.function)
		TEXT_APPEND(text.text, *line->site->info.function == '(' ? " %s" : " in %s",
			    line->site->info.function);
	return text;
}

typedef VEC(struct site_text) text_list;

static size_t count_equal(const text_list *texts, const struct site_text *text)
{
	size_t count = 0;

	VEC_EACH(other, *texts)
		count += *text->text && text_equal(other->text, text->text);
	return count;
}

static struct slow_sentence make_sentence(const text_list *reasons)
{
	const struct site_text *first = reasons->at, *second = NULL;
	const size_t like_first = count_equal(reasons, first);
	struct slow_sentence sentence = { "" };
	size_t like_second = 1;

	VEC_EACH(reason, *reasons) {
		const size_t count = count_equal(reasons, reason);

		if (count > like_second && !text_equal(reason->text, first->text)) {
			second = reason;
			like_second = count;
		}
	}
	if (like_first == 1)
		TEXT_FORMAT(sentence.text, "The slowest spent most of its extra time %s.",
			    first->text);
	else if (like_first == reasons->len)
		TEXT_FORMAT(sentence.text, "The %zu slowest all spent most of their extra time %s.",
			    like_first, first->text);
	else if (like_first)
		TEXT_FORMAT(sentence.text,
			    "%zu of the %zu slowest spent most of their extra time %s.", like_first,
			    reasons->len, first->text);
	else
		TEXT_COPY(sentence.text, "No one thing made the slowest slow.");
	if (second)
		TEXT_APPEND(sentence.text, " %zu others spent most of theirs %s.", like_second,
			    second->text);
	return sentence;
}

struct slow_sentence slowest_in_common(const struct model *model, const struct window_row *row)
{
	struct row_splits splits = split_row(model, row);
	struct slow_sentence sentence = { "" };
	text_list reasons = { 0 };

	/* Those that are no slower than the median have no extra time to explain. */
	for (size_t i = 0;
	     i < row->slowest.len && i < row->count / 2 && splits.slowest.at[i].total_ns; i++) {
		struct slow_comparison comparison = compare(&splits, &row->slowest.at[i]);

		*VEC_PUSH(reasons) = describe_excess(model, &comparison);
		slowest_free(&comparison);
	}
	if (reasons.len)
		sentence = make_sentence(&reasons);
	VEC_FREE(reasons);
	free_splits(&splits);
	return sentence;
}
