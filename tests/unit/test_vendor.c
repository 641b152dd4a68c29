/*
 * Vendor events under libpfm's forced models, and top-down, on described machines. Each test is a
 * process of its own, so each may force another model.
 */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "kernel/resolve/vendor/topdown.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "model/metric.h"
#include "output/export/export.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

struct scene {
	char *root;
	struct machine *machine;
	event_list events;
	struct error error;
};

static struct scene set_scene(const char *machine, const char *model)
{
	struct scene scene = { .root = tree_plant_machine(machine) };

	setenv("LIBPFM_FORCE_PMU", model, 1);
	scene.machine = machine_new(scene.root);
	return scene;
}

static void end_scene(struct scene *scene)
{
	machine_free(scene->machine);
	VEC_FREE(scene->events);
	tree_fell(scene->root);
}

/* The first of the `count` events that the list gives. */
static const struct event *events_of(struct scene *scene, const char *list, size_t count)
{
	scene->events.len = 0;
	ck_assert_msg(!resolve_events(scene->machine, list, &scene->events, &scene->error),
		      "%s: %s", list, scene->error.cause);
	ck_assert_uint_eq(scene->events.len, count);
	return scene->events.at;
}

#if defined(__x86_64__)
/* The kernel's aliases and the tables of its drivers have the same codes. */
START_TEST(both_spellings_give_the_vendors_codes)
{
	static const struct {
		const char *name;
		uint64_t config, config1;
		uint8_t modes;
	} cases[] = {
		{ "inst_retired.any_p", 0xc0, 0, 0 },
		{ "inst_retired.any_p:u", 0xc0, 0, MODE_USER },
		{ "INST_RETIRED:ANY_P:k", 0xc0, 0, MODE_KERNEL },
		{ "inst_retired:any_p:uk", 0xc0, 0, MODE_USER | MODE_KERNEL },
		{ "skl::INST_RETIRED:ANY_P:u:c=2:i", 0x28000c0, 0, MODE_USER },
		{ "uops_issued.any/cmask=1,inv/u", 0x180010e, 0, MODE_USER },
		{ "cpu/uops_retired.retire_slots,cmask=1/k", 0x10002c2, 0, MODE_KERNEL },
		{ "uops_issued:any:c=1:e", 0x104010e, 0, 0 },
		{ "longest_lat_cache.miss", 0x412e, 0, 0 },
		{ "mem_trans_retired:load_latency:ldlat=3", 0x1cd, 3, 0 },
		{ "offcore_response_0:dmnd_data_rd:any_response", 0x1b7, 0x10001, 0 },
	};
	struct scene scene = set_scene("two-sockets", "skl");

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct event *event = events_of(&scene, cases[i].name, 1);

		ck_assert_str_eq(event->info.name, cases[i].name);
		ck_assert_uint_eq(event->attr.type, PERF_TYPE_RAW);
		ck_assert_uint_eq(event->attr.config, cases[i].config);
		ck_assert_uint_eq(event->attr.config1, cases[i].config1);
		ck_assert_uint_eq(event->info.modes, cases[i].modes);
		ck_assert(!event->attr.exclude_guest && !event->attr.exclusive);
	}
	const struct event *at = events_of(
		&scene, "{inst_retired.any_p:ppe,INST_RETIRED:ANY_P:period=999:precise=1}:u", 2);

	ck_assert(at[0].group && at[0].group == at[1].group && at[1].attr.exclude_kernel);
	ck_assert(at[0].attr.precise_ip == 2 && at[0].attr.exclusive);
	ck_assert(at[1].attr.precise_ip == 1 && at[1].period == 999);
	end_scene(&scene);
}
END_TEST

START_TEST(a_unit_mask_is_not_taken_for_a_modifier)
{
	struct scene scene = set_scene("intel", "hsw");
	const struct event *at = events_of(&scene, "l2_lines_in:I,l2_lines_in.all:I", 2);

	ck_assert(at[0].attr.config == 0x1f1 && !at[0].attr.exclude_idle);
	ck_assert(at[1].attr.config == 0x7f1 && at[1].attr.exclude_idle);
	end_scene(&scene);
}
END_TEST

START_TEST(amds_long_codes_keep_their_high_bits)
{
	struct scene scene = set_scene("amd", "amd64_fam17h_zen2");
	const struct event *at =
		events_of(&scene, "retired_instructions,retired_fused_instructions", 2);

	ck_assert_uint_eq(at[0].attr.config, 0xc0);
	ck_assert_uint_eq(at[1].attr.config, 0x1000000d0);
	end_scene(&scene);
}
END_TEST

START_TEST(a_code_goes_only_to_the_cores_that_it_is_for)
{
	struct scene scene = set_scene("intel-hybrid", "spr");
	const struct event *at = events_of(&scene, "br_inst_retired.all_branches", 1);

	ck_assert(at->attr.type == 4 && at->attr.config == 0xc4);
	ck_assert(event_serves(at, 3) && !event_serves(at, 4));
	at = events_of(&scene, "cpu_atom/br_inst_retired.all_branches/", 1);
	ck_assert_int_eq(at->info.status, STATUS_UNSUPPORTED);
	end_scene(&scene);
}
END_TEST

