#include "model/task/task_groups.h"

#include <string.h>

#include "base/intern.h"
#include "base/text.h"

enum {
	ROOT = 0,
	/* A recording can claim any ancestry. Deeper than this, a process starts again at the top.
	 */
	DEPTH_MOST = 64,
};

/* What is needed while the groups are made. Process i in the order of the query is at i + 1. */
struct builder {
	struct task_groups *groups;
	const struct model *model;
	uint32_t processes;
	struct intern keys;  /* of the groups that follow the processes, in their order */
	uint32_t *ancestors; /* by position: the nearest that is listed, or ROOT */
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !text_equal(*names, name))
		names++;
	return *names;
}

static bool is_build_tool(const char *command)
{
	static const char *const tools[] = { "make",  "gmake", "bmake", "ninja", "samu",
					     "cmake", "meson", "scons", "cargo", NULL };

	return is_among(command, tools);
}

static struct process details_of(const struct model *model, const struct task_entry *task)
{
	struct process details;

	processes_find(model, task->pid, task->process_birth_ns, &details);
	return details;
}

/* A shell that was given no script and no command. */
static bool is_interactive_shell(const struct model *model, const struct task_entry *task)
{
	static const char *const shells[] = { "sh",  "bash", "dash", "ash", "zsh",
					      "ksh", "fish", "tcsh", NULL };

	if (!is_among(task->name, shells))
		return false;
	const char *line = details_of(model, task).command_line;

	for (const char *space = line; (space = strchr(space, ' ')); space++)
		if (space[1] != '-')
			return false;
	return *line;
}

/* The position of that process, or ROOT if it is not listed. The query sorts them by pid. */
static uint32_t find_process(const struct builder *builder, int32_t pid, uint64_t birth_ns)
{
	const struct task_group *all = builder->groups->all.at;
	uint32_t low = 1, high = builder->processes + 1;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (all[middle].process->pid <= pid)
			low = middle + 1;
		else
			high = middle;
	}
	while (--low && all[low].process->pid == pid)
		if (task_births_agree(all[low].process->process_birth_ns, birth_ns))
			return low;
	return ROOT;
}

/* A process that lives is never put below one that has exited, where it would be folded away. */
static uint32_t find_ancestor(const struct builder *builder, const struct task_entry *task)
{
	struct process step = details_of(builder->model, task);

	for (size_t depth = 0; step.parent > 0 && depth < DEPTH_MOST; depth++) {
		const uint32_t found = find_process(builder, step.parent, step.parent_birth_ns);

		if (found && (task->exited || !builder->groups->all.at[found].process->exited))
			return found;
		if (!processes_find(builder->model, step.parent, step.parent_birth_ns, &step))
			break;
	}
	return ROOT;
}

static void find_ancestors(struct builder *builder)
{
	uint32_t *ancestors = alloc_array(builder->processes + 1, sizeof(*ancestors));

	for (uint32_t at = 1; at <= builder->processes; at++)
		ancestors[at] = find_ancestor(builder, builder->groups->all.at[at].process);
	for (uint32_t at = 1; at <= builder->processes; at++) {
		uint32_t above = ancestors[at];

		for (size_t depth = 0; above && depth < DEPTH_MOST; depth++)
			above = ancestors[above];
		if (above)
			ancestors[at] = ROOT;
	}
	builder->ancestors = ancestors;
}

/* Everything descends from init, and most from a login, so their sums would say nothing. */
static void cut_at_sessions(struct builder *builder)
{
	bool *is_cut = alloc_array(builder->processes + 1, sizeof(*is_cut));

	for (uint32_t at = 1; at <= builder->processes; at++) {
		const struct task_entry *task = builder->groups->all.at[at].process;

		if (task->pid == 1 || (!task->exited && is_interactive_shell(builder->model, task)))
			for (uint32_t above = at; above; above = builder->ancestors[above])
				is_cut[above] = true;
	}
	for (uint32_t at = 1; at <= builder->processes; at++)
		if (is_cut[builder->ancestors[at]])
			builder->ancestors[at] = ROOT;
	free(is_cut);
}

