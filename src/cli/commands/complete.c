/*
 * evtop complete WORD...: for the scripts in src/cli/shell. The words are those after `evtop`, and
 * the last, which may be empty, is the one under the cursor.
 *
 * The first line of the answer is a kind and a number:
 *
 *	words N                        the lines that follow, each WORD, a tab and its meaning
 *	files N, users N, pids N       the shell knows those itself
 *	command N                      word N, counted from 0, starts another program's command line
 *
 * Except for `command`, the first N bytes of the word stay, and the rest is completed. A WORD that
 * ends in a colon or a dot is unfinished, and gets no space after it.
 */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/list_usdt.h"
#include "event/meaning.h"
#include "event/window_spec.h"
#include "kernel/resolve/syscalls.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "kernel/resolve/window_plan.h"
#include "kernel/split/split_keys.h"
#include "prove/experiment.h"

static void offer_begin(const char *kind, size_t number)
{
	printf("%s %zu\n", kind, number);
}

/* Returns the part of the word that is to be completed. */
static const char *begin_words(const char *word, size_t kept)
{
	offer_begin("words", kept);
	return word + kept;
}

/* A word is offered only if it begins with what was typed. */
static void offer_word(const char *typed, const char *word, const char *meaning)
{
	if (text_starts_with(word, typed))
		printf("%s\t%s\n", TEXT_SAFE(word), TEXT_SAFE(meaning));
}

static void offer_commands(const char *typed)
{
	const struct command *command;

	for (size_t i = 0; (command = command_at(i)); i++)
		offer_word(typed, command->syntax.name, command->summary);
}

/* Where the last item of the list at word[start] begins. */
static size_t last_item(const char *word, size_t start, const char *separators)
{
	for (size_t i = start; word[i]; i++)
		if (strchr(separators, word[i]))
			start = i + 1;
	return start;
}

static void add_tracepoint(struct catalog *catalog, char *name)
{
	*VEC_PUSH(catalog->entries) = (struct catalog_entry){
		.name = name,
		.family = alloc_printf("%.*s", (int)strcspn(name, ":"), name),
		.meaning = alloc_string(""),
		.kind = EVENT_TRACEPOINT,
	};
}

/* The shell in which `sudo evtop` is typed may not read tracefs, so offer the usual ones. */
static void guess_tracepoints(struct catalog *catalog)
{
	const char *name;

	for (size_t i = 0; (name = meaning_common(i)); i++)
		add_tracepoint(catalog, alloc_string(name));
	for (uint32_t number = 0; number < WINDOW_PLAN_SYSCALLS; number++) {
		if (!(name = syscalls_name(number)))
			continue;
		add_tracepoint(catalog, alloc_printf("syscalls:sys_enter_%s", name));
		add_tracepoint(catalog, alloc_printf("syscalls:sys_exit_%s", name));
	}
}

/* There are thousands of tracepoints, so until a colon is typed their systems stand for them. */
static void offer_catalog(const char *typed, bool only_tracepoints, const char *suffix)
{
	struct machine *machine = machine_new("");
	const char *system = "";
	struct catalog catalog;

	resolve_catalog(machine, &catalog);
	/* They are too many to offer before a letter is typed. */
	if (*typed && !only_tracepoints && !strchr(typed, ':') && vendor_catalog_is_useful())
		vendor_catalog_list(&catalog);
	if (catalog.tracepoints.cause[0])
		guess_tracepoints(&catalog);
	VEC_EACH(entry, catalog.entries) {
		char word[EVENT_NAME_SIZE + 2];

		if (entry->kind != EVENT_TRACEPOINT) {
			if (!only_tracepoints)
				offer_word(typed, entry->name, entry->meaning);
			if (!only_tracepoints && entry->alias)
				offer_word(typed, entry->alias, entry->meaning);
		} else if (strchr(typed, ':')) {
			TEXT_FORMAT(word, "%s%s", entry->name, suffix);
			offer_word(typed, word, meaning_of(entry->name).text);
		} else if (!text_equal(system, entry->family)) {
			system = entry->family;
			TEXT_FORMAT(word, "%s:", system);
			offer_word(typed, word, "tracepoints");
		}
	}
	catalog_free(&catalog);
	machine_free(machine);
}

