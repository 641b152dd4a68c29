/* Attaches the engine's programs. Every link is a descriptor, so none outlives evtop. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "base/clock.h"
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

int engine_link_to_event(const struct engine *engine, enum engine_program program, int event,
			 size_t cookie)
{
	return libbpf_link_to_event(engine->programs[program], event, cookie);
}

int engine_attach_to_event(struct engine *engine, const struct perf_event_attr *attr, pid_t tid,
			   enum engine_program program, size_t probe)
{
	const int event =
		perf_open(attr, (struct perf_place){ tid, tid < 0 ? sched_getcpu() : -1 }, -1);
	int link;

	if (event < 0)
		return event;
	*VEC_PUSH(engine->slow_fds) = event;
	if ((link = engine_link_to_event(engine, program, event, probe)) < 0)
		return link;
	*VEC_PUSH(engine->slow_fds) = link;
	return 0;
}

/* The end goes first, so that no window is seen to open but not to close. */
static int attach_pair(struct engine *engine, size_t index)
{
	const struct window_plan_probe *probe = &engine->plan->probes.at[index];
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = probe->end_id };
	const int code = engine_attach_to_event(engine, &attr, -1, PROGRAM_END_POINT, index);

	attr.config = probe->start_id;
	return code ? code : engine_attach_to_event(engine, &attr, -1, PROGRAM_START_POINT, index);
}

int engine_attach_pairs(struct engine *engine, struct error *error)
{
	for (size_t i = 0; i < engine->plan->probes.len; i++) {
		const struct window_plan_probe *probe = &engine->plan->probes.at[i];
		const int code = probe->path ? 0 : attach_pair(engine, i);

		if (!code)
			continue;
		error_describe(error, "cannot put a probe on %s: %s", probe->name, strerror(-code));
		if (code == -EACCES || code == -EPERM)
			error_advise(error, "That takes CAP_SYS_ADMIN here. Use sudo.");
		else if (code == -EEXIST)
			error_advise(error,
				     "A tracepoint can start only one window, and end only one.");
		return -ENOTSUP;
	}
	return 0;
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

/* Runs it many times, and returns the shortest that it took. */
static uint64_t time_rounds(void (*run)(void))
{
	uint64_t shortest_ns = UINT64_MAX;

	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		const uint64_t start_ns = clock_now();

		run();
		const uint64_t took_ns = clock_now() - start_ns;

		shortest_ns = MIN(shortest_ns, took_ns);
	}
	return shortest_ns;
}

void engine_calibrate(struct engine *engine)
{
	const struct {
		bool wanted;
		void (*volatile run)(void);
	} kinds[CALIBRATIONS] = {
		[CALIBRATE_SYSCALL] = { engine->config.has_syscalls, empty_syscall },
		[CALIBRATE_FUNCTION] = { window_plan_first(engine->plan, PROBE_FUNCTION),
					 engine_call_empty_function },
		[CALIBRATE_USDT] = { engine->config.has_usdt, engine_pass_empty_pair },
		[CALIBRATE_REGION] = { engine->config.has_regions, empty_region },
	};

	engine_probe_self(engine, true);
	for (size_t kind = 0; kind < CALIBRATIONS; kind++) {
		if (!kinds[kind].wanted)
			continue;
		/* The syscall is the target's own work. A marker and a trap are not. */
		const uint64_t bare_ns = kind == CALIBRATE_SYSCALL ? time_rounds(empty_syscall) : 0;

		engine_run(engine, PROGRAM_BEGIN_CALIBRATION, -1,
			   engine->rows.count - CALIBRATIONS + kind);
		const uint64_t took_ns = time_rounds(kinds[kind].run);

		engine->window_costs_ns[kind] = took_ns - MIN(took_ns, bare_ns);
		engine_run(engine, PROGRAM_END_CALIBRATION, -1, 0);
	}
	engine_probe_self(engine, false);
}
