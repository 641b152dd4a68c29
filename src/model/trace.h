/*
 * The latest hits of one traced event, in order of time. A software event's hook and the
 * tracepoint beside it fire for the same occasion, and are paired here as they come in.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "event/event.h"
#include "event/task.h"

enum {
	TRACE_LINES = 8192,
	TRACE_SOURCES = 3,
	TRACE_TEXT_SIZE = 456,
	TRACE_GIST_SIZE = 96,
};

/* After this long a hit is taken to have no partner, unless one still turns up. */
#define TRACE_PARTNER_WAIT_NS (100 * NS_PER_MS)

enum trace_turn {
	TURN_NONE, /* nothing is paired */
	TURN_FIRST,
	TURN_SECOND,
};

enum trace_partner {
	PARTNER_UNSOUGHT,
	PARTNER_AWAITED,
	PARTNER_FOUND,
	PARTNER_NONE,
	PARTNER_UNKNOWN, /* it may have been dropped, or have fired outside the trace */
};

struct trace_line {
	uint64_t time_ns;
	uint64_t dropped;  /* if not 0, this is no hit but a gap of so many records */
	uint64_t apart_ns; /* of the second of a pair, from the first */
	int32_t cpu, tid;
	int32_t subject;            /* the task that it is about; partners have the same */
	uint8_t source;             /* its place in trace_status.sources */
	uint8_t turn;               /* enum trace_turn */
	uint8_t partner;            /* enum trace_partner */
	char comm[TASK_COMM_SIZE];  /* untrusted; empty if unknown */
	char gist[TRACE_GIST_SIZE]; /* untrusted; empty if there is only the text */
	char text[TRACE_TEXT_SIZE]; /* untrusted */
};

/* A zeroed one is empty. Lines are numbered from 0, and the last TRACE_LINES are kept. */
struct trace_log {
	VEC(struct trace_line) lines;
	uint64_t next;    /* the number of the line to come */
	uint64_t settled; /* no line before this one awaits a partner */
	uint64_t since_ns;
	uint64_t doubt_until_ns; /* an earlier hit may have lost its partner in a gap */
	uint64_t version;        /* grows with every change */
};

enum trace_state {
	TRACE_OPENING,
	TRACE_RUNNING,
	TRACE_STOPPED,
	TRACE_REFUSED,
};

struct trace_status {
	enum trace_state state;
	struct {
		char name[EVENT_NAME_SIZE];
		bool tracepoint;
		uint64_t hits;
	} sources[TRACE_SOURCES];
	size_t source_count;
	bool paired;
	uint64_t lines, dropped;
	char note[3 * EVENT_NOTE_SIZE]; /* why it was refused, or what it leaves out; untrusted */
};

uint64_t trace_first(const struct trace_log *log);
const struct trace_line *trace_at(const struct trace_log *log, uint64_t number);

/* Sets the line's `partner` and `apart_ns`, and may change those of earlier lines. */
void trace_add(struct trace_log *log, const struct trace_line *line);

/* Says that every hit up to that time has been added. */
void trace_advance(struct trace_log *log, uint64_t time_ns);
/* Says that the hits which follow are missing. */
void trace_break(struct trace_log *log);

/* `to` is empty, or an earlier copy of the same log. */
void trace_copy(struct trace_log *to, const struct trace_log *from);
void trace_free(struct trace_log *log);
