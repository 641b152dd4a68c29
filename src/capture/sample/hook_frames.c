#include "capture/sample/hook_frames.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

/* The ways into BPF programs and counters: from tracepoints, software events, uprobes and readings.
 */
static const char *const entries[] = {
	"__traceiter_",         "__bpf_trace_",
	"bpf_trace_run",        "perf_trace_",
	"perf_syscall_",        "__perf_sw_event",
	"___perf_sw_event",     "perf_swevent_event",
	"uprobe_notify_resume", "__bpf_prog_test_run_raw_tp",
};

/* The kernel cannot unwind from a program's first instructions, so there it is told by its name. */
static bool is_entry(const char *function)
{
	for (size_t i = 0; i < ARRAY_LEN(entries); i++)
		if (text_starts_with(function, entries[i]))
			return true;
	return text_starts_with(function, "bpf_prog_") &&
	       (strstr(function, "_on_") || strstr(function, "_flush"));
}

size_t hook_frames_count(const char *const *functions, size_t count)
{
	size_t inside = 0;

	for (size_t frame = 0; frame < count; frame++)
		if (is_entry(functions[frame]))
			inside = frame + 1;
		else if (strstr(functions[frame], "softirq"))
			break; /* work that an interrupt does on top of a hook is not the hook's */
	return inside;
}
