#include "kernel/perf/ring_set.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/compat.h"

/* The kernel tells of lost records only with the next one that fits, so they are also asked for. */
struct ring_set_cpu {
	uint64_t tail, last_ns;
	uint64_t lost_told, lost_known;
	uint64_t lost_by_closed; /* writers that were removed */
	bool crowded, behind;
};

size_t ring_set_usual_bytes(size_t cpus)
{
	enum {
		LEAST_BYTES = RING_FULL_BYTES / 4,
		SET_BYTES = 8 << 20, /* the default of RLIMIT_MEMLOCK */
	};
	size_t bytes = RING_FULL_BYTES;

	while (bytes > LEAST_BYTES && bytes * cpus > SET_BYTES)
		bytes /= 2;
	return bytes;
}

int ring_set_open(struct ring_set *set, const id_set *cpus, size_t bytes, struct error *error)
{
	const int code = rings_open(&set->rings, cpus, bytes, error);

	pthread_mutex_init(&set->writers_lock, NULL);
	VEC_RESIZE(set->cpu_states, set->rings.each.len);
	return code;
}

void ring_set_close(struct ring_set *set, bool in_background)
{
	VEC(int) fds = { 0 };

	VEC_EACH(writer, set->writers) {
		if (in_background)
			*VEC_PUSH(fds) = writer->fd;
		else
			close(writer->fd);
	}
	rings_close(&set->rings);
	perf_close_in_background(fds.at, fds.len);
	VEC_FREE(fds);
	VEC_FREE(set->writers);
	VEC_FREE(set->cpu_states);
	ring_records_free(&set->records);
}

void ring_set_watch(const struct ring_set *set, struct worker *worker)
{
	VEC_EACH(ring, set->rings.each)
		worker_watch(worker, ring->fd);
}

static int open_writer(const struct event *event, struct perf_event_attr attr,
		       struct perf_place place, bool counts_lost)
{
	attr.read_format = counts_lost ? PERF_FORMAT_LOST : 0;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	return event ? perf_open_event(event, &attr, place, -1) : perf_open(&attr, place, -1);
}

