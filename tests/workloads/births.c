/*
 * births WAY COUNT [PROGRAM...]: starts tasks in the less usual ways. Each new task calls getppid
 * three times, unless it is one of io_uring's, which take COUNT page faults.
 */
#include <errno.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

enum {
	REUSED_PID = 500,
	EXIT_UNSUPPORTED = 77,
};

static char **program;

static void make_calls(long times)
{
	while (times-- > 0)
		syscall(SYS_getppid);
}

static void *map_ring(int ring, size_t size, off_t offset)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, ring, offset);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* One read from /dev/zero into fresh pages, which is done by a thread of the kernel's making. */
static void read_through_ring(long pages, unsigned setup_flags, unsigned char request_flags)
{
	struct io_uring_params parameters = { .flags = setup_flags };
	const int ring = (int)syscall(SYS_io_uring_setup, 1, &parameters);

	if (ring < 0)
		err(EXIT_UNSUPPORTED, "io_uring_setup");
	char *queues = map_ring(ring, (size_t)getpagesize(), IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = map_ring(ring, sizeof(*request), IORING_OFF_SQES);
	const struct io_uring_cqe *result = (const void *)(queues + parameters.cq_off.cqes);

	*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					  .flags = request_flags,
					  .fd = open("/dev/zero", O_RDONLY),
					  .addr = (unsigned long)map_pages(pages),
					  .len = (unsigned)(pages * getpagesize()) };
	const unsigned long end = request->addr + request->len;

	/* A read that may not block stops short when its thread is preempted. */
	for (unsigned done = 1; request->len; done++) {
		__atomic_store_n((unsigned *)(void *)(queues + parameters.sq_off.tail), done,
				 __ATOMIC_RELEASE);
		if (syscall(SYS_io_uring_enter, ring, 1, 1,
			    IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0) < 0)
			err(1, "io_uring_enter");
		const int got = result[(done - 1) % parameters.cq_entries].res;

		if (got <= 0)
			errx(1, "read: %s", strerror(-got));
		request->addr += (unsigned)got;
		request->len = (unsigned)(end - request->addr);
		__atomic_store_n((unsigned *)(void *)(queues + parameters.cq_off.head), done,
				 __ATOMIC_RELEASE);
	}
}

static void by_ring_worker(long pages)
{
	read_through_ring(pages, 0, IOSQE_ASYNC);
}

static void by_ring_poller(long pages)
{
	read_through_ring(pages, IORING_SETUP_SQPOLL, 0);
}

static void reap(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "a child failed");
}

static void by_vfork(long count)
{
	while (count-- > 0) {
		/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
		 */
		const pid_t child = vfork();

		if (!child) {
			make_calls(3);
			_exit(0);
		}
		/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
		reap(child);
	}
}

/* With a program, the child runs that instead of making its calls. */
static void start_child(struct clone_args arguments)
{
	arguments.exit_signal = SIGCHLD;
	const pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (child < 0 && errno == ENOSYS)
		err(EXIT_UNSUPPORTED, "clone3");
	if (!child && *program) {
		execvp(*program, program);
		_exit(1);
	}
	if (!child) {
		make_calls(3);
		_exit(0);
	}
	reap(child);
}

static void in_new_namespaces(long count)
{
	while (count-- > 0)
		start_child((struct clone_args){ .flags = CLONE_NEWPID });
}

/* Meant for a pid namespace of the test's own. */
static void with_one_pid(long count)
{
	const pid_t pid = REUSED_PID;

	while (count-- > 0)
		start_child(
			(struct clone_args){ .set_tid = (unsigned long)&pid, .set_tid_size = 1 });
}

static void *call_exec(void *calls)
{
	prctl(PR_SET_NAME, "usurper");
	make_calls(*(const long *)calls);
	execvp(*program, program);
	err(1, "exec");
}

/* The first thread makes one call, and a second makes `calls` and then runs the program. */
static void by_exec_in_thread(long calls)
{
	pthread_t thread;

	make_calls(1);
	if (pthread_create(&thread, NULL, call_exec, &calls))
		errx(1, "pthread_create");
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long);
	} ways[] = {
		{ "ring-worker", by_ring_worker },
		{ "ring-poller", by_ring_poller },
		{ "vfork", by_vfork },
		{ "namespace", in_new_namespaces },
		{ "one-pid", with_one_pid },
		{ "thread-exec", by_exec_in_thread },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(ways) / sizeof(*ways); i++)
		if (strcmp(argv[1], ways[i].name) == 0) {
			program = argv + 3;
			ways[i].run(number(argv[2]));
			return 0;
		}
	errx(2, "expected a way and a count");
}
