#include "capture/ending.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/readings.h"
#include "kernel/host/procfs.h"

#define GRACE_NS (2 * NS_PER_S)       /* for the command to act on a signal */
#define EXIT_POLL_NS (10 * NS_PER_MS) /* between looks at tasks that have no pidfd */
#define MEMORY_POLL_NS (10 * NS_PER_MS)

static void finish_sources(struct collector *collector)
{
	SOURCE_CALL(collector->sources, finish);
	readings_tell_losses(collector, QUEUE_ESSENTIAL);
}
#define SETUP_GRACE_NS (3 * NS_PER_S) /* for the setup to finish after a signal */
#define SETUP_POLL_NS (250 * NS_PER_MS)

static void tell_end(struct collector *collector)
{
	const struct launch *launch = &collector->launch;
	struct record_end record = {
		.head = { .type = RECORD_END, .time_ns = collector->accumulator.read_ns },
		.end = { .reason = collector->reason,
			 .reaped = launch->reaped,
			 .terminated = collector->last_signal != 0 },
	};

	if (launch->reaped) {
		record.end.user_ns = clock_from_timeval(launch->usage.ru_utime);
		record.end.system_ns = clock_from_timeval(launch->usage.ru_stime);
		record.end.exit_code = WIFEXITED(launch->status) ? WEXITSTATUS(launch->status) : 0;
		record.end.signal = WIFSIGNALED(launch->status) ? WTERMSIG(launch->status) : 0;
	} else if (launch->pid) {
		stream_say(&collector->stream, MESSAGE_WARNING,
			   "the command (pid %d) did not end on SIGTERM, and is still running",
			   launch->pid);
	}
	loop_schedule(collector->deadline, 0, 0);
	if (!collector->cut_short)
		finish_sources(collector);
	alloc_release_reserve();
	stream_put(&collector->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	queue_close(collector->stream.queue);
	collector->phase = PHASE_ENDED;
}

static void signal_command(struct collector *collector, int signal)
{
	launch_signal(&collector->launch, signal);
	collector->last_signal = signal;
	loop_schedule(collector->deadline, clock_now() + GRACE_NS, 0);
}

static void stop_counting(struct collector *collector)
{
	control_finish(&collector->control);
	control_finish(&collector->markers);
	SOURCE_CALL(collector->sources, stop);
	readings_take(collector, READING_INTERVAL | READING_REFRESH | READING_FINAL);
	regions_finish(&collector->regions);
	gate_finish(&collector->gate);
	VEC_EACH(entry, collector->loop.entries)
		if ((*entry)->timer && *entry != collector->deadline &&
		    *entry != collector->exit_poll)
			loop_schedule(*entry, 0, 0);
}

void ending_begin(struct collector *collector, enum end_reason reason, int signal)
{
	if (collector->phase == PHASE_COUNTING)
		stop_counting(collector);
	else if (collector->phase != PHASE_WAITING)
		return;
	collector->phase = PHASE_ENDING;
	collector->reason = reason;
	if (collector->exit_poll)
		loop_schedule(collector->exit_poll, 0, 0);
	if (collector->launch.pid && !launch_reap(&collector->launch))
		signal_command(collector, signal);
	else
		tell_end(collector);
}

/* The reserve is enough to finish with. The command then ends as it would have done. */
static void on_memory_poll(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;
	const struct capture_options *options = collector->options;
	const uint64_t intervals_ns = options->interval_count * options->interval_ns;

	(void)timer;
	if (collector->phase != PHASE_COUNTING || !alloc_is_short())
		return;
	stop_counting(collector);
	stream_say(&collector->stream, MESSAGE_WARNING,
		   "out of memory: the results cover only the first %.3f s%s",
		   (double)collector->accumulator.read_ns / NS_PER_S,
		   collector->launch.pid ? ", and the command runs on" : "");
	finish_sources(collector);
	collector->cut_short = true;
	collector->phase = PHASE_WAITING;
	if (!collector->launch.pid)
		ending_begin(collector, END_REQUESTED, 0);
	else if (intervals_ns && (!options->timeout_ns || intervals_ns < options->timeout_ns))
		loop_schedule(collector->deadline,
			      collector->stream.start_ns + options->delay_ns + intervals_ns, 0);
}

static void on_deadline(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;

	(void)timer;
	if (collector->phase < PHASE_ENDING)
		ending_begin(collector, END_REQUESTED, SIGTERM);
	else if (collector->last_signal != SIGTERM)
		signal_command(collector, SIGTERM);
	else
		tell_end(collector);
}

static void on_child(struct collector *collector)
{
	/* Reaping takes the command's last figures out of /proc. */
	if (collector->phase == PHASE_COUNTING) {
		SOURCE_CALL(collector->sources, exited, collector->launch.pid);
		accumulator_read(&collector->accumulator);
	}
	if (!launch_reap(&collector->launch))
		return;
	if (collector->phase == PHASE_ENDING)
		tell_end(collector);
	else
		ending_begin(collector, END_TARGET_EXITED, 0);
}

static void die_of(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

/* A signal that asks evtop to end and has not been taken, or 0. */
static int waiting_signal(void)
{
	sigset_t endings, pending;

	sigemptyset(&endings);
	self_add_endings(&endings);
	sigpending(&pending);
	for (int number = 1; number < SIGRTMIN; number++)
		if (sigismember(&endings, number) && sigismember(&pending, number))
			return number;
	return 0;
}

void ending_await_setup(const struct collector *collector, sem_t *done)
{
	for (uint64_t waited_ns = 0;;) {
		const struct timespec step = clock_time_of_day_in(SETUP_POLL_NS);

		if (sem_timedwait(done, &step) == 0)
			return;
		const int number = waiting_signal();

		waited_ns += number ? SETUP_POLL_NS : 0;
		if (waited_ns > SETUP_GRACE_NS) {
			launch_signal(&collector->launch, SIGKILL);
			die_of(number);
		}
	}
}

static void on_signal(void *context, struct loop_entry *entry)
{
	struct collector *collector = context;
	const struct launch *launch = &collector->launch;
	struct signalfd_siginfo info;

	if (read(entry->fd, &info, sizeof(info)) != sizeof(info))
		return;
	const int number = (int)info.ssi_signo;

	if (number == SIGCHLD) {
		on_child(collector);
		return;
	}
	/* The first signal was long ago, so evtop must be stuck on an output that takes nothing. */
	if (collector->signalled_ns && collector->phase == PHASE_ENDED &&
	    clock_now() - collector->signalled_ns > GRACE_NS / 4)
		die_of(number);
	if (!collector->signalled_ns)
		collector->signalled_ns = clock_now();
	eventfd_write(collector->quit_fd, 1);
	/* Ctrl-C has reached the command too, and what it means is for the command to say. */
	if (info.ssi_code == SI_KERNEL && number != SIGHUP && launch->pid && !launch->own_group)
		return;
	ending_begin(collector, END_SIGNALLED, self_ignores(number) ? SIGTERM : number);
}

static void check_attached(struct collector *collector)
{
	if (!collector->watched && !collector->polled.len)
		ending_begin(collector, END_TARGET_EXITED, SIGTERM);
}

static void on_pidfd(void *context, struct loop_entry *entry)
{
	struct collector *collector = context;

	loop_forget(&collector->loop, entry);
	collector->watched--;
	check_attached(collector);
}

static bool is_alive(const struct collector *collector, pid_t id)
{
	struct proc_stat stat;

	if (procfs_stat(id, id, &stat) || stat.birth_ns > collector->target.named_ns)
		return false;
	/* A process lives on in its other threads when its first one has exited. */
	return procfs_is_running(id) ||
	       (collector->target.ids_kind != IDS_THREADS && stat.threads > 1);
}

static void on_exit_poll(void *context, struct loop_entry *timer)
{
	struct collector *collector = context;
	id_set *left = &collector->polled;

	(void)timer;
	while (left->len && !is_alive(collector, left->at[left->len - 1]))
		left->len--;
	check_attached(collector);
}

static int open_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	self_add_endings(&signals);
	return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void watch_attached(struct collector *collector)
{
	const enum target_kind kind = collector->options->kind;

	if (kind != TARGET_PROCESSES && kind != TARGET_THREADS)
		return;
	VEC_EACH(id, collector->target.ids) {
		const long fd = kind == TARGET_PROCESSES ? syscall(SYS_pidfd_open, *id, 0) : -1;

		if (fd < 0) {
			ids_add(&collector->polled, *id);
		} else {
			loop_watch(&collector->loop, (int)fd, true, on_pidfd);
			collector->watched++;
		}
	}
	if (collector->polled.len)
		collector->exit_poll = loop_timer(&collector->loop, on_exit_poll);
}

void ending_prepare(struct collector *collector)
{
	collector->deadline = loop_timer(&collector->loop, on_deadline);
	if (!collector->options->secondary)
		loop_watch(&collector->loop, open_signals(), true, on_signal);
	watch_attached(collector);
	if (self_memory_limit().option)
		loop_schedule(loop_timer(&collector->loop, on_memory_poll), clock_now(),
			      MEMORY_POLL_NS);
}

void ending_start(const struct collector *collector)
{
	const uint64_t start_ns = collector->stream.start_ns;

	if (collector->options->timeout_ns)
		loop_schedule(collector->deadline,
			      start_ns + collector->options->delay_ns +
				      collector->options->timeout_ns,
			      0);
	if (collector->exit_poll)
		loop_schedule(collector->exit_poll, start_ns, EXIT_POLL_NS);
}
