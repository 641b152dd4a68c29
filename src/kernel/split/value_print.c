#include "kernel/split/value_print.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/number.h"
#include "base/text.h"
#include "kernel/resolve/syscalls.h"
#include "kernel/split/syscall_values.h"
#include "kernel/symbol/kallsyms.h"

#define ABSENT "(null)"
#define EMPTY "(empty)"
#define UNREADABLE "(unreadable)"
#define CUT "..."

enum {
	ERRNO_MAX = 4095,
	MINOR_BITS = 20,
	SUFFIX_SIZE = 24, /* kept free for CUT and what tells equal texts apart */
};

struct text {
	char at[SPLIT_VALUE_SIZE - SUFFIX_SIZE];
};

static void load_devices(struct value_names *names)
{
	name_list numbers = file_list("%s/sys/dev/block", names->root);

	VEC_EACH(number, numbers) {
		char path[PATH_MAX], target[PATH_MAX] = "", *minor;
		const uint64_t major = strtoull(*number, &minor, 10);

		TEXT_FORMAT(path, "%s/sys/dev/block/%s", names->root, *number);
		if (*minor != ':' || readlink(path, target, sizeof(target) - 1) < 0)
			continue;
		struct device_name *device = VEC_PUSH(names->devices);

		device->number = major << MINOR_BITS | strtoull(minor + 1, NULL, 10);
		TEXT_COPY(device->name, basename(target));
	}
	name_list_free(&numbers);
	names->has_devices = true;
}

void value_names_free(struct value_names *names)
{
	VEC_FREE(names->devices);
	cgroup_names_free(&names->cgroups);
	intern_free(&names->pointers);
}

void value_printer_prepare(struct value_printer *printer)
{
	if (printer->form.style == STYLE_FUNCTION)
		kallsyms_are_shown();
	if (printer->form.style == STYLE_DEVICE && !printer->names->has_devices)
		load_devices(printer->names);
	if (printer->form.style == STYLE_CGROUP)
		cgroup_names_load(&printer->names->cgroups);
}

void value_printer_free(struct value_printer *printer)
{
	field_expression_free(printer->form.expression);
	intern_free(&printer->values);
	intern_free(&printer->texts);
	VEC_FREE(printer->value_ordinals);
	VEC_FREE(printer->text_uses);
}

/* Plain numbers hold addresses too. The last 16 MiB are left to masks and to negative numbers. */
static bool is_kernel_address(uint64_t number)
{
	return number >> 56 == 0xff && number < (uint64_t) - (INT64_C(16) << 20);
}

static void add_pointer(struct value_names *names, uint64_t address, struct text *text)
{
	if (names->shows_addresses)
		TEXT_APPEND(text->at, "0x%" PRIx64, address);
	else
		TEXT_APPEND(text->at, "ptr#%" PRIu32,
			    intern_add(&names->pointers, &address, sizeof(address)) + 1);
}

static uint64_t low_bytes(uint64_t number, size_t size)
{
	return size && size < sizeof(number) ? number & ((UINT64_C(1) << 8 * size) - 1) : number;
}

static void add_number(const struct value_printer *printer, uint64_t number, bool as_hex,
		       struct text *text)
{
	const bool is_signed = printer->form.place.is_signed;

	if (!is_signed && is_kernel_address(number))
		add_pointer(printer->names, number, text);
	else if (is_signed && (int64_t)number < 0)
		TEXT_APPEND(text->at, as_hex ? "-%#" PRIx64 : "-%" PRIu64, -number);
	else
		TEXT_APPEND(text->at, as_hex ? "%#" PRIx64 : "%" PRIu64, number);
}

static void print_error(uint64_t number, struct text *text)
{
	syscall_values_print(SPLIT_ERROR, (struct split_value){ number, NULL }, text->at,
			     sizeof(text->at));
}

static bool is_error(uint64_t number)
{
	return number && -number <= ERRNO_MAX;
}

static void print_pointer(struct value_names *names, uint64_t address, struct text *text)
{
	if (address >> 63 && -address > ERRNO_MAX)
		add_pointer(names, address, text);
	else
		TEXT_FORMAT(text->at, "0x%" PRIx64, address);
}

static void print_function(struct value_names *names, uint64_t address, struct text *text)
{
	uint64_t start;
	const char *name = address >> 63 ? kallsyms_symbol(address, &start) : NULL;

	if (!name)
		print_pointer(names, address, text);
	else if (address == start)
		TEXT_COPY(text->at, name);
	else
		TEXT_FORMAT(text->at, "%s+%#" PRIx64, name, address - start);
}

