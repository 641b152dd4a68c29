#include "model/window/windows.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"

struct window_index {
	UT_hash_handle hh;
	size_t row;
	char key[WINDOW_NAME_SIZE + 1]; /* the kind and what it covers, then the name */
};

static void set_key(struct window_index *entry, enum window_kind kind, bool per_thread,
		    const char *name)
{
	entry->key[0] = (char)(1 + 2 * kind + per_thread);
	text_copy(entry->key + 1, sizeof(entry->key) - 1, name);
}

static void index_row(struct window_table *table, size_t row)
{
	struct window_index *entry = alloc_array(1, sizeof(*entry));

	entry->row = row;
	set_key(entry, table->rows.at[row].kind, table->rows.at[row].per_thread,
		table->rows.at[row].name);
	HASH_ADD_STR(table->index, key, entry);
}

static struct window_row *find(const struct window_table *table, enum window_kind kind,
			       bool per_thread, const char *name)
{
	struct window_index wanted = { 0 }, *entry;

	set_key(&wanted, kind, per_thread, name);
	HASH_FIND_STR(table->index, wanted.key, entry);
	return entry ? &table->rows.at[entry->row] : NULL;
}

const struct window_row *windows_find(const struct window_table *table, enum window_kind kind,
				      const char *name)
{
	return find(table, kind, false, name);
}

const struct window_row *windows_find_kernel_row(const struct window_table *table,
						 enum window_kind kind, const char *name)
{
	return find(table, kind, true, name);
}

static struct window_row *add_row(struct window_table *table, enum window_kind kind,
				  bool per_thread, const char *name)
{
	struct window_row *row = VEC_PUSH(table->rows);

	row->kind = kind;
	row->per_thread = row->awaited = per_thread;
	TEXT_COPY(row->name, name);
	table->kernel_rows += per_thread;
	index_row(table, table->rows.len - 1);
	return row;
}

struct window_row *windows_target_row(struct window_table *table, enum window_kind kind,
				      const char *name)
{
	struct window_row *found = find(table, kind, false, name);
	const size_t limit = table->compact ? WINDOW_ROWS_COMPACT : WINDOW_ROWS_MAX;

	if (!found && table->rows.len - table->kernel_rows >= limit) {
		name = WINDOW_OVERFLOW;
		found = find(table, kind, false, name);
	}
	return found ? found : add_row(table, kind, false, name);
}

struct window_row *windows_kernel_row(struct window_table *table, enum window_kind kind,
				      const char *name)
{
	struct window_row *found = find(table, kind, true, name);

	if (found || table->kernel_rows >= WINDOW_ROWS_MAX)
		return found;
	return add_row(table, kind, true, name);
}

struct window_row *windows_kernel_overflow_row(struct window_table *table, enum window_kind kind)
{
	return find(table, kind, true, WINDOW_OVERFLOW)
		       ?: add_row(table, kind, true, WINDOW_OVERFLOW);
}

static void add_to_histogram(const struct window_table *table, struct histogram *histogram,
			     uint64_t value)
{
	histogram->coarse = table->compact;
	histogram_add(histogram, value);
}

static void add_value(const struct window_table *table, struct window_column *column,
		      struct window_value value, bool unfinished)
{
	if (value.absent || value.partial)
		return;
	if (!status_has_value(value.status)) {
		if (!column->histogram.count)
			column->status = value.status;
		return;
	}
	if (!column->histogram.count || value.status == STATUS_SCALED)
		column->status = value.status;
	if (unfinished)
		column->unfinished += value.number;
	else
		add_to_histogram(table, &column->histogram, value.number);
}

static struct window_instance *ring_at(const struct window_row *row, size_t index)
{
	return &row->ring.at[(row->oldest + index) % row->ring.len];
}

static void raise_peak(struct window_peak *peak, const struct window_instance *instance,
		       uint64_t number)
{
	if (!peak->seen || number > peak->number)
		*peak = (struct window_peak){ number, instance->start_ns, window_length(instance),
					      instance->tid, true };
}

static void raise_peaks(struct window_row *row, const struct window_instance *instance)
{
	if (instance->unfinished)
		return;
	raise_peak(&row->longest, instance, window_length(instance));
	if (row->peaks.len < instance->values.len)
		VEC_RESIZE(row->peaks, instance->values.len);
	for (size_t event = 0; event < instance->values.len; event++) {
		const struct window_value value = instance->values.at[event];

		if (!value.absent && !value.partial && status_has_value(value.status))
			raise_peak(&row->peaks.at[event], instance, value.number);
	}
}

static bool opened_later(const struct window_instance *a, const struct window_instance *b)
{
	return a->run == b->run ? a->start_ns > b->start_ns : a->run > b->run;
}

