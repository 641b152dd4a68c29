/* What the workloads share. Each does a known number of something, and exits 0. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static inline long number(const char *text)
{
	char *end;
	const long value = text ? strtol(text, &end, 10) : 0;

	if (!text || *end || end == text)
		errx(2, "expected a number");
	return value;
}

/* Fresh memory, in which each page will fault once. */
static inline volatile char *map_pages(long pages)
{
	const size_t size = (size_t)(pages + 1) * (size_t)getpagesize();
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static inline void touch_pages(long pages)
{
	volatile char *memory = map_pages(pages);
	const long size = getpagesize();

	for (long page = 0; page < pages; page++)
		memory[page * size] = 1;
	munmap((void *)memory, (size_t)((pages + 1) * size));
}

static inline long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline long long thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* A macro, so that the site of the wait is the caller and not a function inlined into it. */
#define sleep_us(us) nanosleep(&(struct timespec){ (us) / 1000000, (us) % 1000000 * 1000 }, NULL)

static inline void run_on(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

/* As fork(). The child never has another name, and ends with the thread that started it. */
static inline pid_t fork_named(const char *name)
{
	const pid_t parent = getpid();
	char own[16];

	prctl(PR_GET_NAME, own);
	prctl(PR_SET_NAME, name);
	const pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		prctl(PR_SET_NAME, own);
	else if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
	return child;
}

/* Waits until somebody opens the fifo for writing and closes it. */
static inline void await_fifo(const char *path)
{
	char byte;
	const int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	while (read(fd, &byte, 1) > 0)
		;
	close(fd);
}

static inline void create_file(const char *path)
{
	if (close(open(path, O_WRONLY | O_CREAT, 0644)))
		err(1, "%s", path);
}

/* Two instructions a turn. */
static inline void run_loop(unsigned long left)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#else
	errx(2, "no loop of %lu turns for this architecture", left);
#endif
}

/* Maps all code and stack now, so that no later step takes a fault that it does not mean to. */
static inline void map_everything(void)
{
	if (mlockall(MCL_CURRENT) == 0)
		munlockall();
}
