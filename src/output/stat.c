#include "output/stat.h"

#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/sum/run_sum.h"
#include "output/footer/footer.h"
#include "output/interval_windows.h"
#include "output/repeats.h"
#include "output/row.h"
#include "output/split/split_lines.h"
#include "output/split/split_tables.h"

enum {
	INTERVALS_PER_HEADING = 25,
	LEAST_UNIT_WIDTH = 4,
};

static const struct format {
	bool opening;       /* a file starts with its date */
	bool prose;         /* headings, a title, times and the footer surround the rows */
	bool marks_summary; /* totals have a word where intervals have the time */
} formats[] = {
	[STAT_TEXT] = { .opening = true, .prose = true },
	[STAT_CSV] = { .opening = true, .marks_summary = true },
	[STAT_JSON] = { 0 },
};

static const struct title {
	const char *lead;
	bool names_target;
} titles[] = {
	[TARGET_COMMAND] = { "'", true },
	[TARGET_PROCESSES] = { "process id '", true },
	[TARGET_THREADS] = { "thread id '", true },
	[TARGET_CPUS] = { "'CPU(s) ", true },
	[TARGET_SYSTEM] = { "'system wide", false },
	[TARGET_OWN] = { "'own processes", false },
};

struct stat_printer {
	struct stat_layout layout;
	const struct format *format;
	FILE *out;
	buffer buffer;
	struct aggregate aggregate;
	struct repeats repeats;
	struct run_sum sum;
	struct interval_windows windows;
	uint64_t intervals;
	char separator[sizeof(((struct layout_info *)NULL)->separator)];
};

static const struct {
	enum layout_flag flag;
	size_t offset;
} stored_flags[] = {
	{ LAYOUT_INTERVALS, offsetof(struct stat_layout, intervals) },
	{ LAYOUT_SUMMARY, offsetof(struct stat_layout, summary) },
	{ LAYOUT_NO_CSV_SUMMARY, offsetof(struct stat_layout, no_csv_summary) },
	{ LAYOUT_NO_MERGE, offsetof(struct stat_layout, no_merge) },
	{ LAYOUT_PLAIN_NUMBERS, offsetof(struct stat_layout, plain_numbers) },
	{ LAYOUT_ON_TERMINAL, offsetof(struct stat_layout, on_terminal) },
	{ LAYOUT_INTERVAL_WINDOWS, offsetof(struct stat_layout, interval_windows) },
};

/* One interval's rows, or the totals'. */
struct block {
	const struct model *model;
	uint64_t wall_ns;
	bool totals;
	struct row row; /* holds what its rows have in common */
};

struct ranked {
	uint64_t number;
	size_t place;
};

/* perf groups digits only where the user's locale does, so scripts that set LANG=C expect none. */
static bool locale_groups_digits(void)
{
	const locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
	bool groups;

	if (!locale)
		return false;
	groups = *nl_langinfo_l(THOUSEP, locale) != '\0';
	freelocale(locale);
	return groups;
}

struct stat_printer *stat_printer_new(const struct stat_layout *layout, FILE *out)
{
	struct stat_printer *printer = alloc_array(1, sizeof(*printer));

	printer->layout = *layout;
	printer->format = &formats[layout->format];
	printer->out = out;
	printer->layout.on_terminal = isatty(fileno(out));
	printer->aggregate.grouping = grouping_of(layout->rows);
	if (!printer->format->prose || !locale_groups_digits())
		printer->layout.plain_numbers = true;
	return printer;
}

_Static_assert(STAT_CSV == 1 && STAT_JSON == 2 && ROWS_PER_CPU == 1 && ROWS_PER_THREAD == 2 &&
		       ROWS_PER_CORE == 3 && ROWS_PER_DIE == 4 && ROWS_PER_SOCKET == 5 &&
		       ROWS_PER_NODE == 6 && ROWS_PER_PROCESS == 7,
	       "recordings of format 1 store these values");

struct stat_printer *stat_printer_like(const struct layout_info *info, bool full, FILE *out)
{
	const struct stat_layout layout = {
		.format = info->format < ARRAY_LEN(formats) ? info->format : STAT_TEXT,
		.rows = info->rows <= ROWS_PER_PROCESS ? info->rows : ROWS_TOTAL,
		.full = full,
	};
	struct stat_printer *printer = stat_printer_new(&layout, out);

	text_safe(printer->separator, sizeof(printer->separator), info->separator, false);
	printer->layout.separator = text_equal(info->separator, "\t") ? "\t" : printer->separator;
	for (size_t i = 0; i < ARRAY_LEN(stored_flags); i++)
		*((bool *)&printer->layout + stored_flags[i].offset) =
			info->flags & stored_flags[i].flag;
	return printer;
}

struct layout_info stat_describe(const struct stat_printer *printer)
{
	const struct stat_layout *layout = &printer->layout;
	struct layout_info info = { (uint16_t)layout->format, (uint16_t)layout->rows, 0, "" };

