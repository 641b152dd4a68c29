/* What the commands that print a recording share: their common options, and the run itself. */
#pragma once

#include "budget/budget.h"
#include "cli/parser.h"
#include "report/report.h"

struct report_command {
	struct report_request report;
	const char *path, *export_path; /* or NULL */
	budget_list budgets;
};

/* The whole of the default file, to standard output. */
struct report_command report_command_default(void);

/* Returns 0, -errno, or the exit status for a broken budget. */
int report_command_run(struct report_command *command, struct error *error);

/* For a field that is an int32_t. */
option_handler report_command_set_pid;

/* Reads the argument of --time. Returns false unless it is FROM,TO in seconds, in that order. */
bool report_command_read_range(const char *text, uint64_t *from_ns, uint64_t *to_ns);

/* clang-format off */
/* The options that perf report and perf script both have, and evtop has not. */
#define REPORT_COMMAND_LACKING \
	{ "comms", 'c', "Use --pid, or pick the lines with grep." }, \
	{ "cpu", 'C', "Record with -C, or use evtop script -F +cpu." }, \
	{ "demangle-kernel", 0, "Names are demangled while recording." }, \
	{ "dump-raw-trace", 'D', "Use evtop report --format jsonl." }, \
	{ "full-source-path", 0, "" }, \
	{ "itrace", 0, "" }, \
	{ "kallsyms", 0, "A recording has its own names; leave it out." }, \
	{ "no-demangle", 0, "Names are demangled while recording." }, \
	{ "show-info", 'I', "Use evtop script --header-only." }, \
	{ "show-on-off-events", 0, "Record with --in tp:A..B." }, \
	{ "stitch-lbr", 0, "Record with -g, which needs no LBR." }, \
	{ "switch-off", 0, "Record with --in tp:A..B." }, \
	{ "switch-on", 0, "Record with --in tp:A..B." }, \
	{ "symfs", 0, "A recording has its own names; leave it out." }, \
	{ "tid", 0, "Use --pid, or record with -t." }, \
	{ "verbose", 'v', "Use evtop report --format jsonl." }, \
	{ "vmlinux", 'k', "A recording has its own names; leave it out." }
/* clang-format on */
