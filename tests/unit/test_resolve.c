/* Each test describes a machine as a small tree of files. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "kernel/resolve/machine.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

#define PMU "sys/bus/event_source/devices/"
#define EVENTS "mnt/my trace/events/"

static const struct file server[] = {
	{ PMU "software/type", "1" },
	{ PMU "cpu/type", "4" },
	{ PMU "cpu/format/event", "config:0-7,32-35" },
	{ PMU "cpu/format/umask", "config:8-15" },
	{ PMU "cpu/format/edge", "config:18" },
	{ PMU "cpu/format/ldlat", "config1:0-15" },
	{ PMU "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ PMU "cpu/events/chosen", "event=0x1,umask=?" },
	{ PMU "uncore_imc_0/type", "20" },
	{ PMU "uncore_imc_0/cpumask", "0,8" },
	{ PMU "uncore_imc_0/events/reads", "config=4" },
	{ PMU "uncore_imc_0/events/reads.unit", "MiB" },
	{ PMU "uncore_imc_0/events/reads.scale", "2.5e-1" },
	{ PMU "uncore_imc_0/events/ticks", "config=0" },
	{ PMU "uncore_imc_1/type", "21" },
	{ PMU "uncore_imc_1/cpumask", "0,8" },
	{ PMU "uncore_imc_1/events/reads", "config=4" },
	{ PMU "uncore_imc_free_0/type", "22" },
	{ PMU "uncore_imc_free_0/events/ticks", "config=0" },
	{ "proc/mounts", "none /mnt/my\\040trace tracefs rw 0 0" },
	{ EVENTS "sched/enable", "0" },
	{ EVENTS "sched/sched_stat_runtime/id", "301" },
	{ EVENTS "sched/sched_switch/id", "300" },
	{ EVENTS "sched/sched_switch/format",
	  "name: sched_switch\nID: 300\nformat:\n"
	  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	  "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;\n\n"
	  "print fmt: \"%s\", unheard_of(REC->prev_comm" },
	{ EVENTS "probe/enable", "0" },
	{ EVENTS "probe/up/id", "900" },
	{ 0 },
};

static const struct file hybrid[] = {
	{ PMU "cpu_atom/type", "10" },
	{ PMU "cpu_atom/cpus", "4-7" },
	{ PMU "cpu_core/type", "4" },
	{ PMU "cpu_core/cpus", "0-3" },
	{ "proc/filesystems", "nodev\ttracefs" },
	{ 0 },
};

static const struct file big_little[] = {
	{ PMU "armv8_cortex_a53/type", "8" },
	{ PMU "armv8_cortex_a53/cpus", "0-3" },
	{ PMU "armv8_cortex_a53/events/br_pred", "config=0x12" },
	{ PMU "armv8_cortex_a72/type", "9" },
	{ PMU "armv8_cortex_a72/cpus", "4-5" },
	{ PMU "armv8_cortex_a72/events/br_pred", "config=0x12" },
	{ "proc/filesystems", "nodev\tsysfs" },
	{ 0 },
};

struct fixture {
	char *root;
	struct machine *machine;
	event_list events;
	struct error error;
};

static struct fixture build(const struct file *files)
{
	struct fixture fixture = { .root = tree_plant(files) };

	fixture.machine = machine_new(fixture.root);
	return fixture;
}

static void demolish(struct fixture *fixture)
{
	machine_free(fixture->machine);
	VEC_FREE(fixture->events);
	tree_fell(fixture->root);
}

/* The first of the `count` events that the list appends. */
static const struct event *resolve(struct fixture *fixture, const char *list, size_t count)
{
	const size_t before = fixture->events.len;
	const int code = resolve_events(fixture->machine, list, &fixture->events, &fixture->error);

	ck_assert_msg(!code, "%s: %s", list, fixture->error.cause);
	ck_assert_uint_eq(fixture->events.len - before, count);
	return &fixture->events.at[before];
}

static void expect(const struct event *event, const char *name, uint32_t type, uint64_t config)
{
	ck_assert_str_eq(event->info.name, name);
	ck_assert_uint_eq(event->attr.type, type);
	ck_assert_uint_eq(event->attr.config, config);
}

