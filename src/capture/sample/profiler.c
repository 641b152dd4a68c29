#include "capture/sample/profiler.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/sample/profile_events.h"
#include "capture/sample/profile_filter.h"
#include "kernel/host/procfs.h"

/* Far longer than a sample takes from its timestamp into its ring. */
#define SETTLING_NS (100 * NS_PER_MS)

enum {
	WAITING_WORDS_MAX = 8 << 20, /* beyond it, the rings fill and the kernel counts the loss */
	WAITING_EDGES_MAX = 1 << 18,
	PASSES_PER_PRUNING = 100,
};

struct profiler {
	struct profile_plan plan;
	size_t id; /* of the event that was asked for */
	struct profile_events opened;
	struct profile_filter filter;
	pthread_mutex_t edge_lock; /* for the next two; never held for long */
	edge_list edges;
	uint64_t horizon_ns; /* CLOCK_MONOTONIC; 0 until the run has started */
	/* The collector's: */
	enum edge_type gate;
	bool opened_lately, stopped;
	struct worker worker;
};

/* Returns the time up to which the filter now has them all. */
static uint64_t take_edges(struct profiler *profiler)
{
	edge_list taken;
	uint64_t horizon_ns;

	pthread_mutex_lock(&profiler->edge_lock);
	taken = profiler->edges;
	profiler->edges = (edge_list){ 0 };
	horizon_ns = profiler->horizon_ns;
	pthread_mutex_unlock(&profiler->edge_lock);
	VEC_EACH(edge, taken)
		*VEC_PUSH(profiler->filter.edges) = *edge;
	VEC_FREE(taken);
	return horizon_ns;
}

static void run(void *context)
{
	struct profiler *profiler = context;
	struct ring_set *ring_set = &profiler->opened.ring_set;
	uint64_t gathered_ns = 0, passed_ns = 0, passes = 0;

	while (worker_wait(&profiler->worker, PROFILER_TICK_NS)) {
		const uint64_t now_ns = clock_now();

		if (ring_set->words.len < WAITING_WORDS_MAX) {
			gathered_ns = now_ns;
			ring_set_gather(ring_set, UINT64_MAX);
		}
		if (now_ns - passed_ns < PROFILER_TICK_NS)
			continue;
		const uint64_t horizon_ns = take_edges(profiler),
			       settled_ns = MIN(gathered_ns, now_ns - SETTLING_NS);

		passed_ns = now_ns;
		if (horizon_ns)
			profile_filter_pass(&profiler->filter, ring_set,
					    MIN(horizon_ns, settled_ns), false);
		if (++passes % PASSES_PER_PRUNING == 0)
			address_spaces_prune(&profiler->filter.symbolizer.spaces,
					     profiler->filter.passed_ns);
	}
	ring_set_gather(ring_set, UINT64_MAX);
	take_edges(profiler);
	profile_filter_pass(&profiler->filter, ring_set, UINT64_MAX, true);
}

/* By the time that their samples are named, they may have been renamed, or be gone. */
static void meet_running(struct profiler *profiler)
{
	const struct target *target = profiler->opened.target;
	struct profile_filter *filter = &profiler->filter;
	id_set pids = target->ids_kind == IDS_PROCESSES ? target->ids : profiler->opened.hosts;
	id_set tids = { 0 };

	VEC_UNSHARE(pids);
	if (target->ids_kind == IDS_CPUS)
		procfs_processes(&pids, false);
	filter->symbolizer.spaces.only_code = true;
	VEC_EACH(pid, pids) {
		address_spaces_load(&filter->symbolizer.spaces, *pid);
		procfs_threads(*pid, &tids);
	}
	VEC_EACH(tid, tids)
		thread_names_find(&filter->thread_names, *tid);
	VEC_FREE(pids);
	VEC_FREE(tids);
}

static int open_profiler(struct profiler *profiler, const struct capture_options *options,
			 struct error *error)
{
	struct profile_filter *filter = &profiler->filter;
	bool settled;
	int code;

	if (options->kind == TARGET_COMMAND && options->outlook.escapes_perf)
		return error_set(
			error, EPERM,
			"the kernel stops sampling a program that gains rights or may not be read");
	if ((code = profile_events_open(&profiler->opened, !options->closed, &settled, error)))
		return code;
	if (!settled)
		profile_plan_remark(
			&profiler->plan,
			"a thread born during the attach may be sampled twice or not at all");
	filter->period = profiler->plan.record.period > 1 ? profiler->plan.record.period : 0;
	filter->chains = options->sampling.chains;
	VEC_RESIZE(filter->tagged, profiler->opened.ring_set.rings.each.len);
	meet_running(profiler);
	ring_set_watch(&profiler->opened.ring_set, &profiler->worker);
	return worker_start(&profiler->worker, "evtop-samples", run, profiler, error);
}

struct profiler *profiler_start(const struct capture_options *options, const struct target *target,
				struct engine *engine, const struct stream *stream)
{
	struct profiler *profiler = alloc_array(1, sizeof(*profiler));
	struct profile_plan *plan = &profiler->plan;
	struct error why;

