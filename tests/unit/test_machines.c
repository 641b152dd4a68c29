/* From an event's name to the counters that would be opened, on machines with real PMUs. */
#include <string.h>

#include "base/text.h"
#include "kernel/perf/plan.h"
#include "kernel/perf/ring.h"
#include "kernel/resolve/resolve.h"
#include "model/metric.h"
#include "tests/unit/drivers.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

#define TASK NULL
#define EXTENDED(type, config) ((uint64_t)(type) << PERF_PMU_TYPE_SHIFT | (config))

enum {
	L1D_LOAD_MISSES = PERF_COUNT_HW_CACHE_RESULT_MISS << 16
};

static const struct driver intel[] = {
	{ 4, DRIVER_INTEL, 8, 0, 0 },
	{ 11, DRIVER_MSR, 0, 0, 0 },
	{ 12, DRIVER_SHARED, 4, 0, 0 },
	{ 13, DRIVER_SHARED, 4, 0, 0 },
	{ 20, DRIVER_SHARED, 4, 0, 0 },
	{ 21, DRIVER_SHARED, 4, 0, 0 },
	{ 0 },
};
static const struct driver intel_hybrid[] = {
	{ 4, DRIVER_INTEL, 8, 0x0f, 0 },
	{ 10, DRIVER_INTEL, 6, 0xf0, L1D_LOAD_MISSES },
	{ 0 },
};
static const struct driver amd[] = { { 4, DRIVER_AMD, 6, 0, 0 }, { 0 } };
static const struct driver big_little[] = {
	{ 8, DRIVER_ARM, 6, 0x0f, 0 },
	{ 9, DRIVER_ARM, 6, 0x30, 0 },
	{ 0 },
};

struct fixture {
	char *root;
	struct drivers drivers;
	bool sampling;
	event_list events;
};

static struct fixture build(const char *name, const struct driver *drivers)
{
	return (struct fixture){ .root = tree_plant_machine(name), .drivers.each = drivers };
}

static void demolish(struct fixture *fixture)
{
	VEC_FREE(fixture->events);
	tree_fell(fixture->root);
}

/* The `count` events that the list becomes on those CPUs, or on a TASK. */
static const struct event *plan(struct fixture *fixture, const char *list, const char *cpus,
				size_t count)
{
	const struct plan_machine described = {
		.root = fixture->root,
		.access = { .paranoid = 2, .has_perf = true },
		.why_no_pmu = "no PMU",
		.ask = drivers_answer,
		.context = &fixture->drivers,
	};
	struct target target = { .ids_kind = cpus ? IDS_CPUS : IDS_HELD };
	struct plan plan = { &described, &target, &fixture->events, fixture->sampling, NULL };
	struct machine *machine = machine_new(fixture->root);
	struct error error;

	fixture->events.len = 0;
	ck_assert(!cpus || ids_parse(&target.ids, cpus));
	ck_assert_msg(!resolve_events(machine, list, &fixture->events, &error), "%s", error.cause);
	ck_assert_int_eq(plan_events(&plan), 0);
	ck_assert_uint_eq(fixture->events.len, count);
	machine_free(machine);
	VEC_FREE(target.ids);
	return fixture->events.at;
}

/* An empty `said` asks for no note at all. */
#define EXPECT(event, wanted, said)                                                                \
	ck_assert_msg(                                                                             \
		(event)->info.status == STATUS_##wanted &&                                         \
			(*(said) ? !!strstr((event)->info.note, said) : !*(event)->info.note),     \
		"%s is %s: %s", (event)->info.name, status_name((event)->info.status),             \
		(event)->info.note)
#define EXPECT_CPUS(event, list) ck_assert_str_eq(cpu_mask_text(&(event)->cpus).text, list)

START_TEST(an_event_that_one_type_of_core_lacks_says_what_it_covers)
{
	struct fixture fixture = build("intel-hybrid", intel_hybrid);
	const struct event *at = plan(&fixture, "L1-dcache-loads,L1-dcache-load-misses", TASK, 6);

	EXPECT(&at[0], COUNTED, "");
	ck_assert(!at[0].info.core_types && !at[0].info.some_cores && at[1].info.some_cores);
	EXPECT(&at[3], COUNTED, "counts only on CPUs 0-3");
	ck_assert(at[3].info.some_cores && at[3].info.core_types == at[5].info.core_types);
	EXPECT(&at[4], UNSUPPORTED, "the PMU of CPUs 4-7 has no such event");
	EXPECT(plan(&fixture, "L1-dcache-load-misses", "0-7", 3), COUNTED, "only on CPUs 0-3");
	at = plan(&fixture, "L1-dcache-load-misses", "1-2", 3);
	ck_assert(!at->info.core_types && !at->info.note[0]);
	ck_assert(!status_has_value(plan(&fixture, "L1-dcache-load-misses", "5", 3)->info.status));
	EXPECT(plan(&fixture, "cpu_atom/cycles/", "0", 1), UNSUPPORTED, "serves none");
	EXPECT(plan(&fixture, "cpu_atom/cycles/", TASK, 1), COUNTED, "only on CPUs 4-7");
	demolish(&fixture);
}
END_TEST

