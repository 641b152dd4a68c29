/*
 * Control windows. `enable` and `disable` open and close the unnamed one; `begin` and `end` nest
 * named ones. The latest of the four decides whether events are counted, except that `end` goes
 * back to what held before its `begin`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "capture/count/accumulator.h"
#include "stream/source.h"

struct open_window {
	char name[WINDOW_NAME_SIZE];
	int32_t pid, tid; /* of a region whose time is split, or 0 */
	uint64_t start_ns;
	count_list base; /* the totals when it opened */
	bool was_paused; /* before it opened */
	/* When its name began again, or 0, and what it held then. Unfinished, it ends there. */
	uint64_t cut_ns;
	count_list cut;
};

/* Set the first three on a zeroed one. */
struct gate {
	struct accumulator *accumulator;
	struct source *const *sources; /* the list that is told of its edges */
	bool shown;   /* someone watches its state, and not only its closed windows */
	bool enabled; /* by `enable`, or from the start */
	bool paused;  /* by `disable` inside a named window */
	bool has_unnamed;
	struct open_window unnamed;
	struct open_window named[GATE_DEPTH_MAX];
	size_t depth;
	uint64_t refused; /* `begin`s beyond the deepest, whose `end`s are still to come */
	count_list sums;
};

/* Starts out open. With `as_window`, that first stretch is an instance of the unnamed window. */
void gate_start_open(struct gate *gate, bool as_window);

/* `event` names one event, or is NULL for all. */
void gate_enable(struct gate *gate, const char *event, bool as_window);
void gate_disable(struct gate *gate, const char *event);
int gate_begin(struct gate *gate, const char *name, struct error *error);
/* `name` is empty, or must be the innermost window's. */
int gate_end(struct gate *gate, const char *name, struct error *error);

/* The edges of any window over the whole target, at the accumulator's latest reading. */
void gate_open_window(struct gate *gate, struct open_window *window, const char *name);
void gate_close_window(struct gate *gate, const struct open_window *window, enum window_kind kind,
		       uint16_t flags, enum queue_priority priority);
/* A window with that name is opening inside this one, which is cut if it has the same. */
void gate_cut_window(struct gate *gate, struct open_window *window, const char *name);
void gate_free_window(struct open_window *window);

/* Tells the sources of an edge of that window, at the accumulator's latest reading. */
void gate_tell_edge(const struct gate *gate, enum edge_type type, enum window_kind kind,
		    uint32_t tid, const char *name);

/* Tells the sources its state, as of the accumulator's latest reading. */
void gate_tell_sources(const struct gate *gate);
/* The same, and if it is shown, the stream too. */
void gate_tell(struct gate *gate);

/* Closes what is still open as unfinished, at the accumulator's latest reading. */
void gate_finish(struct gate *gate);
void gate_free(struct gate *gate);
