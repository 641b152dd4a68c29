#include "capture/cause/causes.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/cause/cause_sites.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/attach.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/ring_set.h"

#define PLACING_PERIOD_NS (100 * NS_PER_MS)
#define COUNTING_PERIOD_NS (2 * PLACING_PERIOD_NS)

enum {
	ROUNDS_PER_PRUNING = 50
};

struct fault_sample {
	struct perf_event_header header;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time_ns, address;
};

struct causes {
	struct source source;
	struct engine *engine;
	struct cause_sites sites;
	struct ring_set ring_set;
	struct perf_event_attr attr; /* of the events that write to it */
	VEC(struct fault_sample) samples;
	struct worker worker;
	bool stopped;
};

static void take_records(struct causes *causes)
{
	struct ring_set *set = &causes->ring_set;

	ring_set_gather(set, UINT64_MAX);
	VEC_EACH(entry, set->records.entries) {
		const struct perf_event_header *record = ring_records_at(&set->records, entry);

		if (record->type == PERF_RECORD_SAMPLE)
			*VEC_PUSH(causes->samples) =
				*(const struct fault_sample *)(const void *)record;
		else if (!entry->dropped)
			symbolizer_note(&causes->sites.symbolizer, record);
	}
	ring_records_forget(&set->records, set->records.entries.len);
}

static struct engine_site find_site(void *sites, const struct engine_hit *hit)
{
	return cause_sites_place_hit(sites, hit);
}

static void add_hits(void *context, uint32_t site, uint64_t hits)
{
	struct cause_sites *sites = context;

	sites->unsent.at[site] += hits;
}

/* Mappings are read after hits, so that each hit finds those that came before it. */
static void place_hits(struct causes *causes, const struct engine_cause_client *client)
{
	const uint64_t start_ns = clock_now();
	size_t ready;

	if (causes->engine)
		engine_take_hits(causes->engine);
	take_records(causes);
	frame_names_settle(&causes->sites.names, start_ns);
	ready = causes->samples.len;
	if (causes->engine)
		engine_place_hits(causes->engine, client);
	else
		take_records(causes);
	for (size_t i = 0; i < ready; i++) {
		const struct fault_sample *fault = &causes->samples.at[i];

		add_hits(&causes->sites,
			 cause_sites_place_fault(&causes->sites, fault->pid, fault->ip,
						 fault->address, fault->time_ns),
			 1);
	}
	causes->samples.len -= ready;
	if (ready)
		memmove(causes->samples.at, causes->samples.at + ready,
			causes->samples.len * sizeof(*causes->samples.at));
}

static void run(void *context)
{
	struct causes *causes = context;
	const struct engine_cause_client client = { &causes->sites, find_site, add_hits };
	uint64_t counted_ns = clock_now();
	unsigned rounds = 0;

	/* The kernel may wake it many times in a round, to have new classes of hit placed. */
	while (worker_wait(&causes->worker, PLACING_PERIOD_NS)) {
		place_hits(causes, &client);
		if (clock_now() - counted_ns < COUNTING_PERIOD_NS)
			continue;
		counted_ns = clock_now();
		if (causes->engine)
			engine_count_hits(causes->engine, &client);
		cause_sites_send_hits(&causes->sites, QUEUE_DROPPABLE);
		if (++rounds % ROUNDS_PER_PRUNING == 0)
			address_spaces_prune(&causes->sites.symbolizer.spaces, counted_ns);
	}
	place_hits(causes, &client);
	place_hits(causes, &client);
	if (causes->engine)
		engine_count_hits(causes->engine, &client);
	frame_names_settle(&causes->sites.names, UINT64_MAX);
	cause_sites_send_hits(&causes->sites, QUEUE_ESSENTIAL);
	if (causes->ring_set.lost)
		stream_say(
			causes->sites.stream, MESSAGE_WARNING,
			"%llu records were lost while finding causes, so more hits count as 'other' or lack a site",
			(unsigned long long)causes->ring_set.lost);
}

/* Mappings are followed all the time, and faults only while the gate is open. */
static int open_writers(void *context, const struct ring *ring, pid_t tid)
{
	struct causes *causes = context;
	struct perf_event_attr faults = causes->attr, mappings = causes->attr;
	int code;

	address_spaces_subscribe(&mappings);
	mappings.mmap_data = !causes->engine;
	faults.config = PERF_COUNT_SW_PAGE_FAULTS;
	faults.sample_period = 1;
	faults.sample_type = PERF_SAMPLE_IP | ADDRESS_SPACES_SAMPLE | PERF_SAMPLE_ADDR;
	code = ring_set_add(&causes->ring_set, NULL, mappings, ring, tid);
	if (code >= 0 && !causes->engine)
		code = ring_set_add_gated(&causes->ring_set, NULL, faults, ring, tid);
	return code;
}

