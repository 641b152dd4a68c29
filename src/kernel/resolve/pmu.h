/* The PMUs that sysfs describes: their named events, and how terms become attribute bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/file.h"
#include "event/parse.h"

struct pmu {
	char *name;
	char *path;
	struct cpu_mask cpus; /* empty if it serves all */
	uint32_t type;
	uint8_t core_type; /* its bit in an event's core_types */
	bool core;         /* it counts the generic hardware events */
	bool hybrid;       /* it is such a one, and serves only some of the CPUs */
	bool cpu_only;     /* it counts for a CPU or a socket, never for a task */
};

typedef VEC(struct pmu) pmu_list;

/* An event as one PMU counts it. */
struct part {
	const struct pmu *pmu;
	struct event event;
};

typedef VEC(struct part) part_list;

pmu_list pmu_scan(const char *root);
void pmu_list_free(pmu_list *pmus);

/* Whether `name` is a glob that matches it, or its name without "uncore_" or without its number. */
bool pmu_answers_to(const struct pmu *pmu, const char *name);
/* Whether the counts of two PMUs may be added: two types of core, or two boxes of one type. */
bool pmu_is_like(const struct pmu *a, const struct pmu *b);

/* The events that it has names for. */
name_list pmu_aliases(const struct pmu *pmu);
bool pmu_has_alias(const struct pmu *pmu, const char *name);

/* Makes a generic hardware, cache or raw event count on this core PMU. */
void pmu_bind(const struct pmu *pmu, struct event *event);

/* Fills in the event that the terms describe. An unknown term gives -ENOENT. */
int pmu_encode(const struct pmu *pmu, const term_list *terms, struct event *event,
	       struct error *error);

/* Applies the terms that need no PMU, such as config1=, to an event that has a name. */
int pmu_encode_common(const term_list *terms, struct event *event, struct error *error);

/* Notes how often the terms period= and freq= ask the event to be sampled. The last one holds. */
void pmu_take_rate(const term_list *terms, struct event *event);
