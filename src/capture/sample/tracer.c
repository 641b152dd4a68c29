#include "capture/sample/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/sample/sample_match.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/host/cpu_watch.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/attach.h"
#include "kernel/symbol/thread_names.h"

/* With PERIOD, an event that counts nanoseconds gives one sample a hit, not one a nanosecond. */
#define SAMPLE_TYPE (RING_SET_SAMPLE | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

#define SHORTEST_REST_NS (50 * NS_PER_MS)
#define LONGEST_REST_NS NS_PER_S
/* A record is stamped before it is written, so the newest wait for those of other CPUs. */
#define IN_FLIGHT_NS (5 * NS_PER_MS)

/* What keeps a flood to a tenth of a CPU: the rings overflow while the thread rests. */
enum {
	REST_PER_WORK = 9
};

/* A tracepoint's goes on with a 32-bit size and the raw record. */
struct sample {
	struct ring_set_sample head;
	uint64_t address, period;
};

struct tracer {
	struct target whole;
	uint64_t start_ns;
	int changed_fd;
	struct worker worker;

	/* The thread's own. */
	struct target target; /* of the trace that it works on */
	int32_t pid;          /* its one id, if the request has a pid */
	struct sample_match match;
	struct machine *machine;
	struct tracefs tracefs;
	struct trace_plan plan;
	struct ring_set ring_set;
	struct thread_names thread_names;
	uint64_t since_ns; /* from when on all events were in place; earlier hits are left out */
	uint64_t serving;

	pthread_mutex_t lock; /* for the rest; never held across anything slow */
	struct trace_request request;
	uint64_t requests;
	bool stopped;
	struct trace_status status;
	struct trace_log log;
};

/* Takes the lock, unless the trace that the thread works on has been replaced. */
static bool lock_current(struct tracer *tracer)
{
	pthread_mutex_lock(&tracer->lock);
	if (tracer->serving == tracer->requests)
		return true;
	pthread_mutex_unlock(&tracer->lock);
	return false;
}

static bool is_wanted(struct tracer *tracer)
{
	bool wanted;

	if (tracer->worker.finishing || !lock_current(tracer))
		return false;
	wanted = !tracer->stopped;
	pthread_mutex_unlock(&tracer->lock);
	return wanted;
}

/* Waits that long, or until the trace is no longer wanted, and tells whether it is. */
static bool rest(struct tracer *tracer, uint64_t ns)
{
	return is_wanted(tracer) && worker_wait(&tracer->worker, ns) && is_wanted(tracer);
}

static void add_line(struct tracer *tracer, const struct hit *hit)
{
	struct trace_line line;

	trace_plan_describe(&tracer->plan, hit, &line);
	line.time_ns = hit->time_ns - tracer->start_ns;
	if (!lock_current(tracer))
		return;
	if (line.dropped && !tracer->status.dropped && target_is_filtered(&tracer->target)) {
		const struct error why = { "they include those of processes outside the focus",
					   "" };

		trace_plan_remark(&tracer->plan, "Hits were dropped", &why);
		TEXT_COPY(tracer->status.note, tracer->plan.status.note);
	}
	trace_add(&tracer->log, &line);
	tracer->status.lines++;
	tracer->status.dropped += line.dropped;
	tracer->status.sources[line.source].hits += !line.dropped;
	pthread_mutex_unlock(&tracer->lock);
}

