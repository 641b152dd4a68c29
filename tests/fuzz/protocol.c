/* Bytes on the control channel. The byte 0xff stands for the channel running empty. */
#include "capture/control/protocol.h"
#include "tests/fuzz/fuzz.h"

static void check(const struct control_command *command)
{
	const size_t length = strnlen(command->argument, sizeof(command->argument));

	REQUIRE(command->verb <= VERB_INVALID && length < sizeof(command->argument));
	REQUIRE(command->verb != VERB_INVALID || length);
	REQUIRE(command->verb != VERB_BEGIN || (length && length < WINDOW_NAME_SIZE));
	REQUIRE(command->verb != VERB_REGION_BEGIN || length <= PROTOCOL_REGION_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct protocol protocol = { 0 };
	struct control_command command;

	for (size_t at = 0; at < size; at++)
		if (data[at] == 0xff ? protocol_idle(&protocol, &command)
				     : protocol_feed(&protocol, (char)data[at], &command))
			check(&command);

	/* Whatever came before, the next line is understood. */
	if (protocol_feed(&protocol, '\n', &command))
		check(&command);
	for (const char *byte = "ping"; *byte; byte++)
		REQUIRE(!protocol_feed(&protocol, *byte, &command));
	REQUIRE(protocol_feed(&protocol, '\n', &command) && command.verb == VERB_PING);
	return 0;
}
