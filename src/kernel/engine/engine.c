#include "kernel/engine/engine.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/engine/causes/engine_class_sites.h"
#include "kernel/engine/engine_config.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/perf.h"

static bool has_bpf_loop(void)
{
	struct error ignored;

	if (libbpf_load(&ignored))
		return false;
	struct btf *kernel = libbpf.btf__load_vmlinux_btf();
	const bool found =
		kernel && libbpf.btf__find_by_name_kind(kernel, "bpf_loop", BTF_KIND_FUNC) > 0;

	libbpf.btf__free(kernel);
	return found;
}

/* An older kernel is still tried if it has the programs' newest helper, as some vendors' do. */
static int check_release(struct error *error)
{
	struct utsname system;

	if (uname(&system) || strverscmp(system.release, "6.1") >= 0 || has_bpf_loop())
		return 0;
	error_describe(error, "Linux %s is too old for evtop's BPF programs", system.release);
	error_advise(error, "Boot Linux 6.1 or later.");
	return -ENOTSUP;
}

int engine_check(struct error *error)
{
	const struct access access = access_inspect();
	int code;

#if !defined(__x86_64__) && !defined(__aarch64__)
	return error_set(error, ENOTSUP, "evtop's BPF engine knows only x86-64 and arm64");
#endif
	/* First what no privilege would mend. */
	if ((code = access_check_lockdown(error)) || (code = check_release(error)))
		return code;
	if (!access.bpf || !access.perfmon) {
		error_describe(error, "this user has neither root nor CAP_BPF with CAP_PERFMON");
		error_advise(
			error, "%s",
			geteuid()
				? "Use sudo, or give evtop those two with setcap."
				: "In a container, start it with: --cap-add PERFMON --cap-add BPF");
		return -EPERM;
	}
	if ((code = libbpf_load(error)) || (code = negotiate_cpu_wide(error)))
		return code;
	return access_check_btf(error);
}

/* Tracepoints are left untried, since opening one would put its hook before the engine's. */
static int negotiate_all_but_tracepoints(struct engine *engine, const struct target *target,
					 struct error *error)
{
	const struct target cpus = target_whole_cpus(target);
	struct negotiation negotiation = { 0 };
	int code;

	VEC_EACH(event, engine->events) {
		if (event_is_software(event))
			event->group = 0;
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			event->info.source = SOURCE_BPF;
	}
	code = negotiate_events(&negotiation, &engine->events, &cpus, error);
	negotiate_close(&negotiation, false);
	return code;
}

/* Returns the ids for the map `wanted`. */
static id_set choose_tasks(struct engine *engine, const struct target *target)
{
	struct engine_config *config = &engine->config;
	id_set wanted = { 0 };

	config->inherit = target->inherit;
	config->leaves_children = target_leaves_children(target);
	if (target->ids_kind == IDS_CPUS) {
		config->follow = FOLLOW_ALL;
	} else if (target->ids_kind == IDS_HELD && !target_is_filtered(target)) {
		config->follow = FOLLOW_HELD;
		config->held_pid = (uint32_t)target->ids.at[0];
	} else {
		config->follow = target->ids_kind == IDS_THREADS || !target->inherit
					 ? FOLLOW_THREADS
					 : FOLLOW_PROCESSES;
		VEC_EACH(id, target->ids) {
			ids_add(&wanted, *id);
			if (target->ids_kind != IDS_THREADS && !target->inherit)
				procfs_threads(*id, &wanted);
		}
	}
	/* An id can come back, in a new thread, before the old one's slot has been freed. */
	config->slots = config->inherit || config->follow == FOLLOW_ALL
				? ENGINE_TASKS
				: (uint32_t)MIN(2 * (wanted.len + 1) + CALIBRATIONS, ENGINE_TASKS);
	return wanted;
}

/*
 * Hooks on one tracepoint run in the order in which they were added. Entry goes before the
 * counters, and exit and the switch after them, so that a counted hit falls on the right side.
 */
