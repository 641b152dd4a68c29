/* The file, the profile and the report's formats, on recordings that are made here or kept. */
#include <errno.h>
#include <json.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/export/export.h"
#include "recording/format.h"
#include "recording/limits.h"
#include "recording/writer.h"
#include "report/report.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define FIXTURE "tests/fixtures/format-1.data"
#define HOSTILE "a\"b\\c;\n\x1b[2J\xff"

struct tape {
	int fd;
	char path[32];
	struct writer *writer;
};

static struct tape tape_new(void)
{
	struct tape tape = { .fd = memfd_create("tape", MFD_CLOEXEC) };

	TEXT_FORMAT(tape.path, "/proc/self/fd/%d", tape.fd);
	tape.writer = writer_new(tape.fd);
	return tape;
}

static void tape_free(struct tape *tape)
{
	writer_free(tape->writer);
	close(tape->fd);
}

static void put(struct tape *tape, const void *head, size_t size, const void *tail,
		size_t tail_size)
{
	const size_t whole = (size + tail_size + 7) / 8 * 8;
	struct record *record = memcpy(alloc_array(1, whole), head, size);

	if (tail_size)
		memcpy((char *)record + size, tail, tail_size);
	record->size = (uint32_t)whole;
	writer_add(tape->writer, record);
	free(record);
}

#define PUT(tape, layout, ...)                                                                     \
	put((tape), &(struct layout){ __VA_ARGS__ }, sizeof(struct layout), NULL, 0)

static void put_event(struct tape *tape, uint64_t id)
{
	PUT(tape, record_event, { .type = RECORD_EVENT }, id,
	    { HOSTILE, .unit = "\x1b", .slot_count = 1 });
}

static void put_reading(struct tape *tape, uint64_t seconds, uint64_t value)
{
	const struct record_reading record = {
		{ .type = RECORD_READING, .time_ns = seconds * NS_PER_S }, 0
	};

	put(tape, &record, sizeof(record), &(struct count){ value, 1, 1 }, sizeof(struct count));
	writer_flush(tape->writer);
}

static void put_sample(struct tape *tape, uint64_t ms, int32_t pid, uint32_t scope, uint32_t frame)
{
	const struct record_stack stack = { { .type = RECORD_STACK }, 1, 2 };
	const struct record_sample record = { { .type = RECORD_SAMPLE, .time_ns = ms * NS_PER_MS },
					      .period = 10,
					      .pid = pid,
					      .scope = scope,
					      .comm = "work",
					      .stack = 1 };

	put(tape, &stack, sizeof(stack), (uint32_t[]){ frame + 1, 3 }, 2 * sizeof(uint32_t));
	put(tape, &record, sizeof(record), NULL, 0);
}

/* Three seconds. `cold` runs outside, `hot` in 'outer' and in 'inner' within that. */
static struct tape tape_of_run(void)
{
	static const char frames[][32] = { "cold\0/bin/work", "hot\0/bin/work",
					   HOSTILE "\0" HOSTILE };
	const struct record_window window = { { .type = RECORD_WINDOW, .time_ns = 2 * NS_PER_S },
					      HOSTILE,
					      .start_ns = NS_PER_S };
	struct tape tape = tape_new();

	PUT(&tape, record_run, { .type = RECORD_RUN }, { .target = HOSTILE });
	PUT(&tape, record_slot, { .type = RECORD_SLOT }, SLOT_WHOLE_TARGET);
	put_event(&tape, 0);
	PUT(&tape, record_sampling, { .type = RECORD_SAMPLING, .flags = SAMPLING_CHAINS }, 0, 10,
	    "cycles", "");
	for (size_t i = 0; i < ARRAY_LEN(frames); i++)
		put(&tape, &(struct record){ .type = RECORD_FRAME }, sizeof(struct record),
		    frames[i], sizeof(frames[i]));
	PUT(&tape, record_scope, { .type = RECORD_SCOPE }, 0, WINDOW_CONTROL, "outer");
	PUT(&tape, record_scope, { .type = RECORD_SCOPE }, 1, WINDOW_REGION, "inner");
	put_sample(&tape, 500, 7, 0, 0);
	put_reading(&tape, 1, 100);
	put_sample(&tape, 1200, 7, 1, 1);
	put_sample(&tape, 1400, 8, 2, 1);
	put(&tape, &window, sizeof(window), &(struct count){ 20, 1, 1 }, sizeof(struct count));
	put_reading(&tape, 2, 120);
	put_sample(&tape, 2500, 8, 2, 2);
	put_reading(&tape, 3, 123);
	PUT(&tape, record_end, .head = { .type = RECORD_END });
	writer_flush(tape.writer);
	return tape;
}

