/* One event of Chrome's trace JSON. */
#pragma once

#include "report/pass.h"

/* What covers the whole target goes to a process of its own, with an id that no real one has. */
enum {
	TRACE_TARGET_PID = (1 << 22) + 1,
};

/* Opens the event's object, and the document if this is the first. The caller closes the object. */
struct json *trace_event_begin(struct report *report, const char *phase, const char *name,
			       int32_t pid, int32_t tid);
void trace_event_time(struct json *json, const char *key, uint64_t ns);
/* A whole event, which names a process or a thread. */
void trace_event_name(struct report *report, const char *what, int32_t pid, int32_t tid,
		      const char *name);
