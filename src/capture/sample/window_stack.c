#include "capture/sample/window_stack.h"

#include <stddef.h>
#include <string.h>

#include "base/text.h"

_Static_assert(1 + GATE_DEPTH_MAX + ENGINE_DEPTH_MAX <= SCOPE_DEPTH_MAX, "every nesting must fit");

void window_stack_follow(struct window_stack *stack, const struct edge *edge)
{
	if (edge->type == EDGE_BEGIN)
		*VEC_PUSH(stack->windows) = *edge;
	else if (edge->type != EDGE_END)
		stack->gate = edge->type;
	for (size_t i = stack->windows.len; edge->type == EDGE_END && i-- > 0;) {
		struct edge *window = &stack->windows.at[i];

		if (window->kind == edge->kind && window->tid == edge->tid) {
			memmove(window, window + 1, (--stack->windows.len - i) * sizeof(*window));
			break;
		}
	}
}

static bool is_own_region(const struct edge *window, pid_t tid)
{
	return window->kind == WINDOW_REGION && window->tid == (uint32_t)tid;
}

bool window_stack_admit(const struct window_stack *stack, pid_t tid,
			const struct engine_open_rows *open)
{
	bool inside = !stack->narrowed || open->count;

	for (size_t i = 0; i < stack->windows.len && !inside; i++)
		inside = is_own_region(&stack->windows.at[i], tid);
	return inside && stack->gate != EDGE_CLOSED;
}

/* Once there is no room, everything new shares the last scope, and so does what is inside it. */
static uint32_t enter(struct window_stack *stack, uint32_t parent, enum window_kind kind,
		      const char *name)
{
	struct record_scope record = { .head.type = RECORD_SCOPE, .parent = parent, .kind = kind };
	const size_t count = stack->known.ends.len;
	const char *key = (const char *)&record + offsetof(struct record_scope, parent);
	uint32_t number;

	TEXT_COPY(record.name, name);
	const size_t size = (size_t)(record.name - key) + strlen(record.name);

	if (intern_find(&stack->known, key, size, &number))
		return number + 1;
	if (count == SCOPES_MAX)
		return SCOPES_MAX;
	number = intern_add(&stack->known, key, size);
	if (count == SCOPES_MAX - 1) {
		record = (struct record_scope){ record.head, 0, kind, WINDOW_OVERFLOW };
		stream_say(stack->stream, MESSAGE_WARNING,
			   "samples have no room for more windows, so the rest share the name %s",
			   WINDOW_OVERFLOW);
	}
	record.head.time_ns = stream_now(stack->stream);
	stream_put(stack->stream, QUEUE_ESSENTIAL, &record.head, sizeof(record), NULL, 0);
	return number + 1;
}

uint32_t window_stack_number(struct window_stack *stack, pid_t tid,
			     const struct engine_open_rows *open)
{
	uint32_t scope = 0;

	if (stack->gate == EDGE_OPEN_AS_WINDOW)
		scope = enter(stack, scope, WINDOW_CONTROL, WINDOW_UNNAMED);
	VEC_EACH(window, stack->windows)
		if (window->kind == WINDOW_CONTROL)
			scope = enter(stack, scope, WINDOW_CONTROL, window->name);
	VEC_EACH(window, stack->windows)
		if (is_own_region(window, tid))
			scope = enter(stack, scope, WINDOW_REGION, window->name);
	for (uint32_t i = 0; i < open->count; i++) {
		char name[WINDOW_NAME_SIZE] = "";
		const enum window_kind kind =
			engine_describe_row(stack->engine, open->rows[i], name, sizeof(name));

		scope = enter(stack, scope, kind, name);
	}
	return scope;
}

void window_stack_free(struct window_stack *stack)
{
	VEC_FREE(stack->windows);
	intern_free(&stack->known);
}
