/* reasons MODE: a known number of each cause, each from a function of its own. */
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define SITE static __attribute__((noinline))

enum {
	PAGES = 100
};

static void check(long result)
{
	if (result < 0)
		err(1, "a step failed");
}

SITE void take_naps(void)
{
	const struct timespec nap = { 0, 2000000 };

	for (int i = 0; i < 200; i++)
		nanosleep(&nap, NULL);
}

SITE void wait_on_futex(void)
{
	const struct timespec limit = { 0, 2000000 };
	int word = 0;

	for (int i = 0; i < 100; i++)
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &limit);
}

SITE void wait_in_poll(void)
{
	for (int i = 0; i < 30; i++)
		poll(NULL, 0, 2);
}

/* The writer waits without sleeping until the reader has, so each read is one wait and nothing
 * else. */
static pid_t feed(int fd, int times)
{
	const pid_t reader = getpid(), child = fork();
	char path[64], status[4096], last[32] = "";

	check(child);
	snprintf(path, sizeof(path), "/proc/%d/status", reader);
	while (!child && times) {
		const int file = open(path, O_RDONLY);
		const ssize_t size = read(file, status, sizeof(status) - 1);

		close(file);
		check(size);
		status[size] = '\0';
		const char *waits = strstr(status, "\nvoluntary_ctxt");

		if (waits && strstr(status, "State:\tS") &&
		    strncmp(waits, last, sizeof(last)) != 0) {
			memcpy(last, waits, sizeof(last));
			check(write(fd, "", 1));
			times--;
		}
	}
	if (!child)
		_exit(0);
	return child;
}

SITE void read_pipe(int fd)
{
	char byte;

	for (int i = 0; i < 150; i++)
		check(read(fd, &byte, 1));
}

SITE void read_socket(int fd)
{
	char byte;

	for (int i = 0; i < 40; i++)
		check(read(fd, &byte, 1));
}

static void waits(void)
{
	int ends[2];

	take_naps();
	wait_on_futex();
	wait_in_poll();
	check(pipe(ends));
	feed(ends[1], 150);
	read_pipe(ends[0]);
	wait(NULL);
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	feed(ends[1], 40);
	read_socket(ends[0]);
	wait(NULL);
}

SITE void start_by_vfork(char *const *command)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested */
	if (vfork() == 0) {
		execv(command[0], command);
		_exit(1);
	}
	check(wait(NULL));
}

SITE void start_by_spawn(char *const *command)
{
	check(-posix_spawn(NULL, command[0], NULL, NULL, command, environ));
	check(wait(NULL));
}

static void spawns(void)
{
	char name[] = "/bin/true";
	char *const command[] = { name, NULL };

	for (int i = 0; i < 10; i++) {
		start_by_vfork(command);
		start_by_spawn(command);
	}
}

SITE void touch_fresh(volatile char *memory, long page)
{
	for (long i = 0; i < 3L * PAGES; i++)
		memory[i * page] = 1;
}

SITE void write_shared(volatile char *memory, long page)
{
	for (long i = 0; i < 2L * PAGES; i++)
		memory[i * page] = 2;
}

/* Writing, since a read maps its neighbours too. */
SITE void write_file(volatile char *memory, long page)
{
	for (long i = 0; i < PAGES; i++)
		memory[i * page] = 3;
}

SITE void grow_stack(long page)
{
	volatile char *room = __builtin_alloca((size_t)(page * PAGES));

	for (long i = PAGES - 1; i >= 0; i--)
		room[i * page] = 4;
}

SITE void read_into_fresh(long page)
{
	const int zero = open("/dev/zero", O_RDONLY);
	volatile char *memory = map_pages(50);

	for (long i = 0; i < 50; i++)
		check(read(zero, (char *)memory + i * page, 1));
}

static sigjmp_buf recovery; /* a signal handler can reach nothing else */