static void offer_events(const char *word, size_t start)
{
	offer_catalog(begin_words(word, last_item(word, start, ",{")), false, "");
}

static void offer_syscalls(const char *word, size_t start)
{
	const char *typed = begin_words(word, last_item(word, start, ","));

	for (uint32_t number = 0; number < WINDOW_PLAN_SYSCALLS; number++)
		if (syscalls_name(number))
			offer_word(typed, syscalls_name(number), "");
}

static void offer_pair(const char *word, size_t start)
{
	const char *dots = strstr(word + start, "..");

	offer_catalog(begin_words(word, dots ? (size_t)(dots + 2 - word) : start), true,
		      dots ? "" : "..");
}

/* What follows usdt:BINARY: is a provider, and then two of its probes. */
static void offer_sites(const usdt_site_list *sites, const char *word, size_t start)
{
	const char *colon = strchr(word + start, ':'), *dots = colon ? strstr(colon, "..") : NULL;
	const char *typed = begin_words(word, dots    ? (size_t)(dots + 2 - word)
					      : colon ? (size_t)(colon + 1 - word)
						      : start);
	const char *offered = "";

	for (size_t i = 0; i < sites->len; i += usdt_notes_count(sites, i)) {
		const struct usdt_site *site = &sites->at[i];
		char provider[EVENT_NAME_SIZE], name[EVENT_NAME_SIZE];

		TEXT_FORMAT(provider, "%s:", site->provider);
		TEXT_FORMAT(name, "%s%s", site->name, dots ? "" : "..");
		if (!colon && !text_equal(offered, site->provider))
			offer_word(typed, provider, "static probes");
		else if (colon && text_starts_with(word + start, provider))
			offer_word(typed, name, "");
		offered = site->provider;
	}
}

static void offer_usdt(const char *word, size_t start)
{
	const size_t length = strcspn(word + start, ":");
	char *binary = alloc_printf("%.*s", (int)length, word + start);
	usdt_site_list sites;
	struct elf_file file;
	struct error ignored;

	if (!word[start + length]) {
		offer_begin("files", start);
	} else if (list_usdt_read(binary, &file, &sites, &ignored)) {
		begin_words(word, start);
	} else {
		offer_sites(&sites, word, start + length + 1);
		VEC_FREE(sites);
		elf_file_close(&file);
	}
	free(binary);
}

static void offer_listing(const char *word, size_t start)
{
	if (text_starts_with(word + start, LIST_USDT_PREFIX)) {
		offer_begin("files", start + strlen(LIST_USDT_PREFIX));
		return;
	}
	offer_events(word, start);
	offer_word(word + start, LIST_USDT_PREFIX, "the static probes of a program");
}

static void offer_windows(const char *word, size_t start)
{
	static void (*const offers[])(const char *word, size_t start) = {
		[SPEC_SYSCALL] = offer_syscalls,
		[SPEC_USDT] = offer_usdt,
		[SPEC_TRACEPOINTS] = offer_pair,
	};
	const char *typed = word + start;
	struct spec_form form;

	for (enum spec_kind kind = 0; window_spec_form(kind, &form); kind++) {
		if (text_starts_with(typed, form.start) && kind < ARRAY_LEN(offers) &&
		    offers[kind]) {
			offers[kind](word, start + strlen(form.start));
			return;
		}
	}
	begin_words(word, start);
	for (enum spec_kind kind = 0; window_spec_form(kind, &form); kind++)
		offer_word(typed, form.start, form.usage);
}

static void offer_control(const char *word, size_t start)
{
	if (text_starts_with(word + start, "fifo:")) {
		offer_begin("files", last_item(word, start + strlen("fifo:"), ","));
		return;
	}
	offer_word(begin_words(word, start), "fd:", "open descriptors");
	offer_word(word + start, "fifo:", "named pipes");
}

