#include "capture/count/switch_records.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/perf.h"

enum {
	MIGRATIONS = FIGURES - 1
};

/* What ends every record. */
struct trailer {
	uint32_t pid, tid;
	uint64_t time_ns, id;
};

struct sighting {
	struct trailer of;
	struct perf_event_header header;
};

struct whereabouts {
	UT_hash_handle hh;
	pid_t tid;
	int cpu;
};

int switch_records_open(struct switch_records *switches, const struct target *target,
			struct error *error)
{
	id_set cpus = cpu_present();
	const int code = rings_open(&switches->rings, &cpus, RING_FULL_PAGES, error);

	switches->inherit = target->inherit;
	switches->on_exec = target->ids_kind == IDS_HELD;
	VEC_FREE(cpus);
	return code;
}

void switch_records_close(struct switch_records *switches)
{
	HASH_RELEASE(switches->tasks, free);
	VEC_EACH(writer, switches->writers)
		close(writer->fd);
	VEC_FREE(switches->writers);
	VEC_FREE(switches->pending);
	rings_close(&switches->rings);
}

/* Returns whether the task was last seen on another CPU. */
static bool place_task(struct switch_records *switches, pid_t tid, int cpu)
{
	struct whereabouts *task;
	bool moved;

	HASH_FIND_INT(switches->tasks, &tid, task);
	moved = task && task->cpu != cpu;
	if (!task) {
		task = alloc_array(1, sizeof(*task));
		task->tid = tid;
		HASH_ADD_INT(switches->tasks, tid, task);
	}
	task->cpu = cpu;
	return moved;
}

static void forget_task(struct switch_records *switches, pid_t tid)
{
	struct whereabouts *task;

	HASH_FIND_INT(switches->tasks, &tid, task);
	if (!task)
		return;
	HASH_DEL(switches->tasks, task);
	free(task);
}

int switch_records_add_thread(struct switch_records *switches, pid_t tid)
{
	struct perf_event_attr attr = perf_dummy();
	struct proc_stat stat;

	attr.context_switch = attr.task = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
	attr.inherit = switches->inherit;
	attr.disabled = attr.enable_on_exec = switches->on_exec;
	attr.read_format = PERF_FORMAT_LOST;
	VEC_EACH(ring, switches->rings.each) {
		struct switch_writer writer = { ring_add_writer(ring, attr, tid), .tid = tid,
						.cpu = ring->cpu };

		if (writer.fd == -EINVAL) { /* before Linux 6.0 */
			attr.read_format = 0;
			writer.fd = ring_add_writer(ring, attr, tid);
		}
		if (writer.fd < 0)
			return writer.fd;
		ioctl(writer.fd, PERF_EVENT_IOC_ID, &writer.id);
		*VEC_PUSH(switches->writers) = writer;
	}
	if (switches->rings.each.len && !switches->on_exec && !procfs_stat(tid, tid, &stat))
		place_task(switches, tid, stat.cpu);
	return 0;
}

void switch_records_remove_thread(struct switch_records *switches, pid_t tid)
{
	size_t kept = 0;

	VEC_EACH(writer, switches->writers)
		if (writer->tid == tid)
			close(writer->fd);
		else
			switches->writers.at[kept++] = *writer;
	switches->writers.len = kept;
}

/* Later records stay, since their forerunners may be in a ring that has been drained already. */
static bool collect(void *context, const struct ring *ring, const struct perf_event_header *header)
{
	struct switch_records *switches = context;
	const struct trailer *trailer =
		(const void *)((const char *)header + header->size - sizeof(*trailer));

	(void)ring;
	if (header->type == PERF_RECORD_LOST)
		switches->told_lost += ((const uint64_t *)(const void *)header)[2];
	else if (trailer->time_ns > switches->until_ns)
		return false;
	else if (header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_EXIT)
		*VEC_PUSH(switches->pending) = (struct sighting){ *trailer, *header };
	return true;
}

static int compare_times(const void *a, const void *b)
{
	const struct sighting *left = a, *right = b;

	return (left->of.time_ns > right->of.time_ns) - (left->of.time_ns < right->of.time_ns);
}

static int compare_ids(const void *id, const void *writer)
{
	const uint64_t left = *(const uint64_t *)id,
		       right = ((const struct switch_writer *)writer)->id;

	return (left > right) - (left < right);
}

static void count(struct switch_records *switches, const struct sighting *sighting)
{
	struct switch_writer *writer = bsearch(&sighting->of.id, switches->writers.at,
					       switches->writers.len, sizeof(*writer), compare_ids);
	const uint16_t misc = sighting->header.misc;

	if (sighting->header.type == PERF_RECORD_EXIT)
		forget_task(switches, (pid_t)sighting->of.tid);
	if (sighting->header.type == PERF_RECORD_EXIT || !writer)
		return;
	switches->seen++;
	writer->figures.of[MIGRATIONS] +=
		place_task(switches, (pid_t)sighting->of.tid, writer->cpu);
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		writer->figures.of[misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TASK_PREEMPTED
									      : TASK_VOLUNTARY]++;
}

/* A ring tells of a loss only with its next record, and there may never be one. */
static uint64_t ask_for_losses(const struct switch_records *switches)
{
	uint64_t lost = 0, reading[2];

	VEC_EACH(writer, switches->writers)
		if (read(writer->fd, reading, sizeof(reading)) == sizeof(reading))
			lost += reading[1];
	return lost;
}

/* Takes the lost records to have been like those that were seen. */
static void make_up_for(struct switch_records *switches, uint64_t lost)
{
	const double share =
		(double)(lost - switches->lost) / (double)(switches->seen + switches->lost + 1);

	VEC_EACH(writer, switches->writers)
		for (size_t i = 0; i < FIGURES; i++)
			writer->figures.of[i] += (uint64_t)((double)writer->figures.of[i] * share);
	switches->lost = lost;
}

void switch_records_drain(struct switch_records *switches)
{
	uint64_t lost;

	if (!switches->writers.len)
		return;
	switches->until_ns = clock_now();
	switches->pending.len = 0;
	rings_drain(&switches->rings, collect, switches);
	VEC_SORT(switches->pending, compare_times);
	VEC_EACH(sighting, switches->pending)
		count(switches, sighting);
	lost = switches->told_lost;
	if (switches->pending.len * sizeof(struct sighting) > switches->rings.data_size / 2) {
		const uint64_t asked = ask_for_losses(switches);

		lost = MAX(lost, asked);
	}
	if (lost > switches->lost)
		make_up_for(switches, lost);
}
