#include "compare/changes_page.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "explain/compose.h"

enum {
	INDENT = 2,
	LEAST_LABEL_WIDTH = 23,
	MOST_LABEL_WIDTH = 34,
	LEAST_FIGURE_WIDTH = 10,
	CHANGE_WIDTH = 9,
	VERDICT_WIDTH = 8,
	SHORT_TABLE = 12, /* rows, which are then all shown */
	/*
	 * In a longer one, how many of each verdict. Times never hold still and would bury the
	 * counts, as many gains would bury one loss.
	 */
	MOST_COUNTS = 10,
	MOST_TIMES = 4,
};

struct layout {
	struct page *page;
	const struct changes *changes;
	size_t label_width; /* a label may also take what the first figure leaves of its column */
	int figure_width;
	bool full;
};

struct shown_row {
	const struct change *change;
	const struct change *first; /* of its window, whose rows stay together; or itself */
};

struct cells {
	struct number change, low, high;
};

static bool is_time(const struct quantity_info *of)
{
	return text_equal(of->unit, "ns");
}

/* `plus` stands before an amount that is above 0. */
static struct number amount_text(const struct quantity_info *of, long double amount,
				 const char *plus)
{
	const long double size = fminl(fabsl(amount), UINT64_MAX);
	const char *sign = amount < 0 ? "-" : amount > 0 ? plus : "";
	struct number text;

	if (is_time(of) && size > 0)
		TEXT_FORMAT(text.text, "%s%s", sign, number_duration((uint64_t)size).text);
	else if (of->scale > 0 && !is_time(of))
		TEXT_FORMAT(text.text, "%s%.2Lf", sign, size * of->scale);
	else if (size == floorl(size) || size >= 1000)
		TEXT_FORMAT(text.text, "%s%s", sign, number_grouped((uint64_t)roundl(size)).text);
	else
		TEXT_FORMAT(text.text, "%s%.*Lf", sign, 2 * size == floorl(2 * size) ? 1 : 2, size);
	return text;
}

static struct number side_text(const struct change *change, enum run_side side)
{
	const struct change_side *of = &change->sides[side];
	struct number text = { "-" };

	if (of->known && of->slack >= 1 && of->median >= 1)
		return number_rounded_duration(
			(uint64_t)fminl(of->median, INT64_MAX),
			(uint64_t)pow(10, fmin(floor(log10(of->slack)), 18)));
	if (of->known)
		TEXT_FORMAT(text.text, "%s%s", of->estimate ? "~" : "",
			    amount_text(change->of, of->median, "").text);
	return text;
}

/* `round` goes outwards for the ends of an interval. */
static struct number percent_text(long double amount, long double of,
				  long double (*round)(long double))
{
	const long double percent = 100 * amount / of, steps = fabsl(percent) < 100 ? 10 : 1;
	struct number text = { "0" };

	if (amount != 0)
		TEXT_FORMAT(text.text, "%+.*Lf%%", steps > 1, round(percent * steps) / steps);
	return text;
}

/* A percentage would hide one more call in thousands, and says little about a handful. */
static struct cells change_cells(const struct change *change)
{
	const long double old = change->sides[SIDE_OLD].median;
	const long double difference = change->sides[SIDE_NEW].median - old;
	const struct rank_interval interval = change->interval;
	const bool small = !is_time(change->of) && (old < 100 || fabsl(difference) < old / 100);

	if (change->obstacle || (difference == 0 && interval.low == interval.high))
		return (struct cells){ 0 };
	if (old <= 0 || small || difference >= 100 * old || difference < -old)
		return (struct cells){ amount_text(change->of, difference, "+"),
				       amount_text(change->of, interval.low, "+"),
				       amount_text(change->of, interval.high, "+") };
	/* One wild run can put an end of the interval further down than anything can fall. */
	return (struct cells){ percent_text(difference, old, roundl),
			       percent_text(fmaxl(interval.low, -old), old, floorl),
			       percent_text(interval.high, old, ceill) };
}

static void put_window(struct page *page, const struct quantity_info *of)
{
	if (!text_equal(of->window_kind, "region") && !text_equal(of->window_kind, "control") &&
	    !text_equal(of->window_kind, "syscall"))
		compose_span(page, PAGE_DIM, "%s:", of->window_kind);
	compose_span(page, PAGE_CODE, "%s", of->window);
}

/* A syscall's name is short enough to stand on each of its rows. */
static bool is_under_window(const struct quantity_info *of)
{
	return of->instances && of->kind != QUANTITY_SYSCALL;
}

static size_t indent_of(const struct quantity_info *of)
{
	return is_under_window(of) ? 2 * INDENT : INDENT;
}

/* What follows starts in that column, on the next line if the label reaches it. */
static void put_label(struct page *page, const struct quantity_info *of, size_t column)
{
	compose_line(page);
	compose_tab(page, indent_of(of));
	if (of->kind == QUANTITY_SYSCALL)
		compose_span(page, PAGE_CODE, "%s ", of->window);
	compose_span(page, PAGE_TEXT, "%s", of->name);
	if (*of->unit && !is_time(of))
		compose_span(page, PAGE_DIM, " (%s)", of->unit);
	if (compose_columns(&page->lines.at[page->lines.len - 1]) + 2 > column)
		compose_line(page);
	compose_tab(page, column);
}

