/* The lines above every view: what is watched and in what state, then the views' tabs. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/focus/focus.h"
#include "ui/loss_line.h"
#include "ui/replay.h"
#include "ui/ui.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"

enum {
	TARGET_LEAST = 8, /* cells that the target keeps, whatever else must go */
	ROOMY = 72,
	ALL_TABS = 110,
	METER_LEAST = 10,
	METER_MOST = 30,
	LOSS_LINE_HEIGHT = 8, /* with less, a badge must do */
};

struct label {
	char text[sizeof(struct run_info) + 64];
	enum ink ink;
};

static struct label target_label(const struct run_info *run)
{
	static const char *const prefixes[] = {
		[TARGET_COMMAND] = "",
		[TARGET_PROCESSES] = "pid ",
		[TARGET_THREADS] = "tid ",
		[TARGET_CPUS] = "CPU ",
		[TARGET_SYSTEM] = "whole machine",
		[TARGET_OWN] = "your processes",
	};
	const bool listed = run->kind != TARGET_SYSTEM && run->kind != TARGET_OWN;
	struct label label = { .ink = INK_STRONG };

	TEXT_FORMAT(label.text, "%s%s", prefixes[run->kind], listed ? run->target : "");
	return label;
}

/* The main thread of the process that -p named, if it named just one. */
static const struct task *sole_process(const struct model *model)
{
	uint64_t pid;

	return model->run.kind == TARGET_PROCESSES && text_to_u64(model->run.target, &pid)
		       ? tasks_find(&model->tasks, (int32_t)pid, (int32_t)pid)
		       : NULL;
}

/* A command's directory would crowd out its name. */
static const char *without_directory(const char *target)
{
	const char *slash = memrchr(target, '/', strcspn(target, " "));

	return slash ? slash + 1 : target;
}

static struct label target_detail(const struct model *model)
{
	const struct task *attached = sole_process(model);
	struct label detail = { .ink = INK_DIM };

	if (model->run.pid)
		TEXT_FORMAT(detail.text, "  pid %d", model->run.pid);
	else if (attached)
		TEXT_FORMAT(detail.text, "  %s", attached->sample.comm);
	if (model->tasks.live > 1 && !model->ended)
		TEXT_APPEND(detail.text, "%s%zu threads", *detail.text ? ", " : "  ",
			    model->tasks.live);
	return detail;
}

/* Of the steps of focus from `first` on, each with the mark before it. */
static int trail_width(const struct ui *ui, size_t first)
{
	int width = 0;

	for (size_t step = first; focus_label(ui, step); step++)
		width += 3 + text_cells(&ui->theme, focus_label(ui, step));
	return width;
}

/* The innermost step says most, so the target and then the outer steps give way to it. */
static void draw_trail(const struct ui *ui, const struct model *model, struct pen pen)
{
	const struct label target = target_label(&model->run);
	const char *name = without_directory(target.text);
	struct pen part = pen;
	size_t step = 0;

	if (!focus_label(ui, 0)) {
		pen_text(&pen, target.ink, name);
		pen_whole(&pen, INK_DIM, target_detail(model).text);
		return;
	}
	while (focus_label(ui, step + 1) && trail_width(ui, step) >= pen_room(&pen))
		step++;
	part.end = MIN(pen.end, MAX(pen.x + 1, pen.end - trail_width(ui, step)));
	pen_text(&part, INK_TEXT, step ? pen.theme->glyphs->ellipsis : name);
	for (pen.x = part.x; focus_label(ui, step); step++) {
		pen_text(&pen, INK_DIM, " > ");
		pen_text(&pen, focus_label(ui, step + 1) ? INK_TEXT : INK_HEADING,
			 focus_label(ui, step));
	}
}

/* What the trail keeps before the load gets any room. A long command line does not crowd it out. */
static int trail_wish(const struct ui *ui, const struct model *model)
{
	const struct label target = target_label(&model->run);
	const int name = text_cells(&ui->theme, without_directory(target.text));
	const int detail = model->run.kind == TARGET_PROCESSES && !focus_label(ui, 0)
				   ? text_cells(&ui->theme, target_detail(model).text)
				   : 0;

	return MIN(name, 2 * TARGET_LEAST) + detail + trail_width(ui, 0);
}

/* Draws at the right of the pen, as much as `spare` cells hold: "CPU ███▍░░░░ 34%  runnable 2". */
static void draw_load(struct pen *pen, const struct load *load, int spare)
{
	char share[16], waiting[32];
	int meter;

	TEXT_FORMAT(share, " %3.0f%%", 100 * load->busy);
	TEXT_FORMAT(waiting, "%-*.*f", load->is_average ? 4 : 2, load->is_average, load->waiting);
	spare -= (int)(strlen("  CPU") + strlen(share));
	if (!load->known || spare < 0)
		return;
	if (spare >= (int)(strlen("  runnable ") + strlen(waiting))) {
		spare -= (int)(strlen("  runnable ") + strlen(waiting));
		pen_right(pen, load->waiting >= 1 ? INK_WARNING : INK_TEXT, waiting);
		pen_right(pen, INK_DIM, "  runnable ");
	}
	pen_right(pen, INK_STRONG, share);
	meter = MIN(MAX(METER_LEAST, (COLS - ROOMY) / 3), MIN(METER_MOST, spare - 1));
	if (meter >= METER_LEAST / 2) {
		struct pen part = *pen;

		pen->end -= meter + 1;
		part.x = pen->end + 1;
		chart_meter(part, load->busy);
	}
	pen_right(pen, INK_DIM, "  CPU");
}

