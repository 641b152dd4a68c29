#include "kernel/perf/exact_choice.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/ids.h"
#include "base/text.h"
#include "event/ratio.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/perf.h"

/* Positions in the list of events. One may stand twice, for two counters. */
typedef VEC(size_t) position_list;

struct choice {
	event_list *events;
	const struct exact_needs *needs;
	id_set cpus;         /* one of each type of core */
	id_set waiting;      /* the positions of the events that have no counter yet */
	position_list taken; /* the sampler, then the chosen events, then those on trial */
	size_t reserved;     /* how many of those are the sampler */
};

bool exact_choice_applies(const struct event *event)
{
	return event->info.role == ROLE_MAIN && event->info.kind != EVENT_TOOL &&
	       !event_is_software(event) && !event[event->merged].cpu_only && !event->info.level;
}

/* The position after the event and its parts. */
static size_t end_of(const event_list *events, size_t at)
{
	do
		at++;
	while (at < events->len && events->at[at].info.role == ROLE_PART);
	return at;
}

static uint32_t group_of(const event_list *events, size_t at)
{
	return events->at[at + events->at[at].merged].group;
}

static bool counts_on(const struct event *event, int cpu)
{
	return !event->merged && status_has_value(event->info.status) && event_serves(event, cpu);
}

static void add_trial_cpu(struct choice *choice, const struct event *event, const id_set *online)
{
	const int here = sched_getcpu();

	VEC_EACH(cpu, choice->cpus)
		if (counts_on(event, *cpu))
			return;
	if (counts_on(event, here)) {
		ids_add(&choice->cpus, here);
		return;
	}
	VEC_EACH(cpu, *online)
		if (counts_on(event, *cpu)) {
			ids_add(&choice->cpus, *cpu);
			return;
		}
}

/*
 * Counters that are pinned to this thread get what those pinned to the CPU have left, such as the
 * NMI watchdog's. Pinned to the CPU, the trial would throw other programs' counters off for good.
 */
static bool fits_on(const struct choice *choice, int cpu)
{
	VEC(int) fds = { 0 };
	cpu_set_t only;
	bool fits = true;

	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	VEC_EACH(at, choice->taken)
		for (size_t i = *at; fits && i < end_of(choice->events, *at); i++) {
			struct perf_event_attr attr = choice->events->at[i].attr;
			uint64_t value;

			if (!counts_on(&choice->events->at[i], cpu))
				continue;
			attr.pinned = 1;
			const int fd = perf_open(&attr, (struct perf_place){ 0, cpu }, -1);

			/* One that has found no counter reads as end of file. */
			fits = fd >= 0 && read(fd, &value, sizeof(value));
			if (fd >= 0)
				*VEC_PUSH(fds) = fd;
		}
	VEC_EACH(fd, fds)
		close(*fd);
	VEC_FREE(fds);
	return fits;
}

static bool fits(const struct choice *choice)
{
	VEC_EACH(cpu, choice->cpus)
		if (!fits_on(choice, *cpu))
			return false;
	return true;
}

static bool is_taken(const struct choice *choice, size_t at)
{
	for (size_t i = choice->reserved; i < choice->taken.len; i++)
		if (choice->taken.at[i] == at)
			return true;
	return false;
}

static void take_group(struct choice *choice, size_t member)
{
	VEC_EACH(at, choice->waiting)
		if (group_of(choice->events, (size_t)*at) == group_of(choice->events, member) &&
		    !is_taken(choice, (size_t)*at))
			*VEC_PUSH(choice->taken) = (size_t)*at;
}

static bool make_a_ratio(const struct event_info *a, const struct event_info *b)
{
	return a->modes == b->modes && (text_equal(ratio_base(a->canonical) ?: "", b->canonical) ||
					text_equal(ratio_base(b->canonical) ?: "", a->canonical));
}

static void take_partner(struct choice *choice, size_t first)
{
	const struct event *events = choice->events->at;

	VEC_EACH(at, choice->waiting)
		if (make_a_ratio(&events[first].info, &events[*at].info)) {
			take_group(choice, (size_t)*at);
			return;
		}
}

/* Whether those from `first` on fit beside the rest, or would not even fit alone. Removes them. */
static bool is_not_crowded_out(struct choice *choice, size_t first)
{
	struct choice alone = *choice;

	alone.taken.at += first;
	alone.taken.len -= first;
	const bool unharmed = fits(choice) || !fits(&alone);

	choice->taken.len = first;
	return unharmed;
}

/*
 * Nothing is known of the events to come, so copies of an event stand in for them. On Intel's cores
 * ref-cycles has a single counter, so it cannot stand in, and leaves the others free anyway.
 */
static bool leaves_spare(struct choice *choice)
{
	const size_t first = choice->taken.len, at = choice->taken.at[first - 1];

	for (size_t i = 0; i < choice->needs->spare; i++)
		*VEC_PUSH(choice->taken) = at;
	const bool unharmed =
		fits(choice) || event_answers_to(&choice->events->at[at].info, "ref-cycles");

	choice->taken.len = first;
	return unharmed;
}

static bool leaves_room(struct choice *choice)
{
	const size_t first = choice->taken.len;

	VEC_EACH(at, choice->waiting) {
		if (!choice->needs->turns || is_taken(choice, (size_t)*at))
			continue;
		take_group(choice, (size_t)*at);
		if (!is_not_crowded_out(choice, first))
			return false;
	}
	return !choice->needs->spare || leaves_spare(choice);
}

/* Gives those that were taken from `first` on their counters, or else puts them back. */
static void settle(struct choice *choice, size_t first)
{
	if (choice->taken.len == first || !fits(choice) || !leaves_room(choice))
		choice->taken.len = first;
	for (size_t i = first; i < choice->taken.len; i++)
		ids_remove(&choice->waiting, (int32_t)choice->taken.at[i]);
}

