/* Finds the function that `func:` names. kernel/uprobe decides where its probes go. */
#pragma once

#include "kernel/resolve/window_plan.h"

/*
 * Sets the probe's path, offsets and neighbours. `binary` is a path, a program's
 * name or a library's; if it is NULL, the subject's executable and libraries are searched.
 */
int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		struct window_plan_probe *probe, struct error *error);
