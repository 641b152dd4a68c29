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

struct why {
	struct engine *engine;
	struct sleuth sleuth;
	struct rings rings;
	struct perf_event_attr attr; /* of the events that write to them */
	VEC(struct writer) writers;
	VEC(struct fault_sample) samples;
	uint64_t lost_samples;
	bool slot_idle[WHY_SLOTS];      /* it had no hit in the last round */
	uint32_t slot_sites[WHY_SLOTS]; /* plus one; 0 until the slot's snapshot has come */
	size_t slots_known;
	struct poller poller;
	bool open;
};

static bool take_record(void *context, const struct ring *ring,
			const struct perf_event_header *record)
{
	struct why *why = context;

	(void)ring;
	if (record->type == PERF_RECORD_SAMPLE)
		*VEC_PUSH(why->samples) = *(const struct fault_sample *)(const void *)record;
	else if (record->type == PERF_RECORD_LOST)
		why->lost_samples += ((const uint64_t *)(const void *)record)[2];
	else
		spaces_note(&why->sleuth.spaces, record);
	return true;
}

static void add_hits(struct why *why, uint32_t site, uint64_t hits)
{
	why->sleuth.untold.at[site] += hits;
}

static void gather_slots(struct why *why)
{
	struct engine_state *state = engine_at(&why->engine->state, 0);
	const bool crowded = why->slots_known > WHY_SLOTS / 4;

	VEC_EACH(snapshot, why->engine->taken) {
		const uint32_t origin = snapshot->hit.last_switch
						? why->slot_sites[snapshot->hit.last_switch - 1]
						: 0;

		why->slots_known += !why->slot_sites[snapshot->slot];
		why->slot_sites[snapshot->slot] =
			1 + sleuth_place_snapshot(&why->sleuth, snapshot, origin);
	}
	for (size_t index = 0; index < WHY_SLOTS; index++) {
		struct why_slot *slot = engine_at(&why->engine->why_slots, index);
		const uint64_t hits = why->slot_sites[index] ? __atomic_exchange_n(&slot->hits, 0,
										   __ATOMIC_RELAXED)
							     : 0;

		if (hits) {
			add_hits(why, why->slot_sites[index] - 1, hits);
		} else if (crowded && why->slot_sites[index] && why->slot_idle[index]) {
			why->slot_sites[index] = 0;
			why->slots_known--;
			__atomic_store_n(&slot->hash, 0, __ATOMIC_RELEASE);
		}
		why->slot_idle[index] = why->slot_sites[index] && !hits;
	}
	for (size_t subject = 0; subject < SUBJECTS; subject++) {
		const uint64_t hits =
			__atomic_exchange_n(&state->unexplained[subject], 0, __ATOMIC_RELAXED);

		if (hits)
			add_hits(why, sleuth_place_unknown(&why->sleuth, (enum subject)subject),
				 hits);
	}
}

/* Mappings are read after hits, so that each hit finds those that came before it. */
static void gather(struct why *why)
{
	size_t ripe;

	if (why->engine)
		engine_take_snapshots(why->engine);
	rings_drain(&why->rings, take_record, why);
	ripe = why->samples.len;
	if (why->engine)
		gather_slots(why);
	else
		rings_drain(&why->rings, take_record, why);
	for (size_t i = 0; i < ripe; i++) {
		const struct fault_sample *fault = &why->samples.at[i];

		add_hits(why,
			 sleuth_place_fault(&why->sleuth, fault->pid, fault->ip, fault->address,
					    fault->time_ns),
			 1);
	}
	why->samples.len -= ripe;
	if (ripe)
		memmove(why->samples.at, why->samples.at + ripe,
			why->samples.len * sizeof(*why->samples.at));
}

static void *run(void *context)
{
	struct why *why = context;
	bool more = true;

	pthread_setname_np(pthread_self(), "evtop-why");
	for (unsigned round = 1; more; round++) {
		more = poller_wait(&why->poller, PERIOD_MS);
		gather(why);
		sleuth_tell_hits(&why->sleuth, QUEUE_DROPPABLE);
		if (round % ROUNDS_PER_PRUNING == 0)
			spaces_prune(&why->sleuth.spaces, clock_now());
	}
	gather(why);
	sleuth_tell_hits(&why->sleuth, QUEUE_ESSENTIAL);
	if (why->lost_samples)
		stream_say(
			why->sleuth.stream, MESSAGE_WARNING,
			"%llu records were lost while finding causes, so more hits count as 'other' or lack a site",
			(unsigned long long)why->lost_samples);
	return NULL;
}

static void close_thread(void *context, pid_t tid)
{
	struct why *why = context;

	for (size_t i = why->writers.len; i-- > 0;)
		if (why->writers.at[i].tid == tid) {
			close(why->writers.at[i].fd);
			why->writers.at[i] = why->writers.at[--why->writers.len];
		}
}

