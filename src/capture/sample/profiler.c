#include "capture/sample/profiler.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/sample/profile_events.h"
#include "capture/sample/profile_filter.h"
#include "capture/sample/profile_reader.h"
#include "kernel/host/process_match.h"
#include "kernel/host/procfs.h"

#define TICK_NS (100 * NS_PER_MS)
/* Far longer than a sample takes from its timestamp into its ring. */
#define SETTLING_NS (100 * NS_PER_MS)

enum {
	WAITING_EDGES_MAX = 1 << 18,
	PASSES_PER_PRUNING = 100,
};

struct profiler {
	struct source source;
	struct profile_plan plan;
	struct profile_events opened;
	struct profile_reader reader;
	struct profile_filter filter;
	pthread_mutex_t edge_lock; /* for the next two; never held for long */
	edge_list edges;
	uint64_t horizon_ns; /* CLOCK_MONOTONIC; 0 until the run has started */
	/* The collector's: */
	enum edge_type gate;
	VEC(bool) switched_off; /* as last posted */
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
	struct profile_filter *filter = &profiler->filter;
	uint64_t gathered_ns = 0, passes = 0;

	while (worker_wait(&profiler->worker, TICK_NS)) {
		if (filter->records.words.len < PROFILE_WAITING_WORDS_MAX)
			gathered_ns = profile_reader_take(&profiler->reader, &filter->records);
		const uint64_t horizon_ns = take_edges(profiler);

		if (horizon_ns && gathered_ns)
			profile_filter_pass(filter, MIN(horizon_ns, gathered_ns - SETTLING_NS));
		if (++passes % PASSES_PER_PRUNING == 0)
			address_spaces_prune(&filter->symbolizer.spaces, filter->passed_ns);
	}
	profile_reader_take(&profiler->reader, &filter->records);
	take_edges(profiler);
	profile_filter_pass(filter, UINT64_MAX);
	frame_names_settle(&filter->names, UINT64_MAX);
}

/* By the time that their samples are named, they may have been renamed, or be gone. */
static id_set note_running_tasks(struct profiler *profiler)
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
	VEC_FREE(tids);
	return pids;
}

static int open_events(struct profiler *profiler, const struct profiler_request *request,
		       struct error *error)
{
	struct profile_filter *filter = &profiler->filter;
	/* Whole CPUs wait for the run to start, or their rings would fill while /proc is read. */
	const bool on = request->gate_open && request->target->ids_kind != IDS_CPUS;
	bool settled;
	int code;

	if (request->escapes_perf)
		return error_set(
			error, EPERM,
			"the kernel stops sampling a program that gains rights or may not be read");
	if ((code = sample_match_open(&filter->match, &request->target->match, error)) ||
	    (code = profile_events_open(&profiler->opened, on, &settled, error)))
		return code;
	if (request->target->matched_once)
		profile_plan_remark(&profiler->plan, TARGET_MATCHED_ONCE_NOTE);
	if (!settled)
		profile_plan_remark(
			&profiler->plan,
			"a thread born during the attach may be sampled twice or not at all");
	filter->plan = &profiler->plan;
	filter->rings = &profiler->opened.ring_set.rings;
	VEC_RESIZE(filter->tagged, filter->rings->each.len);
	VEC_RESIZE(filter->switched_off, profiler->plan.sampled.len);
	VEC_RESIZE(profiler->switched_off, profiler->plan.sampled.len);
	id_set pids = note_running_tasks(profiler);