static void put_row(const struct layout *layout, const struct change *change)
{
	static const enum page_style styles[] = { [VERDICT_UP] = PAGE_WARNING,
						  [VERDICT_DOWN] = PAGE_HOOK,
						  [VERDICT_UNCLEAR] = PAGE_DIM,
						  [VERDICT_SAME] = PAGE_DIM };
	const struct cells cells = change_cells(change);
	const enum run_side only = changes_only_side(change);
	struct page *page = layout->page;
	const struct number old = side_text(change, SIDE_OLD), new = side_text(change, SIDE_NEW);

	put_label(page, change->of,
		  layout->label_width + (size_t)layout->figure_width - strlen(old.text));
	compose_span(page, PAGE_TEXT, "%s %*s", old.text, layout->figure_width, new.text);
	compose_span(page, changes_has_moved(change) ? styles[change->verdict] : PAGE_TEXT, " %*s",
		     CHANGE_WIDTH, cells.change.text);
	if (change->obstacle && only < RUN_SIDES)
		compose_span(page, PAGE_WARNING, "  %s only", layout->changes->labels[only]);
	else
		compose_span(page, styles[change->verdict], "  %s",
			     changes_verdict_name(change->verdict));
	if (change->interval.low != change->interval.high)
		compose_span(page, PAGE_DIM, "%*s%s..%s",
			     VERDICT_WIDTH - (int)strlen(changes_verdict_name(change->verdict)), "",
			     cells.low.text, cells.high.text);
	if (change->obstacle && only == RUN_SIDES)
		compose_prose(page, PAGE_DIM, indent_of(change->of) + INDENT, change->obstacle);
	if (!change->site)
		return;
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s%s in ", (int)indent_of(change->of) + INDENT, "",
		     amount_text(change->of, change->site_change, "+").text);
	compose_span(page, PAGE_CODE, "%s%s%s", change->site, *change->source ? "  " : "",
		     change->source);
}

static void put_heading(const struct layout *layout, const char *title)
{
	const struct changes *changes = layout->changes;

	compose_heading(layout->page, title);
	compose_tab(layout->page, layout->label_width);
	compose_span(layout->page, PAGE_DIM, "%*s %*s %*s", layout->figure_width,
		     changes->labels[SIDE_OLD], layout->figure_width, changes->labels[SIDE_NEW],
		     CHANGE_WIDTH, "change");
	if (changes->repeated)
		compose_span(layout->page, PAGE_DIM, "  %*s%s", VERDICT_WIDTH, "", "interval");
}

static bool has_no_number(const struct change *change)
{
	return !change->sides[SIDE_OLD].known && !change->sides[SIDE_NEW].known;
}

/* Events without a number are listed by reason, and other rows that are 0 tell nothing. */
static bool is_listed(const struct layout *layout, const struct change *change,
		      enum quantity_kind kind)
{
	if (change->of->kind != kind)
		return false;
	if (kind == QUANTITY_EVENT)
		return !has_no_number(change);
	return layout->full || changes_has_moved(change) || has_no_number(change) ||
	       change->sides[SIDE_OLD].median != 0 || change->sides[SIDE_NEW].median != 0;
}

/* The rows that a table shows, and a count of the others. */
struct selection {
	VEC(struct shown_row) rows;
	size_t counts[VERDICT_SAME], times[VERDICT_SAME]; /* that asked for a place */
	size_t folded[VERDICT_SAME + 1], folded_one_sided;
};

static void put_folded(struct page *page, const struct selection *selection)
{
	char text[160] = "";

	for (enum verdict verdict = 0; verdict <= VERDICT_SAME; verdict++)
		if (selection->folded[verdict])
			TEXT_APPEND(text, "%s%zu %s", *text ? ", " : "", selection->folded[verdict],
				    changes_verdict_name(verdict));
	if (selection->folded_one_sided)
		TEXT_APPEND(text, "%s%zu on one side only", *text ? ", " : "",
			    selection->folded_one_sided);
	if (!*text)
		return;
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s(%s%s; --full lists them)", INDENT, "",
		     selection->rows.len ? "also " : "", text);
}

/* A window that only one side has is always shown, by the rows that count its instances. */
static bool wins_place(struct selection *selection, const struct change *change)
{
	const bool one_sided = changes_only_side(change) < RUN_SIDES;

	if (change->window_one_sided)
		return text_equal(change->of->measure, "count");
	if (!changes_has_moved(change) && !(one_sided && change->obstacle))
		return false;
	return is_time(change->of) ? selection->times[change->verdict]++ < MOST_TIMES
				   : selection->counts[change->verdict]++ < MOST_COUNTS;
}

static int by_window(const void *left, const void *right)
{
	const struct shown_row *a = left, *b = right;

	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return a->change < b->change ? -1 : 1;
}

static struct selection select_rows(const struct layout *layout, enum quantity_kind kind)
{
	VEC(const struct change *) firsts = { 0 }; /* by the window's count */
	struct selection selection = { 0 };
	size_t listed = 0;

