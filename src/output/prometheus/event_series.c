#include "output/prometheus/event_series.h"

#include "base/text.h"
#include "model/stack/breakdown.h"

struct base_unit {
	enum dimension dimension;
	double scale;
};

static double own_scale(const struct event_info *info)
{
	return info->scale > 0 ? info->scale : SCALE_WHOLE;
}

/* An event in any other unit of sysfs keeps that one, and says so in a label. */
static struct base_unit base_unit_of(const struct event_info *info)
{
	static const struct {
		const char *name;
		struct base_unit unit;
	} units[] = {
		{ "Joules", { DIMENSION_JOULES, 1 } },
		{ "Bytes", { DIMENSION_BYTES, 1 } },
		{ "MiB", { DIMENSION_BYTES, 1 << 20 } },
		{ "ns", { DIMENSION_SECONDS, 1e-9 } },
	};

	if (info->nanoseconds)
		return (struct base_unit){ DIMENSION_SECONDS, SCALE_NANOSECONDS };
	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (text_equal(info->unit, units[i].name))
			return (struct base_unit){ units[i].unit.dimension,
						   units[i].unit.scale * own_scale(info) };
	return (struct base_unit){ DIMENSION_EVENTS, own_scale(info) };
}

static size_t push_event(const struct event_series *events, struct exposition *set,
			 const struct model *model, size_t id)
{
	const struct event_info *info = &model->events.at[id].info;
	const uint32_t namesakes = events->progress.at[id].namesakes;
	char name[EVENT_NAME_SIZE + 16];

	TEXT_COPY(name, info->name);
	if (namesakes)
		TEXT_APPEND(name, "#%u", namesakes + 1);
	const size_t before = exposition_push_label(set, "event", name);

	if (*info->cgroup)
		exposition_push_label(set, "cgroup", info->cgroup);
	return before;
}

void event_series_add_count(const struct event_series *events, struct exposition *set,
			    const struct model *model, size_t id, enum metric_id first,
			    uint64_t number)
{
	const struct event_info *info = &model->events.at[id].info;
	const struct base_unit unit = base_unit_of(info);
	const size_t before = push_event(events, set, model, id);

	if (*info->unit && (info->level || unit.dimension == DIMENSION_EVENTS))
		exposition_push_label(set, "unit", info->unit);
	if (info->level)
		exposition_add(set, METRIC_EVENT_LEVEL,
			       (struct exposition_amount){ number, own_scale(info) });
	else
		exposition_add(set, (enum metric_id)(first + (unsigned)unit.dimension),
			       (struct exposition_amount){ number, unit.scale });
	set->labels.len = before;
}

static void meet_new_events(struct event_series *events, const struct model *model)
{
	for (size_t id = events->progress.len; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];
		struct event_progress *progress = VEC_PUSH(events->progress);

		VEC_RESIZE(progress->marks, event->cells.len);
		for (const struct model_event *other = model->events.at; other < event; other++)
			progress->namesakes += model_is_listed(other) &&
					       text_equal(other->info.name, event->info.name) &&
					       text_equal(other->info.cgroup, event->info.cgroup);
	}
}

static size_t place_of(const struct aggregate *places, const struct model_event *event, size_t cell)
{
	return event->info.kind == EVENT_TOOL ? places->first_place
					      : places->place_of.at[event->info.slot_first + cell];
}

struct step {
	struct value value;
	size_t cells;
};

/*
 * The estimate of a multiplexed event over the whole run can fall, since each reading revises the
 * share of time that it was counted. So the estimates of the steps between updates are added up.
 * A step in which it had no counter is left to the next one.
 */
