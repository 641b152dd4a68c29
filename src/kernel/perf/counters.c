#include "kernel/perf/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/file.h"

#define WITH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The kernel refuses a group whose reading would be larger than this. */
enum {
	GROUP_READING_WORDS = 16 * 1024 / sizeof(uint64_t)
};

static struct group *group_of(struct counters *counters, const struct event *event)
{
	VEC_EACH(group, counters->groups)
		if (counters->events->at[group->members.at[0]].group == event->group)
			return group;
	return VEC_PUSH(counters->groups);
}

void counters_init(struct counters *counters, event_list *events, const struct target *target)
{
	*counters = (struct counters){
		.events = events,
		.inherit = target->inherit && target->ids_kind != IDS_CPUS,
		.only_threads = target_leaves_children(target),
		.on_exec = target->ids_kind == IDS_HELD,
	};
	for (size_t i = 0; i < events->len; i++)
		if (event_needs_counter(&events->at[i])) {
			struct group *group = group_of(counters, &events->at[i]);

			*VEC_PUSH(group->members) = i;
		}
}

/*
 * While a child is half forked or half gone, reading an inherited group fails with ECHILD. So that
 * every event can then be read alone, a member that counts nothing does the group's reading.
 */
static bool has_own_reader(const struct counters *counters, const struct group *group)
{
	return counters->inherit && group->members.len > 1;
}

size_t counters_place_files(const struct counters *counters)
{
	size_t files = 0;

	VEC_EACH(group, counters->groups)
		files += group->members.len + has_own_reader(counters, group);
	return files;
}

static int open_group(struct counters *counters, struct counter_place *at, size_t index)
{
	const struct group *group = &counters->groups.at[index];
	const bool own_reader = has_own_reader(counters, group);
	struct perf_event_attr attr;
	int leader = -1;

	VEC_EACH(member, group->members)
		if (!event_serves(&counters->events->at[*member], at->place.cpu))
			return 0;
	VEC_EACH(member, group->members) {
		const struct event *event = &counters->events->at[*member];
		int fd;

		attr = event->attr;
		attr.inherit = counters->inherit;
		compat_set_inherit_thread(&attr, counters->inherit && counters->only_threads);
		attr.read_format = WITH_TIMES;
		if (leader >= 0) {
			attr.pinned = attr.exclusive = 0;
		} else {
			attr.disabled = 1;
			attr.enable_on_exec = counters->on_exec;
			attr.read_format |=
				!own_reader && group->members.len > 1 ? PERF_FORMAT_GROUP : 0;
		}
		fd = perf_open_event(event, &attr, at->place, leader);
		if (fd < 0)
			return fd;
		at->counters[*member].fd = fd;
		at->counters[*member].level = event->info.level;
		leader = leader < 0 ? fd : leader;
	}
	at->readers[index] = leader;
	if (own_reader) {
		attr = perf_dummy();
		attr.inherit = 1;
		compat_set_inherit_thread(&attr, counters->only_threads);
		attr.read_format = WITH_TIMES | PERF_FORMAT_GROUP;
		at->readers[index] = perf_open(&attr, at->place, leader);
		if (at->readers[index] < 0)
			return at->readers[index];
	}
	/* Enabled only now: a member that joins a running group may wait for the next switch. */
	return counters->on_exec || ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0 ? 0 : -errno;
}

static void close_place(const struct counters *counters, struct counter_place *at)
{
	for (size_t i = 0; i < counters->groups.len; i++)
		if (has_own_reader(counters, &counters->groups.at[i]))
			file_close(&at->readers[i]);
	for (size_t i = counters->events->len; i-- > 0;)
		file_close(&at->counters[i].fd);
	free(at->counters);
	free(at->readers);
}

int counters_open(struct counters *counters, struct perf_place place)
{
	struct counter_place at = {
		.place = place,
		.counters = alloc_array(counters->events->len, sizeof(*at.counters)),
		.readers = alloc_array(counters->groups.len, sizeof(*at.readers)),
	};
	int code = 0;

	for (size_t i = 0; i < counters->events->len; i++)
		at.counters[i].fd = -1;
	for (size_t i = 0; i < counters->groups.len; i++)
		at.readers[i] = -1;
	for (size_t i = 0; i < counters->groups.len && !code; i++)
		code = open_group(counters, &at, i);
	if (code)
		close_place(counters, &at);
	else
		*VEC_PUSH(counters->places) = at;
	return code;
}

void counters_close_thread(struct counters *counters, pid_t tid)
{
	for (size_t i = counters->places.len; i-- > 0;)
		if (counters->places.at[i].place.tid == tid) {
			close_place(counters, &counters->places.at[i]);
			counters->places.at[i] = counters->places.at[--counters->places.len];
		}
}

static void keep(struct counter *counter, struct count count)
{
	counter->last.value = counter->level ? count.value : MAX(counter->last.value, count.value);
	counter->last.enabled_ns = count.enabled_ns;
	counter->last.running_ns = count.running_ns;
}

/* False when the kernel has put the counter in its error state, which reads as end of file. */
static bool read_alone(struct counter *counter)
{
	struct count count;
	const ssize_t size = read(counter->fd, &count, sizeof(count));

	if (size == sizeof(count))
		keep(counter, count);
	return size != 0;
}

