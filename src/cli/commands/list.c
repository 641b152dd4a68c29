/* evtop list: the events that this machine has, with one line of meaning each. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/list_usdt.h"
#include "explain/compose.h"
#include "explain/event_search.h"
#include "explain/hooks.h"
#include "kernel/hooks/hook_scan.h"
#include "kernel/host/access.h"
#include "kernel/perf/negotiate.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "kernel/symbol/kallsyms.h"
#include "output/page.h"

enum {
	WIDEST_NAME = 40, /* a longer one pushes its own line along, not every line */
	TAG_WIDTH = 6,
};

struct request {
	const char *pattern;
	const char *function; /* a glob, or NULL */
	struct hook_index hooks;
};

static const char description[] =
	"Lists this machine's events, each with its kind and meaning. One that cannot be\n"
	"counted in full is marked [unsupported], [denied] or [user-only]. As root, each\n"
	"tracepoint also has the functions that fire it on the running kernel.\n"
	"\n"
	"GLOB is matched against names, aliases and families (software, hardware, cache,\n"
	"tool, tracepoint, vendor, a PMU). A plain word also matches any part of a name.\n"
	"usdt:BINARY lists the static probes of a program or library, for --in usdt:.\n"
	"\n"
	"  evtop list software\n"
	"  evtop list 'sched:*'\n"
	"  evtop list fault\n"
	"  evtop list usdt:python3\n"
	"  evtop list --in-function 'tcp_*'\n";

