#include "capture/sample/profiler.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/worker.h"
#include "capture/sample/profile_events.h"
#include "capture/sample/profile_filter.h"
#include "kernel/host/process_match.h"
#include "kernel/host/procfs.h"

#define TICK_NS (100 * NS_PER_MS)
/* Far longer than a sample takes from its timestamp into its ring. */
#define SETTLING_NS (100 * NS_PER_MS)

enum {
	WAITING_WORDS_MAX = 8 << 20, /* beyond it, the rings fill and the kernel counts the loss */
	WAITING_EDGES_MAX = 1 << 18,
	PASSES_PER_PRUNING = 100,
};

struct profiler {
	struct source source;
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

	while (worker_wait(&profiler->worker, TICK_NS)) {
		const uint64_t now_ns = clock_now();

		if (ring_set->records.words.len < WAITING_WORDS_MAX) {
			gathered_ns = now_ns;
			ring_set_gather(ring_set, UINT64_MAX);
		}
		if (now_ns - passed_ns < TICK_NS)
			continue;
		const uint64_t horizon_ns = take_edges(profiler),
			       settled_ns = MIN(gathered_ns, now_ns - SETTLING_NS);

		passed_ns = now_ns;
		if (horizon_ns)
			profile_filter_pass(&profiler->filter, ring_set,
					    MIN(horizon_ns, settled_ns));
		if (++passes % PASSES_PER_PRUNING == 0)
			address_spaces_prune(&profiler->filter.symbolizer.spaces,
					     profiler->filter.passed_ns);
	}
	ring_set_gather(ring_set, UINT64_MAX);
	take_edges(profiler);
	profile_filter_pass(&profiler->filter, ring_set, UINT64_MAX);
	frame_names_settle(&profiler->filter.names, UINT64_MAX);
}

/* By the time that their samples are named, they may have been renamed, or be gone. */
static void note_running_tasks(struct profiler *profiler)
{
	const struct target *target = profiler->opened.target;
	struct profile_filter *filter = &profiler->filter;
	id_set pids = target->ids_kind == IDS_PROCESSES || target->ids_kind == IDS_TREE
			      ? target->ids
			      : profiler->opened.processes;
	id_set tids = { 0 };

	VEC_UNSHARE(pids);
	if (target->ids_kind == IDS_CPUS)
		procfs_processes(&pids, false);
	for (size_t i = 0; target->match.command[0] && i < pids.len; i++)
		thread_names_find(&filter->thread_names, pids.at[i], UINT64_MAX);
	process_match_keep(&pids, &target->match);
	filter->symbolizer.spaces.only_code = true;
	VEC_EACH(pid, pids) {
		address_spaces_load(&filter->symbolizer.spaces, *pid);
		procfs_threads(*pid, &tids);
	}
	VEC_EACH(tid, tids)
		thread_names_find(&filter->thread_names, *tid, UINT64_MAX);
	VEC_FREE(pids);
	VEC_FREE(tids);
}

static int open_events(struct profiler *profiler, const struct profiler_request *request,
		       struct error *error)
{
	struct profile_filter *filter = &profiler->filter;
	bool settled;
	int code;

	if (request->escapes_perf)
		return error_set(
			error, EPERM,
			"the kernel stops sampling a program that gains rights or may not be read");
	if ((code = sample_match_open(&filter->match, &request->target->match, error)) ||
	    (code = profile_events_open(&profiler->opened, request->gate_open, &settled, error)))
		return code;
	if (request->target->matched_once)
		profile_plan_remark(&profiler->plan, TARGET_MATCHED_ONCE_NOTE);
	if (!settled)
		profile_plan_remark(
			&profiler->plan,
			"a thread born during the attach may be sampled twice or not at all");
	filter->period = profiler->plan.record.period > 1 ? profiler->plan.record.period : 0;
	filter->chains = request->spec->chains;
	filter->finds_hooks = profiler->plan.finds_hooks;
	VEC_RESIZE(filter->tagged, profiler->opened.ring_set.rings.each.len);
	note_running_tasks(profiler);
	ring_set_watch(&profiler->opened.ring_set, &profiler->worker);
	return worker_start(&profiler->worker, "evtop-samples", run, profiler, error);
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

static void on_gate(struct source *source, enum edge_type state, uint64_t time_ns)
{
	struct profiler *profiler = (struct profiler *)source;

	if (profiler->stopped || state == profiler->gate)
		return;
	profiler->gate = state;
	profiler->opened_lately = true;
	if (state != EDGE_CLOSED)
		ring_set_switch(&profiler->opened.ring_set, true);
	post(profiler, (struct edge){ .time_ns = time_ns, .type = state });
}

static void on_window(struct source *source, const struct edge *edge)
{
	post((struct profiler *)source, *edge);
}

/*
 * Promises the thread that no edge is to come from before now. Only a gate that stays closed for a
 * whole tick switches the events off, so a busy one costs no system call.
 */
static void on_tick(struct source *source)
{
	struct profiler *profiler = (struct profiler *)source;

	pthread_mutex_lock(&profiler->edge_lock);
	profiler->horizon_ns = clock_now();
	pthread_mutex_unlock(&profiler->edge_lock);
	if (profiler->stopped || (profiler->gate == EDGE_CLOSED && !profiler->opened_lately))
		ring_set_switch(&profiler->opened.ring_set, false);
	profiler->opened_lately = false;
}

static void add_cpu(struct source *source, int cpu)
{
	struct profiler *profiler = (struct profiler *)source;
	const int code = profiler->stopped ? 0 : ring_set_add_cpu(&profiler->opened.ring_set, cpu);

	if (code)
		stream_say(profiler->filter.stream, MESSAGE_WARNING,
			   "CPU %d has returned, but is not sampled: %s", cpu, strerror(-code));
}

/* Samples end at the very time of the final reading, so that the two cover the same stretch. */
static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	if (!(flags & READING_FINAL))
		return;
	on_gate(source, EDGE_CLOSED, time_ns);
	((struct profiler *)source)->stopped = true;
	on_tick(source);
}

