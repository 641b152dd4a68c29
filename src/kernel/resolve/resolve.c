#include "kernel/resolve/resolve.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "event/builtin.h"
#include "event/meaning.h"
#include "event/modifier.h"
#include "event/parse.h"
#include "kernel/resolve/core_events.h"
#include "kernel/resolve/machine.h"
#include "kernel/resolve/unknown_event.h"
#include "kernel/resolve/vendor/vendor_event.h"

/* A counter group: those members of one typed {group} that one PMU serves. */
struct group {
	uint32_t typed;
	const struct pmu *pmu;
};

struct resolver {
	struct machine *machine;
	event_list *events;
	struct error *error;
	const struct parsed_event *parsed; /* the item in hand */
	uint32_t item, first_group;
	VEC(struct group) groups;
};

static uint32_t group_number(struct resolver *resolver, const struct pmu *pmu)
{
	const struct group wanted = { resolver->parsed->group, pmu };
	uint32_t index = 0;

	if (!wanted.typed)
		return 0;
	VEC_EACH(group, resolver->groups) {
		if (group->typed == wanted.typed && group->pmu == pmu)
			return resolver->first_group + index;
		index++;
	}
	*VEC_PUSH(resolver->groups) = wanted;
	return resolver->first_group + index;
}

/*
 * Appends a copy, with all that the item in hand adds to it. The kernel runs a group only where
 * all its members can run, so one that is tied to the PMU `tie` is grouped with its like.
 */
static struct event *append(struct resolver *resolver, const struct event *from,
			    const struct pmu *tie)
{
	const struct parsed_event *parsed = resolver->parsed;
	struct event *event = VEC_PUSH(*resolver->events);

	*event = *from;
	if (!event->info.name[0])
		TEXT_COPY(event->info.name, parsed->label[0] ? parsed->label : parsed->text);
	TEXT_FORMAT(event->modifiers, "%s%s", parsed->modifiers, parsed->group_modifiers);
	modifier_apply(event);
	pmu_take_rate(&parsed->terms, event);
	event->attr.size = sizeof(event->attr);
	event->item = resolver->item;
	event->group = event->merged ? 0 : group_number(resolver, tie);
	return event;
}

static int append_with_terms(struct resolver *resolver, struct event *event)
{
	const int code = pmu_encode_common(&resolver->parsed->terms, event, resolver->error);

	if (!code)
		append(resolver, event, NULL);
	return code;
}

/* Intel's top-down events open only behind slots, so as in perf, that is added if it is missing. */
static void provide_slots(struct resolver *resolver, struct event *event)
{
	const struct pmu *pmu = core_events_mark_slots(machine_pmus(resolver->machine), event);
	const struct parsed_event *parsed = resolver->parsed;
	struct term name = { .key = "slots" };
	struct event slots = { .is_slots = true };

	if (!pmu || pmu_encode(pmu, &(const term_list){ &name, 1, 1 }, &slots, resolver->error))
		return;
	TEXT_FORMAT(slots.info.canonical, "%s/slots/", pmu->name);
	TEXT_FORMAT(slots.info.name, "%s%s", slots.info.canonical, parsed->modifiers);
	const struct event *added = append(resolver, &slots, pmu->hybrid ? pmu : NULL);

	for (const struct event *other = resolver->events->at; other < added; other++)
		if (other->is_slots && other->attr.type == pmu->type &&
		    other->info.modes == added->info.modes) {
			resolver->events->len--;
			return;
		}
}

/* `what` stands between the slashes of each part's name. */
static void append_parts(struct resolver *resolver, const part_list *parts, const char *what)
{
	VEC_EACH(part, *parts)
		provide_slots(resolver, &part->event);
	const uint32_t position = (uint32_t)resolver->events->len;
	struct event parent = parts->at[0].event;

	if (parts->len == 1) {
		append(resolver, &parent, parts->at[0].pmu->hybrid ? parts->at[0].pmu : NULL);
		return;
	}
	parent.merged = true;
	parent.cpus = (struct cpu_mask){ 0 };
	append(resolver, &parent, NULL);
	VEC_EACH(part, *parts) {
		struct event_info *info = &append(resolver, &part->event, part->pmu)->info;

		TEXT_FORMAT(info->name, "%s/%s/%s", part->pmu->name, what,
			    resolver->parsed->modifiers);
		TEXT_COPY(info->canonical, parent.info.canonical);
		info->role = ROLE_PART;
		info->parent = position;
	}
}

