/* Where events come from, as pages of styled text that the live view and `evtop explain` share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/alloc.h"
#include "event/catalog.h"
#include "event/hook_index.h"
#include "model/model.h"

enum page_style {
	PAGE_TEXT,
	PAGE_HEADING,
	PAGE_DIM,
	PAGE_CODE,       /* a kernel function, file or field */
	PAGE_HOOK,       /* where the software event is counted */
	PAGE_TRACEPOINT, /* where a tracepoint fires */
	PAGE_WARNING,
};

struct page_span {
	enum page_style style;
	char *text; /* safe for a terminal */
};

struct page_line {
	VEC(struct page_span) spans;
};

/* Set `width` and `ascii` on a zeroed page, fill it, and free it with page_free(). */
struct page {
	size_t width; /* prose is wrapped to this; a drawing may be wider */
	bool ascii;
	VEC(struct page_line) lines;
};

void page_free(struct page *page);

struct callers;
struct comparison;
struct findings;

struct explain_subject {
	const struct event_info *info;
	const struct tracepoint_format *format;  /* of a tracepoint, or NULL if it is unknown */
	const struct vendor_description *vendor; /* of a vendor event, or NULL */
	const struct hook_index *hooks;          /* NULL until the kernel has been asked */
	const struct callers *callers;           /* or NULL */
	const struct findings *findings;         /* or NULL */
	const struct comparison *comparisons;    /* live figures */
	size_t comparison_count;
	bool recorded; /* the event was counted on another machine, for all that is known */
};

/* Whether it is worth asking libpfm about it. */
bool explain_may_be_vendor(const struct event_info *info);

/* The whole explanation. */
void explain_event(struct page *page, const struct explain_subject *subject);

/* What it counts and its call path, in about six lines, without a heading. */
void explain_origin(struct page *page, const struct explain_subject *subject);
/* Whether that has a drawing, which is written knowledge. */
bool explain_origin_is_drawn(const struct explain_subject *subject);

/* How software events and tracepoints relate, with a table of all twelve. */
void explain_overview(struct page *page);

/* "in interrupts" or the like, if the task that runs when it fires may be a bystander; or NULL. */
const char *explain_context(const char *canonical);

/* Whether the tracepoint fires beside the software event on this architecture. */
bool explain_is_beside(const char *canonical, const char *tracepoint);

/* The index-th tracepoint that fires beside a software event; NULL past the last. */
const char *explain_sibling(const char *canonical, size_t index);

/* The software event that a tracepoint fires beside, or NULL. */
const char *explain_related(const char *tracepoint);
