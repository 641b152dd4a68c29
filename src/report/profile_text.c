#include "report/profile_text.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "function/function_text.h"
#include "model/losses.h"
#include "report/function_choice.h"

enum {
	WIDEST_OBJECT = 32, /* a longer name pushes its own row to the right */
	SHARE_WIDTH = 10,
	TREES_ON_SCREEN = 5,
	FEW_EVENTS = 8, /* of more, as from a glob, those with no samples share one line */
	PARTS_OF_LEAST_BRANCH = 200, /* a branch of a tree has at least 0.5% */
};

/* One event's part of the report. */
struct part {
	struct report *report;
	const struct profile_style *style;
	const struct text_table *table;
	const struct model *model;
	bool is_first; /* it has the notes that are about all events */
	struct profile_query query;
	struct ranking ranking;
	enum rank_key columns[SORT_KEYS_MAX];
	size_t widths[SORT_KEYS_MAX], column_count;
};

static const char *title_of(enum rank_key key)
{
	return key == RANK_COMMAND ? "Command" : key == RANK_OBJECT ? "Shared Object" : "Symbol";
}

static const char *cell_of(const struct hot_function *row, enum rank_key key)
{
	if (key == RANK_COMMAND)
		return *row->comm ? row->comm : "-";
	return key == RANK_OBJECT ? row->frame.object : row->frame.function;
}

static void choose_columns(struct part *part)
{
	static const enum rank_key all[SORT_KEYS_MAX] = { RANK_COMMAND, RANK_OBJECT,
							  RANK_FUNCTION };
	const enum rank_key *keys = part->style->sort[0] ? part->style->sort : all;

	for (size_t i = 0; i < SORT_KEYS_MAX && keys[i]; i++) {
		part->columns[part->column_count++] = keys[i];
		part->query.keys |= keys[i];
	}
}

/* On a terminal, the last column gets what the others leave. */
static size_t widest_cell(const struct part *part, enum rank_key key)
{
	const size_t width = part->style->width;

	return width && key == RANK_OBJECT
		       ? MIN(MAX(width / 5, strlen(title_of(key))), WIDEST_OBJECT)
		       : WIDEST_OBJECT;
}

/* What is left of the line that starts at that place in the buffer, less `reserved` columns. */
static size_t room_left(const struct part *part, size_t line, size_t reserved)
{
	const size_t width = part->style->width, used = part->report->buffer.len - line + reserved;

	return width ? width - MIN(width, used) : SIZE_MAX;
}

static void measure_columns(struct part *part, size_t rows)
{
	for (size_t i = 0; i < part->column_count; i++) {
		const enum rank_key key = part->columns[i];
		const size_t mark = key == RANK_FUNCTION ? strlen("[.] ") : 0;

		part->widths[i] = strlen(title_of(key));
		for (size_t row = 0; row < rows; row++)
			part->widths[i] =
				MAX(part->widths[i],
				    mark + strnlen(cell_of(&part->ranking.rows.at[row], key),
						   widest_cell(part, key)));
	}
}

static void put_cell(const struct part *part, const char *text, size_t column, size_t line)
{
	const enum rank_key key = part->columns[column];
	const bool is_last = column + 1 == part->column_count;
	buffer *to = &part->report->buffer;

	if (part->style->width && key == RANK_FUNCTION)
		buffer_put_safe(to,
				function_text_shorten(text, is_last ? room_left(part, line, 0)
								    : widest_cell(part, key))
					.text,
				"");
	else if (part->style->width && !is_last)
		text_table_put_within(to, text, widest_cell(part, key));
	else
		buffer_put_safe(to, text, "");
}

/* The titles, if `row` is NULL. `line` is where the line starts in the buffer. */
static void put_columns(const struct part *part, const struct hot_function *row, size_t line)
{
	buffer *to = &part->report->buffer;

	for (size_t i = 0; i < part->column_count; i++) {
		const enum rank_key key = part->columns[i];

		buffer_put(to, "  ");
		const size_t start = to->len;

		if (row && key == RANK_FUNCTION)
			buffer_put(to, row->frame.kernel ? "[k] " : "[.] ");
		if (row)
			put_cell(part, cell_of(row, key), i, line);
		else
			buffer_put(to, title_of(key));
		if (i + 1 < part->column_count)
			buffer_pad_to(to, start + part->widths[i]);
	}
	buffer_put(to, "\n");
	report_spill(part->report);
}

static void put_share(const struct part *part, struct sample_weight weight)
{
	buffer_right(&part->report->buffer,
		     number_fine_share(weight.period, part->ranking.total.period).text,
		     SHARE_WIDTH);
}

static void put_own_figures(const struct part *part, struct sample_weight weight)
{
	put_share(part, weight);
	if (part->style->counts)
		buffer_right(&part->report->buffer, number_plain(weight.samples).text,
			     SHARE_WIDTH + 3);
}

static bool reaches_limit(const struct part *part, const struct hot_function *row)
{
	return 100 * (double)row->with_callees.period >=
	       part->style->least_percent * (double)part->ranking.total.period;
}

