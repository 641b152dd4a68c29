/* What the keys do, unless the view has a meaning of its own for them. */
#include <limits.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/replay.h"
#include "ui/terminal.h"
#include "ui/ui.h"
#include "ui/widgets/table.h"

enum {
	SIDEWAYS_STEP = 16
};

bool ui_is_live(struct ui *ui, const char *wanted)
{
	if (ui_is_replay(ui))
		ui_notify(ui, INK_WARNING, "This is a recording: only a live run can %s.", wanted);
	else if (ui->ended)
		ui_notify(ui, INK_WARNING, "The run has ended: nothing is counted any more.");
	return !ui_is_replay(ui) && !ui->ended;
}

const struct model_event *ui_choose_event(struct ui *ui, const struct model *model, int step)
{
	const size_t count = model->events.len, stride = step < 0 ? count - 1 : 1;
	size_t id = ui->event + (step ? stride : 0);

	for (size_t tried = 0; tried < count; tried++, id += stride) {
		const struct model_event *event = &model->events.at[id % count];

		if (model_is_listed(event)) {
			ui->event = id % count;
			ui->topic = event->info;
			return event;
		}
	}
	return NULL;
}

void ui_show(struct ui *ui, enum view_id view)
{
	if (!ui_has_view(ui, view) && view == VIEW_SPLITS) {
		ui_notify(
			ui, INK_WARNING, "%s",
			ui_is_replay(ui)
				? "Nothing was split up to here."
				: "Nothing is split yet; b splits the selected event or syscall.");
	} else if (!ui_has_view(ui, view) && ui_is_replay(ui)) {
		ui_is_live(ui, view == VIEW_TRACE    ? "trace each hit"
			       : view == VIEW_BROWSE ? "browse its machine's events"
						     : "show the command's output");
	} else if (!ui_has_view(ui, view)) {
		ui_notify(ui, INK_WARNING, "No command's output is being kept.");
	} else if (view != ui->view) {
		if (ui->view == VIEW_TASKS && view != VIEW_HELP)
			ui_list(ui)->search[0] = '\0';
		ui->previous_view = ui->view;
		ui->view = view;
		if (view == VIEW_FUNCTIONS && ui->previous_view != VIEW_HELP)
			ui->window[0] = '\0';
	} else if (view == VIEW_HELP || view == VIEW_OUTPUT || view == VIEW_WHY ||
		   view == VIEW_FUNCTIONS) {
		ui->view = ui->previous_view;
	}
}

/* The main run gathers its own causes, so that a recording and the export have them. */
void ui_start_side(struct ui *ui, enum side_kind kind)
{
	struct focus_step *step = focus_current(ui);
	struct error error = { 0 };

	if (kind == SIDE_REGIONS) {
		step->wants_regions |= ui_is_live(ui, "watch for regions");
		return;
	}
	step->wants_why = true;
	if (view_source_choose(ui, VIEW_WHY).run != &ui->main || ui->why_asked || ui->ended ||
	    ui_is_replay(ui))
		return;
	if (ui->host->ask_why(ui->host->context, &error))
		ui_complain(ui, &error);
	else
		ui->why_asked = true;
	step->wants_why = ui->why_asked;
}

/* Coming to Why with Tab starts nothing, so there its key starts it rather than go back. */
static void show_why(struct ui *ui)
{
	const bool was_idle = ui->view == VIEW_WHY && !focus_current(ui)->wants_why &&
			      !ui->why_asked && !ui->ended && !ui_is_replay(ui);

	ui_start_side(ui, SIDE_WHY);
	if (!was_idle)
		ui_show(ui, VIEW_WHY);
}

static void cycle_views(struct ui *ui, unsigned step)
{
	enum view_id view = ui->view;

	do
		view = (view + step) % VIEWS;
	while (view == VIEW_HELP || view == VIEW_SYSCALLS || !ui_has_view(ui, view) ||
	       (view == VIEW_FUNCTIONS && !ui->sampled));
	ui_show(ui, view);
}

/* Inside a focus, Esc leads out of what was opened on top of a view, and then out of the focus. */
static void go_back(struct ui *ui, struct list *list)
{
	const bool is_on_top = ui->view == VIEW_HELP || ui->view == VIEW_SPLITS;

	if (*list->search || *list->filter) {
		list->search[0] = list->filter[0] = '\0';
	} else if (ui->warnings_dismissed < ui->warnings) {
		ui->warnings_dismissed = ui->warnings;
	} else if ((is_on_top || !focus_leave(ui)) && ui->view != VIEW_EVENTS) {
		ui->view = ui->previous_view;
		ui->previous_view = VIEW_EVENTS;
	}
}

static void toggle_pause(struct ui *ui)
{
	ui->paused = !ui->paused;
	run_set_frozen(&ui->main, ui->paused);
	VEC_EACH(step, ui->steps)
		for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++)
			if (step->sides[kind])
				run_set_frozen(step->sides[kind], ui->paused);
}

