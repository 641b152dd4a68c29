#include "capture/sample/causes.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/sample/cause_sites.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/attach.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/ring.h"

enum {
	PERIOD_MS = 200,
	ROUNDS_PER_PRUNING = 50
};

struct writer {
	int fd;
	pid_t tid;
	bool samples; /* faults, and not mappings */
};

struct fault_sample {
	struct perf_event_header header;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time_ns, address;
};

struct causes {
	struct engine *engine;
	struct cause_sites sites;
	struct rings rings;
	struct perf_event_attr attr; /* of the events that write to them */
	VEC(struct writer) writers;
	VEC(struct fault_sample) samples;
	uint64_t lost_samples;
	struct worker worker;
	bool open;
};

static bool take_record(void *context, const struct ring *ring,
			const struct perf_event_header *record)
{
	struct causes *causes = context;

	(void)ring;
	if (record->type == PERF_RECORD_SAMPLE)
		*VEC_PUSH(causes->samples) = *(const struct fault_sample *)(const void *)record;
	else if (record->type == PERF_RECORD_LOST)
		causes->lost_samples += ((const uint64_t *)(const void *)record)[2];
	else
		address_spaces_note(&causes->sites.spaces, record);
	return true;
}

static uint32_t find_site(void *sites, const struct engine_hit *hit)
{
	return cause_sites_place_hit(sites, hit);
}

static uint32_t find_unknown_site(void *sites, enum subject subject)
{
	return cause_sites_place_unknown(sites, subject);
}

static void add_hits(void *context, uint32_t site, uint64_t hits)
{
	struct cause_sites *sites = context;

	sites->untold.at[site] += hits;
}

/* Mappings are read after hits, so that each hit finds those that came before it. */
static void gather(struct causes *causes)
{
	const struct engine_cause_client client = { &causes->sites, find_site, find_unknown_site,
						    add_hits };
	size_t ripe;

	if (causes->engine)
		engine_take_hits(causes->engine);
	rings_drain(&causes->rings, take_record, causes);
	ripe = causes->samples.len;
	if (causes->engine)
		engine_count_hits(causes->engine, &client);
	else
		rings_drain(&causes->rings, take_record, causes);
	for (size_t i = 0; i < ripe; i++) {
		const struct fault_sample *fault = &causes->samples.at[i];

		add_hits(&causes->sites,
			 cause_sites_place_fault(&causes->sites, fault->pid, fault->ip,
						 fault->address, fault->time_ns),
			 1);
	}
	causes->samples.len -= ripe;
	if (ripe)
		memmove(causes->samples.at, causes->samples.at + ripe,
			causes->samples.len * sizeof(*causes->samples.at));
}

static void *run(void *context)
{
	struct causes *causes = context;
	bool more = true;

	pthread_setname_np(pthread_self(), "evtop-why");
	for (unsigned round = 1; more; round++) {
		more = worker_wait(&causes->worker, PERIOD_MS);
		gather(causes);
		cause_sites_tell_hits(&causes->sites, QUEUE_DROPPABLE);
		if (round % ROUNDS_PER_PRUNING == 0)
			address_spaces_prune(&causes->sites.spaces, clock_now());
	}
	gather(causes);
	cause_sites_tell_hits(&causes->sites, QUEUE_ESSENTIAL);
	if (causes->lost_samples)
		stream_say(
			causes->sites.stream, MESSAGE_WARNING,
			"%llu records were lost while finding causes, so more hits count as 'other' or lack a site",
			(unsigned long long)causes->lost_samples);
	return NULL;
}

static void close_thread(void *context, pid_t tid)
{
	struct causes *causes = context;

	for (size_t i = causes->writers.len; i-- > 0;)
		if (causes->writers.at[i].tid == tid) {
			close(causes->writers.at[i].fd);
			causes->writers.at[i] = causes->writers.at[--causes->writers.len];
		}
}

