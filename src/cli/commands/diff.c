/* evtop diff: two stored runs, side by side. */
#include <errno.h>

#include "cli/commands.h"
#include "cli/compare/change_output.h"
#include "cli/compare/stored_run.h"
#include "compare/likeness.h"
#include "compare/observe.h"

#define EXAMPLE "Give the old run and then the new one: evtop diff old.data new.json"

struct request {
	const char *paths[RUN_SIDES];
	struct change_output output;
};

static OPTION_HANDLER(add_path)
{
	struct request *diff = request;

	if (!diff->paths[SIDE_NEW]) {
		diff->paths[diff->paths[SIDE_OLD] ? SIDE_NEW : SIDE_OLD] = text;
		return 0;
	}
	error_describe(error, "diff takes two files, and '%s' is a third", text);
	error_advise(error, EXAMPLE);
	return -EINVAL;
}

static int check_paths(const struct request *request, struct error *error)
{
	const char *const outputs[] = { request->output.table_path, request->output.export_path };

	if (!request->paths[SIDE_NEW])
		return error_refuse(error, "diff needs two recordings or exports", EXAMPLE);
	for (size_t i = 0; i < ARRAY_LEN(outputs) * RUN_SIDES; i++) {
		const char *output = outputs[i / RUN_SIDES];

		if (!output || !file_is_same(output, request->paths[i % RUN_SIDES]))
			continue;
		error_describe(error, "'%s' is one of the two runs, and would be overwritten",
			       output);
		error_advise(error, "Write the result to another file.");
		return -EINVAL;
	}
	return 0;
}

static void diff(struct request *request, json_object *const exports[RUN_SIDES])
{
	struct changes changes = { .labels = { "OLD", "NEW" },
				   .titles = { request->paths[SIDE_OLD],
					       request->paths[SIDE_NEW] } };
	struct observations table = { 0 };

	for (enum run_side side = 0; side < RUN_SIDES; side++)
		observe_run(&table, side, exports[side]);
	changes_judge(&changes, &table);
	likeness_check(&changes, exports);
	change_output_write(&request->output, &changes);
	changes_free(&changes);
	observations_free(&table);
}

static int run(void *parsed, struct error *error)
{
	struct request *request = parsed;
	json_object *exports[RUN_SIDES] = { NULL };
	int code = check_paths(request, error);

	for (enum run_side side = 0; side < RUN_SIDES && !code; side++)
		code = stored_run_read(&exports[side], request->paths[side], error);
	if (!code && !(code = change_output_open(&request->output, error)))
		diff(request, exports);
	for (enum run_side side = 0; side < RUN_SIDES; side++)
		json_object_put(exports[side]);
	return change_output_close(&request->output, code, error);
}

#define FIELD(name) offsetof(struct request, output.name)

/* clang-format off */
static const struct option_row options[] = {
	{ "output", 'o', ARG_FILE, ALL_MODES, parser_set_text, FIELD(table_path), "write the table there, not to standard output" },
	{ "export-json", 0, ARG_FILE, ALL_MODES, parser_set_text, FIELD(export_path), "also write every row as one document" },
	{ "full", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(full), "print every row, changed or not" },
	{ "quiet", 'q', NO_ARG, ALL_MODES, parser_set_flag, FIELD(quiet), "print no table" },
};
/* clang-format on */

const struct command command_diff = {
	.syntax = {
		.name = "diff",
		.options = OPTION_TABLE(options),
		.operand = { .argument = ARG_FILE, .handler = add_path },
	},
	.usage = "[OPTIONS] OLD NEW",
	.summary = "what changed between two stored runs",
	.description = "Sets two recordings or exports side by side, largest change first. With one run of each,\n"
"it cannot tell a change from noise; `evtop compare` can.\n",
	.request_size = sizeof(struct request),
	.run = run,
};
