#include "capture/control/gate.h"

#include <errno.h>

#include "base/text.h"

void gate_open_window(struct gate *gate, struct open_window *window, const char *name)
{
	TEXT_COPY(window->name, name);
	window->start_ns = gate->accumulator->read_ns;
	window->cut_ns = 0;
	accumulator_sum(gate->accumulator, &window->base);
}

/* Sets gate->sums to what the window holds. */
static void measure(struct gate *gate, const struct open_window *window)
{
	accumulator_sum(gate->accumulator, &gate->sums);
	for (size_t id = 0; id < window->base.len; id++)
		gate->sums.at[id] = count_since(gate->sums.at[id], window->base.at[id]);
}

void gate_cut_window(struct gate *gate, struct open_window *window, const char *name)
{
	if (window->cut_ns || !text_equal(window->name, name))
		return;
	measure(gate, window);
	window->cut_ns = gate->accumulator->read_ns;
	VEC_FREE(window->cut);
	window->cut = gate->sums;
	VEC_UNSHARE(window->cut);
}

void gate_close_window(struct gate *gate, const struct open_window *window, enum window_kind kind,
		       uint16_t flags, enum queue_priority priority)
{
	const bool cut = flags & WINDOW_UNFINISHED && window->cut_ns;
	struct record_window record = {
		.head = { .type = RECORD_WINDOW,
			  .flags = flags,
			  .time_ns = cut ? window->cut_ns : gate->accumulator->read_ns },
		.start_ns = window->start_ns,
		.pid = window->pid,
		.tid = window->tid,
		.kind = kind,
	};

	TEXT_COPY(record.name, window->name);
	measure(gate, window);
	for (size_t id = 0; cut && id < window->cut.len; id++)
		gate->sums.at[id] = window->cut.at[id];
	stream_put(gate->accumulator->stream, priority, &record.head, sizeof(record), gate->sums.at,
		   gate->sums.len * sizeof(struct count));
}

void gate_free_window(struct open_window *window)
{
	VEC_FREE(window->base);
	VEC_FREE(window->cut);
}

static void close_unnamed(struct gate *gate, uint16_t flags)
{
	if (gate->has_unnamed)
		gate_close_window(gate, &gate->unnamed, WINDOW_CONTROL, flags,
				  flags ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE);
	gate->has_unnamed = false;
}

void gate_tell_edge(const struct gate *gate, enum edge_type type, enum window_kind kind,
		    uint32_t tid, const char *name)
{
	struct edge edge = { gate->accumulator->read_ns, type, kind, tid, "", 0 };

	TEXT_COPY(edge.name, name);
	SOURCE_CALL(*gate->sources, window, &edge);
}

static enum edge_type state_for(const struct gate *gate, const struct source *source)
{
	const struct accumulator *accumulator = gate->accumulator;

	if (!(source->gated_by ? accumulator->entries.at[source->gated_by - 1].on
			       : accumulator_is_on(accumulator)))
		return EDGE_CLOSED;
	return gate->has_unnamed ? EDGE_OPEN_AS_WINDOW : EDGE_OPEN;
}

void gate_tell_sources(const struct gate *gate)
{
	const struct accumulator *accumulator = gate->accumulator;
	const size_t events = accumulator_is_on(accumulator) ? accumulator->entries.len : 0;

	for (size_t id = 0; id < events; id++)
		SOURCE_CALL(*gate->sources, event, id, accumulator->entries.at[id].on,
			    accumulator->read_ns);
	SOURCE_EACH(source, *gate->sources)
		if (source->ops->gate)
			source->ops->gate(source, state_for(gate, source),
					  gate->accumulator->read_ns);
}

void gate_tell(struct gate *gate)
{
	const struct open_window *innermost =
		gate->depth ? &gate->named[gate->depth - 1] : &gate->unnamed;

	if (gate->accumulator->engine)
		engine_set_control_window(gate->accumulator->engine,
					  gate->depth || gate->has_unnamed ? innermost->name
									   : NULL);
	gate_tell_sources(gate);
	if (!gate->shown)
		return;
	struct record_gate record = {
		.head = { .type = RECORD_GATE, .time_ns = gate->accumulator->read_ns },
		.gate = { .depth = (uint32_t)gate->depth + gate->has_unnamed,
			  .open = accumulator_is_on(gate->accumulator) },
	};

	if (record.gate.depth) {
		TEXT_COPY(record.gate.name, innermost->name);
		record.gate.start_ns = innermost->start_ns;
	}
	measure(gate, innermost);
	stream_put(gate->accumulator->stream, QUEUE_DROPPABLE, &record.head, sizeof(record),
		   gate->sums.at, gate->sums.len * sizeof(struct count));
}

