/* The rows that a split's programs keep, as records. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/engine/causes/engine_class_sites.h"
#include "kernel/engine/split/engine_split_private.h"

enum {
	/* Naming a row takes a microsecond or two, and the collector has acks to send. */
	NEW_ROWS_AT_ONCE = 4096
};

struct telling {
	struct engine_split *split;
	uint32_t number;
	bool is_last;
	size_t new_rows;
	VEC(struct split_count) counts;
	VEC(struct told_row *) changed; /* whose figures each of those adds to */
};

struct row_text {
	char text[(1 + SPLIT_KEYS_MAX) * SPLIT_VALUE_SIZE];
	size_t size;
};

static char *next_value(struct row_text *row)
{
	return row->text + row->size;
}

static void end_value(struct row_text *row)
{
	row->size += strlen(next_value(row)) + 1;
}

static void name_window(const struct engine *engine, uint64_t value, char *to)
{
	if (value >= SPLIT_CONTROL_WINDOW)
		text_copy(
			to, SPLIT_VALUE_SIZE,
			intern_key(&engine->control_names, (uint32_t)value - SPLIT_CONTROL_WINDOW));
	else if (value)
		engine_describe_row(engine, value - 1, to, SPLIT_VALUE_SIZE);
	else
		text_copy(to, SPLIT_VALUE_SIZE, "(none)");
}

static const struct split_target *name_subject(const struct engine_split *split,
					       const struct split_load *load, uint32_t subject,
					       struct record_split_row *record,
					       struct row_text *text)
{
	const struct split_target *target =
		load->targets.at[split->plan->of_syscalls ? 0 : subject];

	if (split->plan->of_syscalls) {
		engine_describe_row(split->engine, subject, next_value(text), SPLIT_VALUE_SIZE);
	} else {
		text_copy(next_value(text), SPLIT_VALUE_SIZE, target->event.info.name);
		record->event = (uint32_t)target->id + 1;
	}
	end_value(text);
	return target;
}

/* Returns false if its site is not known yet. */
static bool name_values(const struct telling *telling, const struct split_load *load,
			const struct split_target *target, const struct split_row_kept *row,
			struct record_split_row *record, struct row_text *text)
{
	struct engine *engine = telling->split->engine;
	const char *bytes =
		(const char *)load->memory + offsetof(struct split_memory, text) + row->text;

	for (size_t key = 0; key < telling->split->plan->info.key_count; key++) {
		const struct split_field *field = &load->config.keys[key];
		const bool has_bytes = split_source_has_bytes(field->source);
		uint32_t site = (uint32_t)row->values[key];

		if (field->source == SPLIT_SITE) {
			const bool known = !site || engine_class_sites_find(engine, &site);

			if (!known && !telling->is_last)
				return false;
			record->site = known ? site : 0;
			text_copy(next_value(text), SPLIT_VALUE_SIZE,
				  row->values[key] ? "(site lost)" : "(kernel)");
		} else if (field->source == SPLIT_WINDOW) {
			name_window(engine, row->values[key], next_value(text));
		} else {
			split_plan_print(
				target, key,
				(struct split_value){ row->values[key], has_bytes ? bytes : NULL },
				next_value(text), SPLIT_VALUE_SIZE);
		}
		end_value(text);
		record->ranks[key] = field->is_log2 ? (int64_t)row->values[key] : 0;
		bytes += has_bytes ? row->values[key] & BYTES_SIZE : 0;
	}
	return true;
}

