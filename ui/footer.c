/* The lines below every view: the latest notice or warning, then the key bar or a prompt. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/focus/focus.h"
#include "ui/ui.h"

enum {
	LOWEST_PRIORITY = 10,
	LAST_PLACE = 4,
	NOTICE_LINES = 4,
};

struct hint {
	const struct binding *binding;
	const char *word;
	int priority, place;
	bool shown;
};

typedef VEC(struct hint) hint_list;

/* Help, then the way back from a focus, the keys of a replay and of this view, and the others. */
static struct hint hint_for(const struct ui *ui, const struct binding *binding)
{
	struct hint hint = { binding, binding->hint, binding->priority, .place = LAST_PLACE };

	if (binding->action == VIEW_HELP) {
		hint.place = 0;
	} else if (binding->action == ACTION_BACK &&
		   (focus_label(ui, 0) || ui->view == VIEW_HELP || ui->view == VIEW_OUTPUT)) {
		hint.place = 1;
		hint.priority = 0;
	} else if (binding_is_special(binding)) {
		hint.place = 3;
	} else if (binding->action >= ACTION_PLAY) {
		hint.place = 2;
	}
	if (binding->action == ACTION_PLAY && !ui->replay.playing)
		hint.word = "play ";
	else if (binding->action == ACTION_ENTER && !ui_list(ui)->rows.len)
		hint.word = "start";
	else if (binding->action == ACTION_PAUSE && ui->paused)
		hint = (struct hint){ binding, "resume", 0, .place = LAST_PLACE };
	return hint;
}

static hint_list list_hints(const struct ui *ui, const struct model *live)
{
	hint_list hints = { 0 };

	for (size_t i = 0; binding_at(i); i++) {
		const struct binding *binding = binding_at(i);

		if (binding->hint && ui_offers(ui, ui->view, binding) &&
		    (binding->action != ACTION_GATE || ui_uses_gate(ui, live)))
			*VEC_PUSH(hints) = hint_for(ui, binding);
	}
	return hints;
}

/* Stops at the first priority that does not fit in full. */
static void choose_hints(hint_list *hints, int room)
{
	bool full = false;

	for (int priority = 0; priority <= LOWEST_PRIORITY && !full; priority++)
		VEC_EACH(hint, *hints) {
			const int width = (int)(strlen(key_label(hint->binding->keys[0]).text) +
						strlen(hint->word)) +
					  3;

			if (hint->priority != priority)
				continue;
			hint->shown = width <= room;
			room -= hint->shown ? width : 0;
			full |= !hint->shown;
		}
}

static void draw_key_bar(struct ui *ui, const struct model *live, struct pen pen)
{
	hint_list hints = list_hints(ui, live);

	/* The last hint needs no gap after it. */
	choose_hints(&hints, pen_room(&pen) + 1);
	for (int place = 0; place <= LAST_PLACE; place++)
		VEC_EACH(hint, hints) {
			const int start = pen.x;

			if (!hint->shown || hint->place != place)
				continue;
			pen_format(&pen, INK_KEY, " %s", key_label(hint->binding->keys[0]).text);
			pen_format(&pen, INK_TEXT, " %s", hint->word);
			pen_take(&pen, 1);
			*VEC_PUSH(ui->buttons) =
				(struct button){ pen.y, start, pen.x, hint->binding->action };
		}
	VEC_FREE(hints);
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

/* How samples are taken changes only Functions, which says so itself. */
static bool is_about_samples(const struct model *live)
{
	return profile_has_note(&live->profile, live->warning);
}

void ui_draw_footer(struct ui *ui, const struct model *live, struct area *area)
{
	struct pen pen = area_line(area_take_bottom(area, ui->prompt || area->height > 2), 0);
	const struct list *list = ui_list(ui);
	char text[sizeof(live->warning) + QUERY_SIZE];

	if (ui->prompt) {
		draw_prompt(ui, pen);
		if (ui->prompt == PROMPT_ADD)
			completion_draw(&ui->completion, live, area);
	} else {
		TEXT_FORMAT(text, " filter: %.24s ", list->filter);
		if (*list->filter)
			pen_right(&pen, INK_PAUSED, text);
		draw_key_bar(ui, live, pen);
	}
	if (*ui->notice) {
		draw_message(area, ui->notice_ink, ui->notice);
	} else if (live->warnings > ui->warnings_dismissed && !is_about_samples(live)) {
		TEXT_FORMAT(text, "Warning: %s (Esc hides this)", live->warning);
		draw_message(area, INK_WARNING, text);
	}
}