static void print_device(const struct value_names *names, uint64_t number, struct text *text)
{
	TEXT_FORMAT(text->at, "%" PRIu64 ":%" PRIu64, number >> MINOR_BITS,
		    number & ((1 << MINOR_BITS) - 1));
	VEC_EACH(device, names->devices)
		if (device->number == number)
			TEXT_COPY(text->at, device->name);
}

static void print_named(const struct value_printer *printer, uint64_t number, struct text *text)
{
	struct field_expression *expression = printer->form.expression;
	const bool has_flags = field_expression_has_flags(expression);
	const uint64_t given = has_flags ? low_bytes(number, printer->form.place.size) : number;
	uint64_t unnamed;

	if (!printer->form.place.is_signed && is_kernel_address(number))
		return;
	field_expression_print(expression, &given, sizeof(given), text->at, sizeof(text->at));
	/* Formats print a dash or a bracket, or the number in hex, where they have no name. */
	if (!text->at[strspn(text->at, "-()")] ||
	    (!has_flags && text_starts_with(text->at, "0x") && text_to_u64(text->at, &unnamed)))
		text->at[0] = '\0';
}

/* Writes nothing for a number that has no name. */
static void print_name(const struct value_printer *printer, uint64_t number, struct text *text)
{
	const enum field_style style = printer->form.style;

	if (style == STYLE_NAMED)
		print_named(printer, number, text);
	else if ((style == STYLE_RESULT || style == STYLE_ERRNO) && is_error(number))
		print_error(-number, text);
	else if (style == STYLE_ERRNO && is_error(-number))
		print_error(number, text);
	else if (style == STYLE_OCTAL && number <= UINT32_MAX)
		TEXT_FORMAT(text->at, "%#" PRIo64, number);
	else if (style == STYLE_BOOL && number <= 1)
		TEXT_COPY(text->at, number ? "true" : "false");
	else if (style == STYLE_CHARACTER && number < 128 && isgraph((int)number))
		TEXT_FORMAT(text->at, "%c", (int)number);
	else if (style == STYLE_SYSCALL && number <= UINT32_MAX && syscalls_name((uint32_t)number))
		TEXT_COPY(text->at, syscalls_name((uint32_t)number));
	else if (style == STYLE_SIGNAL && number < NSIG && sigabbrev_np((int)number))
		TEXT_FORMAT(text->at, "SIG%s", sigabbrev_np((int)number));
	else if (style == STYLE_DIRECTORY_FD && (int)number == AT_FDCWD)
		TEXT_COPY(text->at, "AT_FDCWD");
	else if (style == STYLE_DEVICE)
		print_device(printer->names, number, text);
	else if (style == STYLE_CGROUP)
		cgroup_names_print(&printer->names->cgroups, number, text->at, sizeof(text->at));
	else if (style == STYLE_POINTER)
		print_pointer(printer->names, number, text);
	else if (style == STYLE_FUNCTION)
		print_function(printer->names, number, text);
}

static void print_number(const struct value_printer *printer, uint64_t number, struct text *text)
{
	const enum field_style style = printer->form.style;
	/* A result that large is an address, such as mmap's. */
	const bool as_hex =
		style == STYLE_HEX || (style == STYLE_RESULT && (int64_t)number >> 40 > 0);

	print_name(printer, number, text);
	if (!text->at[0])
		add_number(printer, number, as_hex, text);
}

static void print_text(const char *bytes, size_t size, struct text *text)
{
	static const char *const reserved[] = { ABSENT, EMPTY, UNREADABLE, SPLIT_OTHER };

	TEXT_FORMAT(text->at, "%.*s", (int)size, bytes);
	for (size_t i = 0; i < ARRAY_LEN(reserved); i++)
		if (text_equal(text->at, reserved[i]))
			TEXT_FORMAT(text->at, "\"%s\"", reserved[i]);
}

static bool has_room(const struct text *text)
{
	return strlen(text->at) + 1 < sizeof(text->at);
}

static void print_bit_list(const uint8_t *bytes, size_t size, struct text *text)
{
	for (size_t bit = 0, first = 0; bit <= 8 * size; bit++) {
		if (bit < 8 * size && bytes[bit / 8] >> bit % 8 & 1)
			continue;
		if (bit > first)
			TEXT_APPEND(text->at, "%s%zu", text->at[0] ? "," : "", first);
		if (bit > first + 1)
			TEXT_APPEND(text->at, "-%zu", bit - 1);
		first = bit + 1;
	}
}

