#include "capture/count/engine_counts.h"

#include <sys/param.h>

#include "base/text.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/exact_choice.h"
#include "kernel/perf/negotiate.h"

static bool is_hardware(const event_list *events, const struct event *event)
{
	while (event > events->at && event->info.role == ROLE_PART)
		event--;
	return exact_choice_applies(event);
}

/* The trial was on whole CPUs, so its groups and attributes are not for the run's own target. */
static void take_verdicts(event_list *events, const event_list *tried)
{
	for (size_t i = 0; i < events->len; i++) {
		const struct event_info *verdict = &tried->at[i].info;

		if (!is_hardware(events, &events->at[i]))
			continue;
		if (verdict->source == SOURCE_BPF || verdict->status == STATUS_UNSCHEDULED)
			events->at[i].info = *verdict;
		else if (status_has_value(verdict->status))
			TEXT_COPY(events->at[i].info.note, verdict->note);
	}
}

event_list engine_counts_divide(const struct engine *engine, const event_list *asked,
				const struct target *target, enum count_mode mode)
{
	/* A narrowed run has perf count the whole, which it cannot do of a filtered target. */
	const bool by_engine = mode == COUNT_BY_ENGINE || target_is_filtered(target);
	event_list events = *asked;

	VEC_UNSHARE(events);
	if (!engine)
		return events;
	take_verdicts(&events, engine_events(engine));
	for (size_t i = 0; by_engine && i < events.len; i++) {
		const struct event *tried = &engine_events(engine)->at[i];

		if (tried->info.kind == EVENT_TOOL ||
		    (is_hardware(asked, &asked->at[i]) && status_has_value(tried->info.status)))
			continue;
		events.at[i].info = tried->info;
		events.at[i].info.source = SOURCE_BPF;
	}
	return events;
}

bool engine_counts_give_totals(const struct engine *engine, enum count_mode mode)
{
	return count_mode_is_by_engine(mode) || (engine && engine_counts_hardware(engine));
}

int engine_counts_claim(event_list *events, const struct target *target, size_t *spare,
			struct error *error)
{
	const struct target cpus = target_whole_cpus(target);
	struct negotiation negotiation = { 0 };
	event_list tried = *events;
	int code;

	VEC_UNSHARE(tried);
	VEC_EACH(event, tried)
		if (!is_hardware(&tried, event))
			event->info.source = SOURCE_BPF; /* so that it is left untried */
	code = negotiate_events(&negotiation, &tried, &cpus, error);
	negotiate_close(&negotiation, false);
	if (!code) {
		const size_t largest = exact_choice_make(
			&tried, &(struct exact_needs){ .spare = *spare, .turns = true });

		*spare = MAX(*spare, largest);
		take_verdicts(events, &tried);
		/* These are what the engine will open. */
		for (size_t i = 0; i < events->len; i++)
			if (events->at[i].info.source == SOURCE_BPF)
				events->at[i].attr = tried.at[i].attr;
	}
	VEC_FREE(tried);
	return code;
}

static struct count count_on_cpu(const struct engine *engine, size_t id, const struct event *event,
				 int cpu, uint64_t now_ns)
{
	struct count count = { 0 };

	if (event_serves(event, cpu) && engine_total_on_cpu(engine, id, cpu, &count.value))
		count.enabled_ns = count.running_ns = now_ns;
	return count;
}

/* A part has time only once the target has been on its cores. */
static struct count count_part(const struct engine *engine, size_t id, const struct event *part,
			       uint64_t now_ns)
{
	id_set cpus = cpu_present();
	uint64_t value = 0;

	VEC_EACH(cpu, cpus)
		value += count_on_cpu(engine, id, part, *cpu, now_ns).value;
	VEC_FREE(cpus);
	return value ? (struct count){ value, now_ns, now_ns } : (struct count){ 0 };
}

void engine_counts_fill(const struct engine *engine, size_t id, struct counter_set *set,
			size_t index, uint64_t now_ns)
{
	const struct event *event = &set->events.at[index];
	struct count *counts = &set->counts[index * set->slots.len];

	if (set->slots.at[0].cpu < 0) {
		*counts =
			event->info.role == ROLE_PART
				? count_part(engine, id, event, now_ns)
				: (struct count){ engine_total(engine, id).value, now_ns, now_ns };
		return;
	}
	for (size_t slot = 0; slot < set->slots.len; slot++) {
		counts[slot] = count_on_cpu(engine, id, event, set->slots.at[slot].cpu, now_ns);
		if (set->slots.at[slot].offline && !counts[slot].value)
			counts[slot] = (struct count){ 0 };
	}
}

void engine_counts_judge(const struct engine_total *total, struct event *event)
{
	if (total->health == COUNTER_CROWDED_OUT) {
		event_mark(
			event, STATUS_UNSCHEDULED,
			"it needs a counter of its own on every CPU, and something else holds the last one on some CPU");
		return;
	}
	if (total->health == COUNTER_INTERRUPTED)
		event_remark(
			&event->info,
			"a CPU was offline for a time, and its first moments after that are missing");
	if (total->some_cpus && event->info.role != ROLE_PART)
		event_remark(&event->info,
			     "it leaves out whatever ran on the cores that have no such event");
}
