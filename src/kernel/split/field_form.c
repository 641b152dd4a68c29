#include "kernel/split/field_form.h"

#include <errno.h>
#include <fnmatch.h>
#include <net/ethernet.h>
#include <string.h>
#include <tracefs.h>

#include "base/text.h"
#include "kernel/resolve/trace_libraries.h"

#define SYSCALL_ENTRY "syscalls:sys_enter_*"

/*
 * What print formats do not tell. The three are patterns for the tracepoint, the field and its
 * type, and the first row that matches holds. A format's own names for the values come first.
 */
static const struct {
	const char *event, *field, *type;
	enum field_style style;
} known_numbers[] = {
	{ "raw_syscalls:*", "id", "*", STYLE_SYSCALL },
	{ "syscalls:*", "__syscall_nr", "*", STYLE_SYSCALL },
	/* These point to data, or to room for it, and not to a string. */
	{ SYSCALL_ENTRY, "@(buf|ubuf|list|optval|shmaddr|u_msg_ptr)", "*\\*", STYLE_POINTER },
	{ "syscalls:sys_enter_[gs]et@(host|domain)name", "name", "*", STYLE_POINTER },
	{ SYSCALL_ENTRY, "*", "?(const )char \\*", STYLE_TEXT },
	{ "*", "*", "*\\**", STYLE_POINTER },
	{ SYSCALL_ENTRY, "*dfd", "*", STYLE_DIRECTORY_FD },
	{ SYSCALL_ENTRY, "*", "umode_t", STYLE_OCTAL },
	{ SYSCALL_ENTRY, "@(*flag?(s)|*prot|*addr*|*mask|start|brk|cmd|arg*([0-9]))", "*",
	  STYLE_HEX },
	{ "@(signal|syscalls):!(*_rseq)", "sig", "*", STYLE_SIGNAL },
	{ SYSCALL_ENTRY, "*", "*", STYLE_DECIMAL },
	{ "*", "!(*rdev)", "dev_t", STYLE_DEVICE },
	{ "*", "errno", "*", STYLE_ERRNO },
	{ "sock:inet_sk_error_report", "error", "*", STYLE_ERRNO },
	{ "*", "?(*_)@(ret|retval|rc|res|result|err|error|err_code)", "@(int|long|s32|s64|ssize_t)",
	  STYLE_RESULT },
	{ "*", "*", "bool", STYLE_BOOL },
};

/* Every argument of a syscall is recorded as an unsigned long, whatever the call makes of it. */
static const struct {
	const char *type;
	uint16_t size;
	bool is_signed;
} argument_types[] = {
	{ "?(const )@(int|?(__)s32|pid_t|clockid_t|timer_t|mqd_t|key_t|key_serial_t|rwf_t)", 4,
	  true },
	{ "?(const )@(unsigned?( int)|?(__)u32|uint32_t|[ugq]id_t|enum *)", 4, false },
	{ "umode_t", 2, false },
	{ "?(const )@(long|?(l)off_t)", sizeof(long), true },
};

static const char *const descriptions[FIELD_STYLES] = {
	[STYLE_DECIMAL] = "a number",
	[STYLE_HEX] = "a number, in hexadecimal",
	[STYLE_RESULT] = "a number, or an error such as ENOENT",
	[STYLE_OCTAL] = "a mode, in octal",
	[STYLE_BOOL] = "true or false",
	[STYLE_CHARACTER] = "a character",
	[STYLE_ERRNO] = "an error such as ENOENT",
	[STYLE_SYSCALL] = "a system call, by name",
	[STYLE_SIGNAL] = "a signal, by name",
	[STYLE_DIRECTORY_FD] = "a directory's descriptor, or AT_FDCWD",
	[STYLE_DEVICE] = "a device, by name",
	[STYLE_CGROUP] = "a cgroup",
	[STYLE_POINTER] = "a pointer",
	[STYLE_FUNCTION] = "a kernel function, or an address",
	[STYLE_NAMED] = "a name",
	[STYLE_TEXT] = "text",
	[STYLE_ADDRESS] = "an address or identifier",
	[STYLE_BIT_LIST] = "a set of CPUs or nodes",
	[STYLE_BYTES] = "an array of bytes",
	[STYLE_DECIMAL_LIST] = "an array of numbers",
	[STYLE_HEX_LIST] = "an array of numbers",
};

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

