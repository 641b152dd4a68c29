/*
 * Takes the quantities of one run from its export. Live runs and recordings are exported first, so
 * that all three are compared by the same code.
 */
#pragma once

#include <json.h>

#include "compare/observations.h"

/* This ends the side's current run. */
void observe_run(struct observations *table, enum run_side side, json_object *export);
