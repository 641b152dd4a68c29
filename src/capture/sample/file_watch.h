/*
 * A source without records, for runs that name code. It looks at each file as soon as the target
 * has mapped it, on a thread of its own: samples and causes are named later, and by then the file
 * may have been rebuilt, or have gone with its container.
 */
#pragma once

#include "kernel/perf/target.h"
#include "stream/source.h"

/* NULL if it cannot be had, which costs only the names of such files. */
struct source *file_watch_open(const struct target *target);
