/* Attaches the programs that gather causes, and takes their snapshots. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/engine/engine_bpf.h"
#include "kernel/perf/perf.h"

static int keep(struct engine *engine, int fd)
{
	if (fd >= 0)
		*VEC_PUSH(engine->why_fds) = fd;
	return fd;
}

static int attach_faults(struct engine *engine, int cpu)
{
	/* The start goes last, so that no fault is seen to start but not to end. */
	static const uint64_t events[] = {
		[FAULT_STARTS] = PERF_COUNT_SW_PAGE_FAULTS,
		[FAULT_MINOR] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
		[FAULT_MAJOR] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	};
	int fd = 0;

	for (size_t i = ARRAY_LEN(events); i-- > 0 && fd >= 0;) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						      .config = events[i],
						      .sample_period = 1,
						      .sample_type = PERF_SAMPLE_ADDR };
		const struct bpf_link_create_opts options = { .sz = sizeof(options),
							      .perf_event.bpf_cookie = i };

		fd = keep(engine, perf_open(&attr, (struct perf_place){ -1, cpu }, -1));
		if (fd >= 0)
			fd = keep(engine,
				  DYNLIB(bpf_link_create)(engine_program(engine, "on_fault"), fd,
							  BPF_PERF_EVENT, &options));
	}
	return fd == -ENODEV ? 0 : fd; /* offline */
}

static int take_one(void *context, void *snapshot, size_t size)
{
	struct engine *engine = context;

	if (size >= sizeof(struct why_snapshot))
		memcpy(VEC_PUSH(engine->taken), snapshot, sizeof(struct why_snapshot));
	/* Ends this turn, which a busy producer could otherwise make endless. */
	return engine->taken.len < WHY_RING_BYTES / sizeof(struct why_snapshot) ? 0 : -EAGAIN;
}

int engine_start_why(struct engine *engine, struct error *error)
{
	static const char *const hooks[] = { "on_sched_migrate_task", "on_page_fault_user",
					     "on_page_fault_kernel" };
	int code;

	engine->snapshots =
		DYNLIB(ring_buffer__new)(engine_map(engine, "snapshots"), take_one, engine, NULL);
	code = engine->snapshots ? 0 : -errno;
	for (size_t i = 0; i < ARRAY_LEN(hooks) && code >= 0; i++)
		if (engine_program(engine, hooks[i]) >= 0)
			code = keep(engine, DYNLIB(bpf_raw_tracepoint_open)(
						    NULL, engine_program(engine, hooks[i])));
	for (size_t i = 0; i < engine->cpus.len && code >= 0; i++)
		code = attach_faults(engine, engine->cpus.at[i]);
	if (code < 0) {
		engine_end_why(engine);
		return error_set(error, -code, "cannot attach the programs that find causes: %s",
				 strerror(-code));
	}
	((struct engine_state *)engine_at(&engine->state, 0))->why = 1;
	return engine_map(engine, "snapshots");
}

void engine_take_snapshots(struct engine *engine)
{
	engine->taken.len = 0;
	DYNLIB(ring_buffer__consume)(engine->snapshots);
}

void engine_end_why(struct engine *engine)
{
	VEC_EACH(fd, engine->why_fds)
		close(*fd);
	VEC_FREE(engine->why_fds);
	VEC_FREE(engine->taken);
	DYNLIB(ring_buffer__free)(engine->snapshots);
	engine->snapshots = NULL;
}
