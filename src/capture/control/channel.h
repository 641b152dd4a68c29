/* The descriptors of a control channel: the caller's own, two fifos, or a pair that evtop makes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "capture/control/protocol.h"
#include "capture/count/marker_slots.h"
#include "kernel/host/launch.h"

enum channel_kind {
	CHANNEL_NONE,
	CHANNEL_FDS,
	CHANNEL_FIFOS,
	CHANNEL_OWN,
	CHANNEL_MARKERS, /* evtop's own too, but for evtop.h alone */
};

struct channel_spec {
	enum channel_kind kind;
	int fd, ack_fd;              /* -1 for none */
	const char *path, *ack_path; /* NULL for none */
};

struct channel {
	int fd, ack_fd; /* -1 for none */
	bool owned;
	int quick_fd,
		quick_ack_fd; /* the pipes opened again, non-blocking; -1 if that cannot be done */
	int client_fd, client_ack_fd; /* the command's ends of evtop's own pipes */
	int link;                     /* to the stand-in, which takes over when this is closed */
	pid_t stand_in;
	struct marker_slot *slots; /* of CHANNEL_MARKERS, or NULL */
	int client_slots_fd;
};

#define CHANNEL_CLOSED ((struct channel){ -1, -1, false, -1, -1, -1, -1, -1, 0, NULL, -1 })

/* Checks descriptors that the caller names. Call it before evtop opens any of its own. */
int channel_check(const struct channel_spec *spec, struct error *error);

/* For evtop's own, also adds to `plan` what tells the command of the channel. */
int channel_open(struct channel *channel, const struct channel_spec *spec, struct launch_plan *plan,
		 struct error *error);

/* Call once the command has been forked. */
void channel_hand_over(struct channel *channel);

/* Where the sender of that command waits, or NULL if it waits for an ack. */
struct marker_slot *channel_slot(const struct channel *channel,
				 const struct control_command *command);

/* Never waits. Returns false if the ack was dropped because nobody reads them. */
bool channel_answer(const struct channel *channel, const struct control_command *command,
		    bool accepted);

void channel_close(struct channel *channel);
