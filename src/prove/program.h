/* An experiment as a C program of its own, cut from the very source that evtop runs. */
#pragma once

#include "base/buffer.h"
#include "kernel/resolve/resolve.h"
#include "prove/experiment.h"

/* The commands at its top leave out the events that this kernel is known to lack. */
void program_write(buffer *to, const struct experiment *experiment, struct machine *machine);
