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

static struct perf_event_attr for_target(const struct intake *intake, struct perf_event_attr attr,
					 bool on)
{
	const bool held = intake->target->scope == SCOPE_HELD;

	attr.inherit = intake->target->inherit && intake->target->scope != SCOPE_CPUS;
	attr.disabled = held || !on;
	attr.enable_on_exec = held && on;
	return attr;
}

/* Even threads that are not sampled may map code for those that are. */
static int add_mappings(struct intake *intake, const struct ring *ring, pid_t tid)
{
	const struct event dummy = { .attr = perf_dummy() };
	struct perf_event_attr attr = for_target(intake, dummy.attr, true);

	spaces_subscribe(&attr);
	attr.inherit = tid >= 0;
	return tap_add(&intake->tap, &dummy, attr, ring, tid);
}

static int add_samplers(struct intake *intake, const struct ring *ring, pid_t tid)
{
	int code = 0;

	VEC_EACH(event, *intake->events) {
		if (code < 0 || !event_serves(event, ring->cpu))
			continue;
		code = tap_add(&intake->tap, event, for_target(intake, event->attr, intake->on),
			       ring, tid);
		if (code >= 0 && intake->engine)
			code = engine_tag_samples(intake->engine, &event->attr, code);
	}
	return code;
}

/* A CPU that is not sampled still tells of mappings, since a process may move from there. */
static int open_place(struct intake *intake, const struct ring *ring, pid_t tid)
{
	int code = intake->target->scope == SCOPE_THREADS ? 0 : add_mappings(intake, ring, tid);

	if (code >= 0 && (tid >= 0 || ids_contain(&intake->target->ids, ring->cpu)))
		code = add_samplers(intake, ring, tid);
	return code >= 0 || code == -ENODEV ? 0 : code; /* offline */
}

static void close_thread(void *context, pid_t tid)
{
	struct intake *intake = context;

	tap_remove(&intake->tap, (struct perf_place){ tid, -1 });
}

static int open_thread(void *context, pid_t tid)
{
	struct intake *intake = context;
	int code = 0;

	VEC_EACH(ring, intake->tap.rings.each)
		code = code ? code : open_place(intake, ring, tid);
	if (code)
		close_thread(intake, tid);
	return code;
}

/* A thread that slips through costs names at worst, so this needs none of attach()'s care. */
static void follow_hosts(struct intake *intake)
{
	id_set tids = { 0 };

	census_processes_of(&intake->target->ids, &intake->hosts);
	VEC_EACH(pid, intake->hosts)
		procfs_threads(*pid, &tids);
	VEC_EACH(tid, tids)
		VEC_EACH(ring, intake->tap.rings.each)
			add_mappings(intake, ring, *tid);
	VEC_FREE(tids);
}

static int open_tags(struct intake *intake, const struct ring *ring)
{
	const struct event output = { .attr = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_BPF_OUTPUT,
						.sample_period = 1,
						.sample_type = TAP_SAMPLE | PERF_SAMPLE_RAW } };
	const int fd =
		intake->engine ? tap_add(&intake->tap, &output, output.attr, ring, -1) : -ENODEV;

	if (fd < 0)
		return fd == -ENODEV ? 0 : fd;
	return engine_send_tags(intake->engine, ring->cpu, fd);
}

static int open_rings(struct intake *intake, struct error *error)
{
	id_set cpus = cpu_present();
	size_t pages = intake->events->at[0].attr.freq ? RING_FULL_PAGES : FLOOD_PAGES;
	int code;

	while (pages > RING_FULL_PAGES && pages * cpus.len > ALL_PAGES_MAX)
		pages /= 2;
	code = tap_open(&intake->tap, &cpus, pages, error);
	VEC_FREE(cpus);
	return code;
}

int intake_open(struct intake *intake, bool *settled, struct error *error)
{
	const struct target *target = intake->target;
	struct attach_client client = { intake, open_thread, close_thread, NULL, 0 };
	int code = open_rings(intake, error);

	*settled = true;
	if (code)
		return code;
	client.files = 2 * intake->tap.rings.each.len;
	VEC_EACH(ring, intake->tap.rings.each)
		code = code ? code : open_tags(intake, ring);
	if (!code && (target->scope == SCOPE_CPUS || target->scope == SCOPE_HELD))
		code = open_thread(intake, target->scope == SCOPE_CPUS ? -1 : target->ids.at[0]);
	else if (!code && (code = attach(target, &client, settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot sample %s: %s",
				 intake->events->at[0].info.name, strerror(-code));
	if (target->scope == SCOPE_THREADS)
		follow_hosts(intake);
	return 0;
}

/* The counters hold the same tracepoint, so this is not its slow last close. */
void intake_close(struct intake *intake)
{
	tap_close(&intake->tap, false);
	VEC_FREE(intake->hosts);
}

void intake_switch(struct intake *intake, bool on)
{
	if (intake->on == on)
		return;
	intake->on = on;
	VEC_EACH(writer, intake->tap.writers)
		if (writer->samples)
			ioctl(writer->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Events that are bound to a CPU alone stay dead after it has been offline. */
void intake_welcome_cpu(struct intake *intake, int cpu)
{
	VEC_EACH(ring, intake->tap.rings.each) {
		if (ring->cpu != cpu)
			continue;
		tap_remove(&intake->tap, (struct perf_place){ -1, cpu });
		open_tags(intake, ring);
		if (intake->target->scope == SCOPE_CPUS)
			open_place(intake, ring, -1);
	}
}
