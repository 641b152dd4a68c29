#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/stat.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define CSV .format = STAT_CSV, .separator = ","
#define EXPECT(text, part) ck_assert_msg(strstr((text), (part)), "no '%s' in:\n%s", (part), (text))

struct page {
	char text[8192];
	FILE *out;
	struct stat_printer *printer;
};

static void page_open(struct page *page, struct stat_layout layout)
{
	layout.plain_numbers = true;
	page->text[0] = '\0';
	page->out = fmemopen(page->text, sizeof(page->text), "w");
	page->printer = stat_printer_new(&layout, page->out);
}

static const char *page_close(struct page *page, const struct model *model)
{
	stat_print_totals(page->printer, model);
	stat_printer_free(page->printer);
	fclose(page->out);
	return page->text;
}

static const char *totals(struct page *page, const struct model *model, struct stat_layout layout)
{
	page_open(page, layout);
	stat_add_run(page->printer, model);
	return page_close(page, model);
}

static struct model command(void)
{
	struct model model = { 0 };

	feed_run(&model, TARGET_COMMAND, "work");
	feed_whole_slot(&model);
	return model;
}

/* The build machine may have no PMU, so the comparison with perf never sees these rows. */
START_TEST(hardware_rows_keep_perfs_columns)
{
	struct model model = command();
	struct page page;

	feed_event(&model, "cycles", STATUS_COUNTED);
	feed_event(&model, "instructions", STATUS_COUNTED);
	feed_event(&model, "idle-cycles-backend", STATUS_COUNTED);
	feed_event(&model, "branches", STATUS_COUNTED);
	feed_reading(&model, NS_PER_S, 0,
		     COUNTS(EXACTLY(400), { 250, 10, 5 }, EXACTLY(50), { 0, 10, 0 }));
	totals(&page, &model, (struct stat_layout){ 0 });
	EXPECT(page.text,
	       "\n               500      instructions                     #    1.25  insn per cycle           (50.00%)\n");
	EXPECT(page.text,
	       "\n                50      idle-cycles-backend              #   12.50% backend cycles idle    \n");
	EXPECT(page.text, "  (0.00%)\n\n       1.000000000 seconds time elapsed\n");
	ck_assert_str_eq(totals(&page, &model, (struct stat_layout){ CSV }),
			 "400,,cycles,1000,100.00,,\n"
			 "500,,instructions,5,50.00,1.25,insn per cycle\n"
			 "50,,idle-cycles-backend,1000,100.00,12.50,backend cycles idle\n"
			 "<not counted>,,branches,0,0.00,,\n");
	model_free(&model);
}
END_TEST

START_TEST(each_status_has_its_marker_and_text_its_reason)
{
	struct model model = command();
	struct page page;

	feed_event(&model, "cs", STATUS_COUNTED);
	feed_event(&model, "faults", STATUS_USER_ONLY);
	feed_event(&model, "msr/tsc/", STATUS_USER_ONLY);
	feed_event(&model, "migrations", STATUS_GATED);
	feed_event(&model, "cycles", STATUS_UNSUPPORTED);
	feed_event(&model, "branches", STATUS_DENIED);
	ck_assert_str_eq(totals(&page, &model, (struct stat_layout){ CSV }),
			 "0,,cs,0,100.00,,\n"
			 "0,,faults:u,0,100.00,,\n"
			 "0,,msr/tsc/u,0,100.00,,\n"
			 "<not counted>,,migrations,0,100.00,,\n"
			 "<not supported>,,cycles,0,100.00,,\n"
			 "<not supported>,,branches,0,100.00,,\n");
	EXPECT(totals(&page, &model, (struct stat_layout){ 0 }),
	       "elapsed\n\n# FAULTS, MSR/TSC/\n#   user-only\n"
	       "# MIGRATIONS\n#   gated: no window has opened yet\n");
	model_free(&model);
}
END_TEST

START_TEST(cpus_are_pooled_by_topology)
{
	static const char *const expected[] = {
		[ROWS_TOTAL] = "15,,cs,4000,100.00,,\n",
		[ROWS_PER_CORE] =
			("S0-D0-C0,2,10,,cs,2000,100.00,,\nS1-D0-C0,1,4,,cs,1000,100.00,,\n"
			 "S1-D0-C1,1,1,,cs,1000,100.00,,\n"),
		[ROWS_PER_DIE] = "S0-D0,2,10,,cs,2000,100.00,,\nS1-D0,2,5,,cs,2000,100.00,,\n",
		[ROWS_PER_SOCKET] = "S0,2,10,,cs,2000,100.00,,\nS1,2,5,,cs,2000,100.00,,\n",
		[ROWS_PER_NODE] = "N0,2,10,,cs,2000,100.00,,\nN1,2,5,,cs,2000,100.00,,\n",
	};
	struct model model = { 0 };
	struct page page;

	feed_cpu(&model, 0, 1, 1);
	feed_cpu(&model, 1, 0, 0);
	feed_cpu(&model, 2, 0, 1);
	feed_cpu(&model, 3, 0, 0);
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(1), EXACTLY(2), EXACTLY(4), EXACTLY(8)));
	for (enum stat_rows rows = 0; rows < ARRAY_LEN(expected); rows++)
		if (expected[rows])
			ck_assert_str_eq(
				totals(&page, &model, (struct stat_layout){ CSV, .rows = rows }),
				expected[rows]);
	model_free(&model);
}
END_TEST

