#include "output/footer/cause_text.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/stack/breakdown.h"

enum {
	CAUSES_ON_A_LINE = 2,
	LEAST_CAUSES_OF_ONE = 6,
	LEAST_SITES_OF_ONE = 2,
	CALLERS_FROM_PERCENT = 1, /* the callers of a smaller site are left to the export */
	SHARE_WIDTH = 8,
	SITE_INDENT = 2,
};

struct listing {
	struct text_table *table;
	struct breakdown breakdown;
	struct folding folding;
	size_t count_width;
};

/* Starts a line with a count. Returns the column at which its text begins. */
static size_t put_count(const struct listing *listing, uint64_t count, const char *share)
{
	buffer *to = listing->table->to;

	buffer_put(to, INDENT);
	buffer_right(to, text_table_count(listing->table, count).text, listing->count_width);
	buffer_right(to, share, SHARE_WIDTH);
	buffer_put(to, "  ");
	return strlen(INDENT) + listing->count_width + SHARE_WIDTH + 2;
}

static void write_site(const struct listing *listing, const struct portion *row)
{
	const struct site_text more = site_circumstances(&row->site->info);
	buffer *to = listing->table->to;
	const size_t column = put_count(listing, row->count, "") + SITE_INDENT;
	size_t used;

	buffer_left(to, "", SITE_INDENT);
	used = column +
	       text_table_put_within(to, site_place(&row->site->info).text, LINE_WIDTH - column);
	if (*more.text) {
		if (used + strlen(TEXT_SAFE(more.text)) + 4 > LINE_WIDTH) {
			buffer_put(to, "\n");
			buffer_left(to, INDENT, column);
		}
		buffer_put(to, "  (");
		text_table_put_within(to, more.text, LINE_WIDTH - column - 4);
		buffer_put(to, ")");
	}
	buffer_put(to, "\n");
}

/* Starts a line under a site, and returns how much room is left on it. */
static size_t begin_caller(const struct listing *listing, uint64_t count)
{
	const size_t column =
		put_count(listing, count, "") + 2 * (size_t)SITE_INDENT + strlen("from ");

	buffer_printf(listing->table->to, "%*sfrom ", 2 * SITE_INDENT, "");
	return LINE_WIDTH - column;
}

static void write_caller(const struct listing *listing, const struct caller_portion *caller,
			 struct frame_numbers through)
{
	const struct frame_table *frames = &listing->table->model->frames;
	struct site_text text = site_frame_place(frames_text(frames, caller->frame));

	for (size_t i = through.len; i-- > 0;) {
		const char *function = frames_text(frames, through.at[i]).function;

		TEXT_APPEND(text.text, ", %s%s", i + 1 == through.len ? "through " : "",
			    *function ? function : "(unknown)");
	}
	text_table_put_within(listing->table->to, text.text, begin_caller(listing, caller->count));
	buffer_put(listing->table->to, "\n");
}

static void write_callers(const struct listing *listing, const struct portion *place)
{
	const size_t limit = listing->folding.callers;

	if (!limit || (!listing->table->layout->full &&
		       place->count < listing->breakdown.total / 100 * CALLERS_FROM_PERCENT))
		return;
	struct caller_split split =
		breakdown_split(&listing->breakdown, listing->table->model, place);
	const size_t shown = folding_shown(listing->table, split.callers.len, limit - 1);
	uint64_t rest = place->count;

	for (size_t i = 0; i < shown; i++) {
		write_caller(listing, &split.callers.at[i], split.through);
		rest -= split.callers.at[i].count;
	}
	if (shown < split.callers.len) {
		begin_caller(listing, rest);
		buffer_printf(listing->table->to, "%zu more callers\n", split.callers.len - shown);
	}
	VEC_FREE(split.callers);
}

static void write_cause(const struct listing *listing, const struct portion *cause)
{
	const struct names *names = &listing->table->model->names;
	const char *name = names_cause(names, cause->cause);
	const char *meaning = names_cause_meaning(names, cause->cause);
	buffer *to = listing->table->to;
	const size_t limit = listing->folding.sites;
	size_t sites = 0, column;
	uint64_t rest = 0;
	const struct number share = breakdown_share(&listing->breakdown, cause->count);

	column = put_count(listing, cause->count, share.text) + strlen(name) + 2;
	buffer_printf(to, "%s: ", name);
	text_table_put_within(to, meaning, LINE_WIDTH - MIN(column, LINE_WIDTH - 4));
	buffer_put(to, "\n");
	VEC_EACH(row, listing->breakdown.places) {
		if (row->cause != cause->cause || !row->site)
			continue;
		if (sites++ < limit) {
			write_site(listing, row);
			write_callers(listing, row);
		} else {
			rest += row->count;
		}
	}
	listing->table->folded |= rest != 0;
	if (!rest || !limit)
		return;
	put_count(listing, rest, "");
	buffer_printf(to, "%*sat %zu more site%s\n", SITE_INDENT, "", sites - limit,
		      sites - limit > 1 ? "s" : "");
}

