#include "base/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define POLL_NS (100 * NS_PER_US)
#define LONGEST_REST 511U

void loop_open(struct loop *loop, void *context)
{
	*loop = (struct loop){ .fd = epoll_create1(EPOLL_CLOEXEC), .context = context };
	if (loop->fd < 0)
		loop->failure = errno;
}

void loop_close(struct loop *loop)
{
	VEC_EACH(source, loop->sources) {
		if ((*source)->owned)
			file_close(&(*source)->fd);
		free(*source);
	}
	VEC_FREE(loop->sources);
	file_close(&loop->fd);
}

struct loop_source *loop_watch(struct loop *loop, int fd, bool owned, loop_handler *handler)
{
	struct loop_source *source = alloc_array(1, sizeof(*source));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = source };

	if ((fd < 0 || epoll_ctl(loop->fd, EPOLL_CTL_ADD, fd, &event) < 0) && !loop->failure)
		loop->failure = errno;
	*source = (struct loop_source){
		.fd = fd, .owned = owned, .rank = loop->sources.len, .handler = handler
	};
	*VEC_PUSH(loop->sources) = source;
	return source;
}

struct loop_source *loop_timer(struct loop *loop, loop_handler *handler)
{
	struct loop_source *source = loop_watch(
		loop, timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), true, handler);

	source->timer = true;
	return source;
}

void loop_schedule(const struct loop_source *timer, uint64_t at_ns, uint64_t period_ns)
{
	const struct itimerspec when = { clock_to_timespec(period_ns), clock_to_timespec(at_ns) };

	timerfd_settime(timer->fd, TFD_TIMER_ABSTIME, &when, NULL);
}

void loop_modify(const struct loop *loop, struct loop_source *source, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = source };

	epoll_ctl(loop->fd, EPOLL_CTL_MOD, source->fd, &event);
}

void loop_forget(const struct loop *loop, const struct loop_source *source)
{
	epoll_ctl(loop->fd, EPOLL_CTL_DEL, source->fd, NULL);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct loop_source *left = ((const struct epoll_event *)a)->data.ptr;
	const struct loop_source *right = ((const struct epoll_event *)b)->data.ptr;

	return (left->rank > right->rank) - (left->rank < right->rank);
}

/*
 * Waking a CPU from idle takes several times as long as serving a command, so when the next one
 * is expected at once it pays to poll for it. Each poll in vain doubles the number of turns that
 * go without, so a slow client, or one that needs this very CPU, costs next to nothing.
 */
static int wait_for(struct loop *loop, struct epoll_event *ready, int room)
{
	const bool expecting = loop->expecting;
	int count = 0;

	loop->expecting = false;
	if (expecting && loop->resting) {
		loop->resting--;
	} else if (expecting) {
		const uint64_t deadline = clock_now() + POLL_NS;
		unsigned polls = 1;

		while (!(count = epoll_wait(loop->fd, ready, room, 0)) && clock_now() < deadline)
			polls++;
		/* Ready at the first look, the client must have run in this thread's place. */
		loop->patience = count && polls > 1 ? 0 : MIN(2 * loop->patience + 1, LONGEST_REST);
		loop->resting = loop->patience / 2;
	}
	return count ? count : epoll_wait(loop->fd, ready, room, -1);
}

void loop_turn(struct loop *loop)
{
	struct epoll_event ready[16];
	const int count = wait_for(loop, ready, ARRAY_LEN(ready));

	if (count > 1)
		qsort(ready, (size_t)count, sizeof(*ready), compare_ranks);
	for (int i = 0; i < count; i++) {
		struct loop_source *source = ready[i].data.ptr;

		if (!source->timer ||
		    read(source->fd, &source->expirations, sizeof(source->expirations)) > 0)
			source->handler(loop->context, source);
	}
}