/* The outermost build tool above the process, or ROOT. */
static uint32_t find_build(const struct builder *builder, uint32_t at, const bool *builds)
{
	uint32_t build = ROOT;

	while ((at = builder->ancestors[at]))
		if (builds[at])
			build = at;
	return build;
}

static uint32_t named_group(struct builder *builder, uint32_t parent, enum task_group_kind kind,
			    const char *name)
{
	const uint64_t key = text_hash(builder->groups->all.at[parent].key ^ kind, name);
	const uint32_t position =
		1 + builder->processes + intern_add(&builder->keys, &key, sizeof(key));

	if (position == builder->groups->all.len)
		*VEC_PUSH(builder->groups->all) =
			(struct task_group){ key, name, .kind = kind, .parent = parent };
	return position;
}

static uint32_t choose_parent(struct builder *builder, enum task_grouping grouping, uint32_t at,
			      const bool *builds)
{
	const struct task_entry *task = builder->groups->all.at[at].process;
	uint32_t above = ROOT;

	if (grouping == GROUP_BY_PARENT)
		above = builder->ancestors[at];
	else if (grouping == GROUP_BY_CGROUP)
		above = named_group(builder, ROOT, GROUP_CGROUP,
				    details_of(builder->model, task).cgroup);
	else if (builds)
		above = find_build(builder, at, builds);
	if (!task->exited && (grouping == GROUP_BY_PARENT || grouping == GROUP_BY_NOTHING ||
			      (builds && builds[at] && !above)))
		return above;
	return named_group(builder, above, GROUP_COMMAND, task->name);
}

/* By position, whether the process is a build tool. NULL if none is. */
static bool *mark_builds(const struct builder *builder)
{
	bool *builds = NULL;

	for (uint32_t at = 1; at <= builder->processes; at++) {
		if (!is_build_tool(builder->groups->all.at[at].name))
			continue;
		builds = builds ?: alloc_array(builder->processes + 1, sizeof(*builds));
		builds[at] = true;
	}
	return builds;
}

static void link_groups(struct task_groups *groups)
{
	struct task_group *all = groups->all.at;

	for (uint32_t at = (uint32_t)groups->all.len - 1; at; at--) {
		const struct task_entry *task = all[at].process;

		all[at].next = all[all[at].parent].first_child;
		all[all[at].parent].first_child = at;
		for (uint32_t above = at; task && above;) {
			above = all[above].parent;
			all[above].processes++;
			all[above].live += !task->exited;
			all[above].threads += task->live;
		}
	}
}

struct task_group task_group_of(const struct task_entry *task)
{
	return (struct task_group){ .key = task->key,
				    .name = task->name,
				    .process = task,
				    .kind = GROUP_PROCESS,
				    .processes = 1,
				    .live = !task->exited,
				    .threads = task->live };
}

static bool started_after_span(const struct task_query *query, const struct task_entry *task)
{
	const struct model *model = query->difference.model;
	const enum span span = query->request.span;
	const uint64_t to_ns = model->spans[span].to_ns;
	struct process details;

	if (!to_ns || model->ended)
		return false;
	if (!processes_find(model, task->pid, task->process_birth_ns, &details))
		return task->counts && task->counts->is_pending[span];
	return details.start_ns > 0 && (uint64_t)details.start_ns > to_ns;
}

/*
 * The engine tells of processes between readings too, but a group's size must go with its figures.
 * Only /proc knows that some processes have exited, so the query's filter lets those pass.
 */
static bool is_of_span(const struct task_query *query, const struct task_entry *task)
{
	const enum span span = query->request.span;

	if (query->source != TASKS_FROM_ENGINE)
		return !task->exited || span == SPAN_RUN;
	if (task->counts &&
	    !task_count_is_zero(&query->difference.model->task_counts, task->counts, span))
		return true;
	if (started_after_span(query, task))
		return false;
	return !task->exited || span == SPAN_RUN ||
	       (task->counts && task->counts->exited &&
		task_query_outlived_span(query, task->counts));
}

