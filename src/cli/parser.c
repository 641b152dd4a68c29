#include "cli/parser.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"

/* What getopt_long() returns, besides letters. */
enum {
	CODE_OPERAND = 1,
	CODE_ROW = 0x1000,     /* plus the row's index */
	CODE_LACKING = 0x2000, /* likewise */
};

struct parser {
	const struct syntax *syntax;
	const struct option_table *table;
	void *request;
	VEC(struct option) longs;
	VEC(char) letters;
	name_list abbreviations;
	char help_hint[96];
};

void *parser_field(void *request, const struct option_row *row)
{
	return (char *)request + row->detail;
}

int parser_number(const struct option_row *row, const char *text, uint64_t least, uint64_t most,
		  uint64_t *number, struct error *error)
{
	if (text_to_u64(text, number) && *number >= least && *number <= most)
		return 0;
	error_describe(error, "--%s cannot be '%s'", row->name, text);
	error_advise(error, "Give a whole number%s, from %" PRIu64 " to %" PRIu64 ".",
		     text_equal(row->argument.placeholder, "MS") ? " of milliseconds" : "", least,
		     most);
	return -EINVAL;
}

OPTION_HANDLER(parser_set_flag)
{
	*(bool *)parser_field(request, row) = true;
	return 0;
}

OPTION_HANDLER(parser_clear_flag)
{
	*(bool *)parser_field(request, row) = false;
	return 0;
}

OPTION_HANDLER(parser_set_text)
{
	*(const char **)parser_field(request, row) = text;
	return 0;
}

OPTION_HANDLER(parser_set_once)
{
	const char *earlier = *(const char **)parser_field(request, row);

	if (!earlier)
		return parser_set_text(request, row, text, error);
	error_describe(error, "there can be only one %s%s, not both '%s' and '%s'",
		       row->name ? "--" : "", row->name ? row->name : row->argument.placeholder,
		       earlier, text);
	error_advise(error,
		     row->argument.kind == ARGUMENT_EVENTS || row->argument.kind == ARGUMENT_LISTING
			     ? "Quote a glob, so that the shell leaves it alone."
			     : "Keep one of them.");
	return -EINVAL;
}

OPTION_HANDLER(parser_set_count)
{
	return parser_number(row, text, 0, UINT32_MAX, parser_field(request, row), error);
}

OPTION_HANDLER(parser_set_choice)
{
	struct nearest nearest = { .word = text };
	char advice[256] = "The choices are:";
	const char *name;

	for (size_t i = 0; (name = row->argument.choice_at(i).name); i++) {
		if (text_equal(name, text)) {
			*(size_t *)parser_field(request, row) = i;
			return 0;
		}
		nearest_offer(&nearest, name);
		TEXT_APPEND(advice, "%s %s", i ? "," : "", name);
	}
	TEXT_APPEND(advice, ".");
	error_describe(error, "there is no %s '%s'", row->name, text);
	nearest_advise(&nearest, error, advice);
	return -EINVAL;
}

OPTION_HANDLER(parser_ignore)
{
	return 0;
}

static OPTION_HANDLER(ask_for_help)
{
	return PARSER_WANTS_HELP;
}

static const struct option_table *table_of(const struct syntax *syntax)
{
	static const struct option_table empty;

	return syntax->options ? syntax->options : &empty;
}

/* --help follows the table's own rows. */
static const struct option_row *row_at(const struct option_table *table, size_t index)
{
	static const struct option_row help = { "help",       'h', NO_ARG,          ALL_MODES,
						ask_for_help, 0,   "show the usage" };

	if (index < table->count)
		return &table->rows[index];
	return index == table->count ? &help : NULL;
}

static bool has_row(const struct syntax *syntax, const struct option_row *row)
{
	return !syntax->mode || (row->modes & syntax->mode);
}

const struct option_row *parser_next_row(const struct syntax *syntax, size_t *position)
{
	const struct option_row *row;

	do
		row = row_at(table_of(syntax), (*position)++);
	while (row && !has_row(syntax, row));
	return row;
}

struct lacking {
	const struct lacking_row *row; /* NULL past the last */
	const char *perf_command;
};

static struct lacking lacking_at(const struct parser *parser, size_t index)
{
	const unsigned mode = parser->syntax->mode;

