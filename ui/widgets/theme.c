#include "ui/widgets/theme.h"

#include <langinfo.h>
#include <stdlib.h>

#include "base/text.h"

enum {
	DEFAULT = -1
};

static const struct {
	short foreground, background;
	attr_t with_colour, without_colour;
} palette[INKS] = {
	[INK_TEXT] = { DEFAULT, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_DIM] = { DEFAULT, DEFAULT, A_DIM, A_DIM },
	[INK_STRONG] = { DEFAULT, DEFAULT, A_BOLD, A_BOLD },
	[INK_HEADING] = { COLOR_CYAN, DEFAULT, A_BOLD, A_BOLD },
	[INK_COLUMNS] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE },
	[INK_SELECTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[INK_KEY] = { COLOR_CYAN, DEFAULT, A_BOLD, A_BOLD },
	[INK_CHART] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_CODE] = { COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_SOFTWARE] = { COLOR_GREEN, DEFAULT, A_BOLD, A_BOLD },
	[INK_TRACEPOINT] = { COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_GOOD] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_WARNING] = { COLOR_YELLOW, DEFAULT, A_NORMAL, A_BOLD },
	[INK_ERROR] = { COLOR_RED, DEFAULT, A_BOLD, A_BOLD },
	[INK_OPEN] = { COLOR_GREEN, DEFAULT, A_BOLD, A_BOLD },
	[INK_CLOSED] = { COLOR_YELLOW, DEFAULT, A_BOLD, A_NORMAL },
	[INK_PAUSED] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[INK_RUNNING] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_RUNNABLE] = { COLOR_YELLOW, DEFAULT, A_NORMAL, A_NORMAL },
	[INK_BLOCKED] = { COLOR_BLUE, DEFAULT, A_BOLD, A_NORMAL },
	[INK_OTHER_TIME] = { COLOR_MAGENTA, DEFAULT, A_NORMAL, A_NORMAL },
};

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
		theme->inks[ink].attributes =
			theme->colour ? palette[ink].with_colour : palette[ink].without_colour;
		theme->inks[ink].pair = (short)(theme->colour ? ink + 1 : 0);
		if (theme->colour)
			init_pair(theme->inks[ink].pair, palette[ink].foreground,
				  palette[ink].background);
	}
}
