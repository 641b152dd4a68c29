/*
 * For --why: finds the cause of a switch, a fault or a migration, and its site in the program, by
 * unwinding and naming its stacks. It numbers the sites, and tells the stream of each new one.
 */
#pragma once

#include <stdint.h>

#include "event/cause.h"
#include "kernel/engine/engine.h"
#include "kernel/symbol/address_space.h"
#include "kernel/symbol/dwarf.h"
#include "kernel/symbol/kallsyms.h"
#include "stream/stream.h"

struct known_site;

/* Set `stream` on a zeroed one. Each function below returns a site's number. */
struct cause_sites {
	const struct stream *stream;
	struct address_spaces spaces;
	struct dwarf_cache dwarf;
	struct kallsyms kallsyms;
	struct known_site *known;
	VEC(struct known_site *) numbered;
	VEC(uint64_t) untold; /* hits, by site */
};

/* A migration gets the place of the switch before it. */
uint32_t cause_sites_place_hit(struct cause_sites *sites, const struct engine_hit *hit);

/* A fault in user mode, as perf samples it for a user without privilege. */
uint32_t cause_sites_place_fault(struct cause_sites *sites, pid_t pid, uint64_t ip,
				 uint64_t address, uint64_t time_ns);

uint32_t cause_sites_place_unknown(struct cause_sites *sites, enum subject subject);

/* Tells the stream of the untold hits. Those that it drops stay untold. */
void cause_sites_tell_hits(struct cause_sites *sites, enum queue_priority priority);
void cause_sites_free(struct cause_sites *sites);