	for (const struct lacking_table *table = parser->table->lacking;
	     table && table->perf_command; table++) {
		if (mode && !(table->modes & mode))
			continue;
		if (index < table->count)
			return (struct lacking){ &table->rows[index], table->perf_command };
		index -= table->count;
	}
	return (struct lacking){ 0 };
}

static void declare(struct parser *parser, const char *name, char letter, int has_argument,
		    size_t code)
{
	*VEC_PUSH(parser->longs) = (struct option){ name, has_argument, NULL, (int)code };
	if (letter)
		*VEC_PUSH(parser->letters) = letter;
	if (letter && has_argument == required_argument)
		*VEC_PUSH(parser->letters) = ':';
}

/* How many of the names, each of which ends with a space, begin as that word does. */
static size_t count_beginning(const char *names, const char *word, size_t length)
{
	size_t count = 0;

	for (; *names; names = strchr(names, ' ') + 1)
		count += strncmp(names, word, length) == 0;
	return count;
}

/* getopt_long() takes the first name that is exact, so these come after the real ones. */
static void declare_abbreviations(struct parser *parser, struct option option)
{
	const char *first = parser->syntax->first_options;
	char whole[64];

	TEXT_FORMAT(whole, "%s ", option.name);
	if (!first || !count_beginning(first, whole, strlen(whole)))
		return;
	for (size_t length = 1; length < strlen(option.name); length++)
		if (count_beginning(first, whole, length) == 1) {
			*VEC_PUSH(parser->abbreviations) = alloc_printf("%.*s", (int)length, whole);
			declare(parser, parser->abbreviations.at[parser->abbreviations.len - 1], 0,
				option.has_arg, (size_t)option.val);
		}
}

/* Puts the table into the form that getopt_long() takes. */
static void declare_all(struct parser *parser)
{
	const struct option_table *table = parser->table;
	const struct option_row *row;
	struct lacking lacking;

	/* '+' stops at the first operand, '-' returns each, and ':' tells of a missing argument. */
	*VEC_PUSH(parser->letters) =
		parser->syntax->operand.argument.kind == ARGUMENT_COMMAND ? '+' : '-';
	*VEC_PUSH(parser->letters) = ':';
	for (size_t i = 0; (row = row_at(table, i)); i++)
		if (row->name && has_row(parser->syntax, row))
			declare(parser, row->name, row->letter,
				row->argument.placeholder ? required_argument : no_argument,
				CODE_ROW + i);
	for (size_t i = 0; (lacking = lacking_at(parser, i)).row; i++)
		declare(parser, lacking.row->name, lacking.row->letter, optional_argument,
			CODE_LACKING + i);
	for (size_t i = 0, real = parser->longs.len; i < real; i++)
		declare_abbreviations(parser, parser->longs.at[i]);
	*VEC_PUSH(parser->longs) = (struct option){ 0 };
	*VEC_PUSH(parser->letters) = '\0';
}

static int refuse_lacking(struct lacking lacking, struct error *error)
{
	const struct lacking_row *row = lacking.row;

	error_describe(error, "perf %s's option --%s", lacking.perf_command, row->name);
	if (row->letter)
		TEXT_APPEND(error->cause, " (-%c)", row->letter);
	TEXT_APPEND(error->cause, " is not supported");
	if (row->instead[0])
		error_advise(error, "%s", row->instead);
	else
		error_advise(error, "Use perf %s for that.", lacking.perf_command);
	return -ENOTSUP;
}

static int refuse_in_this_mode(const struct option_table *table, const struct option_row *row,
			       const char *word, struct error *error)
{
	const char *joint = "";

	error_describe(error, "%s is an option of", word);
	for (unsigned bit = 0; table->mode_names[bit]; bit++) {
		if (!(row->modes & (1U << bit)))
			continue;
		TEXT_APPEND(error->cause, "%s %s", joint, table->mode_names[bit]);
		joint = __builtin_popcount(row->modes >> bit) > 2 ? "," : " and";
	}
	TEXT_APPEND(error->cause, " only");
	return -EINVAL;
}

