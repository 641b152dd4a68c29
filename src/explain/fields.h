/* A tracepoint's fields, with their meanings, units and named values. */
#pragma once

#include "explain/explain.h"

/* One line of their names. */
void fields_write_names(struct page *page, const struct tracepoint_format *format);

void fields_write(struct page *page, const char *tracepoint,
		  const struct tracepoint_format *format);
