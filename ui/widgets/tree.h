/* Processes that open into their threads: what the two forms of the Tasks view share. */
#pragma once

#include "base/ids.h"
#include "ui/ui.h"
#include "ui/widgets/table.h"

/* The columns that both forms start with. */
enum {
	TREE_ID,
	TREE_NAME,
	TREE_STATE,
	TREE_THREADS,
	TREE_CPU,
	TREE_LOAD,
	TREE_COLUMNS
};

/* A thread, or a process. A process's threads are the nodes that follow it. */
struct node {
	uint64_t key; /* from tree_key() */
	const char *name;
	const void *item;
	double rank; /* its figure, when a column after the tree's own is sorted by */
	double load; /* in CPUs */
	int32_t id, cpu;
	uint32_t threads, live; /* of a process */
	char state;             /* 0 if /proc has not shown it */
	bool exited;
};

typedef VEC(struct node) node_list;

struct tree {
	struct list list;
	bool all_open;
	bool ended;     /* so what /proc last showed no longer holds */
	id_set toggled; /* the processes that differ from all_open */
};

/*
 * `generation` tells apart processes that had the same pid. `thread` is 0 for the process itself.
 */
uint64_t tree_key(int32_t pid, uint64_t generation, uint64_t thread);
bool tree_is_thread(const struct node *node);

/* Takes in what /proc shows of a thread. */
void tree_observe(struct node *thread, const struct task *task);
/* Counts a thread into its process, which has exited unless one of them lives. */
void tree_adopt(struct node *process, const struct node *thread);

/* Sets the first TREE_COLUMNS columns, and `count` more. */
void tree_define(struct tree *tree, const struct column *more, size_t count);
/* Each row's item is its node. */
void tree_fill(struct tree *tree, const node_list *nodes);
void tree_draw_row(struct cells *cells, const struct tree *tree, const struct row *row);
bool tree_act(struct tree *tree, int action);
