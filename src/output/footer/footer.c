#include "output/footer/footer.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/overhead.h"
#include "output/footer/cause_text.h"
#include "output/footer/process_text.h"
#include "output/footer/time_text.h"
#include "output/footer/window_text.h"
#include "output/split/split_tables.h"

enum {
	NAMES_PER_NOTE = 6
};

struct reason {
	char text[sizeof(struct note) + 64];
};

/* Empty for an exact count from perf with nothing to remark. */
static struct reason reason_for(const struct model *model, const struct model_event *event)
{
	const enum status status = model_value(event, SPAN_RUN).status;
	const struct note note = model_note(model, event);
	const enum event_source source = event->info.source;
	struct reason reason = { 0 };

	if (status != STATUS_COUNTED)
		TEXT_COPY(reason.text, status_name(status));
	/* A note names the source itself. */
	if (!note.text[0] && status_has_value(status) && source != SOURCE_PERF &&
	    source != SOURCE_TOOL && source != SOURCE_BPF)
		TEXT_APPEND(reason.text, "%sfrom %s", reason.text[0] ? ", " : "",
			    event_source_name(source));
	if (note.text[0])
		TEXT_APPEND(reason.text, "%s%s", reason.text[0] ? ": " : "", note.text);
	return reason;
}

/* Names the events from `first` on that share its reason, and clears theirs. */
static void write_reason(const struct text_table *table, struct reason *reasons, size_t first)
{
	const struct model *model = table->model;
	buffer *to = table->to;
	const struct reason reason = reasons[first];
	size_t named = 0;

	for (size_t id = first; id < model->events.len; id++) {
		if (!text_equal(reasons[id].text, reason.text))
			continue;
		reasons[id].text[0] = '\0';
		if (named++ < NAMES_PER_NOTE) {
			buffer_put(to, id == first ? "# " : ", ");
			buffer_put_safe(
				to, text_table_label(table, &model->events.at[id].info).text, "");
		}
	}
	if (named > NAMES_PER_NOTE)
		buffer_printf(to, " and %zu more", named - NAMES_PER_NOTE);
	buffer_put(to, "\n");
	text_table_prose(table, reason.text);
}

static void write_reasons(const struct text_table *table)
{
	const struct model *model = table->model;
	struct reason *reasons = alloc_array(model->events.len, sizeof(*reasons));

	for (size_t id = 0; id < model->events.len; id++)
		if (model_is_listed(&model->events.at[id]))
			reasons[id] = reason_for(model, &model->events.at[id]);
	for (size_t id = 0; id < model->events.len; id++)
		if (reasons[id].text[0])
			write_reason(table, reasons, id);
	free(reasons);
}

/* The rows keep perf's words for the sake of scripts, so a person is told what they mean. */
static void write_idle(buffer *to, const struct stat_layout *layout, const struct model *model)
{
	bool any = false;

	VEC_EACH(event, model->events)
		any |= model_is_listed(event) && model_includes_idle(model, event) &&
		       status_has_value(model_value(event, SPAN_RUN).status);
	if (any && layout->on_terminal && layout->rows != ROWS_PER_THREAD &&
	    layout->rows != ROWS_PER_PROCESS)
		buffer_put(
			to,
			"# A clock on whole CPUs includes their idle time, so it does not show use.\n");
}

static void write_folded(buffer *to, const struct model *model, enum stat_rows rows)
{
	const bool by_process = rows == ROWS_PER_PROCESS;
	const uint64_t folded = by_process ? model->task_counts.processes.folded
					   : model->task_counts.threads.folded;

	if (folded && (by_process || rows == ROWS_PER_THREAD))
		buffer_printf(to,
			      "# The remainder holds %" PRIu64
			      " exited %s, since only %d are kept.\n",
			      folded, by_process ? "processes" : "threads", TASK_COUNT_ROWS_MAX);
}

static void add_share_line(struct text_table *table, const struct model_event *event)
{
	const struct value inside = model_value(event, SPAN_RUN);
	struct number share = { "-" };
	struct value whole;
	struct line *line;

	if (!model_is_listed(event) || event->info.kind == EVENT_TOOL ||
	    !status_has_value(inside.status) || !model_whole(event, &whole))
		return;
	if (whole.number)
		share = number_fine_share(inside.number, whole.number);
	line = text_table_add_line(table, text_table_label(table, &event->info).text);
	if (whole.status == STATUS_SCALED)
		TEXT_COPY(line->remark, " (scaled)");
	text_table_add_cell(table, text_table_figure(table, &event->info, inside.number));
	text_table_add_cell(table, text_table_figure(table, &event->info, whole.number));
	text_table_add_cell(table, share);
}

static void write_coverage(struct text_table *table)
{
	buffer_printf(table->to, "# The %s above are what fell inside the windows of --in.\n",
		      table->model->runs ? "means" : "counts");
	if (!table->folding->side_tables) {
		table->folded = true;
		return;
	}
	VEC_EACH(event, table->model->events)
		add_share_line(table, event);
	if (!table->lines.len)
		return;
	text_table_add_heading(table, "inside");
	text_table_add_heading(table, "whole run");
	text_table_add_heading(table, "share");
	text_table_write(table, false);
}

static void write_findings(struct text_table *table, size_t start)
{
	const struct model *model = table->model;

	if (model->runs > 1 &&
	    (model->run.narrowed || model->windows.rows.len || model->splits.splits.len ||
	     model->why.asked || model->time.asked)) {
		text_table_separate(table, start);
		buffer_printf(table->to,
			      "# The rows above are means. What follows covers all %" PRIu32
			      " runs together.\n",
			      model->runs);
	}
	if (model->run.narrowed) {
		text_table_separate(table, start);
		write_coverage(table);
	}
	window_text_write(table, start);
	split_tables_write(table, start);
	time_text_by_name(table, start);
	cause_text_write(table, start);
}

void footer_write(buffer *to, const struct stat_layout *layout, const struct model *model,
		  const struct model *all_runs)
{
	struct text_table table = { .to = to, .layout = layout, .model = model };
	struct text_table findings = { .to = to, .layout = layout, .model = all_runs };
	const struct note death = model_death(model);
	const struct note overhead = overhead_describe(all_runs);
	const size_t start = to->len;

	if (death.text[0])
		buffer_printf(to, "# The command %s.\n", death.text);
	write_reasons(&table);
	write_idle(to, layout, model);
	text_table_losses(&findings, all_runs->runs > 1 ? "Lost, over all runs" : "Lost");
	if (overhead.text[0])
		buffer_printf(to, "# %s\n", overhead.text);
	write_folded(to, model, layout->rows);
	process_text_write(&table, start);
	time_text_by_task(&table, start);
	folding_write(&findings, start, write_findings);
	if (to->len > start)
		buffer_put(to, "\n");
}
