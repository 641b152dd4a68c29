/* Attaches the engine's programs. Every link is a descriptor, so none outlives evtop. */
#include <bpf/bpf.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/perf/perf.h"

enum {
	ROUNDS = 101
};

int engine_attach_hook(struct engine *engine, const char *hook, struct error *error)
{
	char name[64];
	int fd;

	TEXT_FORMAT(name, "on_%s", hook);
	fd = engine_program(engine, name);
	if (fd < 0)
		return 0;
	fd = DYNLIB(bpf_raw_tracepoint_open)(NULL, fd);
	if (fd < 0)
		return error_set(error, -fd, "cannot attach to the kernel's %s hook: %s", hook,
				 strerror(-fd));
	*VEC_PUSH(engine->fds) = fd;
	return 0;
}

int engine_attach_to_event(struct engine *engine, const struct perf_event_attr *attr, pid_t tid,
			   const char *program, size_t probe)
{
	const struct bpf_link_create_opts options = { .sz = sizeof(options),
						      .perf_event.bpf_cookie = probe };
	const int event =
		perf_open(attr, (struct perf_place){ tid, tid < 0 ? sched_getcpu() : -1 }, -1);
	int link;

	if (event < 0)
		return event;
	*VEC_PUSH(engine->slow_fds) = event;
	link = DYNLIB(bpf_link_create)(engine_program(engine, program), event, BPF_PERF_EVENT,
				       &options);
	if (link < 0)
		return link;
	*VEC_PUSH(engine->slow_fds) = link;
	return 0;
}

/* The return probe goes first, so that no call is seen to enter but not to return. */
static int attach_function(struct engine *engine, const char *path, uint64_t offset, pid_t tid,
			   size_t probe)
{
	const int64_t type = file_read_number(-1, "/sys/bus/event_source/devices/uprobe/type");
	struct perf_event_attr attr = {
		.type = (uint32_t)type,
		.config = 1, /* a return probe */
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};
	const int code =
		type < 0 ? -ENODEV
			 : engine_attach_to_event(engine, &attr, tid, "on_function_return", probe);

	attr.config = 0;
	return code ? code : engine_attach_to_event(engine, &attr, tid, "on_function_entry", probe);
}

static int attach_probe(struct engine *engine, size_t index)
{
	const struct window_plan_probe *probe = &engine->plan->probes.at[index];
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = probe->end_id };
	int code = 0;

	/* In every process: a probe that children inherit can make fork() fail. */
	for (size_t i = 0; i < probe->offsets.len && !code; i++)
		code = attach_function(engine, probe->path, probe->offsets.at[i], -1, index);
	if (probe->path ||
	    (code = engine_attach_to_event(engine, &attr, -1, "on_end_point", index)))
		return code;
	attr.config = probe->start_id;
	return engine_attach_to_event(engine, &attr, -1, "on_start_point", index);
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
	prctl(ENGINE_MARKER, MARKER_REHEARSE_SYSCALL, 0, 0, 0);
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

void engine_rehearse(struct engine *engine)
{
	const struct {
		bool wanted;
		void (*volatile run)(void);
	} kinds[REHEARSALS] = {
		[REHEARSE_SYSCALL] = { engine->config.has_syscalls, empty_syscall },
		[REHEARSE_FUNCTION] = { probe_own_function(engine), empty_function },
		[REHEARSE_REGION] = { engine->config.has_regions, empty_region },
	};

	for (size_t kind = 0; kind < REHEARSALS; kind++) {
		if (!kinds[kind].wanted)
			continue;
		engine_run(engine, "enlist", -1, ENLIST_REHEARSE,
			   engine->rows.count - REHEARSALS + kind);
		for (int round = 0; round < ROUNDS; round++)
			kinds[kind].run();
		engine_run(engine, "enlist", -1, ENLIST_LEAVE, 0);
	}
}
