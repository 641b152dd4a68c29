#include "base/text.h"
#include "model/metric.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static bool metric_of(const struct model *model, size_t event, enum span span,
		      struct metric *metric)
{
	struct value *values = alloc_array(model->events.len, sizeof(*values));
	const struct metric_basis basis = { model, values, model_span_ns(model, span), false };
	bool found;

	for (size_t id = 0; id < model->events.len; id++)
		values[id] = model_value(&model->events.at[id], span);
	found = metric_compute(&basis, event, metric);
	free(values);
	return found;
}

/* Whether `info`, added at `added_ns`, counting 500, has a metric beside a `base` of 2,000. */
static bool measure(const char *base, struct event_info info, uint64_t added_ns,
		    struct metric *metric)
{
	struct model model = { 0 };
	bool found;

	feed_whole_slot(&model);
	feed_event(&model, base, STATUS_COUNTED);
	feed_describe(&model, 1, added_ns, info);
	feed_reading(&model, 1000, 0, COUNTS(EXACTLY(2000), EXACTLY(500)));
	found = metric_of(&model, 1, SPAN_RUN, metric);
	model_free(&model);
	return found;
}

static struct event_info named(const char *name)
{
	return feed_info(&(const struct model){ .slots.len = 1 }, name);
}

START_TEST(each_event_is_set_against_its_base)
{
	static const struct {
		const char *event, *base, *unit;
		double value;
	} cases[] = {
		{ "task-clock", "cs", "CPUs utilized", 0.5 },
		{ "cs", "task-clock", "M/sec", 250 },
		{ "cycles", "cpu-clock", "GHz", 0.25 },
		{ "instructions", "cpu-cycles", "insn per cycle", 0.25 },
		{ "branch-misses", "branch-instructions", "of all branches", 25 },
		{ "cache-misses", "cache-references", "of all cache refs", 25 },
		{ "idle-cycles-frontend", "cycles", "frontend cycles idle", 25 },
		{ "idle-cycles-backend", "cycles", "backend cycles idle", 25 },
		{ "l1d-miss", "l1d", "of all L1-dcache accesses", 25 },
		{ "l1i-miss", "l1i", "of all L1-icache accesses", 25 },
		{ "LLC-miss", "LLC", "of all LL-cache accesses", 25 },
		{ "dTLB-miss", "dTLB", "of all dTLB cache accesses", 25 },
		{ "iTLB-miss", "iTLB", "of all iTLB cache accesses", 25 },
	};
	struct metric metric;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_msg(measure(cases[i].base, named(cases[i].event), 0, &metric),
			      "%s has no metric", cases[i].event);
		ck_assert_str_eq(metric.unit, cases[i].unit);
		ck_assert_double_eq_tol(metric.value, cases[i].value, 1e-9);
	}
}
END_TEST

START_TEST(unlike_events_are_not_paired)
{
	struct event_info user = named("instructions"), elsewhere = user, missing = user;
	struct metric metric;

	user.modes = MODE_USER;
	TEXT_COPY(elsewhere.cgroup, "other");
	missing.status = STATUS_UNSUPPORTED;
	ck_assert(!measure("cycles", user, 0, &metric));
	ck_assert(!measure("cycles", elsewhere, 0, &metric));
	ck_assert(!measure("cycles", missing, 0, &metric));
	ck_assert(!measure("cycles", named("instructions"), 500, &metric));
	ck_assert(!measure("duration_time", named("cs"), 0, &metric));
	ck_assert(!measure("task-clock", named("duration_time"), 0, &metric));
	ck_assert(!measure("task-clock", named("user_time"), 0, &metric));
}
END_TEST

START_TEST(a_late_clock_is_set_against_the_time_since)
{
	struct metric metric;

	ck_assert(measure("cs", named("task-clock"), 500, &metric));
	ck_assert_double_eq(metric.value, 1);
}
END_TEST

SUITE(metric, each_event_is_set_against_its_base, unlike_events_are_not_paired,
      a_late_clock_is_set_against_the_time_since);