	pthread_mutex_init(&profiler->edge_lock, NULL);
	profiler->opened = (struct profile_events){ .events = &plan->events,
						    .target = target,
						    .engine = engine };
	profiler->filter.stream = profiler->filter.symbolizer.stream = stream;
	profiler->filter.stack =
		(struct window_stack){ .stream = stream,
				       .engine = engine,
				       .narrowed = count_mode_is_narrowed(options->mode) };
	profiler->id = options->sampling.event;
	profile_plan_make(plan, &options->sampling, &options->events, target);
	if (plan->events.len && open_profiler(profiler, options, &why))
		profile_plan_refuse(plan, why.cause, why.remedy);
	stream_put(stream, QUEUE_ESSENTIAL, &plan->record.head, sizeof(plan->record), NULL, 0);
	if (plan->record.note[0])
		stream_say(stream, MESSAGE_WARNING, "%s", plan->record.note);
	if (profiler->worker.state == WORKER_RUNNING)
		return profiler;
	profiler_free(profiler);
	return NULL;
}

/* A thread that is stuck on a file must not make the edges pile up without end. */
static void post(struct profiler *profiler, struct edge edge)
{
	bool stuck;

	if (profiler->stopped)
		return;
	pthread_mutex_lock(&profiler->edge_lock);
	stuck = profiler->edges.len == WAITING_EDGES_MAX;
	edge.type = stuck ? EDGE_CLOSED : edge.type;
	*VEC_PUSH(profiler->edges) = edge;
	pthread_mutex_unlock(&profiler->edge_lock);
	profiler->stopped = stuck;
	if (stuck)
		stream_say(profiler->filter.stream, MESSAGE_WARNING,
			   "samples end here: naming them fell %d edges of windows behind",
			   WAITING_EDGES_MAX);
}

void profiler_edge(struct profiler *profiler, enum edge_type type, uint64_t time_ns)
{
	if (!profiler || profiler->stopped || type == profiler->gate)
		return;
	profiler->gate = type;
	profiler->opened_lately = true;
	if (type != EDGE_CLOSED)
		ring_set_switch(&profiler->opened.ring_set, true);
	post(profiler, (struct edge){ .time_ns = time_ns, .type = type });
}

void profiler_begin(struct profiler *profiler, enum window_kind kind, uint32_t tid,
		    const char *name, uint64_t time_ns)
{
	struct edge edge = { time_ns, EDGE_BEGIN, kind, tid, "" };

	if (!profiler)
		return;
	TEXT_COPY(edge.name, name);
	post(profiler, edge);
}

void profiler_end(struct profiler *profiler, enum window_kind kind, uint32_t tid, uint64_t time_ns)
{
	if (profiler)
		post(profiler, (struct edge){ time_ns, EDGE_END, kind, tid, "" });
}

/* Only a gate that stays closed for a whole tick rests them, so a busy one costs no system call. */
void profiler_tick(struct profiler *profiler)
{
	if (!profiler)
		return;
	pthread_mutex_lock(&profiler->edge_lock);
	profiler->horizon_ns = clock_now();
	pthread_mutex_unlock(&profiler->edge_lock);
	if (profiler->stopped || (profiler->gate == EDGE_CLOSED && !profiler->opened_lately))
		ring_set_switch(&profiler->opened.ring_set, false);
	profiler->opened_lately = false;
}

void profiler_add_cpu(struct profiler *profiler, int cpu)
{
	if (!profiler || profiler->stopped)
		return;
	ring_set_add_cpu(&profiler->opened.ring_set, cpu);
}

void profiler_stop(struct profiler *profiler, uint64_t time_ns)
{
	if (!profiler)
		return;
	profiler_edge(profiler, EDGE_CLOSED, time_ns);
	profiler->stopped = true;
	profiler_tick(profiler);
}

void profiler_finish(struct profiler *profiler)
{
	if (profiler && !worker_finish(&profiler->worker, WORKER_DEADLINE_NS))
		stream_say(
			profiler->filter.stream, MESSAGE_WARNING,
			"some samples are missing: a file that was needed to name them did not answer");
}

void profiler_describe_rate(const struct profiler *profiler, size_t id, char *text, size_t size)
{
	const struct record_sampling *record =
		profiler && id == profiler->id ? &profiler->plan.record : NULL;

	text_format(text, size, ": sample_%s=%" PRIu64,
		    record && record->frequency ? "freq" : "period",
		    record ? record->frequency + record->period : 0);
}

void profiler_losses(const struct profiler *profiler, struct losses *lost)
{
	if (!profiler)
		return;
	lost->samples += __atomic_load_n(&profiler->filter.lost, __ATOMIC_RELAXED);
	lost->throttles += __atomic_load_n(&profiler->filter.throttles, __ATOMIC_RELAXED);
	lost->dropped_samples += __atomic_load_n(&profiler->filter.dropped, __ATOMIC_RELAXED);
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler || !worker_finish(&profiler->worker, WORKER_DEADLINE_NS))
		return;
	profile_events_close(&profiler->opened);
	profile_filter_free(&profiler->filter);
	pthread_mutex_destroy(&profiler->edge_lock);
	VEC_FREE(profiler->plan.events);
	VEC_FREE(profiler->edges);
	free(profiler);
}
