#include <math.h>
#include <string.h>

#include "base/text.h"
#include "compare/changes.h"
#include "compare/document.h"
#include "compare/likeness.h"
#include "compare/observe.h"
#include "tests/unit/suites.h"

struct fixture {
	struct observations table;
	struct changes changes;
};

static void fixture_free(struct fixture *fixture)
{
	changes_free(&fixture->changes);
	observations_free(&fixture->table);
}

static const struct change *row(const struct fixture *fixture, const char *window, const char *name)
{
	VEC_EACH(change, fixture->changes.rows)
		if (text_equal(change->of->window, window) && text_equal(change->of->name, name))
			return change;
	ck_abort_msg("no row '%s' in '%s'", name, window);
}

static double uniform(unsigned *seed)
{
	return (rand_r(seed) + 0.5) / (RAND_MAX + 1.0);
}

static double normal(unsigned *seed)
{
	const double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static void put(struct fixture *fixture, enum run_side side, const char *name, double value)
{
	const struct quantity_info info = { .name = name, .measure = name };

	observations_add(&fixture->table, side, observations_quantity(&fixture->table, info),
			 (struct observation){ .value = round(value), .known = true });
}

struct planted {
	double syscalls, faults, cpu; /* the first is added, and the others are factors */
};

/*
 * A run as a shared machine gives it: CPU time with 2% of noise, a drift, and one run in twenty up
 * to twice as long. The other rows are times, small counts and rare events, all independent.
 */
static void put_run(struct fixture *fixture, enum run_side side, struct planted planted,
		    unsigned *seed)
{
	const double drift = 1 + 0.0005 * fixture->table.runs[side];
	const double stall = uniform(seed) < 0.05 ? 1 + uniform(seed) : 1;
	char name[16];

	put(fixture, side, "syscalls", 5000 + planted.syscalls);
	put(fixture, side, "faults", 2000 * planted.faults + 3 * normal(seed));
	put(fixture, side, "cpu", 1e8 * planted.cpu * drift * stall * exp(0.02 * normal(seed)));
	for (int i = 0; i < 21; i++) {
		const double noise = exp(normal(seed));

		TEXT_FORMAT(name, "row%d", i);
		put(fixture, side, name,
		    i % 3 == 0   ? 1e6 * noise
		    : i % 3 == 1 ? 2 * noise
				 : noise > 4);
	}
	observations_end_run(&fixture->table, side);
}

static struct fixture simulate(unsigned runs, struct planted planted, unsigned *seed)
{
	struct fixture fixture = { .changes = { .labels = { "A", "B" }, .repeated = true } };

	for (unsigned run = 0; run < runs; run++) {
		put_run(&fixture, SIDE_OLD, (struct planted){ 0, 1, 1 }, seed);
		put_run(&fixture, SIDE_NEW, planted, seed);
	}
	changes_judge(&fixture.changes, &fixture.table);
	return fixture;
}

static unsigned false_alarms(unsigned runs, unsigned trials)
{
	unsigned seed = runs, alarms = 0;

	for (unsigned trial = 0; trial < trials; trial++) {
		struct fixture fixture = simulate(runs, (struct planted){ 0, 1, 1 }, &seed);

		alarms += changes_has_moved(&fixture.changes.rows.at[0]);
		ck_assert_int_eq(row(&fixture, "", "syscalls")->verdict, VERDICT_SAME);
		fixture_free(&fixture);
	}
	return alarms;
}

START_TEST(a_program_beside_itself_raises_an_alarm_in_at_most_5_percent)
{
	ck_assert_uint_le(false_alarms(10, 600), 30);
	ck_assert_uint_le(false_alarms(24, 300), 15);
}
END_TEST

START_TEST(planted_changes_are_found)
{
	unsigned seed = 3, cpu = 0;

	for (unsigned trial = 0; trial < 200; trial++) {
		struct fixture few = simulate(10, (struct planted){ 1, 1.02, 1 }, &seed);
		struct fixture more = simulate(22, (struct planted){ 0, 1, 1.1 }, &seed);

		ck_assert_int_eq(row(&few, "", "syscalls")->verdict, VERDICT_UP);
		ck_assert_int_eq(row(&few, "", "faults")->verdict, VERDICT_UP);
		ck_assert_int_ne(row(&more, "", "cpu")->verdict, VERDICT_SAME);
		cpu += row(&more, "", "cpu")->verdict == VERDICT_UP;
		fixture_free(&few);
		fixture_free(&more);
	}
	ck_assert_uint_ge(cpu, 180);
}
END_TEST

START_TEST(too_few_runs_give_no_verdict_and_say_so)
{
	unsigned seed = 4;
	struct fixture fixture = simulate(3, (struct planted){ 1, 2, 2 }, &seed);

	VEC_EACH(change, fixture.changes.rows)
		ck_assert(!changes_has_moved(change) && !change->has_interval);
	ck_assert_int_eq(row(&fixture, "", "syscalls")->verdict, VERDICT_UNCLEAR);
	ck_assert_ptr_nonnull(strstr(fixture.changes.warnings.at[0], "-r 10"));
	fixture_free(&fixture);
}
END_TEST

/* The members follow those that every export has. Apostrophes stand for quotes. */
static json_object *parse(const char *members)
{
	char *text =
		alloc_printf("{'format':1,'complete':true,'elapsed_ns':9,'events':[],%s}", members);
	json_object *export = NULL;
	struct error error;

	for (char *at = text; (at = strchr(at, '\''));)
		*at = '"';
	ck_assert_msg(!document_parse(&export, "x", text, strlen(text), &error), "%s", error.cause);
	free(text);
	return export;
}

static struct fixture diff(const char *old, const char *new)
{
	struct fixture fixture = { .changes.labels = { "OLD", "NEW" } };
	json_object *exports[] = { parse(old), parse(new) };

	observe_run(&fixture.table, SIDE_OLD, exports[0]);
	observe_run(&fixture.table, SIDE_NEW, exports[1]);
	changes_judge(&fixture.changes, &fixture.table);
	likeness_check(&fixture.changes, exports);
	json_object_put(exports[0]);
	json_object_put(exports[1]);
	return fixture;
}

static bool warns(const struct fixture *fixture, const char *words)
{
	VEC_EACH(warning, fixture->changes.warnings)
		if (strstr(*warning, words))
			return true;
	return false;
}

#define EVENT(key, status, value)                                                                  \
	"'events':[{'key':'" key "','source':'bpf','status':'" status "','value':" #value "}]"
#define FAULTS(value, rows) EVENT("faults", "counted", value) ",'causes':{'faults':[" rows "]}"
#define AT(site, source, count)                                                                    \
	"{'cause':'first-touch','site':'" site "','source':'" source "','count':" #count "}"

START_TEST(aliases_match_and_large_counts_stay_exact)
{
	struct fixture fixture = diff(EVENT("cs", "counted", 18014398509481985),
				      EVENT("context-switches", "counted", 18014398509481984));

	ck_assert_int_eq(row(&fixture, "", "context-switches")->verdict, VERDICT_DOWN);
	ck_assert(!warns(&fixture, "events differ"));
	fixture_free(&fixture);
}
END_TEST

START_TEST(numbers_that_cover_different_things_get_no_verdict)
{
	static const char *const others[][2] = {
		{ EVENT("faults", "user-only", 5), "in user mode" },
		{ EVENT("faults", "counted", 5) ",'narrowed':true", "inside of windows" },
		{ EVENT("faults", "denied", null), "in NEW, denied" },
		{ EVENT("cs", "counted", 5), "in NEW, not measured" },
	};

	for (size_t i = 0; i < ARRAY_LEN(others); i++) {
		struct fixture fixture = diff(EVENT("faults", "counted", 5), others[i][0]);
		const struct change *faults = row(&fixture, "", "page-faults");

		ck_assert_int_eq(faults->verdict, VERDICT_UNCLEAR);
		ck_assert_ptr_nonnull(strstr(faults->obstacle, others[i][1]));
		fixture_free(&fixture);
	}
}
END_TEST

START_TEST(a_cause_is_0_only_where_causes_were_gathered)
{
	struct fixture gathered = diff(FAULTS(0, ""), FAULTS(7, AT("fill", "a.c:3", 7)));
	struct fixture other =
		diff(EVENT("faults", "counted", 0), FAULTS(7, AT("fill", "a.c:3", 7)));

	ck_assert_int_eq(row(&gathered, "", "page-faults: first-touch")->verdict, VERDICT_UP);
	ck_assert_str_eq(row(&gathered, "", "page-faults")->site, "fill");
	ck_assert(!row(&other, "", "page-faults: first-touch")->sides[SIDE_OLD].known);
	ck_assert_int_eq(row(&other, "", "page-faults")->verdict, VERDICT_UP);
	ck_assert_ptr_null(row(&other, "", "page-faults")->site);
	fixture_free(&gathered);
	fixture_free(&other);
}
END_TEST

START_TEST(lines_that_only_moved_are_not_blamed)
{
	static const char *const cases[][3] = {
		{ FAULTS(1110, AT("big", "a.c:11", 1000) "," AT("f", "a.c:21", 110)), "f",
		  "a.c:21" },
		{ FAULTS(1110, AT("big", "a.c:10", 1000) "," AT("f", "a.c:20",
								60) "," AT("f", "a.c:25", 50)),
		  "f", "a.c:25" },
		{ FAULTS(1110, AT("big", "a.c:11", 1000) "," AT("f", "a.c:21",
								60) "," AT("f", "a.c:26", 50)),
		  "f", "" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct fixture fixture =
			diff(FAULTS(1100, AT("big", "a.c:10", 1000) "," AT(
						  "f", "a.c:20", 60) "," AT("f", "a.c:25", 40)),
			     cases[i][0]);
		const struct change *faults = row(&fixture, "", "page-faults");

		ck_assert_str_eq(faults->site, cases[i][1]);
		ck_assert_str_eq(faults->source, cases[i][2]);
		ck_assert(faults->site_change == 10);
		fixture_free(&fixture);
	}
}
END_TEST

#define WINDOW(name, p50, least, most)                                                             \
	"'windows':[{'kind':'region','name':'" name                                                \
	"','count':2,'wall_ns':{'total':900,'p50':" #p50 ",'p50_range':[" #least "," #most "]}}]"

START_TEST(percentiles_whose_ranges_overlap_are_unclear)
{
	struct fixture near = diff(WINDOW("w", 400, 390, 410), WINDOW("w", 405, 403, 407));
	struct fixture far = diff(WINDOW("w", 400, 390, 410), WINDOW("w", 415, 413, 417));

	ck_assert_int_eq(row(&near, "w", "p50 wall")->verdict, VERDICT_UNCLEAR);
	ck_assert_int_eq(row(&far, "w", "p50 wall")->verdict, VERDICT_UP);
	fixture_free(&near);
	fixture_free(&far);
}
END_TEST

#define SPLIT(other, rows)                                                                         \
	"'splits':[{'of':'syscall:openat','keys':['path'],'other':" #other ",'rows':[" rows "]}]"

START_TEST(a_key_that_may_be_among_the_other_hits_is_not_0)
{
	struct fixture whole = diff(SPLIT(0, ""), SPLIT(0, "{'key':['a'],'count':3}"));
	struct fixture full = diff(SPLIT(5, ""), SPLIT(0, "{'key':['a'],'count':3}"));

	ck_assert_int_eq(row(&whole, "", "syscall:openat: path=a")->verdict, VERDICT_UP);
	ck_assert_int_eq(row(&full, "", "syscall:openat: path=a")->verdict, VERDICT_UNCLEAR);
	fixture_free(&whole);
	fixture_free(&full);
}
END_TEST

#define MACHINE(cpus) "'machine':{'kernel':'6.1','architecture':'x86_64','cpus':" #cpus "}"

START_TEST(unlike_machines_are_flagged)
{
	struct fixture alike = diff(MACHINE(2), MACHINE(2)), unlike = diff(MACHINE(2), MACHINE(64));
	struct fixture unknown = diff("'machine':null", MACHINE(2));

	ck_assert_uint_eq(alike.changes.warnings.len, 0);
	ck_assert(warns(&unlike, "The machines differ"));
	ck_assert(warns(&unknown, "may differ: OLD is"));
	fixture_free(&alike);
	fixture_free(&unlike);
	fixture_free(&unknown);
}
END_TEST

SUITE(changes, a_program_beside_itself_raises_an_alarm_in_at_most_5_percent,
      planted_changes_are_found, too_few_runs_give_no_verdict_and_say_so,
      aliases_match_and_large_counts_stay_exact, numbers_that_cover_different_things_get_no_verdict,
      a_cause_is_0_only_where_causes_were_gathered, lines_that_only_moved_are_not_blamed,
      percentiles_whose_ranges_overlap_are_unclear, a_key_that_may_be_among_the_other_hits_is_not_0,
      unlike_machines_are_flagged);
