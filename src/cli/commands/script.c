/* evtop script: its command line. */
#include "report/script.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report_command.h"

#define FIELD(name) offsetof(struct request, name)

struct request {
	struct report_command command;
	struct script_style style;
};

static const struct {
	const char *name;
	enum script_field field;
} fields[] = {
	{ "comm", FIELD_COMM },   { "pid", FIELD_PID },       { "tid", FIELD_TID },
	{ "cpu", FIELD_CPU },     { "time", FIELD_TIME },     { "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT }, { "trace", FIELD_TRACE },   { "ip", FIELD_IP },
	{ "sym", FIELD_SYM },     { "symoff", FIELD_SYMOFF }, { "dso", FIELD_DSO },
};

static int find_field(const char *name, unsigned *field, struct error *error)
{
	char names[128] = "";

	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		*field = fields[i].field;
		if (text_equal(name, fields[i].name))
			return 0;
		TEXT_APPEND(names, "%s%s", i ? ", " : "", fields[i].name);
	}
	error_describe(error, "evtop script has no field '%s'", name);
	error_advise(error, "The fields are: %s.", names);
	return -EINVAL;
}

/* A list replaces the default fields, unless its names have signs. */
static OPTION_HANDLER(set_fields)
{
	struct script_style *style = parser_field(request, row);
	char *copy = alloc_string(text), *rest = copy;
	bool replaced = false;
	unsigned field;
	int code = 0;

	for (const char *word; !code && (word = strsep(&rest, ","));) {
		const bool has_sign = *word == '+' || *word == '-';

		code = find_field(word + has_sign, &field, error);
		if (!has_sign && !replaced) {
			style->added = 0;
			style->removed = ~0U;
			replaced = true;
		}
		style->added = *word == '-' ? style->added & ~field : style->added | field;
		style->removed |= field;
	}
	free(copy);
	return code;
}

static OPTION_HANDLER(set_time)
{
	struct script_style *style = parser_field(request, row);

	if (report_command_read_range(text, &style->from_ns, &style->to_ns))
		return 0;
	error_describe(error, "--time cannot be '%s'", text);
	error_advise(error, "Give two of the printed times as FROM,TO. Either may be left out.");
	return -EINVAL;
}

/* clang-format off */
static const struct option_row options[] = {
	{ "input", 'i', ARG_FILE, ALL_MODES, parser_set_once, FIELD(command.path), "read this, not evtop.data; - is standard input" },
	{ "event", 'e', ARG("NAME"), ALL_MODES, parser_set_once, FIELD(command.report.selection.event), "only the samples of this event, or glob" },
	{ "window", 'w', ARG("NAME"), ALL_MODES, parser_set_once, FIELD(command.report.selection.window), "only inside windows of that name" },
	{ "pid", 'p', ARG_OF(PIDS, "PID"), ALL_MODES, report_command_set_pid, FIELD(command.report.selection.pid), "only that process" },
	{ "time", 0, ARG("FROM,TO"), ALL_MODES, set_time, FIELD(style), "only between these times, as they are printed" },
	{ "fields", 'F', ARG("LIST"), ALL_MODES, set_fields, FIELD(style), "print these; +pid adds one, -period drops one" },
	{ "hide-call-graph", 'G', NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.no_chains), "one line for each sample" },
	{ "max-stack", 0, ARG("N"), ALL_MODES, parser_set_count, FIELD(style.most_frames), "only the innermost N frames" },
	{ "no-inline", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.no_inlined), "leave out functions that were inlined" },
	{ "inline", 0, NO_ARG, ALL_MODES, parser_clear_flag, FIELD(style.no_inlined), NULL },
	{ "ns", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.nanoseconds), "times with nine decimals" },
	{ "reltime", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.relative), "times since the first sample" },
	{ "header", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.header), "first describe the run, in comments" },
	{ "header-only", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(style.only_header), "print only those comments" },
	{ "force", 'f', NO_ARG, ALL_MODES, parser_ignore, 0, "accepted; a file of any owner is read" },
	{ "demangle", 0, NO_ARG, ALL_MODES, parser_ignore, 0, NULL },
};

#define NO_SCRIPTS "Pipe evtop report --format jsonl into a program of your own."
#define ONLY_SAMPLES "Only samples are printed; evtop report has the rest."

static const struct lacking_row lacking[] = {
	REPORT_COMMAND_LACKING,
	{ "addr-range", 0, "" },
	{ "all-cpus", 'a', "Record with -a." },
	{ "call-ret-trace", 0, "" },
	{ "call-trace", 0, "" },
	{ "debug-mode", 'd', "evtop report says what was lost." },
	{ "deltatime", 0, "Use --reltime." },
	{ "dlarg", 0, NO_SCRIPTS },
	{ "dlfilter", 0, NO_SCRIPTS },
	{ "dsos", 0, "Use -G, and pick the lines with grep." },
	{ "dump-unsorted-raw-trace", 0, "Use evtop report --format jsonl." },
	{ "gen-script", 'g', NO_SCRIPTS },
	{ "graph-function", 0, "" },
	{ "guest-code", 0, "" },
	{ "guestkallsyms", 0, "" },
	{ "guestmodules", 0, "" },
	{ "guestmount", 0, "" },
	{ "guestvmlinux", 0, "" },
	{ "insn-trace", 0, "" },
	{ "Latency", 'L', "" },
	{ "list", 'l', NO_SCRIPTS },
	{ "list-dlfilters", 0, NO_SCRIPTS },
	{ "max-blocks", 0, "" },
	{ "per-event-dump", 0, "Run it once for each event, with -e." },
	{ "script", 's', NO_SCRIPTS },
	{ "show-bpf-events", 0, ONLY_SAMPLES },
	{ "show-cgroup-events", 0, ONLY_SAMPLES },
	{ "show-kernel-path", 0, "" },
	{ "show-lost-events", 0, "Losses are always told, on standard error." },
	{ "show-mmap-events", 0, ONLY_SAMPLES },
	{ "show-namespace-events", 0, ONLY_SAMPLES },
	{ "show-round-events", 0, ONLY_SAMPLES },
	{ "show-switch-events", 0, "Record with -e sched:sched_switch." },
	{ "show-task-events", 0, "Record with -e 'sched:sched_process_*'." },
	{ "show-text-poke-events", 0, ONLY_SAMPLES },
	{ "stop-bt", 0, "Use --max-stack." },
	{ "symbols", 'S', "Use evtop report --callers-of NAME." },
	{ "xed", 0, "" },
};
/* clang-format on */

static void init(void *parsed)
{
	struct request *request = parsed;

	request->command = report_command_default();
	request->command.report.format = &report_script;
	request->command.report.script = &request->style;
	request->style = (struct script_style){ .to_ns = UINT64_MAX, .most_frames = UINT64_MAX };
}

static int run(void *request, struct error *error)
{
	return report_command_run(&((struct request *)request)->command, error);
}

const struct command command_script = {
	.syntax = {
		.name = "script",
		.options = PERF_OPTION_TABLE(options, "script", lacking),
		.operand = { .argument = ARG_FILE, .handler = parser_set_once, .detail = FIELD(command.path) },
	},
	.usage = "[OPTIONS] [FILE]",
	.summary = "its samples, in perf script's layout",
	.description = "Prints a recording's samples as perf script does, for flame graph tools and viewers.\n",
	.request_size = sizeof(struct request),
	.init = init,
	.run = run,
};
