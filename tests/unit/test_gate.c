#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/control/gate.h"
#include "tests/unit/counting.h"
#include "tests/unit/suites.h"

/* A source that writes down what it is told. */
struct listener {
	struct source source;
	char heard[256];
};

struct run {
	struct counting *counting;
	struct listener any, user; /* one follows any event, and the other user_time alone */
	struct source *sources;
	struct gate gate;
	struct error error;
	char windows[256];
};

static void on_gate(struct source *source, enum edge_type state, uint64_t time_ns)
{
	(void)time_ns;
	TEXT_APPEND(((struct listener *)source)->heard, "%s ",
		    state == EDGE_CLOSED ? "closed"
		    : state == EDGE_OPEN ? "open"
					 : "window");
}

static void on_window(struct source *source, const struct edge *edge)
{
	TEXT_APPEND(((struct listener *)source)->heard, "%s%s ",
		    edge->type == EDGE_BEGIN ? "<" : ">", edge->name);
}

/* Its gate is closed. */
static struct run *run_new(void)
{
	static const struct source_ops listening = { .gate = on_gate, .window = on_window };
	struct run *run = alloc_array(1, sizeof(*run));

	run->counting = counting_new("user_time,system_time", COUNT_BY_PERF, false);
	run->any.source = (struct source){ .ops = &listening, .next = &run->user.source };
	run->user.source = (struct source){ .ops = &listening, .gated_by = 1 };
	run->sources = &run->any.source;
	run->gate.accumulator = &run->counting->accumulator;
	run->gate.sources = &run->sources;
	return run;
}

static void spend(struct run *run, long user_us)
{
	counting_spend(run->counting, user_us, 0);
}

static void begin(struct run *run, const char *name)
{
	ck_assert_int_eq(gate_begin(&run->gate, name, &run->error), 0);
}

static void end(struct run *run, const char *name)
{
	ck_assert_int_eq(gate_end(&run->gate, name, &run->error), 0);
}

/* Ends the run. `windows` has NAME=MICROSECONDS for each, with a "?" if it is unfinished. */
static void expect(struct run *run, uint64_t total_us, const char *windows)
{
	record_list told;

	accumulator_read(run->gate.accumulator);
	gate_finish(&run->gate);
	told = counting_records(run->counting, RECORD_WINDOW);
	VEC_EACH(record, told) {
		const struct record_window *window = (const struct record_window *)*record;

		TEXT_APPEND(run->windows, "%s=%" PRIu64 "%s ", window->name,
			    window->counts[0].value / NS_PER_US,
			    window->head.flags & WINDOW_UNFINISHED ? "?" : "");
	}
	if (windows)
		ck_assert_str_eq(run->windows, windows);
	ck_assert_uint_eq(counting_total(run->counting, 0), total_us * NS_PER_US);
	VEC_FREE(told);
	gate_free(&run->gate);
	counting_free(run->counting);
	free(run);
}

START_TEST(a_repeated_enable_or_disable_changes_nothing)
{
	struct run *run = run_new();

	spend(run, 1);
	gate_enable(&run->gate, NULL, true);
	spend(run, 20);
	gate_enable(&run->gate, NULL, true);
	spend(run, 300);
	gate_disable(&run->gate, NULL);
	spend(run, 4000);
	gate_disable(&run->gate, NULL);
	expect(run, 320, WINDOW_UNNAMED "=320 ");
}
END_TEST

START_TEST(named_windows_nest_and_close_the_gate_behind_them)
{
	struct run *run = run_new();

	begin(run, "outer");
	spend(run, 1);
	begin(run, "inner");
	spend(run, 20);
	end(run, "inner");
	spend(run, 300);
	end(run, "");
	spend(run, 4000);
	ck_assert_str_eq(run->any.heard, "<outer open <inner open > open > closed ");
	expect(run, 321, "inner=20 outer=321 ");
}
END_TEST

START_TEST(an_end_goes_back_to_the_pause_before_its_begin)
{
	struct run *run = run_new();

	begin(run, "outer");
	gate_disable(&run->gate, NULL);
	spend(run, 1);
	begin(run, "inner");
	spend(run, 20);
	end(run, "");
	spend(run, 300);
	gate_enable(&run->gate, NULL, true);
	spend(run, 4000);
	end(run, "");
	spend(run, 50000);
	expect(run, 4020, "inner=20 outer=4020 ");
}
END_TEST

START_TEST(a_wrong_end_is_refused_and_what_stays_open_is_unfinished)
{
	struct run *run = run_new();

	ck_assert_int_eq(gate_end(&run->gate, "", &run->error), -EINVAL);
	gate_enable(&run->gate, NULL, true);
	spend(run, 1);
	begin(run, "one");
	ck_assert_int_eq(gate_end(&run->gate, "other", &run->error), -EINVAL);
	spend(run, 20);
	expect(run, 21, "one=20? " WINDOW_UNNAMED "=21? ");
}
END_TEST

START_TEST(a_begin_that_is_too_deep_still_meets_its_end)
{
	struct run *run = run_new();

	for (int depth = 0; depth < GATE_DEPTH_MAX; depth++)
		begin(run, "fits");
	ck_assert_int_eq(gate_begin(&run->gate, "deep", &run->error), -EOVERFLOW);
	for (int depth = 0; depth < GATE_DEPTH_MAX; depth++)
		end(run, "");
	spend(run, 1);
	end(run, "fits");
	spend(run, 20);
	expect(run, 1, NULL);
}
END_TEST

START_TEST(a_source_may_follow_one_event)
{
	struct run *run = run_new();

	gate_enable(&run->gate, "system_time", true);
	spend(run, 1);
	gate_enable(&run->gate, "user_time", true);
	spend(run, 20);
	gate_disable(&run->gate, "user_time");
	spend(run, 300);
	gate_disable(&run->gate, "system_time");
	ck_assert_str_eq(run->any.heard, "window window window closed ");
	ck_assert_str_eq(run->user.heard, "closed window closed closed ");
	expect(run, 20, WINDOW_UNNAMED "=20 ");
}
END_TEST

SUITE(gate, a_repeated_enable_or_disable_changes_nothing,
      named_windows_nest_and_close_the_gate_behind_them,
      an_end_goes_back_to_the_pause_before_its_begin,
      a_wrong_end_is_refused_and_what_stays_open_is_unfinished,
      a_begin_that_is_too_deep_still_meets_its_end, a_source_may_follow_one_event);
