#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/host/thread_scan.h"
#include "tests/unit/suites.h"

/* A process whose second thread answers each byte with its id, while the first sleeps. */
struct echo {
	int questions[2], answers[2];
	pid_t pid, tid;
};

static void *answer(void *context)
{
	const struct echo *echo = context;
	const pid_t tid = gettid();
	char byte;

	while (read(echo->questions[0], &byte, 1) == 1 &&
	       write(echo->answers[1], &tid, sizeof(tid)) > 0)
		continue;
	_exit(0);
}

/* Returns once the thread has run and is asleep again. */
static void ask(struct echo *echo)
{
	char call[8];

	ck_assert_int_eq(write(echo->questions[1], "?", 1), 1);
	ck_assert_int_eq(read(echo->answers[0], &echo->tid, sizeof(echo->tid)), sizeof(echo->tid));
	for (struct proc_stat stat = { 0 }; stat.state != 'S'; clock_sleep(NS_PER_MS))
		ck_assert_int_eq(procfs_stat(echo->pid, echo->tid, &stat), 0);
	/* Where this file may be read, that waits until the thread has left its CPU. */
	file_read(call, sizeof(call), "/proc/%d/syscall", echo->tid);
}

static uint64_t sleeps_seen(struct thread_scan *scan, struct echo *echo)
{
	thread_scan_take(scan, &(id_set){ &echo->pid, 1, 1 }, &(id_set){ &echo->tid, 1, 1 });
	ck_assert_uint_eq(scan->threads.len, 1);
	return scan->threads.at[0].sample.figures[TASK_VOLUNTARY];
}

START_TEST(a_thread_is_read_again_once_it_has_run_and_its_mark_has_changed)
{
	struct thread_scan scan = { 0 };
	struct echo echo;
	pthread_t thread;

	ck_assert(!pipe(echo.questions) && !pipe(echo.answers));
	if (!(echo.pid = fork())) {
		close(echo.questions[1]);
		if (!pthread_create(&thread, NULL, answer, &echo))
			pthread_join(thread, NULL);
		_exit(1);
	}
	ask(&echo);
	const uint64_t first = sleeps_seen(&scan, &echo);
	struct thread_mark mark = { echo.tid, 0 };
	const thread_mark_list marks = { &mark, 1, 1 };

	ask(&echo);
	const uint64_t second = sleeps_seen(&scan, &echo);

	ck_assert_uint_gt(second, first);
	scan.marks = &marks;
	ask(&echo);
	ck_assert_uint_eq(sleeps_seen(&scan, &echo), second);
	ask(&echo);
	mark.value++;
	ck_assert_uint_gt(sleeps_seen(&scan, &echo), second);
	close(echo.questions[1]);
	waitpid(echo.pid, NULL, 0);
	VEC_FREE(scan.threads);
}
END_TEST

SUITE(thread_scan, a_thread_is_read_again_once_it_has_run_and_its_mark_has_changed);
