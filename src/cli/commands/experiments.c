#include "cli/commands/experiments.h"

#include <errno.h>

#include "base/text.h"
#include "explain/compose.h"
#include "output/page.h"
#include "prove/prove.h"

static bool is_wanted(const struct experiment *experiment, const event_list *events)
{
	VEC_EACH(event, *events)
		if (experiment_concerns(experiment, event->info.canonical))
			return true;
	return !events->len;
}

/* Each is printed as it ends. */
static int print_proof(const struct proof *proof, struct error *error)
{
	struct page page = page_for(stdout);
	int code;

	evidence_write_proof(&page, proof);
	compose_line(&page);
	code = page_print(&page, stdout, error);
	page_free(&page);
	return code;
}

static int prove(struct machine *machine, const event_list *events, struct findings *findings,
		 struct error *error)
{
	const uint64_t deadline_ns = clock_now() + PROVE_BUDGET_NS;
	const struct experiment *experiment;
	struct figure_counters *counters = figure_counters_new(machine);
	struct page page = page_for(stdout);
	size_t count = 0;
	int code = 0;

	for (size_t i = 0; !code && (experiment = experiment_at(i)); i++)
		if (is_wanted(experiment, events)) {
			findings->proofs[count] = prove_run(counters, experiment, deadline_ns);
			code = print_proof(&findings->proofs[count++], error);
		}
	figure_counters_free(counters);
	if (!count) {
		error_describe(error, "no experiment measures %s", events->at[0].info.name);
		error_advise(error, "They cover faults, switches, migrations and CPU time. "
				    "To run all: evtop explain --prove");
		return -ENOENT;
	}
	const bool failed = evidence_write_score(&page, findings) > 0;

	if (!code)
		code = page_print(&page, stdout, error);
	page_free(&page);
	return code ? code : failed;
}

bool experiments_wanted(const struct explain_request *request)
{
	return request->prove;
}

int experiments_run(const struct explain_request *request, struct machine *machine,
		    const event_list *events, struct error *error)
{
	struct findings *findings = alloc_array(1, sizeof(*findings));
	const int code = prove(machine, events, findings, error);

	(void)request;
	free(findings);
	return code;
}

static OPTION_HANDLER(set_watch)
{
	uint64_t *ns = &((struct explain_request *)request)->watch_ns;

	if (text_to_time(text, ns) && *ns && *ns <= 3600 * NS_PER_S)
		return 0;
	error_describe(error, "--watch cannot take '%s'", text);
	error_advise(error, "Give the seconds, such as 5 or 0.5, up to an hour.");
	return -EINVAL;
}

#define FIELD(name) offsetof(struct explain_request, name)

/* clang-format off */
static const struct option_row options[] = {
	{ "watch", 0, ARG("SECONDS"), ALL_MODES, set_watch, 0, "watch for the event's callers this long; 0.1 by default" },
	{ "prove", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(prove), "run the experiments" },
};
/* clang-format on */

const struct option_table experiments_options = { .rows = options, .count = ARRAY_LEN(options) };
