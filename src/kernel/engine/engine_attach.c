/* Attaches the engine's programs. Every link is a descriptor, so none outlives evtop. */
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"
#include "kernel/perf/perf.h"

enum {
	CALIBRATION_ROUNDS = 101
};

int engine_attach_hook(struct engine *engine, enum engine_program program, struct error *error)
{
	if (engine->programs[program] < 0)
		return 0;
	const int fd = libbpf.bpf_raw_tracepoint_open(NULL, engine->programs[program]);

	if (fd < 0)
		return error_set(error, -fd, "cannot attach to the kernel's %s hook: %s",
				 engine_hook_name(program), strerror(-fd));
	*VEC_PUSH(engine->fds) = fd;
	return 0;
}

int engine_attach_to_event(struct engine *engine, const struct perf_event_attr *attr, pid_t tid,
			   enum engine_program program, size_t probe)
{
	const struct bpf_link_create_opts options = { .sz = sizeof(options),
						      .perf_event.bpf_cookie = probe };
	const int event =
		perf_open(attr, (struct perf_place){ tid, tid < 0 ? sched_getcpu() : -1 }, -1);
	int link;

	if (event < 0)
		return event;
	*VEC_PUSH(engine->slow_fds) = event;
	link = libbpf.bpf_link_create(engine->programs[program], event, BPF_PERF_EVENT, &options);
	if (link < 0)
		return link;
	*VEC_PUSH(engine->slow_fds) = link;
	return 0;
}

/* The uretprobe goes first, so that no call is seen to enter but not to return. */
static int attach_function(struct engine *engine, const char *path, uint64_t offset, pid_t tid,
			   size_t probe)
{
	const int64_t type = file_read_number(-1, "/sys/bus/event_source/devices/uprobe/type");
	struct perf_event_attr attr = {
		.type = (uint32_t)type,
		.config = 1, /* a uretprobe */
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};
	const int code = type < 0 ? -ENODEV
				  : engine_attach_to_event(engine, &attr, tid,
							   PROGRAM_FUNCTION_RETURN, probe);

	attr.config = 0;
	return code ? code
		    : engine_attach_to_event(engine, &attr, tid, PROGRAM_FUNCTION_ENTRY, probe);
}

static int attach_probe(struct engine *engine, size_t index)
{
	const struct window_plan_probe *probe = &engine->plan->probes.at[index];
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = probe->end_id };
	int code = 0;

	/* In every process: a uprobe that children inherit can make fork() fail. */
	for (size_t i = 0; i < probe->offsets.len && !code; i++)
		code = attach_function(engine, probe->path, probe->offsets.at[i], -1, index);
	if (probe->path ||
	    (code = engine_attach_to_event(engine, &attr, -1, PROGRAM_END_POINT, index)))
		return code;
	attr.config = probe->start_id;
	return engine_attach_to_event(engine, &attr, -1, PROGRAM_START_POINT, index);
}

int engine_attach_probes(struct engine *engine, struct error *error)
{
	for (size_t i = 0; i < engine->plan->probes.len; i++) {
		const struct window_plan_probe *probe = &engine->plan->probes.at[i];
		const int code = attach_probe(engine, i);

		if (!code)
			continue;
		error_describe(error, "cannot put a probe on %s: %s", probe->name, strerror(-code));
		if (code == -ENODEV)
			error_advise(error, "This kernel was built without CONFIG_UPROBE_EVENTS.");
		else if (code == -EACCES || code == -EPERM)
			error_advise(error, "That takes CAP_SYS_ADMIN here. Use sudo.");
		else if (code == -EEXIST)
			error_advise(error,
				     "A tracepoint can start only one window, and end only one.");
		else if (probe->path)
			error_advise(
				error,
				"The kernel cannot step over its first instruction. Try its caller.");
		return -ENOTSUP;
	}
	return 0;
}

static __attribute__((noinline)) void empty_function(void)
{
	__asm__ volatile("");
}

/* The first object is evtop itself. */
static int find_own_offset(struct dl_phdr_info *object, size_t size, void *offset)
{
	const uintptr_t address = (uintptr_t)empty_function - object->dlpi_addr;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*(uint64_t *)offset = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static void empty_syscall(void)
{
	prctl(ENGINE_MARKER, MARKER_EMPTY_SYSCALL, 0, 0, 0);
}

static void empty_region(void)
{
	prctl(ENGINE_MARKER, MARKER_BEGIN, "", 0, 0);
	prctl(ENGINE_MARKER, MARKER_END, 0, 0, 0);
}

static bool probe_own_function(struct engine *engine)
{
	uint64_t offset = 0;

	for (size_t i = 0; i < engine->plan->probes.len; i++)
		if (engine->plan->probes.at[i].path)
			return dl_iterate_phdr(find_own_offset, &offset) && offset &&
			       !attach_function(engine, "/proc/self/exe", offset, 0, i);
	return false;
}

void engine_calibrate(struct engine *engine)
{
	const struct {
		bool wanted;
		void (*volatile run)(void);
	} kinds[CALIBRATIONS] = {
		[CALIBRATE_SYSCALL] = { engine->config.has_syscalls, empty_syscall },
		[CALIBRATE_FUNCTION] = { probe_own_function(engine), empty_function },
		[CALIBRATE_REGION] = { engine->config.has_regions, empty_region },
	};

	for (size_t kind = 0; kind < CALIBRATIONS; kind++) {
		if (!kinds[kind].wanted)
			continue;
		engine_run(engine, PROGRAM_BEGIN_CALIBRATION, -1,
			   engine->rows.count - CALIBRATIONS + kind);
		for (int round = 0; round < CALIBRATION_ROUNDS; round++)
			kinds[kind].run();
		engine_run(engine, PROGRAM_END_CALIBRATION, -1, 0);
	}
}
