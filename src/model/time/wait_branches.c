#include "model/time/wait_branches.h"

#include "base/text.h"

enum {
	LEAST_SHARE = 16 /* a branch has at least one part in so many of its line */
};

struct search {
	const struct model *model;
	uint64_t least_ns;
	size_t level; /* of the callers that are being compared */
	branch_list branches;
	wait_list rest;
};

/* Rows that have the same callers up to some level. */
struct range {
	struct wait *at;
	size_t len;
};

/* 0 if its callers were not seen that far out. */
static uint32_t caller_of(const struct model *model, const struct wait *row, size_t level)
{
	const struct frame_numbers callers = site_callers(&model->why, row->site);

	return level < callers.len ? callers.at[level] : 0;
}

static int compare_callers(const void *first, const void *second, void *context)
{
	const struct search *search = context;
	const uint32_t a = caller_of(search->model, first, search->level),
		       b = caller_of(search->model, second, search->level);

	return (a > b) - (a < b);
}

/* The rows at the start of a sorted range that have the first one's caller, and their time. */
static struct range first_group(const struct search *search, struct range rows, size_t level,
				uint64_t *ns)
{
	const uint32_t caller = caller_of(search->model, rows.at, level);
	struct range group = { rows.at, 0 };

	for (*ns = 0;
	     group.len < rows.len && caller_of(search->model, &rows.at[group.len], level) == caller;
	     group.len++)
		*ns += rows.at[group.len].ns;
	return group;
}

static struct range after(struct range rows, struct range group)
{
	return (struct range){ rows.at + group.len, rows.len - group.len };
}

/* Sorts the rows by their caller at that level, and counts the callers that are large enough. */
static size_t count_large(struct search *search, struct range rows, size_t level,
			  struct range *last)
{
	size_t count = 0;
	uint64_t ns;

	search->level = level;
	qsort_r(rows.at, rows.len, sizeof(*rows.at), compare_callers, search);
	for (struct range group; rows.len; rows = after(rows, group)) {
		group = first_group(search, rows, level, &ns);
		if (ns >= search->least_ns && caller_of(search->model, group.at, level)) {
			count++;
			*last = group;
		}
	}
	return count;
}

static void add_rest(struct search *search, const struct wait *from, const struct wait *to)
{
	for (; from < to; from++)
		*VEC_PUSH(search->rest) = *from;
}

