#include "output/text_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
	GAP = 2,
	WIDE_LABELS = 32,
};

/* In capitals wherever a script may read it, so that a grep for the name finds perf's row alone. */
struct label ledger_label(const struct ledger *ledger, const struct event_info *info)
{
	struct label label = { "wall time" };

	if (!info)
		return label;
	TEXT_COPY(label.text, info->name);
	for (char *at = label.text; *at && !ledger->layout->on_terminal; at++)
		if (*at >= 'a' && *at <= 'z')
			*at = (char)(*at - 'a' + 'A');
	return label;
}

struct number ledger_count(const struct ledger *ledger, uint64_t count)
{
	return ledger->layout->plain_numbers ? number_plain(count) : number_grouped(count);
}

struct number ledger_figure(const struct ledger *ledger, const struct event_info *info,
			    uint64_t value)
{
	struct number number = ledger_count(ledger, value);

	if (!info || info->nanoseconds)
		number = number_duration(value);
	else if (info->scale > 0)
		TEXT_FORMAT(number.text, "%.2f", (double)value * info->scale);
	return number;
}

void ledger_add_heading(struct ledger *ledger, const char *text)
{
	struct label *heading = VEC_PUSH(ledger->headings);

	text_safe(heading->text, sizeof(heading->text), text, true);
}

struct line *ledger_add_line(struct ledger *ledger, const char *label)
{
	struct line *line = VEC_PUSH(ledger->lines);

	TEXT_COPY(line->label.text, label);
	return line;
}

void ledger_add_cell(struct ledger *ledger, struct number figure)
{
	*VEC_PUSH(ledger->lines.at[ledger->lines.len - 1].cells) = figure;
}

static void put_right(sheet *to, const char *text, size_t end)
{
	sheet_pad_to(to, end - strlen(text));
	sheet_put(to, text);
}

/* `ends` has the place where each column ends. What does not fit goes on a line of its own. */
static void put_line(sheet *to, const struct line *line, const size_t *ends)
{
	size_t start = to->len;

	sheet_put(to, INDENT);
	sheet_put_safe(to, line->label.text, "");
	if (line->cells.len && to->len - start + 1 + strlen(line->cells.at[0].text) > ends[0]) {
		sheet_put(to, "\n");
		start = to->len;
		sheet_put(to, INDENT);
	}
	for (size_t i = 0; i < line->cells.len; i++)
		put_right(to, line->cells.at[i].text, start + ends[i]);
	if (line->remark[0] && to->len - start + strlen(line->remark) > LINE_WIDTH)
		sheet_put(to, "\n" INDENT " ");
	sheet_put(to, line->remark);
	sheet_put(to, "\n");
}

static void put_headings(const struct ledger *ledger, const size_t *ends)
{
	const size_t start = ledger->to->len;

	sheet_put(ledger->to, INDENT);
	for (size_t i = 0; i < ledger->headings.len; i++)
		put_right(ledger->to, ledger->headings.at[i].text, start + ends[i]);
	sheet_put(ledger->to, "\n");
}

static size_t column_width(const struct ledger *ledger, size_t column)
{
	size_t width = column < ledger->headings.len ? strlen(ledger->headings.at[column].text) : 0;

	VEC_EACH(line, ledger->lines)
		if (column < line->cells.len)
			width = MAX(width, strlen(line->cells.at[column].text));
	return GAP + width;
}

void ledger_write(struct ledger *ledger, bool wide)
{
	size_t columns = ledger->headings.len, labels = 0, used = strlen(INDENT), *ends;

	VEC_EACH(line, ledger->lines) {
		labels = MAX(labels, strlen(TEXT_SAFE(line->label.text)));
		columns = MAX(columns, line->cells.len);
	}
	ends = alloc_array(columns, sizeof(*ends));
	for (size_t i = 0; i < columns; i++)
		ends[i] = used += column_width(ledger, i);
	labels = MIN(labels, wide ? WIDE_LABELS : LINE_WIDTH - MIN(used, LINE_WIDTH));
	for (size_t i = 0; i < columns; i++)
		ends[i] += labels;
	if (ledger->headings.len)
		put_headings(ledger, ends);
	VEC_EACH(line, ledger->lines) {
		put_line(ledger->to, line, ends);
		VEC_FREE(line->cells);
	}
	VEC_FREE(ledger->lines);
	VEC_FREE(ledger->headings);
	free(ends);
}

void ledger_prose(const struct ledger *ledger, const char *text)
{
	sheet *to = ledger->to;
	char line[LINE_WIDTH];

	while (*text) {
		size_t length = strnlen(text, sizeof(line) - strlen(INDENT));
		const char *space = text[length] ? memrchr(text, ' ', length) : NULL;

		if (space)
			length = (size_t)(space - text);
		text_copy(line, length + 1, text);
		sheet_put(to, INDENT);
		sheet_put_safe(to, line, "");
		sheet_put(to, "\n");
		text += length + (space != NULL);
	}
}

void ledger_separate(const struct ledger *ledger, size_t start)
{
	if (ledger->to->len > start)
		sheet_put(ledger->to, "#\n");
}
