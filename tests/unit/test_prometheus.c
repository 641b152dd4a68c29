#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "output/prometheus/prometheus.h"
#include "output/prometheus/window_series.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

struct scene {
	struct model model;
	struct prometheus *prometheus;
	buffer text;
};

static struct scene scene_of_command(void)
{
	struct scene scene = { .prometheus = prometheus_new(ROWS_TOTAL) };

	feed_run(&scene.model, TARGET_COMMAND, "server --password x");
	feed_whole_slot(&scene.model);
	return scene;
}

static void update(struct scene *scene)
{
	scene->text.len = 0;
	prometheus_write(scene->prometheus, &scene->text, &scene->model,
			 &(struct prometheus_run){ .name = "r", .version = "1" });
	*VEC_PUSH(scene->text) = '\0';
}

static void read_and_update(struct scene *scene, const struct count *counts, size_t length)
{
	feed_reading(&scene->model, scene->model.spans[SPAN_RUN].to_ns + 1000, READING_INTERVAL,
		     counts, length);
	update(scene);
}

/* `labels` follow that of the run, and have ' for ". A NULL value expects no such sample. */
static void expect(const struct scene *scene, const char *name, const char *labels,
		   const char *value)
{
	char start[512];

	TEXT_FORMAT(start, "\nevtop_%s{run='r',%s} ", name, labels);
	for (char *quote; (quote = strchr(start, '\''));)
		*quote = '"';
	const char *found = strstr(scene->text.at, start);

	ck_assert_msg(!found == !value, "%s is %s", start, found ? "there" : "missing");
	if (!found || !value)
		return;
	found += strlen(start);
	ck_assert_msg(!strstr(found, start), "%s is there twice", start);
	TEXT_FORMAT(start, "%.*s", (int)strcspn(found, "\n"), found);
	ck_assert_str_eq(start, value);
}

static void scene_free(struct scene *scene)
{
	prometheus_free(scene->prometheus);
	model_free(&scene->model);
	VEC_FREE(scene->text);
}

static void feed_with_unit(struct model *model, const char *name, const char *unit, double scale,
			   bool level)
{
	struct event_info info = feed_info(model, name);

	TEXT_COPY(info.unit, unit);
	info.scale = scale;
	info.level = level;
	feed_describe(model, model->events.len, 0, info);
}

START_TEST(counts_are_in_base_units_and_a_level_may_fall)
{
	struct scene scene = scene_of_command();

	feed_with_unit(&scene.model, "energy", "Joules", 0.25, false);
	feed_with_unit(&scene.model, "reads", "MiB", 64.0 / (1 << 20), false);
	feed_with_unit(&scene.model, "heat", "C", 1, true);
	feed_with_unit(&scene.model, "odd", "flits", 2, false);
	read_and_update(&scene, COUNTS(EXACTLY(1), EXACTLY(1), EXACTLY(70), EXACTLY(1)));
	read_and_update(&scene, COUNTS(EXACTLY(10), EXACTLY(3), EXACTLY(55), EXACTLY(4)));
	expect(&scene, "event_joules_total", "event='energy'", "2.5");
	expect(&scene, "event_bytes_total", "event='reads'", "192");
	expect(&scene, "event_level", "event='heat',unit='C'", "55");
	expect(&scene, "events_total", "event='odd',unit='flits'", "8");
	ck_assert_ptr_null(strstr(scene.text.at, "password"));
	scene_free(&scene);
}
END_TEST

START_TEST(a_multiplexed_event_adds_up_the_estimates_of_its_steps)
{
	struct scene scene = scene_of_command();

	feed_event(&scene.model, "cycles", STATUS_COUNTED);
	read_and_update(&scene, COUNTS({ 0, 1000, 0 }));
	expect(&scene, "events_total", "event='cycles'", NULL);
	read_and_update(&scene, COUNTS({ 100, 2000, 200 }));
	expect(&scene, "events_total", "event='cycles'", "1000");
	/* Over the whole run, the estimate would now fall to 275. */
	read_and_update(&scene, COUNTS({ 110, 3000, 1200 }));
	expect(&scene, "events_total", "event='cycles'", "1010");
	read_and_update(&scene, COUNTS({ 110, 4000, 1200 }));
	read_and_update(&scene, COUNTS({ 120, 5000, 1700 }));
	expect(&scene, "events_total", "event='cycles'", "1050");
	expect(&scene, "event_status", "event='cycles',status='scaled'", "1");
	expect(&scene, "event_scheduled_seconds_total", "event='cycles'", "0.000001700");
	scene_free(&scene);
}
END_TEST

