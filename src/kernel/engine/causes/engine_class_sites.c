#include "kernel/engine/causes/engine_class_sites.h"

#include <stdatomic.h>

enum {
	GENERATIONS = 16 /* each lasts for at least two rounds of counting */
};

_Static_assert(HIT_CLASSES < UINT16_MAX, "a reference has 16 bits for the index");

static uint32_t index_of(uint32_t reference)
{
	return (reference & UINT16_MAX) - 1;
}

/* An entry is a reference, and in its low half the site plus one. */
static _Atomic uint64_t *entry_of(const struct engine *engine, uint32_t reference)
{
	return &engine->class_sites[(reference >> 16) % GENERATIONS * HIT_CLASSES +
				    index_of(reference)];
}

static uint32_t current_reference(const struct engine *engine, uint32_t index)
{
	const struct hit_class *class = engine_at(&engine->hit_classes, index);
	const struct hit_class now = { .generation = __atomic_load_n(&class->generation,
								     __ATOMIC_ACQUIRE) };

	return class_reference(index, &now);
}

_Atomic uint64_t *engine_class_sites_new(bool resident)
{
	const size_t count = (size_t)GENERATIONS * HIT_CLASSES;
	_Atomic uint64_t *entries = alloc_array(count, sizeof(*entries));

	for (size_t i = 0; resident && i < count; i++)
		atomic_store_explicit(&entries[i], 0, memory_order_relaxed);
	return entries;
}

void engine_class_sites_set(struct engine *engine, uint32_t index, uint32_t site)
{
	const uint32_t reference = current_reference(engine, index);

	*entry_of(engine, reference) = (uint64_t)reference << 32 | (site + 1);
}

bool engine_class_sites_find(void *engine, uint32_t *reference)
{
	const bool is_current = current_reference(engine, index_of(*reference)) == *reference;
	const uint64_t entry = *entry_of(engine, *reference);
	const bool found = entry >> 32 == *reference;

	if (found || !is_current)
		*reference = found ? (uint32_t)entry : 0;
	return found || !is_current;
}
