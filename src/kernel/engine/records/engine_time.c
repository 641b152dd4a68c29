/* Gives the ledger each task's time: the waits that the programs have booked, and those going on.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "event/cause.h"
#include "kernel/engine/causes/engine_class_sites.h"
#include "kernel/engine/libbpf.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)

/* A task that is away from the CPU, as it stood at one moment. */
struct absent_task {
	uint32_t slot;
	char comm[16];
	uint64_t since_ns, queued_ns; /* it has been blocked from the first to the second */
	struct engine_wait_key key;   /* how it left, and who has woken it */
	bool throttled;
	bool counts;                 /* it is inside a window, or the run needs none */
	uint64_t totals[TIME_LANES]; /* as it would publish them */
	uint32_t rows[ENGINE_PLACES];
	size_t row_count;
};

struct timed_wait engine_read_wait(const struct engine *engine, const struct engine_wait *wait)
{
	static const enum cause causes[WAIT_KINDS] = {
		[WAIT_BLOCKED] = CAUSE_OTHER,       [WAIT_WOKEN] = CAUSE_WOKEN,
		[WAIT_PREEMPTED] = CAUSE_PREEMPTED, [WAIT_YIELDED] = CAUSE_YIELD,
		[WAIT_THROTTLED] = CAUSE_THROTTLED,
	};
	const struct engine_wait_key *key = &wait->key;
	struct timed_wait timed = {
		.key = { .site = key->class,
			 .culprit_site = key->culprit.class,
			 .part = key->kind == WAIT_BLOCKED ? PART_BLOCKED : PART_RUNNABLE,
			 .cause = (uint16_t)causes[key->kind % WAIT_KINDS],
			 .culprit_kind = key->culprit.kind },
		.ns = wait->ns,
		.count = wait->count,
		.longest_ns = wait->longest_ns,
		.longest_start_ns = engine_into_run(engine, wait->longest_start_ns),
	};

	memcpy(timed.key.culprit, key->culprit.name, sizeof(timed.key.culprit) - 1);
	return timed;
}

static void add_to_row(const struct engine *engine, size_t row, const struct timed_wait *wait)
{
	char name[WINDOW_NAME_SIZE] = "";
	const enum window_kind kind = engine_describe_row(engine, row, name, sizeof(name));

	time_ledger_add_row_wait(engine->ledger, kind, name, wait);
}

static void read_windows(const struct engine *engine, struct absent_task *absent)
{
	for (size_t place = 0; place < engine->config.places; place++) {
		const struct engine_window *window = engine_at(
			&engine->windows, (size_t)absent->slot * engine->config.places + place);
		const uint32_t row = LOAD(window->row);

		if (row && !LOAD(window->cut_ns))
			absent->rows[absent->row_count++] = row - 1;
	}
}

static void read_totals(const struct engine *engine, struct absent_task *absent)
{
	const struct engine_config *config = &engine->config;
	const struct engine_task *task = engine_at(&engine->tasks, absent->slot);
	const struct window_lane *in_windows = (const void *)&task->lanes[config->lanes];

	absent->counts = !config->narrowed || LOAD(task->windows);
	for (size_t part = TIME_RUNNABLE; part <= TIME_BLOCKED; part++) {
		const size_t lane = config->event_lanes + part;

		absent->totals[part] = (absent->counts ? LOAD(task->lanes[lane].total) : 0) +
				       (config->narrowed ? LOAD(in_windows[lane].inside) : 0);
	}
	/* In the middle of an edge, those do not agree. The task will publish them itself. */
	if (LOAD(task->busy))
		memset(absent->totals, 0, sizeof(absent->totals));
}

/* What it reads holds only if the absence's since_ns is still the same afterwards. */
static bool read_absent(const struct engine *engine, uint32_t slot, uint64_t now_ns,
			struct absent_task *absent)
{
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	const struct engine_absence *absence = engine_at(&engine->absences, slot);
	const uint64_t since_ns = LOAD(absence->since_ns);

	if (since_ns <= ABSENCE_ENDING || since_ns >= now_ns || LOAD(task->state) != SLOT_LIVE)
		return false;
	const uint64_t woken_ns = LOAD(absence->woken_ns);

	*absent = (struct absent_task){ slot, .since_ns = since_ns, .queued_ns = since_ns,
					.key = { .kind = LOAD(absence->kind),
						 .class = LOAD(absence->class) },
					.throttled = LOAD(absence->throttle.was_throttled) };
	TEXT_COPY(absent->comm, task->comm);
	if (absent->key.kind == WAIT_BLOCKED)
		absent->queued_ns = woken_ns < LOAD(absence->left_ns)
					    ? now_ns
					    : MAX(since_ns, MIN(woken_ns, now_ns));
	read_windows(engine, absent);
	read_totals(engine, absent);
	return true;
}

