#include <errno.h>
#include <string.h>

#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static void end_spans(struct model *model, uint64_t time_ns, uint16_t flags)
{
	feed_reading(model, time_ns, flags, COUNTS(EXACTLY(0), EXACTLY(0)));
}

static uint64_t faults(const struct tally_set *set, int32_t pid, int32_t tid, enum span span)
{
	const struct tally *tally = tid ? tallies_find(set, pid, tid) : tallies_remainder(set);

	ck_assert_ptr_nonnull(tally);
	return tally_cell(tally, 0).spans[span];
}

static uint64_t sum_of(const struct tally_set *set, enum span span)
{
	uint64_t sum = 0;

	VEC_EACH(row, set->rows)
		sum += tally_cell(row, 0).spans[span];
	return sum;
}

START_TEST(tallies_belong_to_the_spans_that_the_next_readings_end)
{
	struct model model = feed_engine_model();
	const struct tally_set *threads = &model.tallies.threads;

	feed_tallies(&model, 1,
		     TALLIES({ { 7, 7, 0, "main" }, { 1 } }, { { 7, 8, 0, "w" }, { 20 } }));
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_RUN), 0);
	end_spans(&model, 1, READING_INTERVAL);
	feed_tallies(&model, 2, TALLIES({ { 7, 7, 0, "main" }, { 300 } }));
	end_spans(&model, 2, READING_INTERVAL | READING_REFRESH);
	ck_assert_uint_eq(faults(threads, 7, 7, SPAN_RUN), 301);
	ck_assert_uint_eq(faults(threads, 7, 7, SPAN_INTERVAL), 300);
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_INTERVAL), 0);
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_REFRESH), 20);
	ck_assert_uint_eq(threads->changed[SPAN_INTERVAL].len, 1);
	ck_assert_uint_eq(faults(&model.tallies.processes, 7, 7, SPAN_RUN), 321);
	model_free(&model);
}
END_TEST

START_TEST(a_process_has_its_main_threads_name_and_ends_with_its_last)
{
	struct model model = feed_engine_model();
	const struct tally *process;

	feed_tallies(&model, 1,
		     TALLIES({ { 7, 8, 0, "w" }, { 1 } }, { { 7, 7, 1, "main" }, { 1 } }));
	process = tallies_find(&model.tallies.processes, 7, 7);
	ck_assert(!process->exited);
	feed_tallies(&model, 2, TALLIES({ { 7, 8, 1, "w" }, { 1 } }));
	ck_assert(process->exited);
	ck_assert_str_eq(process->comm, "main");
	model_free(&model);
}
END_TEST

START_TEST(a_reused_pid_is_another_task_but_late_counts_are_not)
{
	struct model model = feed_engine_model();

	feed_tallies(&model, 1, TALLIES({ { 7, 7, 1, "old" }, { 1 } }));
	feed_tallies(&model, 2, TALLIES({ { 7, 7, 1, "old" }, { 20 } }));
	feed_tallies(&model, 3, TALLIES({ { 7, 7, 0, "new" }, { 300 } }));
	end_spans(&model, 3, 0);
	ck_assert_uint_eq(model.tallies.processes.rows.len, 3);
	ck_assert_uint_eq(faults(&model.tallies.processes, 7, 7, SPAN_RUN), 300);
	ck_assert_uint_eq(sum_of(&model.tallies.threads, SPAN_RUN), 321);
	model_free(&model);
}
END_TEST

START_TEST(the_first_to_exit_are_folded_and_no_count_is_lost)
{
	struct model model = feed_engine_model(), copy;
	const struct tally_set *threads = &copy.tallies.threads;

	feed_tallies(&model, 1, TALLIES({ { 1, 1, 0, "make" }, { 1 } }));
	for (int32_t pid = 2; pid <= TALLY_ROWS_MAX; pid++)
		tallies_add(&model.tallies, &(struct tally_head){ pid, pid, 1, "cc" },
			    (uint64_t[]){ 1, 0 }, 1);
	end_spans(&model, 1, READING_INTERVAL);
	model_copy(&copy, &model);
	model_free(&model);
	feed_tallies(&copy, 2,
		     TALLIES({ { 1, 200001, 0, "a" }, { 5 } }, { { 1, 200002, 0, "b" }, { 5 } }));
	end_spans(&copy, 2, READING_INTERVAL);
	ck_assert(threads->folded == 2 && threads->rows.len == TALLY_ROWS_MAX + 1);
	ck_assert(tallies_find(threads, 1, 1) && !tallies_find(threads, 3, 3) &&
		  tallies_find(threads, 4, 4));
	ck_assert_uint_eq(faults(threads, 0, 0, SPAN_RUN), 2);
	ck_assert_uint_eq(sum_of(threads, SPAN_RUN), TALLY_ROWS_MAX + 10);
	ck_assert_uint_eq(sum_of(threads, SPAN_INTERVAL), 10);
	ck_assert_uint_eq(faults(&copy.tallies.processes, 3, 3, SPAN_RUN), 1);
	model_free(&copy);
}
END_TEST

START_TEST(a_merged_event_is_the_sum_of_its_parts)
{
	const struct record_tallies record = { .head.type = RECORD_TALLIES, .events = 2 };
	const uint64_t words[] = { 2, 3, 0, 0, 0, 0, 30, 4 };
	struct model model = feed_engine_model();
	struct event_info part = feed_info(&model, "big/faults/");
	struct value value;

	part.role = ROLE_PART;
	feed_describe(&model, 2, 0, part);
	feed_describe(&model, 3, 0, part);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), words, sizeof(words)), 0);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(99), EXACTLY(0), EXACTLY(0), EXACTLY(0)));
	ck_assert(model_tally_value(&model.events.at[0], tallies_remainder(&model.tallies.threads),
				    SPAN_RUN, model_value(&model.events.at[0], SPAN_RUN), &value));
	ck_assert_uint_eq(value.number, 34);
	model_free(&model);
}
END_TEST

START_TEST(senseless_tallies_change_nothing)
{
	static const struct {
		uint64_t events, length, words[6];
	} cases[] = {
		{ UINT64_MAX - 3, 0, { 0 } }, /* with a head, an entry would have no length */
		{ 2, 1, { 0 } },
		{ 1, 1, { 2 } },    /* no such event */
		{ 2, 2, { 1, 1 } }, /* one event twice */
		{ 1, 5, { 0 } },    /* a thread without its value */
		{ 1, 6, { 0, 7 } }, /* only one of its ids is 0 */
		{ 1, 6, { 0, UINT64_MAX } },
	};
	struct model model = feed_engine_model();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct record_tallies record = { .head.type = RECORD_TALLIES,
						       .events = cases[i].events };

		ck_assert_int_eq(feed_try(&model, &record, sizeof(record), cases[i].words,
					  cases[i].length * sizeof(uint64_t)),
				 -EBADMSG);
	}
	ck_assert(!model.tallies.columns && !model.tallies.threads.rows.len);
	feed_tallies(&model, 1, TALLIES({ { 7, 7, 0, "sixteen-bytes-xx" }, { UINT64_MAX } }));
	ck_assert_uint_eq(strlen(tallies_find(&model.tallies.threads, 7, 7)->comm), 15);
	model_free(&model);
}
END_TEST

SUITE(tallies, tallies_belong_to_the_spans_that_the_next_readings_end,
      a_process_has_its_main_threads_name_and_ends_with_its_last,
      a_reused_pid_is_another_task_but_late_counts_are_not,
      the_first_to_exit_are_folded_and_no_count_is_lost, a_merged_event_is_the_sum_of_its_parts,
      senseless_tallies_change_nothing);
