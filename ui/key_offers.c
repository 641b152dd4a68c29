/* Which keys would do something now. The key bar and Help show no others. */
#include "ui/focus/focus.h"
#include "ui/ui.h"

static bool has_rows(const struct ui *ui, enum view_id view)
{
	return ui_view(view)->list(ui->states[view])->rows.len;
}

static bool can_go_back(const struct ui *ui, enum view_id view)
{
	const struct list *list = ui_view(view)->list(ui->states[view]);

	return view != VIEW_EVENTS || focus_label(ui, 0) || *list->search || *list->filter;
}

static bool suits_run(const struct ui *ui, enum view_id view, int action)
{
	const bool running = !ui_is_replay(ui) && !ui->ended;

	switch (action) {
	case ACTION_ADD:
	case ACTION_REMOVE:
	case ACTION_GATE:
	case ACTION_SLOWER:
	case ACTION_FASTER:
	case ACTION_PAUSE:
		return running || (action == ACTION_PAUSE && ui->paused);
	case ACTION_SPLIT:
		return running ? ui->host->has_bpf : ui->has_splits;
	case VIEW_SYSCALLS:
		return running && ui->host->has_bpf;
	case VIEW_WHY:
		return running || ui->why_asked;
	case VIEW_FUNCTIONS:
		return running || ui->sampled;
	case VIEW_TRACE:
	case VIEW_BROWSE:
	case VIEW_SPLITS:
	case VIEW_OUTPUT:
		return ui_has_view(ui, (enum view_id)action);
	case ACTION_UNRESET:
		return ui->reset;
	case ACTION_BACK:
		return can_go_back(ui, view);
	case ACTION_ENTER: /* in an empty Why or Windows, it starts the counting */
		return has_rows(ui, view) ||
		       ((view == VIEW_WHY || view == VIEW_WINDOWS) && running);
	case ACTION_COUNTS:
		return has_rows(ui, view) || ui->why_asked;
	case ACTION_FILTER:
		return has_rows(ui, view) || *ui_view(view)->list(ui->states[view])->filter;
	case ACTION_SEARCH:
	case ACTION_SEARCH_NEXT:
	case ACTION_SEARCH_PREVIOUS:
	case ACTION_SORT_LEFT:
	case ACTION_SORT_RIGHT:
	case ACTION_INVERT:
		return has_rows(ui, view);
	default:
		return true;
	}
}

bool ui_offers(const struct ui *ui, enum view_id view, const struct binding *binding)
{
	const struct view *shown = ui_view(view);
	const bool replaying = ui_is_replay(ui);

	if (ui->last_view.lacks_run && view != VIEW_HELP &&
	    (binding->views & IN_ALL_VIEWS) != IN_ALL_VIEWS && binding->action != ACTION_BACK)
		return false;
	return binding->action != (int)view &&
	       binding_for_key(binding->keys[0], view, replaying) == binding &&
	       !(replaying && binding->views & ONLY_LIVE) && suits_run(ui, view, binding->action) &&
	       (!shown->offers || shown->offers(ui->states[view], binding->action));
}

bool ui_uses_gate(const struct ui *ui, const struct model *live)
{
	return !live->ended && (ui->gate_used || live->run.controlled || live->gate.depth);
}