static bool matches(const struct catalog_entry *entry, const char *pattern)
{
	const char *const names[] = { entry->name, entry->alias, entry->family,
				      entry->is_vendor ? "vendor" : event_kind_name(entry->kind),
				      entry->is_vendor ? NULL : event_kind_tag(entry->kind) };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (names[i] && fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
			return true;
	return strcasestr(entry->name, pattern) != NULL;
}

static bool is_listed(const struct catalog_entry *entry, const struct request *request)
{
	return matches(entry, request->pattern) &&
	       (!request->function ||
		*hooks_phrase(&request->hooks, entry->name, request->function).text);
}

static void write_entry(struct page *page, const struct catalog_entry *entry,
			const struct request *request, size_t name_width)
{
	const struct meaning meaning = event_search_meaning(entry);
	const struct hook_phrase where =
		hooks_phrase(&request->hooks, entry->name, request->function);

	compose_line(page);
	compose_span(page, status_has_value(entry->status) ? PAGE_HEADING : PAGE_DIM, "%s",
		     entry->name);
	compose_tab(page, name_width + 2);
	compose_span(page, PAGE_DIM, "%-*s", TAG_WIDTH,
		     entry->is_vendor ? "pfm" : event_kind_tag(entry->kind));
	if (entry->status != STATUS_COUNTED)
		compose_span(page, PAGE_WARNING, "[%s] ", status_name(entry->status));
	compose_span(page, PAGE_TEXT, "%s", meaning.text);
	if (entry->alias)
		compose_span(page, PAGE_DIM, " (also %s)", entry->alias);
	if (*where.text)
		compose_span(page, *meaning.text ? PAGE_DIM : PAGE_TEXT, "%s%s",
			     *meaning.text ? "; " : "", where.text);
}

static void write_footnote(struct page *page, const char *subject, const char *cause,
			   const char *remedy)
{
	char *text = alloc_printf("%s: %s. %s", subject, cause, remedy);

	compose_line(page);
	compose_prose(page, PAGE_WARNING, 0, text);
	free(text);
}

static void write_list(struct page *page, const struct catalog *catalog,
		       const struct request *request)
{
	bool marked = false, needs_pmu = false;
	size_t name_width = 0;

	VEC_EACH(entry, catalog->entries)
		if (is_listed(entry, request))
			name_width = MAX(name_width, strnlen(entry->name, WIDEST_NAME));
	VEC_EACH(entry, catalog->entries) {
		if (!is_listed(entry, request))
			continue;
		write_entry(page, entry, request, name_width);
		if ((entry->kind == EVENT_HARDWARE || entry->kind == EVENT_CACHE ||
		     entry->is_vendor) &&
		    !access_has_pmu(""))
			needs_pmu = true;
		else
			marked |= entry->status != STATUS_COUNTED;
	}
	if (needs_pmu)
		write_footnote(page, "No hardware or cache events", access_why_no_pmu(), "");
	if (marked)
		write_footnote(page, "Marked events", "'evtop explain EVENT' gives the reason", "");
	if (page->lines.len && request->hooks.why.cause[0])
		write_footnote(page, "The functions that fire them are unknown",
			       request->hooks.why.cause, request->hooks.why.remedy);
	if (page->lines.len && catalog->vendor.cause[0])
		write_footnote(page, "Vendor events are missing", catalog->vendor.cause,
			       catalog->vendor.remedy);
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
	if (catalog->vendor.cause[0] &&
	    (text_equal(pattern, "vendor") || (!nearest.best[0] && strpbrk(pattern, "._")))) {
		TEXT_APPEND(error->cause, "; %s", catalog->vendor.cause);
		error_advise(error, "%s", catalog->vendor.remedy);
		return -ENOENT;
	}
	if (catalog->tracepoints.cause[0])
		TEXT_APPEND(error->cause, "; no tracepoints were searched: %s",
			    catalog->tracepoints.cause);
	nearest_advise(&nearest, error, catalog->tracepoints.remedy);
	return -ENOENT;
}

static int refuse_function(const struct request *request, struct error *error)
{
	const struct error *why = &request->hooks.why;
	struct nearest nearest = { .word = request->function };
	uint64_t address, size;

	if (why->cause[0]) {
		error_describe(error, "cannot ask the kernel what its functions hold: %s",
			       why->cause);
		error_advise(error, "%s", why->remedy);
		return -EACCES;
	}
	VEC_EACH(event, request->hooks.events)
		VEC_EACH(hook, event->hooks)
			nearest_offer(&nearest, hook->function);
	if (kallsyms_find(request->function, &address, &size)) {
		error_describe(error, "'%s' holds no event", request->function);
		if (!text_equal(request->pattern, "*"))
			TEXT_APPEND(error->cause, " that matches '%s'", request->pattern);
		error_advise(
			error,
			"The functions that it calls may. To see all: evtop list --in-function '*'");
	} else {
		error_describe(error, "no function of this kernel matches '%s'", request->function);
		nearest_advise(&nearest, error,
			       "The events of an inlined function are in its callers.");
	}
	return -ENOENT;
}

static bool has_match(const struct catalog *catalog, const char *pattern, bool of_tracepoint)
{
	VEC_EACH(entry, catalog->entries)
		if ((!of_tracepoint || entry->kind == EVENT_TRACEPOINT) && matches(entry, pattern))
			return true;
	return false;
}

/* On a machine that cannot count them, they are listed only if nothing else is. */
static bool wants_vendor(struct machine *machine, const struct request *request)
{
	struct catalog catalog;
	bool is_family = false, matched;

	if (request->function || strpbrk(request->pattern, ":/"))
		return false;
	if (text_equal(request->pattern, "*"))
		return vendor_catalog_is_useful();
	resolve_catalog(machine, &catalog);
	VEC_EACH(entry, catalog.entries)
		is_family |= text_equal(entry->family, request->pattern) ||
			     text_equal(event_kind_name(entry->kind), request->pattern) ||
			     text_equal(event_kind_tag(entry->kind), request->pattern);
	matched = has_match(&catalog, request->pattern, false);
	catalog_free(&catalog);
	return !matched || (!is_family && vendor_catalog_is_useful());
}

static int list_events(struct request *request, struct error *error)
{
	struct machine *machine = machine_new("");
	struct page page = page_for(stdout);
	struct catalog catalog = { 0 };
	int code;

	if (!request->pattern)
		request->pattern = "*";
	negotiate_catalog(machine, wants_vendor(machine, request), &catalog);
	if (request->function || has_match(&catalog, request->pattern, true)) {
		request->hooks.dynamic = resolve_dynamic_tracepoints(machine);
		hook_scan(&request->hooks, request->function);
	}
	write_list(&page, &catalog, request);
	if (page.lines.len)
		code = page_print(&page, stdout, error);
	else if (has_match(&catalog, request->pattern, false))
		code = refuse_function(request, error);
	else
		code = refuse_pattern(&catalog, request->pattern, error);
	page_free(&page);
	hook_index_free(&request->hooks);
	catalog_free(&catalog);
	machine_free(machine);
	return code;
}

static int run(void *parsed, struct error *error)
{
	struct request *request = parsed;

	if (request->pattern && text_equal(request->pattern, "usdt"))
		request->pattern = LIST_USDT_PREFIX;
	if (!request->pattern || !text_starts_with(request->pattern, LIST_USDT_PREFIX))
		return list_events(request, error);
	if (request->function)
		return error_set(error, EINVAL,
				 "--in-function is for the kernel's events, not for usdt:");
	return list_usdt_print(request->pattern + strlen(LIST_USDT_PREFIX), error);
}

#define FIELD(name) offsetof(struct request, name)

/* clang-format off */
static const struct option_row options[] = {
	{ "in-function", 0, ARG("GLOB"), ALL_MODES, parser_set_once, FIELD(function), "only the events that these kernel functions hold; needs root" },
};
/* clang-format on */

const struct command command_list = {
	.syntax = {
		.name = "list",
		.options = OPTION_TABLE(options),
		.operand = { .argument = ARG_OF(LISTING, "GLOB"), .handler = parser_set_once, .detail = FIELD(pattern) },
	},
	.usage = "[GLOB | usdt:BINARY] [--in-function GLOB]",
	.summary = "the events that this machine has",
	.description = description,
	.request_size = sizeof(struct request),
	.run = run,
};
