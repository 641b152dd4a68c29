/* The document that --export-json writes. */
#pragma once

#include <json.h>
#include <stdio.h>

#include "model/model.h"

enum {
	EXPORT_FORMAT = 1
};

/* Free it with json_object_put(). */
json_object *export_make(const struct model *model);

/* Prints a document and frees it. Write errors are left to ferror(). */
void export_print(json_object *root, FILE *out);

/* Both of those. */
void export_write(const struct model *model, FILE *out);