static int refuse_unknown(const struct parser *parser, const char *word, struct error *error)
{
	const bool is_long = text_starts_with(word, "--");
	struct nearest nearest = { .word = word };
	const struct option_row *row;
	size_t matches = 0;

	for (size_t i = 0; (row = row_at(parser->table, i)); i++) {
		char spelling[64];

		if (!row->name)
			continue;
		TEXT_FORMAT(spelling, "--%s", row->name);
		if (has_row(parser->syntax, row)) {
			if (is_long)
				nearest_offer(&nearest, spelling);
		} else if (is_long ? text_equal(word, spelling) : word[1] == row->letter) {
			return refuse_in_this_mode(parser->table, row, word, error);
		}
	}
	VEC_EACH(option, parser->longs)
		matches += is_long && option->name && text_starts_with(option->name, word + 2);
	error_describe(error, "%s option '%s'", matches > 1 ? "ambiguous" : "unknown", word);
	nearest_advise(&nearest, error, parser->help_hint);
	return -EINVAL;
}

/* `typed` is the word in which getopt_long() found the fault. */
static int refuse(const struct parser *parser, int code, const char *typed, struct error *error)
{
	char word[128];

	if (code == ':') {
		error_describe(error, "%s needs an argument", typed);
		error_advise(error, "%s", parser->help_hint);
		return -EINVAL;
	}
	if (text_starts_with(typed, "--"))
		TEXT_FORMAT(word, "%.*s", (int)strcspn(typed, "="), typed);
	else
		TEXT_FORMAT(word, "-%c", optopt);
	if (optopt >= CODE_ROW)
		return error_set(error, EINVAL, "%s takes no argument", word);
	return refuse_unknown(parser, word, error);
}

static int take_operand(const struct parser *parser, const char *text, struct error *error)
{
	const struct option_row *operand = &parser->syntax->operand;

	if (operand->handler)
		return operand->handler(parser->request, operand, text, error);
	return error_set(error, EINVAL, "%s takes no arguments, and got '%s'", parser->syntax->name,
			 text);
}

static int take(const struct parser *parser, int code, const char *typed, struct error *error)
{
	const struct option_table *table = parser->table;
	const struct option_row *row;
	struct lacking lacking;

	if (code == CODE_OPERAND)
		return take_operand(parser, optarg, error);
	for (size_t i = 0; (row = row_at(table, i)); i++)
		if (has_row(parser->syntax, row) &&
		    (code == row->letter || code == CODE_ROW + (int)i))
			return row->handler(parser->request, row,
					    row->argument.placeholder ? optarg : NULL, error);
	for (size_t i = 0; (lacking = lacking_at(parser, i)).row; i++)
		if (code == lacking.row->letter || code == CODE_LACKING + (int)i)
			return refuse_lacking(lacking, error);
	return refuse(parser, code, typed, error);
}

/* Leaves `optind` at the first word that it has not taken. */
static int take_options(struct parser *parser, int argc, char **argv, struct error *error)
{
	int result = 0;

	declare_all(parser);
	for (optind = 0; !result;) {
		const char *typed = argv[optind ? optind : 1];
		const int code =
			getopt_long(argc, argv, parser->letters.at, parser->longs.at, NULL);

		if (code == -1)
			break;
		result = take(parser, code, typed, error);
	}
	VEC_FREE(parser->longs);
	VEC_FREE(parser->letters);
	name_list_free(&parser->abbreviations);
	return result;
}

int parser_parse(const struct syntax *syntax, void *request, int argc, char **argv,
		 struct error *error)
{
	const enum argument_kind kind = syntax->operand.argument.kind;
	struct parser parser = { .syntax = syntax, .table = table_of(syntax), .request = request };
	int result = 0, next = 1;

	TEXT_FORMAT(parser.help_hint, "`evtop %s%s--help` lists the options.", syntax->name,
		    syntax->name[0] ? " " : "");
	if (kind != ARGUMENT_WORDS) {
		result = take_options(&parser, argc, argv, error);
		next = optind;
	}
	if (kind == ARGUMENT_COMMAND || kind == ARGUMENT_WORDS)
		*(char *const **)parser_field(request, &syntax->operand) =
			next < argc ? argv + next : NULL;
	else
		while (!result && next < argc)
			result = take_operand(&parser, argv[next++], error);
	return result;
}
