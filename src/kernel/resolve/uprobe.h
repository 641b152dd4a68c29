/* Finds a function by its name, and judges whether probes on it would harm the program. */
#pragma once

#include "kernel/resolve/window_plan.h"

/*
 * Sets the probe's path and offsets, and may add to `warnings`. `binary` is a path, a program's
 * name or a library's; if it is NULL, the subject's executable and libraries are searched.
 */
int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		struct window_plan_probe *probe, name_list *warnings, struct error *error);
