#include "ui/siblings.h"

#include "base/text.h"
#include "event/builtin.h"
#include "explain/explain.h"

const struct model_event *siblings_parent(const struct model *model,
					  const struct model_event *event)
{
	const char *related = event->info.kind == EVENT_TRACEPOINT
				      ? explain_related(event->info.canonical)
				      : NULL;

	return related ? model_find(model, related) : NULL;
}

static bool counts_everything(const struct difference *totals, const struct model_event *event)
{
	return !event->info.filtered && !event->info.modes && !event->info.nanoseconds &&
	       (event->info.source == SOURCE_PERF || event->info.source == SOURCE_BPF) &&
	       difference_value(totals, event).status == STATUS_COUNTED;
}

bool siblings_sum(const struct difference *totals, const struct model_event *event,
		  struct sibling_sum *result)
{
	uint64_t sum = 0;
	size_t count = 0;

	if (!counts_everything(totals, event))
		return false;
	for (; explain_sibling(event->info.canonical, count); count++) {
		const struct model_event *sibling =
			model_find(totals->model, explain_sibling(event->info.canonical, count));

		if (!sibling || siblings_parent(totals->model, sibling) != event ||
		    !counts_everything(totals, sibling) ||
		    !text_equal(sibling->info.cgroup, event->info.cgroup) ||
		    difference_start_ns(totals, sibling) != difference_start_ns(totals, event))
			return false;
		sum += difference_value(totals, sibling).number;
	}
	*result = (struct sibling_sum){ (int64_t)(sum - difference_value(totals, event).number),
					count };
	return count > 0;
}

static bool is_on_cpus(const struct model *model)
{
	return model->run.kind == TARGET_CPUS || model->run.kind == TARGET_SYSTEM;
}

/* Why the relation's totals never compare on this target, or NULL. */
static const char *why_unlike(const struct model *model, const struct relation *relation)
{
	const struct model_event *event = model_find(model, relation->event);

	if (!relation->by_pid || !is_on_cpus(model))
		return relation->by_pid;
	if (text_equal(relation->event, "task-clock"))
		return "on a whole CPU the clock runs on in idle, and the tracepoint does not";
	if (model->run.kind == TARGET_CPUS || model->run.narrowed ||
	    (event && event->info.cgroup[0]))
		return "the tracepoint fires in the mover, which may be outside what is counted";
	return NULL;
}

bool siblings_are_unlike(const struct model *model, const struct model_event *event,
			 const struct model_event *sibling)
{
	const struct relation *relation = relation_of(sibling->info.canonical, 0);

	return relation && text_equal(relation->event, event->info.canonical) &&
	       why_unlike(model, relation);
}

/* Why `event` cannot be set against `first`, or NULL. */
static const char *obstacle_of(const struct difference *totals, const struct model_event *event,
			       const struct model_event *first)
{
	if (!event)
		return "is not being counted";
	const enum status status = difference_value(totals, event).status;

	if (!status_has_value(status))
		return "has no value";
	if (event->info.filtered)
		return "has a filter";
	if (status != STATUS_COUNTED || event->info.modes ||
	    (event->info.source != SOURCE_PERF && event->info.source != SOURCE_BPF))
		return "is not counted in full by the kernel's counter";
	if (!text_equal(event->info.cgroup, first->info.cgroup))
		return "is counted in another cgroup";
	if (difference_start_ns(totals, event) != difference_start_ns(totals, first))
		return "began at another time; `z` in Events starts all totals anew";
	return NULL;
}

static void use_totals(struct comparison *comparison, const struct difference *totals,
		       bool recorded)
{
	const struct relation *relation = comparison->relation;
	const struct model_event *first = model_find(totals->model, relation->event);

	for (size_t i = 0; i <= RELATION_OTHERS; i++) {
		const char *name = i ? relation->others[i - 1] : relation->event;

		if (!name)
			return;
		const struct model_event *event = model_find(totals->model, name);
		const char *obstacle = obstacle_of(totals, event, first);

		if (obstacle) {
			TEXT_FORMAT(comparison->obstacle, "`%s` %s%s", name, obstacle,
				    event || recorded ? "" : "; `a` adds an event");
			return;
		}
		*(i ? &comparison->other : &comparison->own) +=
			difference_value(totals, event).number;
	}
}

/* Leaves out other architectures' tracepoints, and another event's relation unless counted. */
static bool is_of_interest(const struct relation *relation, const struct model *model,
			   const char *canonical)
{
	const char *other = relation->others[0];

	if (model_find(model, other) && model_find(model, relation->event))
		return true;
	if (explain_related(other))
		return explain_is_beside(relation->event, other);
	return text_equal(relation->event, canonical) || relation->others[1];
}

size_t siblings_compare(const struct difference *totals, const struct findings *findings,
			const char *canonical, bool recorded, struct comparison *comparisons)
{
	const struct relation *relation;
	size_t count = 0;

	for (size_t i = 0; count < COMPARISONS_MOST && (relation = relation_of(canonical, i));
	     i++) {
		const char *unlike = why_unlike(totals->model, relation);
		struct comparison *comparison = &comparisons[count];
		struct builtin builtin;

		if (!is_of_interest(relation, totals->model, canonical))
			continue;
		*comparison = (struct comparison){
			.relation = relation,
			.nanoseconds =
				builtin_find(relation->event, &builtin) && builtin.nanoseconds,
		};
		if (!unlike)
			use_totals(comparison, totals, recorded);
		else if (is_on_cpus(totals->model))
			TEXT_COPY(comparison->obstacle, unlike);
		else
			relation_use_match(comparison, findings);
		count++;
	}
	return count;
}

bool siblings_repeats_another(const struct model *model, const struct model_event *event)
{
	const char *related = explain_related(event->info.canonical);

	return related && model_find(model, related);
}
