/* Finds a cgroup in the hierarchy that perf events follow. */
#pragma once

#include "base/error.h"

/* `name` is relative to that hierarchy's root. Returns a descriptor for the caller, or -errno. */
int cgroup_open(const char *name, struct error *error);
