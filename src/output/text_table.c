#include "output/text_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/losses.h"

enum {
	GAP = 2,
	WIDE_LABELS = 32,
	PAIR_WIDTH = 11, /* of the right figure, with the gap before it */
};

/* In capitals wherever a script may read it, so that a grep for the name finds perf's row alone. */
struct label text_table_label(const struct text_table *table, const struct event_info *info)
{
	struct label label = { "wall time" };

	if (!info)
		return label;
	TEXT_COPY(label.text, info->name);
	for (char *at = label.text; *at && !table->layout->on_terminal; at++)
		if (*at >= 'a' && *at <= 'z')
			*at = (char)(*at - 'a' + 'A');
	return label;
}

struct number text_table_count(const struct text_table *table, uint64_t count)
{
	return table->layout->plain_numbers ? number_plain(count) : number_grouped(count);
}

struct number text_table_runs(const struct text_table *table)
{
	struct number words = { "" };

	if (table->model->runs > 1)
		TEXT_FORMAT(words.text, " in %s runs", number_plain(table->model->runs).text);
	return words;
}

struct number text_table_figure(const struct text_table *table, const struct event_info *info,
				uint64_t value)
{
	struct number number = text_table_count(table, value);

	if (!info || info->nanoseconds)
		number = number_duration(value);
	else if (info->scale > 0)
		TEXT_FORMAT(number.text, "%.2f", (double)value * info->scale);
	return number;
}

struct number text_table_rounded(const struct text_table *table, const struct event_info *info,
				 uint64_t value, uint64_t step)
{
	return step ? model_rounded(info, value, step) : text_table_figure(table, info, value);
}

struct number text_table_percentile(const struct text_table *table, const struct event_info *info,
				    const struct histogram *histogram, unsigned percent)
{
	if (!histogram->buckets.len)
		return (struct number){ "-" };
	const struct percentile percentile = histogram_percentile(histogram, percent);

	return text_table_rounded(table, info, percentile.value, percentile.step);
}

struct number text_table_time(uint64_t ns, uint64_t step)
{
	return ns ? number_rounded_duration(ns, MAX(step, 1)) : (struct number){ "0" };
}

struct number text_table_status(enum status status)
{
	struct number number;

	TEXT_COPY(number.text, status_name(status));
	return number;
}

bool text_table_shows(const struct model_event *event)
{
	return model_is_listed(event) && event->info.status != STATUS_UNSUPPORTED &&
	       event->info.status != STATUS_DENIED;
}

void text_table_add_heading(struct text_table *table, const char *text)
{
	struct label *heading = VEC_PUSH(table->headings);

	text_safe(heading->text, sizeof(heading->text), text, true);
}

struct line *text_table_add_line(struct text_table *table, const char *label)
{
	struct line *line = VEC_PUSH(table->lines);

	TEXT_COPY(line->label.text, label);
	return line;
}

void text_table_add_cell(struct text_table *table, struct number figure)
{
	*VEC_PUSH(table->lines.at[table->lines.len - 1].cells) = figure;
}

static void put_right(buffer *to, const char *text, size_t end)
{
	buffer_pad_to(to, end - strlen(text));
	buffer_put(to, text);
}

/* `ends` has the place where each column ends. What does not fit goes on a line of its own. */
static void put_line(buffer *to, const struct line *line, const size_t *ends)
{
	size_t start = to->len;

	buffer_put(to, INDENT);
	buffer_put_safe(to, line->label.text, "");
	if (line->cells.len && to->len - start + 1 + strlen(line->cells.at[0].text) > ends[0]) {
		buffer_put(to, "\n");
		start = to->len;
		buffer_put(to, INDENT);
	}
	for (size_t i = 0; i < line->cells.len; i++)
		put_right(to, line->cells.at[i].text, start + ends[i]);
	if (line->remark[0] && to->len - start + strlen(line->remark) > LINE_WIDTH)
		buffer_put(to, "\n" INDENT " ");
	buffer_put(to, line->remark);
	buffer_put(to, "\n");
}

static void put_headings(const struct text_table *table, const size_t *ends)
{
	const size_t start = table->to->len;

	buffer_put(table->to, INDENT);
	for (size_t i = 0; i < table->headings.len; i++)
		put_right(table->to, table->headings.at[i].text, start + ends[i]);
	buffer_put(table->to, "\n");
}