static void finish(struct source *source)
{
	struct profiler *profiler = (struct profiler *)source;

	if (!worker_finish(&profiler->worker, WORKER_DEADLINE_NS))
		stream_say(
			profiler->filter.stream, MESSAGE_WARNING,
			"some samples are missing: a file that was needed to name them did not answer");
}

static const struct record_sampling *sampling_of(const struct source *source, size_t event)
{
	const struct profiler *profiler = (const struct profiler *)source;

	return event == profiler->id ? &profiler->plan.record : NULL;
}

static void add_losses(const struct source *source, struct losses *lost)
{
	const struct profiler *profiler = (const struct profiler *)source;
	const uint64_t taken = __atomic_load_n(&profiler->filter.taken, __ATOMIC_RELAXED),
		       undelivered = __atomic_load_n(&profiler->filter.lost, __ATOMIC_RELAXED);

	lost->samples += undelivered;
	/* Whose the undelivered ones were is unknown, so they are a share of everybody's. */
	lost->all_samples += taken + undelivered +
			     __atomic_load_n(&profiler->filter.unmatched, __ATOMIC_RELAXED);
	lost->all_taken_samples += taken;
	lost->throttles += __atomic_load_n(&profiler->filter.throttles, __ATOMIC_RELAXED);
	lost->dropped_samples += __atomic_load_n(&profiler->filter.dropped, __ATOMIC_RELAXED);
}

static void release(struct source *source)
{
	struct profiler *profiler = (struct profiler *)source;

	if (!worker_finish(&profiler->worker, WORKER_DEADLINE_NS))
		return;
	profile_events_close(&profiler->opened);
	profile_filter_free(&profiler->filter);
	pthread_mutex_destroy(&profiler->edge_lock);
	VEC_FREE(profiler->plan.events);
	VEC_FREE(profiler->edges);
	free(profiler);
}

static const struct source_ops operations = {
	.gate = on_gate,
	.window = on_window,
	.tick_ns = TICK_NS,
	.tick = on_tick,
	.reading = on_reading,
	.add_cpu = add_cpu,
	.losses = add_losses,
	.sampling = sampling_of,
	.finish = finish,
	.free = release,
};

struct source *profiler_open(const struct profiler_request *request)
{
	const struct stream *stream = request->stream;
	struct profiler *profiler = alloc_array(1, sizeof(*profiler));
	struct profile_plan *plan = &profiler->plan;
	struct error why;

	profiler->source =
		(struct source){ .ops = &operations,
				 .gated_by = request->spec->chosen ? request->spec->event + 1 : 0 };
	pthread_mutex_init(&profiler->edge_lock, NULL);
	profiler->opened = (struct profile_events){ .events = &plan->events,
						    .target = request->target,
						    .engine = request->engine };
	profiler->filter.stream = profiler->filter.names.stream = stream;
	profiler->filter.names.symbolizer = &profiler->filter.symbolizer;
	profiler->filter.stack = (struct window_stack){ .stream = stream,
							.engine = request->engine,
							.narrowed = request->narrowed };
	profiler->filter.names.detail = request->spec->chains ? FRAMES_INLINED : FRAMES_PLAIN;
	profiler->id = request->spec->event;
	profile_plan_make(plan, request->spec, request->events, request->target);
	if (plan->events.len && open_events(profiler, request, &why))
		profile_plan_refuse(plan, why.cause, why.remedy);
	stream_put(stream, QUEUE_ESSENTIAL, &plan->record.head, sizeof(plan->record), NULL, 0);
	if (plan->record.note[0])
		stream_say(stream, MESSAGE_WARNING, "%s", plan->record.note);
	if (profiler->worker.state == WORKER_RUNNING)
		return &profiler->source;
	release(&profiler->source);
	return NULL;
}
