/*
 * For --why: finds the cause of a switch, a fault or a migration, and its site in the program, by
 * unwinding and naming its stacks. It numbers the sites, and tells the stream of each new one.
 */
#pragma once

#include <stdint.h>

#include "event/cause.h"
#include "kernel/engine/engine_causes.h"
#include "kernel/symbol/symbolizer.h"
#include "stream/stream.h"

struct known_site;

/* Set `stream` on a zeroed one. Each function below returns a site's number. */
struct cause_sites {
	const struct stream *stream;
	struct symbolizer symbolizer;
	struct known_site *known;
	VEC(struct known_site *) numbered;
	VEC(uint64_t) unsent; /* hits, by site */
};

/* A migration gets the place of the switch before it. */
uint32_t cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit);

/* A fault in user mode, as perf samples it for a user without privilege. */
uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns);

uint32_t cause_sites_place_unknown(struct cause_sites *sites, enum subject subject);

/* Puts the unsent hits on the stream. Those that it drops stay unsent. */
void cause_sites_send_hits(struct cause_sites *sites, enum queue_priority priority);
void cause_sites_free(struct cause_sites *sites);
