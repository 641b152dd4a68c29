/* The control protocol: bytes in, commands out. Pure. A zeroed parser is ready. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "stream/record.h"

enum {
	PROTOCOL_LINE_SIZE = 256,
	PROTOCOL_REGION_MAX = 63, /* bytes of a name that count */
	PROTOCOL_ACK_SIZE = 5
};

#define PROTOCOL_ACK "ack\n"
#define PROTOCOL_ERR "err\n"

enum verb {
	VERB_ENABLE,
	VERB_DISABLE,
	VERB_BEGIN,
	VERB_END,
	VERB_PING,
	VERB_SNAPSHOT,
	VERB_EVLIST,
	VERB_STOP,
	VERB_REGION_BEGIN, /* evtop.h's: a thread's id, perhaps @ and a slot, then a name in
			      hexadecimal */
	VERB_REGION_END,   /* a thread's id */
	VERB_INVALID,
};

struct control_command {
	enum verb verb;
	uint32_t tid;  /* of a region, whose decoded name is the argument */
	bool has_slot; /* a marker that waits there, and not for an ack */
	uint32_t slot;
	char argument[PROTOCOL_LINE_SIZE]; /* for VERB_INVALID, what is wrong */
};

struct protocol {
	char line[PROTOCOL_LINE_SIZE];
	size_t length;
	bool overlong;
};

/* Takes one byte. Returns true when it completed a command. */
bool protocol_feed(struct protocol *protocol, char byte, struct control_command *command);

/* The channel ran empty, which ends a command unless what has come so far only begins one. */
bool protocol_idle(struct protocol *protocol, struct control_command *command);
