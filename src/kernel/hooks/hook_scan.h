/* Asks the running kernel which functions hold each event's hooks, without firing any. */
#pragma once

#include "event/hook_index.h"

/*
 * Fills an index that holds at most its `dynamic` names, or sets its `why`. It takes a tenth of a
 * second or two, mostly for /proc/kallsyms, and any thread may call it. `with_software` adds the
 * software events, each of which is opened for a moment.
 */
void hook_scan(struct hook_index *index, bool with_software);
