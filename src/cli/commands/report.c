/* evtop report: its command line, and the export. */
#include "report/report.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outfile.h"
#include "model/losses.h"
#include "output/export.h"
#include "output/stat.h"
#include "recording/format.h"

#define HELP_HINT "`evtop report --help` lists the options."

struct wishes {
	struct report_request request;
	const char *path, *export_path;
	bool answered;
};

static int set_path(struct wishes *wishes, const char *text, struct error *error)
{
	if (wishes->path)
		return error_set(error, EINVAL, "one report cannot be of both '%s' and '%s'",
				 wishes->path, text);
	wishes->path = text;
	return 0;
}

static int set_format(struct wishes *wishes, const char *text, struct error *error)
{
	struct nearest nearest = { .word = text };
	char advice[128] = "The formats are:";

	for (size_t i = 0; (wishes->request.format = report_format_at(i)); i++) {
		if (text_equal(wishes->request.format->name, text))
			return 0;
		nearest_offer(&nearest, wishes->request.format->name);
		TEXT_APPEND(advice, "%s %s", i ? "," : "", wishes->request.format->name);
	}
	TEXT_APPEND(advice, ".");
	error_describe(error, "there is no format '%s'", text);
	nearest_advise(&nearest, error, advice);
	return -EINVAL;
}

static int set_window(struct wishes *wishes, const char *text, struct error *error)
{
	if (wishes->request.focus.window)
		return error_set(error, EINVAL, "a report can be narrowed to only one window name");
	wishes->request.focus.window = text;
	return 0;
}

static int set_pid(struct wishes *wishes, const char *text, struct error *error)
{
	uint64_t pid;

	if (wishes->request.focus.pid || !text_to_u64(text, &pid) || !pid || pid > INT32_MAX) {
		error_describe(error, "--pid cannot be '%s'", text);
		error_advise(error, "Give the id of one process.");
		return -EINVAL;
	}
	wishes->request.focus.pid = (int32_t)pid;
	return 0;
}

/* Reads seconds, exactly, if there are any. Returns the text that follows them. */
static const char *take_seconds(const char *text, uint64_t *ns)
{
	uint64_t seconds = 0;

	if (!isdigit((unsigned char)text[*text == '.']))
		return text;
	for (; isdigit((unsigned char)*text) && seconds < NS_PER_S; text++)
		seconds = 10 * seconds + (uint64_t)(*text - '0');
	*ns = seconds * NS_PER_S;
	if (*text != '.')
		return text;
	for (uint64_t unit = NS_PER_S / 10; isdigit((unsigned char)*++text); unit /= 10)
		*ns += unit * (uint64_t)(*text - '0');
	return text;
}

static int set_time(struct wishes *wishes, const char *text, struct error *error)
{
	struct focus *focus = &wishes->request.focus;
	const char *comma = take_seconds(text, &focus->from_ns);

	if (*comma == ',' && !*take_seconds(comma + 1, &focus->to_ns) &&
	    focus->from_ns < focus->to_ns)
		return 0;
	error_describe(error, "--time cannot be '%s'", text);
	error_advise(
		error,
		"Give seconds into the run as FROM,TO, such as 1.5,3. Either may be left out.");
	return -EINVAL;
}

static int set_export(struct wishes *wishes, const char *text, struct error *error)
{
	(void)error;
	wishes->export_path = text;
	return 0;
}

static int accept_flag(struct wishes *wishes, const char *text, struct error *error)
{
	(void)wishes, (void)text, (void)error;
	return 0;
}

static int print_help(struct wishes *wishes, const char *text, struct error *error);

/* clang-format off */
static const struct {
	const char *name;
	char letter;
	const char *argument;
	int (*handler)(struct wishes *wishes, const char *text, struct error *error);
	const char *help;
} options[] = {
	{ "input", 'i', "FILE", set_path, "read this, not " RECORDING_DEFAULT_PATH "; - is standard input" },
	{ "window", 'w', "NAME", set_window, "only inside windows of that name" },
	{ "pid", 'p', "PID", set_pid, "only that process" },
	{ "time", 0, "FROM,TO", set_time, "only between these seconds of the run" },
	{ "export-json", 0, "FILE", set_export, "also write the document that the run would have" },
	{ "format", 0, "", set_format, "the first is the default" },
	{ "stdio", 0, NULL, accept_flag, NULL },
	{ "help", 'h', NULL, print_help, NULL },
};
/* clang-format on */

