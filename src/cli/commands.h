/* evtop's commands. Each is a `struct command` in its own file in commands/. */
#pragma once

#include <sys/types.h>

#include "cli/parser.h"

enum exit_status {
	EXIT_BUDGET_BROKEN = 123,
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

struct command {
	struct syntax syntax;
	const char *usage;   /* what follows its name, such as "[OPTIONS] [FILE]" */
	const char *summary; /* NULL keeps it out of --help, the man page and completion */
	/* Whole lines, for its --help and the man page. An indented line is an example. */
	const char *description;

	/* The request is the struct that the options fill in. It starts as that many zeros. */
	size_t request_size;
	void (*init)(void *request); /* sets the defaults; may be NULL */
	/* Returns the exit status, or -errno. */
	int (*run)(void *request, struct error *error);
	void (*free)(void *request); /* of what the request owns; may be NULL */
};

extern const struct command command_live, command_stat, command_record, command_report,
	command_script, command_version, command_replay, command_compare, command_diff,
	command_list, command_explain, command_doctor, command_help, command_complete,
	command_man_source, command_await, command_known_loop;

/* Those that users are told of, and NULL past the last. The live view is not among them. */
const struct command *command_at(size_t index);
/* One of those, or the live view for the empty name. NULL if there is none. */
const struct command *command_find(const char *name);

/* Picks the command that argv[1] names, parses the rest, and runs it. */
int commands_run(int argc, char **argv, struct error *error);

/* Whether evtop was started through a link named perf. */
bool commands_run_as_perf(void);
/* The file to record in or read, if none is named. Under the name perf, it is perf's. */
const char *commands_default_recording(void);

/* Prints the error to stderr. */
void commands_complain(const struct error *error);

/* What other commands share with these two. `request` is a struct settings. */
int command_stat_run(void *request, struct error *error);
int command_report_file(const char *path, struct error *error);

/* Replaces evtop with one that only waits for that child. Returns if it cannot. */
void command_await_exec(pid_t pid);
