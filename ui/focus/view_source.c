/* Which run each view shows in the present focus, and when side runs start and end. */
#include "base/text.h"
#include "model/task/processes.h"
#include "ui/ui.h"
#include "ui/widgets/amount.h"

#define NOT_NARROWED "not narrowed"
#define BY_NAME "by thread name"

/* What a run has that some view could show. */
struct contents {
	bool time, samples, syscalls, regions, ended;
	size_t events;
};

static struct contents contents_of(const struct ui_run *run)
{
	const struct model *model = run_hold(run);
	struct contents contents = { .time = model->why.asked || model->time.asked,
				     .samples = model->profile.events.len,
				     .ended = model->ended,
				     .events = model->events.len };

	VEC_EACH(row, model->windows.rows) {
		contents.syscalls |= row->kind == WINDOW_SYSCALL;
		contents.regions |= row->kind == WINDOW_REGION && row->per_thread;
	}
	run_release(run);
	return contents;
}

static bool has_tasks(const struct focus_step *step)
{
	return task_match_is_set(&step->focus.tasks);
}

/* A window is of all the tasks of its run, which for a side run are those in focus. */
static struct view_source from_base(const struct focus_step *step, const char *caveat)
{
	struct view_source source = { step->base, SIDE_KINDS, step->focus, caveat };

	if (!step->focus.window)
		return source;
	source.focus.tasks = (struct task_match){ 0 };
	if (has_tasks(step) && !step->base->host.close)
		source.caveat = "all tasks";
	return source;
}

static struct view_source from_side(const struct focus_step *step, enum side_kind kind)
{
	return (struct view_source){ step->sides[kind], kind, .caveat = "" };
}

static struct view_source from_main(const struct ui *ui, const struct focus_step *step)
{
	return (struct view_source){ ui->steps.at->base,
				     SIDE_KINDS,
				     { step->focus.tasks, 0 },
				     step->focus.window ? "all windows" : "" };
}

/* Once the run has ended, a side run is still shown if there is one. */
static bool can_have_side(const struct ui *ui, const struct focus_step *step, enum side_kind kind)
{
	if (step->focus.window && !*step->window_spec)
		return false;
	return step->sides[kind] || (!ui_is_replay(ui) && !ui->ended);
}

/*
 * The main run cannot stop gathering causes, and on a whole machine that is dear. So there it
 * gathers them only if they would be saved.
 */
static bool can_base_tell_why(const struct ui *ui, const struct focus_step *step,
			      const struct contents *base)
{
	if (step->focus.window)
		return base->time || step->base == &ui->main;
	return !has_tasks(step) && (base->time || ui->why_asked || ui->host->is_saved ||
				    ui->main_state.kind <= TARGET_THREADS ||
				    ui->main_state.controlled || ui->main_state.narrowed);
}

static struct view_source choose_for_why(const struct ui *ui, const struct focus_step *step,
					 const struct contents *base)
{
	if (!can_base_tell_why(ui, step, base) && step->wants_why &&
	    can_have_side(ui, step, SIDE_WHY))
		return from_side(step, SIDE_WHY);
	return from_base(step, has_tasks(step) && !step->focus.window && base->time ? BY_NAME : "");
}

static struct view_source choose_for_functions(const struct ui *ui, const struct focus_step *step,
					       const struct contents *base)
{
	const bool by_name = has_tasks(step) && !step->focus.window;

	if ((!base->samples || by_name) && can_have_side(ui, step, SIDE_SAMPLES))
		return from_side(step, SIDE_SAMPLES);
	return from_base(step, by_name && base->samples ? BY_NAME : "");
}

static struct view_source choose_for_syscalls(const struct ui *ui, const struct focus_step *step,
					      const struct contents *base)
{
	const bool is_live = !ui_is_replay(ui) && !ui->ended;
	struct view_source source = from_side(step, SIDE_SYSCALLS);

	if (step->focus.window && step->origin == VIEW_SYSCALLS)
		return from_base(step, "");
	if (!source.run && (!is_live || (base->syscalls && !focus_is_set(&step->focus))))
		return (struct view_source){ step->base, SIDE_KINDS,
					     .caveat = focus_is_set(&step->focus) ? NOT_NARROWED
										  : "" };
	source.caveat = step->focus.window ? "all windows" : "";
	return source;
}

static struct view_source choose_for_windows(const struct ui *ui, const struct focus_step *step,
					     const struct contents *base)
{
	if (step->focus.window)
		return from_base(step, "");
	if ((step->wants_regions || (has_tasks(step) && base->regions)) &&
	    can_have_side(ui, step, SIDE_REGIONS))
		return from_side(step, SIDE_REGIONS);
	return (struct view_source){ step->base, SIDE_KINDS,
				     .caveat = has_tasks(step) ? NOT_NARROWED : "" };
}

static struct view_source choose_for_splits(const struct focus_step *step)
{
	struct ui_run *run = step->splitting ? step->splitting : step->base;

	return (struct view_source){ run, SIDE_KINDS,
				     .caveat = run == step->base && focus_is_set(&step->focus)
						       ? NOT_NARROWED
						       : "" };
}

struct view_source view_source_choose(const struct ui *ui, enum view_id view)
{
	const struct focus_step *step = focus_current(ui);
	const struct contents base = contents_of(step->base);

