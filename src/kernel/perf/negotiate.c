#include "kernel/perf/negotiate.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/host/cgroup.h"
#include "kernel/perf/counters.h"
#include "kernel/perf/fallback.h"
#include "kernel/perf/perf.h"

/* A read of a larger group would save little more, and adding to one costs its length. */
enum {
	LARGEST_GROUP = 64
};

static bool is_refusal(int code)
{
	return code == -EACCES || code == -EPERM || code == -ENOSYS;
}

static struct perf_place trial_place(const struct event *event, const struct target *target)
{
	if (target->ids_kind != IDS_CPUS)
		return (struct perf_place){ 0, -1 };
	return (struct perf_place){ -1, event->cpus.count ? cpu_mask_next(&event->cpus, 0)
							  : sched_getcpu() };
}

static int try_open(const struct event *event, const struct target *target, int leader,
		    bool enabled)
{
	struct perf_event_attr attr = event->attr;

	attr.disabled = !enabled;
	if (leader >= 0)
		attr.pinned = attr.exclusive = 0;
	return perf_open_event(event, &attr, trial_place(event, target), leader);
}

/* Opens it, giving up on the way whatever the user did not insist on. */
static int negotiate(struct event *event, const struct target *target)
{
	const bool host_by_default = event->info.kind >= EVENT_HARDWARE &&
				     event->info.kind <= EVENT_RAW &&
				     !strpbrk(event->modifiers, "GH");
	struct event lesser;
	int fd;

	event->attr.exclude_guest |= host_by_default;
	fd = try_open(event, target, -1, false);
	if (is_refusal(fd) && !event->info.modes && event->info.kind != EVENT_TRACEPOINT) {
		lesser = *event;
		lesser.attr.exclude_kernel = lesser.attr.exclude_hv = 1;
		const int second = try_open(&lesser, target, -1, false);

		/* A PMU that cannot tell the modes apart says EINVAL; the refusal is the news. */
		if (second != -EINVAL && second != -EOPNOTSUPP) {
			*event = lesser;
			event->info.status = STATUS_USER_ONLY;
			fd = second;
		}
	}
	while ((fd == -EINVAL || fd == -EOPNOTSUPP) && strchr(event->modifiers, 'P') &&
	       event->attr.precise_ip) {
		event->attr.precise_ip--;
		fd = try_open(event, target, -1, false);
	}
	if ((fd == -EINVAL || fd == -EOPNOTSUPP) && host_by_default) {
		event->attr.exclude_guest = 0;
		fd = try_open(event, target, -1, false);
	}
	return fd;
}

static void mark_refused(struct event *event, enum status status, enum access_need need)
{
	const struct access access = access_inspect();
	struct error why;

	access_explain(&access, need, &why);
	event_mark(event, status, "%s%s. %s",
		   status == STATUS_USER_ONLY ? "it leaves out the kernel's share, since " : "",
		   why.cause, why.remedy);
}

static void mark_failed(struct event *event, int code)
{
	const bool core = event->info.kind >= EVENT_HARDWARE && event->info.kind <= EVENT_RAW;

	if (core && !access_has_pmu())
		event_mark(event, STATUS_UNSUPPORTED, "%s", access_why_no_pmu());
	else if (is_refusal(code))
		mark_refused(event, STATUS_DENIED,
			     event->attr.exclude_kernel ? NEED_OWN_TASKS : NEED_KERNEL);
	else if (code == -ENOENT && core)
		event_mark(event, STATUS_UNSUPPORTED, "this CPU's PMU has no such event");
	else if (code == -ENOSPC)
		event_mark(event, STATUS_UNSUPPORTED, "the CPU has no debug register left for it");
	else if (code == -EBUSY)
		event_mark(event, STATUS_UNSUPPORTED, "another program has the PMU to itself");
	else if (event->modifiers[0] && (code == -EINVAL || code == -EOPNOTSUPP))
		event_mark(event, STATUS_UNSUPPORTED, "the kernel rejects it; try it without :%s",
			   event->modifiers);
	else
		event_mark(event, STATUS_UNSUPPORTED, "the kernel rejects it (%s)",
			   strerror(-code));
}

/* Some events open, but could only ever give a misleading number. */
static void judge_opened(struct event *event)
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
		mark_refused(event, scheduler ? STATUS_DENIED : STATUS_USER_ONLY, NEED_KERNEL);
	else if (clock && event->info.modes)
		event_remark(&event->info, "a clock ignores :u and :k, and covers both modes");
	else if (scheduler && event->attr.exclude_kernel)
		event_remark(&event->info, "it happens only in the kernel, so :u always gives 0");
	if (silent)
		event_remark(&event->info, "it carries records, and its count stays 0");
}

