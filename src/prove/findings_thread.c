#include "prove/findings_thread.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/worker.h"
#include "kernel/hooks/hook_scan.h"
#include "kernel/host/procfs.h"
#include "prove/caller_watch.h"
#include "prove/matcher.h"
#include "prove/prove.h"

#define MATCH_PERIOD_NS NS_PER_S
/* A match slows every hit on the machine, so it pauses once its page is no longer drawn. */
#define MATCH_INTEREST_NS (3 * MATCH_PERIOD_NS)
#define WATCH_STEP_NS (200 * NS_PER_MS)

struct findings_thread {
	struct machine *machine;
	struct worker worker;
	struct figure_counters *counters;
	struct target target;
	struct matcher matchers[MATCHES_MOST];
	struct hook_index hooks;
	struct caller_watch *watch;
	int changed_fd;

	pthread_mutex_t lock; /* for the rest; each step lets go of it while it works */
	struct findings findings;
	bool hooks_wanted, hooks_known;
	struct caller_watch *next_watch; /* to take the place of `watch` */
	uint64_t watch_until_ns;
	uint64_t match_due_ns;                  /* 0 while no match is wanted */
	uint64_t wanted_until_ns[MATCHES_MOST]; /* 0 while it is paused */
};

static bool take_hooks(struct findings_thread *thread)
{
	if (!thread->hooks_wanted || thread->hooks_known)
		return false;
	pthread_mutex_unlock(&thread->lock);
	hook_scan(&thread->hooks, true);
	pthread_mutex_lock(&thread->lock);
	thread->hooks_known = true;
	return true;
}

/* Its result is news once a second. The view then asks again, and so keeps it going. */
static bool take_callers(struct findings_thread *thread)
{
	struct callers *shown = &thread->findings.callers;
	struct caller_watch *ended = NULL;
	struct callers callers = { 0 };

	if (thread->next_watch || clock_now() >= thread->watch_until_ns) {
		ended = thread->watch;
		thread->watch = thread->next_watch;
		thread->next_watch = NULL;
	}
	pthread_mutex_unlock(&thread->lock);
	caller_watch_free(ended);
	if (thread->watch) {
		caller_watch_run(thread->watch, WATCH_STEP_NS);
		callers = caller_watch_result(thread->watch);
	}
	pthread_mutex_lock(&thread->lock);
	if (!thread->watch || !text_equal(callers.event, shown->event))
		return false;
	const bool news =
		!shown->watched_ns || shown->watched_ns / NS_PER_S != callers.watched_ns / NS_PER_S;

	*shown = callers;
	if (callers.reason[0])
		thread->watch_until_ns = 0;
	return news;
}

static bool take_stack(struct findings_thread *thread)
{
	for (size_t i = 0; i < STACKS_MOST; i++) {
		struct stack_sample stack = thread->findings.stacks[i];

		if (!stack.tracepoint || stack.depth || stack.reason[0])
			continue;
		pthread_mutex_unlock(&thread->lock);
		stack = prove_stack(thread->counters, experiment_for_stack(i));
		pthread_mutex_lock(&thread->lock);
		thread->findings.stacks[i] = stack;
		return true;
	}
	return false;
}

static bool take_proof(struct findings_thread *thread)
{
	for (size_t i = 0; i < PROOFS_MOST; i++) {
		struct proof proof;

		if (thread->findings.proofs[i].outcome != OUTCOME_PENDING)
			continue;
		pthread_mutex_unlock(&thread->lock);
		proof = prove_run(thread->counters, experiment_at(i),
				  clock_now() + PROVE_BUDGET_NS);
		pthread_mutex_lock(&thread->lock);
		if (thread->findings.proofs[i].title)
			thread->findings.proofs[i] = proof;
		return true;
	}
	return false;
}

/* Forgets those of the target's ids that have gone, since they may be given out again. */
static id_set list_threads(struct target *target)
{
	id_set tids = { 0 };

	if (target->ids_kind == IDS_TREE || (target->ids_kind == IDS_HELD && target->inherit))
		procfs_descendants(&target->ids);
	for (size_t i = target->ids.len; i-- > 0;) {
		const pid_t id = target->ids.at[i];

		if (procfs_process_of(id) < 0)
			ids_remove(&target->ids, id);
		else if (target->ids_kind == IDS_THREADS)
			ids_add(&tids, id);
		else
			procfs_threads(id, &tids);
	}
	return tids;
}

static bool take_matches(struct findings_thread *thread)
{
	if (!thread->match_due_ns || clock_now() < thread->match_due_ns)
		return false;
	thread->match_due_ns = 0;
	for (size_t i = 0; i < MATCHES_MOST; i++) {
		const bool wanted = clock_now() < thread->wanted_until_ns[i];

		if (!thread->wanted_until_ns[i])
			continue;
		if (!wanted)
			thread->wanted_until_ns[i] = 0;
		else if (!thread->match_due_ns)
			thread->match_due_ns = clock_now() + MATCH_PERIOD_NS;
		pthread_mutex_unlock(&thread->lock);
		id_set tids = wanted ? list_threads(&thread->target) : (id_set){ 0 };
		const struct match match =
			matcher_update(&thread->matchers[i], thread->counters, &tids);

		VEC_FREE(tids);
		pthread_mutex_lock(&thread->lock);
		thread->findings.matches[i] = match;
	}
	return true;
}

