#include "cli/live/session_host.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "cli/live/live_split.h"
#include "cli/live/side_run.h"

static const struct model *hold_model(void *context)
{
	return shared_model_hold(&((struct session *)context)->view);
}

static void release_model(void *context)
{
	shared_model_release(&((struct session *)context)->view);
}

static void toggle_gate(void *context)
{
	capture_toggle_gate(((struct session *)context)->capture);
}

static void set_refresh(void *context, uint64_t period_ns)
{
	capture_set_refresh(((struct session *)context)->capture,
			    MAX(period_ns, FASTEST_REFRESH_NS));
}

int session_host_check_running(struct session *session, struct error *error)
{
	const bool ended = hold_model(session)->ended;

	release_model(session);
	return ended ? error_set(error, ESRCH, "the run has ended") : 0;
}

static int split_keys(void *context, const struct split_scope *scope, split_key_list *keys,
		      struct error *error)
{
	const struct session *session = context;

	return live_split_keys(session->capture, session->settings->machine, scope, keys, error);
}

static int add_split(void *context, const struct split_scope *scope,
		     const struct split_info *wanted, struct error *error)
{
	struct session *session = context;

	return session_host_check_running(session, error)
		       ?: live_split_add(session->capture, session->settings->machine, scope,
					 wanted, error);
}

static void end_split(void *context, size_t number)
{
	capture_end_split(((struct session *)context)->capture, number);
}

static void stop_side(void *context)
{
	capture_stop(((struct session *)context)->capture);
}

static void close_side(void *context)
{
	side_run_close(context);
}

static int open_side(void *context, const struct side_request *request, struct ui_host *side,
		     struct error *error)
{
	struct session *session;
	const int code = side_run_open(&session, context, request, error);

	if (code)
		return code;
	*side = session_host(session);
	side->stop = stop_side;
	side->close = close_side;
	return 0;
}

struct ui_host session_host(struct session *session)
{
	return (struct ui_host){
		.context = session,
		.hold_model = hold_model,
		.release_model = release_model,
		.toggle_gate = toggle_gate,
		.set_refresh = set_refresh,
		.split_keys = split_keys,
		.add_split = add_split,
		.end_split = end_split,
		.open_side = open_side,
	};
}
