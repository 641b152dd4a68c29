/* Loads the engine's BPF object, which is part of evtop's own binary. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/kernel_types.h"
#include "kernel/engine/libbpf.h"

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"engine_object: .incbin \"" BPF_OBJECTS "/engine.bpf.o\"\n"
	"engine_object_end:\n"
	".balign 8\n"
	"split_object: .incbin \"" BPF_OBJECTS "/split.bpf.o\"\n"
	"split_object_end:\n"
	".balign 8\n"
	"reader_object: .incbin \"" BPF_OBJECTS "/reader.bpf.o\"\n"
	"reader_object_end:\n"
	".popsection");
extern const char engine_object[] __attribute__((visibility("hidden")));
extern const char engine_object_end[] __attribute__((visibility("hidden")));
extern const char split_object[] __attribute__((visibility("hidden")));
extern const char split_object_end[] __attribute__((visibility("hidden")));
extern const char reader_object[] __attribute__((visibility("hidden")));
extern const char reader_object_end[] __attribute__((visibility("hidden")));

DYNLIB_DEFINE(libbpf, LIBBPF_FUNCTIONS, "libbpf.so.1", "libbpf1");

struct map_plan {
	const char *name;
	size_t count;               /* of elements */
	int *fd;                    /* gets its descriptor, or is NULL */
	struct engine_array *array; /* gets its memory, or is NULL */
	size_t size;                /* of an element, or 0 if it is as declared */
};

static bool has_hook(const struct btf *kernel, enum engine_program program)
{
	char name[64];

	TEXT_FORMAT(name, "btf_trace_%s", engine_hook_name(program));
	return kernel && libbpf.btf__find_by_name_kind(kernel, name, BTF_KIND_TYPEDEF) > 0;
}

static struct bpf_map *find_map(const struct bpf_object *object, const char *name)
{
	return libbpf.bpf_object__find_map_by_name(object, name);
}

/* The kernel has no empty maps, so one that the run does not need gets a single element. */
static void size_map(const struct bpf_object *object, const struct map_plan *plan)
{
	struct bpf_map *map = find_map(object, plan->name);

	libbpf.bpf_map__set_max_entries(map, (uint32_t)MAX(plan->count, 1));
	if (plan->size)
		libbpf.bpf_map__set_value_size(map, (uint32_t)plan->size);
}

static int reach_map(const struct bpf_object *object, const struct map_plan *plan,
		     struct error *error)
{
	const int fd = libbpf.bpf_map__fd(find_map(object, plan->name));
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
			"A seccomp filter or a security module may forbid it; see: sudo dmesg");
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

static void size_maps(const struct bpf_object *object, const struct map_plan *plans, size_t count)
{
	for (size_t i = 0; i < count; i++)
		size_map(object, &plans[i]);
}

static int reach_maps(const struct bpf_object *object, const struct map_plan *plans, size_t count,
		      struct error *error)
{
	int code = 0;

	for (size_t i = 0; i < count && !code; i++)
		code = reach_map(object, &plans[i], error);
	return code;
}

enum {
	CAUSE_MAPS = 8
};

/* The maps that only the programs which find causes use. */
static void plan_cause_maps(struct engine *engine, const struct engine_config *config,
			    struct map_plan *plans)
{
	const size_t booked = config->has_time && config->has_causes ? 2 * WAITS_BOOKED_MAX : 0;
	const struct map_plan maps[CAUSE_MAPS] = {
		{ "scratches", .count = config->has_causes ? HIT_SCRATCHES : 0 },
		{ "hit_classes", config->has_causes ? HIT_CLASSES : 0, NULL, &engine->hit_classes,
		  sizeof(struct hit_class) },
		{ "hit_causes", config->has_causes ? HIT_CAUSES : 0, NULL, &engine->hit_causes,
		  sizeof(struct hit_cause) },
		{ "hit_routes", config->has_causes ? HIT_ROUTES : 0, NULL, &engine->hit_routes,
		  sizeof(uint64_t) },
		{ "booked_waits", booked, NULL, &engine->booked_waits, sizeof(struct booked_wait) },
		{ "booked_order", booked, NULL, &engine->booked_order, sizeof(uint64_t) },
		{ "kernel_name", 1, NULL, &engine->kernel_name, sizeof(struct kernel_name) },
		{ "snapshots", 1, .fd = &engine->maps.snapshots },
	};

	memcpy(plans, maps, sizeof(maps));
}

/* libbpf keeps copies of what it needs, so evtop's own need not stay in memory. */
static void drop_pages(const char *start, const char *end)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	const char *first = start + -(uintptr_t)start % page;

	madvise((void *)first, (size_t)(end - first) / page * page, MADV_DONTNEED);
}

/* `types` is a file that stands in for the kernel's types, or NULL. */
static struct bpf_object *open_object(const char *start, const char *end, const char *types)
{
	enum {
		/* Otherwise libbpf tries a refused program again with a full log, which is slow. */
		LOG_ONLY_TOTALS = 4
	};
	struct bpf_object_open_opts options;

