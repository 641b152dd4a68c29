/* The export's "splits": one for each event or syscall that a --by has split. */
#include "base/text.h"
#include "model/split/split_query.h"
#include "output/export/export_parts.h"

static void add_sum(json_object *to, const char *key, const struct split *split, uint64_t sum)
{
	if (*split->info.sum && split->signed_sum)
		add_child(to, key, json_object_new_int64((int64_t)sum));
	else
		add_number_if(to, key, *split->info.sum, sum);
}

static void add_row(json_object *to, const struct split *split, const struct split_line *line)
{
	json_object *values = add_child(to, "key", json_object_new_array());

	for (size_t key = 0; key < split->info.key_count; key++)
		json_object_array_add(values, json_object_new_string(TEXT_SAFE(split_text(
						      split, line->row->key.values[key]))));
	add_number(to, "count", line->figures.count);
	add_sum(to, "sum", split, line->figures.sum);
	if (split->of_syscalls)
		add_number(to, "wall_ns", line->figures.sum);
}

/* `subject` is as in struct split_request. */
static void add_subject(json_object *to, const struct model *model, const struct split *split,
			size_t subject)
{
	struct split_query query = split_query_make(
		model, split, (struct split_request){ SPAN_RUN, .subject = subject });
	json_object *list;

	add_number(to, "split", (uint64_t)(split - model->splits.splits.at));
	add_text(to, "of",
		 subject ? split_subject_name(split, subject - 1).text : split->info.name);
	list = add_child(to, "keys", json_object_new_array());
	for (size_t key = 0; key < split->info.key_count; key++)
		json_object_array_add(
			list, json_object_new_string(TEXT_SAFE(split->info.keys[key].name)));
	add_text_or_null(to, "sum_of", split->info.sum);
	add_text(to, "note", split->info.note);
	add_number(to, "since_ns", split->since_ns);
	add_number_if(to, "until_ns", split->ended, split->until_ns);
	add_number(to, "total", query.total.count);
	add_number(to, "other", query.other.count + query.unseen);
	add_number(to, "unseen", query.unseen);
	add_sum(to, "other_sum", split, query.other.sum);
	if (split->of_syscalls)
		add_number(to, "other_wall_ns", query.other.sum);
	list = add_child(to, "rows", json_object_new_array());
	VEC_EACH(line, query.lines)
		add_row(append_object(list), split, line);
	split_query_free(&query);
}

void export_splits(json_object *root, const struct export_context *context)
{
	json_object *list = add_child(root, "splits", json_object_new_array());

	VEC_EACH(split, context->model->splits.splits) {
		/* A syscall becomes a subject at its first call. */
		if (!split->subjects.len)
			add_subject(append_object(list), context->model, split, 0);
		for (size_t subject = 1; subject <= split->subjects.len; subject++)
			add_subject(append_object(list), context->model, split, subject);
	}
}
