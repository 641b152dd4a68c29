/* evtop report: its command line, and the export. */
#include "report/report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outfile.h"
#include "model/losses.h"
#include "output/export/export.h"
#include "output/stat.h"
#include "recording/format.h"
#include "recording/limits.h"

#define FIELD(name) offsetof(struct request, name)

struct request {
	struct report_request report;
	size_t format;                  /* for report_format_at() */
	size_t weight;                  /* enum report_weight */
	const char *path, *export_path; /* or NULL */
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

static OPTION_HANDLER(set_pid)
{
	int32_t *field = parser_field(request, row);
	uint64_t pid;

	if (*field || !text_to_u64(text, &pid) || !pid || pid > INT32_MAX) {
		error_describe(error, "--pid cannot be '%s'", text);
		error_advise(error, "Give the id of one process.");
		return -EINVAL;
	}
	*field = (int32_t)pid;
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

static OPTION_HANDLER(set_time)
{
	struct selection *selection = parser_field(request, row);
	const char *comma = take_seconds(text, &selection->from_ns);

	if (*comma == ',' && !*take_seconds(comma + 1, &selection->to_ns) &&
	    selection->from_ns < selection->to_ns)
		return 0;
	error_describe(error, "--time cannot be '%s'", text);
	error_advise(
		error,
		"Give seconds into the run as FROM,TO, such as 1.5,3. Either may be left out.");
	return -EINVAL;
}

/* clang-format off */
static const struct option_row options[] = {
	{ "input", 'i', ARG_FILE, ALL_MODES, parser_set_once, FIELD(path), "read this, not " RECORDING_DEFAULT_PATH "; - is standard input" },
	{ "window", 'w', ARG("NAME"), ALL_MODES, parser_set_once, FIELD(report.selection.window), "only inside windows of that name" },
	{ "pid", 'p', ARG_OF(PIDS, "PID"), ALL_MODES, set_pid, FIELD(report.selection.pid), "only that process" },
	{ "time", 0, ARG("FROM,TO"), ALL_MODES, set_time, FIELD(report.selection), "only between these seconds of the run" },
	{ "export-json", 0, ARG_FILE, ALL_MODES, parser_set_text, FIELD(export_path), "also write the document that the run would have" },
	{ "format", 0, ARG_CHOICE(format_at), ALL_MODES, parser_set_choice, FIELD(format), "the first is the default" },
	{ "weight", 0, ARG_CHOICE(weight_at), ALL_MODES, parser_set_choice, FIELD(weight), "of folded stacks; the first is the default" },
	{ "full", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(report.selection.full), "print every row of --by, --why and --slowest" },
	{ "stdio", 0, NO_ARG, ALL_MODES, parser_ignore, 0, NULL },
};
/* clang-format on */

static int open_export(struct outfile *export, const struct request *request, struct error *error)
{
	if (!request->export_path)
		return 0;
	if (!selection_is_narrow(&request->report.selection))
		return outfile_open(export, request->export_path, false, stdout, error);
	error_describe(error, "--export-json describes the whole run, so it cannot be narrowed");
	error_advise(error, "Use --format jsonl for a part.");
	return -EINVAL;
}

/* Most formats have no place for these, and a reader of a pipe would not look for them. */
static void warn(const struct request *request, const struct model *model)
{
	const bool told = !request->format && model->layout.format == STAT_TEXT;
	loss_list losses = told ? (loss_list){ 0 } : losses_suffered(model);

	VEC_EACH(loss, losses)
		fprintf(stderr, "evtop: in this run, %s\n",
			loss_describe(loss, LOSS_SENTENCE).text);
	VEC_FREE(losses);
	if (!model->ended)
		fprintf(stderr, "evtop: '%s' is incomplete\n", TEXT_SAFE(request->report.name));
}

static int run(void *parsed, struct error *error)
{
	struct request *request = parsed;
	const char *path = request->path ? request->path : RECORDING_DEFAULT_PATH;
	struct outfile export = { 0 };
	struct model model = { 0 };
	struct reader *reader = NULL;
	int code, export_code;

	request->report.format = report_format_at(request->format);
	request->report.name = text_equal(path, "-") ? "standard input" : path;
	request->report.weight = (enum report_weight)request->weight;
	if (!(code = report_check(&request->report, error)) &&
	    !(code = reader_open(&reader, path, error)) &&
	    !(code = open_export(&export, request, error)))
		code = report_run(&request->report, reader, &model, error);
	if (export.stream && !limits_allow_export(&model)) {
		error_describe(
			error,
			"the export of '%s' would take too much memory, since each wait has its stacks",
			request->report.name);
		error_advise(
			error,
			"Use --format jsonl, and --format folded --weight wall for the stacks.");
		code = -EFBIG;
	} else if (export.stream && model.readings) {
		outfile_begin(&export);
		export_write(&model, export.stream);
	}
	fflush(stdout);
	if (!code)
		warn(request, &model);
	export_code = outfile_close(&export, error);
	model_free(&model);
	reader_free(reader);
	return export_code ? export_code : code;
}

static void init(void *request)
{
	*(struct request *)request = (struct request){
		.report = { .selection = SELECT_ALL, .out = stdout, .warnings = stderr }
	};
}

int command_report_file(const char *path, struct error *error)
{
	struct request request;

	init(&request);
	request.path = path;
	return run(&request, error);
}

const struct command command_report = {
	.syntax = {
		.name = "report",
		.options = OPTION_TABLE(options),
		.operand = { .argument = ARG_FILE, .handler = parser_set_once, .detail = FIELD(path) },
	},
	.usage = "[OPTIONS] [FILE]",
	.summary = "its counts, windows, causes and hot functions",
	.description = "Prints what a recording holds: its counts, windows, causes and hot functions.\n",
	.request_size = sizeof(struct request),
	.init = init,
	.run = run,
};