static bool never_fires(const struct event *event)
{
#if defined(__x86_64__) || defined(__i386__)
	return event_is(event, PERF_COUNT_SW_ALIGNMENT_FAULTS) ||
	       event_is(event, PERF_COUNT_SW_EMULATION_FAULTS);
#else
	(void)event;
	return false;
#endif
}

static void mark_beyond_own(struct event *event)
{
	if (event->info.kind >= EVENT_HARDWARE && event->info.kind <= EVENT_RAW &&
	    !access_has_pmu()) {
		mark_failed(event, -ENOENT);
		return;
	}
	mark_refused(event, STATUS_DENIED, NEED_CPU_WIDE);
	TEXT_APPEND(event->info.note, ". Or name a command or -p PID");
}

/* The kernel says ENOENT both of an unknown event and of a cgroup that lacks the controller. */
static int check_cgroup(const struct event *event, const struct target *target, struct error *error)
{
	struct event dummy = *event;
	int fd = cgroup_open(event->info.cgroup, error);

	if (fd < 0)
		return fd;
	close(fd);
	dummy.attr = perf_dummy();
	dummy.filter[0] = '\0';
	fd = try_open(&dummy, target, -1, false);
	if (fd >= 0)
		close(fd);
	if (fd != -ENOENT)
		return 0;
	error_describe(error, "the perf_event controller is not active in the cgroup '%s'",
		       event->info.cgroup);
	error_advise(error,
		     "It comes with any other: write +pids to the root's cgroup.subtree_control.");
	return fd;
}

int negotiate_refuse_filter(const struct event *event, struct error *error)
{
	return error_set(error, EBADMSG, "the kernel rejects the filter '%s' of %s", event->filter,
			 event->info.name);
}

static int negotiate_event(struct negotiation *negotiation, struct event *event,
			   const struct target *target, struct error *error)
{
	int fd;

	if (never_fires(event))
		event_mark(event, STATUS_UNSUPPORTED, "never fires on x86");
	else if (event->cpu_only && target->ids_kind != IDS_CPUS)
		event_mark(event, STATUS_UNSUPPORTED, "its PMU counts CPUs, not tasks: add -a");
	if (target->only_own && event_needs_counter(event)) {
		mark_beyond_own(event);
		return 0;
	}
	if (!event_needs_counter(event))
		return 0;
	event->info.some_cores = event->cpus.count && target->ids_kind != IDS_CPUS;
	if (event->info.cgroup[0]) {
		const int code = check_cgroup(event, target, error);

		if (code)
			return code;
	}
	fd = negotiate(event, target);
	if (fd == -EBADMSG)
		return negotiate_refuse_filter(event, error);
	if (fd == -EMFILE)
		return fd;
	if (fd < 0) {
		mark_failed(event, fd);
		return 0;
	}
	*VEC_PUSH(negotiation->fds) = fd;
	negotiation->tracepoints |= event->attr.type == PERF_TYPE_TRACEPOINT;
	event->opened = true;
	judge_opened(event);
	return 0;
}

/*
 * The kernel checks that a group fits its PMU only if the leader is enabled; otherwise it accepts
 * the group and never runs it. So build each group enabled, and split it where a member is refused.
 */
static void fit_group(event_list *events, uint32_t group, uint32_t *next_group,
		      const struct target *target)
{
	VEC(int) fds = { 0 };
	uint32_t current = group;
	int leader = -1;

	VEC_EACH(event, *events) {
		int fd;

		if (event->group != group || !event_needs_counter(event))
			continue;
		fd = try_open(event, target, leader, true);
		if (fd < 0 && leader >= 0) {
			current = (*next_group)++;
			leader = -1;
			fd = try_open(event, target, leader, true);
		}
		if (current != group)
			event_remark(&event->info, "its group does not fit the PMU, and was split");
		event->group = current;
		if (fd >= 0)
			*VEC_PUSH(fds) = fd;
		if (leader < 0)
			leader = fd < 0 ? -1 : fd;
	}
	VEC_EACH(fd, fds)
		close(*fd);
	VEC_FREE(fds);
}

static bool can_share(const struct event *event)
{
	return !event->group && event_needs_counter(event) && event_is_software(event) &&
	       !event->attr.pinned && !event->attr.exclusive;
}

