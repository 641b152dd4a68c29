#include "capture/control/protocol.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "capture/count/marker_slots.h"

enum argument {
	ARGUMENT_NONE,
	ARGUMENT_OPTIONAL,
	ARGUMENT_REQUIRED
};

static const struct {
	const char *word;
	enum argument argument;
} verbs[VERB_INVALID] = {
	[VERB_ENABLE] = { "enable", ARGUMENT_OPTIONAL },
	[VERB_DISABLE] = { "disable", ARGUMENT_OPTIONAL },
	[VERB_BEGIN] = { "begin", ARGUMENT_REQUIRED },
	[VERB_END] = { "end", ARGUMENT_OPTIONAL },
	[VERB_PING] = { "ping", ARGUMENT_NONE },
	[VERB_SNAPSHOT] = { "snapshot", ARGUMENT_NONE },
	[VERB_EVLIST] = { "evlist", ARGUMENT_OPTIONAL },
	[VERB_STOP] = { "stop", ARGUMENT_NONE },
	[VERB_REGION_BEGIN] = { "region-begin", ARGUMENT_REQUIRED },
	[VERB_REGION_END] = { "region-end", ARGUMENT_REQUIRED },
};

#define REJECT(command, ...)                                                                       \
	((command)->verb = VERB_INVALID, TEXT_FORMAT((command)->argument, __VA_ARGS__))

static void reject_word(const char *word, struct control_command *command)
{
	struct nearest nearest = { .word = word };

	for (size_t verb = 0; verb < VERB_INVALID; verb++)
		nearest_offer(&nearest, verbs[verb].word);
	REJECT(command, "unknown control command '%.64s'", word);
	if (nearest.best[0])
		TEXT_APPEND(command->argument, "; did you mean '%s'?", nearest.best);
}

static bool parse_marker(char *argument, struct control_command *command)
{
	char *slot = strsep(&argument, " ");
	const char *tid = strsep(&slot, "@"), *hex = argument ? argument : "";
	const size_t length = strlen(hex) / 2;
	uint64_t number;

	if (!text_to_u64(tid, &number) || number > UINT32_MAX || hex[2 * length] ||
	    (length > 0) != (command->verb == VERB_REGION_BEGIN))
		return false;
	command->tid = (uint32_t)number;
	if (slot && (!text_to_u64(slot, &number) || number >= MARKER_SLOTS))
		return false;
	command->slot = slot ? (uint32_t)number : 0;
	for (size_t i = 0; i < length; i++) {
		if (!text_to_u64((char[]){ '0', 'x', hex[2 * i], hex[2 * i + 1], '\0' }, &number))
			return false;
		command->argument[i] = (char)number;
	}
	command->argument[MIN(length, PROTOCOL_REGION_MAX)] = '\0';
	command->has_slot = slot;
	return true;
}

static void parse(char *line, struct control_command *command)
{
	char *argument = line + strcspn(line, " \t");
	size_t verb = 0;

	if (*argument)
		*argument++ = '\0';
	argument = text_trim(argument);
	while (verb < VERB_INVALID && strcasecmp(line, verbs[verb].word) != 0)
		verb++;
	command->verb = (enum verb)verb;
	TEXT_COPY(command->argument, argument);
	if (verb == VERB_INVALID)
		reject_word(line, command);
	else if (*argument && verbs[verb].argument == ARGUMENT_NONE)
		REJECT(command, "the control command '%s' takes no argument", verbs[verb].word);
	else if (!*argument && verbs[verb].argument == ARGUMENT_REQUIRED)
		REJECT(command, "the control command '%s' needs a name", verbs[verb].word);
	else if (verb == VERB_BEGIN && strlen(argument) >= WINDOW_NAME_SIZE)
		REJECT(command, "a window's name may have %d bytes at most", WINDOW_NAME_SIZE - 1);
	else if ((verb == VERB_REGION_BEGIN || verb == VERB_REGION_END) &&
		 !parse_marker(argument, command))
		REJECT(command, "the marker '%s' is malformed", verbs[verb].word);
}

static bool finish(struct protocol *protocol, struct control_command *command)
{
	const bool overlong = protocol->overlong;
	char *line;

	protocol->line[protocol->length] = '\0';
	command->has_slot = false;
	protocol->length = 0;
	protocol->overlong = false;
	line = text_trim(protocol->line);
	if (overlong)
		REJECT(command, "the control command '%.16s...' is longer than %d bytes", line,
		       PROTOCOL_LINE_SIZE - 1);
	else if (*line)
		parse(line, command);
	return overlong || *line;
}

bool protocol_feed(struct protocol *protocol, char byte, struct control_command *command)
{
	if (byte == '\n' || byte == '\0')
		return finish(protocol, command);
	if (protocol->length == PROTOCOL_LINE_SIZE - 1)
		protocol->overlong = true;
	else
		protocol->line[protocol->length++] = byte;
	return false;
}

static bool is_incomplete(const struct protocol *protocol)
{
	char copy[PROTOCOL_LINE_SIZE];
	const char *word;
	size_t length;

	text_copy(copy, protocol->length + 1, protocol->line);
	word = text_trim(copy);
	length = strlen(word);
	for (size_t verb = 0; verb < VERB_INVALID; verb++)
		if (strncasecmp(word, verbs[verb].word, length) == 0)
			return verbs[verb].word[length] ||
			       verbs[verb].argument == ARGUMENT_REQUIRED;
	return false;
}

bool protocol_idle(struct protocol *protocol, struct control_command *command)
{
	if (!protocol->length || (!protocol->overlong && is_incomplete(protocol)))
		return false;
	return finish(protocol, command);
}
