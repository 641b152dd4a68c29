/* How busy the machine's CPUs are, from files that any user may read. */
#pragma once

#include <stdbool.h>

#include "event/load.h"

/* `proc` is where procfs is mounted. Returns 0 or -errno. */
int cpu_load_read(const char *proc, bool with_wait, struct load_sample *sample);