/* A hardware, cache or raw event: on a hybrid CPU, each type of core counts its own share. */
static int resolve_on_cores(struct resolver *resolver, struct event *event)
{
	const pmu_list *pmus = machine_pmus(resolver->machine);
	const int code = pmu_encode_common(&resolver->parsed->terms, event, resolver->error);
	part_list parts = { 0 };

	if (code)
		return code;
	VEC_EACH(pmu, *pmus) {
		if (!pmu->hybrid)
			continue;
		*VEC_PUSH(parts) = (struct part){ pmu, *event };
		pmu_bind(pmu, &parts.at[parts.len - 1].event);
	}
	if (parts.len) {
		append_parts(resolver, &parts, resolver->parsed->head);
	} else {
		provide_slots(resolver, event);
		append(resolver, event, NULL);
	}
	VEC_FREE(parts);
	return 0;
}

/* software/config=3/ is context-switches, and has all of that event's quirks. */
static void recognise_software(struct event *event)
{
	struct builtin builtin;

	for (size_t i = 0; event->attr.type == PERF_TYPE_SOFTWARE && builtin_at(i, &builtin); i++)
		if (builtin.kind == EVENT_SOFTWARE && builtin.config == event->attr.config)
			builtin_describe(&builtin, event);
}

static int check_addable(const struct resolver *resolver, const part_list *parts, const char *what)
{
	VEC_EACH(part, *parts) {
		if (pmu_is_like(parts->at[0].pmu, part->pmu) &&
		    (!part->pmu->core || part->event.info.scale == parts->at[0].event.info.scale))
			continue;
		error_describe(resolver->error, "'%s' fits PMUs whose counts cannot be added",
			       resolver->parsed->text);
		error_advise(resolver->error, "Name one, such as '%s/%s/' or '%s/%s/'.",
			     parts->at[0].pmu->name, what, part->pmu->name, what);
		return -EINVAL;
	}
	return 0;
}

static bool pmu_exists(const pmu_list *pmus, const char *name)
{
	VEC_EACH(pmu, *pmus)
		if (text_equal(pmu->name, name))
			return true;
	return false;
}

/*
 * Counts the terms on each PMU that answers to `name`, or with no name, on each that has the
 * first term as an alias. Returns -ENODEV, without describing it, if there is no such PMU.
 */
static int resolve_on_pmus(struct resolver *resolver, const char *name, const term_list *terms)
{
	const pmu_list *pmus = machine_pmus(resolver->machine);
	const bool exact = name && pmu_exists(pmus, name);
	char what[EVENT_NAME_SIZE] = "";
	part_list parts = { 0 };
	int code = -ENODEV;

	/* The analyzer takes a NULL name to mean that the struct which holds both is NULL. */
	VEC_EACH(term, *terms) /* NOLINT(clang-analyzer-core.NullDereference) */
		TEXT_APPEND(what, "%s%s%s%s", what[0] ? "," : "", term->key,
			    term->value[0] ? "=" : "", term->value);
	VEC_EACH(pmu, *pmus) {
		struct part part = { .pmu = pmu };

		if (exact  ? !text_equal(pmu->name, name)
		    : name ? !pmu_answers_to(pmu, name)
			   : !pmu_has_alias(pmu, terms->at[0].key))
			continue;
		code = pmu_encode(pmu, terms, &part.event, resolver->error);
		if (code == -ENOENT)
			continue;
		if (code)
			break;
		TEXT_FORMAT(part.event.info.canonical, "%s/%s/", name ? name : pmu->name, what);
		recognise_software(&part.event);
		*VEC_PUSH(parts) = part;
	}
	if (parts.len && (!code || code == -ENOENT)) {
		if (!name && parts.len > 1)
			TEXT_COPY(parts.at[0].event.info.canonical, what);
		code = check_addable(resolver, &parts, what);
		if (!code)
			append_parts(resolver, &parts, what);
	}
	VEC_FREE(parts);
	return code;
}

/* The head as an event that sysfs names, such as tsc, amended by the item's terms. */
static int resolve_alias(struct resolver *resolver)
{
	term_list terms = { 0 };
	int code;

	text_copy(VEC_PUSH(terms)->key, EVENT_NAME_SIZE, resolver->parsed->head);
	VEC_EACH(term, resolver->parsed->terms)
		*VEC_PUSH(terms) = *term;
	code = resolve_on_pmus(resolver, NULL, &terms);
	VEC_FREE(terms);
	return code;
}

