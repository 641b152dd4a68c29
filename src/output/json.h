/*
 * Writes JSON straight into a buffer, for output that is too long or too frequent to build as a
 * tree. It places the commas and remembers what is open, so the buffer may be emptied at any time.
 *
 * `key` names a member of an object. It is NULL in an array, and for the outermost value.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

enum {
	JSON_DEPTH_MAX = 16
};

enum json_container {
	JSON_OBJECT,
	JSON_ARRAY,
	JSON_ARRAY_OF_LINES, /* each element has a line of its own */
};

/* Set the first two members, and zero the rest. */
struct json {
	buffer *to;  /* borrowed */
	bool spaced; /* {"a" : 1, "b" : 2}, as perf stat writes it, and not {"a":1,"b":2} */
	bool needs_comma;
	unsigned depth;
	enum json_container open[JSON_DEPTH_MAX];
};

void json_open(struct json *json, const char *key, enum json_container container);
/* Closes the innermost container. */
void json_close(struct json *json);
/* Closes every container and ends the line. Another document may follow. */
void json_finish(struct json *json);

void json_number(struct json *json, const char *key, uint64_t number);
/* Writes null unless `known`. */
void json_number_if(struct json *json, const char *key, bool known, uint64_t number);
/* A number that is already formatted, such as 1.50. */
void json_decimal(struct json *json, const char *key, const char *digits);
void json_boolean(struct json *json, const char *key, bool truth);

/* Untrusted text, as text_safe() gives it. Writes null for NULL. */
void json_text(struct json *json, const char *key, const char *text);
/* One string of several such texts. NULL ends the list. */
void json_joined(struct json *json, const char *key, const char *const texts[]);
