#include "cli/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "kernel/host/self.h"
#include "recording/format.h"

#define OWNER_ONLY (S_IRUSR | S_IWUSR)

static int rename_gently(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS has no such flag, but a link does not replace anything either. */
	return errno == EINVAL && link(from, to) == 0 ? unlink(from) : -1;
}

/* Moves it to the first free name of FILE.old, FILE.old.2 and so on. */
static int keep_earlier(struct recorder *recorder, struct error *error)
{
	for (unsigned number = 1;; number++) {
		char *path = number == 1 ? alloc_printf("%s.old", recorder->path)
					 : alloc_printf("%s.old.%u", recorder->path, number);
		int code;

		if (rename_gently(recorder->path, path) == 0) {
			recorder->kept_path = path;
			return 0;
		}
		code = error_from_errno(error, "cannot keep the earlier '%s' as '%s'",
					recorder->path, path);
		free(path);
		if (code != -EEXIST) {
			error_advise(error, "Record to another file.");
			return code;
		}
	}
}

static int cannot_write(const struct recorder *recorder, struct error *error)
{
	const int code = error_from_errno(error, "cannot write to '%s'", recorder->path);

	if (code == -ENOENT)
		error_advise(error, "Make its folder first.");
	return code;
}

static int refuse(const struct recorder *recorder, const char *why, struct error *error)
{
	error_describe(error, "will not record to '%s': %s", recorder->path, why);
	error_advise(error, "Name another file.");
	return -EEXIST;
}

static int create(struct recorder *recorder, struct error *error)
{
	recorder->fd = open(recorder->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
	recorder->created = recorder->fd >= 0;
	return recorder->created ? 0 : cannot_write(recorder, error);
}

/* For what holds nothing to lose: a pipe, a device such as /dev/null, or an empty file. */
static int use_existing(struct recorder *recorder, struct error *error)
{
	struct stat status;

	recorder->fd = open(recorder->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (recorder->fd < 0 || fstat(recorder->fd, &status))
		return cannot_write(recorder, error);
	if (isatty(recorder->fd))
		return refuse(recorder, "it is a terminal", error);
	if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))
		return 0;
	if (!S_ISREG(status.st_mode) || status.st_size)
		return refuse(recorder, "it holds something that is not a recording", error);
	if (status.st_uid != geteuid())
		return refuse(recorder, "it belongs to another user, who could read it", error);
	return fchmod(recorder->fd, OWNER_ONLY) ? cannot_write(recorder, error) : 0;
}

/* Whoever started evtop chose it and its permissions. */
static int use_standard_output(struct recorder *recorder, struct error *error)
{
	struct stat status;

	recorder->path = "standard output";
	recorder->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (recorder->fd < 0 || fstat(recorder->fd, &status))
		return cannot_write(recorder, error);
	if (!isatty(recorder->fd) && !(S_ISREG(status.st_mode) && status.st_size))
		return 0;
	error_describe(error, "will not record to standard output: it is %s",
		       S_ISREG(status.st_mode) ? "a file that is not empty" : "a terminal");
	error_advise(
		error,
		"Redirect it with >, or pipe it, as in: evtop record -o - COMMAND | evtop script -i -");
	return -EEXIST;
}