	LIBBPF_CLEAR_OPTIONS(options);
	options.object_name = "evtop"; /* objects of one name have maps of the same names */
	options.btf_custom_path = types;
	options.kernel_log_level = getenv("EVTOP_BPF_LOG") ? 0 : LOG_ONLY_TOTALS;
	return libbpf.bpf_object__open_mem(start, (size_t)(end - start), &options);
}

/* The last two are as for engine_open_split_object(). `kernel` may be NULL. */
static struct bpf_object *open_with_few_types(const char *start, const char *end,
					      const struct btf *kernel,
					      struct engine_config *config, int *types)
{
	struct bpf_object *object = NULL;
	char path[32];

	*types = kernel ? memfd_create("evtop-types", MFD_CLOEXEC) : -1;
	TEXT_FORMAT(path, "/proc/self/fd/%d", *types);
	if (!access(path, R_OK) && (object = open_object(start, end, path)) &&
	    !kernel_types_write(kernel, libbpf.bpf_object__btf(object), *types,
				config->kernel_types, ENGINE_KERNEL_TYPES))
		return object;
	libbpf.bpf_object__close(object);
	file_close(types);
	memset(config->kernel_types, 0, sizeof(config->kernel_types));
	return open_object(start, end, NULL);
}

static struct bpf_object *open_later_object(const char *start, const char *end,
					    struct engine_config *config, int *types)
{
	struct btf *kernel = libbpf.btf__load_vmlinux_btf();
	struct bpf_object *object = open_with_few_types(start, end, kernel, config, types);
	const int failure = errno;

	libbpf.btf__free(kernel);
	errno = failure;
	return object;
}

static int load_with(struct bpf_object *object, const struct engine_config *config,
		     struct error *error)
{
	int code = libbpf.bpf_map__set_initial_value(find_map(object, ".rodata"), config,
						     sizeof(*config));

	return code || (code = libbpf.bpf_object__load(object))
		       ? engine_explain_failure(code, error)
		       : 0;
}

static int load_object(struct engine *engine, size_t rows, size_t wanted, struct error *error)
{
	const struct engine_config *config = &engine->config;
	struct bpf_object *object = engine->object;
	const size_t values = config->lanes * sizeof(uint64_t);
	const size_t lane_size =
		sizeof(struct lane) + (config->narrowed ? sizeof(struct window_lane) : 0);
	const struct map_plan state = { ".bss", 1, NULL, &engine->state,
					sizeof(struct engine_state) };
	const struct map_plan maps[] = {
		{ "counters", (size_t)config->cpus * config->lanes, .fd = &engine->maps.counters },
		{ "cpu_totals", config->counts_by_cpu ? config->cpus : 0, NULL, &engine->cpu_totals,
		  roundup(MAX(values, 1), (size_t)ENGINE_CACHE_LINE) },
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
		{ "process_notes", MAX(config->note_ring_bytes, (size_t)getpagesize()),
		  .fd = &engine->maps.process_notes },
		{ "region_rows", .count = config->region_names },
		{ "instances", config->has_regions ? ENGINE_INSTANCES : 0, NULL, &engine->instances,
		  sizeof(struct engine_instance) + values },
		{ "tag_outputs", config->has_tags ? config->cpus : 0,
		  .fd = &engine->maps.tag_outputs },
		{ "absences", config->has_time ? config->slots : 0, NULL, &engine->absences,
		  sizeof(struct engine_absence) },
		{ "wait_lists",
		  config->has_time && config->slow_places
			  ? MIN(WAIT_LISTS, config->slots * config->places)
			  : 0,
		  NULL, &engine->wait_lists, sizeof(struct wait_list) },
		{ "slowest", rows * config->slow_places, NULL, &engine->slowest,
		  sizeof(struct engine_slow) + values },
	};
	struct map_plan cause_maps[CAUSE_MAPS];
	int code;

	plan_cause_maps(engine, config, cause_maps);
	for (enum engine_program program = 0; program < PROGRAMS; program++)
		libbpf.bpf_program__set_autoload(engine_find_program(object, program),
						 engine_needs_program(engine, config, program));
	size_maps(object, maps, ARRAY_LEN(maps));
	size_maps(object, cause_maps, CAUSE_MAPS);
	if ((code = load_with(object, config, error)))
		return code;
	for (enum engine_program program = 0; program < PROGRAMS; program++)
		engine->programs[program] =
			engine_needs_program(engine, config, program)
				? libbpf.bpf_program__fd(engine_find_program(object, program))
				: -ENOENT;
	if ((code = reach_map(object, &state, error)) ||
	    (code = reach_maps(object, maps, ARRAY_LEN(maps), error)) ||
	    (code = engine_open_process_ring(engine, error)))
		return code;
	return config->has_causes ? reach_maps(object, cause_maps, CAUSE_MAPS, error) : 0;
}