static void add_part(const struct engine *engine, const struct absent_task *absent,
		     const struct engine_wait_key *key, uint64_t from_ns, uint64_t to_ns)
{
	const struct engine_wait wait = { *key, to_ns - from_ns, 1, to_ns - from_ns, from_ns };
	const struct timed_wait timed = engine_read_wait(engine, &wait);

	if (!wait.ns || !engine->ledger)
		return;
	time_ledger_add_wait(engine->ledger, absent->comm, &timed);
	for (size_t i = 0; i < absent->row_count; i++)
		add_to_row(engine, absent->rows[i], &timed);
}

/* `ending` is CULPRIT_CUT or CULPRIT_NOT_YET. */
static void add_absence(struct engine *engine, const struct absent_task *absent, uint64_t now_ns,
			enum culprit_kind ending)
{
	struct known_task *known = &engine->known.at[absent->slot];
	struct engine_wait_key key = absent->key;

	if (!absent->counts)
		return;
	known->waited_ns[TIME_BLOCKED] =
		absent->totals[TIME_BLOCKED] + absent->queued_ns - absent->since_ns;
	known->waited_ns[TIME_RUNNABLE] =
		absent->totals[TIME_RUNNABLE] + now_ns - absent->queued_ns;
	known->has_waited = true;
	key.culprit.kind = ending;
	add_part(engine, absent, &key, absent->since_ns, absent->queued_ns);
	if (absent->throttled)
		key.kind = WAIT_THROTTLED;
	else if (key.kind == WAIT_BLOCKED)
		key.kind = WAIT_WOKEN;
	add_part(engine, absent, &key, absent->queued_ns, now_ns);
}

