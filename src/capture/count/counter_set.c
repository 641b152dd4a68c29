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
	struct counter_set *set = context;

	counters_close_thread(&set->counters, tid);
	switch_records_remove_thread(&set->switches, tid);
	ids_remove(&set->threads, tid);
}

static int open_thread(void *context, pid_t tid)
{
	struct counter_set *set = context;
	int code =
		set->cpus.len ? 0 : counters_open(&set->counters, (struct perf_place){ tid, -1 });

	for (size_t i = 0; i < set->cpus.len && !code; i++)
		code = counters_open(&set->counters, (struct perf_place){ tid, set->cpus.at[i] });
	if (!code)
		code = switch_records_add_thread(&set->switches, tid);
	switch_records_drain(&set->switches);
	if (code)
		close_thread(set, tid);
	else
		ids_add(&set->threads, tid);
	return code;
}

static bool thread_has_run(void *context, pid_t tid)
{
	return counters_have_run(&((struct counter_set *)context)->counters, tid);
}

static int open_cpus(struct counter_set *set, struct error *error)
{
	VEC_EACH(cpu, set->cpus) {
		const int code = counters_open(&set->counters, (struct perf_place){ -1, *cpu });

		if (code == -EMFILE)
			return access_explain_files(set->cpus.len *
							    counters_place_files(&set->counters),
						    set->cpus.len, "CPU", error);
		if (code && code != -ENODEV)
			return error_set(error, -code, "cannot count on CPU %d: %s", *cpu,
					 strerror(-code));
	}
	return 0;
}

static int open_tasks(struct counter_set *set, struct error *error)
{
	const struct attach_client client = {
		.context = set,
		.open = open_thread,
		.close = close_thread,
		.has_run = set->counters.groups.len ? thread_has_run : NULL,
		.files = counters_place_files(&set->counters) * MAX(set->cpus.len, 1) +
			 set->switches.ring_set.rings.each.len,
	};
	bool settled;
	int code;

	if (!client.files)
		return 0;
	if (set->target.ids_kind == IDS_HELD) {
		/* As in an attach. A preloaded runtime may start a thread in the held process. */
		const struct perf_event_attr dummy = perf_dummy();
		int anchor =
			perf_open(&dummy, (struct perf_place){ set->target.ids.at[0], -1 }, -1);

		code = open_thread(set, set->target.ids.at[0]);
		file_close(&anchor);
		if (code == -EMFILE)
			return access_explain_files(client.files, set->events.len, "event", error);
		return code ? access_explain_task(set->target.ids.at[0], -code, error) : 0;
	}
	code = attach(&set->target, &client, &settled, error);
	for (size_t i = 0; !settled && i < set->events.len; i++)
		event_remark(
			&set->events.at[i].info,
			"threads were born too fast to check them all during the attach: some may be missing");
	return code;
}

static int open_fallbacks(struct counter_set *set, struct error *error)
{
	const unsigned from_proc = fallback_needs(&set->events, SOURCE_PROC);

	if (from_proc)
		proc_usage_open(&set->usage, &set->target, from_proc);
	VEC_EACH(tid, set->usage.threads)
		ids_add(&set->threads, *tid);
	if (!fallback_needs(&set->events, SOURCE_SWITCH_RECORDS))
		return 0;
	return switch_records_open(&set->switches, &set->target, error);
}

static void describe_cpus(struct counter_set *set)
{
	id_set online = cpu_online();

	VEC_EACH(cpu, set->cpus) {
		const struct cpu_place place = cpu_locate(*cpu);

		*VEC_PUSH(set->slots) = (struct slot){
			*cpu,       place.core, place.die, place.socket,
			place.node, -1,         -1,        !ids_contain(&online, *cpu),
			"",
		};
	}
	VEC_FREE(online);
}

static void describe_threads(struct counter_set *set)
{
	VEC_EACH(tid, set->threads) {
		struct slot *slot = VEC_PUSH(set->slots);
		struct proc_stat stat = { 0 };

		*slot = SLOT_WHOLE_TARGET;
		slot->tid = *tid;
		slot->pid = procfs_process_of(*tid);
		slot->pid = slot->pid > 0 ? slot->pid : *tid;
		procfs_stat(*tid, *tid, &stat);
		TEXT_COPY(slot->comm, stat.comm);
	}
}