static void work(void *context)
{
	struct findings_thread *thread = context;
	uint64_t rest_ns = 0;

	while (worker_wait(&thread->worker, rest_ns)) {
		pthread_mutex_lock(&thread->lock);
		const bool news = take_hooks(thread) || take_stack(thread) || take_proof(thread) ||
				  take_matches(thread) || take_callers(thread);
		const uint64_t due_ns = thread->match_due_ns, now_ns = clock_now();

		pthread_mutex_unlock(&thread->lock);
		if (news)
			eventfd_write(thread->changed_fd, 1);
		rest_ns = news || thread->watch ? 0
			  : due_ns              ? MAX(due_ns, now_ns) - now_ns
						: WORKER_FOREVER;
	}
}

void findings_thread_stop(struct findings_thread *thread)
{
	if (!thread || !worker_finish(&thread->worker, WORKER_DEADLINE_NS))
		return;
	for (size_t i = 0; i < MATCHES_MOST; i++)
		matcher_free(&thread->matchers[i]);
	figure_counters_free(thread->counters);
	caller_watch_free(thread->watch);
	caller_watch_free(thread->next_watch);
	hook_index_free(&thread->hooks);
	VEC_FREE(thread->target.ids);
	free(thread);
}

struct findings_thread *findings_thread_start(struct machine *machine, const struct target *target,
					      int changed_fd)
{
	struct findings_thread *thread = alloc_array(1, sizeof(*thread));
	struct error ignored;

	thread->counters = figure_counters_new(machine);
	thread->machine = machine;
	thread->hooks.dynamic = resolve_dynamic_tracepoints(machine);
	thread->target = *target;
	VEC_UNSHARE(thread->target.ids);
	thread->changed_fd = changed_fd;
	for (size_t i = 0; i < MATCHES_MOST; i++)
		thread->matchers[i].index = i;
	pthread_mutex_init(&thread->lock, NULL);
	if (!worker_start(&thread->worker, "evtop-findings", work, thread, &ignored))
		return thread;
	findings_thread_stop(thread);
	return NULL;
}

const struct hook_index *findings_thread_hooks(struct findings_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	const bool known = thread->hooks_known;

	thread->hooks_wanted = true;
	pthread_mutex_unlock(&thread->lock);
	if (!known)
		worker_wake(&thread->worker);
	return known ? &thread->hooks : NULL;
}

static void ask_for_callers(struct findings_thread *thread, const char *name)
{
	struct callers *callers = &thread->findings.callers;
	const bool same = text_equal(callers->event, name);
	const bool running = same && clock_now() < thread->watch_until_ns;
	event_list events = { 0 };
	struct error ignored;

	if (same && callers->reason[0])
		return;
	thread->watch_until_ns = clock_now() + MATCH_INTEREST_NS;
	if (running)
		return;
	caller_watch_free(thread->next_watch);
	thread->next_watch = NULL;
	if (!same)
		*callers = (struct callers){ 0 };
	if (!resolve_events(thread->machine, name, &events, &ignored) && events.len == 1 &&
	    callers_apply_to(&events.at->info)) {
		name_list dynamic = resolve_dynamic_tracepoints(thread->machine);

		thread->next_watch = caller_watch_new(events.at, name_list_has(&dynamic, name));
		TEXT_COPY(callers->event, name);
		name_list_free(&dynamic);
	} else {
		thread->watch_until_ns = 0;
	}
	VEC_FREE(events);
}

static void ask_about(struct findings_thread *thread, const char *event)
{
	struct findings *findings = &thread->findings;
	const struct experiment *experiment;

	ask_for_callers(thread, event);
	for (size_t i = 0; (experiment = experiment_for_stack(i)); i++)
		if (!findings->stacks[i].tracepoint && prove_stack_concerns(experiment, event))
			findings->stacks[i] = prove_announce_stack(experiment);
	for (size_t i = 0; i < MATCHES_MOST && thread->target.ids_kind != IDS_CPUS; i++) {
		if (!text_equal(event, matcher_event(i)) &&
		    !explain_is_beside(matcher_event(i), event))
			continue;
		if (!thread->wanted_until_ns[i])
			thread->match_due_ns = clock_now();
		thread->wanted_until_ns[i] = clock_now() + MATCH_INTEREST_NS;
		findings->matches[i].event = matcher_event(i);
	}
}

void findings_thread_ask(struct findings_thread *thread, const char *event, bool prove,
			 struct findings *findings)
{
	const struct experiment *experiment;

	pthread_mutex_lock(&thread->lock);
	if (event)
		ask_about(thread, event);
	for (size_t i = 0; prove && (experiment = experiment_at(i)); i++)
		thread->findings.proofs[i] = experiment_concerns(experiment, event)
						     ? prove_announce(experiment)
						     : (struct proof){ 0 };
	*findings = thread->findings;
	pthread_mutex_unlock(&thread->lock);
	worker_wake(&thread->worker);
}
