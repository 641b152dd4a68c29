#include "event/meaning.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

/* Sorted by name. */
static const struct line {
	const char *name, *text;
} lines[] = {
#include <meaning_lines.h>
};

static const char *const common[] = {
#include <meaning_common.h>
};

static const struct detail {
	enum {
		PAIR,
		NOTE,
		NOTE_IF,
		NOTE_UNLESS,
		FIELD
	} kind;
	const char *event, *field; /* globs */
	const char *unit, *text;
} details[] = {
#include <meaning_details.h>
};

/* The rest of such a name is a system call. */
static const struct {
	const char *prefix, *words;
} syscall_edges[] = {
	{ "syscalls:sys_enter_", "entry to" },
	{ "syscalls:sys_exit_", "return from" },
};

/* The words in which the names of a pair differ. */
static const char *const opposites[][2] = {
	{ "enter", "exit" },  { "entry", "exit" },   { "begin", "end" },  { "start", "end" },
	{ "start", "done" },  { "start", "finish" }, { "start", "stop" }, { "start", "complete" },
	{ "enter", "leave" }, { "begin", "done" },
};

static int compare_to_line(const void *name, const void *line)
{
	return strcmp(name, ((const struct line *)line)->name);
}

static const char *find_line(const char *name)
{
	const struct line *line =
		bsearch(name, lines, ARRAY_LEN(lines), sizeof(*lines), compare_to_line);

	return line ? line->text : "";
}

struct meaning meaning_of(const char *tracepoint)
{
	struct meaning meaning;

	TEXT_COPY(meaning.text, find_line(tracepoint));
	for (size_t i = 0; i < ARRAY_LEN(syscall_edges); i++) {
		char name[EVENT_NAME_SIZE];

		if (!text_starts_with(tracepoint, syscall_edges[i].prefix))
			continue;
		const char *call = tracepoint + strlen(syscall_edges[i].prefix);

		TEXT_FORMAT(name, "syscall:%s", call);
		TEXT_FORMAT(meaning.text, "%s %s%s%s", syscall_edges[i].words, call,
			    *find_line(name) ? ", which " : "", find_line(name));
	}
	return meaning;
}

static bool matches(const char *glob, const char *name)
{
	return fnmatch(glob, name, FNM_EXTMATCH) == 0;
}

struct field_meaning meaning_of_field(const char *tracepoint, const char *field)
{
	const struct detail *best = NULL;

	for (const struct detail *detail = details; detail < details + ARRAY_LEN(details); detail++)
		if (detail->kind == FIELD && matches(detail->field, field) &&
		    (best ? text_equal(detail->event, tracepoint) &&
				     !text_equal(best->event, tracepoint)
			  : matches(detail->event, tracepoint)))
			best = detail;
	return (struct field_meaning){ best ? best->text : "", best ? best->unit : "" };
}

static bool has_field(const struct tracepoint_format *format, const char *glob)
{
	VEC_EACH(field, format->fields)
		if (matches(glob, field->name))
			return true;
	return false;
}

static bool is_fitting_note(const struct detail *detail, const struct tracepoint_format *format)
{
	if (detail->kind != NOTE_IF && detail->kind != NOTE_UNLESS)
		return detail->kind == NOTE;
	return format && has_field(format, detail->field) == (detail->kind == NOTE_IF);
}

const char *meaning_note(const char *event, const struct tracepoint_format *format, size_t index)
{
	for (const struct detail *detail = details; detail < details + ARRAY_LEN(details); detail++)
		if (is_fitting_note(detail, format) && matches(detail->event, event) && !index--)
			return detail->text;
	return NULL;
}

const char *meaning_common(size_t index)
{
	return index < ARRAY_LEN(common) ? common[index] : NULL;
}

/* Underscores part the words of a name. */
static void add_with_word_replaced(name_list *names, const char *name, const char *word,
				   const char *other)
{
	const char *at = strchrnul(name, ':');

	while (*at && (at = strstr(at + 1, word)))
		if (strchr(":_", at[-1]) && strchr("_", at[strlen(word)]))
			*VEC_PUSH(*names) = alloc_printf("%.*s%s%s", (int)(at - name), name, other,
							 at + strlen(word));
		else if (!*at)
			break;
}

name_list meaning_possible_pairs(const char *tracepoint)
{
	name_list names = { 0 };

	for (const struct detail *detail = details; detail < details + ARRAY_LEN(details);
	     detail++) {
		if (detail->kind == PAIR && text_equal(detail->event, tracepoint))
			*VEC_PUSH(names) = alloc_string(detail->text);
		if (detail->kind == PAIR && text_equal(detail->text, tracepoint))
			*VEC_PUSH(names) = alloc_string(detail->event);
	}
	for (size_t i = 0; i < ARRAY_LEN(opposites); i++) {
		add_with_word_replaced(&names, tracepoint, opposites[i][0], opposites[i][1]);
		add_with_word_replaced(&names, tracepoint, opposites[i][1], opposites[i][0]);
	}
	*VEC_PUSH(names) = alloc_printf("%s_done", tracepoint);
	if (matches("*_done", tracepoint))
		*VEC_PUSH(names) = alloc_printf("%.*s", (int)(strlen(tracepoint) - strlen("_done")),
						tracepoint);
	return names;
}
