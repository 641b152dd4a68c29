#include "ui/focus/focus.h"

#include <string.h>

#include "base/text.h"
#include "ui/ui.h"

enum {
	STEPS_MAX = 8
};

struct focus_step *focus_current(const struct ui *ui)
{
	return &ui->steps.at[ui->steps.len - 1];
}

const char *focus_label(const struct ui *ui, size_t step)
{
	return step + 1 < ui->steps.len ? ui->steps.at[step + 1].label : NULL;
}

static void open_views(struct ui *ui)
{
	for (enum view_id id = 0; id < VIEWS; id++)
		ui->states[id] = alloc_array(1, ui_view(id)->state_size);
}

/* Whatever a view keeps going for its focus, such as a trace, ends with that. */
static void rest_views(struct ui *ui)
{
	for (enum view_id id = 0; id < VIEWS; id++)
		if (ui_view(id)->rest)
			ui_view(id)->rest(ui, ui->states[id]);
}

void focus_begin(struct ui *ui)
{
	ui->main.host = *ui->host;
	ui->run = &ui->main;
	*VEC_PUSH(ui->steps) = (struct focus_step){ .base = &ui->main };
	open_views(ui);
}

static void drop_step(struct ui *ui)
{
	const struct focus_step *step = focus_current(ui);

	ui_turn_to_run(ui, &ui->main);
	for (enum view_id id = 0; id < VIEWS; id++) {
		ui_clear_view(ui, id);
		free(ui->states[id]);
	}
	for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++)
		run_close_side(step->sides[kind]);
	if (--ui->steps.len)
		memcpy(ui->states, focus_current(ui)->states, sizeof(ui->states));
}

void focus_end(struct ui *ui)
{
	while (ui->steps.len)
		drop_step(ui);
	VEC_FREE(ui->steps);
	model_free(&ui->main.frozen);
	model_free(&ui->main.baseline);
}

/* A process is the same one whatever it comes to be called, and wherever it is moved. */
static void narrow_tasks(struct task_match *match, const struct task_match *by)
{
	if (by->pid && !by->descendants)
		*match = (struct task_match){ 0 };
	if (by->pid) {
		match->pid = by->pid;
		match->birth_ns = by->birth_ns;
		match->descendants = by->descendants;
	}
	if (*by->command)
		TEXT_COPY(match->command, by->command);
	if (*by->cgroup)
		TEXT_COPY(match->cgroup, by->cgroup);
}

static bool is_same(const struct focus *a, const struct focus *b)
{
	return a->window == b->window && a->tasks.pid == b->tasks.pid &&
	       a->tasks.descendants == b->tasks.descendants &&
	       text_equal(a->tasks.command, b->tasks.command) &&
	       text_equal(a->tasks.cgroup, b->tasks.cgroup);
}

/* Probes are not set a second time, and only the main run hears of control windows. */
static void spell_window(struct focus_step *step, const struct window_row *row)
{
	const bool is_syscall = row->kind == WINDOW_SYSCALL;

	TEXT_COPY(step->window, row->name);
	if (!row->per_thread || (!is_syscall && row->kind != WINDOW_REGION) || *row->name == '(')
		return;
	TEXT_COPY(step->window_spec, is_syscall ? "syscall:" : "region:");
	/* A name with a comma would read as a list. */
	for (const char *at = row->name; *at; at++)
		TEXT_APPEND(step->window_spec, "%s%c", strchr("*?[\\", *at) ? "\\" : "",
			    *at == ',' ? '?' : *at);
}

/* Returns false if the run that is shown has no such window. */
static bool take_window(struct focus_step *step, struct ui_run *run, size_t window)
{
	const struct model *model = run_hold(run);
	const bool exists = window <= model->windows.rows.len;

	if (exists)
		spell_window(step, &model->windows.rows.at[window - 1]);
	run_release(run);
	step->focus.window = window;
	step->base = run;
	return exists;
}

void focus_enter(struct ui *ui, const struct focus *by, const char *label)
{
	struct focus_step *from = focus_current(ui);
	struct focus_step step = { .focus.tasks = from->focus.tasks,
				   .base = &ui->main,
				   .origin = ui->view };

	narrow_tasks(&step.focus.tasks, &by->tasks);
	if (by->window && !take_window(&step, ui->run, by->window))
		return;
	if (is_same(&step.focus, &from->focus) && step.base == from->base) {
		ui_notify(ui, INK_TEXT, "That is what is in focus. Esc goes back.");
		return;
	}
	if (ui->steps.len > STEPS_MAX) {
		ui_notify(ui, INK_WARNING, "A focus can have %d steps. Esc goes back.", STEPS_MAX);
		return;
	}
	TEXT_COPY(step.label, label);
	rest_views(ui);
	memcpy(from->states, ui->states, sizeof(ui->states));
	from->view = ui->view;
	from->previous_view = ui->previous_view;
	*VEC_PUSH(ui->steps) = step;
	open_views(ui);
	/* A group opens into its members, a window into its instances, and a process into its
	 * counts. */
	if (by->tasks.pid && !by->tasks.descendants)
		ui->view = VIEW_EVENTS;
	ui->previous_view = ui->view;
}

bool focus_leave(struct ui *ui)
{
	if (ui->steps.len == 1)
		return false;
	rest_views(ui);
	drop_step(ui);
	ui->view = focus_current(ui)->view;
	ui->previous_view = focus_current(ui)->previous_view;
	return true;
}
