/* evtop report: its command line. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report_command.h"
#include "output/page.h"

#define FIELD(name) offsetof(struct request, name)
#define SELECTION(name) FIELD(command.report.selection.name)
#define STYLE(name) FIELD(command.report.style.name)

enum {
	ROWS_ON_TERMINAL = 20
};

struct request {
	struct report_command command;
	size_t format; /* for report_format_at() */
	size_t weight; /* enum report_weight */
};

static struct choice format_at(size_t index)
{
	const struct report_format *format = report_format_at(index);

	return format ? (struct choice){ format->name, format->help } : (struct choice){ 0 };
}

static struct choice weight_at(size_t index)
{
	static const struct choice weights[WEIGHTS + 1] = {
		[WEIGHT_SAMPLES] = { "samples", "the sampled event" },
		[WEIGHT_WALL] = { "wall", "nanoseconds of running and of waiting" },
		[WEIGHT_OFF_CPU] = { "off-cpu", "nanoseconds of waiting alone" },
	};

	return weights[index];
}

static OPTION_HANDLER(set_time)
{
	struct selection *selection = parser_field(request, row);

	if (report_command_read_range(text, &selection->from_ns, &selection->to_ns))
		return 0;
	error_describe(error, "--time cannot be '%s'", text);
	error_advise(
		error,
		"Give seconds into the run as FROM,TO, such as 1.5,3. Either may be left out.");
	return -EINVAL;
}

/* `key` is 0 for what the rows are ordered by in any case. */
static int find_sort_key(const char *name, enum rank_key *key, struct error *error)
{
	static const struct {
		const char *name;
		enum rank_key key;
	} keys[] = {
		{ "comm", RANK_COMMAND },    { "dso", RANK_OBJECT }, { "sym", RANK_FUNCTION },
		{ "symbol", RANK_FUNCTION }, { "overhead", 0 },
	};

	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		*key = keys[i].key;
		if (text_equal(name, keys[i].name))
			return 0;
	}
	error_describe(error, "--sort has no key '%s'", name);
	error_advise(
		error,
		"The keys are comm, dso and symbol. evtop script -F +pid,+cpu has more of each sample.");
	return -EINVAL;
}

static OPTION_HANDLER(set_sort)
{
	struct profile_style *style = parser_field(request, row);
	char *copy = alloc_string(text), *rest = copy;
	enum rank_key key;
	unsigned taken = 0;
	size_t count = 0;
	int code = 0;

	memset(style->sort, 0, sizeof(style->sort));
	for (char *word; (word = strsep(&rest, ",")) &&
			 !(code = find_sort_key(text_trim(word), &key, error));) {
		if (key & ~taken)
			style->sort[count++] = key;
		taken |= key;
	}
	free(copy);
	return code;
}

static OPTION_HANDLER(set_percent)
{
	double *percent = parser_field(request, row);
	char *end;

	*percent = strtod(text, &end);
	if (end != text && !*end && *percent >= 0 && *percent <= 100)
		return 0;
	error_describe(error, "--%s cannot be '%s'", row->name, text);
	error_advise(error, "Give a number from 0 to 100, such as 0.5.");
	return -EINVAL;
}

static OPTION_HANDLER(add_budget)
{
	return budget_parse(parser_field(request, row), text, error);
}

/* clang-format off */
static const struct option_row options[] = {
	{ .modes = ALL_MODES, .help = "What to report" },
	{ "input", 'i', ARG_FILE, ALL_MODES, parser_set_once, FIELD(command.path), "read this, not evtop.data; - is standard input" },
	{ "event", 'e', ARG("NAME"), ALL_MODES, parser_set_once, SELECTION(event), "only the samples of this event, or glob" },
	{ "window", 'w', ARG("NAME"), ALL_MODES, parser_set_once, SELECTION(window), "only inside windows of that name" },
	{ "pid", 'p', ARG_OF(PIDS, "PID"), ALL_MODES, report_command_set_pid, SELECTION(pid), "only that process" },
	{ "time", 0, ARG("FROM,TO"), ALL_MODES, set_time, FIELD(command.report.selection), "only between these seconds of the run" },

	{ .modes = ALL_MODES, .help = "Hot functions" },
	{ "callers", 0, NO_ARG, ALL_MODES, parser_set_flag, STYLE(callers), "add a tree of the callers of each" },
	{ "callers-of", 0, ARG("NAME"), ALL_MODES, parser_set_once, STYLE(callers_of), "print only the callers of this function" },
	{ "children", 0, NO_ARG, ALL_MODES, parser_set_flag, STYLE(with_callees), "count in each function those that it calls" },
	{ "no-children", 0, NO_ARG, ALL_MODES, parser_clear_flag, STYLE(with_callees), "do not, which is the default" },
	{ "sort", 's', ARG("KEYS"), ALL_MODES, set_sort, FIELD(command.report.style), "a row for each of comm, dso and symbol, or of some" },
	{ "show-nr-samples", 'n', NO_ARG, ALL_MODES, parser_set_flag, STYLE(counts), "add the number of samples" },
	{ "percent-limit", 0, ARG("N"), ALL_MODES, set_percent, STYLE(least_percent), "sum up the rows below this share" },
	{ "quiet", 'q', NO_ARG, ALL_MODES, parser_set_flag, STYLE(quiet), "print only their rows" },

	{ .modes = ALL_MODES, .help = "Output" },
	{ "format", 0, ARG_CHOICE(format_at), ALL_MODES, parser_set_choice, FIELD(format), "the first is the default" },
	{ "weight", 0, ARG_CHOICE(weight_at), ALL_MODES, parser_set_choice, FIELD(weight), "of folded stacks; the first is the default" },
	{ "export-json", 0, ARG_FILE, ALL_MODES, parser_set_text, FIELD(command.export_path), "also write the document that the run would have" },
	{ "budget", 0, ARG("BUDGET"), ALL_MODES, add_budget, FIELD(command.budgets), "exit 123 unless, say, 'p99 wall <= 5ms in NAME'" },
	{ "full", 0, NO_ARG, ALL_MODES, parser_set_flag, SELECTION(full), "print every row of every table" },
	{ "force", 'f', NO_ARG, ALL_MODES, parser_ignore, 0, "accepted; a file of any owner is read" },
	{ "stdio", 0, NO_ARG, ALL_MODES, parser_ignore, 0, "accepted; a report is always text" },
	{ "demangle", 0, NO_ARG, ALL_MODES, parser_ignore, 0, NULL },
};

