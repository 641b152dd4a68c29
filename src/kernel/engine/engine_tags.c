/* Attaches the programs that say which windows a sample is in, and reads what they say. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "kernel/engine/engine_private.h"
#include "kernel/engine/libbpf.h"

int engine_send_tags(const struct engine *engine, int cpu, int fd)
{
	return libbpf.bpf_map_update_elem(engine->maps.tag_outputs, &cpu, &fd, BPF_ANY);
}

int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd)
{
	const struct perf_event_attr tracepoint = { .type = attr->type, .config = attr->config };
	int code;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return ioctl(fd, PERF_EVENT_IOC_SET_BPF, engine->programs[PROGRAM_SAMPLE]) ? -errno
											   : 0;
	if (ids_contain(&engine->tagged_tracepoints, (int)attr->config))
		return 0;
	code = engine_attach_to_event(engine, &tracepoint, -1, PROGRAM_SAMPLED_POINT, 0);
	if (!code)
		ids_add(&engine->tagged_tracepoints, (int)attr->config);
	return code;
}

bool engine_read_tag(const struct engine *engine, const uint64_t *period,
		     struct engine_open_rows *open)
{
	struct engine_tag_place places[ENGINE_PLACES];
	const uint32_t count = engine->config.places;

	if (*period >> 32 != TAG_MARK)
		return false;
	memcpy(places, period + 1, count * sizeof(*places));
	for (open->count = 0;;) {
		struct engine_tag_place *oldest = NULL;

		for (uint32_t i = 0; i < count; i++)
			if (places[i].row && (!oldest || places[i].start_ns < oldest->start_ns))
				oldest = &places[i];
		if (!oldest)
			return true;
		open->rows[open->count++] = (uint32_t)oldest->row - 1;
		oldest->row = 0;
	}
}