START_TEST(thread_names_stay_one_field)
{
	struct model model = { 0 };
	struct page page;

	feed_thread(&model, 7, "calm");
	feed_thread(&model, 8, "a\"b,c\\\n\xff");
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(1), EXACTLY(UINT64_MAX)));
	ck_assert_str_eq(
		totals(&page, &model, (struct stat_layout){ CSV, .rows = ROWS_PER_THREAD }),
		"a\\x22b\\x2cc\\\\x0a\\xff-8,18446744073709551615,,cs,1000,100.00,,\n"
		"calm-7,1,,cs,1000,100.00,,\n");
	EXPECT(totals(&page, &model, (struct stat_layout){ STAT_JSON, .rows = ROWS_PER_THREAD }),
	       "{\"thread\" : \"a\\\"b,c\\\\\\\\x0a\\\\xff-8\", "
	       "\"counter-value\" : \"18446744073709551615.000000\", ");
	model_free(&model);
}
END_TEST

START_TEST(rounded_intervals_add_up_to_the_total)
{
	struct model model = command();
	struct page page;

	feed_event(&model, "task-clock", STATUS_COUNTED);
	page_open(&page, (struct stat_layout){ CSV, .intervals = true, .summary = true });
	for (uint64_t tick = 1; tick <= 3; tick++) {
		feed_reading(&model, tick * NS_PER_MS, READING_INTERVAL,
			     COUNTS({ tick * 4000, tick, tick }));
		stat_print_interval(page.printer, &model);
	}
	ck_assert_str_eq(page_close(&page, &model),
			 "     0.001000000,0.00,msec,task-clock,1,100.00,0.004,CPUs utilized\n"
			 "     0.002000000,0.01,msec,task-clock,1,100.00,0.004,CPUs utilized\n"
			 "     0.003000000,0.00,msec,task-clock,1,100.00,0.004,CPUs utilized\n"
			 "         summary,0.01,msec,task-clock,3,100.00,0.004,CPUs utilized\n");
	model_free(&model);
}
END_TEST

START_TEST(repeats_give_the_mean_and_its_error)
{
	struct model model = { 0 };
	struct page page;

	page_open(&page, (struct stat_layout){ .repeats = true });
	for (uint64_t run = 1; run <= 3; run++) {
		model_free(&model);
		model = command();
		feed_event(&model, "cs", STATUS_COUNTED);
		feed_reading(&model, run * NS_PER_S, 0, COUNTS(EXACTLY(run * 100)));
		stat_add_run(page.printer, &model);
	}
	page_close(&page, &model);
	EXPECT(page.text, "for 'work' (3 runs):\n\n               200      cs  ");
	EXPECT(page.text,
	       "( +- 28.87% )\n\n             2.000 +- 0.577 seconds time elapsed  ( +- 28.87% )\n");
	model_free(&model);
}
END_TEST

START_TEST(parts_replace_their_parent_and_removed_events_leave)
{
	struct model model = command();
	struct event_info part = feed_info(&model, "cpu_core/cycles/"),
			  gone = feed_info(&model, "cs");
	struct event_info energy = feed_info(&model, "power/energy-pkg/");
	struct page page;

	part.role = ROLE_PART;
	part.some_cores = true;
	gone.removed = true;
	energy.scale = 0.25;
	TEXT_COPY(energy.unit, "Joules");
	TEXT_COPY(energy.cgroup, "a,b");
	feed_event(&model, "cycles", STATUS_COUNTED);
	feed_describe(&model, 1, 0, part);
	feed_describe(&model, 2, 0, gone);
	feed_describe(&model, 3, 0, energy);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(9), { 9, 1000, 400 }, EXACTLY(1), EXACTLY(5)));
	ck_assert_str_eq(totals(&page, &model, (struct stat_layout){ CSV }),
			 "9,,cycles,,1000,100.00,,\n"
			 "1.25,Joules,power/energy-pkg/,a\\x2cb,1000,100.00,,\n");
	ck_assert_str_eq(totals(&page, &model, (struct stat_layout){ CSV, .no_merge = true }),
			 "9,,cpu_core/cycles/,,400,100.00,,\n"
			 "1.25,Joules,power/energy-pkg/,a\\x2cb,1000,100.00,,\n");
	model_free(&model);
}
END_TEST