/* Hardware events stay alone unless the user grouped them, so that each can take its turn. */
static void plan_groups(event_list *events, const struct target *target)
{
	uint32_t next_group = 1;
	id_set typed = { 0 };

	VEC_EACH(event, *events) {
		if (event->group)
			ids_add(&typed, (int32_t)event->group);
		if (event->group >= next_group)
			next_group = event->group + 1;
	}
	VEC_EACH(group, typed)
		fit_group(events, (uint32_t)*group, &next_group, target);
	VEC_FREE(typed);
	VEC_EACH(leader, *events) {
		size_t room = can_share(leader) ? LARGEST_GROUP - 1 : 0;

		if (leader->group)
			continue;
		leader->group = next_group++;
		for (struct event *other = leader + 1; room && other < events->at + events->len;
		     other++)
			if (can_share(other) &&
			    text_equal(other->info.cgroup, leader->info.cgroup)) {
				other->group = leader->group;
				room--;
			}
	}
}

/*
 * A pinned group that finds no counter reads as end of file, but only while its task lives: after
 * that it reads as a sound 0. So run them all at once now, and see which are left out.
 */
static void fit_pinned(event_list *events, const struct target *target)
{
	VEC(int) fds = { 0 };
	id_set tried = { 0 };

	VEC_EACH(first, *events) {
		int leader = -1;
		uint64_t value;

		if (!event_needs_counter(first) || ids_contain(&tried, (int32_t)first->group))
			continue;
		ids_add(&tried, (int32_t)first->group);
		if (!first->attr.pinned)
			continue;
		VEC_EACH(member, *events) {
			if (member->group != first->group || !event_needs_counter(member))
				continue;
			const int fd = try_open(member, target, leader, true);

			*VEC_PUSH(fds) = fd;
			leader = leader < 0 ? fd : leader;
		}
		if (leader < 0 || read(leader, &value, sizeof(value)) != 0)
			continue;
		VEC_EACH(member, *events)
			if (member->group == first->group && event_needs_counter(member))
				counters_mark_crowded_out(member);
	}
	VEC_EACH(fd, fds)
		if (*fd >= 0)
			close(*fd);
	VEC_FREE(fds);
	VEC_FREE(tried);
}

/* A merged event is as good as the best of its parts, which follow it. */
static void judge_merged(event_list *events)
{
	struct event *parent = NULL;

	VEC_EACH(event, *events) {
		if (event->merged)
			parent = event;
		else if (parent && event->info.role == ROLE_PART &&
			 (event == parent + 1 || event->info.status < parent->info.status))
			event_mark(parent, event->info.status, "%s", event->info.note);
	}
}

int negotiate_events(struct negotiation *negotiation, event_list *events,
		     const struct target *target, struct error *error)
{
	VEC_EACH(event, *events) {
		const int code = negotiate_event(negotiation, event, target, error);

		if (code == -EMFILE)
			return access_explain_files(2 * events->len, events->len, "event", error);
		if (code)
			return code;
	}
	fallback_choose(events, target);
	plan_groups(events, target);
	if (target->ids_kind != IDS_CPUS)
		fit_pinned(events, target);
	judge_merged(events);
	return 0;
}

void negotiate_close(struct negotiation *negotiation, bool last)
{
	if (last && negotiation->tracepoints)
		perf_close_in_background(negotiation->fds.at, negotiation->fds.len);
	else
		VEC_EACH(fd, negotiation->fds)
			close(*fd);
	VEC_FREE(negotiation->fds);
}

int negotiate_cpu_wide(struct error *error)
{
	const struct perf_event_attr attr = perf_dummy();
	const int fd = perf_open(&attr, (struct perf_place){ -1, sched_getcpu() }, -1);
	struct access access;

	if (fd >= 0)
		return close(fd);
	access = access_inspect();
	access_explain(&access, NEED_CPU_WIDE, error);
	return fd;
}

void negotiate_catalog(struct machine *machine, struct catalog *catalog)
{
	struct error ignored;
	const struct target self = { .ids_kind = IDS_THREADS };
	const struct target cpus = { .ids_kind = negotiate_cpu_wide(&ignored) ? IDS_THREADS
									      : IDS_CPUS };
	struct negotiation negotiation = { 0 };

	resolve_catalog(machine, catalog);
	VEC_EACH(entry, catalog->entries) {
		event_list events = { 0 };

		if (entry->kind == EVENT_TRACEPOINT)
			continue;
		entry->status = STATUS_UNSUPPORTED;
		if (!resolve_events(machine, entry->name, &events, &ignored) && events.len) {
			const bool cpu_only = events.at[events.len - 1].cpu_only;

			if (cpu_only && cpus.ids_kind != IDS_CPUS)
				entry->status = STATUS_DENIED;
			else if (!negotiate_events(&negotiation, &events, cpu_only ? &cpus : &self,
						   &ignored))
				entry->status = events.at[0].info.status;
		}
		negotiate_close(&negotiation, false);
		VEC_FREE(events);
	}
}
