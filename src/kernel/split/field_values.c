#include "kernel/split/field_values.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <tracefs.h>

#include "base/number.h"
#include "base/text.h"
#include "event/meaning.h"
#include "kernel/resolve/machine.h"
#include "kernel/split/field_form.h"

struct listing {
	struct tracepoint_format *format;
	size_t field;
	const struct field_form *form;
};

struct printed {
	char text[256];
};

static struct printed print(const struct listing *listing, uint64_t value)
{
	struct printed printed;

	field_expression_print(listing->form->expression, &value, sizeof(value), printed.text,
			       sizeof(printed.text));
	return printed;
}

/* Whether the format masks some bits out before it looks the value up. */
static bool ignores_bits(const struct listing *listing, uint64_t value)
{
	const struct printed printed = print(listing, value);

	for (unsigned bit = 0; value && bit < 8U * listing->form->place.size; bit++)
		if (!(value >> bit & 1) &&
		    text_equal(print(listing, value | UINT64_C(1) << bit).text, printed.text))
			return true;
	return false;
}

/* The number is as a filter takes it, which refuses a negative one for an unsigned field. */
static void add(const struct listing *listing, const char *name, uint64_t value, bool of_table)
{
	const struct tracepoint_field *field = &listing->format->fields.at[listing->field];
	const bool has_flags = field_expression_has_flags(listing->form->expression);
	const bool is_negative = (int64_t)value < 0;
	struct tracepoint_value added = {
		.field = listing->field,
		.is_partial =
			has_flags || (of_table && !is_negative && ignores_bits(listing, value)),
	};

	TEXT_COPY(added.name, name);
	if ((added.is_partial && value > 9) || (is_negative && !field->is_signed))
		TEXT_FORMAT(added.number, "%#" PRIx64,
			    value & UINT64_MAX >> (64 - 8 * listing->form->place.size));
	else
		TEXT_COPY(added.number, number_signed(value, is_negative).text);
	VEC_EACH(known, listing->format->values)
		if (known->field == added.field && (text_equal(known->name, added.name) ||
						    text_equal(known->number, added.number)))
			return;
	*VEC_PUSH(listing->format->values) = added;
}

/* Takes whatever the format prints for that value, if it is one name. */
static void add_as_printed(const struct listing *listing, uint64_t value)
{
	const struct printed printed = print(listing, value);

	if (isalpha((unsigned char)printed.text[strspn(printed.text, "_")]) &&
	    !strpbrk(printed.text, "|,") && !strstr(printed.text, "0x"))
		add(listing, printed.text, value, false);
}

static bool has_flag(struct printed printed, const char *name)
{
	for (char *rest = printed.text, *flag; (flag = strsep(&rest, "|, "));)
		if (text_equal(flag, name))
			return true;
	return false;
}

/* A format may shift or mask the field before it looks in its table, so each number is tried. */
static void add_from_table(const struct listing *listing, const struct field_name *entry)
{
	for (unsigned shift = 0; shift < 8U * listing->form->place.size; shift++) {
		const struct printed printed = print(listing, entry->value << shift);

		if (text_equal(printed.text, entry->text) ||
		    (!shift && has_flag(printed, entry->text))) {
			add(listing, entry->text, entry->value << shift, true);
			return;
		}
	}
}

static void list_values(const struct listing *listing)
{
	const struct field_expression *expression = listing->form->expression;
	const bool has_flags = field_expression_has_flags(expression);
	const struct field_name *entry;

	add_as_printed(listing, 0);
	for (size_t i = 0; (entry = field_expression_name(expression, i)); i++)
		if (!text_equal(entry->text, "0")) /* as some tables end */
			add_from_table(listing, entry);
	for (unsigned bit = 0; bit < (has_flags ? 8U * listing->form->place.size : 1); bit++)
		add_as_printed(listing, UINT64_C(1) << bit);
}

static void add_values(struct machine *machine, const char *name, struct tracepoint_format *format)
{
	struct kernel_enums enums = { .root = machine->root };
	struct field_source source = { .name = name, .enums = &enums };
	struct error ignored;
	const bool readable = !field_source_read(&source, &machine->tracefs, &ignored);

	for (size_t i = 0; readable && i < format->fields.len; i++) {
		const struct tep_format_field *field =
			tep_find_field(source.event, format->fields.at[i].name);
		struct field_form form;

		if (!field || field_form_of(&source, field, &form, &ignored))
			continue;
		if (form.style == STYLE_NAMED)
			list_values(&(struct listing){ format, i, &form });
		field_expression_free(form.expression);
	}
	field_source_free(&source);
	kernel_enums_free(&enums);
}

int field_values_read_format(struct machine *machine, const char *name,
			     struct tracepoint_format *format, struct error *error)
{
	const int code = resolve_tracepoint_format(machine, name, format, error);
	struct error ignored;

	if (code)
		return code;
	name_list pairs = meaning_possible_pairs(name);

	VEC_EACH(pair, pairs)
		if (!format->pair[0] && tracefs_id(&machine->tracefs, *pair, &ignored) >= 0)
			TEXT_COPY(format->pair, *pair);
	name_list_free(&pairs);
	add_values(machine, name, format);
	return 0;
}
