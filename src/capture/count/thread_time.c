#include "capture/count/thread_time.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "capture/count/marker_slots.h"

#define LONGEST_TICK_NS (10 * NS_PER_MS)
/* The scheduler starts a turn's clock before the switch, and a record is written after it. */
#define LONGEST_SWITCH_NS (200 * NS_PER_US)
#define LONGEST_EXIT_NS (100 * NS_PER_MS)

static uint64_t less(uint64_t from, uint64_t ns)
{
	return from - MIN(from, ns);
}

/* Returns how much there was to take. */
static uint64_t take(uint64_t *from, uint64_t most)
{
	const uint64_t taken = MIN(*from, most);

	*from -= taken;
	return taken;
}

static uint64_t unsplit_ns(const struct thread_time *time)
{
	uint64_t sum = time->marker_ns;

	for (size_t state = 0; state < THREAD_STATES; state++)
		sum += time->spent_ns[state];
	return sum;
}

static void clear_unsplit(struct thread_time *time)
{
	memset(time->spent_ns, 0, sizeof(time->spent_ns));
	time->marker_ns = time->marker_wait_ns = time->turns = time->woken_ns = 0;
}

static void add_unknown(struct thread_time *time, uint64_t ns)
{
	time->split.parts[PART_OTHER] += ns;
	time->split.unknown_ns += ns;
}

static bool is_in_marker(const struct thread_time *time)
{
	return time->answered_ns && (time->state == THREAD_WAITING || time->state == THREAD_ASLEEP);
}

static void advance(struct thread_time *time, uint64_t time_ns)
{
	const uint64_t ns = less(time_ns, time->until_ns);

	if (time->state == THREAD_EXITING)
		return;
	time->until_ns += ns;
	if (!time->recorded) {
		time->spent_ns[THREAD_UNSEEN] += ns;
	} else if (is_in_marker(time)) {
		time->marker_ns += ns;
		time->marker_wait_ns += time->state == THREAD_WAITING
						? ns
						: MIN(ns, less(time_ns, time->answered_ns));
	} else {
		time->spent_ns[time->state] += ns;
	}
}

void thread_time_start(struct thread_time *time, const struct thread_look *look)
{
	*time = (struct thread_time){ .until_ns = look->time_ns,
				      .cpu_ns = look->cpu_ns,
				      .waited_ns = look->waited_ns,
				      .last = *look,
				      .current_ns = look->time_ns };
}

void thread_time_bear(struct thread_time *time, uint64_t time_ns, bool recorded)
{
	thread_time_start(time, &(struct thread_look){ .time_ns = time_ns });
	time->recorded = recorded;
	time->state = recorded ? THREAD_WAITING : THREAD_UNSEEN;
	time->since_ns = time_ns;
}

void thread_time_bear_between(struct thread_time *time, uint64_t earliest_ns, uint64_t latest_ns)
{
	thread_time_bear(time, earliest_ns, false);
	time->unborn_ns = latest_ns - earliest_ns;
}

void thread_time_move(struct thread_time *time, enum thread_state state, uint64_t time_ns)
{
	advance(time, time_ns);
	if (time_ns > time->answered_ns)
		time->answered_ns = 0;
	time->turns += state == THREAD_ON_CPU;
	time->woken_ns = 0;
	time->state = state;
	time->since_ns = time_ns;
}

static void stop_recording(struct thread_time *time)
{
	const uint64_t ns = unsplit_ns(time);

	clear_unsplit(time);
	time->spent_ns[THREAD_UNSEEN] = ns;
	time->recorded = false;
	time->slept = true;
	time->state = THREAD_UNSEEN;
	time->answered_ns = 0;
}

void thread_time_lose_records(struct thread_time *time, uint64_t time_ns)
{
	if (time->state == THREAD_EXITING)
		return;
	advance(time, time_ns);
	stop_recording(time);
}

/* How long it ran, if that is at most `most`. What it has run since the cut stays for later. */
static uint64_t find_running(struct thread_time *time, const struct thread_look *look,
			     uint64_t most)
{
	const uint64_t on_cpu = time->spent_ns[THREAD_ON_CPU];
	uint64_t ran = less(look->cpu_ns, time->cpu_ns);

	if (time->state == THREAD_ON_CPU) {
		/* A CPU that has no tick brings the sum up to date only now and then. */
		const uint64_t lag = look->cpu_ns == time->last.cpu_ns
					     ? on_cpu + less(time->cpu_ns, look->cpu_ns)
					     : MIN(LONGEST_TICK_NS, look->time_ns - time->since_ns);

		ran = MAX(ran, MIN(on_cpu, less(look->cpu_ns + lag, time->cpu_ns)));
	} else if (time->state == THREAD_EXITING && look->runnable) {
		/* Its last turn is not over, and may be gone from /proc before the sum has it. */
		ran = MAX(ran, MIN(on_cpu, less(look->cpu_ns + LONGEST_TICK_NS, time->cpu_ns)));
	}
	ran = MIN(ran, MIN(most, on_cpu + time->turns * LONGEST_SWITCH_NS));
	time->cpu_ns += ran;
	if (time->state != THREAD_EXITING)
		time->cpu_ns = MAX(time->cpu_ns, look->cpu_ns);
	return ran;
}

