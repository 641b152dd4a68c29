#include "cli/doctor/counter_checks.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/doctor/known_loop.h"
#include "cli/doctor/loop_run.h"
#include "cli/doctor/machine_summary.h"
#include "kernel/engine/engine.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "model/model.h"

#define INSTRUCTIONS "instructions:u"
#define BRANCHES "branches:u"
#define FOUR_TIMES(list) list "," list "," list "," list
#define BOTH INSTRUCTIONS "," BRANCHES

/*
 * Marking a window or starting a process takes some hundreds of instructions, and x86 counts one
 * more for each interrupt and each fault. With the shortest loop, this allows 10,000 of those.
 */
#define EXACT_PERCENT 0.02
/* An estimate is off by as much as the loop's speed varies, with the clock or the other thread. */
#define ESTIMATE_PERCENT 10.0

enum {
	LEAST_MILLIONS = 50,
	/* Counters change hands at each tick, which may be 10 ms, and each needs several turns. */
	MULTIPLEXED_MS = 600,
	MULTIPLEXED_TRIES = 3,
	REASON_WIDTH = 160,
};

enum verdict {
	VERDICT_RIGHT,
	VERDICT_WRONG,
	VERDICT_SKIPPED,
	VERDICTS,
};

static const struct check {
	const char *name, *option, *loop_option, *events;
	bool multiplexed, by_task;
} checks[] = {
	{ "alone", "--gated", "--gate", INSTRUCTIONS, false, false },
	{ "alone", "--gated", "--gate", BRANCHES, false, false },
	{ "grouped", "--gated", "--gate", "{" BOTH "," INSTRUCTIONS "}", false, false },
	{ "multiplexed", "--gated", "--gate",
	  FOUR_TIMES(FOUR_TIMES(INSTRUCTIONS)) "," FOUR_TIMES(BOTH), true, false },
	{ "by task", "--per-process", "--children", BOTH, false, true },
	{ "in a window", "--in=region", NULL, BOTH, false, false },
};

static const struct quantity {
	const char *event, *name;
	uint64_t per_turn;
} quantities[] = {
	{ INSTRUCTIONS, "instructions", KNOWN_LOOP_INSTRUCTIONS },
	{ BRANCHES, "branches", KNOWN_LOOP_BRANCHES },
};

/* Of all the counts of one quantity in a run, the one that is farthest off. */
struct finding {
	enum verdict verdict;
	uint64_t expected, measured;
	struct note reason; /* stands in place of the numbers, unless it is empty */
};

struct tally {
	unsigned of[VERDICTS];
};

static double percent_off(const struct finding *finding)
{
	return 100 * ((double)finding->measured / (double)finding->expected - 1);
}

static double allowed_percent(const struct check *check)
{
	return check->multiplexed ? ESTIMATE_PERCENT : EXACT_PERCENT;
}

static json_object *member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(member(object, key)) ?: "";
}

static json_object *element(json_object *array, size_t index)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index)
							   : NULL;
}

static struct finding without_numbers(enum verdict verdict, const char *reason)
{
	return (struct finding){ verdict, .reason = note_in_brief(reason, REASON_WIDTH) };
}

/* A count that is missing is as wrong as can be. */
static void consider(struct finding *worst, uint64_t expected, json_object *count)
{
	const struct finding found = { .expected = expected,
				       .measured = json_object_get_uint64(count) };

	if (!worst->expected || fabs(percent_off(&found)) > fabs(percent_off(worst)))
		*worst = found;
}

static json_object *count_of_task(json_object *export, const char *comm, const char *key)
{
	json_object *task;

	for (size_t i = 0; (task = element(member(export, "tasks"), i)); i++)
		if (text_equal(text_of(task, "comm"), comm))
			return member(member(task, "values"), key);
	return NULL;
}

static struct finding judge(const struct check *check, json_object *export,
			    const struct quantity *quantity, uint64_t turns)
{
	const uint64_t expected = turns * quantity->per_turn;
	struct finding worst = { 0 };
	json_object *event;
	bool scaled = false;

	for (size_t i = 0; (event = element(member(export, "events"), i)); i++) {
		const char *status = text_of(event, "status"), *key = text_of(event, "key");
		const bool absent = text_equal(status, status_name(STATUS_UNSUPPORTED)) ||
				    text_equal(status, status_name(STATUS_DENIED)) ||
				    text_equal(status, status_name(STATUS_UNSCHEDULED));

		if (!text_equal(text_of(event, "name"), quantity->event))
			continue;
		if (!member(event, "value"))
			return without_numbers(absent ? VERDICT_SKIPPED : VERDICT_WRONG,
					       *text_of(event, "note") ? text_of(event, "note")
								       : status);
		scaled |= text_equal(status, status_name(STATUS_SCALED));
		if (check->by_task) {
			consider(&worst, expected, count_of_task(export, KNOWN_LOOP_FIRST, key));
			consider(&worst, 2 * expected,
				 count_of_task(export, KNOWN_LOOP_SECOND, key));
		} else {
			consider(&worst, expected, member(event, "value"));
		}
	}
	if (!worst.expected)
		return without_numbers(VERDICT_WRONG, "the export lacks the event");
	if (fabs(percent_off(&worst)) > allowed_percent(check))
		worst.verdict = VERDICT_WRONG;
	if (check->multiplexed && !scaled && worst.verdict == VERDICT_RIGHT)
		return without_numbers(VERDICT_SKIPPED, "this PMU has a counter for each");
	if (!check->multiplexed && scaled && worst.verdict == VERDICT_WRONG)
		return without_numbers(VERDICT_SKIPPED,
				       "other programs hold counters, so these took turns");
	return worst;
}