void windows_list(struct window_table *table, struct window_row *row,
		  const struct window_instance *instance)
{
	size_t at;

	raise_peaks(row, instance);
	if (!row->listed++)
		row->ring_limit = table->rings++ < WINDOW_DETAILED_ROWS && !table->compact
					  ? WINDOW_INSTANCES_MAX
					  : WINDOW_INSTANCES_FEW;
	if (row->ring.len < row->ring_limit) {
		(void)VEC_PUSH(row->ring);
		table->instances++;
	} else {
		VEC_FREE(ring_at(row, 0)->values);
		row->oldest = (row->oldest + 1) % row->ring_limit;
	}
	/* Nested windows of one name close in the reverse of the order in which they opened. */
	for (at = row->ring.len - 1; at && opened_later(ring_at(row, at - 1), instance); at--) {
		*ring_at(row, at) = *ring_at(row, at - 1);
		ring_at(row, at)->number++;
	}
	*ring_at(row, at) = *instance;
	ring_at(row, at)->number = row->listed - (row->ring.len - 1 - at);
}

static void free_slow(struct window_table *table, struct slow_instance *slow)
{
	table->slow_waits -= slow->time.waits.len + slow->time.ongoing.len;
	VEC_FREE(slow->instance.values);
	time_account_free(&slow->time);
}

struct slow_instance *windows_offer_slow(struct window_table *table, struct window_row *row,
					 const struct window_instance *instance)
{
	size_t at = row->slowest.len;

	raise_peaks(row, instance);
	while (at && window_length(&row->slowest.at[at - 1].instance) < window_length(instance))
		at--;
	if (at >= table->slowest_limit || instance->unfinished)
		return NULL;
	if (row->slowest.len < table->slowest_limit) {
		(void)VEC_PUSH(row->slowest);
		table->instances++;
		table->slow++;
	} else {
		free_slow(table, &row->slowest.at[row->slowest.len - 1]);
	}
	struct slow_instance *slow = &row->slowest.at[at];

	memmove(slow + 1, slow, (row->slowest.len - 1 - at) * sizeof(*slow));
	*slow = (struct slow_instance){ .instance = *instance };
	VEC_UNSHARE(slow->instance.values);
	return slow;
}

struct slow_instance *windows_find_slow(const struct window_row *row, uint64_t start_ns,
					int32_t tid)
{
	VEC_EACH(slow, row->slowest)
		if (slow->instance.start_ns == start_ns && slow->instance.tid == tid)
			return slow;
	return NULL;
}

static size_t buckets_in(const struct window_row *row)
{
	size_t buckets = row->wall_ns.buckets.len;

	for (size_t part = 0; part < TIME_PARTS; part++)
		buckets += row->part_ns[part].buckets.len;
	VEC_EACH(column, row->columns)
		buckets += column->histogram.buckets.len;
	return buckets;
}

void windows_add(struct window_table *table, enum window_kind kind, const char *name,
		 struct window_instance *instance)
{
	struct window_row *row = windows_target_row(table, kind, name);

	table->buckets -= buckets_in(row);
	if (row->columns.len < instance->values.len)
		VEC_RESIZE(row->columns, instance->values.len);
	for (size_t event = 0; event < instance->values.len; event++)
		add_value(table, &row->columns.at[event], instance->values.at[event],
			  instance->unfinished);
	if (instance->unfinished) {
		row->unfinished++;
		row->unfinished_ns += instance->end_ns - instance->start_ns;
	} else {
		row->count++;
		add_to_histogram(table, &row->wall_ns, instance->end_ns - instance->start_ns);
	}
	table->buckets += buckets_in(row);
	row_history_update(table, row, instance);
	windows_offer_slow(table, row, instance);
	windows_list(table, row, instance);
}

void windows_add_parts(struct window_table *table, struct window_row *row,
		       const uint64_t parts[TIME_PARTS])
{
	table->buckets -= buckets_in(row);
	for (size_t part = 0; part < TIME_PARTS; part++)
		add_to_histogram(table, &row->part_ns[part], parts[part]);
	table->buckets += buckets_in(row);
}

void window_free_figures(struct window_row *row)
{
	VEC_EACH(column, row->columns)
		VEC_FREE(column->histogram.buckets);
	VEC_FREE(row->columns);
	VEC_FREE(row->wall_ns.buckets);
	for (size_t part = 0; part < TIME_PARTS; part++)
		VEC_FREE(row->part_ns[part].buckets);
}

void window_replace_figures(struct window_table *table, struct window_row *row,
			    struct window_row *from)
{
	table->buckets += buckets_in(from) - buckets_in(row);
	window_free_figures(row);
	row->awaited = false;
	row->count = from->count;
	row->unfinished = from->unfinished;
	row->has_errors = from->has_errors;
	row->errors = from->errors;
	row->unfinished_ns = from->unfinished_ns;
	row->wall_ns = from->wall_ns;
	row->columns = from->columns;
	memcpy(row->part_ns, from->part_ns, sizeof(row->part_ns));
	memcpy(row->time.parts, from->time.parts, sizeof(row->time.parts));
	*from = (struct window_row){ 0 };
	row_history_update(table, row, NULL);
}

