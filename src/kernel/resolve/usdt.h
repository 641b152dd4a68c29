/* Finds the two static probes that `usdt:` names. kernel/uprobe puts breakpoints on their sites. */
#pragma once

#include "event/window_spec.h"
#include "kernel/resolve/window_plan.h"

/* Fills in the probe, which the caller frees even after a failure. */
int usdt_find(const struct window_spec *spec, const struct window_plan_subject *subject,
	      struct window_plan_probe *probe, struct error *error);
