#include "budget/blame.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "model/split/split_query.h"
#include "model/stack/breakdown.h"
#include "model/time/slowest.h"
#include "model/time/wait_text.h"

__attribute__((format(printf, 2, 3))) static void add_cause(struct judgement *judgement,
							    const char *format, ...)
{
	va_list args;

	if (judgement->cause_count == JUDGEMENT_CAUSES_MAX)
		return;
	va_start(args, format);
	vsnprintf(judgement->causes[judgement->cause_count++].text,
		  sizeof(judgement->causes[0].text), format, args);
	va_end(args);
}

/* The kernel keeps a row's largest value, but passes on only its latest and slowest instances. */
static void name_worst(struct judgement *judgement, const struct budget_subject *subject)
{
	const struct window_row *row = subject->row;
	const size_t id = subject->event ? budget_subject_id(subject) : 0;
	const struct histogram *finished =
		subject->event ? &row->columns.at[id].histogram : &row->wall_ns;
	const struct window_peak none = { 0 };
	const struct window_peak peak = !subject->event       ? row->longest
					: id < row->peaks.len ? row->peaks.at[id]
							      : none;
	struct judgement_sentence *words = &judgement->worst_text;

	if (subject->budget->statistic == BUDGET_MAX && judgement->value > finished->max)
		TEXT_COPY(words->text, "The worst instance is one that did not finish");
	if (*words->text || !finished->count)
		return;
	if (row->count == 1)
		TEXT_COPY(words->text, "The only finished instance");
	else
		TEXT_FORMAT(words->text, "The worst of %s instances",
			    number_grouped(row->count).text);
	TEXT_APPEND(words->text, " %s %s", subject->event ? "had" : "took",
		    budget_subject_figure(subject, finished->max).text);
	if (!peak.seen || peak.number != finished->max) {
		TEXT_APPEND(words->text,
			    ". It is not among those that were kept, so its start is not known");
		return;
	}
	judgement->worst = peak;
	TEXT_APPEND(words->text, ". It began %s into the run", number_duration(peak.start_ns).text);
	if (peak.tid > 0)
		TEXT_APPEND(words->text, ", in thread %" PRId32, peak.tid);
}

static void blame_wait(struct judgement *judgement, const struct model *model, const char *whose,
		       const struct slow_item *item)
{
	const struct wait *line = item->line;
	struct site_text what, waker = { "" };

	TEXT_COPY(what.text, time_part_name(item->part));
	if (line) {
		TEXT_FORMAT(what.text, "%s  %s", wait_text_cause(model, line),
			    wait_text_place(line).text);
		waker = wait_text_waker(line);
	}
	add_cause(judgement, "%s: %s, for %s%s%s", whose, what.text, number_duration(item->ns).text,
		  *waker.text ? ", " : "", waker.text);
}

/* Its largest wait, or a whole part that is larger. Frees the split. */
static void blame_split_time(struct judgement *judgement, const struct model *model,
			     const char *whose, struct time_split split)
{
	struct slow_item largest = { 0 };

	if (split.lines.len)
		largest = (struct slow_item){ split.lines.at->part, split.lines.at,
					      .ns = split.lines.at->ns };
	for (enum time_part part = 0; part < TIME_PARTS; part++) {
		const bool is_in_lines =
			split.lines.len && (part == PART_RUNNABLE || part == PART_BLOCKED);

		if (!is_in_lines && split.parts[part] > largest.ns)
			largest = (struct slow_item){ part, .ns = split.parts[part] };
	}
	if (largest.ns)
		blame_wait(judgement, model, whose, &largest);
	time_split_free(&split);
}

/* What set the slowest instance apart, or else what it spent most on. */
static void blame_slowest(struct judgement *judgement, const struct budget_subject *subject)
{
	const struct model *model = subject->model;
	const struct slow_instance *slow = subject->row->slowest.at;
	struct slow_comparison comparison = slowest_compare(model, subject->row, slow);

	if (comparison.extra.ns && !comparison.is_typical)
		blame_wait(judgement, model, "Most of its extra time", &comparison.extra);
	else
		blame_split_time(judgement, model, "The largest part of its time",
				 time_split_of_instance(model, slow));
	slowest_free(&comparison);
}

static void blame_time(struct judgement *judgement, const struct budget_subject *subject)
{
	const struct model *model = subject->model;
	const struct window_row *row = subject->row;
	const enum budget_statistic statistic = subject->budget->statistic;

	if (!time_table_is_on(&model->time))
		return;
	if (!row)
		blame_split_time(judgement, model,
				 model->run.narrowed ? "The largest part of the time inside --in"
						     : "The largest part of all threads' time",
				 time_split_of_run(model, NULL));
	else if ((statistic == BUDGET_MAX || statistic == BUDGET_P99) && judgement->worst.seen &&
		 row->slowest.len &&
		 row->slowest.at->instance.start_ns == judgement->worst.start_ns)
		blame_slowest(judgement, subject);
	else
		blame_split_time(judgement, model, "The largest part of the window's time",
				 time_split_of_row(model, row));
}

/* The cause of the largest place that reads like that; empty if there is none. */
static const char *cause_at(const struct breakdown *breakdown, const char *place)
{
	VEC_EACH(each, breakdown->places)
		if (each->site && text_equal(site_place(&each->site->info).text, place))
			return names_cause(breakdown->names, each->cause);
	return "";
}

/* A split's hits, or if it has the key `window`, those of the budget's window. */
struct split_share {
	const struct split *split;
	size_t window_key; /* SPLIT_KEYS_MAX if all its rows count */
	const struct split_line *largest;
	uint64_t total;
};