enum round {
	ROUND_ALL,    /* at once, which is the usual case */
	ROUND_PINNED, /* by the user */
	ROUND_PAIRS,  /* each group in the order given, with the other half of its ratio */
	ROUND_SINGLE, /* half a ratio is better than nothing, where nothing can take turns */
};

static void choose_round(struct choice *choice, enum round round)
{
	const size_t before = choice->taken.len;

	for (size_t at = 0; at < choice->events->len; at++) {
		const size_t first = choice->taken.len;

		if (!ids_contain(&choice->waiting, (int32_t)at) ||
		    (round == ROUND_PINNED && !choice->events->at[at].attr.pinned))
			continue;
		if (round == ROUND_SINGLE)
			*VEC_PUSH(choice->taken) = at;
		else
			take_group(choice, at);
		if (round == ROUND_PAIRS)
			take_partner(choice, at);
		if (round != ROUND_ALL)
			settle(choice, first);
	}
	if (round == ROUND_ALL)
		settle(choice, before);
}

static void choose(struct choice *choice)
{
	id_set online = cpu_online();
	cpu_set_t allowed;
	const bool known = !sched_getaffinity(0, sizeof(allowed), &allowed);

	VEC_EACH(at, choice->waiting)
		for (size_t i = (size_t)*at; known && i < end_of(choice->events, (size_t)*at); i++)
			add_trial_cpu(choice, &choice->events->at[i], &online);
	VEC_FREE(online);
	choose_round(choice, ROUND_ALL);
	choose_round(choice, ROUND_PINNED);
	choose_round(choice, ROUND_PAIRS);
	if (!choice->needs->turns)
		choose_round(choice, ROUND_SINGLE);
	if (known)
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void give_counter(event_list *events, size_t at)
{
	for (size_t i = at; i < end_of(events, at); i++)
		events->at[i].info.source = SOURCE_BPF;
}

static void name_exact(const struct choice *choice, char *text, size_t size)
{
	enum {
		NAMES_LENGTH_MAX = 100
	};
	const size_t count = choice->taken.len - choice->reserved;
	char names[EVENT_NOTE_SIZE] = "";

	for (size_t i = 0; i < count; i++)
		TEXT_APPEND(names, "%s%s", i ? (i + 1 < count ? ", " : " and ") : "",
			    choice->events->at[choice->taken.at[choice->reserved + i]].info.name);
	if (strlen(names) > NAMES_LENGTH_MAX)
		TEXT_FORMAT(names, "%zu of the events", count);
	if (count)
		text_format(text, size, "; %s %s exact", names, count > 1 ? "are" : "is");
}

/* Returns the size of the largest group. */
static size_t explain_rest(const struct choice *choice)
{
	char exact[EVENT_NOTE_SIZE] = "", note[EVENT_NOTE_SIZE];
	size_t largest = 0;

	name_exact(choice, exact, sizeof(exact));
	TEXT_FORMAT(
		note, "%s%s",
		choice->needs->turns
			? "it takes turns on the PMU, and so is not counted by task"
			: "it needs a counter of its own on every CPU, and the PMU had none to spare",
		exact);
	VEC_EACH(at, choice->waiting) {
		size_t members = 0;

		VEC_EACH(other, choice->waiting)
			members += group_of(choice->events, (size_t)*other) ==
				   group_of(choice->events, (size_t)*at);
		largest = MAX(largest, members);
		for (size_t i = (size_t)*at; i < end_of(choice->events, (size_t)*at); i++) {
			struct event *event = &choice->events->at[i];

			if (!choice->needs->turns)
				event_mark(event, STATUS_UNSCHEDULED, "%s", note);
			else if (status_has_value(event->info.status))
				event_remark(&event->info, note);
		}
	}
	return choice->needs->turns ? largest : 0;
}

/* BPF reads one counter at a time, and these can be read only as a group. */
static bool involves_slots(const event_list *events, size_t at)
{
	for (size_t i = at; i < end_of(events, at); i++)
		if (events->at[i].is_slots || events->at[i].needs_slots)
			return true;
	return false;
}

static void leave_to_perf(event_list *events, size_t at, const struct exact_needs *needs)
{
	static const char note[] =
		"BPF cannot read the group that slots leads, so it is not counted by task or window";

	for (size_t i = at; i < end_of(events, at); i++)
		if (!needs->turns)
			event_mark(&events->at[i], STATUS_UNSCHEDULED, note);
		else if (status_has_value(events->at[i].info.status))
			event_remark(&events->at[i].info, note);
}

size_t exact_choice_make(event_list *events, const struct exact_needs *needs)
{
	struct choice choice = { .events = events, .needs = needs };

	for (size_t at = 0; at < events->len; at++) {
		const struct event *event = &events->at[at];

		if (!exact_choice_applies(event) || !status_has_value(event->info.status))
			continue;
		/* The kernel sets a debug register aside when it opens one, so they take no turns.
		 */
		if (event->info.kind == EVENT_BREAKPOINT) {
			give_counter(events, at);
			continue;
		}
		if (involves_slots(events, at)) {
			leave_to_perf(events, at, needs);
			continue;
		}
		ids_add(&choice.waiting, (int32_t)at);
		if (event == needs->sampled)
			*VEC_PUSH(choice.taken) = at;
	}
	choice.reserved = choice.taken.len;
	if (choice.waiting.len)
		choose(&choice);
	for (size_t i = choice.reserved; i < choice.taken.len; i++)
		give_counter(events, choice.taken.at[i]);
	const size_t largest = explain_rest(&choice);

	VEC_FREE(choice.cpus);
	VEC_FREE(choice.waiting);
	VEC_FREE(choice.taken);
	return largest;
}