static void recover(int signal)
{
	siglongjmp(recovery, signal); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

SITE void stray(volatile char *forbidden)
{
	for (volatile int i = 0; i < 25; i++)
		if (!sigsetjmp(recovery, 1))
			*forbidden = 5;
}

static void faults(void)
{
	const long page = getpagesize();
	volatile char *memory = map_pages(3L * PAGES);
	const int file = open("mapped.dat", O_RDWR | O_CREAT, 0600);

	touch_fresh(memory, page);
	if (fork() == 0) {
		write_shared(memory, page);
		_exit(0);
	}
	wait(NULL);
	check(ftruncate(file, PAGES * page));
	write_file(mmap(NULL, (size_t)(PAGES * page), PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0),
		   page);
	grow_stack(page);
	read_into_fresh(page);
	signal(SIGSEGV, recover);
	stray(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static long involuntary_switches(void)
{
	struct rusage usage;

	check(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nivcsw;
}

/* The scheduler ignores a yield while the rival has had more than its share. */
SITE void give_way(void)
{
	for (const long until = involuntary_switches() + 20; involuntary_switches() < until;)
		sched_yield();
}

/* It spends its time inside a call that could sleep, and never does. */
SITE void read_without_rest(void)
{
	static char bytes[1 << 20];
	const int zero = open("/dev/zero", O_RDONLY);

	for (const clock_t until = clock() + CLOCKS_PER_SEC / 5; clock() < until;)
		for (int i = 0; i < 50; i++)
			check(read(zero, bytes, sizeof(bytes)));
}

/*
 * On a busy CPU, tasks that never sleep take turns in a fixed order, so a given one may never come
 * next. This one wakes often, and ahead of all others where it may.
 */
static void interrupt_often(void)
{
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (;;)
		sleep_us(5000);
}

static void never_sleep(void)
{
	for (;;)
		run_loop(1000);
}

static void beside_rival(void (*rival)(void), void (*work)(void))
{
	pid_t child;

	prctl(PR_SET_NAME, "the-rival");
	check(child = fork());
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		rival();
	}
	prctl(PR_SET_NAME, "reasons");
	work();
	kill(child, SIGKILL);
	wait(NULL);
}

static void rivals(void)
{
	run_on(0);
	beside_rival(interrupt_often, read_without_rest);
	beside_rival(never_sleep, give_way);
}

static void moves(void)
{
	for (int i = 0; i < 60; i++)
		run_on(i % 2);
}

/* The barrier keeps the call before it from becoming a jump. */
#define STAY_ON_STACK() __asm__ volatile("" ::: "memory")

SITE void pause_briefly(void)
{
	/* Never filled, so the return addresses of earlier calls lie in it. */
	volatile char unused[512];

	__asm__ volatile("" : : "r"(unused) : "memory");
	usleep(100);
	STAY_ON_STACK();
}

/* Leaves return addresses below its caller's frame that differ for each number. */
SITE void litter(unsigned number) /* NOLINT(misc-no-recursion) */
{
	if (number & 1) {
		litter(number / 2);
		__asm__ volatile("nop");
	} else if (number) {
		litter(number / 2);
		STAY_ON_STACK();
	}
}

SITE void start_up(void)
{
	pause_briefly();
	STAY_ON_STACK();
}

SITE void retry(void)
{
	for (unsigned i = 0; i < 999; i++) {
		litter(i);
		pause_briefly();
	}
}

static void callers(void)
{
	start_up();
	retry();
}

SITE void wait_for_anything(unsigned ms)
{
	usleep(ms * 1000);
	STAY_ON_STACK();
}

SITE void await_row(void)
{
	wait_for_anything(300);
	STAY_ON_STACK();
}

SITE void await_client(void)
{
	for (int i = 0; i < 3; i++)
		wait_for_anything(50);
	STAY_ON_STACK();
}

/* Like a server, it waits for everything in one function. */
static void branches(void)
{
	await_row();
	await_client();
}

SITE void write_pages(volatile char *memory, long pages)
{
	const long page = getpagesize();

	for (long i = 0; i < pages; i++)
		memory[i * page] = 6;
}

static void shared(void)
{
	volatile char *memory = mmap(NULL, (size_t)getpagesize() * PAGES, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	memset((char *)memory, 1, (size_t)getpagesize() * PAGES);
	if (fork() == 0) {
		write_pages(memory, PAGES);
		_exit(0);
	}
	wait(NULL);
}

SITE void touch_again(volatile char *page)
{
	madvise((char *)page, 1, MADV_DONTNEED);
	*page = 7;
	STAY_ON_STACK();
}

#define TWICE(call) call call
#define THIRTY_TWO_TIMES(call) TWICE(TWICE(TWICE(TWICE(TWICE(call)))))
#define FAN_OUT(name, callee)                                                                      \
	SITE void name(volatile char *page)                                                        \
	{                                                                                          \
		THIRTY_TWO_TIMES(callee(page);)                                                    \
		STAY_ON_STACK();                                                                   \
	}

FAN_OUT(fan_inner, touch_again)
FAN_OUT(fan_middle, fan_inner)
FAN_OUT(fan_outer, fan_middle)

/* 32,768 faults, each with callers of its own, and then some waits. It starts when the fifo says.
 */
static void flood(void)
{
	volatile char *page = map_pages(1);

	create_file("ready");
	await_fifo("go");
	fan_outer(page);
	for (int i = 0; i < 20; i++)
		start_up();
	create_file("done");
}

/* Returns the thread's next page, once the other thread has asked for its own. */
SITE volatile char *next_page_in_step(volatile char *pages)
{
	static atomic_long arrived;
	static _Thread_local long turn;

	arrived++;
	turn++;
	while (arrived < 2 * turn)
		;
	return pages + (turn - 1) * getpagesize();
}

/* Each of its 64 faults has an instruction of its own, which two threads reach at once. */
SITE void *fault_in_step(void *cpu)
{
	volatile char *pages = map_pages(PAGES);

	run_on(*(const long *)cpu);
	TWICE(THIRTY_TWO_TIMES(*next_page_in_step(pages) = 1;))
	return NULL;
}

static void together(void)
{
	long cpus[] = { 0, 1 };
	pthread_t threads[2];

	for (size_t i = 0; i < 2; i++)
		check(-pthread_create(&threads[i], NULL, fault_in_step, &cpus[i]));
	for (size_t i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "waits", waits },      { "spawns", spawns }, { "faults", faults },
		      { "rivals", rivals },    { "moves", moves },   { "callers", callers },
		      { "shared", shared },    { "flood", flood },   { "branches", branches },
		      { "together", together } };

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(modes[0]); i++)
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	errx(2,
	     "usage: reasons waits|spawns|faults|rivals|moves|callers|shared|flood|branches|together");
}
