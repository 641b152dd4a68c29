#include "kernel/symbol/file_stamp.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return clock_from_timespec((struct timespec){ time.tv_sec, time.tv_nsec });
}

bool file_stamp_take(int fd, struct file_stamp *stamp)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status))
		return false;
	*stamp =
		(struct file_stamp){ status.stx_ino, status.stx_size, nanoseconds(status.stx_mtime),
				     nanoseconds(status.stx_ctime) };
	return true;
}

bool file_stamp_peek(const char *path, struct file_stamp *stamp)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED };
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	const bool found = fd >= 0 && file_stamp_take(fd, stamp);

	file_close(&fd);
	return found;
}
