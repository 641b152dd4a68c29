/* Attaches the programs that say which windows a sample is in. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "kernel/engine/engine_bpf.h"

int engine_send_tags(const struct engine *engine, int cpu, int fd)
{
	return DYNLIB(bpf_map_update_elem)(engine_map(engine, "tag_outputs"), &cpu, &fd, BPF_ANY);
}

int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd)
{
	const struct perf_event_attr tracepoint = { .type = attr->type, .config = attr->config };
	int code;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return ioctl(fd, PERF_EVENT_IOC_SET_BPF, engine_program(engine, "on_sample"))
			       ? -errno
			       : 0;
	code = engine->tags_tracepoint
		       ? 0
		       : engine_attach_to_event(engine, &tracepoint, -1, "on_sampled_point", 0);
	engine->tags_tracepoint = !code;
	return code;
}
