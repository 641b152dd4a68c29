/* Reads a command line against the table of options, and prints that table as help. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"

#define HELP_HINT "`%s --help` lists the options."

/* What getopt_long returns for a long option: one of these plus the row's position. */
enum {
	LONG_OPTION = 0x100,
	LONG_LACKING = 0x200
};

static const struct {
	const char *name, *command, *purpose;
} fronts[] = {
	[FRONT_LIVE] = { "the live view", "evtop", NULL },
	[FRONT_STAT] = { "evtop stat", "evtop stat",
			 "batch counts, with perf stat's flags and layouts" },
	[FRONT_RECORD] = { "evtop record", "evtop record", "save a run, for report and replay" },
};

struct grammar {
	VEC(struct option) longs;
	char letters[128];
};

static void add_option(struct grammar *grammar, const char *name, char letter, int has_argument,
		       int code)
{
	*VEC_PUSH(grammar->longs) = (struct option){ name, has_argument, NULL, code };
	if (letter)
		TEXT_APPEND(grammar->letters, "%c%s", letter,
			    has_argument == required_argument ? ":" : "");
}

static struct grammar build_grammar(enum front front)
{
	/* Options end at the first other word, and a missing argument is told apart. */
	struct grammar grammar = { .letters = "+:" };
	const struct lacking_row *lacking;
	const struct option_row *row;

	for (int i = 0; (row = option_at((size_t)i)); i++)
		if (row->name && (row->fronts & front))
			add_option(&grammar, row->name, row->letter,
				   row->argument ? required_argument : no_argument,
				   LONG_OPTION + i);
	for (int i = 0; (lacking = option_lacking_at((size_t)i)); i++)
		add_option(&grammar, lacking->name, lacking->letter, optional_argument,
			   LONG_LACKING + i);
	add_option(&grammar, "help", 'h', no_argument, 'h');
	add_option(&grammar, "version", 'V', no_argument, 'V');
	(void)VEC_PUSH(grammar.longs);
	return grammar;
}

static void print_help(enum front front)
{
	const struct option_row *row;

	if (front == FRONT_LIVE) {
		puts("evtop: a top for kernel events\n");
		commands_print();
	} else {
		printf("%s [OPTIONS] [COMMAND...]: %s\n", fronts[front].command,
		       fronts[front].purpose);
	}
	for (size_t i = 0; (row = option_at(i)); i++) {
		char usage[64] = "    ";

		if (!row->help || !(row->fronts & front))
			continue;
		if (!row->name) {
			printf("\n%s:\n", row->help);
			continue;
		}
		if (row->letter)
			TEXT_FORMAT(usage, "-%c, ", row->letter);
		TEXT_APPEND(usage, "--%s %s", row->name, row->argument ? row->argument : "");
		printf("  %-26s %s\n", usage, row->help);
	}
	printf("\nAbout evtop:\n  %-26s %s\n  %-26s %s\n", "-h, --help", "show the usage",
	       "-V, --version", "show the version");
}

static int refuse_elsewhere(const char *word, const struct option_row *row, struct error *error)
{
	const char *joint = "";

	error_describe(error, "%s is an option of", word);
	for (unsigned front = 1; front < ARRAY_LEN(fronts); front *= 2) {
		if (!(row->fronts & front))
			continue;
		TEXT_APPEND(error->cause, "%s %s", joint, fronts[front].name);
		joint = " and";
	}
	TEXT_APPEND(error->cause, " only");
	return -EINVAL;
}

static int refuse_unknown(enum front front, const char *typed, struct error *error)
{
	char word[128], spelling[64], hint[64];
	struct nearest nearest = { .word = word };
	const struct option_row *row;

	if (text_starts_with(typed, "--"))
		text_copy(word,
			  strcspn(typed, "=") < sizeof(word) ? strcspn(typed, "=") + 1
							     : sizeof(word),
			  typed);
	else
		TEXT_FORMAT(word, "-%c", optopt);
	for (size_t i = 0; (row = option_at(i)); i++) {
		if (!row->name)
			continue;
		TEXT_FORMAT(spelling, "--%s", row->name);
		if (text_equal(spelling, word) && (row->fronts & front))
			return error_set(error, EINVAL, "%s takes no argument", word);
		if (text_equal(spelling, word) ||
		    (word[1] == row->letter && !(row->fronts & front)))
			return refuse_elsewhere(word, row, error);
		if (word[1] == '-' && (row->fronts & front))
			nearest_offer(&nearest, spelling);
	}
	error_describe(error, "unknown or ambiguous option '%s'", word);
	TEXT_FORMAT(hint, HELP_HINT, fronts[front].command);
	nearest_advise(&nearest, error, hint);
	return -EINVAL;
}

static int apply(struct settings *settings, int code, struct error *error)
{
	const struct lacking_row *lacking;
	const struct option_row *row;

	for (int i = 0; (row = option_at((size_t)i)); i++)
		if ((row->fronts & settings->front) &&
		    (code == row->letter || code == LONG_OPTION + i))
			return row->handler(settings, row, optarg, error);
	for (int i = 0; (lacking = option_lacking_at((size_t)i)); i++) {
		if (code != lacking->letter && code != LONG_LACKING + i)
			continue;
		error_describe(error, "evtop does not have perf stat's option --%s", lacking->name);
		if (lacking->letter)
			TEXT_APPEND(error->cause, " (-%c)", lacking->letter);
		error_advise(error, "%s",
			     lacking->instead[0] ? lacking->instead : "Use perf stat for that.");
		return -ENOTSUP;
	}
	if (code == 'h')
		print_help(settings->front);
	else
		puts("evtop " EVTOP_VERSION);
	settings->answered = true;
	return 0;
}

int settings_parse(struct settings *settings, enum front front, int argc, char **argv,
		   struct error *error)
{
	struct grammar grammar = build_grammar(front);
	int result = 0;

	*settings = (struct settings){
		.front = front,
		.machine = machine_new(""),
		.capture = { .output_fd = -1, .channel = { .fd = -1, .ack_fd = -1 } },
		.log_fd = -1,
		.repeats = 1,
	};
	optind = 0;
	while (!result && !settings->answered) {
		const char *typed = argv[optind ? optind : 1];
		const int code = getopt_long(argc, argv, grammar.letters, grammar.longs.at, NULL);

		if (code == -1)
			break;
		if (code == ':') {
			result = error_set(error, EINVAL, "%s needs an argument", typed);
			error_advise(error, HELP_HINT, fronts[front].command);
		} else {
			result = code == '?' ? refuse_unknown(front, typed, error)
					     : apply(settings, code, error);
		}
	}
	VEC_FREE(grammar.longs);
	settings->capture.command = optind < argc ? argv + optind : NULL;
	return result;
}
