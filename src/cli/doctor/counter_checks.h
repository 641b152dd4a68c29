/* evtop doctor --counters: counts the known loop in each way that evtop has, on each type of core.
 */
#pragma once

/* Prints the summary. Returns the exit status, which is 1 if a count was wrong. */
int counter_checks_run(void);
