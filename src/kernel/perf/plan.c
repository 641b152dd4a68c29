/* The attributes and the status of each event alone. */
#include "kernel/perf/plan.h"

#include <errno.h>
#include <string.h>

#include "base/compat.h"
#include "base/text.h"
#include "kernel/perf/fallback.h"

/* Every driver that samples takes it: AMD's IBS wants a multiple of 16. */
enum {
	TRIAL_PERIOD = 1 << 20
};

static bool is_refusal(int code)
{
	return code == -EACCES || code == -EPERM || code == -ENOSYS;
}

static bool is_rejection(int code)
{
	return code == -EINVAL || code == -EOPNOTSUPP;
}

struct trial_answer plan_try(const struct plan *plan, const struct event *events, size_t count,
			     bool run)
{
	const struct cpu_mask *cpus = &events[count - 1].cpus;
	struct trial trial = { events, count, -1, run };

	if (plan->target->ids_kind == IDS_CPUS)
		trial.cpu = cpus->count ? cpu_mask_next(cpus, 0) : plan->machine->cpu;
	return plan->machine->ask(plan->machine->context, &trial);
}

/* `slots` is its leader, or NULL. */
static int try_once(const struct plan *plan, const struct event *event, const struct event *slots)
{
	if (!slots)
		return plan_try(plan, event, 1, false).code;
	struct event pair[] = { *slots, *event };

	pair[1].group = pair[0].group;
	return plan_try(plan, pair, ARRAY_LEN(pair), false).code;
}

/* As in perf, a core counts for the host alone. Apple's PMU insists on that, and IBS refuses it. */
static int try_host_then_all(const struct plan *plan, struct event *event,
			     const struct event *slots)
{
	int code;

	if (!event_is_of_core(event) || strpbrk(event->modifiers, "GH"))
		return try_once(plan, event, slots);
	event->attr.exclude_guest = 1;
	code = try_once(plan, event, slots);
	if (!is_rejection(code))
		return code;
	event->attr.exclude_guest = 0;
	return try_once(plan, event, slots);
}

/*
 * Before Linux 6.6, Arm's driver cannot be told which PMU a generic event is for, and says ENOENT.
 * AMD's says that too, of a precise event that it has no way to sample.
 */
static int try_spellings(const struct plan *plan, struct event *event, const struct event *slots)
{
	int code = try_host_then_all(plan, event, slots);

	if (code == -ENOENT && event->native.type) {
		event->attr.type = event->native.type;
		event->attr.config = event->native.config;
		code = try_host_then_all(plan, event, slots);
	}
	while ((is_rejection(code) || code == -ENOENT) && event->attr.precise_ip) {
		event->attr.precise_ip--;
		code = try_host_then_all(plan, event, slots);
	}
	return code;
}

/* Gives up on the way whatever the user did not insist on. */
static int settle(const struct plan *plan, struct event *event, const struct event *slots)
{
	const int code = try_spellings(plan, event, slots);

	if (!is_refusal(code) || event->info.modes || event->info.kind == EVENT_TRACEPOINT)
		return code;
	struct event lesser = *event;

	lesser.attr.exclude_kernel = lesser.attr.exclude_hv = 1;
	const int second = try_spellings(plan, &lesser, slots);

	/* A PMU that cannot tell the modes apart says EINVAL; the refusal is the news. */
	if (is_rejection(second) && !event_is_of_core(event))
		return code;
	*event = lesser;
	event->info.status = STATUS_USER_ONLY;
	return second;
}

static void mark_refused(const struct plan *plan, struct event *event, enum status status,
			 enum access_need need)
{
	struct error why;

	access_explain(&plan->machine->access, need, &why);
	event_mark(event, status, "%s%s. %s",
		   status == STATUS_USER_ONLY ? "it leaves out the kernel's share, since " : "",
		   why.cause, why.remedy);
}

static bool lacks_pmu(const struct plan *plan, const struct event *event)
{
	return event_is_of_core(event) && !access_has_pmu(plan->machine->root);
}

void plan_mark_failed(const struct plan *plan, struct event *event, int code)
{
	/* x86 says EINVAL of a generic event that makes no sense for the CPU. */
	const bool generic = event->info.kind == EVENT_HARDWARE || event->info.kind == EVENT_CACHE;
	const bool lacked =
		(code == -ENOENT && event_is_of_core(event)) || (code == -EINVAL && generic);

	if (lacks_pmu(plan, event))
		event_mark(event, STATUS_UNSUPPORTED, "%s", plan->machine->why_no_pmu);
	else if (is_refusal(code))
		mark_refused(plan, event, STATUS_DENIED,
			     event->attr.exclude_kernel ? NEED_OWN_TASKS : NEED_KERNEL);
	else if (lacked && event->info.core_types)
		event_mark(event, STATUS_UNSUPPORTED, "the PMU of CPUs %s has no such event",
			   cpu_mask_text(&event->cpus).text);
	else if (lacked)
		event_mark(event, STATUS_UNSUPPORTED, "this CPU's PMU has no such event");
	else if (code == -ENOSPC)
		event_mark(event, STATUS_UNSUPPORTED, "the CPU has no debug register left for it");
	else if (code == -EBUSY)
		event_mark(event, STATUS_UNSUPPORTED, "another program has the PMU to itself");
	else if (event->modifiers[0] && is_rejection(code))
		event_mark(event, STATUS_UNSUPPORTED, "the kernel rejects it; try it without :%s",
			   event->modifiers);
	else if (event->cpu_only && plan->target->ids.len)
		event_mark(event, STATUS_UNSUPPORTED, "the kernel rejects it on CPU %d (%s)",
			   cpu_mask_next(&event->cpus, 0), strerror(-code));
	else
		event_mark(event, STATUS_UNSUPPORTED, "the kernel rejects it (%s)",
			   strerror(-code));
}