static void open_unnamed(struct gate *gate, bool as_window)
{
	if (!gate->enabled && as_window) {
		gate_open_window(gate, &gate->unnamed, WINDOW_UNNAMED);
		gate->has_unnamed = true;
	}
	gate->enabled = true;
}

void gate_start_open(struct gate *gate, bool as_window)
{
	open_unnamed(gate, as_window);
}

void gate_enable(struct gate *gate, const char *event, bool as_window)
{
	accumulator_read(gate->accumulator);
	accumulator_switch(gate->accumulator, event, true);
	/* Inside a named window, it only takes back a `disable`. */
	if (!gate->paused)
		open_unnamed(gate, as_window);
	gate->paused = false;
	gate_tell(gate);
}

void gate_disable(struct gate *gate, const char *event)
{
	accumulator_read(gate->accumulator);
	accumulator_switch(gate->accumulator, event, false);
	if (!accumulator_is_on(gate->accumulator)) {
		close_unnamed(gate, 0);
		gate->enabled = false;
		gate->paused = gate->depth > 0;
	}
	gate_tell(gate);
}

int gate_begin(struct gate *gate, const char *name, struct error *error)
{
	struct open_window *window = &gate->named[gate->depth];

	if (gate->depth == GATE_DEPTH_MAX) {
		gate->refused++;
		return error_set(error, EOVERFLOW, "'begin %s' nests deeper than %d windows", name,
				 GATE_DEPTH_MAX);
	}
	accumulator_read(gate->accumulator);
	/* Events that were switched off by name stay off. */
	if (!accumulator_is_on(gate->accumulator))
		accumulator_switch(gate->accumulator, NULL, true);
	for (size_t outer = 0; outer < gate->depth; outer++)
		gate_cut_window(gate, &gate->named[outer], name);
	gate_open_window(gate, window, name);
	gate_tell_edge(gate, EDGE_BEGIN, WINDOW_CONTROL, 0, name);
	window->was_paused = gate->paused;
	gate->paused = false;
	gate->depth++;
	gate_tell(gate);
	return 0;
}

int gate_end(struct gate *gate, const char *name, struct error *error)
{
	const struct open_window *window;
	bool on;

	if (gate->refused) {
		gate->refused--;
		return 0;
	}
	if (!gate->depth)
		return error_set(error, EINVAL, "'end' came with no named window open");
	window = &gate->named[gate->depth - 1];
	if (*name && !text_equal(name, window->name))
		return error_set(error, EINVAL, "'end %s' came while '%s' is the innermost window",
				 name, window->name);
	accumulator_read(gate->accumulator);
	gate_close_window(gate, window, WINDOW_CONTROL, 0, QUEUE_DROPPABLE);
	gate_tell_edge(gate, EDGE_END, WINDOW_CONTROL, 0, "");
	gate->depth--;
	gate->paused = window->was_paused && !gate->enabled;
	on = gate->enabled || (gate->depth && !gate->paused);
	if (on != accumulator_is_on(gate->accumulator))
		accumulator_switch(gate->accumulator, NULL, on);
	gate_tell(gate);
	return 0;
}

void gate_finish(struct gate *gate)
{
	while (gate->depth)
		gate_close_window(gate, &gate->named[--gate->depth], WINDOW_CONTROL,
				  WINDOW_UNFINISHED, QUEUE_ESSENTIAL);
	close_unnamed(gate, WINDOW_UNFINISHED);
	gate_tell(gate);
}

void gate_free(struct gate *gate)
{
	for (size_t i = 0; i < GATE_DEPTH_MAX; i++)
		gate_free_window(&gate->named[i]);
	gate_free_window(&gate->unnamed);
	VEC_FREE(gate->sums);
}
