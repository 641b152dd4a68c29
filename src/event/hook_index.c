#include "event/hook_index.h"

#include <string.h>

#include "base/text.h"

static int compare_events(const void *first, const void *second)
{
	const struct hooked_event *a = first, *b = second;

	return strcmp(a->name, b->name);
}

static int compare_functions(const struct hook *a, const struct hook *b)
{
	return strcmp(a->function, b->function)
		       ?: strcmp(a->module ? a->module : "", b->module ? b->module : "");
}

static int compare_by_function(const void *first, const void *second)
{
	const struct hook *a = first, *b = second;

	return compare_functions(a, b) ?: (int)a->role - (int)b->role;
}

static int compare_by_role(const void *first, const void *second)
{
	const struct hook *a = first, *b = second;

	return (int)a->role - (int)b->role ?: compare_functions(a, b);
}

static void free_hook(struct hook *hook)
{
	free(hook->function);
	free(hook->module);
}

/* A function keeps only the first of its roles. */
static void sort_hooks(struct hooked_event *event)
{
	size_t kept = 0;

	VEC_SORT(event->hooks, compare_by_function);
	VEC_EACH(hook, event->hooks)
		if (kept && !compare_functions(&event->hooks.at[kept - 1], hook))
			free_hook(hook);
		else
			event->hooks.at[kept++] = *hook;
	event->hooks.len = kept;
	VEC_SORT(event->hooks, compare_by_role);
}

void hook_index_sort(struct hook_index *index)
{
	VEC_SORT(index->events, compare_events);
	VEC_EACH(event, index->events)
		sort_hooks(event);
}

const char *hook_index_shared_tracepoint(const char *event)
{
	if (text_starts_with(event, "syscalls:sys_enter_"))
		return "raw_syscalls:sys_enter";
	return text_starts_with(event, "syscalls:sys_exit_") ? "raw_syscalls:sys_exit" : NULL;
}

const struct hooked_event *hook_index_find(const struct hook_index *index, const char *event)
{
	const char *name = hook_index_shared_tracepoint(event) ?: event;
	const char *colon = strchr(name, ':');
	const struct hooked_event wanted = { .name = (char *)(colon ? colon + 1 : name) };

	if (!index || !index->events.len || name_list_has(&index->dynamic, event))
		return NULL;
	return bsearch(&wanted, index->events.at, index->events.len, sizeof(wanted),
		       compare_events);
}

void hook_index_free(struct hook_index *index)
{
	VEC_EACH(event, index->events) {
		VEC_EACH(hook, event->hooks)
			free_hook(hook);
		VEC_FREE(event->hooks);
		free(event->name);
	}
	VEC_FREE(index->events);
	name_list_free(&index->dynamic);
}
