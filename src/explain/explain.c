#include "explain/explain.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "event/meaning.h"
#include "explain/callers.h"
#include "explain/compose.h"
#include "explain/fields.h"
#include "explain/hooks.h"
#include "explain/origin.h"
#include "explain/relation.h"
#include "explain/vendor_page.h"

enum {
	INDENT = 2,
	TEXT_SIZE = 1024,
};

#define SHARED_COUNTERS                                                                            \
	"A core has only a few counters. If more events are wanted they take turns, and each "     \
	"value is then an estimate, marked as scaled. Many virtual machines have none."

/* For the kinds of event that have no row in the table of origins. */
static const struct {
	const char *summary; /* for an event with no meaning of its own */
	const char *source, *detail;
} kinds[] = {
	[EVENT_SOFTWARE] = { "a software event that is newer than evtop",
			     "The kernel counts it, with no help from the hardware.", NULL },
	[EVENT_HARDWARE] = { "an event of the CPU",
			     "The CPU counts it in a register of its performance monitoring unit "
			     "(PMU). No kernel code runs for it, so it has no call path.",
			     "The kernel maps this general name to the nearest event of each CPU "
			     "model, so counts from different models may not compare. " SHARED_COUNTERS },
	[EVENT_CACHE] = { "a cache event of the CPU",
			  "The CPU counts it in a register of its performance monitoring unit (PMU).",
			  "The name is a cache, an operation and a result. Each CPU model has only some "
			  "of the combinations, and its own idea of them. " SHARED_COUNTERS },
	[EVENT_RAW] = { "the CPU's event of this number",
			"The number goes to the CPU's performance monitoring unit (PMU) as it is.",
			"Its meaning is in the manual of this CPU model. A wrong number often counts "
			"something else rather than failing. " SHARED_COUNTERS },
	[EVENT_PMU] = { "an event of one performance monitoring unit (PMU)",
			"The unit's driver defines it, in `/sys/bus/event_source/devices`.",
			"There, `events` holds the unit's named events and `format` the terms that they "
			"are made of. A unit with a `cpumask` counts for a CPU or a socket, never for "
			"a task, and needs `-a` or `-C`." },
	[EVENT_BREAKPOINT] = { "accesses to one address",
			       "A debug register of the CPU watches the address, and traps into the "
			       "kernel at each access.",
			       "The count is exact, but every hit costs a trap. There are few such "
			       "registers: x86 has four, and cannot watch for reads alone." },
	[EVENT_TOOL] = { "a time",
			 "evtop measures it itself: the kernel has no counter of this name.",
			 "Wall time comes from the monotonic clock. User and system time are the "
			 "kernel's ordinary accounts of a process, as `time` shows them." },
};

static const char *const mechanisms[] = {
	[BY_HOOK] = "hook",
	[BY_CLOCK] = "clock",
	[BY_NOTHING] = "records",
};

static const char *const architectures[] = {
	[ARCH_OTHER] = "",
	[ARCH_X86] = " on x86",
	[ARCH_ARM64] = " on arm64",
};

static const struct origin_location *location_here(const struct origin *origin)
{
	return origin_location(origin, origin_architecture());
}

static const struct origin *related_origin(const struct event_info *info)
{
	const char *related =
		info->kind == EVENT_TRACEPOINT ? explain_related(info->canonical) : NULL;

	return related ? origin_find(related) : NULL;
}

static void write_paragraph(struct page *page, const char *text)
{
	if (!text)
		return;
	compose_line(page);
	compose_prose(page, PAGE_TEXT, INDENT, text);
}

static void write_summary(struct page *page, const struct event_info *info, size_t indent)
{
	char name[EVENT_NAME_SIZE], text[TEXT_SIZE];
	const struct origin *origin = origin_find(info->canonical);
	struct builtin builtin;

	TEXT_COPY(name, info->canonical);
	if (info->kind == EVENT_TRACEPOINT && !*meaning_of(name).text)
		return;
	if (origin)
		TEXT_COPY(text, origin->summary);
	else if (info->kind == EVENT_TRACEPOINT)
		TEXT_FORMAT(text, "%s.", meaning_of(name).text);
	else
		TEXT_FORMAT(text, "%s.",
			    builtin_find(name, &builtin) ? builtin.meaning
							 : kinds[info->kind].summary);
	text[0] = (char)toupper((unsigned char)text[0]);
	compose_prose(page, PAGE_TEXT, indent, text);
}

