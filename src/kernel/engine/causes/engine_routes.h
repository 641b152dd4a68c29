/* Writes the routes by which the programs find a hit's callers. bpf/shared/hits.h describes them.
 */
#pragma once

#include "kernel/engine/bpf/shared/engine.h"
#include "kernel/engine/causes/engine_causes.h"

/* Set `entries` on a zeroed one. */
struct engine_routes {
	uint64_t *entries; /* HIT_ROUTES of them, which the programs read */
	size_t used;
	VEC(uint32_t) doubtful; /* entries that end a route where another stack might go on */
};

/* When the table is crowded it starts again, and the routes in use are found anew. */
void engine_routes_add(struct engine_routes *routes, const struct hit *hit,
		       const struct engine_word *words, size_t count, bool doubtful);
void engine_routes_forget_doubtful(struct engine_routes *routes);
void engine_routes_free(struct engine_routes *routes);

/* How many of the words, from the first, the programs looked at for that hit. */
size_t engine_routes_count_followed(const struct hit *hit, const struct engine_word *words,
				    size_t count);
