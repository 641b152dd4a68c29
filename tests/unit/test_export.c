#include <json.h>

#include "output/export/export.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

struct expectation {
	const char *pointer, *json;
};

#define EXPECT_EXPORT(model, ...) expect_export((model), FEED_LIST(struct expectation, __VA_ARGS__))

/* Frees the model. */
static void expect_export(struct model *model, const struct expectation *expected, size_t length)
{
	struct json_tokener *tokener = json_tokener_new();
	json_object *root, *found;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	export_write(model, out);
	fclose(out);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	root = json_tokener_parse_ex(tokener, text, (int)size);
	ck_assert_ptr_nonnull(root);
	for (size_t i = 0; i < length; i++) {
		ck_assert_msg(json_pointer_get(root, expected[i].pointer, &found) == 0, "no %s",
			      expected[i].pointer);
		ck_assert_str_eq(json_object_to_json_string_ext(found, JSON_C_TO_STRING_PLAIN),
				 expected[i].json);
	}
	json_object_put(root);
	json_tokener_free(tokener);
	free(text);
	model_free(model);
}

START_TEST(events_have_a_value_or_null)
{
	struct model model = { 0 };
	struct event_info removed;

	feed_cpu(&model, 2, 0, 0);
	feed_cpu(&model, 5, 1, 0);
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_event(&model, "cs", STATUS_DENIED);
	feed_reading(&model, 9, 0, COUNTS(EXACTLY(UINT64_MAX - 3), EXACTLY(3), { 0 }, { 0 }));
	removed = model.events.at[0].info;
	removed.removed = true;
	feed_describe(&model, 0, 9, removed);
	feed_end(&model, (struct end_info){ .signal = 9, .reaped = true });
	EXPECT_EXPORT(&model, { "/complete", "true" }, { "/exit_status", "137" },
		      { "/events/0/value", "18446744073709551615" },
		      { "/events/0/removed", "true" }, { "/events/0/per_cpu/1/cpu", "5" },
		      { "/events/0/per_cpu/1/value", "3" }, { "/events/1/value", "null" },
		      { "/events/1/status", "\"denied\"" }, { "/events/1/key", "\"cs#2\"" },
		      { "/causes", "{}" });
}
END_TEST

START_TEST(windows_mark_what_is_incomplete)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "faults", STATUS_COUNTED);
	feed_empty_window(&model, 7, COUNTS(EXACTLY(1)));
	feed_window(&model, "\xff\"", 0, 10, 0, COUNTS(EXACTLY(100)));
	feed_describe(&model, 1, 25, feed_info(&model, "cs"));
	feed_window(&model, "\xff\"", 20, 30, WINDOW_UNFINISHED, COUNTS(EXACTLY(5), EXACTLY(2)));
	EXPECT_EXPORT(&model, { "/complete", "false" }, { "/exit_status", "null" },
		      { "/windows/0/name", "\"\\\\xff\\\"\"" },
		      { "/windows/0/events/faults/total", "100" },
		      { "/windows/0/events/faults/unfinished", "5" },
		      { "/windows/0/events/cs/total", "null" },
		      { "/windows/0/instances/0/values", "{\"faults\":100}" },
		      { "/windows/0/instances/1/partial", "[\"cs\"]" },
		      { "/windows/0/instances/1/unfinished", "true" },
		      { "/empty_window", "{\"wall_ns\":7,\"values\":{\"faults\":1}}" });
}
END_TEST

START_TEST(tasks_come_from_counters_or_else_from_proc)
{
	const struct task_sample scanned = { 4, 5, .comm = "w", .figures = { 1, 2, 4, 8, 16 } };
	struct model model = { 0 };

	feed_tasks(&model, 1, &scanned, 1);
	EXPECT_EXPORT(&model, { "/tasks/0/source", "\"proc\"" },
		      { "/tasks/0/values/context-switches", "6" },
		      { "/tasks/0/values/page-faults", "24" });
	feed_tasks(&model, 1, &scanned, 1);
	feed_thread(&model, 5, "w");
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(3)));
	EXPECT_EXPORT(&model,
		      { "/tasks", "[{\"pid\":5,\"tid\":5,\"comm\":\"w\",\"source\":\"perf\","
				  "\"values\":{\"cs\":3}}]" });
}
END_TEST