/* How long it waited for a CPU outside markers, by the scheduler's sum. */
static uint64_t find_waiting(struct thread_time *time, const struct thread_look *look)
{
	const uint64_t ongoing = time->state == THREAD_WAITING ? look->time_ns - time->since_ns : 0;
	const uint64_t waited = less(look->waited_ns + ongoing, time->waited_ns);

	time->waited_ns = look->waited_ns + ongoing;
	return less(waited, time->marker_wait_ns);
}

static void split_recorded(struct thread_time *time, const struct thread_look *look)
{
	uint64_t *parts = time->split.parts, left = unsplit_ns(time);
	uint64_t asleep = time->spent_ns[THREAD_ASLEEP];
	const uint64_t preempted = time->spent_ns[THREAD_WAITING];
	uint64_t woken = less(find_waiting(time, look), preempted);

	parts[PART_RUNNING] += take(&left, find_running(time, look, left));
	if (time->turns) {
		const uint64_t doubtful = take(&woken, time->doubt_ns);

		add_unknown(time, take(&left, take(&asleep, doubtful)));
		if (time->assumed)
			time->split.late_ns += less(woken, asleep);
		time->doubt_ns = 0;
		time->assumed = false;
	}
	parts[PART_RUNNABLE] += take(&left, preempted + take(&asleep, woken));
	parts[PART_BLOCKED] += take(&left, asleep);
	parts[PART_OTHER] += left;
	clear_unsplit(time);
}

static void look_with_records(struct thread_time *time, const struct thread_look *look, bool cut)
{
	const bool still_asleep = time->state == THREAD_ASLEEP && time->since_ns < look->began_ns;
	const uint64_t stretch = less(look->time_ns, time->until_ns);

	if (look->at_marker)
		time->answered_ns = look->time_ns;
	/* Without a slot, this thread may have gone on with another's answer. */
	if (!cut && still_asleep && !look->runnable)
		time->answered_ns = 0;
	if (!cut && is_in_marker(time))
		return;
	advance(time, look->time_ns);
	/* A marker that is kept waiting wakes now and then, so its wait is several sleeps. */
	if (look->held_ns >= MARKER_PATIENCE_S * NS_PER_S)
		time->marker_ns +=
			take(&time->spent_ns[THREAD_ASLEEP], less(look->held_ns, time->marker_ns));
	if (still_asleep && look->runnable && !time->answered_ns) {
		time->state = THREAD_WAITING;
		time->since_ns = look->time_ns;
		time->woken_ns = stretch;
	}
	if (time->woken_ns && !cut)
		return;
	const uint64_t doubt = take(&time->spent_ns[THREAD_ASLEEP], time->woken_ns);

	split_recorded(time, look);
	add_unknown(time, doubt);
	time->doubt_ns += doubt;
	time->last = *look;
	time->current_ns = look->began_ns;
}

/* Splits off what the sums have gained. */
static void split_sums(struct thread_time *time, const struct thread_look *look)
{
	uint64_t *left = &time->spent_ns[THREAD_UNSEEN];
	uint64_t ran = less(look->cpu_ns, time->cpu_ns);
	uint64_t waited = less(look->waited_ns, time->waited_ns);

	/* A wait that was going on at the last cut has ended, or else the thread was running. */
	if (ran || waited) {
		uint64_t old = take(&waited, time->doubt_ns);

		old += take(&ran, time->doubt_ns - old);
		if (!time->doubt_is_lag)
			add_unknown(time, take(left, MIN(old, less(*left, ran + waited))));
		if (time->assumed)
			time->split.late_ns += less(waited, less(*left, ran));
		time->doubt_ns = 0;
		time->assumed = false;
	}
	time->split.parts[PART_RUNNING] += take(left, ran);
	/* If its only turn began with a marker's answer, that is what it waited for. */
	const bool after_marker = time->last.at_marker && look->turns - time->last.turns <= 1;

	time->split.parts[after_marker ? PART_OTHER : PART_RUNNABLE] += take(left, waited);
	time->cpu_ns = MAX(time->cpu_ns, look->cpu_ns);
	time->waited_ns = MAX(time->waited_ns, look->waited_ns);
}

