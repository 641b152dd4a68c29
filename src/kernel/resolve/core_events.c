#include "kernel/resolve/core_events.h"

#include "base/text.h"

/* Intel's driver gives these codes, with an event number of 0, to its slots and their shares. */
enum {
	CODE_MASK = 0xffff,
	SLOTS = 0x0400,
	SHARE_MASK = 0xf8ff,
	FIRST_SHARE = 0x8000,
};

/* The first row that the PMU has holds. */
static const struct {
	const char *generic, *alias;
} aliases[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

const char *core_events_alias(const struct pmu *pmu, const char *generic)
{
	for (size_t i = 0; i < ARRAY_LEN(aliases); i++)
		if (text_equal(aliases[i].generic, generic) && pmu_has_alias(pmu, aliases[i].alias))
			return aliases[i].alias;
	return NULL;
}

const struct pmu *core_events_mark_slots(const pmu_list *pmus, struct event *event)
{
	const bool slots = (event->attr.config & CODE_MASK) == SLOTS;
	const bool share = (event->attr.config & SHARE_MASK) == FIRST_SHARE;

	VEC_EACH(pmu, *pmus) {
		if (!pmu->core || pmu->type != event->attr.type || !(slots || share) ||
		    !pmu_has_alias(pmu, "slots"))
			continue;
		event->is_slots = slots;
		event->needs_slots = share;
		return share ? pmu : NULL;
	}
	return NULL;
}