static void print_list(const struct value_printer *printer, const uint8_t *bytes, size_t size,
		       struct text *text)
{
	const size_t step = printer->form.element_size, spare_bits = 64 - 8 * step;

	TEXT_COPY(text->at, "{");
	for (size_t at = 0; at < size && has_room(text); at += step) {
		uint64_t number = 0;

		memcpy(&number, bytes + at, MIN(step, size - at));
		if (printer->form.place.is_signed)
			number = (uint64_t)((int64_t)(number << spare_bits) >> spare_bits);
		TEXT_APPEND(text->at, "%s", at ? "," : "");
		add_number(printer, number, printer->form.style == STYLE_HEX_LIST, text);
	}
	TEXT_APPEND(text->at, "}");
}

static void print_hex_bytes(const uint8_t *bytes, size_t size, struct text *text)
{
	for (size_t digit = 0; digit < 2 * size && digit + 1 < sizeof(text->at); digit++)
		text->at[digit] = "0123456789abcdef"[bytes[digit / 2] >> (digit % 2 ? 0 : 4) & 15];
}

static void print_bytes(const struct value_printer *printer, const void *bytes, size_t size,
			struct text *text)
{
	const enum field_style style = printer->form.style;

	if (style == STYLE_TEXT)
		print_text(bytes, size, text);
	else if (style == STYLE_BIT_LIST)
		print_bit_list(bytes, size, text);
	else if (style == STYLE_DECIMAL_LIST || style == STYLE_HEX_LIST)
		print_list(printer, bytes, size, text);
	else if (style == STYLE_ADDRESS && size)
		field_expression_print(printer->form.expression, bytes, size, text->at,
				       sizeof(text->at));
	if (!text->at[0] && (style == STYLE_BYTES || style == STYLE_ADDRESS))
		print_hex_bytes(bytes, size, text);
	if (!text->at[0])
		TEXT_COPY(text->at, EMPTY);
}

/* Of the values that have this text, which one this is. The first to appear is 1. */
static uint32_t find_ordinal(struct value_printer *printer, const void *value, size_t size,
			     const struct text *text)
{
	const uint32_t number = intern_add(&printer->values, value, size);

	if (number == printer->value_ordinals.len) {
		const uint32_t use = intern_add(&printer->texts, text->at, strlen(text->at));

		VEC_RESIZE(printer->text_uses, printer->texts.ends.len);
		*VEC_PUSH(printer->value_ordinals) = ++printer->text_uses.at[use];
	}
	return printer->value_ordinals.at[number];
}

/*
 * Rows that read the same become one. But a format may leave out bits, two functions may have one
 * name, and a long array is cut.
 */
static void tell_apart(struct value_printer *printer, struct split_value value,
		       const struct text *text, char *to, size_t size)
{
	const enum field_style style = printer->form.style;
	uint32_t ordinal = 1;

	if (style == STYLE_NAMED || style == STYLE_FUNCTION || style == STYLE_CHARACTER ||
	    (!value.bytes && !has_room(text)))
		ordinal = find_ordinal(printer, &value.number, sizeof(value.number), text);
	else if (value.bytes && !has_room(text))
		ordinal = find_ordinal(printer, value.bytes, value.number & BYTES_SIZE, text);
	if (ordinal > 1 && style == STYLE_NAMED && !is_kernel_address(value.number))
		text_append(to, size, " (%#" PRIx64 ")",
			    low_bytes(value.number, printer->form.place.size));
	else if (ordinal > 1)
		text_append(to, size, " #%" PRIu32, ordinal);
}

void value_printer_print(struct value_printer *printer, struct split_value value, char *to,
			 size_t size)
{
	struct text text = { "" };

	if (printer->form.place.is_log2)
		TEXT_COPY(text.at, number_range((int64_t)value.number).text);
	else if (!value.bytes)
		print_number(printer, value.number, &text);
	else if (value.number & (BYTES_ABSENT | BYTES_UNREADABLE))
		TEXT_COPY(text.at, value.number & BYTES_ABSENT ? ABSENT : UNREADABLE);
	else
		print_bytes(printer, value.bytes, value.number & BYTES_SIZE, &text);
	text_format(to, size, "%s%s", text.at,
		    !has_room(&text) || (value.bytes && value.number & BYTES_CUT) ? CUT : "");
	tell_apart(printer, value, &text, to, size);
}
