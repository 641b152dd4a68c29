/* Adds to a running capture those events of a list that it lacks and can count. */
#pragma once

#include "cli/session.h"
#include "ui/host.h"

/* As ui_host.add_event. */
int live_add_events(struct session *session, const char *list, struct addition *addition,
		    struct error *error);
