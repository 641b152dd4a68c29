/* The names that a tracepoint's print format gives to the values of its fields. */
#pragma once

#include "kernel/resolve/resolve.h"

/* resolve_tracepoint_format(), with its `values` and its `pair` too. */
int field_values_read_format(struct machine *machine, const char *name,
			     struct tracepoint_format *format, struct error *error);
