#include "capture/sample/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/attach.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/thread_names.h"

/* With PERIOD, an event that counts nanoseconds gives one sample a hit, not one a nanosecond. */
#define SAMPLE_TYPE (RING_SET_SAMPLE | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

/* A tracepoint's goes on with a 32-bit size and the raw record. */
struct sample {
	struct ring_set_sample head;
	uint64_t address, period;
};

struct sampler {
	const event_list *events;
	const struct sampler_client *client;
	bool inherit;
	struct ring_set ring_set;
	uint64_t since_ns;
	struct thread_names thread_names;
};

static int add_writer(struct sampler *sampler, const struct event *event, const struct ring *ring,
		      pid_t tid)
{
	struct perf_event_attr attr = event->attr;
	int fd;

	attr.sample_type = SAMPLE_TYPE | (attr.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0);
	attr.sample_period = 1;
	attr.freq = attr.disabled = attr.pinned = attr.exclusive = 0;
	attr.inherit = sampler->inherit && tid >= 0;
	attr.comm = event == sampler->events->at; /* names the tasks that are gone too soon */
	attr.sample_id_all = 1;
	fd = ring_set_add(&sampler->ring_set, event, attr, ring, tid);
	return MIN(fd, 0);
}

static void close_thread(void *context, pid_t tid)
{
	struct sampler *sampler = context;

	ring_set_remove(&sampler->ring_set, (struct perf_place){ tid, -1 });
}

static int open_thread(void *context, pid_t tid)
{
	struct sampler *sampler = context;
	int code = sampler->client->is_wanted(sampler->client->context) ? 0 : -ECANCELED;

	VEC_EACH(ring, sampler->ring_set.rings.each)
		VEC_EACH(event, *sampler->events)
			code = code ? code : add_writer(sampler, event, ring, tid);
	if (code)
		close_thread(sampler, tid);
	else
		thread_names_find(&sampler->thread_names, tid);
	return code;
}

static int open_writers(struct sampler *sampler, const struct target *target, bool *settled,
			struct error *error)
{
	const size_t cpus = sampler->ring_set.rings.each.len;
	const struct attach_client client = { sampler, open_thread, close_thread, NULL,
					      cpus * sampler->events->len };
	struct access access;
	int code;

	*settled = true;
	if (target->ids_kind != IDS_CPUS)
		return attach(target, &client, settled, error);
	code = open_thread(sampler, -1);
	if (code == -EMFILE)
		return access_explain_files(client.files, cpus, "CPU", error);
	if (code != -EPERM && code != -EACCES)
		return code ? error_set(error, -code, "cannot sample: %s", strerror(-code)) : 0;
	access = access_inspect();
	access_explain(&access, NEED_CPU_WIDE, error);
	return code;
}

int sampler_open(struct sampler **opened, const event_list *events, const struct target *target,
		 const struct sampler_client *client, bool *settled, struct error *error)
{
	struct sampler *sampler = alloc_array(1, sizeof(*sampler));
	id_set cpus = cpu_online();
	int code;

	sampler->events = events;
	sampler->client = client;
	sampler->inherit = target->inherit;
	for (size_t i = cpus.len; target->ids_kind == IDS_CPUS && i-- > 0;)
		if (!ids_contain(&target->ids, cpus.at[i]))
			ids_remove(&cpus, cpus.at[i]);
	code = ring_set_open(&sampler->ring_set, &cpus, RING_FULL_PAGES, error);
	VEC_FREE(cpus);
	if (code || (code = open_writers(sampler, target, settled, error))) {
		sampler_close(sampler, false);
		return code;
	}
	sampler->since_ns = clock_now();
	*opened = sampler;
	return 0;
}

uint64_t sampler_since(const struct sampler *sampler)
{
	return sampler->since_ns;
}

static void hand_over(struct sampler *sampler, const struct ring_set_entry *entry,
		      const struct sample *sample)
{
	const uint32_t *raw = (const void *)(sample + 1);
	struct hit hit = {
		.time_ns = entry->time_ns,
		.ip = sample->head.ip,
		.address = sample->address,
		.cpu = sampler->ring_set.rings.each.at[entry->ring].cpu,
		.tid = sample->head.tid,
		.in_kernel = (sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			     PERF_RECORD_MISC_KERNEL,
		.comm = thread_names_find(&sampler->thread_names, sample->head.tid),
	};

	if (sample->head.header.size > sizeof(*sample))
		hit.raw = (struct raw_record){ raw + 1, *raw };
	sampler->client->take(sampler->client->context, &hit);
}

void sampler_drain(struct sampler *sampler, uint64_t until_ns, size_t most)
{
	struct ring_set *ring_set = &sampler->ring_set;
	struct hit gap = { 0 };

	ring_set_gather(ring_set, until_ns);
	ring_set_sort(ring_set);
	for (size_t i = 0; i < ring_set->entries.len; i++) {
		const struct ring_set_entry *entry = &ring_set->entries.at[i];
		const struct perf_event_header *record = ring_set_record(ring_set, entry);
		const bool sample =
			record->type == PERF_RECORD_SAMPLE && entry->time_ns >= sampler->since_ns;
		const bool skipped = ring_set->entries.len - i > most;

		gap.time_ns = MAX(entry->time_ns, sampler->since_ns);
		gap.dropped += entry->dropped + (sample && skipped);
		if (gap.dropped && !skipped) {
			sampler->client->take(sampler->client->context, &gap);
			gap.dropped = 0;
		}
		if (!sample)
			thread_names_note(&sampler->thread_names, record);
		else if (!skipped)
			hand_over(sampler, entry, (const void *)record);
	}
	ring_set_forget(ring_set, ring_set->entries.len);
}

void sampler_close(struct sampler *sampler, bool in_background)
{
	ring_set_close(&sampler->ring_set, in_background);
	free(sampler);
}
