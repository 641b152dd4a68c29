#include "kernel/uprobe/trace_events.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/host/helper.h"

enum {
	REMOVAL_TRIES = 30000,
	REMOVAL_PAUSE_NS = 20000000,
};

struct command {
	char text[160];
};

struct removal {
	const struct trace_events *events;
	struct command command;
};

static struct command removal_of(const char *system)
{
	struct command command;

	TEXT_FORMAT(command.text, "-:%s/\n", system);
	return command;
}

static int send_command(const struct trace_events *events, const struct command *command)
{
	return write(events->fd, command->text, strlen(command->text)) < 0 ? -errno : 0;
}

/* The events are busy until the kernel has finished closing them. Async-signal-safe. */
static void remove_when_closed(void *context)
{
	const struct removal *removal = context;

	for (int tries = 0;
	     tries < REMOVAL_TRIES && send_command(removal->events, &removal->command) == -EBUSY;
	     tries++)
		nanosleep(&(struct timespec){ .tv_nsec = REMOVAL_PAUSE_NS }, NULL);
}

/* What is left if an evtop and its helper were both killed. `prefix` is for this pid namespace. */
static void remove_stale(const struct trace_events *events, const char *prefix)
{
	name_list systems = file_list("%s/events", events->tracefs.path);

	VEC_EACH(system, systems) {
		if (!text_starts_with(*system, prefix))
			continue;
		const pid_t owner = (pid_t)strtol(*system + strlen(prefix), NULL, 10);
		const struct command removal = removal_of(*system);

		if (kill(owner, 0) && errno == ESRCH)
			send_command(events, &removal);
	}
	name_list_free(&systems);
}

bool trace_events_open(struct trace_events *events)
{
	struct stat namespace = { 0 };
	struct error ignored;
	char path[PATH_MAX];

	*events = (struct trace_events){ { .root = "", .writable = true }, .fd = -1, .helper = -1 };
	if (!tracefs_reach(&events->tracefs, &ignored)) {
		TEXT_FORMAT(path, "%s/uprobe_events", events->tracefs.path);
		events->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	}
	if (events->fd < 0) {
		tracefs_release(&events->tracefs);
		return false;
	}
	stat("/proc/self/ns/pid", &namespace);
	TEXT_FORMAT(events->system, TRACEFS_OWN_PREFIX "%ju_", (uintmax_t) namespace.st_ino);
	remove_stale(events, events->system);
	/* The helper of an earlier run of this process may still be at work. */
	TEXT_APPEND(events->system, "%d_%" PRIx64, getpid(), clock_now());
	return true;
}

int trace_events_define(struct trace_events *events, const struct probe_point *point)
{
	struct removal removal = { events, removal_of(events->system) };
	const unsigned number = events->defined++;
	char name[EVENT_NAME_SIZE];
	struct command definition;
	struct error ignored;
	int code;

	if (events->helper < 0)
		events->helper =
			helper_start("evtop-unprobe", &events->fd, 1, remove_when_closed, &removal);
	if (events->helper < 0)
		return events->helper;
	TEXT_FORMAT(definition.text, "p:%s/point%u /proc/self/fd/%d:0x%" PRIx64, events->system,
		    number, point->fd, point->offset);
	if (point->semaphore)
		TEXT_APPEND(definition.text, "(0x%" PRIx64 ")", point->semaphore);
	TEXT_APPEND(definition.text, "\n");
	TEXT_FORMAT(name, "%s:point%u", events->system, number);
	code = send_command(events, &definition);
	return code ? code : tracefs_id(&events->tracefs, name, &ignored);
}

void trace_events_close(struct trace_events *events)
{
	file_close(&events->helper);
	file_close(&events->fd);
	tracefs_release(&events->tracefs);
}
