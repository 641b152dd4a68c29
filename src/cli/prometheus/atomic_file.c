#include "cli/prometheus/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/host/self.h"
#include "recording/format.h"

#define READABLE_BY_ALL (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH)

enum {
	LOCK_TRIES = 10
};

static int cannot_write(const struct atomic_file *file, struct error *error)
{
	const int code = error_from_errno(error, "cannot write to '%s'", file->path);

	if (code == -ENOENT)
		error_advise(error, "Make its folder first.");
	else if (code == -EACCES)
		error_advise(error, "evtop replaces the file, so it must be allowed to write to "
				    "both the file and its folder.");
	return code;
}

/* Only who may write to the file can hold such a lock, so no reader can keep evtop from starting.
 */
static bool has_writer(const char *path)
{
	bool locked = false, replaced = true;

	/* A writer lets go of each text once the next has taken its place. */
	for (int tries = 0; tries < LOCK_TRIES && replaced && !locked; tries++) {
		struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };
		struct stat status;
		int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		locked = fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
		replaced = fd >= 0 && !fstat(fd, &status) && !status.st_nlink;
		file_close(&fd);
	}
	return locked;
}

static bool is_mount_point(const char *path)
{
	struct statx status;

	return !statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) &&
	       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

/* Why what is there must stay, or NULL. A rename would put a file in place of even /dev/null. */
static const char *find_obstacle(const char *path, mode_t mode)
{
	if (S_ISLNK(mode))
		return "it is a symbolic link";
	if (S_ISDIR(mode))
		return "it is a folder";
	if (!S_ISREG(mode))
		return "it is not a regular file";
	if (is_mount_point(path))
		return "it is a mount point";
	if (format_is_recording_at(path))
		return "it is a recording";
	return has_writer(path) ? "another evtop is writing to it" : NULL;
}

static int check_existing(const struct atomic_file *file, struct error *error)
{
	struct stat status;

	if (lstat(file->path, &status))
		return errno == ENOENT ? 0 : cannot_write(file, error);
	const char *obstacle = find_obstacle(file->path, status.st_mode);

	if (!obstacle)
		return faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) ? cannot_write(file, error)
									 : 0;
	error_describe(error, "will not replace '%s': %s", file->path, obstacle);
	error_advise(error, "Name a regular file that only this run writes, or a new one.");
	return -EEXIST;
}

/* The name is always the same, so whatever a killed run has left there is cleared away. */
static int create_temporary(const struct atomic_file *file)
{
	unlink(file->temporary);
	return self_move_fd_up(
		open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

int atomic_file_open(struct atomic_file *file, const char *path, struct error *error)
{
	const char *name = basename(path);
	int code;

	*file = (struct atomic_file){ path,
				      alloc_printf("%.*s.%s.tmp", (int)(name - path), path, name),
				      -1 };
	if ((code = check_existing(file, error)))
		return code;
	const int fd = create_temporary(file);

	if (fd < 0)
		return cannot_write(file, error);
	close(fd);
	unlink(file->temporary);
	return 0;
}

/* There is no fsync: the next text soon follows, and it would add to the I/O that is measured. */
static bool fill(int fd, const buffer *text)
{
	for (size_t done = 0; done < text->len;) {
		const ssize_t written = write(fd, text->at + done, text->len - done);

		if (written < 0 && errno != EINTR)
			return false;
		done += written < 0 ? 0 : (size_t)written;
	}
	/* Some file systems have no modes or no locks, and the text is of use all the same. */
	fchmod(fd, READABLE_BY_ALL);
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET });
	/* NFS reports a failed write only when a descriptor is closed. */
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy >= 0 && !close(copy);
}

int atomic_file_replace(struct atomic_file *file, const buffer *text, struct error *error)
{
	int fd = create_temporary(file);

	if (fd >= 0 && fill(fd, text) && !rename(file->temporary, file->path)) {
		file_close(&file->fd);
		file->fd = fd;
		return 0;
	}
	const int code = cannot_write(file, error);

	file_close(&fd);
	unlink(file->temporary);
	return code;
}

void atomic_file_close(struct atomic_file *file)
{
	if (file->path)
		file_close(&file->fd);
	free(file->temporary);
	*file = (struct atomic_file){ 0 };
}
