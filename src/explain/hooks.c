#include "explain/hooks.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "explain/origin.h"

enum {
	INDENT = 2,
	TEXT_SIZE = 3072,
	NAMED_IN_LIST = 2,
	NAMED_BRIEFLY = 3,
	NAMED_MOST = 40,
};

struct choice {
	enum hook_role role;
	size_t most;      /* the rest are only counted */
	const char *glob; /* or NULL */
	bool plain;       /* without backquotes */
};

struct functions {
	char text[TEXT_SIZE - 512];
	size_t count;
};

static bool is_chosen(const struct hook *hook, struct choice choice)
{
	return hook->role == choice.role &&
	       (!choice.glob || fnmatch(choice.glob, hook->function, 0) == 0);
}

/* "a, b [xfs] and 3 more" */
static struct functions name_functions(const struct hooked_event *event, struct choice choice)
{
	struct functions names = { "", 0 };
	const char *quote = choice.plain ? "" : "`";
	size_t named = 0;

	VEC_EACH(hook, event->hooks)
		names.count += is_chosen(hook, choice);
	VEC_EACH(hook, event->hooks) {
		if (!is_chosen(hook, choice) || named == choice.most ||
		    strlen(names.text) > sizeof(names.text) - 256)
			continue;
		named++;
		TEXT_APPEND(names.text, "%s%s%.128s%s",
			    named == 1             ? ""
			    : named == names.count ? " and "
						   : ", ",
			    quote, hook->function, quote);
		if (hook->module)
			TEXT_APPEND(names.text, " [%.64s]", hook->module);
	}
	if (named < names.count)
		TEXT_APPEND(names.text, " and %zu more", names.count - named);
	return names;
}

static struct functions name_role(const struct hooked_event *event, enum hook_role role,
				  size_t most)
{
	return name_functions(event, (struct choice){ .role = role, .most = most });
}

struct hook_phrase hooks_phrase(const struct hook_index *index, const char *event,
				const char *function_glob)
{
	static const char *const verbs[] = {
		[HOOK_FIRES] = "fires in",
		[HOOK_TESTS] = "is tested for in",
		[HOOK_AT_BOOT] = "fires only at boot, in",
	};
	const struct hooked_event *hooked = hook_index_find(index, event);
	struct hook_phrase phrase = { "" };

	for (enum hook_role role = 0; hooked && role < ARRAY_LEN(verbs); role++) {
		const struct functions names = name_functions(
			hooked, (struct choice){ role, NAMED_IN_LIST, function_glob, true });

		if (names.count) {
			TEXT_FORMAT(phrase.text, "%s %s", verbs[role], names.text);
			return phrase;
		}
	}
	if (hooked && !function_glob && strchr(event, ':'))
		TEXT_COPY(phrase.text, "nothing in this kernel can fire it");
	return phrase;
}

struct hook_phrase hooks_label_drawing(const struct hook_index *index, const char *event)
{
	const struct hook_phrase here = hooks_phrase(index, event, NULL);
	struct hook_phrase label = { "Drawn from Linux 6.1 to 6.12." };

	if (*here.text)
		TEXT_APPEND(label.text, " Here it %s.", here.text);
	return label;
}

static void write_obstacle(struct page *page, const struct explain_subject *subject, size_t indent,
			   bool brief)
{
	char text[TEXT_SIZE];

	if (subject->recorded)
		TEXT_COPY(text, "A recording does not tell where its kernel fired it.");
	else if (!subject->hooks)
		TEXT_COPY(text, "Asking the kernel where it fires...");
	else
		TEXT_FORMAT(text, "This kernel could not be asked where it fires: %s. %s",
			    subject->hooks->why.cause, brief ? "" : subject->hooks->why.remedy);
	compose_prose(page, PAGE_DIM, indent, text);
}

static bool is_known(const struct explain_subject *subject)
{
	return subject->hooks && !subject->hooks->why.cause[0];
}

/* The function that the kernel's macros define for the tracepoint, and that is usually inlined. */
static bool is_own_helper(const struct hooked_event *event, const struct hook *hook)
{
	return text_starts_with(hook->function, "trace_") &&
	       text_equal(hook->function + strlen("trace_"), event->name);
}

static bool has_own_helper(const struct hooked_event *event)
{
	VEC_EACH(hook, event->hooks)
		if (hook->role == HOOK_FIRES && is_own_helper(event, hook))
			return true;
	return false;
}

static void write_firing(struct page *page, const struct hooked_event *event, const char *shared,
			 size_t indent, size_t most)
{
	const struct functions fires = name_role(event, HOOK_FIRES, most);
	const struct functions at_boot = name_role(event, HOOK_AT_BOOT, most);
	char text[TEXT_SIZE];

	if (fires.count && shared)
		TEXT_FORMAT(text, "It hangs on `%s`, which on this kernel fires in %s.", shared,
			    fires.text);
	else if (fires.count)
		TEXT_FORMAT(text, "On this kernel it fires in %s.", fires.text);
	else if (at_boot.count)
		TEXT_FORMAT(text,
			    "Nothing in this kernel can fire it now. It fired only at boot, in %s.",
			    at_boot.text);
	else
		TEXT_COPY(text, "Nothing in this kernel can fire it: neither its image nor a "
				"loaded module calls it. A module that is loaded later might.");
	compose_prose(page, PAGE_TEXT, indent, text);
}

