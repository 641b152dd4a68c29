/*
 * Drives a model with records, as a collector would. Each record must be accepted. Those that tell
 * of time are in feed_time.h.
 */
#pragma once

#include "model/model.h"

/* An array and its length, as two arguments. */
#define FEED_LIST(type, ...)                                                                       \
	(const type[]){ __VA_ARGS__ }, sizeof((const type[]){ __VA_ARGS__ }) / sizeof(type)
#define COUNTS(...) FEED_LIST(struct count, __VA_ARGS__)

/* A counter that ran all of the 1,000 ns for which it was wanted. */
#define EXACTLY(number)                                                                            \
	{                                                                                          \
		(number), 1000, 1000                                                               \
	}

#define WORDS(...) FEED_LIST(uint64_t, __VA_ARGS__)
#define TASK_COUNTS(...) FEED_LIST(struct fed_task_count, __VA_ARGS__)

/* The words of a row's column whose `count` instances each held `value`. */
#define COLUMN(event, count, value)                                                                \
	(event), (uint64_t)(count) * (value), (value), (value), 0, 1, (value), (value), (count)

/* A thread's values for events 0 and 1. */
struct fed_task_count {
	struct task_count_head head;
	uint64_t values[2];
};

struct writer;

/* From now on, each record that is accepted is also recorded. NULL ends that. */
void feed_record_to(struct writer *writer);

/* Joins a record's fixed part and its array, sets its size, and returns model_apply()'s result. */
int feed_try(struct model *model, const void *head, size_t head_size, const void *tail,
	     size_t tail_size);

void feed_run(struct model *model, enum target_kind kind, const char *target);
/* A command that is counted with --in and with task counts, in one slot. */
void feed_engine_run(struct model *model);
/* A new model of such a run, with the events "faults" and "cs". */
struct model feed_engine_model(void);
void feed_whole_slot(struct model *model);
void feed_cpu(struct model *model, int32_t cpu, int32_t core, int32_t socket);
void feed_thread(struct model *model, int32_t tid, const char *comm);

/* An event with a cell in each slot so far. A built-in name brings its kind and canonical name. */
struct event_info feed_info(const struct model *model, const char *name);
void feed_describe(struct model *model, size_t id, uint64_t time_ns, struct event_info info);
void feed_event(struct model *model, const char *name, enum status status);

void feed_reading(struct model *model, uint64_t time_ns, uint16_t flags, const struct count *counts,
		  size_t length);
void feed_window(struct model *model, const char *name, uint64_t start_ns, uint64_t end_ns,
		 uint16_t flags, const struct count *counts, size_t length);
void feed_empty_window(struct model *model, uint64_t wall_ns, const struct count *counts,
		       size_t length);
void feed_whole(struct model *model, const struct count *counts, size_t length);
/* `row` needs neither type nor size. These two return model_apply()'s result. */
int feed_row(struct model *model, struct record_row row, const uint64_t *words, size_t length);
/* A region that lasted 10 ns, in a RECORD_INSTANCE or a RECORD_WINDOW. */
int feed_region(struct model *model, enum record_type type, const char *name, int32_t tid,
		uint64_t start_ns, const struct count *counts, size_t length);
void feed_task_counts(struct model *model, uint64_t time_ns,
		      const struct fed_task_count *task_counts, size_t length);
void feed_tasks(struct model *model, uint64_t time_ns, const struct task_sample *tasks,
		size_t length);
void feed_lost(struct model *model, struct losses lost);
void feed_end(struct model *model, struct end_info end);
