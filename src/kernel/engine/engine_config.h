/* Works out the engine's configuration. */
#pragma once

#include "kernel/engine/engine_private.h"

/* Lays out places and rows, once `cpus` is set. Sets *rows to how many there are. */
int engine_lay_out(struct engine_config *config, const struct window_plan *plan, uint32_t slowest,
		   size_t *rows, struct error *error);
/* Takes its command and its cgroup. Its pid is the target's business. */
int engine_set_match(struct engine_config *config, const struct task_match *match,
		     struct error *error);
