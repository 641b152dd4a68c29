/* The window rows and instances that the engine keeps, as records. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/records/engine_notes.h"

#define COLUMN_WORDS (sizeof(struct row_column) / sizeof(uint64_t))
#define BUCKET_WORDS (sizeof(struct bucket) / sizeof(uint64_t))

enum window_kind engine_describe_row(const struct engine *engine, size_t row, char *name,
				     size_t size)
{
	static const enum window_kind calibrated[] = {
		[CALIBRATE_SYSCALL] = WINDOW_SYSCALL,
		[CALIBRATE_FUNCTION] = WINDOW_FUNC,
		[CALIBRATE_USDT] = WINDOW_USDT,
		[CALIBRATE_REGION] = WINDOW_REGION,
	};
	static const enum window_kind probed[] = {
		[PROBE_TRACEPOINTS] = WINDOW_TP,
		[PROBE_FUNCTION] = WINDOW_FUNC,
		[PROBE_USDT] = WINDOW_USDT,
	};
	const struct engine_config *config = &engine->config;
	const struct window_plan *plan = engine->plan;
	const struct engine_row *head = engine_at(&engine->rows, row);

	if (row >= engine->rows.count - CALIBRATIONS)
		return calibrated[row - (engine->rows.count - CALIBRATIONS)];
	if (row < config->probe_row) {
		text_copy(name, size,
			  row < plan->syscalls.len ? plan->syscalls.at[row].name : "(32-bit)");
		return WINDOW_SYSCALL;
	}
	if (row < config->region_row) {
		text_copy(name, size, plan->probes.at[row - config->probe_row].name);
		return probed[plan->probes.at[row - config->probe_row].kind];
	}
	text_copy(name, MIN(size, sizeof(head->name)),
		  row - config->region_row < config->region_names ? head->name : WINDOW_OVERFLOW);
	return WINDOW_REGION;
}

static uint64_t bucket_floor(size_t bucket)
{
	return bucket < 32 ? bucket : (16 + (uint64_t)bucket % 16) << (bucket / 16 - 1);
}

static void add_bucket(struct engine *engine, uint64_t least, uint64_t most, uint64_t count)
{
	if (!count)
		return;
	*VEC_PUSH(engine->words) = least;
	*VEC_PUSH(engine->words) = most;
	*VEC_PUSH(engine->words) = count;
}

/* Adds the bucket's parts in its place. Returns false unless they account for all of `count`. */
static bool add_fine_bucket(struct engine *engine, const volatile struct engine_row *row,
			    size_t bucket, uint64_t count)
{
	const uint32_t number = row->fine_buckets[bucket];
	const uint64_t floor = bucket_floor(bucket), width = bucket_floor(bucket + 1) - floor;
	const size_t start = engine->words.len;

	if (!number || number > engine->fine_buckets.count)
		return false;
	const volatile struct engine_fine_bucket *fine =
		engine_at(&engine->fine_buckets, number - 1);

	for (size_t part = 0; part < ARRAY_LEN(fine->parts); part++) {
		const uint64_t least = floor + (part * width >> ENGINE_FINE_BITS);
		const uint64_t seen = fine->parts[part], taken = MIN(seen, count);

		add_bucket(engine, least, least + ((width - 1) >> ENGINE_FINE_BITS), taken);
		count -= taken;
	}
	if (count)
		engine->words.len = start;
	return !count;
}

/* Whether the instances that follow the first `before` include the one that is shown as p50 or p99.
 */
static bool holds_percentile(uint64_t before, uint64_t here, uint64_t count)
{
	const uint64_t median = (count * 50 + 99) / 100, tail = (count * 99 + 99) / 100;

	return (before < median && median <= before + here) ||
	       (before < tail && tail <= before + here);
}

/*
 * While the engine runs, a window may be in the buckets and not yet in `count`. As many of the
 * smallest are left out: a large one that went and came back would seem to have happened twice.
 * Rows are then told many times over, so only the buckets that need it are split.
 */