static size_t slot_of(const struct counter_set *set, pid_t tid, int cpu)
{
	if (set->target.detail == DETAIL_CPU)
		return ids_position(&set->cpus, cpu);
	return set->target.detail == DETAIL_THREAD ? ids_position(&set->threads, tid) : 0;
}

static void assign_slots(struct counter_set *set)
{
	const enum target_detail detail = set->target.detail;

	if (detail == DETAIL_CPU)
		describe_cpus(set);
	else if (detail == DETAIL_THREAD)
		describe_threads(set);
	if (!set->slots.len)
		*VEC_PUSH(set->slots) = SLOT_WHOLE_TARGET;
	VEC_EACH(at, set->counters.places)
		at->slot = slot_of(set, at->place.tid, at->place.cpu);
	for (size_t i = 0; i < set->switches.counts.len; i++) {
		const struct perf_place place = set->switches.ring_set.writers.at[i].place;

		set->switches.counts.at[i].slot = slot_of(set, place.tid, place.cpu);
	}
	set->figures = alloc_array(set->slots.len, sizeof(*set->figures));
	set->counts = alloc_array(set->events.len * set->slots.len, sizeof(*set->counts));
}

static void on_ring(void *switches, struct loop_entry *entry)
{
	(void)entry;
	switch_records_drain(switches);
}

static void watch(struct source *source, struct loop *loop)
{
	struct switch_records *switches = &((struct counter_set *)source)->switches;

	VEC_EACH(ring, switches->ring_set.rings.each)
		loop_watch(loop, ring->fd, false, on_ring)->context = switches;
}

static void add_cpu(struct source *source, int cpu)
{
	counter_set_add_cpu((struct counter_set *)source, cpu);
}

static void add_losses(const struct source *source, struct losses *lost)
{
	const struct switch_records *switches = &((const struct counter_set *)source)->switches;

	lost->samples += switches->lost;
	lost->all_samples += switches->lost + switches->seen;
}

static const struct source_ops operations = {
	.watch = watch,
	.add_cpu = add_cpu,
	.losses = add_losses,
};

int counter_set_open(struct counter_set **opened, const event_list *events,
		     const struct target *target, struct error *error)
{
	struct counter_set *set = alloc_array(1, sizeof(*set));
	struct negotiation negotiation = { 0 };
	int code;

	set->source.ops = &operations;
	set->events = *events;
	set->target = *target;
	VEC_UNSHARE(set->events);
	VEC_UNSHARE(set->target.ids);
	if (target->ids_kind == IDS_CPUS) {
		set->cpus = target->ids;
		VEC_UNSHARE(set->cpus);
	} else if (target->detail == DETAIL_CPU) {
		set->cpus = cpu_present();
	}
	code = negotiate_events(&negotiation, &set->events, target, error);
	if (!code && !(code = open_fallbacks(set, error))) {
		counters_init(&set->counters, &set->events, target);
		code = target->ids_kind == IDS_CPUS ? open_cpus(set, error)
						    : open_tasks(set, error);
	}
	negotiate_close(&negotiation, !set->counters.places.len);
	if (code) {
		counter_set_free(set);
		return code;
	}
	for (size_t i = 0; target->matched_once && i < set->events.len; i++)
		if (status_has_value(set->events.at[i].info.status))
			event_remark(&set->events.at[i].info, TARGET_MATCHED_ONCE_NOTE);
	assign_slots(set);
	*opened = set;
	return 0;
}

void counter_set_free(struct counter_set *set)
{
	if (!set)
		return;
	counters_free(&set->counters);
	switch_records_close(&set->switches);
	proc_usage_close(&set->usage);
	free(set->figures);
	VEC_FREE(set->events);
	VEC_FREE(set->target.ids);
	VEC_FREE(set->slots);
	VEC_FREE(set->cpus);
	VEC_FREE(set->threads);
	free(set->counts);
	free(set);
}
