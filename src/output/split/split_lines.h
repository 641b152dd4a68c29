/* The rows of --by as lines that stand alone, in CSV and in JSON. */
#pragma once

#include "model/split/split_query.h"
#include "output/json.h"
#include "output/stat.h"

enum split_entry_kind {
	SPLIT_ENTRY_KEY,
	SPLIT_ENTRY_OTHER,
	SPLIT_ENTRY_UNSEEN,
};

struct split_entry {
	enum split_entry_kind kind;
	size_t subject;              /* a position in the split's subjects */
	const struct split_row *row; /* borrowed; NULL unless it is a key's */
	struct split_figures figures;
};

typedef VEC(struct split_entry) split_entry_list;

/* Subject by subject, each with its own rest. The caller frees the list. */
split_entry_list split_lines_list(const struct model *model, const struct split *split,
				  struct split_request request);

/* Adds its members to an object that is open. */
void split_lines_put_json(struct json *json, const struct model *model, const struct split *split,
			  const struct split_entry *entry);

/* Those of all splits. `stamp` is as in struct row. */
void split_lines_write(buffer *to, const struct stat_layout *layout, const struct model *model,
		       enum span span, const char *stamp);
