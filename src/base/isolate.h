/*
 * Calls that a file system may never answer. Once a FUSE server has taken a request, not even
 * SIGKILL ends the wait for its reply, and a process cannot end while one of its threads waits. So
 * such a call is made by a child that shares evtop's memory, and that evtop can leave behind.
 */
#pragma once

/*
 * Returns when `run` has. It sees all memory, but none of evtop's descriptors, and those that it
 * opens are closed when it returns.
 */
void isolate_call(void (*run)(void *context), void *context);
