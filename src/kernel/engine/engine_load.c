/* Loads the engine's BPF object, which is part of evtop's own binary. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"engine_object: .incbin \"" BPF_OBJECTS "/engine.bpf.o\"\n"
	"engine_object_end:\n"
	".balign 8\n"
	"split_object: .incbin \"" BPF_OBJECTS "/split.bpf.o\"\n"
	"split_object_end:\n"
	".popsection");
extern const char engine_object[] __attribute__((visibility("hidden")));
extern const char engine_object_end[] __attribute__((visibility("hidden")));
extern const char split_object[] __attribute__((visibility("hidden")));
extern const char split_object_end[] __attribute__((visibility("hidden")));

#ifdef __x86_64__
#define ON_X86 true
#else
#define ON_X86 false
#endif

DYNLIB_DEFINE(libbpf, LIBBPF_FUNCTIONS, "libbpf.so.1", "libbpf1");

static const char *const program_names[PROGRAMS] = {
	[PROGRAM_FLUSH] = "flush",
	[PROGRAM_NOTE_NAMESPACE] = "note_namespace",
	[PROGRAM_BEGIN_CALIBRATION] = "begin_calibration",
	[PROGRAM_END_CALIBRATION] = "end_calibration",
	[PROGRAM_SCHED_SWITCH] = "on_sched_switch",
	[PROGRAM_SCHED_EXIT_TP] = "on_sched_exit_tp",
	[PROGRAM_SCHED_MIGRATE_TASK] = "on_sched_migrate_task",
	[PROGRAM_TASK_NEWTASK] = "on_task_newtask",
	[PROGRAM_SCHED_PROCESS_EXEC] = "on_sched_process_exec",
	[PROGRAM_SCHED_PROCESS_EXIT] = "on_sched_process_exit",
	[PROGRAM_TASK_RENAME] = "on_task_rename",
	[PROGRAM_SYS_ENTER] = "on_sys_enter",
	[PROGRAM_SYS_EXIT] = "on_sys_exit",
	[PROGRAM_PROBE_POINT] = "on_probe_point",
	[PROGRAM_START_POINT] = "on_start_point",
	[PROGRAM_END_POINT] = "on_end_point",
	[PROGRAM_SAMPLE] = "on_sample",
	[PROGRAM_SAMPLED_POINT] = "on_sampled_point",
	[PROGRAM_NAME_ADDRESS] = "name_address",
	[PROGRAM_FAULT] = "on_fault",
	[PROGRAM_PAGE_FAULT_USER] = "on_page_fault_user",
	[PROGRAM_PAGE_FAULT_KERNEL] = "on_page_fault_kernel",
	[PROGRAM_SCHED_WAKING] = "on_sched_waking",
	[PROGRAM_SURVEY] = "survey",
	[PROGRAM_HRTIMER_EXIT] = "on_hrtimer_expire_exit",
	[PROGRAM_HRTIMER_ENTRY] = "on_hrtimer_expire_entry",
	[PROGRAM_TIMER_EXIT] = "on_timer_expire_exit",
	[PROGRAM_TIMER_ENTRY] = "on_timer_expire_entry",
	[PROGRAM_IRQ_EXIT] = "on_irq_handler_exit",
	[PROGRAM_IRQ_ENTRY] = "on_irq_handler_entry",
	[PROGRAM_SOFTIRQ_EXIT] = "on_softirq_exit",
	[PROGRAM_SOFTIRQ_ENTRY] = "on_softirq_entry",
	[PROGRAM_SOFTIRQ_RAISE] = "on_softirq_raise",
};

struct map_plan {
	const char *name;
	size_t count;               /* of elements */
	int *fd;                    /* gets its descriptor, or is NULL */
	struct engine_array *array; /* gets its memory, or is NULL */
	size_t size;                /* of an element, or 0 if it is as declared */
};

const char *engine_hook_name(enum engine_program program)
{
	return program_names[program] + strlen("on_");
}