	TEXT_COPY(info.separator, layout->separator ? layout->separator : "");
	for (size_t i = 0; i < ARRAY_LEN(stored_flags); i++)
		if (*((const bool *)layout + stored_flags[i].offset))
			info.flags |= stored_flags[i].flag;
	return info;
}

const struct stat_layout *stat_layout_of(const struct stat_printer *printer)
{
	return &printer->layout;
}

void stat_printer_free(struct stat_printer *printer)
{
	if (!printer)
		return;
	VEC_FREE(printer->buffer);
	aggregate_free(&printer->aggregate);
	repeats_free(&printer->repeats);
	run_sum_free(&printer->sum);
	interval_windows_free(&printer->windows);
	free(printer);
}

void stat_print_opening(struct stat_printer *printer, int64_t started)
{
	const time_t time = (time_t)started;
	char date[32];

	if (printer->format->opening && ctime_r(&time, date))
		fprintf(printer->out, "# started on %s\n", date);
}

static bool has_rows(const struct stat_printer *printer, const struct model *model, size_t id)
{
	const struct model_event *event = &model->events.at[id];
	const bool merged = id + 1 < model->events.len && event[1].info.role == ROLE_PART &&
			    event[1].info.parent == id;

	if (printer->layout.no_merge && event->info.role == ROLE_PART)
		return model_is_listed(&model->events.at[event->info.parent]);
	return model_is_listed(event) && !(printer->layout.no_merge && merged);
}

static void print_row(struct stat_printer *printer, struct block *block, size_t place, size_t id)
{
	const struct aggregate *aggregate = &printer->aggregate;
	const struct metric_basis basis = {
		block->model, &aggregate->values.at[place * aggregate->events], block->wall_ns,
		printer->layout.rows == ROWS_PER_CPU || aggregate->grouping->named
	};
	struct row *row = &block->row;
	const struct repeated *repeated =
		row->has_spread ? repeats_find(&printer->repeats, place, id) : NULL;

	row->basis = aggregate->bases.at[place * aggregate->events + id];
	row->value = basis.values[id];
	if (!row->basis.cells)
		return;
	/* Most threads of a whole machine are asleep. */
	if (aggregate->grouping->named && block->model->run.kind == TARGET_SYSTEM &&
	    status_has_value(row->value.status) && !row->value.number)
		return;
	row->place = &aggregate->places.at[place];
	row->info = &block->model->events.at[id].info;
	row->amount = repeated ? repeated->numbers.mean : row->value.number;
	row->spread = repeated ? series_spread(&repeated->numbers) : 0;
	if (!metric_compute(&basis, id, &row->metric))
		row->metric = (struct metric){ 0 };
	row_write(&printer->buffer, &printer->layout, row);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->number != b->number)
		return a->number > b->number ? -1 : 1;
	return a->place < b->place ? -1 : a->place > b->place;
}

static void print_ranked(struct stat_printer *printer, struct block *block, size_t id)
{
	const struct aggregate *aggregate = &printer->aggregate;
	struct ranked *order = alloc_array(aggregate->places.len, sizeof(*order));

	for (size_t place = 0; place < aggregate->places.len; place++)
		order[place] = (struct ranked){
			aggregate->values.at[place * aggregate->events + id].number, place
		};
	qsort(order, aggregate->places.len, sizeof(*order), compare_ranked);
	for (size_t i = 0; i < aggregate->places.len; i++)
		print_row(printer, block, order[i].place, id);
	free(order);
}

/* The rows of the places from `first` up to `end`, event by event. */
static void print_places(struct stat_printer *printer, struct block *block, size_t first,
			 size_t end)
{
	for (size_t id = 0; id < printer->aggregate.events; id++) {
		if (!has_rows(printer, block->model, id))
			continue;
		if (block->totals && printer->aggregate.grouping->named)
			print_ranked(printer, block, id);
		else
			for (size_t place = first; place < end; place++)
				print_row(printer, block, place, id);
	}
}

static void print_block(struct stat_printer *printer, struct block *block)
{
	const struct aggregate *aggregate = &printer->aggregate;
	const size_t step = aggregate->grouping->pools_cpus ? 1 : aggregate->places.len;
	struct row *row = &block->row;

	row->grouping = aggregate->grouping;
	row->unit_width = LEAST_UNIT_WIDTH;
	VEC_EACH(event, block->model->events) {
		row->unit_width = MAX(row->unit_width, strlen(row_unit(&event->info)));
		row->has_cgroup |= event->info.cgroup[0] != '\0';
	}
	for (size_t place = 0; place < aggregate->places.len; place += step)
		print_places(printer, block, place, place + step);
}

/* As in perf, time starts when the delay of -D is over. */
static uint64_t since_delay(const struct model *model, enum span span)
{
	return model->spans[span].to_ns - model->delay_ns;
}

static void print_heading(struct stat_printer *printer)
{
	if (printer->layout.interval_clear)
		buffer_put(&printer->buffer, "\033[H\033[2J");
	else if (printer->intervals % INTERVALS_PER_HEADING)
		return;
	buffer_put(&printer->buffer, "#           time");
	buffer_put(&printer->buffer, printer->aggregate.grouping->heading);
	buffer_put(&printer->buffer, "             counts unit events\n");
}

