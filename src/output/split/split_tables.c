#include "output/split/split_tables.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/split/value_grid.h"

enum {
	INTERVAL_ROWS = 5,
	EMPTY_RANGES_SHOWN = 4, /* a longer run of them shares a line */
};

enum {
	COUNT,
	SHARE,
	SUM,
};

_Static_assert(1 + SPLIT_KEYS_MAX <= GRID_VALUES, "the subject and each key have a column");

/* One split, while it is being written. */
struct listing {
	const struct text_table *table;
	const struct split *split;
	struct split_query query;
	const struct event_info *clock; /* set if the counts are nanoseconds */
	size_t histogram;               /* a key, or SPLIT_KEYS_MAX */
	bool has_sum, sums_bytes, names_subjects;
	value_grid grid;
};

/* The lines of a histogram whose other keys are the same. */
struct group {
	const struct split_line *first, *end;
	uint64_t count;
};

static const struct model_event *event_of(const struct model *model,
					  const struct split_subject *subject)
{
	return subject->event ? &model->events.at[subject->event - 1] : NULL;
}

static struct listing listing_of(const struct text_table *table, const struct split *split,
				 struct split_request request)
{
	struct listing listing = {
		.table = table,
		.split = split,
		.query = split_query_make(table->model, split, request),
		.histogram = split_histogram_key(split),
		.has_sum = *split->info.sum || split->of_syscalls,
		.names_subjects = split->subjects.len != 1 ||
				  !text_equal(split_subject_name(split, 0).text, split->info.name),
	};
	const struct model_event *only =
		split->subjects.len == 1 ? event_of(table->model, split->subjects.at) : NULL;

	listing.sums_bytes = listing.query.total.count && split_sums_bytes(table->model, split);
	if (only && only->info.nanoseconds)
		listing.clock = &only->info;
	return listing;
}

static struct number count_text(const struct listing *listing, uint64_t count)
{
	return listing->clock ? number_duration(count) : text_table_count(listing->table, count);
}

static struct number sum_text(const struct listing *listing, uint64_t sum)
{
	const bool negative = listing->split->signed_sum && (int64_t)sum < 0;
	const uint64_t size = negative ? -sum : sum;
	struct number text = { "" };

	if (listing->split->of_syscalls)
		return number_duration(sum);
	if (listing->has_sum)
		TEXT_FORMAT(text.text, "%s%s", negative ? "-" : "",
			    (listing->sums_bytes ? number_bytes(size)
						 : text_table_count(listing->table, size))
				    .text);
	return text;
}

static struct grid_line *add_figures(struct listing *listing, struct split_figures figures)
{
	struct grid_line *line = VEC_PUSH(listing->grid);

	line->figures[COUNT] = count_text(listing, figures.count);
	line->figures[SHARE] = number_share(figures.count, listing->query.total.count);
	line->figures[SUM] = sum_text(listing, figures.sum);
	return line;
}

static const char *value_of(const struct split *split, const struct split_row *row, size_t key)
{
	const char *value = split_text(split, row->key.values[key]);

	return *value ? value : "\"\"";
}

static const char *subject_of(const struct split *split, const struct split_row *row)
{
	const char *name = split_text(split, split->subjects.at[row->key.subject].name);
	const size_t system = strcspn(name, ":") + 1;

	/* The title already has the system that a glob's tracepoints share. */
	return name[system - 1] && !strncmp(name, split->info.name, system) ? name + system : name;
}

static void name_row(const struct listing *listing, struct grid_line *line,
		     const struct split_row *row)
{
	if (listing->names_subjects)
		line->values[0] = subject_of(listing->split, row);
	for (size_t key = 0; key < listing->split->info.key_count; key++)
		if (key != listing->histogram)
			line->values[1 + key] = value_of(listing->split, row, key);
}

static void add_headings(struct listing *listing)
{
	const struct split *split = listing->split;
	struct grid_line *line = VEC_PUSH(listing->grid);

	TEXT_COPY(line->figures[COUNT].text, split->of_syscalls ? "calls"
					     : listing->clock   ? "time"
								: "count");
	TEXT_COPY(line->figures[SHARE].text, "share");
	if (listing->has_sum)
		TEXT_COPY(line->figures[SUM].text, split->of_syscalls ? "wall time" : "sum");
	if (listing->names_subjects)
		line->values[0] = split->of_syscalls ? "syscall" : "event";
	for (size_t key = 0; key < split->info.key_count; key++) {
		if (key == listing->histogram)
			text_safe(line->last_value.text, sizeof(line->last_value.text),
				  split->info.keys[key].name, true);
		else
			line->values[1 + key] = split->info.keys[key].name;
	}
}

static void add_up(struct split_figures *sum, const struct split_line *first,
		   const struct split_line *end)
{
	for (; first < end; first++) {
		sum->count += first->figures.count;
		sum->sum += first->figures.sum;
	}
}

