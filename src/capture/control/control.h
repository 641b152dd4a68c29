/* Serves a control channel: reads commands, applies them to the gate, and acks each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "capture/control/channel.h"
#include "capture/control/gate.h"
#include "capture/control/protocol.h"
#include "capture/control/regions.h"

/* Set `gate` on a zeroed one, and open its channel. */
struct control {
	struct channel channel;
	struct protocol protocol;
	struct gate *gate;
	struct regions *regions; /* only on the channel that carries markers */
	bool stop;               /* a client asked for the run to end */
	bool finished;           /* the run has ended: commands are acked and do nothing */
	bool at_end;             /* it has no writer */
	uint64_t acks, lost_acks;
};

/*
 * Call when the channel is readable. Serves only a few, so timers get a turn. False at its end.
 */
bool control_serve(struct control *control);

/* Serves what is queued already, and nothing after that. */
void control_finish(struct control *control);
