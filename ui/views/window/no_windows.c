#include "ui/views/window/no_windows.h"

#include <sys/param.h>

enum {
	MARGIN = 2,
	KEY_WIDTH = 8,
	PROSE_MOST = 92,
};

static void draw_paragraph(struct area *area, const char *text)
{
	area_prose(area, INK_TEXT, text);
	area_take_top(area, 1);
}

static void draw_offer(struct area *area, const char *key, const char *text)
{
	struct area right = *area;
	struct pen pen = area_line(area_take_left(&right, KEY_WIDTH), 0);

	pen_text(&pen, INK_KEY, key);
	area_prose(&right, INK_STRONG, text);
	area_take_top(area, area->height - right.height);
}

static void draw_example(struct area *area)
{
	static const char *const lines[][2] = {
		{ "#define EVTOP_ALWAYS", "or start it with EVTOP_REGIONS=1" },
		{ "#include <evtop.h>", "there is nothing to link" },
		{ "", "" },
		{ "evtop_begin(\"request\");", "" },
		{ "handle(request);", "" },
		{ "evtop_end();", "" },
	};

	draw_paragraph(area, "A program marks a region like this:");
	for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
		struct pen pen = area_take_line(area);

		pen_take(&pen, 2 * MARGIN);
		struct pen code = pen_take(&pen, 26);

		pen_text(&code, INK_CODE, lines[i][0]);
		if (*lines[i][1])
			pen_format(&pen, INK_DIM, "// %s", lines[i][1]);
	}
}

void no_windows_draw(struct area area, const struct model *model, bool replaying)
{
	area_rule(&area, "No window has closed yet", "");
	area_take_top(&area, 1);
	area_take_left(&area, MARGIN);
	area.width = MAX(0, MIN(area.width - MARGIN, PROSE_MOST));
	draw_paragraph(
		&area,
		"A window is a stretch of a program with figures of its own, such as a phase, "
		"a request or a call. This view shows how long each one takes, what happens "
		"inside it, and why the slowest were slow.");
	if (replaying) {
		draw_offer(&area, "}", "Go to the next window, if the recording has one.");
		return;
	}
	if (model->ended) {
		draw_paragraph(&area, "This run has ended without one.");
	} else if (model->run.narrowed) {
		draw_paragraph(&area, "evtop is watching. The first window to close appears here.");
	} else {
		draw_offer(&area, "Enter", "Watch for the regions that programs mark.");
		draw_offer(&area, "s", "Make each syscall a window. Any program has those.");
		draw_offer(&area, "Space", "Close and open the gate, to cut a window by hand.");
		area_take_top(&area, 1);
	}
	draw_example(&area);
}
