/*
 * Each process's rates in the latest refreshes, so that a focus has a history from before it was
 * chosen. Only the rates above zero are kept. A zeroed one is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

enum {
	/* Past this many rates the oldest refreshes are forgotten, and a focus has no history
	 * there. */
	TASK_HISTORY_RATES_MAX = 1 << 16,
};

struct task_history_process {
	uint64_t birth_ns;
	int32_t pid;
	uint32_t rates; /* how many of the next ones are its own */
	char command[16];
};

struct task_history_rate {
	uint32_t event;
	float per_second;
};

struct task_history_step {
	uint32_t processes, rates;
};

/* All three are oldest first. */
struct task_history {
	bool is_kept; /* set by whoever feeds a model that a view will show */
	VEC(struct task_history_step) steps;
	VEC(struct task_history_process) processes;
	VEC(struct task_history_rate) rates;
};

struct model;
struct task_query;

/* Call after each refresh, and after each scan of /proc. It heeds the one that gives the counts. */
void task_history_extend(struct model *model, bool scanned);

/* Replaces the history of each event by that of the processes in focus, which `query` lists. */
void task_history_narrow(struct model *model, const struct task_query *query);

/* Gives a history that was copied by assignment its own memory. */
void task_history_unshare(struct task_history *history);
void task_history_free(struct task_history *history);
