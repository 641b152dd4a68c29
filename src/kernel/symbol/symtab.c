#include "kernel/symbol/symtab.h"

#include <string.h>
#include <sys/param.h>

enum {
	NAME_LENGTH_MAX = 8191, /* a mangled name that is cut cannot be demangled */
	OVERLAPS_MAX = 256,     /* keeps one huge range from making every search linear */
};

void symtab_add(struct symtab *symtab, uint64_t start, uint64_t size, uint32_t rank,
		const char *name)
{
	const size_t at = symtab->names.len, length = strnlen(name, NAME_LENGTH_MAX);

	*VEC_PUSH(symtab->each) = (struct symtab_entry){ start, MIN(size, UINT64_MAX - start), 0,
							 rank, (uint32_t)at };
	VEC_RESIZE(symtab->names, at + length + 1);
	memcpy(symtab->names.at + at, name, length);
}

static int compare_entries(const void *a, const void *b)
{
	const struct symtab_entry *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->rank > right->rank) - (left->rank < right->rank);
}

void symtab_sort(struct symtab *symtab)
{
	uint64_t furthest_end = 0;

	VEC_SORT(symtab->each, compare_entries);
	VEC_EACH(range, symtab->each)
		range->furthest_end = furthest_end = MAX(furthest_end, range->start + range->size);
	symtab->sorted = symtab->each.len;
}

static const struct symtab_entry *better(const struct symtab_entry *best,
					 const struct symtab_entry *other, uint64_t address,
					 uint32_t rank_max)
{
	return address - other->start < other->size && other->rank <= rank_max &&
			       (!best || other->rank > best->rank)
		       ? other
		       : best;
}

const struct symtab_entry *symtab_find_entry(const struct symtab *symtab, uint64_t address,
					     uint32_t rank_max)
{
	const struct symtab_entry *best = NULL, *all = symtab->each.at;
	size_t low = 0;

	for (size_t high = symtab->sorted; low < high;) {
		const size_t middle = (low + high) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && low - i < OVERLAPS_MAX && all[i - 1].furthest_end > address; i--)
		best = better(best, &all[i - 1], address, rank_max);
	for (size_t i = symtab->sorted; i < symtab->each.len; i++)
		best = better(best, &all[i], address, rank_max);
	return best;
}

size_t symtab_bytes(const struct symtab *symtab)
{
	return symtab->each.len * sizeof(struct symtab_entry) + symtab->names.len;
}

void symtab_free(struct symtab *symtab)
{
	VEC_FREE(symtab->each);
	VEC_FREE(symtab->names);
	symtab->sorted = 0;
}