static int read_rest(struct reader *reader, struct model *model)
{
	const struct record *record;
	struct error error;
	int code;

	while ((code = reader_next(reader, &record, &error)) > 0 &&
	       !(code = reader_apply(reader, model, record, &error)))
		;
	return code;
}

/* Replaces the model. */
static int load(const struct tape *tape, struct model *model)
{
	struct reader *reader;
	struct error error;
	int code;

	writer_flush(tape->writer);
	model_free(model);
	if (!(code = reader_open(&reader, tape->path, &error)))
		code = read_rest(reader, model);
	reader_free(reader);
	return code;
}

/* The pipe stays open, so a reader that waited for its end would never return. */
START_TEST(a_pipe_streams_past_a_frame_that_awaits_its_name)
{
	static const char frame[] = "\0" FRAME_OF_JIT_PATH;
	static const uint64_t copy_bytes[] = { 0, 7 };
	struct tape tape = tape_new();
	const struct record *record;
	char bytes[4096], path[32];
	struct reader *reader;
	struct error error;
	int ends[2];

	put(&tape, &(struct record){ .type = RECORD_FRAME, .flags = FRAME_AWAITED },
	    sizeof(struct record), frame, sizeof(frame));
	writer_flush(tape.writer);
	put_reading(&tape, 1, 100);
	const ssize_t size = pread(tape.fd, bytes, sizeof(bytes), 0);

	ck_assert_int_lt(size, sizeof(bytes));
	for (size_t i = 0; i < ARRAY_LEN(copy_bytes); i++) {
		ck_assert_int_eq(pipe(ends), 0);
		ck_assert_int_eq(write(ends[1], bytes, (size_t)size), size);
		TEXT_FORMAT(path, "/proc/self/fd/%d", ends[0]);
		ck_assert_int_eq(reader_open(&reader, path, &error), 0);
		reader_use_pipe(reader, (struct reader_pipe_use){ copy_bytes[i], NULL });
		do
			ck_assert_int_eq(reader_next(reader, &record, &error), 1);
		while (record->type != RECORD_FRAME);
		ck_assert_int_eq(reader_next(reader, &record, &error), 1);
		ck_assert_uint_eq(record->type, RECORD_READING);
		reader_free(reader);
		close(ends[0]);
		close(ends[1]);
	}
	tape_free(&tape);
}
END_TEST

/* The caller frees the text. A NULL format stands for the export. */
static char *report_of(const struct tape *tape, const char *format, struct selection selection)
{
	struct report_request request = { "tape", report_format_at(0), .selection = selection };
	struct model model = { 0 };
	struct reader *reader;
	struct error error;
	char *text;
	size_t size;

	for (size_t i = 0; format && !text_equal(request.format->name, format); i++)
		request.format = report_format_at(i);
	request.out = open_memstream(&text, &size);
	ck_assert_int_eq(reader_open(&reader, tape->path, &error), 0);
	report_run(&request, reader, &model, &error);
	if (!format && model.readings)
		export_write(&model, request.out);
	fclose(request.out);
	reader_free(reader);
	model_free(&model);
	return text;
}

static void expect(const struct tape *tape, const char *format, struct selection selection,
		   const char *part)
{
	char *text = report_of(tape, format, selection);

	ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text);
	free(text);
}

