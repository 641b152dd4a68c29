/*
 * contend MILLISECONDS: two threads on CPU 0 fight for locks inside the kernel. One of them keeps
 * preempting the other, which on PREEMPT_RT can happen while that holds a spinlock.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "tests/workloads/workload.h"

static long long until_ns;

/* The word never has the value to wait for, but the kernel takes its bucket's spinlock to look. */
static __attribute__((noinline)) void take_spinlock(void)
{
	static int word;

	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
}

/* The process's memory is behind a semaphore. */
static __attribute__((noinline)) void take_semaphore(void)
{
	munmap((void *)map_pages(1), 1);
}

static void *interrupt(void *unused)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "sched_setscheduler");
	while (now_ns() < until_ns) {
		sleep_us(5000);
		take_spinlock();
		take_semaphore();
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		errx(2, "usage: contend MILLISECONDS");
	until_ns = now_ns() + number(argv[1]) * 1000000;
	run_on(0);
	if (pthread_create(&thread, NULL, interrupt, NULL))
		errx(1, "pthread_create");
	while (now_ns() < until_ns) {
		for (int i = 0; i < 50; i++)
			take_spinlock();
		take_semaphore();
	}
	return pthread_join(thread, NULL);
}
