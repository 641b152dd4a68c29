#include "kernel/host/cpu_watch.h"

#include <errno.h>
#include <limits.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/cpu.h"

#define CPU_DEVICE "/devices/system/cpu/cpu"

/* The kernel makes this folder anew whenever the CPU comes up, and sysfs numbers inodes in turn. */
static uint64_t generation_of(int cpu)
{
	struct stat status;
	char path[64];

	TEXT_FORMAT(path, "/sys" CPU_DEVICE "%d/topology", cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

static id_set find_new_generations(struct cpu_watch *watch)
{
	id_set online = cpu_online(), returned = { 0 };

	VEC_EACH(cpu, online) {
		const uint64_t generation = generation_of(*cpu);

		while (watch->generations.len <= (size_t)*cpu)
			*VEC_PUSH(watch->generations) = 0;
		if (watch->generations.at[*cpu] != generation)
			ids_add(&returned, *cpu);
		watch->generations.at[*cpu] = generation;
	}
	VEC_FREE(online);
	return returned;
}

static int watch_devices(void)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&kernel, sizeof(kernel)) < 0)
		file_close(&fd);
	return fd;
}

/* This timer never expires. It is cancelled whenever the time of day jumps, as on a resume. */
static int watch_clock(void)
{
	const struct itimerspec never = { .it_value.tv_sec = LONG_MAX };
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd >= 0 &&
	    timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL))
		file_close(&fd);
	return fd;
}

void cpu_watch_open(struct cpu_watch *watch)
{
	*watch = (struct cpu_watch){
		.open = true,
		.fds = { [CPU_WATCH_DEVICES] = watch_devices(), [CPU_WATCH_CLOCK] = watch_clock() },
	};
	id_set all = find_new_generations(watch);

	VEC_FREE(all);
}

void cpu_watch_close(struct cpu_watch *watch)
{
	for (size_t i = 0; watch->open && i < CPU_WATCH_FDS; i++)
		file_close(&watch->fds[i]);
	VEC_FREE(watch->generations);
	watch->open = false;
}

/*
 * Returns whether there was a message. A CPU that is announced counts as new even if it has been
 * seen, since its folder appears before perf is ready on it.
 */
static bool read_device_message(struct cpu_watch *watch)
{
	static const char online[] = "online@" CPU_DEVICE;
	char message[128] = "";
	uint64_t cpu;

	if (recv(watch->fds[CPU_WATCH_DEVICES], message, sizeof(message) - 1, 0) < 0)
		return errno == ENOBUFS; /* some were dropped */
	if (text_starts_with(message, online) && text_to_u64(message + strlen(online), &cpu) &&
	    cpu < watch->generations.len)
		watch->generations.at[cpu] = UINT64_MAX;
	return true;
}

id_set cpu_watch_returned(struct cpu_watch *watch)
{
	enum {
		MESSAGES_AT_ONCE = 1024
	};
	uint64_t expiries;
	size_t messages = 0;

	if (!watch->open)
		return (id_set){ 0 };
	const bool jumped = read(watch->fds[CPU_WATCH_CLOCK], &expiries, sizeof(expiries)) < 0 &&
			    errno == ECANCELED;

	/* Any device will do: a suspend that fails late leaves the clock alone, but not them all.
	 */
	while (messages < MESSAGES_AT_ONCE && read_device_message(watch))
		messages++;
	return jumped || messages ? find_new_generations(watch) : (id_set){ 0 };
}
