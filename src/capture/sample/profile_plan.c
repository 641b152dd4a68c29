#include "capture/sample/profile_plan.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/ring_set.h"

enum {
	CLOCK_PERIOD_MIN_NS = 10000 /* the kernel's timer fires no more often */
};

void profile_plan_remark(struct profile_plan *plan, const char *format, ...)
{
	char remark[EVENT_NOTE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(remark, sizeof(remark), format, args);
	va_end(args);
	TEXT_APPEND(plan->record.note, "%s%s", plan->record.note[0] ? "; " : "", remark);
}

void profile_plan_refuse(struct profile_plan *plan, const char *cause, const char *remedy)
{
	plan->record = (struct record_sampling){ .head.type = RECORD_SAMPLING };
	plan->events.len = 0;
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

/* A PMU may count an event and yet have no interrupt to sample it with. */
static bool can_interrupt(const struct event *event, const struct target *target)
{
	struct perf_event_attr attr = event->attr;
	int fd;

	if (event_is_software(event))
		return true;
	attr.disabled = attr.freq = 1;
	attr.sample_freq = 1;
	fd = perf_open(&attr,
		       target->ids_kind == IDS_CPUS ? (struct perf_place){ -1, sched_getcpu() }
						    : (struct perf_place){ 0, -1 },
		       -1);
	return fd >= 0 ? close(fd) == 0 : fd != -EOPNOTSUPP && !event->cpu_only;
}

/* Takes `count` events, one with its parts, and keeps those that can be sampled. */
static bool try_events(struct profile_plan *plan, const struct event *first, size_t count,
		       const struct target *target, struct error *why)
{
	struct negotiation negotiation = { 0 };
	event_list tried = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct event *event = VEC_PUSH(tried);

		*event = first[i];
		event->group = event->info.parent = 0;
	}
	if (!negotiate_events(&negotiation, &tried, target, why)) {
		struct access access = access_inspect();

		error_describe(why, "%s: %s", first->info.name,
			       status_has_value(tried.at[0].info.status) ? "its PMU cannot sample"
									 : tried.at[0].info.note);
		if (tried.at[0].figures) /* it is counted, but not by perf */
			access_explain(&access,
				       target->only_own     ? NEED_CPU_WIDE
				       : tried.at[0].opened ? NEED_KERNEL
							    : NEED_OWN_TASKS,
				       why);
		VEC_EACH(event, tried)
			if (event_needs_counter(event) && can_interrupt(event, target))
				*VEC_PUSH(plan->events) = *event;
	}
	negotiate_close(&negotiation, false);
	VEC_FREE(tried);
	TEXT_COPY(plan->record.event, first->info.name);
	return plan->events.len;
}

static void choose_rate(struct profile_plan *plan, const struct profile_spec *spec)
{
	const uint64_t most = (uint64_t)file_read_number(
		SAMPLING_DEFAULT_HZ, "/proc/sys/kernel/perf_event_max_sample_rate");
	const struct event *event = plan->events.at;
	struct record_sampling *record = &plan->record;

	record->frequency = spec->frequency;
	record->period = spec->period;
	if (!spec->frequency && !spec->period && event->attr.sample_period) /* as in /period=N/ */
		*(event->attr.freq ? &record->frequency : &record->period) =
			event->attr.sample_period;
	else if (!spec->frequency && !spec->period &&
		 (event->info.kind == EVENT_TRACEPOINT || event->info.kind == EVENT_BREAKPOINT))
		record->period = 1;
	else if (!spec->frequency && !spec->period)
		record->frequency = SAMPLING_DEFAULT_HZ;
	if (record->frequency > most && record->frequency != SAMPLING_HIGHEST_HZ)
		profile_plan_remark(plan,
				    "%" PRIu64 " Hz is above kernel.perf_event_max_sample_rate, so "
				    "samples are taken at %" PRIu64 " Hz",
				    record->frequency, most);
	if (record->frequency > most)
		record->frequency = most;
	if (record->period && record->period < CLOCK_PERIOD_MIN_NS &&
	    (event_is(event, PERF_COUNT_SW_CPU_CLOCK) ||
	     event_is(event, PERF_COUNT_SW_TASK_CLOCK))) {
		record->period = CLOCK_PERIOD_MIN_NS;
		profile_plan_remark(plan,
				    "a clock's period is in nanoseconds, and was raised to %d",
				    CLOCK_PERIOD_MIN_NS);
	}
}

/*
 * Asking for PERF_SAMPLE_PERIOD makes a software event sample every hit, whatever its period. So
 * with a fixed period the word in that place is the CPU, and is not looked at.
 */
static void prepare(struct perf_event_attr *attr, const struct profile_plan *plan)
{
	const struct record_sampling *record = &plan->record;
	const bool chains = record->head.flags & SAMPLING_CHAINS;

	attr->freq = record->frequency != 0;
	attr->sample_period = record->frequency + record->period;
	attr->sample_type = RING_SET_SAMPLE |
			    (record->period > 1 ? PERF_SAMPLE_CPU : PERF_SAMPLE_PERIOD) |
			    (chains || plan->finds_hooks ? PERF_SAMPLE_CALLCHAIN : 0);
	attr->exclude_callchain_user = !chains;
	/* Newer kernels refuse a user who merely leaves the kernel's frames in the request. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->exclusive = 0;
}

/* A sample of a tracepoint or of another software event is taken in a hook, but is not of it. */
static bool can_land_in_hooks(const struct event *event)
{
	return !event->attr.exclude_kernel && event->attr.type != PERF_TYPE_TRACEPOINT &&
	       (event->attr.type != PERF_TYPE_SOFTWARE ||
		event_is(event, PERF_COUNT_SW_CPU_CLOCK) ||
		event_is(event, PERF_COUNT_SW_TASK_CLOCK));
}

void profile_plan_make(struct profile_plan *plan, const struct profile_spec *spec,
		       const event_list *events, const struct target *target)
{
	const struct event *first = events->at + spec->event;
	struct error why;
	size_t count = 1;

	*plan = (struct profile_plan){ .record.head = { .type = RECORD_SAMPLING,
							.flags = spec->chains ? SAMPLING_CHAINS
									      : 0 } };
	if (spec->event == events->len) {
		profile_plan_refuse(plan, "evtop measures these events itself",
				    "Add one to sample, as in -e cpu-clock.");
		return;
	}
	while (spec->event + count < events->len && first[count].info.role == ROLE_PART)
		count++;
	if (!try_events(plan, first, count, target, &why) && is_cycles(first)) {
		const struct event clock = clock_for(first);

		profile_plan_remark(plan, "cpu-clock is sampled in place of %s", why.cause);
		try_events(plan, &clock, 1, target, &why);
	}
	if (!plan->events.len) {
		profile_plan_refuse(plan, why.cause, why.remedy);
		return;
	}
	choose_rate(plan, spec);
	plan->finds_hooks = spec->hooked && can_land_in_hooks(plan->events.at);
	VEC_EACH(event, plan->events)
		prepare(&event->attr, plan);
	if (plan->events.at[0].attr.exclude_kernel && !first->info.modes) {
		const struct access access = access_inspect();

		access_explain(&access, NEED_KERNEL, &why);
		profile_plan_remark(plan, "samples are of user mode only, since %s. %s", why.cause,
				    why.remedy);
	}
}
