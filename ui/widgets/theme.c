#include "ui/widgets/theme.h"

#include <langinfo.h>
#include <stdlib.h>

#include "base/text.h"

enum {
	DEFAULT = -1
};

struct colours {
	short foreground, background;
};

/*
 * The terminal's background may be dark or light. So of 256 colours, text has only those of middle
 * brightness, and an ink with a background sets its foreground too.
 */
/* clang-format off */
static const struct {
	struct colours of_8, of_256;
	attr_t with_colour, without_colour;
} palette[INKS] = {
	[INK_TEXT] = { { DEFAULT, DEFAULT }, { DEFAULT, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_DIM] = { { DEFAULT, DEFAULT }, { DEFAULT, DEFAULT }, A_DIM, A_DIM },
	[INK_STRONG] = { { DEFAULT, DEFAULT }, { DEFAULT, DEFAULT }, A_BOLD, A_BOLD },
	[INK_HEADING] = { { COLOR_CYAN, DEFAULT }, { 32, DEFAULT }, A_BOLD, A_BOLD },
	[INK_COLUMNS] = { { COLOR_BLACK, COLOR_GREEN }, { 253, 238 }, A_NORMAL, A_BOLD | A_UNDERLINE },
	[INK_SELECTED] = { { COLOR_BLACK, COLOR_CYAN }, { 231, 25 }, A_NORMAL, A_REVERSE },
	[INK_KEY] = { { COLOR_CYAN, DEFAULT }, { 32, DEFAULT }, A_BOLD, A_BOLD },
	[INK_CHART] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_CODE] = { { COLOR_CYAN, DEFAULT }, { 37, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_SOFTWARE] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_BOLD, A_BOLD },
	[INK_TRACEPOINT] = { { COLOR_MAGENTA, DEFAULT }, { 134, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_GOOD] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_WARNING] = { { COLOR_YELLOW, DEFAULT }, { 172, DEFAULT }, A_NORMAL, A_BOLD },
	[INK_ERROR] = { { COLOR_RED, DEFAULT }, { 167, DEFAULT }, A_BOLD, A_BOLD },
	[INK_OPEN] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_BOLD, A_BOLD },
	[INK_CLOSED] = { { COLOR_BLACK, COLOR_YELLOW }, { 16, 214 }, A_NORMAL, A_REVERSE },
	[INK_PAUSED] = { { COLOR_WHITE, COLOR_BLUE }, { 231, 97 }, A_BOLD, A_REVERSE },
	[INK_RUNNING] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_RUNNABLE] = { { COLOR_YELLOW, DEFAULT }, { 172, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_BLOCKED] = { { COLOR_BLUE, DEFAULT }, { 68, DEFAULT }, A_BOLD, A_NORMAL },
	[INK_OTHER_TIME] = { { COLOR_MAGENTA, DEFAULT }, { 134, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_TITLE] = { { COLOR_GREEN, DEFAULT }, { 35, DEFAULT }, A_BOLD, A_BOLD },
	[INK_TRACK] = { { DEFAULT, DEFAULT }, { 243, DEFAULT }, A_DIM, A_DIM },
	[INK_HISTORY] = { { COLOR_GREEN, DEFAULT }, { 31, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_HISTORY + 1] = { { COLOR_GREEN, DEFAULT }, { 37, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_HISTORY + 2] = { { COLOR_GREEN, DEFAULT }, { 36, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_HISTORY + 3] = { { COLOR_GREEN, DEFAULT }, { 70, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_TRACED_HISTORY] = { { COLOR_MAGENTA, DEFAULT }, { 62, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_TRACED_HISTORY + 1] = { { COLOR_MAGENTA, DEFAULT }, { 98, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_TRACED_HISTORY + 2] = { { COLOR_MAGENTA, DEFAULT }, { 134, DEFAULT }, A_NORMAL, A_NORMAL },
	[INK_TRACED_HISTORY + 3] = { { COLOR_MAGENTA, DEFAULT }, { 169, DEFAULT }, A_NORMAL, A_NORMAL },
};
/* clang-format on */

static const struct glyphs unicode = {
	.rule = "─",
	.divider = "│",
	.ellipsis = "…",
	.open = "●",
	.closed = "○",
	.folded = "▸",
	.unfolded = "▾",
	.branch = "├ ",
	.last_branch = "└ ",
	.ascending = "▲",
	.descending = "▼",
	.sideways = "←→",
	.played = "━",
	.meter = "■",
	.track = "·",
	.tick = "┤",
	.axis_tick = "┬",
	.corner = "└",
	.top_left = "╭",
	.top_right = "╮",
	.bottom_left = "╰",
	.bottom_right = "╯",
	.levels = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	.widths = { "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" },
	.parts = { "█", "▓", "▒", "·" },
};

static const struct glyphs ascii = {
	.rule = "-",
	.divider = "|",
	.ellipsis = "~",
	.open = "*",
	.closed = "o",
	.folded = "+",
	.unfolded = "-",
	.branch = "|-",
	.last_branch = "`-",
	.ascending = "^",
	.descending = "v",
	.sideways = "h/l",
	.played = "=",
	.meter = "|",
	.track = ".",
	.tick = "+",
	.axis_tick = "+",
	.corner = "+",
	.top_left = "+",
	.top_right = "+",
	.bottom_left = "+",
	.bottom_right = "+",
	.levels = { "_", ".", ":", "-", "=", "+", "*", "#" },
	.widths = { "|", "|", "|", "|", "#", "#", "#", "#" },
	.parts = { "#", "+", ".", "?" },
};

void theme_load(struct theme *theme)
{
	const char *no_colour = getenv("NO_COLOR");

	theme->ascii = !text_equal(nl_langinfo(CODESET), "UTF-8");
	theme->glyphs = theme->ascii ? &ascii : &unicode;
	theme->colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			use_default_colors() == OK;
	for (int ink = 0; ink < INKS; ink++) {
		const struct colours colours =
			COLORS >= 256 ? palette[ink].of_256 : palette[ink].of_8;

		theme->inks[ink].attributes =
			theme->colour ? palette[ink].with_colour : palette[ink].without_colour;
		theme->inks[ink].pair = (short)(theme->colour ? ink + 1 : 0);
		if (theme->colour)
			init_pair(theme->inks[ink].pair, colours.foreground, colours.background);
	}
}
