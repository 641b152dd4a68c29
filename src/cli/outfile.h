/*
 * A file for results. It is opened before the run, so that a bad path is refused in time, but
 * emptied only once the run has started, so that a refused run loses nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* A zeroed one is closed. */
struct outfile {
	FILE *stream;
	const char *name; /* borrowed */
	bool created, keep_contents, begun;
	int failure; /* errno of the first write that failed */
};

/* "-" is the same as `standard`, which is stdout or stderr. */
int outfile_open(struct outfile *file, const char *path, bool append, FILE *standard,
		 struct error *error);
int outfile_adopt(struct outfile *file, int fd, struct error *error);

void outfile_begin(struct outfile *file);

/* Returns false if this or an earlier write failed. */
bool outfile_flush(struct outfile *file);

/* Removes a new file that was never begun. Fails if any write did. */
int outfile_close(struct outfile *file, struct error *error);

/* Whether it is the same file or pipe as standard error, as `--log-fd 1 2>&1` makes it. */
bool outfile_is_stderr(const struct outfile *file);
