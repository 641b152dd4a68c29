#include "cli/commands/experiments.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "explain/compose.h"
#include "output/page.h"
#include "prove/guess.h"
#include "prove/program.h"
#include "prove/prove.h"

enum {
	NAME_WIDTH = 18
};

static bool is_wanted(const struct experiment *experiment, const struct explain_request *request,
		      const event_list *events)
{
	if (request->experiment)
		return text_equal(experiment->name, request->experiment);
	VEC_EACH(event, *events)
		if (experiment_concerns(experiment, event->info.canonical))
			return true;
	return !events->len;
}

static const struct experiment *first_wanted(const struct explain_request *request,
					     const event_list *events)
{
	const struct experiment *experiment;

	for (size_t i = 0; (experiment = experiment_at(i)); i++)
		if (is_wanted(experiment, request, events))
			break;
	return experiment;
}

static int print_and_free(struct page *page, struct error *error)
{
	const int code = page_print(page, stdout, error);

	page_free(page);
	return code;
}

static int list(const struct explain_request *request, const event_list *events,
		struct error *error)
{
	struct page page = page_for(stdout);
	const struct experiment *experiment;

	for (size_t i = 0; (experiment = experiment_at(i)); i++)
		if (is_wanted(experiment, request, events)) {
			compose_line(&page);
			compose_span(&page, PAGE_CODE, "%-*s", NAME_WIDTH, experiment->name);
			compose_flow(&page, PAGE_TEXT, experiment->action);
		}
	return print_and_free(&page, error);
}

static int print_program(const struct experiment *experiment, struct machine *machine,
			 struct error *error)
{
	buffer text = { 0 };

	program_write(&text, experiment, machine);
	buffer_write(&text, stdout);
	VEC_FREE(text);
	return fflush(stdout) || ferror(stdout) ? error_from_errno(error, "cannot write the output")
						: 0;
}

static int print_proof(const struct proof *proof, struct error *error)
{
	struct page page = page_for(stdout);

	evidence_write_proof(&page, proof);
	compose_line(&page);
	return print_and_free(&page, error);
}

/* The experiment has already run, so that nobody guesses a figure which cannot be measured. */
static int print_after_guesses(const struct proof *proof, struct error *error)
{
	struct page question = page_for(stdout), result = page_for(stdout);
	struct guess guesses[PROOF_CLAIMS] = { 0 };
	int code;

	evidence_write_question(&question, proof);
	code = print_and_free(&question, error);
	if (code)
		return code;
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		if (proof->claims[i].measured[0])
			guesses[i] = guess_ask(&proof->claims[i], stdin, stdout);
	compose_line(&result);
	evidence_write_guesses(&result, proof, guesses);
	compose_line(&result);
	return print_and_free(&result, error);
}

/* Each is printed as it ends. */
static int prove(const struct explain_request *request, struct machine *machine,
		 const event_list *events, struct error *error)
{
	struct findings *findings = alloc_array(1, sizeof(*findings));
	struct figure_counters *counters = figure_counters_new(machine);
	struct proof *proof = findings->proofs;
	struct page page = page_for(stdout);
	const struct experiment *experiment;
	uint64_t spent_ns = 0; /* a student's thinking is not part of it */
	int code = 0;
	bool failed;

	for (size_t i = 0; !code && (experiment = experiment_at(i)); i++) {
		const uint64_t start_ns = clock_now();

		if (!is_wanted(experiment, request, events))
			continue;
		*proof = prove_run(counters, experiment,
				   start_ns + PROVE_BUDGET_NS - MIN(spent_ns, PROVE_BUDGET_NS));
		spent_ns += clock_now() - start_ns;
		code = request->predict && proof->claims[0].figure
			       ? print_after_guesses(proof, error)
			       : print_proof(proof, error);
		proof++;
	}
	figure_counters_free(counters);
	failed = evidence_write_score(&page, findings) > 0;
	/* After a wrong guess, "1 held" would read as praise. */
	if (!code && (!request->predict || failed))
		code = page_print(&page, stdout, error);
	page_free(&page);
	free(findings);
	return code ? code : failed;
}

static int refuse_name(const char *name, struct error *error)
{
	struct nearest nearest = { .word = name };
	const struct experiment *experiment;

	for (size_t i = 0; (experiment = experiment_at(i)); i++) {
		nearest_offer(&nearest, experiment->name);
		nearest_offer_as(&nearest, experiment->title, experiment->name);
	}
	error_describe(error, "there is no experiment '%s'", name);
	nearest_advise(&nearest, error, "For their names: evtop explain --list-experiments");
	return -ENOENT;
}

static int check(const struct explain_request *request, const event_list *events,
		 struct error *error)
{
	if (request->experiment && request->events) {
		error_describe(error, "both --experiment and an event choose experiments");
		error_advise(error, "Give only one of them.");
		return -EINVAL;
	}
	if (request->list + request->program + (request->prove || request->predict) > 1) {
		error_describe(error, "%s only prints, and does not go with %s",
			       request->list ? "--list-experiments" : "--program",
			       request->predict ? "--predict"
			       : request->prove ? "--prove"
						: "--program");
		error_advise(error, "Use one command for each.");
		return -EINVAL;
	}
	if (request->program && !request->experiment) {
		error_describe(error, "--program needs --experiment NAME");
		error_advise(error, "For the names: evtop explain --list-experiments");
		return -EINVAL;
	}
	if (first_wanted(request, events))
		return 0;
	if (request->experiment)
		return refuse_name(request->experiment, error);
	error_describe(error, "no experiment measures %s", events->at[0].info.name);
	error_advise(error, "They cover faults, switches, migrations and CPU time. "
			    "To run all: evtop explain --prove");
	return -ENOENT;
}

bool experiments_wanted(const struct explain_request *request)
{
	return request->experiment || request->prove || request->predict || request->program ||
	       request->list;
}

int experiments_run(const struct explain_request *request, struct machine *machine,
		    const event_list *events, struct error *error)
{
	const int code = check(request, events, error);

	if (code)
		return code;
	if (request->list)
		return list(request, events, error);
	if (request->program)
		return print_program(first_wanted(request, events), machine, error);
	return prove(request, machine, events, error);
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
	{ "experiment", 0, ARG_OF(EXPERIMENT, "NAME"), ALL_MODES, parser_set_once, FIELD(experiment), "run only this one" },
	{ "list-experiments", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(list), "name them, and run none" },
	{ "predict", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(predict), "ask for your guesses before showing the results" },
	{ "program", 0, NO_ARG, ALL_MODES, parser_set_flag, FIELD(program), "print the experiment as a C program" },
};
/* clang-format on */

const struct option_table experiments_options = { .rows = options, .count = ARRAY_LEN(options) };
