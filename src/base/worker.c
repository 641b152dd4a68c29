#include "base/worker.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct pollfd *finisher(const struct poller *poller)
{
	return &poller->watched.at[poller->watched.len - 1];
}

void poller_watch(struct poller *poller, int fd)
{
	*VEC_PUSH(poller->watched) = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void poller_watch_rings(struct poller *poller, const struct rings *rings)
{
	VEC_EACH(ring, rings->each)
		poller_watch(poller, ring->fd);
}

bool poller_start(struct poller *poller, void *(*run)(void *context), void *context)
{
	const int fd = eventfd(0, EFD_CLOEXEC);
	int failure;

	if (fd < 0)
		return false;
	poller_watch(poller, fd);
	failure = pthread_create(&poller->thread, NULL, run, context);
	if (failure) {
		close(fd);
		errno = failure;
	}
	poller->running = !failure;
	return poller->running;
}

bool poller_wait(struct poller *poller, int most_ms)
{
	poll(poller->watched.at, poller->watched.len, most_ms);
	return !finisher(poller)->revents;
}

void poller_finish(struct poller *poller)
{
	if (poller->running) {
		eventfd_write(finisher(poller)->fd, 1);
		pthread_join(poller->thread, NULL);
		close(finisher(poller)->fd);
	}
	poller->running = false;
	VEC_FREE(poller->watched);
}
