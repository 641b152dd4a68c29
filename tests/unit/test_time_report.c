/* What the formats of a report make of time and of the slowest instances. */
#include <errno.h>
#include <json.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "recording/limits.h"
#include "recording/writer.h"
#include "report/report.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

#define IN(name) ((struct selection){ .window = (name), .to_ns = UINT64_MAX })
#define LOCKED(ns, count, longest, start)                                                          \
	{                                                                                          \
		{ LOCK, .part = PART_BLOCKED, BY_TASK("janitor") }, (ns), (count), (longest),      \
			(start)                                                                    \
	}

enum {
	LOCK = 1, /* a site, whose stack is also the first */
	HOT = 2,  /* a second stack */
};

/* All that the model is fed is recorded. */
struct run {
	struct model model;
	int fd;
	struct writer *writer;
	char *text; /* the latest report, or its error */
};

static struct run run_new(uint16_t timing_flags, size_t slowest)
{
	struct run run = { .fd = memfd_create("run", MFD_CLOEXEC) };

	feed_record_to(run.writer = writer_new(run.fd));
	feed_engine_run(&run.model);
	feed_timing(&run.model, timing_flags, slowest);
	feed_site(&run.model, CAUSE_FUTEX, "lookup", "cache.c:15", "main");
	feed_site(&run.model, CAUSE_OTHER, "hot", "", "main");
	feed_reading(&run.model, 1, 0, NULL, 0);
	return run;
}

static void run_free(struct run *run)
{
	feed_record_to(NULL);
	writer_free(run->writer);
	close(run->fd);
	model_free(&run->model);
	free(run->text);
}

static int report(struct run *run, const char *format, enum report_weight weight,
		  struct selection selection)
{
	struct report_request request = { "run", report_format_at(0), selection, .weight = weight };
	struct reader *reader = NULL;
	struct model model = { 0 };
	struct error error;
	char path[32];
	size_t size;
	int code;

	for (size_t i = 0; !text_equal(request.format->name, format); i++)
		request.format = report_format_at(i);
	free(run->text);
	request.out = open_memstream(&run->text, &size);
	writer_flush(run->writer);
	TEXT_FORMAT(path, "/proc/self/fd/%d", run->fd);
	if ((code = report_check(&request, &error)) ||
	    (code = reader_open(&reader, path, &error)) ||
	    (code = report_run(&request, reader, &model, &error)))
		fputs(error.cause, request.out);
	fclose(request.out);
	reader_free(reader);
	model_free(&model);
	return code;
}

static void expect_part(const struct run *run, const char *part)
{
	ck_assert_msg(strstr(run->text, part), "no '%s' in: %.2000s", part, run->text);
}

static void expect_folded(struct run *run, enum report_weight weight, struct selection selection,
			  const char *expected)
{
	ck_assert_int_eq(report(run, "folded", weight, selection), 0);
	ck_assert_str_eq(run->text, expected);
}

#define FEED(run, layout, ...)                                                                     \
	ck_assert_int_eq(feed_try(&(run)->model, &(struct layout){ __VA_ARGS__ },                  \
				  sizeof(struct layout), NULL, 0),                                 \
			 0)

static void sample_event(struct run *run, const char *event)
{
	struct record_sampling record = { { .type = RECORD_SAMPLING }, .frequency = 99 };

	TEXT_COPY(record.event, event);
	ck_assert_int_eq(feed_try(&run->model, &record, sizeof(record), NULL, 0), 0);
}

static void sample(struct run *run, uint32_t stack, uint32_t scope, uint64_t period)
{
	FEED(run, record_sample, { .type = RECORD_SAMPLE }, period, .scope = scope,
	     .comm = "worker", .stack = stack);
}

