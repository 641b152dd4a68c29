#include "kernel/symbol/file_search.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/procfs.h"

struct search {
	const struct mapping *mapping;
	file_search_visitor *visit;
	void *context;
};

/* An overlay file system may put the number of its layer in an inode's high bits. */
static bool has_inode(int fd, const struct mapping *mapping)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	       (uint32_t)status.st_ino == (uint32_t)mapping->inode;
}

/* Not every file system tells it. Those that do write an int, whatever the request's size says. */
static bool has_generation(int fd, const struct mapping *mapping)
{
	uint32_t generation[2] = { 0 };

	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, generation) < 0 ||
	       generation[0] == (uint32_t)mapping->generation;
}

/* Takes over `place`, which is O_PATH, since opening a device or a fifo could have effects. */
static bool offer(const struct search *search, int place, bool still_mapped)
{
	char link[32];
	int fd = -1;

	TEXT_FORMAT(link, "/proc/self/fd/%d", place);
	if (place >= 0 && has_inode(place, search->mapping))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const bool done = fd >= 0 && has_generation(fd, search->mapping) &&
			  search->visit(search->context, fd, still_mapped);

	file_close(&fd);
	file_close(&place);
	return done;
}

static bool offer_path(const struct search *search, const char *path, bool still_mapped)
{
	return path && offer(search, open(path, O_PATH | O_CLOEXEC), still_mapped);
}

/* A folder on the file system of that block device, or -1. */
static int open_mount(dev_t device)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[2 * PATH_MAX];
	struct mntent mount;
	struct stat status;
	int fd = -1;

	while (mounts && fd < 0 && getmntent_r(mounts, &mount, text, sizeof(text)))
		if (text_starts_with(mount.mnt_fsname, "/dev/") &&
		    !text_starts_with(mount.mnt_type, "fuse") && !stat(mount.mnt_dir, &status) &&
		    status.st_dev == device)
			fd = open(mount.mnt_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (mounts)
		endmntent(mounts);
	return fd;
}

/*
 * For a file in a chroot or a container whose process is gone. The usual handle, as on ext4 and
 * XFS, is an inode's number and its generation. Opening one takes CAP_DAC_READ_SEARCH.
 */
static bool offer_by_handle(const struct search *search)
{
	enum {
		INODE_AND_GENERATION = 1
	};
	const struct mapping *mapping = search->mapping;
	const uint32_t words[] = { (uint32_t)mapping->inode, (uint32_t)mapping->generation };
	int mount =
		mapping->generation && major(mapping->device) ? open_mount(mapping->device) : -1;

	if (mount < 0)
		return false;
	struct file_handle *handle = alloc_array(1, sizeof(*handle) + sizeof(words));

	handle->handle_bytes = sizeof(words);
	handle->handle_type = INODE_AND_GENERATION;
	memcpy(handle->f_handle, words, sizeof(words));
	const int place = open_by_handle_at(mount, handle, O_PATH | O_CLOEXEC);

	free(handle);
	file_close(&mount);
	return offer(search, place, false);
}

void file_search(const struct mapping *mapping, pid_t pid, const char *known_path,
		 file_search_visitor *visit, void *context)
{
	const struct search search = { mapping, visit, context };
	const pid_t thread = procfs_thread_with_memory(pid);
	char rooted[PATH_MAX + 32], program[32], link[96];

	/* perf gives a path as its process sees it, and /proc as evtop does. */
	TEXT_FORMAT(rooted, "/proc/%d/root%s", thread, mapping->path);
	TEXT_FORMAT(program, "/proc/%d/exe", thread);
	mapping_link(link, sizeof(link), mapping, thread);
	if (!offer_path(&search, rooted, false) && !offer_path(&search, known_path, false) &&
	    !offer_path(&search, mapping->path, false) && !offer_path(&search, program, true) &&
	    !offer_path(&search, link, true))
		offer_by_handle(&search);
}

char *file_search_root(const struct mapping *mapping, pid_t pid, const char *path)
{
	const pid_t thread = procfs_thread_with_memory(pid);
	const size_t length = strlen(path), inner = strlen(mapping->path);
	char link[48], root[PATH_MAX] = "";

	TEXT_FORMAT(link, "/proc/%d/ns/mnt", thread);
	if (file_exists("%s", link) && !file_is_same(link, "/proc/self/ns/mnt"))
		return alloc_printf("/proc/%d/root", thread);
	/* This tells a chroot even when its process has gone. */
	if (length > inner && text_equal(path + length - inner, mapping->path))
		return alloc_printf("%.*s", (int)(length - inner), path);
	TEXT_FORMAT(link, "/proc/%d/root", thread);
	return readlink(link, root, sizeof(root) - 1) > 1 ? alloc_string(root) : NULL;
}
