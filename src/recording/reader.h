/*
 * Streams a recording's records, holding one block at a time. It trusts nothing in the file.
 * Whatever the file's format, the records are those of stream/record.h.
 *
 *	while ((code = reader_next(reader, &record, error)) > 0 &&
 *	       !(code = reader_apply(reader, &model, record, error)))
 *		look_at(record);
 *
 * The recording is complete if that ends with 0 and model.ended is set. All that came before an
 * error is sound. A name that came late is also given just after its frame, if the input
 * is a file or reader_use_pipe() allows it.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "model/model.h"
#include "recording/format1.h"

struct reader;

/* Between two records. To go back there, keep it together with a copy of the model. */
struct reader_position {
	uint64_t block; /* the offset in the file */
	uint32_t within;
	uint64_t work;                 /* so far; see limits.h */
	struct format1_counts format1; /* before that block */
	uint32_t frames;               /* so far */
	uint64_t awaited_ns; /* plus one: the time of the last record, if its frame awaits a name */
};

/* "-" is standard input. Borrows the path. */
int reader_open(struct reader **opened, const char *path, struct error *error);
void reader_free(struct reader *reader);

/* What to do about late names if the input is a pipe. At first, nothing is done. */
struct reader_pipe_use {
	uint64_t copy_bytes_max; /* to look ahead in; no record is given while they are awaited */
	FILE *warnings;          /* is told once of a name that was not seen ahead; may be NULL */
};

void reader_use_pipe(struct reader *reader, struct reader_pipe_use use);

/*
 * Returns 1 with a record that is valid until the next call, 0 where the file ends or was cut, or
 * -errno where it is damaged. Until reader_apply() has taken it, use only the record's head.
 */
int reader_next(struct reader *reader, const struct record **record, struct error *error);

/*
 * Applies what reader_next() gave, unless it makes no sense. After -EFBIG the model is too large to
 * be shown.
 */
int reader_apply(struct reader *reader, struct model *model, const struct record *record,
		 struct error *error);

/* The words for a recording that ends before its run did, and for one with nothing to show. */
void reader_describe_cut(const char *path, struct error *error);
int reader_refuse_empty(const char *path, struct error *error);

/* Where the next call of reader_next() will read. */
struct reader_position reader_tell(const struct reader *reader);
/* Goes to what reader_tell() gave. A pipe cannot. */
int reader_seek(struct reader *reader, struct reader_position position, struct error *error);
