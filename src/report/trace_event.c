#include "report/trace_event.h"

#include "base/number.h"

/* Viewers count in microseconds. */
void trace_event_time(struct json *json, const char *key, uint64_t ns)
{
	json_decimal(json, key, number_fixed(ns, 3).text);
}

struct json *trace_event_begin(struct report *report, const char *phase, const char *name,
			       int32_t pid, int32_t tid)
{
	struct json *json = &report->json;

	if (!json->depth) {
		json_open(json, NULL, JSON_OBJECT);
		json_open(json, "traceEvents", JSON_ARRAY_OF_LINES);
	}
	json_open(json, NULL, JSON_OBJECT);
	json_text(json, "ph", phase);
	json_text(json, "name", name);
	json_number(json, "pid", (uint32_t)pid);
	json_number(json, "tid", (uint32_t)tid);
	return json;
}

void trace_event_name(struct report *report, const char *what, int32_t pid, int32_t tid,
		      const char *name)
{
	struct json *json = trace_event_begin(report, "M", what, pid, tid);

	json_open(json, "args", JSON_OBJECT);
	json_text(json, "name", name);
	json_close(json);
	json_close(json);
}