START_TEST(an_architectural_event_counts_on_every_core)
{
	struct scene scene = set_scene("intel-hybrid", "ix86arch");
	const struct event *at = events_of(&scene, "instruction_retired:u", 3);

	ck_assert(at[0].merged && at[1].attr.type == 10 && at[2].attr.type == 4);
	ck_assert(at[1].attr.config == 0xc0 && at[2].attr.config == 0xc0);
	ck_assert_str_eq(at[1].info.name, "cpu_atom/instruction_retired/u");
	end_scene(&scene);
}
END_TEST

START_TEST(an_uncore_event_never_counts_on_a_core)
{
	struct scene scene = set_scene("amd", "amd64_fam19h_zen3_l3");

	ck_assert_int_eq(events_of(&scene, "unc_l3_requests", 1)->info.status, STATUS_UNSUPPORTED);
	end_scene(&scene);
}
END_TEST

START_TEST(mistakes_get_the_nearest_name)
{
	static const char *const cases[][3] = {
		{ "inst_retird.any_p", "unknown event", "'inst_retired.any_p'?" },
		{ "inst_retired.anyp", "no unit mask or modifier 'anyp'", "'any_p'?" },
		{ "mem_load_retired", "missing unit mask", "evtop list mem_load_retired" },
		{ "hsw::inst_retired", "no model 'hsw'", "it has skl" },
		{ "inst_retired:any_p:cpu=1", "from -C", "" },
		{ "uops_issued.any/cmsk=1/", "no event or term 'cmsk'", "'cmask'?" },
		{ "page_faults", "unknown event", "'page-faults'?" },
		{ "sched:sched_switch:z", "unknown modifier 'z'", "" },
	};
	struct scene scene = set_scene("intel", "skl");

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_int_lt(
			resolve_events(scene.machine, cases[i][0], &scene.events, &scene.error), 0);
		ck_assert_msg(strstr(scene.error.cause, cases[i][1]) &&
				      strstr(scene.error.remedy, cases[i][2]),
			      "%s: %s. %s", cases[i][0], scene.error.cause, scene.error.remedy);
	}
	end_scene(&scene);
}
END_TEST

START_TEST(every_listed_name_resolves_to_itself)
{
	struct scene scene = set_scene("intel", "hsw");
	struct catalog catalog = { 0 };

	vendor_catalog_list(&catalog);
	ck_assert_uint_gt(catalog.entries.len, 300);
	VEC_EACH(entry, catalog.entries)
		ck_assert_str_eq(events_of(&scene, entry->name, 1)->info.canonical, entry->name);
	catalog_free(&catalog);
	end_scene(&scene);
}
END_TEST

#define OF_ARCHITECTURE                                                                            \
	both_spellings_give_the_vendors_codes, a_unit_mask_is_not_taken_for_a_modifier,            \
		amds_long_codes_keep_their_high_bits,                                              \
		a_code_goes_only_to_the_cores_that_it_is_for,                                      \
		an_architectural_event_counts_on_every_core,                                       \
		an_uncore_event_never_counts_on_a_core, mistakes_get_the_nearest_name,             \
		every_listed_name_resolves_to_itself,
#elif defined(__aarch64__)
START_TEST(a_code_goes_only_to_the_cores_that_it_is_for)
{
	struct scene scene = set_scene("big-little", "arm_ac53");
	const struct event *at = events_of(&scene, "L1D_CACHE_REFILL:u", 1);

	ck_assert(at->attr.type == 8 && at->attr.config == 3 && at->attr.exclude_kernel);
	ck_assert(event_serves(at, 3) && !event_serves(at, 4));
	end_scene(&scene);
}
END_TEST

#define OF_ARCHITECTURE a_code_goes_only_to_the_cores_that_it_is_for,
#else
#define OF_ARCHITECTURE
#endif

START_TEST(the_kernels_own_names_come_first)
{
	struct scene scene = set_scene("big-little", "arm_ac53");

	ck_assert(events_of(&scene, "inst_retired:u", 3)->merged);
	end_scene(&scene);
}
END_TEST

/* A run on whole CPUs or on a command, in which the scene's events counted `values`. */
static struct model counted(const struct scene *scene, enum target_kind kind,
			    const uint64_t *values, size_t length)
{
	struct count counts[16];
	struct model model = { 0 };

	ck_assert_uint_eq(scene->events.len, length);
	feed_run(&model, kind, "");
	if (kind == TARGET_SYSTEM)
		feed_cpu(&model, 0, 0, 0);
	else
		feed_whole_slot(&model);
	for (size_t id = 0; id < length; id++) {
		struct event_info info = scene->events.at[id].info;

		info.slot_count = 1;
		feed_describe(&model, id, 0, info);
		counts[id] =
			(struct count){ values[id], 1000, values[id] == UINT64_MAX ? 0 : 1000 };
	}
	feed_reading(&model, 1000, 0, counts, length);
	return model;
}

