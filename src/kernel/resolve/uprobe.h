/* Finds the functions that `func:` names. kernel/uprobe decides where their probes go. */
#pragma once

#include "kernel/resolve/window_plan.h"

/*
 * Appends a probe for the function that `name` means, or for each that it matches as a glob. Those
 * of a glob that can have no window get a sentence in `left_out` instead. `binary` is a path, a
 * program's name or a library's; if it is NULL, the subject's executable and libraries are
 * searched. The caller frees both lists, even after a failure.
 */
int uprobe_find(const char *binary, const char *name, const struct window_plan_subject *subject,
		window_plan_probe_list *probes, name_list *left_out, struct error *error);
