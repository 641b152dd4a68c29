#include "output/split/split_lines.h"

#include "base/text.h"
#include "output/row.h"

static const char *const kind_names[] = {
	[SPLIT_ENTRY_KEY] = "key",
	[SPLIT_ENTRY_OTHER] = "other",
	[SPLIT_ENTRY_UNSEEN] = "unseen",
};

static void list_subject(split_entry_list *entries, const struct model *model,
			 const struct split *split, struct split_request request)
{
	struct split_query query = split_query_make(model, split, request);
	const size_t subject = request.subject - 1;

	VEC_EACH(line, query.lines)
		*VEC_PUSH(*entries) =
			(struct split_entry){ SPLIT_ENTRY_KEY, subject, line->row, line->figures };
	if (query.other.count)
		*VEC_PUSH(*entries) =
			(struct split_entry){ SPLIT_ENTRY_OTHER, subject, NULL, query.other };
	if (query.unseen)
		*VEC_PUSH(*entries) = (struct split_entry){
			SPLIT_ENTRY_UNSEEN, subject, NULL, { query.unseen, 0 }
		};
	split_query_free(&query);
}

/* One pass, since an interval cannot afford one for each of a thousand subjects. */
static void list_interval(split_entry_list *entries, const struct model *model,
			  const struct split *split, struct split_request request)
{
	struct split_query query = split_query_make(model, split, request);

	VEC_EACH(line, query.lines)
		*VEC_PUSH(*entries) = (struct split_entry){ SPLIT_ENTRY_KEY, line->row->key.subject,
							    line->row, line->figures };
	for (size_t i = 0; query.other.count && i < split->rows.len; i++) {
		const struct split_row *row = &split->rows.at[i];
		const struct split_figures figures =
			split_row_figures(&model->splits, row, request.span);

		if (row->key.is_other && figures.count)
			*VEC_PUSH(*entries) =
				(struct split_entry){ SPLIT_ENTRY_OTHER, row->key.subject, NULL,
						      figures };
	}
	split_query_free(&query);
}

split_entry_list split_lines_list(const struct model *model, const struct split *split,
				  struct split_request request)
{
	const size_t only = request.subject;
	split_entry_list entries = { 0 };

	for (request.subject = 1; request.subject <= split->subjects.len; request.subject++)
		if (!only || request.subject == only)
			list_subject(&entries, model, split, request);
	return entries;
}

static bool has_sum(const struct split *split, const struct split_entry *entry)
{
	return (*split->info.sum || split->of_syscalls) && entry->kind != SPLIT_ENTRY_UNSEEN;
}

void split_lines_put_json(struct json *json, const struct model *model, const struct split *split,
			  const struct split_entry *entry)
{
	const struct number sum = number_signed(entry->figures.sum, split->signed_sum);

	json_number(json, "split", (uint64_t)(split - model->splits.splits.at));
	json_text(json, "of", split_subject_name(split, entry->subject).text);
	json_text(json, "row", kind_names[entry->kind]);
	json_open(json, "keys", JSON_ARRAY);
	for (size_t key = 0; key < split->info.key_count; key++)
		json_text(json, NULL, split->info.keys[key].name);
	json_close(json);
	json_open(json, "key", JSON_ARRAY);
	for (size_t key = 0; entry->row && key < split->info.key_count; key++)
		json_text(json, NULL, split_text(split, entry->row->key.values[key]));
	json_close(json);
	json_number(json, "count", entry->figures.count);
	json_decimal(json, split->of_syscalls ? "wall_ns" : "sum",
		     has_sum(split, entry) ? sum.text : "null");
}

static void write_json(buffer *to, const struct model *model, const struct split *split,
		       const struct split_entry *entry, const char *stamp)
{
	struct json json = { .to = to, .spaced = true };

	json_open(&json, NULL, JSON_OBJECT);
	if (stamp)
		json_decimal(&json, "interval", stamp);
	split_lines_put_json(&json, model, split, entry);
	if (model->runs)
		json_number(&json, "runs", model->runs);
	json_finish(&json);
}

static void put_field(buffer *to, const char *separator, const char *text)
{
	buffer_put(to, separator);
	buffer_put(to, text);
}

/* A reader of perf's CSV already skips the lines that start with '#'. */
static void write_csv(buffer *to, const char *separator, const struct model *model,
		      const struct split *split, const struct split_entry *entry, const char *stamp)
{
	const struct number sum = number_signed(entry->figures.sum, split->signed_sum);

	buffer_put(to, "#split");
	put_field(to, separator, stamp ? stamp : "");
	put_field(to, separator, number_plain((uint64_t)(split - model->splits.splits.at)).text);
	buffer_put(to, separator);
	row_put_csv_text(to, split_subject_name(split, entry->subject).text, separator);
	put_field(to, separator, kind_names[entry->kind]);
	put_field(to, separator, number_plain(entry->figures.count).text);
	put_field(to, separator, has_sum(split, entry) ? sum.text : "");
	for (size_t key = 0; key < split->info.key_count; key++) {
		char pair[SPLIT_NAME_SIZE + SPLIT_VALUE_SIZE];

		TEXT_FORMAT(pair, "%s=%s", split->info.keys[key].name,
			    entry->row ? split_text(split, entry->row->key.values[key]) : "");
		buffer_put(to, separator);
		row_put_csv_text(to, pair, separator);
	}
	buffer_put(to, "\n");
}

void split_lines_write(buffer *to, const struct stat_layout *layout, const struct model *model,
		       enum span span, const char *stamp)
{
	const struct split_request request = { .span = span };

	if (layout->format == STAT_CSV && model->runs > 1 && model->splits.splits.len)
		buffer_printf(to, "# The rows above are means. The splits are sums over %s runs.\n",
			      number_plain(model->runs).text);
	VEC_EACH(split, model->splits.splits) {
		split_entry_list entries = { 0 };

		if (span == SPAN_RUN)
			entries = split_lines_list(model, split, request);
		else
			list_interval(&entries, model, split, request);
		VEC_EACH(entry, entries) {
			if (layout->format == STAT_CSV)
				write_csv(to, layout->separator, model, split, entry, stamp);
			else
				write_json(to, model, split, entry, stamp);
		}
		VEC_FREE(entries);
	}
}
