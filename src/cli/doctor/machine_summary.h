/* The facts about a machine that a report on its counters needs. None names a host or a user. */
#pragma once

#include "kernel/resolve/pmu.h"

void machine_summary_print(const pmu_list *pmus);
