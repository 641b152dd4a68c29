#include "ui/keys.h"

#include <curses.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
	ALL = IN_ALL_VIEWS,
	EVENTS = IN_VIEW(VIEW_EVENTS),
	TASKS = IN_VIEW(VIEW_TASKS),
	WINDOWS = IN_VIEW(VIEW_WINDOWS),
	SYSCALLS = IN_VIEW(VIEW_SYSCALLS),
	EXPLAIN = IN_VIEW(VIEW_EXPLAIN),
	TRACE = IN_VIEW(VIEW_TRACE),
	BROWSE = IN_VIEW(VIEW_BROWSE),
	SPLITS = IN_VIEW(VIEW_SPLITS),
	WHY = IN_VIEW(VIEW_WHY),
	FUNCTIONS = IN_VIEW(VIEW_FUNCTIONS),
	LIVE = ONLY_LIVE,
	REPLAY = ONLY_REPLAY,
	TABLES = EVENTS | TASKS | WINDOWS | SYSCALLS | SPLITS,
};

/* Where two rows have the same key, the earlier one wins. */
/* clang-format off */
static const struct binding bindings[] = {
	{ { '?', KEY_F(1) }, VIEW_HELP, ALL, "this help", "help", 1 },

	{ { 'p' }, ACTION_PLAY, ALL | REPLAY, "pause or play; at the end, play again", "pause", 1 },
	{ { 's' }, ACTION_STEP, ALL | REPLAY, "step to the next reading", "step", 2 },
	{ { 'S' }, ACTION_STEP_BACK, ALL | REPLAY, "step to the previous reading", NULL, 0 },
	{ { '}' }, ACTION_NEXT_EDGE, ALL | REPLAY, "to where a window next opens or closes", "window", 2 },
	{ { '{' }, ACTION_PREVIOUS_EDGE, ALL | REPLAY, "to where one last did", NULL, 0 },
	{ { ')', KEY_SRIGHT }, ACTION_SKIP, ALL | REPLAY, "seek forward by a twentieth of the run", "seek", 3 },
	{ { '(', KEY_SLEFT }, ACTION_SKIP_BACK, ALL | REPLAY, "seek back by as much", NULL, 0 },
	{ { '^', '0' }, ACTION_TO_START, ALL | REPLAY, "to the start", NULL, 0 },
	{ { '$' }, ACTION_TO_END, ALL | REPLAY, "to the end", "end", 5 },
	{ { '@' }, ACTION_GO_TO, ALL | REPLAY, "to a time, such as 2.5 or 1:30:00", "go to", 6 },
	{ { '+', '=' }, ACTION_SPEED_UP, ALL | REPLAY, "play faster", "faster", 4 },
	{ { '-' }, ACTION_SLOW_DOWN, ALL | REPLAY, "play slower", "slower", 5 },

	{ { '1' }, VIEW_EVENTS, ALL, "Events: how many, and where they come from", NULL, 0 },
	{ { '2' }, VIEW_TASKS, ALL, "Tasks: processes and threads", NULL, 0 },
	{ { '3' }, VIEW_WINDOWS, ALL, "Windows: what each part of the program cost", NULL, 0 },
	{ { '4' }, VIEW_EXPLAIN, ALL, "Explain: the selected event in full", NULL, 0 },
	{ { '5' }, VIEW_TRACE, ALL | LIVE, "Trace: each hit of the selected event, decoded", NULL, 0 },
	{ { '6' }, VIEW_BROWSE, ALL | LIVE, "Browse: every event of this machine", NULL, 0 },
	{ { '7' }, VIEW_WHY, ALL, "Why: the same as w", NULL, 0 },
	{ { 'B' }, VIEW_SPLITS, ALL, "Splits: what b and --by count; again, a list of all", NULL, 0 },
	{ { 'w' }, VIEW_WHY, ALL | REPLAY, "Why: where the time went, and the causes of counts", "why", 5 },
	{ { 'w' }, VIEW_WHY, ALL | LIVE, "Why: split time from now on, and gather causes", "why", 3 },
	{ { 'f' }, VIEW_FUNCTIONS, ALL, "Functions: the hottest, in a window or the whole run", "functions", 4 },
	{ { 's' }, VIEW_SYSCALLS, ALL | LIVE, "Syscalls: the calls, their time and their errors", "syscalls", 5 },
	{ { 'o' }, VIEW_OUTPUT, ALL | LIVE, "Output: what the command has printed", NULL, 0 },
	{ { '\t' }, ACTION_NEXT_VIEW, ALL, "next view", NULL, 0 },
	{ { KEY_BTAB }, ACTION_PREVIOUS_VIEW, ALL, "previous view", NULL, 0 },
	{ { ' ' }, ACTION_GATE, ALL | LIVE, "open or close the gate: nothing counts while closed", "gate", 2 },

	{ { '\r' }, ACTION_ENTER, EVENTS, "go to the event's processes, then focus on one", "focus", 2 },
	{ { 'e' }, VIEW_EXPLAIN, EVENTS, "explain the event", "explain", 6 },
	{ { 'b' }, ACTION_SPLIT, EVENTS, "split the event by a field, a task or another key", "split by", 3 },
	{ { 'c' }, ACTION_CPUS, EVENTS, "break the event down by CPU", "CPUs", 6 },
	{ { 'd', KEY_DC }, ACTION_REMOVE, EVENTS | LIVE, "stop counting the event", "remove", 8 },
	{ { '\r' }, ACTION_ENTER, TASKS, "narrow every view to the process or group", "focus", 2 },
	{ { KEY_RIGHT, 'l' }, ACTION_RIGHT, TASKS, "open a group, or a process's threads; Left folds", "open", 2 },
	{ { 't', KEY_F(5) }, ACTION_GROUP, TASKS, "group by command, as a tree, by cgroup, or not", "group", 2 },
	{ { '*' }, ACTION_OPEN_ALL, TASKS, "open or fold every row", NULL, 0 },
	{ { 'r' }, ACTION_RATES, TASKS, "show totals or rates", "totals", 7 },
	{ { '\r' }, ACTION_ENTER, WINDOWS, "focus on the window and its slowest; then open one", "open", 2 },
	{ { 'd', KEY_DC }, ACTION_REMOVE, WINDOWS | LIVE, "stop watching for regions", "stop watching", 2 },
	{ { '\r' }, ACTION_ENTER, SYSCALLS, "show the slowest calls; then open one", "slowest", 2 },
	{ { 'e' }, ACTION_FAILURES, SYSCALLS, "list every failure, or go back", "errors", 3 },
	{ { 'r' }, ACTION_RATES, WINDOWS | SYSCALLS, "show totals, or the mean of an instance", "total/mean", 4 },
	{ { 'b' }, ACTION_SPLIT, WINDOWS | SYSCALLS, "split the syscall by error, path or another key", "split by", 2 },
	{ { 'i' }, ACTION_INSTANCES, WINDOWS, "list the instances, with every event", "instances", 4 },
	{ { KEY_LEFT, 'h' }, ACTION_PREVIOUS_EVENT, WINDOWS | SYSCALLS | EXPLAIN, "previous event", NULL, 0 },
	{ { KEY_RIGHT, 'l' }, ACTION_NEXT_EVENT, WINDOWS | SYSCALLS | EXPLAIN, "next event", "next event", 3 },
	{ { 'P' }, ACTION_PROVE, EXPLAIN | LIVE, "prove it: run the event's experiments, or go back", "prove", 2 },
	{ { '[' }, ACTION_LEFT, EXPLAIN, "scroll a wide drawing left", NULL, 0 },
	{ { ']' }, ACTION_RIGHT, EXPLAIN, "scroll a wide drawing right", NULL, 0 },
	{ { KEY_LEFT, 'h' }, ACTION_PREVIOUS_EVENT, TRACE | LIVE, "previous event", NULL, 0 },
	{ { KEY_RIGHT, 'l' }, ACTION_NEXT_EVENT, TRACE | LIVE, "next event", "next event", 3 },
	{ { '[' }, ACTION_LEFT, TRACE | LIVE, "scroll the records left", NULL, 0 },
	{ { ']' }, ACTION_RIGHT, TRACE | LIVE, "scroll the records right", NULL, 0 },
	{ { '\\', KEY_F(4) }, ACTION_FILTER, TRACE | LIVE, "show only the hits that match", "filter", 3 },
	{ { '\r' }, ACTION_ENTER, BROWSE | LIVE, "add or remove the event; open a family", "add/remove", 2 },
	{ { '/' }, ACTION_FILTER, BROWSE | LIVE, "search names and meanings", "search", 2 },
	{ { 'e' }, VIEW_EXPLAIN, BROWSE | LIVE, "explain the event", "explain", 4 },
	{ { '\r' }, ACTION_ENTER, SPLITS, "split by the key, or open the split", "choose", 1 },
	{ { 'S' }, ACTION_SUM, SPLITS | LIVE, "add up the field, as --sum does", "sum", 2 },
	{ { 'L' }, ACTION_HISTOGRAM, SPLITS | LIVE, "a histogram of the field, as :log2 gives", "log2", 2 },
	{ { 'b' }, ACTION_SPLIT, SPLITS | LIVE, "add a key, a sum or a histogram to the split", "add key", 1 },
	{ { 'd', KEY_DC }, ACTION_REMOVE, SPLITS | LIVE, "end the split, so that it costs nothing more", "end", 2 },
	{ { KEY_LEFT, 'h' }, ACTION_LEFT, SPLITS, "previous split", NULL, 0 },
	{ { KEY_RIGHT, 'l' }, ACTION_RIGHT, SPLITS, "next split", "next", 4 },
	{ { KEY_ESCAPE }, ACTION_BACK, SPLITS, "back to the page before", "back", 2 },
	{ { '\r' }, ACTION_ENTER, WHY, "open threads into waits, and a wait or site into stacks", "open", 2 },
	{ { 'c' }, ACTION_COUNTS, WHY, "show the causes of counts, or time again", "time/counts", 2 },
	{ { '\r' }, ACTION_ENTER, FUNCTIONS, "show the function's callers, or go back", "callers", 2 },
	{ { 'e' }, ACTION_NEXT_EVENT, FUNCTIONS, "the next of the sampled events", "next event", 2 },
	{ { KEY_LEFT, 'h' }, ACTION_LEFT, FUNCTIONS, "previous window", NULL, 0 },
	{ { KEY_RIGHT, 'l' }, ACTION_RIGHT, FUNCTIONS, "next window, or the whole run", "next window", 3 },
	{ { 'a' }, ACTION_ADD, ALL | LIVE, "add an event, as -e takes it; Tab completes its name", "add", 4 },

	{ { KEY_UP, 'k' }, ACTION_UP, ALL, "up", NULL, 0 },
	{ { KEY_DOWN, 'j' }, ACTION_DOWN, ALL, "down", NULL, 0 },
	{ { KEY_LEFT, 'h' }, ACTION_LEFT, ALL, "fold, or scroll left", NULL, 0 },
	{ { KEY_RIGHT, 'l' }, ACTION_RIGHT, ALL, "unfold, or scroll right", NULL, 0 },
	{ { KEY_PPAGE }, ACTION_PAGE_UP, ALL, "a page up", NULL, 0 },
	{ { KEY_NPAGE }, ACTION_PAGE_DOWN, ALL, "a page down", NULL, 0 },
	{ { KEY_HOME, 'g' }, ACTION_FIRST, ALL, "to the top", NULL, 0 },
	{ { KEY_END, 'G' }, ACTION_LAST, ALL, "to the bottom", NULL, 0 },
	{ { '/', KEY_F(3) }, ACTION_SEARCH, ALL, "search", "search", 4 },
	{ { 'n' }, ACTION_SEARCH_NEXT, ALL, "next match", NULL, 0 },
	{ { 'N' }, ACTION_SEARCH_PREVIOUS, ALL, "previous match", NULL, 0 },
	{ { '\\', KEY_F(4) }, ACTION_FILTER, ALL, "show only the rows that match", "filter", 8 },
	{ { KEY_ESCAPE }, ACTION_BACK, ALL, "clear the search and filter, or go back", "back", 10 },
	{ { '<', ',' }, ACTION_SORT_LEFT, TABLES, "sort by the column to the left", NULL, 0 },
	{ { '>', '.' }, ACTION_SORT_RIGHT, TABLES, "sort by the column to the right", "sort", 5 },
	{ { 'I' }, ACTION_INVERT, TABLES, "invert the order", "invert", 9 },

	{ { 'z' }, ACTION_RESET, EVENTS | TASKS | SPLITS | WHY, "show totals from now on; the summary keeps all", "reset", 7 },
	{ { 'Z' }, ACTION_UNRESET, EVENTS | TASKS | SPLITS | WHY, "show totals from the start again", NULL, 0 },
	{ { 'p' }, ACTION_PAUSE, ALL | LIVE, "pause the display; counting goes on", "pause", 6 },
	{ { '+', '=' }, ACTION_SLOWER, ALL | LIVE, "a longer interval", "slower", 9 },
	{ { '-' }, ACTION_FASTER, ALL | LIVE, "a shorter interval", "faster", 9 },
	{ { KEY_CONTROL('l') }, ACTION_REPAINT, ALL, "repaint", NULL, 0 },
	{ { KEY_CONTROL('z') }, ACTION_SUSPEND, ALL, "suspend", NULL, 0 },
	{ { 'q', KEY_F(10), KEY_CONTROL('c') }, ACTION_QUIT, ALL, "quit, ending a launched command", "quit", 0 },
};
/* clang-format on */

