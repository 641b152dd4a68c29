#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"

/* Set once: a process with threads cannot change its time namespace. */
static struct {
	pthread_once_t once;
	uint64_t monotonic_ns, boot_ns;
} shifts = { .once = PTHREAD_ONCE_INIT };

/* A line is the clock's name, seconds that may be negative, and nanoseconds. */
static uint64_t parse_shift(const char *text, const char *clock)
{
	char *at = strstr(text, clock);

	if (!at)
		return 0;
	const uint64_t seconds = (uint64_t)strtoll(at + strlen(clock), &at, 10);

	return seconds * NS_PER_S + strtoull(at, NULL, 10);
}

static void read_shifts(void)
{
	const int saved = errno;
	char text[256];

	if (!file_read(text, sizeof(text), "/proc/self/timens_offsets")) {
		shifts.monotonic_ns = parse_shift(text, "monotonic");
		shifts.boot_ns = parse_shift(text, "boottime");
	}
	errno = saved;
}

static uint64_t monotonic_shift(void)
{
	pthread_once(&shifts.once, read_shifts);
	return shifts.monotonic_ns;
}

uint64_t clock_boot_shift(void)
{
	pthread_once(&shifts.once, read_shifts);
	return shifts.boot_ns;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return clock_from_timespec(now);
}

uint64_t clock_now(void)
{
	const uint64_t shift_ns = monotonic_shift();

	return read_clock(CLOCK_MONOTONIC) - shift_ns;
}

struct timespec clock_deadline(uint64_t at_ns)
{
	const uint64_t shifted_ns = at_ns + monotonic_shift();

	return clock_to_timespec((int64_t)shifted_ns > 0 ? shifted_ns : 1);
}

uint64_t clock_since_boot(void)
{
	return read_clock(CLOCK_BOOTTIME) - clock_boot_shift();
}

/* A delay between the two clocks can only add to a difference, so the least is the truest. */
uint64_t clock_suspended(void)
{
	enum {
		TRIES = 3
	};
	uint64_t least_ns = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		const uint64_t now_ns = clock_now(), ahead_ns = clock_since_boot() - now_ns;

		least_ns = MIN(least_ns, ahead_ns);
	}
	return least_ns;
}

struct timespec clock_time_of_day_in(uint64_t ns)
{
	return clock_to_timespec(read_clock(CLOCK_REALTIME) + ns);
}

uint64_t clock_from_time_of_day(struct timespec time)
{
	/* In this order, a delay between the two readings makes the result earlier. */
	const uint64_t now_ns = clock_now();
	const uint64_t ns = now_ns + clock_from_timespec(time) - read_clock(CLOCK_REALTIME);

	return (int64_t)ns > 0 ? ns : 0;
}

uint64_t clock_thread_cpu(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t clock_from_timespec(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t clock_from_timeval(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

struct timespec clock_to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

void clock_sleep(uint64_t ns)
{
	struct timespec left = clock_to_timespec(ns);

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		;
}
