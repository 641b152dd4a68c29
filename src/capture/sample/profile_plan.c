#include "capture/sample/profile_plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/unwind/sample_stack.h"

enum {
	CLOCK_PERIOD_MIN_NS = 10000, /* the kernel's timer fires no more often */
	CYCLES_PER_NS = 3,
	FLOOD_HZ = 1000000, /* what an event that is sampled at every hit may come to */

	STACK_BYTES_LEAST = 8 << 10,
	STACK_BYTES_PER_S =
		128 << 20,    /* what a CPU may have to copy, at a percent or two of its time */
	STACKS_PER_RING = 32, /* at least */

	RING_FILLS_PER_S = 10, /* a busy machine may keep the reader waiting that long */
	RING_BYTES_MAX = 4 << 20,
	RING_BYTES_MAX_WITH_STACKS = 16 << 20,
	LARGEST_RINGS_MAX = 8, /* all rings together take no more than so many of those */
	SAMPLE_BYTES = 64,     /* without a stack */
};

void profile_plan_remark(struct profile_plan *plan, const char *format, ...)
{
	char remark[EVENT_NOTE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(remark, sizeof(remark), format, args);
	va_end(args);
	if (!strstr(plan->note, remark))
		TEXT_APPEND(plan->note, "%s%s", plan->note[0] ? "; " : "", remark);
}

void profile_plan_free(struct profile_plan *plan)
{
	VEC_EACH(sampled, plan->sampled)
		VEC_FREE(sampled->parts);
	VEC_FREE(plan->sampled);
}

void profile_plan_refuse(struct profile_plan *plan, const char *cause, const char *remedy)
{
	profile_plan_free(plan);
	plan->note[0] = '\0';
	profile_plan_remark(plan, "there are no samples: %s%s%s", cause, *remedy ? ". " : "",
			    remedy);
}

static bool is_cycles(const struct event *event)
{
	return event->info.kind == EVENT_HARDWARE && event_answers_to(&event->info, "cycles");
}

/* It keeps the modes and the cgroup that were asked for. */
static struct event clock_for(const struct event *cycles)
{
	struct event clock = {
		.info = { .name = "cpu-clock",
			  .canonical = "cpu-clock",
			  .kind = EVENT_SOFTWARE,
			  .modes = cycles->info.modes },
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CPU_CLOCK,
			  .exclude_user = cycles->attr.exclude_user,
			  .exclude_kernel = cycles->attr.exclude_kernel,
			  .exclude_hv = cycles->attr.exclude_hv,
			  .exclude_idle = cycles->attr.exclude_idle },
	};

	TEXT_COPY(clock.info.cgroup, cycles->info.cgroup);
	return clock;
}

/* Takes `count` events, one with its parts, and keeps those that can be sampled. */
static bool try_events(struct planned_event *sampled, const struct event *first, size_t count,
		       const struct target *target, struct error *why)
{
	struct negotiation negotiation = { 0 };
	event_list tried = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct event *event = VEC_PUSH(tried);

		*event = first[i];
		event->group = event->info.parent = 0;
	}
	if (!negotiate_sampling(&negotiation, &tried, target, why)) {
		struct access access = access_inspect();

		error_describe(why, "%s: %s", first->info.name, tried.at[0].info.note);
		if (tried.at[0].figures) /* it is counted, but not by perf */
			access_explain(&access,
				       target->only_own     ? NEED_CPU_WIDE
				       : tried.at[0].opened ? NEED_KERNEL
							    : NEED_OWN_TASKS,
				       why);
		VEC_EACH(event, tried)
			if (event_needs_counter(event))
				*VEC_PUSH(sampled->parts) = *event;
	}
	negotiate_close(&negotiation, false);
	VEC_FREE(tried);
	TEXT_COPY(sampled->record.event, first->info.name);
	return sampled->parts.len;
}