const struct binding *binding_at(size_t index)
{
	return index < ARRAY_LEN(bindings) ? &bindings[index] : NULL;
}

const struct binding *binding_for_key(int key, enum view_id view, bool replaying)
{
	for (size_t i = 0; key && i < ARRAY_LEN(bindings); i++)
		for (size_t k = 0; k < ARRAY_LEN(bindings[i].keys); k++)
			if (bindings[i].keys[k] == key && bindings[i].views & IN_VIEW(view) &&
			    (replaying || !(bindings[i].views & ONLY_REPLAY)))
				return &bindings[i];
	return NULL;
}

const struct binding *binding_for_action(int action)
{
	const struct binding *binding = bindings;

	while (binding->action != action)
		binding++;
	return binding;
}

bool binding_is_special(const struct binding *binding)
{
	return __builtin_popcount(binding->views & IN_ALL_VIEWS) <= 3;
}

struct key_label key_label(int key)
{
	static const struct {
		int key;
		struct key_label name;
	} names[] = {
		{ ' ', { "Space" } },
		{ '\t', { "Tab" } },
		{ '\r', { "Enter" } },
		{ KEY_ESCAPE, { "Esc" } },
		{ KEY_UP, { "Up" } },
		{ KEY_DOWN, { "Down" } },
		{ KEY_LEFT, { "Left" } },
		{ KEY_RIGHT, { "Right" } },
		{ KEY_PPAGE, { "PgUp" } },
		{ KEY_NPAGE, { "PgDn" } },
		{ KEY_HOME, { "Home" } },
		{ KEY_END, { "End" } },
		{ KEY_BTAB, { "Shift-Tab" } },
		{ KEY_DC, { "Del" } },
		{ KEY_SLEFT, { "Shift-Left" } },
		{ KEY_SRIGHT, { "Shift-Right" } },
	};
	struct key_label name;

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (names[i].key == key)
			return names[i].name;
	if (key > KEY_F0)
		TEXT_FORMAT(name.text, "F%d", key - KEY_F0);
	else if (key < ' ')
		TEXT_FORMAT(name.text, "Ctrl-%c", key + '@');
	else
		TEXT_FORMAT(name.text, "%c", key);
	return name;
}
