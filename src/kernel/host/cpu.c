#include "kernel/host/cpu.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/text.h"

#define CPUS "/sys/devices/system/cpu"

static id_set read_set(const char *name)
{
	id_set cpus = { 0 };
	char list[4096];

	if (file_read(list, sizeof(list), CPUS "/%s", name) || !ids_parse(&cpus, list))
		for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu-- > 0;)
			ids_add(&cpus, (int32_t)cpu);
	return cpus;
}

id_set cpu_online(void)
{
	return read_set("online");
}

id_set cpu_present(void)
{
	return read_set("present");
}

static int topology(int cpu, const char *name)
{
	const int64_t id = file_read_number(0, CPUS "/cpu%d/topology/%s", cpu, name);

	return (int)MAX(id, 0);
}

struct cpu_place cpu_locate(int cpu)
{
	struct cpu_place place = { topology(cpu, "core_id"), topology(cpu, "die_id"),
				   topology(cpu, "physical_package_id"), 0 };
	name_list entries = file_list(CPUS "/cpu%d", cpu);
	uint64_t node;

	VEC_EACH(entry, entries)
		if (text_starts_with(*entry, "node") && text_to_u64(*entry + strlen("node"), &node))
			place.node = (int)node;
	name_list_free(&entries);
	return place;
}

void cpu_model(char *to, size_t size)
{
#ifdef __x86_64__
	const unsigned first_leaf = 0x80000002;
	unsigned words[3 * 4 + 1] = { 0 };

	for (size_t leaf = 0; leaf < 3; leaf++)
		__cpuid(first_leaf + (unsigned)leaf, words[4 * leaf], words[4 * leaf + 1],
			words[4 * leaf + 2], words[4 * leaf + 3]);
	text_copy(to, size, text_trim((char *)words));
#else
	char id[32];

	to[0] = '\0';
	if (!file_read(id, sizeof(id), CPUS "/cpu0/regs/identification/midr_el1"))
		text_format(to, size, "MIDR %s", id);
#endif
}
