#include "base/queue.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t wake;
	byte_list filling, taken;
	size_t limit;
	uint64_t taken_ns;
	bool idle; /* the consumer sleeps with no deadline */
	bool urgent;
	bool closed;
};

struct queue *queue_new(size_t limit)
{
	struct queue *queue = alloc_array(1, sizeof(*queue));

	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->wake, NULL);
	queue->limit = limit;
	return queue;
}

void queue_free(struct queue *queue)
{
	if (!queue)
		return;
	pthread_cond_destroy(&queue->wake);
	pthread_mutex_destroy(&queue->lock);
	VEC_FREE(queue->filling);
	VEC_FREE(queue->taken);
	free(queue);
}

bool queue_push(struct queue *queue, enum queue_priority priority, const void *head,
		size_t head_size, const void *tail, size_t tail_size)
{
	bool accepted, wake = false;
	size_t at;

	pthread_mutex_lock(&queue->lock);
	at = queue->filling.len;
	accepted = priority != QUEUE_DROPPABLE || at < queue->limit;
	if (accepted) {
		const bool pressing = priority == QUEUE_URGENT || at > queue->limit / 16;

		VEC_RESIZE(queue->filling, at + head_size + tail_size);
		memcpy(queue->filling.at + at, head, head_size);
		if (tail_size)
			memcpy(queue->filling.at + at + head_size, tail, tail_size);
		wake = queue->idle || (pressing && !queue->urgent);
		queue->urgent |= pressing;
		queue->idle = false;
	}
	pthread_mutex_unlock(&queue->lock);
	if (wake)
		pthread_cond_signal(&queue->wake);
	return accepted;
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_signal(&queue->wake);
	pthread_mutex_unlock(&queue->lock);
}

const byte_list *queue_take(struct queue *queue)
{
	const struct timespec due = clock_deadline(queue->taken_ns + QUEUE_BATCH_MS * NS_PER_MS);
	byte_list spare = queue->taken;

	pthread_mutex_lock(&queue->lock);
	while (!queue->urgent && !queue->closed)
		if (pthread_cond_clockwait(&queue->wake, &queue->lock, CLOCK_MONOTONIC, &due))
			break;
	while (!queue->filling.len && !queue->closed) {
		queue->idle = true;
		pthread_cond_wait(&queue->wake, &queue->lock);
	}
	spare.len = 0;
	queue->taken = queue->filling;
	queue->filling = spare;
	queue->urgent = false;
	pthread_mutex_unlock(&queue->lock);
	queue->taken_ns = clock_now();
	return queue->taken.len ? &queue->taken : NULL;
}
