#include "cli/budget_choice.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/engine_choice.h"
#include "event/builtin.h"
#include "kernel/host/access.h"
#include "model/stack/breakdown.h"

/* The first of those that fit best, or NULL if none fits that well. */
static const struct event *find_event(const struct settings *settings, const struct budget *budget,
				      enum budget_fit least)
{
	for (enum budget_fit fit = BUDGET_FITS_BY_NAME; fit >= least; fit--)
		VEC_EACH(event, settings->capture.events)
			if (budget_fit(budget, &event->info) == fit)
				return event;
	return NULL;
}

/*
 * Without privilege, the plain event serves a budget on faults in user mode best. The kernel
 * narrows it to that mode and it keeps its causes, and where perf is refused /proc gives a bound.
 */
static bool is_served_by_plain_event(const struct budget *budget, char name[EVENT_NAME_SIZE])
{
	const struct access access = access_inspect();
	struct event_info info = { 0 };
	struct builtin builtin;

	if (!budget_plain_event(budget, name) || !builtin_find(name, &builtin))
		return false;
	TEXT_COPY(info.canonical, builtin.name);
	return breakdown_subject(&info) == SUBJECT_FAULTS &&
	       (access.seccomp ||
		((!access.perfmon || access.namespaced) && access.paranoid > NEED_KERNEL));
}

static int add_event(struct settings *settings, const char *name, struct error *error)
{
	struct nearest nearest = { .word = name };
	int code;

	if (engine_choice_has_cgroups(settings)) {
		error_describe(error, "it does not say in which cgroup to count that event");
		error_advise(error, "Name the event with -e too, before its -G.");
		return -EINVAL;
	}
	code = resolve_events(settings->machine, name, &settings->capture.events, error);
	nearest_offer(&nearest, "wall");
	if (code && (*nearest.best || text_starts_with(name, "wall")))
		error_advise(error, "For the elapsed time, write wall.");
	return code;
}

static int choose_event(struct settings *settings, const struct budget *budget, struct error *error)
{
	char plain[EVENT_NAME_SIZE];
	const bool by_plain = is_served_by_plain_event(budget, plain);
	const enum budget_fit least = by_plain ? BUDGET_FITS_AS_BOUND : BUDGET_FITS_BY_ALIAS;
	const int code = find_event(settings, budget, least)
				 ? 0
				 : add_event(settings, by_plain ? plain : budget->event, error);
	const struct event *event = find_event(settings, budget, least);

	if (code || event)
		return code ?: budget_check_event(budget, &event->info, error);
	error_describe(error, "a budget limits one event, and not a list, a group or a glob");
	error_advise(error,
		     "Give each its own --budget. raw_syscalls:sys_enter counts all syscalls.");
	return -EINVAL;
}

int budget_choice_add_events(struct settings *settings, struct error *error)
{
	int code;

	VEC_EACH(budget, settings->budgets)
		if (!budget_is_of_wall_time(budget) &&
		    (code = choose_event(settings, budget, error)))
			return budget_refuse(budget, code, error);
	return 0;
}

static bool may_be_region(const struct window_plan *plan, const char *typed)
{
	const char *name = text_starts_with(typed, "region:") ? typed + strlen("region:") : typed;

	VEC_EACH(glob, plan->regions)
		if (!fnmatch(*glob, typed, 0) || !fnmatch(*glob, name, 0))
			return true;
	return false;
}

/* The program names regions and control windows, so only the other kinds are known beforehand. */
static int check_window(const struct settings *settings, const struct budget *budget,
			struct error *error)
{
	static const char *const kinds[] = {
		[PROBE_TRACEPOINTS] = "tp", [PROBE_FUNCTION] = "func", [PROBE_USDT] = "usdt"
	};
	const struct capture_options *capture = &settings->capture;
	const struct window_plan *plan = &capture->plan;
	struct nearest nearest = { .word = budget->window };
	bool possible = capture->channel.kind != CHANNEL_NONE || plan->all_syscalls ||
			may_be_region(plan, budget->window);

	VEC_EACH(syscall, plan->syscalls) {
		possible |= budget_covers_window(budget, "syscall", syscall->name);
		nearest_offer(&nearest, syscall->name);
	}
	VEC_EACH(probe, plan->probes) {
		possible |= budget_covers_window(budget, kinds[probe->kind], probe->name);
		nearest_offer(&nearest, probe->name);
	}
	VEC_EACH(glob, plan->regions)
		nearest_offer(&nearest, *glob);
	if (possible)
		return 0;
	error_describe(error, "no option of this run opens a window named '%s'", budget->window);
	nearest_advise(&nearest, error,
		       "Add --in region, --in func:NAME, --in syscall:NAME or --gated.");
	return -EINVAL;
}

static bool has_split(const struct settings *settings, uint32_t item, const char *keys)
{
	VEC_EACH(split, settings->splits)
		if (!split->of_window && split->item == item && split->words.keys &&
		    text_equal(split->words.keys, keys))
			return true;
	return false;
}

static bool is_alone_in_item(const struct settings *settings, const struct event *event)
{
	VEC_EACH(other, settings->capture.events)
		if (other != event && other->item == event->item)
			return false;
	return true;
}

/*
 * Causes are not kept by window, and a tracepoint or an event with :u has none, so only a split can
 * name the line. CSV and JSON would gain lines that nobody asked for.
 */
static void add_split(struct settings *settings, const struct budget *budget)
{
	const struct event *event = find_event(settings, budget, BUDGET_FITS_BY_ALIAS);
	const char *keys = *budget->window ? "window,site" : "site";

	if (!event || !settings->capture.why || !count_mode_is_by_engine(settings->capture.mode) ||
	    (settings->layout.format != STAT_TEXT && !settings->quiet) ||
	    !status_has_value(event->info.status) || settings->splits.len == SPLITS_MAX ||
	    has_split(settings, event->item, keys) || !is_alone_in_item(settings, event))
		return;
	if (event->info.kind == EVENT_TRACEPOINT ||
	    ((*budget->window || event->info.modes) && breakdown_subject(&event->info) != SUBJECTS))
		*VEC_PUSH(settings->splits) = (struct split_option){
			.words = { .name = budget->event, .keys = keys },
			.item = event->item,
		};
}

int budget_choice_complete(struct settings *settings, struct error *error)
{
	int code;

	VEC_EACH(budget, settings->budgets) {
		if (*budget->window && (code = check_window(settings, budget, error)))
			return budget_refuse(budget, code, error);
		/* They are the only instances of syscalls and functions that the kernel passes on.
		 */
		if (*budget->window && !settings->has_slowest &&
		    count_mode_is_by_engine(settings->capture.mode))
			settings->capture.slowest = USUAL_SLOWEST;
		if (!budget_is_of_wall_time(budget))
			add_split(settings, budget);
	}
	return 0;
}
