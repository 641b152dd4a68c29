#include "capture/sample/window_stack.h"

#include <stddef.h>
#include <string.h>

#include "base/text.h"
#include "capture/control/gate.h"
#include "kernel/engine/engine_reader.h"
#include "model/windows.h"

_Static_assert(1 + GATE_DEPTH_MAX + ENGINE_PLACES <= SCOPE_DEPTH_MAX, "every nesting must fit");

void scopes_follow(struct scopes *scopes, const struct edge *edge)
{
	if (edge->type == EDGE_BEGIN)
		*VEC_PUSH(scopes->windows) = *edge;
	else if (edge->type != EDGE_END)
		scopes->gate = edge->type;
	for (size_t i = scopes->windows.len; edge->type == EDGE_END && i-- > 0;) {
		struct edge *window = &scopes->windows.at[i];

		if (window->kind == edge->kind && window->tid == edge->tid) {
			memmove(window, window + 1, (--scopes->windows.len - i) * sizeof(*window));
			break;
		}
	}
}

void scopes_read_tag(const struct scopes *scopes, const void *tag, struct open_rows *open)
{
	struct engine_tag_place places[ENGINE_PLACES];
	const uint32_t count = scopes->engine->config.places;

	memcpy(places, tag, count * sizeof(*places));
	for (open->count = 0;;) {
		struct engine_tag_place *oldest = NULL;

		for (uint32_t i = 0; i < count; i++)
			if (places[i].row && (!oldest || places[i].start_ns < oldest->start_ns))
				oldest = &places[i];
		if (!oldest)
			return;
		open->rows[open->count++] = (uint32_t)oldest->row - 1;
		oldest->row = 0;
	}
}

static bool is_own_region(const struct edge *window, pid_t tid)
{
	return window->kind == WINDOW_REGION && window->tid == (uint32_t)tid;
}

bool scopes_admit(const struct scopes *scopes, pid_t tid, const struct open_rows *open)
{
	bool inside = !scopes->narrowed || open->count;

	for (size_t i = 0; i < scopes->windows.len && !inside; i++)
		inside = is_own_region(&scopes->windows.at[i], tid);
	return inside && scopes->gate != EDGE_CLOSED;
}

/* Once there is no room, everything new shares the last scope, and so does what is inside it. */
static uint32_t enter(struct scopes *scopes, uint32_t parent, enum window_kind kind,
		      const char *name)
{
	struct record_scope record = { .head.type = RECORD_SCOPE, .parent = parent, .kind = kind };
	const size_t count = scopes->known.ends.len;
	const char *key = (const char *)&record + offsetof(struct record_scope, parent);
	uint32_t number;

	TEXT_COPY(record.name, name);
	const size_t size = (size_t)(record.name - key) + strlen(record.name);

	if (intern_find(&scopes->known, key, size, &number))
		return number + 1;
	if (count == SCOPES_MAX)
		return SCOPES_MAX;
	number = intern_add(&scopes->known, key, size);
	if (count == SCOPES_MAX - 1) {
		record = (struct record_scope){ record.head, 0, kind, WINDOW_OVERFLOW };
		stream_say(scopes->stream, MESSAGE_WARNING,
			   "samples have no room for more windows, so the rest share the name %s",
			   WINDOW_OVERFLOW);
	}
	record.head.time_ns = stream_now(scopes->stream);
	stream_put(scopes->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	return number + 1;
}

uint32_t scopes_number(struct scopes *scopes, pid_t tid, const struct open_rows *open)
{
	uint32_t scope = 0;

	if (scopes->gate == EDGE_OPEN_AS_WINDOW)
		scope = enter(scopes, scope, WINDOW_CONTROL, WINDOW_UNNAMED);
	VEC_EACH(window, scopes->windows)
		if (window->kind == WINDOW_CONTROL)
			scope = enter(scopes, scope, WINDOW_CONTROL, window->name);
	VEC_EACH(window, scopes->windows)
		if (is_own_region(window, tid))
			scope = enter(scopes, scope, WINDOW_REGION, window->name);
	for (uint32_t i = 0; i < open->count; i++) {
		char name[WINDOW_NAME_SIZE] = "";
		const enum window_kind kind =
			harvest_describe_row(scopes->engine, open->rows[i], name, sizeof(name));

		scope = enter(scopes, scope, kind, name);
	}
	return scope;
}

void scopes_free(struct scopes *scopes)
{
	VEC_FREE(scopes->windows);
	intern_free(&scopes->known);
}
