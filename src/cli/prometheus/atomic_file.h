/*
 * A file that is replaced whole, again and again, so that a reader sees the old text or the new one
 * and never a part. Anyone may read it. Each text is first written to .NAME.tmp in the same folder.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A zeroed one is closed. */
struct atomic_file {
	const char *path; /* borrowed */
	char *temporary;
	int fd; /* of the latest text, whose lock says that the file has a writer; or -1 */
};

/* Checks that the file can be replaced, and leaves it as it is. Close it even if this fails. */
int atomic_file_open(struct atomic_file *file, const char *path, struct error *error);

/* After a failure, the file holds what it held before. */
int atomic_file_replace(struct atomic_file *file, const buffer *text, struct error *error);

void atomic_file_close(struct atomic_file *file);