int engine_run(const struct engine *engine, enum engine_program program, int cpu, uint64_t argument)
{
	return engine_run_program(engine->programs[program], cpu, argument);
}

int engine_run_program(int program, int cpu, uint64_t argument)
{
	struct bpf_test_run_opts run = {
		.sz = sizeof(run),
		.ctx_in = &argument,
		.ctx_size_in = sizeof(argument),
		.flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		.cpu = cpu < 0 ? 0 : (uint32_t)cpu,
	};
	const int code = libbpf.bpf_prog_test_run_opts(program, &run);

	return code ? code : (int)run.retval;
}

static bool kernel_has_hook(const char *hook)
{
	struct btf *types = libbpf.btf__load_vmlinux_btf();
	char name[64];
	bool found;

	TEXT_FORMAT(name, "btf_trace_%s", hook);
	found = types && libbpf.btf__find_by_name_kind(types, name, BTF_KIND_TYPEDEF) > 0;
	libbpf.btf__free(types);
	return found;
}

static bool has_pair(const struct engine *engine)
{
	VEC_EACH(probe, engine->plan->probes)
		if (!probe->path)
			return true;
	return false;
}

/* Each hook costs the whole machine something, so only those that the run needs are loaded. */
static bool is_needed(const struct engine *engine, enum engine_program program)
{
	const struct engine_config *config = &engine->config;

	switch (program) {
	case PROGRAM_BEGIN_CALIBRATION:
	case PROGRAM_END_CALIBRATION:
		return config->narrowed;
	case PROGRAM_SCHED_EXIT_TP:
		return config->has_exit_hook;
	case PROGRAM_SCHED_MIGRATE_TASK:
	case PROGRAM_NAME_ADDRESS:
	case PROGRAM_FAULT:
		return config->has_causes;
	case PROGRAM_TASK_NEWTASK:
		return config->follow == FOLLOW_ALL ? config->has_time : config->inherit;
	case PROGRAM_SCHED_PROCESS_EXEC:
		return config->places > config->probe_place;
	case PROGRAM_SYS_ENTER:
	case PROGRAM_SYS_EXIT:
		return config->has_syscalls || config->has_regions;
	case PROGRAM_PROBE_POINT:
		return config->probe_points;
	case PROGRAM_START_POINT:
	case PROGRAM_END_POINT:
		return has_pair(engine);
	case PROGRAM_SAMPLE:
	case PROGRAM_SAMPLED_POINT:
		return config->has_tags;
	case PROGRAM_PAGE_FAULT_USER:
	case PROGRAM_PAGE_FAULT_KERNEL:
		return config->has_causes && ON_X86;
	case PROGRAM_SURVEY:
		return config->has_time && !config->narrowed;
	default:
		return program < PROGRAM_SCHED_WAKING || config->has_time;
	}
}

static struct bpf_program *find_program(const struct engine *engine, enum engine_program program)
{
	return libbpf.bpf_object__find_program_by_name(engine->object, program_names[program]);
}

static struct bpf_map *find_map(const struct engine *engine, const char *name)
{
	return libbpf.bpf_object__find_map_by_name(engine->object, name);
}

/* The kernel has no empty maps, so one that the run does not need gets a single element. */
static void size_map(const struct engine *engine, const struct map_plan *plan)
{
	struct bpf_map *map = find_map(engine, plan->name);

	libbpf.bpf_map__set_max_entries(map, (uint32_t)MAX(plan->count, 1));
	if (plan->size)
		libbpf.bpf_map__set_value_size(map, (uint32_t)plan->size);
}

