/* The Output view: the end of what the command has printed, as plain text. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "ui/ui.h"
#include "ui/widgets/pager.h"

enum {
	TAIL_BYTES = 128 * 1024,
	LINE_BYTES = 1000, /* a longer line goes on in the next */
	TAB_WIDTH = 8,
};

struct output {
	struct list list;
	struct page page;
	uint64_t loaded; /* the size of the file when the page was made */
};

static void split_lines(struct page *page, const char *bytes, size_t size)
{
	char line[LINE_BYTES + TAB_WIDTH + 1];
	size_t length = 0;

	for (size_t at = 0; at < size; at++) {
		if (bytes[at] == '\t') {
			do
				line[length++] = ' ';
			while (length % TAB_WIDTH);
		} else if (bytes[at] == '\0') {
			length = (size_t)(stpcpy(line + length, "\\x00") - line);
		} else if (bytes[at] != '\n' && bytes[at] != '\r') {
			line[length++] = bytes[at];
		}
		if (bytes[at] == '\n' || length >= LINE_BYTES ||
		    (length && (at + 1 == size || (bytes[at] == '\r' && bytes[at + 1] != '\n')))) {
			line[length] = '\0';
			pager_line(page, PAGE_TEXT, line);
			length = 0;
		}
	}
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
	char *bytes;
	ssize_t size;

	if (view->loaded == ui->output_size || (view->loaded && ui->paused) ||
	    view->list.selected < view->list.top || !shows_end(&view->list))
		return;
	bytes = alloc_array(wanted + 1, 1);
	size = pread(ui->host->output_fd, bytes, wanted, (off_t)(ui->output_size - wanted));
	if (size >= 0) {
		page_free(&view->page);
		view->page = (struct page){ 0 };
		split_lines(&view->page, bytes, (size_t)size);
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

const struct view output_view = {
	.name = "Output",
	.state_size = sizeof(struct output),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.release = release,
};
