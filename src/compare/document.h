/* Reads an export of any release. It trusts nothing in it: a value of the wrong type is absent. */
#pragma once

#include <json.h>
#include <stdbool.h>

#include "base/error.h"

/* Fails unless the text is one export. Free the result with json_object_put(). */
int document_parse(json_object **parsed, const char *name, const char *text, size_t size,
		   struct error *error);

/* These take any value as the object, even NULL. */
json_object *document_member(json_object *object, const char *key);
/* Empty if it is absent. */
const char *document_text(json_object *object, const char *key);
bool document_is_true(json_object *object, const char *key);
bool document_number(json_object *object, const char *key, long double *number);
/* 0 if it is absent. */
long double document_number_or_zero(json_object *object, const char *key);

size_t document_length(json_object *array);
json_object *document_item(json_object *array, size_t index);
/* The value itself, which may be an item. */
const char *document_as_text(json_object *value);
bool document_as_number(json_object *value, long double *number);