int field_source_read(struct field_source *source, struct tracefs *tracefs, struct error *error)
{
	const int id = tracefs_id(tracefs, source->name, error);
	char *text;

	if (id < 0)
		return id;
	source->parser = tep_alloc();
	source->event = tracefs_parse_fields(tracefs, source->name, source->parser, &text);
	if (source->event)
		source->print = print_format_parse(text);
	free(text);
	return source->event ? 0
			     : error_set(error, EIO, "cannot read the format of %s", source->name);
}

void field_source_free(struct field_source *source)
{
	print_format_free(&source->print);
	tep_free(source->parser);
}

/* The kernel makes a record of the number and the arguments alone for a syscall's programs. */
static bool is_withheld(const struct field_source *source, const struct tep_format_field *field)
{
	return matches(SYSCALL_ENTRY, source->name) && field->flags & TEP_FIELD_IS_DYNAMIC;
}

uint32_t field_source_record_size(const struct field_source *source)
{
	uint32_t size = 0;

	for (const struct tep_format_field *field = source->event->format.fields; field;
	     field = field->next)
		if (!is_withheld(source, field))
			size = (uint32_t)(field->offset + field->size);
	return size;
}

static void shape_array(const struct field_source *source, const struct tep_format_field *field,
			const char *letters, struct field_form *form)
{
	const print_format *print = &source->print;
	const bool is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC;
	const bool as_hex = print_format_passes(print, field->name, "__print_hex");
	const bool as_array = print_format_passes(print, field->name, "_array(") && !as_hex;
	const bool has_words =
		field->elementsize == 2 || field->elementsize == 4 || field->elementsize == 8;

	form->place.source = is_dynamic ? SPLIT_DYNAMIC_ARRAY : SPLIT_ARRAY;
	form->element_size = has_words ? field->elementsize : 1;
	if (text_starts_with(letters, "pb") || strstr(field->type, "cpumask") ||
	    print_format_passes(print, field->name, "mask(")) {
		form->style = STYLE_BIT_LIST;
	} else if (has_words) {
		form->style = as_array || strpbrk(letters, "xXp") || !*letters ? STYLE_HEX_LIST
									       : STYLE_DECIMAL_LIST;
	} else if (!as_hex && !as_array &&
		   (text_equal(letters, "s") ||
		    matches("?(__*_loc )?(const )char?( )\\[*", field->type))) {
		form->place.source = is_dynamic ? SPLIT_DYNAMIC_STRING : SPLIT_STRING;
		form->style = STYLE_TEXT;
	} else {
		form->style = STYLE_BYTES;
	}
}

static void narrow_argument(const struct tep_format_field *field, struct split_field *place)
{
	for (size_t i = 0; i < ARRAY_LEN(argument_types); i++)
		if (matches(argument_types[i].type, field->type)) {
			place->size = argument_types[i].size;
			place->is_signed = argument_types[i].is_signed;
		}
}

static enum field_style style_of_number(const struct field_source *source,
					const struct tep_format_field *field, const char *letters)
{
	if (matches("p[sSfFB]", letters))
		return STYLE_FUNCTION;
	for (size_t i = 0; i < ARRAY_LEN(known_numbers); i++)
		if (matches(known_numbers[i].event, source->name) &&
		    matches(known_numbers[i].field, field->name) &&
		    matches(known_numbers[i].type, field->type))
			return known_numbers[i].style;
	if (*letters == 'p' && field->size == sizeof(long))
		return STYLE_POINTER;
	if (*letters == 'c' && text_equal(field->type, "char"))
		return STYLE_CHARACTER;
	if (*letters == 'o')
		return STYLE_OCTAL;
	return *letters == 'x' || *letters == 'X' ? STYLE_HEX : STYLE_DECIMAL;
}