static struct task_groups make_groups(const struct model *model, enum task_grouping grouping,
				      enum span span, const struct model *baseline)
{
	const struct task_request request = { TASKS_OF_FOCUS, TASKS_TREE,
					      span == SPAN_RUN ? TASKS_ALL : TASKS_ACTIVE_OR_ALIVE,
					      span, span == SPAN_RUN ? baseline : NULL };
	struct task_groups groups = { .query = task_query_make(model, request) };
	struct builder builder = { .groups = &groups, .model = model };

	*VEC_PUSH(groups.all) = (struct task_group){ .name = "", .kind = GROUP_ROOT };
	VEC_EACH(task, groups.query.entries)
		if (!task->is_thread && is_of_span(&groups.query, task))
			*VEC_PUSH(groups.all) = task_group_of(task);
	builder.processes = (uint32_t)groups.all.len - 1;
	bool *builds = grouping == GROUP_BY_BUILD ? mark_builds(&builder) : NULL;

	if (builds || grouping == GROUP_BY_PARENT)
		find_ancestors(&builder);
	if (grouping == GROUP_BY_PARENT)
		cut_at_sessions(&builder);
	for (uint32_t at = 1; at <= builder.processes; at++) {
		const uint32_t parent = choose_parent(&builder, grouping, at, builds);

		groups.all.at[at].parent = parent;
	}
	link_groups(&groups);
	free(builds);
	free(builder.ancestors);
	intern_free(&builder.keys);
	return groups;
}

struct task_groups task_groups_make(const struct model *model, enum task_grouping grouping,
				    enum span span, const struct model *baseline)
{
	struct task_groups groups = make_groups(model, grouping, span, baseline);

	if (span == SPAN_RUN || groups.all.len > 1 || !task_match_is_set(&model->focus.tasks))
		return groups;
	task_groups_free(&groups);
	groups = make_groups(model, grouping, SPAN_RUN, baseline);
	groups.all_exited = groups.all.len > 1;
	return groups;
}

void task_groups_free(struct task_groups *groups)
{
	task_query_free(&groups->query);
	VEC_FREE(groups->all);
}

const struct task_group *task_group_first(const struct task_groups *groups,
					  const struct task_group *parent)
{
	return parent->first_child ? &groups->all.at[parent->first_child] : NULL;
}

const struct task_group *task_group_next(const struct task_groups *groups,
					 const struct task_group *group)
{
	return group->next ? &groups->all.at[group->next] : NULL;
}

const struct task_group *task_group_sole(const struct task_groups *groups,
					 const struct task_group *group)
{
	const struct task_group *first = task_group_first(groups, group);

	return group->kind == GROUP_COMMAND && !first->next ? first : group;
}

struct task_label task_group_label(const struct task_group *group)
{
	struct task_label label;

	text_copy(label.text, sizeof(label.text) - sizeof(" x4294967295"), group->name);
	if (group->kind == GROUP_COMMAND && group->processes > 1)
		TEXT_APPEND(label.text, " x%u", group->processes);
	else if (group->kind == GROUP_PROCESS && group->processes > 1)
		TEXT_APPEND(label.text, " +%u", group->processes - 1);
	return label;
}

struct task_match task_group_match(const struct task_groups *groups, const struct task_group *group)
{
	struct task_match match = { 0 };

	if (group->kind == GROUP_COMMAND) {
		TEXT_COPY(match.command, group->name);
		group = &groups->all.at[group->parent];
	}
	if (group->kind == GROUP_PROCESS) {
		match.pid = group->process->pid;
		match.birth_ns = group->process->process_birth_ns;
		match.descendants = group->first_child;
	} else if (strlen(group->name) < sizeof(match.cgroup)) {
		TEXT_COPY(match.cgroup, group->name);
	}
	return match;
}
