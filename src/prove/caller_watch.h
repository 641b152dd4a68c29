/* Samples the kernel's call chains at an event, on the whole machine, and adds them up. */
#pragma once

#include "event/event.h"
#include "explain/callers.h"

struct caller_watch;

/*
 * Copies the event. Opens nothing, and a failure becomes the reason in its result. A probe that a
 * user defined is `dynamic`, and is never opened: that would put it into somebody's program.
 */
struct caller_watch *caller_watch_new(const struct event *event, bool dynamic);
/* Accepts NULL. */
void caller_watch_free(struct caller_watch *watch);

/* Watches for that long. A frequent event is switched off for most of it. */
void caller_watch_run(struct caller_watch *watch, uint64_t duration_ns);

/* All that it has seen. The first call may have to read the kernel's names. */
struct callers caller_watch_result(const struct caller_watch *watch);