static struct field_expression *find_names(const struct field_source *source,
					   const struct tep_format_field *field, bool is_signed)
{
	char *print = print_format_naming(&source->print, field->name);
	struct field_expression *expression =
		print ? field_expression_of_number(print, field->name, is_signed, source->enums)
		      : NULL;
	const char *type = strstr(field->type, "enum ");

	free(print);
	return expression || !type
		       ? expression
		       : field_expression_of_enum(type + strlen("enum "), source->enums);
}

static void shape_number(const struct field_source *source, const struct tep_format_field *field,
			 const char *letters, struct field_form *form)
{
	if (matches(SYSCALL_ENTRY, source->name))
		narrow_argument(field, &form->place);
	form->style = style_of_number(source, field, letters);
	if (form->style == STYLE_TEXT) {
		form->place.source = SPLIT_USER_STRING;
	} else if (form->style == STYLE_POINTER) {
		if (text_equal(letters, "s") && matches("?(const )char \\*", field->type)) {
			form->place.source = SPLIT_KERNEL_STRING;
			form->style = STYLE_TEXT;
		}
	} else if (form->style != STYLE_FUNCTION && form->style != STYLE_BOOL &&
		   (form->expression = find_names(source, field, form->place.is_signed))) {
		form->style = STYLE_NAMED;
	}
}

static int refuse(const struct field_source *source, const struct tep_format_field *field,
		  struct error *error)
{
	const int length = (int)strlen(field->name) - (int)strlen("___val");

	error_describe(error, "the kernel does not show the field %s of %s to a BPF program",
		       field->name, source->name);
	if (is_withheld(source, field) && matches("__?*_val", field->name))
		error_advise(error, "Use the argument itself: %.*s.", length, field->name + 2);
	else
		error_advise(error, "'evtop record' shows the text of single hits.");
	return -ENOTSUP;
}

int field_form_of(const struct field_source *source, const struct tep_format_field *field,
		  struct field_form *form, struct error *error)
{
	const struct print_conversion *conversion = print_format_find(&source->print, field->name);
	const char *letters = conversion ? conversion->letters : "";
	const bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);

	*form = (struct field_form){
		.place = { (__u16)field->offset, (__u16)field->size, SPLIT_NUMBER,
			   .is_signed = (field->flags & TEP_FIELD_IS_SIGNED) != 0,
			   .is_relative = (field->flags & TEP_FIELD_IS_RELATIVE) != 0 }
	};
	if (!field->size || is_withheld(source, field))
		return refuse(source, field, error);
	/* Some formats spell a MAC address out byte by byte. */
	if (is_array && field->size == ETH_ALEN && text_equal(letters, "x") &&
	    field->elementsize == 1)
		letters = "pM";
	if ((is_array || !strchr(field->type, '*')) &&
	    (form->expression = field_expression_of_address(letters))) {
		form->place.source =
			field->flags & TEP_FIELD_IS_DYNAMIC ? SPLIT_DYNAMIC_ARRAY : SPLIT_ARRAY;
		form->style = STYLE_ADDRESS;
	} else if (is_array || field->size > 8 || field->size & (field->size - 1)) {
		shape_array(source, field, letters, form);
	} else {
		shape_number(source, field, letters, form);
	}
	return 0;
}

bool field_form_is_quantity(const struct field_form *form)
{
	return form->style <= STYLE_RESULT;
}

void field_form_describe(const struct field_form *form, char *to, size_t size)
{
	const char *words = form->expression ? field_expression_words(form->expression) : "";

	if (*words)
		text_format(to, size, "%s %s",
			    field_expression_has_flags(form->expression) ? "any of" : "one of",
			    words);
	else
		text_copy(to, size, descriptions[form->style]);
}
