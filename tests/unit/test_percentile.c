#include "base/number.h"
#include "model/window/histogram.h"
#include "tests/unit/suites.h"

#define EXPECT_TEXT(call, expected)                                                                \
	do {                                                                                       \
		const struct number number = (call);                                               \
		ck_assert_str_eq(number.text, (expected));                                         \
	} while (0)

static double read_duration(struct number printed)
{
	char *unit;
	const double figure = strtod(printed.text + (printed.text[0] == '~'), &unit);

	return figure * (unit[1] == 's' ? 1e9 : unit[1] == 'm' ? 1e6 : unit[1] == 'u' ? 1e3 : 1);
}

/* The median of one bucket, in a histogram that has these extremes. */
static struct percentile median_of(struct bucket bucket, uint64_t min, uint64_t max)
{
	const struct histogram histogram = {
		.count = bucket.count, .min = min, .max = max, .buckets = { &bucket, 1, 1 }
	};

	return histogram_percentile(&histogram, 50);
}

static bool is_sound(struct bucket bucket, uint64_t min, uint64_t max)
{
	const struct percentile found = median_of(bucket, min, max);
	const double printed = read_duration(number_rounded_duration(found.value, found.step));

	return found.value >= min && found.value <= max && found.value % found.step == 0 &&
	       printed <= 1.01 * (double)bucket.least && printed >= 0.99 * (double)bucket.most;
}

START_TEST(every_fine_bucket_is_printed_within_one_percent_and_within_the_extremes)
{
	for (unsigned shift = 1; shift < 36; shift++)
		for (uint64_t top = 256; top < 512; top++) {
			const struct bucket bucket = { top << shift, ((top + 1) << shift) - 1, 9 };

			if (!is_sound(bucket, 0, UINT64_MAX) || !is_sound(bucket, 0, bucket.most) ||
			    !is_sound(bucket, bucket.least, UINT64_MAX) ||
			    !is_sound(bucket, bucket.least, bucket.most))
				ck_abort_msg("the bucket from %s", number_plain(bucket.least).text);
		}
}
END_TEST

START_TEST(a_wide_bucket_gives_fewer_digits)
{
	const struct percentile wide =
		median_of((struct bucket){ 1114112, 1179647, 9 }, 0, 9999999);
	const struct percentile fine =
		median_of((struct bucket){ 1171456, 1175551, 9 }, 0, 9999999);
	const struct percentile count = median_of((struct bucket){ 992, 1023, 9 }, 0, 9999);

	EXPECT_TEXT(number_rounded_duration(wide.value, wide.step), "1.1 ms");
	EXPECT_TEXT(number_rounded_duration(fine.value, fine.step), "1.17 ms");
	EXPECT_TEXT(number_rounded((double)count.value, (double)count.step), "~1.0k");
	ck_assert_uint_eq(median_of((struct bucket){ 1114112, 1179647, 9 }, 1114112, 9999999).value,
			  1200000);
}
END_TEST

START_TEST(rounded_numbers_mark_zeroes_that_only_pad)
{
	EXPECT_TEXT(number_rounded_duration(120000, 10000), "~120 us");
	EXPECT_TEXT(number_rounded_duration(117000, 1000), "117 us");
	EXPECT_TEXT(number_rounded_duration(850, 10), "~850 ns");
	EXPECT_TEXT(number_rounded(130, 10), "~130");
	EXPECT_TEXT(number_rounded(12300000, 100000), "~12.3M");
	EXPECT_TEXT(number_rounded(0.2537, 0.004), "~0.25");
}
END_TEST

SUITE(percentile, every_fine_bucket_is_printed_within_one_percent_and_within_the_extremes,
      a_wide_bucket_gives_fewer_digits, rounded_numbers_mark_zeroes_that_only_pad);
