#include <fnmatch.h>

#include "base/alloc.h"
#include "event/cause.h"
#include "kernel/engine/engine_config.h"
#include "tests/unit/suites.h"

#define FRAMES(...) (const char *[]){ __VA_ARGS__ }, ARRAY_LEN(((const char *[]){ __VA_ARGS__ }))

START_TEST(the_innermost_known_frame_decides_a_wait)
{
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "do_nanosleep")), CAUSE_SLEEP);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "anon_pipe_read", "vfs_read")),
			 CAUSE_PIPE);
	ck_assert_int_eq(cause_of_wait(FRAMES("io_schedule", "filemap_fault", "pipe_write")),
			 CAUSE_DISK);
	ck_assert_int_eq(cause_of_wait(FRAMES("rcu_sync_enter", "percpu_down_write")), CAUSE_LOCK);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "some_driver_wait")), CAUSE_OTHER);
}
END_TEST

START_TEST(a_lock_that_sleeps_on_preempt_rt_is_not_its_callers_wait)
{
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule_rtlock", "rtlock_slowlock_locked",
					      "rt_spin_lock", "futex_wake")),
			 CAUSE_SPINLOCK);
	ck_assert_int_eq(
		cause_of_wait(FRAMES("schedule", "rt_mutex_slowlock_block.constprop.0",
				     "__rt_mutex_slowlock_locked.constprop.0", "pipe_read")),
		CAUSE_LOCK);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "rwbase_write_lock", "kernel_clone")),
			 CAUSE_LOCK);
	/* A futex with priority inheritance is the same kind of lock, on any kernel. */
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "rt_mutex_slowlock_block.constprop.0",
					      "rt_mutex_wait_proxy_lock", "futex_lock_pi")),
			 CAUSE_FUTEX);
}
END_TEST

START_TEST(a_kernel_thread_is_idle_only_if_its_own_loop_sleeps)
{
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "worker_thread")), CAUSE_KERNEL_IDLE);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule_timeout", "kcompactd")), CAUSE_KERNEL_IDLE);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule", "process_one_work", "worker_thread")),
			 CAUSE_KERNEL_WORK);
	ck_assert_int_eq(cause_of_wait(FRAMES("schedule_timeout", "reclaim_throttle", "kswapd")),
			 CAUSE_KERNEL_WORK);
	ck_assert_int_eq(cause_of_wait(FRAMES("io_schedule", "process_one_work")), CAUSE_DISK);
}
END_TEST

START_TEST(the_task_tells_why_the_stopper_moved_it)
{
	const struct moved_task banned = { 0 }, allowed = { .allowed_here = true },
				in_exec = { .in_exec = true, .allowed_here = true };

	ck_assert_int_eq(cause_of_migration(FRAMES("try_to_wake_up", "futex_wake"), banned),
			 CAUSE_WAKE_UP);
	ck_assert_int_eq(cause_of_migration(FRAMES("try_to_wake_up", "migration_cpu_stop"), banned),
			 CAUSE_AFFINITY);
	ck_assert_int_eq(
		cause_of_migration(FRAMES("try_to_wake_up", "migration_cpu_stop"), allowed),
		CAUSE_WAKE_UP);
	ck_assert_int_eq(cause_of_migration(FRAMES("migration_cpu_stop"), in_exec), CAUSE_BALANCE);
	ck_assert_int_eq(cause_of_migration(FRAMES("migration_cpu_stop"), allowed),
			 CAUSE_NUMA_BALANCE);
	ck_assert_int_eq(cause_of_migration(FRAMES("migrate_swap_stop"), allowed),
			 CAUSE_NUMA_BALANCE);
	ck_assert_int_eq(cause_of_migration(FRAMES("set_task_cpu", "sched_balance_rq"), allowed),
			 CAUSE_BALANCE);
}
END_TEST

START_TEST(every_cause_has_words)
{
	for (int cause = 0; cause < CAUSES; cause++)
		ck_assert(cause_name((enum cause)cause) && cause_meaning((enum cause)cause));
}
END_TEST

/* Steps the automaton as the BPF program does. */
static bool accepts(const struct engine_config *config, const char *name)
{
	uint64_t positions = config->glob_start;

	for (; *name; name++)
		positions = (positions & config->glob_steps[(unsigned char)*name]) << 1 |
			    (positions & config->glob_stars);
	return positions & config->glob_accept;
}

START_TEST(region_globs_match_as_fnmatch_does)
{
	static const char *const globs[] = { "parse*", "*io", "a?c", "x[0-9]*y", "exact" };
	static const char *const names[] = { "parse", "parser", "pars",    "io",  "radio",
					     "iox",   "abc",    "ac",      "x1y", "x1zzy",
					     "xay",   "exact",  "exactly", "",    "parseabc" };
	struct engine_config config = { 0 };
	struct window_plan plan = { 0 };
	struct error error;
	size_t rows;

	for (size_t i = 0; i < ARRAY_LEN(globs); i++)
		*VEC_PUSH(plan.regions) = alloc_string(globs[i]);
	ck_assert_int_eq(engine_lay_out(&config, &plan, 0, &rows, &error), 0);
	for (size_t name = 0; name < ARRAY_LEN(names); name++) {
		bool expected = false;

		for (size_t i = 0; i < ARRAY_LEN(globs); i++)
			expected |= fnmatch(globs[i], names[name], 0) == 0;
		ck_assert_msg(accepts(&config, names[name]) == expected, "%s", names[name]);
	}
	window_plan_free(&plan);
}
END_TEST

SUITE(cause, the_innermost_known_frame_decides_a_wait,
      a_lock_that_sleeps_on_preempt_rt_is_not_its_callers_wait,
      a_kernel_thread_is_idle_only_if_its_own_loop_sleeps, the_task_tells_why_the_stopper_moved_it,
      every_cause_has_words, region_globs_match_as_fnmatch_does);
