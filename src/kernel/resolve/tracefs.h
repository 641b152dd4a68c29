/* The kernel's tracepoints: finding tracefs, and reading names, ids and formats from it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/file.h"
#include "base/nearest.h"
#include "event/catalog.h"

/* Systems of this name hold the function probes of some evtop, and are never listed. */
#define TRACEFS_OWN_PREFIX "evtop_"

/* Set `root` on a zeroed one. Nothing is touched until it is first used. */
struct tracefs {
	const char *root; /* borrowed */
	bool writable;    /* set it too, if a mount of its own must be */
	bool tried, detached;
	int mount_fd; /* if detached */
	int code;
	struct error why;
	char path[PATH_MAX];
};

/*
 * Returns 0, -EACCES if it is out of this user's reach, or -ENODEV if the kernel has none.
 * The functions below call it, and fail likewise.
 */
int tracefs_reach(struct tracefs *tracefs, struct error *error);
void tracefs_release(struct tracefs *tracefs);

/* The id of SYSTEM:NAME, or -ENOENT. */
int tracefs_id(struct tracefs *tracefs, const char *name, struct error *error);
int tracefs_format(struct tracefs *tracefs, const char *name, struct tracepoint_format *format,
		   struct error *error);

struct tep_handle;

/*
 * Adds the format to libtraceevent's parser, or returns NULL. The caller frees *text, its source.
 */
struct tep_event *tracefs_parse(const struct tracefs *tracefs, const char *name,
				struct tep_handle *parser, char **text);
/* The same without its print format, which is most of the work. */
struct tep_event *tracefs_parse_fields(const struct tracefs *tracefs, const char *name,
				       struct tep_handle *parser, char **text);
/* The same for the text of a format. Any thread may call these three, with a parser of its own. */
struct tep_event *tracefs_parse_text(struct tep_handle *parser, const char *system,
				     const char *text);

/* The sorted names that match SYSTEM:NAME, where both may be globs. None if out of reach. */
name_list tracefs_match(struct tracefs *tracefs, const char *pattern);

/* As resolve_dynamic_tracepoints(). */
name_list tracefs_dynamic(struct tracefs *tracefs);

/* Offers every tracepoint, with and without its system, and every system as a glob. */
void tracefs_offer(struct tracefs *tracefs, struct nearest *nearest);

/* Returns -ENOENT, having said that nothing has this name or matches this glob. */
int tracefs_refuse(struct tracefs *tracefs, const char *name, struct error *error);