/* Any number of writers may share a device such as /dev/null. */
static bool shares_file(const struct recorder *recorder, int fd)
{
	struct stat own, other;

	return !fstat(recorder->fd, &own) && !fstat(fd, &other) && !S_ISCHR(own.st_mode) &&
	       own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

/* What the command prints would damage the recording, so it goes to standard error instead. */
static int keep_others_out(const struct recorder *recorder, struct error *error)
{
	if (shares_file(recorder, STDERR_FILENO)) {
		error_describe(error, "will not record to '%s': standard error goes there too",
			       recorder->path);
		error_advise(error, "Send that elsewhere, as in 2>messages.txt.");
		return -EBUSY;
	}
	if (shares_file(recorder, STDOUT_FILENO) && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_from_errno(error, "cannot redirect standard output");
	return 0;
}

static int open_path(struct recorder *recorder, struct error *error)
{
	struct stat status;
	int code;

	if (text_equal(recorder->path, "-"))
		return use_standard_output(recorder, error);
	if (lstat(recorder->path, &status))
		return create(recorder, error);
	if (S_ISLNK(status.st_mode) && access(recorder->path, F_OK) && errno == ENOENT)
		return refuse(recorder, "it is a symbolic link that leads nowhere", error);
	if (!format_is_recording_at(recorder->path) && !format_is_perf_data_at(recorder->path))
		return use_existing(recorder, error);
	if (S_ISLNK(status.st_mode))
		return refuse(recorder, "it is a symbolic link to another recording", error);
	return (code = keep_earlier(recorder, error)) ? code : create(recorder, error);
}

int recorder_open(struct recorder *recorder, const char *path, struct error *error)
{
	int code;

	*recorder = (struct recorder){ .path = path, .fd = -1 };
	if ((code = open_path(recorder, error)) || (code = keep_others_out(recorder, error)))
		return code;
	recorder->fd = self_move_fd_up(recorder->fd);
	recorder->writer = writer_new(recorder->fd);
	errno = writer_failure(recorder->writer);
	return errno ? cannot_write(recorder, error) : 0;
}

void recorder_begin(struct recorder *recorder, const struct layout_info *layout)
{
	const struct record_layout record = { { sizeof(record), RECORD_LAYOUT, 0, 0 }, *layout };

	recorder->begun = true;
	recorder_add(recorder, &record.head);
}

void recorder_add(struct recorder *recorder, const struct record *record)
{
	/* Were anything to follow the end, a file that lacks it would still pass for complete. */
	if (!recorder->writer || recorder->ended)
		return;
	writer_add(recorder->writer, record);
	recorder->ended = record->type == RECORD_END;
	recorder->due |= recorder->ended ||
			 (record->type == RECORD_READING && record->flags != READING_INTERVAL);
}

bool recorder_flush(struct recorder *recorder)
{
	if (recorder->due)
		writer_flush(recorder->writer);
	recorder->due = false;
	return !recorder->writer || !writer_failure(recorder->writer);
}

/* Leaves all as it was before recorder_open(). */
static void undo(struct recorder *recorder)
{
	if (recorder->created)
		unlink(recorder->path);
	else if (recorder->writer && ftruncate(recorder->fd, 0) < 0)
		return; /* a pipe or a device */
	if (recorder->kept_path && rename_gently(recorder->kept_path, recorder->path) == 0) {
		free(recorder->kept_path);
		recorder->kept_path = NULL;
	}
}

int recorder_close(struct recorder *recorder, bool quiet, struct error *error)
{
	int failure = 0;

	if (!recorder->path)
		return 0;
	if (recorder->begun) {
		writer_flush(recorder->writer);
		failure = writer_failure(recorder->writer);
	} else {
		undo(recorder);
	}
	if (recorder->fd >= 0 && close(recorder->fd) && recorder->begun && !failure)
		failure = errno;
	if (recorder->kept_path)
		fprintf(stderr, "# The earlier recording is now %s\n",
			TEXT_SAFE(recorder->kept_path));
	if (recorder->begun && !failure && !quiet)
		fprintf(stderr, "# Recorded %sB in %s\n",
			number_short((double)writer_size(recorder->writer)).text,
			TEXT_SAFE(recorder->path));
	if (failure) {
		error_describe(error, "cannot write to '%s': %s", recorder->path,
			       strerror(failure));
		error_advise(error,
			     "The recording is incomplete. What it holds can still be read.");
	}
	writer_free(recorder->writer);
	free(recorder->kept_path);
	*recorder = (struct recorder){ 0 };
	return -failure;
}
