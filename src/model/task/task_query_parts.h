/* What the files of the task query share: the keys of entries, and adding them. */
#pragma once

#include "model/task/task_query.h"

/* A key is a pid, which has at most 22 bits, a generation and a thread. Keys sort as a tree. */
enum {
	THREAD_BITS = 23,
	GENERATION_BITS = 19,
	UNCOUNTED_THREAD = 1 << (THREAD_BITS - 1), /* its serial is of the table from /proc */
};

/* `generation` tells apart processes that had the same pid. `thread` is 0 for the process. */
static inline uint64_t task_key_of(int32_t pid, uint64_t generation, uint64_t thread)
{
	const uint64_t process =
		(uint64_t)(uint32_t)pid << GENERATION_BITS | generation % (1U << GENERATION_BITS);

	return process << THREAD_BITS | thread % (1U << THREAD_BITS);
}

static inline uint64_t task_key_of_serial(uint64_t serial)
{
	return 1 + serial % (UNCOUNTED_THREAD - 1);
}

static inline struct task_entry *task_query_add_process(struct task_query *query, int32_t pid,
							uint64_t generation, const char *name)
{
	struct task_entry *entry = VEC_PUSH(query->entries);

	*entry = (struct task_entry){
		.key = task_key_of(pid, generation, 0), .name = name, .pid = pid, .tid = pid
	};
	return entry;
}

static inline struct task_entry *task_query_add_thread(struct task_query *query, uint64_t key,
						       int32_t pid, int32_t tid, const char *name)
{
	struct task_entry *entry = VEC_PUSH(query->entries);

	*entry = (struct task_entry){
		.key = key, .name = name, .pid = pid, .tid = tid, .is_thread = true
	};
	return entry;
}

static inline void task_entry_take_state(struct task_entry *thread, const struct task *scan)
{
	thread->state = scan->sample.state;
	thread->cpu = scan->sample.cpu;
	thread->scan = scan;
}

/* Lists the tasks that the engine has counted, or whose time is known. */
void task_query_ask_engine(struct task_query *query, const struct model *model);
