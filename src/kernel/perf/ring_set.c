#include "kernel/perf/ring_set.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* The kernel tells of lost records only with the next one that fits, so they are also asked for. */
struct tap_lane {
	uint64_t tail, last_ns;
	uint64_t lost_told, lost_known;
	bool crowded, behind;
};

/* Linux has had PERF_FORMAT_LOST since 6.0. */
static bool can_count_lost(void)
{
	struct perf_event_attr attr = perf_dummy();
	int fd;

	attr.read_format = PERF_FORMAT_LOST;
	fd = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	return fd >= 0 && close(fd) == 0;
}

int tap_open(struct tap *tap, const id_set *cpus, size_t pages, struct error *error)
{
	const int code = rings_open(&tap->rings, cpus, pages, error);

	tap->counts_lost = can_count_lost();
	VEC_RESIZE(tap->lanes, tap->rings.each.len);
	return code;
}

void tap_close(struct tap *tap, bool in_background)
{
	VEC(int) fds = { 0 };

	VEC_EACH(writer, tap->writers) {
		if (in_background)
			*VEC_PUSH(fds) = writer->fd;
		else
			close(writer->fd);
	}
	rings_close(&tap->rings);
	perf_close_in_background(fds.at, fds.len);
	VEC_FREE(fds);
	VEC_FREE(tap->writers);
	VEC_FREE(tap->lanes);
	VEC_FREE(tap->entries);
	VEC_FREE(tap->words);
}

int tap_add(struct tap *tap, const struct event *event, struct perf_event_attr attr,
	    const struct ring *ring, pid_t tid)
{
	const struct perf_place place = { tid, ring->cpu };
	int fd;

	attr.read_format = tap->counts_lost ? PERF_FORMAT_LOST : 0;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	fd = perf_open_event(event, &attr, place, -1);
	if (fd < 0)
		return fd;
	*VEC_PUSH(tap->writers) = (struct tap_writer){ fd, place, attr.sample_period != 0 };
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -errno : fd;
}

void tap_remove(struct tap *tap, struct perf_place place)
{
	for (size_t i = tap->writers.len; i-- > 0;) {
		struct tap_writer *writer = &tap->writers.at[i];

		if (writer->place.tid == place.tid &&
		    (place.cpu < 0 || writer->place.cpu == place.cpu)) {
			close(writer->fd);
			*writer = tap->writers.at[--tap->writers.len];
		}
	}
}

/* The spare word ends a string that fills the last field of all. */
static void add_entry(struct tap *tap, struct tap_entry entry,
		      const struct perf_event_header *record)
{
	entry.at = tap->words.len;
	*VEC_PUSH(tap->entries) = entry;
	VEC_RESIZE(tap->words, entry.at + record->size / sizeof(uint64_t) + 1);
	memcpy(tap->words.at + entry.at, record, record->size);
}

static void note_lost(struct tap *tap, size_t ring, uint64_t total)
{
	const struct perf_event_header gap = { PERF_RECORD_LOST, 0, sizeof(gap) };
	struct tap_lane *lane = &tap->lanes.at[ring];

	if (total > lane->lost_known)
		add_entry(tap,
			  (struct tap_entry){ lane->last_ns, total - lane->lost_known, 0, ring },
			  &gap);
	lane->lost_known = MAX(lane->lost_known, total);
}

static uint64_t time_of(const struct perf_event_header *record)
{
	const uint64_t *words = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct tap_sample *)words)->time_ns;
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		return words[1];
	return record->type == PERF_RECORD_LOST ? 0 : words[record->size / sizeof(*words) - 1];
}

static bool take(void *context, const struct ring *from, const struct perf_event_header *record)
{
	struct tap *tap = context;
	const size_t ring = (size_t)(from - tap->rings.each.at);
	struct tap_lane *lane = &tap->lanes.at[ring];
	const uint64_t time_ns = time_of(record);

	lane->behind = time_ns > tap->until_ns;
	if (lane->behind)
		return false;
	lane->last_ns = MAX(lane->last_ns, time_ns);
	if (record->type == PERF_RECORD_LOST) {
		lane->lost_told += ((const uint64_t *)(const void *)record)[2];
		note_lost(tap, ring, lane->lost_told);
	} else {
		add_entry(tap, (struct tap_entry){ .time_ns = lane->last_ns, .ring = ring },
			  record);
	}
	return true;
}

/* Reading interrupts the target's CPU, so that is done only if the ring may have been full. */
static void ask_for_lost(struct tap *tap, size_t index)
{
	const struct ring *ring = &tap->rings.each.at[index];
	struct tap_lane *lane = &tap->lanes.at[index];
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_RELAXED);
	uint64_t total = 0, reading[2];

	lane->crowded |= head - lane->tail > tap->rings.data_size / 2;
	lane->tail = ring->header->data_tail;
	if (!lane->crowded || lane->behind || !tap->counts_lost)
		return;
	lane->crowded = false;
	VEC_EACH(writer, tap->writers)
		if (writer->place.cpu == ring->cpu &&
		    read(writer->fd, reading, sizeof(reading)) == sizeof(reading))
			total += reading[1];
	note_lost(tap, index, total);
}

void tap_gather(struct tap *tap, uint64_t until_ns)
{
	tap->until_ns = until_ns;
	rings_drain(&tap->rings, take, tap);
	for (size_t ring = 0; ring < tap->rings.each.len; ring++)
		ask_for_lost(tap, ring);
}

static int compare_entries(const void *a, const void *b)
{
	const struct tap_entry *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (left->at > right->at) - (left->at < right->at);
}

void tap_sort(struct tap *tap)
{
	VEC_SORT(tap->entries, compare_entries);
}

void tap_forget(struct tap *tap, size_t count)
{
	struct tap old = *tap;

	if (count == tap->entries.len)
		tap->entries.len = tap->words.len = 0;
	if (!count || !tap->entries.len)
		return;
	memset(&tap->entries, 0, sizeof(tap->entries));
	memset(&tap->words, 0, sizeof(tap->words));
	for (size_t i = count; i < old.entries.len; i++)
		add_entry(tap, old.entries.at[i], tap_record(&old, &old.entries.at[i]));
	VEC_FREE(old.entries);
	VEC_FREE(old.words);
}
