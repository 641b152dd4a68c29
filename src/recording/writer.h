/* Appends records to a recording. After a write has failed, it writes no more. */
#pragma once

#include <stdint.h>

#include "stream/record.h"

struct writer;

/* Borrows the descriptor, and writes the file's head. */
struct writer *writer_new(int fd);
void writer_free(struct writer *writer);

/* The record must be one that the model has accepted. */
void writer_add(struct writer *writer, const struct record *record);

/* Writes out what has been added, as a block. */
void writer_flush(struct writer *writer);

/* The errno of the write that failed, or 0. */
int writer_failure(const struct writer *writer);
/* In bytes. */
uint64_t writer_size(const struct writer *writer);
