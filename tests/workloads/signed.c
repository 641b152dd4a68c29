/*
 * signed: calls outer(), middle() and inner() five times, and inner() takes one page fault and one
 * nap. On arm64 it is built to sign its return addresses. Prints whether the CPU did sign them.
 */
#include <stdio.h>

#include "tests/workloads/workload.h"

#ifdef __clang__
#define FRAME __attribute__((noinline, optnone))
#else
#define FRAME __attribute__((noipa))
#endif

enum {
	CALLS = 5,
	NAP_US = 20000,
	/* A signature may have as few as 7 bits, and so be zero by chance. */
	SIGNATURES_TRIED = 8,
};

static FRAME void inner(volatile char *page)
{
	/* Built here, since a constant would be read from a page that may fault too. */
	volatile long nap_us = NAP_US;

	*page = 1;
	sleep_us(nap_us);
}

static FRAME void middle(volatile char *page)
{
	inner(page);
}

static FRAME void outer(volatile char *page)
{
	middle(page);
}

/* The compiler gives the return address without its signature, and the frame holds it with. */
static FRAME int count_signed(int frames) /* NOLINT(misc-no-recursion) */
{
	void *const volatile *frame = __builtin_frame_address(0);

	return frames ? count_signed(frames - 1) + (frame[1] != __builtin_return_address(0)) : 0;
}

int main(void)
{
	volatile char *pages = map_pages(CALLS);

	for (long i = 0; i < CALLS; i++)
		outer(pages + i * getpagesize());
	puts(count_signed(SIGNATURES_TRIED) ? "signed" : "not signed");
	return 0;
}
