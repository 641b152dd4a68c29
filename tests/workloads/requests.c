/*
 * requests STALL [MS [COUNT]]: a thread `worker` serves COUNT (10,000) regions `request`. One of
 * them stalls for at least MS (300), in a way from the table below. It prints that request as JSON,
 * with the wait that evtop should find in it, and the length of the longest other request.
 *
 * `fsync` and `fault` need a working folder on a disk. `quota` sets the quota in the file `cpu.max`
 * there, a link to that of its own cgroup. `neighbour` needs a fifo `backup` there, and
 * `requests backup [MS]` running as root, which takes CPU 0 for MS whenever it is asked through it.
 */
#include <evtop.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "tests/workloads/workload.h"

/* Without `used`, the compiler may make a copy under another name. */
#define SITE static __attribute__((noinline, used))

enum {
	FILE_BYTES = 1 << 20,
	DISK_SLEEPS = 5,
	DISK_PATIENCE_S = 20,
};

struct server {
	const struct stall *stall;
	long stall_ms, count;
	int in, out; /* the peer's, a file's or a fifo's descriptors */
	char *mapping;
	pthread_mutex_t cache;
	sem_t flush_wanted, cache_held, worker_arrived;
};

struct stall {
	const char *name;
	void (*set_up)(struct server *server);
	void (*before)(struct server *server); /* just before the request that stalls */
	void (*serve)(struct server *server, bool stalls);
	const char *state, *cause, *site, *by, *by_site;
};

static long check(long result)
{
	if (result < 0)
		err(1, "a step failed");
	return result;
}

static long long end_of_stall(const struct server *server)
{
	return now_ns() + server->stall_ms * 1000000LL;
}

SITE void flush_cache(struct server *server)
{
	pthread_mutex_lock(&server->cache);
	sem_post(&server->cache_held);
	sem_wait(&server->worker_arrived);
	sleep_us(server->stall_ms * 1000);
	check(-pthread_mutex_unlock(&server->cache));
}

static void *run_janitor(void *context)
{
	struct server *server = context;

	prctl(PR_SET_NAME, "janitor");
	sem_wait(&server->flush_wanted);
	flush_cache(server);
	return NULL;
}

static void start_janitor(struct server *server)
{
	pthread_t janitor;

	sem_init(&server->flush_wanted, 0, 0);
	sem_init(&server->cache_held, 0, 0);
	sem_init(&server->worker_arrived, 0, 0);
	check(-pthread_create(&janitor, NULL, run_janitor, server));
}

static void start_flush(struct server *server)
{
	sem_post(&server->flush_wanted);
	sem_wait(&server->cache_held);
}

SITE void cache_lookup(struct server *server, bool stalls)
{
	if (stalls)
		sem_post(&server->worker_arrived);
	pthread_mutex_lock(&server->cache);
	check(-pthread_mutex_unlock(&server->cache));
}

/* A real-time task, so that no other on a busy machine gets a share of the blame. */
static void run_backup(const struct server *server)
{
	const int fifo = (int)check(open("backup", O_RDWR));
	char byte;

	prctl(PR_SET_NAME, "backup");
	run_on(0);
	check(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	create_file("ready");
	while (read(fifo, &byte, 1) == 1)
		for (const long long until = end_of_stall(server); now_ns() < until;)
			run_loop(20000);
}

static void join_backup(struct server *server)
{
	server->out = (int)check(open("backup", O_WRONLY | O_NONBLOCK));
	run_on(0);
}

SITE void parse_request(struct server *server, bool stalls)
{
	if (stalls)
		check(write(server->out, "", 1));
}

static void make_file(struct server *server)
{
	server->out = (int)check(open("requests.dat", O_RDWR | O_CREAT | O_TRUNC, 0600));
	check(unlink("requests.dat"));
	check(write(server->out, (const char *)map_pages(FILE_BYTES / getpagesize()), FILE_BYTES));
	check(fsync(server->out));
	server->mapping = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, server->out, 0);
	if (server->mapping == MAP_FAILED)
		err(1, "mmap");
}