static void cut_absence(struct engine *engine, const struct absent_task *absent, uint64_t now_ns)
{
	struct engine_task *task = engine_at(&engine->tasks, absent->slot);
	struct engine_absence *absence = engine_at(&engine->absences, absent->slot);
	struct lane *lanes = &task->lanes[engine->config.event_lanes];
	__u64 since_ns = absent->since_ns;

	if (!__atomic_compare_exchange_n(&absence->since_ns, &since_ns, now_ns, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
	    !engine->open)
		return;
	__atomic_add_fetch(&lanes[TIME_BLOCKED].total, absent->queued_ns - since_ns,
			   __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&lanes[TIME_RUNNABLE].total, now_ns - absent->queued_ns,
			   __ATOMIC_SEQ_CST);
	add_absence(engine, absent, now_ns, CULPRIT_CUT);
}

static size_t know_slots(struct engine *engine)
{
	const size_t used = MIN(LOAD(engine_state(engine)->used), engine->tasks.count);

	VEC_RESIZE(engine->known, used);
	return used;
}

void engine_cut_waits(struct engine *engine)
{
	const size_t slots = engine_has_time(engine) ? know_slots(engine) : 0;
	const uint64_t now_ns = clock_now();
	struct absent_task absent;

	for (uint32_t slot = 0; slot < slots; slot++)
		if (read_absent(engine, slot, now_ns, &absent))
			cut_absence(engine, &absent, now_ns);
}

/* A task that began to book before the sides were changed may still be writing to the old one. */
static bool await_bookings(const struct engine *engine, size_t slots)
{
	enum {
		LOOKS = 20000 /* far longer than a booking takes, unless its CPU was taken away */
	};

	for (size_t slot = 0; slot < slots; slot++) {
		const struct engine_absence *absence = engine_at(&engine->absences, slot);
		int looks = 0;

		while (LOAD(absence->since_ns) == ABSENCE_ENDING)
			if (++looks == LOOKS && !engine->finished)
				return false;
			else if (looks > LOOKS && (looks > 2 * LOOKS || sched_yield()))
				break;
	}
	return true;
}

static void empty_side(struct engine *engine, uint32_t side)
{
	volatile struct engine_state *state = engine_state(engine);

	for (size_t i = 0; i < state->waits_booked[side]; i++) {
		const uint64_t *index =
			engine_at(&engine->booked_order, (size_t)side * WAITS_BOOKED_MAX + i);
		struct booked_wait *entry = engine_at(&engine->booked_waits, *index);
		const struct engine_task *task = engine_at(&engine->tasks, entry->slot);
		const struct timed_wait wait = engine_read_wait(engine, &entry->wait);

		if (entry->for_thread)
			time_ledger_add_wait(engine->ledger, task->comm, &wait);
		if (entry->row)
			add_to_row(engine, entry->row - 1U, &wait);
		entry->hash = 0;
	}
	state->waits_booked[side] = 0;
}

/* The side that the programs do not use is empty, unless the last call failed. */
static bool take_booked_waits(struct engine *engine)
{
	volatile struct engine_state *state = engine_state(engine);

	for (int round = engine->side_is_due ? 0 : 1; round < 2; round++) {
		if (round)
			__atomic_xor_fetch(&state->wait_side, 1, __ATOMIC_SEQ_CST);
		engine->side_is_due = !await_bookings(engine, know_slots(engine));
		if (engine->side_is_due)
			return false;
		empty_side(engine, state->wait_side ^ 1);
	}
	return true;
}

/* In this order, a wait that ends meanwhile is missed for one sweep, and never told twice. */
bool engine_gather_waits(struct engine *engine)
{
	if (!engine->ledger)
		return true;
	const bool complete = take_booked_waits(engine);
	const uint64_t now_ns = clock_now();
	struct absent_task absent;

	time_ledger_forget_ongoing(engine->ledger);
	for (uint32_t slot = 0; slot < engine->known.len && engine->open; slot++) {
		const struct engine_absence *absence = engine_at(&engine->absences, slot);

		if (read_absent(engine, slot, now_ns, &absent) &&
		    LOAD(absence->since_ns) == absent.since_ns)
			add_absence(engine, &absent, now_ns, CULPRIT_NOT_YET);
	}
	return complete;
}

void engine_add_time(struct engine *engine, uint32_t slot, const char *comm, const uint64_t *steps)
{
	struct known_task *known = &engine->known.at[slot];
	const bool is_new = !known->timed || !text_equal(known->timed_comm, comm);

	if (!(steps[TIME_RUNNING] | steps[TIME_RUNNABLE] | steps[TIME_BLOCKED] |
	      steps[TIME_STOLEN]))
		return;
	known->timed = true;
	TEXT_COPY(known->timed_comm, comm);
	time_ledger_add_parts(engine->ledger, known->timed_comm, steps, is_new);
}

/* Reading an iterator runs its program on each task. This one writes nothing. */
static int survey_tasks(const struct engine *engine, struct error *error)
{
	int link =
		libbpf.bpf_link_create(engine->programs[PROGRAM_SURVEY], 0, BPF_TRACE_ITER, NULL);
	int iterator = link < 0 ? link : libbpf.bpf_iter_create(link);
	int code = MIN(iterator, 0);
	char nothing;

	while (!code && read(iterator, &nothing, 1) < 0)
		code = errno == EAGAIN || errno == EINTR ? 0 : -errno;
	file_close(&iterator);
	file_close(&link);
	return code ? error_set(error, -code, "the tasks that are asleep cannot be listed: %s",
				strerror(-code))
		    : 0;
}

void engine_rematch_sleepers(struct engine *engine)
{
	const uint32_t rematches = engine_state(engine)->rematches;
	struct error ignored; /* they are then found when they next run */

	if (!engine->ledger || engine->config.narrowed || rematches == engine->rematches)
		return;
	engine->rematches = rematches;
	/* A task that is dropped takes the wait that it is in along. */
	engine_cut_waits(engine);
	survey_tasks(engine, &ignored);
}

int engine_start_time(struct engine *engine, struct time_ledger *ledger, struct error *error)
{
	int code = 0;

	if (!engine->config.has_time)
		return error_set(
			error, ENOTSUP,
			"Time is split only on all CPUs, since a task that has left these may be running on another");
	if (!engine_has_time(engine))
		return error_set(
			error, ENOTSUP,
			"This kernel does not keep the times of waits; that takes CONFIG_SCHED_INFO and CONFIG_FAIR_GROUP_SCHED");
	for (enum engine_program hook = PROGRAM_HRTIMER_EXIT;
	     hook <= PROGRAM_SOFTIRQ_RAISE && !code; hook++)
		code = engine_attach_hook(engine, hook, error);
	if (code || (!engine->config.narrowed && (code = survey_tasks(engine, error))))
		return code;
	/* What came before is left out. */
	if (engine->open) {
		engine_cut_waits(engine);
		engine_read(engine);
	}
	engine_state(engine)->timing = 1;
	ledger->find_site = engine_class_sites_find;
	ledger->context = engine;
	engine->ledger = ledger;
	return 0;
}
