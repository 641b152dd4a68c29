/* The export's "splits": one for each event or syscall that a --by has split. */
#include "base/text.h"
#include "model/split/split_query.h"
#include "output/export/export_parts.h"

static void add_row(json_object *to, const struct split *split, const struct split_line *line)
{
	json_object *values = add_child(to, "key", json_object_new_array());

	for (size_t key = 0; key < split->info.key_count; key++)
		json_object_array_add(values, json_object_new_string(TEXT_SAFE(split_text(
						      split, line->row->key.values[key]))));
	add_number(to, "count", line->figures.count);
	add_number_if(to, "sum", *split->info.sum, line->figures.sum);
	if (split->of_syscalls)
		add_number(to, "wall_ns", line->figures.sum);
}

static void add_subject(json_object *to, const struct model *model, const struct split *split,
			size_t subject)
{
	struct split_query query = split_query_make(
		model, split, (struct split_request){ SPAN_RUN, .subject = subject + 1 });
	json_object *list;
	char of[SPLIT_VALUE_SIZE + 16];

	TEXT_FORMAT(of, "%s%s", split->of_syscalls ? "syscall:" : "",
		    split_text(split, split->subjects.at[subject].name));
	add_text(to, "of", of);
	list = add_child(to, "keys", json_object_new_array());
	for (size_t key = 0; key < split->info.key_count; key++)
		json_object_array_add(
			list, json_object_new_string(TEXT_SAFE(split->info.keys[key].name)));
	add_number(to, "other", query.other.count + query.unseen);
	add_number(to, "unseen", query.unseen);
	list = add_child(to, "rows", json_object_new_array());
	VEC_EACH(line, query.lines)
		add_row(append_object(list), split, line);
	split_query_free(&query);
}

void export_splits(json_object *root, const struct export_context *context)
{
	json_object *list = add_child(root, "splits", json_object_new_array());

	VEC_EACH(split, context->model->splits.splits)
		for (size_t subject = 0; subject < split->subjects.len; subject++)
			add_subject(append_object(list), context->model, split, subject);
}