/* Shares that include callees overlap, so the rest has no such share. */
static void write_rest(const struct part *part, size_t shown)
{
	const struct ranking *ranking = &part->ranking;
	const size_t left = ranking->rows.len - shown;
	buffer *to = &part->report->buffer;
	struct sample_weight rest = { 0 };

	if (!left)
		return;
	for (size_t row = shown; row < ranking->rows.len; row++)
		sample_weight_add(&rest, ranking->rows.at[row].weight);
	if (part->query.with_callees)
		buffer_right(to, "-", SHARE_WIDTH);
	put_own_figures(part, rest);
	buffer_printf(to, "  (%s more row%s%s)\n", text_table_count(part->table, left).text,
		      left == 1 ? "" : "s",
		      reaches_limit(part, &ranking->rows.at[shown]) ? "; --full shows all"
								    : " below --percent-limit");
}

static void write_table(struct part *part)
{
	const struct profile_style *style = part->style;
	const struct ranking *ranking = &part->ranking;
	/* A line for one further row might as well be that row. */
	const size_t most = style->most_rows && ranking->rows.len > style->most_rows + 1
				    ? style->most_rows
				    : ranking->rows.len;
	buffer *to = &part->report->buffer;
	size_t shown = 0;

	while (shown < most && reaches_limit(part, &ranking->rows.at[shown]))
		shown++;
	measure_columns(part, shown);
	if (!style->quiet) {
		buffer_put(to,
			   part->query.with_callees ? "#\n# Children      Self" : "#\n# Overhead");
		buffer_put(to, style->counts ? "      Samples" : "");
		put_columns(part, NULL, 0);
	}
	for (const struct hot_function *row = ranking->rows.at; row < ranking->rows.at + shown;
	     row++) {
		const size_t line = to->len;

		if (part->query.with_callees)
			put_share(part, row->with_callees);
		put_own_figures(part, row->weight);
		put_columns(part, row, line);
	}
	write_rest(part, shown);
}

static void put_guide(buffer *to, const char *guide)
{
	for (; *guide; guide++)
		buffer_put(to, *guide == 'T'   ? "|- "
			       : *guide == 'L' ? "`- "
			       : *guide == '|' ? "|  "
					       : "   ");
}

static void write_tree(const struct part *part, const struct hot_function *row,
		       uint64_t whole_period)
{
	const uint64_t least =
		part->report->selection->full ? 0 : whole_period / PARTS_OF_LEAST_BRANCH;
	caller_list lines = profile_callers(part->model, part->query, row, least);
	buffer *to = &part->report->buffer;

	buffer_put(to, "\n");
	VEC_EACH(line, lines) {
		const char *mode = line->frame.kernel ? " [k]" : "";
		const size_t start = to->len;

		put_own_figures(part, line->weight);
		buffer_put(to, "  ");
		put_guide(to, line->guide);
		buffer_put_safe(to, caller_label(line, room_left(part, start, strlen(mode))).text,
				"");
		buffer_printf(to, "%s\n", mode);
		report_spill(part->report);
	}
	VEC_FREE(lines);
}

static void write_hot_trees(struct part *part)
{
	const size_t most = part->style->most_rows ? TREES_ON_SCREEN : SIZE_MAX;
	struct ranking *ranking = &part->ranking;
	buffer *to = &part->report->buffer;
	struct sample_weight rest;
	size_t shown = 0;

	VEC_FREE(ranking->rows);
	part->query = (struct profile_query){ part->query.event, NULL, RANK_OBJECT | RANK_FUNCTION,
					      false };
	*ranking = profile_rank(part->model, part->query);
	rest = ranking->total;
	if (!part->style->quiet)
		buffer_put(
			to,
			"#\n# Callers of the hottest functions. Each line is called by those below it.\n");
	VEC_EACH(row, ranking->rows) {
		if (shown == most || !reaches_limit(part, row) ||
		    row->weight.period <= ranking->total.period / PARTS_OF_LEAST_BRANCH)
			break;
		write_tree(part, row, ranking->total.period);
		rest.samples -= row->weight.samples;
		rest.period -= row->weight.period;
		shown++;
	}
	if (shown == ranking->rows.len)
		return;
	buffer_put(to, "\n");
	put_own_figures(part, rest);
	buffer_printf(to, "  (%s more; --callers-of NAME shows any)\n",
		      text_table_count(part->table, ranking->rows.len - shown).text);
}

static void write_named_trees(const struct part *part)
{
	const char *name = part->style->callers_of;
	const struct function_choice choice = function_choice_make(part->model, name);
	bool found = false;

	VEC_EACH(row, part->ranking.rows) {
		if (!function_choice_has(choice, row->frame.function))
			continue;
		if (!part->style->quiet)
			buffer_printf(
				&part->report->buffer,
				"#\n# Callers of %s in %s, which has %s itself and %s with what it calls\n",
				TEXT_SAFE(part->style->width
						  ? function_text_shorten(row->frame.function,
									  part->style->width / 2)
							    .text
						  : row->frame.function),
				TEXT_SAFE(row->frame.object),
				number_fine_share(row->weight.period, part->ranking.total.period)
					.text,
				number_fine_share(row->with_callees.period,
						  part->ranking.total.period)
					.text);
		write_tree(part, row, row->with_callees.period);
		found = true;
	}
	if (!found && !part->style->quiet)
		buffer_printf(&part->report->buffer, "# None of them is in %s\n", TEXT_SAFE(name));
}

