#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/split/split_query.h"
#include "output/text_table.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define EXPECT(text, part) ck_assert_msg(strstr((text), (part)), "no '%s' in:\n%s", (part), (text))

/* One event, split by one key. */
static struct model split_model(uint16_t flags, uint64_t key_flags, const char *sum)
{
	struct record_split record = { { .type = RECORD_SPLIT, .flags = flags },
				       .info = {
					       "hits", .key_count = 1, { { "key", key_flags } } } };
	struct model model = { 0 };

	feed_run(&model, TARGET_COMMAND, "program");
	feed_whole_slot(&model);
	feed_event(&model, "hits", STATUS_COUNTED);
	TEXT_COPY(record.info.sum, sum);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), NULL, 0), 0);
	return model;
}

/* A NULL value is the rest. */
static int try_row(struct model *model, const char *subject, const char *value, int64_t rank)
{
	const struct record_split_row record = { { .type = RECORD_SPLIT_ROW,
						   .flags = value ? 0 : SPLIT_ROW_OTHER },
						 .event = 1,
						 .ranks = { rank } };
	char text[2 * SPLIT_VALUE_SIZE] = "";

	TEXT_FORMAT(text, "%s%c%s", subject, '\0', value ? value : "");
	return feed_try(model, &record, sizeof(record), text, sizeof(text));
}

static int try_counts(struct model *model, uint64_t row, uint64_t count, int64_t sum)
{
	const struct record_split_counts record = { .head.type = RECORD_SPLIT_COUNTS };
	const struct split_count more = { row, count, (uint64_t)sum };

	return feed_try(model, &record, sizeof(record), &more, sizeof(more));
}

static void add_row(struct model *model, const char *value, int64_t rank, uint64_t count,
		    int64_t sum)
{
	ck_assert_int_eq(try_row(model, "hits", value, rank), 0);
	ck_assert_int_eq(try_counts(model, model->splits.splits.at->numbered.len - 1, count, sum),
			 0);
}

static void end_run(struct model *model, uint64_t count)
{
	feed_reading(model, 1000, READING_FINAL, COUNTS(EXACTLY(count)));
	feed_end(model, (struct end_info){ 0 });
}

static uint64_t total_of(const struct model *model, enum span span, const struct model *baseline)
{
	struct split_query query =
		split_query_make(model, model->splits.splits.at,
				 (struct split_request){ span, .baseline = baseline });

	split_query_free(&query);
	return query.total.count;
}

/* Frees the model. The caller frees the text. */
static char *print(struct model *model, struct stat_layout layout)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	layout.plain_numbers = true;
	struct stat_printer *printer = stat_printer_new(&layout, out);

	stat_print_totals(printer, model);
	stat_printer_free(printer);
	fclose(out);
	model_free(model);
	return text;
}

static struct model model_with_every_kind_of_row(void)
{
	struct model model = split_model(SPLIT_SIGNED_SUM, 0, "bytes");

	add_row(&model, "small", 0, 10, -2048);
	add_row(&model, "large", 0, 20, 100);
	add_row(&model, NULL, 0, 15, 1);
	add_row(&model, "large", 0, 30, 23);
	end_run(&model, 100);
	return model;
}

START_TEST(rows_that_read_the_same_are_one_and_all_add_up_to_the_count)
{
	struct model model = model_with_every_kind_of_row();
	char *text = print(&model, (struct stat_layout){ 0 });

	EXPECT(text, "# HITS by key, with the sum of bytes\n"
		     "#   count   share        sum  key\n"
		     "#      50   50.0%      123 B  large\n"
		     "#      10   10.0%  -2.00 KiB  small\n"
		     "#      15   15.0%        1 B  (other): keys that found no room\n"
		     "#      25   25.0%          -  (unseen): counted, but hidden from BPF\n"
		     "#     100  100.0%  -1.88 KiB  total; the sum lacks the unseen\n");
	free(text);
}

START_TEST(csv_has_exact_sums_and_marks_the_rest)
{
	struct model model = model_with_every_kind_of_row();
	char *text = print(&model, (struct stat_layout){ STAT_CSV, .separator = ";" });

	EXPECT(text,
	       "\n#split;;0;hits;key;50;123;key=large\n#split;;0;hits;key;10;-2048;key=small\n"
	       "#split;;0;hits;other;15;1;key=\n#split;;0;hits;unseen;25;;key=\n");
	free(text);
}

