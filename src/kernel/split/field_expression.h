/*
 * A print format for one field alone, which libtraceevent evaluates on a record that holds nothing
 * else.
 */
#pragma once

#include "kernel/split/kernel_enums.h"

struct field_expression;

/*
 * `print` is a string and its arguments, which mention no field but `field`, a number. Returns NULL
 * if libtraceevent could not evaluate it, or would get it wrong.
 */
struct field_expression *field_expression_of_number(const char *print, const char *field,
						    bool is_signed, struct kernel_enums *enums);
/* For a field of the type `enum TYPE`. Returns NULL if the kernel does not describe that. */
struct field_expression *field_expression_of_enum(const char *type, struct kernel_enums *enums);
/* For bytes that a conversion such as "pI4" prints. Returns NULL for any other conversion. */
struct field_expression *field_expression_of_address(const char *letters);
void field_expression_free(struct field_expression *expression);

/* Whether it prints a set of bits, so that a negative value must not be extended. */
bool field_expression_has_flags(const struct field_expression *expression);
/* Some of the words that it can print, separated by commas. */
const char *field_expression_words(const struct field_expression *expression);

struct field_name {
	const char *text;
	uint64_t value;
};

/* The entries of its tables of names, and then NULL. */
const struct field_name *field_expression_name(const struct field_expression *expression,
					       size_t index);

/* A number takes eight bytes. Writes nothing if the expression has no text for this value. */
void field_expression_print(struct field_expression *expression, const void *value,
			    size_t value_size, char *to, size_t size);
