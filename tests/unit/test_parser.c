#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "tests/unit/suites.h"

#define FIELD(name) offsetof(struct request, name)

enum {
	READING = 1,
	RUNNING = 2,
};

struct request {
	bool all;
	uint64_t count;
	size_t colour;
	const char *text, *file;
	char *const *rest;
};

static struct choice colour_at(size_t index)
{
	return (struct choice[]){ { "red", "" }, { "green", "" }, { 0 } }[index];
}

/* clang-format off */
static const struct option_row rows[] = {
	{ .modes = ALL_MODES, .help = "A heading" },
	{ "all", 'a', NO_ARG, ALL_MODES, parser_set_flag, FIELD(all), "" },
	{ "count", 'c', ARG("N"), ALL_MODES, parser_set_count, FIELD(count), "" },
	{ "colour", 0, ARG_CHOICE(colour_at), ALL_MODES, parser_set_choice, FIELD(colour), "" },
	{ "text", 't', ARG("TEXT"), RUNNING, parser_set_text, FIELD(text), "" },
	{ "input", 'i', ARG_FILE, READING, parser_set_once, FIELD(file), "" },
};

static const struct option_table table = {
	rows, ARRAY_LEN(rows),
	(const struct lacking_table[]){ { "stat", &(const struct lacking_row){ "sync", 'S', "Run sync." }, 1, ALL_MODES }, { 0 } },
	(const char *const[]){ "reading", "running", NULL },
};

static const struct syntax
	reading = { .name = "read", .options = &table, .mode = READING, .operand = { .argument = ARG_FILE, .handler = parser_set_once, .detail = FIELD(file) } },
	running = { .name = "run", .options = &table, .mode = RUNNING, .operand = { .argument = ARG_OF(COMMAND, "COMMAND"), .detail = FIELD(rest) } },
	verbatim = { .name = "verbatim", .operand = { .argument = ARG_OF(WORDS, "WORD"), .detail = FIELD(rest) } },
	bare = { .name = "bare" };
/* clang-format on */

struct parsed {
	char line[128], *argv[16];
	struct request request;
	struct error error;
};

static int parse(struct parsed *parsed, const struct syntax *syntax, const char *words)
{
	int argc = 0;

	*parsed = (struct parsed){ 0 };
	TEXT_FORMAT(parsed->line, "%s %s", syntax->name, words);
	for (char *rest = parsed->line; rest;)
		parsed->argv[argc++] = strsep(&rest, " ");
	return parser_parse(syntax, &parsed->request, argc, parsed->argv, &parsed->error);
}

START_TEST(every_spelling_means_the_same)
{
	static const char *const lines[] = {
		"-a -c 7 --colour green f",   "-ac7 --colour=green -if",
		"f --al --cou=7 --col green", "--count 1 --input f --all --colour green -c 0x7",
		"-ac 7 --colour green -- f",
	};
	struct parsed parsed;

	for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
		ck_assert_msg(!parse(&parsed, &reading, lines[i]), "%s", lines[i]);
		ck_assert(parsed.request.all && parsed.request.count == 7 &&
			  parsed.request.colour == 1);
		ck_assert_str_eq(parsed.request.file, "f");
	}
}
END_TEST

START_TEST(options_end_where_they_should)
{
	struct parsed parsed;

	ck_assert_int_eq(parse(&parsed, &running, "-t -- ls -a"), 0);
	ck_assert_str_eq(parsed.request.text, "--");
	ck_assert(parsed.request.rest == parsed.argv + 3 && !parsed.request.all);
	ck_assert_int_eq(parse(&parsed, &running, "-a --"), 0);
	ck_assert_ptr_null(parsed.request.rest);
	ck_assert_int_eq(parse(&parsed, &reading, "-- -a"), 0);
	ck_assert_str_eq(parsed.request.file, "-a");
	ck_assert_int_eq(parse(&parsed, &verbatim, "--help"), 0);
	ck_assert_ptr_eq(parsed.request.rest, parsed.argv + 1);
	ck_assert_int_eq(parse(&parsed, &bare, "-h --nonsense"), PARSER_WANTS_HELP);
}
END_TEST

START_TEST(a_refusal_names_the_fault)
{
	static const struct {
		const struct syntax *syntax;
		const char *line, *cause, *remedy;
	} cases[] = {
		{ &reading, "--cuont=1", "unknown option '--cuont'", "Did you mean '--count'?" },
		{ &reading, "-az", "unknown option '-z'", "`evtop read --help`" },
		{ &reading, "--co 1", "ambiguous option '--co'", "`evtop read --help`" },
		{ &reading, "f -c", "-c needs an argument", "`evtop read --help`" },
		{ &reading, "--al=1", "--al takes no argument", "" },
		{ &reading, "-c 4294967296", "--count cannot be '4294967296'", "to 4294967295." },
		{ &reading, "--colour gren", "there is no colour 'gren'", "are: red, green." },
		{ &reading, "-i a b", "there can be only one FILE, not both 'a' and 'b'", "Keep" },
		{ &reading, "--text x", "--text is an option of running only", "" },
		{ &running, "-i x", "-i is an option of reading only", "" },
		{ &running, "-S", "perf stat's option --sync (-S) is not supported", "Run sync." },
		{ &bare, "x", "bare takes no arguments, and got 'x'", "" },
	};
	struct parsed parsed;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_int_lt(parse(&parsed, cases[i].syntax, cases[i].line), 0);
		ck_assert_str_eq(parsed.error.cause, cases[i].cause);
		ck_assert_msg(strstr(parsed.error.remedy, cases[i].remedy), "%s",
			      parsed.error.remedy);
	}
}
END_TEST

static void expect_distinct_options(const struct syntax *syntax)
{
	const struct option_row *row, *later;

	for (size_t position = 0; (row = parser_next_row(syntax, &position));)
		for (size_t rest = position; row->name && (later = parser_next_row(syntax, &rest));)
			ck_assert_msg(!later->name ||
					      (!text_equal(row->name, later->name) &&
					       (!row->letter || row->letter != later->letter)),
				      "evtop %s: --%s clashes with --%s", syntax->name, row->name,
				      later->name);
}

START_TEST(no_command_has_a_name_or_a_letter_twice)
{
	const struct command *command;

	expect_distinct_options(&command_live.syntax);
	for (size_t i = 0; (command = command_at(i)); i++)
		expect_distinct_options(&command->syntax);
}
END_TEST

SUITE(parser, every_spelling_means_the_same, options_end_where_they_should,
      a_refusal_names_the_fault, no_command_has_a_name_or_a_letter_twice);
