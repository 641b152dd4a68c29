/* The Why view has two pages: where the time went, and the causes of counts. */
#include "ui/ui.h"
#include "ui/views/cause_tree.h"
#include "ui/views/time/thread_time.h"

struct why {
	struct thread_time time;
	struct cause_tree counts;
	bool has_time, wants_counts, is_idle;
};

static bool shows_time(const struct why *view)
{
	return view->has_time && !view->wants_counts;
}

static struct list *current_list(void *state)
{
	struct why *view = state;

	return shows_time(view) ? wait_table_list(&view->time.table) : &view->counts.list;
}

static void draw_idle(const struct ui *ui, struct area area)
{
	area_rule(&area, "Where the time goes", "");
	area = area_inset(area);
	area_prose(
		&area, INK_TEXT,
		"Why splits each thread's time into running, waiting for a CPU and being blocked. It names the line of code that waited, and who ended the wait.");
	area_take_line(&area);
	area_prose(
		&area, INK_STRONG,
		ui_is_replay(ui) ? "This recording has none of that up to here."
		: ui->ended      ? "The run ended before that was asked for."
		: focus_label(ui, 0)
			? "Press Enter to start, for what is in focus."
			: "Press Enter to start. It adds a microsecond or two to each context switch; in a focus, only those tasks pay.");
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct why *view = state;
	const bool is_starting = !ui_is_replay(ui) && !ui->ended &&
				 (focus_current(ui)->wants_why || ui->run != &ui->main);

	view->has_time = time_table_is_on(&model->time);
	view->is_idle = !model->why.asked && !model->time.asked && !is_starting;
	if (view->is_idle) {
		current_list(view)->rows.len = 0;
		draw_idle(ui, area);
		return;
	}
	if (shows_time(view)) {
		thread_time_draw(&view->time, model, &ui->baseline, area);
		return;
	}
	if (view->has_time)
		area_rule(&area, "Causes of counts", "c: where the time went");
	else
		thread_time_draw_note(&area, model, area.height / 4);
	cause_tree_draw(ui, &view->counts, model, area);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct why *view = state;

	if (view->is_idle) {
		if (action == ACTION_ENTER)
			ui_start_side(ui, SIDE_WHY);
		return action == ACTION_ENTER;
	}
	if (action != ACTION_COUNTS)
		return shows_time(view) ? thread_time_act(&view->time, action)
					: cause_tree_act(&view->counts, action);
	if (view->has_time)
		view->wants_counts = !view->wants_counts;
	else
		ui_notify(ui, INK_WARNING, "Time is not split here, so there are only counts.");
	return true;
}

static void release(void *state)
{
	struct why *view = state;

	thread_time_free(&view->time);
	cause_tree_free(&view->counts);
}

static const struct term terms[] = {
	{ "running", "on a CPU" },
	{ "runnable", "could run, and had no CPU" },
	{ "blocked", "waited for something: a lock, a disk, a timer" },
	{ "other", "time that a hypervisor or an interrupt took" },
	{ "worker x2", "2 threads of that name, with the sum of their time" },
	{ "WAITS, LONGEST", "how often a thread waited there, and the longest time" },
	{ "woken by", "the thread that ended most of that wait, and where" },
	{ "seen so far", "shares are of the hits whose cause is known by now" },
	{ 0 },
};

const struct view why_view = {
	.name = "Why",
	.state_size = sizeof(struct why),
	.list = current_list,
	.draw = draw,
	.act = act,
	.release = release,
	.terms = terms,
};