	switch (view) {
	case VIEW_EVENTS:
		return from_base(step, "");
	case VIEW_WHY:
		return choose_for_why(ui, step, &base);
	case VIEW_FUNCTIONS:
		return choose_for_functions(ui, step, &base);
	case VIEW_SYSCALLS:
		return choose_for_syscalls(ui, step, &base);
	case VIEW_WINDOWS:
		return choose_for_windows(ui, step, &base);
	case VIEW_SPLITS:
		return choose_for_splits(step);
	case VIEW_TASKS:
	case VIEW_TRACE:
	case VIEW_EXPLAIN:
		return from_main(ui, step);
	default:
		return (struct view_source){ ui->steps.at->base, SIDE_KINDS, .caveat = "" };
	}
}

static bool has_exited(const struct model *shown)
{
	const struct task_match *match = &shown->focus.tasks;
	struct process process;

	return match->pid && !match->descendants && !shown->ended &&
	       processes_find(shown, match->pid, match->birth_ns, &process) && process.ended;
}

static const char *shortfall_of_counts(const struct ui *ui, const struct model *shown)
{
	const enum focus_shortfall shortfall = focus_shortfall(shown);

	if (shortfall == FOCUS_EXACT)
		return "";
	if (shortfall == FOCUS_FOLDED)
		return "totals miss the oldest";
	if (ui->gate_used || ui->main_state.controlled || ui->main_state.narrowed)
		return "ignores the gate";
	return shortfall == FOCUS_GROUP_FROM_PROC ? "misses brief tasks" : "from /proc";
}

/* One process is watched by its id, wherever it runs. */
static const char *excess_of_process(const struct ui *ui)
{
	if (!focus_current(ui)->focus.tasks.pid)
		return "";
	return ui->main_state.kind == TARGET_THREADS ? "all its threads"
	       : ui->main_state.kind == TARGET_CPUS  ? "on all CPUs"
						     : "";
}

void view_source_describe(struct ui *ui, const struct view_source *source,
			  const struct model *shown)
{
	const bool is_side = shown->origin_ns;
	const char *text = source->caveat;

	if (!*text && has_exited(shown))
		text = "has exited";
	if (!*text && (ui->view == VIEW_EVENTS || ui->view == VIEW_TASKS))
		text = shortfall_of_counts(ui, shown);
	if (!*text && (is_side || ui->view == VIEW_TRACE))
		text = excess_of_process(ui);
	if (!*text && is_side)
		text = ui->main_state.controlled    ? "ignores the gate"
		       : ui->main_state.narrowed    ? "ignores --in"
		       : shown->ended && !ui->ended ? "has exited"
						    : "";
	TEXT_COPY(ui->coverage, text);
	if (!*text && is_side && !ui->reset)
		TEXT_FORMAT(ui->coverage, "since %s", amount_clock(shown->origin_ns).text);
}

void view_source_start(struct ui *ui, enum side_kind kind)
{
	struct focus_step *step = focus_current(ui);
	struct side_request request = { .kind = kind, .tasks = step->focus.tasks };

	if (kind != SIDE_SYSCALLS)
		TEXT_COPY(request.window, step->window_spec);
	step->sides[kind] = run_open_side(ui, step->base, request);
}

static void stop(struct ui *ui, struct focus_step *step, enum side_kind kind)
{
	if (ui->run == step->sides[kind])
		ui_turn_to_run(ui, &ui->main);
	if (step->splitting == step->sides[kind]) {
		step->splitting = NULL;
		if (step == focus_current(ui))
			ui_clear_view(ui, VIEW_SPLITS);
	}
	step->wants_why &= kind != SIDE_WHY;
	run_close_side(step->sides[kind]);
	step->sides[kind] = NULL;
}

static bool is_in_use(const struct ui *ui, const struct ui_run *run, const struct ui_run *shown)
{
	VEC_EACH(step, ui->steps)
		if (step->base == run)
			return true;
	return run == shown;
}

/* These cost programs the most, and have their answer within seconds. */
static bool ends_unseen(const struct focus_step *step, enum side_kind kind)
{
	const bool is_dear = kind == SIDE_SAMPLES || kind == SIDE_SYSCALLS ||
			     (kind == SIDE_WHY && !focus_is_set(&step->focus));

	return run_has_failed(step->sides[kind]) ||
	       (is_dear && !contents_of(step->sides[kind]).ended);
}

void view_source_tend(struct ui *ui)
{
	const struct ui_run *shown =
		view_source_choose(ui, ui->view == VIEW_HELP ? ui->previous_view : ui->view).run;

	VEC_EACH(step, ui->steps)
		for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++) {
			struct ui_run *run = step->sides[kind];

			if (run && !ui->ended && !is_in_use(ui, run, shown) &&
			    ends_unseen(step, kind))
				stop(ui, step, kind);
			else if (run)
				run_follow_main(run, ui);
		}
}

struct ui_run *view_source_for_splitting(struct ui *ui, size_t event)
{
	struct focus_step *step = focus_current(ui);
	const struct ui_run *side = step->sides[SIDE_SPLITS];

	if (!focus_is_set(&step->focus) || !can_have_side(ui, step, SIDE_SPLITS))
		return step->base;
	/* It has only the events that there were at its start. */
	if (side && contents_of(side).events <= event && !ui->ended)
		stop(ui, step, SIDE_SPLITS);
	if (!step->sides[SIDE_SPLITS])
		view_source_start(ui, SIDE_SPLITS);
	return step->sides[SIDE_SPLITS];
}

bool view_source_stop_regions(struct ui *ui)
{
	struct focus_step *step = focus_current(ui);

	if (!step->sides[SIDE_REGIONS] || !step->wants_regions)
		return false;
	step->wants_regions = false;
	stop(ui, step, SIDE_REGIONS);
	ui_clear_view(ui, VIEW_WINDOWS);
	return true;
}
