#include "ui/widgets/pen.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/text.h"

enum {
	LINE_SIZE = 4096
};

static int clamp(int wanted, int available)
{
	return MAX(0, MIN(wanted, available));
}

struct area area_take_top(struct area *area, int height)
{
	struct area part = *area;

	part.height = clamp(height, area->height);
	area->y += part.height;
	area->height -= part.height;
	return part;
}

struct area area_take_bottom(struct area *area, int height)
{
	struct area part = *area;

	part.height = clamp(height, area->height);
	area->height -= part.height;
	part.y += area->height;
	return part;
}

struct area area_take_left(struct area *area, int width)
{
	struct area part = *area;

	part.width = clamp(width, area->width);
	area->x += part.width;
	area->width -= part.width;
	return part;
}

struct pen area_line(struct area area, int line)
{
	const int width = line >= 0 && line < area.height ? area.width : 0;

	return (struct pen){ area.theme, area.y + line, area.x, area.x, area.x + width, false };
}

struct pen area_take_line(struct area *area)
{
	return area_line(area_take_top(area, 1), 0);
}

struct area area_inset(struct area area)
{
	area_take_left(&area, 1);
	return area;
}

void area_rule(struct area *area, const char *title, const char *remark)
{
	const char *rule = area->theme->glyphs->rule;
	struct pen pen = area_take_line(area);
	char padded[256];

	pen_fill(pen, INK_DIM, rule);
	pen.x++;
	pen.end--;
	pen_format(&pen, INK_HEADING, " %s ", title);
	TEXT_FORMAT(padded, " %s ", remark);
	if (*remark)
		pen_right(&pen, INK_DIM, padded);
}

void area_rule_remarked(struct area *area, const char *title, const char *remark)
{
	struct pen pen = area_take_line(area);
	char padded[256];

	pen_fill(pen, INK_DIM, area->theme->glyphs->rule);
	pen.x++;
	pen.end--;
	TEXT_FORMAT(padded, " %s ", remark);
	pen_right(&pen, INK_TEXT, padded);
	pen_format(&pen, INK_HEADING, " %s ", title);
}

struct area area_frame(struct area area)
{
	const struct glyphs *glyphs = area.theme->glyphs;

	for (int line = 0; line < area.height; line++) {
		const bool last = line == area.height - 1;
		struct pen pen = area_line(area, line);

		pen_text(&pen, INK_DIM,
			 !line  ? glyphs->top_left
			 : last ? glyphs->bottom_left
				: glyphs->divider);
		pen_right(&pen, INK_DIM,
			  !line  ? glyphs->top_right
			  : last ? glyphs->bottom_right
				 : glyphs->divider);
		if (last)
			pen_fill(pen, INK_DIM, glyphs->rule);
	}
	return (struct area){ area.theme, area.y, area.x + 1, MAX(area.height - 1, 0),
			      MAX(area.width - 2, 0) };
}

/* Moves *text past one line's worth, and returns that line's length in bytes. */
static int wrap(const char **text, int width)
{
	const char *line = *text;
	int length = (int)strnlen(line, (size_t)width + 1);

	if (length > width) {
		const char *space = memrchr(line, ' ', (size_t)length);

		length = space ? (int)(space - line) : (int)strcspn(line, " ");
	}
	*text += length + (line[length] == ' ');
	return length;
}

int area_prose_height(struct area area, const char *text)
{
	int height = 0;

	for (; *text; height++)
		wrap(&text, area.width);
	return height;
}

void area_prose(struct area *area, enum ink ink, const char *text)
{
	while (*text && area->height) {
		struct pen pen = area_take_line(area);
		const char *line = text;
		const int length = area->height ? wrap(&text, area->width) : (int)strlen(text);

		pen_format(&pen, ink, "%.*s", length, line);
	}
}

/* Reads a character of safe text. One that the locale cannot measure becomes a question mark. */
static int next_character(const char **text, wchar_t *character)
{
	uint32_t code = '?';
	const size_t length = text_decode(*text, &code);
	const int cells = wcwidth((wchar_t)code);

	*text += MAX(length, 1);
	*character = cells < 0 ? L'?' : (wchar_t)code;
	return cells < 0 ? 1 : cells;
}

