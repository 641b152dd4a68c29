/*
 * The recording that a run writes. An earlier one at that path is kept under another name, and is
 * put back if the run never starts.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "recording/writer.h"

/* A zeroed one is closed, and ignores what it is given. */
struct recorder {
	struct writer *writer;
	const char *path; /* borrowed */
	char *kept_path;  /* where the earlier recording went, or NULL */
	int fd;
	bool created, begun, due, ended;
};

/*
 * "-" is standard output. If the recording goes there, by any name, standard error takes its place.
 * Call recorder_close() whether or not it fails.
 */
int recorder_open(struct recorder *recorder, const char *path, struct error *error);

/* The run has started. */
void recorder_begin(struct recorder *recorder, const struct layout_info *layout);

void recorder_add(struct recorder *recorder, const struct record *record);

/* Call after each batch of records. Returns false if this or an earlier write failed. */
bool recorder_flush(struct recorder *recorder);

/* Says what was written, unless `quiet`. Fails if any write did. */
int recorder_close(struct recorder *recorder, bool quiet, struct error *error);
