#include <errno.h>
#include <string.h>

#include "model/task/task_query.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static void end_spans(struct model *model, uint64_t time_ns, uint16_t flags)
{
	feed_reading(model, time_ns, flags, COUNTS(EXACTLY(0), EXACTLY(0)));
}

static uint64_t faults(const struct task_count_set *set, int32_t pid, int32_t tid, enum span span)
{
	const struct task_count *task =
		tid ? task_counts_find(set, pid, tid) : task_counts_remainder(set);

	ck_assert_ptr_nonnull(task);
	return task_count_cell(task, 0).spans[span];
}

static uint64_t sum_of(const struct task_count_set *set, enum span span)
{
	uint64_t sum = 0;

	VEC_EACH(row, set->rows)
		sum += task_count_cell(row, 0).spans[span];
	return sum;
}

START_TEST(task_counts_belong_to_the_spans_that_the_next_readings_end)
{
	struct model model = feed_engine_model();
	const struct task_count_set *threads = &model.task_counts.threads;

	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 7, 0, "main", 0, 0 }, { 1 } },
				     { { 7, 8, 0, "w", 0, 0 }, { 20 } }));
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_RUN), 0);
	end_spans(&model, 1, READING_INTERVAL);
	feed_task_counts(&model, 2, TASK_COUNTS({ { 7, 7, 0, "main", 0, 0 }, { 300 } }));
	end_spans(&model, 2, READING_INTERVAL | READING_REFRESH);
	ck_assert_uint_eq(faults(threads, 7, 7, SPAN_RUN), 301);
	ck_assert_uint_eq(faults(threads, 7, 7, SPAN_INTERVAL), 300);
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_INTERVAL), 0);
	ck_assert_uint_eq(faults(threads, 7, 8, SPAN_REFRESH), 20);
	ck_assert_uint_eq(threads->changed[SPAN_INTERVAL].len, 1);
	ck_assert_uint_eq(faults(&model.task_counts.processes, 7, 7, SPAN_RUN), 321);
	model_free(&model);
}
END_TEST

START_TEST(a_process_has_its_main_threads_name_and_ends_with_its_last)
{
	struct model model = feed_engine_model();
	const struct task_count *process;

	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 8, 0, "w", 0, 0 }, { 1 } },
				     { { 7, 7, 1, "main", 0, 0 }, { 1 } }));
	process = task_counts_find(&model.task_counts.processes, 7, 7);
	ck_assert(!process->exited);
	feed_task_counts(&model, 2, TASK_COUNTS({ { 7, 8, 1, "w", 0, 0 }, { 1 } }));
	ck_assert(process->exited);
	ck_assert_str_eq(process->comm, "main");
	model_free(&model);
}
END_TEST

START_TEST(a_reused_pid_is_another_task_but_late_counts_are_not)
{
	struct model model = feed_engine_model();

	feed_task_counts(&model, 1, TASK_COUNTS({ { 7, 7, 1, "old", 0, 0 }, { 1 } }));
	feed_task_counts(&model, 2, TASK_COUNTS({ { 7, 7, 1, "old", 0, 0 }, { 20 } }));
	feed_task_counts(&model, 3, TASK_COUNTS({ { 7, 7, 0, "new", 0, 0 }, { 300 } }));
	end_spans(&model, 3, 0);
	ck_assert_uint_eq(model.task_counts.processes.rows.len, 3);
	ck_assert_uint_eq(faults(&model.task_counts.processes, 7, 7, SPAN_RUN), 300);
	ck_assert_uint_eq(sum_of(&model.task_counts.threads, SPAN_RUN), 321);
	model_free(&model);
}
END_TEST