static void silence_once(void)
{
	if (!getenv("EVTOP_BPF_LOG"))
		libbpf.libbpf_set_print(NULL);
}

static void silence_libbpf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, silence_once);
}

struct bpf_object *engine_open_reader_object(void)
{
	silence_libbpf();
	return open_object(reader_object, reader_object_end, NULL);
}

int engine_load(struct engine *engine, size_t rows, size_t wanted, struct error *error)
{
	silence_libbpf();
	struct btf *kernel = libbpf.btf__load_vmlinux_btf();
	int types, code;

	engine->config.has_exit_hook = has_hook(kernel, PROGRAM_SCHED_EXIT_TP);
	engine->object = open_with_few_types(engine_object, engine_object_end, kernel,
					     &engine->config, &types);
	code = engine->object ? 0 : engine_explain_failure(-errno, error);
	libbpf.btf__free(kernel);
	if (!code)
		code = load_object(engine, rows, wanted, error);
	file_close(&types);
	drop_pages(engine_object, engine_object_end);
	return code;
}

struct bpf_object *engine_open_split_object(struct engine_config *config, int *types)
{
	return open_later_object(split_object, split_object_end, config, types);
}

int engine_share_maps(const struct engine *engine, const struct bpf_object *object,
		      const char *const *own, size_t own_count)
{
	const struct bpf_object *latest =
		engine->cause_object ? engine->cause_object : engine->object;
	int code = 0;

	for (struct bpf_map *map = NULL;
	     !code && (map = libbpf.bpf_object__next_map(object, map));) {
		const char *name = libbpf.bpf_map__name(map);
		const struct bpf_map *shared =
			strstr(name, ".rodata") || text_starts_with(name, "next_")
				? NULL
				: find_map(latest, name);

		for (size_t i = 0; i < own_count; i++)
			shared = text_equal(name, own[i]) ? NULL : shared;
		if (shared)
			code = libbpf.bpf_map__reuse_fd(map, libbpf.bpf_map__fd(shared));
	}
	return code;
}

/* The map through which a later program takes over from this one, or NULL. */
static const struct bpf_map *find_handover(const struct engine *engine, enum engine_program program)
{
	char name[64];

	TEXT_FORMAT(name, "next_%s", engine_hook_name(program));
	return find_map(engine->object, name);
}

static bool comes_with_causes(const struct engine *engine, const struct engine_config *config,
			      enum engine_program program)
{
	return engine_needs_program(engine, config, program) &&
	       (!engine_needs_program(engine, &engine->config, program) ||
		find_handover(engine, program));
}

static int hand_over(struct engine *engine, enum engine_program program, struct error *error)
{
	const struct bpf_map *handover = find_handover(engine, program);
	const int fd = libbpf.bpf_program__fd(engine_find_program(engine->cause_object, program));
	const uint32_t first = 0;

	engine->programs[program] = fd;
	if (handover &&
	    libbpf.bpf_map_update_elem(libbpf.bpf_map__fd(handover), &first, &fd, BPF_ANY))
		return error_from_errno(error, "cannot replace the program on %s",
					engine_hook_name(program));
	return 0;
}

static int load_cause_object(struct engine *engine, struct bpf_object *object,
			     const struct engine_config *config, struct error *error)
{
	struct map_plan maps[CAUSE_MAPS];
	const char *own[CAUSE_MAPS];
	int code;

	plan_cause_maps(engine, config, maps);
	for (size_t i = 0; i < CAUSE_MAPS; i++)
		own[i] = maps[i].name;
	for (enum engine_program program = 0; program < PROGRAMS; program++)
		libbpf.bpf_program__set_autoload(engine_find_program(object, program),
						 comes_with_causes(engine, config, program));
	size_maps(object, maps, CAUSE_MAPS);
	if ((code = engine_share_maps(engine, object, own, CAUSE_MAPS)))
		return engine_explain_failure(code, error);
	return (code = load_with(object, config, error))
		       ? code
		       : reach_maps(object, maps, CAUSE_MAPS, error);
}

int engine_load_causes(struct engine *engine, struct error *error)
{
	struct engine_config config = engine->config;
	struct bpf_object *object;
	int types, code;

	if (!config.defers_causes || engine->cause_object)
		return 0;
	config.defers_causes = false;
	config.has_causes = true;
	if (!(object = open_later_object(engine_object, engine_object_end, &config, &types)))
		return engine_explain_failure(-errno, error);
	code = load_cause_object(engine, object, &config, error);
	file_close(&types);
	if (code) {
		libbpf.bpf_object__close(object);
		return code;
	}
	engine->cause_object = object;
	for (enum engine_program program = 0; program < PROGRAMS && !code; program++)
		if (comes_with_causes(engine, &config, program))
			code = hand_over(engine, program, error);
	return code;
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
	libbpf.bpf_object__close(engine->cause_object);
	libbpf.bpf_object__close(engine->object);
}
