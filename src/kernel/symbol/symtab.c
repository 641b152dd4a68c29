#include "kernel/symbol/symtab.h"

#include <string.h>
#include <sys/param.h>

enum {
	NAME_LENGTH_MAX = 1023,
	OVERLAPS_MAX = 256, /* keeps one huge range from making every search linear */
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size, uint32_t rank,
		const char *name)
{
	const size_t at = ranges->names.len, length = strnlen(name, NAME_LENGTH_MAX);

	*VEC_PUSH(ranges->each) =
		(struct range){ start, MIN(size, UINT64_MAX - start), 0, rank, (uint32_t)at };
	VEC_RESIZE(ranges->names, at + length + 1);
	memcpy(ranges->names.at + at, name, length);
}

static int compare_ranges(const void *a, const void *b)
{
	const struct range *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->rank > right->rank) - (left->rank < right->rank);
}

void ranges_sort(struct ranges *ranges)
{
	uint64_t reach = 0;

	VEC_SORT(ranges->each, compare_ranges);
	VEC_EACH(range, ranges->each)
		range->reach = reach = MAX(reach, range->start + range->size);
	ranges->sorted = ranges->each.len;
}

static const struct range *better(const struct range *best, const struct range *other,
				  uint64_t address)
{
	return address - other->start < other->size && (!best || other->rank > best->rank) ? other
											   : best;
}

const char *ranges_find(const struct ranges *ranges, uint64_t address)
{
	const struct range *best = NULL, *all = ranges->each.at;
	size_t low = 0;

	for (size_t high = ranges->sorted; low < high;) {
		const size_t middle = (low + high) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && low - i < OVERLAPS_MAX && all[i - 1].reach > address; i--)
		best = better(best, &all[i - 1], address);
	for (size_t i = ranges->sorted; i < ranges->each.len; i++)
		best = better(best, &all[i], address);
	return best ? ranges->names.at + best->name : NULL;
}

size_t ranges_bytes(const struct ranges *ranges)
{
	return ranges->each.len * sizeof(struct range) + ranges->names.len;
}

void ranges_free(struct ranges *ranges)
{
	VEC_FREE(ranges->each);
	VEC_FREE(ranges->names);
	ranges->sorted = 0;
}