static void advance_totals(struct event_series *events, const struct model *model, size_t id)
{
	const struct aggregate *places = &events->places;
	const struct model_event *event = &model->events.at[id];
	struct event_progress *progress = &events->progress.at[id];
	struct step *steps = alloc_array(places->places.len, sizeof(*steps));

	for (size_t cell = 0; cell < event->cells.len; cell++) {
		if (!model_cell_exists(model, event, cell))
			continue;
		struct step *step = &steps[place_of(places, event, cell)];
		const struct value value = model_between(&event->info, progress->marks.at[cell],
							 event->cells.at[cell].spans[SPAN_RUN].to);

		if (step->cells++)
			value_add(&step->value, value);
		else
			step->value = value;
	}
	for (size_t cell = 0; cell < event->cells.len; cell++)
		if (status_has_value(steps[place_of(places, event, cell)].value.status))
			progress->marks.at[cell] = event->cells.at[cell].spans[SPAN_RUN].to;
	VEC_RESIZE(progress->totals, places->places.len);
	for (size_t place = 0; place < places->places.len; place++) {
		const struct value whole = places->values.at[place * places->events + id];

		if (whole.status != STATUS_SCALED || event->info.level)
			progress->totals.at[place] =
				status_has_value(whole.status) ? whole.number : 0;
		else if (status_has_value(steps[place].value.status))
			progress->totals.at[place] += steps[place].value.number;
	}
	free(steps);
}

static void push_place(struct exposition *set, const struct aggregate *places, size_t at)
{
	const struct grouping *grouping = places->grouping;
	const struct place *place = &places->places.at[at];
	char label[sizeof(place->prefix) + sizeof(place->number)];

	/* One number, as of a CPU, stands bare, so that it matches node_exporter's own label. */
	TEXT_FORMAT(label, "%s%s", grouping->keys[1].prefix ? place->prefix : "", place->number);
	if (grouping->json_key)
		exposition_push_label(set, grouping->json_key, label);
}

static void add_counts(const struct event_series *events, struct exposition *set,
		       const struct model *model, size_t id)
{
	const struct aggregate *places = &events->places;
	const size_t before = set->labels.len;

	for (size_t place = 0; place < places->places.len; place++) {
		if (!status_has_value(places->values.at[place * places->events + id].status))
			continue;
		push_place(set, places, place);
		event_series_add_count(events, set, model, id, METRIC_EVENT,
				       events->progress.at[id].totals.at[place]);
		set->labels.len = before;
	}
}

/* The full note of a number has figures in it, and would make a new series at each update. */
static void add_status(struct exposition *set, const struct model *model,
		       const struct model_event *event)
{
	const struct value value = model_value(event, SPAN_RUN);
	struct note reason = model_note(model, event);

	if (value.running_ns < value.enabled_ns) {
		exposition_add(set, METRIC_EVENT_ENABLED, exposition_seconds(value.enabled_ns));
		exposition_add(set, METRIC_EVENT_SCHEDULED, exposition_seconds(value.running_ns));
	}
	if (status_has_value(value.status))
		TEXT_COPY(reason.text, event->info.note);
	const size_t before = exposition_push_label(set, "status", status_name(value.status));

	if (*reason.text)
		exposition_push_label(set, "reason", reason.text);
	exposition_add(set, METRIC_EVENT_STATUS, exposition_whole(1));
	set->labels.len = before;
}

static void add_causes(struct exposition *set, const struct model *model,
		       const struct model_event *event)
{
	struct breakdown breakdown;

	if (!breakdown_is_reported(event) || !breakdown_make(&breakdown, model, NULL, event))
		return;
	VEC_EACH(portion, breakdown.causes)
		exposition_add_with(set, METRIC_EVENT_CAUSES, "cause",
				    names_cause(&model->names, portion->cause),
				    exposition_whole(portion->count));
	breakdown_free(&breakdown);
}

void event_series_add(struct event_series *events, struct exposition *set,
		      const struct model *model)
{
	meet_new_events(events, model);
	aggregate_fill(&events->places, model, SPAN_RUN);
	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];

		if (!model_is_listed(event))
			continue;
		advance_totals(events, model, id);
		add_counts(events, set, model, id);
		const size_t before = push_event(events, set, model, id);

		add_status(set, model, event);
		add_causes(set, model, event);
		set->labels.len = before;
	}
}

void event_series_free(struct event_series *events)
{
	VEC_EACH(progress, events->progress) {
		VEC_FREE(progress->marks);
		VEC_FREE(progress->totals);
	}
	VEC_FREE(events->progress);
	aggregate_free(&events->places);
}
