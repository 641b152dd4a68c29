/* The sources of a run: the table of those that there can be, and the collector's list of them. */
#pragma once

#include "capture/collector.h"

/* In the order of opening. Counter sets are sources too, and are added as they are opened. */
enum source_kind {
	SOURCES_ENGINE,
	SOURCES_CAUSES,
	SOURCES_TIMING, /* after the causes, since it needs their sites to finish */
	SOURCES_PROFILER,
	SOURCES_FILE_WATCH,
	SOURCES_PROCESSES,
	SOURCES_TASK_SCAN, /* after the processes, since it passes on those that it finds */
	SOURCES_LOAD,
	SOURCES_KINDS,
};

/* Whether the run names sites from its start. */
bool sources_need_sites(const struct capture_options *options);

/* Opens and adds all that the options ask for. The counters must be open. */
int sources_open(struct collector *collector, struct error *error);

/*
 * Opens one without adding it. *opened is NULL if the run has no use for it. Once the run has
 * started, any thread may call this, and the source begins with its gate closed.
 */
int sources_open_one(struct collector *collector, enum source_kind kind,
		     const struct target *target, struct source **opened, struct error *error);

/* Takes over the source, and starts it if the run has started. */
void sources_add(struct collector *collector, struct source *source);
void sources_start(const struct collector *collector);

/* Frees a list from its end, since a source may use those before it. */
void sources_free(struct source *first);