static void write_path(struct page *page, const struct origin *origin)
{
	if (location_here(origin)->path)
		compose_path(page, location_here(origin)->path);
	else
		compose_prose(page, PAGE_WARNING, INDENT,
			      "It never fires on x86: no code there counts it.");
}

/* A recording does not name its architecture, so a path that depends on it says whose it is. */
static void write_caveat(struct page *page, const struct explain_subject *subject,
			 const struct origin *origin, size_t indent)
{
	char text[TEXT_SIZE];

	if (!subject->recorded || origin->locations[0].architecture == ARCH_OTHER)
		return;
	TEXT_FORMAT(text, "As it is here%s; the recording may be from another architecture.",
		    architectures[origin_architecture()]);
	compose_prose(page, PAGE_DIM, indent, text);
}

static void write_pair(struct page *page, const struct tracepoint_format *format, size_t indent)
{
	char text[TEXT_SIZE];

	if (!format || !format->pair[0])
		return;
	TEXT_FORMAT(text, "It pairs with `%s`.", format->pair);
	compose_prose(page, PAGE_TEXT, indent, text);
}

/* For a tracepoint, the drawing only stands in where the kernel cannot be asked. */
static const struct origin *drawn_origin(const struct explain_subject *subject)
{
	const bool unasked = subject->recorded || (subject->hooks && subject->hooks->why.cause[0]);

	return origin_find(subject->info->canonical)
		       ?: unasked ? related_origin(subject->info)
				  : NULL;
}

bool explain_origin_is_drawn(const struct explain_subject *subject)
{
	return drawn_origin(subject) && location_here(drawn_origin(subject))->path;
}

bool explain_may_be_vendor(const struct event_info *info)
{
	return info->kind == EVENT_PMU || info->kind == EVENT_RAW;
}

void explain_origin(struct page *page, const struct explain_subject *subject)
{
	const struct event_info *info = subject->info;
	const struct origin *origin = drawn_origin(subject);

	if (subject->vendor) {
		vendor_page_write_meaning(page, subject->vendor, 0);
		return;
	}
	write_summary(page, info, 0);
	if (origin) {
		write_caveat(page, subject, origin, 0);
		write_path(page, origin);
	} else if (info->kind != EVENT_TRACEPOINT) {
		compose_prose(page, PAGE_TEXT, 0, kinds[info->kind].source);
	} else {
		hooks_write_tracepoint(page, subject, 0, true);
		write_pair(page, subject->format, 0);
		if (subject->format)
			fields_write_names(page, subject->format);
	}
}

/* The drawing, labelled as written, and where the kernel contradicts it. */
static void write_drawing(struct page *page, const struct explain_subject *subject,
			  const struct origin *origin)
{
	const struct origin_location *location = location_here(origin);
	char text[TEXT_SIZE];

	TEXT_FORMAT(text, "Its call path%s, as written for Linux 6.1 to 6.12",
		    architectures[origin_architecture()]);
	compose_heading(page, text);
	write_caveat(page, subject, origin, INDENT);
	if (location->function && subject->info->kind == EVENT_SOFTWARE) {
		TEXT_FORMAT(text, "`%s`, in `%s`", location->function, location->file);
		compose_prose(page, PAGE_TEXT, INDENT, text);
		compose_line(page);
	}
	write_path(page, origin);
	hooks_write_disagreement(page, subject->hooks, origin->event, origin->event);
	for (size_t i = 0; i < ORIGIN_TRACEPOINTS && location->tracepoints[i]; i++)
		hooks_write_disagreement(page, subject->hooks, location->tracepoints[i],
					 origin->event);
}