	code = profile_reader_start(&profiler->reader, &profiler->opened, &pids, error);
	VEC_FREE(pids);
	return code ?: worker_start(&profiler->worker, "evtop-samples", run, profiler, error);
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

static const struct planned_event *find_sampled(const struct profiler *profiler, size_t id)
{
	size_t low = 0;

	for (size_t high = profiler->plan.sampled.len; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		*(profiler->plan.sampled.at[middle].id <= id ? &low : &high) = middle;
	}
	return profiler->plan.sampled.at[low].id == id ? &profiler->plan.sampled.at[low] : NULL;
}

/* A single event needs no edges of its own, since the source's gate follows it. */
static void on_event(struct source *source, size_t id, bool on, uint64_t time_ns)
{
	struct profiler *profiler = (struct profiler *)source;
	const struct planned_event *sampled =
		profiler->plan.sampled.len > 1 ? find_sampled(profiler, id) : NULL;
	const uint32_t event = sampled ? (uint32_t)(sampled - profiler->plan.sampled.at) : 0;

	if (!sampled || profiler->switched_off.at[event] != on)
		return;
	profiler->switched_off.at[event] = !on;
	post(profiler, (struct edge){ .time_ns = time_ns,
				      .type = on ? EDGE_EVENT_ON : EDGE_EVENT_OFF,
				      .event = event });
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

/* False if either is stuck. */
static bool finish_threads(struct profiler *profiler)
{
	const bool read = profile_reader_finish(&profiler->reader);

	return worker_finish(&profiler->worker, WORKER_DEADLINE_NS) && read;
}

static void finish(struct source *source)
{
	struct profiler *profiler = (struct profiler *)source;

	if (!finish_threads(profiler))
		stream_say(
			profiler->filter.stream, MESSAGE_WARNING,
			"some samples are missing: a file that was needed to name them did not answer");
}

static const struct record_sampling *sampling_of(const struct source *source, size_t event)
{
	const struct planned_event *sampled = find_sampled((const struct profiler *)source, event);

	return sampled ? &sampled->record : NULL;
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

	if (!finish_threads(profiler))
		return;
	profile_reader_free(&profiler->reader);
	profile_events_close(&profiler->opened);
	profile_filter_free(&profiler->filter);
	pthread_mutex_destroy(&profiler->edge_lock);
	profile_plan_free(&profiler->plan);
	VEC_FREE(profiler->switched_off);
	VEC_FREE(profiler->edges);
	free(profiler);
}

static const struct source_ops operations = {
	.gate = on_gate,
	.event = on_event,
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

/* The first record has the note, and stands alone if nothing is sampled. */
static void announce(const struct stream *stream, const struct profile_plan *plan)
{
	struct record_sampling record = { .head.type = RECORD_SAMPLING };

	for (size_t i = 0; i < MAX(plan->sampled.len, 1); i++) {
		if (plan->sampled.len)
			record = plan->sampled.at[i].record;
		TEXT_COPY(record.note, i ? "" : plan->note);
		stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	}
	if (plan->note[0])
		stream_say(stream, MESSAGE_WARNING, "%s", plan->note);
}

int profiler_open(struct source **opened, const struct profiler_request *request,
		  struct error *error)
{
	const struct stream *stream = request->stream;
	struct profiler *profiler = alloc_array(1, sizeof(*profiler));
	struct profile_plan *plan = &profiler->plan;
	int code = 0;

	profiler->source.ops = &operations;
	pthread_mutex_init(&profiler->edge_lock, NULL);
	profiler->opened = (struct profile_events){ .plan = plan,
						    .target = request->target,
						    .engine = request->engine };
	profiler->filter.stream = profiler->filter.names.stream = stream;
	profiler->filter.names.symbolizer = &profiler->filter.symbolizer;
	profiler->filter.stack = (struct window_stack){ .stream = stream,
							.engine = request->engine,
							.narrowed = request->narrowed };
	profiler->filter.names.detail = request->spec->chains ? FRAMES_INLINED : FRAMES_PLAIN;
	profile_plan_make(plan, request->spec, request->events, request->target);
	if (plan->sampled.len && (code = open_events(profiler, request, error)))
		profile_plan_refuse(plan, error->cause, error->remedy);
	announce(stream, plan);
	if (request->spec->chosen && plan->sampled.len == 1)
		profiler->source.gated_by = plan->sampled.at[0].id + 1;
	if (profiler->worker.state == WORKER_RUNNING)
		*opened = &profiler->source;
	else
		release(&profiler->source);
	return code == -EMFILE ? code : 0;
}
