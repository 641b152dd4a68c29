#include "capture/sample/file_watch.h"

#include "base/clock.h"
#include "base/worker.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/address_space.h"
#include "kernel/symbol/file_version.h"

/* A program maps its libraries one after another, and need not wake the thread for each. */
#define PAUSE_NS (3 * NS_PER_MS)
/* Nothing is lost with this thread, so it gets less time than those that have records to send. */
#define DEADLINE_NS NS_PER_S

enum {
	RING_BYTES = 32 << 10,
	TASKS_MAX = 16 /* of an attached target, since each takes a descriptor for each CPU */
};

struct file_watch {
	struct source source;
	struct ring_set ring_set;
	struct worker worker;
};

static void run(void *context)
{
	struct file_watch *watch = context;
	struct ring_set *set = &watch->ring_set;

	while (worker_wait(&watch->worker, WORKER_FOREVER)) {
		ring_set_gather(set, UINT64_MAX);
		VEC_EACH(entry, set->records.entries) {
			const struct perf_event_header *record =
				ring_records_at(&set->records, entry);
			pid_t pid;

			if (record->type != PERF_RECORD_MMAP2)
				continue;
			struct mapping mapping = mapping_from_record(record, &pid);

			file_version_find(&mapping, pid);
			mapping_free(&mapping);
		}
		ring_records_forget(&set->records, set->records.entries.len);
		clock_sleep(PAUSE_NS);
	}
}

static int open_writer(void *context, const struct ring *ring, pid_t tid)
{
	struct perf_event_attr attr = perf_dummy();

	attr.mmap = attr.mmap2 = attr.sample_id_all = 1;
	attr.sample_type = ADDRESS_SPACES_SAMPLE;
	attr.inherit = tid >= 0;
	return ring_set_add(context, NULL, attr, ring, tid);
}

static void add_cpu(struct source *source, int cpu)
{
	ring_set_add_cpu(&((struct file_watch *)source)->ring_set, cpu);
}

static void release(struct source *source)
{
	struct file_watch *watch = (struct file_watch *)source;

	if (!worker_finish(&watch->worker, DEADLINE_NS))
		return;
	ring_set_close(&watch->ring_set, false);
	free(watch);
}

static const struct source_ops operations = {
	.add_cpu = add_cpu,
	.free = release,
};

struct source *file_watch_open(const struct target *target)
{
	struct file_watch *watch = alloc_array(1, sizeof(*watch));
	struct ring_set *set = &watch->ring_set;
	id_set cpus = cpu_present();
	struct error ignored;

	watch->source.ops = &operations;
	*set = (struct ring_set){ .opener = open_writer, .context = set, .rings.prompt = true };
	const bool has_rings = !ring_set_open(set, &cpus, RING_BYTES, &ignored);

	VEC_FREE(cpus);
	if (has_rings && target->ids_kind == IDS_CPUS)
		ring_set_add_task(set, -1);
	else
		for (size_t i = 0; has_rings && i < target->ids.len && i < TASKS_MAX; i++)
			ring_set_add_task(set, target->ids.at[i]);
	ring_set_watch(set, &watch->worker);
	if (set->writers.len && !worker_start(&watch->worker, "evtop-files", run, watch, &ignored))
		return &watch->source;
	release(&watch->source);
	return NULL;
}
