#include "kernel/host/self.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compat.h"

enum {
	FIRST_FD_OF_TWO_DIGITS = 10,
	THREAD_STACK_BYTES = 2 << 20,
	MAIN_STACK_BYTES = 1 << 20,
};

void self_fill_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			continue;
		/* Closing standard error asks for silence. Any use of the others still fails. */
		if (fd != STDERR_FILENO || open("/dev/null", O_WRONLY | O_CLOEXEC) < 0)
			open("/", O_PATH | O_CLOEXEC);
	}
}

int self_move_fd_up(int fd)
{
	const int moved = fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FD_OF_TWO_DIGITS);

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

struct self_memory_limit self_memory_limit(void)
{
	struct rlimit all = { RLIM_INFINITY, RLIM_INFINITY }, data = all;

	getrlimit(RLIMIT_AS, &all);
	getrlimit(RLIMIT_DATA, &data);
	if (data.rlim_cur < all.rlim_cur)
		return (struct self_memory_limit){ 'd', data.rlim_cur / 1024 };
	return (struct self_memory_limit){ all.rlim_cur == RLIM_INFINITY ? 0 : 'v',
					   all.rlim_cur / 1024 };
}

/* A stack that cannot grow later, when the heap has taken all the room, is a SIGSEGV. */
static __attribute__((noinline)) void grow_stack(void)
{
	volatile char depth[MAIN_STACK_BYTES];

	depth[0] = 0;
	(void)depth[0];
}

void self_prepare_memory(void)
{
	struct rlimit stack = { 0 };
	pthread_attr_t threads;

	/* By default, each thread takes as much as `ulimit -s` allows the first. */
	pthread_attr_init(&threads);
	pthread_attr_setstacksize(&threads, THREAD_STACK_BYTES);
	pthread_setattr_default_np(&threads);
	pthread_attr_destroy(&threads);
	if (!self_memory_limit().option)
		return;
	/* Otherwise each thread's heap takes 64 MiB, however little it holds. */
	mallopt(M_ARENA_MAX, 1);
	getrlimit(RLIMIT_STACK, &stack);
	if (!alloc_has_room(MAIN_STACK_BYTES + MAIN_STACK_BYTES / 2))
		alloc_give_up();
	if (stack.rlim_cur / 2 >= MAIN_STACK_BYTES)
		grow_stack();
}

void self_keep_small(void)
{
	enum {
		LARGE_BYTES =
			128 << 10 /* glibc's own limit, which it raises unless it has been set */
	};

	mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
	mallopt(M_TRIM_THRESHOLD, LARGE_BYTES);
	mallopt(M_ARENA_MAX, 1);
}

void self_prepare(struct self_origin *origin)
{
	static const int handled[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGCHLD,
				       SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2 };
	struct rlimit raised;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LEN(handled); i++)
		sigaddset(&signals, handled[i]);
	sigprocmask(SIG_BLOCK, &signals, &origin->blocked);
	/* Were SIGCHLD ignored, the kernel would throw away the command's exit status. */
	origin->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	getrlimit(RLIMIT_NOFILE, &origin->files);
	raised = (struct rlimit){ origin->files.rlim_max, origin->files.rlim_max };
	setrlimit(RLIMIT_NOFILE, &raised);
}

void self_restore(const struct self_origin *origin)
{
	if (origin->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	setrlimit(RLIMIT_NOFILE, &origin->files);
	sigprocmask(SIG_SETMASK, &origin->blocked, NULL);
}

bool self_ignores(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void self_add_endings(sigset_t *signals)
{
	sigaddset(signals, SIGINT);
	sigaddset(signals, SIGQUIT);
	sigaddset(signals, SIGTERM);
	if (!self_ignores(SIGHUP)) /* as under nohup */
		sigaddset(signals, SIGHUP);
}

static void close_from_to(unsigned first, unsigned last)
{
	struct rlimit files;

	if (close_range(first, last, 0) == 0 || getrlimit(RLIMIT_NOFILE, &files))
		return;
	for (unsigned fd = first; fd <= last && fd < files.rlim_cur; fd++)
		close((int)fd);
}

int self_drop_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { { 0 } };

	return syscall(SYS_capset, &header, none) ? -errno : 0;
}

void self_become_helper(const char *name, const id_set *kept)
{
	unsigned next = 0;
	sigset_t terminate;

	prctl(PR_SET_NAME, name);
	/* Capabilities from the program's file would hide its /proc/PID/fd from the command. */
	if (geteuid() && !self_drop_capabilities())
		prctl(PR_SET_DUMPABLE, 1);
	/* Its own session keeps it from the terminal's signals, which are meant for evtop. */
	setsid();
	VEC_EACH(fd, *kept) {
		if ((unsigned)*fd > next)
			close_from_to(next, (unsigned)*fd - 1);
		next = (unsigned)*fd + 1;
	}
	close_from_to(next, UINT_MAX);
	sigemptyset(&terminate);
	sigaddset(&terminate, SIGTERM);
	sigprocmask(SIG_UNBLOCK, &terminate, NULL);
}
