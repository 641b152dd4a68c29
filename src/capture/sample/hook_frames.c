#include "capture/sample/hook_frames.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

/* The ways into BPF programs and counters: from tracepoints, software events and uprobes. */
static const char *const entries[] = {
	"__traceiter_",     "__bpf_trace_",       "bpf_trace_run",
	"perf_trace_",      "perf_syscall_",      "__perf_sw_event",
	"___perf_sw_event", "perf_swevent_event", "uprobe_notify_resume",
};

size_t hook_frames_count(const char *const *functions, size_t count)
{
	size_t inside = 0;

	/* Work that an interrupt does on top of a hook is not the hook's. */
	for (size_t frame = 0; frame < count && !strstr(functions[frame], "softirq"); frame++)
		for (size_t i = 0; i < ARRAY_LEN(entries); i++)
			if (text_starts_with(functions[frame], entries[i]))
				inside = frame + 1;
	return inside;
}
