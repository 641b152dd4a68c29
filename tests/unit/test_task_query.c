#include "base/text.h"
#include "model/task/task_query.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define SCANS(...) FEED_LIST(struct task_sample, __VA_ARGS__)

/* Each task as "name-id=value", with the first event or else its CPU time, and x if it exited. */
static void expect_tasks(const struct model *model, struct task_request request, const char *wanted)
{
	struct task_query query = task_query_make(model, request);
	char text[256] = "";

	VEC_EACH(task, query.entries) {
		const uint64_t value =
			query.source == TASKS_FROM_PROC
				? task_query_figure(&query, task, TASK_CPU_NS)
				: task_query_value(&query, task, model->events.at).value.number;

		TEXT_APPEND(text, "%s%s%s-%d=%d%s", *text ? " " : "", task->is_thread ? "/" : "",
			    task->name, task->tid, (int)value, task->exited ? "x" : "");
	}
	ck_assert_str_eq(text, wanted);
	task_query_free(&query);
}

static struct task_request any(enum task_shape shape, const struct model *baseline)
{
	return (struct task_request){ TASKS_FROM_ANY, shape, .baseline = baseline };
}

static void end_interval(struct model *model, uint64_t time_ns)
{
	feed_reading(model, time_ns, READING_INTERVAL, COUNTS(EXACTLY(0), EXACTLY(0)));
}

START_TEST(counters_on_threads_come_before_proc)
{
	struct model model = { 0 };

	feed_thread(&model, 9, "late");
	feed_thread(&model, 7, "early");
	feed_event(&model, "faults", STATUS_COUNTED);
	feed_reading(&model, 1, 0, COUNTS(EXACTLY(90), EXACTLY(70)));
	feed_tasks(&model, 1, SCANS({ 7, 7, .comm = "early", .figures = { 5 } }));
	expect_tasks(&model, any(TASKS_THREADS, NULL), "/late-9=90 /early-7=70");
	expect_tasks(&model, any(TASKS_TREE, NULL), "early-7=70 /early-7=70 late-9=90 /late-9=90");
	expect_tasks(&model,
		     (struct task_request){ .sources = TASKS_FROM_ENGINE | TASKS_FROM_PROC },
		     "/early-7=5");
	model_free(&model);
}

START_TEST(a_process_from_proc_is_the_sum_of_its_threads_since_the_baseline)
{
	struct model model = { 0 }, baseline;

	feed_tasks(&model, 1,
		   SCANS({ 7, 3, .comm = "w", .figures = { 10 } },
			 { 7, 7, .comm = "main", .figures = { 1 } }));
	model_copy(&baseline, &model);
	feed_tasks(&model, 2, SCANS({ 7, 7, .comm = "main", .figures = { 301 } }));
	expect_tasks(&model, any(TASKS_PROCESSES, NULL), "main-7=311");
	expect_tasks(&model, any(TASKS_TREE, &baseline), "main-7=300 /w-3=0x /main-7=300");
	model_free(&baseline);
	model_free(&model);
}

START_TEST(the_engines_tree_has_the_threads_that_only_proc_saw)
{
	struct model model = feed_engine_model();

	feed_task_counts(&model, 1, TASK_COUNTS({ { 7, 8, 0, "w", 0, 0 }, { 20 } }));
	feed_tasks(
		&model, 1,
		SCANS({ 5, 5, .comm = "idle" }, { 7, 7, .comm = "main" }, { 7, 8, .comm = "w" }));
	end_interval(&model, 1);
	expect_tasks(&model, any(TASKS_THREADS, NULL), "/w-8=20");
	expect_tasks(&model, any(TASKS_TREE, NULL),
		     "idle-5=0 /idle-5=0 main-7=20 /w-8=20 /main-7=0");
	model_free(&model);
}