static bool read_group(const struct group *group, struct counter_place *at, int reader)
{
	enum {
		NUMBER,
		ENABLED,
		RUNNING,
		VALUES
	};
	uint64_t words[GROUP_READING_WORDS];
	const ssize_t size = group->members.len > 1 ? read(reader, words, sizeof(words)) : -1;
	bool sound = size != 0;

	for (size_t i = 0; i < group->members.len && sound; i++) {
		struct counter *counter = &at->counters[group->members.at[i]];

		/* A CPU that goes offline breaks its groups up. */
		if (size < 0 || (i && i >= words[NUMBER]))
			sound = read_alone(counter);
		else
			keep(counter,
			     (struct count){ words[VALUES + i], words[ENABLED], words[RUNNING] });
	}
	return sound;
}

/*
 * Software events count whenever their task runs. The kernel's two times for them can still come
 * apart by some microseconds, which would pass for multiplexing, and have an exact count scaled.
 */
static void keep_software_unscaled(const struct counters *counters, const struct group *group,
				   struct counter_place *at)
{
	VEC_EACH(member, group->members)
		if (!event_is_software(&counters->events->at[*member]))
			return;
	VEC_EACH(member, group->members)
		at->counters[*member].last.enabled_ns = at->counters[*member].last.running_ns;
}

static void read_place(struct counters *counters, struct counter_place *at)
{
	uint64_t enabled_ns = 0;

	for (size_t i = 0; i < counters->groups.len; i++) {
		const struct group *group = &counters->groups.at[i];
		const bool sound = at->readers[i] < 0 || read_group(group, at, at->readers[i]);

		if (at->place.cpu < 0)
			keep_software_unscaled(counters, group, at);
		enabled_ns += at->counters[group->members.at[0]].last.enabled_ns;
		for (size_t member = 0; !sound && member < group->members.len; member++)
			counters_mark_crowded_out(&counters->events->at[group->members.at[member]]);
	}
	at->stalled = enabled_ns && enabled_ns == at->enabled_ns;
	at->enabled_ns = enabled_ns;
}

void counters_read(struct counters *counters, struct count *counts, size_t slots)
{
	VEC_EACH(at, counters->places) {
		read_place(counters, at);
		for (size_t i = 0; i < counters->events->len; i++) {
			count_add(&counts[i * slots + at->slot], at->counters[i].earlier);
			count_add(&counts[i * slots + at->slot], at->counters[i].last);
		}
	}
}

bool counters_have_run(struct counters *counters, pid_t tid)
{
	VEC_EACH(at, counters->places)
		if (at->place.tid == tid) {
			read_place(counters, at);
			if (at->enabled_ns)
				return true;
		}
	return false;
}

int counters_reopen(struct counters *counters, int cpu, size_t slot)
{
	const int code = counters_open(counters, (struct perf_place){ -1, cpu });
	struct counter_place *fresh;

	if (code)
		return code;
	fresh = &counters->places.at[counters->places.len - 1];
	fresh->slot = slot;
	for (struct counter_place *old = counters->places.at; old < fresh; old++) {
		if (old->place.cpu != cpu)
			continue;
		read_place(counters, old);
		for (size_t i = 0; i < counters->events->len; i++) {
			fresh->counters[i].earlier = old->counters[i].earlier;
			count_add(&fresh->counters[i].earlier, old->counters[i].last);
			if (old->counters[i].level)
				fresh->counters[i].earlier.value = 0;
		}
		close_place(counters, old);
		*old = *fresh;
		counters->places.len--;
		break;
	}
	return 0;
}

void counters_stop(const struct counters *counters, size_t event)
{
	VEC_EACH(group, counters->groups)
		if (group->members.len > 1 && group->members.at[0] == event)
			return;
	VEC_EACH(at, counters->places)
		if (at->counters[event].fd >= 0)
			ioctl(at->counters[event].fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* One counter of each tracepoint is enough to put off its slow last close. */
static void hand_off_tracepoints(struct counters *counters)
{
	VEC(int) fds = { 0 };

	const bool slow = counters->places.len && !counters->held_elsewhere;

	for (size_t i = 0; slow && i < counters->events->len; i++) {
		int *fd = &counters->places.at[0].counters[i].fd;

		if (*fd >= 0 && counters->events->at[i].attr.type == PERF_TYPE_TRACEPOINT) {
			ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
			*VEC_PUSH(fds) = *fd;
			*fd = -1;
		}
	}
	VEC_EACH(at, counters->places)
		close_place(counters, at);
	perf_close_in_background(fds.at, fds.len);
	VEC_FREE(fds);
}

void counters_free(struct counters *counters)
{
	if (counters->events)
		hand_off_tracepoints(counters);
	VEC_FREE(counters->places);
	VEC_EACH(group, counters->groups)
		VEC_FREE(group->members);
	VEC_FREE(counters->groups);
}

void counters_mark_crowded_out(struct event *event)
{
	event_mark(event, STATUS_UNSCHEDULED, "it is pinned, and the PMU had no counter to spare");
}
