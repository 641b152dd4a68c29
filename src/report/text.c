/* --format text: what the run printed, and then the table of hot functions. */
#include "report/excerpt.h"
#include "report/profile_text.h"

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

static bool only_samples(const struct report *report)
{
	return report->request->style.quiet || report->request->style.callers_of;
}

static void take(struct report *report, const struct record *record)
{
	struct text *text = report->state;

	if (selection_is_narrow(report->selection))
		excerpt_take(&text->excerpt, report, record);
	else if (!only_samples(report) && record->type == RECORD_READING &&
		 record->flags & READING_INTERVAL && report->model->layout.flags & LAYOUT_INTERVALS)
		stat_print_interval(printer_of(report), report->model);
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
	const struct model *sampled = narrow ? &text->excerpt.part : report->model;
	const int code = profile_text_check(report, sampled, error);

	if (code)
		return code;
	if (report->flaw && !report->request->style.quiet)
		write_flaw(report, &table);
	if (narrow && !only_samples(report)) {
		excerpt_write(&text->excerpt, report, &table);
	} else if (!only_samples(report)) {
		buffer_write(&report->buffer, report->out);
		stat_print_totals(printer_of(report), report->model);
	}
	profile_text_write(report, &table, sampled);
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
