/* Writes whole records of one tracepoint, with each value as people know it. */
#pragma once

#include "kernel/resolve/tracepoint_decode.h"

struct record_text;

/* NULL if the format cannot be read. This loads all that writing would have to wait for. */
struct record_text *record_text_new(struct tracefs *tracefs, const char *tracepoint);
void record_text_free(struct record_text *text);

/*
 * Both write untrusted text, or return false and write nothing.
 *
 * The first gives the gist, such as "sh -> idle (sleeping)", of the tracepoints that gists.c knows.
 * The second gives every field as name=value, where the print format turns numbers into names:
 * libtraceevent gets some of those wrong, and field_expression.c does not.
 */
bool record_text_gist(struct record_text *text, struct raw_record record, char *to, size_t size);
bool record_text_fields(struct record_text *text, struct raw_record record, char *to, size_t size);