START_TEST(a_flame_graph_of_wall_time_adds_up)
{
	struct run run = run_new(0, 0);

	sample_event(&run, "cpu_core/cycles/");
	sample(&run, HOT, 0, 20);
	sample(&run, LOCK, 0, 10);
	feed_thread_time(&run.model, "worker", 1, PARTS(100, 7, 500, 3),
			 WAITS(LOCKED(300, 1, 0, 0), BLOCKED(LOCK, 150, 1, BY_TASK("other")),
			       RUNNABLE(CAUSE_WOKEN, 7, 1, BY_TASK("a"))));
	feed_thread_time(&run.model, "a;b\n", 1, PARTS(9), NO_WAITS);
#define WAITING                                                                                    \
	"worker;[runnable: woken] 7\nworker;main;lookup;schedule_[k];[blocked: futex] 450\nworker;[blocked: unlisted] 50\n"
	expect_folded(&run, WEIGHT_OFF_CPU, SELECT_ALL, WAITING);
	expect_folded(&run, WEIGHT_WALL, SELECT_ALL,
		      WAITING "worker;[other] 3\n"
			      "worker;main;hot;schedule_[k];[running] 66\n"
			      "worker;main;lookup;schedule_[k];[running] 34\n"
			      "a\\x3bb\\x0a;[running] 9\n");
	run_free(&run);
}
END_TEST

START_TEST(samples_of_another_event_do_not_share_out_time)
{
	struct run run = run_new(TIMING_PARTS_ONLY, 0);

	sample_event(&run, "stalled-cycles-backend");
	sample(&run, HOT, 0, 1);
	feed_thread_time(&run.model, "worker", 1, PARTS(1, 2, 4), NO_WAITS);
	expect_folded(&run, WEIGHT_WALL, SELECT_ALL,
		      "worker;[runnable] 2\nworker;[blocked] 4\nworker;[running] 1\n");
	run_free(&run);
}
END_TEST

START_TEST(a_window_has_its_own_time_and_samples_or_a_reason)
{
	struct run run = run_new(0, 0);

	sample_event(&run, "cpu-clock");
	FEED(&run, record_scope, { .type = RECORD_SCOPE }, 0, WINDOW_REGION, "request");
	FEED(&run, record_scope, { .type = RECORD_SCOPE }, 1, WINDOW_REGION, "request");
	FEED(&run, record_scope, { .type = RECORD_SCOPE }, 0, WINDOW_REGION, "untimed");
	sample(&run, LOCK, 0, 1000);
	sample(&run, LOCK, 1, 1);
	sample(&run, HOT, 2, 3);
	feed_thread_time(&run.model, "worker", 1, PARTS(9000, 9000), NO_WAITS);
	feed_timed_row(&run.model, "request", 3, PARTS(10), PARTS(10, 0, 60));
	feed_row_waits(&run.model, "request", WAITS(LOCKED(60, 1, 0, 0)));
	expect_folded(&run, WEIGHT_WALL, IN("request"),
		      "request;main;lookup;schedule_[k];[blocked: futex] 60\n"
		      "request;main;lookup;schedule_[k];[running] 10\n"
		      "request;main;hot;schedule_[k];[running] 30\n");
	feed_timed_window(&run.model, "request", 0, 0, PARTS(5), NO_WAITS);
	ck_assert_int_eq(report(&run, "folded", WEIGHT_WALL, IN("request")), 0);
	expect_part(
		&run,
		"request (region);main;hot;schedule_[k];[running] 30\nrequest (control);[running] 5\n");
	ck_assert_int_eq(report(&run, "folded", WEIGHT_WALL, IN("untimed")), -ENODATA);
	expect_part(&run, "where the time of 'untimed' went");
	run_free(&run);
}
END_TEST

static void instance(struct run *run, enum window_kind kind, const char *name, uint16_t flags,
		     uint64_t start_ns, uint64_t end_ns)
{
	struct record_window record = {
		{ 0, RECORD_INSTANCE, flags, end_ns }, "", start_ns, 100, 7, .kind = kind
	};

	TEXT_COPY(record.name, name);
	ck_assert_int_eq(feed_try(&run->model, &record, sizeof(record), NULL, 0), 0);
}

static const char *member(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

/* Each slice is "phase name start length rank", in microseconds. */
static void expect_slices(struct run *run, const char *expected)
{
	char text[2048] = "";

	ck_assert_int_eq(report(run, "trace", WEIGHT_SAMPLES, SELECT_ALL), 0);
	json_object *root = json_tokener_parse(run->text),
		    *events = json_object_object_get(root, "traceEvents");

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);

		if (*member(event, "cat"))
			TEXT_APPEND(text, "%s %s %s %s #%s\n", member(event, "ph"),
				    member(event, "name"), member(event, "ts"),
				    member(event, "dur"),
				    member(json_object_object_get(event, "args"), "(slowest)"));
	}
	json_object_put(root);
	ck_assert_str_eq(text, expected);
}

