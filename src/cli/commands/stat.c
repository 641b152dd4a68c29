/* evtop stat: one run or several, printed in perf's layouts. evtop record also saves the run. */
#include "cli/commands.h"
#include "cli/session.h"
#include "recording/format.h"

static int repeat(struct session *session, struct error *error)
{
	const uint64_t repeats = session->settings->repeats;
	int status = 0;

	for (uint64_t run = 0; !repeats || run < repeats; run++) {
		const int code = session_start(session, error);

		if (code)
			return code;
		session_consume(session);
		/* The first failure is the one to report, however the later runs go. */
		status = status ? status : session_exit_status(session);
		if (session_was_interrupted(session) || session->counts.failure)
			break;
	}
	return status;
}

int stat_run(struct settings *settings, struct error *error)
{
	struct session session;
	int status = settings_complete(settings, error);

	if (status)
		return status;
	status = session_open(&session, settings, error);
	return session_close(&session, status ? status : repeat(&session, error), error);
}

static int run_as(enum front front, int argc, char **argv, struct error *error)
{
	struct settings settings;
	int status = settings_parse(&settings, front, argc, argv, error);

	if (front == FRONT_RECORD && !settings.record_path)
		settings.record_path = RECORDING_DEFAULT_PATH;
	if (!status && !settings.answered)
		status = stat_run(&settings, error);
	settings_free(&settings);
	return status;
}

int command_stat(int argc, char **argv, struct error *error)
{
	return run_as(FRONT_STAT, argc, argv, error);
}

int command_record(int argc, char **argv, struct error *error)
{
	return run_as(FRONT_RECORD, argc, argv, error);
}