START_TEST(software_events_need_neither_sysfs_nor_tracefs)
{
	struct fixture fixture = build(server);
	const struct event *at = resolve(&fixture, "{cs,faults:k}:u,user_time", 3);

	expect(&at[0], "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	ck_assert_str_eq(at[0].info.canonical, "context-switches");
	ck_assert(at[0].attr.exclude_kernel && !at[0].attr.exclude_user);
	ck_assert_uint_eq(at[1].info.modes, MODE_USER | MODE_KERNEL);
	ck_assert(at[0].group && at[0].group == at[1].group && !at[2].group);
	ck_assert(at[2].info.source == SOURCE_TOOL && at[2].attr.config == TOOL_USER_TIME);
	at = resolve(&fixture, "{task-clock}", 1);
	ck_assert(at->info.nanoseconds && at->group > at[-2].group && at->item > at[-1].item);
	ck_assert(!fixture.machine->tracefs.tried && !fixture.machine->pmus_scanned);
	demolish(&fixture);
}
END_TEST

START_TEST(encodes_hardware_events_and_terms)
{
	struct fixture fixture = build(server);
	const struct event *at =
		resolve(&fixture, "cycles:ppDeIG,LLC-store-misses,r1a8:P,mem:64:x", 4);

	expect(&at[0], "cycles:ppDeIG", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	ck_assert(at->attr.precise_ip == 2 && at->attr.pinned && at->attr.exclusive);
	ck_assert(at->attr.exclude_idle && at->attr.exclude_host && !at->attr.exclude_guest);
	expect(&at[1], "LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102);
	expect(&at[2], "r1a8:P", PERF_TYPE_RAW, 0x1a8);
	ck_assert(at[3].attr.bp_addr == 64 && at[3].attr.bp_len == sizeof(long));
	expect(resolve(&fixture, "cpu/event=0x3c1,edge,name=x/u", 1), "x", 4, 0x3000400c1);
	expect(resolve(&fixture, "cpu/chosen,umask=2/", 1), "cpu/chosen,umask=2/", 4, 0x201);
	ck_assert_uint_eq(resolve(&fixture, "cpu/ldlat=30,mem-loads/", 1)->attr.config1, 30);
	ck_assert_uint_eq(resolve(&fixture, "cpu/r1a8,config2=7/", 1)->attr.config2, 7);
	ck_assert_str_eq(resolve(&fixture, "mem-loads:u", 1)->info.canonical, "cpu/mem-loads/");
	ck_assert(event_is(resolve(&fixture, "software/config=2/", 1), PERF_COUNT_SW_PAGE_FAULTS));
	demolish(&fixture);
}
END_TEST

START_TEST(adds_up_numbered_uncore_units)
{
	static const char *const spellings[] = { "uncore_imc/reads/", "imc/reads/", "imc_*/reads/",
						 "reads" };
	struct fixture fixture = build(server);

	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		const struct event *at = resolve(&fixture, spellings[i], 3);

		ck_assert(at->merged && at->cpu_only && at->info.scale == 0.25);
		ck_assert_str_eq(at->info.name, spellings[i]);
		ck_assert_str_eq(at->info.unit, "MiB");
		expect(&at[2], "uncore_imc_1/reads/", 21, 4);
		ck_assert_str_eq(cpu_mask_text(&at[2].cpus).text, "0,8");
		ck_assert_uint_eq(at[2].info.parent, 3 * i);
	}
	ck_assert(!resolve(&fixture, "uncore_imc_1/reads/", 1)->merged);
	demolish(&fixture);
}
END_TEST

START_TEST(splits_events_and_groups_by_type_of_core)
{
	struct fixture fixture = build(hybrid);
	const struct event *at = resolve(&fixture, "{cycles,instructions:u,cs}", 7);

	ck_assert(at[0].merged && at[3].merged && !at[6].merged);
	expect(&at[1], "cpu_atom/cycles/", PERF_TYPE_HARDWARE, 10ULL << 32);
	expect(&at[5], "cpu_core/instructions/u", PERF_TYPE_HARDWARE, 4ULL << 32 | 1);
	ck_assert(at[5].info.role == ROLE_PART && at[5].info.parent == 3 &&
		  at[5].attr.exclude_kernel);
	ck_assert_str_eq(cpu_mask_text(&at[5].cpus).text, "0-3");
	ck_assert(at[1].group == at[4].group && at[2].group == at[5].group);
	ck_assert(at[1].group != at[2].group && at[6].group > at[2].group);
	expect(resolve(&fixture, "r3c", 3) + 1, "cpu_atom/r3c/", 10, 0x3c);
	expect(resolve(&fixture, "cpu_atom/cycles/", 1), "cpu_atom/cycles/", 0, 10ULL << 32);
	demolish(&fixture);

	fixture = build(big_little);
	expect(resolve(&fixture, "branches", 3) + 2, "armv8_cortex_a72/branches/", 0,
	       9ULL << 32 | 4);
	expect(resolve(&fixture, "br_pred", 3) + 1, "armv8_cortex_a53/br_pred/", 8, 0x12);
	demolish(&fixture);
}
END_TEST

START_TEST(finds_tracepoints_wherever_tracefs_is)
{
	struct fixture fixture = build(server);
	const struct event *at = resolve(&fixture, "s*:sched_*:k", 2);
	struct tracepoint_format format;

	expect(&at[0], "sched:sched_stat_runtime:k", PERF_TYPE_TRACEPOINT, 301);
	ck_assert(at[0].info.nanoseconds && !at[1].info.nanoseconds && at[0].item == at[1].item);
	ck_assert_str_eq(at[1].info.canonical, "sched:sched_switch");
	at = resolve(&fixture, "probe:up", 1);
	ck_assert(at->attr.config == 900 && !at->attr.exclude_kernel);
	ck_assert_int_eq(resolve_tracepoint_format(fixture.machine, "sched:sched_switch", &format,
						   &fixture.error),
			 0);
	ck_assert(format.id == 300 && format.fields.len == 2 && format.fields.at[0].common);
	ck_assert_str_eq(format.fields.at[1].name, "prev_comm");
	ck_assert_uint_eq(format.fields.at[1].size, 16);
	VEC_FREE(format.fields);
	demolish(&fixture);
}
END_TEST

START_TEST(says_why_tracepoints_are_out_of_reach)
{
	struct fixture unmounted = build(hybrid), absent = build(big_little);
	const struct event *denied = resolve(&unmounted, "sched:*", 1);
	struct catalog catalog;

	ck_assert_uint_eq(denied->info.status, STATUS_DENIED);
	ck_assert_ptr_nonnull(strstr(denied->info.note, "not mounted"));
	ck_assert_uint_eq(resolve(&absent, "sched:sched_switch", 1)->info.status,
			  STATUS_UNSUPPORTED);
	resolve_catalog(absent.machine, &catalog);
	ck_assert_str_eq(catalog.tracepoints.cause, "this kernel has no tracefs");
	catalog_free(&catalog);
	demolish(&unmounted);
	demolish(&absent);
}
END_TEST

START_TEST(refuses_with_the_nearest_spelling)
{
	static const struct {
		const char *list, *said;
		int code;
	} cases[] = {
		{ "cs,page-fualts:u", "'page-faults'", ENOENT },
		{ "sched_switch", "'sched:sched_switch'", ENOENT },
		{ "sched:sched_swich", "'sched:sched_switch'", ENOENT },
		{ "sched:switch", "'sched:sched_switch'", ENOENT },
		{ "irq:sched_switch", "'sched:sched_switch'", ENOENT },
		{ "shced:*", "'sched:*'", ENOENT },
		{ "cpo/event=1/", "'cpu'", ENOENT },
		{ "cpu/umsak=1/", "'umask'", ENOENT },
		{ "cpu/mem-laods/", "'mem-loads'", ENOENT },
		{ "reads:K", "'k'", EINVAL },
		{ "cs:U", "'u'", EINVAL },
		{ "cs:kernel", "'k'", EINVAL },
		{ "cs/nmae=x/", "'name'", EINVAL },
		{ "cpu/umask=256/", "0xff", EINVAL },
		{ "cpu/umask=lots/", "needs a number", EINVAL },
		{ "cpu/chosen/", "'umask'", EINVAL },
		{ "ticks", "cannot be added", EINVAL },
	};
	struct fixture fixture = build(server);
	struct error *error = &fixture.error;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const int code =
			resolve_events(fixture.machine, cases[i].list, &fixture.events, error);

		ck_assert_msg(code == -cases[i].code && !fixture.events.len, "%s", cases[i].list);
		ck_assert_msg(strstr(error->cause, cases[i].said) ||
				      strstr(error->remedy, cases[i].said),
			      "%s: %s. %s", cases[i].list, error->cause, error->remedy);
	}
	demolish(&fixture);
}
END_TEST

START_TEST(every_name_in_the_catalog_resolves)
{
	struct fixture fixture = build(server);
	struct catalog catalog;

	resolve_catalog(fixture.machine, &catalog);
	ck_assert_str_eq(catalog.entries.at[catalog.entries.len - 1].name, "sched:sched_switch");
	VEC_EACH(entry, catalog.entries)
		if (!text_equal(entry->name, "cpu/chosen/"))
			ck_assert_uint_eq(resolve(&fixture, entry->name, 1)->info.kind,
					  entry->kind);
	catalog_free(&catalog);
	demolish(&fixture);
}
END_TEST

SUITE(resolve, software_events_need_neither_sysfs_nor_tracefs, encodes_hardware_events_and_terms,
      adds_up_numbered_uncore_units, splits_events_and_groups_by_type_of_core,
      finds_tracepoints_wherever_tracefs_is, says_why_tracepoints_are_out_of_reach,
      refuses_with_the_nearest_spelling, every_name_in_the_catalog_resolves);