static void print_finding(const struct check *check, const char *quantity,
			  const struct finding *finding, struct tally *tally)
{
	static const char *const marks[] = {
		[VERDICT_RIGHT] = "ok", [VERDICT_WRONG] = "NO", [VERDICT_SKIPPED] = "--"
	};

	tally->of[finding->verdict]++;
	printf("%-3s %-12s %-12s ", marks[finding->verdict], check->name, quantity);
	if (finding->reason.text[0])
		printf("%s%s\n", finding->verdict == VERDICT_SKIPPED ? "skipped: " : "",
		       TEXT_SAFE(finding->reason.text));
	else
		printf("%14s %14s %+9.4f%% %7g%%\n", number_grouped(finding->expected).text,
		       number_grouped(finding->measured).text, percent_off(finding),
		       allowed_percent(check));
	fflush(stdout);
}

/* Returns whether any is wrong. */
static bool measure(const struct check *check, const struct loop_run *run,
		    struct finding findings[ARRAY_LEN(quantities)])
{
	struct error why = { "", "" };
	const bool can = !check->by_task || !engine_check(&why);
	json_object *export = can ? loop_run_export(run, &why) : NULL;
	bool wrong = false;

	for (size_t i = 0; i < ARRAY_LEN(quantities); i++) {
		findings[i] =
			export ? judge(check, export, &quantities[i], run->millions * 1000000)
			       : without_numbers(can ? VERDICT_WRONG : VERDICT_SKIPPED, why.cause);
		wrong |= findings[i].verdict == VERDICT_WRONG &&
			 strstr(check->events, quantities[i].event);
	}
	json_object_put(export);
	return wrong;
}

static uint64_t thread_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static uint64_t millions_in(uint64_t milliseconds)
{
	const uint64_t start_ns = thread_time_ns();

	known_loop_run(UINT64_C(1000000) * LEAST_MILLIONS / 2);
	return milliseconds * NS_PER_MS * LEAST_MILLIONS / 2 /
	       MAX(thread_time_ns() - start_ns, NS_PER_MS);
}

static void check_cpu(int cpu, const char *pmu, struct tally *tally)
{
	char heading[64];

	TEXT_FORMAT(heading, "%s, CPU %d", pmu, cpu);
	printf("\n%-29s %14s %14s %10s %8s\n", TEXT_SAFE(heading), "EXPECTED", "MEASURED", "OFF BY",
	       "ALLOWED");
	for (const struct check *check = checks; check < checks + ARRAY_LEN(checks); check++) {
		const uint64_t millions = check->multiplexed ? millions_in(MULTIPLEXED_MS) : 0;
		const struct loop_run run = { check->option, check->events, cpu,
					      MAX(millions, LEAST_MILLIONS), check->loop_option };
		struct finding findings[ARRAY_LEN(quantities)];

		/* A busy neighbour can spoil one estimate, but a mistake in scaling spoils all. */
		for (unsigned tries = check->multiplexed ? MULTIPLEXED_TRIES : 1;
		     measure(check, &run, findings) && --tries;)
			continue;
		for (size_t i = 0; i < ARRAY_LEN(quantities); i++)
			if (strstr(check->events, quantities[i].event))
				print_finding(check, quantities[i].name, &findings[i], tally);
	}
}

/* The last of the PMU's CPUs on which evtop may run, since the first takes most interrupts; or -1.
 */
static int choose_cpu(const struct pmu *pmu)
{
	id_set online = cpu_online();
	const size_t size = CPU_ALLOC_SIZE(CPU_SETSIZE * 8);
	cpu_set_t *allowed = alloc_array(1, size);
	const struct event event = { .cpus = pmu->cpus };
	int chosen = -1;

	sched_getaffinity(0, size, allowed);
	VEC_EACH(cpu, online)
		if (event_serves(&event, *cpu) && CPU_ISSET_S((size_t)*cpu, size, allowed))
			chosen = *cpu;
	free(allowed);
	VEC_FREE(online);
	return chosen;
}

static void check_pmus(const pmu_list *pmus, struct tally *tally)
{
	VEC_EACH(pmu, *pmus) {
		const int cpu = pmu->core ? choose_cpu(pmu) : -1;

		if (cpu >= 0)
			check_cpu(cpu, pmu->name, tally);
		else if (pmu->core)
			printf("\n%s is skipped: evtop may run on none of its CPUs.\n",
			       TEXT_SAFE(pmu->name));
	}
}

int counter_checks_run(void)
{
	const struct access access = access_inspect();
	pmu_list pmus = pmu_scan("");
	struct tally tally = { 0 };

	machine_summary_print(&pmus);
	if (!access_has_pmu("") || !KNOWN_LOOP_EXISTS) {
		printf("\nNothing was checked: %s.\n",
		       access_has_pmu("") ? "evtop has no loop for this architecture"
					  : access_why_no_pmu());
	} else {
		check_pmus(&pmus, &tally);
		printf("\n%u right, %u wrong, %u skipped.%s\n", tally.of[VERDICT_RIGHT],
		       tally.of[VERDICT_WRONG], tally.of[VERDICT_SKIPPED],
		       tally.of[VERDICT_WRONG] ? " Please put all of this in a bug report."
		       : tally.of[VERDICT_SKIPPED] && !(access.perfmon && access.bpf)
			       ? " As root, more can be checked."
			       : "");
	}
	pmu_list_free(&pmus);
	return tally.of[VERDICT_WRONG] ? 1 : 0;
}