START_TEST(an_event_with_no_number_has_only_a_status_and_namesakes_stay_apart)
{
	struct scene scene = scene_of_command();
	struct event_info info = feed_info(&scene.model, "cycles");

	info.status = STATUS_DENIED;
	TEXT_COPY(info.note, "not allowed");
	feed_describe(&scene.model, 0, 0, info);
	feed_event(&scene.model, "cs", STATUS_COUNTED);
	feed_event(&scene.model, "cs", STATUS_COUNTED);
	info = feed_info(&scene.model, "cs");
	TEXT_COPY(info.cgroup, "web");
	feed_describe(&scene.model, 3, 0, info);
	read_and_update(&scene, COUNTS({ 0 }, EXACTLY(1), EXACTLY(2), EXACTLY(3)));
	expect(&scene, "events_total", "event='cycles'", NULL);
	expect(&scene, "event_status", "event='cycles',status='denied',reason='not allowed'", "1");
	expect(&scene, "events_total", "event='cs'", "1");
	expect(&scene, "events_total", "event='cs#2'", "2");
	expect(&scene, "events_total", "event='cs',cgroup='web'", "3");
	scene_free(&scene);
}
END_TEST

static void check_places(bool by_core)
{
	struct scene scene = { .prometheus =
				       prometheus_new(by_core ? ROWS_PER_CORE : ROWS_PER_CPU) };

	feed_run(&scene.model, TARGET_SYSTEM, "");
	feed_cpu(&scene.model, 0, 0, 0);
	feed_cpu(&scene.model, 1, 0, 0);
	feed_event(&scene.model, "cs", STATUS_COUNTED);
	read_and_update(&scene, COUNTS(EXACTLY(3), EXACTLY(4)));
	expect(&scene, "events_total", "cpu='1',event='cs'", by_core ? NULL : "4");
	expect(&scene, "events_total", "core='S0-D0-C0',event='cs'", by_core ? "7" : NULL);
	scene_free(&scene);
}

START_TEST(rows_by_place_become_a_label)
{
	check_places(false);
	check_places(true);
}
END_TEST

static void feed_length(struct model *model, const char *name, uint64_t ns)
{
	feed_window(model, name, 0, ns, 0, NULL, 0);
}

static void check_buckets(bool compact)
{
	struct scene scene = scene_of_command();
	char labels[128];

	if (compact)
		model_make_compact(&scene.model);
	for (unsigned bits = 10; bits <= 36; bits++) {
		feed_length(&scene.model, "w", (UINT64_C(1) << bits) - 1);
		feed_length(&scene.model, "w", UINT64_C(1) << bits);
	}
	read_and_update(&scene, NULL, 0);
	for (unsigned bits = 10; bits <= 36; bits++) {
		TEXT_FORMAT(labels, "kind='control',window='w',le='%s'",
			    number_fixed((UINT64_C(1) << bits) - 1, 9).text);
		expect(&scene, "window_duration_seconds_bucket", labels,
		       number_plain(2 * (bits - 10) + 1).text);
	}
	expect(&scene, "window_duration_seconds_bucket", "kind='control',window='w',le='+Inf'",
	       "54");
	scene_free(&scene);
}

START_TEST(every_bucket_is_exact_on_both_sides_of_its_bound)
{
	check_buckets(false);
	check_buckets(true);
}
END_TEST

START_TEST(a_name_keeps_its_series_and_later_ones_are_folded)
{
	struct scene scene = scene_of_command();

	for (unsigned number = 0; number < WINDOW_SERIES_NAMES_MAX; number++)
		feed_length(&scene.model, number_plain(number).text, 10);
	read_and_update(&scene, NULL, 0);
	for (unsigned i = 0; i < 5; i++)
		feed_length(&scene.model, i % 2 ? "late" : "later", 10);
	read_and_update(&scene, NULL, 0);
	expect(&scene, "window_duration_seconds_count", "kind='control',window='127'", "1");
	expect(&scene, "window_duration_seconds_count", "kind='control',window='late'", NULL);
	expect(&scene, "window_duration_seconds_count", "kind='control',window='(other names)'",
	       "5");
	scene_free(&scene);
}
END_TEST

