#include "prove/findings_thread.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/worker.h"
#include "kernel/host/procfs.h"
#include "prove/matcher.h"
#include "prove/prove.h"

#define MATCH_PERIOD_NS NS_PER_S
/* A match taxes every hit on the machine, so it rests once its page is no longer drawn. */
#define MATCH_INTEREST_NS (3 * MATCH_PERIOD_NS)

struct inquiry {
	struct worker worker;
	struct lab *lab;
	struct target target;
	struct matcher matchers[MATCHES_MOST];
	int changed_fd;

	pthread_mutex_t lock; /* for the rest; each step lets go of it while it works */
	struct findings findings;
	uint64_t match_due_ns;                  /* 0 while no match is wanted */
	uint64_t wanted_until_ns[MATCHES_MOST]; /* 0 while it rests */
};

static bool take_stack(struct inquiry *inquiry)
{
	for (size_t i = 0; i < STACKS_MOST; i++) {
		struct stack_sample stack = inquiry->findings.stacks[i];

		if (!stack.tracepoint || stack.depth || stack.reason[0])
			continue;
		pthread_mutex_unlock(&inquiry->lock);
		stack = prove_stack(inquiry->lab, experiment_for_stack(i));
		pthread_mutex_lock(&inquiry->lock);
		inquiry->findings.stacks[i] = stack;
		return true;
	}
	return false;
}

static bool take_proof(struct inquiry *inquiry)
{
	for (size_t i = 0; i < PROOFS_MOST; i++) {
		struct proof proof;

		if (inquiry->findings.proofs[i].outcome != OUTCOME_PENDING)
			continue;
		pthread_mutex_unlock(&inquiry->lock);
		proof = prove_run(inquiry->lab, experiment_at(i), clock_now() + PROVE_BUDGET_NS);
		pthread_mutex_lock(&inquiry->lock);
		if (inquiry->findings.proofs[i].title)
			inquiry->findings.proofs[i] = proof;
		return true;
	}
	return false;
}

/* Forgets those of the target's ids that have gone, since they may be given out again. */
static id_set list_threads(struct target *target)
{
	id_set tids = { 0 };

	if (target->ids_kind == IDS_HELD && target->inherit)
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

static bool take_matches(struct inquiry *inquiry)
{
	if (!inquiry->match_due_ns || clock_now() < inquiry->match_due_ns)
		return false;
	inquiry->match_due_ns = 0;
	for (size_t i = 0; i < MATCHES_MOST; i++) {
		const bool wanted = clock_now() < inquiry->wanted_until_ns[i];

		if (!inquiry->wanted_until_ns[i])
			continue;
		if (!wanted)
			inquiry->wanted_until_ns[i] = 0;
		else if (!inquiry->match_due_ns)
			inquiry->match_due_ns = clock_now() + MATCH_PERIOD_NS;
		pthread_mutex_unlock(&inquiry->lock);
		id_set tids = wanted ? list_threads(&inquiry->target) : (id_set){ 0 };
		const struct match match =
			matcher_update(&inquiry->matchers[i], inquiry->lab, &tids);

		VEC_FREE(tids);
		pthread_mutex_lock(&inquiry->lock);
		inquiry->findings.matches[i] = match;
	}
	return true;
}

static void work(void *context)
{
	struct inquiry *inquiry = context;
	uint64_t rest_ns = 0;

	while (worker_wait(&inquiry->worker, rest_ns)) {
		pthread_mutex_lock(&inquiry->lock);
		const bool news =
			take_stack(inquiry) || take_proof(inquiry) || take_matches(inquiry);
		const uint64_t due_ns = inquiry->match_due_ns, now_ns = clock_now();

		pthread_mutex_unlock(&inquiry->lock);
		if (news)
			eventfd_write(inquiry->changed_fd, 1);
		rest_ns = news ? 0 : due_ns ? MAX(due_ns, now_ns) - now_ns : WORKER_FOREVER;
	}
}

void inquiry_stop(struct inquiry *inquiry)
{
	if (!inquiry || !worker_finish(&inquiry->worker, WORKER_DEADLINE_NS))
		return;
	for (size_t i = 0; i < MATCHES_MOST; i++)
		matcher_free(&inquiry->matchers[i]);
	lab_free(inquiry->lab);
	VEC_FREE(inquiry->target.ids);
	free(inquiry);
}

struct inquiry *inquiry_start(struct machine *machine, const struct target *target, int changed_fd)
{
	struct inquiry *inquiry = alloc_array(1, sizeof(*inquiry));
	struct error ignored;

	inquiry->lab = lab_new(machine);
	inquiry->target = *target;
	VEC_UNSHARE(inquiry->target.ids);
	inquiry->changed_fd = changed_fd;
	for (size_t i = 0; i < MATCHES_MOST; i++)
		inquiry->matchers[i].index = i;
	pthread_mutex_init(&inquiry->lock, NULL);
	if (!worker_start(&inquiry->worker, "evtop-inquiry", work, inquiry, &ignored))
		return inquiry;
	inquiry_stop(inquiry);
	return NULL;
}

static void ask_about(struct inquiry *inquiry, const char *event)
{
	struct findings *findings = &inquiry->findings;
	const struct experiment *experiment;

	for (size_t i = 0; (experiment = experiment_for_stack(i)); i++)
		if (!findings->stacks[i].tracepoint && prove_stack_concerns(experiment, event))
			findings->stacks[i] = prove_announce_stack(experiment);
	for (size_t i = 0; i < MATCHES_MOST && inquiry->target.ids_kind != IDS_CPUS; i++) {
		if (!text_equal(event, matcher_event(i)) &&
		    !explain_is_beside(matcher_event(i), event))
			continue;
		if (!inquiry->wanted_until_ns[i])
			inquiry->match_due_ns = clock_now();
		inquiry->wanted_until_ns[i] = clock_now() + MATCH_INTEREST_NS;
		findings->matches[i].event = matcher_event(i);
	}
}

void inquiry_ask(struct inquiry *inquiry, const char *event, bool prove, struct findings *findings)
{
	const struct experiment *experiment;

	pthread_mutex_lock(&inquiry->lock);
	if (event)
		ask_about(inquiry, event);
	for (size_t i = 0; prove && (experiment = experiment_at(i)); i++)
		inquiry->findings.proofs[i] = experiment_concerns(experiment, event)
						      ? prove_announce(experiment)
						      : (struct proof){ 0 };
	*findings = inquiry->findings;
	pthread_mutex_unlock(&inquiry->lock);
	worker_wake(&inquiry->worker);
}
