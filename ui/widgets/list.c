#include "ui/widgets/list.h"

#include <string.h>
#include <sys/param.h>

bool list_admits(const struct list *list, const char *label)
{
	return strcasestr(label, list->filter) != NULL;
}

void list_add(struct list *list, struct row row)
{
	row.found = *list->search && row.label && strcasestr(row.label, list->search);
	*VEC_PUSH(list->rows) = row;
}

static void seek(struct list *list)
{
	const size_t count = list->rows.len;
	const size_t step = list->seek == SEEK_PREVIOUS ? count - 1 : 1;
	size_t at = list->cursor + (list->seek == SEEK_HERE ? 0 : step);

	for (size_t tried = 0; tried < count; tried++, at += step) {
		if (list->rows.at[at % count].found) {
			list->cursor = at % count;
			list->chosen = true;
			return;
		}
	}
}

void list_settle(struct list *list, struct area area)
{
	const size_t height = (size_t)MAX(area.height, 1), count = list->rows.len;
	const size_t last_top = count > height ? count - height : 0;

	list->area = area;
	if (!count)
		return;
	for (size_t i = 0; list->chosen && i < count; i++)
		if (list->rows.at[i].key == list->selected)
			list->cursor = i;
	list->cursor = MIN(list->cursor, count - 1);
	if (list->seek)
		seek(list);
	list->seek = SEEK_NONE;
	list->selected = list->rows.at[list->cursor].key;
	if (list->text || list->cursor < list->top)
		list->top = list->cursor;
	else if (list->cursor >= list->top + height)
		list->top = list->cursor - height + 1;
	list->top = MIN(list->top, last_top);
}

const struct row *list_current(const struct list *list)
{
	return list->cursor < list->rows.len ? &list->rows.at[list->cursor] : NULL;
}

const struct row *list_row(const struct list *list, int line)
{
	if (line < 0 || line >= list->area.height || list->top + (size_t)line >= list->rows.len)
		return NULL;
	return &list->rows.at[list->top + (size_t)line];
}

struct pen list_pen(const struct list *list, int line)
{
	struct pen pen = area_line(list->area, line);
	const struct row *row = list_row(list, line);
	const bool current = !list->text && row == list_current(list);

	pen.selected = current && !list->dormant;
	if (pen.selected)
		pen_fill(pen, INK_SELECTED, " ");
	pen_text(&pen, INK_WARNING, current ? ">" : row && row->found ? "*" : " ");
	return pen;
}

void list_select(struct list *list, uint64_t key)
{
	list->selected = key;
	list->chosen = true;
}

void list_move(struct list *list, long lines)
{
	const long to = (long)(list->text ? list->top : list->cursor) + lines;

	if (!list->rows.len)
		return;
	list->cursor = (size_t)MAX(0, MIN(to, (long)list->rows.len - 1));
	list_select(list, list->rows.at[list->cursor].key);
}