static int attach_all(struct engine *engine, struct error *error)
{
	static const enum engine_program later[] = {
		PROGRAM_SCHED_PROCESS_EXIT, PROGRAM_SCHED_SWITCH,       PROGRAM_SCHED_EXIT_TP,
		PROGRAM_TASK_NEWTASK,       PROGRAM_SCHED_PROCESS_EXEC, PROGRAM_TASK_RENAME,
		PROGRAM_SYS_EXIT,           PROGRAM_SCHED_WAKING,       PROGRAM_CGROUP_ATTACH_TASK,
	};
	int code = engine_attach_hook(engine, PROGRAM_SYS_ENTER, error);

	for (size_t i = 0; i < engine->cpus.len && !code; i++)
		code = engine_open_counters(engine, engine->cpus.at[i], error);
	for (size_t i = 0; i < ARRAY_LEN(later) && !code; i++)
		code = engine_attach_hook(engine, later[i], error);
	return code;
}

static void want_tasks(const struct engine *engine, const id_set *ids)
{
	const uint64_t now_ns = clock_since_boot();

	VEC_EACH(id, *ids)
		libbpf.bpf_map_update_elem(engine->maps.wanted, id, &now_ns, BPF_NOEXIST);
}

/*
 * Takes in the children that were born while the programs were being loaded. One of those may fork
 * before it is wanted, hence the rounds. The hooks see every other birth.
 */
static void want_newest_children(const struct engine *engine, id_set *wanted)
{
	enum {
		ROUNDS = 4
	};

	for (size_t round = 0, known = 0; round < ROUNDS && known != wanted->len; round++) {
		known = wanted->len;
		procfs_descendants(wanted);
		want_tasks(engine, wanted);
	}
}

static int start(struct engine *engine, const struct target *target, size_t rows,
		 struct error *error)
{
	id_set wanted = choose_tasks(engine, target);
	const bool grows = target->ids_kind == IDS_TREE && target->inherit;
	const bool lists_members = target_is_filtered(target) && target->ids_kind != IDS_CPUS;
	int code = engine_load(engine, rows,
			       wanted.len + (grows || lists_members ? ENGINE_TASKS : 0), error);

	if (!code && engine_run(engine, PROGRAM_NOTE_NAMESPACE, -1, 0))
		code = error_set(error, ENOTSUP, "this kernel cannot run a BPF program on request");
	if (!code) {
		engine_choose_cpus(engine);
		engine_publish_lanes(engine);
	}
	/* Probes come before any task is followed, so that every child that is has inherited them.
	 */
	if (!code && !(code = attach_all(engine, error)) &&
	    !(code = engine_attach_functions(engine, target, error))) {
		want_tasks(engine, &wanted);
		engine_state(engine)->ready = 1;
		if (grows)
			want_newest_children(engine, &wanted);
	}
	VEC_FREE(wanted);
	if (code)
		return code;
	engine_calibrate(engine);
	if (engine->config.follow != FOLLOW_HELD)
		engine_find_running(engine);
	return engine_attach_pairs(engine, error);
}

/* Otherwise a task that is away may be running. */
static bool covers_every_cpu(const struct engine *engine)
{
	id_set online = cpu_online();
	bool all = true;

	VEC_EACH(cpu, online)
		all &= ids_contain(&engine->cpus, *cpu);
	VEC_FREE(online);
	return all;
}

/* A brief command takes up to 4 KiB. The live view, which stays for long, has the smaller ring. */
static uint32_t size_note_ring(const struct engine_request *request, uint32_t cpus)
{
	uint32_t bytes = request->causes && !request->sites ? 256 << 10 : 2 << 20;

	while (bytes < 8 << 20 && bytes / cpus < 128 << 10)
		bytes *= 2;
	return request->task_counts && !request->compact ? bytes : 0;
}

