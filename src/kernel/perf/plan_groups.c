/* Groups that the kernel accepts and will run. */
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/perf/counters.h"
#include "kernel/perf/plan.h"

/* A read of a larger group would save little more, and adding to one costs its length. */
enum {
	LARGEST_GROUP = 64
};

#define SPLIT_BY_CPUS "its group was split, since its members count on different CPUs"
#define SPLIT_BY_SLOTS "its group was split, since slots has to lead one"
#define SPLIT_BY_SIZE "its group does not fit the PMU, and was split"
#define SPLIT_BY_PINNED "its group does not fit beside the pinned counters, and was split"
#define SPLIT_BY_WATCHDOG                                                                          \
	SPLIT_BY_PINNED                                                                            \
	". The NMI watchdog usually pins one; to free that: sudo sysctl kernel.nmi_watchdog=0"

static uint32_t unused_group(const event_list *events)
{
	uint32_t highest = 0;

	VEC_EACH(event, *events)
		highest = MAX(highest, event->group);
	return highest + 1;
}

static bool is_member(const struct event *event, uint32_t group)
{
	return event->group == group && event_needs_counter(event);
}

static struct event *leader_of(const event_list *events, uint32_t group)
{
	VEC_EACH(event, *events)
		if (is_member(event, group))
			return event;
	return NULL;
}

static void copy_members(event_list *to, const event_list *events, uint32_t group)
{
	VEC_EACH(event, *events)
		if (is_member(event, group))
			*VEC_PUSH(*to) = *event;
}

struct event *plan_find_slots(const struct plan *plan, const struct event *event)
{
	struct event *found = NULL;

	for (struct event *other = plan->events->at; other < event; other++)
		if (other->is_slots && other->attr.type == event->attr.type &&
		    other->info.modes == event->info.modes &&
		    text_equal(other->info.cgroup, event->info.cgroup))
			found = other;
	return found;
}

static void follow_slots(const struct plan *plan)
{
	VEC_EACH(event, *plan->events) {
		struct event *slots = event->needs_slots ? plan_find_slots(plan, event) : NULL;

		if (!slots || !event_needs_counter(event))
			continue;
		if (!slots->group || leader_of(plan->events, slots->group) != slots)
			slots->group = unused_group(plan->events);
		if (event->group && event->group != slots->group)
			event_remark(&event->info, SPLIT_BY_SLOTS);
		event->group = slots->group;
	}
}

/* A group is opened only where all of its members count. */
static void split_by_cpus(const event_list *events, uint32_t group)
{
	const uint32_t rest = unused_group(events);
	const struct event *leader = leader_of(events, group);

	VEC_EACH(event, *events) {
		if (!is_member(event, group) || (event->cpus.count == leader->cpus.count &&
						 cpu_mask_covers(&leader->cpus, &event->cpus)))
			continue;
		event->group = rest;
		event_remark(&event->info, SPLIT_BY_CPUS);
	}
}

/* Moves all but its first `kept` members to a new group. */
static void split_after(const event_list *events, uint32_t group, size_t kept, const char *why)
{
	const uint32_t rest = unused_group(events);
	size_t seen = 0;

	VEC_EACH(event, *events) {
		if (!is_member(event, group) || seen++ < kept)
			continue;
		event->group = rest;
		event_remark(&event->info, why);
	}
}

/*
 * The drivers check a group against an empty PMU. One that needs a counter which a pinned event
 * holds is accepted, and never runs. Returns how many of the first `count` members do run.
 */
static size_t count_running(const struct plan *plan, event_list *members, size_t count)
{
	size_t on_core = 0;

	for (size_t i = 0; i < count; i++) {
		on_core += event_is_of_core(&members->at[i]);
		/* A cgroup's counters would wait for one of its tasks. */
		members->at[i].info.cgroup[0] = '\0';
	}
	while (on_core > 1 && plan_try(plan, members->at, count, true).crowded_out)
		on_core -= event_is_of_core(&members->at[--count]);
	return count;
}

static bool has_watchdog(const struct plan *plan)
{
	return file_read_number(0, "%s/proc/sys/kernel/nmi_watchdog", plan->machine->root) > 0;
}

/* Leaves in the group as many members as can run together. */
static void fit_group(const struct plan *plan, uint32_t group)
{
	event_list members = { 0 };

	copy_members(&members, plan->events, group);
	/* Each has opened alone already, bar one that a split has parted from its slots. */
	if (members.len > 1 || (members.len && members.at->needs_slots)) {
		const struct trial_answer answer = plan_try(plan, members.at, members.len, false);
		const size_t running = count_running(plan, &members, answer.opened);

		if (!answer.opened)
			plan_mark_failed(plan, leader_of(plan->events, group), answer.code);
		split_after(plan->events, group, running,
			    running == answer.opened ? SPLIT_BY_SIZE
			    : has_watchdog(plan)     ? SPLIT_BY_WATCHDOG
						     : SPLIT_BY_PINNED);
	}
	VEC_FREE(members);
}

static bool can_share(const struct event *event)
{
	return !event->group && event_needs_counter(event) && event_is_software(event) &&
	       !event->attr.pinned && !event->attr.exclusive;
}

/* Hardware events stay alone unless the user grouped them, so that each can take its turn. */
static void group_the_rest(const event_list *events)
{
	uint32_t next_group = unused_group(events);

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
 * that it reads as a sound 0. So run each now, after those that have found room.
 */
static void fit_pinned(const struct plan *plan)
{
	event_list running = { 0 };

	VEC_EACH(first, *plan->events) {
		const size_t before = running.len;

		if (!first->attr.pinned || leader_of(plan->events, first->group) != first)
			continue;
		copy_members(&running, plan->events, first->group);
		if (!plan_try(plan, running.at, running.len, true).crowded_out)
			continue;
		running.len = before;
		VEC_EACH(member, *plan->events)
			if (is_member(member, first->group))
				counters_mark_crowded_out(member);
	}
	VEC_FREE(running);
}

void plan_groups(const struct plan *plan)
{
	follow_slots(plan);
	/* What a split leaves over gets a higher number, and so comes up again. */
	for (uint32_t group = 1; group < unused_group(plan->events); group++) {
		split_by_cpus(plan->events, group);
		fit_group(plan, group);
	}
	group_the_rest(plan->events);
	if (plan->target->ids_kind != IDS_CPUS)
		fit_pinned(plan);
}
