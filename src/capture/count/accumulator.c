#include "capture/count/accumulator.h"

#include <string.h>

#include "capture/count/engine_counts.h"

struct event *accumulator_event(const struct accumulator *accumulator, size_t id)
{
	const struct accumulator_entry *entry = &accumulator->entries.at[id];

	return &entry->set->events.at[entry->index];
}

/* All counter sets of a run that have CPUs have the same ones. */
static uint32_t tell_slots(struct accumulator *accumulator, const struct counter_set *set)
{
	const bool whole = count_mode_is_by_engine(accumulator->mode);
	const bool cpus = !whole && set->slots.at[0].cpu >= 0;
	const uint32_t first = accumulator->slots;

	if (accumulator->sets.len && !cpus)
		return 0;
	if (cpus && accumulator->first_cpu_slot)
		return accumulator->first_cpu_slot - 1;
	for (size_t i = 0; i < (whole ? 1 : set->slots.len); i++) {
		struct record_slot record = { { .type = RECORD_SLOT },
					      whole ? SLOT_WHOLE_TARGET : set->slots.at[i] };

		stream_put(accumulator->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL,
			   0);
		accumulator->slots++;
	}
	if (cpus)
		accumulator->first_cpu_slot = first + 1;
	return first;
}

static void follow_engine_events(struct accumulator *accumulator)
{
	const event_list *events = engine_events(accumulator->engine);
	const bool narrowed = count_mode_is_narrowed(accumulator->mode);

	for (size_t id = 0; id < events->len; id++) {
		const struct event_info *tried = &events->at[id].info;
		struct event *event = accumulator_event(accumulator, id);

		accumulator->entries.at[id].by_engine =
			engine_total(accumulator->engine, id).counted;
		if (tried->role == ROLE_PART &&
		    event->info.source == SOURCE_BPF) /* counted as its parent */
			event_mark(event, STATUS_UNSUPPORTED, "%s", "");
		else if (!status_has_value(tried->status))
			event_mark(event, tried->status, "%s", tried->note);
		else if (tried->kind == EVENT_TRACEPOINT && tried->nanoseconds && narrowed)
			event_remark(
				&event->info,
				"each hit reports time from before it, which may lie outside the window");
		else if (tried->kind == EVENT_TOOL && narrowed)
			event_remark(&event->info, "--in does not narrow it");
	}
}

static size_t parent_of(const struct accumulator *accumulator, size_t id)
{
	const struct event_info *info = &accumulator_event(accumulator, id)->info;

	/* A split event has its parent's id, and the others their parent's position in the set. */
	if (info->role == ROLE_MAIN)
		return id;
	return info->parent +
	       (info->role == ROLE_SPLIT ? 0 : id - accumulator->entries.at[id].index);
}

static size_t root_of(const struct accumulator *accumulator, size_t id)
{
	return parent_of(accumulator, parent_of(accumulator, id));
}

/* Beside perf, the engine's counts are read and gated like those of any counter. */
static void fill_from_engine(struct accumulator *accumulator, size_t first_id)
{
	for (size_t id = first_id; id < accumulator->entries.len; id++) {
		const struct accumulator_entry *entry = &accumulator->entries.at[id];
		struct event *event = accumulator_event(accumulator, id);

		if (event->info.source != SOURCE_BPF || !status_has_value(event->info.status))
			continue;
		const size_t root = root_of(accumulator, id);
		const struct engine_total total = engine_total(accumulator->engine, root);

		engine_counts_judge(&total, event);
		engine_counts_fill(accumulator->engine, root, entry->set, entry->index,
				   accumulator->read_ns);
	}
}

void accumulator_add(struct accumulator *accumulator, struct counter_set *set, bool on)
{
	const uint32_t first_slot = tell_slots(accumulator, set);
	const size_t cells = count_mode_is_by_engine(accumulator->mode) ? 1 : set->slots.len,
		     first_cell = accumulator->totals.len;

	*VEC_PUSH(accumulator->sets) = set;
	for (size_t i = 0; i < set->events.len; i++)
		*VEC_PUSH(accumulator->entries) = (struct accumulator_entry){
			.set = set,
			.index = i,
			.first_cell = first_cell + i * cells,
			.first_slot = first_slot,
			.cells = cells,
			.on = on,
			.was_on = on,
			.told_note = SIZE_MAX,
		};
	VEC_RESIZE(accumulator->totals, first_cell + set->events.len * cells);
	VEC_RESIZE(accumulator->latest, accumulator->totals.len);
	if (count_mode_is_by_engine(accumulator->mode)) {
		follow_engine_events(accumulator);
		return;
	}
	fill_from_engine(accumulator, accumulator->entries.len - set->events.len);
	memcpy(accumulator->latest.at + first_cell, set->counts,
	       set->events.len * cells * sizeof(*set->counts));
}

