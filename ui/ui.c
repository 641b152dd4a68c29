/* The live view's loop: sleep until something happens, act on it, and draw. */
#include "ui/ui.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "ui/replay.h"
#include "ui/terminal.h"

extern const struct view events_view, tasks_view, windows_view, explain_view, browse_view, why_view,
	output_view, help_view, trace_view, functions_view, splits_view, syscalls_view;

const struct view *ui_view(enum view_id id)
{
	static const struct view *const views[VIEWS] = {
		[VIEW_EVENTS] = &events_view,   [VIEW_TASKS] = &tasks_view,
		[VIEW_WINDOWS] = &windows_view, [VIEW_EXPLAIN] = &explain_view,
		[VIEW_BROWSE] = &browse_view,   [VIEW_OUTPUT] = &output_view,
		[VIEW_HELP] = &help_view,       [VIEW_TRACE] = &trace_view,
		[VIEW_WHY] = &why_view,         [VIEW_FUNCTIONS] = &functions_view,
		[VIEW_SPLITS] = &splits_view,   [VIEW_SYSCALLS] = &syscalls_view,
	};

	return views[id];
}

bool ui_is_replay(const struct ui *ui)
{
	return ui->host->playback != NULL;
}

bool ui_has_view(const struct ui *ui, enum view_id id)
{
	if (id == VIEW_SPLITS)
		return ui->has_splits || focus_current(ui)->splitting || ui->view == VIEW_SPLITS;
	if (id == VIEW_TRACE || id == VIEW_BROWSE)
		return !ui_is_replay(ui);
	return id != VIEW_OUTPUT || ui->host->output_fd >= 0;
}

struct list *ui_list(const struct ui *ui)
{
	return ui_view(ui->view)->list(ui->states[ui->view]);
}

struct list *ui_first_list(void *state)
{
	return state;
}

void ui_notify(struct ui *ui, enum ink ink, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->notice, sizeof(ui->notice), format, arguments);
	va_end(arguments);
	ui->notice_ink = ink;
}

void ui_complain(struct ui *ui, const struct error *error)
{
	ui_notify(ui, INK_ERROR, "%s%s%s", error->cause, *error->remedy ? "; " : "", error->remedy);
}

struct explain_subject ui_subject(struct ui *ui, const struct event_info *info)
{
	struct explain_subject subject = { .info = info,
					   .hooks = ui->hooks,
					   .recorded = ui_is_replay(ui) };

	if (!subject.recorded && explain_may_be_vendor(info) &&
	    ui->host->describe_vendor(info->canonical, &ui->vendor))
		subject.vendor = &ui->vendor;
	if (info->kind != EVENT_TRACEPOINT || subject.recorded)
		return subject;
	ui->hooks_wanted = true;
	TEXT_COPY(ui->format.wanted, info->canonical);
	if (ui->format.known && text_equal(ui->format.loaded, info->canonical))
		subject.format = &ui->format.fields;
	return subject;
}

static bool load_hooks(struct ui *ui)
{
	if (!ui->hooks_wanted || ui->hooks || ui_is_replay(ui))
		return false;
	ui->hooks = ui->host->hooks(ui->host->context);
	return ui->hooks;
}

static bool load_format(struct ui *ui)
{
	struct error error;

	if (text_equal(ui->format.wanted, ui->format.loaded))
		return false;
	tracepoint_format_free(&ui->format.fields);
	TEXT_COPY(ui->format.loaded, ui->format.wanted);
	ui->format.known = !ui->host->tracepoint_format(ui->host->context, ui->format.loaded,
							&ui->format.fields, &error);
	return ui->format.known;
}

/* A split from the command line is what the user came for, so the view turns to it. */
static void notice_splits(struct ui *ui, const struct model *live)
{
	if (ui->has_splits || !live->splits.splits.len)
		return;
	ui->has_splits = true;
	if (!ui->pressed && !live->splits.splits.at->since_ns)
		ui_show(ui, VIEW_SPLITS);
}

void ui_clear_view(struct ui *ui, enum view_id id)
{
	const struct view *view = ui_view(id);

	VEC_FREE(view->list(ui->states[id])->rows);
	if (view->release)
		view->release(ui->states[id]);
	memset(ui->states[id], 0, view->state_size);
}

