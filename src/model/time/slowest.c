#include "model/time/slowest.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/time/wait_text.h"
#include "stream/timed_wait.h"

/* What a row's instances waited for, made once for all that are compared with it. */
struct row_waits {
	const struct model *model;
	const struct window_row *row;
	/* In time_split_order_lines(). `count` is that of all instances, and `ns` of the `others`.
	 */
	wait_list lines;
	uint64_t others; /* how many are not among the slowest */
	struct time_split all;
};

static struct wait *find_line(const struct row_waits *waits, const struct wait *like)
{
	if (!waits->lines.len)
		return NULL;
	return bsearch(like, waits->lines.at, waits->lines.len, sizeof(*like),
		       time_split_order_lines);
}

static void leave_out(struct row_waits *waits, const struct slow_instance *slow)
{
	struct time_split split = time_split_of_instance(waits->model, slow);

	VEC_EACH(own, split.lines) {
		struct wait *line = find_line(waits, own);

		if (line)
			line->ns -= MIN(line->ns, own->ns);
	}
	waits->others -= split.total_ns != 0;
	time_split_free(&split);
}

/* Those that are no slower than the median have no extra time. */
static size_t count_slower_than_median(const struct window_row *row)
{
	return (size_t)MIN(row->slowest.len, row->count / 2);
}

static struct row_waits gather_waits(const struct model *model, const struct window_row *row)
{
	const struct time_split all = time_split_of_row(model, row);
	struct row_waits waits = { model, row, all.lines, row->count + row->unfinished, all };

	VEC_UNSHARE(waits.lines);
	VEC_SORT(waits.lines, time_split_order_lines);
	for (size_t i = 0; i < count_slower_than_median(row); i++)
		leave_out(&waits, &row->slowest.at[i]);
	return waits;
}

