#include "report/trace_slices.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/time/wait_text.h"
#include "report/time_json.h"
#include "report/trace_event.h"

enum {
	HELD_BYTES_MAX = 16 << 20,
	TRACK_GATE = TRACE_TARGET_PID,
	TRACK_NAMED,
	TRACK_REGIONS,
};

/* Slices on one track must nest, and windows of these three sorts may cross each other. */
static const struct {
	int32_t tid;
	const char *name;
} tracks[] = {
	{ TRACK_GATE, "enable to disable" },
	{ TRACK_NAMED, "begin to end" },
	{ TRACK_REGIONS, "regions" },
};

struct slice {
	int32_t pid, tid; /* of its track */
	uint64_t start_ns, end_ns;
	size_t number; /* in order of arrival */
	const struct record_window *window;
	const struct window_row *row;
	const struct slow_instance *slow; /* or NULL */
	const struct wait *wait;          /* inside that instance, or NULL for the window itself */
	bool listed;
	bool aside; /* it would not nest on its track, and gets one of its own */
};

typedef VEC(struct slice) slice_list;

static struct slice slice_of(const struct report *report, struct held_window held)
{
	const struct window_table *table = &report->model->windows;
	const struct record_window *window = held.record;
	const enum window_kind kind = report_window_kind(report, window);
	const int32_t track = kind != WINDOW_CONTROL                     ? TRACK_REGIONS
			      : text_equal(window->name, WINDOW_UNNAMED) ? TRACK_GATE
									 : TRACK_NAMED;
	const struct window_row *row = window->head.type == RECORD_INSTANCE
		? windows_find_kernel_row(table, kind, window->name)
		: windows_find(table, kind, window->name) ?: windows_find(table, kind, WINDOW_OVERFLOW);
	const struct slow_instance *slow = windows_find_slow(row, window->start_ns, window->tid);

	return (struct slice){
		.pid = window->tid ? window->pid : TRACE_TARGET_PID,
		.tid = window->tid ? window->tid : track,
		.start_ns = window->start_ns,
		.end_ns = window->head.time_ns,
		.window = window,
		.row = row,
		.slow = slow && slow->instance.end_ns == window->head.time_ns ? slow : NULL,
		.listed = held.listed,
	};
}

static void put_window_args(struct report *report, const struct slice *slice)
{
	struct json *json = &report->json;

	report_write_values(report, slice->window);
	if (slice->window->head.flags & WINDOW_UNFINISHED)
		json_boolean(json, "(unfinished)", true);
	if (!slice->slow)
		return;
	struct time_split split = time_split_of_instance(report->model, slice->slow);

	json_number(json, "(slowest)", (uint64_t)(slice->slow - slice->row->slowest.at) + 1);
	if (split.total_ns) {
		json_open(json, "(time)", JSON_OBJECT);
		time_json_parts(json, &split);
		json_close(json);
	}
	time_split_free(&split);
}

static struct site_text name_of(const struct model *model, const struct slice *slice)
{
	struct site_text name;

	if (slice->wait)
		TEXT_FORMAT(name.text, "%s: %s", time_part_name(slice->wait->part),
			    wait_text_cause(model, slice->wait));
	else
		TEXT_COPY(name.text, slice->window->name);
	return name;
}

static struct json *begin_slice(const struct trace_slices *slices, struct report *report,
				const struct slice *slice, const char *phase, uint64_t ns)
{
	const struct model *model = report->model;
	struct json *json = trace_event_begin(report, phase, name_of(model, slice).text, slice->pid,
					      slice->tid);

	json_text(json, "cat",
		  slice->wait ? "wait" : names_window_kind(&model->names, slice->row->kind));
	if (slice->aside) {
		json_open(json, "id2", JSON_OBJECT);
		json_text(json, "local", number_plain(slices->asides).text);
		json_close(json);
	}
	trace_event_time(json, "ts", ns);
	return json;
}

static void name_thread(struct trace_slices *slices, const struct slice *slice)
{
	if (slice->window->tid && slices->threads.ends.len < TASK_COUNT_ROWS_MAX)
		intern_add(&slices->threads, (int32_t[]){ slice->pid, slice->tid },
			   2 * sizeof(int32_t));
}