/* How many bytes of safe text fit in *cells, which becomes the number that they fill. */
static size_t fit(const char *safe, int *cells)
{
	const char *end = safe;
	int used = 0;

	for (const char *next = safe; *next; end = next) {
		wchar_t character;
		const int more = next_character(&next, &character);

		if (used + more > *cells)
			break;
		used += more;
	}
	*cells = used;
	return (size_t)(end - safe);
}

int text_cells(const struct theme *theme, const char *text)
{
	char safe[LINE_SIZE];
	int cells = LINE_SIZE;

	fit(text_safe(safe, sizeof(safe), text, theme->ascii), &cells);
	return cells;
}

int pen_room(const struct pen *pen)
{
	return pen->end > pen->start ? MAX(0, pen->end - pen->x) : 0;
}

static void put(struct pen *pen, enum ink ink, const char *safe)
{
	const int first = pen->x;

	if (pen->selected)
		ink = INK_SELECTED;
	attr_set(pen->theme->inks[ink].attributes, pen->theme->inks[ink].pair, NULL);
	while (*safe) {
		wchar_t character;
		const int cells = next_character(&safe, &character);

		/* A combining mark joins the cell before it, which must be of the same text. */
		if (pen->x >= pen->start && (cells || pen->x > first))
			mvaddnwstr(pen->y, pen->x, &character, 1);
		pen->x += cells;
	}
}

static bool is_numeric(char character)
{
	return character && strchr("0123456789,.", character);
}

void pen_text(struct pen *pen, enum ink ink, const char *text)
{
	char safe[LINE_SIZE];
	int cells = pen_room(pen);
	size_t length;

	if (!cells)
		return;
	text_safe(safe, sizeof(safe), text, pen->theme->ascii);
	if (!safe[fit(safe, &cells)]) {
		put(pen, ink, safe);
		return;
	}
	cells = pen_room(pen) - 1;
	length = fit(safe, &cells);
	while (length && is_numeric(safe[length]) && is_numeric(safe[length - 1]))
		length--;
	safe[length] = '\0';
	put(pen, ink, safe);
	put(pen, ink, pen->theme->glyphs->ellipsis);
	pen->x = pen->end;
}

void pen_text_end(struct pen *pen, enum ink ink, const char *text)
{
	char safe[LINE_SIZE];
	const char *end = text_safe(safe, sizeof(safe), text, pen->theme->ascii);
	int cells = text_cells(pen->theme, text);

	if (!pen_room(pen))
		return;
	if (cells > pen_room(pen))
		put(pen, ink, pen->theme->glyphs->ellipsis);
	for (wchar_t character; cells > pen_room(pen);)
		cells -= next_character(&end, &character);
	put(pen, ink, end);
}

void area_text(struct area area, enum ink ink, const char *text)
{
	char safe[LINE_SIZE];
	const char *rest = text_safe(safe, sizeof(safe), text, area.theme->ascii);

	while (*rest && area.height) {
		struct pen pen = area_take_line(&area);
		int cells = pen_room(&pen);
		const size_t length = fit(rest, &cells);

		if (area.height)
			pen_format(&pen, ink, "%.*s", (int)length, rest);
		else
			pen_text_end(&pen, ink, rest);
		rest += length;
	}
}

void pen_format(struct pen *pen, enum ink ink, const char *format, ...)
{
	char text[LINE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen_text(pen, ink, text);
}

bool pen_whole(struct pen *pen, enum ink ink, const char *text)
{
	if (text_cells(pen->theme, text) > pen_room(pen))
		return false;
	pen_text(pen, ink, text);
	return true;
}

bool pen_right(struct pen *pen, enum ink ink, const char *text)
{
	const int cells = text_cells(pen->theme, text);
	struct pen tail = *pen;

	if (cells > pen_room(pen))
		return false;
	pen->end -= cells;
	tail.x = pen->end;
	pen_text(&tail, ink, text);
	return true;
}

void pen_fill(struct pen pen, enum ink ink, const char *glyph)
{
	while (pen_room(&pen))
		put(&pen, ink, glyph);
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = *pen;

	pen->x += clamp(width, pen_room(pen));
	part.start = part.x;
	part.end = pen->x;
	return part;
}
