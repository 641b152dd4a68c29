/* What is asked of a capture while it runs: the gate, the refresh, more events, causes and splits.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/capture_private.h"
#include "capture/count/engine_counts.h"
#include "capture/count/split_source.h"
#include "capture/sources.h"

void capture_post(const struct capture *capture, struct request request)
{
	if (write(capture->collector.requests[1], &request, sizeof(request)) == sizeof(request))
		return;
	counter_set_free(request.set);
	sources_free(request.source);
}

void capture_stop(struct capture *capture)
{
	capture_post(capture, (struct request){ .type = REQUEST_STOP });
}

void capture_toggle_gate(struct capture *capture)
{
	capture_post(capture, (struct request){ .type = REQUEST_TOGGLE });
}

void capture_set_refresh(struct capture *capture, uint64_t period_ns)
{
	capture_post(capture, (struct request){ .type = REQUEST_REFRESH, .number = period_ns });
}

void capture_remove_event(struct capture *capture, size_t id)
{
	capture_post(capture, (struct request){ .type = REQUEST_REMOVE, .number = id });
}

void capture_end_split(struct capture *capture, size_t number)
{
	capture_post(capture, (struct request){ .type = REQUEST_END_SPLIT, .number = number });
}

static int add_set(struct capture *capture, const event_list *events, bool by_cpu,
		   struct error *error)
{
	const enum count_mode mode = capture->collector.options->mode;
	struct target target = capture_running_target(capture);
	struct counter_set *set;
	int code;

	if (by_cpu)
		target.detail = DETAIL_CPU;
	if (target.detail == DETAIL_THREAD || count_mode_is_by_engine(mode) ||
	    count_mode_is_narrowed(mode))
		return error_set(
			error, EINVAL,
			"with --in or rows for tasks, the counters are fixed at the start");
	code = capture_open_set(capture, events, &target, &set, error);
	if (!code)
		capture_post(capture, (struct request){ .type = REQUEST_ADD, .set = set });
	return code;
}

int capture_add_events(struct capture *capture, const event_list *events, struct error *error)
{
	const struct accumulator *accumulator = &capture->collector.accumulator;
	event_list own = *events;
	int code = 0;

	VEC_UNSHARE(own);
	if (accumulator->engine && accumulator->mode == COUNT_BY_PERF_BESIDE_ENGINE) {
		const struct target target = capture_running_target(capture);

		capture->spare_counters = MAX(capture->spare_counters,
					      (engine_largest_turn(accumulator->engine) ?: 1) +
						      capture->collector.options->sampling.on);
		code = engine_counts_claim(&own, &target, &capture->spare_counters, error);
	}
	code = code ?: add_set(capture, &own, false, error);
	VEC_FREE(own);
	return code;
}

int capture_split_event(struct capture *capture, size_t id, struct error *error)
{
	const event_list *all = &capture->events;
	event_list split = { 0 };
	int code;

	if (id >= all->len || all->at[id].info.kind == EVENT_TOOL)
		return error_set(error, EINVAL, "this event belongs to no CPU");
	for (size_t i = id; i == id || (i < all->len && all->at[i].info.role == ROLE_PART); i++) {
		struct event *event = VEC_PUSH(split);

		*event = all->at[i];
		event->group = 0;
		event->info.role = i == id ? ROLE_SPLIT : ROLE_PART;
		event->info.parent = i == id ? (uint32_t)id : 0;
	}
	code = add_set(capture, &split, true, error);
	VEC_FREE(split);
	return code;
}

int capture_ask_why(struct capture *capture, struct error *error)
{
	const struct target target = capture_running_target(capture);
	static const enum source_kind kinds[] = { SOURCES_CAUSES, SOURCES_TIMING };
	int code = 0;

	for (size_t i = 0; i < ARRAY_LEN(kinds) && !capture->asked_why && !code; i++) {
		struct source *source;

		code = sources_open_one(&capture->collector, kinds[i], &target, &source, error);
		if (source)
			capture_post(capture,
				     (struct request){ .type = REQUEST_SOURCE, .source = source });
	}
	capture->asked_why = !code;
	return code;
}

const event_list *capture_events(const struct capture *capture)
{
	return &capture->events;
}

const struct split_plan *capture_split_plan(const struct capture *capture, size_t number)
{
	const split_plan_list *first = &capture->collector.options->splits;

	if (number < first->len)
		return &first->at[number];
	number -= first->len;
	return number < capture->late_splits.len ? capture->late_splits.at[number] : NULL;
}

int capture_check_splitting(const struct capture *capture, struct error *error)
{
	if (capture->collector.accumulator.engine)
		return 0;
	return engine_check(error)
		       ?: error_set(error, ENOTSUP, "the BPF engine cannot serve this run");
}

int capture_add_split(struct capture *capture, struct split_plan *plan, struct error *error)
{
	struct collector *collector = &capture->collector;
	const size_t number = collector->options->splits.len + capture->late_splits.len;
	struct split_plan *kept = alloc_copy(plan, sizeof(*plan));
	struct source *source = NULL;
	int code = capture_check_splitting(capture, error);

	if (!code && number >= SPLITS_MAX)
		code = error_set(error, E2BIG, "one run can have %d splits", SPLITS_MAX);
	/* The thread of causes is what names sites. */
	if (!code && split_plan_needs_sites(kept))
		code = capture_ask_why(capture, error);
	if (code || (code = split_source_open(&source, collector->accumulator.engine, kept,
					      (uint32_t)number, &collector->stream, error))) {
		split_plan_free(kept);
		free(kept);
		return code;
	}
	*VEC_PUSH(capture->late_splits) = kept;
	capture_post(capture, (struct request){ .type = REQUEST_SOURCE, .source = source });
	return (int)number;
}
