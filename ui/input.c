/* Turns keys and clicks into actions, and edits the line that a prompt asks for. */
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "ui/replay.h"
#include "ui/ui.h"
#include "ui/widgets/table.h"

enum {
	WHEEL_LINES = 3,
	ASCII_DELETE = 0x7f,
};

static void click(struct ui *ui, struct list *list, int y, int x)
{
	const struct row *row = list_row(list, y - list->area.y);

	VEC_EACH(button, ui->buttons) {
		if (button->y == y && x >= button->start && x < button->end) {
			ui_act(ui, button->action);
			return;
		}
	}
	if (list->text || x < list->area.x || x >= list->area.x + list->area.width)
		return;
	if (y == list->area.y - 1)
		table_click(list, x);
	else if (row && row == list_current(list))
		ui_act(ui, ACTION_ENTER);
	else if (row)
		list_select(list, row->key);
}

static void use_mouse(struct ui *ui)
{
	MEVENT mouse;

	if (getmouse(&mouse) != OK)
		return;
	ui_keep_selection(ui);
	if (mouse.bstate & BUTTON4_PRESSED)
		list_move(ui_list(ui), -WHEEL_LINES);
	else if (mouse.bstate & BUTTON5_PRESSED)
		list_move(ui_list(ui), WHEEL_LINES);
	else if (mouse.bstate & BUTTON1_PRESSED && !ui->prompt)
		click(ui, ui_list(ui), mouse.y, mouse.x);
}

static void erase_character(char *text)
{
	size_t length = strlen(text);

	while (length && (text[--length] & 0xc0) == 0x80)
		continue;
	text[length] = '\0';
}

static void find_candidates(struct ui *ui)
{
	completion_find(&ui->completion, ui->host->catalog(ui->host->context), ui->typed);
}

/* Returns false for a key that has nothing to do with the candidates. */
static bool complete(struct ui *ui, int key)
{
	struct completion *completion = &ui->completion;

	if (key == '\t' && completion_extend(completion, ui->typed, sizeof(ui->typed)))
		find_candidates(ui);
	else if (key == '\t' || key == KEY_DOWN)
		completion_choose(completion, 1, ui->typed, sizeof(ui->typed));
	else if (key == KEY_BTAB || key == KEY_UP)
		completion_choose(completion, -1, ui->typed, sizeof(ui->typed));
	else
		return false;
	return true;
}

/* Returns false for a key that keeps its usual meaning, such as an arrow. */
static bool edit(struct ui *ui, int key)
{
	const enum prompt prompt = ui->prompt;
	struct list *list = ui_list(ui);

	if (key == KEY_BACKSPACE || key == ASCII_DELETE || key == '\b')
		erase_character(ui->typed);
	else if (key == KEY_ESCAPE || key == KEY_CONTROL('u'))
		ui->typed[0] = '\0';
	else if (key >= ' ' && key <= UCHAR_MAX)
		TEXT_APPEND(ui->typed, "%c", key);
	else if (key != '\r')
		return key != KEY_UP && key != KEY_DOWN && key != KEY_F(10) &&
		       key != KEY_CONTROL('c') && key != KEY_CONTROL('z');
	if (key == '\r' || key == KEY_ESCAPE)
		ui->prompt = PROMPT_NONE;
	if (prompt == PROMPT_SEARCH) {
		TEXT_COPY(list->search, ui->typed);
		list->seek = key == '\r' ? SEEK_NONE : SEEK_HERE;
	} else if (prompt == PROMPT_FILTER) {
		TEXT_COPY(list->filter, ui->typed);
	} else if (key == '\r' && *text_trim(ui->typed)) {
		(prompt == PROMPT_TIME ? replay_go_to : ui_add_event)(ui, text_trim(ui->typed));
	}
	return true;
}

void ui_press(struct ui *ui, int key)
{
	const struct binding *binding;

	if (key == KEY_RESIZE)
		return;
	if (key == KEY_MOUSE) {
		use_mouse(ui);
		return;
	}
	if (key == '\n' || key == KEY_ENTER)
		key = '\r';
	ui->notice[0] = '\0';
	ui->pressed = true;
	if (ui->prompt == PROMPT_ADD && complete(ui, key))
		return;
	binding = binding_for_key(key, ui->view, ui_is_replay(ui));
	if (!(ui->prompt && edit(ui, key)) && binding)
		ui_act(ui, binding->action);
	if (ui->prompt == PROMPT_ADD)
		find_candidates(ui);
}
