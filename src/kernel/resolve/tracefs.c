#include "kernel/resolve/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/resolve/trace_libraries.h"

#define USUAL_PLACE "/sys/kernel/tracing"

struct split_name {
	char system[EVENT_NAME_SIZE];
	const char *event;
};

static struct split_name split(const char *name)
{
	const size_t length = strcspn(name, ":");
	struct split_name parts = { .event = name + length + (name[length] == ':') };

	TEXT_FORMAT(parts.system, "%.*s", (int)length, name);
	return parts;
}

/* Opens rather than asks access(), which ignores capabilities. */
static bool try_place(struct tracefs *tracefs, const char *place)
{
	char events[PATH_MAX];
	int fd;

	TEXT_FORMAT(tracefs->path, "%s%s", tracefs->root, place);
	TEXT_FORMAT(events, "%s/events", tracefs->path);
	fd = open(events, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 && close(fd) == 0;
}

/*
 * Leaves in `closed` a mount that could not be read. The tracing folder of debugfs is not tried:
 * looking into it makes the kernel mount tracefs there.
 */
static bool try_mounts(struct tracefs *tracefs, char closed[PATH_MAX])
{
	char line[2 * PATH_MAX];
	struct mntent entry;
	bool found = false;
	FILE *mounts;

	TEXT_FORMAT(line, "%s/proc/mounts", tracefs->root);
	mounts = setmntent(line, "re");
	if (!mounts)
		return false;
	while (!found && getmntent_r(mounts, &entry, line, sizeof(line))) {
		if (!text_equal(entry.mnt_type, "tracefs"))
			continue;
		found = try_place(tracefs, entry.mnt_dir);
		if (!closed[0])
			text_copy(closed, PATH_MAX, entry.mnt_dir);
	}
	endmntent(mounts);
	return found;
}

/* A mount that is attached nowhere ends with its descriptor, however evtop ends. */
static bool try_detached(struct tracefs *tracefs)
{
	const int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	char place[32];

	if (context < 0)
		return false;
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0) {
		tracefs->mount_fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC,
						 tracefs->writable ? 0 : MOUNT_ATTR_RDONLY);
		tracefs->detached = tracefs->mount_fd >= 0;
	}
	close(context);
	TEXT_FORMAT(place, "/proc/self/fd/%d", tracefs->mount_fd);
	return tracefs->detached && try_place(tracefs, place);
}

static int refuse_access(const char *place, struct error *error)
{
	error_describe(error, "this user may not read tracefs at %s", place);
	error_advise(error, "Use sudo, or: sudo mount -o remount,gid=%u,mode=750 %s", getegid(),
		     place);
	return -EACCES;
}

/* libtracefs would find it too, but by mounting it for good. */
static int locate(struct tracefs *tracefs, struct error *error)
{
	char closed[PATH_MAX] = "", known[4096];

	if (try_place(tracefs, USUAL_PLACE) || try_mounts(tracefs, closed) ||
	    (!tracefs->root[0] && try_detached(tracefs)))
		return 0;
	/* A kernel that boots in lockdown leaves tracefs empty. */
	if (!tracefs->root[0] && access_check_lockdown(error)) {
		TEXT_APPEND(error->cause, ", which hides tracepoints");
		return -EPERM;
	}
	if (closed[0])
		return refuse_access(closed, error);
	if (!file_read(known, sizeof(known), "%s/proc/filesystems", tracefs->root) &&
	    !strstr(known, "\ttracefs")) {
		error_describe(error, "this kernel has no tracefs");
		error_advise(error, "Tracepoints need a kernel built with CONFIG_EVENT_TRACING.");
		return -ENODEV;
	}
	error_describe(error, "tracefs is not mounted, and evtop may not mount it");
	error_advise(error, "%s mount -t tracefs -o gid=%u,mode=750 nodev " USUAL_PLACE,
		     geteuid() ? "Use sudo, or: sudo" : "Grant CAP_SYS_ADMIN, or on the host:",
		     getegid());
	return -EACCES;
}

