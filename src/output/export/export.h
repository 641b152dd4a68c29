/* The document that --export-json writes. */
#pragma once

#include <json.h>
#include <stdio.h>

#include "budget/judgement.h"
#include "model/model.h"

enum {
	EXPORT_FORMAT = 1
};

/* Free it with json_object_put(). */
json_object *export_make(const struct model *model);

/* The same for the last of several runs, with their sum and their judgements. Either may be NULL.
 */
json_object *export_make_with(const struct model *model, const struct model *sum,
			      const judgement_list *judgements);

/* Prints a document and frees it. Write errors are left to ferror(). */
void export_print(json_object *root, FILE *out);

/* export_make(), and then export_print(). */
void export_write(const struct model *model, FILE *out);
