#include "kernel/perf/fallback.h"

#include "base/text.h"

#define SWITCHES (FIGURE_VOLUNTARY | FIGURE_PREEMPTED)

#define CLOCK_LIMITS "running threads lag by up to a scheduler tick, and exited children by 10 ms"
#define FAULT_LIMITS "pages mapped in advance count too, and faults that fail do not"

static const struct substitute {
	enum perf_sw_ids id;
	unsigned figures;
	bool in_switch_records;
	const char *proc_limits; /* NULL if /proc does not have it */
} substitutes[] = {
	{ PERF_COUNT_SW_TASK_CLOCK, FIGURE_CPU_NS, false, CLOCK_LIMITS },
	{ PERF_COUNT_SW_CPU_CLOCK, FIGURE_CPU_NS, false, CLOCK_LIMITS },
	{ PERF_COUNT_SW_PAGE_FAULTS, FIGURE_MINOR_FAULTS | FIGURE_MAJOR_FAULTS, false,
	  FAULT_LIMITS },
	{ PERF_COUNT_SW_PAGE_FAULTS_MIN, FIGURE_MINOR_FAULTS, false, FAULT_LIMITS },
	{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, FIGURE_MAJOR_FAULTS, false, FAULT_LIMITS },
	{ PERF_COUNT_SW_CONTEXT_SWITCHES, SWITCHES, true,
	  "a thread that exits between two readings is missed, except in an ungated command's final total" },
	{ PERF_COUNT_SW_CPU_MIGRATIONS, FIGURE_MIGRATIONS, true, NULL },
};

static void choose(struct event *event, const struct substitute *substitute,
		   const struct target *target)
{
	char why[EVENT_NOTE_SIZE];

	TEXT_COPY(why, event->info.note);

	if (substitute->in_switch_records && event->opened) {
		event->info.source = SOURCE_SWITCH_RECORDS;
		event_mark(event, STATUS_COUNTED,
			   "counted from the kernel's switch records, since %s", why);
	} else if (substitute->proc_limits && target->detail != DETAIL_CPU) {
		event->info.source = SOURCE_PROC;
		event_mark(event, STATUS_COUNTED, "from /proc and rusage, where %s; %s",
			   substitute->proc_limits, why);
	} else {
		return;
	}
	event->figures = substitute->figures;
}

static void add_share(event_list *events, size_t parent, const char *name, enum figure figure)
{
	struct event *share = VEC_PUSH(*events);

	share->info = events->at[parent].info;
	share->info.role = ROLE_SHARE;
	share->info.parent = (uint32_t)parent;
	share->info.note[0] = '\0';
	share->figures = figure;
	TEXT_COPY(share->info.name, name);
	TEXT_COPY(share->info.canonical, name);
}

void fallback_choose(event_list *events, const struct target *target)
{
	const size_t count = events->len;

	for (size_t i = 0; i < count && target->ids_kind != IDS_CPUS; i++) {
		struct event *event = &events->at[i];

		/* Neither source tells the modes apart. */
		if (event->info.status != STATUS_DENIED || event->info.modes)
			continue;
		for (size_t row = 0; row < ARRAY_LEN(substitutes); row++)
			if (event_is(event, substitutes[row].id))
				choose(event, &substitutes[row], target);
		if (event->figures == SWITCHES && event->info.role == ROLE_MAIN) {
			add_share(events, i, "voluntary", FIGURE_VOLUNTARY);
			add_share(events, i, "preempted", FIGURE_PREEMPTED);
		}
	}
}

uint64_t fallback_value(const struct event *event, const struct figures *figures)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < FIGURES; i++)
		sum += event->figures & 1U << i ? figures->of[i] : 0;
	return sum;
}

unsigned fallback_needs(const event_list *events, enum event_source source)
{
	unsigned figures = 0;

	VEC_EACH(event, *events)
		figures |= event->info.source == source ? event->figures : 0;
	return figures;
}
