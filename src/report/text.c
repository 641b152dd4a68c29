/* --format text: what the run printed, and then the table of hot functions. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/losses.h"
#include "report/excerpt.h"

enum {
	WIDEST_OBJECT = 32 /* a longer name pushes its own row to the right */
};

struct text {
	struct stat_printer *printer;
	struct excerpt excerpt;
};

static struct stat_printer *printer_of(const struct report *report)
{
	struct text *text = report->state;

	if (!text->printer)
		text->printer = stat_printer_like(&report->model->layout, report->selection->full,
						  report->out);
	return text->printer;
}

static void take(struct report *report, const struct record *record)
{
	struct text *text = report->state;

	if (selection_is_narrow(report->selection))
		excerpt_take(&text->excerpt, report, record);
	else if (record->type == RECORD_READING && record->flags & READING_INTERVAL &&
		 report->model->layout.flags & LAYOUT_INTERVALS)
		stat_print_interval(printer_of(report), report->model);
}

static void put_column(buffer *to, const char *text, size_t width)
{
	const size_t start = to->len;

	buffer_put_safe(to, text, "");
	buffer_pad_to(to, start + width);
	buffer_put(to, "  ");
}

static void write_table(struct report *report, const struct ranking *ranking)
{
	size_t commands = strlen("Command"), objects = strlen("Shared Object");
	buffer *to = &report->buffer;

	VEC_EACH(row, ranking->rows) {
		commands = MAX(commands, strlen(row->comm));
		objects = MAX(objects, strnlen(row->frame.object, WIDEST_OBJECT));
	}
	buffer_put(to, "#\n# Overhead  ");
	put_column(to, "Command", commands);
	put_column(to, "Shared Object", objects);
	buffer_put(to, "Symbol\n");
	VEC_EACH(row, ranking->rows) {
		buffer_right(to, number_fine_share(row->weight.period, ranking->total.period).text,
			     strlen("# Overhead"));
		buffer_put(to, "  ");
		put_column(to, *row->comm ? row->comm : "-", commands);
		put_column(to, row->frame.object, objects);
		buffer_put(to, row->frame.kernel ? "[k] " : "[.] ");
		buffer_put_safe(to, row->frame.function, "");
		buffer_put(to, "\n");
		report_spill(report);
	}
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

static void write_hook_share(const struct text_table *table, const struct ranking *ranking)
{
	uint64_t period = 0;

	VEC_EACH(row, ranking->rows)
		if (row->frame.kernel && text_equal(row->frame.path, FRAME_OF_HOOKS_PATH))
			period += row->weight.period;
	if (period)
		buffer_printf(
			table->to,
			INDENT
			"%s of them fell in evtop's own hooks, and are no work of the target's.\n",
			number_fine_share(period, ranking->total.period).text);
}

static void write_samples(struct report *report, const struct text_table *table,
			  const struct model *model)
{
	const struct profile *profile = &model->profile;
	struct ranking ranking = profile_rank(model, NULL, true);
	buffer *to = &report->buffer;

	if (!profile->sampled)
		buffer_put(to, "# Nothing could be sampled\n");
	else
		buffer_printf(to, "# Samples: %s of %s, %s %s%s\n",
			      text_table_count(table, ranking.total.samples).text,
			      TEXT_SAFE(profile->event), profile->frequency ? "at" : "one in",
			      number_plain(profile->frequency | profile->period).text,
			      profile->frequency ? " Hz" : "");
	text_table_prose(table, profile->note);
	write_doubts(table);
	write_hook_share(table, &ranking);
	if (ranking.rows.len)
		write_table(report, &ranking);
	VEC_FREE(ranking.rows);
}

static void write_flaw(struct report *report, const struct text_table *table)
{
	buffer_printf(&report->buffer, "# INCOMPLETE: the counts end %s into the run\n",
		      number_duration(model_span_ns(report->model, SPAN_RUN)).text);
	text_table_prose(table, report->flaw);
}

static int finish(struct report *report, struct error *error)
{
	const struct text *text = report->state;
	const bool narrow = selection_is_narrow(report->selection);
	struct text_table table = { .to = &report->buffer,
				    .layout = stat_layout_of(printer_of(report)),
				    .model = report->model };

	(void)error;
	if (report->flaw)
		write_flaw(report, &table);
	if (narrow) {
		excerpt_write(&text->excerpt, report, &table);
	} else {
		buffer_write(&report->buffer, report->out);
		stat_print_totals(printer_of(report), report->model);
	}
	if (report->model->profile.sampled || *report->model->profile.note)
		write_samples(report, &table, narrow ? &text->excerpt.part : report->model);
	return 0;
}

static void forget(void *state)
{
	struct text *text = state;

	stat_printer_free(text->printer);
	excerpt_free(&text->excerpt);
}

const struct report_format report_text = {
	.name = "text",
	.help = "counts, windows and causes, then the hottest functions",
	.state_size = sizeof(struct text),
	.take = take,
	.finish = finish,
	.free = forget,
};