/* In a stripped program, a caller next to it may have the name that this one lacks. */
static void name_last_fork(const struct model *model, struct wait_branch *branch, uint32_t caller)
{
	uint32_t *fork = &branch->forks[branch->fork_count ? branch->fork_count - 1 : 0];

	if (branch->fork_count && !*frames_text(&model->frames, *fork).function &&
	    *frames_text(&model->frames, caller).function)
		*fork = caller;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than BRANCH_FORKS_MAX */
static void follow(struct search *search, struct range rows, size_t level,
		   struct wait_branch branch)
{
	const size_t first_level = level;
	struct range forking = rows;
	size_t large = 0;
	uint64_t ns;

	/* A caller that nearly all of them share tells nothing. */
	for (struct range last; branch.fork_count < BRANCH_FORKS_MAX &&
				(large = count_large(search, forking, level, &last)) == 1;
	     level++) {
		forking = last;
		name_last_fork(search->model, &branch, caller_of(search->model, last.at, level));
	}
	if (large < 2) {
		const uint32_t before =
			first_level >= 2 ? caller_of(search->model, rows.at, first_level - 2) : 0;

		if (branch.fork_count > 1 && before != branch.forks[branch.fork_count - 2])
			name_last_fork(search->model, &branch, before);
		branch.line = time_split_join(rows.at, rows.len);
		branch.shared = first_level;
		*VEC_PUSH(search->branches) = branch;
		return;
	}
	add_rest(search, rows.at, forking.at);
	add_rest(search, forking.at + forking.len, rows.at + rows.len);
	branch.fork_count++;
	for (struct range group; forking.len; forking = after(forking, group)) {
		group = first_group(search, forking, level, &ns);
		branch.forks[branch.fork_count - 1] = caller_of(search->model, group.at, level);
		if (ns >= search->least_ns && branch.forks[branch.fork_count - 1])
			follow(search, group, level + 1, branch);
		else
			add_rest(search, group.at, group.at + group.len);
	}
}

static int compare_branches(const void *first, const void *second)
{
	const struct wait_branch *a = first, *b = second;

	return a->line.ns != b->line.ns
		       ? (a->line.ns < b->line.ns ? 1 : -1)
		       : (a->line.site > b->line.site) - (a->line.site < b->line.site);
}

bool wait_branches_are_worth_room(const struct time_split *split, const struct wait *line)
{
	return line->ns >= split->total_ns / 10;
}

/* None unless it is a line of blocked time with a site. The caller frees them. */
static wait_list rows_of(const struct time_split *split, const struct wait *line)
{
	wait_list rows = { 0 };

	VEC_EACH(row, split->rows)
		if (line->part == PART_BLOCKED && line->site && !time_split_order_lines(row, line))
			*VEC_PUSH(rows) = *row;
	return rows;
}

branch_list wait_branches_of(const struct model *model, const struct time_split *split,
			     const struct wait *line)
{
	struct search search = { model, .least_ns = line->ns / LEAST_SHARE + 1 };
	wait_list rows = rows_of(split, line);

	if (rows.len)
		follow(&search, (struct range){ rows.at, rows.len }, 0,
		       (struct wait_branch){ .fork_count = 0 });
	if (search.branches.len < 2)
		search.branches.len = 0;
	VEC_SORT(search.branches, compare_branches);
	if (search.branches.len && search.rest.len)
		VEC_PUSH(search.branches)->line = time_split_join(search.rest.at, search.rest.len);
	VEC_FREE(search.rest);
	VEC_FREE(rows);
	return search.branches;
}

bool wait_branches_has(const struct model *model, const struct wait_branch *branch,
		       const struct wait *row)
{
	for (size_t level = 0; level < branch->shared; level++)
		if (caller_of(model, row, level) != caller_of(model, &branch->line, level))
			return false;
	return true;
}

/* Moves the branch's own rows out of `rows`. The caller frees them. */
static wait_list take_rows(const struct model *model, const struct wait_branch *branch,
			   wait_list *rows)
{
	wait_list own = { 0 };
	size_t kept = 0;

	VEC_EACH(row, *rows)
		if (wait_branches_has(model, branch, row))
			*VEC_PUSH(own) = *row;
		else
			rows->at[kept++] = *row;
	rows->len = kept;
	return own;
}

branch_list wait_branches_of_part(const struct model *model, const struct time_split *whole,
				  const struct time_split *part, const struct wait *line)
{
	const struct wait *in_whole = time_split_find_line(whole, line);
	branch_list all = in_whole ? wait_branches_of(model, whole, in_whole) : (branch_list){ 0 };
	branch_list branches = { 0 };
	wait_list rows = rows_of(part, line);

	VEC_EACH(branch, all) {
		wait_list own =
			branch->fork_count ? take_rows(model, branch, &rows) : (wait_list){ 0 };

		if (own.len) {
			branch->line = time_split_join(own.at, own.len);
			*VEC_PUSH(branches) = *branch;
		}
		VEC_FREE(own);
	}
	VEC_SORT(branches, compare_branches);
	if (branches.len && rows.len)
		VEC_PUSH(branches)->line = time_split_join(rows.at, rows.len);
	VEC_FREE(rows);
	VEC_FREE(all);
	return branches;
}

const struct wait_branch *wait_branches_main(const branch_list *branches, const struct wait *line)
{
	return branches->len && branches->at->line.ns > line->ns / 2 ? branches->at : NULL;
}

struct site_text wait_branches_text(const struct model *model, const struct wait_branch *branch)
{
	struct site_text text = { "from other callers" };

	if (branch->fork_count)
		TEXT_COPY(text.text, "from");
	for (size_t i = 0; i < branch->fork_count; i++) {
		const struct frame_text frame = frames_text(&model->frames, branch->forks[i]);

		TEXT_APPEND(text.text, "%s%s", i ? " < " : " ",
			    *frame.function ? frame.function : "(unknown)");
		if (i + 1 == branch->fork_count && *frame.source)
			TEXT_APPEND(text.text, "  %s", frame.source);
	}
	return text;
}
