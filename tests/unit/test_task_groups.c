#include "base/clock.h"
#include "base/text.h"
#include "model/task/task_leaders.h"
#include "stream/process_record.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define BIRTH(pid) ((uint64_t)(pid)*NS_PER_S)

static void feed_process(struct model *model, int32_t pid, int32_t parent, const char *command,
			 bool exited, uint64_t faults)
{
	const struct record_process record = {
		{ .type = RECORD_PROCESS, .time_ns = 1 }, pid, parent, BIRTH(pid), BIRTH(parent), 0
	};
	struct fed_task_count counts = { { pid, pid, exited, "", BIRTH(pid), BIRTH(pid) },
					 { faults } };
	char text[32] = "u\0/\0";

	TEXT_COPY(counts.head.comm, command);
	text_copy(text + 4, sizeof(text) - 4, command);
	ck_assert_int_eq(feed_try(model, &record, sizeof(record), text, sizeof(text)), 0);
	feed_task_counts(model, 1, &counts, 1);
}

static void end_refresh(struct model *model, uint64_t seconds, uint64_t faults)
{
	feed_reading(model, seconds * NS_PER_S, READING_REFRESH,
		     COUNTS(EXACTLY(faults), EXACTLY(0)));
}

/* The rows at the top, each as "label=faults". */
static void expect_top(const struct model *model, enum task_grouping grouping, enum span span,
		       const char *wanted)
{
	struct task_groups groups = task_groups_make(model, grouping, span, NULL);
	char text[256] = "";

	TASK_GROUP_EACH(group, &groups, groups.all.at)
		TEXT_APPEND(text, "%s%s=%.0f", *text ? ", " : "", task_group_label(group).text,
			    task_group_amount(&groups, group, model->events.at));
	ck_assert_str_eq(text, wanted);
	task_groups_free(&groups);
}

static struct model build_from_a_login(void)
{
	struct model model = feed_engine_model();

	feed_process(&model, 1, 0, "init", false, 1);
	feed_process(&model, 2, 1, "sshd", false, 2);
	feed_process(&model, 3, 2, "bash", false, 4);
	feed_process(&model, 4, 3, "make", false, 8);
	feed_process(&model, 5, 4, "cc1", true, 16);
	feed_process(&model, 6, 4, "cc1", true, 32);
	end_refresh(&model, 1, 100);
	return model;
}

START_TEST(each_grouping_has_every_count_once)
{
	struct model model = build_from_a_login();

	expect_top(&model, GROUP_BY_COMMAND, SPAN_RUN, "init=1, sshd=2, bash=4, make=8, cc1 x2=48");
	expect_top(&model, GROUP_BY_BUILD, SPAN_RUN, "make +2=56, init=1, sshd=2, bash=4");
	expect_top(&model, GROUP_BY_PARENT, SPAN_RUN, "init=1, sshd=2, bash=4, make +2=56");
	expect_top(&model, GROUP_BY_CGROUP, SPAN_RUN, "/=63");
	expect_top(&model, GROUP_BY_NOTHING, SPAN_RUN, "init=1, sshd=2, bash=4, make=8, cc1 x2=48");
	end_refresh(&model, 2, 100);
	expect_top(&model, GROUP_BY_NOTHING, SPAN_REFRESH, "init=0, sshd=0, bash=0, make=0");
	model_free(&model);
}

START_TEST(a_leaders_share_is_of_the_events_whole_count)
{
	struct model model = build_from_a_login();
	struct task_groups groups = task_groups_make(&model, GROUP_BY_COMMAND, SPAN_REFRESH, NULL);
	struct task_leader leaders[2];

	ck_assert_uint_eq(task_groups_leaders(&groups, model.events.at, leaders, 2), 2);
	ck_assert_str_eq(leaders[0].label.text, "cc1 x2");
	ck_assert_double_eq_tol(leaders[0].share, 0.48, 1e-9);
	ck_assert_str_eq(leaders[1].label.text, "make");
	task_groups_free(&groups);
	model_free(&model);
}

START_TEST(what_no_task_had_is_named_when_it_is_the_largest_share)
{
	struct model model = feed_engine_model();
	struct task_leader leaders[3];

	feed_process(&model, 7, 1, "seen", false, 10);
	end_refresh(&model, 1, 100);
	struct task_groups groups = task_groups_make(&model, GROUP_BY_NOTHING, SPAN_REFRESH, NULL);

	ck_assert_uint_eq(task_groups_leaders(&groups, model.events.at, leaders, 3), 2);
	ck_assert_ptr_null(leaders[1].group);
	ck_assert_double_eq_tol(leaders[1].share, 0.9, 1e-9);
	ck_assert_str_eq(leaders[0].label.text, "seen 7");
	task_groups_free(&groups);
	model_free(&model);
}

START_TEST(a_group_keeps_its_size_until_the_next_reading)
{
	struct model model = build_from_a_login();
	const struct fed_task_count later[] = {
		{ { 4, 4, true, "make", BIRTH(4), BIRTH(4) }, { 0 } },
		{ { 9, 9, false, "make", BIRTH(9), BIRTH(9) }, { 5 } },
		{ { 10, 10, false, "make", BIRTH(10), BIRTH(10) }, { 5 } },
	};

	end_refresh(&model, 2, 100);
	feed_task_counts(&model, 2 * NS_PER_S + 1, later, ARRAY_LEN(later));
	expect_top(&model, GROUP_BY_COMMAND, SPAN_REFRESH, "init=0, sshd=0, bash=0, make=0");
	model_free(&model);
}

START_TEST(processes_that_claim_each_other_as_parent_are_still_listed)
{
	struct model model = feed_engine_model();

	feed_process(&model, 7, 8, "one", false, 1);
	feed_process(&model, 8, 7, "two", false, 2);
	end_refresh(&model, 1, 3);
	expect_top(&model, GROUP_BY_PARENT, SPAN_RUN, "one +1=3");
	model_free(&model);
}

START_TEST(proc_gives_rates_from_its_second_scan_and_no_wait_that_it_lacks)
{
	struct model model = { 0 };
	struct task_sample task = { 7, 7, .comm = "old" };

	feed_run(&model, TARGET_SYSTEM, "");
	feed_whole_slot(&model);
	feed_event(&model, "faults", STATUS_DENIED);
	feed_event(&model, "cs", STATUS_DENIED);
	feed_tasks(&model, NS_PER_S, &task, 1);
	end_refresh(&model, 1, 0);
	expect_top(&model, GROUP_BY_COMMAND, SPAN_REFRESH, "old=-1");
	task.figures[TASK_MINOR_FAULTS] = 90;
	task.figures[TASK_MAJOR_FAULTS] = 10;
	feed_tasks(&model, 3 * NS_PER_S, &task, 1);
	end_refresh(&model, 3, 0);
	expect_top(&model, GROUP_BY_COMMAND, SPAN_REFRESH, "old=50");
	expect_top(&model, GROUP_BY_COMMAND, SPAN_RUN, "old=100");
	struct task_groups groups = task_groups_make(&model, GROUP_BY_COMMAND, SPAN_REFRESH, NULL);

	ck_assert(task_group_waiting(&groups, groups.all.at).amount < 0);
	task_groups_free(&groups);
	model_free(&model);
}

SUITE(task_groups, each_grouping_has_every_count_once, a_leaders_share_is_of_the_events_whole_count,
      what_no_task_had_is_named_when_it_is_the_largest_share,
      a_group_keeps_its_size_until_the_next_reading,
      processes_that_claim_each_other_as_parent_are_still_listed,
      proc_gives_rates_from_its_second_scan_and_no_wait_that_it_lacks);