static struct label run_label(const struct ui *ui, const struct model *model)
{
	const struct end_info *end = &model->end;
	struct label label = { "  LIVE", INK_GOOD };

	if (!model->ended)
		return ui_is_replay(ui) ? (struct label){ "", INK_TEXT } : label;
	label = (struct label){ "  ENDED", INK_WARNING };
	if (end->reaped && end->signal)
		TEXT_APPEND(label.text, " %s", model_signal_name(model).text);
	else if (end->reaped)
		TEXT_APPEND(label.text, " exit %d", end->exit_code);
	if (end->reaped && (end->signal || end->exit_code))
		label.ink = INK_ERROR;
	return label;
}

/* Most runs never close it, and to their users it would mean nothing. */
static bool shows_gate(struct ui *ui, const struct model *model)
{
	if (model->ended)
		return false;
	ui->gate_used |= model->readings && !model->gate.open;
	return ui_uses_gate(ui, model);
}

/* Draws at the right of the pen, giving the window's name what room there is to spare. */
static void draw_gate(struct pen *pen, const struct model *model, int spare)
{
	const struct gate_info *gate = &model->gate;
	const struct glyphs *glyphs = pen->theme->glyphs;
	const bool open = gate->open;
	char state[32], number[32];

	TEXT_FORMAT(state, open ? "  %s OPEN" : " %s GATE CLOSED ",
		    open ? glyphs->open : glyphs->closed);
	if (!open && text_cells(pen->theme, state) > spare)
		TEXT_COPY(state, "CLOSED");
	if (gate->depth) {
		const char *name = *gate->name ? gate->name : WINDOW_UNNAMED;
		const struct window_row *row = windows_find(&model->windows, WINDOW_CONTROL, name);
		int width;

		if (!row)
			row = windows_find(&model->windows, WINDOW_REGION, name);
		TEXT_FORMAT(number, " #%" PRIu64, row ? row->count + row->unfinished + 1 : 1);
		width = MIN(text_cells(pen->theme, name) + 1,
			    spare - text_cells(pen->theme, state) - (int)strlen(number));
		if (width > 2 && pen_right(pen, INK_TEXT, number)) {
			struct pen part = *pen;

			pen->end -= width;
			part.x = pen->end;
			pen_format(&part, INK_STRONG, " %s", name);
		}
	}
	if (!pen_right(pen, open ? INK_OPEN : INK_CLOSED, state))
		pen_right(pen, open ? INK_OPEN : INK_CLOSED, open ? glyphs->open : glyphs->closed);
	if (!open)
		pen_right(pen, INK_TEXT, " ");
}

static void draw_status(struct ui *ui, const struct model *model, struct pen pen)
{
	const struct label run = run_label(ui, model);
	const bool roomy = pen_room(&pen) >= ROOMY;
	char text[sizeof(ui->coverage) + 2];

	if (roomy)
		pen_text(&pen, INK_TITLE, " evtop ");
	if (ui_is_replay(ui)) {
		pen_right(&pen, INK_HEADING, "  REPLAY ");
	} else if (roomy) {
		TEXT_FORMAT(text, " %gs ", (double)ui->refresh_ns / NS_PER_S);
		pen_right(&pen, INK_DIM, text);
		TEXT_FORMAT(text, " %s", amount_clock(model->spans[SPAN_RUN].to_ns).text);
		pen_right(&pen, INK_TEXT, text);
	}
	pen_take(&pen, 1);
	if (pen_room(&pen) > TARGET_LEAST + (int)strlen(run.text))
		pen_right(&pen, run.ink, run.text);
	if (shows_gate(ui, model))
		draw_gate(&pen, model, pen_room(&pen) - (roomy ? 2 : 1) * TARGET_LEAST);
	/* This matters more than the load, since without it the figures below would mislead. */
	TEXT_FORMAT(text, "  %s", ui->coverage);
	if (*ui->coverage && pen_room(&pen) > (int)strlen(text) + TARGET_LEAST)
		pen_right(&pen, INK_WARNING, text);
	if (!model->ended)
		draw_load(&pen, &model->load, pen_room(&pen) - trail_wish(ui, model));
	draw_trail(ui, model, pen);
}

