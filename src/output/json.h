/* JSON written straight to a buffer: a tree for each of millions of samples would be too slow. */
#pragma once

#include "report/pass.h"

/* Each adds a comma if it needs one. `key` is safe text, or NULL inside an array. */
void put_raw(buffer *to, const char *key, const char *json);
void put_number(buffer *to, const char *key, uint64_t number);
void put_number_if(buffer *to, const char *key, bool known, uint64_t number);
void put_bool(buffer *to, const char *key, bool truth);
/* Untrusted text, or NULL for null. */
void put_text(buffer *to, const char *key, const char *text);

/* A member for each event that the window counted, null where it has no value. */
void put_window_values(struct report *report, const struct record_window *window);