void ui_turn_to_run(struct ui *ui, struct ui_run *run)
{
	ui->run->event = ui->event;
	ui->run = run;
	ui->event = run->event;
}

static void take_main_state(struct ui *ui)
{
	const struct model *live = ui->host->hold_model(ui->host->context);

	ui->ended = live->ended;
	ui->why_asked |= live->why.asked || live->time.asked;
	notice_splits(ui, live);
	ui->sampled = live->profile.events.len;
	ui->warnings = live->warnings;
	ui->main_state.gate_open = live->gate.open && !live->ended;
	ui->main_state.controlled = live->run.controlled;
	ui->main_state.kind = live->run.kind;
	ui->main_state.narrowed = live->run.narrowed;
	ui->host->release_model(ui->host->context);
}

/* In place of a view whose side run is starting, or has failed to. */
static void draw_without_run(struct ui *ui, const struct ui_run *run, struct area area)
{
	ui_list(ui)->rows.len = 0;
	area_rule(&area, ui_view(ui->view)->name, "");
	area = area_inset(area);
	if (!run) {
		area_prose(&area, INK_DIM, "Starting to count...");
		return;
	}
	char cause[sizeof(run->failure.cause) + 32];

	TEXT_FORMAT(cause, "This cannot be counted: %s.", run->failure.cause);
	area_prose(&area, INK_WARNING, cause);
	area_prose(&area, INK_TEXT, run->failure.remedy);
}

/* The header tells of the main run as it is now, even while the rest is paused. */
static void draw_frame(struct ui *ui, const struct view_source *source, const struct model *live,
		       const struct model *whole)
{
	struct area area = { &ui->theme, 0, 0, LINES, COLS };
	const bool narrows = focus_is_set(&source->focus);
	struct model shown = *whole;

	ui->reset = ui->run->is_reset;
	ui->baseline = ui->run->baseline;
	if (narrows) {
		focus_narrow(&shown, whole, &source->focus);
		focus_narrow(&ui->baseline, &ui->run->baseline, &source->focus);
	}
	ui->totals = difference_make(&shown, &ui->baseline);
	if (ui->run == &ui->main)
		ui_select_added(ui, whole);
	view_source_describe(ui, source, &shown);
	if (ui->run != &ui->main && ui->run->warnings_told < shown.warnings) {
		ui->run->warnings_told = shown.warnings;
		ui_notify(ui, INK_WARNING, "%s", shown.warning);
	}
	if (ui->view != VIEW_HELP) {
		ui->last_view.lacks_run = !source->run || run_has_failed(source->run);
		TEXT_COPY(ui->last_view.coverage, ui->coverage);
	}
	ui_draw_header(ui, live, &area);
	ui_draw_footer(ui, live, &area);
	if (source->run && !run_has_failed(source->run))
		ui_view(ui->view)->draw(ui, ui->states[ui->view], &shown, area);
	else
		draw_without_run(ui, source->run, area);
	difference_free(&ui->totals);
	if (narrows) {
		focus_release(&shown);
		focus_release(&ui->baseline);
	}
	ui->baseline = (struct model){ 0 };
}

/* Draws in memory only. */
static void compose_once(struct ui *ui, const struct view_source *source)
{
	const struct model *live = ui->host->hold_model(ui->host->context);
	const bool shows_live = ui->run == &ui->main && !ui->main.is_frozen;

	attr_set(A_NORMAL, 0, NULL);
	erase();
	ui->buttons.len = 0;
	draw_frame(ui, source, live, shows_live ? live : run_hold(ui->run));
	if (!shows_live)
		run_release(ui->run);
	ui->host->release_model(ui->host->context);
	wnoutrefresh(stdscr);
}

/* Starts the view's side run if it needs one, and says so meanwhile. */
static struct view_source find_source(struct ui *ui)
{
	struct view_source source;