static void add_column(struct window_column *column, const struct window_column *more, bool first)
{
	if (first ||
	    (more->histogram.count && (!column->histogram.count || more->status == STATUS_SCALED)))
		column->status = more->status;
	column->absent = more->absent && (first || column->absent);
	column->unfinished += more->unfinished;
	histogram_merge(&column->histogram, &more->histogram);
}

void window_add_figures(struct window_table *table, struct window_row *row,
			const struct window_row *from)
{
	const size_t known = row->columns.len;

	table->buckets -= buckets_in(row);
	row->awaited &= from->awaited;
	row->count += from->count;
	row->unfinished += from->unfinished;
	row->has_errors |= from->has_errors;
	row->errors += from->errors;
	row->unfinished_ns += from->unfinished_ns;
	histogram_merge(&row->wall_ns, &from->wall_ns);
	for (size_t part = 0; part < TIME_PARTS; part++)
		histogram_merge(&row->part_ns[part], &from->part_ns[part]);
	if (known < from->columns.len)
		VEC_RESIZE(row->columns, from->columns.len);
	for (size_t event = 0; event < from->columns.len; event++)
		add_column(&row->columns.at[event], &from->columns.at[event], event >= known);
	table->buckets += buckets_in(row);
}

const char *window_note(const struct window_row *row)
{
	return row->note.len ? row->note.at : "";
}

const struct window_column *window_column(const struct window_row *row, size_t event)
{
	if (event >= row->columns.len || !row->columns.at[event].histogram.count)
		return NULL;
	return &row->columns.at[event];
}

const struct window_instance *window_instance(const struct window_row *row, size_t index)
{
	return ring_at(row, index);
}

struct window_value window_instance_value(const struct window_row *row,
					  const struct window_instance *instance, size_t event)
{
	if (event >= instance->values.len ||
	    (event < row->columns.len && row->columns.at[event].absent))
		return (struct window_value){ .absent = true };
	return instance->values.at[event];
}

const struct window_cost *window_cost(const struct window_table *table,
				      const struct window_row *row)
{
	return &table->costs[row->per_thread ? row->kind : WINDOW_CONTROL];
}

struct window_cost_value window_cost_value(const struct window_cost *cost, size_t event)
{
	return event < cost->values.len ? cost->values.at[event]
					: (struct window_cost_value){ .value.absent = true };
}

void windows_unshare(struct window_table *table)
{
	table->index = NULL;
	for (size_t kind = 0; kind < ARRAY_LEN(table->costs); kind++)
		VEC_UNSHARE(table->costs[kind].values);
	VEC_UNSHARE(table->refreshes.open);
	VEC_EACH(open, table->refreshes.open)
		row_history_unshare(&open->history);
	VEC_UNSHARE(table->rows);
	VEC_EACH(row, table->rows) {
		VEC_UNSHARE(row->wall_ns.buckets);
		VEC_UNSHARE(row->columns);
		VEC_UNSHARE(row->ring);
		VEC_UNSHARE(row->peaks);
		VEC_UNSHARE(row->note);
		row_history_unshare(&row->history);
		VEC_UNSHARE(row->slowest);
		time_account_unshare(&row->time);
		for (size_t part = 0; part < TIME_PARTS; part++)
			VEC_UNSHARE(row->part_ns[part].buckets);
		VEC_EACH(slow, row->slowest) {
			VEC_UNSHARE(slow->instance.values);
			time_account_unshare(&slow->time);
		}
		VEC_EACH(column, row->columns)
			VEC_UNSHARE(column->histogram.buckets);
		VEC_EACH(instance, row->ring)
			VEC_UNSHARE(instance->values);
		index_row(table, (size_t)(row - table->rows.at));
	}
}

void windows_free(struct window_table *table)
{
	HASH_RELEASE(table->index, free);
	VEC_EACH(row, table->rows) {
		window_free_figures(row);
		VEC_EACH(instance, row->ring)
			VEC_FREE(instance->values);
		VEC_FREE(row->ring);
		VEC_FREE(row->peaks);
		VEC_FREE(row->note);
		row_history_free(&row->history);
		VEC_EACH(slow, row->slowest)
			free_slow(table, slow);
		VEC_FREE(row->slowest);
		time_account_free(&row->time);
	}
	for (size_t kind = 0; kind < ARRAY_LEN(table->costs); kind++)
		VEC_FREE(table->costs[kind].values);
	VEC_EACH(open, table->refreshes.open)
		row_history_free(&open->history);
	VEC_FREE(table->refreshes.open);
	VEC_FREE(table->rows);
	*table = (struct window_table){ 0 };
}
