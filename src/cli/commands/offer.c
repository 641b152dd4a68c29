#include "cli/commands/offer.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "event/window_spec.h"
#include "explain/explain.h"
#include "kernel/resolve/syscalls.h"
#include "kernel/resolve/window_plan.h"

void offer_begin(const char *kind, size_t number)
{
	printf("%s %zu\n", kind, number);
}

/* Returns the part of the word that is to be completed. */
static const char *begin_words(const char *word, size_t kept)
{
	offer_begin("words", kept);
	return word + kept;
}

void offer_word(const char *typed, const char *word, const char *meaning)
{
	if (text_starts_with(word, typed))
		printf("%s\t%s\n", TEXT_SAFE(word), TEXT_SAFE(meaning));
}

void offer_commands(const char *typed)
{
	const struct command_row *command;

	for (size_t i = 0; (command = command_at(i)); i++)
		if (command->help)
			offer_word(typed, command->name, command->help);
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

	for (size_t i = 0; (name = explain_well_known(i)); i++)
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
			offer_word(typed, word, explain_meaning(entry).text);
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

static void offer_windows(const char *word, size_t start)
{
	const char *typed = word + start;
	struct spec_form form;

	for (enum spec_kind kind = 0; window_spec_form(kind, &form); kind++) {
		if (!text_starts_with(typed, form.start))
			continue;
		if (kind == SPEC_SYSCALL || kind == SPEC_TRACEPOINTS) {
			(kind == SPEC_SYSCALL ? offer_syscalls
					      : offer_pair)(word, start + strlen(form.start));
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

static const struct {
	const char *what; /* an option, or a placeholder */
	void (*offer)(const char *word, size_t start);
} sources[] = {
	{ "--event", offer_events }, { "EVENT", offer_events },      { "GLOB", offer_events },
	{ "WINDOW", offer_windows }, { "--control", offer_control }, { "TOPIC", offer_topics },
	{ "FILE", offer_files },     { "--user", offer_users },      { "--pid", offer_pids },
	{ "--tid", offer_pids },
};

void offer_values(const char *option, const char *argument, const char *word, size_t start)
{
	char *choices, *rest;

	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		if (text_equal(sources[i].what, option) || text_equal(sources[i].what, argument)) {
			sources[i].offer(word, start);
			return;
		}
	begin_words(word, start);
	rest = choices = strchr(argument, '|') ? alloc_string(argument) : NULL;
	while (rest)
		offer_word(word + start, strsep(&rest, "|"), "");
	free(choices);
}
