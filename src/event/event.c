#include "event/event.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "event/builtin.h"

static const struct {
	const char *tag, *name;
} kinds[] = {
	[EVENT_SOFTWARE] = { "sw", "software event" }, [EVENT_TRACEPOINT] = { "tp", "tracepoint" },
	[EVENT_HARDWARE] = { "hw", "hardware event" }, [EVENT_CACHE] = { "cache", "cache event" },
	[EVENT_RAW] = { "raw", "raw hardware event" }, [EVENT_PMU] = { "pmu", "PMU event" },
	[EVENT_BREAKPOINT] = { "bp", "breakpoint" },   [EVENT_TOOL] = { "tool", "tool event" },
};

const char *event_kind_tag(enum event_kind kind)
{
	return kinds[kind].tag;
}

const char *event_kind_name(enum event_kind kind)
{
	return kinds[kind].name;
}

const char *event_source_name(enum event_source source)
{
	static const char *const names[] = {
		[SOURCE_PERF] = "perf", [SOURCE_SWITCH_RECORDS] = "switch-records",
		[SOURCE_PROC] = "proc", [SOURCE_TOOL] = "evtop",
		[SOURCE_BPF] = "bpf",
	};

	return names[source];
}

bool event_needs_counter(const struct event *event)
{
	return status_has_value(event->info.status) && event->info.source == SOURCE_PERF &&
	       !event->merged;
}

bool event_serves(const struct event *event, int cpu)
{
	return cpu < 0 || !event->cpus.count || cpu_mask_has(&event->cpus, cpu);
}

bool event_is_of_core(const struct event *event)
{
	return event->core_pmu ||
	       (event->info.kind >= EVENT_HARDWARE && event->info.kind <= EVENT_RAW);
}

bool event_is_software(const struct event *event)
{
	return event->info.kind != EVENT_TOOL &&
	       (event->attr.type == PERF_TYPE_SOFTWARE || event->attr.type == PERF_TYPE_TRACEPOINT);
}

bool event_is(const struct event *event, enum perf_sw_ids id)
{
	return event->info.kind == EVENT_SOFTWARE && event->attr.config == id;
}

bool event_answers_to(const struct event_info *info, const char *name)
{
	struct builtin builtin;

	if (strcasecmp(info->name, name) == 0 || strcasecmp(info->canonical, name) == 0)
		return true;
	return builtin_find(name, &builtin) && text_equal(builtin.name, info->canonical);
}

void event_mark(struct event *event, enum status status, const char *format, ...)
{
	va_list args;

	event->info.status = (uint8_t)status;
	va_start(args, format);
	vsnprintf(event->info.note, sizeof(event->info.note), format, args);
	va_end(args);
}

void event_remark(struct event_info *info, const char *remark)
{
	if (!strstr(info->note, remark))
		TEXT_APPEND(info->note, "%s%s", info->note[0] ? "; " : "", remark);
}