/* Returns -ENODEV, without describing it, unless the head is a built-in name or a raw code. */
static int resolve_predefined(struct resolver *resolver)
{
	const char *name = resolver->parsed->head;
	struct event event = { 0 };
	struct builtin builtin;
	uint64_t config;
	int code;

	if (builtin_find(name, &builtin)) {
		builtin_describe(&builtin, &event);
		if (builtin.kind == EVENT_HARDWARE || builtin.kind == EVENT_CACHE)
			return resolve_on_cores(resolver, &event);
		code = pmu_encode_common(&resolver->parsed->terms, &event, resolver->error);
		recognise_software(&event);
		if (!code)
			append(resolver, &event, NULL);
		return code;
	}
	if (parse_raw(name, &config)) {
		event = (struct event){ .info.kind = EVENT_RAW,
					.attr = { .type = PERF_TYPE_RAW, .config = config } };
		TEXT_COPY(event.info.canonical, name);
		return resolve_on_cores(resolver, &event);
	}
	return -ENODEV;
}

/* For what has no other meaning. Returns -ENODEV, and leaves the error alone, if it has none. */
static int resolve_vendor(struct resolver *resolver)
{
	const struct parsed_event *typed = resolver->parsed;
	struct vendor_event vendor;
	int code = vendor_event_resolve(machine_pmus(resolver->machine), typed, &vendor,
					resolver->error);

	resolver->parsed = &vendor.meant;
	if (!code && vendor.is_generic)
		code = resolve_predefined(resolver);
	else if (!code && !vendor.parts.len)
		append(resolver, &vendor.unplaced, NULL);
	else if (!code && !(code = check_addable(resolver, &vendor.parts, vendor.meant.head)))
		append_parts(resolver, &vendor.parts, vendor.meant.head);
	resolver->parsed = typed;
	vendor_event_free(&vendor);
	return code;
}

static int resolve_pmu(struct resolver *resolver)
{
	const pmu_list *pmus = machine_pmus(resolver->machine);
	const struct parsed_event *parsed = resolver->parsed;
	struct nearest nearest = { .word = parsed->head };
	char known[320] = "";
	int code = resolve_on_pmus(resolver, parsed->head, &parsed->terms);

	if (code == -ENODEV)
		code = resolve_alias(resolver);
	if (code == -ENODEV || code == -ENOENT) {
		const int as_vendor = resolve_vendor(resolver);

		code = as_vendor == -ENODEV ? code : as_vendor;
	}
	if (code != -ENODEV)
		return code;
	if (strchr(parsed->head, '.'))
		return unknown_event_refuse_name(resolver->machine, resolver->parsed,
						 resolver->error);
	VEC_EACH(pmu, *pmus) {
		nearest_offer(&nearest, pmu->name);
		TEXT_APPEND(known, "%s%s%s", known[0] ? ", " : "It has ", pmu->name,
			    pmu == &pmus->at[pmus->len - 1] ? "." : "");
	}
	error_describe(resolver->error, "this machine has no PMU '%s'", parsed->head);
	nearest_advise(&nearest, resolver->error, known);
	return -ENOENT;
}

static int append_tracepoint(struct resolver *resolver, const char *name)
{
	const struct parsed_event *parsed = resolver->parsed;
	struct event event = { .attr.type = PERF_TYPE_TRACEPOINT, .info.kind = EVENT_TRACEPOINT };
	const int id = tracefs_id(&resolver->machine->tracefs, name, resolver->error);

	if (id == -EACCES || id == -ENODEV)
		event_mark(&event, id == -EACCES ? STATUS_DENIED : STATUS_UNSUPPORTED, "%s. %s",
			   resolver->error->cause, resolver->error->remedy);
	else if (id < 0)
		return id;
	event.attr.config = id < 0 ? 0 : (uint32_t)id;
	event.info.nanoseconds = builtin_tracepoint_counts_time(name);
	TEXT_COPY(event.info.canonical, name);
	if (text_is_glob(parsed->head) && !parsed->label[0])
		TEXT_FORMAT(event.info.name, "%s%s%s", name, parsed->modifiers[0] ? ":" : "",
			    parsed->modifiers);
	return append_with_terms(resolver, &event);
}