START_TEST(windows_and_losses_follow_the_text_alone)
{
	struct model model = command();
	struct page page;

	feed_event(&model, "faults", STATUS_COUNTED);
	feed_empty_window(&model, 5000, COUNTS(EXACTLY(0)));
	for (uint64_t i = 1; i <= 4; i++)
		feed_window(&model, "fill\033", 0, i, i == 4 ? WINDOW_UNFINISHED : 0,
			    COUNTS(EXACTLY(i * 100)));
	feed_lost(&model, (struct losses){ .acks = 2, .all_acks = 8 });
	EXPECT(totals(&page, &model, (struct stat_layout){ 0 }),
	       "# Lost: 25.00% of acks went unread (2 of 8).\n#\n"
	       "# Window 'fill\\x1b': 3 instances, and 1 unfinished\n"
	       "#              total   min   p50   p99   max  unfinished\n"
	       "#   wall time   6 ns  1 ns  2 ns  3 ns  3 ns        4 ns\n"
	       "#   FAULTS       600   100   200   300   300         400\n"
	       "#\n# An empty window costs this much, which is not subtracted:\n"
	       "#   wall time  5.00 us\n"
	       "#   FAULTS           0\n");
	ck_assert_str_eq(totals(&page, &model, (struct stat_layout){ CSV }),
			 "0,,faults,0,100.00,,\n");
	model_free(&model);
}
END_TEST

START_TEST(a_window_table_fits_80_columns_and_cuts_nothing)
{
	struct model model = command();
	struct page page;

	feed_event(&model, "exceptions:page_fault_kernel", STATUS_USER_ONLY);
	feed_window(&model, "fill", 0, 1, 0, COUNTS(EXACTLY(123456789012)));
	const char *table = strstr(totals(&page, &model, (struct stat_layout){ 0 }), "# Window");

	EXPECT(table, "#   EXCEPTIONS:PAGE_FAULT_KERNEL\n#   ");
	EXPECT(table, "  123456789012  123456789012\n#     (user-only)\n");
	for (const char *line = table; *line; line += strcspn(line, "\n") + 1)
		ck_assert_uint_le(strcspn(line, "\n"), 80);
	model_free(&model);
}
END_TEST

START_TEST(an_interval_has_the_processes_that_ran_and_any_remainder)
{
	struct model model = feed_engine_model();
	struct page page;

	page_open(&page, (struct stat_layout){ CSV, .rows = ROWS_PER_PROCESS, .intervals = true });
	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 9, 9, 1, "a,b", 0, 0 }, { 1, 2 } },
				     { { 7, 8, 0, "w", 0, 0 }, { 10, 0 } },
				     { { 7, 7, 0, "main", 0, 0 }, { 20, 0 } }));
	feed_reading(&model, 1, READING_INTERVAL, COUNTS(EXACTLY(31), EXACTLY(2)));
	stat_print_interval(page.printer, &model);
	feed_task_counts(&model, 2,
			 TASK_COUNTS({ { 7, 8, 0, "w", 0, 0 }, { 4, 0 } }, { { 0 }, { 0, 5 } }));
	feed_reading(&model, 2, READING_INTERVAL, COUNTS({ 35, 2000, 2000 }, { 7, 2000, 2000 }));
	stat_print_interval(page.printer, &model);
	ck_assert_str_eq(page_close(&page, &model),
			 "     0.000000001,main-7,30,,faults,1000,100.00,,\n"
			 "     0.000000001,a\\x2cb-9,1,,faults,1000,100.00,,\n"
			 "     0.000000001,main-7,0,,cs,1000,100.00,,\n"
			 "     0.000000001,a\\x2cb-9,2,,cs,1000,100.00,,\n"
			 "     0.000000002,main-7,4,,faults,1000,100.00,,\n"
			 "     0.000000002,main-7,0,,cs,1000,100.00,,\n"
			 "     0.000000002,(remainder)-0,5,,cs,1000,100.00,,\n");
	EXPECT(totals(&page, &model, (struct stat_layout){ STAT_JSON, .rows = ROWS_PER_THREAD }),
	       "{\"thread\" : \"w-8\", \"counter-value\" : \"14.0");
	EXPECT(totals(&page, &model, (struct stat_layout){ STAT_JSON, .rows = ROWS_PER_PROCESS }),
	       "{\"process\" : \"main-7\", \"counter-value\" : \"34.0");
	model_free(&model);
}
END_TEST

