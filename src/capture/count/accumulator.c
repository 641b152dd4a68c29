#include "capture/count/accumulator.h"

#include <string.h>

struct event *meter_event(const struct meter *meter, size_t id)
{
	const struct gauge *gauge = &meter->gauges.at[id];

	return &gauge->batch->events.at[gauge->index];
}

/* All batches of a run that have CPUs have the same ones. */
static uint32_t tell_slots(struct meter *meter, const struct batch *batch)
{
	const bool cpus = !meter->fed && batch->slots.at[0].cpu >= 0;
	const uint32_t first = meter->slots;

	if (meter->batches.len && !cpus)
		return 0;
	if (cpus && meter->first_cpu_slot)
		return meter->first_cpu_slot - 1;
	for (size_t i = 0; i < (meter->fed ? 1 : batch->slots.len); i++) {
		struct record_slot record = { { .type = RECORD_SLOT },
					      meter->fed ? SLOT_WHOLE_TARGET : batch->slots.at[i] };

		stream_put(meter->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
		meter->slots++;
	}
	if (cpus)
		meter->first_cpu_slot = first + 1;
	return first;
}

static void feed_from_engine(struct meter *meter)
{
	const struct engine *engine = meter->harvest.engine;

	for (size_t lane = 0; lane < engine->config.lanes; lane++)
		meter->gauges.at[engine->lane_events[lane]].lane = lane + 1;
	for (size_t id = 0; id < engine->events.len; id++) {
		const struct event_info *tried = &engine->events.at[id].info;
		struct event *event = meter_event(meter, id);

		if (tried->role == ROLE_PART) /* they share their parent's lane */
			event_mark(event, STATUS_UNSUPPORTED, "%s", "");
		else if (!status_has_value(tried->status))
			event_mark(event, tried->status, "%s", tried->note);
		else if (tried->kind == EVENT_TRACEPOINT && tried->nanoseconds && meter->narrowed)
			event_remark(
				&event->info,
				"each hit reports time from before it, which may lie outside the window");
		else if (tried->kind == EVENT_TOOL && meter->narrowed)
			event_remark(&event->info, "--in does not narrow it");
	}
}

void meter_add(struct meter *meter, struct batch *batch, bool on)
{
	const uint32_t first_slot = tell_slots(meter, batch);
	const size_t cells = meter->fed ? 1 : batch->slots.len, first_cell = meter->totals.len;

	*VEC_PUSH(meter->batches) = batch;
	for (size_t i = 0; i < batch->events.len; i++)
		*VEC_PUSH(meter->gauges) = (struct gauge){
			.batch = batch,
			.index = i,
			.first_cell = first_cell + i * cells,
			.first_slot = first_slot,
			.cells = cells,
			.on = on,
			.was_on = on,
			.told_note = SIZE_MAX,
		};
	VEC_RESIZE(meter->totals, first_cell + batch->events.len * cells);
	VEC_RESIZE(meter->latest, meter->totals.len);
	if (meter->fed)
		feed_from_engine(meter);
	else
		memcpy(meter->latest.at + first_cell, batch->counts,
		       batch->events.len * cells * sizeof(*batch->counts));
}

static size_t parent_of(const struct meter *meter, size_t id)
{
	const struct event_info *info = &meter_event(meter, id)->info;

	/*
	 * A split twin knows its parent's id, and the others their parent's position in the batch.
	 */
	if (info->role == ROLE_MAIN)
		return id;
	return info->parent + (info->role == ROLE_SPLIT ? 0 : id - meter->gauges.at[id].index);
}

static size_t root_of(const struct meter *meter, size_t id)
{
	return parent_of(meter, parent_of(meter, id));
}

void meter_remove(struct meter *meter, size_t id)
{
	for (size_t other = id; other < meter->gauges.len; other++) {
		struct gauge *gauge = &meter->gauges.at[other];

		if (other != id && parent_of(meter, other) != id && root_of(meter, other) != id)
			continue;
		meter_event(meter, other)->info.removed = true;
		counters_stop(&gauge->batch->counters, gauge->index);
		gauge->told_note = SIZE_MAX;
	}
}

void meter_free(struct meter *meter)
{
	VEC_EACH(batch, meter->batches)
		batch_free(*batch);
	VEC_FREE(meter->batches);
	VEC_FREE(meter->gauges);
	VEC_FREE(meter->totals);
	VEC_FREE(meter->latest);
	VEC_FREE(meter->origins);
	why_free(meter->why);
	harvest_free(&meter->harvest);
}

bool meter_is_on(const struct meter *meter)
{
	VEC_EACH(gauge, meter->gauges)
		if (gauge->on)
			return true;
	return false;
}

/* The engine has gated it already. */
static void read_lane(struct meter *meter, const struct gauge *gauge)
{
	const struct engine_state *state = engine_at(&meter->harvest.engine->state, 0);
	struct event *event = &gauge->batch->events.at[gauge->index];

	meter->entered = state->entered;
	if (state->broken & 1U << (gauge->lane - 1))
		event_mark(
			event, STATUS_UNSCHEDULED,
			"it needs a counter of its own on every CPU, and the PMU had none to spare");
	if (!event->info.removed)
		meter->totals.at[gauge->first_cell] =
			(struct count){ meter->harvest.totals[gauge->lane - 1], meter->open_ns,
					meter->open_ns };
}

static void read_cells(struct meter *meter, const struct gauge *gauge, bool counting)
{
	const struct count *now = &gauge->batch->counts[gauge->index * gauge->batch->slots.len];

	gauge->batch->usage.part_of_run |= !counting;
	for (size_t slot = 0, cell = gauge->first_cell; slot < gauge->cells; slot++, cell++) {
		const struct count step = count_since(now[slot], meter->latest.at[cell]);

		count_add(&meter->latest.at[cell], step);
		if (counting && !gauge->batch->events.at[gauge->index].info.removed)
			count_add(&meter->totals.at[cell], step);
	}
}

void meter_read(struct meter *meter)
{
	const uint64_t now_ns = stream_now(meter->stream);
	const bool within = !meter->narrowed || meter->fed || meter->inside;

	if (within && meter_is_on(meter))
		meter->open_ns += now_ns - meter->read_ns;
	meter->read_ns = now_ns;
	if (meter->fed)
		harvest_tasks(&meter->harvest, true);
	VEC_EACH(batch, meter->batches)
		batch_read(*batch, meter->launch, now_ns);
	VEC_EACH(gauge, meter->gauges)
		if (gauge->lane)
			read_lane(meter, gauge);
		else
			read_cells(meter, gauge, within && gauge->on);
}

void meter_sum_whole(const struct meter *meter, count_list *sums)
{
	sums->len = 0;
	VEC_RESIZE(*sums, meter->gauges.len);
	for (size_t id = 0; id < meter->gauges.len; id++) {
		const struct gauge *gauge = &meter->gauges.at[id];
		const size_t slots = gauge->batch->slots.len;

		for (size_t slot = 0; slot < slots; slot++)
			count_add(&sums->at[id], gauge->batch->counts[gauge->index * slots + slot]);
		if (id < meter->origins.len)
			sums->at[id] = count_since(sums->at[id], meter->origins.at[id]);
	}
}

void meter_sync_engine(struct meter *meter)
{
	struct engine *engine = meter->harvest.engine;

	why_set_open(meter->why, meter_is_on(meter));
	if (engine && engine->open != meter_is_on(meter))
		engine_flush(engine, !engine->open);
}

void meter_restart(struct meter *meter)
{
	count_list origins = { 0 };

	meter_read(meter);
	memset(meter->totals.at, 0, meter->totals.len * sizeof(*meter->totals.at));
	meter_sum_whole(meter, &origins);
	meter->origins = origins;
}

static bool is_named(const struct meter *meter, size_t id, const char *name)
{
	return !name || event_answers_to(&meter_event(meter, root_of(meter, id))->info, name);
}

void meter_switch(struct meter *meter, const char *name, bool on)
{
	bool first_time = false;

	for (size_t id = 0; id < meter->gauges.len; id++) {
		struct gauge *gauge = &meter->gauges.at[id];

		if (!is_named(meter, id, name))
			continue;
		first_time |= on && !gauge->was_on;
		gauge->on = on;
		gauge->was_on |= on;
	}
	meter_sync_engine(meter);
	if (first_time)
		meter_tell(meter);
}

bool meter_knows(const struct meter *meter, const char *name)
{
	for (size_t id = 0; id < meter->gauges.len; id++)
		if (is_named(meter, id, name))
			return true;
	return false;
}

void meter_sum(const struct meter *meter, count_list *sums)
{
	sums->len = 0;
	VEC_RESIZE(*sums, meter->gauges.len);
	for (size_t id = 0; id < meter->gauges.len; id++) {
		const struct gauge *gauge = &meter->gauges.at[id];

		for (size_t slot = 0; slot < gauge->cells; slot++)
			count_add(&sums->at[id], meter->totals.at[gauge->first_cell + slot]);
	}
}

void meter_tell(struct meter *meter)
{
	for (size_t id = 0; id < meter->gauges.len; id++) {
		struct gauge *gauge = &meter->gauges.at[id];
		const struct event_info *info = &meter_event(meter, id)->info;
		const bool waits = meter->narrowed && !meter->entered && info->kind != EVENT_TOOL;
		const uint8_t status = status_has_value(info->status) && (waits || !gauge->was_on)
					       ? STATUS_GATED
					       : info->status;
		const size_t note = strlen(info->note);

		if (status == gauge->told_status && note == gauge->told_note)
			continue;
		struct record_event record = { { .type = RECORD_EVENT, .time_ns = meter->read_ns },
					       id,
					       *info };

		record.info.status = gauge->told_status = status;
		record.info.parent = (uint32_t)parent_of(meter, id);
		record.info.slot_first = gauge->first_slot;
		record.info.slot_count = (uint32_t)gauge->cells;
		if (gauge->lane)
			record.info.source = SOURCE_BPF;
		gauge->told_note = note;
		stream_put(meter->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	}
}
