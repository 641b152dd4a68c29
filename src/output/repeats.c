#include "output/repeats.h"

#include <math.h>

/* Welford's method, which does not lose a small spread beside a large mean. */
static void series_add(struct series *series, uint64_t number)
{
	const long double distance = number - series->mean;

	series->mean += distance / ++series->count;
	series->squares += distance * (number - series->mean);
}

double series_error(const struct series *series)
{
	if (series->count < 2)
		return 0;
	return sqrt((double)(series->squares / (series->count - 1) / series->count));
}

double series_spread(const struct series *series)
{
	return series->mean > 0 ? 100 * series_error(series) / (double)series->mean : 0;
}

static void add_value(struct repeated *repeated, struct value value)
{
	if (!status_has_value(value.status))
		return;
	series_add(&repeated->numbers, value.number);
	repeated->enabled_ns += value.enabled_ns;
	repeated->running_ns += value.running_ns;
	if (repeated->status != STATUS_SCALED)
		repeated->status = value.status;
}

void repeats_add(struct repeats *repeats, const struct aggregate *aggregate, uint64_t elapsed_ns)
{
	series_add(&repeats->elapsed_ns, elapsed_ns);
	if (repeats->places.len < aggregate->places.len)
		VEC_RESIZE(repeats->places, aggregate->places.len);
	for (size_t place = 0; place < aggregate->places.len; place++) {
		repeated_list *events = &repeats->places.at[place];

		if (events->len < aggregate->events)
			VEC_RESIZE(*events, aggregate->events);
		for (size_t id = 0; id < aggregate->events; id++)
			add_value(&events->at[id],
				  aggregate->values.at[place * aggregate->events + id]);
	}
}

const struct repeated *repeats_find(const struct repeats *repeats, size_t place, size_t event)
{
	const repeated_list *events;

	if (place >= repeats->places.len)
		return NULL;
	events = &repeats->places.at[place];
	return event < events->len && events->at[event].numbers.count ? &events->at[event] : NULL;
}

void repeats_average(const struct repeats *repeats, struct aggregate *aggregate)
{
	for (size_t at = 0; at < aggregate->values.len; at++) {
		const struct repeated *found =
			repeats_find(repeats, at / aggregate->events, at % aggregate->events);

		if (found)
			aggregate->values.at[at] = (struct value){
				.number = (uint64_t)roundl(found->numbers.mean),
				.status = found->status,
				.enabled_ns = found->enabled_ns / found->numbers.count,
				.running_ns = found->running_ns / found->numbers.count,
			};
	}
}

void repeats_free(struct repeats *repeats)
{
	VEC_EACH(events, repeats->places)
		VEC_FREE(*events);
	VEC_FREE(repeats->places);
}
