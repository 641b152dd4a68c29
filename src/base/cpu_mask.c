#include "base/cpu_mask.h"

#include <string.h>

#include "base/file.h"
#include "base/ids.h"
#include "base/text.h"

enum {
	WORD_BITS = 32,
	LONGEST_LIST = CPU_MASK_CPUS * sizeof("8191"),
};

bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
	return cpu >= 0 && cpu < CPU_MASK_CPUS &&
	       mask->words[cpu / WORD_BITS] & 1U << cpu % WORD_BITS;
}

void cpu_mask_add(struct cpu_mask *mask, int cpu)
{
	if (cpu < 0 || cpu >= CPU_MASK_CPUS || cpu_mask_has(mask, cpu))
		return;
	mask->words[cpu / WORD_BITS] |= 1U << cpu % WORD_BITS;
	mask->count++;
}

int cpu_mask_next(const struct cpu_mask *mask, int from)
{
	for (int cpu = from; cpu < CPU_MASK_CPUS; cpu += WORD_BITS - cpu % WORD_BITS) {
		const uint32_t rest = mask->words[cpu / WORD_BITS] >> cpu % WORD_BITS;

		if (rest)
			return cpu + __builtin_ctz(rest);
	}
	return -1;
}

struct cpu_mask cpu_mask_common(const struct cpu_mask *a, const struct cpu_mask *b)
{
	struct cpu_mask common = { 0 };

	CPU_MASK_EACH(cpu, a)
		if (cpu_mask_has(b, cpu))
			cpu_mask_add(&common, cpu);
	return common;
}

bool cpu_mask_covers(const struct cpu_mask *whole, const struct cpu_mask *part)
{
	return cpu_mask_common(whole, part).count == part->count;
}

bool cpu_mask_read(struct cpu_mask *mask, const char *folder, const char *name)
{
	char *list = alloc_array(LONGEST_LIST, 1);
	const bool found = !file_read(list, LONGEST_LIST, "%s/%s", folder, name);
	id_set cpus = { 0 };

	*mask = (struct cpu_mask){ 0 };
	if (ids_parse(&cpus, list))
		VEC_EACH(cpu, cpus)
			cpu_mask_add(mask, *cpu);
	VEC_FREE(cpus);
	free(list);
	return found;
}

struct cpu_mask_text cpu_mask_text(const struct cpu_mask *mask)
{
	struct cpu_mask_text list = { "" };

	for (int first = cpu_mask_next(mask, 0), last; first >= 0;
	     first = cpu_mask_next(mask, last + 1)) {
		if (strlen(list.text) + sizeof(",8190-8191,...") > sizeof(list.text)) {
			TEXT_APPEND(list.text, ",...");
			break;
		}
		for (last = first; cpu_mask_has(mask, last + 1);)
			last++;
		TEXT_APPEND(list.text, "%s%d", list.text[0] ? "," : "", first);
		if (last > first)
			TEXT_APPEND(list.text, "-%d", last);
	}
	return list;
}