static void add_column(struct engine *engine, const volatile struct engine_row *row,
		       const volatile struct engine_column *column, uint64_t event, uint64_t count)
{
	struct row_column head = { event,       column->total,      ~column->inverted_min,
				   column->max, column->unfinished, 0 };
	const size_t at = engine->words.len;
	uint64_t buckets[ENGINE_BUCKETS] = { 0 }, left = count, before = 0;

	VEC_RESIZE(engine->words, at + COLUMN_WORDS);
	for (size_t i = ENGINE_BUCKETS - 1; i && head.max && left; i--) {
		const uint64_t seen = bucket_floor(i) <= head.max ? column->buckets[i] : 0;

		buckets[i] = MIN(seen, left);
		left -= buckets[i];
	}
	buckets[0] = left;
	if (left || !count)
		head.min = 0;
	for (size_t i = 0; i < ENGINE_BUCKETS; before += buckets[i++]) {
		const bool splits =
			buckets[i] && event == ROW_WALL_TIME &&
			(engine->finished || holds_percentile(before, buckets[i], count));

		if (!splits || !add_fine_bucket(engine, row, i, buckets[i]))
			add_bucket(engine, bucket_floor(i),
				   i + 1 < ENGINE_BUCKETS ? bucket_floor(i + 1) - 1 : UINT64_MAX,
				   buckets[i]);
	}
	head.buckets = (engine->words.len - at - COLUMN_WORDS) / BUCKET_WORDS;
	memcpy(&engine->words.at[at], &head, sizeof(head));
}

static void add_errors(struct engine *engine, uint64_t errors)
{
	const struct row_column column = { .event = MEASURE_OF_ERRORS, .total = errors };

	VEC_RESIZE(engine->words, engine->words.len + COLUMN_WORDS);
	memcpy(&engine->words.at[engine->words.len - COLUMN_WORDS], &column, sizeof(column));
}

static bool is_broken(const struct engine *engine, size_t lane)
{
	if (lane >= engine->config.event_lanes)
		return !engine_has_time(engine);
	return engine->lanes[lane].health == COUNTER_CROWDED_OUT;
}

/* Returns false if it was dropped. */
static bool tell_note(const struct engine *engine, size_t row, const struct record_row *record,
		      enum queue_priority priority)
{
	struct record_row_note note = engine_note_row(engine, row, record);

	/* The evidence for a pair's note may turn out to be too weak, so there even none is told.
	 */
	return (!note.text[0] && !(record->kind == WINDOW_TP && record->unfinished)) ||
	       row_note_put(engine->stream, priority, &note);
}

/*
 * An empty syscall window is measured on a call that the kernel refuses. The tracepoints which
 * describe that call say nothing of any other, and are no cost of the window.
 */
static bool describes_stand_in(const struct engine *engine, size_t row, size_t lane)
{
	if (lane >= engine->config.event_lanes)
		return false;
	const char *name = engine->events.at[engine->lane_events[lane]].info.canonical;

	return row == engine->rows.count - CALIBRATIONS + CALIBRATE_SYSCALL &&
	       (text_starts_with(name, "raw_syscalls:") || text_starts_with(name, "syscalls:") ||
		text_equal(name, "task:task_prctl_unknown"));
}

static void tell_row(struct engine *engine, size_t row)
{
	static const struct engine_column nothing;
	const struct engine_row *head = engine_at(&engine->rows, row);
	const size_t first = row * (engine->config.lanes + 1);
	/* Read before the count, so that it cannot exceed it. */
	const uint64_t errors = __atomic_load_n(&head->errors, __ATOMIC_ACQUIRE);
	struct record_row record = {
		.head = { .type = RECORD_ROW,
			  .flags = row >= engine->rows.count - CALIBRATIONS ? ROW_EMPTY : 0 },
		.count = __atomic_load_n(&head->count, __ATOMIC_ACQUIRE),
		.unfinished = __atomic_load_n(&head->unfinished, __ATOMIC_ACQUIRE),
	};
	const enum queue_priority priority = engine->finished ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE;
	const uint64_t mark = record.count + record.unfinished + errors;
	const bool never_started = engine->finished && head->unmatched_ends > 1;

	if ((!mark && !never_started) || (mark == engine->row_marks.at[row] && !engine->finished))
		return;
	record.head.time_ns = stream_now(engine->stream);
	record.kind = engine_describe_row(engine, row, record.name, sizeof(record.name));
	engine->words.len = 0;
	add_column(engine, head, engine_at(&engine->columns, first), ROW_WALL_TIME, record.count);
	for (size_t lane = 0; lane < engine->config.lanes; lane++)
		if (!is_broken(engine, lane))
			add_column(engine, head,
				   describes_stand_in(engine, row, lane)
					   ? &nothing
					   : engine_at(&engine->columns, first + 1 + lane),
				   engine->lane_events[lane], record.count);
	if (row < engine->config.probe_row)
		add_errors(engine, errors);
	if (stream_put(engine->stream, priority, &record.head, sizeof(record), engine->words.at,
		       engine->words.len * sizeof(uint64_t)) &&
	    tell_note(engine, row, &record, priority))
		engine->row_marks.at[row] = mark;
}