static void write_doubts(const struct text_table *table)
{
	loss_list losses = losses_of_samples(table->model);

	VEC_EACH(loss, losses) {
		char text[sizeof(struct loss_text) + 32];

		TEXT_FORMAT(text, "Shares may be off: %s.", loss_describe(loss, LOSS_CLAUSE).text);
		text_table_prose(table, text);
	}
	VEC_FREE(losses);
}

static void write_hook_share(const struct part *part)
{
	struct ranking objects =
		profile_rank(part->model, (struct profile_query){ .event = part->query.event,
								  .keys = RANK_OBJECT });

	VEC_EACH(row, objects.rows)
		if (text_equal(row->frame.path, FRAME_OF_HOOKS_PATH))
			buffer_printf(
				part->table->to,
				INDENT
				"%s of them fell in evtop's own hooks, and are no work of the target's.\n",
				number_fine_share(row->weight.period, objects.total.period).text);
	VEC_FREE(objects.rows);
}

static void write_heading(const struct part *part)
{
	const struct sampled_event *event = &part->model->profile.events.at[part->query.event];
	const struct ranking *ranking = &part->ranking;

	buffer_printf(part->table->to, "# Samples: %s of %s, %s\n",
		      text_table_count(part->table, ranking->total.samples).text,
		      TEXT_SAFE(event->name), sampled_event_rate(event, number_plain).text);
	if (part->is_first) {
		text_table_prose(part->table, part->model->profile.note);
		write_doubts(part->table);
	}
	write_hook_share(part);
	text_table_prose(part->table, ranking_describe_chains(ranking).text);
	text_table_prose(part->table, ranking_describe_generated(ranking).text);
}

static void write_event(struct part part)
{
	const struct profile_style *style = part.style;

	if (style->callers_of)
		part.query.keys = RANK_OBJECT | RANK_FUNCTION;
	else
		choose_columns(&part);
	part.query.with_callees = (style->with_callees || style->callers_of) &&
				  part.model->profile.events.at[part.query.event].chains;
	part.ranking = profile_rank(part.model, part.query);
	if (!style->quiet)
		write_heading(&part);
	if (part.ranking.without_callers)
		report_warn(
			part.report,
			"callers leave out %s of the samples, whose chains found no room; --time or --pid makes some",
			number_share(part.ranking.without_callers, part.ranking.total.samples)
				.text);
	if (style->callers_of) {
		write_named_trees(&part);
	} else if (part.ranking.rows.len) {
		write_table(&part);
		if (style->callers)
			write_hot_trees(&part);
	}
	VEC_FREE(part.ranking.rows);
}

void profile_text_write(struct report *report, const struct text_table *table,
			const struct model *model)
{
	const struct profile_style *style = &report->request->style;
	const struct profile *profile = &model->profile;
	size_t picked = 0, written = 0;

	if (!profile->events.len && *profile->note) {
		buffer_put(&report->buffer, "# Nothing could be sampled\n");
		text_table_prose(table, profile->note);
	}
	VEC_EACH(is_picked, report->picked)
		picked += *is_picked;
	for (size_t event = 0; event < profile->events.len; event++) {
		if (!report->picked.at[event] || (picked > FEW_EVENTS && !report->selection->full &&
						  !profile->events.at[event].total.samples))
			continue;
		buffer_put(&report->buffer, written ? "\n" : "");
		write_event((struct part){ report, style, table, model, !written++,
					   .query.event = event });
	}
	if (written < picked && !style->quiet)
		buffer_printf(&report->buffer,
			      "\n# Events with no samples: %zu; --full names them\n",
			      picked - written);
}

static int check_function(const struct report *report, const struct model *model,
			  struct error *error)
{
	struct nearest nearest = { .word = report->request->style.callers_of };

	if (function_choice_make(model, nearest.word).fit)
		return 0;
	function_choice_suggest(model, &nearest);
	error_describe(error, "no sample%s of '%s' is in a function named '%s'",
		       selection_is_narrow(report->selection) ? " in that part" : "", report->name,
		       nearest.word);
	nearest_advise(&nearest, error, "--children lists the functions of every chain.");
	return -ENOENT;
}

int profile_text_check(const struct report *report, const struct model *model, struct error *error)
{
	const struct profile_style *style = &report->request->style;
	bool chains = false;

	if (!style->callers && !style->callers_of)
		return style->quiet ? report_need_samples(report, "list", error) : 0;
	VEC_EACH(event, model->profile.events)
		chains |= event->chains;
	if (chains)
		return style->callers_of ? check_function(report, model, error) : 0;
	error_describe(error, "'%s' has no call chains to find callers in", report->name);
	error_advise(error, "Record with evtop record -g.");
	return -ENODATA;
}
