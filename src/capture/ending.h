/* How a run ends: its target exits, its time is up, it is asked to, or evtop gets a signal. */
#pragma once

#include <semaphore.h>

#include "capture/collector.h"

/*
 * Waits while another thread sets the run up. That takes no signals, and may be stuck on a file
 * system, so evtop dies of a signal that has waited too long.
 */
void ending_await_setup(const struct collector *collector, sem_t *done);

/* Adds to the loop all that can end the run. */
void ending_prepare(struct collector *collector);
/* Call when the run starts. */
void ending_start(const struct collector *collector);

/* Counting ends here and now. A command that still runs then gets `signal`. */
void ending_begin(struct collector *collector, enum end_reason reason, int signal);
