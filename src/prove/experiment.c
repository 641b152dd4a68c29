#include "prove/experiment.h"

#include "base/clock.h"
#include "base/text.h"

/* clang-format off */
#define WORK(set_up, step) set_up, step, #set_up, #step
#define STEP(step) NULL, step, NULL, #step
#define BETWEEN(name, least, most) { .figure = FIGURE_##name, .low = (least), .high = (most) }
#define EXACTLY(name, count) BETWEEN(name, count, count)
#define AT_LEAST(name, count) BETWEEN(name, count, UNBOUNDED)
#define SHOWN(name) AT_LEAST(name, 0)
#define RELATIVE(name, least, most, other, slack, words) \
	{ FIGURE_##name, least, most, FIGURE_##other, slack, words }
#define SAME_SWITCHES RELATIVE(TRACED_SWITCHES, 100, 100, SWITCHES, 0, "= context-switches")
#define FAULTS(all, minor, major, user, kernel, usage) \
	{ EXACTLY(FAULTS, all), EXACTLY(MINOR, minor), EXACTLY(MAJOR, major), \
	  EXACTLY(USER_TRAPS, user), EXACTLY(KERNEL_TRAPS, kernel), EXACTLY(USAGE_FAULTS, usage) }

static const struct experiment experiments[] = {
	{ "first-touch", "First touch",
	  "Writes to 1,000 new pages.",
	  "`mmap` only promises memory. Each page arrives at its first touch, by one minor fault, "
	  "and every way of counting agrees.",
	  WORK(memory_fresh, memory_write), 1000, 0, FAULTS(1000, 1000, 0, 1000, 0, 1000) },
	{ "read-then-write", "Read, then write",
	  "Reads each of 1,000 new pages, and then writes to it.",
	  "The read is given the one shared page of zeroes. The write faults again, for a page of "
	  "its own.",
	  WORK(memory_fresh, memory_read_then_write), 1000, 0, FAULTS(2000, 2000, 0, 2000, 0, 2000) },
	{ "copy-on-write", "Copy on write",
	  "Fills 1,000 pages, forks, and writes to them again.",
	  "A fork copies no page. It makes them read-only, and the first write to each pays for the copy.",
	  WORK(memory_shared_with_child, memory_write), 1000, 0, FAULTS(1000, 1000, 0, 1000, 0, 1000) },
	{ "kernel-fault", "A fault in kernel mode",
	  "Calls `read` with each of 1,000 new pages as its buffer.",
	  "`user` and `kernel` in the tracepoints' names tell the CPU's mode, not whose address it was.",
	  WORK(memory_beside_file, memory_read_into), 1000, NEEDS_KERNEL_MODE,
	  FAULTS(1000, 1000, 0, 0, 1000, 1000) },
	{ "untouched-buffer", "Writing from an untouched page",
	  "Calls `write` with each of 1,000 new pages as its buffer.",
	  "A kernel that touches the buffer before copying traps once. One that first tries to copy, "
	  "with fault handling off, traps again, and only the tracepoint sees that.",
	  WORK(memory_beside_file, memory_write_from), 1000, NEEDS_KERNEL_MODE,
	  { EXACTLY(FAULTS, 1000), EXACTLY(MINOR, 1000), EXACTLY(USER_TRAPS, 0),
	    BETWEEN(KERNEL_TRAPS, 1000, 3000), EXACTLY(USAGE_FAULTS, 1000) } },
	{ "futex-fault", "Fault handling switched off",
	  "Calls `futex` on a word in each of 1,000 new pages.",
	  "The kernel first reads the word under a lock, where it may not handle a fault. That trap "
	  "passes the tracepoint and turns back before the hook. The second try reaches both.",
	  WORK(memory_fresh, memory_wait_on), 1000, NEEDS_KERNEL_MODE, FAULTS(1000, 1000, 0, 0, 2000, 1000) },
	{ "populate", "MAP_POPULATE",
	  "Maps 1,000 pages with `MAP_POPULATE`.",
	  "The kernel calls its fault code directly. With no trap, perf counts nothing, while "
	  "`getrusage` counts every page.",
	  WORK(memory_fresh, memory_populate), 1000, 0, FAULTS(0, 0, 0, 0, 0, 1000) },
	{ "mlock", "mlock",
	  "Locks 1,000 new pages into memory.",
	  "Like `MAP_POPULATE`, it brings pages in without a trap: the work is done, but perf does not "
	  "see it.",
	  WORK(memory_fresh, memory_lock), 1000, 0, FAULTS(0, 0, 0, 0, 0, 1000) },
	{ "sigsegv", "SIGSEGV",
	  "Reads a forbidden page 1,000 times, and catches the signal.",
	  "`page-faults` counts attempts as they begin. Minor and major count successes as they end, "
	  "so they need not add up to it.",
	  WORK(memory_forbidden, memory_crash), 1000, 0, FAULTS(1000, 0, 0, 1000, 0, 0) },
	{ "sigbus", "SIGBUS",
	  "Reads past the end of a mapped file 1,000 times, and catches the signal.",
	  "The address is valid, so this fault gets further than a SIGSEGV. It still fails, and is "
	  "neither minor nor major.",
	  WORK(memory_past_end, memory_crash), 1000, 0, FAULTS(1000, 0, 0, 1000, 0, 0) },
	{ "bad-pointer", "A bad pointer",
	  "Passes a forbidden page to a system call 1,000 times.",
	  "The kernel does not look the pointer up. It uses it, faults, and turns that into EFAULT.",
	  WORK(memory_forbidden, memory_pass_pointer), 1000, NEEDS_KERNEL_MODE, FAULTS(1000, 0, 0, 0, 1000, 0) },
	{ "kernel-address", "A kernel address",
	  "Reads an address in the kernel's half 1,000 times, and catches the signal.",
	  "The hook is on the branch for user addresses. The tracepoint comes before the branch.",
	  WORK(memory_of_kernel, memory_crash), 1000, 0, FAULTS(0, 0, 0, 1000, 0, 0) },
	{ "evicted-file", "An evicted file",
	  "Drops a file from the cache, turns read-ahead off, and reads 100 mapped pages.",
	  "A fault that waits for its page is major. The kernel retries it after the wait, and it "
	  "still counts once.",
	  WORK(memory_evicted, memory_read), 100, 0, FAULTS(100, 0, 100, 100, 0, 100) },
	{ "fault-around", "Fault-around",
	  "Reads 1,000 mapped pages of a file that is in memory.",
	  "One fault maps the whole 64 KiB around it, if those pages are at hand. Faults do not count "
	  "the pages that were touched.",
	  WORK(memory_cached, memory_read), 1000, 0,
	  { RELATIVE(FAULTS, 1, 100, BLOCKS, 1, "<= blocks + 1"), SHOWN(BLOCKS),
	    RELATIVE(MINOR, 100, 100, FAULTS, 0, "= page-faults"), EXACTLY(MAJOR, 0),
	    RELATIVE(USER_TRAPS, 100, 100, FAULTS, 0, "= page-faults"),
	    RELATIVE(USAGE_FAULTS, 100, 100, FAULTS, 0, "= page-faults") } },
	{ "huge-pages", "Huge pages",
	  "Asks for huge pages, and writes to every page of 8 MiB.",
	  "One fault brings 2 MiB. Faults times the page size is no measure of memory.",
	  WORK(memory_huge, memory_write_huge), 4, 0, FAULTS(4, 4, 0, 4, 0, 4) },

	{ "sleeping", "Sleeping",
	  "Sleeps 200 times.",
	  "Each sleep is a voluntary switch, unless its timer runs out first. The hook, the "
	  "tracepoint and `getrusage` all charge the task that leaves.",
	  STEP(scheduling_sleep), 200, 0,
	  { AT_LEAST(SWITCHES, 190), SAME_SWITCHES, BETWEEN(VOLUNTARY, 190, 202),
	    RELATIVE(LEFT_ASLEEP, 100, 100, VOLUNTARY, 2, "voluntary +- 2"),
	    RELATIVE(USAGE_SWITCHES, 100, 100, SWITCHES, 2, "context-switches +- 2"),
	    RELATIVE(CGROUP_SWITCHES, 0, 100, SWITCHES, 0, "<= context-switches") } },
	{ "user-only", "Counting user mode only",
	  "Sleeps 20 times, with the kernel left out of the count.",
	  "A switch happens in the kernel, so this counter opens and stays at 0. It is all that "
	  "perf_event_paranoid 2 allows, which is why evtop then counts switch records instead.",
	  STEP(scheduling_sleep), 20, 0, { EXACTLY(USER_SWITCHES, 0), BETWEEN(VOLUNTARY, 15, 22) } },
	{ "yield-to-rival", "Yielding to a rival",
	  "Shares a CPU with a child, and yields until that has run, 30 times.",
	  "The task asked for it, yet the switch is involuntary. The word only means that the task "
	  "could have gone on running.",
	  WORK(scheduling_rival, scheduling_give_way), 30, 0,
	  { AT_LEAST(SWITCHES, 30), SAME_SWITCHES, AT_LEAST(INVOLUNTARY, 30), EXACTLY(VOLUNTARY, 0),
	    EXACTLY(LEFT_ASLEEP, 0) } },
	{ "yield-alone", "Yielding alone",
	  "Yields 1,000 times, at a priority that leaves it no rival.",
	  "Entering the kernel is not a switch, and nor is entering the scheduler. Only a change of "
	  "task is.",
	  WORK(scheduling_alone, scheduling_yield), 1000, NEEDS_PRIORITY,
	  { BETWEEN(SWITCHES, 0, 10), SAME_SWITCHES } },
	{ "preempt-user", "Preempted in user code",
	  "Shares a CPU with a child, and computes until that has run, 5 times.",
	  "Preempted user code leaves in state R, not R+. To find tasks that could still run, test "
	  "that the low 8 bits of `prev_state` are 0.",
	  WORK(scheduling_rival, scheduling_outlast), 5, 0,
	  { AT_LEAST(SWITCHES, 5), SAME_SWITCHES, AT_LEAST(LEFT_RUNNING, 5), EXACTLY(VOLUNTARY, 0) } },
	{ "preempt-kernel", "Preempted in a system call",
	  "Shares a CPU with a child, and makes 2 long reads of /dev/zero.",
	  "R+ marks a task that was preempted in the kernel. It was inside `readv` but waited for "
	  "nothing, so the system call alone does not give the cause of a switch.",
	  WORK(scheduling_zeroes, scheduling_long_call), 2, 0,
	  { AT_LEAST(LEFT_IN_KERNEL, 1), SHOWN(SWITCHES), SAME_SWITCHES, EXACTLY(VOLUNTARY, 0) } },
	{ "wake-up", "Being woken",
	  "Waits 50 times for a child on the same CPU to wake it.",
	  "A wake-up fires in the waker. The kernel also hands it to the woken task, but only to a "
	  "counter that is bound to the CPU.",
	  WORK(scheduling_slow_echo, scheduling_ask), 50, 0,
	  { EXACTLY(WAKINGS, 0), RELATIVE(BOUND_WAKINGS, 100, 100, VOLUNTARY, 5, "voluntary +- 5"),
	    BETWEEN(VOLUNTARY, 1, 52) } },

	{ "move-self", "Moving oneself",
	  "Changes its own CPU 100 times.",
	  "The software event goes to the task that moved, and the tracepoint to the one that moved "
	  "it: here a kernel thread. Counted on the CPUs and matched by its `pid` field, the "
	  "tracepoint agrees.",
	  STEP(scheduling_move_self), 100, NEEDS_TWO_CPUS,
	  { EXACTLY(MIGRATIONS, 100), EXACTLY(MOVED_SELF, 0), EXACTLY(MOVES_MATCHED, 100) } },
	{ "move-child", "Moving a child",
	  "Changes a sleeping child's CPU and wakes it, 50 times.",
	  "Now the task gets the tracepoint without ever moving, and the child gets the software "
	  "event. A child that is caught running is moved by a kernel thread instead.",
	  WORK(scheduling_echo, scheduling_move_partner), 50, NEEDS_TWO_CPUS,
	  { EXACTLY(MIGRATIONS, 0), BETWEEN(MOVED_PARTNER, 40, 50), EXACTLY(PARTNER_MIGRATIONS, 50) } },

	{ "compute", "Computing",
	  "Computes for 50 ms of CPU time.",
	  "This tracepoint counts nanoseconds, not hits. It is the scheduler's own account, and may "
	  "leave out interrupts and a hypervisor's time, which perf's clocks include.",
	  STEP(scheduling_spin), 50, 0,
	  { RELATIVE(TASK_CLOCK, 90, UNBOUNDED, OWN_RUNTIME, 0, ">= 90% of the runtime"),
	    RELATIVE(CPU_CLOCK, 90, 110, TASK_CLOCK, 0, "task-clock +- 10%"),
	    AT_LEAST(OWN_RUNTIME, 45 * NS_PER_MS) } },
	{ "foreign-time", "Another task's time",
	  "Naps, and makes the scheduler queue a busy child on another CPU anew, 100 times.",
	  "Queueing a task, as a wake-up does, settles the account of its CPU. The hit is charged to "
	  "whoever caused that, so only the `pid` field tells whose time it was.",
	  WORK(scheduling_far_rival, scheduling_requeue), 100, NEEDS_TWO_CPUS,
	  { AT_LEAST(PARTNER_RUNTIME, 100 * NS_PER_US), SHOWN(OWN_RUNTIME), SHOWN(RUNTIME), SHOWN(TASK_CLOCK) } },
};

#define STACK(words, setup, work, need, name) \
	{ .action = (words), .set_up = (setup), .step = (work), .times = 3, .needs = (need), \
	  .predictions = { SHOWN(name) } }

static const struct experiment stacks[] = {
	STACK("a task went to sleep", NULL, scheduling_sleep, 0, LEFT_ASLEEP),
	STACK("a task wrote to a new page", memory_fresh, memory_write, 0, USER_TRAPS),
	STACK("`read` filled a new page", memory_beside_file, memory_read_into, 0, KERNEL_TRAPS),
	STACK("a task sent its child to another CPU", scheduling_echo, scheduling_move_partner,
	      NEEDS_TWO_CPUS, MOVED_PARTNER),
	STACK("a task napped", NULL, scheduling_sleep, 0, OWN_RUNTIME),
};
/* clang-format on */

_Static_assert(ARRAY_LEN(experiments) <= PROOFS_MOST && ARRAY_LEN(stacks) <= STACKS_MOST,
	       "struct findings has room for all");

const struct experiment *experiment_at(size_t index)
{
	return index < ARRAY_LEN(experiments) ? &experiments[index] : NULL;
}

const struct experiment *experiment_for_stack(size_t index)
{
	return index < ARRAY_LEN(stacks) ? &stacks[index] : NULL;
}

bool experiment_concerns(const struct experiment *experiment, const char *event)
{
	for (size_t i = 0; event && i < PROOF_CLAIMS; i++) {
		const char *measured = figure_spec(experiment->predictions[i].figure)->event;

		if (measured && text_equal(measured, event))
			return true;
	}
	return !event;
}

bool prediction_holds(const struct prediction *prediction, const uint64_t *values)
{
	const uint64_t value = values[prediction->figure], base = values[prediction->base];

	if (!prediction->base)
		return value >= prediction->low && value <= prediction->high;
	return 100 * (value + prediction->slack) >= prediction->low * base &&
	       (prediction->high == UNBOUNDED ||
		100 * value <= prediction->high * base + 100 * prediction->slack);
}

void prediction_describe(const struct prediction *prediction, char *text, size_t size)
{
	const struct number low = figure_amount(prediction->figure, prediction->low);

	if (prediction->base)
		text_copy(text, size, prediction->words);
	else if (prediction->low == prediction->high)
		text_copy(text, size, low.text);
	else if (prediction->high != UNBOUNDED)
		text_format(text, size, "%s to %s", low.text,
			    figure_amount(prediction->figure, prediction->high).text);
	else if (prediction->low)
		text_format(text, size, "at least %s", low.text);
	else
		text_copy(text, size, "");
}
