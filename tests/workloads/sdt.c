/*
 * Static probes of the provider `shop`, around known numbers of calls of getppid(). The arguments
 * are steps, each NAME=VALUE. Outside its windows, each round of a step makes one more call.
 */
#define _SDT_HAS_SEMAPHORES                                                                        \
	1 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)                      \
	   */

#include <setjmp.h>
#include <sys/sdt.h>
#include <sys/syscall.h>

#include "workload.h"

#define SEMAPHORE(name)                                                                            \
	volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
/* As in Python and PostgreSQL, a site is skipped unless its semaphore has been raised. */
#define FIRE(name)                                                                                 \
	do {                                                                                       \
		if (shop_##name##_semaphore)                                                       \
			STAP_PROBE(shop, name);                                                    \
	} while (0)
#define WHOLE __attribute__((noinline))

SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(visit__begin);
SEMAPHORE(visit__end);

enum outcome {
	SUCCEED,
	SUCCEED_EARLY,
	RETURN_AN_ERROR,
	JUMP_OUT
};

static WHOLE void work(int calls)
{
	while (calls--)
		syscall(SYS_getppid);
}

/* Two calls at each depth, or one if it ends early. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static WHOLE void order(long depth, enum outcome outcome, jmp_buf recovery)
{
	FIRE(order__start);
	work(1);
	if (outcome == SUCCEED_EARLY) {
		FIRE(order__done);
		work(1);
		return;
	}
	if (outcome == RETURN_AN_ERROR)
		return;
	if (outcome == JUMP_OUT)
		longjmp(recovery, 1);
	if (depth > 1)
		order(depth - 1, outcome, recovery);
	work(1);
	FIRE(order__done);
}

static WHOLE void order_from_deeper(void)
{
	volatile char room[512] = { 0 };

	order(1, SUCCEED, NULL);
	(void)room[0];
}

static WHOLE void jump_out_of_order(void)
{
	jmp_buf recovery;

	if (!setjmp(recovery))
		order(1, JUMP_OUT, recovery);
}

static WHOLE void begin_visit(void)
{
	FIRE(visit__begin);
}

static WHOLE void end_visit(void)
{
	FIRE(visit__end);
}

/* Its probes are in functions of their own. The innermost has three calls. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static WHOLE void visit(long depth)
{
	begin_visit();
	if (depth > 1)
		visit(depth - 1);
	work(3);
	end_visit();
	work(0);
}

/* Keeps the number of raised semaphores in the file, until it is killed. */
static void show_semaphores(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT, 0666);
	char digit;

	do {
		digit = (char)('0' + !!shop_order__start_semaphore + !!shop_order__done_semaphore);
		sleep_us(5000);
	} while (pwrite(fd, &digit, 1, 0) == 1);
}

static void run_round(const char *step)
{
	if (!strcmp(step, "orders"))
		order(1, SUCCEED, NULL);
	else if (!strcmp(step, "early"))
		order(1, SUCCEED_EARLY, NULL);
	else if (!strcmp(step, "deeper"))
		order_from_deeper();
	else if (!strcmp(step, "nested"))
		order(3, SUCCEED, NULL);
	else if (!strcmp(step, "errors"))
		order(1, RETURN_AN_ERROR, NULL);
	else if (!strcmp(step, "jumps"))
		jump_out_of_order();
	else if (!strcmp(step, "visits"))
		visit(1);
	else if (!strcmp(step, "nested-visits"))
		visit(2);
	else
		exit(2);
	work(1);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *value = argv[i];
		const char *step = strsep(&value, "=");

		if (!value)
			return 2;
		if (!strcmp(step, "create"))
			create_file(value);
		else if (!strcmp(step, "await"))
			await_fifo(value);
		else if (!strcmp(step, "show"))
			show_semaphores(value);
		else
			for (long left = number(value); left > 0; left--)
				run_round(step);
	}
	return 0;
}
