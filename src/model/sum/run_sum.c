#include "model/sum/run_sum.h"

#include <string.h>
#include <sys/param.h>

#include "model/losses.h"
#include "model/sum/sum_parts.h"

/* Each run is scaled by itself, so the sum keeps values, as counts that need no scaling. */
static void add_value(struct count *sum, struct value value)
{
	count_add(sum, (struct count){ value.number, value.enabled_ns, value.enabled_ns });
}

/* A run whose gate never opened adds nothing. Any other gap leaves the sum without a value. */
static enum status join_statuses(enum status sum, enum status more)
{
	if (sum == STATUS_GATED || more == STATUS_GATED)
		return sum == STATUS_GATED ? more : sum;
	return MAX(sum, more);
}

static void add_event(struct model_event *sum, const struct model_event *event)
{
	const struct value value = model_value(event, SPAN_RUN);
	const enum status before = sum->cells.len ? sum->info.status : STATUS_GATED;
	struct value whole;

	sum->has_whole = model_whole(event, &whole) && (sum->has_whole || !sum->cells.len);
	sum->info = event->info;
	sum->info.status = (uint8_t)join_statuses(before, value.status);
	sum->info.slot_first = 0;
	sum->info.slot_count = 1;
	VEC_RESIZE(sum->cells, 1);
	/* Temperatures do not add up. */
	if (event->info.level)
		sum->info.status = STATUS_UNSUPPORTED;
	if (status_has_value(value.status))
		add_value(&sum->cells.at[0].spans[SPAN_RUN].to, value);
	if (sum->has_whole)
		add_value(&sum->whole, whole);
}

static void add_losses(struct losses *sum, struct losses more)
{
	uint64_t sums[sizeof(*sum) / sizeof(uint64_t)], terms[ARRAY_LEN(sums)];

	memcpy(sums, sum, sizeof(sums));
	memcpy(terms, &more, sizeof(terms));
	for (size_t i = 0; i < ARRAY_LEN(sums); i++)
		sums[i] += terms[i];
	memcpy(sum, sums, sizeof(sums));
}

static void add_totals(struct model *sum, const struct model *run)
{
	if (!sum->runs++) {
		sum->run = run->run;
		sum->ended = true;
		sum->end.reaped = true;
		*VEC_PUSH(sum->slots) = SLOT_WHOLE_TARGET;
	}
	if (sum->events.len < run->events.len)
		VEC_RESIZE(sum->events, run->events.len);
	for (size_t id = 0; id < run->events.len; id++)
		add_event(&sum->events.at[id], &run->events.at[id]);
	sum->spans[SPAN_RUN].to_ns += run->spans[SPAN_RUN].to_ns;
	sum->spans[SPAN_RUN].open_to_ns += run->spans[SPAN_RUN].open_to_ns;
	sum->end.reaped = sum->end.reaped && run->end.reaped;
	sum->end.user_ns += run->end.user_ns;
	sum->end.system_ns += run->end.system_ns;
	sum->overhead_ns += run->overhead_ns;
	add_losses(&sum->lost, losses_of(run));
}

void run_sum_add(struct run_sum *sum, const struct model *run)
{
	struct addition addition = { sum, run,
				     alloc_array(run->why.sites.len + 1, sizeof(uint32_t)) };

	add_totals(&sum->model, run);
	sum_sites(&addition);
	sum_time(&addition);
	sum_windows(&addition);
	sum_splits(&addition);
	free(addition.sites);
}

void run_sum_free(struct run_sum *sum)
{
	model_free(&sum->model);
	intern_free(&sum->frames);
	intern_free(&sum->site_keys);
}
