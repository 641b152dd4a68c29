#include "cli/shared_model.h"

#include <string.h>

static void apply_all(struct model *model, const byte_list *records)
{
	for (size_t at = 0; at < records->len;) {
		const struct record *record = (const void *)(records->at + at);

		model_apply(model, record);
		at += record->size;
	}
}

/* The caller has the model's lock. */
static void catch_up(struct shared_model *shared)
{
	byte_list backlog;

	pthread_mutex_lock(&shared->backlog_lock);
	backlog = shared->backlog;
	shared->backlog = (byte_list){ 0 };
	pthread_mutex_unlock(&shared->backlog_lock);
	apply_all(&shared->model, &backlog);
	VEC_FREE(backlog);
}

/* Returns false if the backlog is full. */
static bool defer(struct shared_model *shared, const byte_list *records)
{
	size_t at;

	pthread_mutex_lock(&shared->backlog_lock);
	at = shared->backlog.len;
	if (at < SHARED_MODEL_BACKLOG_MAX) {
		VEC_RESIZE(shared->backlog, at + records->len);
		memcpy(shared->backlog.at + at, records->at, records->len);
	}
	pthread_mutex_unlock(&shared->backlog_lock);
	return at < SHARED_MODEL_BACKLOG_MAX;
}

void shared_model_feed(struct shared_model *shared, const byte_list *records)
{
	if (pthread_mutex_trylock(&shared->lock)) {
		if (defer(shared, records))
			return;
		pthread_mutex_lock(&shared->lock);
	}
	catch_up(shared);
	apply_all(&shared->model, records);
	pthread_mutex_unlock(&shared->lock);
}

const struct model *shared_model_hold(struct shared_model *shared)
{
	pthread_mutex_lock(&shared->lock);
	catch_up(shared);
	return &shared->model;
}

void shared_model_release(struct shared_model *shared)
{
	pthread_mutex_unlock(&shared->lock);
}

struct model shared_model_take(struct shared_model *shared)
{
	const struct model model = *shared_model_hold(shared);

	shared->model = (struct model){ 0 };
	shared_model_release(shared);
	return model;
}
