#include "prove/program.h"

#include <string.h>

#include "base/text.h"
#include "explain/compose.h"
#include "prove/definitions.h"

#define EMBED(symbol, file)                                                                        \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"src/prove/" file "\"\n"              \
		".byte 0\n.popsection");                                                           \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(workload_header, "workload.h");
EMBED(workload_source, "workload.c");
EMBED(memory_source, "memory.c");
EMBED(scheduling_source, "scheduling.c");
EMBED(main_template, "program_main.c.in");

enum {
	COMMENT_WIDTH = 93,
	LABEL_WIDTH = 36,
};

/* The commands that measure a program. Each counts the figures that need the same options. */
enum run {
	RUN_NONE,
	RUN_AS_ANYONE,
	RUN_AS_ROOT,
	RUN_WITH_CHILD,
	RUN_ON_CPUS,
	RUNS,
};

static const struct {
	const char *purpose, *options;
} runs[RUNS] = {
	[RUN_AS_ANYONE] = { "Count it:", "--no-inherit" },
	[RUN_AS_ROOT] = { "Count what only root may see:", "--no-inherit" },
	[RUN_WITH_CHILD] = { "Count the child as well:", "" },
	[RUN_ON_CPUS] = { "Count on the CPUs, and pick the task by a field:", "-a" },
};

static bool kernel_lacks(struct machine *machine, const char *name)
{
	event_list events = { 0 };
	struct error ignored;
	const int code = resolve_events(machine, name, &events, &ignored);

	VEC_FREE(events);
	return code != 0;
}

static enum run run_for(const struct experiment *experiment, enum figure figure,
			struct machine *machine)
{
	const struct figure_spec *spec = figure_spec(figure);

	if (!spec->event || kernel_lacks(machine, spec->event))
		return RUN_NONE;
	if (spec->placement != PLACEMENT_SUBJECT)
		return spec->placement == PLACEMENT_PARTNER ? RUN_WITH_CHILD : RUN_ON_CPUS;
	return experiment->needs & (NEEDS_KERNEL_MODE | NEEDS_PRIORITY) ||
			       strchr(spec->event, ':') || figure == FIGURE_CGROUP_SWITCHES
		       ? RUN_AS_ROOT
		       : RUN_AS_ANYONE;
}

static void write_paragraph(buffer *to, const char *text)
{
	struct page page = { .width = COMMENT_WIDTH };

	compose_prose(&page, PAGE_DIM, 0, text);
	VEC_EACH(line, page.lines) {
		buffer_put(to, " * ");
		VEC_EACH(span, line->spans)
			buffer_put(to, span->text);
		buffer_put(to, "\n");
	}
	page_free(&page);
}

/* No id is known before the program runs, so a filter goes by the task's name. */
static void write_event(buffer *to, const struct figure_spec *spec)
{
	buffer_printf(to, " -e %s%s", spec->event, spec->user_only ? ":u" : "");
	if (spec->filter)
		buffer_printf(to, " --filter '%s'", spec->filter);
	else if (spec->pid_filter != PID_ANY)
		buffer_printf(to, " --filter 'comm == \"%s\"'",
			      spec->pid_filter == PID_SUBJECT ? SUBJECT_NAME : PARTNER_NAME);
}

static void write_expectation(buffer *to, const struct prediction *prediction)
{
	char predicted[sizeof((struct claim){ 0 }.predicted)];

	prediction_describe(prediction, predicted, sizeof(predicted));
	buffer_printf(to, " *         %-*s%s\n", LABEL_WIDTH,
		      figure_spec(prediction->figure)->label,
		      predicted[0] ? predicted : "(for comparison)");
}