static void add_folded(struct listing *listing, struct split_figures figures, size_t rows)
{
	if (!rows)
		return;
	struct grid_line *line = add_figures(listing, figures);

	TEXT_FORMAT(line->remark, "(%s more rows, which --full prints)",
		    text_table_count(listing->table, rows).text);
}

static void add_ranking(struct listing *listing, size_t shown)
{
	const struct split_line *lines = listing->query.lines.at;
	struct split_figures rest = { 0 };

	for (size_t i = 0; i < listing->query.lines.len; i++) {
		if (i < shown)
			name_row(listing, add_figures(listing, lines[i].figures), lines[i].row);
		else
			add_up(&rest, &lines[i], &lines[i + 1]);
	}
	add_folded(listing, rest, listing->query.lines.len - shown);
}

static bool is_same_group(const struct listing *listing, const struct split_row *a,
			  const struct split_row *b)
{
	for (size_t key = 0; key < listing->split->info.key_count; key++)
		if (key != listing->histogram && a->key.values[key] != b->key.values[key])
			return false;
	return a->key.subject == b->key.subject;
}

static int compare_groups(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return (a->first > b->first) - (a->first < b->first);
}

static void add_empty_ranges(struct listing *listing, int64_t from, int64_t to)
{
	if (to - from > EMPTY_RANGES_SHOWN) {
		struct grid_line *line = VEC_PUSH(listing->grid);

		line->figures[COUNT] = count_text(listing, 0);
		TEXT_FORMAT(line->last_value.text, "(%" PRId64 " ranges)", to - from);
		return;
	}
	for (int64_t rank = from; rank < to; rank++) {
		struct grid_line *line = VEC_PUSH(listing->grid);

		line->figures[COUNT] = count_text(listing, 0);
		line->last_value = number_range(rank);
	}
}

static void add_group(struct listing *listing, const struct group *group, uint64_t tallest)
{
	const size_t key = listing->histogram;

	for (const struct split_line *at = group->first; at < group->end; at++) {
		if (at > group->first)
			add_empty_ranges(listing, at[-1].row->ranks[key] + 1, at->row->ranks[key]);
		struct grid_line *line = add_figures(listing, at->figures);

		if (at == group->first)
			name_row(listing, line, at->row);
		text_safe(line->last_value.text, sizeof(line->last_value.text),
			  value_of(listing->split, at->row, key), true);
		line->bar = (double)at->figures.count / (double)tallest;
	}
}

/* A histogram is shown whole or not at all. Returns whether any was folded. */
static bool add_histograms(struct listing *listing, size_t limit)
{
	VEC(struct group) groups = { 0 };
	struct split_figures rest = { 0 };
	size_t shown = 0;
	uint64_t tallest = 0;

	VEC_EACH(line, listing->query.lines) {
		if (!groups.len || !is_same_group(listing, line[-1].row, line->row))
			VEC_PUSH(groups)->first = line;
		groups.at[groups.len - 1].end = line + 1;
		groups.at[groups.len - 1].count += line->figures.count;
		tallest = MAX(tallest, line->figures.count);
	}
	VEC_SORT(groups, compare_groups);
	VEC_EACH(group, groups) {
		if (listing->grid.len > limit && listing->query.lines.len - shown > 1) {
			add_up(&rest, group->first, group->end);
			continue;
		}
		add_group(listing, group, tallest);
		shown += (size_t)(group->end - group->first);
	}
	add_folded(listing, rest, listing->query.lines.len - shown);
	VEC_FREE(groups);
	return shown < listing->query.lines.len;
}

static void add_rest_and_total(struct listing *listing)
{
	const struct split_query *query = &listing->query;
	struct grid_line *line;

	if (query->other.count) {
		line = add_figures(listing, query->other);
		TEXT_COPY(line->remark, SPLIT_OTHER ": keys that found no room");
	}
	if (query->unseen) {
		line = add_figures(listing, (struct split_figures){ query->unseen, 0 });
		TEXT_COPY(line->figures[SUM].text, listing->has_sum ? "-" : "");
		TEXT_COPY(line->remark, "(unseen): counted, but hidden from BPF");
	}
	line = add_figures(listing, query->total);
	TEXT_FORMAT(line->remark, "total%s",
		    query->unseen && listing->has_sum ? "; the sum lacks the unseen" : "");
}

struct split_title split_tables_title(const struct text_table *table, const struct split *split)
{
	struct event_info named = { 0 };
	struct split_title title;
	char text[sizeof(split->info)];

	TEXT_COPY(named.name, split->info.name);
	TEXT_COPY(text, split->of_syscalls ? named.name : text_table_label(table, &named).text);
	for (size_t key = 0; key < split->info.key_count; key++)
		TEXT_APPEND(text, "%s%s", key ? ", " : " by ", split->info.keys[key].name);
	if (*split->info.sum)
		TEXT_APPEND(text, ", with the sum of %s", split->info.sum);
	text_safe(title.text, sizeof(title.text), text, false);
	return title;
}