int engine_open(struct engine **opened, const struct engine_request *request, struct error *error)
{
	const struct target *target = request->target;
	struct engine *engine = alloc_array(1, sizeof(*engine));
	const int possible_cpus = libbpf.libbpf_num_possible_cpus();
	size_t rows;
	int code;

	engine->plan = request->plan;
	engine->stream = request->stream;
	engine->task_counts = request->task_counts;
	engine->lists_all = request->later_events;
	engine->config.cpus = (uint32_t)MIN(MAX(possible_cpus, 1), ENGINE_CPU_WORDS * 64);
	engine->config.has_causes = request->causes || request->sites;
	engine->config.omits_preemptors = request->compact;
	engine->splits = request->splits;
	engine->config.has_tags = request->tags;
	engine->config.note_ring_bytes = size_note_ring(request, engine->config.cpus);
	engine->class_sites =
		engine->config.has_causes ? engine_class_sites_new(request->compact) : NULL;
	engine->events = *request->events;
	VEC_UNSHARE(engine->events);
	if (target->ids_kind == IDS_CPUS) {
		engine->cpus = target->ids;
		VEC_UNSHARE(engine->cpus);
	} else {
		engine->cpus = cpu_present();
	}
	/* Windows would need their edges' programs replaced too. */
	if (request->causes && !request->sites && !window_plan_has_windows(engine->plan)) {
		engine->config.defers_causes = true;
		engine->config.has_causes = false;
	}
	engine->config.has_time = request->causes && covers_every_cpu(engine);
	if ((code = engine_set_match(&engine->config, &target->match, error)) ||
	    (code = negotiate_all_but_tracepoints(engine, target, error)) ||
	    (code = engine_assign_lanes(engine, request, error)) ||
	    (code = engine_lay_out(&engine->config, engine->plan, request->slowest, &rows,
				   error)) ||
	    (code = engine_plan_functions(engine, target, error)) ||
	    (code = start(engine, target, rows, error))) {
		engine_free(engine);
		return code;
	}
	*opened = engine;
	return 0;
}

void engine_stop(struct engine *engine)
{
	if (engine->state.at)
		engine_state(engine)->ready = 0;
	VEC_EACH(fd, engine->fds)
		close(*fd);
	VEC_FREE(engine->fds);
	engine_close_counters(engine);
	engine_stop_functions(engine);
}

void engine_free(struct engine *engine)
{
	if (!engine)
		return;
	engine_stop(engine);
	engine_end_causes(engine);
	engine_free_process_ring(engine);
	engine_unload(engine);
	engine_free_functions(engine);
	perf_close_in_background(engine->slow_fds.at, engine->slow_fds.len);
	VEC_FREE(engine->slow_fds);
	VEC_FREE(engine->events);
	for (size_t lane = 0; lane < ENGINE_EVENT_LANES; lane++) {
		VEC_FREE(engine->lanes[lane].events);
		VEC_FREE(engine->lanes[lane].lacking);
	}
	VEC_FREE(engine->cpus);
	VEC_FREE(engine->flushes.left_at);
	VEC_FREE(engine->tagged_tracepoints);
	VEC_FREE(engine->known);
	VEC_FREE(engine->known_values);
	VEC_FREE(engine->row_marks);
	VEC_FREE(engine->slow_marks);
	intern_free(&engine->control_names);
	free((void *)engine->class_sites);
	VEC_FREE(engine->words);
	free(engine);
}

const event_list *engine_events(const struct engine *engine)
{
	return &engine->events;
}

void engine_release_slot(const struct engine *engine, uint32_t slot)
{
	uint64_t *words = engine_at(&engine->tasks, slot);

	/* The thread of causes may be reading which classes it holds. */
	for (size_t i = 0; i < engine->tasks.size / sizeof(*words); i++)
		__atomic_store_n(&words[i], 0, __ATOMIC_RELAXED);
	/* The last of it is its lists of waits, which the slot keeps. */
	if (engine->config.has_time)
		memset(engine_at(&engine->absences, slot), 0,
		       offsetof(struct engine_absence, lists));
	if (engine->config.places)
		memset(engine_at(&engine->windows, (size_t)slot * engine->config.places), 0,
		       engine->windows.size * engine->config.places);
	libbpf.bpf_map_update_elem(engine->maps.free_slots, NULL, &slot, BPF_ANY);
}

void engine_set_control_window(struct engine *engine, const char *name)
{
	enum {
		NAMES_MAX = 10000
	};
	struct intern *names = &engine->control_names;
	uint32_t number;

	if (name && names->ends.len >= NAMES_MAX &&
	    !intern_find(names, name, strlen(name), &number))
		name = WINDOW_OVERFLOW;
	engine_state(engine)->control_window = name ? intern_add(names, name, strlen(name)) + 1 : 0;
}
