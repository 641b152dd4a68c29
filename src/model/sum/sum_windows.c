/* Adds up the rows of windows, by kind and name. Each instance remembers its run. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/sum/sum_parts.h"

static void add_instances(struct model *sum, struct window_row *to, const struct window_row *from)
{
	for (size_t i = 0; i < from->ring.len; i++) {
		struct window_instance instance = *window_instance(from, i);

		instance.run = sum->runs;
		VEC_UNSHARE(instance.values);
		windows_list(&sum->windows, to, &instance);
	}
}

static void add_slowest(const struct addition *addition, struct window_row *to,
			const struct window_row *from)
{
	struct model *sum = &addition->sum->model;

	VEC_EACH(slow, from->slowest) {
		struct window_instance instance = slow->instance;
		size_t waits = 0;

		instance.run = sum->runs;
		struct slow_instance *kept = windows_offer_slow(&sum->windows, to, &instance);

		if (!kept)
			return;
		kept->described = slow->described;
		TEXT_COPY(kept->comm, slow->comm);
		sum_account(addition, &kept->time, &slow->time, &waits, SIZE_MAX);
		sum->windows.slow_waits += waits;
	}
}

/* A note may count instances, so it stays that of one run: the first that had any. */
static void add_note(struct window_row *to, const char *note, uint32_t run)
{
	if (!*note || to->note.len)
		return;
	to->note.at = alloc_printf("In run %" PRIu32 ": %s", run, note);
	to->note.len = to->note.cap = strlen(to->note.at) + 1;
}

/* As in a single run, the names that find no room share a row. */
static struct window_row *row_for(struct window_table *table, const struct window_row *like)
{
	if (!like->per_thread)
		return windows_target_row(table, like->kind, like->name);
	return windows_kernel_row(table, like->kind, like->name)
		       ?: windows_kernel_overflow_row(table, like->kind);
}

void sum_windows(const struct addition *addition)
{
	const struct window_table *from = &addition->run->windows;
	struct model *sum = &addition->sum->model;
	struct window_table *to = &sum->windows;

	to->slowest_limit = from->slowest_limit;
	for (size_t kind = 0; kind < ARRAY_LEN(to->costs); kind++) {
		if (!from->costs[kind].wall_ns)
			continue;
		VEC_FREE(to->costs[kind].values);
		to->costs[kind] = from->costs[kind];
		VEC_UNSHARE(to->costs[kind].values);
	}
	VEC_EACH(row, from->rows) {
		struct window_row *total = row_for(to, row);

		window_add_figures(to, total, row);
		sum_account(addition, &total->time, &row->time, &sum->time.waits, TIME_WAITS_MAX);
		add_instances(sum, total, row);
		add_slowest(addition, total, row);
		add_note(total, window_note(row), sum->runs);
	}
}
