#include "base/worker.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct pollfd *finisher(const struct worker *worker)
{
	return &worker->watched.at[worker->watched.len - 1];
}

void worker_watch(struct worker *worker, int fd)
{
	*VEC_PUSH(worker->watched) = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void worker_watch_rings(struct worker *worker, const struct rings *rings)
{
	VEC_EACH(ring, rings->each)
		worker_watch(worker, ring->fd);
}

bool worker_start(struct worker *worker, void *(*run)(void *context), void *context)
{
	const int fd = eventfd(0, EFD_CLOEXEC);
	int failure;

	if (fd < 0)
		return false;
	worker_watch(worker, fd);
	failure = pthread_create(&worker->thread, NULL, run, context);
	if (failure) {
		close(fd);
		errno = failure;
	}
	worker->running = !failure;
	return worker->running;
}

bool worker_wait(struct worker *worker, int most_ms)
{
	poll(worker->watched.at, worker->watched.len, most_ms);
	return !finisher(worker)->revents;
}

void worker_finish(struct worker *worker)
{
	if (worker->running) {
		eventfd_write(finisher(worker)->fd, 1);
		pthread_join(worker->thread, NULL);
		close(finisher(worker)->fd);
	}
	worker->running = false;
	VEC_FREE(worker->watched);
}
