/*
 * The live view's model, which one thread feeds while another draws from it. The feeder does not
 * wait for a frame: records that come meanwhile go to a backlog, which the next of the two threads
 * to get the model applies. So nothing is copied for a frame, and a view that has stopped drawing
 * leaves no records piling up.
 */
#pragma once

#include <pthread.h>

#include "base/queue.h"
#include "model/model.h"

enum {
	SHARED_MODEL_BACKLOG_MAX = 32 << 20 /* bytes; past this the feeder does wait */
};

struct shared_model {
	pthread_mutex_t lock, backlog_lock;
	struct model model;
	byte_list backlog;
};

#define SHARED_MODEL_INITIALIZER                                                                   \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER, .backlog_lock = PTHREAD_MUTEX_INITIALIZER,      \
		.model.task_history.is_kept = true, .model.profile.keeps_chains = true             \
	}

/* From one thread only. */
void shared_model_feed(struct shared_model *shared, const byte_list *records);

/* The model has every record that was fed, and stands still until it is released. */
const struct model *shared_model_hold(struct shared_model *shared);
void shared_model_release(struct shared_model *shared);

/* Hands the model over to the caller, and leaves nothing to free. */
struct model shared_model_take(struct shared_model *shared);
