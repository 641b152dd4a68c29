#include "model/split/split_query.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

size_t split_histogram_key(const struct split *split)
{
	for (size_t key = 0; key < split->info.key_count; key++)
		if (split->info.keys[key].flags & SPLIT_KEY_HISTOGRAM)
			return key;
	return SPLIT_KEYS_MAX;
}

static int compare_values(const struct split *split, const struct split_row *a,
			  const struct split_row *b)
{
	const size_t histogram = split_histogram_key(split);
	int order = strcmp(split_text(split, split->subjects.at[a->key.subject].name),
			   split_text(split, split->subjects.at[b->key.subject].name));

	for (size_t key = 0; key < split->info.key_count && !order; key++)
		if (key != histogram)
			order = strcmp(split_text(split, a->key.values[key]),
				       split_text(split, b->key.values[key]));
	if (!order && histogram < SPLIT_KEYS_MAX)
		order = ORDER(a->ranks[histogram], b->ranks[histogram]);
	return order ?: ORDER(a, b);
}

static int compare_lines(const void *first, const void *second, void *split)
{
	const struct split_line *a = first, *b = second;
	const bool by_size = split_histogram_key(split) == SPLIT_KEYS_MAX;

	return (by_size ? ORDER(b->figures.count, a->figures.count) : 0)
		       ?: compare_values(split, a->row, b->row);
}

static uint64_t count_of_subject(const struct model *model, const struct split *split,
				 const struct split_subject *subject)
{
	if (subject->event) {
		const struct value value =
			model_value(&model->events.at[subject->event - 1], SPAN_RUN);

		return value.status == STATUS_COUNTED ? value.number : 0;
	}
	VEC_EACH(row, model->windows.rows)
		if (row->kind == WINDOW_SYSCALL &&
		    !strcmp(row->name, split_text(split, subject->name)))
			return row->count;
	return 0;
}

/* Subject by subject, so that a surplus of one cannot hide what another lacks. */
static uint64_t count_unseen(const struct model *model, const struct split *split, size_t only)
{
	uint64_t *seen = alloc_array(split->subjects.len, sizeof(*seen)), unseen = 0;

	VEC_EACH(row, split->rows)
		if (!only || row->key.subject + 1 == only)
			seen[row->key.subject] +=
				split_row_figures(&model->splits, row, SPAN_RUN).count;
	for (size_t subject = 0; subject < split->subjects.len; subject++) {
		if (only && subject + 1 != only)
			continue;
		const uint64_t counted =
			count_of_subject(model, split, &split->subjects.at[subject]);

		unseen += counted - MIN(counted, seen[subject]);
	}
	free(seen);
	return unseen;
}

struct split_query split_query_make(const struct model *model, const struct split *split,
				    struct split_request request)
{
	const size_t number = (size_t)(split - model->splits.splits.at);
	const struct split *old = request.baseline && request.span == SPAN_RUN &&
						  number < request.baseline->splits.splits.len
					  ? &request.baseline->splits.splits.at[number]
					  : NULL;
	struct split_query query = { 0 };

	for (size_t i = 0; i < split->rows.len; i++) {
		const struct split_row *row = &split->rows.at[i];

		if (request.subject && row->key.subject + 1 != request.subject)
			continue;
		struct split_figures figures = split_row_figures(&model->splits, row, request.span);

		if (old && i < old->rows.len) {
			const struct split_figures before = split_row_figures(
				&request.baseline->splits, &old->rows.at[i], SPAN_RUN);

			figures.count -= MIN(figures.count, before.count);
			figures.sum -= before.sum;
		}
		if (!figures.count)
			continue;
		query.total.count += figures.count;
		query.total.sum += figures.sum;
		if (row->key.is_other) {
			query.other.count += figures.count;
			query.other.sum += figures.sum;
		} else {
			*VEC_PUSH(query.lines) = (struct split_line){ row, figures };
		}
	}
	if (query.lines.len)
		qsort_r(query.lines.at, query.lines.len, sizeof(*query.lines.at), compare_lines,
			(void *)split);
	if (model->ended && request.span == SPAN_RUN && !request.baseline && !split->since_ns &&
	    !split->ended) {
		query.unseen = count_unseen(model, split, request.subject);
		query.total.count += query.unseen;
	}
	return query;
}

void split_query_free(struct split_query *query)
{
	VEC_FREE(query->lines);
}

struct split_name split_subject_name(const struct split *split, size_t subject)
{
	struct split_name name;

	TEXT_FORMAT(name.text, "%s%s", split->of_syscalls ? "syscall:" : "",
		    split_text(split, split->subjects.at[subject].name));
	return name;
}

/* A format does not give units, and a `len` or a `count` is often of blocks or of entries. */
bool split_sums_bytes(const struct model *model, const struct split *split)
{
	static const struct {
		const char *events, *field;
	} sizes[] = {
		{ "*", "*bytes*" },
		{ "syscalls:sys_enter_@(read|write|pread64|pwrite64|sendfile64)", "count" },
		{ "syscalls:sys_enter_@(sendto|mmap|munmap|mprotect|splice|copy_file_range)",
		  "len" },
		{ "syscalls:sys_enter_recvfrom", "size" },
		{ "net:*", "len" },
	};
	size_t matched = 0;

	VEC_EACH(subject, split->subjects) {
		bool is_size = false;

		for (size_t i = 0; subject->event && i < ARRAY_LEN(sizes) && !is_size; i++)
			is_size = !fnmatch(sizes[i].field, split->info.sum, 0) &&
				  !fnmatch(sizes[i].events,
					   model->events.at[subject->event - 1].info.canonical,
					   FNM_EXTMATCH);
		matched += is_size;
	}
	return matched && matched == split->subjects.len;
}
