/* What the fields of well-known tracepoints mean. The kernel gives only their names and types. */
#pragma once

/* A short phrase, or NULL. */
const char *field_meaning(const char *tracepoint, const char *field);
