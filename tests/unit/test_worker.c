#include <unistd.h>

#include "base/worker.h"
#include "tests/unit/suites.h"

#define SHORT_DEADLINE_NS (400 * NS_PER_MS)

struct job {
	struct worker worker;
	int input[2], output[2];
	atomic_bool done;
};

static void start(struct job *job, void (*run)(void *context), bool watching)
{
	struct error error;

	ck_assert(pipe(job->input) == 0 && pipe(job->output) == 0);
	if (watching)
		worker_watch(&job->worker, job->input[0]);
	ck_assert_int_eq(worker_start(&job->worker, "test", run, job, &error), 0);
}

static void answer_each_wake(void *context)
{
	struct job *job = context;

	while (worker_wait(&job->worker, WORKER_FOREVER) && write(job->output[1], "x", 1) == 1)
		;
	job->done = true;
}

static void answer_once(void *context)
{
	struct job *job = context;

	job->done = worker_wait(&job->worker, WORKER_FOREVER) && write(job->output[1], "x", 1) == 1;
}

static void wake_itself(void *context)
{
	const struct job *job = context;

	worker_wake(&job->worker);
	answer_once(context);
}

static void work_past_the_deadline(void *context)
{
	struct job *job = context;

	for (const uint64_t end_ns = clock_now() + 2 * SHORT_DEADLINE_NS; clock_now() < end_ns;)
		;
	job->done = true;
}

static void get_stuck(void *context)
{
	struct job *job = context;
	char byte;

	(void)!read(job->input[0], &byte, 1);
	job->done = true;
}

START_TEST(each_wake_ends_one_wait)
{
	struct job job = { 0 };
	char bytes[8];

	start(&job, answer_each_wake, false);
	for (int round = 0; round < 3; round++) {
		worker_wake(&job.worker);
		ck_assert_int_eq(read(job.output[0], bytes, sizeof(bytes)), 1);
	}
	ck_assert(worker_finish(&job.worker, WORKER_FOREVER));
	ck_assert(job.done);
	close(job.output[1]);
	ck_assert_int_eq(read(job.output[0], bytes, sizeof(bytes)), 0);
}
END_TEST

START_TEST(a_worker_can_wake_itself_from_its_start)
{
	struct job job = { 0 };
	char byte;

	start(&job, wake_itself, false);
	ck_assert_int_eq(read(job.output[0], &byte, 1), 1);
	ck_assert(worker_finish(&job.worker, WORKER_FOREVER));
	ck_assert(job.done);
}
END_TEST

START_TEST(a_readable_descriptor_ends_a_wait)
{
	struct job job = { 0 };
	char byte;

	start(&job, answer_once, true);
	ck_assert_int_eq(write(job.input[1], "x", 1), 1);
	ck_assert_int_eq(read(job.output[0], &byte, 1), 1);
	ck_assert(worker_finish(&job.worker, WORKER_FOREVER));
	ck_assert(job.done);
}
END_TEST

START_TEST(a_busy_worker_is_waited_for)
{
	struct job job = { 0 };

	start(&job, work_past_the_deadline, false);
	ck_assert(worker_finish(&job.worker, SHORT_DEADLINE_NS));
	ck_assert(job.done);
}
END_TEST

START_TEST(a_stuck_worker_is_abandoned_and_never_goes_on)
{
	static struct job job;

	start(&job, get_stuck, false);
	ck_assert(!worker_finish(&job.worker, SHORT_DEADLINE_NS));
	ck_assert_int_eq(write(job.input[1], "x", 1), 1);
	clock_sleep(50 * NS_PER_MS);
	ck_assert(!job.done);
	ck_assert(!worker_finish(&job.worker, SHORT_DEADLINE_NS));
}
END_TEST

SUITE(worker, each_wake_ends_one_wait, a_worker_can_wake_itself_from_its_start,
      a_readable_descriptor_ends_a_wait, a_busy_worker_is_waited_for,
      a_stuck_worker_is_abandoned_and_never_goes_on);
