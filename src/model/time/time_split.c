#include "model/time/time_split.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "stream/timed_wait.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef int wait_order(const void *first, const void *second);

static uint64_t less(uint64_t now, uint64_t before)
{
	return now - MIN(now, before);
}

static int64_t place_of(const struct cause_site *site)
{
	return site ? (int64_t)site->place : -1;
}

static int order_culprits(const struct wait *a, const struct wait *b)
{
	return ORDER(a->culprit_kind, b->culprit_kind) ?: strcmp(a->culprit, b->culprit);
}

/* The other culprits of a runnable wait all read alike, so they share a line. */
static bool names_culprit(const struct wait *wait)
{
	return wait->cause != CAUSE_THROTTLED &&
	       (wait->culprit_kind == CULPRIT_TASK || wait->culprit_kind == CULPRIT_IDLE_CPU);
}

int time_split_order_lines(const void *first, const void *second)
{
	const struct wait *a = first, *b = second;
	const int order = ORDER(a->part, b->part) ?: ORDER(a->unexplained, b->unexplained) ?: ORDER(a->cause, b->cause);

	if (order)
		return order;
	if (a->part == PART_BLOCKED)
		return ORDER(place_of(a->site), place_of(b->site));
	return names_culprit(a) && names_culprit(b) ? order_culprits(a, b)
						    : ORDER(names_culprit(a), names_culprit(b));
}

static int order_line_culprits(const void *first, const void *second)
{
	return time_split_order_lines(first, second) ?: order_culprits(first, second);
}

static int order_culprit_places(const void *first, const void *second)
{
	const struct wait *a = first, *b = second;

	return order_line_culprits(a, b)
		       ?: ORDER(place_of(a->culprit_site), place_of(b->culprit_site));
}

static int order_rows(const void *first, const void *second)
{
	const struct wait *a = first, *b = second;

	return order_culprit_places(a, b) ?: ORDER((uintptr_t)a->site, (uintptr_t)b->site);
}

static int order_by_time(const void *first, const void *second)
{
	const struct wait *a = first, *b = second;

	return ORDER(b->ns, a->ns) ?: order_rows(a, b);
}

static void add_figures(struct wait *sum, const struct wait *more)
{
	time_add(&sum->ns, more->ns);
	time_add(&sum->count, more->count);
	if (more->longest_ns > sum->longest_ns) {
		sum->longest_ns = more->longest_ns;
		sum->longest_start_ns = more->longest_start_ns;
	}
}

/* Joins the neighbours that are equal in that order. Each sum is described by its largest term. */
static void join(wait_list *waits, wait_order *order)
{
	size_t kept = 0;

	for (size_t first = 0, end; first < waits->len; first = end) {
		size_t largest = first;

		for (end = first; end < waits->len && !order(&waits->at[first], &waits->at[end]);
		     end++)
			if (waits->at[end].ns > waits->at[largest].ns)
				largest = end;
		struct wait sum = waits->at[largest];

		for (size_t i = first; i < end; i++)
			if (i != largest)
				add_figures(&sum, &waits->at[i]);
		/* A term whose own longest is not known may hold a longer one. */
		for (size_t i = first; i < end; i++)
			if (!waits->at[i].longest_ns && waits->at[i].ns > sum.longest_ns)
				sum.longest_ns = sum.longest_start_ns = 0;
		if (sum.ns)
			waits->at[kept++] = sum;
	}
	waits->len = kept;
}

static struct wait *add_row(struct time_split *split, const struct model *model,
			    const struct timed_wait *timed)
{
	const struct wait_key *key = &timed->key;
	struct wait *row = VEC_PUSH(split->rows);

	*row = (struct wait){
		.part = key->part,
		.cause = key->cause,
		.site = key->site ? &model->why.sites.at[key->site - 1] : NULL,
		.culprit_kind = key->culprit_kind,
		.culprit_site =
			key->culprit_site ? &model->why.sites.at[key->culprit_site - 1] : NULL,
		.ns = timed->ns,
		.count = timed->count,
		.longest_ns = timed->longest_ns,
		.longest_start_ns = timed->longest_start_ns,
	};
	TEXT_COPY(row->culprit, key->culprit);
	return row;
}

/* A wait that was going on at the baseline is still there, or has since been told as a whole. */
static void subtract_ongoing(struct time_split *split, size_t first, const struct model *model,
			     const struct timed_wait *old)
{
	uint64_t left = old->ns;

	for (size_t i = split->rows.len; i-- > first && left;) {
		struct wait *row = &split->rows.at[i];
		const size_t site = row->site ? (size_t)(row->site - model->why.sites.at) + 1 : 0;

		if (row->part != old->key.part || site != old->key.site)
			continue;
		const uint64_t taken = MIN(left, row->ns);

		row->ns -= taken;
		left -= taken;
		if (row->longest_ns > row->ns)
			row->longest_ns = row->longest_start_ns = 0;
	}
}