void stat_print_interval(struct stat_printer *printer, const struct model *model)
{
	const struct number time = number_fixed(since_delay(model, SPAN_INTERVAL), 9);
	struct block block = { model, model_span_ns(model, SPAN_INTERVAL), .row.stamp = time.text };
	const struct text_table table = { .to = &printer->buffer,
					  .layout = &printer->layout,
					  .model = model };

	if (printer->format->prose)
		print_heading(printer);
	printer->intervals++;
	aggregate_fill(&printer->aggregate, model, SPAN_INTERVAL);
	print_block(printer, &block);
	if (printer->format->prose && printer->layout.interval_windows)
		interval_windows_write(&printer->windows, &table, time.text);
	if (printer->format->prose)
		split_tables_write_interval(&table, time.text);
	else
		split_lines_write(&printer->buffer, &printer->layout, model, SPAN_INTERVAL,
				  time.text);
	buffer_write(&printer->buffer, printer->out);
}

void stat_add_run(struct stat_printer *printer, const struct model *model)
{
	aggregate_fill(&printer->aggregate, model, SPAN_RUN);
	repeats_add(&printer->repeats, &printer->aggregate, since_delay(model, SPAN_RUN));
	aggregate_free(&printer->aggregate);
	interval_windows_free(&printer->windows);
	if (printer->layout.repeats || printer->layout.endless)
		run_sum_add(&printer->sum, model);
}

const struct model *stat_sum_of_runs(const struct stat_printer *printer)
{
	return printer->sum.model.runs ? &printer->sum.model : NULL;
}

/* What follows perf's rows covers the same runs as they do. */
static const struct model *findings_of(const struct stat_printer *printer, const struct model *last)
{
	return printer->layout.repeats && printer->sum.model.runs ? &printer->sum.model : last;
}

static void print_title(buffer *to, const struct run_info *run, uint64_t runs)
{
	buffer_printf(to, "\n Performance counter stats for %s", titles[run->kind].lead);
	if (titles[run->kind].names_target)
		buffer_put_safe(to, run->target, "");
	buffer_put(to, "'");
	if (runs)
		buffer_printf(to, " (%" PRIu64 " runs)", runs);
	buffer_put(to, ":\n\n");
}

static void print_times(buffer *to, const struct model *model)
{
	buffer_printf(to, "\n%18s seconds time elapsed",
		      number_fixed(since_delay(model, SPAN_RUN), 9).text);
	if (model->run.kind == TARGET_COMMAND && model->end.reaped)
		buffer_printf(to, "\n\n%18s seconds user\n%18s seconds sys\n",
			      number_fixed(model->end.user_ns, 9).text,
			      number_fixed(model->end.system_ns, 9).text);
	buffer_put(to, "\n\n");
}

/* With as many decimals as give the error three digits. */
static void print_mean_time(buffer *to, const struct series *elapsed_ns)
{
	const double error = series_error(elapsed_ns) / NS_PER_S;
	const int decimals = error > 1 ? 2 : error < 1e-7 ? 9 : 2 + (int)ceil(-log10(error));

	buffer_printf(to, "\n%18.*f +- %.*f seconds time elapsed", decimals,
		      (double)elapsed_ns->mean / NS_PER_S, decimals, error);
	row_write_spread(to, series_spread(elapsed_ns));
	buffer_put(to, "\n\n");
}

static void print_totals(struct stat_printer *printer, const struct model *model)
{
	const struct stat_layout *layout = &printer->layout;
	const struct series *elapsed_ns = &printer->repeats.elapsed_ns;
	const uint64_t runs = layout->repeats ? elapsed_ns->count : 0;
	struct block block = { model, since_delay(model, SPAN_RUN), .totals = true };

	aggregate_fill(&printer->aggregate, model, SPAN_RUN);
	if (runs) {
		repeats_average(&printer->repeats, &printer->aggregate);
		block.wall_ns = (uint64_t)elapsed_ns->mean;
		block.row.has_spread = true;
	}
	if (printer->format->marks_summary && layout->summary && !layout->no_csv_summary)
		block.row.stamp = "summary";
	if (printer->format->prose)
		print_title(&printer->buffer, &model->run, runs);
	print_block(printer, &block);
	if (!printer->format->prose)
		split_lines_write(&printer->buffer, layout, findings_of(printer, model), SPAN_RUN,
				  block.row.stamp);
	if (printer->format->prose && runs)
		print_mean_time(&printer->buffer, elapsed_ns);
	else if (printer->format->prose)
		print_times(&printer->buffer, model);
}

void stat_print_totals(struct stat_printer *printer, const struct model *model)
{
	if (!printer->layout.intervals || printer->layout.summary)
		print_totals(printer, model);
	if (printer->format->prose)
		footer_write(&printer->buffer, &printer->layout, model,
			     findings_of(printer, model));
	buffer_write(&printer->buffer, printer->out);
}