START_TEST(windows_include_the_samples_of_those_inside_them)
{
	struct tape tape = tape_of_run();
	struct model read = { 0 }, model;
	struct ranking all, outer, inner;

	ck_assert_int_eq(load(&tape, &read), 0);
	model_copy(&model, &read);
	model_free(&read);
	all = profile_rank(&model, (struct profile_query){ .window = NULL,
							   .keys = RANK_OBJECT | RANK_FUNCTION });
	outer = profile_rank(&model, (struct profile_query){ .window = "outer",
							     .keys = RANK_OBJECT | RANK_FUNCTION });
	inner = profile_rank(&model, (struct profile_query){ .window = "inner",
							     .keys = RANK_OBJECT | RANK_FUNCTION });
	ck_assert(all.total.samples == 4 && outer.total.samples == 3 && inner.total.period == 20);
	ck_assert(all.rows.len == 3 && outer.rows.len == 2 && outer.rows.at[0].weight.samples == 2);
	ck_assert_str_eq(outer.rows.at[0].frame.function, "hot");
	ck_assert_str_eq(outer.rows.at[0].frame.object, "work");
	VEC_FREE(all.rows);
	VEC_FREE(outer.rows);
	VEC_FREE(inner.rows);
	model_free(&model);
	tape_free(&tape);
}
END_TEST

START_TEST(a_narrowed_report_has_the_figures_of_that_part_or_a_reason)
{
	const struct selection process = { .pid = 7, .to_ns = UINT64_MAX };
	const struct selection range = { .from_ns = NS_PER_S, .to_ns = 2400 * NS_PER_MS };
	const struct selection instant = { .from_ns = 1100 * NS_PER_MS, .to_ns = 1300 * NS_PER_MS };
	struct tape tape = tape_of_run();

	expect(&tape, "text", SELECT_ALL, "    50.00%  work     work  ");
	expect(&tape, "text", process, "# No counts: they were not kept by process");
	expect(&tape, "text", process, "# Samples: 2 of cycles, one in 10\n");
	expect(&tape, "text", range,
	       "at 1.000000 s and 2.000000 s\n#   A\"B\\C;\\x0a\\x1b[2J\\xff  20 ");
	expect(&tape, "text", range, "': 1 instance\n");
	expect(&tape, "text", range, "   100.00%  work     work           [.] hot\n");
	expect(&tape, "text", instant, "# No counts: the range does not hold two readings");
	expect(&tape, "text", instant, "# No windows: none lies wholly within the range");
	expect(&tape, "folded", range, "work;a\"b\\c\\x3b\\x0a\\x1b[2J\\xff;hot 20\n");
	expect(&tape, "jsonl", range, "\"windows\":[\"outer\",\"inner\"]");
	expect(&tape, "trace", range, "\"ts\":1000000.000,\"args\":{\"per second\":20.000}");
	expect(&tape, "trace", range, "\"ts\":1000000.000,\"dur\":1000000.000");
	tape_free(&tape);
}
END_TEST

START_TEST(lost_and_throttled_samples_are_told_with_the_table)
{
	struct tape tape = tape_of_run();

	PUT(&tape, record_lost, { .type = RECORD_LOST }, { .samples = 3, .throttles = 5 });
	writer_flush(tape.writer);
	expect(&tape, "text", SELECT_ALL, "off: 3 kernel records did not fit");
	expect(&tape, "text", SELECT_ALL, "off: 5 sampling periods ran into");
	tape_free(&tape);
}
END_TEST

START_TEST(a_file_cut_anywhere_holds_a_true_beginning)
{
	static const uint64_t values[] = { 0, 100, 120, 123 };
	struct tape tape = tape_of_run();
	struct model model = { 0 };
	uint64_t readings = 3;

	for (off_t size = (off_t)writer_size(tape.writer) - 1; size >= 0; size--) {
		ck_assert_int_eq(ftruncate(tape.fd, size), 0);
		ck_assert_int_eq(load(&tape, &model) == 0, size >= (off_t)sizeof(struct file_head));
		ck_assert(!model.ended && readings - model.readings <= 1);
		if ((readings = model.readings))
			ck_assert_uint_eq(model_value(model.events.at, SPAN_RUN).number,
					  values[readings]);
	}
	tape_free(&tape);
}
END_TEST

