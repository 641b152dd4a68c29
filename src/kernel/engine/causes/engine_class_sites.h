/*
 * The sites of classes of hit, for the waits that refer to them. The thread of causes writes, and
 * the collector's reads. A class's last few generations are remembered.
 */
#pragma once

#include "kernel/engine/engine_private.h"

/* A long run comes to use every page of it, which looks like a leak unless it starts `resident`. */
_Atomic uint64_t *engine_class_sites_new(bool resident);
void engine_class_sites_set(struct engine *engine, uint32_t index, uint32_t site);

/* As time_ledger.find_site, with the engine as its context. A site that is forgotten becomes 0. */
bool engine_class_sites_find(void *engine, uint32_t *reference);
