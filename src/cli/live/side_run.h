/*
 * A run that the live view starts beside its own, to learn more of what is in focus than it would
 * be cheap to learn of everything. It has a capture and a model of its own, and no outputs.
 */
#pragma once

#include "cli/session.h"
#include "ui/host.h"

/* Covers the part of the parent's target that the request matches. It borrows nothing of that. */
int side_run_open(struct session **opened, const struct session *parent,
		  const struct side_request *request, struct error *error);
void side_run_close(struct session *session);
