/*
 * remote CPU: fills memory on CPU 0, goes to the given CPU of another node, and from there reads
 * the memory until NUMA balancing has brought it back, or for at most a minute.
 */
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "tests/workloads/workload.h"

enum {
	PAGES = 2000,
	LIMIT_S = 60,
	BALANCING = 1 << 13, /* MPOL_F_NUMA_BALANCING, which older headers lack */
};

static __attribute__((noinline)) void read_again(const volatile char *pages)
{
	for (long i = 0; i < PAGES; i++)
		(void)pages[i * getpagesize()];
}

int main(int argc, char **argv)
{
	const long long until_ns = now_ns() + LIMIT_S * 1000000000LL;
	const unsigned long first_node = 1;
	cpu_set_t all;

	if (argc != 2 || sched_getaffinity(0, sizeof(all), &all))
		errx(2, "usage: remote CPU");
	volatile char *pages = map_pages(PAGES);

	/* The pages are watched, but may not follow the task, so the task has to follow them. */
	if (syscall(SYS_mbind, pages, (long)PAGES * getpagesize(), MPOL_BIND | BALANCING,
		    &first_node, sizeof(first_node) * 8, 0))
		err(1, "mbind");
	run_on(0);
	for (long i = 0; i < PAGES; i++)
		pages[i * getpagesize()] = 1;
	run_on(number(argv[1]));
	sched_setaffinity(0, sizeof(all), &all);
	while (sched_getcpu() >= number(argv[1]) && now_ns() < until_ns)
		read_again(pages);
	return 0;
}
