/* Reads the kernel's own tables through a BPF program, and knows their layouts from BTF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct engine_reader;

/* Needs no engine. */
int engine_reader_open(struct engine_reader **opened, struct error *error);
/* Accepts NULL. */
void engine_reader_close(struct engine_reader *reader);

/* Replaces each address with the word that is there. False if any is unreadable; that gives 0. */
bool engine_reader_gather(struct engine_reader *reader, uint64_t *words, size_t count);

/* Of the struct with that name, in bytes. Negative if the kernel has no such thing. */
int engine_reader_size(const struct engine_reader *reader, const char *type);
int engine_reader_offset(const struct engine_reader *reader, const char *type, const char *member);
