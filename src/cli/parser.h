/*
 * Parses every command line of evtop. A command declares its options as rows of a table, and the
 * parser calls the handler of each row that the user names. --help, the man page and completion
 * are made from the same rows.
 *
 * The table of `stat`, `record` and the live view is in options.c. Every other command has its
 * table in its own file, in commands/.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"

/* What an argument is, which decides how it is completed. */
enum argument_kind {
	ARGUMENT_OTHER,
	ARGUMENT_CHOICE,
	ARGUMENT_FILE,
	ARGUMENT_EVENTS,
	ARGUMENT_LISTING, /* events, or usdt:BINARY */
	ARGUMENT_WINDOW,
	ARGUMENT_KEYS,     /* of the events or syscalls before it */
	ARGUMENT_QUANTITY, /* one such key that can be added up */
	ARGUMENT_CONTROL,
	ARGUMENT_PIDS,
	ARGUMENT_USER,
	ARGUMENT_TOPIC,
	ARGUMENT_EXPERIMENT,
	/*
	 * Operands of these two kinds have no handler. The rest of argv, if there is any, is stored
	 * in the row's field, which is a `char *const *`.
	 */
	ARGUMENT_COMMAND, /* a program with its arguments, at which the options end */
	ARGUMENT_WORDS,   /* every word, even one that looks like an option */
};

struct choice {
	const char *name, *help;
};

struct argument {
	const char *placeholder; /* NULL if there is no argument */
	enum argument_kind kind;
	struct choice (*choice_at)(size_t index); /* its name is NULL past the last */
};

/* clang-format off */
#define NO_ARG { NULL, ARGUMENT_OTHER, NULL }
#define ARG(placeholder) { (placeholder), ARGUMENT_OTHER, NULL }
#define ARG_OF(kind, placeholder) { (placeholder), ARGUMENT_##kind, NULL }
#define ARG_FILE ARG_OF(FILE, "FILE")
#define ARG_CHOICE(choice_at) { "CHOICE", ARGUMENT_CHOICE, (choice_at) }
/* clang-format on */

/* Besides 0 and -errno. Either ends the parsing, and the command is not run. */
enum {
	PARSER_WANTS_HELP = 1,
	PARSER_ANSWERED, /* a handler has printed all that was asked for */
};

struct option_row;

/* `request` is the command's own struct. `text` is NULL if the option takes no argument. */
typedef int option_handler(void *request, const struct option_row *row, const char *text,
			   struct error *error);

/* Begins the definition of a handler. Most need only some of the parameters. */
#define OPTION_HANDLER(name)                                                                       \
	int name(__attribute__((unused)) void *request,                                            \
		 __attribute__((unused)) const struct option_row *row,                             \
		 __attribute__((unused)) const char *text,                                         \
		 __attribute__((unused)) struct error *error)

#define ALL_MODES (~0U)

struct option_row {
	const char *name; /* NULL makes the row a heading */
	char letter;      /* or 0 */
	struct argument argument;
	unsigned modes; /* where commands share a table, a bit for each that has the option */
	option_handler *handler;
	size_t detail;    /* for the handler: a field's offset in the request, or a value */
	const char *help; /* NULL keeps it out of --help, the man page and completion */
};

/* An option of perf that evtop does not have, and refuses by name. */
struct lacking_row {
	const char *name;
	char letter;
	const char *instead;
};

/* Those of one of perf's commands. */
struct lacking_table {
	const char *perf_command; /* NULL ends a list of these */
	const struct lacking_row *rows;
	size_t count;
	unsigned modes; /* as in struct option_row */
};

struct option_table {
	const struct option_row *rows;
	size_t count;
	const struct lacking_table *lacking; /* a list, in which the first match wins; or NULL */
	const char *const *mode_names; /* of a shared table: by bit, for messages, and then NULL */
};

#define OPTION_TABLE(array)                                                                        \
	(&(const struct option_table){ .rows = (array), .count = ARRAY_LEN(array) })

/* For a command that stands in for that one of perf's. */
#define PERF_OPTION_TABLE(array, perf_command, lacking_rows)                                       \
	(&(const struct option_table){                                                             \
		.rows = (array),                                                                   \
		.count = ARRAY_LEN(array),                                                         \
		.lacking = (const struct lacking_table[]){                                         \
			{ (perf_command), (lacking_rows), ARRAY_LEN(lacking_rows), ALL_MODES },    \
			{ 0 } } })

/* What one command accepts. Every command also has -h and --help. */
struct syntax {
	const char *name;                   /* the word after `evtop`; empty for the live view */
	const struct option_table *options; /* or NULL */
	unsigned mode;                      /* its bit, if it shares the table */
	struct option_row operand;          /* for each word that is not an option; zero for none */
	/*
	 * The options of the first release, with a space after each. What abbreviated one of them
	 * then still does, whatever has been added since. May be NULL.
	 */
	const char *first_options;
};

/* argv[0] is skipped. Returns 0, -errno, PARSER_WANTS_HELP or PARSER_ANSWERED. */
int parser_parse(const struct syntax *syntax, void *request, int argc, char **argv,
		 struct error *error);

/* The rows that the command has, with headings and --help. Start with a `*position` of 0. */
const struct option_row *parser_next_row(const struct syntax *syntax, size_t *position);

/* Handlers that fill in the field at the row's offset. */
option_handler parser_set_flag, parser_clear_flag; /* a bool */
option_handler parser_set_text;                    /* a const char *; the last one given wins */
option_handler parser_set_once;                    /* the same, but a second one is refused */
option_handler parser_set_count;                   /* a uint64_t, up to UINT32_MAX */
option_handler parser_set_choice;                  /* a size_t: the index of the choice */
option_handler parser_ignore;

/* For other handlers. */
void *parser_field(void *request, const struct option_row *row);
int parser_number(const struct option_row *row, const char *text, uint64_t least, uint64_t most,
		  uint64_t *number, struct error *error);