START_TEST(a_bit_changed_anywhere_is_found)
{
	struct tape tape = tape_of_run();
	struct model model = { 0 };

	for (off_t at = 0; at < (off_t)writer_size(tape.writer); at++) {
		unsigned char byte, changed;

		ck_assert_int_eq(pread(tape.fd, &byte, 1, at), 1);
		changed = byte ^ (unsigned char)(1 << at % 8);
		ck_assert_int_eq(pwrite(tape.fd, &changed, 1, at), 1);
		ck_assert(load(&tape, &model) < 0 && !model.ended);
		ck_assert_int_eq(pwrite(tape.fd, &byte, 1, at), 1);
	}
	model_free(&model);
	tape_free(&tape);
}
END_TEST

static char *export_of(const struct model *model)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	export_write(model, out);
	fclose(out);
	return text;
}

/* Reads the rest from every `step`th record, and returns how many samples that came to each time.
 */
static uint64_t resume_everywhere(const char *path, size_t step)
{
	struct model model = { 0 }, copy;
	const struct record *record;
	struct reader *reader;
	struct error error;
	char *first = NULL;
	uint64_t samples = 0;
	size_t records = 0;

	ck_assert_int_eq(reader_open(&reader, path, &error), 0);
	do {
		const struct reader_position position = reader_tell(reader);
		char *text;

		if (records++ % step)
			continue;
		model_copy(&copy, &model);
		ck_assert_int_eq(read_rest(reader, &copy), 0);
		text = export_of(&copy);
		if (!first) {
			first = alloc_string(text);
			samples = copy.profile.samples;
		}
		ck_assert(copy.ended && text_equal(text, first) && copy.profile.samples == samples);
		free(text);
		model_free(&copy);
		ck_assert_int_eq(reader_seek(reader, position, &error), 0);
	} while (reader_next(reader, &record, &error) > 0 &&
		 !reader_apply(reader, &model, record, &error));
	ck_assert(model.ended);
	free(first);
	reader_free(reader);
	model_free(&model);
	return samples;
}

START_TEST(reading_resumes_from_any_saved_position)
{
	struct tape tape = tape_of_run();

	ck_assert_uint_eq(resume_everywhere(tape.path, 1), 4);
	tape_free(&tape);
}
END_TEST

/* Its frames get their numbers as they are translated. */
START_TEST(reading_resumes_in_format_1_too)
{
	ck_assert_uint_gt(resume_everywhere(FIXTURE, 50), 0);
	resume_everywhere("tests/fixtures/format-1/causes.data", 500);
}
END_TEST

START_TEST(a_kind_of_window_and_a_measure_from_a_later_release_are_read)
{
	const struct record_row row = { { .type = RECORD_ROW }, "query", 2, 0, WINDOW_KINDS };
	const uint64_t words[] = { COLUMN(ROW_WALL_TIME, 2, 1000), COLUMN(FIRST_MEASURE + 7, 2, 1),
				   COLUMN(0, 2, 5) };
	struct tape tape = tape_of_run();

	PUT(&tape, record_name, { .type = RECORD_NAME }, NAMES_OF_WINDOW_KINDS, WINDOW_KINDS,
	    { "novel", "" });
	PUT(&tape, record_name, { .type = RECORD_NAME }, NAME_LISTS, 0, { "other things", "" });
	put(&tape, &row, sizeof(row), words, sizeof(words));
	writer_flush(tape.writer);
	expect(&tape, "text", SELECT_ALL, "Window 'query' (novel): 2 instances");
	expect(&tape, "jsonl", SELECT_ALL, "\"kind\":\"novel\",\"name\":\"query\",\"count\":2");
	tape_free(&tape);
}
END_TEST

