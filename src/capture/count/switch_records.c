#include "capture/count/switch_records.h"

#include "base/clock.h"
#include "base/compat.h"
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

/* Where a task was last seen. */
struct task_cpu {
	UT_hash_handle hh;
	pid_t tid;
	int cpu;
};

static int open_writer(void *context, const struct ring *ring, pid_t tid)
{
	struct switch_records *switches = context;
	struct perf_event_attr attr = perf_dummy();

	attr.context_switch = attr.task = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
	attr.comm = switches->with_names;
	attr.inherit = switches->inherit;
	compat_set_inherit_thread(&attr, switches->inherit && switches->only_threads);
	attr.disabled = attr.enable_on_exec = switches->on_exec;
	return ring_set_add(&switches->ring_set, NULL, attr, ring, tid);
}

int switch_records_open(struct switch_records *switches, const struct target *target,
			struct error *error)
{
	id_set cpus = cpu_present();
	int code;

	switches->ring_set = (struct ring_set){ .opener = open_writer, .context = switches };
	code = ring_set_open(&switches->ring_set, &cpus, ring_set_usual_bytes(cpus.len), error);
	switches->inherit = target->inherit;
	switches->only_threads = target_leaves_children(target);
	switches->on_exec = target->ids_kind == IDS_HELD;
	VEC_FREE(cpus);
	return code;
}

void switch_records_close(struct switch_records *switches)
{
	HASH_RELEASE(switches->tasks, free);
	VEC_FREE(switches->counts);
	ring_set_close(&switches->ring_set, false);
}

/* Returns whether the task was last seen on another CPU. */
static bool place_task(struct switch_records *switches, pid_t tid, int cpu)
{
	struct task_cpu *task;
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
	struct task_cpu *task;

	HASH_FIND_INT(switches->tasks, &tid, task);
	if (!task)
		return;
	HASH_DEL(switches->tasks, task);
	free(task);
}

int switch_records_add_thread(struct switch_records *switches, pid_t tid)
{
	struct proc_stat stat;
	int code;

	if (!switches->ring_set.rings.each.len)
		return 0;
	if ((code = ring_set_add_task(&switches->ring_set, tid)))
		return code;
	VEC_RESIZE(switches->counts, switches->ring_set.writers.len);
	if (!switches->on_exec && !procfs_stat(tid, tid, &stat))
		place_task(switches, tid, stat.cpu);
	return 0;
}

void switch_records_remove_thread(struct switch_records *switches, pid_t tid)
{
	size_t kept = 0;

	for (size_t i = 0; i < switches->counts.len; i++)
		if (switches->ring_set.writers.at[i].place.tid != tid)
			switches->counts.at[kept++] = switches->counts.at[i];
	switches->counts.len = kept;
	ring_set_remove_task(&switches->ring_set, tid);
}

/* Returns false for a record of any other type. */
static bool decode(const struct perf_event_header *record, struct switch_event *event)
{
	const struct trailer *trailer =
		(const void *)((const char *)record + record->size - sizeof(*trailer));
	const int32_t *ids = (const void *)(record + 1);

	switch (record->type) {
	case PERF_RECORD_SWITCH:
		event->type = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT) ? SWITCH_IN
			      : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
				      ? SWITCH_PREEMPTED
				      : SWITCH_ASLEEP;
		event->pid = (pid_t)trailer->pid;
		event->tid = (pid_t)trailer->tid;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		event->type = record->type == PERF_RECORD_FORK ? SWITCH_BIRTH : SWITCH_EXIT;
		event->pid = ids[0];
		event->tid = ids[2];
		event->parent = ids[3];
		return true;
	case PERF_RECORD_COMM:
		event->type = SWITCH_NAME;
		event->pid = ids[0];
		event->tid = ids[1];
		event->comm = (const char *)&ids[2];
		return true;
	default:
		return false;
	}
}

void switch_records_visit(struct switch_records *switches, uint64_t until_ns, switch_visitor *visit,
			  void *context)
{
	struct ring_set *set = &switches->ring_set;
	const uint64_t lost = set->lost;

	if (!set->writers.len)
		return;
	/* Later records stay, since earlier ones may still come to a ring that has been read. */
	ring_set_gather(set, until_ns);
	ring_records_sort(&set->records);
	if (set->lost > lost)
		visit(context, &(struct switch_event){ .type = SWITCH_LOSS });
	VEC_EACH(entry, set->records.entries) {
		const struct perf_event_header *record = ring_records_at(&set->records, entry);
		struct switch_event event = { .time_ns = entry->time_ns,
					      .after_loss = set->lost > lost };

		if (!decode(record, &event))
			continue;
		event.writer = ring_set_writer_of(set, record);
		visit(context, &event);
	}
	ring_records_forget(&set->records, set->records.entries.len);
}

static void count_event(void *context, const struct switch_event *event)
{
	struct switch_records *switches = context;
	struct figures *figures;

	/* At a birth too, since an id may be given up without an exit, by a thread that calls exec.
	 */
	if (event->type == SWITCH_EXIT || event->type == SWITCH_BIRTH)
		forget_task(switches, event->tid);
	if (event->type > SWITCH_ASLEEP || !event->writer)
		return;
	figures = &switches->counts.at[event->writer - switches->ring_set.writers.at].figures;
	switches->seen++;
	figures->of[MIGRATIONS] += place_task(switches, event->tid, event->writer->place.cpu);
	figures->of[TASK_PREEMPTED] += event->type == SWITCH_PREEMPTED;
	figures->of[TASK_VOLUNTARY] += event->type == SWITCH_ASLEEP;
}

/* Takes the lost records to have been like those that were seen. */
static void make_up_for(struct switch_records *switches, uint64_t lost)
{
	const double share =
		(double)(lost - switches->lost) / (double)(switches->seen + switches->lost + 1);

	VEC_EACH(count, switches->counts)
		for (size_t i = 0; i < FIGURES; i++)
			count->figures.of[i] += (uint64_t)((double)count->figures.of[i] * share);
	switches->lost = lost;
}

void switch_records_drain(struct switch_records *switches)
{
	switch_records_visit(switches, clock_now(), count_event, switches);
	if (switches->ring_set.lost > switches->lost)
		make_up_for(switches, switches->ring_set.lost);
}
