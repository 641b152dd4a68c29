#include "capture/sample/profile_events.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/host/thread_scan.h"
#include "kernel/perf/attach.h"
#include "kernel/symbol/address_space.h"

enum {
	/* A fixed period may sample a million hits a second. */
	FLOOD_PAGES = 1024,
	ALL_PAGES_MAX = 8192,
};

static struct perf_event_attr for_target(const struct profile_events *opened,
					 struct perf_event_attr attr, bool on)
{
	const bool held = opened->target->ids_kind == IDS_HELD;

	attr.inherit = opened->target->inherit && opened->target->ids_kind != IDS_CPUS;
	attr.disabled = held || !on;
	attr.enable_on_exec = held && on;
	return attr;
}

/* Even threads that are not sampled may map code for those that are. */
static int add_mappings(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	const struct event dummy = { .attr = perf_dummy() };
	struct perf_event_attr attr = for_target(opened, dummy.attr, true);

	address_spaces_subscribe(&attr);
	attr.inherit = tid >= 0;
	return ring_set_add(&opened->ring_set, &dummy, attr, ring, tid);
}

static int add_samplers(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	int code = 0;

	VEC_EACH(event, *opened->events) {
		if (code < 0 || !event_serves(event, ring->cpu))
			continue;
		code = ring_set_add(&opened->ring_set, event,
				    for_target(opened, event->attr, opened->on), ring, tid);
		if (code >= 0 && opened->engine)
			code = engine_tag_samples(opened->engine, &event->attr, code);
	}
	return code;
}

/* A CPU that is not sampled still tells of mappings, since a process may move from there. */
static int open_place(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	int code = opened->target->ids_kind == IDS_THREADS ? 0 : add_mappings(opened, ring, tid);

	if (code >= 0 && (tid >= 0 || ids_contain(&opened->target->ids, ring->cpu)))
		code = add_samplers(opened, ring, tid);
	return code >= 0 || code == -ENODEV ? 0 : code; /* offline */
}

static void close_thread(void *context, pid_t tid)
{
	struct profile_events *opened = context;

	ring_set_remove(&opened->ring_set, (struct perf_place){ tid, -1 });
}

static int open_thread(void *context, pid_t tid)
{
	struct profile_events *opened = context;
	int code = 0;

	VEC_EACH(ring, opened->ring_set.rings.each)
		code = code ? code : open_place(opened, ring, tid);
	if (code)
		close_thread(opened, tid);
	return code;
}

/* A thread that slips through costs names at worst, so this needs none of attach()'s care. */
static void follow_hosts(struct profile_events *opened)
{
	id_set tids = { 0 };

	thread_scan_processes_of(&opened->target->ids, &opened->hosts);
	VEC_EACH(pid, opened->hosts)
		procfs_threads(*pid, &tids);
	VEC_EACH(tid, tids)
		VEC_EACH(ring, opened->ring_set.rings.each)
			add_mappings(opened, ring, *tid);
	VEC_FREE(tids);
}

static int open_tags(struct profile_events *opened, const struct ring *ring)
{
	const struct event output = { .attr = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_BPF_OUTPUT,
						.sample_period = 1,
						.sample_type =
							RING_SET_SAMPLE | PERF_SAMPLE_RAW } };
	const int fd = opened->engine
			       ? ring_set_add(&opened->ring_set, &output, output.attr, ring, -1)
			       : -ENODEV;

	if (fd < 0)
		return fd == -ENODEV ? 0 : fd;
	return engine_send_tags(opened->engine, ring->cpu, fd);
}

static int open_rings(struct profile_events *opened, struct error *error)
{
	id_set cpus = cpu_present();
	size_t pages = opened->events->at[0].attr.freq ? RING_FULL_PAGES : FLOOD_PAGES;
	int code;

	while (pages > RING_FULL_PAGES && pages * cpus.len > ALL_PAGES_MAX)
		pages /= 2;
	code = ring_set_open(&opened->ring_set, &cpus, pages, error);
	VEC_FREE(cpus);
	return code;
}

int profile_events_open(struct profile_events *opened, bool *settled, struct error *error)
{
	const struct target *target = opened->target;
	struct attach_client client = { opened, open_thread, close_thread, NULL, 0 };
	int code = open_rings(opened, error);

	*settled = true;
	if (code)
		return code;
	client.files = 2 * opened->ring_set.rings.each.len;
	VEC_EACH(ring, opened->ring_set.rings.each)
		code = code ? code : open_tags(opened, ring);
	if (!code && (target->ids_kind == IDS_CPUS || target->ids_kind == IDS_HELD))
		code = open_thread(opened, target->ids_kind == IDS_CPUS ? -1 : target->ids.at[0]);
	else if (!code && (code = attach(target, &client, settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot sample %s: %s",
				 opened->events->at[0].info.name, strerror(-code));
	if (target->ids_kind == IDS_THREADS)
		follow_hosts(opened);
	return 0;
}

/* The counters hold the same tracepoint, so this is not its slow last close. */
void profile_events_close(struct profile_events *opened)
{
	ring_set_close(&opened->ring_set, false);
	VEC_FREE(opened->hosts);
}

void profile_events_switch(struct profile_events *opened, bool on)
{
	if (opened->on == on)
		return;
	opened->on = on;
	VEC_EACH(writer, opened->ring_set.writers)
		if (writer->samples)
			ioctl(writer->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Events that are bound to a CPU alone stay dead after it has been offline. */
void profile_events_welcome_cpu(struct profile_events *opened, int cpu)
{
	VEC_EACH(ring, opened->ring_set.rings.each) {
		if (ring->cpu != cpu)
			continue;
		ring_set_remove(&opened->ring_set, (struct perf_place){ -1, cpu });
		open_tags(opened, ring);
		if (opened->target->ids_kind == IDS_CPUS)
			open_place(opened, ring, -1);
	}
}
