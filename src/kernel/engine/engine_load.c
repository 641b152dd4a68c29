/* Loads the engine's BPF object, which is part of evtop's own binary. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"engine_object: .incbin \"" ENGINE_OBJECT "\"\n"
	"engine_object_end:\n"
	".popsection");
extern const char engine_object[] __attribute__((visibility("hidden")));
extern const char engine_object_end[] __attribute__((visibility("hidden")));

#ifdef __x86_64__
#define ON_X86 true
#else
#define ON_X86 false
#endif

struct array_plan {
	const char *name;
	struct engine_array *array;
	size_t size, count;
};

int engine_map(const struct engine *engine, const char *name)
{
	return DYNLIB(bpf_object__find_map_fd_by_name)(engine->object, name);
}

int engine_program(const struct engine *engine, const char *name)
{
	const struct bpf_program *program =
		DYNLIB(bpf_object__find_program_by_name)(engine->object, name);

	return program && DYNLIB(bpf_program__autoload)(program) ? DYNLIB(bpf_program__fd)(program)
								 : -ENOENT;
}

int engine_run(const struct engine *engine, const char *name, int cpu, uint64_t first,
	       uint64_t second)
{
	const uint64_t arguments[] = { first, second };
	struct bpf_test_run_opts run = {
		.sz = sizeof(run),
		.ctx_in = arguments,
		.ctx_size_in = sizeof(arguments),
		.flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		.cpu = cpu < 0 ? 0 : (uint32_t)cpu,
	};
	const int code = DYNLIB(bpf_prog_test_run_opts)(engine_program(engine, name), &run);

	return code ? code : (int)run.retval;
}

static bool kernel_has_hook(const char *hook)
{
	struct btf *types = DYNLIB(btf__load_vmlinux_btf)();
	char name[64];
	bool found;

	TEXT_FORMAT(name, "btf_trace_%s", hook);
	found = types && DYNLIB(btf__find_by_name_kind)(types, name, BTF_KIND_TYPEDEF) > 0;
	DYNLIB(btf__free)(types);
	return found;
}

/* Each hook costs the whole machine something, so only those that the run needs are loaded. */
static void choose_programs(const struct engine *engine)
{
	const struct engine_config *config = &engine->config;
	bool functions = false, tracepoints = false;

	VEC_EACH(probe, engine->plan->probes) {
		functions |= probe->path != NULL;
		tracepoints |= probe->path == NULL;
	}
	const struct {
		const char *name;
		bool needed;
	} optional[] = {
		{ "on_sched_exit_tp", config->has_exit_hook },
		{ "on_sched_process_fork", config->inherit && config->follow != FOLLOW_ALL },
		{ "on_sched_process_exec", config->places > config->probe_place },
		{ "on_sys_enter", config->has_syscalls || config->has_regions },
		{ "on_sys_exit", config->has_syscalls || config->has_regions },
		{ "on_function_entry", functions },
		{ "on_function_return", functions },
		{ "on_start_point", tracepoints },
		{ "on_end_point", tracepoints },
		{ "on_sample", config->has_tags },
		{ "on_sampled_point", config->has_tags },
		{ "on_sched_migrate_task", config->has_why },
		{ "on_fault", config->has_why },
		{ "on_page_fault_user", config->has_why && ON_X86 },
		{ "on_page_fault_kernel", config->has_why && ON_X86 },
	};

	for (size_t i = 0; i < ARRAY_LEN(optional); i++)
		DYNLIB(bpf_program__set_autoload)
	(DYNLIB(bpf_object__find_program_by_name)(engine->object, optional[i].name),
	 optional[i].needed);
}

static struct bpf_map *size_map(const struct engine *engine, const char *name, size_t count)
{
	struct bpf_map *map = DYNLIB(bpf_object__find_map_by_name)(engine->object, name);

	DYNLIB(bpf_map__set_max_entries)(map, (uint32_t)MAX(count, 1));
	return map;
}

static int map_array(const struct engine *engine, const struct array_plan *plan,
		     struct error *error)
{
	const size_t count = MAX(plan->count, 1);
	void *memory = mmap(NULL, plan->size * count, PROT_READ | PROT_WRITE, MAP_SHARED,
			    engine_map(engine, plan->name), 0);

