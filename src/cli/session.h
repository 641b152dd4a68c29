/* Joins a capture to the model and the outputs. `stat` and the live view both run on this. */
#pragma once

#include "budget/judgement.h"
#include "cli/outfile.h"
#include "cli/prometheus/prometheus_file.h"
#include "cli/recorder.h"
#include "cli/settings.h"
#include "cli/shared_model.h"

struct session {
	struct settings *settings;
	struct self_origin origin;
	struct outfile counts, export;
	struct prometheus_file prometheus;
	struct recorder recorder;
	bool recording_failed;
	bool printed;    /* session_print() has been called */
	bool summarized; /* a summary has taken the place of the totals */
	struct stat_printer *printer;
	judgement_list judgements; /* on the budgets, over the runs that have ended */
	struct capture *capture;
	struct model model; /* beside a live view, it may be empty until session_leave_view() */
	struct shared_model view;
	int changed_fd; /* tells the live view of changes; -1 without one */
};

/* Opens the outputs, and blocks signals. Call session_close() whether or not it fails. */
int session_open(struct session *session, struct settings *settings, struct error *error);

/* Starts a run. Returns 0, -errno, or the exit status if the command could not be run. */
int session_start(struct session *session, struct error *error);
/* The same for a session that has only settings, and so no outputs. */
int session_launch(struct session *session, struct error *error);

/* Feeds a batch of records to the log, the recording and the live view. */
void session_take(struct session *session, const byte_list *batch);
/* Takes the first, which has the events. A view needs those before it acts on a key. */
void session_take_first(struct session *session);
/* Takes the others, until the run has ended. */
void session_consume(struct session *session);
/* With a live view, call this once both the view and session_consume() have returned. */
void session_leave_view(struct session *session);

/* After a live view, prints a screenful in place of any totals that nobody has asked for. */
void session_summarize(struct session *session);

/* Of the run that has ended. */
int session_exit_status(const struct session *session);
bool session_was_interrupted(const struct session *session);

/* Prints the totals of the run that has ended. */
void session_print(struct session *session);

/*
 * If a run has ended, writes the export, and the totals unless some were printed already. Returns
 * `status`, unless a write failed, or it is 0 and a budget is broken.
 */
int session_close(struct session *session, int status, struct error *error);
