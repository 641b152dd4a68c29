#include "kernel/host/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "base/text.h"

/* A version 1 hierarchy that has the controller takes it away from version 2. */
static void find_root(char *root, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	root[0] = '\0';
	if (!mounts)
		return;
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		const bool version_1 =
			text_equal(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event");

		if (version_1 || (!root[0] && text_equal(mount.mnt_type, "cgroup2")))
			text_copy(root, size, mount.mnt_dir);
		if (version_1)
			break;
	}
	endmntent(mounts);
}

int cgroup_open(const char *name, struct error *error)
{
	char root[PATH_MAX], path[PATH_MAX];
	int fd;

	find_root(root, sizeof(root));
	if (!root[0]) {
		error_describe(error,
			       "no cgroup hierarchy with the perf_event controller is mounted");
		error_advise(error, "Mount one with: sudo mount -t cgroup2 none /sys/fs/cgroup");
		return -ENOENT;
	}
	TEXT_FORMAT(path, "%s/%s", root, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0) {
		fd = error_from_errno(error, "cannot open the cgroup '%s'", name);
		error_advise(error, "Name a folder below %s, without that prefix.", root);
	}
	return fd;
}
