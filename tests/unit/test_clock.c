#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "tests/unit/suites.h"

#define DELAY_NS (4 * NS_PER_MS)

enum {
	DELAYS = 50
};

static volatile sig_atomic_t delayed;

static void delay(int signal)
{
	(void)signal;
	clock_sleep(DELAY_NS);
	delayed = 1;
}

START_TEST(a_delay_between_two_clocks_is_no_suspend)
{
	const struct sigaction action = { .sa_handler = delay };
	const struct itimerval soon = { .it_value.tv_usec = 200 };
	uint64_t least_ns = UINT64_MAX, most_ns = 0;

	ck_assert_int_eq(sigaction(SIGALRM, &action, NULL), 0);
	for (int i = 0; i < DELAYS; i++) {
		delayed = 0;
		setitimer(ITIMER_REAL, &soon, NULL);
		do {
			const uint64_t suspended_ns = clock_suspended();

			least_ns = MIN(least_ns, suspended_ns);
			most_ns = MAX(most_ns, suspended_ns);
		} while (!delayed);
	}
	ck_assert_uint_lt(most_ns - least_ns, DELAY_NS);
}
END_TEST

SUITE(clock, a_delay_between_two_clocks_is_no_suspend);
