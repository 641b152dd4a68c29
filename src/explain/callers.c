#include "explain/callers.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "explain/origin.h"

enum {
	INDENT = 2,
	CHAIN_COLUMN = 10,
};

bool callers_apply_to(const struct event_info *info)
{
	const struct origin *origin = origin_find(info->canonical);

	/* A system call's own events have only the registers of user mode. */
	if (!origin)
		return info->kind == EVENT_TRACEPOINT &&
		       !hook_index_shared_tracepoint(info->canonical);
	return origin->mechanism == BY_HOOK && origin_location(origin, origin_architecture())->path;
}

static void write_share(struct page *page, uint64_t part, uint64_t whole)
{
	compose_line(page);
	compose_span(page, PAGE_TEXT, "%*s  ", CHAIN_COLUMN - 2, number_share(part, whole).text);
}

static void write_row(struct page *page, const struct caller_row *row, uint64_t whole)
{
	write_share(page, row->hits, whole);
	if (!row->depth)
		compose_span(page, PAGE_DIM, "(in user mode)");
	for (size_t i = 0; i < row->depth; i++) {
		if (i && compose_columns(&page->lines.at[page->lines.len - 1]) + 3 +
					 strlen(row->frames[i]) >
				 page->width) {
			compose_line(page);
			compose_tab(page, CHAIN_COLUMN + 1);
		}
		if (i)
			compose_span(page, PAGE_DIM, page->ascii ? " < " : " ← ");
		compose_span(page, i ? PAGE_CODE : PAGE_TRACEPOINT, "%s", row->frames[i]);
	}
}

void callers_write(struct page *page, const struct callers *callers)
{
	const struct number time = number_rounded_duration(
		callers->watched_ns, callers->watched_ns < 1000000 ? 1 : 1000000);
	uint64_t rest = callers->hits;
	char text[512];

	compose_heading(page, "Its callers just now");
	if (callers->reason[0])
		TEXT_FORMAT(text, "Unknown: %s.", callers->reason);
	else if (!callers->watched_ns)
		TEXT_COPY(text, "evtop is watching for them.");
	else if (!callers->hits)
		TEXT_FORMAT(text, "It did not fire in the %s that evtop watched.", time.text);
	else
		TEXT_FORMAT(text,
			    "Of %s hit%s sampled on the whole machine in %s, without evtop's own. "
			    "Each function was called by the next.",
			    number_grouped(callers->hits).text, callers->hits == 1 ? "" : "s",
			    time.text);
	if (callers->hits && origin_find(callers->event))
		TEXT_APPEND(
			text,
			" For a software event, a chain starts in the code that led to the hook.");
	compose_prose(page, PAGE_DIM, INDENT, text);
	for (size_t i = 0; i < callers->row_count; i++) {
		write_row(page, &callers->rows[i], callers->hits);
		rest -= callers->rows[i].hits;
	}
	if (!rest)
		return;
	write_share(page, rest, callers->hits);
	compose_span(page, PAGE_DIM, "(other callers)");
}
