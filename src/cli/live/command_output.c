#include "cli/live/command_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "kernel/host/self.h"

enum {
	KEPT_MAX = 1 << 30, /* a command that never stops writing must not fill the disk */
	PIPE_BYTES = 1 << 20,
	CHUNK_BYTES = 1 << 16,
};

struct copier {
	int pipe, file, link;
	uint64_t kept;
	struct command_output_loss loss;
};

/* Returns what read() did. */
static ssize_t copy_chunk(struct copier *copier)
{
	char bytes[CHUNK_BYTES];
	const ssize_t size = read(copier->pipe, bytes, sizeof(bytes));
	ssize_t done = 0;

	if (copier->kept >= KEPT_MAX)
		copier->loss.failure = EFBIG;
	while (done < size && !copier->loss.failure) {
		const ssize_t written = write(copier->file, bytes + done, (size_t)(size - done));

		if (written < 0)
			copier->loss.failure = errno;
		else
			done += written;
	}
	copier->kept += (uint64_t)done;
	copier->loss.bytes += size > 0 ? (uint64_t)(size - done) : 0;
	return size;
}

static void answer(struct copier *copier)
{
	int waiting = 0;
	char question;

	if (read(copier->link, &question, 1) != 1) {
		/* With evtop gone nobody reads the file, and closing it frees its room. */
		file_close(&copier->link);
		file_close(&copier->file);
		return;
	}
	ioctl(copier->pipe, FIONREAD, &waiting);
	for (ssize_t size; waiting > 0 && (size = copy_chunk(copier)) > 0;)
		waiting -= (int)size;
	send(copier->link, &copier->loss, sizeof(copier->loss), MSG_NOSIGNAL);
}

static _Noreturn void run_copier(struct copier *copier, const id_set *kept)
{
	self_become_helper("evtop-output", kept);
	for (;;) {
		struct pollfd ready[] = { { copier->link, POLLIN, 0 },
					  { copier->pipe, POLLIN, 0 } };

		poll(ready, ARRAY_LEN(ready), -1);
		if (ready[0].revents)
			answer(copier);
		else if (ready[1].revents && copy_chunk(copier) == 0)
			_exit(0);
	}
}

static int open_file(void)
{
	const char *folder = getenv("TMPDIR");
	const int fd = open(folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("evtop-output", MFD_CLOEXEC);
}

int command_output_open(struct command_output *output, struct error *error)
{
	int ends[2] = { -1, -1 }, link[2] = { -1, -1 }, code = 0;
	id_set kept = { 0 };
	pid_t copier = -1;

	*output = COMMAND_OUTPUT_CLOSED;
	if ((output->file = self_move_fd_up(open_file())) >= 0 && pipe2(ends, O_CLOEXEC) == 0 &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) == 0) {
		/* The more it holds, the fewer switches it adds to the command's. */
		fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
		ids_add(&kept, ends[0]);
		ids_add(&kept, output->file);
		ids_add(&kept, link[0]);
		copier = fork();
	}
	if (copier == 0)
		run_copier(
			&(struct copier){ .pipe = ends[0], .file = output->file, .link = link[0] },
			&kept);
	if (copier < 0)
		code = error_from_errno(error, "cannot keep the command's output");
	output->pipe = self_move_fd_up(ends[1]);
	output->link = self_move_fd_up(link[1]);
	file_close(&ends[0]);
	file_close(&link[0]);
	VEC_FREE(kept);
	return code;
}

void command_output_sync(struct command_output *output)
{
	if (output->link >= 0 && send(output->link, "", 1, MSG_NOSIGNAL) == 1)
		recv(output->link, &output->loss, sizeof(output->loss), 0);
}

void command_output_print(const struct command_output *output)
{
	char bytes[BUFSIZ];
	off_t at = 0;

	for (ssize_t size; (size = pread(output->file, bytes, sizeof(bytes), at)) > 0; at += size)
		fwrite(bytes, 1, (size_t)size, stdout);
	fflush(stdout);
	clearerr(stdout); /* the terminal may be gone, and that was no failure of the run's */
	if (output->loss.bytes)
		fprintf(stderr,
			"\nevtop: the last %sB of the command's output could not be kept: %s\n"
			"       Redirect it, or set TMPDIR to a folder with more room.\n",
			number_short((double)output->loss.bytes).text,
			strerror(output->loss.failure));
}

void command_output_close(struct command_output *output)
{
	file_close(&output->pipe);
	file_close(&output->file);
	file_close(&output->link);
}