static void draw_badges(const struct ui *ui, const struct model *model, struct pen *pen, bool roomy)
{
	char text[64];

	if (ui->paused)
		pen_right(pen, INK_PAUSED, roomy ? " DISPLAY PAUSED " : " PAUSED ");
	if (model->run.narrowed && ui->run == &ui->main)
		pen_right(pen, INK_WARNING, roomy ? " only inside --in " : " --in ");
	TEXT_FORMAT(text, " since %s ",
		    amount_clock(ui->baseline.origin_ns + ui->baseline.spans[SPAN_RUN].to_ns).text);
	if (ui->reset && binding_for_action(ACTION_RESET)->views & IN_VIEW(ui->view))
		pen_right(pen, INK_WARNING, text);
}

/* Beside all the tabs of a live run, it would cost them their names on a usual screen. */
static bool has_functions_tab(const struct ui *ui)
{
	return ui->sampled && (ui_is_replay(ui) || COLS >= ALL_TABS);
}

/* From left to right. The first NUMBERED_TABS have digits for keys. */
static const enum view_id tabs[] = {
	VIEW_EVENTS, VIEW_TASKS,  VIEW_WINDOWS,   VIEW_EXPLAIN,  VIEW_TRACE,  VIEW_BROWSE,
	VIEW_WHY,    VIEW_SPLITS, VIEW_FUNCTIONS, VIEW_SYSCALLS, VIEW_OUTPUT, VIEW_HELP,
};

enum {
	NUMBERED_TABS = 7
};

struct tab_style {
	size_t named; /* how many have their names, from the left */
	bool tight;   /* one space parts them, and not two */
};

static bool has_tab(const struct ui *ui, enum view_id id)
{
	if (id == ui->view)
		return true;
	if (id == VIEW_HELP || id == VIEW_SYSCALLS || !ui_has_view(ui, id))
		return false;
	if (id == VIEW_FUNCTIONS)
		return has_functions_tab(ui);
	return id != VIEW_OUTPUT || ui->output_size;
}

/* Without colour, brackets mark the view that is shown. */
static struct label tab_label(const struct ui *ui, size_t tab, struct tab_style style)
{
	const enum view_id id = tabs[tab];
	const bool current = id == ui->view, marked = current && !ui->theme.colour;
	const bool unread = id == VIEW_OUTPUT && ui->output_size > ui->output_seen;
	struct label label = { .ink = current ? INK_SELECTED : unread ? INK_WARNING : INK_TEXT };

	if (!has_tab(ui, id))
		return label;
	TEXT_FORMAT(label.text, "%s%s", marked ? "[" : " ",
		    key_label(binding_for_action((int)id)->keys[0]).text);
	if (tab < style.named || current)
		TEXT_APPEND(label.text, " %s", ui_view(id)->name);
	TEXT_APPEND(label.text, "%s%s", unread ? "*" : "",
		    marked                    ? "]"
		    : style.tight && !current ? ""
					      : " ");
	return label;
}

static int tabs_width(const struct ui *ui, struct tab_style style)
{
	int width = 0;

	for (size_t tab = 0; tab < ARRAY_LEN(tabs); tab++)
		width += (int)strlen(tab_label(ui, tab, style).text);
	return width;
}

/* They close up first, and then the last of them lose their names. */
static void draw_tabs(struct ui *ui, struct pen pen)
{
	struct tab_style style = { .named = ARRAY_LEN(tabs) };

	style.tight = tabs_width(ui, style) > pen_room(&pen);
	while (style.named && tabs_width(ui, style) > pen_room(&pen))
		style.named--;
	for (size_t tab = 0; tab < ARRAY_LEN(tabs); tab++) {
		const struct label label = tab_label(ui, tab, style);
		struct pen key = pen;
		const int start = pen.x;

		if (pen_whole(&pen, label.ink, label.text) && *label.text && label.ink == INK_TEXT)
			pen_format(&key, INK_KEY, "%.2s", label.text);
		*VEC_PUSH(ui->buttons) = (struct button){ pen.y, start, pen.x, (int)tabs[tab] };
	}
}

/* Whether their long forms leave the tabs their names. It tries them on a line off the screen. */
static bool has_room_for_badges(const struct ui *ui, const struct model *model, struct pen pen)
{
	pen.y = -1;
	draw_badges(ui, model, &pen, true);
	return tabs_width(ui, (struct tab_style){ NUMBERED_TABS, true }) <= pen_room(&pen);
}

void ui_draw_header(struct ui *ui, const struct model *live, struct area *area)
{
	loss_list losses =
		loss_line_select(ui->run == &ui->main ? live : ui->totals.model, ui->view);
	const bool has_loss_line = losses.len && area->height >= LOSS_LINE_HEIGHT;
	struct pen pen;

	draw_status(ui, live, area_take_line(area));
	if (ui_is_replay(ui))
		replay_draw(ui, area_take_line(area));
	pen = area_take_line(area);
	draw_badges(ui, live, &pen, has_room_for_badges(ui, live, pen));
	if (has_loss_line)
		loss_line_draw(area_take_line(area), &losses, !live->ended && !ui_is_replay(ui));
	else if (losses.len)
		pen_right(&pen, INK_ERROR, " LOST");
	draw_tabs(ui, pen);
	VEC_FREE(losses);
}
