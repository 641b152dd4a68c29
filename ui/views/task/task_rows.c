#include "ui/views/task/task_rows.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
	INDENTS_MOST = 8
};

/* Where a text was found. */
enum match {
	MATCH_ITSELF = 1,
	MATCH_BELOW = 2,
};

/* A row that has yet to be listed. */
struct candidate {
	struct task_row row;
	uint64_t key;
	size_t position;  /* among the groups; 0 for a thread */
	bool is_admitted; /* the filter has matched it or a row above it */
};

struct wanted {
	const char *text;
	bool names_only;
};

struct filling {
	struct task_rows *rows;
	const struct task_groups *groups;
	struct task_ranking ranking;
	uint8_t *filtered, *searched; /* by the position of a group, enum match bits; or NULL */
	VEC(struct candidate) pending, siblings;
	row_list order;
	struct wanted search;
};

static bool has_text(const struct model *model, const struct task_group *group,
		     struct wanted wanted)
{
	const char *text = wanted.text;
	const struct task_entry *task = group->process;
	struct process details;

	if (strcasestr(group->name, text) ||
	    (task && text_equal(number_plain((uint32_t)task->tid).text, text)))
		return true;
	return task && !task->is_thread && !wanted.names_only &&
	       processes_find(model, task->pid, task->process_birth_ns, &details) &&
	       (strcasestr(details.command_line, text) || strcasestr(details.user, text));
}

static size_t threads_to_list(const struct task_group *group)
{
	return group->process && group->process->threads > 1 ? group->process->threads : 0;
}

static uint8_t *find_matches(const struct task_groups *groups, struct wanted wanted)
{
	const struct model *model = groups->query.difference.model;
	uint8_t *matches = *wanted.text ? alloc_array(groups->all.len, sizeof(*matches)) : NULL;

	for (size_t at = 1; matches && at < groups->all.len; at++) {
		const struct task_group *group = &groups->all.at[at];

		if (has_text(model, group, wanted))
			matches[at] |= MATCH_ITSELF;
		for (size_t i = 1; !matches[at] && i <= threads_to_list(group); i++) {
			const struct task_group thread = task_group_of(&group->process[i]);

			if (has_text(model, &thread, wanted))
				matches[at] = MATCH_BELOW;
		}
		for (size_t above = at; matches[at] && above;) {
			above = groups->all.at[above].parent;
			matches[above] |= MATCH_BELOW;
		}
	}
	return matches;
}

static unsigned match_of(const struct filling *filling, const uint8_t *matches,
			 struct wanted wanted, const struct candidate *candidate)
{
	if (!matches)
		return 0;
	if (candidate->position)
		return matches[candidate->position];
	return has_text(filling->groups->query.difference.model, &candidate->row.group, wanted)
		       ? MATCH_ITSELF
		       : 0;
}

static bool is_opened(const struct task_rows *rows, uint64_t key)
{
	return rows->all_open != toggled_has(&rows->toggled, key);
}

static void set_opened(struct task_rows *rows, uint64_t key, bool open)
{
	if (is_opened(rows, key) != open)
		toggled_flip(&rows->toggled, key);
}

static void add_sibling(struct filling *filling, struct candidate candidate)
{
	const unsigned match =
		match_of(filling, filling->filtered,
			 (struct wanted){ filling->rows->list.filter, false }, &candidate);

	if (!candidate.is_admitted && !match)
		return;
	candidate.is_admitted |= match & MATCH_ITSELF;
	*VEC_PUSH(filling->siblings) = candidate;
}

/* A command keeps its key while it has one process, so that its row stays when a second starts. */
static void gather_children(struct filling *filling, const struct task_group *parent,
			    struct candidate child)
{
	const struct task_groups *groups = filling->groups;