START_TEST(the_slowest_are_slices_once_with_their_waits_inside)
{
	struct run run = run_new(0, 2);

	feed_slow(&run.model, "request", 7, 50, PARTS(10), NO_WAITS); /* is displaced */
	instance(&run, WINDOW_REGION, "request", 0, 100, 200);
	feed_slow(&run.model, "request", 7, 100, PARTS(40, 0, 60), WAITS(LOCKED(60, 3, 40, 120)));
	feed_slow(&run.model, "inner", 7, 110, PARTS(20, 0, 40), WAITS(LOCKED(40, 1, 40, 120)));
	feed_slow(&run.model, "request", 7, 300, PARTS(0, 0, 500),
		  WAITS(LOCKED(500, 2, UINT64_MAX, 700)));
	instance(&run, WINDOW_REGION, "request", 0, 300, 800);
	instance(&run, WINDOW_SYSCALL, "prctl", WINDOW_SLOW, 790, 810);
	instance(&run, WINDOW_REGION, "request", 0, 900, 901);
	expect_slices(
		&run,
		"X request 0.100 0.100 #2\nX inner 0.110 0.060 #1\nX blocked: futex 0.120 0.040 #\n"
		"X request 0.300 0.500 #1\nX blocked: futex 0.700 0.100 #\n"
		"b prctl 0.790  #1\ne prctl 0.810  #\nX request 0.900 0.001 #\n");
	expect_part(
		&run,
		"\"window\":\"request\",\"state\":\"blocked\",\"cause\":\"futex\",\"ns\":500,\"count\":2");
	expect_part(&run, "\"tid\":7,\"args\":{\"name\":\"worker\"}");
	run_free(&run);
}
END_TEST

START_TEST(the_waits_of_a_control_window_have_tracks_of_their_own)
{
	struct run run = run_new(0, 1);

	feed_timed_window(&run.model, "step", 1000, 0, PARTS(0, 0, 1000),
			  WAITS(LOCKED(1000, 2, 600, 1100)));
	expect_slices(
		&run,
		"X step 1.000 1.000 #1\nb blocked: futex 1.100  #\ne blocked: futex 1.700  #\n");
	run_free(&run);
}
END_TEST

static size_t count_parts(const struct run *run, const char *part)
{
	const char *end = run->text + strlen(run->text);
	size_t count = 0;

	for (const char *at = run->text; (at = memchr(at, *part, (size_t)(end - at))); at++)
		count += text_starts_with(at, part);
	return count;
}

START_TEST(a_slow_instance_is_one_slice_in_a_run_too_long_to_hold)
{
	const uint64_t count = 110000;
	struct run run = run_new(0, 2);

	feed_slow(&run.model, "r", 7, 0, PARTS(5), NO_WAITS);
	feed_slow(&run.model, "r", 7, 10, PARTS(6), NO_WAITS);
	instance(&run, WINDOW_REGION, "r", 0, 10, 16);
	instance(&run, WINDOW_REGION, "r", 0, 20, 29);
	for (uint64_t i = 0; i < count; i++)
		instance(&run, WINDOW_REGION, "r", 0, 100 + i, 101 + i);
	feed_slow(&run.model, "r", 7, 20, PARTS(9), NO_WAITS);
	ck_assert_int_eq(report(&run, "trace", WEIGHT_SAMPLES, SELECT_ALL), 0);
	ck_assert_uint_eq(count_parts(&run, "X\","), count + 2);
	ck_assert_uint_eq(count_parts(&run, "(slowest)"), 2);
	run_free(&run);
}
END_TEST