void hooks_write_tracepoint(struct page *page, const struct explain_subject *subject, size_t indent,
			    bool brief)
{
	const char *name = subject->info->canonical;
	const struct hooked_event *event = hook_index_find(subject->hooks, name);
	char text[TEXT_SIZE];

	if (!is_known(subject)) {
		write_obstacle(page, subject, indent, brief);
		return;
	}
	if (!event) {
		compose_prose(
			page, PAGE_TEXT, indent,
			"It is not in this kernel's table of tracepoints, as with ftrace's own "
			"records and the probes that users define.");
		return;
	}
	write_firing(page, event, hook_index_shared_tracepoint(name), indent,
		     brief ? NAMED_BRIEFLY : NAMED_MOST);
	if (!brief && has_own_helper(event)) {
		TEXT_FORMAT(text,
			    "trace_%s is only its own helper, which the compiler did not inline. "
			    "The callers of a hit tell more.",
			    event->name);
		compose_prose(page, PAGE_DIM, indent, text);
	}
	const struct functions tests = name_role(event, HOOK_TESTS, NAMED_BRIEFLY);

	if (brief || !event->hooks.len || (subject->hooks->tells_tests && !tests.count))
		return;
	if (tests.count)
		TEXT_FORMAT(
			text,
			"A test of whether it is on, which may guard the work for it, is in %s.",
			tests.text);
	else
		TEXT_COPY(text, "This kernel's table also lists functions that only test whether "
				"an event is on, and may leave the firing to a helper.");
	compose_prose(page, tests.count ? PAGE_TEXT : PAGE_DIM, indent, text);
}

static void write_row(struct page *page, enum page_style style, const char *event, size_t column,
		      const char *text)
{
	compose_line(page);
	compose_span(page, style, "%*s%s", 2 * INDENT, "", event);
	compose_tab(page, column);
	compose_flow(page, PAGE_TEXT, text);
}

/* Returns how many of its tracepoints this kernel has. */
static size_t write_neighbours(struct page *page, const struct hook_index *index,
			       const struct origin *origin, const char *functions)
{
	const char *const *names = origin_location(origin, origin_architecture())->tracepoints;
	size_t widest = strlen(origin->event), found = 0;

	for (size_t i = 0; i < ORIGIN_TRACEPOINTS && names[i]; i++)
		widest = strlen(names[i]) > widest ? strlen(names[i]) : widest;
	write_row(page, PAGE_HOOK, origin->event, widest + 3 * (size_t)INDENT, functions);
	for (size_t i = 0; i < ORIGIN_TRACEPOINTS && names[i]; i++) {
		const struct hooked_event *event = hook_index_find(index, names[i]);
		const struct functions sites = event ? name_role(event, HOOK_FIRES, NAMED_MOST)
						     : (struct functions){ "", 0 };

		write_row(page, PAGE_TRACEPOINT, names[i], widest + 3 * (size_t)INDENT,
			  sites.count ? sites.text
			  : event     ? "nowhere"
				      : "this kernel does not have it");
		found += sites.count != 0;
	}
	return found;
}

void hooks_write_software(struct page *page, const struct explain_subject *subject)
{
	const struct origin *origin = origin_find(subject->info->canonical);
	const struct hooked_event *event = hook_index_find(subject->hooks, origin->event);

	compose_heading(page, "Its hooks on this kernel");
	if (!is_known(subject)) {
		write_obstacle(page, subject, INDENT, false);
		return;
	}
	if (!event || event->disturbed) {
		compose_prose(
			page, PAGE_DIM, INDENT,
			event ? "Unknown: other users of perf kept switching hooks. Try again."
			      : "Unknown: this kernel does not let evtop open the event.");
		return;
	}
	const struct functions own = name_role(event, HOOK_FIRES, NAMED_MOST);

	compose_prose(page, PAGE_TEXT, INDENT,
		      "evtop opened the event and watched the kernel's static branches. These "
		      "functions hold the branches of each event:");
	const size_t neighbours =
		write_neighbours(page, subject->hooks, origin, own.count ? own.text : "none");

	if (event->uses_tracepoint)
		compose_prose(
			page, PAGE_WARNING, INDENT,
			"Opening it switched on a tracepoint, against what is written below.");
	else
		compose_prose(page, PAGE_TEXT, INDENT,
			      !own.count ? "Opening it switched on no branch."
			      : neighbours
				      ? "Its branches belong to no tracepoint, so here the two are "
					"neighbours, and neither is built on the other."
				      : "Its branches belong to no tracepoint.");
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || at[-1] == ' ') && strchr(" ", at[strlen(word)]))
			return true;
	return false;
}

static bool path_has(const struct step *path, const char *function)
{
	for (const struct step *step = path; step && step->calls; step++)
		if (has_word(step->calls, function))
			return true;
	return false;
}

void hooks_write_disagreement(struct page *page, const struct hook_index *index, const char *event,
			      const char *software)
{
	const struct origin *origin = origin_find(software);
	const struct step *path = origin_location(origin, origin_architecture())->path;
	const struct hooked_event *hooked = hook_index_find(index, event);
	char text[TEXT_SIZE], missing[TEXT_SIZE / 2] = "";
	const bool is_hook = origin->mechanism == BY_HOOK || !text_equal(event, software);

	if (!hooked || hooked->disturbed)
		return;
	VEC_EACH(hook, hooked->hooks)
		if (hook->role == HOOK_FIRES && !is_own_helper(hooked, hook) &&
		    !path_has(path, hook->function))
			TEXT_APPEND(missing, "%s%s", *missing ? ", " : "", hook->function);
	if (*missing)
		TEXT_FORMAT(text, "This kernel differs from the drawing: it has %s in %s.", event,
			    missing);
	else if (!hooked->hooks.len && path && is_hook)
		TEXT_FORMAT(text, "This kernel differs from the drawing: nothing in it fires %s.",
			    event);
	else
		return;
	compose_prose(page, PAGE_WARNING, INDENT, text);
}