static int add_writers(struct causes *causes, struct perf_event_attr attr, pid_t tid)
{
	VEC_EACH(ring, causes->rings.each) {
		const int fd = ring_add_writer(ring, attr, tid);

		if (fd >= 0)
			*VEC_PUSH(causes->writers) =
				(struct writer){ fd, tid, attr.sample_period != 0 };
		else if (fd != -ENODEV) /* offline */
			return fd;
	}
	return 0;
}

/* Mappings are followed all the time, and faults only while the gate is open. */
static int open_thread(void *context, pid_t tid)
{
	struct causes *causes = context;
	struct perf_event_attr faults = causes->attr, mappings = causes->attr;
	int code;

	address_spaces_subscribe(&mappings);
	mappings.mmap_data = !causes->engine;
	faults.config = PERF_COUNT_SW_PAGE_FAULTS;
	faults.sample_period = 1;
	faults.sample_type = PERF_SAMPLE_IP | ADDRESS_SPACES_SAMPLE | PERF_SAMPLE_ADDR;
	faults.enable_on_exec &= causes->open;
	faults.disabled |= !causes->open;
	code = add_writers(causes, mappings, tid);
	if (!code && !causes->engine)
		code = add_writers(causes, faults, tid);
	if (code)
		close_thread(causes, tid);
	return code;
}

static int follow_mappings(struct causes *causes, const struct target *target, struct error *error)
{
	id_set cpus = cpu_present();
	const struct attach_client client = {
		.context = causes, .open = open_thread, .close = close_thread, .files = 2 * cpus.len
	};
	int code = rings_open(&causes->rings, &cpus, RING_FULL_PAGES, error);
	bool settled;

	VEC_FREE(cpus);
	causes->attr = perf_dummy();
	causes->attr.inherit = !causes->engine && target->inherit;
	causes->attr.disabled = causes->attr.enable_on_exec =
		!causes->engine && target->ids_kind == IDS_HELD;
	if (code)
		return code;
	if (causes->engine || target->ids_kind == IDS_HELD)
		code = open_thread(causes, causes->engine ? -1 : target->ids.at[0]);
	else if ((code = attach(target, &client, &settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot follow what the target maps: %s",
				 strerror(-code));
	for (size_t i = 0;
	     target->ids_kind != IDS_CPUS && target->ids_kind != IDS_HELD && i < target->ids.len;
	     i++)
		address_spaces_load(&causes->sites.spaces, target->ids.at[i]);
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

int causes_start(struct causes **started, struct engine *engine, const struct target *target,
		 bool open, const struct stream *stream, struct error *error)
{
	struct record_why record = { { .type = RECORD_WHY, .time_ns = stream_now(stream) }, "" };
	const bool samples = describe_limits(engine, target, record.note, sizeof(record.note));
	struct causes *causes = alloc_array(1, sizeof(*causes));
	int code = 0;

	causes->engine = engine;
	causes->open = open;
	causes->sites.stream = stream;
	if (engine || samples)
		code = follow_mappings(causes, target, error);
	if (!code && engine && (code = engine_start_causes(engine, error)) >= 0)
		worker_watch(&causes->worker, code);
	worker_watch_rings(&causes->worker, &causes->rings);
	if (code >= 0) {
		stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
		code = worker_start(&causes->worker, run, causes)
			       ? 0
			       : error_from_errno(error, "cannot gather causes");
	}
	if (code)
		causes_free(causes);
	else
		*started = causes;
	return code;
}

void causes_set_open(struct causes *causes, bool open)
{
	if (!causes || causes->open == open)
		return;
	causes->open = open;
	VEC_EACH(writer, causes->writers)
		if (writer->samples)
			ioctl(writer->fd, open ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void causes_finish(struct causes *causes)
{
	if (causes)
		worker_finish(&causes->worker);
}

void causes_free(struct causes *causes)
{
	if (!causes)
		return;
	causes_finish(causes);
	VEC_EACH(writer, causes->writers)
		close(writer->fd);
	rings_close(&causes->rings);
	cause_sites_free(&causes->sites);
	VEC_FREE(causes->writers);
	VEC_FREE(causes->samples);
	free(causes);
}
