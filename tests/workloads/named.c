/*
 * named stubs CALLS: calls the C library that often, through a PLT stub that faults each time.
 * named title TEXT: writes over its arguments, as PostgreSQL does, and waits for the fifo `go`.
 * named orphan: its first thread exits. Another then waits for the fifo `go`, and takes 100 faults
 * in `outlive`.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include "tests/workloads/workload.h"

void outlive(void);

__attribute__((noinline)) void outlive(void)
{
	volatile char *memory = map_pages(100);

	for (long page = 0, size = getpagesize(); page < 100; page++)
		memory[page * size] = 1;
}

static void *await_and_outlive(void *first_thread)
{
	pthread_join(*(pthread_t *)first_thread, NULL);
	create_file("ready");
	await_fifo("go");
	outlive();
	exit(0);
}

static void set_title(char **argv)
{
	const size_t room = (size_t)(strchr(argv[2], '\0') - argv[0]);
	char title[64];

	snprintf(title, sizeof(title), "%s", argv[2]);
	memset(argv[0], 0, room);
	memcpy(argv[0], title, strlen(title));
	create_file("ready");
	await_fifo("go");
}

/*
 * On some CPUs a timer hardly ever interrupts the one jump of a stub, but a fault is exact. This
 * starts a page of any size, and drops those before it, where the linker puts the PLT.
 */
__attribute__((noinline, aligned(1 << 16))) static void fault_in_stub(long calls)
{
	extern char __executable_start[]; /* NOLINT(bugprone-reserved-identifier,cert-*) */
	const size_t before = (uintptr_t)fault_in_stub - (uintptr_t)__executable_start;

	while (calls-- > 0) {
		/* It reports any gap between the segments as an error, and drops them all the same.
		 */
		(void)madvise(__executable_start, before, MADV_DONTNEED);
		pthread_testcancel();
	}
}

int main(int argc, char **argv)
{
	static pthread_t first_thread, second_thread;

	if (argc == 3 && !strcmp(argv[1], "stubs")) {
		fault_in_stub(number(argv[2]));
	} else if (argc == 3 && !strcmp(argv[1], "title")) {
		set_title(argv);
	} else {
		first_thread = pthread_self();
		if (pthread_create(&second_thread, NULL, await_and_outlive, &first_thread))
			errx(1, "cannot start a thread");
		pthread_exit(NULL);
	}
	return 0;
}
