#include "replay/timeline.h"

#include <sys/param.h>

#include "base/text.h"

static bool sets_clock(const struct record *record)
{
	switch (record->type) {
	case RECORD_EVENT:
	case RECORD_READING:
	case RECORD_GATE:
	case RECORD_WINDOW:
	case RECORD_TASKS:
	case RECORD_TASK_CHANGES:
	case RECORD_LOST:
	case RECORD_END:
		return true;
	default:
		return false;
	}
}

static void mark(struct timeline *timeline, enum landmark landmark)
{
	if (timeline->landmarks[landmark].last_ns == timeline->clock_ns)
		return;
	timeline->landmarks[landmark].before_ns = timeline->landmarks[landmark].last_ns;
	timeline->landmarks[landmark].last_ns = timeline->clock_ns;
}

static void mark_edge(struct timeline *timeline, enum window_edge_kind kind, const char *name,
		      uint64_t start_ns)
{
	mark(timeline, LANDMARK_EDGE);
	timeline->edge.kind = kind;
	timeline->edge.start_ns = MIN(start_ns, timeline->clock_ns);
	TEXT_FORMAT(timeline->edge.name, "%.*s", WINDOW_NAME_SIZE - 1, name);
}

static void take_reading(struct timeline *timeline, const struct record *record)
{
	if (record->flags & (READING_REFRESH | READING_FINAL))
		mark(timeline, LANDMARK_STEP);
	if (timeline->rows_changed)
		mark_edge(timeline, WINDOW_EDGE_SEVERAL, "", 0);
	timeline->rows_changed = false;
}

bool timeline_take(struct timeline *timeline, const struct record *record)
{
	const struct record_window *window = (const void *)record;
	const struct record_gate *gate = (const void *)record;

	timeline->records++;
	timeline->rows_changed |= record->type == RECORD_ROW && !(record->flags & ROW_EMPTY);
	if (!sets_clock(record))
		return false;
	timeline->clock_ns = MAX(timeline->clock_ns, record->time_ns);
	if (record->type == RECORD_READING)
		take_reading(timeline, record);
	else if (record->type == RECORD_WINDOW && record->size >= sizeof(*window))
		mark_edge(timeline,
			  record->flags & WINDOW_UNFINISHED ? WINDOW_EDGE_UNFINISHED
							    : WINDOW_EDGE_CLOSING,
			  window->name, window->start_ns);
	else if (record->type == RECORD_GATE && record->size >= sizeof(*gate) && gate->gate.depth &&
		 gate->gate.start_ns == record->time_ns)
		mark_edge(timeline, WINDOW_EDGE_OPENING, gate->gate.name, gate->gate.start_ns);
	return true;
}