START_TEST(the_first_to_exit_are_folded_and_no_count_is_lost)
{
	struct model model = feed_engine_model(), copy;
	const struct task_count_set *threads = &copy.task_counts.threads;

	feed_task_counts(&model, 1, TASK_COUNTS({ { 1, 1, 0, "make", 0, 0 }, { 1 } }));
	for (int32_t pid = 2; pid <= TASK_COUNT_ROWS_MAX; pid++)
		task_counts_add(&model.task_counts,
				&(struct task_count_head){ pid, pid, 1, "cc", 0, 0 },
				(uint64_t[]){ 1, 0 }, 1);
	end_spans(&model, 1, READING_INTERVAL);
	model_copy(&copy, &model);
	model_free(&model);
	feed_task_counts(&copy, 2,
			 TASK_COUNTS({ { 1, 200001, 0, "a", 0, 0 }, { 5 } },
				     { { 1, 200002, 0, "b", 0, 0 }, { 5 } }));
	end_spans(&copy, 2, READING_INTERVAL);
	ck_assert(threads->folded == 2 && threads->rows.len == TASK_COUNT_ROWS_MAX + 1);
	ck_assert(task_counts_find(threads, 1, 1) && !task_counts_find(threads, 3, 3) &&
		  task_counts_find(threads, 4, 4));
	ck_assert_uint_eq(faults(threads, 0, 0, SPAN_RUN), 2);
	ck_assert_uint_eq(sum_of(threads, SPAN_RUN), TASK_COUNT_ROWS_MAX + 10);
	ck_assert_uint_eq(sum_of(threads, SPAN_INTERVAL), 10);
	ck_assert_uint_eq(faults(&copy.task_counts.processes, 3, 3, SPAN_RUN), 1);
	model_free(&copy);
}
END_TEST

START_TEST(a_merged_event_is_the_sum_of_its_parts)
{
	const struct record_task_counts record = { .head.type = RECORD_TASK_COUNTS, .events = 3 };
	/* Between the parts stands a measure that only a later release knows. */
	const uint64_t words[] = { 2, FIRST_MEASURE, 3, 0, 0, 0, 0, 0, 0, 30, 500, 4 };
	struct model model = feed_engine_model();
	struct event_info part = feed_info(&model, "big/faults/");
	struct task_query query;

	part.role = ROLE_PART;
	feed_describe(&model, 2, 0, part);
	feed_describe(&model, 3, 0, part);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), words, sizeof(words)), 0);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(99), EXACTLY(0), EXACTLY(0), EXACTLY(0)));
	query = task_query_make(&model, (struct task_request){ .sources = TASKS_FROM_ANY });
	ck_assert_uint_eq(task_query_value(&query, &query.remainder, model.events.at).value.number,
			  34);
	task_query_free(&query);
	model_free(&model);
}
END_TEST

START_TEST(senseless_task_counts_change_nothing)
{
	static const struct {
		uint64_t events, length, words[7];
	} cases[] = {
		{ UINT64_MAX - 3, 0, { 0 } }, /* with a head, an entry would have no length */
		{ 2, 1, { 0 } },
		{ 1, 1, { 2 } },    /* no such event */
		{ 2, 2, { 1, 1 } }, /* one event twice */
		{ 1, 6, { 0 } },    /* a thread without its value */
		{ 1, 7, { 0, 7 } }, /* only one of its ids is 0 */
		{ 1, 7, { 0, UINT64_MAX } },
	};
	struct model model = feed_engine_model();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct record_task_counts record = { .head.type = RECORD_TASK_COUNTS,
							   .events = cases[i].events };

		ck_assert_int_eq(feed_try(&model, &record, sizeof(record), cases[i].words,
					  cases[i].length * sizeof(uint64_t)),
				 -EBADMSG);
	}
	ck_assert(!model.task_counts.columns && !model.task_counts.threads.rows.len);
	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 7, 0, "sixteen-bytes-xx", 0, 0 }, { UINT64_MAX } }));
	ck_assert_uint_eq(strlen(task_counts_find(&model.task_counts.threads, 7, 7)->comm), 15);
	model_free(&model);
}
END_TEST

SUITE(task_counts, task_counts_belong_to_the_spans_that_the_next_readings_end,
      a_process_has_its_main_threads_name_and_ends_with_its_last,
      a_reused_pid_is_another_task_but_late_counts_are_not,
      the_first_to_exit_are_folded_and_no_count_is_lost, a_merged_event_is_the_sum_of_its_parts,
      senseless_task_counts_change_nothing);