static void free_waits(struct row_waits *waits)
{
	VEC_FREE(waits->lines);
	time_split_free(&waits->all);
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

static void set_typical_wait(const struct row_waits *waits, struct slow_item *item)
{
	const struct window_row *row = waits->row;
	const struct wait *all = find_line(waits, item->line);
	struct slow_item part = { .part = item->part };

	set_typical_part(row, &part);
	if (part.has_typical && !part.typical_ns) {
		item->has_typical = true;
		return;
	}
	/* The row's waits are not those of all its instances if it began before they were told. */
	if (!all || all->unexplained || waits->model->time.since_ns || !row->count)
		return;
	item->has_typical = true;
	if (all->count < (row->count + 1) / 2)
		return;
	item->typical_ns = all->ns / waits->others;
	/* More stalls than the slowest hold would raise the mean, but no median is above its
	 * part's. */
	if (part.has_typical && part.typical_ns < item->typical_ns) {
		item->typical_ns = part.typical_ns;
		item->typical_step = part.typical_step;
	}
}

static int compare_items(const void *first, const void *second)
{
	const struct slow_item *a = first, *b = second;

	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return a->part != b->part ? (int)a->part - (int)b->part
				  : (a->line > b->line) - (a->line < b->line);
}

/* Where a wait has no typical figure, only what exceeds that of its whole part is surely extra. */
static uint64_t excess_of(const struct window_row *row, const struct slow_item *item)
{
	struct slow_item usual = *item;

	if (!usual.has_typical)
		set_typical_part(row, &usual);
	return item->ns - MIN(item->ns, usual.typical_ns);
}

static uint64_t sum_excess(const struct window_row *row, const struct slow_comparison *comparison)
{
	uint64_t excess_ns = 0;

	VEC_EACH(item, comparison->items)
		time_add(&excess_ns, excess_of(row, item));
	return excess_ns;
}

static struct slow_item find_extra(const struct window_row *row,
				   const struct slow_comparison *comparison)
{
	const uint64_t excess_ns = sum_excess(row, comparison);
	struct slow_item runnable = { .part = PART_RUNNABLE };

	VEC_EACH(item, comparison->items) {
		if (excess_of(row, item) > excess_ns / 2)
			return *item;
		if (item->part == PART_RUNNABLE)
			time_add(&runnable.ns, excess_of(row, item));
	}
	/* Waits behind several tasks are still one thing. */
	return runnable.ns > excess_ns / 2 ? runnable : (struct slow_item){ 0 };
}

static struct slow_comparison compare(const struct row_waits *waits,
				      const struct slow_instance *slow)
{
	struct slow_comparison result = { .split = time_split_of_instance(waits->model, slow) };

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
			set_typical_wait(waits, item);
		else
			set_typical_part(waits->row, item);
	VEC_EACH(item, result.items)
		if (item->line && wait_branches_are_worth_room(&result.split, item->line))
			item->branches = wait_branches_of_part(waits->model, &waits->all,
							       &result.split, item->line);
	VEC_SORT(result.items, compare_items);
	result.is_unsplit = result.items.len &&
			    time_split_missing_ns(waits->row, window_length(&slow->instance),
						  &result.split) > sum_excess(waits->row, &result);
	if (!result.is_unsplit)
		result.extra = find_extra(waits->row, &result);
	result.is_typical =
		(size_t)(slow - waits->row->slowest.at) >= count_slower_than_median(waits->row) ||
		(result.items.len && !result.is_unsplit && !sum_excess(waits->row, &result));
	return result;
}

struct slow_comparison slowest_compare(const struct model *model, const struct window_row *row,
				       const struct slow_instance *slow)
{
	struct row_waits waits = gather_waits(model, row);
	const struct slow_comparison result = compare(&waits, slow);

	free_waits(&waits);
	return result;
}

void slowest_free(struct slow_comparison *comparison)
{
	time_split_free(&comparison->split);
	VEC_EACH(item, comparison->items)
		VEC_FREE(item->branches);
	VEC_FREE(comparison->items);
}

static const char *article_of(const char *word)
{
	return *word && strchr("aeio", *word) ? "an" : "a";
}

/* Where an instance spent most of the time that it took beyond a typical one, in words. */
static struct site_text describe_excess(const struct model *model, const struct window_row *row,
					const struct slow_comparison *comparison)
{
	static const char *const whole_parts[TIME_PARTS] = {
		[PART_RUNNING] = "running on a CPU",
		[PART_RUNNABLE] = "waiting for a CPU",
		[PART_BLOCKED] = "blocked",
		[PART_OTHER] = "on a CPU that a hypervisor or an interrupt had taken",
	};
	const struct slow_item *largest = &comparison->extra;
	const struct wait *line = largest->line;
	const struct wait_branch *branch = wait_branches_main(&largest->branches, line);
	struct site_text text = { "" };

	if (comparison->is_unsplit)
		TEXT_COPY(text.text, SLOW_UNSPLIT_WORDS);
	if (!largest->ns)
		return text;
	if (largest->part == PART_OTHER && model->time.parts_only)
		TEXT_COPY(text.text,
			  row->kind == WINDOW_REGION
				  ? "in 'other', which holds the wait for evtop's markers"
				  : "in 'other'");
	else if (!line || line->unexplained ||
		 (line->part == PART_BLOCKED && line->cause == CAUSE_OTHER))
		TEXT_COPY(text.text, whole_parts[largest->part]);
	else if (line->cause == CAUSE_THROTTLED)
		TEXT_COPY(text.text, "throttled by a cgroup's CPU quota");
	else if (line->part == PART_RUNNABLE && line->culprit_kind == CULPRIT_TASK &&
		 *line->culprit)
		TEXT_FORMAT(text.text, "waiting for a CPU behind %s", line->culprit);
	else if (line->part == PART_RUNNABLE)
		TEXT_COPY(text.text, whole_parts[PART_RUNNABLE]);
	else
		TEXT_FORMAT(text.text, "in %s %s wait", article_of(wait_text_cause(model, line)),
			    wait_text_cause(model, line));
	if (line && line->part == PART_BLOCKED)
		TEXT_APPEND(text.text, "%s", wait_text_in_site(line->site).text);
	if (branch)
		TEXT_APPEND(text.text, ", %s", wait_branches_text(model, branch).text);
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

/* How long the instances with that reason took together. */
static uint64_t sum_lengths(const struct window_row *row, const text_list *reasons,
			    const struct site_text *reason)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < reasons->len; i++)
		if (text_equal(reasons->at[i].text, reason->text))
			time_add(&ns, window_length(&row->slowest.at[i].instance));
	return ns;
}

/* The second reason is the one that cost most time, so that two stalls come before three blips. */
static struct slow_sentence make_sentence(const struct window_row *row, const text_list *reasons)
{
	const struct site_text *first = reasons->at, *second = NULL;
	const size_t like_first = count_equal(reasons, first);
	struct slow_sentence sentence = { "" };
	uint64_t second_ns = 0;

	VEC_EACH(reason, *reasons) {
		const uint64_t ns = sum_lengths(row, reasons, reason);

		if (count_equal(reasons, reason) > 1 && ns > second_ns &&
		    !text_equal(reason->text, first->text)) {
			second = reason;
			second_ns = ns;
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
		TEXT_APPEND(sentence.text, " %zu others spent most of theirs %s.",
			    count_equal(reasons, second), second->text);
	return sentence;
}

struct slow_sentence slowest_in_common(const struct model *model, const struct window_row *row)
{
	struct row_waits waits = gather_waits(model, row);
	struct slow_sentence sentence = { "" };
	text_list reasons = { 0 };

	for (size_t i = 0; i < count_slower_than_median(row) && reasons.len == i; i++) {
		struct slow_comparison comparison = compare(&waits, &row->slowest.at[i]);

		if (comparison.items.len)
			*VEC_PUSH(reasons) = describe_excess(model, row, &comparison);
		slowest_free(&comparison);
	}
	if (reasons.len)
		sentence = make_sentence(row, &reasons);
	VEC_FREE(reasons);
	free_waits(&waits);
	return sentence;
}
