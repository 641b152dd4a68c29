/* The pairing of hits, and the log that keeps them. */
#include "model/trace.h"
#include "tests/unit/suites.h"

#define LATER TRACE_PARTNER_WAIT_NS

static void hit(struct trace_log *log, uint64_t time_ns, int32_t subject, enum trace_turn turn)
{
	trace_add(log, &(struct trace_line){
			       .time_ns = time_ns, .subject = subject, .turn = (uint8_t)turn });
}

/* A character for each line: no partner sought, awaited, found, none, unknown. */
static void expect(const struct trace_log *log, const char *wanted)
{
	char verdicts[16] = "";

	for (uint64_t number = 0; number < log->next; number++)
		verdicts[number] = "-.=!u"[trace_at(log, number)->partner];
	ck_assert_str_eq(verdicts, wanted);
}

START_TEST(hits_pair_with_those_of_their_own_task)
{
	struct trace_log log = { 0 };

	hit(&log, 100, 1, TURN_FIRST);
	hit(&log, 150, 2, TURN_FIRST);
	hit(&log, 400, 1, TURN_SECOND);
	expect(&log, "=.=");
	ck_assert_uint_eq(trace_at(&log, 2)->apart_ns, 300);
	hit(&log, 500, 2, TURN_FIRST);
	hit(&log, 600, 2, TURN_SECOND);
	hit(&log, 700, 2, TURN_SECOND);
	expect(&log, "=!===!");
	trace_free(&log);
}

START_TEST(a_hit_is_alone_only_once_its_partner_is_overdue)
{
	struct trace_log log = { 0 };

	hit(&log, 10, 1, TURN_SECOND); /* its partner may have come before the trace */
	hit(&log, LATER, 2, TURN_SECOND);
	hit(&log, LATER, 3, TURN_FIRST);
	trace_advance(&log, 2 * LATER);
	expect(&log, "u!.");
	trace_advance(&log, 2 * LATER + 1);
	expect(&log, "u!!");
	hit(&log, 3 * LATER, 3, TURN_SECOND);
	hit(&log, 3 * LATER, 4, TURN_FIRST);
	trace_break(&log);
	expect(&log, "u!==u");
	trace_free(&log);
}

START_TEST(nothing_pairs_across_a_gap_or_is_alone_near_one)
{
	struct trace_log log = { 0 };

	hit(&log, LATER, 1, TURN_FIRST);
	trace_add(&log, &(struct trace_line){ .time_ns = LATER, .dropped = 5 });
	hit(&log, LATER + 1, 1, TURN_SECOND);
	hit(&log, LATER + 2, 1, TURN_SECOND);
	hit(&log, LATER + 3, 1, TURN_FIRST);
	hit(&log, LATER + 4, 1, TURN_FIRST);
	hit(&log, LATER + 5, 1, TURN_SECOND);
	trace_advance(&log, 2 * LATER);
	hit(&log, 3 * LATER, 1, TURN_SECOND);
	expect(&log, "u-uuu==!");
	trace_free(&log);
}

START_TEST(the_log_keeps_the_latest_lines_and_a_copy_stands_still)
{
	struct trace_log log = { 0 }, copy = { 0 };

	for (uint64_t number = 0; number < 3 * TRACE_LINES + 7; number++)
		hit(&log, number, 1, TURN_NONE);
	ck_assert_uint_eq(log.lines.len, TRACE_LINES);
	trace_copy(&copy, &log);
	hit(&log, log.next, 1, TURN_NONE);
	ck_assert_uint_eq(trace_first(&copy), 2 * TRACE_LINES + 7);
	for (uint64_t number = trace_first(&copy); number < copy.next; number++)
		ck_assert_uint_eq(trace_at(&copy, number)->time_ns, number);
	trace_copy(&copy, &log);
	ck_assert_uint_eq(trace_at(&copy, log.next - 1)->time_ns, log.next - 1);
	trace_free(&log);
	trace_free(&copy);
}

SUITE(trace, hits_pair_with_those_of_their_own_task,
      a_hit_is_alone_only_once_its_partner_is_overdue,
      nothing_pairs_across_a_gap_or_is_alone_near_one,
      the_log_keeps_the_latest_lines_and_a_copy_stands_still);
