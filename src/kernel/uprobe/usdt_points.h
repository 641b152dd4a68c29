/* Chooses the roles of the sites of two static probes, which open and close one window. */
#pragma once

#include "kernel/uprobe/probe_points.h"

/*
 * `file` is the probe's, and is loaded. `index` is the probe's position in the plan. Sets `framed`
 * if each instance lies within one call of a function, so that it is over once that call is.
 */
int usdt_points_add(struct probe_points *points, const struct code_file *file,
		    const struct window_plan_probe *probe, size_t index, bool *framed,
		    struct error *error);
