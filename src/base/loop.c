#include "base/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define POLL_NS (100 * NS_PER_US)
#define BACKOFF_MAX 511U

void loop_open(struct loop *loop, void *context)
{
	*loop = (struct loop){ .fd = epoll_create1(EPOLL_CLOEXEC), .context = context };
	if (loop->fd < 0)
		loop->failure = errno;
}

void loop_close(struct loop *loop)
{
	VEC_EACH(entry, loop->entries) {
		if ((*entry)->owned)
			file_close(&(*entry)->fd);
		free(*entry);
	}
	VEC_FREE(loop->entries);
	file_close(&loop->fd);
}

struct loop_entry *loop_watch(struct loop *loop, int fd, bool owned, loop_handler *handler)
{
	struct loop_entry *entry = alloc_array(1, sizeof(*entry));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = entry };

	if ((fd < 0 || epoll_ctl(loop->fd, EPOLL_CTL_ADD, fd, &event) < 0) && !loop->failure)
		loop->failure = errno;
	*entry = (struct loop_entry){
		.fd = fd,
		.owned = owned,
		.rank = loop->entries.len,
		.handler = handler,
		.context = loop->context,
	};
	*VEC_PUSH(loop->entries) = entry;
	return entry;
}

struct loop_entry *loop_timer(struct loop *loop, loop_handler *handler)
{
	struct loop_entry *entry = loop_watch(
		loop, timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), true, handler);

	entry->timer = true;
	return entry;
}

void loop_schedule(const struct loop_entry *timer, uint64_t at_ns, uint64_t period_ns)
{
	const struct itimerspec when = { clock_to_timespec(period_ns),
					 at_ns ? clock_deadline(at_ns) : (struct timespec){ 0 } };

	timerfd_settime(timer->fd, TFD_TIMER_ABSTIME, &when, NULL);
}

void loop_modify(const struct loop *loop, struct loop_entry *entry, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = entry };

	epoll_ctl(loop->fd, EPOLL_CTL_MOD, entry->fd, &event);
}

void loop_forget(const struct loop *loop, const struct loop_entry *entry)
{
	epoll_ctl(loop->fd, EPOLL_CTL_DEL, entry->fd, NULL);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct loop_entry *left = ((const struct epoll_event *)a)->data.ptr;
	const struct loop_entry *right = ((const struct epoll_event *)b)->data.ptr;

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
	if (expecting && loop->skipped) {
		loop->skipped--;
	} else if (expecting) {
		const uint64_t deadline = clock_now() + POLL_NS;
		unsigned polls = 1;

		while (!(count = epoll_wait(loop->fd, ready, room, 0)) && clock_now() < deadline)
			polls++;
		/* Ready at the first look, the client must have run in this thread's place. */
		loop->backoff = count && polls > 1 ? 0 : MIN(2 * loop->backoff + 1, BACKOFF_MAX);
		loop->skipped = loop->backoff / 2;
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
		struct loop_entry *entry = ready[i].data.ptr;

		if (!entry->timer ||
		    read(entry->fd, &entry->expirations, sizeof(entry->expirations)) > 0)
			entry->handler(entry->context, entry);
	}
}