START_TEST(labels_are_escaped_and_names_that_then_read_alike_are_one_series)
{
	struct scene scene = scene_of_command();

	feed_length(&scene.model, "a\"b\nc\xc3\xa9", 10);
	feed_length(&scene.model, "\xff", 10);
	feed_length(&scene.model, "\\xff", 10);
	read_and_update(&scene, NULL, 0);
	expect(&scene, "window_duration_seconds_count",
	       "kind='control',window='a\\\"b\\\\x0ac\xc3\xa9'", "1");
	expect(&scene, "window_duration_seconds_count", "kind='control',window='\\\\xff'", "2");
	scene_free(&scene);
}
END_TEST

static void check_missed_wait(bool compact)
{
	static const char labels[] = "state='blocked',cause='futex'";
	struct scene scene = scene_of_command();

	if (compact)
		model_make_compact(&scene.model);
	feed_timing(&scene.model, 0, 0);
	const uint32_t site = feed_site(&scene.model, CAUSE_FUTEX, "lock", "a.c:1", "main");

	feed_thread_time(&scene.model, "a", 1, PARTS(0, 0, 500),
			 WAITS(BLOCKED(site, 500, 1, .culprit_kind = CULPRIT_NOT_YET)));
	read_and_update(&scene, NULL, 0);
	feed_thread_time(&scene.model, "a", 0, PARTS(0, 0, 100), NO_WAITS);
	read_and_update(&scene, NULL, 0);
	expect(&scene, "thread_wait_seconds_total", labels, "0.000000500");
	feed_thread_time(&scene.model, "a", 0, PARTS(0),
			 WAITS(BLOCKED(site, 600, 1, BY_TASK("b"))));
	read_and_update(&scene, NULL, 0);
	expect(&scene, "thread_wait_seconds_total", labels, "0.000000600");
	expect(&scene, "thread_seconds_total", "state='blocked'", "0.000000600");
	scene_free(&scene);
}

START_TEST(a_wait_that_is_missed_for_a_moment_does_not_lower_its_counter)
{
	check_missed_wait(false);
	check_missed_wait(true);
}
END_TEST

START_TEST(a_reason_holds_no_figure_that_grows)
{
	struct scene scene = scene_of_command();
	const struct record_timing record = {
		{ .type = RECORD_TIMING, TIMING_PARTS_ONLY },
		"Linux 5.10 is old. It misses 15.10 s and 950 ns too"
	};

	ck_assert_int_eq(feed_try(&scene.model, &record, sizeof(record), NULL, 0), 0);
	read_and_update(&scene, NULL, 0);
	expect(&scene, "time_status",
	       "status='states-only',reason='Linux 5.10 is old. It misses some time and some time too'",
	       "1");
	scene_free(&scene);
}
END_TEST

START_TEST(a_compact_model_stops_growing_and_keeps_every_total)
{
	enum {
		NAMES = 2000
	};
	struct scene scene = scene_of_command();

	model_make_compact(&scene.model);
	feed_timing(&scene.model, 0, 0);
	for (unsigned number = 0; number < NAMES; number++) {
		struct timed_wait wait = RUNNABLE(CAUSE_PREEMPTED, 1, 1, BY_TASK(""));

		TEXT_FORMAT(wait.key.culprit, "%u", number);
		feed_thread_time(&scene.model, wait.key.culprit, 1, PARTS(0, 1), &wait, 1);
		feed_length(&scene.model, wait.key.culprit, 10);
	}
	ck_assert_uint_eq(scene.model.time.waits, TIME_NAMES_COMPACT + 1);
	ck_assert_uint_eq(scene.model.windows.rows.len, WINDOW_ROWS_COMPACT + 1);
	read_and_update(&scene, NULL, 0);
	expect(&scene, "thread_wait_seconds_total", "state='runnable',cause='preempted'",
	       "0.000002000");
	expect(&scene, "window_duration_seconds_count", "kind='control',window='(other names)'",
	       number_plain(NAMES - WINDOW_ROWS_COMPACT).text);
	scene_free(&scene);
}
END_TEST

SUITE(prometheus, counts_are_in_base_units_and_a_level_may_fall,
      a_multiplexed_event_adds_up_the_estimates_of_its_steps,
      an_event_with_no_number_has_only_a_status_and_namesakes_stay_apart,
      rows_by_place_become_a_label, every_bucket_is_exact_on_both_sides_of_its_bound,
      a_name_keeps_its_series_and_later_ones_are_folded,
      labels_are_escaped_and_names_that_then_read_alike_are_one_series,
      a_wait_that_is_missed_for_a_moment_does_not_lower_its_counter,
      a_reason_holds_no_figure_that_grows, a_compact_model_stops_growing_and_keeps_every_total);
