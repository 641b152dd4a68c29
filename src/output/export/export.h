/* The document that --export-json writes. */
#pragma once

#include <stdio.h>

#include "model/model.h"

enum {
	EXPORT_FORMAT = 1
};

/* Write errors are left to ferror(). */
void export_write(const struct model *model, FILE *out);
