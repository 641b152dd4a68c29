/* evtop stat: one run or several, printed in perf's layouts. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/session.h"

static int repeat(struct session *session, struct error *error)
{
	const uint64_t repeats = session->settings->repeats;
	int status = 0;

	for (uint64_t run = 0;; run++) {
		const int code = session_start(session, error);

		if (code)
			return code;
		session_consume(session);
		/* The first failure is the one to report, however the later runs go. */
		status = status ? status : session_exit_status(session);
		if (session_was_interrupted(session))
			break;
		/* Runs without an end have no mean to wait for. */
		if (!repeats)
			session_print(session);
		if (session->counts.failure || run + 1 == repeats)
			break;
		/* This run takes signals until it is left, and the next would not hear of them. */
		capture_leave(session->capture);
		if (session_was_interrupted(session))
			break;
	}
	return status;
}

int command_stat_run(void *request, struct error *error)
{
	struct settings *settings = request;
	struct session session;
	int status = settings_complete(settings, error);

	if (status)
		return status;
	status = session_open(&session, settings, error);
	return session_close(&session, status ? status : repeat(&session, error), error);
}

static void init(void *request)
{
	settings_init(request, RUN_STAT);
}

const struct command command_stat = {
	.syntax = OPTIONS_SYNTAX("stat", RUN_STAT),
	.usage = "[OPTIONS] [COMMAND...]",
	.summary = "batch counts, with perf stat's flags and layouts",
	.description = "Counts events and prints the result, with perf stat's flags and layouts.\n",
	.request_size = sizeof(struct settings),
	.init = init,
	.run = command_stat_run,
	.free = settings_free,
};
