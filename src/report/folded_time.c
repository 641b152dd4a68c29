/*
 * --format folded with --weight wall or off-cpu: a line for each stack, with its time. The root is
 * a name of threads, or the window in selection, and the leaf is the state.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/time/wait_text.h"
#include "report/folded_stacks.h"

/* The running time of a root, and the samples that share it. */
struct root {
	char name[WINDOW_NAME_SIZE + 64]; /* untrusted */
	uint64_t running_ns, shared_ns;
	uint64_t period, shared_period;
};

struct folded_time {
	struct folded_stacks stacks;
	struct intern owners;
	VEC(struct root) roots; /* by the number of the key in `owners` */
	size_t clock; /* plus one: the first sampled event in selection that passes with running
			 time */
};

/* As in struct folded_stack. */
struct owner {
	char key[16];
};

static struct owner owner_of_threads(const char *name)
{
	struct owner owner = { "" };

	TEXT_COPY(owner.key, name);
	return owner;
}

/* The rows in selection all have one name, but may be of several kinds. */
static struct owner owner_of_row(enum window_kind kind)
{
	return (struct owner){ { (char)kind } };
}

static struct root *find_root(struct folded_time *folded, const char *owner)
{
	const uint32_t number = intern_add(&folded->owners, owner, sizeof(struct owner));

	return number < folded->roots.len ? &folded->roots.at[number] : VEC_PUSH(folded->roots);
}

static bool is_named(const char *text, const char *name)
{
	return text_starts_with(text, name) && strcspn(text, ":/,") == strlen(name);
}

/* The name may have a PMU, terms and modifiers, as in cpu_core/cycles/u and cycles/freq=99/. */
static bool follows_running_time(const char *event)
{
	static const char *const clocks[] = { "cpu-clock", "task-clock", "cycles", "cpu-cycles",
					      "ref-cycles" };
	const char *slash = strchr(event, '/');

	for (size_t i = 0; i < ARRAY_LEN(clocks); i++)
		if (is_named(event, clocks[i]) || (slash && is_named(slash + 1, clocks[i])))
			return true;
	return false;
}

/* A sample whose stack finds no room still counts in its root, which then keeps that share. */
static void add_sample(struct report *report, const struct record_sample *sample,
		       struct owner owner)
{
	struct folded_time *folded = report->state;
	uint32_t number;

	if (folded->roots.len > TIME_NAMES_MAX &&
	    !intern_find(&folded->owners, &owner, sizeof(owner), &number))
		return;
	find_root(folded, owner.key)->period += sample->period;
	folded_stacks_add(&folded->stacks, owner.key,
			  frames_stack(&report->model->frames, sample->stack), sample->period);
}

static void add_to_rows(struct report *report, const struct record_sample *sample)
{
	const struct profile *profile = &report->model->profile;
	bool added[WINDOW_KINDS_MAX] = { false };

	for (const struct profile_scope *scope = profile_scope(profile, sample->scope); scope;
	     scope = profile_scope(profile, scope->parent)) {
		if (added[scope->kind] ||
		    !text_matches_safe(intern_key(&profile->names, scope->name),
				       report->selection->window))
			continue;
		added[scope->kind] = true;
		add_sample(report, sample, owner_of_row(scope->kind));
	}
}

static void take(struct report *report, const struct record *record)
{
	const struct record_sample *sample = report_sample(report, record);
	const struct model *model = report->model;
	struct folded_time *folded = report->state;
	const size_t events = report->picked.len;

	if (record->type == RECORD_SAMPLING && !folded->clock && events &&
	    report->picked.at[events - 1] &&
	    follows_running_time(model->profile.events.at[events - 1].name))
		folded->clock = events;
	if (!sample || report->weight != WEIGHT_WALL || sample->event + 1 != folded->clock ||
	    !time_table_is_on(&model->time) || record->time_ns < model->time.since_ns)
		return;
	if (report->selection->window)
		add_to_rows(report, sample);
	else
		add_sample(report, sample, owner_of_threads(sample->comm));
}

/* `cause` may be NULL. */
static void write_line(struct report *report, const char *root, struct frame_numbers frames,
		       enum time_part part, const char *cause, uint64_t ns)
{
	buffer *to = &report->buffer;

	if (!ns)
		return;
	folded_put_root(to, root);
	folded_put_frames(to, report->model, frames);
	buffer_printf(to, ";[%s%s", time_part_name(part), cause ? ": " : "");
	buffer_put_safe(to, cause ? cause : "", ";");
	buffer_put(to, "]");
	folded_end_line(report, ns);
}

static void write_part(struct report *report, const char *root, enum time_part part, uint64_t ns)
{
	write_line(report, root, (struct frame_numbers){ NULL, 0 }, part, NULL, ns);
}