int tracefs_reach(struct tracefs *tracefs, struct error *error)
{
	if (!tracefs->tried) {
		tracefs_set_loglevel(TEP_LOG_NONE);
		tep_set_loglevel(TEP_LOG_NONE);
		tracefs->code = locate(tracefs, &tracefs->why);
		tracefs->tried = true;
	}
	if (tracefs->code)
		*error = tracefs->why;
	return tracefs->code;
}

void tracefs_release(struct tracefs *tracefs)
{
	if (tracefs->detached)
		file_close(&tracefs->mount_fd);
}

static void match_system(const struct tracefs *tracefs, const char *system, const char *pattern,
			 name_list *names)
{
	char **events = tracefs_system_events(tracefs->path, system);

	for (char **event = events; event && *event; event++)
		if (fnmatch(pattern, *event, 0) == 0)
			*VEC_PUSH(*names) = alloc_printf("%s:%s", system, *event);
	tracefs_list_free(events);
}

name_list tracefs_match(struct tracefs *tracefs, const char *pattern)
{
	const struct split_name wanted = split(pattern);
	name_list names = { 0 };
	struct error ignored;
	char **systems;

	if (tracefs_reach(tracefs, &ignored))
		return names;
	if (text_is_glob(wanted.system)) {
		systems = tracefs_event_systems(tracefs->path);
		for (char **system = systems; system && *system; system++)
			if (fnmatch(wanted.system, *system, 0) == 0 &&
			    !text_starts_with(*system, TRACEFS_OWN_PREFIX))
				match_system(tracefs, *system, wanted.event, &names);
		tracefs_list_free(systems);
	} else {
		match_system(tracefs, wanted.system, wanted.event, &names);
	}
	name_list_sort(&names);
	return names;
}

/* A line of dynamic_events starts with KIND:SYSTEM/NAME. Two kinds leave their system out. */
name_list tracefs_dynamic(struct tracefs *tracefs)
{
	name_list names = tracefs_match(tracefs, "ftrace:*");
	struct error ignored;

	if (tracefs_reach(tracefs, &ignored))
		return names;
	char *text = file_read_all("%s/dynamic_events", tracefs->path);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char kind = *line;

		line[strcspn(line, " \t")] = 0;
		strsep(&line, ":");
		const char *first = strsep(&line, "/");

		if (line)
			*VEC_PUSH(names) = alloc_printf("%s:%s", first, line);
		else if (first)
			*VEC_PUSH(names) = alloc_printf(
				"%s:%s", kind == 'u' ? "user_events" : "synthetic", first);
	}
	free(text);
	return names;
}

void tracefs_offer(struct tracefs *tracefs, struct nearest *nearest)
{
	const bool bare = !strchr(nearest->word, ':');
	name_list names = tracefs_match(tracefs, "*:*");

	VEC_EACH(name, names) {
		const struct split_name parts = split(*name);
		char spelling[2 * EVENT_NAME_SIZE];

		TEXT_FORMAT(spelling, "%s:*", parts.system);
		nearest_offer_as(nearest, bare ? parts.system : spelling, spelling);
		nearest_offer(nearest, *name);
		if (bare)
			nearest_offer_as(nearest, parts.event, *name);
		/* The right name under the wrong system, or without its system's prefix. */
		TEXT_FORMAT(spelling, "%s:%s", split(nearest->word).system, parts.event);
		if (text_equal(spelling, nearest->word))
			nearest_offer_as(nearest, spelling, *name);
		TEXT_FORMAT(spelling, "%s_%s", parts.system, split(nearest->word).event);
		if (text_equal(spelling, parts.event) &&
		    text_equal(parts.system, split(nearest->word).system))
			nearest_offer_as(nearest, nearest->word, *name);
	}
	name_list_free(&names);
}