void accumulator_remove(struct accumulator *accumulator, size_t id)
{
	for (size_t other = id; other < accumulator->entries.len; other++) {
		struct accumulator_entry *entry = &accumulator->entries.at[other];

		if (other != id && parent_of(accumulator, other) != id &&
		    root_of(accumulator, other) != id)
			continue;
		accumulator_event(accumulator, other)->info.removed = true;
		counters_stop(&entry->set->counters, entry->index);
		entry->told_note = SIZE_MAX;
	}
}

void accumulator_free(struct accumulator *accumulator)
{
	VEC_EACH(set, accumulator->sets)
		counter_set_free(*set);
	VEC_FREE(accumulator->sets);
	VEC_FREE(accumulator->entries);
	VEC_FREE(accumulator->totals);
	VEC_FREE(accumulator->latest);
	VEC_FREE(accumulator->origins);
	engine_free(accumulator->engine);
}

bool accumulator_is_on(const struct accumulator *accumulator)
{
	VEC_EACH(entry, accumulator->entries)
		if (entry->on)
			return true;
	return false;
}

/* The engine has gated it already. */
static void read_from_engine(struct accumulator *accumulator, const struct accumulator_entry *entry)
{
	const struct engine_total total = engine_total(accumulator->engine, entry->index);
	struct event *event = &entry->set->events.at[entry->index];

	accumulator->entered = engine_has_opened_window(accumulator->engine);
	engine_counts_judge(&total, event);
	/* An event of only some cores has not counted until the target has been on one of them. */
	const uint64_t running_ns =
		event->info.core_types && !total.value ? 0 : accumulator->open_ns;

	if (!event->info.removed)
		accumulator->totals.at[entry->first_cell] =
			(struct count){ total.value, accumulator->open_ns, running_ns };
}

/* Where the engine counts the totals, an event has one cell, however many slots its set has. */
static struct count cell_count(const struct accumulator_entry *entry, size_t cell)
{
	const size_t slots = entry->set->slots.len;
	const struct count *counts = &entry->set->counts[entry->index * slots];
	struct count sum = counts[cell];

	for (size_t slot = entry->cells; slot < slots; slot++)
		count_add(&sum, counts[slot]);
	return sum;
}

static void read_cells(struct accumulator *accumulator, const struct accumulator_entry *entry,
		       bool counting)
{
	const struct event_info *info = &entry->set->events.at[entry->index].info;

	entry->set->usage.part_of_run |= !counting;
	for (size_t slot = 0, cell = entry->first_cell; slot < entry->cells; slot++, cell++) {
		const struct count step =
			count_since(cell_count(entry, slot), accumulator->latest.at[cell]);

		count_add(&accumulator->latest.at[cell], step);
		if (!counting || info->removed)
			continue;
		count_add(&accumulator->totals.at[cell], step);
		if (info->level)
			accumulator->totals.at[cell].value = cell_count(entry, slot).value;
	}
}

void accumulator_read(struct accumulator *accumulator)
{
	const uint64_t now_ns = stream_now(accumulator->stream);
	const bool within = accumulator->mode != COUNT_BY_PERF_IN_REGIONS || accumulator->inside;

	if (within && accumulator_is_on(accumulator))
		accumulator->open_ns += now_ns - accumulator->read_ns;
	accumulator->read_ns = now_ns;
	if (engine_counts_give_totals(accumulator->engine, accumulator->mode))
		engine_read(accumulator->engine);
	VEC_EACH(set, accumulator->sets)
		counter_set_read(*set, accumulator->launch, now_ns);
	if (!count_mode_is_by_engine(accumulator->mode))
		fill_from_engine(accumulator, 0);
	VEC_EACH(entry, accumulator->entries)
		if (entry->by_engine)
			read_from_engine(accumulator, entry);
		else
			read_cells(accumulator, entry, within && entry->on);
}

