#include "kernel/host/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/isolate.h"
#include "base/text.h"
#include "kernel/host/path_search.h"

/* Global, because a thread that has run out of memory has no other way to find it. */
static _Atomic pid_t running;

static bool escapes_perf(const char *path)
{
	struct statvfs mount;
	struct stat file;

	if (stat(path, &file) || statvfs(path, &mount))
		return false;
	if (access(path, R_OK))
		return true;
	if ((mount.f_flag & ST_NOSUID) || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
		return false;
	return ((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
	       ((file.st_mode & S_ISGID) && file.st_gid != getegid()) ||
	       (geteuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

struct program_search {
	struct launch_program *program;
	const char *name;
};

static void find_program(void *context)
{
	const struct program_search *search = context;
	struct launch_program *program = search->program;

	if (path_search(search->name, X_OK, program->path))
		program->escapes_perf = escapes_perf(program->path);
	else
		program->path[0] = '\0';
}

int launch_find_program(struct launch_program *program, const char *name, const struct user *user,
			struct error *error)
{
	struct {
		int code;
		struct launch_program program;
	} answer = { 0 };
	int link[2];
	pid_t pid;

	*program = answer.program;
	if (!user) {
		isolate_call(find_program, &(struct program_search){ program, name });
		return 0;
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0)
		return error_from_errno(error, "cannot start '%s'", name);
	if ((pid = fork()) == 0) {
		if (!(answer.code = user_become(user)))
			find_program(&(struct program_search){ &answer.program, name });
		send(link[1], &answer, sizeof(answer), MSG_NOSIGNAL);
		_exit(0);
	}
	answer.code = pid < 0 ? -errno : -ECHILD;
	close(link[1]);
	if (pid > 0) {
		recv(link[0], &answer, sizeof(answer), 0);
		waitpid(pid, NULL, 0);
	}
	close(link[0]);
	*program = answer.program;
	if (!answer.code)
		return 0;
	error_describe(error, "cannot become the user %s: %s", user->name, strerror(-answer.code));
	error_advise(error, "That takes root with CAP_SETUID and CAP_SETGID, and in a user "
			    "namespace, ids that are mapped.");
	return answer.code;
}

static void leave_terminal(const struct launch_plan *plan)
{
	setsid();
	if (plan->unattended || isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (plan->unattended || isatty(fd))
			dup2(plan->output_fd, fd);
}

static _Noreturn void run_child(const struct launch_plan *plan, int link)
{
	char go;
	int code;

	VEC_EACH(variable, plan->environment)
		putenv(*variable);
	VEC_EACH(fd, plan->passed)
		fcntl(*fd, F_SETFD, 0);
	if (plan->output_fd >= 0)
		leave_terminal(plan);
	send(link, "", 1, MSG_NOSIGNAL);
	/* If evtop gives up or dies first, this reads nothing and the command never runs. */
	if (read(link, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	self_restore(plan->origin);
	if (!(code = plan->user ? -user_become(plan->user) : 0)) {
		execvp(plan->argv[0], plan->argv);
		code = errno;
	}
	send(link, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

int launch_prepare(struct launch *launch, const struct launch_plan *plan, struct error *error)
{
	int link[2], code = 0;
	pid_t pid;

	if (plan->user && (code = user_give(plan->user, plan->output_fd, error)))
		return code;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0)
		return error_from_errno(error, "cannot start '%s'", plan->argv[0]);
	pid = fork();
	if (pid == 0) {
		close(link[0]);
		run_child(plan, link[1]);
	}
	if (pid < 0) {
		code = error_from_errno(error, "cannot start '%s'", plan->argv[0]);
		close(link[0]);
	} else {
		*launch = (struct launch){ .pid = pid,
					   .link = link[0],
					   .user = plan->user,
					   .own_group = plan->output_fd >= 0 };
	}
	close(link[1]);
	/* Until the child waits it takes faults, which a reading of /proc would give to the
	 * command. */
	if (!code)
		(void)TEMP_FAILURE_RETRY(recv(link[0], &(char){ 0 }, 1, 0));
	return code;
}

int launch_release(struct launch *launch, const char *name, struct error *error)
{
	char path[PATH_MAX];
	int code;

	if (send(launch->link, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(launch->link, &code, sizeof(code)) != sizeof(code)) {
		file_close(&launch->link);
		running = launch->pid;
		return 0;
	}
	launch_cancel(launch);
	/* A folder in PATH that may not be searched gives EACCES for any name. */
	if (code == EACCES && !strchr(name, '/') && !path_search(name, F_OK, path))
		code = ENOENT;
	error_describe(error, "cannot run '%s': %s", name,
		       code == ENOENT && !strchr(name, '/') ? "command not found" : strerror(code));
	if (code == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
		error_advise(error, "It is in this folder but not in PATH: write ./%s", name);
	else if (code == EACCES)
		error_advise(error, "It must be a file that %s%s may execute.",
			     launch->user ? "the user " : "you",
			     launch->user ? launch->user->name : "");
	return -code;
}

void launch_cancel(struct launch *launch)
{
	if (!launch->pid || launch->link < 0)
		return;
	file_close(&launch->link);
	kill(launch->pid, SIGKILL);
	waitpid(launch->pid, NULL, 0);
	launch->pid = 0;
}

bool launch_reap(struct launch *launch)
{
	if (launch->pid && !launch->reaped)
		launch->reaped = wait4(launch->pid, &launch->status, WNOHANG, &launch->usage) > 0;
	if (launch->reaped)
		running = 0;
	return launch->reaped;
}

pid_t launch_running(void)
{
	return running;
}

void launch_signal(const struct launch *launch, int signal)
{
	/* Until it is reaped, its id cannot be given to another process. */
	if (launch->pid && !launch->reaped)
		kill(launch->own_group ? -launch->pid : launch->pid, signal);
}