START_TEST(json_lines_list_a_slow_instance_apart_and_obey_the_focus)
{
	const struct selection late = { .from_ns = 250, .to_ns = UINT64_MAX };
	struct run run = run_new(0, 2);

	instance(&run, WINDOW_REGION, "request", 0, 100, 200);
	feed_slow(&run.model, "request", 7, 100, PARTS(100), NO_WAITS);
	feed_slow(&run.model, "request", 7, 300, PARTS(0, 0, 50), WAITS(LOCKED(50, 1, 50, 300)));
	feed_thread_time(&run.model, "worker", 1, PARTS(100, 0, 50), NO_WAITS);
	ck_assert_int_eq(report(&run, "jsonl", WEIGHT_SAMPLES, SELECT_ALL), 0);
	ck_assert(count_parts(&run, ":\"window\"") == 1 && count_parts(&run, ":\"slow\"") == 2);
	expect_part(&run,
		    "\"comm\":\"worker\",\"count\":1,\"since_ns\":0,\"time\":{\"total_ns\":150,");
	ck_assert_int_eq(report(&run, "jsonl", WEIGHT_SAMPLES, late), 0);
	ck_assert(count_parts(&run, ":\"slow\"") == 1 && !count_parts(&run, ":\"threads\""));
	expect_part(&run, "\"rank\":2,\"start_ns\":300");
	expect_part(&run, "waits are summed over the whole run");
	run_free(&run);
}
END_TEST

enum {
	BATCH = TIME_INSTANCE_WAITS_MAX / 2
};

static void fill_batch(struct timed_wait *waits, uint32_t site, size_t first)
{
	for (size_t i = 0; i < BATCH; i++) {
		waits[i] = (struct timed_wait)BLOCKED(site, 1, 1, BY_TASK(""));
		TEXT_FORMAT(waits[i].key.culprit, "%zu", first + i);
	}
}

START_TEST(a_small_file_cannot_ask_for_endless_comparisons)
{
	struct run run = run_new(0, SLOWEST_MAX);
	struct timed_wait waits[BATCH] = { 0 };

	for (size_t i = 0; i < BATCH; i++)
		waits[i].key.part = PART_BLOCKED;
	for (int i = 0; i < 600; i++)
		feed_row_waits(&run.model, "request", waits, BATCH);
	ck_assert_int_eq(report(&run, "text", WEIGHT_SAMPLES, SELECT_ALL), -EFBIG);
	expect_part(&run, "far more work than its size accounts for");
	run_free(&run);
}
END_TEST

START_TEST(waits_weigh_in_the_tables_and_with_their_stacks_in_the_export)
{
	struct run run = run_new(0, 1);
	struct timed_wait waits[BATCH];
	uint32_t frames[STACK_DEPTH_MAX];

	for (size_t i = 0; i < ARRAY_LEN(frames); i++)
		frames[i] = 1;
	ck_assert_int_eq(
		feed_try(&run.model,
			 &(struct record_stack){ { .type = RECORD_STACK }, 3, STACK_DEPTH_MAX },
			 sizeof(struct record_stack), frames, sizeof(frames)),
		0);
	FEED(&run, record_site, { .type = RECORD_SITE }, .stack = 3);
	fill_batch(waits, 3, 0);
	feed_slow(&run.model, "request", 7, 0, PARTS(1), NO_WAITS);
	const uint64_t figures = limits_figures(&run.model);

	feed_slow(&run.model, "request", 7, 10, PARTS(0, 0, BATCH), waits, BATCH);
	ck_assert_uint_ge(limits_figures(&run.model), figures + BATCH);
	ck_assert(limits_allow_export(&run.model));
	for (size_t i = 0; i < 32; i++) {
		fill_batch(waits, 3, i * BATCH);
		feed_row_waits(&run.model, "request", waits, BATCH);
	}
	ck_assert(!limits_allow_export(&run.model));
	ck_assert_int_eq(report(&run, "folded", WEIGHT_OFF_CPU, IN("request")), 0);
	expect_part(&run, ";[blocked: other] 8192\n");
	run_free(&run);
}
END_TEST

SUITE(time_report, a_flame_graph_of_wall_time_adds_up,
      samples_of_another_event_do_not_share_out_time,
      a_window_has_its_own_time_and_samples_or_a_reason,
      the_slowest_are_slices_once_with_their_waits_inside,
      the_waits_of_a_control_window_have_tracks_of_their_own,
      a_slow_instance_is_one_slice_in_a_run_too_long_to_hold,
      json_lines_list_a_slow_instance_apart_and_obey_the_focus,
      a_small_file_cannot_ask_for_endless_comparisons,
      waits_weigh_in_the_tables_and_with_their_stacks_in_the_export);