static void offer_topics(const char *word, size_t start)
{
	offer_commands(begin_words(word, start));
	offer_word(word + start, "keys", "the keys of the live view");
}

static void offer_experiments(const char *word, size_t start)
{
	const struct experiment *experiment;

	begin_words(word, start);
	for (size_t i = 0; (experiment = experiment_at(i)); i++)
		offer_word(word + start, experiment->name, experiment->title);
}

static void offer_files(__attribute__((unused)) const char *word, size_t start)
{
	offer_begin("files", start);
}

static void offer_users(__attribute__((unused)) const char *word, size_t start)
{
	offer_begin("users", start);
}

static void offer_pids(const char *word, size_t start)
{
	offer_begin("pids", last_item(word, start, ","));
}

/* The latest -e or --in. */
struct splittable {
	enum argument_kind kind;
	const char *text;
};

/* As --by does, this takes the last item of the list. Of a glob, it takes the keys of the first. */
static split_key_list list_event_keys(const char *list)
{
	struct machine *machine = machine_new("");
	event_list events = { 0 };
	split_key_list keys = { 0 };
	struct error ignored;

	resolve_events(machine, list, &events, &ignored);
	VEC_EACH(event, events)
		if (event->item == events.at[events.len - 1].item) {
			split_keys_of_event(machine, &event->info, &keys, &ignored);
			break;
		}
	VEC_FREE(events);
	machine_free(machine);
	return keys;
}

static bool is_listed(const char *list, const char *end, const char *name)
{
	for (const char *at = list; at < end; at += strcspn(at, ",") + 1)
		if (text_starts_with(at, name) && at[strlen(name)] == ',')
			return true;
	return false;
}

static void offer_keys(struct splittable before, bool for_sum, const char *word, size_t start)
{
	const char *typed = begin_words(word, for_sum ? start : last_item(word, start, ","));
	split_key_list keys = { 0 };

	if (before.kind == ARGUMENT_EVENTS)
		keys = list_event_keys(before.text);
	else if (before.kind == ARGUMENT_WINDOW && text_starts_with(before.text, "syscall:"))
		split_keys_of_syscalls(&keys);
	VEC_EACH(key, keys) {
		char histogram[sizeof(key->name) + sizeof(":log2")];

		TEXT_FORMAT(histogram, "%s:log2", key->name);
		if ((key->is_quantity || !for_sum) && !is_listed(word + start, typed, key->name))
			offer_word(typed, key->name, key->meaning);
		if (key->is_quantity && !for_sum && strchr(typed, ':'))
			offer_word(typed, histogram, "a histogram, by powers of two");
	}
	VEC_FREE(keys);
}

/* Prints a whole answer, for the argument that begins at word[start]. */
static void complete_argument(const struct argument *argument, struct splittable before,
			      const char *word, size_t start)
{
	static void (*const offers[])(const char *word, size_t start) = {
		[ARGUMENT_FILE] = offer_files,      [ARGUMENT_EVENTS] = offer_events,
		[ARGUMENT_WINDOW] = offer_windows,  [ARGUMENT_CONTROL] = offer_control,
		[ARGUMENT_PIDS] = offer_pids,       [ARGUMENT_USER] = offer_users,
		[ARGUMENT_TOPIC] = offer_topics,    [ARGUMENT_EXPERIMENT] = offer_experiments,
		[ARGUMENT_LISTING] = offer_listing,
	};
	const char *name;

	if (argument->kind == ARGUMENT_KEYS || argument->kind == ARGUMENT_QUANTITY) {
		offer_keys(before, argument->kind == ARGUMENT_QUANTITY, word, start);
		return;
	}
	if (argument->kind < ARRAY_LEN(offers) && offers[argument->kind]) {
		offers[argument->kind](word, start);
		return;
	}
	begin_words(word, start);
	for (size_t i = 0; argument->choice_at && (name = argument->choice_at(i).name); i++)
		offer_word(word + start, name, "");
}