static void write_callers(struct page *page, const struct explain_subject *subject)
{
	const struct hooked_event *event =
		hook_index_find(subject->hooks, subject->info->canonical);

	if (event && !event->disturbed &&
	    (!event->hooks.len || event->hooks.at->role == HOOK_AT_BOOT))
		return;
	if (subject->callers && text_equal(subject->callers->event, subject->info->canonical))
		callers_write(page, subject->callers);
}

static void write_relation(struct page *page, const struct origin *origin, const char *heading)
{
	compose_heading(page, heading);
	compose_prose(page, PAGE_TEXT, INDENT, origin->relation);
	if (location_here(origin)->tracepoints[0])
		write_paragraph(page,
				"They are neighbours: neither is built on the other, and each "
				"counts with the other switched off.");
	if (origin->differences[0])
		compose_heading(page, location_here(origin)->tracepoints[0] ? "When they differ"
									    : "Worth knowing");
	for (size_t i = 0; i < ORIGIN_REMARKS && origin->differences[i]; i++) {
		compose_line(page);
		compose_span(page, PAGE_DIM, "%*s- ", INDENT, "");
		compose_flow(page, PAGE_TEXT, origin->differences[i]);
	}
}

static void write_comparisons(struct page *page, const struct explain_subject *subject)
{
	for (size_t i = 0; i < subject->comparison_count; i++) {
		if (i)
			compose_line(page);
		else
			compose_heading(page, "In this run");
		relation_write(page, &subject->comparisons[i]);
	}
}

static void write_stack(struct page *page, const struct explain_subject *subject,
			const char *tracepoint)
{
	if (subject->findings && tracepoint)
		evidence_write_stack(page, subject->findings, tracepoint);
}

static void write_software(struct page *page, const struct explain_subject *subject,
			   const struct origin *origin)
{
	const struct origin_location *location = location_here(origin);

	write_paragraph(page, origin->detail);
	write_comparisons(page, subject);
	hooks_write_software(page, subject);
	write_drawing(page, subject, origin);
	write_callers(page, subject);
	for (size_t i = 0; i < ORIGIN_TRACEPOINTS; i++)
		write_stack(page, subject, location->tracepoints[i]);
	write_relation(page, origin, "Its nearest tracepoint");
	if (origin->unprivileged && location->path) {
		compose_heading(page, "Without privilege (perf_event_paranoid 2)");
		compose_prose(page, PAGE_TEXT, INDENT, origin->unprivileged);
	}
}

static void write_notes(struct page *page, const struct explain_subject *subject)
{
	const char *note;

	for (size_t i = 0; (note = meaning_note(subject->info->canonical, subject->format, i)); i++)
		write_paragraph(page, note);
}

static void write_tracepoint(struct page *page, const struct explain_subject *subject)
{
	const char *name = subject->info->canonical;
	const struct origin *origin = related_origin(subject->info);
	char heading[TEXT_SIZE];

	hooks_write_tracepoint(page, subject, INDENT, false);
	write_pair(page, subject->format, INDENT);
	write_notes(page, subject);
	if (builtin_tracepoint_counts_time(name))
		write_paragraph(
			page, "Unlike most, this one adds a time to its count at each hit, not 1.");
	write_comparisons(page, subject);
	write_callers(page, subject);
	compose_heading(page, subject->recorded ? "Its fields" : "Its fields on this kernel");
	if (subject->format)
		fields_write(page, name, subject->format);
	else
		compose_prose(page, PAGE_TEXT, INDENT,
			      subject->recorded
				      ? "Unknown: a recording does not hold its kernel's formats."
				      : "Unknown: its format could not be read from tracefs.");
	if (!origin)
		return;
	write_drawing(page, subject, origin);
	write_stack(page, subject, name);
	TEXT_FORMAT(heading, "Its related software event: %s", origin->event);
	write_relation(page, origin, heading);
}