/* Frees the model. */
static void expect_shares(struct model model, const char *expected)
{
	struct value values[16];
	const struct metric_basis basis = { &model, values, 1000, false };
	char text[512] = "", *export = NULL;
	size_t size;
	FILE *out = open_memstream(&export, &size);
	struct metric metric;

	export_write(&model, out);
	fclose(out);
	for (size_t id = 0; id < model.events.len; id++)
		values[id] = model_value(&model.events.at[id], SPAN_RUN);
	for (size_t id = 0; id < model.events.len; id++) {
		if (!metric_compute(&basis, id, &metric))
			continue;
		TEXT_APPEND(text, "%.1f %s; ", metric.value, metric.unit);
		ck_assert_ptr_nonnull(strstr(export, metric.topdown));
	}
	ck_assert_str_eq(text, expected);
	free(export);
	model_free(&model);
}

static struct scene with_topdown(const char *machine)
{
	struct scene scene = set_scene(machine, "none");

	ck_assert_int_eq(topdown_resolve(scene.machine, &scene.events, &scene.error), 0);
	return scene;
}

START_TEST(slots_lead_the_four_shares)
{
	struct scene scene = with_topdown("intel");
	const struct event *at = scene.events.at;

	ck_assert(at[0].attr.config == 0x400 && at[1].attr.config == 0x8000);
	ck_assert(at[0].group && at[0].group == at[4].group);
	ck_assert(!topdown_needs_whole_cores(scene.machine));
	expect_shares(
		counted(&scene, TARGET_COMMAND, WORDS(1010, 400, 100, 200, 300)),
		"40.0 Retiring; 10.0 Bad Speculation; 20.0 Frontend Bound; 30.0 Backend Bound; ");
	expect_shares(counted(&scene, TARGET_COMMAND, WORDS(1010, 400, 100, UINT64_MAX, 300)), "");
	expect_shares(counted(&scene, TARGET_COMMAND, WORDS(0, 0, 0, 0, 0)), "");
	end_scene(&scene);
}
END_TEST

START_TEST(each_type_of_core_has_its_own_shares)
{
	struct scene scene = with_topdown("intel-hybrid");
	const struct event *at = scene.events.at;

	ck_assert_str_eq(at[4].info.name, "cpu_core/slots/");
	ck_assert(at[0].group == at[3].group && at[3].group != at[4].group &&
		  at[4].group == at[8].group);
	expect_shares(
		counted(&scene, TARGET_COMMAND, WORDS(7, 1, 1, 1, 1000, 400, 100, 200, 300)),
		"70.0 Retiring; 10.0 Bad Speculation; 10.0 Frontend Bound; 10.0 Backend Bound; "
		"40.0 Retiring; 10.0 Bad Speculation; 20.0 Frontend Bound; 30.0 Backend Bound; ");
	end_scene(&scene);
}
END_TEST

/* 500 cycles of a core are 1,000 slots here, and 20 of recovery are 40. */
START_TEST(older_cores_derive_the_shares_for_whole_cores)
{
	struct scene scene = with_topdown("two-sockets");

	ck_assert(topdown_needs_whole_cores(scene.machine));
	expect_shares(
		counted(&scene, TARGET_SYSTEM, WORDS(500, 400, 20, 200, 460)),
		"40.0 Retiring; 10.0 Bad Speculation; 20.0 Frontend Bound; 30.0 Backend Bound; ");
	expect_shares(counted(&scene, TARGET_COMMAND, WORDS(500, 400, 20, 200, 460)), "");
	expect_shares(counted(&scene, TARGET_SYSTEM, WORDS(100, 400, 20, 200, 460)), "");
	scene.events.at[0].info.scale = scene.events.at[2].info.scale = 4;
	expect_shares(
		counted(&scene, TARGET_COMMAND, WORDS(250, 400, 10, 200, 460)),
		"40.0 Retiring; 10.0 Bad Speculation; 20.0 Frontend Bound; 30.0 Backend Bound; ");
	scene.events.at[2] = scene.events.at[--scene.events.len];
	expect_shares(counted(&scene, TARGET_COMMAND, WORDS(250, 400, 400, 200)),
		      "40.0 Retiring; 40.0 Backend or Speculation; 20.0 Frontend Bound; ");
	end_scene(&scene);
}
END_TEST

START_TEST(without_the_events_topdown_says_why)
{
	struct scene scene = set_scene("amd", "none");

	ck_assert_int_eq(topdown_resolve(scene.machine, &scene.events, &scene.error), -ENOTSUP);
	ck_assert_ptr_nonnull(strstr(scene.error.cause, "does not name for the PMU cpu"));
	end_scene(&scene);
}
END_TEST

SUITE(vendor, OF_ARCHITECTURE the_kernels_own_names_come_first, slots_lead_the_four_shares,
      each_type_of_core_has_its_own_shares, older_cores_derive_the_shares_for_whole_cores,
      without_the_events_topdown_says_why);