	take_main_state(ui);
	view_source_tend(ui);
	source = view_source_choose(ui, ui->view);
	if (!source.run) {
		ui_turn_to_run(ui, &ui->main);
		compose_once(ui, &source);
		doupdate();
		ui_clear_view(ui, ui->view);
		view_source_start(ui, source.side);
		source = view_source_choose(ui, ui->view);
	}
	ui_turn_to_run(ui, source.run);
	return source;
}

/* A hash of the keys that the key bar may offer now. */
static uint64_t offered_actions(const struct ui *ui)
{
	uint64_t offered = 0;

	for (size_t i = 0; binding_at(i); i++)
		offered = 3 * offered +
			  (binding_at(i)->hint && ui_offers(ui, ui->view, binding_at(i)));
	return offered;
}

static void compose(struct ui *ui)
{
	const struct view_source source = find_source(ui);
	const struct view *view = ui_view(ui->view);
	struct stat output;

	if (ui->host->output_fd >= 0 && !fstat(ui->host->output_fd, &output))
		ui->output_size = (uint64_t)output.st_size;
	for (enum view_id id = 0; id < VIEWS; id++)
		if (id != ui->view && ui_view(id)->rest)
			ui_view(id)->rest(ui, ui->states[id]);
	if (view->prepare)
		view->prepare(ui, ui->states[ui->view]);
	const uint64_t offered = offered_actions(ui);

	compose_once(ui, &source);
	const bool has_new_hooks = load_hooks(ui);

	/* The key bar is drawn before the view settles what is selected. */
	if (load_format(ui) || has_new_hooks || offered != offered_actions(ui))
		compose_once(ui, &source);
}

void ui_paint(struct ui *ui)
{
	compose(ui);
	doupdate();
}

/* A key acts on the rows that the key before it left, so each one is followed by a draw. */
static void take_keys(struct ui *ui)
{
	while (!ui->quit) {
		const int key = getch();

		if (key == ERR)
			return;
		ui_press(ui, key);
		compose(ui);
	}
}

/* The records of one refresh come from several threads, and one frame should do for them all. */
#define GATHER_MS 15

static int run(struct ui *ui, const struct terminal *terminal, struct error *error)
{
	enum {
		KEYS,
		CHANGES,
		SIGNALS,
		QUIT,
		SOURCES
	};
	struct pollfd sources[SOURCES] = {
		[KEYS] = { .fd = STDIN_FILENO, .events = POLLIN },
		[CHANGES] = { .fd = ui->host->changed_fd, .events = POLLIN },
		[SIGNALS] = { .fd = terminal->signal_fd, .events = POLLIN },
		[QUIT] = { .fd = ui->host->quit_fd, .events = POLLIN },
	};

	compose(ui);
	while (!ui->quit) {
		eventfd_t changes;

		doupdate();
		if (poll(sources, SOURCES, ui->replay.playing ? REPLAY_FRAME_MS : -1) < 0) {
			if (errno == EINTR)
				continue;
			return error_from_errno(error, "cannot wait for the terminal");
		}
		if (sources[QUIT].revents || sources[KEYS].revents & ~POLLIN)
			break;
		if (sources[SIGNALS].revents)
			terminal_take_signals(terminal);
		if (sources[CHANGES].revents) {
			poll(&sources[KEYS], 1, GATHER_MS);
			eventfd_read(ui->host->changed_fd, &changes);
		}
		if (replay_follow_clock(ui) || sources[SIGNALS].revents || sources[CHANGES].revents)
			compose(ui);
		if (sources[KEYS].revents && !isendwin())
			take_keys(ui);
	}
	return 0;
}

static void release(struct ui *ui)
{
	focus_end(ui);
	tracepoint_format_free(&ui->format.fields);
	VEC_FREE(ui->completion.candidates);
	VEC_FREE(ui->buttons);
}

int ui_run(const struct ui_host *host, struct error *error)
{
	struct ui ui = { .host = host, .refresh_ns = host->refresh_ns };
	struct terminal terminal;
	int result = terminal_open(&terminal, host->mouse, error);

	if (result)
		return result;
	theme_load(&ui.theme);
	focus_begin(&ui);
	if (host->playback)
		replay_begin(&ui);
	result = run(&ui, &terminal, error);
	terminal_close(&terminal);
	release(&ui);
	return result;
}
