#include "prove/figure_counters.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/perf/perf.h"

static void look_up(struct instrument *instrument, struct machine *machine, const char *name)
{
	event_list events = { 0 };
	struct error error;

	if (resolve_events(machine, name, &events, &error)) {
		TEXT_FORMAT(instrument->lack, "this kernel has no %s", name);
	} else if (!status_has_value(events.at[0].info.status)) {
		/* Only the cause: the remedy is long, and would follow a dozen experiments. */
		const char *note = events.at[0].info.note, *end = strstr(note, ". ");

		TEXT_FORMAT(instrument->lack, "%.*s", end ? (int)(end - note) : -1, note);
	} else {
		instrument->attr = events.at[0].attr;
		instrument->nanoseconds = events.at[0].info.nanoseconds;
	}
	VEC_FREE(events);
}

/* A tracepoint's fields hold the ids of the first pid namespace, whose inode number is fixed. */
static bool has_other_pids(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != 0xeffffffcU;
}

struct lab *lab_new(struct machine *machine)
{
	struct lab *lab = alloc_array(1, sizeof(*lab));

	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (figure_spec(figure)->event)
			look_up(&lab->instruments[figure], machine, figure_spec(figure)->event);
	return lab;
}

void lab_free(struct lab *lab)
{
	perf_close_in_background(lab->held.at, lab->held.len);
	VEC_FREE(lab->held);
	kallsyms_free(&lab->kallsyms);
	free(lab);
}

void lab_explain(char reason[EVIDENCE_REASON_SIZE], int code, bool cpu_wide)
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

const struct instrument *lab_instrument(struct lab *lab, enum figure figure)
{
	struct instrument *instrument = &lab->instruments[figure];
	const struct figure_spec *spec = figure_spec(figure);
	int fd;

	if (instrument->tried || instrument->lack[0] || !spec->event)
		return instrument;
	instrument->tried = true;
	if (spec->whose != WHOSE_ANY && has_other_pids()) {
		TEXT_COPY(instrument->lack,
			  "in a pid namespace, the ids in a tracepoint's fields are unknown");
		return instrument;
	}
	instrument->attr.exclude_kernel = spec->user_only;
	fd = hold(instrument->attr, spec->post == POST_CPUS);
	if (fd == -EACCES && spec->user_will_do) {
		instrument->attr.exclude_kernel = 1;
		fd = hold(instrument->attr, false);
	}
	if (fd < 0)
		lab_explain(instrument->lack, fd, spec->post == POST_CPUS);
	else
		*VEC_PUSH(lab->held) = fd;
	return instrument;
}