START_TEST(a_count_of_some_cores_is_neither_scaled_nor_set_against_all)
{
	struct fixture fixture = build("intel-hybrid", intel_hybrid);
	const struct event *at =
		plan(&fixture, "task-clock,L1-dcache-loads,L1-dcache-load-misses,cpu_core/cycles/",
		     TASK, 8);
	static const size_t listed[] = { 0, 1, 4, 7 };
	struct value values[ARRAY_LEN(listed)];
	struct model model = { 0 };
	const struct metric_basis basis = { &model, values, 1000, false };
	struct metric metric;

	feed_whole_slot(&model);
	for (size_t id = 0; id < ARRAY_LEN(listed); id++) {
		struct event_info info = at[listed[id]].info;

		info.slot_count = 1;
		feed_describe(&model, id, 0, info);
	}
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(9), EXACTLY(9), { 0, 500, 0 }, { 0, 500, 0 }));
	ck_assert_int_eq(model_value(&model.events.at[2], SPAN_RUN).status, STATUS_UNSCHEDULED);
	ck_assert(strstr(model_note(&model, &model.events.at[2]).text, "never ran there"));
	feed_reading(&model, 2, 0,
		     COUNTS(EXACTLY(900), EXACTLY(800), { 40, 1000, 400 }, { 70, 1000, 400 }));
	for (size_t id = 0; id < ARRAY_LEN(listed); id++)
		values[id] = model_value(&model.events.at[id], SPAN_RUN);
	ck_assert(values[2].status == STATUS_COUNTED && values[2].number == 40);
	ck_assert(metric_compute(&basis, 1, &metric));
	ck_assert(!metric_compute(&basis, 2, &metric) && !metric_compute(&basis, 3, &metric));
	model_free(&model);
	demolish(&fixture);
}
END_TEST

START_TEST(cores_that_are_offline_get_no_counter)
{
	struct fixture fixture = build("intel-hybrid", intel_hybrid);
	const struct event *at;

	tree_write(fixture.root, "PMU/cpu_atom/cpus", "");
	tree_write(fixture.root, "CPU/online", "0-3");
	at = plan(&fixture, "cycles", "0-7", 1);
	EXPECT(at, COUNTED, "");
	EXPECT_CPUS(at, "0-3");
	EXPECT(plan(&fixture, "topdown-retiring", TASK, 2) + 1, COUNTED, "");
	demolish(&fixture);
}
END_TEST

START_TEST(a_shared_pmu_is_read_once_from_any_of_its_cpus)
{
	struct fixture fixture = build("intel", intel);
	const struct event *at = plan(&fixture, "power/energy-pkg/", "1", 1);

	EXPECT(at, COUNTED, "the other CPUs that share its PMU");
	EXPECT_CPUS(at, "1");
	at = plan(&fixture, "cstate_core/c6-residency/", "1,3", 1);
	EXPECT(at, COUNTED, "");
	EXPECT_CPUS(at, "1");
	EXPECT_CPUS(plan(&fixture, "cstate_core/c6-residency/", "2-3", 1), "2-3");
	EXPECT(plan(&fixture, "power/energy-pkg/", TASK, 1), UNSUPPORTED, "add -a");
	demolish(&fixture);

	fixture = build("two-sockets", intel);
	EXPECT_CPUS(plan(&fixture, "power/energy-pkg/", "0-7", 1), "0-1");
	EXPECT_CPUS(plan(&fixture, "power/energy-pkg/", "2,4,6", 1), "2");
	at = plan(&fixture, "cas_count_read", "0,2,5,7", 3);
	EXPECT(at, COUNTED, "share its PMU");
	EXPECT_CPUS(&at[2], "0,5");
	demolish(&fixture);
}
END_TEST