static void change_refresh(struct ui *ui, bool longer)
{
	static const uint64_t steps_ms[] = { 50, 100, 200, 500, 1000, 2000, 5000, 10000, 60000 };

	for (size_t i = 0; i < ARRAY_LEN(steps_ms); i++) {
		const uint64_t ns = steps_ms[longer ? i : ARRAY_LEN(steps_ms) - 1 - i] * NS_PER_MS;

		if (longer ? ns > ui->refresh_ns : ns < ui->refresh_ns) {
			ui->refresh_ns = ns;
			ui->host->set_refresh(ui->host->context, ns);
			return;
		}
	}
}

static void ask(struct ui *ui, enum prompt prompt)
{
	struct list *list = ui_list(ui);

	ui->prompt = prompt;
	ui->typed[0] = '\0';
	if (prompt == PROMPT_SEARCH)
		list->search[0] = '\0';
	else if (prompt == PROMPT_FILTER)
		list->filter[0] = '\0';
}

static void act_on_list(struct list *list, int action)
{
	const long page = MAX(list->area.height - 1, 1);

	switch (action) {
	case ACTION_UP:
	case ACTION_DOWN:
		list_move(list, action == ACTION_UP ? -1 : 1);
		break;
	case ACTION_PAGE_UP:
	case ACTION_PAGE_DOWN:
		list_move(list, action == ACTION_PAGE_UP ? -page : page);
		break;
	case ACTION_FIRST:
	case ACTION_LAST:
		list_move(list, action == ACTION_FIRST ? -INT_MAX / 2 : INT_MAX / 2);
		break;
	case ACTION_LEFT:
		list->shift = MAX(list->shift - SIDEWAYS_STEP, 0);
		break;
	case ACTION_RIGHT:
		list->shift += SIDEWAYS_STEP;
		break;
	case ACTION_SEARCH_NEXT:
	case ACTION_SEARCH_PREVIOUS:
		list->seek = action == ACTION_SEARCH_NEXT ? SEEK_NEXT : SEEK_PREVIOUS;
		break;
	case ACTION_SORT_LEFT:
	case ACTION_SORT_RIGHT:
		table_shift_sort(list, action == ACTION_SORT_LEFT ? -1 : 1, false);
		break;
	case ACTION_INVERT:
		list->inverted = !list->inverted;
		break;
	default:
		break;
	}
}

void ui_act(struct ui *ui, int action)
{
	const struct view *view = ui_view(ui->view);

	if (action >= ACTION_UP && action <= ACTION_LAST)
		ui_keep_selection(ui);
	if (view->act && !run_has_failed(ui->run) && view->act(ui, ui->states[ui->view], action))
		return;
	switch (action) {
	case 0 ... VIEWS - 1:
		if (action == VIEW_WHY)
			show_why(ui);
		else
			ui_show(ui, (enum view_id)action);
		break;
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		cycle_views(ui, action == ACTION_NEXT_VIEW ? 1 : VIEWS - 1);
		break;
	case ACTION_BACK:
		go_back(ui, ui_list(ui));
		break;
	case ACTION_QUIT:
		ui->quit = true;
		break;
	case ACTION_SUSPEND:
		terminal_suspend();
		break;
	case ACTION_REPAINT:
		terminal_repaint();
		break;
	case ACTION_SEARCH:
	case ACTION_FILTER:
		ask(ui, action == ACTION_SEARCH ? PROMPT_SEARCH : PROMPT_FILTER);
		break;
	case ACTION_ADD:
		if (ui_is_live(ui, "add an event"))
			ask(ui, PROMPT_ADD);
		break;
	case ACTION_GATE:
		if (ui_is_live(ui, "move the gate; p pauses the replay"))
			ui->host->toggle_gate(ui->host->context);
		break;
	case ACTION_PAUSE:
		toggle_pause(ui);
		break;
	case ACTION_SLOWER:
	case ACTION_FASTER:
		if (ui_is_live(ui, "change the interval"))
			change_refresh(ui, action == ACTION_SLOWER);
		break;
	case ACTION_RESET:
	case ACTION_UNRESET:
		run_set_reset(ui->run, action == ACTION_RESET);
		ui->replay.reset_ns = ui_is_replay(ui) ? ui->host->playback->position_ns : 0;
		break;
	case ACTION_REMOVE:
		if (ui->view == VIEW_WINDOWS && view_source_stop_regions(ui))
			ui_notify(ui, INK_GOOD, "No longer watching for regions.");
		break;
	case ACTION_GO_TO:
		ask(ui, PROMPT_TIME);
		break;
	case ACTION_PLAY ... ACTION_TO_END:
		replay_act(ui, action);
		break;
	default:
		act_on_list(ui_list(ui), action);
	}
}