/* The largest causes, on the rest of the line. */
static void put_causes(const struct listing *listing)
{
	const struct breakdown *breakdown = &listing->breakdown;
	const size_t shown = MIN(breakdown->causes.len, CAUSES_ON_A_LINE);
	buffer *to = listing->table->to;
	uint64_t rest = breakdown->total;

	for (size_t i = 0; i < shown; i++) {
		const struct portion *cause = &breakdown->causes.at[i];

		buffer_printf(to, "%s%s %s", i ? ", " : " (",
			      breakdown_share(breakdown, cause->count).text,
			      names_cause(breakdown->names, cause->cause));
		rest -= cause->count;
	}
	if (rest)
		buffer_printf(to, ", %s the rest", breakdown_share(breakdown, rest).text);
	buffer_put(to, shown ? ")" : "");
	listing->table->folded |= shown != 0;
}

static void write_causes(const struct listing *listing)
{
	const struct breakdown *breakdown = &listing->breakdown;
	const size_t shown =
		folding_shown(listing->table, breakdown->causes.len, listing->folding.causes);
	uint64_t rest = breakdown->total;

	for (size_t i = 0; i < shown; i++) {
		write_cause(listing, &breakdown->causes.at[i]);
		rest -= breakdown->causes.at[i].count;
	}
	if (shown == breakdown->causes.len)
		return;
	put_count(listing, rest, breakdown_share(breakdown, rest).text);
	buffer_printf(listing->table->to, "(%zu more causes)\n", breakdown->causes.len - shown);
}

static void write_event(struct listing *listing, const struct event_info *info)
{
	const struct breakdown *breakdown = &listing->breakdown;
	const struct text_table *table = listing->table;
	const struct number total = text_table_count(table, breakdown->total);

	buffer_put(table->to, "# Why ");
	buffer_put_safe(table->to, text_table_label(table, info).text, "");
	buffer_printf(table->to, ": %s", total.text);
	if (!breakdown->aligned && !breakdown->since_ns)
		buffer_put(table->to, " seen so far");
	else if (!breakdown->aligned)
		buffer_printf(table->to, " seen since %s into the run",
			      number_duration(breakdown->since_ns).text);
	else if (breakdown->excess)
		buffer_printf(table->to, " seen, %s more than were counted",
			      text_table_count(table, breakdown->excess).text);
	buffer_put(table->to, text_table_runs(table).text);
	if (!listing->folding.causes)
		put_causes(listing);
	buffer_put(table->to, "\n");
	listing->count_width = strlen(total.text);
	if (listing->folding.causes)
		write_causes(listing);
}

/* Whoever picked one event, and no window, has come for that event's causes. */
static struct folding folding_for(const struct text_table *table)
{
	const struct model *model = table->model;
	struct folding folding = *table->folding;
	size_t events = 0;

	VEC_EACH(event, model->events)
		events += breakdown_is_reported(event) && !breakdown_obstacle(model, event);
	if (events == 1 && !model->windows.rows.len) {
		folding.causes = MAX(folding.causes, LEAST_CAUSES_OF_ONE);
		folding.sites = MAX(folding.sites, LEAST_SITES_OF_ONE);
	}
	return folding;
}

void cause_text_write(struct text_table *table, size_t start)
{
	const struct model *model = table->model;
	const struct folding folding = folding_for(table);
	bool any = false;

	if (!model->why.asked)
		return;
	VEC_EACH(event, model->events) {
		struct listing listing = { .table = table, .folding = folding };

		if (!breakdown_is_reported(event) ||
		    !breakdown_make(&listing.breakdown, model, NULL, event))
			continue;
		if (!any || folding.causes)
			text_table_separate(table, start);
		write_event(&listing, &event->info);
		breakdown_free(&listing.breakdown);
		any = true;
	}
	/* Whoever counts nothing that has causes has asked for the time. */
	if (any ? !*model->why.note : time_table_is_on(&model->time))
		return;
	text_table_separate(table, start);
	buffer_put(table->to, "# About causes\n");
	if (!any)
		text_table_prose(
			table,
			"None to show: they explain counts of switches, faults and migrations "
			"by software events that have no :u or :k.");
	text_table_prose(table, model->why.note);
}
