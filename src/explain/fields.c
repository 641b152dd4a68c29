#include "explain/fields.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/meaning.h"
#include "explain/compose.h"

enum {
	INDENT = 2,
	NARROWEST_MEANING = 36, /* with less room beside the type, it goes below */
	TEXT_SIZE = 1024,
};

void fields_write_names(struct page *page, const struct tracepoint_format *format)
{
	char text[TEXT_SIZE] = "";

	VEC_EACH(field, format->fields)
		if (!field->common)
			TEXT_APPEND(text, "%s`%s`", text[0] ? ", " : "Fields: ", field->name);
	if (text[0])
		compose_prose(page, PAGE_TEXT, 0, text);
}

static size_t columns_used(const struct page *page)
{
	return compose_columns(&page->lines.at[page->lines.len - 1]);
}

/* Goes to that column, on a new line if this one is past it. */
static void move_to(struct page *page, size_t column)
{
	if (columns_used(page) >= column)
		compose_line(page);
	compose_tab(page, column);
}

static void write_values(struct page *page, const struct tracepoint_format *format, size_t field,
			 size_t column)
{
	bool first = true, partial = false;

	VEC_EACH(value, format->values) {
		if (value->field != field)
			continue;
		if (!first)
			compose_span(page, PAGE_DIM, ",");
		if (first || columns_used(page) + strlen(value->name) + strlen(value->number) +
					     strlen("  = ,") >
				     page->width)
			move_to(page, column);
		else
			compose_span(page, PAGE_DIM, " ");
		compose_span(page, PAGE_CODE, "%s", value->name);
		compose_span(page, PAGE_DIM, " = %s", value->number);
		first = false;
		partial |= value->is_partial;
	}
	if (!partial)
		return;
	move_to(page, column);
	compose_flow(page, PAGE_DIM, "These are bits: filter with &.");
}

static void write_field(struct page *page, const char *tracepoint,
			const struct tracepoint_format *format, size_t at, size_t names,
			size_t column)
{
	const struct tracepoint_field *field = &format->fields.at[at];
	const struct field_meaning meaning = meaning_of_field(tracepoint, field->name);
	char text[TEXT_SIZE];

	compose_line(page);
	compose_span(page, PAGE_CODE, "%*s%-*s", INDENT, "", (int)names, field->name);
	compose_span(page, PAGE_DIM, "  %s", field->type);
	if (*meaning.text) {
		TEXT_COPY(text, meaning.text);
		if (*meaning.unit)
			TEXT_APPEND(text, " (%s)", meaning.unit);
		move_to(page, column);
		compose_flow(page, PAGE_TEXT, text);
	}
	write_values(page, format, at, column);
}

void fields_write(struct page *page, const char *tracepoint, const struct tracepoint_format *format)
{
	const size_t furthest = MAX(page->width, NARROWEST_MEANING + 6) - NARROWEST_MEANING;
	size_t names = 0, column = 0;

	VEC_EACH(field, format->fields)
		names = field->common ? names : MAX(names, strlen(field->name));
	VEC_EACH(field, format->fields) {
		const size_t end = INDENT + names + 2 + strlen(field->type) + 2;

		column = field->common || end > furthest ? column : MAX(column, end);
	}
	for (size_t i = 0; i < format->fields.len; i++)
		if (!format->fields.at[i].common)
			write_field(page, tracepoint, format, i, names, column ? column : 6);
	if (names)
		compose_line(page);
	compose_prose(
		page, PAGE_TEXT, INDENT,
		names ? "`--filter` counts only the hits whose fields pass a test. `--by FIELD` "
			"counts the hits for each value, `--by FIELD:log2` makes a histogram, "
			"and `--sum FIELD` adds a field up."
		      : "It has none of its own.");
}