/* Rows that differ only in their culprit are one line. */
static int order_stacks(const void *first, const void *second)
{
	const struct wait *a = first, *b = second;
	const uintptr_t keys[][2] = { { a->part, b->part },
				      { a->unexplained, b->unexplained },
				      { a->cause, b->cause },
				      { (uintptr_t)a->site, (uintptr_t)b->site } };

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

static void write_waits(struct report *report, const char *root, wait_list *rows)
{
	const struct model *model = report->model;
	uint64_t ns = 0;

	VEC_SORT(*rows, order_stacks);
	VEC_EACH(row, *rows) {
		ns += row->ns;
		if (row + 1 < rows->at + rows->len && !order_stacks(row, row + 1))
			continue;
		write_line(report, root,
			   row->site ? site_stack(&model->why, row->site)
				     : (struct frame_numbers){ NULL, 0 },
			   row->part, row->unexplained ? "unlisted" : wait_text_cause(model, row),
			   ns);
		ns = 0;
	}
}

/* Writes all but the running time, which it leaves with its root. Frees the split. */
static void write_split(struct report *report, struct owner owner, const char *name,
			struct time_split split)
{
	if (split.rows.len) {
		write_waits(report, name, &split.rows);
	} else {
		write_part(report, name, PART_RUNNABLE, split.parts[PART_RUNNABLE]);
		write_part(report, name, PART_BLOCKED, split.parts[PART_BLOCKED]);
	}
	if (report->weight == WEIGHT_WALL && split.total_ns) {
		struct root *root = find_root(report->state, owner.key);

		TEXT_COPY(root->name, name);
		root->running_ns += split.parts[PART_RUNNING];
		write_part(report, name, PART_OTHER, split.parts[PART_OTHER]);
	}
	time_split_free(&split);
}

/* It is the running total that is rounded, so that the shares add up exactly. */
static uint64_t take_share(struct root *root, uint64_t period)
{
	const uint64_t before_ns = root->shared_ns;

	if (!period)
		return 0;
	root->shared_period += period;
	const long double ns = (long double)root->running_ns * (long double)root->shared_period /
			       (long double)root->period;

	root->shared_ns = root->shared_period == root->period || ns >= (long double)root->running_ns
				  ? root->running_ns
				  : (uint64_t)ns;
	return root->shared_ns - before_ns;
}

static void write_running(struct report *report)
{
	struct folded_time *folded = report->state;

	for (uint32_t number = 0; number < folded->stacks.periods.len; number++) {
		struct folded_stack stack;
		const struct frame_numbers frames =
			folded_stacks_get(&folded->stacks, number, &stack);
		struct root *root = find_root(folded, stack.owner);

		write_line(report, root->name, frames, PART_RUNNING, NULL,
			   take_share(root, folded->stacks.periods.at[number]));
	}
	VEC_EACH(root, folded->roots)
		write_part(report, root->name, PART_RUNNING, root->running_ns - root->shared_ns);
}

static bool has_time(const struct window_row *row)
{
	for (size_t part = 0; part < TIME_PARTS; part++)
		if (row->time.parts[part])
			return true;
	return row->time.waits.len || row->time.ongoing.len || row->part_ns[PART_RUNNING].count;
}

static int write_rows(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	VEC(const struct window_row *) rows = { 0 };

	VEC_EACH(row, model->windows.rows)
		if (text_matches_safe(row->name, report->selection->window) && has_time(row))
			*VEC_PUSH(rows) = row;
	if (!rows.len) {
		error_describe(error, "'%s' does not say where the time of '%s' went", report->name,
			       report->selection->window);
		error_advise(error, "Leave out --window for the whole run. %s", model->time.note);
		return -ENODATA;
	}
	VEC_EACH(at, rows) {
		const struct window_row *row = *at;
		char name[sizeof(((struct root *)NULL)->name)];

		TEXT_COPY(name, row->name);
		if (rows.len > 1)
			TEXT_APPEND(name, " (%s)", names_window_kind(&model->names, row->kind));
		write_split(report, owner_of_row(row->kind), name, time_split_of_row(model, row));
	}
	VEC_FREE(rows);
	return 0;
}

/* The lines have no place for these. */
static void note_doubts(struct report *report)
{
	const struct model *model = report->model;
	const struct folded_time *folded = report->state;

	if (model->time.since_ns)
		report_warn(report, "time was measured only from %s into the run",
			    number_duration(model->time.since_ns).text);
	if (*model->time.note)
		report_warn(report, "%s", model->time.note);
	if (report->weight != WEIGHT_WALL || !model->profile.events.len)
		return;
	size_t event = folded->clock ? folded->clock - 1 : 0;

	while (!report->picked.at[event])
		event++;
	const struct sampled_event *sampled = &model->profile.events.at[event];

	if (!folded->clock)
		report_warn(
			report,
			"running time has no stacks, since the samples are of %s and not of a clock",
			sampled->name);
	else if (strchr(sampled->name, ':') || *model->profile.note)
		report_warn(report, "all running time is shared out by samples of %s%s%s",
			    sampled->name, *model->profile.note ? "; " : "", model->profile.note);
}

static int finish(struct report *report, struct error *error)
{
	const struct model *model = report->model;
	int code = 0;

	if (!time_table_is_on(&model->time)) {
		error_describe(error, "'%s' does not say where the time went", report->name);
		error_advise(error, "%s",
			     *model->time.note ? model->time.note
					       : "Record with evtop record --why -g.");
		return -ENODATA;
	}
	if (report->selection->window)
		code = write_rows(report, error);
	else
		VEC_EACH(group, model->time.groups)
			write_split(report, owner_of_threads(group->name), group->name,
				    time_split_of_group(model, NULL, group));
	if (code)
		return code;
	write_running(report);
	note_doubts(report);
	return 0;
}

static void forget(void *state)
{
	struct folded_time *folded = state;

	folded_stacks_free(&folded->stacks);
	intern_free(&folded->owners);
	VEC_FREE(folded->roots);
}

const struct report_format report_folded_time = {
	.name = "folded",
	.state_size = sizeof(struct folded_time),
	.take = take,
	.finish = finish,
	.free = forget,
};