START_TEST(a_group_is_split_where_its_members_count_on_different_cpus)
{
	struct fixture fixture = build("two-sockets", intel);
	const struct event *at =
		plan(&fixture, "{power/energy-pkg/,cpu-clock,power/energy-ram/,cycles}", "0-7", 4);

	ck_assert(at[0].group == at[2].group && at[1].group == at[3].group);
	ck_assert_uint_ne(at[0].group, at[1].group);
	EXPECT(&at[1], COUNTED, "count on different CPUs");
	at = plan(&fixture, "{power/energy-pkg/,uncore_imc_0/clockticks/}", "0-7", 2);
	ck_assert_uint_ne(at[0].group, at[1].group);
	demolish(&fixture);
}
END_TEST

START_TEST(a_long_cpumask_is_read_whole)
{
	struct fixture fixture = build("intel", intel);
	char mask[4096] = "0";
	const struct event *at;

	for (int cpu = 2; cpu < 1024; cpu += 2)
		TEXT_APPEND(mask, ",%d", cpu);
	tree_write(fixture.root, "PMU/cstate_core/cpumask", mask);
	tree_write(fixture.root, "CPU/online", "0-1023");
	at = plan(&fixture, "cstate_core/c6-residency/", "0-1023", 1);
	ck_assert(at->cpus.count == 512 && event_serves(at, 1022) && !event_serves(at, 1023));
	ck_assert(strstr(cpu_mask_text(&at->cpus).text, ",..."));
	demolish(&fixture);
}
END_TEST

START_TEST(precision_is_tried_with_a_period_and_only_for_samples)
{
	struct fixture fixture = build("intel", intel);
	const struct event *at = plan(&fixture, "cycles:pp", TASK, 1);

	ck_assert(at->opened && !at->attr.precise_ip);
	fixture.sampling = true;
	at = plan(&fixture, "cycles:pp", TASK, 1);
	ck_assert(at->opened && at->attr.precise_ip == 2 && at->attr.exclude_guest);
	EXPECT(plan(&fixture, "msr/tsc/", TASK, 1), UNSUPPORTED, "cannot sample");
	demolish(&fixture);

	fixture = build("amd", amd);
	fixture.sampling = true;
	at = plan(&fixture, "cycles:P,instructions:pp,cycles:upp", TASK, 3);
	ck_assert(at[0].opened && at[0].attr.precise_ip == 2 && !at[0].attr.exclude_guest);
	ck_assert(at[1].opened && !at[1].attr.precise_ip && at[2].opened && !at[2].attr.precise_ip);
	fixture.drivers.linux_6_1 = true;
	ck_assert(plan(&fixture, "cycles:pp", "0-3", 1)->attr.precise_ip == 2);
	at = plan(&fixture, "cycles:pp", TASK, 1);
	ck_assert(at->opened && !at->attr.precise_ip);
	demolish(&fixture);
}
END_TEST

START_TEST(topdown_events_are_led_by_slots)
{
	static const char *const lists[] = { "{slots,topdown-retiring,topdown-be-bound}",
					     "slots,topdown-retiring,topdown-be-bound",
					     "topdown-retiring,topdown-be-bound" };
	struct fixture fixture = build("intel", intel);
	const struct event *at;

	for (size_t i = 0; i < 2 * ARRAY_LEN(lists); i++) {
		fixture.drivers.unprivileged = i % 2;
		at = plan(&fixture, lists[i / 2], TASK, 3);
		ck_assert(at->is_slots && at[1].group == at->group && at[2].group == at->group);
		ck_assert_int_eq(at[2].info.status, i % 2 ? STATUS_USER_ONLY : STATUS_COUNTED);
	}
	fixture.drivers.unprivileged = false;
	at = plan(&fixture, "{cycles,slots,topdown-retiring}", TASK, 3);
	ck_assert(at[0].group != at[1].group && at[1].group == at[2].group);
	EXPECT(&at[2], COUNTED, "slots has to lead");
	demolish(&fixture);

	fixture = build("intel-hybrid", intel_hybrid);
	at = plan(&fixture, "{slots,topdown-retiring}", "0-7", 4);
	ck_assert(at[3].group == at[0].group && at[2].group != at[0].group && at[2].opened);
	EXPECT(&at[1], COUNTED, "");
	demolish(&fixture);
}
END_TEST