static void add_account(struct time_split *split, const struct model *model,
			const struct time_account *account, const struct time_account *old)
{
	const size_t first = split->rows.len;

	for (size_t part = 0; part < TIME_PARTS; part++)
		time_add(&split->parts[part],
			 less(account->parts[part], old ? old->parts[part] : 0));
	if (model->time.parts_only)
		return;
	VEC_EACH(wait, account->waits) {
		const struct timed_wait *before = old ? time_account_find(old, &wait->key) : NULL;
		struct wait *row = add_row(split, model, wait);

		if (!before)
			continue;
		row->ns = less(row->ns, before->ns);
		row->count = less(row->count, before->count);
		if (row->longest_ns <= before->longest_ns)
			row->longest_ns = row->longest_start_ns = 0;
	}
	VEC_EACH(wait, account->ongoing)
		add_row(split, model, wait);
	for (size_t i = 0; old && i < old->ongoing.len; i++)
		subtract_ongoing(split, first, model, &old->ongoing.at[i]);
}

/* While a run goes on, a window's waits are told before the window has closed. */
static void reconcile(struct time_split *split, const struct model *model, enum time_part part)
{
	uint64_t explained = 0;

	VEC_EACH(row, split->rows)
		time_add(&explained, row->part == part ? row->ns : 0);
	if (explained > split->parts[part])
		split->parts[part] = explained;
	else if (explained < split->parts[part] && !model->time.parts_only)
		*VEC_PUSH(split->rows) = (struct wait){ .part = part,
							.unexplained = true,
							.ns = split->parts[part] - explained };
}

/* They must be in the order of rows. */
static void join_lines(wait_list *lines)
{
	join(lines, order_culprit_places);
	VEC_EACH(line, *lines)
		line->culprit_site_ns = line->ns;
	join(lines, order_line_culprits);
	VEC_EACH(line, *lines)
		line->culprit_ns = line->ns;
	join(lines, time_split_order_lines);
}

static void finish(struct time_split *split, const struct model *model)
{
	reconcile(split, model, PART_RUNNABLE);
	reconcile(split, model, PART_BLOCKED);
	for (size_t part = 0; part < TIME_PARTS; part++)
		time_add(&split->total_ns, split->parts[part]);
	VEC_SORT(split->rows, order_rows);
	join(&split->rows, order_rows);
	split->lines = split->rows;
	VEC_UNSHARE(split->lines);
	join_lines(&split->lines);
	VEC_SORT(split->rows, order_by_time);
	VEC_SORT(split->lines, order_by_time);
}

static void add_group(struct time_split *split, const struct model *model,
		      const struct model *baseline, const struct time_group *group)
{
	uint32_t old;
	const bool has_old = baseline && intern_find(&baseline->time.names, group->name,
						     strlen(group->name), &old);

	add_account(split, model, &group->time,
		    has_old ? &baseline->time.groups.at[old].time : NULL);
}

struct time_split time_split_of_run(const struct model *model, const struct model *baseline)
{
	struct time_split split = { 0 };

	VEC_EACH(group, model->time.groups)
		add_group(&split, model, baseline, group);
	finish(&split, model);
	return split;
}

struct time_split time_split_of_group(const struct model *model, const struct model *baseline,
				      const struct time_group *group)
{
	struct time_split split = { 0 };

	add_group(&split, model, baseline, group);
	finish(&split, model);
	return split;
}

static struct time_split split_account(const struct model *model,
				       const struct time_account *account)
{
	struct time_split split = { 0 };

	add_account(&split, model, account, NULL);
	finish(&split, model);
	return split;
}

struct time_split time_split_of_row(const struct model *model, const struct window_row *row)
{
	return split_account(model, &row->time);
}

struct time_split time_split_of_instance(const struct model *model,
					 const struct slow_instance *slow)
{
	return split_account(model, &slow->time);
}

uint64_t time_split_missing_ns(const struct window_row *row, uint64_t wall_ns,
			       const struct time_split *split)
{
	return row->per_thread && split->total_ns && split->total_ns < wall_ns - wall_ns / 10
		       ? wall_ns - split->total_ns
		       : 0;
}

void time_split_free(struct time_split *split)
{
	VEC_FREE(split->rows);
	VEC_FREE(split->lines);
}

const struct wait *time_split_find_line(const struct time_split *split, const struct wait *like)
{
	VEC_EACH(line, split->lines)
		if (!time_split_order_lines(line, like))
			return line;
	return NULL;
}

struct wait time_split_join(const struct wait *rows, size_t count)
{
	wait_list lines = { alloc_copy(rows, count * sizeof(*rows)), count, count };

	VEC_SORT(lines, order_rows);
	join_lines(&lines);
	const struct wait line = lines.at[0];

	VEC_FREE(lines);
	return line;
}