static bool is_clock(const struct event *event)
{
	return event_is(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(event, PERF_COUNT_SW_TASK_CLOCK);
}

/* The terms of the event as it was `asked` for come before -F and -c. */
static void choose_rate(struct profile_plan *plan, struct planned_event *sampled,
			const struct event *asked, const struct profile_spec *spec)
{
	const uint64_t most = (uint64_t)file_read_number(
		SAMPLING_DEFAULT_HZ, "/proc/sys/kernel/perf_event_max_sample_rate");
	const struct event *event = sampled->parts.at;
	struct record_sampling *record = &sampled->record;

	if (asked->frequency || asked->period) {
		record->frequency = asked->frequency;
		record->period = asked->period;
	} else if (spec->frequency || spec->period) {
		record->frequency = spec->frequency;
		record->period = spec->period;
	} else if (event->info.kind == EVENT_TRACEPOINT || event->info.kind == EVENT_BREAKPOINT) {
		record->period = 1;
	} else {
		record->frequency = SAMPLING_DEFAULT_HZ;
	}
	if (record->frequency > most && record->frequency != SAMPLING_HIGHEST_HZ)
		profile_plan_remark(plan,
				    "%" PRIu64 " Hz is above kernel.perf_event_max_sample_rate, so "
				    "samples are taken at %" PRIu64 " Hz",
				    record->frequency, most);
	if (record->frequency > most)
		record->frequency = most;
	if (record->period && record->period < CLOCK_PERIOD_MIN_NS && is_clock(event)) {
		record->period = CLOCK_PERIOD_MIN_NS;
		profile_plan_remark(plan,
				    "a clock's period is in nanoseconds, and was raised to %d",
				    CLOCK_PERIOD_MIN_NS);
	}
}

/* A sample of a tracepoint or of another software event is taken in a hook, but is not of it. */
static bool can_land_in_hooks(const struct event *event)
{
	return !event->attr.exclude_kernel && event->attr.type != PERF_TYPE_TRACEPOINT &&
	       (event->attr.type != PERF_TYPE_SOFTWARE || is_clock(event));
}

/* What the samples of an event lack of what was `asked` for. */
static void remark_on_parts(struct profile_plan *plan, const struct planned_event *sampled,
			    const struct event *asked, size_t parts)
{
	VEC_EACH(part, sampled->parts) {
		if (!event_is_of_core(part))
			continue;
		if (part->attr.precise_ip < asked->attr.precise_ip &&
		    !strchr(asked->modifiers, 'P'))
			profile_plan_remark(
				plan, "%s is sampled with precision %u, the most that is granted",
				part->info.name, (unsigned)part->attr.precise_ip);
		if (sampled->parts.len < parts)
			profile_plan_remark(plan, "%s is sampled only on some cores: CPUs %s",
					    asked->info.name, cpu_mask_text(&part->cpus).text);
	}
}

static bool add_event(struct profile_plan *plan, const struct profile_spec *spec,
		      const event_list *events, size_t id, const struct target *target,
		      struct error *why)
{
	const struct event *first = events->at + id;
	struct planned_event sampled = { .id = id,
					 .record.head = { .type = RECORD_SAMPLING,
							  .flags = spec->chains ? SAMPLING_CHAINS
										: 0 } };
	size_t count = 1;

	while (id + count < events->len && first[count].info.role == ROLE_PART)
		count++;
	if (!try_events(&sampled, first, count, target, why) && is_cycles(first)) {
		const struct event clock = clock_for(first);

		profile_plan_remark(plan, "cpu-clock is sampled in place of %s", why->cause);
		try_events(&sampled, &clock, 1, target, why);
	}
	if (!sampled.parts.len)
		return false;
	remark_on_parts(plan, &sampled, first, count - 1);
	VEC_EACH(part, sampled.parts)
		part->attr.pinned |=
			spec->has_counter && id == spec->event && !event_is_software(part);
	choose_rate(plan, &sampled, first, spec);
	sampled.finds_hooks = spec->hooked && can_land_in_hooks(sampled.parts.at);
	sampled.has_fields = sampled.parts.at[0].attr.type == PERF_TYPE_TRACEPOINT;
	*VEC_PUSH(plan->sampled) = sampled;
	return true;
}

static void remark_on_modes(struct profile_plan *plan, const event_list *events)
{
	struct error why;

	VEC_EACH(sampled, plan->sampled) {
		if (!sampled->parts.at[0].attr.exclude_kernel || events->at[sampled->id].info.modes)
			continue;
		const struct access access = access_inspect();

		access_explain(&access, NEED_KERNEL, &why);
		profile_plan_remark(plan, "samples are of user mode only, since %s. %s", why.cause,
				    why.remedy);
		return;
	}
}

static void choose_callers(struct profile_plan *plan, const struct profile_spec *spec)
{
	struct error why = { 0 };

	plan->kernel_depth = MIN((size_t)file_read_number(PERF_MAX_STACK_DEPTH,
							  "/proc/sys/kernel/perf_event_max_stack"),
				 STACK_DEPTH_MAX);
	plan->callers = !spec->chains             ? CALLERS_NONE
			: spec->by_frame_pointers ? CALLERS_BY_FRAME_POINTERS
						  : CALLERS_BY_UNWINDING;
	if (plan->callers == CALLERS_BY_UNWINDING && sample_stack_check(&why)) {
		plan->callers = CALLERS_BY_FRAME_POINTERS;
		profile_plan_remark(plan, "callers are found by frame pointers alone, since %s%s%s",
				    why.cause, *why.remedy ? ". " : "", why.remedy);
	}
}

void profile_plan_make(struct profile_plan *plan, const struct profile_spec *spec,
		       const event_list *events, const struct target *target)
{
	const size_t end = spec->all ? events->len : MIN(spec->event + 1, events->len);
	struct error why, first_why = { .cause = "evtop measures these events itself",
					.remedy = "Add one to sample, as in -e cpu-clock." };
	size_t failed = 0;

	*plan = (struct profile_plan){ .asked_ring_bytes = spec->ring_bytes,
				       .asked_stack_bytes = spec->stack_bytes };
	for (size_t id = spec->event; id < end; id++) {
		const struct event_info *info = &events->at[id].info;

		if (info->kind != EVENT_TOOL && info->role != ROLE_PART &&
		    !add_event(plan, spec, events, id, target, &why) && !failed++)
			first_why = why;
	}
	if (!plan->sampled.len) {
		profile_plan_refuse(plan, first_why.cause, first_why.remedy);
		return;
	}
	if (failed == 1)
		profile_plan_remark(plan, "there are no samples of %s", first_why.cause);
	else if (failed)
		profile_plan_remark(plan, "there are no samples of %zu events, such as %s", failed,
				    first_why.cause);
	choose_callers(plan, spec);
	remark_on_modes(plan, events);
}

/* How many samples a busy CPU may take in a second. */
static uint64_t highest_rate(const struct planned_event *sampled)
{
	const struct event *event = sampled->parts.at;
	const uint64_t hits = is_clock(event)            ? NS_PER_S
			      : event_is_software(event) ? FLOOD_HZ
							 : CYCLES_PER_NS * NS_PER_S;

	return sampled->record.frequency ?: MIN(hits / sampled->record.period + 1, FLOOD_HZ);
}

/* The kernel copies only what the stack holds, but takes all of this room in the ring. */
static uint32_t stack_bytes(const struct profile_plan *plan, const struct planned_event *sampled,
			    size_t ring_bytes)
{
	const uint64_t affordable =
		MIN(STACK_BYTES_PER_S / highest_rate(sampled), ring_bytes / STACKS_PER_RING);
	const uint64_t bytes =
		plan->asked_stack_bytes ?: MAX(affordable & ~1023U, STACK_BYTES_LEAST);
	const uint64_t most =
		SAMPLE_STACK_BYTES_MAX - (sampled->has_fields ? SAMPLE_RAW_BYTES_MAX : 0);

	return plan->callers == CALLERS_BY_UNWINDING
		       ? (uint32_t)MIN(roundup(bytes, sizeof(uint64_t)), most)
		       : 0;
}

size_t profile_plan_ring_bytes(const struct profile_plan *plan, size_t cpus)
{
	const size_t most =
		plan->callers == CALLERS_BY_UNWINDING ? RING_BYTES_MAX_WITH_STACKS : RING_BYTES_MAX;
	uint64_t bytes_per_s = 0;
	size_t bytes = RING_FULL_BYTES;

	VEC_EACH(sampled, plan->sampled)
		bytes_per_s +=
			highest_rate(sampled) * (SAMPLE_BYTES + stack_bytes(plan, sampled, most));
	while (bytes < MIN(bytes_per_s / RING_FILLS_PER_S, most) &&
	       2 * bytes * cpus <= most * LARGEST_RINGS_MAX)
		bytes *= 2;
	return plan->asked_ring_bytes ?: bytes;
}

/*
 * Asking for PERF_SAMPLE_PERIOD makes a software event sample every hit, whatever its period. So
 * with a fixed period the word in that place is the CPU, and is not looked at.
 */
static void prepare(struct perf_event_attr *attr, const struct profile_plan *plan,
		    const struct planned_event *sampled)
{
	const struct record_sampling *record = &sampled->record;
	const bool chains = plan->callers != CALLERS_NONE;

	attr->freq = record->frequency != 0;
	attr->sample_period = record->frequency + record->period;
	attr->sample_type = RING_SET_SAMPLE | (plan->sampled.len > 1 ? PERF_SAMPLE_ID : 0) |
			    (record->period > 1 ? PERF_SAMPLE_CPU : PERF_SAMPLE_PERIOD) |
			    (sampled->has_fields ? PERF_SAMPLE_RAW : 0) |
			    (chains || sampled->finds_hooks ? PERF_SAMPLE_CALLCHAIN : 0);
	attr->sample_max_stack = (uint16_t)plan->kernel_depth;
	attr->exclude_callchain_user = !chains;
	/* Newer kernels refuse a user who merely leaves the kernel's frames in the request. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->exclusive = 0;
}

int profile_plan_fit(struct profile_plan *plan, size_t ring_bytes, struct error *error)
{
	if (ring_bytes < plan->asked_ring_bytes)
		profile_plan_remark(plan, "each ring has only %zu KiB. " RING_REMEDY,
				    ring_bytes >> 10);
	VEC_EACH(sampled, plan->sampled) {
		const uint32_t bytes = stack_bytes(plan, sampled, ring_bytes);

		if (bytes >= ring_bytes / 2) {
			error_describe(error,
				       "a ring of %zu KiB is too small for stacks of %" PRIu32
				       " bytes",
				       ring_bytes >> 10, bytes);
			error_advise(error, "%s",
				     ring_bytes == plan->asked_ring_bytes
					     ? "Raise -m, or use --call-graph fp."
					     : RING_REMEDY);
			return -ENOBUFS;
		}
		VEC_EACH(part, sampled->parts) {
			prepare(&part->attr, plan, sampled);
			if (bytes)
				sample_stack_subscribe(&part->attr, bytes);
		}
	}
	return 0;
}