START_TEST(a_group_that_needs_the_watchdogs_counter_is_split)
{
	static const char six[] = "{cycles,instructions,branches,branch-misses,cs,r1,r2}";
	struct fixture fixture = build("amd", amd);
	const struct event *at = plan(&fixture, six, TASK, 7);

	ck_assert_uint_eq(at[6].group, at[0].group);
	fixture.drivers.watchdog = true;
	at = plan(&fixture, six, "0-3", 7);
	ck_assert(at[5].group == at[0].group && at[6].group != at[0].group);
	EXPECT(&at[6], COUNTED, "NMI watchdog");
	at = plan(&fixture, "r1:D,r2:D,r3:D,r4:D,r5:D,r6:D", TASK, 6);
	EXPECT(&at[4], COUNTED, "");
	EXPECT(&at[5], UNSCHEDULED, "pinned");
	tree_write(fixture.root, "proc/sys/kernel/nmi_watchdog", "0");
	EXPECT(plan(&fixture, six, TASK, 7) + 6, COUNTED, "beside the pinned counters");
	demolish(&fixture);
}
END_TEST

START_TEST(big_little_counts_with_and_without_the_extended_type)
{
	struct fixture fixture = build("big-little", big_little);
	const struct event *at = plan(&fixture, "instructions", TASK, 3);

	ck_assert(at[2].attr.type == PERF_TYPE_HARDWARE && at[2].attr.config == EXTENDED(9, 1));
	fixture.drivers.linux_6_1 = true;
	for (int unprivileged = 0; unprivileged < 2; unprivileged++) {
		fixture.drivers.unprivileged = unprivileged;
		at = plan(&fixture, "{cycles,L1-dcache-load-misses}", TASK, 6);
		ck_assert(at[1].opened && at[1].attr.type == 8 && at[1].attr.config == 0x11);
		ck_assert(at[5].opened && at[5].attr.type == 9 && at[5].attr.config == 0x03);
		ck_assert(at[2].group == at[5].group && !at[0].info.core_types);
	}
	fixture.drivers.unprivileged = false;
	EXPECT(plan(&fixture, "branches", "0-5", 3), COUNTED, "only on CPUs 0-3");
	EXPECT(plan(&fixture, "ref-cycles", TASK, 3), UNSUPPORTED, "no such event");
	demolish(&fixture);
}
END_TEST

START_TEST(every_spelling_of_a_core_event_leaves_out_guests)
{
	struct fixture fixture = build("intel", intel);
	const struct event *at = plan(&fixture, "cycles,r3c,cpu/event=0x3c/,msr/tsc/", TASK, 4);

	for (size_t i = 0; i < 4; i++)
		ck_assert(at[i].opened && at[i].attr.exclude_guest == (i < 3));
	demolish(&fixture);
}
END_TEST

START_TEST(a_level_may_fall_and_has_no_rate)
{
	struct fixture fixture = build("intel", intel);
	struct event_info info = plan(&fixture, "msr/cpu_thermal_margin/", "0", 1)->info;
	struct model model = { 0 };

	info.slot_count = 1;
	feed_whole_slot(&model);
	feed_describe(&model, 0, 0, info);
	feed_reading(&model, 1, READING_REFRESH, COUNTS({ 40, 10, 10 }));
	feed_reading(&model, 2, READING_REFRESH, COUNTS({ 35, 20, 20 }));
	ck_assert_uint_eq(model_value(model.events.at, SPAN_REFRESH).number, 35);
	ck_assert(model_rate(&model, model.events.at, 35, SPAN_REFRESH) < 0);
	/* The driver's word for a sensor that has no reading. */
	feed_reading(&model, 3, READING_REFRESH, COUNTS({ UINT64_MAX, 30, 30 }));
	ck_assert(!status_has_value(model_value(model.events.at, SPAN_RUN).status));
	model_free(&model);
	demolish(&fixture);
}
END_TEST

START_TEST(rings_have_the_same_bytes_whatever_the_page)
{
	ck_assert_uint_eq(ring_data_bytes(RING_FULL_BYTES, 4 << 10), 512 << 10);
	ck_assert_uint_eq(ring_data_bytes(RING_FULL_BYTES, 64 << 10), 512 << 10);
	ck_assert_uint_eq(ring_data_bytes(32 << 10, 64 << 10), 64 << 10);
}
END_TEST

SUITE(machines, an_event_that_one_type_of_core_lacks_says_what_it_covers,
      a_count_of_some_cores_is_neither_scaled_nor_set_against_all,
      cores_that_are_offline_get_no_counter, a_shared_pmu_is_read_once_from_any_of_its_cpus,
      a_group_is_split_where_its_members_count_on_different_cpus, a_long_cpumask_is_read_whole,
      precision_is_tried_with_a_period_and_only_for_samples, topdown_events_are_led_by_slots,
      a_group_that_needs_the_watchdogs_counter_is_split,
      big_little_counts_with_and_without_the_extended_type,
      every_spelling_of_a_core_event_leaves_out_guests, a_level_may_fall_and_has_no_rate,
      rings_have_the_same_bytes_whatever_the_page);