	if (memory == MAP_FAILED)
		return error_from_errno(error, "cannot map the engine's memory");
	*plan->array = (struct engine_array){ memory, plan->size, count };
	return 0;
}

static int explain_failure(int code, struct error *error)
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

int engine_load(struct engine *engine, size_t rows, size_t wanted, struct error *error)
{
	struct engine_config *config = &engine->config;
	const size_t values = config->lanes * sizeof(uint64_t);
	const struct array_plan arrays[] = {
		{ ".bss", &engine->state, sizeof(struct engine_state), 1 },
		{ "tasks", &engine->tasks,
		  sizeof(struct engine_task) + config->lanes * sizeof(struct lane), ENGINE_TASKS },
		{ "windows", &engine->windows, sizeof(struct engine_window) + values,
		  (size_t)ENGINE_TASKS * config->places },
		{ "rows", &engine->rows, sizeof(struct engine_row), rows },
		{ "columns", &engine->columns, sizeof(struct engine_column),
		  config->narrowed ? rows * (config->lanes + 1) : 0 },
		{ "why_slots", &engine->why_slots, sizeof(struct why_slot),
		  config->has_why ? WHY_SLOTS : 0 },
		{ "instances", &engine->instances, sizeof(struct engine_instance) + values,
		  config->has_regions ? ENGINE_INSTANCES : 0 },
	};
	const struct bpf_object_open_opts options = { .sz = sizeof(options),
						      .object_name = "evtop" };
	int code;

	if (!getenv("EVTOP_BPF_LOG"))
		DYNLIB(libbpf_set_print)(NULL);
	config->cpus = (uint32_t)MAX(DYNLIB(libbpf_num_possible_cpus)(), 1);
	config->has_exit_hook = kernel_has_hook("sched_exit_tp");
	engine->object = DYNLIB(bpf_object__open_mem)(
		engine_object, (size_t)(engine_object_end - engine_object), &options);
	if (!engine->object)
		return explain_failure(-errno, error);
	choose_programs(engine);
	for (size_t i = 1; i < ARRAY_LEN(arrays); i++)
		DYNLIB(bpf_map__set_value_size)
	(size_map(engine, arrays[i].name, arrays[i].count), (uint32_t)arrays[i].size);
	size_map(engine, "counters", (size_t)config->cpus * config->lanes);
	size_map(engine, "snapshots", config->has_why ? WHY_RING_BYTES : (size_t)getpagesize());
	size_map(engine, "tag_outputs", config->cpus);
	size_map(engine, "wanted", wanted);
	size_map(engine, "region_rows", config->has_regions ? ENGINE_REGIONS : 0);
	code = DYNLIB(bpf_map__set_initial_value)(
		DYNLIB(bpf_object__find_map_by_name)(engine->object, ".rodata"), config,
		sizeof(*config));
	if (code || (code = DYNLIB(bpf_object__load)(engine->object)))
		return explain_failure(code, error);
	for (size_t i = 0; i < ARRAY_LEN(arrays) && !code; i++)
		code = map_array(engine, &arrays[i], error);
	return code;
}

void engine_unload(struct engine *engine)
{
	const struct engine_array *arrays[] = { &engine->state,    &engine->tasks,
						&engine->windows,  &engine->rows,
						&engine->columns,  &engine->instances,
						&engine->why_slots };

	for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
		if (arrays[i]->at)
			munmap(arrays[i]->at, arrays[i]->size * arrays[i]->count);
	DYNLIB(bpf_object__close)(engine->object);
}

uint64_t engine_skipped_runs(const struct engine *engine)
{
	struct bpf_program *program;
	uint64_t skipped = 0;

	for (program = NULL;
	     (program = DYNLIB(bpf_object__next_program)(engine->object, program));) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		/* The hook at the end of a switch only repeats what the next edge would do. */
		if (DYNLIB(bpf_program__autoload)(program) &&
		    !text_equal(DYNLIB(bpf_program__name)(program), "on_sched_exit_tp") &&
		    !DYNLIB(bpf_obj_get_info_by_fd)(DYNLIB(bpf_program__fd)(program), &info, &size))
			skipped += info.recursion_misses;
	}
	return skipped;
}