static int print_help(struct wishes *wishes, const char *text, struct error *error)
{
	const struct report_format *format;

	(void)text, (void)error;
	puts("evtop report [OPTIONS] [FILE]: print what a recording holds\n");
	for (size_t i = 0; i < ARRAY_LEN(options) && options[i].help; i++) {
		char usage[64] = "    ";

		if (options[i].letter)
			TEXT_FORMAT(usage, "-%c, ", options[i].letter);
		TEXT_APPEND(usage, "--%s %s", options[i].name, options[i].argument);
		for (size_t n = 0;
		     options[i].handler == set_format && (format = report_format_at(n)); n++)
			TEXT_APPEND(usage, "%s%s", n ? "|" : "", format->name);
		printf("  %-23s  %s\n", usage, options[i].help);
	}
	puts("\nFormats:");
	for (size_t i = 0; (format = report_format_at(i)); i++)
		printf("  %-8s %s\n", format->name, format->help);
	wishes->answered = true;
	return 0;
}

static int refuse(int code, const char *typed, struct error *error)
{
	struct nearest nearest = { .word = typed };
	char spelling[32];

	for (size_t i = 0; code != ':' && typed[1] == '-' && i < ARRAY_LEN(options); i++) {
		TEXT_FORMAT(spelling, "--%s", options[i].name);
		nearest_offer(&nearest, spelling);
	}
	error_describe(error, code == ':' ? "%s needs an argument" : "unknown option '%s'", typed);
	nearest_advise(&nearest, error, HELP_HINT);
	return -EINVAL;
}

static int parse(struct wishes *wishes, int argc, char **argv, struct error *error)
{
	enum {
		OPERAND = 1,
		LONG_OPTION = 0x100
	};
	struct option longs[ARRAY_LEN(options) + 1] = { 0 };
	char letters[32] = "-:"; /* the file may stand among the options */
	int result = 0;

	for (size_t i = 0; i < ARRAY_LEN(options); i++) {
		longs[i] = (struct option){ options[i].name, options[i].argument != NULL, NULL,
					    options[i].letter ? options[i].letter
							      : LONG_OPTION + (int)i };
		if (options[i].letter)
			TEXT_APPEND(letters, "%c%s", options[i].letter,
				    options[i].argument ? ":" : "");
	}
	for (optind = 0; !result && !wishes->answered;) {
		const char *typed = argv[optind ? optind : 1];
		const int code = getopt_long(argc, argv, letters, longs, NULL);
		size_t row = 0;

		if (code == -1)
			break;
		while (row < ARRAY_LEN(options) && longs[row].val != code)
			row++;
		result = code == OPERAND            ? set_path(wishes, optarg, error)
			 : row < ARRAY_LEN(options) ? options[row].handler(wishes, optarg, error)
						    : refuse(code, typed, error);
	}
	while (!result && !wishes->answered && optind < argc)
		result = set_path(wishes, argv[optind++], error);
	return result;
}

static int open_export(struct outfile *export, const struct wishes *wishes, struct error *error)
{
	if (!wishes->export_path)
		return 0;
	if (!focus_is_narrow(&wishes->request.focus))
		return outfile_open(export, wishes->export_path, false, stdout, error);
	error_describe(error, "--export-json describes the whole run, so it cannot be narrowed");
	error_advise(error, "Use --format jsonl for a part.");
	return -EINVAL;
}

/* Most formats have no place for these, and a reader of a pipe would not look for them. */
static void warn(const struct wishes *wishes, const struct model *model)
{
	const bool told =
		wishes->request.format == report_format_at(0) && model->layout.format == STAT_TEXT;

	for (size_t kind = 0; kind < LOSS_KINDS && !told; kind++) {
		const struct loss loss = losses_get(&model->lost, kind);

		if (loss.count)
			fprintf(stderr, "evtop: the run lost %s: %" PRIu64 "\n", loss.what,
				loss.count);
	}
	if (!model->ended)
		fprintf(stderr, "evtop: '%s' is incomplete\n", TEXT_SAFE(wishes->request.name));
}

static int run(struct wishes *wishes, struct error *error)
{
	struct outfile export = { 0 };
	struct model model = { 0 };
	struct reader *reader;
	int code = reader_open(&reader, wishes->path, error), export_code;

	wishes->request.name = text_equal(wishes->path, "-") ? "standard input" : wishes->path;
	if (!code && !(code = open_export(&export, wishes, error)))
		code = report_run(&wishes->request, reader, &model, error);
	if (export.stream && model.readings) {
		outfile_begin(&export);
		export_write(&model, export.stream);
	}
	fflush(stdout);
	if (!code)
		warn(wishes, &model);
	export_code = outfile_close(&export, error);
	model_free(&model);
	reader_free(reader);
	return export_code ? export_code : code;
}

int command_report(int argc, char **argv, struct error *error)
{
	struct wishes wishes = {
		.request = { .format = report_format_at(0), .focus = FOCUS_ON_ALL, .out = stdout },
	};
	const int code = parse(&wishes, argc, argv, error);

	if (!wishes.path)
		wishes.path = RECORDING_DEFAULT_PATH;
	return code || wishes.answered ? code : run(&wishes, error);
}
