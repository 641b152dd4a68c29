/* Where compare and diff write their result. */
#pragma once

#include "cli/outfile.h"
#include "compare/changes.h"

/* Set the first four members, and zero the rest. */
struct change_output {
	const char *table_path, *export_path; /* or NULL */
	bool quiet, full;
	struct outfile table, export;
};

/* Call change_output_close() whether or not it fails. */
int change_output_open(struct change_output *output, struct error *error);
void change_output_write(struct change_output *output, const struct changes *changes);
/* Returns `status`, unless a write failed. */
int change_output_close(struct change_output *output, int status, struct error *error);
