/* The part of the live view's host that any session can serve, a side run's as well as the main
 * one. */
#pragma once

#include "cli/session.h"
#include "ui/host.h"

#define FASTEST_REFRESH_NS (QUEUE_BATCH_MS * NS_PER_MS)

/* Its context is the session. */
struct ui_host session_host(struct session *session);

/* Fails once the run has ended. */
int session_host_check_running(struct session *session, struct error *error);
