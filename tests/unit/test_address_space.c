#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/host/procfs.h"
#include "kernel/symbol/address_space.h"
#include "tests/unit/suites.h"

static void *wait_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static pid_t start_process_without_first_thread(void)
{
	const pid_t pid = fork();
	pthread_t thread;

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pthread_create(&thread, NULL, wait_for_ever, NULL);
		pthread_exit(NULL);
	}
	while (procfs_is_running(pid))
		usleep(1000);
	return pid;
}

static void note_exit(struct address_spaces *spaces, pid_t pid, pid_t tid, uint64_t time_s)
{
	const struct {
		struct perf_event_header header;
		int32_t pid, parent, tid, parent_tid;
		uint64_t time_ns;
	} record = { { PERF_RECORD_EXIT, 0, sizeof(record) }, pid, 1, tid, 1, time_s * NS_PER_S };

	address_spaces_note(spaces, &record.header);
}

START_TEST(mappings_last_until_well_after_the_last_thread)
{
	const pid_t pid = start_process_without_first_thread();
	const pid_t worker = procfs_thread_with_memory(pid);
	const uint64_t code = (uintptr_t)wait_for_ever;
	struct address_spaces spaces = { 0 };

	address_spaces_load(&spaces, pid);
	note_exit(&spaces, pid, pid, 1);
	address_spaces_prune(&spaces, 100 * NS_PER_S);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	ck_assert_ptr_nonnull(address_spaces_find(&spaces, pid, code, 100 * NS_PER_S));
	note_exit(&spaces, pid, worker, 101);
	address_spaces_prune(&spaces, 102 * NS_PER_S);
	ck_assert_ptr_nonnull(address_spaces_find(&spaces, pid, code, 101 * NS_PER_S));
	address_spaces_prune(&spaces, 200 * NS_PER_S);
	ck_assert_ptr_null(spaces.processes);
}
END_TEST

SUITE(address_space, mappings_last_until_well_after_the_last_thread);
