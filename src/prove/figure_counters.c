#include "prove/figure_counters.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/perf/perf.h"

static void look_up(struct figure_counter *counter, struct machine *machine, const char *name)
{
	event_list events = { 0 };
	struct error error;

	if (resolve_events(machine, name, &events, &error)) {
		TEXT_FORMAT(counter->obstacle, "this kernel has no %s", name);
	} else if (!status_has_value(events.at[0].info.status)) {
		/* Only the cause: the remedy is long, and would follow a dozen experiments. */
		const char *note = events.at[0].info.note, *end = strstr(note, ". ");

		TEXT_FORMAT(counter->obstacle, "%.*s", end ? (int)(end - note) : -1, note);
	} else {
		counter->attr = events.at[0].attr;
	}
	VEC_FREE(events);
}

/* A tracepoint's fields hold the ids of the first pid namespace, whose inode number is fixed. */
static bool has_other_pids(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != 0xeffffffcU;
}

struct figure_counters *figure_counters_new(struct machine *machine)
{
	struct figure_counters *counters = alloc_array(1, sizeof(*counters));

	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (figure_spec(figure)->event)
			look_up(&counters->by_figure[figure], machine, figure_spec(figure)->event);
	return counters;
}

void figure_counters_free(struct figure_counters *counters)
{
	perf_close_in_background(counters->held.at, counters->held.len);
	VEC_FREE(counters->held);
	free(counters);
}

void figure_counters_explain(char reason[EVIDENCE_REASON_SIZE], int code, bool cpu_wide)
{
	const struct access access = access_inspect();
	struct error error;

	if (code == -EACCES || code == -EPERM || code == -ENOSYS)
		access_explain(&access, cpu_wide ? NEED_CPU_WIDE : NEED_KERNEL, &error);
	else
		error_describe(&error, "a counter did not open: %s", strerror(-code));
	text_copy(reason, EVIDENCE_REASON_SIZE, error.cause);
}

static int hold(struct perf_event_attr attr, bool cpu_wide)
{
	attr.disabled = 1;
	return perf_open(&attr,
			 cpu_wide ? (struct perf_place){ -1, sched_getcpu() }
				  : (struct perf_place){ 0, -1 },
			 -1);
}

const struct figure_counter *figure_counters_get(struct figure_counters *counters,
						 enum figure figure)
{
	struct figure_counter *counter = &counters->by_figure[figure];
	const struct figure_spec *spec = figure_spec(figure);
	int fd;

	if (counter->tried || counter->obstacle[0] || !spec->event)
		return counter;
	counter->tried = true;
	if (spec->pid_filter != PID_ANY && has_other_pids()) {
		TEXT_COPY(counter->obstacle,
			  "in a pid namespace, the ids in a tracepoint's fields are unknown");
		return counter;
	}
	counter->attr.exclude_kernel = spec->user_only;
	fd = hold(counter->attr, spec->placement == PLACEMENT_CPUS);
	if (fd == -EACCES && spec->user_will_do) {
		counter->attr.exclude_kernel = 1;
		fd = hold(counter->attr, false);
	}
	if (fd < 0)
		figure_counters_explain(counter->obstacle, fd, spec->placement == PLACEMENT_CPUS);
	else
		*VEC_PUSH(counters->held) = fd;
	return counter;
}