int tracefs_refuse(struct tracefs *tracefs, const char *name, struct error *error)
{
	struct nearest nearest = { .word = name };

	tracefs_offer(tracefs, &nearest);
	error_describe(error, "%s '%s'",
		       text_is_glob(name) ? "no tracepoint matches"
					  : "this kernel has no tracepoint",
		       name);
	nearest_advise(&nearest, error, "'evtop list' shows every event.");
	return -ENOENT;
}

int tracefs_id(struct tracefs *tracefs, const char *name, struct error *error)
{
	const struct split_name parts = split(name);
	int code = tracefs_reach(tracefs, error);
	char text[32];
	uint64_t id;

	if (code)
		return code;
	code = file_read(text, sizeof(text), "%s/events/%s/%s/id", tracefs->path, parts.system,
			 parts.event);
	if (code == -EACCES || code == -EPERM)
		return refuse_access(tracefs->path, error);
	if (code && code != -ENOENT && code != -ENOTDIR)
		return error_set(error, -code, "cannot read the id of %s: %s", name,
				 strerror(-code));
	if (code || !text_to_u64(text, &id) || id > INT_MAX)
		return error_set(error, ENOENT, "this kernel has no tracepoint '%s'", name);
	return (int)id;
}

static void copy_fields(const struct tep_format_field *from, bool common,
			struct tracepoint_format *format)
{
	for (; from; from = from->next) {
		struct tracepoint_field *field = VEC_PUSH(format->fields);

		TEXT_COPY(field->name, from->name);
		TEXT_COPY(field->type, from->type);
		field->offset = (uint32_t)from->offset;
		field->size = (uint32_t)from->size;
		field->is_signed = from->flags & TEP_FIELD_IS_SIGNED;
		field->common = common;
	}
}

struct tep_event *tracefs_parse_text(struct tep_handle *parser, const char *system,
				     const char *text)
{
	/* libtraceevent keeps its place in the text in static variables. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct tep_event *event = NULL;

	if (!parser || !text)
		return NULL;
	tep_set_long_size(parser, sizeof(long));
	tep_set_file_bigendian(parser, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	pthread_mutex_lock(&lock);
	tep_parse_format(parser, &event, text, strlen(text), system);
	pthread_mutex_unlock(&lock);
	return event;
}

static char *read_format(const struct tracefs *tracefs, const char *name)
{
	const struct split_name parts = split(name);

	return file_read_all("%s/events/%s/%s/format", tracefs->path, parts.system, parts.event);
}

struct tep_event *tracefs_parse(const struct tracefs *tracefs, const char *name,
				struct tep_handle *parser, char **text)
{
	*text = read_format(tracefs, name);
	return tracefs_parse_text(parser, split(name).system, *text);
}

struct tep_event *tracefs_parse_fields(const struct tracefs *tracefs, const char *name,
				       struct tep_handle *parser, char **text)
{
	*text = read_format(tracefs, name);
	const char *print = *text ? strstr(*text, "\nprint fmt:") : NULL;
	char *fields =
		print ? alloc_printf("%.*s\nprint fmt: \"\"\n", (int)(print - *text), *text) : NULL;
	struct tep_event *event = tracefs_parse_text(parser, split(name).system, fields);

	free(fields);
	return event;
}

int tracefs_format(struct tracefs *tracefs, const char *name, struct tracepoint_format *format,
		   struct error *error)
{
	const int id = tracefs_id(tracefs, name, error);
	const struct tep_event *event;
	struct tep_handle *parser;
	char *text;

	*format = (struct tracepoint_format){ 0 };
	if (id < 0)
		return id == -ENOENT ? tracefs_refuse(tracefs, name, error) : id;
	parser = tep_alloc();
	event = tracefs_parse_fields(tracefs, name, parser, &text);
	if (event) {
		format->id = (uint32_t)id;
		copy_fields(event->format.common_fields, true, format);
		copy_fields(event->format.fields, false, format);
	}
	tep_free(parser);
	free(text);
	return format->fields.len ? 0 : error_set(error, EIO, "cannot read the format of %s", name);
}
