/*
 * For --why: names the site of a switch, a fault or a migration, and the callers that led there. It
 * numbers the sites, and tells the stream of each new one.
 */
#pragma once

#include <stdint.h>

#include "base/intern.h"
#include "capture/sample/frame_names.h"
#include "event/cause.h"
#include "kernel/engine/causes/engine_causes.h"
#include "kernel/symbol/symbolizer.h"
#include "stream/stream.h"

/* Set `stream` and `names` on a zeroed one, and `engine` if there is one. */
struct cause_sites {
	const struct stream *stream;
	struct engine *engine;
	struct symbolizer symbolizer;
	struct frame_names names;
	struct intern known;  /* numbers the sites, by their key and their user frames */
	VEC(uint64_t) unsent; /* hits, by site */
	bool only_causes;     /* all hits of a cause share one site, which has no place */
	bool told_of_nameless_kernel;
};

/* A migration gets the place of the switch before it. */
struct engine_site cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit);

/* A fault in user mode, as perf samples it for a user without privilege. Returns its site. */
uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns);

/* Puts the unsent hits on the stream. Those that it drops stay unsent. */
void cause_sites_send_hits(struct cause_sites *sites, enum queue_priority priority);
void cause_sites_free(struct cause_sites *sites);