static void write_slice(struct trace_slices *slices, struct report *report,
			const struct slice *slice)
{
	slices->asides += slice->aside;
	struct json *json =
		begin_slice(slices, report, slice, slice->aside ? "b" : "X", slice->start_ns);

	if (!slice->aside)
		trace_event_time(json, "dur", slice->end_ns - slice->start_ns);
	json_open(json, "args", JSON_OBJECT);
	if (slice->wait) {
		json_text(json, "window", slice->window->name);
		time_json_wait(json, report->model, slice->wait);
	} else {
		put_window_args(report, slice);
	}
	json_close(json);
	json_close(json);
	if (slice->aside)
		json_close(begin_slice(slices, report, slice, "e", slice->end_ns));
	name_thread(slices, slice);
	report_spill(report);
}

/* An instance may be listed before it is told as slow. The bar for that only ever rises. */
static bool may_become_slow(const struct model *model, const struct slice *slice)
{
	const struct window_row *row = slice->row;

	return model->windows.slowest_limit && row->per_thread && slice->listed &&
	       (row->slowest.len < model->windows.slowest_limit ||
		slice->end_ns - slice->start_ns >
			window_length(&row->slowest.at[row->slowest.len - 1].instance));
}

/* Each of the slowest is held once as such and once as listed, however often a file repeats it. */
static bool is_first_of_sort(struct intern *seen, const struct slice *slice)
{
	const uintptr_t key[] = { (uintptr_t)slice->slow, slice->listed };
	const size_t known = seen->ends.len;

	return intern_add(seen, key, sizeof(key)) == known;
}

/* Makes room, by writing the windows that are not among the slowest. */
static void release(struct trace_slices *slices, struct report *report)
{
	struct intern seen = { 0 };
	size_t kept = 0;

	slices->kept_bytes = 0;
	VEC_EACH(held, slices->held) {
		const struct slice slice = slice_of(report, *held);

		if (slice.slow ? is_first_of_sort(&seen, &slice)
			       : slices->kept_bytes < HELD_BYTES_MAX &&
					 may_become_slow(report->model, &slice)) {
			slices->kept_bytes += held->record->head.size;
			slices->held.at[kept++] = *held;
			continue;
		}
		if (held->listed && !slice.slow)
			write_slice(slices, report, &slice);
		if (held->listed && held->record->tid)
			slices->released_ns = MAX(slices->released_ns, slice.end_ns);
		free(held->record);
	}
	intern_free(&seen);
	slices->held.len = kept;
	slices->held_bytes = slices->kept_bytes;
}

void trace_slices_take(struct trace_slices *slices, struct report *report,
		       const struct record *record)
{
	const struct record_window *listed = report_window(report, record);
	const struct record_window *window = listed ? listed : report_slow_window(report, record);

	if (!window)
		return;
	*VEC_PUSH(slices->held) =
		(struct held_window){ alloc_copy(window, record->size), listed != NULL };
	slices->held_bytes += record->size;
	if (!report->model->windows.slowest_limit ||
	    slices->held_bytes > 2 * slices->kept_bytes + HELD_BYTES_MAX)
		release(slices, report);
}