static void add_sample(struct tracer *tracer, const struct ring_entry *entry,
		       const struct sample *sample)
{
	const uint32_t *raw = (const void *)(sample + 1);
	struct hit hit = {
		.time_ns = entry->time_ns,
		.ip = sample->head.ip,
		.address = sample->address,
		.cpu = tracer->ring_set.rings.each.at[entry->ring].cpu,
		.tid = sample->head.tid,
		.in_kernel = (sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			     PERF_RECORD_MISC_KERNEL,
		.comm = thread_names_find(&tracer->thread_names, sample->head.tid,
					  sample->head.time_ns),
	};

	if (sample->head.header.size >
	    sizeof(*sample) + (sample_match_fields(&tracer->target.match) ? sizeof(uint64_t) : 0))
		hit.raw = (struct raw_record){ raw + 1, *raw };
	add_line(tracer, &hit);
}

/* Logs the hits up to that time: as many of the last as fit, after a gap for any others. */
static void drain(struct tracer *tracer, uint64_t until_ns)
{
	struct ring_set *ring_set = &tracer->ring_set;
	struct hit gap = { 0 };

	ring_set_gather(ring_set, until_ns);
	ring_records_sort(&ring_set->records);
	for (size_t i = 0; i < ring_set->records.entries.len; i++) {
		const struct ring_entry *entry = &ring_set->records.entries.at[i];
		const struct perf_event_header *record = ring_records_at(&ring_set->records, entry);
		const bool sample =
			record->type == PERF_RECORD_SAMPLE && entry->time_ns >= tracer->since_ns;
		/* With a filter, there is no telling how many of the rest will become lines. */
		const bool skipped = !target_is_filtered(&tracer->target) &&
				     ring_set->records.entries.len - i > TRACE_LINES - 1;

		gap.time_ns = MAX(entry->time_ns, tracer->since_ns);
		gap.dropped += entry->dropped + (sample && skipped);
		if (gap.dropped && !skipped) {
			add_line(tracer, &gap);
			gap.dropped = 0;
		}
		if (!sample)
			thread_names_note(&tracer->thread_names, record);
		else if (!skipped && sample_match_admits(&tracer->match, &tracer->thread_names,
							 (const void *)record))
			add_sample(tracer, entry, (const void *)record);
	}
	ring_records_forget(&ring_set->records, ring_set->records.entries.len);
}

/* The Trace view is no source of records, so it hears of a returning CPU by itself. */
static void follow_hotplug(struct tracer *tracer, struct cpu_watch *watch)
{
	id_set returned = cpu_watch_returned(watch);

	VEC_EACH(cpu, returned) {
		const int code = ring_set_add_cpu(&tracer->ring_set, *cpu);
		struct error why = { 0 };

		if (!code || !lock_current(tracer))
			continue;
		error_describe(&why, "CPU %d has returned, but is not traced: %s", *cpu,
			       strerror(-code));
		trace_plan_remark(&tracer->plan, "Hits are missing", &why);
		TEXT_COPY(tracer->status.note, tracer->plan.status.note);
		pthread_mutex_unlock(&tracer->lock);
	}
	VEC_FREE(returned);
}

static void follow(struct tracer *tracer, struct cpu_watch *watch)
{
	uint64_t rest_ns = SHORTEST_REST_NS, shown = 0;

	for (bool more = true; more;) {
		more = rest(tracer, MIN(MAX(rest_ns, SHORTEST_REST_NS), LONGEST_REST_NS));
		const uint64_t before_ns = clock_thread_cpu();
		const uint64_t until_ns = clock_now() - (more ? IN_FLIGHT_NS : 0);

		follow_hotplug(tracer, watch);
		drain(tracer, until_ns);
		rest_ns = (clock_thread_cpu() - before_ns) * REST_PER_WORK;
		if (!lock_current(tracer))
			return;
		trace_advance(&tracer->log, until_ns - tracer->start_ns);
		if (!more) {
			trace_break(&tracer->log);
			tracer->status.state = TRACE_STOPPED;
		}
		if (!more || shown != tracer->log.version)
			eventfd_write(tracer->changed_fd, 1);
		shown = tracer->log.version;
		pthread_mutex_unlock(&tracer->lock);
	}
}

static int open_writers(void *context, const struct ring *ring, pid_t tid)
{
	struct tracer *tracer = context;
	int code = is_wanted(tracer) ? 0 : -ECANCELED;

	VEC_EACH(event, tracer->plan.events) {
		struct perf_event_attr attr = event->attr;

		attr.sample_type = SAMPLE_TYPE |
				   (attr.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0) |
				   sample_match_fields(&tracer->target.match);
		attr.sample_period = 1;
		attr.freq = attr.disabled = attr.pinned = attr.exclusive = 0;
		target_pass_on(&tracer->target, &attr);
		attr.comm =
			event == tracer->plan.events.at; /* names tasks that are gone too soon */
		attr.sample_id_all = 1;
		if (code >= 0)
			code = ring_set_add(&tracer->ring_set, event, attr, ring, tid);
	}
	if (code >= 0)
		thread_names_find(&tracer->thread_names, tid, UINT64_MAX);
	return code;
}

static bool is_still_there(const struct target *target)
{
	struct proc_stat stat;

	return !procfs_stat(target->match.pid, target->match.pid, &stat) &&
	       (!target->named_ns || stat.birth_ns <= target->named_ns);
}

/* *settled is as for attach(). This can take seconds. */
static int open_events(struct tracer *tracer, bool *settled, struct error *error)
{
	const struct target *target = &tracer->target;
	const size_t events = tracer->plan.events.len;
	struct ring_set *set = &tracer->ring_set;
	id_set cpus = cpu_online();
	struct access access;
	int code;

	for (size_t i = cpus.len; target->ids_kind == IDS_CPUS && i-- > 0;)
		if (!ids_contain(&target->ids, cpus.at[i]))
			ids_remove(&cpus, cpus.at[i]);
	if (!(code = sample_match_open(&tracer->match, &target->match, error)))
		code = ring_set_open(set, &cpus, ring_set_usual_bytes(cpus.len), error);
	VEC_FREE(cpus);
	if (code)
		return code;
	if (target->match.pid && !is_still_there(target))
		return error_set(error, ESRCH, "process %d has exited", target->match.pid);
	if (target->ids_kind != IDS_CPUS)
		return attach_ring_set(target, set, events, settled, error);
	code = ring_set_add_task(set, -1);
	if (code == -EMFILE)
		return access_explain_files(set->rings.each.len * events, set->rings.each.len,
					    "CPU", error);
	if (code != -EPERM && code != -EACCES)
		return code ? error_set(error, -code, "cannot sample: %s", strerror(-code)) : 0;
	access = access_inspect();
	access_explain(&access, NEED_CPU_WIDE, error);
	return code;
}

/* If it returns false, the plan's note has the reason. */
static bool open_trace(struct tracer *tracer)
{
	struct trace_plan *plan = &tracer->plan;
	struct error why = { 0 };
	bool settled = true, opened = plan->events.len;

	tracer->ring_set = (struct ring_set){ .opener = open_writers, .context = tracer };
	memset(&tracer->thread_names, 0, sizeof(tracer->thread_names));
	if (opened && open_events(tracer, &settled, &why)) {
		opened = false;
		if (!is_wanted(tracer))
			error_describe(&why, "the run ended first");
		trace_plan_remark(plan, "Cannot trace", &why);
	} else if (!settled) {
		error_describe(&why, "threads were born too fast to check them all");
		trace_plan_remark(plan, "Some hits may be missing", &why);
	}
	tracer->since_ns = clock_now();
	negotiate_close(&plan->negotiation, false);
	return opened;
}

static void aim(struct tracer *tracer, const struct task_match *match)
{
	tracer->target = tracer->whole;
	tracer->pid = match->pid;
	if (match->pid)
		tracer->target = (struct target){
			.ids_kind = match->descendants ? IDS_TREE : IDS_PROCESSES,
			.ids = { .at = &tracer->pid, .len = 1 },
			/* A process that was born later has only reused the id. */
			.named_ns = match->birth_ns ? match->birth_ns + TASK_BIRTH_STEP_NS : 0,
			.inherit = true,
		};
	tracer->target.match = *match;
}

static void serve(struct tracer *tracer, const struct trace_request *request)
{
	struct cpu_watch watch = { 0 };
	bool opened;

	if (tracer->target.ids_kind == IDS_CPUS)
		cpu_watch_open(&watch);
	tracer->plan = (struct trace_plan){ .decoder = { .tracefs = &tracer->tracefs } };
	trace_plan_make(&tracer->plan, request, tracer->machine, &tracer->target);
	opened = open_trace(tracer);
	if (lock_current(tracer)) {
		tracer->status = tracer->plan.status;
		tracer->status.state = opened ? TRACE_RUNNING : TRACE_REFUSED;
		tracer->log.since_ns = opened ? tracer->since_ns - tracer->start_ns : 0;
		pthread_mutex_unlock(&tracer->lock);
		eventfd_write(tracer->changed_fd, 1);
	}
	if (opened)
		follow(tracer, &watch);
	cpu_watch_close(&watch);
	ring_set_close(&tracer->ring_set, tracer->worker.finishing);
	sample_match_close(&tracer->match);
	trace_plan_free(&tracer->plan);
}

/* Returns false if the latest one has been served. */
static bool take_request(struct tracer *tracer, struct trace_request *request)
{
	bool is_new;

	pthread_mutex_lock(&tracer->lock);
	is_new = tracer->serving != tracer->requests;
	tracer->serving = tracer->requests;
	*request = tracer->request;
	pthread_mutex_unlock(&tracer->lock);
	return is_new;
}

static void run(void *context)
{
	struct tracer *tracer = context;
	struct trace_request request;

	tracer->machine = machine_new("");
	tracer->tracefs.root = "";
	while (worker_wait(&tracer->worker, WORKER_FOREVER))
		while (!tracer->worker.finishing && take_request(tracer, &request)) {
			aim(tracer, &request.match);
			serve(tracer, &request);
		}
	machine_free(tracer->machine);
	tracefs_release(&tracer->tracefs);
}

struct tracer *tracer_new(struct target target, uint64_t start_ns, int changed_fd)
{
	struct tracer *tracer = alloc_array(1, sizeof(*tracer));

	tracer->whole = target;
	tracer->start_ns = start_ns;
	tracer->changed_fd = changed_fd;
	pthread_mutex_init(&tracer->lock, NULL);
	return tracer;
}

void tracer_free(struct tracer *tracer)
{
	if (!worker_finish(&tracer->worker, WORKER_DEADLINE_NS))
		return;
	trace_free(&tracer->log);
	pthread_mutex_destroy(&tracer->lock);
	free(tracer);
}

int tracer_start(struct tracer *tracer, const struct trace_request *request, struct error *error)
{
	const int code = tracer->worker.state == WORKER_RUNNING
				 ? 0
				 : worker_start(&tracer->worker, "evtop-trace", run, tracer, error);

	if (code)
		return code;
	pthread_mutex_lock(&tracer->lock);
	tracer->request = *request;
	tracer->requests++;
	tracer->stopped = false;
	tracer->status = (struct trace_status){ .state = TRACE_OPENING };
	trace_free(&tracer->log);
	pthread_mutex_unlock(&tracer->lock);
	worker_wake(&tracer->worker);
	return 0;
}

void tracer_stop(struct tracer *tracer)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->stopped = true;
	pthread_mutex_unlock(&tracer->lock);
	worker_wake(&tracer->worker);
}

void tracer_read(struct tracer *tracer, struct trace_status *status, struct trace_log *log)
{
	pthread_mutex_lock(&tracer->lock);
	*status = tracer->status;
	if (log)
		trace_copy(log, &tracer->log);
	pthread_mutex_unlock(&tracer->lock);
}
