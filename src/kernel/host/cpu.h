/* The machine's CPUs and where they sit. The caller frees the sets. */
#pragma once

#include "base/ids.h"

struct cpu_place {
	int core, die, socket, node;
};

id_set cpu_online(void);
/* Online or not: those that can come back while evtop runs. */
id_set cpu_present(void);
struct cpu_place cpu_locate(int cpu);
/* The model of one CPU, or nothing. Unlike a read of /proc/cpuinfo, this disturbs no other CPU. */
void cpu_model(char *to, size_t size);