static int resolve_tracepoints(struct resolver *resolver)
{
	struct tracefs *tracefs = &resolver->machine->tracefs;
	const char *pattern = resolver->parsed->head;
	const size_t before = resolver->events->len;
	name_list names = { 0 };
	int code = 0;

	/* libpfm writes EVENT:UNIT_MASK. A tracepoint that evtop knows of is not worth asking it.
	 */
	if (!text_is_glob(pattern) && !*meaning_of(pattern).text &&
	    tracefs_id(tracefs, pattern, resolver->error) < 0 &&
	    (code = resolve_vendor(resolver)) != -ENODEV)
		return code;
	code = 0;
	if (resolver->parsed->overlong)
		return unknown_event_refuse_overlong(resolver->machine, resolver->parsed,
						     resolver->error);
	if (text_is_glob(pattern) && !tracefs_reach(tracefs, resolver->error))
		names = tracefs_match(tracefs, pattern);
	else
		*VEC_PUSH(names) = alloc_string(pattern);
	/* A few of ftrace's own records have a folder but no id, and cannot be counted. */
	for (size_t i = 0; i < names.len && (!code || code == -ENOENT); i++)
		code = append_tracepoint(resolver, names.at[i]);
	name_list_free(&names);
	if (code && code != -ENOENT)
		return code;
	return resolver->events->len > before
		       ? 0
		       : unknown_event_refuse_tracepoint(resolver->machine, resolver->parsed,
							 resolver->error);
}

static int resolve_vendor_or_refuse(struct resolver *resolver)
{
	const int code = resolve_vendor(resolver);

	return code == -ENODEV ? unknown_event_refuse_name(resolver->machine, resolver->parsed,
							   resolver->error)
			       : code;
}

/* A tracepoint can have a name that reads as modifiers, as probe:up does. */
static int resolve_lookalike(struct resolver *resolver)
{
	const struct parsed_event *typed = resolver->parsed;
	struct parsed_event meant = *typed;
	int code;

	TEXT_APPEND(meant.head, ":%s", typed->modifiers);
	meant.modifiers[0] = '\0';
	if (!typed->modifiers[0] ||
	    tracefs_id(&resolver->machine->tracefs, meant.head, resolver->error) < 0)
		return resolve_vendor_or_refuse(resolver);
	resolver->parsed = &meant;
	code = append_tracepoint(resolver, meant.head);
	resolver->parsed = typed;
	return code;
}

static int resolve_name(struct resolver *resolver)
{
	int code = resolve_predefined(resolver);

	if (code == -ENODEV)
		code = resolve_alias(resolver);
	return code == -ENODEV ? resolve_lookalike(resolver) : code;
}

static int resolve_breakpoint(struct resolver *resolver)
{
	const struct parsed_event *parsed = resolver->parsed;
	struct event event = {
		.info.kind = EVENT_BREAKPOINT,
		.attr = { .type = PERF_TYPE_BREAKPOINT,
			  .bp_type = parsed->breakpoint.access,
			  .bp_addr = parsed->breakpoint.address,
			  .bp_len = parsed->breakpoint.length },
	};

	TEXT_COPY(event.info.canonical, parsed->head);
	return append_with_terms(resolver, &event);
}

static int resolve_list(struct machine *machine, const char *list, bool of_pfm, event_list *events,
			struct error *error)
{
	static int (*const by_form[])(struct resolver *) = {
		[FORM_NAME] = resolve_name,
		[FORM_TRACEPOINT] = resolve_tracepoints,
		[FORM_PMU] = resolve_pmu,
		[FORM_BREAKPOINT] = resolve_breakpoint,
		[FORM_PFM] = resolve_vendor_or_refuse,
	};
	struct resolver resolver = { machine, events, error, .first_group = 1 };
	const size_t before = events->len;
	parsed_list parsed = { 0 };
	int code = (of_pfm ? parse_pfm_events : parse_events)(list, &parsed, error);

	VEC_EACH(event, *events) {
		resolver.item = MAX(resolver.item, event->item);
		resolver.first_group = MAX(resolver.first_group, event->group + 1);
	}
	for (size_t i = 0; i < parsed.len && !code; i++) {
		resolver.parsed = &parsed.at[i];
		resolver.item++;
		code = by_form[parsed.at[i].form](&resolver);
	}
	if (code)
		events->len = before;
	VEC_FREE(resolver.groups);
	parse_free(&parsed);
	return code;
}

int resolve_events(struct machine *machine, const char *list, event_list *events,
		   struct error *error)
{
	return resolve_list(machine, list, false, events, error);
}

int resolve_pfm_events(struct machine *machine, const char *list, event_list *events,
		       struct error *error)
{
	return resolve_list(machine, list, true, events, error);
}