START_TEST(hits_belong_to_the_spans_that_the_next_readings_end)
{
	struct model model = split_model(0, 0, ""), earlier = { 0 };

	add_row(&model, "a", 0, 1, 0);
	ck_assert_uint_eq(total_of(&model, SPAN_RUN, NULL), 0);
	feed_reading(&model, 100, READING_REFRESH, COUNTS(EXACTLY(1)));
	try_counts(&model, 0, 2, 0);
	model_copy(&earlier, &model);
	feed_reading(&model, 200, READING_REFRESH | READING_INTERVAL, COUNTS(EXACTLY(3)));
	add_row(&model, "b", 0, 4, 0);
	ck_assert_uint_eq(total_of(&model, SPAN_REFRESH, NULL), 2);
	ck_assert_uint_eq(total_of(&model, SPAN_INTERVAL, NULL), 3);
	ck_assert_uint_eq(total_of(&model, SPAN_RUN, NULL), 3);
	ck_assert_uint_eq(total_of(&model, SPAN_RUN, &earlier), 2);
	feed_reading(&model, 300, READING_INTERVAL, COUNTS(EXACTLY(7)));
	feed_reading(&model, 400, READING_INTERVAL | READING_FINAL, COUNTS(EXACTLY(15)));
	ck_assert_uint_eq(total_of(&model, SPAN_INTERVAL, NULL), 0);
	add_row(&model, "named late", 0, 8, 0);
	ck_assert_uint_eq(total_of(&model, SPAN_RUN, NULL), 15);
	model_free(&earlier);
	model_free(&model);
}

START_TEST(a_histogram_keeps_its_order_and_its_empty_ranges)
{
	struct model model = split_model(0, SPLIT_KEY_HISTOGRAM, "");

	add_row(&model, "high", 3, 40, 0);
	add_row(&model, "low", -1, 2, 0);
	add_row(&model, "absurd", INT64_MAX, 1, 0);
	end_run(&model, 43);
	char *text = print(&model, (struct stat_layout){ 0 });

	EXPECT(text, "low  ##\n#       0                    0\n#       0                    1\n");
	EXPECT(text,
	       "high  ########################################\n#       0          (60 ranges)\n");
	free(text);
}

START_TEST(a_long_path_keeps_its_end_unless_all_is_asked_for)
{
	for (int full = 0; full < 2; full++) {
		struct model model = split_model(0, 0, "");
		char path[200], flags[200];

		TEXT_FORMAT(path, "/start/%0100d/\u00e9\033/end.h", 0);
		TEXT_FORMAT(flags, "FIRST|%0100d|LAST", 0);
		add_row(&model, path, 0, 2, 0);
		add_row(&model, flags, 0, 1, 0);
		end_run(&model, 3);
		char *text = print(&model, (struct stat_layout){ .full = full });

		EXPECT(text, "0/\u00e9\\x1b/end.h\n");
		EXPECT(text, full ? "%  /start/0" : "%  ...0");
		EXPECT(text, full ? "0|LAST\n" : "0...\n");
		ck_assert(full || strcspn(strstr(text, "#       1"), "\n") == LINE_WIDTH);
		free(text);
	}
}

START_TEST(records_that_make_no_sense_are_rejected)
{
	const struct record_split skipped = { .head.type = RECORD_SPLIT, .number = 2 };
	const struct record_split_row bare = { .head.type = RECORD_SPLIT_ROW };
	struct model model = split_model(0, 0, "");

	ck_assert_int_eq(feed_try(&model, &skipped, sizeof(skipped), NULL, 0), -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &bare, sizeof(bare), "hits\0abc", 8), -EBADMSG);
	ck_assert_int_eq(try_counts(&model, 0, 1, 0), -EBADMSG);
	for (uint64_t subject = 0; subject < SPLIT_SUBJECTS_MAX; subject++)
		ck_assert_int_eq(try_row(&model, number_plain(subject).text, "a", 0), 0);
	ck_assert_int_eq(try_row(&model, "one more", "a", 0), -EBADMSG);
	ck_assert_int_eq(try_row(&model, "0", "b", 0), 0);
	model_free(&model);
}

SUITE(split, rows_that_read_the_same_are_one_and_all_add_up_to_the_count,
      csv_has_exact_sums_and_marks_the_rest, hits_belong_to_the_spans_that_the_next_readings_end,
      a_histogram_keeps_its_order_and_its_empty_ranges,
      a_long_path_keeps_its_end_unless_all_is_asked_for, records_that_make_no_sense_are_rejected);