START_TEST(the_engines_records_are_exported)
{
	struct record_row row = { .name = "parse", .count = 2, .kind = WINDOW_REGION };
	struct model model = { 0 };

	feed_engine_run(&model);
	feed_event(&model, "faults", STATUS_COUNTED);
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 8, 1, "w", 0, 0 }, { 6, 0 } }, { { 0 }, { 0, 5 } }));
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(6), EXACTLY(5)));
	feed_whole(&model, COUNTS(EXACTLY(60), EXACTLY(50)));
	ck_assert(!feed_row(&model, row, WORDS(COLUMN(ROW_WALL_TIME, 2, 10), 0, 6, 3, 3, 0, 0)));
	ck_assert(!feed_region(&model, RECORD_INSTANCE, "parse", 8, 5,
			       COUNTS(EXACTLY(3), EXACTLY(0))));
	ck_assert(
		!feed_region(&model, RECORD_WINDOW, "parse", 0, 5, COUNTS(EXACTLY(3), EXACTLY(0))));
	row.head.flags = ROW_EMPTY;
	ck_assert(!feed_row(&model, row, WORDS(COLUMN(ROW_WALL_TIME, 2, 80), COLUMN(0, 2, 0))));
	feed_lost(&model, (struct losses){ .foreign_calls = 3 });
	EXPECT_EXPORT(
		&model, { "/events/0/whole_run", "60" }, { "/windows/0/covers", "\"thread\"" },
		{ "/windows/0/events/faults/total", "6" },
		{ "/windows/0/events/faults/p50", "null" }, { "/windows/0/instances/0/tid", "8" },
		{ "/windows/0/instances/0/values", "{\"faults\":3}" },
		{ "/windows/1/covers", "\"target\"" }, { "/empty_window/wall_ns", "80" },
		{ "/empty_windows", "{\"region\":{\"wall_ns\":80,\"values\":{\"faults\":0}}}" },
		{ "/tasks", "[{\"pid\":7,\"tid\":8,\"comm\":\"w\",\"source\":\"bpf\","
			    "\"values\":{\"faults\":6,\"cs\":0},\"exited\":true}]" },
		{ "/tasks_remainder/values", "{\"faults\":0,\"cs\":5}" },
		{ "/lost/foreign_calls", "3" });
}
END_TEST

START_TEST(time_is_exported_where_it_was_measured)
{
	struct model model = feed_engine_model(), untimed = feed_engine_model();

	feed_timing(&model, 0, 10);
	const uint32_t lock = feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "serve");
	const uint32_t flush = feed_site(&model, CAUSE_FUTEX, "flush", "cache.c:40", "main");
	const struct timed_wait stall =
		BLOCKED(lock, 900, 2, BY_TASK("janitor"), .culprit_site = flush);

	feed_thread_time(&model, "worker", 4, PARTS(50, 7, 900, 1), WAITS(stall));
	feed_timed_row(&model, "request", 9, PARTS(5), PARTS(5, 0, 900));
	feed_row_waits(&model, "request", WAITS(stall));
	feed_slow(&model, "request", 101, 40, PARTS(5, 0, 900), WAITS(stall));
	EXPECT_EXPORT(
		&model, { "/time/total_ns", "958" }, { "/time/other_ns", "1" },
		{ "/time/waits/0/state", "\"blocked\"" }, { "/time/waits/0/cause", "\"futex\"" },
		{ "/time/waits/0/max_ns", "450" }, { "/time/waits/0/source", "\"cache.c:15\"" },
		{ "/time/waits/0/by", "\"janitor\"" }, { "/time/waits/0/by_site", "\"flush\"" },
		{ "/time/waits/0/stack/2/function", "\"serve\"" },
		{ "/time/waits/1/cause", "\"unlisted\"" }, { "/time/waits/1/ns", "7" },
		{ "/time/waits/1/count", "null" }, { "/time_by_name/0/threads", "4" },
		{ "/windows/0/time/running_ns", "50" },
		{ "/windows/0/time_each/blocked_ns/p50", "0" },
		{ "/windows/0/slowest/0/tid", "101" }, { "/windows/0/slowest/0/start_ns", "40" },
		{ "/windows/0/slowest/0/wall_ns", "905" },
		{ "/windows/0/slowest/0/time/waits/0/site", "\"lookup\"" });
	feed_window(&untimed, "phase", 0, 10, 0, COUNTS(EXACTLY(1), EXACTLY(1)));
	EXPECT_EXPORT(&untimed, { "/time", "null" }, { "/timing", "null" },
		      { "/windows/0/time", "null" }, { "/windows/0/slowest", "[]" });
}
END_TEST

SUITE(export, time_is_exported_where_it_was_measured, events_have_a_value_or_null,
      windows_mark_what_is_incomplete, tasks_come_from_counters_or_else_from_proc,
      the_engines_records_are_exported);
