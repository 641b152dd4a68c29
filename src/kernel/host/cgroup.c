#include "kernel/host/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	FILEID_KERNFS = 0xfe /* a file handle that is a cgroup's id */
};

/* A version 1 hierarchy that has perf's controller takes it away from version 2. */
static void find_root(char *root, size_t size, bool for_perf)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	root[0] = '\0';
	if (!mounts)
		return;
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		const bool version_1 = for_perf && text_equal(mount.mnt_type, "cgroup") &&
				       hasmntopt(&mount, "perf_event");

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

	find_root(root, sizeof(root), true);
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

bool cgroup_perf_is_unified(void)
{
	char unified[PATH_MAX], of_perf[PATH_MAX];

	find_root(unified, sizeof(unified), false);
	find_root(of_perf, sizeof(of_perf), true);
	return unified[0] && text_equal(unified, of_perf);
}

/* A cgroup's id is the inode number of its folder. */
int cgroup_find_id(const char *path, uint64_t *id, struct error *error)
{
	char root[PATH_MAX], folder[PATH_MAX];
	struct stat status;

	find_root(root, sizeof(root), false);
	if (!root[0])
		return error_set(error, ENOENT, "the unified cgroup hierarchy is not mounted");
	TEXT_FORMAT(folder, "%s/%s", root, path);
	if (stat(folder, &status))
		return error_from_errno(error, "cannot find the cgroup '%s'", path);
	*id = status.st_ino;
	return 0;
}

static void add_name(struct cgroup_names *names, uint64_t id, const char *folder)
{
	const char *path = folder + strlen(names->root);

	if (intern_add(&names->ids, &id, sizeof(id)) == names->paths.len)
		*VEC_PUSH(names->paths) = alloc_string(*path ? path : "/");
}

void cgroup_names_load(struct cgroup_names *names)
{
	char root[PATH_MAX];
	struct stat status;

	if (names->root)
		return;
	find_root(root, sizeof(root), false);
	names->root = alloc_string(root);
	names->root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (names->root_fd < 0)
		return;
	FTS *walk = fts_open((char *[]){ root, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);

	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && !stat(entry->fts_path, &status))
			add_name(names, status.st_ino, entry->fts_path);
	if (walk)
		fts_close(walk);
}

/* Asks for that one cgroup, which takes CAP_DAC_READ_SEARCH and a few microseconds. */
static void find_new(struct cgroup_names *names, uint64_t id)
{
	struct file_handle *handle = alloc_array(1, sizeof(*handle) + sizeof(id));
	char link[32], folder[PATH_MAX] = "";
	struct stat status;

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	int fd = open_by_handle_at(names->root_fd, handle, O_PATH | O_CLOEXEC);

	TEXT_FORMAT(link, "/proc/self/fd/%d", fd);
	/* One that is outside this cgroup namespace has a path that leads elsewhere. */
	if (fd >= 0 && readlink(link, folder, sizeof(folder) - 1) > 0 &&
	    text_starts_with(folder, names->root) && !stat(folder, &status) && status.st_ino == id)
		add_name(names, id, folder);
	file_close(&fd);
	free(handle);
}

void cgroup_names_print(struct cgroup_names *names, uint64_t id, char *to, size_t size)
{
	uint32_t number;

	if (names->root && names->root_fd >= 0 &&
	    !intern_find(&names->ids, &id, sizeof(id), &number))
		find_new(names, id);
	if (intern_find(&names->ids, &id, sizeof(id), &number))
		text_copy(to, size, names->paths.at[number]);
	else
		text_format(to, size, "(cgroup %" PRIu64 ")", id);
}

void cgroup_names_free(struct cgroup_names *names)
{
	if (names->root)
		file_close(&names->root_fd);
	free(names->root);
	intern_free(&names->ids);
	name_list_free(&names->paths);
}