/* By track, and each before all that it contains. Of copies of a wait, the innermost is first. */
static int order_slices(const void *first, const void *second)
{
	const struct slice *a = first, *b = second;
	const uint64_t keys[][2] = {
		{ (uint32_t)a->pid, (uint32_t)b->pid },
		{ (uint32_t)a->tid, (uint32_t)b->tid },
		{ a->start_ns, b->start_ns },
		{ b->end_ns, a->end_ns },
		{ a->wait != NULL, b->wait != NULL },
		{ b->window->start_ns, a->window->start_ns },
		{ (uintptr_t)a->row, (uintptr_t)b->row },
		{ b->listed, a->listed },
		{ a->number, b->number },
	};

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

/* An instance may be both listed and slow, and a wait may lie in two slow windows that nest. */
static bool is_copy(const struct slice *a, const struct slice *b)
{
	if (a->pid != b->pid || a->tid != b->tid || a->start_ns != b->start_ns ||
	    a->end_ns != b->end_ns)
		return false;
	return a->wait ? b->wait && a->slow != b->slow : !b->wait && a->slow && a->slow == b->slow;
}

static void drop_copies(slice_list *list)
{
	size_t kept = 0;

	VEC_SORT(*list, order_slices);
	VEC_EACH(slice, *list)
		if (!kept || !is_copy(&list->at[kept - 1], slice))
			list->at[kept++] = *slice;
	list->len = kept;
}

/* The waits of a window that covers the whole target are those of many threads, and overlap. */
static void add_waits(slice_list *list, struct slice slice, const struct time_split *split)
{
	const uint64_t start_ns = slice.start_ns, end_ns = slice.end_ns;

	slice.aside = !slice.window->tid;
	VEC_EACH(wait, split->rows) {
		const uint64_t from_ns = wait->longest_start_ns;

		if (from_ns >= end_ns)
			continue;
		slice.wait = wait;
		slice.number = list->len;
		slice.start_ns = MAX(from_ns, start_ns);
		slice.end_ns = from_ns + MIN(wait->longest_ns, end_ns - from_ns);
		if (slice.start_ns < slice.end_ns)
			*VEC_PUSH(*list) = slice;
	}
}

static void set_crossing_aside(const slice_list *list)
{
	VEC(const struct slice *) open = { 0 };

	VEC_EACH(slice, *list) {
		const struct slice *outer = NULL;

		for (; open.len && !outer; open.len -= !outer) {
			const struct slice *last = open.at[open.len - 1];

			if (last->pid == slice->pid && last->tid == slice->tid &&
			    last->end_ns > slice->start_ns)
				outer = last;
		}
		slice->aside |= outer && slice->end_ns > outer->end_ns;
		if (!slice->aside)
			*VEC_PUSH(open) = slice;
	}
	VEC_FREE(open);
}

static void write_held(struct trace_slices *slices, struct report *report)
{
	VEC(struct time_split) splits = { 0 };
	slice_list list = { 0 };

	VEC_EACH(held, slices->held) {
		struct slice slice = slice_of(report, *held);

		slice.number = list.len;
		/* Only regions are listed. Another kind might cross one that has been written. */
		slice.aside = slice.window->tid && slice.row->kind != WINDOW_REGION &&
			      slice.start_ns < slices->released_ns;
		if (slice.slow || slice.listed)
			*VEC_PUSH(list) = slice;
	}
	drop_copies(&list);
	for (size_t i = 0, windows = list.len; i < windows; i++) {
		if (!list.at[i].slow)
			continue;
		slices->only_slow += !list.at[i].listed;
		*VEC_PUSH(splits) = time_split_of_instance(report->model, list.at[i].slow);
		add_waits(&list, list.at[i], &splits.at[splits.len - 1]);
	}
	drop_copies(&list);
	set_crossing_aside(&list);
	VEC_EACH(slice, list)
		write_slice(slices, report, slice);
	VEC_EACH(split, splits)
		time_split_free(split);
	VEC_FREE(splits);
	VEC_FREE(list);
}

/* A thread that no scan of /proc saw may still have its name from one of the slowest. */
static void write_thread_names(const struct trace_slices *slices, struct report *report)
{
	const struct intern *threads = &slices->threads;
	const char **names = alloc_array(threads->ends.len, sizeof(*names));
	uint32_t number;

	VEC_EACH(row, report->model->windows.rows)
		VEC_EACH(slow, row->slowest)
			if (*slow->comm &&
			    intern_find(threads,
					(int32_t[]){ slow->instance.pid, slow->instance.tid },
					2 * sizeof(int32_t), &number))
				names[number] = slow->comm;
	for (number = 0; number < threads->ends.len; number++) {
		const struct task *task;
		int32_t ids[2];

		memcpy(ids, intern_key(threads, number), sizeof(ids));
		if (!names[number] && (task = tasks_find(&report->model->tasks, ids[0], ids[1])))
			names[number] = task->sample.comm;
		if (names[number])
			trace_event_name(report, "thread_name", ids[0], ids[1], names[number]);
	}
	free(names);
}

void trace_slices_finish(struct trace_slices *slices, struct report *report)
{
	write_held(slices, report);
	write_thread_names(slices, report);
}

void trace_slices_name_tracks(struct report *report)
{
	for (size_t i = 0; i < ARRAY_LEN(tracks); i++)
		trace_event_name(report, "thread_name", TRACE_TARGET_PID, tracks[i].tid,
				 tracks[i].name);
}

void trace_slices_free(struct trace_slices *slices)
{
	VEC_EACH(held, slices->held)
		free(held->record);
	VEC_FREE(slices->held);
	intern_free(&slices->threads);
}
