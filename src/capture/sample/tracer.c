#include "capture/sample/tracer.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#define SHORTEST_REST_NS (50 * NS_PER_MS)
#define LONGEST_REST_NS NS_PER_S
/* A record is stamped before it is written, so the newest wait for those of other CPUs. */
#define IN_FLIGHT_NS (5 * NS_PER_MS)

/* What keeps a flood to a tenth of a CPU: the rings overflow while the thread rests. */
enum {
	REST_PER_WORK = 9
};

struct tracer {
	struct target target;
	uint64_t start_ns;
	int changed_fd;
	pthread_t thread;
	bool started;

	/* The thread's own. */
	struct machine *machine;
	struct tracefs tracefs;
	struct kallsyms kallsyms;
	struct trace_plan plan;
	uint64_t serving;

	pthread_mutex_t lock; /* for the rest; never held across anything slow */
	pthread_cond_t asked;
	struct trace_request request;
	uint64_t requests;
	bool stopped, leaving;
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

/* Waits that long, or until the trace is no longer wanted, and tells whether it is. */
static bool rest(struct tracer *tracer, uint64_t ns)
{
	const struct timespec end = clock_to_timespec(clock_now() + ns);
	bool wanted;

	if (!lock_current(tracer))
		return false;
	if (ns && !tracer->stopped)
		pthread_cond_clockwait(&tracer->asked, &tracer->lock, CLOCK_MONOTONIC, &end);
	wanted = !tracer->stopped && tracer->serving == tracer->requests;
	pthread_mutex_unlock(&tracer->lock);
	return wanted;
}

static bool is_wanted(void *context)
{
	return rest(context, 0);
}

static void take(void *context, const struct hit *hit)
{
	struct tracer *tracer = context;
	struct trace_line line;

	trace_plan_describe(&tracer->plan, hit, &line);
	line.time_ns = hit->time_ns - tracer->start_ns;
	if (!lock_current(tracer))
		return;
	trace_add(&tracer->log, &line);
	tracer->status.lines++;
	tracer->status.dropped += line.dropped;
	tracer->status.sources[line.source].hits += !line.dropped;
	pthread_mutex_unlock(&tracer->lock);
}

static void follow(struct tracer *tracer, struct sampler *sampler)
{
	uint64_t rest_ns = SHORTEST_REST_NS, shown = 0;

	for (bool more = true; more;) {
		more = rest(tracer, MIN(MAX(rest_ns, SHORTEST_REST_NS), LONGEST_REST_NS));
		const uint64_t before_ns = clock_thread_cpu();
		const uint64_t until_ns = clock_now() - (more ? IN_FLIGHT_NS : 0);

		sampler_drain(sampler, until_ns, TRACE_LINES - 1);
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

/* NULL if the plan's note has the reason. */
static struct sampler *open_sampler(struct tracer *tracer, const struct sampler_client *client)
{
	struct trace_plan *plan = &tracer->plan;
	struct sampler *sampler = NULL;
	struct error why = { 0 };
	bool settled = true;

	if (plan->events.len &&
	    sampler_open(&sampler, &plan->events, &tracer->target, client, &settled, &why)) {
		if (!is_wanted(tracer))
			error_describe(&why, "the run ended first");
		trace_plan_remark(plan, "Cannot trace", &why);
	} else if (!settled) {
		error_describe(&why, "threads were born too fast to check them all");
		trace_plan_remark(plan, "Some hits may be missing", &why);
	}
	negotiate_close(&plan->negotiation, false);
	return sampler;
}

static void serve(struct tracer *tracer, const struct trace_request *request)
{
	const struct sampler_client client = { tracer, take, is_wanted };
	struct sampler *sampler;
	bool leaving;

	tracer->plan = (struct trace_plan){ .decoder = { .tracefs = &tracer->tracefs,
							 .kallsyms = &tracer->kallsyms } };
	trace_plan_make(&tracer->plan, request, tracer->machine, &tracer->target);
	sampler = open_sampler(tracer, &client);
	if (lock_current(tracer)) {
		tracer->status = tracer->plan.status;
		tracer->status.state = sampler ? TRACE_RUNNING : TRACE_REFUSED;
		tracer->log.since_ns = sampler ? sampler_since(sampler) - tracer->start_ns : 0;
		pthread_mutex_unlock(&tracer->lock);
		eventfd_write(tracer->changed_fd, 1);
	}
	if (sampler) {
		follow(tracer, sampler);
		pthread_mutex_lock(&tracer->lock);
		leaving = tracer->leaving;
		pthread_mutex_unlock(&tracer->lock);
		sampler_close(sampler, leaving);
	}
	trace_plan_free(&tracer->plan);
}

static void *run(void *context)
{
	struct tracer *tracer = context;

	pthread_setname_np(pthread_self(), "evtop-trace");
	tracer->machine = machine_new("");
	tracer->tracefs.root = "";
	pthread_mutex_lock(&tracer->lock);
	while (!tracer->leaving) {
		const struct trace_request request = tracer->request;

		if (tracer->serving == tracer->requests) {
			pthread_cond_wait(&tracer->asked, &tracer->lock);
			continue;
		}
		tracer->serving = tracer->requests;
		pthread_mutex_unlock(&tracer->lock);
		serve(tracer, &request);
		pthread_mutex_lock(&tracer->lock);
	}
	pthread_mutex_unlock(&tracer->lock);
	machine_free(tracer->machine);
	tracefs_release(&tracer->tracefs);
	kallsyms_free(&tracer->kallsyms);
	return NULL;
}

struct tracer *tracer_new(struct target target, uint64_t start_ns, int changed_fd)
{
	struct tracer *tracer = alloc_array(1, sizeof(*tracer));

	tracer->target = target;
	tracer->start_ns = start_ns;
	tracer->changed_fd = changed_fd;
	pthread_mutex_init(&tracer->lock, NULL);
	pthread_cond_init(&tracer->asked, NULL);
	return tracer;
}

static void halt(struct tracer *tracer, bool leaving)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->stopped = true;
	tracer->leaving = leaving;
	pthread_cond_signal(&tracer->asked);
	pthread_mutex_unlock(&tracer->lock);
}

void tracer_free(struct tracer *tracer)
{
	halt(tracer, true);
	if (tracer->started)
		pthread_join(tracer->thread, NULL);
	trace_free(&tracer->log);
	pthread_cond_destroy(&tracer->asked);
	pthread_mutex_destroy(&tracer->lock);
	free(tracer);
}

int tracer_start(struct tracer *tracer, const struct trace_request *request, struct error *error)
{
	const int failure =
		tracer->started ? 0 : pthread_create(&tracer->thread, NULL, run, tracer);

	if (failure)
		return error_set(error, failure, "cannot start a thread");
	tracer->started = true;
	pthread_mutex_lock(&tracer->lock);
	tracer->request = *request;
	tracer->requests++;
	tracer->stopped = false;
	tracer->status = (struct trace_status){ .state = TRACE_OPENING };
	trace_free(&tracer->log);
	pthread_cond_signal(&tracer->asked);
	pthread_mutex_unlock(&tracer->lock);
	return 0;
}

void tracer_stop(struct tracer *tracer)
{
	halt(tracer, false);
}

void tracer_read(struct tracer *tracer, struct trace_status *status, struct trace_log *log)
{
	pthread_mutex_lock(&tracer->lock);
	*status = tracer->status;
	if (log)
		trace_copy(log, &tracer->log);
	pthread_mutex_unlock(&tracer->lock);
}
