/* evtop list: the events that this machine has, with one line of meaning each. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "event/meaning.h"
#include "explain/compose.h"
#include "kernel/host/access.h"
#include "kernel/perf/negotiate.h"
#include "output/page.h"

enum {
	WIDEST_NAME = 40, /* a longer one pushes its own line along, not every line */
	TAG_WIDTH = 6,
};

static const char description[] =
	"Lists this machine's events, each with its kind and meaning. One that cannot be\n"
	"counted in full is marked [unsupported], [denied] or [user-only].\n"
	"\n"
	"GLOB is matched against names, aliases and families (software, hardware, cache,\n"
	"tool, tracepoint, a PMU). A plain word also matches any part of a name.\n"
	"\n"
	"  evtop list software\n"
	"  evtop list 'sched:*'\n"
	"  evtop list fault\n";

static bool matches(const struct catalog_entry *entry, const char *pattern)
{
	const char *const names[] = { entry->name, entry->alias, entry->family,
				      event_kind_tag(entry->kind), event_kind_name(entry->kind) };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (names[i] && fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
			return true;
	return strcasestr(entry->name, pattern) != NULL;
}

static void write_entry(struct page *page, const struct catalog_entry *entry, size_t name_width)
{
	compose_line(page);
	compose_span(page, status_has_value(entry->status) ? PAGE_HEADING : PAGE_DIM, "%s",
		     entry->name);
	compose_tab(page, name_width + 2);
	compose_span(page, PAGE_DIM, "%-*s", TAG_WIDTH, event_kind_tag(entry->kind));
	if (entry->status != STATUS_COUNTED)
		compose_span(page, PAGE_WARNING, "[%s] ", status_name(entry->status));
	compose_span(page, PAGE_TEXT, "%s",
		     entry->meaning[0] ? entry->meaning : meaning_of(entry->name).text);
	if (entry->alias)
		compose_span(page, PAGE_DIM, " (also %s)", entry->alias);
}

static void write_footnote(struct page *page, const char *subject, const char *cause,
			   const char *remedy)
{
	char *text = alloc_printf("%s: %s. %s", subject, cause, remedy);

	compose_line(page);
	compose_prose(page, PAGE_WARNING, 0, text);
	free(text);
}

static void write_list(struct page *page, const struct catalog *catalog, const char *pattern)
{
	bool marked = false, needs_pmu = false;
	size_t name_width = 0;

	VEC_EACH(entry, catalog->entries)
		if (matches(entry, pattern))
			name_width = MAX(name_width, strnlen(entry->name, WIDEST_NAME));
	VEC_EACH(entry, catalog->entries) {
		if (!matches(entry, pattern))
			continue;
		write_entry(page, entry, name_width);
		if ((entry->kind == EVENT_HARDWARE || entry->kind == EVENT_CACHE) &&
		    !access_has_pmu())
			needs_pmu = true;
		else
			marked |= entry->status != STATUS_COUNTED;
	}
	if (needs_pmu)
		write_footnote(page, "No hardware or cache events", access_why_no_pmu(), "");
	if (marked)
		write_footnote(page, "Marked events", "'evtop explain EVENT' gives the reason", "");
	if (page->lines.len && catalog->tracepoints.cause[0])
		write_footnote(page, "No tracepoints are listed", catalog->tracepoints.cause,
			       catalog->tracepoints.remedy);
}

static int refuse_pattern(const struct catalog *catalog, const char *pattern, struct error *error)
{
	struct nearest nearest = { .word = pattern };

	VEC_EACH(entry, catalog->entries) {
		char glob[EVENT_NAME_SIZE];

		nearest_offer(&nearest, entry->name);
		nearest_offer(&nearest, entry->family);
		TEXT_FORMAT(glob, "%s:*", entry->family);
		if (entry->kind == EVENT_TRACEPOINT)
			nearest_offer(&nearest, glob);
	}
	error_describe(error, "no event matches '%s'", pattern);
	if (catalog->tracepoints.cause[0])
		TEXT_APPEND(error->cause, "; no tracepoints were searched: %s",
			    catalog->tracepoints.cause);
	nearest_advise(&nearest, error, catalog->tracepoints.remedy);
	return -ENOENT;
}

static int run(void *request, struct error *error)
{
	struct page page = page_for(stdout);
	struct catalog catalog = { 0 };
	struct machine *machine;
	const char *pattern = *(const char **)request;
	int code;

	if (!pattern)
		pattern = "*";
	machine = machine_new("");
	negotiate_catalog(machine, &catalog);
	write_list(&page, &catalog, pattern);
	code = page.lines.len ? page_print(&page, stdout, error)
			      : refuse_pattern(&catalog, pattern, error);
	page_free(&page);
	catalog_free(&catalog);
	machine_free(machine);
	return code;
}

const struct command command_list = {
	.syntax = {
		.name = "list",
		.operand = { .argument = ARG_OF(EVENTS, "GLOB"), .handler = parser_set_once },
	},
	.usage = "[GLOB]",
	.summary = "the events that this machine has",
	.description = description,
	.request_size = sizeof(const char *),
	.run = run,
};
