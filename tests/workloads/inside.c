/*
 * inside STEP...: does a known number of things inside syscalls, functions and regions. A step is
 * VERB=ARGUMENT, from the tables below. The functions that tests probe have external names.
 */
#include <errno.h>
#include <evtop.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define PROBED __attribute__((noinline, used))

enum {
	THREADS_MAX = 64
};

PROBED void make_calls(long times);
PROBED void descend(long depth);
PROBED void doze(long ms);
PROBED void turn(long turns);
PROBED void leave(long calls);
PROBED void split(long calls);
PROBED void become(long calls, char **steps);
PROBED void die(long calls);

static void run_steps(char **steps);

static _Thread_local pid_t sibling;

void make_calls(long times)
{
	while (times-- > 0)
		syscall(SYS_getppid);
}

/* One call on the way down and one on the way up, at each level. */
void descend(long depth) /* NOLINT(misc-no-recursion) */
{
	syscall(SYS_getppid);
	if (depth > 1)
		descend(depth - 1);
	syscall(SYS_getppid);
}

void doze(long ms)
{
	sleep_us(ms * 1000);
}

/* A loop that began at the first instruction would hit two probes at each turn. */
void turn(long turns)
{
	__asm__ volatile("nop");
	run_loop((unsigned long)turns);
}

void leave(long calls)
{
	make_calls(calls);
	_exit(0);
}

void die(long calls)
{
	make_calls(calls);
	raise(SIGKILL);
}

/* Makes those calls, and leaves the steps that follow to a new image of this program. */
void become(long calls, char **steps)
{
	make_calls(calls);
	execv("/proc/self/exe", steps - 1);
	err(1, "exec");
}

/* Both processes return from it, but only the parent entered it. */
void split(long calls)
{
	const pid_t child = fork();

	make_calls(calls);
	if (child)
		waitpid(child, NULL, 0);
}

/* The kernel takes a fault on each page, inside one readv. Nothing else here calls that. */
static void fill(long pages)
{
	const size_t size = (size_t)(pages * getpagesize());
	const struct iovec span = { (void *)map_pages(pages), size };
	const int zero = open("/dev/zero", O_RDONLY);

	if (readv(zero, &span, 1) != (ssize_t)size)
		err(1, "readv");
	close(zero);
	munmap(span.iov_base, size + (size_t)getpagesize());
}

static void spin(long ms)
{
	const clock_t until = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < until)
		;
}

/* Sends the next thread to another CPU, whatever it is in the middle of. */
static void shove(long cpus)
{
	static _Thread_local long done;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)((sibling + done++) % cpus), &set);
	if (sched_setaffinity(sibling, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

/* getpid by its 32-bit number, which is writev's among the 64-bit ones. */
static void foreign_calls(long times)
{
#ifdef __x86_64__
	while (times-- > 0) {
		long result = 20;

		__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
	}
#else
	errx(2, "cannot make %ld 32-bit calls on this architecture", times);
#endif
}

static void begin(const char *name)
{
	errno = EDOM;
	evtop_begin(name);
	if (errno != EDOM)
		errx(1, "evtop_begin changed errno");
}

static void end(const char *unused)
{
	(void)unused;
	errno = EDOM;
	evtop_end();
	if (errno != EDOM)
		errx(1, "evtop_end changed errno");
}

/* One call in each. */
static void distinct_regions(long count)
{
	char name[32];

	while (count-- > 0) {
		snprintf(name, sizeof(name), "r%ld", count);
		evtop_begin(name);
		make_calls(1);
		evtop_end();
	}
}

/* Puts the file in the place of every descriptor that the program was given. */
static void usurp(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT, 0644);

	for (int other = 3; other < 64; other++)
		if (dup2(fd, other) < 0)
			err(1, "%s", path);
}

static void set_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static void say_id(const char *unused)
{
	(void)unused;
	dprintf(STDOUT_FILENO, "%d\n", gettid());
}

/* Leaves a child behind, which sleeps for that long. Prints its id. */
static void orphan(long ms)
{
	const pid_t child = fork();

	if (!child) {
		close_range(0, ~0U, 0);
		sleep_us(ms * 1000);
		_exit(0);
	}
	dprintf(STDOUT_FILENO, "%d\n", child);
}

static void repeat(long times, char **steps)
{
	while (times-- > 0)
		run_steps(steps);
}

static void reap(void)
{
	int status;

	while (wait(&status) > 0)
		if (status)
			errx(1, "a child failed");
}

static void in_processes(long count, char **steps)
{
	while (count-- > 0) {
		const pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			run_steps(steps);
			_exit(0);
		}
	}
	reap();
}