/* The engine counts nothing while the gate is closed, so after that it does not know the whole. */
static struct count whole_from_engine(const struct accumulator *accumulator, size_t id)
{
	const uint64_t now_ns = accumulator->read_ns;

	if (accumulator->open_ns < now_ns)
		return (struct count){ 0, now_ns, 0 };
	return (struct count){ engine_total_unnarrowed(accumulator->engine, id), now_ns, now_ns };
}

void accumulator_sum_whole(const struct accumulator *accumulator, count_list *sums)
{
	sums->len = 0;
	VEC_RESIZE(*sums, accumulator->entries.len);
	for (size_t id = 0; id < accumulator->entries.len; id++) {
		const struct accumulator_entry *entry = &accumulator->entries.at[id];
		const size_t slots = entry->set->slots.len;

		for (size_t slot = 0; slot < slots; slot++)
			count_add(&sums->at[id], entry->set->counts[entry->index * slots + slot]);
		if (entry->by_engine &&
		    accumulator_event(accumulator, id)->info.source == SOURCE_BPF)
			sums->at[id] = whole_from_engine(accumulator, id);
		if (id < accumulator->origins.len)
			sums->at[id] = count_since(sums->at[id], accumulator->origins.at[id]);
	}
}

void accumulator_sync_engine(struct accumulator *accumulator)
{
	if (accumulator->engine)
		engine_set_gate(accumulator->engine, accumulator_is_on(accumulator));
}

void accumulator_restart(struct accumulator *accumulator)
{
	count_list origins = { 0 };

	accumulator_read(accumulator);
	memset(accumulator->totals.at, 0,
	       accumulator->totals.len * sizeof(*accumulator->totals.at));
	accumulator_sum_whole(accumulator, &origins);
	VEC_FREE(accumulator->origins);
	accumulator->origins = origins;
}

static bool is_named(const struct accumulator *accumulator, size_t id, const char *name)
{
	return !name ||
	       event_answers_to(&accumulator_event(accumulator, root_of(accumulator, id))->info,
				name);
}

void accumulator_switch(struct accumulator *accumulator, const char *name, bool on)
{
	bool first_time = false;

	for (size_t id = 0; id < accumulator->entries.len; id++) {
		struct accumulator_entry *entry = &accumulator->entries.at[id];

		if (!is_named(accumulator, id, name))
			continue;
		first_time |= on && !entry->was_on;
		entry->on = on;
		entry->was_on |= on;
	}
	accumulator_sync_engine(accumulator);
	if (first_time)
		accumulator_tell(accumulator);
}

bool accumulator_knows(const struct accumulator *accumulator, const char *name)
{
	for (size_t id = 0; id < accumulator->entries.len; id++)
		if (is_named(accumulator, id, name))
			return true;
	return false;
}

void accumulator_sum(const struct accumulator *accumulator, count_list *sums)
{
	sums->len = 0;
	VEC_RESIZE(*sums, accumulator->entries.len);
	for (size_t id = 0; id < accumulator->entries.len; id++) {
		const struct accumulator_entry *entry = &accumulator->entries.at[id];

		for (size_t slot = 0; slot < entry->cells; slot++)
			count_add(&sums->at[id], accumulator->totals.at[entry->first_cell + slot]);
	}
}

void accumulator_tell(struct accumulator *accumulator)
{
	for (size_t id = 0; id < accumulator->entries.len; id++) {
		struct accumulator_entry *entry = &accumulator->entries.at[id];
		const struct event_info *info = &accumulator_event(accumulator, id)->info;
		const bool waits = count_mode_is_narrowed(accumulator->mode) &&
				   !accumulator->entered && info->kind != EVENT_TOOL;
		const uint8_t status = status_has_value(info->status) && (waits || !entry->was_on)
					       ? STATUS_GATED
					       : info->status;
		const size_t note = strlen(info->note);

		if (status == entry->told_status && note == entry->told_note)
			continue;
		struct record_event record = {
			{ .type = RECORD_EVENT, .time_ns = accumulator->read_ns }, id, *info
		};

		record.info.status = entry->told_status = status;
		record.info.parent = (uint32_t)parent_of(accumulator, id);
		record.info.slot_first = entry->first_slot;
		record.info.slot_count = (uint32_t)entry->cells;
		if (entry->by_engine)
			record.info.source = SOURCE_BPF;
		entry->told_note = note;
		stream_put(accumulator->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL,
			   0);
	}
}
