#include "event/ratio.h"

#include "base/alloc.h"
#include "base/text.h"

static const struct {
	const char *event, *base;
} ratios[] = {
	{ "instructions", "cycles" },
	{ "branch-misses", "branches" },
	{ "cache-misses", "cache-references" },
	{ "stalled-cycles-frontend", "cycles" },
	{ "stalled-cycles-backend", "cycles" },
	{ "L1-dcache-load-misses", "L1-dcache-loads" },
	{ "L1-icache-load-misses", "L1-icache-loads" },
	{ "LLC-load-misses", "LLC-loads" },
	{ "dTLB-load-misses", "dTLB-loads" },
	{ "iTLB-load-misses", "iTLB-loads" },
};

const char *ratio_base(const char *event)
{
	for (size_t i = 0; i < ARRAY_LEN(ratios); i++)
		if (text_equal(ratios[i].event, event))
			return ratios[i].base;
	return NULL;
}