START_TEST(what_a_later_release_may_add_is_passed_over)
{
	const struct record_lost lost = { { .type = RECORD_LOST, .flags = 0x8000 },
					  { .ticks = 4 } };
	struct tape tape = tape_of_run();
	struct model model = { 0 };

	put(&tape, &(struct record){ .type = 999 }, sizeof(struct record), "unknown", 8);
	put(&tape, &lost, sizeof(lost), "a field", 8);
	ck_assert_int_eq(load(&tape, &model), 0);
	ck_assert_uint_eq(model.lost.ticks, 4);
	model_free(&model);
	tape_free(&tape);
}
END_TEST

START_TEST(idle_tasks_take_next_to_no_room)
{
	enum {
		TASKS = 2000,
		SCANS = 50
	};
	struct task_sample *tasks = alloc_array(TASKS + SCANS, sizeof(*tasks));
	struct tape tape = tape_new();
	struct model model = { 0 };
	uint64_t first = 0;

	for (int32_t i = 0; i < TASKS + SCANS; i++)
		tasks[i] = (struct task_sample){ i + 1, i + 1, .comm = "idle",
						 .figures = { (uint64_t)i } };
	/* In each scan one exits, one is born and one runs. */
	for (size_t scan = 0; scan < SCANS; scan++) {
		tasks[1000].figures[TASK_VOLUNTARY]++;
		put(&tape, &(struct record){ .type = RECORD_TASKS, .time_ns = scan * NS_PER_S },
		    sizeof(struct record), tasks + scan, TASKS * sizeof(*tasks));
		writer_flush(tape.writer);
		first = first ? first : writer_size(tape.writer);
	}
	ck_assert_uint_lt((writer_size(tape.writer) - first) / SCANS, 150);
	ck_assert_int_eq(load(&tape, &model), 0);
	ck_assert(model.tasks.live == TASKS && model.tasks.threads.len == TASKS + SCANS - 1);
	for (size_t i = 0; i < model.tasks.threads.len; i++)
		ck_assert(memcmp(&model.tasks.threads.at[i].sample, &tasks[i], sizeof(*tasks)) ==
				  0 &&
			  model.tasks.threads.at[i].exited == (i < SCANS - 1));
	free(tasks);
	model_free(&model);
	tape_free(&tape);
}
END_TEST

START_TEST(nesting_tables_and_work_have_limits)
{
	struct tape deep = tape_of_run(), wide = tape_of_run(), slow = tape_of_run();
	struct record_row row = { { .type = RECORD_ROW }, .kind = WINDOW_FUNC };
	const struct row_column wall = { .event = ROW_WALL_TIME };
	struct model model = { 0 };

	for (uint32_t parent = 2; parent <= SCOPE_DEPTH_MAX; parent++)
		PUT(&deep, record_scope, { .type = RECORD_SCOPE }, parent, WINDOW_CONTROL, "");
	ck_assert_int_eq(load(&deep, &model), -EBADMSG);
	ck_assert_uint_eq(model.profile.scopes.len, SCOPE_DEPTH_MAX);
	for (uint64_t id = 1; id < 1000; id++)
		put_event(&wide, id);
	for (int i = 0; i < WINDOW_ROWS_MAX; i++) {
		TEXT_FORMAT(row.name, "%d", i);
		put(&wide, &row, sizeof(row), &wall, sizeof(wall));
	}
	ck_assert_int_eq(load(&wide, &model), -EFBIG);
	ck_assert_uint_le(model.windows.rows.len, LIMIT_FIGURES / 1000);
	ck_assert_int_eq(load(&slow, &model), 0);
	ck_assert_ptr_null(limits_exceeded(&model, LIMIT_WORK_FREE + LIMIT_WORK_PER_BYTE, 1));
	ck_assert_ptr_nonnull(
		limits_exceeded(&model, LIMIT_WORK_FREE + LIMIT_WORK_PER_BYTE + 1, 1));
	model_free(&model);
	tape_free(&deep);
	tape_free(&wide);
	tape_free(&slow);
}
END_TEST