static int follow_mappings(struct causes *causes, const struct target *target, struct error *error)
{
	id_set cpus = cpu_present();
	int code = ring_set_open(&causes->ring_set, &cpus, ring_set_usual_bytes(cpus.len), error);
	bool settled;

	VEC_FREE(cpus);
	causes->attr = perf_dummy();
	if (!causes->engine)
		target_pass_on(target, &causes->attr);
	causes->attr.disabled = causes->attr.enable_on_exec =
		!causes->engine && target->ids_kind == IDS_HELD;
	if (code)
		return code;
	if (causes->engine || target->ids_kind == IDS_HELD)
		code = ring_set_add_task(&causes->ring_set,
					 causes->engine ? -1 : target->ids.at[0]);
	else if ((code = attach_ring_set(target, &causes->ring_set, 2, &settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot follow what the target maps: %s",
				 strerror(-code));
	for (size_t i = 0;
	     target->ids_kind != IDS_CPUS && target->ids_kind != IDS_HELD && i < target->ids.len;
	     i++)
		address_spaces_load(&causes->sites.symbolizer.spaces, target->ids.at[i]);
	return 0;
}

/* Returns whether there are faults to sample, and says what is left out. */
static bool describe_limits(const struct engine *engine, const struct target *target, char *note,
			    size_t size)
{
	const struct perf_event_attr attr = perf_dummy();
	int fd = engine || target->only_own || target->ids_kind == IDS_CPUS || target->best_effort
			 ? -1
			 : perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	const bool samples = fd >= 0;
	struct error causes = { "it cannot serve this run", "" };

	file_close(&fd);
	if (!engine && !engine_check(&causes))
		error_describe(&causes, "it cannot serve this run");
	if (!engine)
		text_format(
			note, size,
			"%s. BPF would add what each switch waited for, %s, migrations, and stacks, but %s",
			samples ? "Faults are those in user mode, told by their mapping"
				: "Only the kind of switch can be known",
			samples ? "first touch against copy-on-write" : "faults", causes.cause);
	return samples;
}

/* The engine has a gate of its own, so this is for perf's samples. */
static void on_gate(struct source *source, enum edge_type state, uint64_t time_ns)
{
	struct causes *causes = (struct causes *)source;

	(void)time_ns;
	ring_set_switch(&causes->ring_set, state != EDGE_CLOSED && !causes->stopped);
}

static void add_cpu(struct source *source, int cpu)
{
	struct causes *causes = (struct causes *)source;
	const int code = ring_set_add_cpu(&causes->ring_set, cpu);

	if (code)
		stream_say(causes->sites.stream, MESSAGE_WARNING,
			   "CPU %d has returned, but causes there may lack their sites: %s", cpu,
			   strerror(-code));
	if (causes->engine)
		engine_add_cpu_to_causes(causes->engine, cpu);
}

static void stop(struct source *source)
{
	struct causes *causes = (struct causes *)source;

	causes->stopped = true;
	ring_set_switch(&causes->ring_set, false);
}

static void finish(struct source *source)
{
	struct causes *causes = (struct causes *)source;

	if (!worker_finish(&causes->worker, WORKER_DEADLINE_NS))
		stream_say(
			causes->sites.stream, MESSAGE_WARNING,
			"more hits count as 'other': a file that was needed to find their sites did not answer");
}

static void release(struct source *source)
{
	struct causes *causes = (struct causes *)source;

	if (!worker_finish(&causes->worker, WORKER_DEADLINE_NS))
		return;
	ring_set_close(&causes->ring_set, false);
	cause_sites_free(&causes->sites);
	VEC_FREE(causes->samples);
	free(causes);
}

static const struct source_ops operations = {
	.gate = on_gate,
	.add_cpu = add_cpu,
	.stop = stop,
	.finish = finish,
	.free = release,
};

static int start(struct source **opened, struct engine *engine, const struct target *target,
		 bool open, bool explains, enum causes_detail detail, const struct stream *stream,
		 struct error *error)
{
	struct record_why record = { { .type = RECORD_WHY, .time_ns = stream_now(stream) }, "" };
	const bool samples = describe_limits(engine, target, record.note, sizeof(record.note));
	struct causes *causes = alloc_array(1, sizeof(*causes));
	int code = 0;

	causes->source.ops = &operations;
	causes->engine = causes->sites.engine = engine;
	causes->ring_set =
		(struct ring_set){ .opener = open_writers, .context = causes, .off = !open };
	causes->sites.stream = causes->sites.names.stream = stream;
	causes->sites.names.symbolizer = &causes->sites.symbolizer;
	causes->sites.only_causes = detail == CAUSES_ALONE;
	if (detail == CAUSES_ALONE && engine)
		TEXT_COPY(
			record.note,
			"A run for --prometheus keeps no call sites, unless --export-json is given too");
	/* Without the engine, it is a fault's mapping that tells its cause. */
	if (engine ? detail == CAUSES_WITH_SITES : samples)
		code = follow_mappings(causes, target, error);
	if (!code && engine &&
	    (code = (explains ? engine_start_causes : engine_start_sites)(engine, error)) >= 0)
		worker_watch(&causes->worker, code);
	ring_set_watch(&causes->ring_set, &causes->worker);
	if (code >= 0) {
		if (explains)
			stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
		code = worker_start(&causes->worker, "evtop-why", run, causes, error);
	}
	if (code)
		release(&causes->source);
	else
		*opened = &causes->source;
	return code;
}

int causes_open(struct source **opened, struct engine *engine, const struct target *target,
		bool open, enum causes_detail detail, const struct stream *stream,
		struct error *error)
{
	return start(opened, engine, target, open, true, detail, stream, error);
}

int causes_open_for_sites(struct source **opened, struct engine *engine,
			  const struct target *target, const struct stream *stream,
			  struct error *error)
{
	return start(opened, engine, target, false, false, CAUSES_WITH_SITES, stream, error);
}