bool engine_tell_instance(struct engine *engine, size_t row, struct record_window *record,
			  const uint64_t *values)
{
	struct count *counts = alloc_array(engine->events.len, sizeof(*counts));
	const bool essential = engine->finished && record->head.flags & WINDOW_SLOW;

	for (size_t lane = 0; lane < engine->config.event_lanes; lane++)
		counts[engine->lane_events[lane]] =
			(struct count){ values[lane], 1, !is_broken(engine, lane) };
	for (size_t id = 0; id < engine->events.len; id++)
		if (engine->events.at[id].info.kind == EVENT_TOOL)
			counts[id] = (struct count){ 0, 1, 0 };
	record->head.type = RECORD_INSTANCE;
	record->kind = engine_describe_row(engine, row, record->name, sizeof(record->name));
	const bool kept = stream_put(engine->stream, essential ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE,
				     &record->head, sizeof(*record), counts,
				     engine->events.len * sizeof(*counts));

	free(counts);
	return kept;
}

static void tell_latest(struct engine *engine, uint64_t number)
{
	const struct engine_instance *instance =
		engine_at(&engine->instances, (number - 1) % ENGINE_INSTANCES);
	uint64_t values[ENGINE_LANES];

	if (__atomic_load_n(&instance->number, __ATOMIC_ACQUIRE) != number)
		return;
	const uint32_t row = instance->row;
	struct record_window record = { .head.time_ns = engine_into_run(engine, instance->end_ns),
					.start_ns = engine_into_run(engine, instance->start_ns),
					.pid = instance->pid,
					.tid = instance->tid };

	memcpy(values, instance->values, engine->config.lanes * sizeof(*values));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	/* Otherwise it was overwritten meanwhile. */
	if (__atomic_load_n(&instance->number, __ATOMIC_RELAXED) == number)
		engine_tell_instance(engine, row, &record, values);
}

static void tell_instances(struct engine *engine)
{
	const volatile struct engine_state *state = engine_state(engine);
	const uint64_t written = __atomic_load_n(&state->instances, __ATOMIC_ACQUIRE);

	if (written - engine->instances_seen > ENGINE_INSTANCES)
		engine->instances_seen = written - ENGINE_INSTANCES;
	while (engine->instances_seen < written)
		tell_latest(engine, ++engine->instances_seen);
}

/* Does for a window that the run's end has cut short what the engine does when a task exits. */
static void add_unfinished(const struct engine *engine, const struct engine_task *task,
			   const struct engine_window *window, uint64_t now_ns)
{
	const volatile struct engine_state *state = engine_state(engine);

	if (!window->row || (!window->gate_was_open && window->epoch == state->epoch))
		return;
	struct engine_column *columns =
		engine_at(&engine->columns, (window->row - 1) * (size_t)(engine->config.lanes + 1));
	struct engine_row *row = engine_at(&engine->rows, window->row - 1);
	const size_t lanes = engine->config.lanes;
	const uint64_t end_ns = window->cut_ns ? window->cut_ns : now_ns;

	row->unfinished++;
	row->still_open += !window->cut_ns;
	columns[0].unfinished += end_ns - MIN(end_ns, window->start_ns);
	for (size_t lane = 0; lane < lanes; lane++)
		columns[1 + lane].unfinished +=
			(window->cut_ns ? window->values[lanes + lane] : task->lanes[lane].total) -
			window->values[lane];
}

static void add_all_unfinished(struct engine *engine)
{
	const uint64_t now_ns = clock_now();

	engine_stop(engine);
	for (size_t slot = 0; slot < engine->known.len; slot++)
		for (size_t place = 0; place < engine->config.places; place++)
			add_unfinished(
				engine, engine_at(&engine->tasks, slot),
				engine_at(&engine->windows, slot * engine->config.places + place),
				now_ns);
}

void engine_tell_rows(struct engine *engine)
{
	if (!engine->config.narrowed)
		return;
	VEC_RESIZE(engine->row_marks, engine->rows.count);
	for (size_t row = 0; row < engine->row_marks.len; row++)
		tell_row(engine, row);
}

void engine_tell_windows(struct engine *engine)
{
	if (engine->finished)
		add_all_unfinished(engine);
	engine->skipped_runs = engine_skipped_runs(engine);
	if (!engine->config.narrowed)
		return;
	engine_tell_rows(engine);
	if (engine_tell_new_slowest(engine) && !engine->finished)
		engine_tell_rows(engine);
	tell_instances(engine);
}

void engine_tell_slowest(struct engine *engine)
{
	/* Figures that have been told must not fall behind, or a maximum is below an instance. */
	if (engine->ledger && engine_tell_new_slowest(engine) && engine->row_marks.len) {
		engine_tell_rows(engine);
		tell_instances(engine);
	}
}

bool engine_has_opened_window(const struct engine *engine)
{
	return engine_state(engine)->entered;
}