	filling->siblings.len = 0;
	TASK_GROUP_EACH(group, groups, parent) {
		const struct task_group *shown = task_group_sole(groups, group);

		child.row.group = *shown;
		child.key = group->key;
		child.position = (size_t)(shown - groups->all.at);
		add_sibling(filling, child);
	}
	for (size_t i = 1; i <= threads_to_list(parent); i++) {
		if (parent->process[i].exited && groups->query.source == TASKS_FROM_PROC &&
		    groups->query.request.span != SPAN_RUN)
			continue;
		child.row.group = task_group_of(&parent->process[i]);
		child.key = child.row.group.key;
		child.position = 0;
		add_sibling(filling, child);
	}
}

/* Sorts the siblings, and stacks them so that the first comes off first. */
static void stack_siblings(struct filling *filling)
{
	struct task_rows *rows = filling->rows;
	const struct task_ranking ranking = filling->ranking;
	const bool ranked = rows->list.columns[rows->list.sort].order == ORDER_RANK;

	filling->order.len = 0;
	VEC_EACH(sibling, filling->siblings) {
		const struct task_group *group = &sibling->row.group;

		*VEC_PUSH(filling->order) = (struct row){
			task_columns_sort_key(filling->groups, group), group->name, sibling,
			.rank = ranked ? ranking.rank(ranking.columns, group, rows->list.sort) : 0
		};
	}
	table_sort(&rows->list, &filling->order);
	VEC_EACH(row, filling->order)
		row->key = ((const struct candidate *)row->item)->key;
	rows->is_held |= row_order_hold(&rows->order, &rows->list, &filling->order);
	for (size_t i = filling->order.len; i-- > 0;) {
		struct candidate *next = VEC_PUSH(filling->pending);

		*next = *(const struct candidate *)filling->order.at[i].item;
		next->row.is_last = i + 1 == filling->order.len;
	}
}

static void list_next(struct filling *filling)
{
	struct task_rows *rows = filling->rows;
	struct candidate next = filling->pending.at[--filling->pending.len];
	const unsigned found = match_of(filling, filling->searched, filling->search, &next);
	const size_t position = rows->at.len;
	struct task_row *row = &next.row;

	row->can_open = row->group.first_child || threads_to_list(&row->group);
	row->is_open = row->can_open &&
		       (is_opened(rows, next.key) || !next.is_admitted || found == MATCH_BELOW);
	if (!row->depth)
		row->parent = position;
	*VEC_PUSH(rows->at) = *row;
	*VEC_PUSH(rows->list.rows) =
		(struct row){ next.key, row->group.name, .found = found & MATCH_ITSELF };
	if (!row->is_open)
		return;
	gather_children(filling, &row->group,
			(struct candidate){ { .parent = position, .depth = row->depth + 1 },
					    .is_admitted = next.is_admitted });
	stack_siblings(filling);
}

/* One folded row would be all that the screen has. It opens once, so the user can fold it. */
static void open_lone_row(struct task_rows *rows, const struct task_groups *groups)
{
	const struct task_group *first = task_group_first(groups, groups->all.at);
	const bool is_alone = first && !first->next;

	if (is_alone && rows->lone_key != first->key) {
		rows->lone_key = first->key;
		set_opened(rows, first->key, true);
	}
}

/* Whoever searches for a command does not mean the shells and terminals that mention it. */
static bool names_a_group(const struct task_groups *groups, const char *text)
{
	VEC_EACH(group, groups->all)
		if (strcasestr(group->name, text))
			return true;
	return false;
}

/* The group that the selected row shows, or NULL if none is selected or that row is gone. */
static const struct task_group *selected_group(const struct task_rows *rows)
{
	for (size_t i = 0; rows->list.chosen && i < rows->at.len; i++)
		if (rows->list.rows.at[i].key == rows->list.selected)
			return &rows->at.at[i].group;
	return NULL;
}