/* Some events open, but could only ever give a misleading number. */
static void judge_opened(const struct plan *plan, struct event *event)
{
	const bool clock = event_is(event, PERF_COUNT_SW_TASK_CLOCK) ||
			   event_is(event, PERF_COUNT_SW_CPU_CLOCK);
	const bool scheduler = event_is(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
			       event_is(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
			       event_is(event, PERF_COUNT_SW_CGROUP_SWITCHES);
	const bool silent =
		event_is(event, PERF_COUNT_SW_DUMMY) || event_is(event, PERF_COUNT_SW_BPF_OUTPUT);

	if (event->info.status == STATUS_USER_ONLY && (clock || silent))
		event->info.status = STATUS_COUNTED;
	else if (event->info.status == STATUS_USER_ONLY)
		mark_refused(plan, event, scheduler ? STATUS_DENIED : STATUS_USER_ONLY,
			     NEED_KERNEL);
	else if (clock && event->info.modes)
		event_remark(&event->info, "a clock ignores :u and :k, and covers both modes");
	else if (scheduler && event->attr.exclude_kernel)
		event_remark(&event->info, "it happens only in the kernel, so :u always gives 0");
	if (silent)
		event_remark(&event->info, "it carries records, and its count stays 0");
	if (event->info.level)
		event_remark(&event->info,
			     "it is a level: the latest reading, summed over its CPUs or threads");
}

/* Gives its status to an event that need not be tried. */
static void rule_out(const struct plan *plan, struct event *event)
{
	if (plan->machine->x86 && (event_is(event, PERF_COUNT_SW_ALIGNMENT_FAULTS) ||
				   event_is(event, PERF_COUNT_SW_EMULATION_FAULTS)))
		event_mark(event, STATUS_UNSUPPORTED, "never fires on x86");
	else if (event->cpu_only && plan->sampling)
		event_mark(event, STATUS_UNSUPPORTED, "its PMU cannot sample");
	else if (event->cpu_only && plan->target->ids_kind != IDS_CPUS)
		event_mark(event, STATUS_UNSUPPORTED, "its PMU counts CPUs, not tasks: add -a");
	if (!plan->target->only_own || !event_needs_counter(event))
		return;
	if (lacks_pmu(plan, event)) {
		plan_mark_failed(plan, event, -ENOENT);
		return;
	}
	mark_refused(plan, event, STATUS_DENIED, NEED_CPU_WIDE);
	TEXT_APPEND(event->info.note, ". Or name a command or -p PID");
}

/* Precision is a property of samples, and x86 rejects it in an event that takes none. */
static int settle_counting(const struct plan *plan, struct event *event)
{
	const struct event *slots = event->needs_slots ? plan_find_slots(plan, event) : NULL;

	event->attr.precise_ip = 0;
	if (!event->needs_slots || (slots && event_needs_counter(slots)))
		return settle(plan, event, slots);
	if (slots)
		event_mark(event, slots->info.status, "%s", slots->info.note);
	else
		event_mark(event, STATUS_UNSUPPORTED, "it counts only in a group that slots leads");
	return 0;
}

/* A PMU may count an event and yet have no interrupt to sample it with. */
static int settle_sampling(const struct plan *plan, struct event *event)
{
	struct event sampled = *event;
	int code;

	sampled.attr.sample_period = TRIAL_PERIOD;
	if (!event->needs_slots && !settle(plan, &sampled, NULL)) {
		*event = sampled;
		event->attr.sample_period = 0;
		return 0;
	}
	code = event->needs_slots ? 0 : settle_counting(plan, event);
	if (!code)
		event_mark(event, STATUS_UNSUPPORTED, "its PMU cannot sample");
	return code;
}

static int plan_event(const struct plan *plan, struct event *event)
{
	int code;

	rule_out(plan, event);
	if (event_needs_counter(event))
		plan_choose_cpus(plan, event);
	if (!event_needs_counter(event))
		return 0;
	code = plan->sampling && !event_is_software(event) ? settle_sampling(plan, event)
							   : settle_counting(plan, event);
	if (code == -EBADMSG || code == -EMFILE)
		return code;
	if (code)
		plan_mark_failed(plan, event, code);
	if (!event_needs_counter(event))
		return 0;
	event->opened = true;
	judge_opened(plan, event);
	return 0;
}

int plan_events(struct plan *plan)
{
	VEC_EACH(event, *plan->events) {
		const int code = plan_event(plan, event);

		if (code) {
			plan->fatal = event;
			return code;
		}
	}
	fallback_choose(plan->events, plan->target);
	plan_groups(plan);
	plan_judge_coverage(plan);
	return 0;
}