static void expect_harmless(const struct tape *tape, const char *format, struct selection selection)
{
	const bool lines = format && text_equal(format, "jsonl");
	char *text = report_of(tape, format, selection), *rest = text;

	for (const char *at = text; *at; at++)
		if ((unsigned char)*at < ' ' && *at != '\n' && *at != '\t')
			ck_abort_msg("a control byte in %s", format);
	for (char *line; lines && (line = strsep(&rest, "\n")) && *line;)
		if (!json_object_put(json_tokener_parse(line)))
			ck_abort_msg("not JSON: %s", line);
	free(text);
}

START_TEST(hostile_names_stay_text)
{
	struct tape tape = tape_of_run();
	char *trace = report_of(&tape, "trace", SELECT_ALL);

	ck_assert(json_object_put(json_tokener_parse(trace)));
	for (size_t i = 0; report_format_at(i); i++)
		expect_harmless(&tape, report_format_at(i)->name, SELECT_ALL);
	free(trace);
	tape_free(&tape);
}
END_TEST

static uint64_t draw(uint64_t *state, uint64_t below)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*state >> 33) % below;
}

/* Copies the recording, with valid checksums, changing a few records of one type. */
static struct tape tape_of_lies(const char *path, uint64_t seed)
{
	static const uint64_t extremes[] = { 0, 1,   2,         3,          5,
					     7, 255, INT32_MAX, UINT32_MAX, UINT64_MAX };
	const uint64_t type = 1 + seed % (RECORD_TYPES - 1), odds = 1 + draw(&seed, 3);
	struct tape tape = tape_new();
	const struct record *record;
	struct reader *reader;
	struct error error;

	ck_assert_msg(!reader_open(&reader, path, &error), "%s", error.cause);
	while (reader_next(reader, &record, &error) > 0) {
		char *copy = alloc_copy(record, record->size);
		const size_t width = 1U << draw(&seed, 4), words = record->size / width;
		/* Most numbers are near one end of a record, and text is in between. */
		const size_t near = draw(&seed, words < 48 ? words : 48);
		const size_t at = width * (draw(&seed, 2) ? near : words - 1 - near);
		const bool lie = record->type == type && !draw(&seed, odds);

		if (lie)
			memcpy(copy + at, &extremes[draw(&seed, ARRAY_LEN(extremes))], width);
		/* The writer has declared the names already. */
		if (lie || record->type != RECORD_NAME)
			put(&tape, copy,
			    record->size - (lie && record->size > 16 && !draw(&seed, 16) ? 8 : 0),
			    NULL, 0);
		free(copy);
	}
	reader_free(reader);
	writer_flush(tape.writer);
	return tape;
}

/* Sanitizers make the most of this. LIES_FROM and LIES set another file and more rounds. */
START_TEST(records_that_lie_do_no_harm)
{
	const char *path = getenv("LIES_FROM"), *wanted = getenv("LIES");
	const struct selection part = { .pid = 1, .from_ns = 1, .to_ns = 3 * NS_PER_S };
	uint64_t rounds = RECORD_TYPES - 1;

	ck_assert(!wanted || text_to_u64(wanted, &rounds));
	for (uint64_t seed = 0; seed < rounds; seed++) {
		struct tape tape = tape_of_lies(path ? path : FIXTURE, seed);

		for (size_t i = 0; report_format_at(i); i++)
			expect_harmless(&tape, report_format_at(i)->name, SELECT_ALL);
		expect_harmless(&tape, NULL, SELECT_ALL);
		expect_harmless(&tape, "text", part);
		tape_free(&tape);
	}
}
END_TEST

SUITE(recording, a_pipe_streams_past_a_frame_that_awaits_its_name,
      windows_include_the_samples_of_those_inside_them,
      a_narrowed_report_has_the_figures_of_that_part_or_a_reason,
      lost_and_throttled_samples_are_told_with_the_table,
      a_file_cut_anywhere_holds_a_true_beginning, a_bit_changed_anywhere_is_found,
      reading_resumes_from_any_saved_position, reading_resumes_in_format_1_too,
      a_kind_of_window_and_a_measure_from_a_later_release_are_read,
      what_a_later_release_may_add_is_passed_over, idle_tasks_take_next_to_no_room,
      nesting_tables_and_work_have_limits, hostile_names_stay_text, records_that_lie_do_no_harm);