static size_t column_width(const struct text_table *table, size_t column)
{
	size_t width = column < table->headings.len ? strlen(table->headings.at[column].text) : 0;

	VEC_EACH(line, table->lines)
		if (column < line->cells.len)
			width = MAX(width, strlen(line->cells.at[column].text));
	return GAP + width;
}

void text_table_write(struct text_table *table, bool wide)
{
	size_t columns = table->headings.len, labels = 0, used = strlen(INDENT), *ends;

	VEC_EACH(line, table->lines) {
		labels = MAX(labels, strlen(TEXT_SAFE(line->label.text)));
		columns = MAX(columns, line->cells.len);
	}
	ends = alloc_array(columns, sizeof(*ends));
	for (size_t i = 0; i < columns; i++)
		ends[i] = used += column_width(table, i);
	labels = MIN(labels, wide ? WIDE_LABELS : LINE_WIDTH - MIN(used, LINE_WIDTH));
	for (size_t i = 0; i < columns; i++)
		ends[i] += labels;
	if (table->headings.len)
		put_headings(table, ends);
	VEC_EACH(line, table->lines) {
		put_line(table->to, line, ends);
		VEC_FREE(line->cells);
	}
	VEC_FREE(table->lines);
	VEC_FREE(table->headings);
	free(ends);
}

size_t text_table_put_within(buffer *to, const char *text, size_t room)
{
	const size_t start = to->len;
	char cut[LINE_WIDTH];

	if (strlen(TEXT_SAFE(text)) <= room) {
		buffer_put_safe(to, text, "");
	} else {
		buffer_put(to, text_safe(cut, room - 2, text, false));
		buffer_put(to, "...");
	}
	return to->len - start;
}

static void put_pair(buffer *to, size_t indent, const char *text, const char *left,
		     const char *right)
{
	const size_t right_width = MAX(PAIR_WIDTH, strlen(right) + 1);
	size_t end = to->len + LINE_WIDTH;

	buffer_left(to, "#", indent);
	text_table_put_within(to, text, LINE_WIDTH - indent);
	if (*left && to->len + 1 + strlen(left) + right_width > end) {
		buffer_put(to, "\n#");
		end = to->len - 1 + LINE_WIDTH;
	}
	if (*left) {
		put_right(to, left, end - right_width);
		put_right(to, right, end);
	}
	buffer_put(to, "\n");
}

void text_table_pair(const struct text_table *table, size_t indent, const char *text,
		     const char *left, const char *right)
{
	put_pair(table->to, strlen(INDENT) + indent, text, left, right);
}

void text_table_title(const struct text_table *table, const char *text, const char *left,
		      const char *right)
{
	put_pair(table->to, strlen("# "), text, left, right);
}

static void put_wrapped(buffer *to, const char *first_indent, const char *untrusted)
{
	char line[LINE_WIDTH], safe[BUFFER_SAFE_SIZE];
	const char *text = text_safe(safe, sizeof(safe), untrusted, false);

	for (const char *indent = first_indent; *text; indent = INDENT) {
		size_t length = strnlen(text, sizeof(line) - strlen(indent));
		const char *space = text[length] ? memrchr(text, ' ', length) : NULL;

		if (space)
			length = (size_t)(space - text);
		text_copy(line, length + 1, text);
		buffer_put(to, indent);
		buffer_put_safe(to, line, "");
		buffer_put(to, "\n");
		text += length + (space != NULL);
	}
}

void text_table_prose(const struct text_table *table, const char *text)
{
	put_wrapped(table->to, INDENT, text);
}

void text_table_losses(const struct text_table *table, const char *lead)
{
	loss_list losses = losses_suffered(table->model);

	VEC_EACH(loss, losses) {
		char text[sizeof(struct loss_text) + LINE_WIDTH];

		TEXT_FORMAT(text, "%s: %s.", lead, loss_describe(loss, LOSS_SENTENCE).text);
		put_wrapped(table->to, "# ", text);
	}
	VEC_FREE(losses);
}

void text_table_separate(const struct text_table *table, size_t start)
{
	if (table->to->len > start)
		buffer_put(table->to, "#\n");
}
