/* The Output view: the end of what the command has printed, as plain text. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "ui/ui.h"
#include "ui/widgets/pager.h"

enum {
	TAIL_BYTES = 128 * 1024,
	LINE_BYTES = 1000,
	NARROWEST = 20,
	TAB_WIDTH = 8,
};

struct output {
	struct list list;
	struct page page;
	uint64_t loaded; /* the size of the file when the page was made */
	int width;       /* of its lines */
};

/* Cuts text into the lines of a page, none of them wider than the screen. */
struct wrapper {
	struct page *page;
	const struct theme *theme;
	int width, cells;
	char line[LINE_BYTES];
	size_t length;
};

static void end_line(struct wrapper *wrapper)
{
	wrapper->line[wrapper->length] = '\0';
	pager_line(wrapper->page, PAGE_TEXT, wrapper->line);
	wrapper->length = 0;
	wrapper->cells = 0;
}

static void put(struct wrapper *wrapper, const char *character, size_t size)
{
	char text[8];

	TEXT_FORMAT(text, "%.*s", (int)size, character);
	const int cells =
		*text >= ' ' && *text <= '~' ? (int)size : text_cells(wrapper->theme, text);

	if (wrapper->length &&
	    (wrapper->cells + cells > wrapper->width || wrapper->length + size >= LINE_BYTES))
		end_line(wrapper);
	memcpy(wrapper->line + wrapper->length, text, size);
	wrapper->length += size;
	wrapper->cells += cells;
}

/* The length of a sequence that sets a colour or clears the rest of the line, or 0. */
static size_t styling_length(const char *text)
{
	if (!text_starts_with(text, "\033["))
		return 0;
	const size_t end = 2 + strspn(text + 2, "0123456789;:");

	return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

/* A NUL follows the bytes. */
static void split_lines(struct wrapper *wrapper, const char *bytes, size_t size)
{
	for (const char *at = bytes; at < bytes + size;) {
		size_t length = 1;
		uint32_t code_point;

		if (*at == '\t') {
			do
				put(wrapper, " ", 1);
			while (wrapper->cells % TAB_WIDTH);
		} else if (*at == '\0') {
			put(wrapper, "\\x00", 4);
		} else if (*at == '\n' || *at == '\r') {
			if (*at == '\n' || (wrapper->length && at[1] != '\n'))
				end_line(wrapper);
		} else if (styling_length(at)) {
			length = styling_length(at);
		} else {
			length = MAX(text_decode(at, &code_point), 1);
			put(wrapper, at, length);
		}
		at += length;
	}
	if (wrapper->length)
		end_line(wrapper);
}

static bool shows_end(const struct list *list)
{
	return list->top + (size_t)MAX(list->area.height, 1) >= list->rows.len;
}

/* The text stands still while the user is scrolled back, or has paused the display. */
static void prepare(struct ui *ui, void *state)
{
	struct output *view = state;
	const size_t wanted = (size_t)MIN(ui->output_size, TAIL_BYTES);
	const int width = MAX(COLS - 1, NARROWEST);
	char *bytes;
	ssize_t size;

	if (width == view->width &&
	    (view->loaded == ui->output_size || (view->loaded && ui->paused) ||
	     view->list.selected < view->list.top || !shows_end(&view->list)))
		return;
	bytes = alloc_array(wanted + 1, 1);
	size = pread(ui->host->output_fd, bytes, wanted, (off_t)(ui->output_size - wanted));
	if (size >= 0) {
		page_free(&view->page);
		view->page = (struct page){ 0 };
		split_lines(&(struct wrapper){ &view->page, &ui->theme, .width = width }, bytes,
			    (size_t)size);
		view->width = width;
		view->loaded = ui->output_seen = ui->output_size;
		view->list.chosen = false;
		view->list.cursor = view->page.lines.len;
	}
	free(bytes);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct output *view = state;
	char title[64] = "The command's output";

	(void)ui;
	(void)model;
	if (view->loaded > TAIL_BYTES)
		TEXT_APPEND(title, ", its last %d KiB", TAIL_BYTES / 1024);
	pager_draw(&view->list, area, view->loaded ? title : "The command has printed nothing",
		   &view->page);
}

static void release(void *state)
{
	page_free(&((struct output *)state)->page);
}

static const struct term terms[] = {
	{ "Output*", "the command has printed more than you have seen" },
	{ "\\x1b", "a control byte, in hexadecimal; colours are left out" },
	{ 0 },
};

const struct view output_view = {
	.name = "Output",
	.state_size = sizeof(struct output),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.release = release,
	.terms = terms,
};