/* Selects the row of the group with that key, or else the row that it is folded into. */
static void select_group(struct task_rows *rows, const struct task_groups *groups, uint64_t key)
{
	size_t at = groups->all.len - 1;

	while (at && groups->all.at[at].key != key)
		at--;
	for (; at; at = groups->all.at[at].parent)
		for (size_t i = 0; i < rows->at.len; i++)
			if (rows->at.at[i].group.key == groups->all.at[at].key) {
				list_select(&rows->list, rows->list.rows.at[i].key);
				return;
			}
}

void task_rows_fill(struct task_rows *rows, struct task_ranking ranking)
{
	const struct task_group *selected = selected_group(rows);
	const uint64_t selected_key = selected ? selected->key : 0;
	const struct task_groups *groups = ranking.columns->groups;
	const struct wanted search = { rows->list.search,
				       names_a_group(groups, rows->list.search) };
	struct filling filling = { rows,
				   groups,
				   ranking,
				   .filtered = find_matches(
					   groups, (struct wanted){ rows->list.filter, false }),
				   .searched = find_matches(groups, search),
				   .search = search };

	rows->list.rows.len = rows->at.len = 0;
	rows->is_held = false;
	open_lone_row(rows, groups);
	gather_children(&filling, groups->all.at,
			(struct candidate){ .is_admitted = !filling.filtered });
	stack_siblings(&filling);
	while (filling.pending.len)
		list_next(&filling);
	/* A process gets another row when it joins or leaves a build, or takes another name. */
	if (selected_key && !selected_group(rows))
		select_group(rows, groups, selected_key);
	row_order_note(&rows->order, &rows->list);
	free(filling.filtered);
	free(filling.searched);
	VEC_FREE(filling.pending);
	VEC_FREE(filling.siblings);
	VEC_FREE(filling.order);
}

void task_rows_draw_branches(struct pen *pen, const struct task_rows *rows, size_t position)
{
	const struct glyphs *glyphs = pen->theme->glyphs;
	const struct task_row *row = &rows->at.at[position], *above = row;
	const size_t indents = MIN(row->depth, INDENTS_MOST);
	bool is_last[INDENTS_MOST];

	for (size_t i = indents; i-- > 0; above = &rows->at.at[above->parent])
		is_last[i] = above->is_last;
	for (size_t i = 0; i + 1 < indents; i++)
		pen_format(pen, INK_DIM, "%s ", is_last[i] ? " " : glyphs->divider);
	if (indents)
		pen_text(pen, INK_DIM, row->is_last ? glyphs->last_branch : glyphs->branch);
	if (row->can_open)
		pen_format(pen, INK_TEXT, "%s ", row->is_open ? glyphs->unfolded : glyphs->folded);
	else if (!indents)
		pen_text(pen, INK_TEXT, "  ");
}

void task_rows_open(struct task_rows *rows)
{
	const struct row *current = list_current(&rows->list);

	if (!current || !rows->at.at[rows->list.cursor].can_open)
		return;
	set_opened(rows, current->key, true);
	list_select(&rows->list, current->key);
}

void task_rows_fold(struct task_rows *rows)
{
	if (!list_current(&rows->list))
		return;
	const struct task_row *row = &rows->at.at[rows->list.cursor];
	const uint64_t key = rows->list.rows.at[row->is_open ? rows->list.cursor : row->parent].key;

	set_opened(rows, key, false);
	list_select(&rows->list, key);
}

void task_rows_toggle_all(struct task_rows *rows)
{
	size_t top = rows->list.cursor;

	rows->all_open = !rows->all_open;
	rows->toggled.len = 0;
	if (rows->all_open || !list_current(&rows->list))
		return;
	while (rows->at.at[top].depth)
		top = rows->at.at[top].parent;
	list_select(&rows->list, rows->list.rows.at[top].key);
}

void task_rows_rewind(struct task_rows *rows)
{
	rows->list.cursor = 0;
	rows->list.chosen = false;
}

void task_rows_free(struct task_rows *rows)
{
	VEC_FREE(rows->at);
	VEC_FREE(rows->toggled);
	row_order_forget(&rows->order);
}
