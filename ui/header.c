/* The lines above every view: what is watched and in what state, then the views' tabs. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/losses.h"
#include "ui/replay.h"
#include "ui/ui.h"
#include "ui/widgets/amount.h"

enum {
	TARGET_LEAST = 8, /* cells that the target keeps, whatever else must go */
	ROOMY = 72,
	ALL_TABS = 110,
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
		[TARGET_SYSTEM] = "whole system",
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

static void draw_target(struct pen pen, const struct model *model)
{
	const struct label target = target_label(&model->run);
	/* A command's directory would crowd out its name. */
	const char *slash = memrchr(target.text, '/', strcspn(target.text, " "));
	const struct task *attached = sole_process(model);
	char detail[128] = "";

	if (model->run.pid)
		TEXT_FORMAT(detail, "  pid %d", model->run.pid);
	else if (attached)
		TEXT_FORMAT(detail, "  %s", attached->sample.comm);
	if (model->tasks.live > 1 && !model->ended)
		TEXT_APPEND(detail, "%s%zu threads", *detail ? ", " : "  ", model->tasks.live);
	pen_text(&pen, target.ink, slash ? slash + 1 : target.text);
	pen_whole(&pen, INK_DIM, detail);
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

/* Draws at the right of the pen, giving the window's name what room there is to spare. */
static void draw_gate(struct pen *pen, const struct model *model, int spare)
{
	const struct gate_info *gate = &model->gate;
	const struct glyphs *glyphs = pen->theme->glyphs;
	const bool open = gate->open && !model->ended;
	char state[32], number[32];

	TEXT_FORMAT(state, " %s %s", open ? glyphs->open : glyphs->closed,
		    open ? "OPEN" : "CLOSED");
	if (gate->depth && !model->ended) {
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
}

static void draw_status(const struct ui *ui, const struct model *model, struct pen pen)
{
	const struct label run = run_label(ui, model);
	const bool roomy = pen_room(&pen) >= ROOMY;
	char text[64];

	if (roomy)
		pen_text(&pen, INK_HEADING, " evtop ");
	if (ui_is_replay(ui)) {
		pen_right(&pen, INK_HEADING, "  REPLAY ");
	} else if (roomy) {
		TEXT_FORMAT(text, "  %gs ", (double)ui->refresh_ns / NS_PER_S);
		pen_right(&pen, INK_DIM, text);
		TEXT_FORMAT(text, " %s", amount_clock(model->spans[SPAN_RUN].to_ns).text);
		pen_right(&pen, INK_TEXT, text);
	}
	pen_take(&pen, 1);
	if (pen_room(&pen) > TARGET_LEAST + (int)strlen(run.text))
		pen_right(&pen, run.ink, run.text);
	draw_gate(&pen, model, pen_room(&pen) - (roomy ? 2 : 1) * TARGET_LEAST);
	draw_target(pen, model);
}

/* In as many words as the line has room for. Less than 0.1% is no cause for alarm. */
static void draw_losses(struct pen pen, const loss_list *losses)
{
	const enum ink ink = loss_share(losses->at) < 0.001 ? INK_DIM : INK_ERROR;
	char clauses[1024] = "", amounts[1024] = " Lost:";

	VEC_EACH(loss, *losses) {
		const bool first = loss == losses->at;

		TEXT_APPEND(clauses, "%s %s", first ? "" : ";",
			    loss_describe(loss, LOSS_CLAUSE).text);
		TEXT_APPEND(amounts, "%s %s", first ? "" : ",",
			    loss_describe(loss, LOSS_AMOUNT).text);
	}
	if (!pen_whole(&pen, ink, clauses))
		pen_text(&pen, ink, amounts);
}

static void draw_badges(const struct ui *ui, const struct model *model, struct pen *pen, bool roomy)
{
	char text[64];

	if (ui->paused)
		pen_right(pen, INK_PAUSED, roomy ? " DISPLAY PAUSED " : " PAUSED ");
	if (model->run.narrowed)
		pen_right(pen, INK_WARNING, roomy ? " only inside --in " : " --in ");
	TEXT_FORMAT(text, " since %s ", amount_clock(ui->baseline.spans[SPAN_RUN].to_ns).text);
	if (ui->reset && binding_for_action(ACTION_RESET)->views & IN_VIEW(ui->view))
		pen_right(pen, INK_WARNING, text);
}

/* Beside all the tabs of a live run, it would cost them their names on a usual screen. */
static bool has_functions_tab(const struct ui *ui)
{
	return ui->sampled && (ui_is_replay(ui) || COLS >= ALL_TABS);
}

/* Without colour, brackets mark the view that is shown. */
static struct label tab_label(const struct ui *ui, enum view_id id, bool named)
{
	const bool current = id == ui->view, marked = current && !ui->theme.colour;
	const bool unread = id == VIEW_OUTPUT && ui->output_size > ui->output_seen;
	struct label label = { .ink = current ? INK_SELECTED : unread ? INK_WARNING : INK_TEXT };

	if (!current &&
	    (id == VIEW_HELP || id == VIEW_SYSCALLS || (id == VIEW_WHY && COLS < ALL_TABS) ||
	     !ui_has_view(ui, id) || (id == VIEW_FUNCTIONS && !has_functions_tab(ui)) ||
	     (id == VIEW_OUTPUT && !ui->output_size)))
		return label;
	TEXT_FORMAT(label.text, "%s%s", marked ? "[" : " ",
		    key_label(binding_for_action((int)id)->keys[0]).text);
	if (named || current)
		TEXT_APPEND(label.text, " %s", ui_view(id)->name);
	TEXT_APPEND(label.text, "%s%s", unread ? "*" : "", marked ? "]" : " ");
	return label;
}

/* With names for the views before `named`. */
static int tabs_width(const struct ui *ui, enum view_id named)
{
	int width = 0;

	for (enum view_id id = 0; id < VIEWS; id++)
		width += (int)strlen(tab_label(ui, id, id < named).text);
	return width;
}

/* The last tabs lose their names first. */
static void draw_tabs(struct ui *ui, struct pen pen)
{
	enum view_id named = VIEWS;

	while (named && tabs_width(ui, named) > pen_room(&pen))
		named--;
	for (enum view_id id = 0; id < VIEWS; id++) {
		const struct label label = tab_label(ui, id, id < named);
		const int start = pen.x;

		pen_whole(&pen, label.ink, label.text);
		*VEC_PUSH(ui->buttons) = (struct button){ pen.y, start, pen.x, (int)id };
	}
}

/* Whether their long forms leave the tabs their names. It tries them on a line off the screen. */
static bool has_room_for_badges(const struct ui *ui, const struct model *model, struct pen pen)
{
	pen.y = -1;
	draw_badges(ui, model, &pen, true);
	return tabs_width(ui, VIEWS) <= pen_room(&pen);
}

void ui_draw_header(struct ui *ui, const struct model *live, struct area *area)
{
	loss_list losses = losses_suffered(live);
	const bool has_loss_line = losses.len && area->height >= LOSS_LINE_HEIGHT;
	struct pen pen;

	draw_status(ui, live, area_take_line(area));
	if (ui_is_replay(ui))
		replay_draw(ui, area_take_line(area));
	pen = area_take_line(area);
	draw_badges(ui, live, &pen, has_room_for_badges(ui, live, pen));
	if (has_loss_line)
		draw_losses(area_take_line(area), &losses);
	else if (losses.len)
		pen_right(&pen, INK_ERROR, " LOST");
	draw_tabs(ui, pen);
	VEC_FREE(losses);
}
