/* The lines below every view: the latest notice or warning, then the key bar or a prompt. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/ui.h"

enum {
	LOWEST_PRIORITY = 10,
	NOTICE_LINES = 4,
};

static bool is_hinted(const struct ui *ui, const struct binding *binding, int priority)
{
	const bool replaying = ui_is_replay(ui);
	const struct view *view = ui_view(ui->view);

	return binding->hint && binding->priority <= priority &&
	       (!view->offers || view->offers(ui->states[ui->view], binding->action)) &&
	       !(replaying && binding->views & ONLY_LIVE) &&
	       binding_for_key(binding->keys[0], ui->view, replaying) == binding;
}

static int hint_width(const struct binding *binding)
{
	return (int)(strlen(key_label(binding->keys[0]).text) + strlen(binding->hint)) + 3;
}

static int bar_width(const struct ui *ui, int priority)
{
	int width = 0;

	for (size_t i = 0; binding_at(i); i++)
		if (is_hinted(ui, binding_at(i), priority))
			width += hint_width(binding_at(i));
	return width;
}

static void draw_key_bar(struct ui *ui, struct pen pen)
{
	int priority = LOWEST_PRIORITY, spare;

	/* The last hint needs no gap after it. */
	while (priority && bar_width(ui, priority) - 1 > pen_room(&pen))
		priority--;
	spare = pen_room(&pen) + 1 - bar_width(ui, priority);
	for (size_t i = 0; binding_at(i); i++) {
		const struct binding *binding = binding_at(i);
		const int start = pen.x;

		if (!is_hinted(ui, binding, priority)) {
			if (!is_hinted(ui, binding, priority + 1) || hint_width(binding) > spare)
				continue;
			spare -= hint_width(binding);
		}
		pen_format(&pen, INK_KEY, " %s", key_label(binding->keys[0]).text);
		pen_format(&pen, INK_TEXT, " %s",
			   binding->action == ACTION_PLAY && !ui->replay.playing ? "play "
										 : binding->hint);
		pen_take(&pen, 1);
		*VEC_PUSH(ui->buttons) = (struct button){ pen.y, start, pen.x, binding->action };
	}
}

static void draw_prompt(const struct ui *ui, struct pen pen)
{
	static const char *const questions[] = {
		[PROMPT_SEARCH] = " Search: ",
		[PROMPT_FILTER] = " Filter: ",
		[PROMPT_ADD] = " Add event: ",
		[PROMPT_TIME] = " Go to time: ",
	};

	pen_text(&pen, INK_KEY, questions[ui->prompt]);
	pen.start = pen.x;
	pen.x -= MAX(0, text_cells(pen.theme, ui->typed) + 1 - pen_room(&pen));
	pen_text(&pen, INK_STRONG, ui->typed);
	pen_text(&pen, INK_SELECTED, " ");
	pen_right(&pen, INK_DIM, " Enter accepts, Esc cancels ");
}

static void draw_message(struct area *area, enum ink ink, const char *text)
{
	const int needed = area_prose_height(area_inset(*area), text);
	const int allowed = MIN(NOTICE_LINES, (area->height + 1) / 3);
	struct area lines = area_inset(area_take_bottom(area, MIN(needed, allowed)));

	area_prose(&lines, ink, text);
}

void ui_draw_footer(struct ui *ui, const struct model *live, struct area *area)
{
	struct pen pen = area_line(area_take_bottom(area, ui->prompt || area->height > 2), 0);
	const struct list *list = ui_list(ui);
	char text[sizeof(live->warning) + QUERY_SIZE];

	if (ui->prompt) {
		draw_prompt(ui, pen);
	} else {
		TEXT_FORMAT(text, " filter: %.24s ", list->filter);
		if (*list->filter)
			pen_right(&pen, INK_PAUSED, text);
		draw_key_bar(ui, pen);
	}
	if (*ui->notice) {
		draw_message(area, ui->notice_ink, ui->notice);
	} else if (live->warnings > ui->warnings_dismissed) {
		TEXT_FORMAT(text, "Warning: %s (Esc hides this)", live->warning);
		draw_message(area, INK_WARNING, text);
	}
}
