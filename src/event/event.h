/* What an event is: the description that everything downstream sees, and the request behind it. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/cpu_mask.h"
#include "event/count.h"

enum {
	EVENT_NAME_SIZE = 192,
	EVENT_NOTE_SIZE = 384,
};

enum event_kind {
	EVENT_SOFTWARE,
	EVENT_TRACEPOINT,
	EVENT_HARDWARE,
	EVENT_CACHE,
	EVENT_RAW,
	EVENT_PMU,
	EVENT_BREAKPOINT,
	EVENT_TOOL, /* measured by evtop itself, such as duration_time */
};

enum event_role {
	ROLE_MAIN,
	ROLE_PART,  /* one PMU's share of `parent`, which is the sum of its parts */
	ROLE_SPLIT, /* `parent` counted again CPU by CPU, from the moment that was asked for */
	ROLE_SHARE, /* what `parent` counted of one kind, such as its voluntary switches */
};

enum event_source {
	SOURCE_PERF,
	SOURCE_SWITCH_RECORDS,
	SOURCE_PROC,
	SOURCE_TOOL,
	SOURCE_BPF, /* per-CPU counters, shared out among tasks and windows in the kernel */
};

enum event_mode {
	MODE_USER = 1,
	MODE_KERNEL = 2,
	MODE_HYPERVISOR = 4,
};

/* Flat, because it travels in records. */
struct event_info {
	char name[EVENT_NAME_SIZE];      /* as typed, or as a glob expanded it */
	char canonical[EVENT_NAME_SIZE]; /* without alias or modifiers: "context-switches" for cs:k
					  */
	char cgroup[256];
	char note[EVENT_NOTE_SIZE]; /* why there is no value, or what the value leaves out */
	char unit[32];              /* from sysfs; the value times `scale` is in this unit */
	double scale;               /* 0 when there is none */
	uint32_t parent;
	uint32_t slot_first, slot_count; /* the CPUs or threads that it is read for */
	uint8_t kind;                    /* enum event_kind */
	uint8_t role;                    /* enum event_role */
	uint8_t source;                  /* enum event_source */
	uint8_t status;                  /* enum status, as opened; readings may lower it */
	uint8_t modes;                   /* enum event_mode bits; 0 for all */
	uint8_t nanoseconds;             /* the value is a time */
	uint8_t some_cores;              /* it stops while its task is on a core of another type */
	uint8_t filtered;
	uint8_t removed;
	uint8_t core_types; /* a bit for each type of core that it covers; 0 for all */
	uint8_t level;      /* each reading stands alone, as a temperature does, and may fall */
	uint8_t unused[1];
};

struct event {
	struct event_info info;
	struct perf_event_attr attr;
	char filter[1024];
	struct cpu_mask cpus; /* those that it is opened on; empty for all */
	char modifiers[24];   /* as typed, its group's included */
	uint32_t group;       /* the same non-zero number for members of one {group} */
	uint32_t item;        /* which item of the command line it came from; a glob is one item */
	uint32_t figures;     /* which of a fallback source's figures it is the sum of */
	uint64_t period, frequency; /* for its samples, as its terms ask; at most one is not 0 */
	struct {
		uint32_t type; /* 0 if there is none */
		uint64_t config;
	} native; /* a generic event as its PMU spells it, for kernels that cannot be told the PMU
		   */
	bool core_pmu;    /* sysfs says that its PMU is a core's. Ask event_is_of_core() */
	bool is_slots;    /* Intel's count of pipeline slots */
	bool needs_slots; /* a share of those, which opens only in a group that they lead */
	bool opened;      /* perf let it open, if only for user mode */
	bool cpu_only;    /* its PMU counts for a CPU or a socket, never for a task */
	bool merged;      /* it has no counter: the ROLE_PART events after it have */
	bool optional;    /* a default: leave it out if this kernel has no such tracepoint */
};

typedef VEC(struct event) event_list;

/* "sw", "tp", "hw", ... */
const char *event_kind_tag(enum event_kind kind);
/* "software event", "tracepoint", ... */
const char *event_kind_name(enum event_kind kind);
const char *event_source_name(enum event_source source);

/* Whether a perf counter is to be opened for it. */
bool event_needs_counter(const struct event *event);
/* Whether its PMU counts on that CPU. Every event serves -1, which is any CPU. */
bool event_serves(const struct event *event, int cpu);
/* Whether it takes one of the counters that each core has. */
bool event_is_of_core(const struct event *event);
/* Whether its PMU never runs out of counters. */
bool event_is_software(const struct event *event);
/* Whether it is the software event with that PERF_COUNT_SW_ number. */
bool event_is(const struct event *event, enum perf_sw_ids id);
/* Whether `name` is its spelling, its canonical name or an alias of that. */
bool event_answers_to(const struct event_info *info, const char *name);

/* Sets the status and replaces the note. */
void event_mark(struct event *event, enum status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Adds to the note, unless it already says so. */
void event_remark(struct event_info *info, const char *remark);
