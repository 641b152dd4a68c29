#include "cli/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/self.h"
#include "recording/format.h"

static int wrap(struct outfile *file, int fd, struct error *error)
{
	int code;

	fd = self_move_fd_up(fd);
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (file->stream)
		return 0;
	code = error_from_errno(error, "cannot write to '%s'", file->name);
	if (code == -ENOENT)
		error_advise(error, "Make its folder first.");
	if (fd >= 0)
		close(fd);
	return code;
}

int outfile_open(struct outfile *file, const char *path, bool append, FILE *standard,
		 struct error *error)
{
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : 0);
	int fd;

	if (text_equal(path, "-")) {
		*file = (struct outfile){ .stream = standard, .keep_contents = true };
		file->name = standard == stdout ? "standard output" : "standard error";
		return 0;
	}
	*file = (struct outfile){ .name = path, .keep_contents = append };
	fd = open(path, flags | O_EXCL, 0666);
	file->created = fd >= 0;
	if (fd >= 0 || errno != EEXIST)
		return wrap(file, fd, error);
	if (!format_is_recording_at(path))
		return wrap(file, open(path, flags, 0666), error);
	error_describe(error, "will not write counts to '%s': it is a recording", path);
	error_advise(error, "Name another file.");
	return -EEXIST;
}

int outfile_adopt(struct outfile *file, int fd, struct error *error)
{
	*file = (struct outfile){ .name = "the --log-fd descriptor", .keep_contents = true };
	return wrap(file, fcntl(fd, F_DUPFD_CLOEXEC, 0), error);
}

void outfile_begin(struct outfile *file)
{
	/* EINVAL: a pipe or a device has nothing to empty. */
	if (file->stream && !file->begun && !file->keep_contents && !file->created &&
	    ftruncate(fileno(file->stream), 0) < 0 && errno != EINVAL)
		file->failure = errno;
	file->begun = true;
}

bool outfile_is_stderr(const struct outfile *file)
{
	struct stat own, standard;

	return !fstat(fileno(file->stream), &own) && !fstat(STDERR_FILENO, &standard) &&
	       own.st_dev == standard.st_dev && own.st_ino == standard.st_ino;
}

bool outfile_flush(struct outfile *file)
{
	if (file->stream && !file->failure && (fflush(file->stream) || ferror(file->stream)))
		file->failure = errno ? errno : EIO;
	return !file->failure;
}

int outfile_close(struct outfile *file, struct error *error)
{
	if (!file->stream)
		return 0;
	outfile_flush(file);
	if (file->stream != stdout && file->stream != stderr && fclose(file->stream) &&
	    !file->failure)
		file->failure = errno;
	file->stream = NULL;
	if (file->created && !file->begun)
		unlink(file->name);
	if (!file->failure)
		return 0;
	error_describe(error, "cannot write to %s: %s", file->name, strerror(file->failure));
	error_advise(error, "The counts there are incomplete.");
	return -file->failure;
}