START_TEST(what_no_task_can_show_falls_to_the_remainder)
{
	struct model model = feed_engine_model();
	struct page page;

	feed_event(&model, "cycles", STATUS_UNSUPPORTED);
	feed_event(&model, "migrations", STATUS_COUNTED);
	feed_task_counts(&model, 1, TASK_COUNTS({ { 7, 7, 0, "idle", 0, 0 }, { 0, 0 } }));
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(0), EXACTLY(0), { 0 }, EXACTLY(6)));
	ck_assert_str_eq(
		totals(&page, &model, (struct stat_layout){ CSV, .rows = ROWS_PER_THREAD }),
		"(remainder)-0,<not supported>,,cycles,0,100.00,,\n"
		"(remainder)-0,6,,migrations,1000,100.00,,\n");
	model_free(&model);
}
END_TEST

START_TEST(without_task_counts_a_process_is_the_sum_of_its_slots)
{
	struct model model = { 0 };
	struct page page;

	feed_run(&model, TARGET_PROCESSES, "7");
	feed_thread(&model, 8, "w");
	feed_thread(&model, 7, "main");
	model.slots.at[0].pid = 7;
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(1), EXACTLY(20)));
	ck_assert_str_eq(
		totals(&page, &model, (struct stat_layout){ CSV, .rows = ROWS_PER_PROCESS }),
		"main-7,21,,cs,2000,100.00,,\n");
	model_free(&model);
}
END_TEST

START_TEST(text_says_what_the_counts_and_the_rows_cover)
{
	struct record_row row = { .name = "read", .count = 2, .kind = WINDOW_SYSCALL };
	struct model model = feed_engine_model();
	struct page page;

	feed_reading(&model, 1, 0, COUNTS(EXACTLY(50), EXACTLY(0)));
	feed_whole(&model, COUNTS(EXACTLY(200), EXACTLY(0)));
	ck_assert(!feed_row(&model, row, WORDS(COLUMN(ROW_WALL_TIME, 2, 100), COLUMN(0, 2, 25))));
	row.head.flags = ROW_EMPTY;
	ck_assert(!feed_row(&model, row, WORDS(COLUMN(ROW_WALL_TIME, 2, 80))));
	ck_assert(
		!feed_region(&model, RECORD_WINDOW, "parse", 0, 5, COUNTS(EXACTLY(3), EXACTLY(0))));
	feed_lost(&model, (struct losses){ .edges = 4 });
	totals(&page, &model, (struct stat_layout){ .format = STAT_TEXT });
	EXPECT(page.text, "# Lost: 57.14% of windows could not be recorded (4 of 7).\n#\n"
			  "# The counts above are what fell inside the windows of --in.\n"
			  "#           inside  whole run   share\n"
			  "#   FAULTS      50        200  25.00%\n"
			  "#   CS           0          0       -\n#\n"
			  "# Window 'read' (syscall): 2 instances\n");
	EXPECT(page.text, "# Window 'parse' (region, covering the whole target): 1 instance\n");
	EXPECT(page.text,
	       "# An empty syscall window costs this much, which is not subtracted:\n#   wall time  80 ns\n\n");
	model_free(&model);
}
END_TEST

START_TEST(many_rows_get_a_line_each_by_wall_time)
{
	struct model model = feed_engine_model();
	struct page page;

	for (uint64_t i = 1; i <= 7; i++) {
		struct record_row row = { .count = i,
					  .unfinished = i == 6,
					  .kind = WINDOW_SYSCALL };

		TEXT_FORMAT(row.name, "call%d", (int)i);
		ck_assert(!feed_row(
			&model, row,
			WORDS(COLUMN(ROW_WALL_TIME, i, 100), COLUMN(0, i, 2), COLUMN(1, i, 1))));
	}
	EXPECT(totals(&page, &model, (struct stat_layout){ .format = STAT_TEXT }),
	       "#          calls  unfinished  wall time     p50     p99     max  FAULTS  CS\n"
	       "#   call7      7           0     700 ns  100 ns  100 ns  100 ns      14   7\n"
	       "#   call6      6           1     600 ns  100 ns  100 ns  100 ns      12   6\n");
	model_free(&model);
}
END_TEST

SUITE(stat, a_window_table_fits_80_columns_and_cuts_nothing, hardware_rows_keep_perfs_columns,
      each_status_has_its_marker_and_text_its_reason, cpus_are_pooled_by_topology,
      thread_names_stay_one_field, rounded_intervals_add_up_to_the_total,
      repeats_give_the_mean_and_its_error, parts_replace_their_parent_and_removed_events_leave,
      windows_and_losses_follow_the_text_alone,
      an_interval_has_the_processes_that_ran_and_any_remainder,
      what_no_task_can_show_falls_to_the_remainder,
      without_task_counts_a_process_is_the_sum_of_its_slots,
      text_says_what_the_counts_and_the_rows_cover, many_rows_get_a_line_each_by_wall_time);
