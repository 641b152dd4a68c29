/* Finds a cgroup by its name, and the name of a cgroup by its id. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "base/intern.h"

/*
 * `name` is relative to the root of the hierarchy that perf events follow. Returns a descriptor for
 * the caller, or -errno.
 */
int cgroup_open(const char *name, struct error *error);

/* Of a path in the unified hierarchy, such as /system.slice. */
int cgroup_find_id(const char *path, uint64_t *id, struct error *error);

/* Whether the cgroup that perf gives a sample is one of the unified hierarchy. */
bool cgroup_perf_is_unified(void);

/* The paths of the unified hierarchy's cgroups. A zeroed one is empty. */
struct cgroup_names {
	char *root; /* where that is mounted; NULL until loaded */
	int root_fd;
	struct intern ids;
	name_list paths; /* by number in `ids` */
};

/* Notes those that there are now, so that they keep their names when they are removed. */
void cgroup_names_load(struct cgroup_names *names);
/* Writes a path such as /system.slice, or the id if the cgroup is gone or out of reach. */
void cgroup_names_print(struct cgroup_names *names, uint64_t id, char *to, size_t size);
void cgroup_names_free(struct cgroup_names *names);