/* The state that its last record gave says what the sums do not hold yet. */
static void resume_recording(struct thread_time *time, const struct thread_look *look)
{
	uint64_t *left = &time->spent_ns[THREAD_UNSEEN];
	const uint64_t stretch = look->time_ns - time->since_ns;

	if (time->state == THREAD_ON_CPU) {
		const uint64_t lag = take(left, MIN(stretch, LONGEST_TICK_NS));

		time->split.parts[PART_RUNNING] += lag;
		time->cpu_ns += lag;
	} else if (time->state == THREAD_WAITING) {
		time->split.parts[PART_RUNNABLE] += take(left, stretch);
		time->waited_ns = look->waited_ns + stretch;
	}
	time->recorded = true;
	time->turns = 0;
}

static void look_without_records(struct thread_time *time, const struct thread_look *look, bool cut)
{
	uint64_t *left = &time->spent_ns[THREAD_UNSEEN];
	const bool resumes =
		time->state != THREAD_UNSEEN && (time->state != THREAD_ASLEEP || !look->runnable);

	advance(time, look->time_ns);
	split_sums(time, look);
	if (look->at_marker) {
		const bool only_in_markers =
			time->last.at_marker && look->sleeps - time->last.sleeps <= !look->runnable;

		time->split.parts[PART_OTHER] +=
			take(left, only_in_markers ? *left : look->held_ns);
	}
	if (resumes)
		resume_recording(time, look);
	if (resumes || !look->runnable || look->current)
		time->current_ns = look->time_ns;
	else if (look->cpu_ns != time->last.cpu_ns || look->waited_ns != time->last.waited_ns)
		time->current_ns = time->last.time_ns;
	time->slept |= look->sleeps != time->last.sleeps || !look->runnable;
	uint64_t in_no_sum = take(left, less(*left, look->time_ns - time->current_ns));

	add_unknown(time, take(&in_no_sum, take(&time->unborn_ns, in_no_sum)));
	time->split.parts[time->slept ? PART_BLOCKED : PART_OTHER] += in_no_sum;
	if (cut && *left) {
		time->doubt_is_lag = !time->slept && !time->unborn_ns;
		time->doubt_ns += *left;
		add_unknown(time, take(left, *left));
	}
	time->unborn_ns = MIN(time->unborn_ns, *left);
	/* Without a sleep in it, what is left is no longer than a tick, or is a wait for a CPU. */
	time->slept = !look->runnable || (time->slept && *left);
	time->last = *look;
}

/* Its records have ended, but it may run on to free its memory. */
static void split_exit(struct thread_time *time, const struct thread_look *look)
{
	if (time->recorded)
		split_recorded(time, look);
	else
		split_sums(time, look);
	const uint64_t ran =
		MIN(less(look->cpu_ns, time->cpu_ns), less(look->time_ns, time->until_ns));

	time->split.parts[PART_RUNNING] += ran;
	time->cpu_ns += ran;
	time->until_ns += ran;
}

void thread_time_look(struct thread_time *time, const struct thread_look *look, bool cut)
{
	if (time->state == THREAD_EXITING) {
		split_exit(time, look);
		if (look->runnable && look->time_ns - time->since_ns < LONGEST_EXIT_NS)
			return;
		/* Records also end when it executes a setuid program. */
		stop_recording(time);
	}
	if (time->recorded)
		look_with_records(time, look, cut);
	else
		look_without_records(time, look, cut);
}

bool thread_time_is_dormant(const struct thread_time *time)
{
	return time->recorded && time->state == THREAD_ASLEEP && !time->answered_ns &&
	       time->since_ns < time->last.began_ns;
}

void thread_time_assume_asleep(struct thread_time *time, uint64_t time_ns)
{
	advance(time, time_ns);
	time->split.parts[PART_BLOCKED] += unsplit_ns(time);
	clear_unsplit(time);
	time->assumed = true;
}

void thread_time_end(struct thread_time *time, const struct thread_look *look, uint64_t time_ns)
{
	uint64_t *parts = time->split.parts;

	if (time->state != THREAD_EXITING)
		thread_time_lose_records(time, time_ns);
	if (look)
		split_exit(time, look);
	parts[PART_RUNNING] += take(&time->spent_ns[THREAD_ON_CPU], UINT64_MAX);
	parts[PART_RUNNABLE] += take(&time->spent_ns[THREAD_WAITING], UINT64_MAX);
	parts[PART_OTHER] += take(&time->marker_ns, UINT64_MAX);
	add_unknown(time, unsplit_ns(time));
	clear_unsplit(time);
}
