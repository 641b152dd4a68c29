/* What the drivers of core PMUs know of their events, and sysfs does not say. */
#pragma once

#include "kernel/resolve/pmu.h"

/* The name in sysfs of the event that Arm's drivers would use for a generic one, or NULL. */
const char *core_events_alias(const struct pmu *pmu, const char *generic);

/* Sets is_slots and needs_slots. Returns the PMU whose slots it needs, or NULL. */
const struct pmu *core_events_mark_slots(const pmu_list *pmus, struct event *event);