/* Whatever keeps the total from being the count above. */
static void write_notes(const struct listing *listing)
{
	const struct split *split = listing->split;
	bool scaled = false;

	if (split->since_ns)
		buffer_printf(listing->table->to, INDENT "It began %s into the run.\n",
			      number_duration(split->since_ns).text);
	if (split->ended)
		buffer_printf(listing->table->to, INDENT "It ended %s into the run.\n",
			      number_duration(split->until_ns).text);
	VEC_EACH(subject, split->subjects) {
		const struct model_event *event = event_of(listing->table->model, subject);

		scaled |= event && model_value(event, SPAN_RUN).status == STATUS_SCALED;
	}
	if (scaled)
		text_table_prose(
			listing->table,
			"The count above is scaled. These rows hold only what was counted.");
	text_table_prose(listing->table, split->info.note);
}

void split_tables_write_one(struct text_table *table, const struct split *split,
			    struct split_request request)
{
	struct listing listing = listing_of(table, split, request);
	const size_t limit = table->folding->split_rows;

	buffer_printf(table->to, "# %s%s\n", split_tables_title(table, split).text,
		      text_table_runs(table).text);
	if (listing.query.total.count) {
		add_headings(&listing);
		if (listing.histogram < SPLIT_KEYS_MAX)
			table->folded |= add_histograms(&listing, limit);
		else if (split->info.key_count || listing.names_subjects || listing.query.unseen)
			add_ranking(&listing, folding_shown(table, listing.query.lines.len, limit));
		add_rest_and_total(&listing);
		table->folded |= value_grid_write(table->to, &listing.grid, table->layout->full);
	} else {
		text_table_prose(table, split->of_syscalls ? "No finished call was counted."
							   : "Nothing was counted.");
	}
	write_notes(&listing);
	split_query_free(&listing.query);
}

void split_tables_write(struct text_table *table, size_t start)
{
	VEC_EACH(split, table->model->splits.splits) {
		text_table_separate(table, start);
		split_tables_write_one(table, split, (struct split_request){ .span = SPAN_RUN });
	}
}

static int compare_counts(const void *first, const void *second)
{
	const struct split_line *a = first, *b = second;

	if (a->figures.count != b->figures.count)
		return a->figures.count > b->figures.count ? -1 : 1;
	return (a->row > b->row) - (a->row < b->row);
}

/* Lines up with the interval's counts. The rest of the line is the caller's. */
static void begin_interval_line(const struct listing *listing, const char *stamp, const char *name,
				struct split_figures figures)
{
	const struct split *split = listing->split;
	buffer *to = listing->table->to;
	struct event_info named = { 0 };

	TEXT_COPY(named.name, name);
	buffer_printf(to, "#%15s %18s      ", stamp, count_text(listing, figures.count).text);
	buffer_put_safe(
		to, split->of_syscalls ? name : text_table_label(listing->table, &named).text, "");
	if (listing->has_sum)
		buffer_printf(to, "  %s %s", split->of_syscalls ? "wall time" : "sum",
			      sum_text(listing, figures.sum).text);
}

static void write_interval(struct listing *listing, const char *stamp)
{
	const struct split *split = listing->split;
	const size_t rows = listing->query.lines.len;
	const size_t shown = rows > INTERVAL_ROWS + 1 ? INTERVAL_ROWS : rows;
	buffer *to = listing->table->to;
	struct split_figures rest = { 0 };

	if (listing->histogram < SPLIT_KEYS_MAX)
		VEC_SORT(listing->query.lines, compare_counts);
	for (size_t i = 0; i < shown; i++) {
		const struct split_line *line = &listing->query.lines.at[i];

		begin_interval_line(listing, stamp,
				    split_subject_name(split, line->row->key.subject).text,
				    line->figures);
		for (size_t key = 0; key < split->info.key_count; key++)
			buffer_printf(to, "  %s=%s", TEXT_SAFE(split->info.keys[key].name),
				      TEXT_SAFE(value_of(split, line->row, key)));
		buffer_put(to, "\n");
	}
	if (shown < rows) {
		add_up(&rest, listing->query.lines.at + shown, listing->query.lines.at + rows);
		begin_interval_line(listing, stamp, split->info.name, rest);
		buffer_printf(to, "  (%s more rows)\n",
			      text_table_count(listing->table, rows - shown).text);
	}
	if (listing->query.other.count) {
		begin_interval_line(listing, stamp, split->info.name, listing->query.other);
		buffer_put(to, "  " SPLIT_OTHER "\n");
	}
}

void split_tables_write_interval(const struct text_table *table, const char *stamp)
{
	VEC_EACH(split, table->model->splits.splits) {
		struct listing listing =
			listing_of(table, split, (struct split_request){ .span = SPAN_INTERVAL });

		write_interval(&listing, stamp);
		split_query_free(&listing.query);
	}
}
