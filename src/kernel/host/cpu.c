#include "kernel/host/cpu.h"

#include <linux/netlink.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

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

int cpu_watch(void)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&kernel, sizeof(kernel)) < 0)
		file_close(&fd);
	return fd;
}

int cpu_read_arrival(int fd)
{
	static const char online[] = "online@/devices/system/cpu/cpu";
	char message[128] = "";
	uint64_t cpu;

	if (recv(fd, message, sizeof(message) - 1, 0) <= 0 || !text_starts_with(message, online) ||
	    !text_to_u64(message + strlen(online), &cpu))
		return -1;
	return (int)cpu;
}
