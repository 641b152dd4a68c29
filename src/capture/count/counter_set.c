#include "capture/count/counter_set.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/attach.h"
#include "kernel/perf/negotiate.h"

static void close_thread(void *context, pid_t tid)
{
	struct batch *batch = context;

	counters_close_thread(&batch->counters, tid);
	switches_remove_thread(&batch->switches, tid);
	ids_remove(&batch->threads, tid);
}

static int open_thread(void *context, pid_t tid)
{
	struct batch *batch = context;
	int code = batch->cpus.len
			   ? 0
			   : counters_open(&batch->counters, (struct perf_place){ tid, -1 });

	for (size_t i = 0; i < batch->cpus.len && !code; i++)
		code = counters_open(&batch->counters,
				     (struct perf_place){ tid, batch->cpus.at[i] });
	if (!code)
		code = switches_add_thread(&batch->switches, tid);
	switches_drain(&batch->switches);
	if (code)
		close_thread(batch, tid);
	else
		ids_add(&batch->threads, tid);
	return code;
}

static bool thread_has_run(void *context, pid_t tid)
{
	return counters_have_run(&((struct batch *)context)->counters, tid);
}

static int open_cpus(struct batch *batch, struct error *error)
{
	VEC_EACH(cpu, batch->cpus) {
		const int code = counters_open(&batch->counters, (struct perf_place){ -1, *cpu });

		if (code == -EMFILE)
			return access_explain_files(batch->cpus.len *
							    counters_site_files(&batch->counters),
						    batch->cpus.len, "CPU", error);
		if (code && code != -ENODEV)
			return error_set(error, -code, "cannot count on CPU %d: %s", *cpu,
					 strerror(-code));
	}
	return 0;
}

static int open_tasks(struct batch *batch, struct error *error)
{
	const struct attach_client client = {
		.context = batch,
		.open = open_thread,
		.close = close_thread,
		.has_run = batch->counters.groups.len ? thread_has_run : NULL,
		.files = counters_site_files(&batch->counters) * MAX(batch->cpus.len, 1) +
			 batch->switches.rings.each.len,
	};
	bool settled;
	int code;

	if (!client.files)
		return 0;
	if (batch->target.scope == SCOPE_HELD) {
		/* As in an attach. A preloaded runtime may start a thread in the held process. */
		const struct perf_event_attr dummy = perf_dummy();
		int anchor =
			perf_open(&dummy, (struct perf_place){ batch->target.ids.at[0], -1 }, -1);

		code = open_thread(batch, batch->target.ids.at[0]);
		file_close(&anchor);
		if (code == -EMFILE)
			return access_explain_files(client.files, batch->events.len, "event",
						    error);
		return code ? access_explain_task(batch->target.ids.at[0], -code, error) : 0;
	}
	code = attach(&batch->target, &client, &settled, error);
	for (size_t i = 0; !settled && i < batch->events.len; i++)
		event_remark(
			&batch->events.at[i].info,
			"threads were born too fast to check them all during the attach: some may be missing");
	return code;
}

static int open_fallbacks(struct batch *batch, struct error *error)
{
	const unsigned from_proc = fallback_needs(&batch->events, SOURCE_PROC);

	if (from_proc)
		usage_open(&batch->usage, &batch->target, from_proc);
	VEC_EACH(tid, batch->usage.threads)
		ids_add(&batch->threads, *tid);
	if (!fallback_needs(&batch->events, SOURCE_SWITCH_RECORDS))
		return 0;
	return switches_open(&batch->switches, &batch->target, error);
}

static void describe_cpus(struct batch *batch)
{
	id_set online = cpu_online();

	VEC_EACH(cpu, batch->cpus) {
		const struct cpu_place place = cpu_locate(*cpu);

		*VEC_PUSH(batch->slots) = (struct slot){
			*cpu,       place.core, place.die, place.socket,
			place.node, -1,         -1,        !ids_contain(&online, *cpu),
			"",
		};
	}
	VEC_FREE(online);
}

static void describe_threads(struct batch *batch)
{
	VEC_EACH(tid, batch->threads) {
		struct slot *slot = VEC_PUSH(batch->slots);
		struct proc_stat stat = { 0 };

		*slot = SLOT_WHOLE_TARGET;
		slot->tid = *tid;
		slot->pid = procfs_process_of(*tid);
		slot->pid = slot->pid > 0 ? slot->pid : *tid;
		procfs_stat(*tid, *tid, &stat);
		TEXT_COPY(slot->comm, stat.comm);
	}
}

static size_t slot_of(const struct batch *batch, pid_t tid, int cpu)
{
	if (batch->target.detail == DETAIL_CPU)
		return ids_position(&batch->cpus, cpu);
	return batch->target.detail == DETAIL_THREAD ? ids_position(&batch->threads, tid) : 0;
}

static void assign_slots(struct batch *batch)
{
	const enum target_detail detail = batch->target.detail;

	if (detail == DETAIL_CPU)
		describe_cpus(batch);
	else if (detail == DETAIL_THREAD)
		describe_threads(batch);
	if (!batch->slots.len)
		*VEC_PUSH(batch->slots) = SLOT_WHOLE_TARGET;
	VEC_EACH(site, batch->counters.sites)
		site->slot = slot_of(batch, site->place.tid, site->place.cpu);
	VEC_EACH(writer, batch->switches.writers)
		writer->slot = slot_of(batch, writer->tid, writer->cpu);
	batch->figures = alloc_array(batch->slots.len, sizeof(*batch->figures));
	batch->counts = alloc_array(batch->events.len * batch->slots.len, sizeof(*batch->counts));
}

int batch_open(struct batch **opened, const event_list *events, const struct target *target,
	       struct error *error)
{
	struct batch *batch = alloc_array(1, sizeof(*batch));
	struct probe probe = { 0 };
	int code;

	batch->events = *events;
	batch->target = *target;
	VEC_UNSHARE(batch->events);
	VEC_UNSHARE(batch->target.ids);
	if (target->scope == SCOPE_CPUS) {
		batch->cpus = target->ids;
		VEC_UNSHARE(batch->cpus);
	} else if (target->detail == DETAIL_CPU) {
		batch->cpus = cpu_present();
	}
	code = probe_events(&probe, &batch->events, target, error);
	if (!code && !(code = open_fallbacks(batch, error))) {
		counters_init(&batch->counters, &batch->events, target);
		code = target->scope == SCOPE_CPUS ? open_cpus(batch, error)
						   : open_tasks(batch, error);
	}
	probe_close(&probe, !batch->counters.sites.len);
	if (code) {
		batch_free(batch);
		return code;
	}
	assign_slots(batch);
	*opened = batch;
	return 0;
}

void batch_free(struct batch *batch)
{
	if (!batch)
		return;
	counters_free(&batch->counters);
	switches_close(&batch->switches);
	usage_close(&batch->usage);
	free(batch->figures);
	VEC_FREE(batch->events);
	VEC_FREE(batch->target.ids);
	VEC_FREE(batch->slots);
	VEC_FREE(batch->cpus);
	VEC_FREE(batch->threads);
	free(batch->counts);
	free(batch);
}
