#include <pthread.h>
#include <string.h>

#include "base/ids.h"
#include "base/nearest.h"
#include "base/number.h"
#include "base/queue.h"
#include "base/text.h"
#include "tests/unit/suites.h"

#define EXPECT_NUMBER(call, expected)                                                              \
	do {                                                                                       \
		const struct number got = (call);                                                  \
		ck_assert_str_eq(got.text, (expected));                                            \
	} while (0)

enum {
	QUEUED_ITEMS = 100000
};

START_TEST(text_is_cut_and_terminated)
{
	char small[6], padded[] = " \ta b\r\n";

	TEXT_COPY(small, "overlong");
	ck_assert_str_eq(small, "overl");
	TEXT_FORMAT(small, "%d", 12);
	TEXT_APPEND(small, "%s", "34567");
	TEXT_APPEND(small, "%s", "8");
	ck_assert_str_eq(small, "12345");
	ck_assert_str_eq(text_trim(padded), "a b");
}
END_TEST

START_TEST(a_hash_tells_where_each_text_ends)
{
	ck_assert_uint_ne(text_hash(text_hash(0, "ab"), "c"), text_hash(text_hash(0, "a"), "bc"));
	ck_assert_uint_ne(text_hash(text_hash(0, ""), "a"), text_hash(0, "a"));
	ck_assert_uint_ne(text_hash(0, "b"), text_hash(1, "a"));
}
END_TEST

START_TEST(only_whole_numbers_parse)
{
	static const char *const bad[] = { "",   "-1", "+1",  " 1",
					   "1 ", "0x", "1.5", "18446744073709551616" };
	uint64_t value;

	ck_assert(text_to_u64("010", &value) && value == 10);
	ck_assert(text_to_u64("0xfF", &value) && value == 255);
	ck_assert(text_to_u64("18446744073709551615", &value) && value == UINT64_MAX);
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		ck_assert_msg(!text_to_u64(bad[i], &value), "accepted '%s'", bad[i]);
}
END_TEST

START_TEST(harmful_bytes_are_escaped)
{
	static const char *const cases[][2] = {
		{ "é日😀", "é日😀" },
		{ "\033[2J\n\177", "\\x1b[2J\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },                   /* a C1 control */
		{ "\xe2\x80\x8f", "\\xe2\\x80\\x8f" },          /* right-to-left mark */
		{ "\xc0\xaf", "\\xc0\\xaf" },                   /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },          /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* beyond Unicode */
		{ "a\xe6\x97", "a\\xe6\\x97" },                 /* cut, as the kernel cuts names */
	};
	char safe[64];

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		ck_assert_str_eq(text_safe(safe, sizeof(safe), cases[i][0], false), cases[i][1]);
	ck_assert_str_eq(text_safe(safe, sizeof(safe), "é", true), "\\xc3\\xa9");
	ck_assert_str_eq(text_safe(safe, 6, "日日", false), "日");
	ck_assert_str_eq(text_safe(safe, 5, "a\n", false), "a");
}
END_TEST

START_TEST(numbers_read_well)
{
	EXPECT_NUMBER(number_plain(0), "0");
	EXPECT_NUMBER(number_grouped(999), "999");
	EXPECT_NUMBER(number_grouped(UINT64_MAX), "18,446,744,073,709,551,615");
	EXPECT_NUMBER(number_fixed(12345, 2), "123.45");
	EXPECT_NUMBER(number_fixed(5, 9), "0.000000005");
	EXPECT_NUMBER(number_short(7), "7");
	EXPECT_NUMBER(number_short(999.6), "1.00k");
	EXPECT_NUMBER(number_short(12345678), "12.3M");
	EXPECT_NUMBER(number_duration(950), "950 ns");
	EXPECT_NUMBER(number_duration(12495), "12.50 us");
	EXPECT_NUMBER(number_duration(18420000000), "18.42 s");
	ck_assert_str_eq(number_share(0, 1000000).text, "0.0%");
	ck_assert_str_eq(number_share(1, 1000000).text, "<0.1%");
	ck_assert_str_eq(number_fine_share(1, 1000000).text, "<0.01%");
	ck_assert_str_eq(number_fine_share(999999, 1000000).text, ">99.99%");
	ck_assert_str_eq(number_fine_share(1, 8).text, "12.50%");
}
END_TEST