/* What a share is of. Unless it is kept by window, it may hold other windows' counts. */
static const char *describe_whole(const struct budget_subject *subject, uint64_t total,
				  bool by_window)
{
	if (!subject->row)
		return subject->model->run.narrowed ? "in all windows together" : "in the run";
	const struct window_column *column = &subject->row->columns.at[budget_subject_id(subject)];

	if (column->histogram.total + column->unfinished == total)
		return "in all its instances";
	return by_window ? "outside inner windows" : "in all windows together";
}

static void add_count(struct judgement *judgement, const struct budget_subject *subject,
		      uint64_t part, uint64_t total, bool by_window, const char *origin)
{
	add_cause(judgement, "Of the %s %s, %s came from: %s",
		  budget_subject_figure(subject, total).text,
		  describe_whole(subject, total, by_window),
		  budget_subject_figure(subject, part).text, origin);
}

static void add_share(struct judgement *judgement, const struct budget_subject *subject,
		      const struct split_share *share, const struct breakdown *breakdown)
{
	const struct split *split = share->split;
	struct judgement_sentence keys = { "" };

	for (size_t key = 0; key < split->info.key_count; key++) {
		const char *value = split_text(split, share->largest->row->key.values[key]);
		const bool is_site = split->info.keys[key].flags & SPLIT_KEY_SITE;
		const char *cause = is_site ? cause_at(breakdown, value) : "";

		if (key == share->window_key)
			continue;
		TEXT_APPEND(keys.text, "%s", *keys.text ? ", " : "");
		if (is_site)
			TEXT_APPEND(keys.text, "%s%s%s", cause, *cause ? "  " : "", value);
		else
			TEXT_APPEND(keys.text, "%s=%s", split->info.keys[key].name, value);
	}
	if (*keys.text)
		add_count(judgement, subject, share->largest->figures.count, share->total,
			  share->window_key < SPLIT_KEYS_MAX, keys.text);
}

/* `position` is as in struct split_request. Returns whether it named a line of the program. */
static bool blame_split(struct judgement *judgement, const struct budget_subject *subject,
			const struct split *split, size_t position,
			const struct breakdown *breakdown)
{
	struct split_query query = split_query_make(
		subject->model, split, (struct split_request){ SPAN_RUN, .subject = position });
	struct split_share share = { split, .window_key = subject->row
								  ? split_find_key(split, "window")
								  : SPLIT_KEYS_MAX };

	VEC_EACH(line, query.lines) {
		if (share.window_key < SPLIT_KEYS_MAX && subject->row &&
		    !text_equal(split_text(split, line->row->key.values[share.window_key]),
				subject->row->name))
			continue;
		share.total += line->figures.count;
		if (!share.largest || line->figures.count > share.largest->figures.count)
			share.largest = line;
	}
	if (share.window_key == SPLIT_KEYS_MAX)
		share.total = query.total.count;
	if (share.largest)
		add_share(judgement, subject, &share, breakdown);
	split_query_free(&query);
	return share.largest && split_find_key(split, "site") < SPLIT_KEYS_MAX;
}

static void blame_count(struct judgement *judgement, const struct budget_subject *subject)
{
	struct breakdown breakdown;
	bool has_line = false;

	breakdown_make(&breakdown, subject->model, NULL, subject->event);
	VEC_EACH(split, subject->model->splits.splits)
		for (size_t i = 0; i < split->subjects.len; i++)
			if (split->subjects.at[i].event == budget_subject_id(subject) + 1)
				has_line |=
					blame_split(judgement, subject, split, i + 1, &breakdown);
	if (!has_line && breakdown.places.len) {
		const struct portion *place = breakdown.places.at;
		struct judgement_sentence origin;

		TEXT_COPY(origin.text, names_cause(breakdown.names, place->cause));
		if (place->site)
			TEXT_APPEND(origin.text, "  %s", site_place(&place->site->info).text);
		add_count(judgement, subject, place->count, breakdown.total, false, origin.text);
	}
	breakdown_free(&breakdown);
}

/* The keys of the calls that took longest, if the window is a syscall that is split. */
static void blame_calls(struct judgement *judgement, const struct budget_subject *subject,
			const struct split *split)
{
	const struct split_row *longest = NULL;
	struct judgement_sentence keys = { "" };

	VEC_EACH(row, split->rows)
		if (!row->key.is_other &&
		    text_equal(split_text(split, split->subjects.at[row->key.subject].name),
			       subject->row->name) &&
		    (!longest || row->total.sum > longest->total.sum))
			longest = row;
	if (!longest)
		return;
	for (size_t key = 0; key < split->info.key_count; key++)
		TEXT_APPEND(keys.text, "%s%s=%s", key ? ", " : "", split->info.keys[key].name,
			    split_text(split, longest->key.values[key]));
	add_cause(judgement, "Of the %s in all its calls, %s went to: %s",
		  number_duration(subject->row->wall_ns.total).text,
		  number_duration(longest->total.sum).text, keys.text);
}

void blame_fill_in(struct judgement *judgement, const struct budget_subject *subject)
{
	if (subject->row)
		name_worst(judgement, subject);
	if (subject->event) {
		blame_count(judgement, subject);
		return;
	}
	blame_time(judgement, subject);
	VEC_EACH(split, subject->model->splits.splits)
		if (split->of_syscalls && subject->row && subject->row->kind == WINDOW_SYSCALL)
			blame_calls(judgement, subject, split);
}
