#include "kernel/split/record_text.h"

#include <string.h>
#include <tracefs.h>

#include "base/text.h"
#include "kernel/split/gists.h"
#include "kernel/split/value_print.h"

enum {
	LONGEST_STRING = 38 /* among a syscall's arguments */
};

struct printed_field {
	char name[64];
	struct value_printer printer;
	bool is_string; /* it points to one in the task's memory */
};

struct record_text {
	VEC(struct printed_field) fields;
	struct value_names names;
	const char *gist; /* or NULL */
	bool by_fields;
};

/* One {field} or {field:wording} of a gist. */
struct blank {
	char field[64], wording[16];
	const char *end;
};

static struct blank read_blank(const char *brace)
{
	const size_t name = strcspn(brace + 1, ":}"), whole = strcspn(brace + 1, "}");
	struct blank blank = { .end = brace + whole + 2 };

	TEXT_FORMAT(blank.field, "%.*s", (int)name, brace + 1);
	if (whole > name)
		TEXT_FORMAT(blank.wording, "%.*s", (int)(whole - name - 1), brace + name + 2);
	return blank;
}

static struct printed_field *find_field(const struct record_text *text, const char *name)
{
	VEC_EACH(field, text->fields)
		if (text_equal(field->name, name))
			return field;
	return NULL;
}

static bool can_fill(const struct record_text *text, const char *gist)
{
	for (const char *at = gist; (at = strchr(at, '{')); at++) {
		const struct blank blank = read_blank(at);

		if (!text_equal(blank.field, GIST_ARGUMENTS) && !find_field(text, blank.field))
			return false;
	}
	return true;
}

static void add_field(struct record_text *text, const struct field_source *source,
		      const struct tep_format_field *format)
{
	struct printed_field *field = VEC_PUSH(text->fields);
	struct field_form *form = &field->printer.form;
	struct error ignored;

	TEXT_COPY(field->name, format->name);
	field->printer.names = &text->names;
	/* A BPF program is not shown the copy of a syscall's string, but a sample has it. */
	if (field_form_of(source, format, form, &ignored)) {
		form->place.source =
			format->flags & TEP_FIELD_IS_DYNAMIC ? SPLIT_DYNAMIC_STRING : SPLIT_STRING;
		form->style = STYLE_TEXT;
	} else if (form->place.source == SPLIT_USER_STRING) {
		form->place.source = SPLIT_NUMBER;
		form->style = STYLE_POINTER;
		field->is_string = true;
	}
	value_printer_prepare(&field->printer);
}

/* Only libtraceevent can follow a pointer to one of the kernel's constant strings. */
static bool is_better_by_fields(const struct record_text *text)
{
	bool has_names = false;

	VEC_EACH(field, text->fields) {
		if (field->printer.form.place.source == SPLIT_KERNEL_STRING)
			return false;
		has_names |= field->printer.form.style == STYLE_NAMED;
	}
	return has_names;
}

struct record_text *record_text_new(struct tracefs *tracefs, const char *tracepoint)
{
	struct kernel_enums enums = { .root = tracefs->root };
	struct field_source source = { .name = tracepoint, .enums = &enums };
	struct record_text *text = NULL;
	struct error ignored;

	if (!field_source_read(&source, tracefs, &ignored)) {
		size_t position = 0;

		text = alloc_array(1, sizeof(*text));
		text->names =
			(struct value_names){ .root = tracefs->root, .shows_addresses = true };
		for (const struct tep_format_field *field = source.event->format.fields; field;
		     field = field->next)
			add_field(text, &source, field);
		text->by_fields = is_better_by_fields(text);
		do
			text->gist = gists_next(tracepoint, &position);
		while (text->gist && !can_fill(text, text->gist));
	}
	field_source_free(&source);
	kernel_enums_free(&enums);
	return text;
}

void record_text_free(struct record_text *text)
{
	if (!text)
		return;
	VEC_EACH(field, text->fields)
		value_printer_free(&field->printer);
	VEC_FREE(text->fields);
	value_names_free(&text->names);
	free(text);
}