/* A command stays on one line, since a comment's margin would spoil a copy of several. */
static void write_run(buffer *to, const struct experiment *experiment, enum run run,
		      struct machine *machine)
{
	const struct prediction *const all = experiment->predictions;
	buffer events = { 0 }, expectations = { 0 };

	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		if (run_for(experiment, all[i].figure, machine) == run) {
			write_event(&events, figure_spec(all[i].figure));
			write_expectation(&expectations, &all[i]);
		}
	if (events.len)
		buffer_printf(to, " *\n * %s\n *     %sevtop stat --gated%s%s%.*s ./%s\n%.*s",
			      runs[run].purpose,
			      run == RUN_AS_ROOT || run == RUN_ON_CPUS ? "sudo " : "",
			      *runs[run].options ? " " : "", runs[run].options, (int)events.len,
			      events.at, experiment->name, (int)expectations.len, expectations.at);
	VEC_FREE(events);
	VEC_FREE(expectations);
}

static void write_introduction(buffer *to, const struct experiment *experiment,
			       struct machine *machine)
{
	const char *name = experiment->name, *heading = " *\n * The program itself prints:\n";
	char text[512];

	buffer_put(to, "/*\n");
	TEXT_FORMAT(text, "%s. %s", experiment->title, experiment->action);
	write_paragraph(to, text);
	buffer_printf(to,
		      " *\n * Save this as %s.c, and build it:\n *     cc -O2 -Wall -o %s %s.c\n",
		      name, name, name);
	for (enum run run = RUN_AS_ANYONE; run < RUNS; run++)
		write_run(to, experiment, run, machine);
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		if (figure_spec(experiment->predictions[i].figure)->expression) {
			buffer_put(to, heading);
			write_expectation(to, &experiment->predictions[i]);
			heading = "";
		}
	buffer_put(to, " *\n");
	TEXT_FORMAT(text, "Start reading at main(), which repeats %s() while evtop's gate is open.",
		    experiment->step_name);
	if (!experiment_concerns(experiment, "page-faults"))
		TEXT_APPEND(
			text,
			" The program waits for evtop to open and close the gate, which can add a "
			"context switch and a wake-up or two to evtop's counts.");
	write_paragraph(to, text);
	buffer_put(to, " */\n");
}

static void write_results(buffer *to, const struct experiment *experiment)
{
	for (size_t i = 0; i < PROOF_CLAIMS; i++) {
		const struct figure_spec *spec = figure_spec(experiment->predictions[i].figure);

		if (spec->expression)
			buffer_printf(to, "\tprintf(\"%%ld %s\\n\", %s);\n", spec->label,
				      spec->expression);
	}
}

static void fill_in(buffer *to, const char *blank, const struct experiment *experiment)
{
	if (text_starts_with(blank, "@TIMES@"))
		buffer_printf(to, "%u", experiment->times);
	else if (text_starts_with(blank, "@TWO_CPUS@"))
		buffer_put(to, experiment->needs & NEEDS_TWO_CPUS ? "true" : "false");
	else if (text_starts_with(blank, "@SET_UP@") && experiment->set_up)
		buffer_printf(to, "\tcheck(%s(&workload), &workload);\n", experiment->set_up_name);
	else if (text_starts_with(blank, "@STEP@"))
		buffer_put(to, experiment->step_name);
	else if (text_starts_with(blank, "@RESULTS@"))
		write_results(to, experiment);
}

void program_write(buffer *to, const struct experiment *experiment, struct machine *machine)
{
	const char *const sources[] = { workload_header, workload_source, memory_source,
					scheduling_source };
	const char *rest = main_template;
	buffer ending = { 0 };

	for (const char *blank; (blank = strchr(rest, '@')); rest = strchr(blank + 1, '@') + 1) {
		buffer_printf(&ending, "%.*s", (int)(blank - rest), rest);
		fill_in(&ending, blank, experiment);
	}
	buffer_put(&ending, rest);
	*VEC_PUSH(ending) = '\0';

	write_introduction(to, experiment, machine);
	buffer_put(to, "#define _GNU_SOURCE\n");
	definitions_write(to, sources, ARRAY_LEN(sources), ending.at);
	/* Its headers, which end at the first blank line, have joined the others. */
	buffer_put(to, strstr(ending.at, "\n\n") + 1);
	VEC_FREE(ending);
}
