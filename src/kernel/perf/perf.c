#include "kernel/perf/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/host/cgroup.h"
#include "kernel/host/helper.h"

static int open_with(const struct perf_event_attr *attr, struct perf_place place, int leader,
		     unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write to it */
	long fd;

	copy.size = sizeof(copy);
	fd = syscall(SYS_perf_event_open, &copy, place.tid, place.cpu, leader,
		     flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

int perf_open(const struct perf_event_attr *attr, struct perf_place place, int leader)
{
	return open_with(attr, place, leader, 0);
}

int perf_open_event(const struct event *event, const struct perf_event_attr *attr,
		    struct perf_place place, int leader)
{
	int fd;

	if (event->info.cgroup[0]) {
		struct error ignored;

		place.tid = cgroup_open(event->info.cgroup, &ignored);
		if (place.tid < 0)
			return place.tid;
		fd = open_with(attr, place, leader, PERF_FLAG_PID_CGROUP);
		close(place.tid);
	} else {
		fd = perf_open(attr, place, leader);
	}
	if (fd >= 0 && event->filter[0] &&
	    ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0) {
		close(fd);
		return -EBADMSG;
	}
	return fd;
}

struct perf_event_attr perf_dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

struct closing {
	const int *fds;
	size_t count;
};

static void close_in_order(void *context)
{
	const struct closing *closing = context;

	for (size_t i = 0; i < closing->count; i++)
		close(closing->fds[i]);
}

void perf_close_in_background(int *fds, size_t count)
{
	struct closing closing = { fds, count };
	int helper = count ? helper_start("evtop-close", fds, count, close_in_order, &closing) : -1;

	for (size_t i = 0; i < count; i++)
		file_close(&fds[i]);
	file_close(&helper);
}