int ring_set_add(struct ring_set *set, const struct event *event, struct perf_event_attr attr,
		 const struct ring *ring, pid_t tid)
{
	struct ring_set_writer writer = { .place = { tid, ring->cpu } };

	writer.fd = open_writer(event, attr, writer.place, !set->old_kernel);
	if (writer.fd == -EINVAL && !set->old_kernel && !set->writers.len) {
		writer.fd = open_writer(event, attr, writer.place, false);
		set->old_kernel = writer.fd >= 0;
	}
	if (writer.fd < 0)
		return writer.fd;
	if (attr.sample_type & PERF_SAMPLE_ID) {
		set->with_ids |= attr.sample_id_all;
		ioctl(writer.fd, PERF_EVENT_IOC_ID, &writer.id);
	}
	*VEC_PUSH(set->writers) = writer;
	return ioctl(writer.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -errno : writer.fd;
}

int ring_set_add_gated(struct ring_set *set, const struct event *event, struct perf_event_attr attr,
		       const struct ring *ring, pid_t tid)
{
	int fd;

	attr.disabled |= set->off;
	attr.enable_on_exec &= !set->off;
	fd = ring_set_add(set, event, attr, ring, tid);
	if (fd >= 0)
		set->writers.at[set->writers.len - 1].gated = true;
	return fd;
}

static uint64_t lost_by(const struct ring_set *set, const struct ring_set_writer *writer)
{
	uint64_t reading[2];

	return !set->old_kernel && read(writer->fd, reading, sizeof(reading)) == sizeof(reading)
		       ? reading[1]
		       : 0;
}

static void close_writer(struct ring_set *set, const struct ring_set_writer *writer)
{
	for (size_t i = 0; i < set->rings.each.len; i++)
		if (set->rings.each.at[i].cpu == writer->place.cpu)
			set->cpu_states.at[i].lost_by_closed += lost_by(set, writer);
	close(writer->fd);
}

/* A `cpu` of -1 stands for all. */
static void remove_writers(struct ring_set *set, pid_t tid, int cpu)
{
	size_t kept = 0;

	VEC_EACH(writer, set->writers)
		if (writer->place.tid == tid && (cpu < 0 || writer->place.cpu == cpu))
			close_writer(set, writer);
		else
			set->writers.at[kept++] = *writer;
	set->writers.len = kept;
}

int ring_set_add_task(struct ring_set *set, pid_t tid)
{
	set->cpu_wide |= tid < 0;
	VEC_EACH(ring, set->rings.each) {
		const int code = set->opener(set->context, ring, tid);

		if (code < 0 && code != -ENODEV) {
			ring_set_remove_task(set, tid);
			return code;
		}
	}
	return 0;
}

void ring_set_remove_task(struct ring_set *set, pid_t tid)
{
	remove_writers(set, tid, -1);
}

int ring_set_add_cpu(struct ring_set *set, int cpu)
{
	int code = 0;

	VEC_EACH(ring, set->rings.each) {
		if (!set->cpu_wide || ring->cpu != cpu)
			continue;
		pthread_mutex_lock(&set->writers_lock);
		remove_writers(set, -1, cpu);
		code = set->opener(set->context, ring, -1);
		pthread_mutex_unlock(&set->writers_lock);
	}
	/* It may have gone offline again. */
	return code < 0 && code != -ENODEV ? code : 0;
}

void ring_set_switch(struct ring_set *set, bool on)
{
	if (set->off != on)
		return;
	set->off = !on;
	VEC_EACH(writer, set->writers)
		if (writer->gated)
			ioctl(writer->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static int compare_ids(const void *id, const void *writer)
{
	const uint64_t left = *(const uint64_t *)id,
		       right = ((const struct ring_set_writer *)writer)->id;

	return (left > right) - (left < right);
}

const struct ring_set_writer *ring_set_writer_of(const struct ring_set *set,
						 const struct perf_event_header *record)
{
	const void *id = (const char *)record + record->size - sizeof(uint64_t);

	return set->writers.len ? bsearch(id, set->writers.at, set->writers.len,
					  sizeof(*set->writers.at), compare_ids)
				: NULL;
}

static void note_lost(struct ring_set *set, size_t ring, uint64_t total)
{
	const struct perf_event_header gap = { PERF_RECORD_LOST, 0, sizeof(gap) };
	struct ring_set_cpu *state = &set->cpu_states.at[ring];

	if (total <= state->lost_known)
		return;
	ring_records_add(&set->records,
			 (struct ring_entry){ state->last_ns, total - state->lost_known, 0, ring },
			 &gap);
	set->lost += total - state->lost_known;
	state->lost_known = total;
}

static uint64_t time_of(const struct ring_set *set, const struct perf_event_header *record)
{
	const uint64_t *words = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct ring_set_sample *)words)->time_ns;
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		return words[1];
	if (record->type == PERF_RECORD_LOST)
		return 0;
	return words[record->size / sizeof(*words) - 1 - set->with_ids];
}

static bool take(void *context, const struct ring *from, const struct perf_event_header *record)
{
	struct ring_set *set = context;
	const size_t ring = (size_t)(from - set->rings.each.at);
	struct ring_set_cpu *state = &set->cpu_states.at[ring];
	const uint64_t time_ns = time_of(set, record);

	state->behind = time_ns > set->until_ns;
	if (state->behind)
		return false;
	state->last_ns = MAX(state->last_ns, time_ns);
	if (record->type == PERF_RECORD_LOST) {
		state->lost_told += ((const uint64_t *)(const void *)record)[2];
		note_lost(set, ring, state->lost_told);
	} else {
		ring_records_add(&set->records,
				 (struct ring_entry){ .time_ns = state->last_ns, .ring = ring },
				 record);
	}
	return true;
}

/* Reading interrupts the target's CPU, so that is done only if the ring may have been full. */
static void ask_for_lost(struct ring_set *set, size_t index)
{
	const struct ring *ring = &set->rings.each.at[index];
	struct ring_set_cpu *state = &set->cpu_states.at[index];
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_RELAXED);
	uint64_t total;

	state->crowded |= head - state->tail > set->rings.data_size / 2;
	state->tail = ring->header->data_tail;
	if (!state->crowded || state->behind)
		return;
	state->crowded = false;
	pthread_mutex_lock(&set->writers_lock);
	total = state->lost_by_closed;
	VEC_EACH(writer, set->writers)
		if (writer->place.cpu == ring->cpu)
			total += lost_by(set, writer);
	pthread_mutex_unlock(&set->writers_lock);
	note_lost(set, index, total);
}

void ring_set_gather(struct ring_set *set, uint64_t until_ns)
{
	set->until_ns = until_ns;
	rings_drain(&set->rings, take, set);
	for (size_t ring = 0; ring < set->rings.each.len; ring++)
		ask_for_lost(set, ring);
}
