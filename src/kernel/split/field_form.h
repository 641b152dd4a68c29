/* How each field of a tracepoint is read in the kernel, and how its values are written. */
#pragma once

#include "kernel/resolve/tracefs.h"
#include "kernel/split/field_expression.h"
#include "kernel/split/print_format.h"
#include "kernel/split/split_field.h"

enum field_style {
	/* Quantities. */
	STYLE_DECIMAL,
	STYLE_HEX,
	STYLE_RESULT, /* an error if it is negative */
	/* Other numbers. */
	STYLE_OCTAL,
	STYLE_BOOL,
	STYLE_CHARACTER,
	STYLE_ERRNO, /* of either sign */
	STYLE_SYSCALL,
	STYLE_SIGNAL,
	STYLE_DIRECTORY_FD,
	STYLE_DEVICE,
	STYLE_CGROUP,
	STYLE_POINTER,
	STYLE_FUNCTION,
	STYLE_NAMED, /* by its expression */
	/* Bytes. */
	STYLE_TEXT,
	STYLE_ADDRESS, /* by its expression */
	STYLE_BIT_LIST,
	STYLE_BYTES,
	STYLE_DECIMAL_LIST,
	STYLE_HEX_LIST,
	FIELD_STYLES
};

struct field_form {
	struct split_field place;
	enum field_style style;
	size_t element_size;                 /* of a list */
	struct field_expression *expression; /* owned; may be NULL */
};

struct tep_event;
struct tep_format_field;

struct field_source {
	const char *name; /* of the tracepoint; borrowed */
	struct tep_handle *parser;
	struct tep_event *event;
	print_format print;
	struct kernel_enums *enums; /* borrowed */
};

/* Set `name` and `enums` on a zeroed source. The caller frees it, also after a failure. */
int field_source_read(struct field_source *source, struct tracefs *tracefs, struct error *error);
void field_source_free(struct field_source *source);

/* How many bytes at the start of its records a BPF program may load. */
uint32_t field_source_record_size(const struct field_source *source);

/* Returns -ENOTSUP, and says why, for a field that a BPF program cannot read. */
int field_form_of(const struct field_source *source, const struct tep_format_field *field,
		  struct field_form *form, struct error *error);

/* Whether a sum or a histogram of it means something. */
bool field_form_is_quantity(const struct field_form *form);
/* What its values are: "a kernel function", "one of S, D, R". */
void field_form_describe(const struct field_form *form, char *to, size_t size);
