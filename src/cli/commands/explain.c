/* evtop explain: what an event counts, and where in the kernel that happens. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/experiments.h"
#include "explain/compose.h"
#include "kernel/perf/negotiate.h"
#include "output/page.h"
#include "prove/prove.h"

static const char description[] =
	"Tells what an event counts, where the kernel counts it, and how it relates to its\n"
	"nearest tracepoint or software event. EVENT is written as for -e. With no event,\n"
	"gives an overview of software events and tracepoints.\n"
	"\n"
	"With --prove, runs small experiments on this kernel instead: those that measure the\n"
	"event, or all. The exit status is 1 if a prediction fails.\n"
	"\n"
	"  evtop explain context-switches\n"
	"  evtop explain sched:sched_switch\n"
	"  evtop explain page-faults --prove\n";

/*
 * Learns whether the events can be counted here; if that fails, they are explained all the same.
 * Tracepoints are not tried, because closing one is slow.
 */
static void try_events(event_list *events)
{
	struct target target = { .ids_kind = IDS_THREADS };
	struct negotiation negotiation = { 0 };
	event_list tried = *events;
	struct error ignored;

	VEC_UNSHARE(tried);
	VEC_EACH(event, tried) {
		if (event->info.kind == EVENT_TRACEPOINT)
			event->info.status = STATUS_UNSUPPORTED;
		if (event->cpu_only && !negotiate_cpu_wide(&ignored))
			target.ids_kind = IDS_CPUS;
	}
	negotiate_events(&negotiation, &tried, &target, &ignored);
	negotiate_close(&negotiation, false);
	for (size_t i = 0; i < events->len; i++)
		if (events->at[i].info.kind != EVENT_TRACEPOINT)
			events->at[i].info = tried.at[i].info;
	VEC_FREE(tried);
}

/* `*counters` is made when it is first needed. */
static void capture_stacks(struct figure_counters **counters, struct machine *machine,
			   const char *event, struct findings *findings)
{
	const struct experiment *experiment;

	for (size_t i = 0; (experiment = experiment_for_stack(i)); i++) {
		if (findings->stacks[i].tracepoint || !prove_stack_concerns(experiment, event))
			continue;
		if (!*counters)
			*counters = figure_counters_new(machine);
		findings->stacks[i] = prove_stack(*counters, experiment);
	}
}

static void write_event(struct page *page, struct machine *machine, const struct event_info *info,
			const struct findings *findings)
{
	struct explain_subject subject = { .info = info, .findings = findings };
	struct tracepoint_format format = { 0 };
	struct error ignored;

	if (info->kind == EVENT_TRACEPOINT &&
	    !resolve_tracepoint_format(machine, info->canonical, &format, &ignored))
		subject.format = &format;
	explain_event(page, &subject);
	VEC_FREE(format.fields);
}

static int explain(struct machine *machine, event_list *events, struct findings *findings,
		   struct error *error)
{
	struct page page = page_for(stdout);
	struct figure_counters *counters = NULL;
	int code;

	if (events->len)
		try_events(events);
	else
		explain_overview(&page);
	VEC_EACH(event, *events) {
		if (event->info.role != ROLE_MAIN)
			continue;
		capture_stacks(&counters, machine, event->info.canonical, findings);
		write_event(&page, machine, &event->info, findings);
	}
	code = page_print(&page, stdout, error);
	page_free(&page);
	if (counters)
		figure_counters_free(counters);
	return code;
}

static int run(void *parsed, struct error *error)
{
	const struct explain_request *request = parsed;
	struct machine *machine = machine_new("");
	struct findings *findings = alloc_array(1, sizeof(*findings));
	event_list events = { 0 };
	int code = 0;

	if (request->events)
		code = resolve_events(machine, request->events, &events, error);
	if (!code)
		code = experiments_wanted(request)
			       ? experiments_run(request, machine, &events, error)
			       : explain(machine, &events, findings, error);
	free(findings);
	VEC_FREE(events);
	machine_free(machine);
	return code;
}

const struct command command_explain = {
	.syntax = {
		.name = "explain",
		.options = &experiments_options,
		.operand = { .argument = ARG_OF(EVENTS, "EVENT"), .handler = parser_set_once, .detail = offsetof(struct explain_request, events) },
	},
	.usage = "[EVENT] [--prove]",
	.summary = "where an event comes from; --prove shows it here",
	.description = description,
	.request_size = sizeof(struct explain_request),
	.run = run,
};