static const struct lacking_row lacking[] = {
	REPORT_COMMAND_LACKING,
	{ "asm-raw", 0, "" },
	{ "branch-history", 0, "" },
	{ "branch-stack", 'b', "" },
	{ "call-graph", 'g', "Use --callers or --callers-of NAME. Without them, no chain is printed." },
	{ "column-widths", 0, "Use --format jsonl for a program to read." },
	{ "disable-order", 0, "" },
	{ "disassembler-style", 'M', "" },
	{ "dsos", 'd', "Use --sort dso,symbol, and pick the lines with grep." },
	{ "exclude-other", 'x', "Use --callers-of NAME." },
	{ "field-separator", 't', "Use --format jsonl for a program to read." },
	{ "fields", 'F', "Use --sort, -n and --children." },
	{ "group", 0, "Each event has a table of its own." },
	{ "group-sort-idx", 0, "Each event has a table of its own." },
	{ "gtk", 0, "Use evtop replay." },
	{ "header", 0, "Use evtop script --header-only." },
	{ "header-only", 0, "Use evtop script --header-only." },
	{ "hide-unresolved", 'U', "Leave out the lines with [unknown], with grep." },
	{ "hierarchy", 0, "Use --sort comm or --sort dso." },
	{ "ignore-callees", 0, "Use --children." },
	{ "ignore-vmlinux", 0, "A recording has its own names; leave it out." },
	{ "inline", 0, "Chains always have their inlined functions; leave it out." },
	{ "inverted", 'G', "Use --format folded, whose stacks start at the outermost caller." },
	{ "max-stack", 0, "Use evtop script --max-stack." },
	{ "mem-mode", 0, "" },
	{ "mmaps", 0, "" },
	{ "modules", 'm', "A recording has its own names; leave it out." },
	{ "no-call-graph", 0, "No chain is printed without --callers; leave it out." },
	{ "no-inline", 0, "Use evtop script --no-inline." },
	{ "ns", 0, "Use evtop script --ns." },
	{ "objdump", 0, "" },
	{ "parent", 0, "Use --callers-of NAME." },
	{ "percent-type", 0, "" },
	{ "percentage", 0, "Shares are of the samples that -w, --pid and --time leave." },
	{ "prefix", 0, "" },
	{ "prefix-strip", 0, "" },
	{ "pretty", 0, "" },
	{ "raw-trace", 0, "" },
	{ "samples", 0, "Use evtop script." },
	{ "show-cpu-utilization", 0, "Use --sort dso." },
	{ "show-ref-call-graph", 0, "" },
	{ "show-total-period", 0, "Use -n, or --format folded for the periods." },
	{ "skip-empty", 0, "Pick the events with -e." },
	{ "socket-filter", 0, "Record with -C." },
	{ "source", 0, "" },
	{ "stats", 0, "The heading of each table has its number of samples." },
	{ "stdio-color", 0, "A report has no colour; leave it out." },
	{ "symbol-filter", 0, "Use --callers-of NAME, or pick the lines with grep." },
	{ "symbols", 'S', "Use --callers-of NAME, or pick the lines with grep." },
	{ "tasks", 0, "Record with --per-process." },
	{ "threads", 'T', "Record with --per-thread." },
	{ "time-quantum", 0, "Use --time for each part of the run." },
	{ "total-cycles", 0, "" },
	{ "tui", 0, "Use evtop replay." },
};
/* clang-format on */

static int run(void *parsed, struct error *error)
{
	struct request *request = parsed;
	struct report_request *report = &request->command.report;

	report->format = report_format_at(request->format);
	report->weight = (enum report_weight)request->weight;
	if (!report->selection.full && isatty(STDOUT_FILENO)) {
		report->style.most_rows = ROWS_ON_TERMINAL;
		report->style.width = page_terminal_width(stdout);
	}
	return report_command_run(&request->command, error);
}

static void init(void *request)
{
	((struct request *)request)->command = report_command_default();
}

static void forget(void *request)
{
	VEC_FREE(((struct request *)request)->command.budgets);
}

int command_report_file(const char *path, struct error *error)
{
	struct request request = { .command = report_command_default() };

	request.command.path = path;
	return run(&request, error);
}

const struct command command_report = {
	.syntax = {
		.name = "report",
		.first_options = "input window pid time export-json format stdio help ",
		.options = PERF_OPTION_TABLE(options, "report", lacking),
		.operand = { .argument = ARG_FILE, .handler = parser_set_once, .detail = FIELD(command.path) },
	},
	.usage = "[OPTIONS] [FILE]",
	.summary = "its counts, windows, causes and hot functions",
	.description = "Prints what a recording holds: its counts, windows, causes and hot functions.\n",
	.request_size = sizeof(struct request),
	.init = init,
	.run = run,
	.free = forget,
};