struct team {
	char **steps;
	long size, joined;
	pid_t ids[THREADS_MAX];
	pthread_barrier_t barrier;
};

static void *play(void *context)
{
	struct team *team = context;
	const long own = __atomic_fetch_add(&team->joined, 1, __ATOMIC_RELAXED);

	team->ids[own] = gettid();
	pthread_barrier_wait(&team->barrier);
	sibling = team->ids[(own + 1) % team->size];
	run_steps(team->steps);
	pthread_barrier_wait(&team->barrier);
	return NULL;
}

static void in_threads(long count, char **steps)
{
	struct team team = { .steps = steps, .size = count };
	pthread_t threads[THREADS_MAX];

	if (count > THREADS_MAX || pthread_barrier_init(&team.barrier, NULL, (unsigned)count))
		errx(2, "cannot have %ld threads", count);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, play, &team))
			errx(1, "pthread_create");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void *meet(void *barrier)
{
	pthread_barrier_wait(barrier);
	make_calls(1);
	return NULL;
}

/* That many threads are alive at once, and then each makes one call. */
static void crowd(long count)
{
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));
	pthread_barrier_t barrier;
	pthread_attr_t small;

	if (!threads || pthread_barrier_init(&barrier, NULL, (unsigned)count))
		errx(2, "cannot have %ld threads", count);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * 1024);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, meet, &barrier))
			errx(1, "pthread_create");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static const struct verb {
	const char *word;
	void (*with_number)(long);
	void (*with_text)(const char *);
	void (*with_rest)(long, char **); /* runs all the steps that follow */
} verbs[] = {
	{ "call=", .with_number = make_calls },   { "descend=", .with_number = descend },
	{ "doze=", .with_number = doze },         { "turn=", .with_number = turn },
	{ "leave=", .with_number = leave },       { "split=", .with_number = split },
	{ "die=", .with_number = die },           { "orphan=", .with_number = orphan },
	{ "crowd=", .with_number = crowd },       { "regions=", .with_number = distinct_regions },
	{ "touch=", .with_number = touch_pages }, { "fill=", .with_number = fill },
	{ "spin=", .with_number = spin },         { "cpu=", .with_number = run_on },
	{ "shove=", .with_number = shove },       { "foreign=", .with_number = foreign_calls },
	{ "begin=", .with_text = begin },         { "end=", .with_text = end },
	{ "usurp=", .with_text = usurp },         { "name=", .with_text = set_name },
	{ "id=", .with_text = say_id },           { "create=", .with_text = create_file },
	{ "await=", .with_text = await_fifo },    { "repeat=", .with_rest = repeat },
	{ "become=", .with_rest = become },       { "processes=", .with_rest = in_processes },
	{ "threads=", .with_rest = in_threads },  { 0 },
};

static void run_steps(char **steps)
{
	for (; *steps; steps++) {
		const struct verb *verb = verbs;
		const char *argument;

		while (verb->word && strncmp(*steps, verb->word, strlen(verb->word)) != 0)
			verb++;
		if (!verb->word)
			errx(2, "unknown step '%s'", *steps);
		argument = *steps + strlen(verb->word);
		if (verb->with_rest) {
			verb->with_rest(number(argument), steps + 1);
			return;
		}
		if (verb->with_text)
			verb->with_text(argument);
		else
			verb->with_number(number(argument));
	}
}

int main(int argc, char **argv)
{
	map_everything();
	run_steps(argv + (argc > 0));
	return 0;
}