static long count_sleeps(void)
{
	struct rusage usage;

	check(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* No disk can be told how long to take, and a fast one may answer before the thread sleeps. */
static bool has_waited_for_disk(long long until, long sleeps)
{
	if (now_ns() > until + DISK_PATIENCE_S * 1000000000LL && sleeps < DISK_SLEEPS)
		errx(1, "the disk answers too soon to be waited for");
	return now_ns() >= until && sleeps >= DISK_SLEEPS;
}

SITE void commit_log(struct server *server, bool stalls)
{
	const long long until = end_of_stall(server);

	for (long sleeps = 0; stalls && !has_waited_for_disk(until, sleeps);) {
		check(pwrite(server->out, "entry", 5, 0));
		sleeps -= count_sleeps();
		check(fsync(server->out));
		sleeps += count_sleeps();
	}
}

/* This may wait for kernel threads to give up the pages that other CPUs hold. */
SITE void evict_index(const struct server *server)
{
	check(madvise(server->mapping, FILE_BYTES, MADV_DONTNEED));
	check(-posix_fadvise(server->out, 0, 0, POSIX_FADV_DONTNEED));
}

SITE void read_index(struct server *server, bool stalls)
{
	const long long until = end_of_stall(server);

	for (long sleeps = 0; stalls && !has_waited_for_disk(until, sleeps);) {
		evict_index(server);
		sleeps -= count_sleeps();
		(void)*(volatile char *)server->mapping;
		sleeps += count_sleeps();
	}
}

SITE void send_reply(int fd)
{
	check(write(fd, "", 1));
}

static void start_backend(const struct server *server, int in, int out)
{
	bool stalls;

	if (fork_named("backend"))
		return;
	while (read(in, &stalls, 1) == 1) {
		if (stalls)
			sleep_us(server->stall_ms * 1000);
		send_reply(out);
	}
	_exit(0);
}

static void connect_pipes(struct server *server)
{
	int there[2], back[2];

	check(pipe(there));
	check(pipe(back));
	server->out = there[1];
	server->in = back[0];
	start_backend(server, there[0], back[1]);
}

static void connect_unix(struct server *server)
{
	int ends[2];

	check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	server->in = server->out = ends[0];
	start_backend(server, ends[1], ends[1]);
}

static void connect_tcp(struct server *server)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	const int listener = (int)check(socket(AF_INET, SOCK_STREAM, 0));

	check(bind(listener, (struct sockaddr *)&address, size));
	check(listen(listener, 1));
	check(getsockname(listener, (struct sockaddr *)&address, &size));
	server->in = server->out = (int)check(socket(AF_INET, SOCK_STREAM, 0));
	check(connect(server->out, (struct sockaddr *)&address, size));
	const int accepted = (int)check(accept(listener, NULL, NULL));

	start_backend(server, accepted, accepted);
}

SITE void call_backend(struct server *server, bool stalls)
{
	char reply;

	check(write(server->out, &stalls, 1));
	check(read(server->in, &reply, 1));
}

SITE void render_page(struct server *server, bool stalls)
{
	if (!stalls)
		return;
	for (const long long until = thread_cpu_ns() + server->stall_ms * 1000000LL;
	     thread_cpu_ns() < until;)
		run_loop(20000);
}

static void open_quota(struct server *server)
{
	server->out = (int)check(open("cpu.max", O_WRONLY));
}

SITE void resize_image(struct server *server, bool stalls)
{
	if (!stalls)
		return;
	check(dprintf(server->out, "5000 100000"));
	const long long until = end_of_stall(server);

	/* It calls no function of ours, which would be the site of the wait even if inlined. */
	for (struct timespec now = { 0 }; now.tv_sec * 1000000000LL + now.tv_nsec < until;
	     clock_gettime(CLOCK_MONOTONIC, &now))
		for (volatile int turn = 0; turn < 20000; turn++)
			continue;
	check(dprintf(server->out, "max"));
}

/* Which interrupt or kernel thread ends a wait for a disk depends on the machine. */
static const struct stall stalls[] = {
	{ "lock", start_janitor, start_flush, cache_lookup, "blocked", "futex", "cache_lookup",
	  "janitor", "flush_cache" },
	{ "neighbour", join_backup, NULL, parse_request, "runnable", "preempted", "parse_request",
	  "backup", NULL },
	{ "fsync", make_file, NULL, commit_log, "blocked", "disk", "commit_log", NULL, NULL },
	{ "fault", make_file, NULL, read_index, "blocked", "disk", "read_index", NULL, NULL },
	{ "pipe", connect_pipes, NULL, call_backend, "blocked", "pipe", "call_backend", "backend",
	  "send_reply" },
	{ "unix", connect_unix, NULL, call_backend, "blocked", "socket", "call_backend", "backend",
	  "send_reply" },
	{ "tcp", connect_tcp, NULL, call_backend, "blocked", "socket", "call_backend", "backend",
	  "send_reply" },
	{ "compute", NULL, NULL, render_page, "running", NULL, NULL, NULL, NULL },
	{ "quota", open_quota, NULL, resize_image, "runnable", "throttled", "resize_image", NULL,
	  NULL },
};

static void print_answer(const struct stall *stall, long long stalled_ns, long long next_ns)
{
	const char *const fields[][2] = { { "cause", stall->cause },
					  { "site", stall->site },
					  { "by", stall->by },
					  { "by_site", stall->by_site } };

	printf("{\"tid\":%d,\"wall_ns\":%lld,\"next_ns\":%lld,\"wait\":{\"state\":\"%s\"", gettid(),
	       stalled_ns, next_ns, stall->state);
	for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++)
		if (fields[i][1])
			printf(",\"%s\":\"%s\"", fields[i][0], fields[i][1]);
	printf("}}\n");
}

static void serve_all(struct server *server)
{
	const struct stall *stall = server->stall;
	long long stalled_ns = 0, next_ns = 0;

	if (stall->set_up)
		stall->set_up(server);
	prctl(PR_SET_NAME, "worker");
	for (long i = 0; i < server->count; i++) {
		const bool planted = i == server->count * 7 / 10;

		if (planted && stall->before)
			stall->before(server);
		evtop_begin("request");
		const long long start = now_ns();

		run_loop(2000);
		stall->serve(server, planted);
		const long long took = now_ns() - start;

		evtop_end();
		if (planted)
			stalled_ns = took;
		else if (took > next_ns)
			next_ns = took;
	}
	print_answer(stall, stalled_ns, next_ns);
}

int main(int argc, char **argv)
{
	struct server server = { .stall_ms = argc > 2 ? number(argv[2]) : 300,
				 .count = argc > 3 ? number(argv[3]) : 10000,
				 .cache = PTHREAD_MUTEX_INITIALIZER };

	map_everything();
	if (argc > 1 && strcmp(argv[1], "backup") == 0)
		run_backup(&server);
	for (size_t i = 0; argc > 1 && i < sizeof(stalls) / sizeof(stalls[0]); i++)
		if (strcmp(argv[1], stalls[i].name) == 0)
			server.stall = &stalls[i];
	if (!server.stall)
		errx(2,
		     "usage: requests lock|neighbour|fsync|fault|pipe|unix|tcp|compute|quota [MS [COUNT]]");
	serve_all(&server);
	return 0;
}
