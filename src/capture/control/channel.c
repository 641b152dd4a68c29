#include "capture/control/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

static int check_fd(int fd, int wrong_mode, const char *role, struct error *error)
{
	const int flags = fcntl(fd, F_GETFL);
	struct stat status;

	if (flags < 0 || fstat(fd, &status) < 0)
		error_describe(error, "the %s descriptor %d is not open", role, fd);
	else if ((flags & O_ACCMODE) == wrong_mode)
		error_describe(error, "the %s descriptor %d is not open for %s", role, fd,
			       wrong_mode == O_WRONLY ? "reading" : "writing");
	else if (wrong_mode == O_WRONLY && !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode) &&
		 !isatty(fd))
		error_describe(error, "the %s descriptor %d is not a pipe, a fifo or a socket",
			       role, fd);
	else
		return 0;
	error_advise(
		error,
		"Open it first, as in: mkfifo %s; exec %d<>%s. Or use --gated, which needs no fifo.",
		role, fd, role);
	return -EBADF;
}

int channel_check(const struct channel_spec *spec, struct error *error)
{
	int code = 0;

	if (spec->kind != CHANNEL_FDS)
		return 0;
	code = check_fd(spec->fd, O_WRONLY, "control", error);
	if (!code && spec->ack_fd >= 0)
		code = check_fd(spec->ack_fd, O_RDONLY, "ack", error);
	return code;
}

/* Read-write, so that it never sees the end of its clients, who may come and go. */
static int open_fifo(const char *path, int *fd, struct error *error)
{
	struct stat status;
	int code;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode)) {
		error_describe(error, "'%s' is not a fifo", path);
		error_advise(error, "Make one with mkfifo, under a name that is not taken.");
		return -EINVAL;
	}
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd >= 0)
		return 0;
	code = error_from_errno(error, "cannot open the fifo '%s'", path);
	if (code == -ENOENT)
		error_advise(error,
			     "Make it first: mkfifo '%s'. Or use --gated, which needs no fifo.",
			     path);
	return code;
}

static bool send_ack(const struct channel *channel, bool accepted)
{
	const char *const ack = accepted ? PROTOCOL_ACK : PROTOCOL_ERR;
	struct pollfd room = { .fd = channel->ack_fd, .events = POLLOUT };

	if (channel->quick_ack_fd >= 0)
		return write(channel->quick_ack_fd, ack, PROTOCOL_ACK_SIZE) == PROTOCOL_ACK_SIZE;
	if (channel->ack_fd < 0)
		return true;
	return poll(&room, 1, 0) == 1 && room.revents == POLLOUT &&
	       write(channel->ack_fd, ack, PROTOCOL_ACK_SIZE) == PROTOCOL_ACK_SIZE;
}

/*
 * Should evtop end or be killed before the command does, this process acks in its place, so that
 * the command neither waits for ever nor dies of SIGPIPE. It ends with the last client.
 */
static _Noreturn void stand_in(const struct channel *channel, int link, const id_set *kept,
			       const struct user *user)
{
	struct protocol protocol = { 0 };
	struct control_command command;
	char bytes[4096];
	ssize_t size;

	self_become_helper("evtop-acks", kept);
	/* The command opens the pipes through this process's /proc/PID/fd. */
	if (user && !user_become(user))
		prctl(PR_SET_DUMPABLE, 1);
	shutdown(link, SHUT_WR);
	/*
	 * evtop may have died between reading a command and acking it. A spare ack can do no harm,
	 * now that nothing is counted, and a missing one would.
	 */
	if (read(link, bytes, 1) == 0) {
		send_ack(channel, true);
		marker_slots_answer_all(channel->slots);
	}
	while ((size = read(channel->fd, bytes, sizeof(bytes))) > 0) {
		for (ssize_t i = 0; i < size; i++)
			if (protocol_feed(&protocol, bytes[i], &command))
				channel_answer(channel, &command, true);
		if ((size_t)size < sizeof(bytes) && protocol_idle(&protocol, &command))
			channel_answer(channel, &command, true);
	}
	_exit(0);
}

static int start_stand_in(struct channel *channel, const struct user *user, struct error *error)
{
	id_set kept = { 0 };
	int link[2], code = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0)
		return error_from_errno(error, "cannot make the control channel");
	ids_add(&kept, link[0]);
	ids_add(&kept, channel->fd);
	ids_add(&kept, channel->ack_fd);
	channel->link = link[1];
	channel->stand_in = fork();
	if (channel->stand_in == 0)
		stand_in(channel, link[0], &kept, user);
	if (channel->stand_in < 0)
		code = error_from_errno(error, "cannot make the control channel");
	close(link[0]);
	/* Ends when the stand-in has become the user. */
	if (user)
		recv(channel->link, &(char){ 0 }, 1, 0);
	VEC_FREE(kept);
	return code;
}

static void announce(const struct channel *channel, struct launch_plan *plan)
{
	static const char *const ack_names[] = { "PERF_CTL_ACK_FD", "PERF_CTL_FD_ACK",
						 "PERF_ACK_FD" };

	*VEC_PUSH(plan->environment) = alloc_printf("PERF_CTL_FD=%d", channel->client_fd);
	for (size_t i = 0; i < ARRAY_LEN(ack_names); i++)
		*VEC_PUSH(plan->environment) =
			alloc_printf("%s=%d", ack_names[i], channel->client_ack_fd);
	/* Opening a pipe by such a path gives either end, and there is no fifo to leave behind. */
	*VEC_PUSH(plan->environment) =
		alloc_printf("PERF_CTL_FIFO=/proc/%d/fd/%d", channel->stand_in, channel->fd);
	*VEC_PUSH(plan->environment) =
		alloc_printf("PERF_ACK_FIFO=/proc/%d/fd/%d", channel->stand_in, channel->ack_fd);
}

