/* Resolves what the live view wants split into plans, for a capture that is running. */
#pragma once

#include "capture/capture.h"
#include "ui/host.h"

/* These work as split_keys() and add_split() in struct ui_host do. */
int live_split_keys(const struct capture *capture, struct machine *machine,
		    const struct split_scope *scope, split_key_list *keys, struct error *error);
int live_split_add(struct capture *capture, struct machine *machine,
		   const struct split_scope *scope, const struct split_info *wanted,
		   struct error *error);

/* Ends the splits that are of that event alone. */
void live_split_end_event(struct capture *capture, size_t id);
