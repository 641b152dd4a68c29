/*
 * Five phases that each trouble the kernel in their own way, marked as named windows:
 *     evtop --why --in region -- demo [PHASE] [ROUNDS]
 *     evtop --gated -- demo [PHASE] [ROUNDS]
 * The first needs only evtop.h, and the second only tell(). Without evtop, the phases simply run.
 */
#define _GNU_SOURCE 1
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define EVTOP_ALWAYS /* so that an evtop that starts later sees the regions too */
#include <evtop.h>

/* Keeps a function in the stacks, however the program is optimised. */
#define VISIBLE __attribute__((noinline))

enum {
	DEFAULT_ROUNDS = 60,
	ROUNDS_OF_ONE_PHASE = 2,
	PHASE_MS = 1000,
	BATCHES = 10,
	BATCH_PAGES = 1000,
	NAPS = 200,
	FIGHTERS = 4,
	BACKEND_US = 200,
	FLUSHES = 5,
	FLUSH_MS = 30,
	ACK_SIZE = 5, /* "ack\n" and a NUL */
};

struct channel {
	int control, ack; /* -1 when nobody is listening */
};

static int fd_from(const char *variable)
{
	const char *text = getenv(variable);

	return text ? (int)strtol(text, NULL, 10) : -1;
}

/* Sends a command, and waits until it has taken effect. */
static void tell(struct channel *channel, const char *command)
{
	char ack[ACK_SIZE];

	if (channel->control < 0)
		return;
	if (write(channel->control, command, strlen(command)) < 0 ||
	    (channel->ack >= 0 && read(channel->ack, ack, sizeof(ack)) <= 0))
		channel->control = -1;
}

static void die(const char *what, int error)
{
	fprintf(stderr, "demo: %s: %s\n", what, strerror(error));
	exit(EXIT_FAILURE);
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void nap(long microseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = microseconds * 1000 }, NULL);
}

static void spin(unsigned steps)
{
	for (volatile unsigned step = 0; step < steps; step++)
		continue;
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	const int error = pthread_create(&thread, NULL, run, argument);

	if (error)
		die("pthread_create", error);
	return thread;
}

/* A whole CPU, and hardly an event: the kernel has nothing to do. */
static void compute(void)
{
	EVTOP_SCOPE("compute");

	for (const int64_t end = now_ms() + PHASE_MS; now_ms() < end;)
		spin(100000);
}

/* One page fault for each fresh page: 10,000 in all. */
static void touch_memory(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = BATCH_PAGES * page;
	EVTOP_SCOPE("touch-memory");

	for (int batch = 0; batch < BATCHES; batch++) {
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

		if (memory == MAP_FAILED)
			die("mmap", errno);
		/* A huge page would serve hundreds of these with one fault. */
		madvise(memory, size, MADV_NOHUGEPAGE);
		for (size_t at = 0; at < size; at += page)
			((volatile char *)memory)[at] = 1;
		munmap(memory, size);
		nap(PHASE_MS * 1000 / BATCHES);
	}
}

/* One context switch for each nap, and next to no CPU time. */
static void sleep_often(void)
{
	EVTOP_SCOPE("sleep");

	for (int i = 0; i < NAPS; i++)
		nap(PHASE_MS * 1000 / NAPS);
}

struct fight {
	pthread_mutex_t lock;
	int64_t end_ms;
};

static void *fighter(void *argument)
{
	struct fight *fight = argument;

	pthread_setname_np(pthread_self(), "fighter");
	evtop_begin("lock-fight");
	while (now_ms() < fight->end_ms) {
		pthread_mutex_lock(&fight->lock);
		spin(20000);
		pthread_mutex_unlock(&fight->lock);
		spin(5000);
	}
	evtop_end();
	return NULL;
}

/* Threads that find the lock taken go to sleep, and often wake on another CPU. */
static void fight_over_lock(void)
{
	struct fight fight = { PTHREAD_MUTEX_INITIALIZER, now_ms() + PHASE_MS };
	pthread_t threads[FIGHTERS];

	for (int i = 0; i < FIGHTERS; i++)
		threads[i] = start_thread(fighter, &fight);
	for (int i = 0; i < FIGHTERS; i++)
		pthread_join(threads[i], NULL);
}

struct server {
	pthread_mutex_t cache_lock;
	int64_t end_ms;
};

static VISIBLE void cache_lookup(struct server *server)
{
	pthread_mutex_lock(&server->cache_lock);
	spin(200);
	pthread_mutex_unlock(&server->cache_lock);
	spin(200);
}

static VISIBLE void call_backend(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = BACKEND_US * 1000L }, NULL);
	spin(10000);
}

static void *worker(void *argument)
{
	struct server *server = argument;

	pthread_setname_np(pthread_self(), "worker");
	while (now_ms() < server->end_ms) {
		evtop_begin("request");
		cache_lookup(server);
		call_backend();
		evtop_end();
	}
	return NULL;
}

/* The planted fault: it sleeps while it holds the lock that every request needs. */
static VISIBLE void flush_cache(struct server *server)
{
	pthread_mutex_lock(&server->cache_lock);
	nap(FLUSH_MS * 1000L);
	pthread_mutex_unlock(&server->cache_lock);
	spin(200);
}

static void *janitor(void *server)
{
	pthread_setname_np(pthread_self(), "janitor");
	for (int i = 0; i < FLUSHES; i++) {
		nap((PHASE_MS / (FLUSHES + 1) - FLUSH_MS) * 1000L);
		flush_cache(server);
	}
	return NULL;
}

/* Thousands of quick requests, of which five stall. */
static void serve_requests(void)
{
	struct server server = { PTHREAD_MUTEX_INITIALIZER, now_ms() + PHASE_MS };
	const pthread_t threads[] = { start_thread(worker, &server),
				      start_thread(janitor, &server) };

	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

static const struct phase {
	const char *name;
	void (*run)(void);
} phases[] = {
	{ "compute", compute },
	{ "requests", serve_requests },
	{ "touch-memory", touch_memory },
	{ "sleep", sleep_often },
	{ "lock-fight", fight_over_lock },
	{ NULL, NULL },
};

static const struct phase *find_phase(const char *name)
{
	for (const struct phase *phase = phases; phase->name; phase++)
		if (strcmp(phase->name, name) == 0)
			return phase;
	return NULL;
}

static void run_phase(struct channel *channel, const struct phase *phase)
{
	char begin[32];

	snprintf(begin, sizeof(begin), "begin %s\n", phase->name);
	tell(channel, begin);
	phase->run();
	tell(channel, "end\n");
}

int main(int argc, char **argv)
{
	struct channel channel = { fd_from("PERF_CTL_FD"), fd_from("PERF_CTL_ACK_FD") };
	const struct phase *only = argc > 1 ? find_phase(argv[1]) : NULL;
	const int next = only ? 2 : 1;
	char *rest = NULL;
	const long rounds = argc > next ? strtol(argv[next], &rest, 10)
			    : only      ? ROUNDS_OF_ONE_PHASE
					: DEFAULT_ROUNDS;

	if (argc > next + 1 || rounds < 1 || (rest && *rest)) {
		fputs("usage: demo [compute|requests|touch-memory|sleep|lock-fight] [ROUNDS]\n",
		      stderr);
		return 2;
	}
	for (long round = 0; round < rounds; round++)
		for (const struct phase *phase = phases; phase->name; phase++)
			if (!only || phase == only)
				run_phase(&channel, phase);
	return 0;
}
