#include "kernel/engine/causes/engine_routes.h"

static uint16_t step_to(const struct engine_word *word)
{
	const uint32_t place = word->place == WORD_IN_FRAME_POINTER ? STEP_FRAME_POINTER
			       : word->place == WORD_IN_LINK        ? STEP_LINK
							     : word->offset / sizeof(uint64_t);

	return (uint16_t)(place | (word->is_frame_pointer ? STEP_IS_FRAME_POINTER : 0));
}

static uint64_t key_after(uint64_t key, const struct hit *hit, const struct engine_word *word)
{
	if (word->is_frame_pointer)
		return hit_mix(key, word->value - hit->sp);
	return hit_mix(key, word->value - hit->code < hit->code_size
				    ? word->value - hit->code + hit->program
				    : word->file_offset);
}

static void set_entry(struct engine_routes *routes, uint32_t index, uint64_t entry)
{
	routes->used += (size_t)(entry != 0) - (routes->entries[index] != 0);
	__atomic_store_n(&routes->entries[index], entry, __ATOMIC_RELAXED);
}

/* Where the key is, or else a free place, or else that of another key, which will be asked again.
 */
static uint32_t find_place(const struct engine_routes *routes, uint64_t key)
{
	uint32_t place = route_index(key, 0);

	for (uint32_t probe = ROUTE_PROBES; probe-- > 0;) {
		const uint32_t index = route_index(key, probe);
		const uint64_t entry = routes->entries[index];

		if (entry == route_entry(key, (uint16_t)entry))
			return index;
		if (!entry)
			place = index;
	}
	return place;
}

void engine_routes_add(struct engine_routes *routes, const struct hit *hit,
		       const struct engine_word *words, size_t count, bool doubtful)
{
	uint64_t key = hit->route;

	if (routes->used > HIT_ROUTES / 2)
		for (uint32_t index = 0; index < HIT_ROUTES; index++)
			set_entry(routes, index, 0);
	for (size_t i = 0; i < count; i++) {
		set_entry(routes, find_place(routes, key), route_entry(key, step_to(&words[i])));
		key = key_after(key, hit, &words[i]);
	}
	const uint32_t last = find_place(routes, key);

	/* What one process failed to tell must not undo what another has told. */
	if (doubtful && routes->entries[last])
		return;
	set_entry(routes, last, route_entry(key, STEP_END));
	if (doubtful)
		*VEC_PUSH(routes->doubtful) = last;
}

void engine_routes_forget_doubtful(struct engine_routes *routes)
{
	VEC_EACH(index, routes->doubtful)
		if ((routes->entries[*index] & ROUTE_STEP_MASK) == STEP_END)
			set_entry(routes, *index, 0);
	routes->doubtful.len = 0;
}

void engine_routes_free(struct engine_routes *routes)
{
	VEC_FREE(routes->doubtful);
}

size_t engine_routes_count_followed(const struct hit *hit, const struct engine_word *words,
				    size_t count)
{
	size_t followed = 0;

	while (followed < count && followed < hit->step_count &&
	       hit->steps[followed] == step_to(&words[followed]))
		followed++;
	return followed;
}
