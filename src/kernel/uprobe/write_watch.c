#include "kernel/uprobe/write_watch.h"

#include <fcntl.h>
#include <signal.h>

/* How long a writer may have to wait. */
#define PERIOD_NS (NS_PER_S / 5)

static bool has_writer(const struct write_watch *watch)
{
	VEC_EACH(fd, watch->fds)
		if (fcntl(*fd, F_GETLEASE) == F_UNLCK)
			return true;
	return false;
}

static void give_up_leases(const struct write_watch *watch)
{
	VEC_EACH(fd, watch->fds)
		fcntl(*fd, F_SETLEASE, F_UNLCK);
}

static void await_writer(void *context)
{
	struct write_watch *watch = context;

	while (!has_writer(watch))
		if (!worker_wait(&watch->worker, PERIOD_NS))
			return;
	watch->fired = true;
	watch->before_write(watch->context);
	give_up_leases(watch);
}

int write_watch_start(struct write_watch *watch)
{
	struct error ignored;

	/* A writer also sends the lease's holder a signal. Unlike SIGIO, this one does nothing. */
	for (size_t i = watch->fds.len; i--;)
		if (fcntl(watch->fds.at[i], F_SETSIG, SIGURG) ||
		    fcntl(watch->fds.at[i], F_SETLEASE, F_RDLCK))
			ids_remove(&watch->fds, watch->fds.at[i]);
	return worker_start(&watch->worker, "evtop-watch", await_writer, watch, &ignored);
}

void write_watch_stop(struct write_watch *watch)
{
	worker_finish(&watch->worker, WORKER_FOREVER);
	give_up_leases(watch);
	VEC_FREE(watch->fds);
}
