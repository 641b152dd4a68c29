#include "kernel/host/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/host/self.h"

static void serve(int link, void (*finish)(void *context), void *context)
{
	char byte;

	while (read(link, &byte, 1) < 0 && errno == EINTR)
		;
	finish(context);
}

int helper_start(const char *name, const int *fds, size_t count, void (*finish)(void *context),
		 void *context)
{
	id_set kept = { 0 };
	int link[2], status = 0;
	pid_t child;

	if (pipe2(link, O_CLOEXEC))
		return -errno;
	for (size_t i = 0; i < count; i++)
		ids_add(&kept, fds[i]);
	ids_add(&kept, link[0]);
	if ((child = fork()) == 0) {
		self_become_helper(name, &kept);
		/* The second fork leaves no zombie for a run that goes on. */
		if ((child = fork()) == 0)
			serve(link[0], finish, context);
		_exit(child < 0);
	}
	if (child > 0)
		waitpid(child, &status, 0);
	VEC_FREE(kept);
	close(link[0]);
	if (child > 0 && !status)
		return link[1];
	close(link[1]);
	return -EAGAIN;
}