static int add_writers(struct why *why, struct perf_event_attr attr, pid_t tid)
{
	VEC_EACH(ring, why->rings.each) {
		const int fd = ring_add_writer(ring, attr, tid);

		if (fd >= 0)
			*VEC_PUSH(why->writers) =
				(struct writer){ fd, tid, attr.sample_period != 0 };
		else if (fd != -ENODEV) /* offline */
			return fd;
	}
	return 0;
}

/* Mappings are followed all the time, and faults only while the gate is open. */
static int open_thread(void *context, pid_t tid)
{
	struct why *why = context;
	struct perf_event_attr faults = why->attr, mappings = why->attr;
	int code;

	spaces_subscribe(&mappings);
	mappings.mmap_data = !why->engine;
	faults.config = PERF_COUNT_SW_PAGE_FAULTS;
	faults.sample_period = 1;
	faults.sample_type = PERF_SAMPLE_IP | SPACES_SAMPLE | PERF_SAMPLE_ADDR;
	faults.enable_on_exec &= why->open;
	faults.disabled |= !why->open;
	code = add_writers(why, mappings, tid);
	if (!code && !why->engine)
		code = add_writers(why, faults, tid);
	if (code)
		close_thread(why, tid);
	return code;
}

static int follow_mappings(struct why *why, const struct target *target, struct error *error)
{
	id_set cpus = cpu_present();
	const struct attach_client client = {
		.context = why, .open = open_thread, .close = close_thread, .files = 2 * cpus.len
	};
	int code = rings_open(&why->rings, &cpus, RING_FULL_PAGES, error);
	bool settled;

	VEC_FREE(cpus);
	why->attr = perf_dummy();
	why->attr.inherit = !why->engine && target->inherit;
	why->attr.disabled = why->attr.enable_on_exec = !why->engine && target->scope == SCOPE_HELD;
	if (code)
		return code;
	if (why->engine || target->scope == SCOPE_HELD)
		code = open_thread(why, why->engine ? -1 : target->ids.at[0]);
	else if ((code = attach(target, &client, &settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot follow what the target maps: %s",
				 strerror(-code));
	for (size_t i = 0;
	     target->scope != SCOPE_CPUS && target->scope != SCOPE_HELD && i < target->ids.len; i++)
		spaces_load(&why->sleuth.spaces, target->ids.at[i]);
	return 0;
}

/* Returns whether there are faults to sample, and says what is left out. */
static bool describe_limits(const struct engine *engine, const struct target *target, char *note,
			    size_t size)
{
	const struct perf_event_attr attr = perf_dummy();
	int fd = engine || target->only_own || target->scope == SCOPE_CPUS || target->best_effort
			 ? -1
			 : perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	const bool samples = fd >= 0;
	struct error why = { "it cannot serve this run", "" };

	file_close(&fd);
	if (!engine && !engine_check(&why))
		error_describe(&why, "it cannot serve this run");
	if (!engine)
		text_format(
			note, size,
			"%s. BPF would add what each switch waited for, %s, migrations, and stacks, but %s",
			samples ? "Faults are those in user mode, told by their mapping"
				: "Only the kind of switch can be known",
			samples ? "first touch against copy-on-write" : "faults", why.cause);
	return samples;
}

int why_start(struct why **started, struct engine *engine, const struct target *target, bool open,
	      const struct stream *stream, struct error *error)
{
	struct record_why record = { { .type = RECORD_WHY, .time_ns = stream_now(stream) }, "" };
	const bool samples = describe_limits(engine, target, record.note, sizeof(record.note));
	struct why *why = alloc_array(1, sizeof(*why));
	int code = 0;

	why->engine = engine;
	why->open = open;
	why->sleuth.stream = stream;
	if (engine || samples)
		code = follow_mappings(why, target, error);
	if (!code && engine && (code = engine_start_why(engine, error)) >= 0)
		poller_watch(&why->poller, code);
	poller_watch_rings(&why->poller, &why->rings);
	if (code >= 0) {
		stream_put(stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
		code = poller_start(&why->poller, run, why)
			       ? 0
			       : error_from_errno(error, "cannot gather causes");
	}
	if (code)
		why_free(why);
	else
		*started = why;
	return code;
}

void why_set_open(struct why *why, bool open)
{
	if (!why || why->open == open)
		return;
	why->open = open;
	VEC_EACH(writer, why->writers)
		if (writer->samples)
			ioctl(writer->fd, open ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void why_finish(struct why *why)
{
	if (why)
		poller_finish(&why->poller);
}

void why_free(struct why *why)
{
	if (!why)
		return;
	why_finish(why);
	VEC_EACH(writer, why->writers)
		close(writer->fd);
	rings_close(&why->rings);
	sleuth_free(&why->sleuth);
	VEC_FREE(why->writers);
	VEC_FREE(why->samples);
	free(why);
}
