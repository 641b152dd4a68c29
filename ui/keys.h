/* The one table of keys, from which dispatch, the key bar and Help are all made. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum view_id {
	VIEW_EVENTS,
	VIEW_TASKS,
	VIEW_WINDOWS,
	VIEW_EXPLAIN,
	VIEW_TRACE,
	VIEW_BROWSE,
	VIEW_SPLITS,
	VIEW_WHY,
	VIEW_FUNCTIONS,
	VIEW_SYSCALLS,
	VIEW_OUTPUT,
	VIEW_HELP,
	VIEWS,
};

enum action {
	/* The first VIEWS actions show the view with that id. */
	ACTION_NEXT_VIEW = VIEWS,
	ACTION_PREVIOUS_VIEW,
	ACTION_BACK,
	ACTION_QUIT,
	ACTION_SUSPEND,
	ACTION_REPAINT,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_FIRST,
	ACTION_LAST,
	ACTION_LEFT,
	ACTION_RIGHT,
	ACTION_ENTER,
	ACTION_SEARCH,
	ACTION_SEARCH_NEXT,
	ACTION_SEARCH_PREVIOUS,
	ACTION_FILTER,
	ACTION_SORT_LEFT,
	ACTION_SORT_RIGHT,
	ACTION_INVERT,
	ACTION_GATE,
	ACTION_PAUSE,
	ACTION_SLOWER,
	ACTION_FASTER,
	ACTION_RESET,
	ACTION_UNRESET,
	ACTION_ADD,
	ACTION_REMOVE,
	ACTION_CPUS,
	ACTION_GROUP,
	ACTION_OPEN_ALL,
	ACTION_RATES,
	ACTION_PROVE,
	ACTION_PREVIOUS_EVENT,
	ACTION_NEXT_EVENT,
	ACTION_INSTANCES,
	ACTION_FAILURES,
	ACTION_COUNTS,
	ACTION_SPLIT,
	ACTION_SUM,
	ACTION_HISTOGRAM,
	/* The rest are for a replay. */
	ACTION_PLAY,
	ACTION_SPEED_UP,
	ACTION_SLOW_DOWN,
	ACTION_STEP,
	ACTION_STEP_BACK,
	ACTION_NEXT_EDGE,
	ACTION_PREVIOUS_EDGE,
	ACTION_SKIP,
	ACTION_SKIP_BACK,
	ACTION_TO_START,
	ACTION_TO_END,
	ACTION_GO_TO,
};

#define KEY_CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 0x1b

#define IN_VIEW(view) (1U << (view))
#define IN_ALL_VIEWS (IN_VIEW(VIEWS) - 1)
/* These may join the views. In a replay, a key that is only for a live run says so. */
#define ONLY_LIVE IN_VIEW(VIEWS)
#define ONLY_REPLAY IN_VIEW(VIEWS + 1)

struct binding {
	int keys[4];
	int action; /* enum action, or enum view_id */
	unsigned views;
	const char *help;
	const char *hint; /* its word in the key bar, or NULL */
	int priority;     /* the highest number leaves the key bar first */
};

/* NULL past the last. */
const struct binding *binding_at(size_t index);
const struct binding *binding_for_key(int key, enum view_id view, bool replaying);
const struct binding *binding_for_action(int action);

/* Whether it belongs to a few views, rather than to most. */
bool binding_is_special(const struct binding *binding);

struct key_label {
	char text[16];
};
struct key_label key_label(int key);