START_TEST(ids_stay_sorted_and_distinct)
{
	static const char *const bad[] = { "",    "1,",  ",1", "-1",         "1-",
					   "3-1", "1;2", "x",  "0-99999999", "4294967297" };
	id_set set = { 0 };

	ck_assert(ids_parse(&set, "7, 2-4,3,0"));
	ids_remove(&set, 3);
	ids_remove(&set, 9);
	ck_assert_uint_eq(set.len, 4);
	ck_assert_mem_eq(set.at, ((int32_t[]){ 0, 2, 4, 7 }), 4 * sizeof(int32_t));
	ck_assert(ids_contain(&set, 7) && !ids_contain(&set, 3));
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		ck_assert_msg(!ids_parse(&set, bad[i]), "accepted '%s'", bad[i]);
	VEC_FREE(set);
}
END_TEST

START_TEST(only_near_spellings_are_suggested)
{
	static const char *const cases[][2] = {
		{ "cylces", "Did you mean 'cycles'? Or not." },
		{ "PAGE-FAULT", "Did you mean 'page-faults'? Or not." },
		{ "sched_swich", "Did you mean 'sched:sched_switch'? Or not." },
		{ "banana", "Or not." },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct nearest nearest = { .word = cases[i][0] };
		struct error error;

		nearest_offer(&nearest, "major-faults");
		nearest_offer(&nearest, "page-faults");
		nearest_offer(&nearest, "cycles");
		nearest_offer_as(&nearest, "sched_switch", "sched:sched_switch");
		nearest_advise(&nearest, &error, "Or not.");
		ck_assert_str_eq(error.remedy, cases[i][1]);
	}
}
END_TEST

START_TEST(a_full_queue_drops_only_what_may_be_dropped)
{
	struct queue *queue = queue_new(4);
	const byte_list *taken;

	ck_assert(queue_push(queue, QUEUE_DROPPABLE, "ab", 2, "cd", 2));
	ck_assert(!queue_push(queue, QUEUE_DROPPABLE, "x", 1, NULL, 0));
	ck_assert(queue_push(queue, QUEUE_ESSENTIAL, "e", 1, NULL, 0));
	taken = queue_take(queue);
	ck_assert_uint_eq(taken->len, 5);
	ck_assert_mem_eq(taken->at, "abcde", 5);
	ck_assert(queue_push(queue, QUEUE_DROPPABLE, "f", 1, NULL, 0));
	queue_close(queue);
	ck_assert_uint_eq(queue_take(queue)->len, 1);
	ck_assert_ptr_null(queue_take(queue));
	queue_free(queue);
}
END_TEST

static void *produce(void *queue)
{
	for (uint32_t item = 0; item < QUEUED_ITEMS; item++)
		queue_push(queue, QUEUE_ESSENTIAL, &item, sizeof(item), NULL, 0);
	queue_close(queue);
	return NULL;
}

START_TEST(items_cross_threads_in_order)
{
	struct queue *queue = queue_new(4096);
	uint32_t next = 0, misplaced = 0;
	const byte_list *taken;
	pthread_t producer;

	ck_assert_int_eq(pthread_create(&producer, NULL, produce, queue), 0);
	while ((taken = queue_take(queue)))
		for (size_t at = 0; at < taken->len; at += sizeof(next), next++)
			misplaced += memcmp(taken->at + at, &next, sizeof(next)) != 0;
	pthread_join(producer, NULL);
	ck_assert_uint_eq(next, QUEUED_ITEMS);
	ck_assert_uint_eq(misplaced, 0);
	queue_free(queue);
}
END_TEST

SUITE(base, text_is_cut_and_terminated, a_hash_tells_where_each_text_ends, only_whole_numbers_parse,
      harmful_bytes_are_escaped, numbers_read_well, ids_stay_sorted_and_distinct,
      only_near_spellings_are_suggested, a_full_queue_drops_only_what_may_be_dropped,
      items_cross_threads_in_order);