START_TEST(a_reused_pid_owes_nothing_to_the_baseline)
{
	struct model model = feed_engine_model(), baseline;
	struct task_request latest = { TASKS_FROM_ANY, TASKS_PROCESSES, TASKS_ACTIVE,
				       .span = SPAN_INTERVAL };

	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 7, 1, "old", 0, 0 }, { 20 } },
				     { { 9, 9, 0, "stays", 0, 0 }, { 4 } }));
	end_interval(&model, 1);
	model_copy(&baseline, &model);
	feed_task_counts(&model, 2, TASK_COUNTS({ { 7, 7, 0, "new", 0, 0 }, { 300 } }));
	end_interval(&model, 2);
	expect_tasks(&model, any(TASKS_PROCESSES, &baseline), "old-7=0x stays-9=0 new-7=300");
	expect_tasks(&model, latest, "new-7=300");
	latest.filter = TASKS_ACTIVE_OR_ALIVE;
	expect_tasks(&model, latest, "stays-9=0 new-7=300");
	model_free(&baseline);
	model_free(&model);
}

START_TEST(births_tell_apart_tasks_with_one_id_in_whatever_order_they_come)
{
	struct model model = feed_engine_model(), copy;

	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 8, 0, "cc", 60, 50 }, { 300 } },
				     { { 7, 7, 1, "cc", 10, 10 }, { 1 } },
				     { { 7, 7, 0, "cc", 50, 50 }, { 4000 } }));
	model_copy(&copy, &model);
	feed_task_counts(&copy, 2, TASK_COUNTS({ { 7, 8, 1, "cc", 20, 10 }, { 20 } }));
	end_interval(&copy, 2);
	expect_tasks(&copy, any(TASKS_PROCESSES, NULL), "cc-7=4300 cc-7=21x");
	ck_assert_uint_eq(task_counts_find(&copy.task_counts.threads, 7, 8)->birth_ns, 60);
	model_free(&copy);
	model_free(&model);
}

START_TEST(proc_tells_apart_processes_with_one_pid)
{
	enum {
		FIRST = TASK_BIRTH_STEP_NS,
		SECOND = 5 * TASK_BIRTH_STEP_NS
	};
	struct model model = { 0 }, baseline;

	feed_tasks(&model, 1,
		   SCANS({ 7, 7, .comm = "old", .figures = { 20 }, FIRST, FIRST },
			 { 7, 9, .comm = "w", .figures = { 1 }, FIRST, FIRST }));
	model_copy(&baseline, &model);
	feed_tasks(&model, 2, SCANS({ 7, 7, .comm = "new", .figures = { 300 }, SECOND, SECOND }));
	expect_tasks(&model, any(TASKS_PROCESSES, NULL), "old-7=21x new-7=300");
	expect_tasks(&model, any(TASKS_PROCESSES, &baseline), "old-7=0x new-7=300");
	ck_assert_str_eq(tasks_find(&model.tasks, 7, 7)->sample.comm, "new");
	ck_assert_str_eq(tasks_find(&model.tasks, 7, 9)->sample.comm, "w");
	ck_assert_ptr_null(tasks_find(&model.tasks, 7, 8));
	model_free(&baseline);
	model_free(&model);
}

START_TEST(a_sleeper_is_not_the_counted_task_whose_pid_it_has)
{
	enum {
		COUNTED = TASK_BIRTH_STEP_NS + 123,
		LATER = 5 * TASK_BIRTH_STEP_NS
	};
	struct model model = feed_engine_model();

	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { 7, 7, 1, "old", COUNTED, COUNTED }, { 20 } },
				     { { 9, 9, 0, "same", COUNTED, COUNTED }, { 4 } }));
	feed_tasks(&model, 1,
		   SCANS({ 7, 7, .comm = "new", .birth_ns = LATER, LATER },
			 { 9, 9, .comm = "same", .birth_ns = COUNTED - 123, COUNTED - 123 }));
	end_interval(&model, 1);
	expect_tasks(&model, any(TASKS_TREE, NULL),
		     "old-7=20x /old-7=20x new-7=0 /new-7=0 same-9=4 /same-9=4");
	model_free(&model);
}

SUITE(task_query, births_tell_apart_tasks_with_one_id_in_whatever_order_they_come,
      proc_tells_apart_processes_with_one_pid, a_sleeper_is_not_the_counted_task_whose_pid_it_has,
      counters_on_threads_come_before_proc,
      a_process_from_proc_is_the_sum_of_its_threads_since_the_baseline,
      the_engines_tree_has_the_threads_that_only_proc_saw,
      a_reused_pid_owes_nothing_to_the_baseline);