static uint64_t read_number(const uint8_t *bytes, size_t size, bool is_signed)
{
	const size_t spare_bits = 64 - 8 * size;
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return is_signed ? (uint64_t)((int64_t)(number << spare_bits) >> spare_bits) : number;
}

static struct split_value read_value(const struct split_field *place, struct raw_record record)
{
	const struct split_value unreadable = { BYTES_UNREADABLE, "" };
	const uint8_t *bytes = record.bytes;
	size_t offset = place->offset, size = place->size;

	if (offset + size > record.size || place->source == SPLIT_KERNEL_STRING)
		return unreadable;
	if (place->source == SPLIT_NUMBER)
		return (struct split_value){ read_number(bytes + offset, size, place->is_signed),
					     NULL };
	if (place->source == SPLIT_DYNAMIC_ARRAY || place->source == SPLIT_DYNAMIC_STRING) {
		const uint64_t location = read_number(bytes + offset, sizeof(uint32_t), false);

		offset = (location & UINT16_MAX) + (place->is_relative ? offset + size : 0);
		size = location >> 16;
		if (offset + size > record.size)
			return unreadable;
	}
	if (place->source == SPLIT_STRING || place->source == SPLIT_DYNAMIC_STRING)
		size = strnlen((const char *)bytes + offset, size);
	return (struct split_value){ size, bytes + offset };
}

static struct gist_value print_value(struct printed_field *field, struct raw_record record)
{
	const struct split_value value = read_value(&field->printer.form.place, record);
	struct gist_value printed = { .number = value.number };

	value_printer_print(&field->printer, value, printed.text, sizeof(printed.text));
	return printed;
}

/* A path's end tells most. */
static void add_string(const char *string, char *to, size_t size)
{
	const size_t length = strlen(string);
	const char *end = string + (length > LONGEST_STRING ? length - LONGEST_STRING + 3 : 0);

	text_append(to, size, "\"%s%s\"", end > string ? "..." : "", end);
}

/* Newer kernels record the string that the argument `name` points to as `__name_val`. */
static void add_arguments(struct record_text *text, struct raw_record record, char *to, size_t size)
{
	const char *separator = "";

	VEC_EACH(field, text->fields) {
		char name[sizeof(field->name) + sizeof("___val")];

		if (text_starts_with(field->name, "__"))
			continue;
		TEXT_FORMAT(name, "__%s_val", field->name);
		struct printed_field *copy = field->is_string ? find_field(text, name) : NULL;
		const struct gist_value value = print_value(copy ? copy : field, record);

		/* It is nearly always that, and would crowd out the path. */
		if (!copy && text_equal(value.text, "AT_FDCWD"))
			continue;
		text_append(to, size, "%s%s", separator, copy ? "" : value.text);
		if (copy)
			add_string(value.text, to, size);
		separator = ", ";
	}
}

static void mark_cut(char *to, size_t size)
{
	static const char cut[] = "...";

	if (strlen(to) + 1 == size && size >= sizeof(cut))
		memcpy(to + size - sizeof(cut), cut, sizeof(cut));
}

bool record_text_gist(struct record_text *text, struct raw_record record, char *to, size_t size)
{
	if (!text || !text->gist)
		return false;
	*to = '\0';
	for (const char *at = text->gist; *at;) {
		const size_t plain = strcspn(at, "{");

		text_append(to, size, "%.*s", (int)plain, at);
		if (!at[plain])
			break;
		const struct blank blank = read_blank(at + plain);

		if (text_equal(blank.field, GIST_ARGUMENTS)) {
			add_arguments(text, record, to, size);
		} else {
			struct gist_value value =
				print_value(find_field(text, blank.field), record);

			gists_reword(blank.wording, &value);
			text_append(to, size, "%s", value.text);
		}
		at = blank.end;
	}
	mark_cut(to, size);
	return true;
}

bool record_text_fields(struct record_text *text, struct raw_record record, char *to, size_t size)
{
	if (!text || !text->by_fields)
		return false;
	*to = '\0';
	VEC_EACH(field, text->fields)
		text_append(to, size, "%s%s=%s", *to ? " " : "", field->name,
			    print_value(field, record).text);
	mark_cut(to, size);
	return true;
}
