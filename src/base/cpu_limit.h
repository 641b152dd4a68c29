/* A limit on the CPU time of one call, for a library that hostile input can keep busy for ever. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Returns false if `run` was abandoned after `limit_ns`, or if the kernel has no timer to spare.
 * A signal's handler jumps out of `run`, which must therefore hold no lock and own no memory.
 */
bool cpu_limit_call(void (*run)(void *context), void *context, uint64_t limit_ns);
