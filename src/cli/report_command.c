#include "cli/report_command.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outfile.h"
#include "model/losses.h"
#include "output/export/export.h"
#include "output/footer/budget_text.h"
#include "output/stat.h"
#include "recording/limits.h"

enum {
	PIPE_PATIENCE_MS = 2000,
	SCRIPT_COPY_BYTES_MAX = 64 << 20,
};

struct report_command report_command_default(void)
{
	return (struct report_command){ .report = { .format = report_format_at(0),
						    .selection = SELECT_ALL,
						    .out = stdout,
						    .warnings = stderr } };
}

OPTION_HANDLER(report_command_set_pid)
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

bool report_command_read_range(const char *text, uint64_t *from_ns, uint64_t *to_ns)
{
	const char *comma = take_seconds(text, from_ns);

	return *comma == ',' && !*take_seconds(comma + 1, to_ns) && *from_ns < *to_ns;
}

static int open_export(struct outfile *export, const struct report_command *command,
		       struct error *error)
{
	if (!command->export_path)
		return 0;
	if (!selection_is_narrow(&command->report.selection))
		return outfile_open(export, command->export_path, false, stdout, error);
	error_describe(error, "--export-json describes the whole run, so it cannot be narrowed");
	error_advise(error, "Use --format jsonl for a part.");
	return -EINVAL;
}

static int check_budgets(const struct report_command *command, struct error *error)
{
	if (!command->budgets.len || !selection_is_narrow(&command->report.selection))
		return 0;
	error_describe(error, "--budget judges the whole run, so it cannot be narrowed");
	error_advise(error,
		     "Leave out --window, --pid and --time. A budget may end with 'in WINDOW'.");
	return -EINVAL;
}

static bool has_footer(const struct report_command *command, const struct model *model)
{
	return command->report.format == report_format_at(0) && !command->report.style.quiet &&
	       model->layout.format == STAT_TEXT;
}

/* Most formats have no place for these, and a reader of a pipe would not look for them. */
static void warn(const struct report_command *command, const struct model *model)
{
	loss_list losses = has_footer(command, model) ? (loss_list){ 0 } : losses_suffered(model);

	VEC_EACH(loss, losses)
		fprintf(stderr, "evtop: in this run, %s\n",
			loss_describe(loss, LOSS_SENTENCE).text);
	VEC_FREE(losses);
	if (!model->ended)
		fprintf(stderr, "evtop: '%s' is incomplete\n", TEXT_SAFE(command->report.name));
}

/*
 * perf reads a pipe on standard input with no -i. One that stays silent was only inherited, since a
 * recorder writes the file's head before anything else.
 */
static const char *default_input(void)
{
	const char *path = commands_default_recording();
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	if (!commands_run_as_perf() || fstat(input.fd, &status) || !S_ISFIFO(status.st_mode))
		return path;
	poll(&input, 1, access(path, F_OK) ? -1 : PIPE_PATIENCE_MS);
	return input.revents & POLLIN ? "-" : path;
}

/* Only a format that prints each sample as it comes can miss a name. JSON never waits. */
static struct reader_pipe_use pipe_use(const struct report_request *report)
{
	const char *format = report->format->name;

	if (report->script)
		return (struct reader_pipe_use){ SCRIPT_COPY_BYTES_MAX, stderr };
	return (struct reader_pipe_use){
		0, text_equal(format, "jsonl") || text_equal(format, "trace") ? stderr : NULL
	};
}

/* Standard error says why the status is not 0, wherever the report has gone. */
static void print_judgements(const struct report_command *command, const struct model *model,
			     const judgement_list *judgements)
{
	const bool in_text = has_footer(command, model);

	if (in_text)
		budget_text_write(stdout, judgements);
	fflush(stdout);
	if (!in_text || !outfile_is_stderr(&(struct outfile){ .stream = stdout }))
		budget_text_warn(stderr, judgements, "evtop: ");
}

int report_command_run(struct report_command *command, struct error *error)
{
	const char *path = command->path ? command->path : default_input();
	struct outfile export = { 0 };
	struct model model = { 0 };
	struct reader *reader = NULL;
	judgement_list judgements = { 0 };
	int code, export_code;

	command->report.name = text_equal(path, "-") ? "standard input" : path;
	if (!(code = report_check(&command->report, error)) &&
	    !(code = check_budgets(command, error)) &&
	    !(code = reader_open(&reader, path, error)) &&
	    !(code = open_export(&export, command, error))) {
		reader_use_pipe(reader, pipe_use(&command->report));
		code = report_run(&command->report, reader, &model, error);
	}
	if (model.readings) {
		judgements_add_run(&judgements, &command->budgets, &model);
		print_judgements(command, &model, &judgements);
	}
	if (export.stream && !limits_allow_export(&model)) {
		error_describe(
			error,
			"the export of '%s' would take too much memory, since each wait has its stacks",
			command->report.name);
		error_advise(
			error,
			"Use --format jsonl, and --format folded --weight wall for the stacks.");
		code = -EFBIG;
	} else if (export.stream && model.readings) {
		outfile_begin(&export);
		export_print(export_make_with(&model, NULL, &judgements), export.stream);
	}
	fflush(stdout);
	if (!code)
		warn(command, &model);
	if (!code && !judgements_all_held(&judgements))
		code = EXIT_BUDGET_BROKEN;
	VEC_FREE(judgements);
	export_code = outfile_close(&export, error);
	model_free(&model);
	reader_free(reader);
	return export_code ? export_code : code;
}