static uintmax_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

/* The inodes let a marker tell these pipes from whatever may take their numbers later. */
static void announce_markers(const struct channel *channel, struct launch_plan *plan)
{
	*VEC_PUSH(plan->environment) = alloc_printf(
		"EVTOP_REGIONS=fd:%d,%d:%ju,%ju", channel->client_fd, channel->client_ack_fd,
		inode_of(channel->client_fd), inode_of(channel->client_ack_fd));
	if (!channel->slots)
		return;
	ids_add(&plan->passed, channel->client_slots_fd);
	*VEC_PUSH(plan->environment) = alloc_printf(
		"EVTOP_SLOTS=fd:%d,%d:%ju,%ju", channel->client_slots_fd, channel->client_fd,
		inode_of(channel->client_slots_fd), inode_of(channel->client_fd));
}

static int make_pipes(struct channel *channel, enum channel_kind kind, struct launch_plan *plan,
		      struct error *error)
{
	int commands[2] = { -1, -1 }, acks[2] = { -1, -1 }, code = 0;

	if (pipe2(commands, O_CLOEXEC) < 0 || pipe2(acks, O_CLOEXEC) < 0)
		code = error_from_errno(error, "cannot make the control channel");
	channel->fd = commands[0];
	channel->client_fd = commands[1];
	channel->client_ack_fd = acks[0];
	channel->ack_fd = acks[1];
	if (kind == CHANNEL_MARKERS)
		channel->slots = marker_slots_new(&channel->client_slots_fd);
	if (!code && plan->user && !(code = user_give(plan->user, channel->fd, error)))
		code = user_give(plan->user, channel->ack_fd, error);
	if (code || (code = start_stand_in(channel, plan->user, error)))
		return code;
	ids_add(&plan->passed, channel->client_fd);
	ids_add(&plan->passed, channel->client_ack_fd);
	return 0;
}

/* O_NONBLOCK on the caller's own descriptor would change it for the caller too. */
static int reopen(int fd, int mode)
{
	struct stat status;
	char path[32];

	TEXT_FORMAT(path, "/proc/self/fd/%d", fd);
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISFIFO(status.st_mode))
		return -1;
	return open(path, mode | O_NONBLOCK | O_CLOEXEC);
}

int channel_open(struct channel *channel, const struct channel_spec *spec, struct launch_plan *plan,
		 struct error *error)
{
	int code = 0;

	*channel = CHANNEL_CLOSED;
	channel->owned = spec->kind != CHANNEL_FDS;
	switch (spec->kind) {
	case CHANNEL_NONE:
		break;
	case CHANNEL_FDS:
		channel->fd = spec->fd;
		channel->ack_fd = spec->ack_fd;
		break;
	case CHANNEL_FIFOS:
		code = open_fifo(spec->path, &channel->fd, error);
		if (!code && spec->ack_path)
			code = open_fifo(spec->ack_path, &channel->ack_fd, error);
		break;
	case CHANNEL_OWN:
	case CHANNEL_MARKERS:
		code = make_pipes(channel, spec->kind, plan, error);
		if (!code)
			(spec->kind == CHANNEL_OWN ? announce : announce_markers)(channel, plan);
		break;
	}
	channel->quick_fd = reopen(channel->fd, O_RDONLY);
	channel->quick_ack_fd = reopen(channel->ack_fd, O_WRONLY);
	return code;
}

void channel_hand_over(struct channel *channel)
{
	file_close(&channel->client_fd);
	file_close(&channel->client_ack_fd);
	file_close(&channel->client_slots_fd);
}

struct marker_slot *channel_slot(const struct channel *channel,
				 const struct control_command *command)
{
	return channel->slots && command->has_slot ? &channel->slots[command->slot] : NULL;
}

bool channel_answer(const struct channel *channel, const struct control_command *command,
		    bool accepted)
{
	struct marker_slot *slot = channel_slot(channel, command);

	if (slot) {
		marker_slot_answer(slot);
		return true;
	}
	/* A garbled line may have been anyone's, and nobody must wait for ever. */
	if (command->verb != VERB_REGION_BEGIN && command->verb != VERB_REGION_END)
		marker_slots_answer_all(channel->slots);
	return send_ack(channel, accepted);
}

void channel_close(struct channel *channel)
{
	struct pollfd clients = { .fd = channel->fd };

	channel_hand_over(channel);
	if (channel->stand_in > 0 && poll(&clients, 1, 0) == 1) {
		kill(channel->stand_in, SIGKILL);
		waitpid(channel->stand_in, NULL, 0);
	}
	marker_slots_free(channel->slots);
	channel->slots = NULL;
	file_close(&channel->quick_fd);
	file_close(&channel->quick_ack_fd);
	if (channel->owned) {
		file_close(&channel->link);
		file_close(&channel->fd);
		file_close(&channel->ack_fd);
	}
}
