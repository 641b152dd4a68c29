/* evtop explain: what an event counts, and where in the kernel that happens. */
#include "base/text.h"
#include "base/worker.h"
#include "cli/commands.h"
#include "cli/commands/experiments.h"
#include "explain/compose.h"
#include "kernel/hooks/hook_scan.h"
#include "kernel/perf/negotiate.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "kernel/split/field_values.h"
#include "output/page.h"
#include "prove/caller_watch.h"
#include "prove/prove.h"

enum {
	WATCHED_MOST = 4 /* a longer list is explained without callers */
};

/* About as long as the kernel takes to list its functions, which goes on meanwhile. */
#define USUAL_WATCH_NS (100 * NS_PER_MS)

/* What the running kernel tells of the events. */
struct inquiry {
	struct worker worker; /* scans for hooks */
	struct hook_index hooks;
	bool has_software;
	struct caller_watch *watches[WATCHED_MOST];
	struct findings findings;
};

static const char description[] =
	"Tells what an event counts, what its fields mean, and how it relates to its nearest\n"
	"tracepoint or software event. As root, it also asks the running kernel which functions\n"
	"fire the event, and watches who calls them. EVENT is written as for -e. With no event,\n"
	"gives an overview of software events and tracepoints.\n"
	"\n"
	"With --prove, runs small experiments on this kernel instead: those that measure the\n"
	"event, or all. The exit status is 1 if a prediction fails. --experiment picks one\n"
	"by name. With --predict you guess first, and a wrong guess is no failure.\n"
	"\n"
	"  evtop explain context-switches\n"
	"  evtop explain sched:sched_switch\n"
	"  evtop explain page-faults --prove\n"
	"  evtop explain --experiment copy-on-write --predict\n"
	"  evtop explain --experiment first-touch --program >touch.c\n";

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

static void scan_hooks(void *context)
{
	struct inquiry *inquiry = context;

	hook_scan(&inquiry->hooks, inquiry->has_software);
}

static void watch_callers(struct inquiry *inquiry, const event_list *events, uint64_t duration_ns)
{
	for (size_t i = 0; i < events->len && events->len <= WATCHED_MOST; i++) {
		const struct event *event = &events->at[i];

		if (!callers_apply_to(&event->info))
			continue;
		inquiry->watches[i] = caller_watch_new(
			event, name_list_has(&inquiry->hooks.dynamic, event->info.canonical));
		caller_watch_run(inquiry->watches[i], duration_ns / events->len);
	}
}

static void inquire(struct inquiry *inquiry, struct machine *machine, const event_list *events,
		    uint64_t watch_ns)
{
	struct figure_counters *counters = NULL;
	bool has_tracepoint = false;

	VEC_EACH(event, *events) {
		inquiry->has_software |= event->info.kind == EVENT_SOFTWARE;
		has_tracepoint |= event->info.kind == EVENT_TRACEPOINT;
	}
	if (!inquiry->has_software && !has_tracepoint)
		return;
	inquiry->hooks.dynamic = resolve_dynamic_tracepoints(machine);
	worker_start(&inquiry->worker, "evtop-hooks", scan_hooks, inquiry, &inquiry->hooks.why);
	watch_callers(inquiry, events, watch_ns);
	VEC_EACH(event, *events)
		capture_stacks(&counters, machine, event->info.canonical, &inquiry->findings);
	worker_finish(&inquiry->worker, WORKER_FOREVER);
	if (counters)
		figure_counters_free(counters);
}

static void write_event(struct page *page, struct machine *machine, const struct event_info *info,
			const struct inquiry *inquiry, const struct caller_watch *watch)
{
	const struct callers callers = watch ? caller_watch_result(watch) : (struct callers){ 0 };
	struct explain_subject subject = { .info = info,
					   .hooks = &inquiry->hooks,
					   .callers = &callers,
					   .findings = &inquiry->findings };
	struct tracepoint_format format = { 0 };
	struct vendor_description vendor;
	struct error ignored;

	if (explain_may_be_vendor(info) && vendor_catalog_describe(info->canonical, &vendor))
		subject.vendor = &vendor;
	if (info->kind == EVENT_TRACEPOINT &&
	    !field_values_read_format(machine, info->canonical, &format, &ignored))
		subject.format = &format;
	explain_event(page, &subject);
	tracepoint_format_free(&format);
}

static int explain(const struct explain_request *request, struct machine *machine,
		   event_list *events, struct error *error)
{
	struct inquiry *inquiry = alloc_array(1, sizeof(*inquiry));
	struct page page = page_for(stdout);
	int code;

	inquire(inquiry, machine, events, request->watch_ns ? request->watch_ns : USUAL_WATCH_NS);
	if (events->len)
		try_events(events);
	else
		explain_overview(&page);
	for (size_t i = 0; i < events->len; i++)
		if (events->at[i].info.role == ROLE_MAIN)
			write_event(&page, machine, &events->at[i].info, inquiry,
				    i < WATCHED_MOST ? inquiry->watches[i] : NULL);
	code = page_print(&page, stdout, error);
	page_free(&page);
	for (size_t i = 0; i < WATCHED_MOST; i++)
		caller_watch_free(inquiry->watches[i]);
	hook_index_free(&inquiry->hooks);
	free(inquiry);
	return code;
}

static int run(void *parsed, struct error *error)
{
	const struct explain_request *request = parsed;
	struct machine *machine = machine_new("");
	event_list events = { 0 };
	int code = 0;

	if (request->events)
		code = resolve_events(machine, request->events, &events, error);
	if (!code)
		code = experiments_wanted(request)
			       ? experiments_run(request, machine, &events, error)
			       : explain(request, machine, &events, error);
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
	.usage = "[OPTIONS] [EVENT]",
	.summary = "where an event comes from; --prove shows it here",
	.description = description,
	.request_size = sizeof(struct explain_request),
	.run = run,
};