/* As for the parser, the start of a name is enough. */
static const struct option_row *find_long(const struct syntax *syntax, const char *name,
					  size_t length)
{
	const struct option_row *row, *found = NULL;

	for (size_t position = 0; (row = parser_next_row(syntax, &position));)
		if (row->name && strncmp(row->name, name, length) == 0 &&
		    (!found || !row->name[length]))
			found = row;
	return found;
}

/*
 * The argument that an option in the word takes, or NULL. `*start` is where it begins in the word,
 * and stays 0 if it is the next word.
 */
static const struct argument *find_argument(const struct syntax *syntax, const char *word,
					    size_t *start)
{
	const struct option_row *row;

	if (text_starts_with(word, "--")) {
		const size_t length = strcspn(word, "=");

		row = find_long(syntax, word + 2, length - 2);
		*start = word[length] ? length + 1 : 0;
		return row && row->argument.placeholder ? &row->argument : NULL;
	}
	for (size_t i = 1; word[i]; i++)
		for (size_t position = 0; (row = parser_next_row(syntax, &position));)
			if (row->letter == word[i] && row->argument.placeholder) {
				*start = word[i + 1] ? i + 1 : 0;
				return &row->argument;
			}
	return NULL;
}

static void complete_option(const struct syntax *syntax, struct splittable before, const char *word)
{
	size_t start = 0;
	const struct argument *argument = find_argument(syntax, word, &start);
	const struct option_row *row;

	if (argument && start) {
		complete_argument(argument, before, word, start);
		return;
	}
	offer_begin("words", 0);
	for (size_t position = 0; (row = parser_next_row(syntax, &position));) {
		char spelling[64];

		if (!row->name || !row->help)
			continue;
		if (word[1] && word[1] == row->letter)
			TEXT_FORMAT(spelling, "-%c", row->letter);
		else
			TEXT_FORMAT(spelling, "--%s", row->name);
		offer_word(word, spelling, row->help);
	}
}

static void note_argument(const struct argument *argument, const char *text,
			  struct splittable *before)
{
	if (argument->kind == ARGUMENT_EVENTS || argument->kind == ARGUMENT_WINDOW)
		*before = (struct splittable){ argument->kind, text };
}

/* The command's own arguments begin at words[first]. */
static void complete(const struct syntax *syntax, char *const *words, size_t first)
{
	const struct argument *operand = &syntax->operand.argument, *awaited = NULL;
	struct splittable before = { ARGUMENT_OTHER, "" };
	bool options = true;

	for (size_t i = first; words[i]; i++) {
		const bool is_option = options && words[i][0] == '-', is_last = !words[i + 1];
		size_t start = 0;

		if (awaited && is_last) {
			complete_argument(awaited, before, words[i], 0);
		} else if (awaited) {
			note_argument(awaited, words[i], &before);
			awaited = NULL;
		} else if (!is_option && operand->kind == ARGUMENT_COMMAND) {
			offer_begin("command", i);
			return;
		} else if (is_last) {
			if (is_option)
				complete_option(syntax, before, words[i]);
			else
				complete_argument(operand, before, words[i], 0);
		} else if (is_option && (options = !text_equal(words[i], "--"))) {
			awaited = find_argument(syntax, words[i], &start);
			if (awaited && start) {
				note_argument(awaited, words[i] + start, &before);
				awaited = NULL;
			}
		}
	}
}

static int run(void *request, __attribute__((unused)) struct error *error)
{
	char *const *words = *(char *const **)request;
	const bool named = words && words[0][0] != '-';
	const struct command *command = command_find(named ? words[0] : "");

	if (!words || (named && !words[1])) {
		offer_begin("words", 0);
		offer_commands(words ? words[0] : "");
	} else if (command) {
		complete(&command->syntax, words, named);
	} else {
		offer_begin("words", 0);
	}
	return 0;
}

const struct command command_complete = {
	.syntax = { .name = "complete", .operand = { .argument = ARG_OF(WORDS, "WORD") } },
	.request_size = sizeof(char *const *),
	.run = run,
};