	VEC_EACH(change, layout->changes->rows)
		listed += is_listed(layout, change, kind);
	VEC_EACH(change, layout->changes->rows) {
		const size_t window = change->of->instances;

		if (!is_listed(layout, change, kind))
			continue;
		if (layout->full || listed <= SHORT_TABLE || kind == QUANTITY_EVENT ||
		    wins_place(&selection, change)) {
			VEC_RESIZE(firsts, MAX(firsts.len, window + 1));
			if (!firsts.at[window] || !window)
				firsts.at[window] = change;
			*VEC_PUSH(selection.rows) = (struct shown_row){ change, firsts.at[window] };
		} else if (change->obstacle && changes_only_side(change) < RUN_SIDES) {
			selection.folded_one_sided++;
		} else {
			selection.folded[change->verdict]++;
		}
	}
	VEC_SORT(selection.rows, by_window);
	VEC_FREE(firsts);
	return selection;
}

static void put_table(const struct layout *layout, enum quantity_kind kind, const char *title)
{
	struct selection selection = select_rows(layout, kind);
	size_t rows = selection.rows.len + selection.folded_one_sided;

	for (enum verdict verdict = 0; verdict <= VERDICT_SAME; verdict++)
		rows += selection.folded[verdict];
	if (rows)
		put_heading(layout, title);
	VEC_EACH(row, selection.rows) {
		if (row->change == row->first && is_under_window(row->change->of)) {
			compose_line(layout->page);
			compose_tab(layout->page, INDENT);
			put_window(layout->page, row->change->of);
		}
		put_row(layout, row->change);
	}
	put_folded(layout->page, &selection);
	VEC_FREE(selection.rows);
}

static bool lacks_number_for(const struct change *change, const char *reason)
{
	return change->of->kind == QUANTITY_EVENT && has_no_number(change) &&
	       (!reason || text_equal(change->obstacle, reason));
}

static void put_reasons(struct page *page, const struct changes *changes)
{
	name_list told = { 0 };

	VEC_EACH(first, changes->rows) {
		name_list names = { 0 };
		char text[1024];

		if (!lacks_number_for(first, NULL) || name_list_has(&told, first->obstacle))
			continue;
		*VEC_PUSH(told) = alloc_string(first->obstacle);
		VEC_EACH(change, changes->rows)
			if (lacks_number_for(change, first->obstacle))
				*VEC_PUSH(names) = alloc_string(change->of->name);
		name_list_quote(&names, text, sizeof(text) / 4);
		TEXT_APPEND(text, ": %s", first->obstacle);
		compose_prose(page, PAGE_DIM, INDENT, text);
		name_list_free(&names);
	}
	name_list_free(&told);
}

static void put_opening(struct page *page, const struct changes *changes)
{
	char method[256] = "One run of each, so up and down say only which way a number moved. "
			   "`evtop compare` tells a change from noise.";

	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		compose_line(page);
		compose_span(page, PAGE_HEADING, "%s: ", changes->labels[side]);
		compose_span(page, PAGE_TEXT, "%s", changes->titles[side]);
	}
	if (changes->repeated)
		TEXT_FORMAT(method,
			    "Medians of %" PRIu32
			    " run%s of each, made in turn. The chance that noise "
			    "alone makes any row up or down is at most %.0f%%.",
			    changes->runs, changes->runs == 1 ? "" : "s", 100 * CHANGES_RISK);
	compose_prose(page, PAGE_TEXT, 0, method);
	if (changes->warnings.len)
		compose_line(page);
	VEC_EACH(warning, changes->warnings)
		compose_prose(page, PAGE_WARNING, 0, *warning);
}

void changes_page(struct page *page, const struct changes *changes, bool full)
{
	struct layout layout = { page, changes, LEAST_LABEL_WIDTH, LEAST_FIGURE_WIDTH, full };

	VEC_EACH(change, changes->rows)
		for (enum run_side side = 0; side < RUN_SIDES; side++)
			layout.figure_width =
				MAX(layout.figure_width, (int)strlen(side_text(change, side).text));
	VEC_EACH(change, changes->rows) {
		const size_t width = indent_of(change->of) + strlen(change->of->name) + 2 +
				     strlen(side_text(change, SIDE_OLD).text);

		if (width > layout.label_width + (size_t)layout.figure_width)
			layout.label_width =
				MIN(width - (size_t)layout.figure_width, MOST_LABEL_WIDTH);
	}
	put_opening(page, changes);
	put_table(&layout, QUANTITY_EVENT, "Events");
	if (changes->narrowed)
		compose_prose(page, PAGE_DIM, INDENT,
			      "Under --in, these events count only what fell inside the windows.");
	put_reasons(page, changes);
	put_table(&layout, QUANTITY_WINDOW, "Windows");
	put_table(&layout, QUANTITY_SYSCALL, "Syscalls");
	put_table(&layout, QUANTITY_CAUSE, "Causes");
	put_table(&layout, QUANTITY_TIME, "Time");
	put_table(&layout, QUANTITY_SPLIT, "Splits");
}