/* `row` is NULL for the rest of the subject. Returns its number plus one, or 0. */
static uint32_t tell_row(struct telling *telling, const struct split_load *load, uint32_t subject,
			 const struct split_row_kept *row)
{
	struct engine_split *split = telling->split;
	const struct stream *stream = split->engine->stream;
	struct record_split_row record = {
		{ .type = RECORD_SPLIT_ROW, row ? 0 : SPLIT_ROW_OTHER, stream_now(stream) },
		.split = telling->number
	};
	struct row_text text = { .size = 0 };
	const struct split_target *target = name_subject(split, load, subject, &record, &text);

	if (!row)
		text.size += split->plan->info.key_count;
	else if (!name_values(telling, load, target, row, &record, &text))
		return 0;
	if (!stream_put(stream, telling->is_last ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE, &record.head,
			sizeof(record), text.text, howmany(text.size, 8) * 8))
		return 0;
	split->keyed_rows_told += row != NULL;
	return ++split->rows_told;
}

static void add_step(struct telling *telling, struct told_row *told,
		     const struct split_figures_kept *kept)
{
	const uint64_t count = __atomic_load_n(&kept->count, __ATOMIC_ACQUIRE);
	const uint64_t sum = __atomic_load_n(&kept->sum, __ATOMIC_RELAXED);

	if (!told->number || count == told->figures.count)
		return;
	*VEC_PUSH(telling->counts) =
		(struct split_count){ told->number - 1, count - told->figures.count,
				      sum - told->figures.sum };
	*VEC_PUSH(telling->changed) = told;
}

/* Every subject is told, so that even one whose hits were all missed is set against its count. */
static void gather_others(struct telling *telling, struct split_load *load)
{
	const bool of_syscalls = telling->split->plan->of_syscalls;

	VEC_RESIZE(load->others,
		   of_syscalls ? telling->split->engine->config.probe_row : load->targets.len);
	for (uint32_t subject = 0; subject < load->others.len; subject++) {
		struct told_row *told = &load->others.at[subject];

		if (!told->number &&
		    (!of_syscalls ||
		     __atomic_load_n(&load->memory->other[subject].count, __ATOMIC_RELAXED)))
			told->number = tell_row(telling, load, subject, NULL);
		add_step(telling, told, &load->memory->other[subject]);
	}
}

/* A row is complete before its first hit is counted. */
static void gather_rows(struct telling *telling, struct split_load *load)
{
	const uint32_t used = __atomic_load_n(&load->memory->rows_used, __ATOMIC_RELAXED);
	const uint32_t limit = load->config.rows_limit;

	VEC_RESIZE(load->rows, MIN(used, SPLIT_ROWS));
	for (size_t i = 0; i < load->rows.len; i++) {
		const struct split_row_kept *row = &load->memory->rows[i];
		struct told_row *told = &load->rows.at[i];

		if (!told->number && __atomic_load_n(&row->figures.count, __ATOMIC_ACQUIRE)) {
			/* Each layout has room for all the rows that a whole split may have. */
			if (telling->split->keyed_rows_told == limit)
				told->number = load->others.at[row->subject].number;
			else if (telling->is_last || telling->new_rows++ < NEW_ROWS_AT_ONCE)
				told->number = tell_row(telling, load, row->subject, row);
		}
		add_step(telling, told, &row->figures);
	}
}

void engine_split_tell(struct engine_split *split, uint32_t number, enum queue_priority priority)
{
	const struct stream *stream = split->engine->stream;
	struct telling telling = { split, number, .is_last = priority == QUEUE_ESSENTIAL };
	struct record_split_counts record = { { .type = RECORD_SPLIT_COUNTS }, number };

	VEC_EACH(load, split->loads) {
		gather_others(&telling, load);
		gather_rows(&telling, load);
	}
	record.head.time_ns = stream_now(stream);
	if (telling.counts.len &&
	    stream_put(stream, priority, &record.head, sizeof(record), telling.counts.at,
		       telling.counts.len * sizeof(*telling.counts.at)))
		for (size_t i = 0; i < telling.counts.len; i++) {
			telling.changed.at[i]->figures.count += telling.counts.at[i].count;
			telling.changed.at[i]->figures.sum += telling.counts.at[i].sum;
		}
	VEC_FREE(telling.counts);
	VEC_FREE(telling.changed);
}