static int reach_map(const struct engine *engine, const struct map_plan *plan, struct error *error)
{
	const int fd = libbpf.bpf_map__fd(find_map(engine, plan->name));
	const size_t count = MAX(plan->count, 1);

	if (plan->fd)
		*plan->fd = fd;
	if (!plan->array)
		return 0;
	void *memory = mmap(NULL, plan->size * count, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_from_errno(error, "cannot map the engine's memory");
	*plan->array = (struct engine_array){ memory, plan->size, count };
	return 0;
}

int engine_explain_failure(int code, struct error *error)
{
	if (code == -EPERM) {
		error_describe(error, "the kernel does not let evtop load BPF programs");
		error_advise(
			error,
			"A seccomp filter, lockdown or a security module may forbid it; see: sudo dmesg");
	} else if (code == -ENOMEM) {
		error_describe(error, "there is not enough memory for the BPF engine");
	} else {
		error_describe(error, "this kernel does not accept evtop's BPF programs (%s)",
			       strerror(-code));
		error_advise(
			error,
			"They need Linux 6.1 or later, with BPF events and syscall tracepoints. "
			"EVTOP_BPF_LOG=1 shows the details.");
	}
	return -ENOTSUP;
}

static int load_object(struct engine *engine, size_t rows, size_t wanted, struct error *error)
{
	const struct engine_config *config = &engine->config;
	const size_t values = config->lanes * sizeof(uint64_t);
	const size_t lane_size =
		sizeof(struct lane) + (config->narrowed ? sizeof(struct window_lane) : 0);
	const size_t booked = config->has_time ? 2 * WAITS_BOOKED_MAX : 0;
	const struct map_plan state = { ".bss", 1, NULL, &engine->state,
					sizeof(struct engine_state) };
	const struct map_plan maps[] = {
		{ "counters", (size_t)config->cpus * config->lanes, .fd = &engine->maps.counters },
		{ "wanted", wanted, .fd = &engine->maps.wanted },
		{ "slots", .count = config->slots },
		{ "free_slots", config->slots, .fd = &engine->maps.free_slots },
		{ "tasks", config->slots, NULL, &engine->tasks,
		  sizeof(struct engine_task) + config->lanes * lane_size },
		{ "windows", (size_t)config->slots * config->places, NULL, &engine->windows,
		  sizeof(struct engine_window) + (config->has_regions ? 2 : 1) * values },
		{ "probe_roles", config->probe_points, .fd = &engine->maps.probe_roles },
		{ "suspended", config->suspends_calls ? CALLS_SUSPENDED : 0,
		  &engine->maps.suspended, .size = sizeof(struct engine_window) + values },
		{ "rows", rows, NULL, &engine->rows, sizeof(struct engine_row) },
		{ "columns", config->narrowed ? rows * (config->lanes + 1) : 0, NULL,
		  &engine->columns, sizeof(struct engine_column) },
		{ "fine_buckets",
		  config->narrowed ? MIN(rows * ENGINE_BUCKETS, ENGINE_FINE_BUCKETS) : 0, NULL,
		  &engine->fine_buckets, sizeof(struct engine_fine_bucket) },
		{ "region_rows", .count = config->region_names },
		{ "instances", config->has_regions ? ENGINE_INSTANCES : 0, NULL, &engine->instances,
		  sizeof(struct engine_instance) + values },
		{ "tag_outputs", config->has_tags ? config->cpus : 0,
		  .fd = &engine->maps.tag_outputs },
		{ "scratches", .count = config->has_causes ? HIT_SCRATCHES : 0 },
		{ "hit_classes", config->has_causes ? HIT_CLASSES : 0, NULL, &engine->hit_classes,
		  sizeof(struct hit_class) },
		{ "hit_causes", config->has_causes ? HIT_CAUSES : 0, NULL, &engine->hit_causes,
		  sizeof(struct hit_cause) },
		{ "hit_routes", config->has_causes ? HIT_ROUTES : 0, NULL, &engine->hit_routes,
		  sizeof(uint64_t) },
		{ "absences", config->has_time ? config->slots : 0, NULL, &engine->absences,
		  sizeof(struct engine_absence) },
		{ "booked_waits", booked, NULL, &engine->booked_waits, sizeof(struct booked_wait) },
		{ "booked_order", booked, NULL, &engine->booked_order, sizeof(uint64_t) },
		{ "wait_lists",
		  config->has_time && config->slow_places
			  ? MIN(WAIT_LISTS, config->slots * config->places)
			  : 0,
		  NULL, &engine->wait_lists, sizeof(struct wait_list) },
		{ "slowest", rows * config->slow_places, NULL, &engine->slowest,
		  sizeof(struct engine_slow) + values },
		{ "kernel_name", 1, NULL, &engine->kernel_name, sizeof(struct kernel_name) },
		{ "snapshots", 1, .fd = &engine->maps.snapshots },
	};
	int code;

	for (enum engine_program program = 0; program < PROGRAMS; program++)
		libbpf.bpf_program__set_autoload(find_program(engine, program),
						 is_needed(engine, program));
	for (size_t i = 0; i < ARRAY_LEN(maps); i++)
		size_map(engine, &maps[i]);
	if ((code = libbpf.bpf_map__set_initial_value(find_map(engine, ".rodata"), config,
						      sizeof(*config))) ||
	    (code = libbpf.bpf_object__load(engine->object)))
		return engine_explain_failure(code, error);
	for (enum engine_program program = 0; program < PROGRAMS; program++)
		engine->programs[program] =
			is_needed(engine, program)
				? libbpf.bpf_program__fd(find_program(engine, program))
				: -ENOENT;
	code = reach_map(engine, &state, error);
	for (size_t i = 0; i < ARRAY_LEN(maps) && !code; i++)
		code = reach_map(engine, &maps[i], error);
	return code;
}

int engine_load(struct engine *engine, size_t rows, size_t wanted, struct error *error)
{
	enum {
		/* Otherwise libbpf tries a refused program again with a full log, which is slow. */
		LOG_ONLY_TOTALS = 4
	};
	const bool logs = getenv("EVTOP_BPF_LOG");
	const struct bpf_object_open_opts options = { .sz = sizeof(options),
						      .object_name = "evtop",
						      .kernel_log_level =
							      logs ? 0 : LOG_ONLY_TOTALS };

	if (!logs)
		libbpf.libbpf_set_print(NULL);
	engine->config.has_exit_hook = kernel_has_hook(engine_hook_name(PROGRAM_SCHED_EXIT_TP));
	engine->object = libbpf.bpf_object__open_mem(
		engine_object, (size_t)(engine_object_end - engine_object), &options);
	return engine->object ? load_object(engine, rows, wanted, error)
			      : engine_explain_failure(-errno, error);
}

struct bpf_object *engine_open_split_object(void)
{
	/* With the same name, its maps have the names of the engine's. */
	const struct bpf_object_open_opts options = { .sz = sizeof(options),
						      .object_name = "evtop" };

	return libbpf.bpf_object__open_mem(split_object, (size_t)(split_object_end - split_object),
					   &options);
}

void engine_unload(struct engine *engine)
{
	const struct engine_array *arrays[] = { &engine->state,        &engine->tasks,
						&engine->windows,      &engine->rows,
						&engine->columns,      &engine->instances,
						&engine->hit_classes,  &engine->hit_causes,
						&engine->hit_routes,   &engine->kernel_name,
						&engine->fine_buckets, &engine->absences,
						&engine->booked_waits, &engine->booked_order,
						&engine->wait_lists,   &engine->slowest };

	for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
		if (arrays[i]->at)
			munmap(arrays[i]->at, arrays[i]->size * arrays[i]->count);
	libbpf.bpf_object__close(engine->object);
}

uint64_t engine_skipped_runs(const struct engine *engine)
{
	uint64_t skipped = 0;

	for (enum engine_program program = 0; program < PROGRAMS; program++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		/* The hook at the end of a switch only repeats what the next edge would do, and
		 * those for wakers make no edge. */
		if (engine->programs[program] >= 0 && program != PROGRAM_SCHED_EXIT_TP &&
		    program < PROGRAM_SCHED_WAKING &&
		    !libbpf.bpf_obj_get_info_by_fd(engine->programs[program], &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}
