/* The inside of a machine, for the files that implement resolve.h. */
#pragma once

#include "kernel/resolve/pmu.h"
#include "kernel/resolve/resolve.h"
#include "kernel/resolve/tracefs.h"

struct machine {
	char *root;
	struct tracefs tracefs;
	pmu_list pmus; /* ask machine_pmus() */
	bool pmus_scanned;
};

const pmu_list *machine_pmus(struct machine *machine);