static void write_title(struct page *page, const struct event_info *info, bool is_vendor)
{
	struct builtin builtin;

	compose_heading(page, info->canonical);
	compose_span(page, PAGE_DIM, "  %s",
		     is_vendor ? "vendor event" : event_kind_name(info->kind));
	if (builtin_find(info->canonical, &builtin) && builtin.alias)
		compose_span(page, PAGE_DIM, ", also called %s", builtin.alias);
	if (info->unit[0])
		compose_span(page, PAGE_DIM, ", in %s", info->unit);
}

void explain_event(struct page *page, const struct explain_subject *subject)
{
	const struct event_info *info = subject->info;
	const struct origin *origin = origin_find(info->canonical);
	char text[TEXT_SIZE];

	write_title(page, info, subject->vendor);
	if (!subject->vendor)
		write_summary(page, info, INDENT);
	if (subject->vendor) {
		vendor_page_write(page, subject->vendor, INDENT);
		write_paragraph(page, subject->vendor->is_uncore
					      ? "It counts for a socket, never for a task."
					      : SHARED_COUNTERS);
	} else if (origin) {
		write_software(page, subject, origin);
	} else if (info->kind == EVENT_TRACEPOINT) {
		write_tracepoint(page, subject);
	} else {
		write_notes(page, subject);
		write_paragraph(page, kinds[info->kind].source);
		write_paragraph(page, kinds[info->kind].detail);
	}
	if (info->note[0]) {
		compose_heading(page, subject->recorded ? "On the machine that recorded it"
							: "On this machine");
		TEXT_FORMAT(text, "%s: %s", status_name(info->status), info->note);
		compose_prose(page, PAGE_WARNING, INDENT, text);
	}
}

static void write_overview_row(struct page *page, const struct origin *origin)
{
	const struct origin_location *location = location_here(origin);

	compose_line(page);
	compose_span(page, PAGE_HOOK, "%*s%-17s", INDENT, "", origin->event);
	compose_span(page, PAGE_TEXT, "%-8s", mechanisms[origin->mechanism]);
	if (location->function)
		compose_span(page, PAGE_CODE, "%-26s", location->function);
	else
		compose_span(page, PAGE_DIM, "%-26s",
			     !location->path                ? "never on x86"
			     : origin->mechanism == BY_HOOK ? "the architecture's code"
							    : "nowhere");
	if (!location->tracepoints[0])
		compose_span(page, PAGE_DIM, "none");
	/* Without their systems, so that the table fits. */
	for (size_t i = 0; i < ORIGIN_TRACEPOINTS && location->tracepoints[i]; i++) {
		if (i) {
			compose_line(page);
			compose_tab(page, INDENT + 17 + 8 + 26);
		}
		compose_span(page, PAGE_TRACEPOINT, "%s",
			     strchr(location->tracepoints[i], ':') + 1);
	}
}

void explain_overview(struct page *page)
{
	const struct origin *origin;

	compose_heading(page, "Software events are not tracepoints");
	compose_prose(
		page, PAGE_TEXT, INDENT,
		"Both are counted by kernel code, with no help from the CPU, and they often agree. "
		"But neither is built on the other. They are separate hooks, which in several "
		"places are neighbours:");
	compose_line(page);
	write_path(page, origin_find("context-switches"));
	write_paragraph(
		page,
		"A software event is one of twelve fixed counters. It has no fields and takes no "
		"filter. Eight are hooks, two read a clock, and two only carry records.");
	write_paragraph(
		page,
		"A tracepoint is one of thousands of named places, which vary from kernel to kernel. "
		"It does nothing until a tool attaches. Each hit has fields, which a filter can test, and is charged to the task on the CPU, which need not be the task that the fields describe. Only after they fire do hooks and "
		"tracepoints share code: `perf_swevent_event` adds to the count for both.");
	compose_heading(page, "The twelve software events");
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s%-17s%-8s%-26s%s", INDENT, "", "EVENT", "KIND",
		     "COUNTED IN", "NEAREST TRACEPOINT");
	for (size_t i = 0; (origin = origin_at(i)); i++)
		write_overview_row(page, origin);
}
