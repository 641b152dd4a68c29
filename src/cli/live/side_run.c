#include "cli/live/side_run.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/resources.h"
#include "cli/live/session_host.h"
#include "cli/options.h"
#include "kernel/engine/engine.h"
#include "kernel/host/procfs.h"

#define USUAL_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

enum {
	WORDS_MAX = 8
};

/* What a user would type to get the same. */
static const char *const options_of[SIDE_KINDS][WORDS_MAX] = {
	[SIDE_WHY] = { "-e", USUAL_EVENTS, "--why" },
	/* A clock takes no hardware counter from the main run. */
	[SIDE_SAMPLES] = { "-e", "cpu-clock/name=cpu-clock/I", "-F", "1999" },
	[SIDE_SPLITS] = { NULL },
	[SIDE_SYSCALLS] = { "-e", "task-clock,context-switches", "--slowest", "10", "--in",
			    "syscall:*", "--by", "error,path,comm" },
	[SIDE_REGIONS] = { "-e", USUAL_EVENTS, "--why", "--in", "region" },
};

struct side_run {
	struct session session;
	struct settings settings;
	struct side_request request; /* the settings point into it */
	pthread_t consumer;
};

static int parse_options(struct side_run *side, struct error *error)
{
	static const struct syntax syntax = OPTIONS_SYNTAX("record", RUN_RECORD);
	const char *words[WORDS_MAX + 4] = { "" };
	int count = 1;

	for (size_t i = 0; i < WORDS_MAX && options_of[side->request.kind][i]; i++)
		words[count++] = options_of[side->request.kind][i];
	if (*side->request.window) {
		words[count++] = "--in";
		words[count++] = side->request.window;
	}
	return parser_parse(&syntax, &side->settings, count, (char **)words, error);
}

/* Splits name their events by the parent's ids. */
static void copy_events(struct settings *settings, const struct session *parent)
{
	settings->capture.events = *capture_events(parent->capture);
	VEC_UNSHARE(settings->capture.events);
	VEC_EACH(event, settings->capture.events) {
		event->info.cgroup[0] = '\0';
		if (event->info.role != ROLE_MAIN || !event_is_software(event))
			event_mark(event, STATUS_UNSUPPORTED,
				   "in a focus, only software events and tracepoints can be split");
	}
}

static int aim_at_process(struct capture_options *capture, const struct task_match *match,
			  struct error *error)
{
	struct proc_stat stat;

	if (procfs_stat(match->pid, match->pid, &stat) ||
	    (stat.state == 'Z' && stat.threads <= 1) ||
	    !task_births_agree(stat.birth_ns, match->birth_ns)) {
		error_describe(error, "process %d has exited", match->pid);
		error_advise(error, "Focus on its command to catch the next process of that name.");
		return -ESRCH;
	}
	capture->kind = TARGET_PROCESSES;
	capture->target =
		(struct target){ .ids_kind = match->descendants ? IDS_TREE : IDS_PROCESSES,
				 .inherit = true };
	ids_add(&capture->target.ids, match->pid);
	return 0;
}

/* The parent has inherited the children born since it attached, but none of those born before. */
static void add_later_children(struct target *target)
{
	id_set named = target->ids, earlier;

	VEC_UNSHARE(named);
	procfs_descendants(&target->ids);
	earlier = target->ids;
	VEC_UNSHARE(earlier);
	procfs_keep_born_by(&earlier, target->named_ns);
	VEC_EACH(pid, named)
		ids_remove(&earlier, *pid);
	procfs_descendants(&earlier);
	VEC_EACH(pid, earlier)
		if (!ids_contain(&named, *pid))
			ids_remove(&target->ids, *pid);
	VEC_FREE(earlier);
	VEC_FREE(named);
}

static void aim_like_parent(struct capture_options *capture, const struct session *parent)
{
	const enum target_kind kind = parent->settings->capture.kind;
	struct target *target = &capture->target;

	capture->kind = kind == TARGET_COMMAND ? TARGET_PROCESSES : kind;
	*target = capture_running_target(parent->capture);
	VEC_UNSHARE(target->ids);
	if (target->detail == DETAIL_THREAD)
		target->detail = DETAIL_TOTAL;
	if (target->only_own) {
		target->ids.len = 0;
		procfs_processes(&target->ids, true);
		ids_remove(&target->ids, getpid());
	} else if (target->ids_kind == IDS_PROCESSES && target->inherit) {
		add_later_children(target);
	}
}

static int aim(struct side_run *side, const struct session *parent, struct error *error)
{
	struct capture_options *capture = &side->settings.capture;
	const char *cgroup = capture_events(parent->capture)->at[0].info.cgroup;
	struct task_match match = side->request.tasks;
	int code = 0;

	if (*cgroup && !*match.cgroup)
		TEXT_FORMAT(match.cgroup, "%s%s", *cgroup == '/' ? "" : "/", cgroup);
	if (match.pid)
		code = aim_at_process(capture, &match, error);
	else
		aim_like_parent(capture, parent);
	capture->target.match = match;
	capture->target_text = "";
	return code;
}

static bool needs_engine(const struct side_request *request)
{
	return *request->window || (request->kind != SIDE_WHY && request->kind != SIDE_SAMPLES);
}

static int configure(struct side_run *side, const struct session *parent, struct error *error)
{
	struct settings *settings = &side->settings;
	struct capture_options *capture = &settings->capture;
	const bool splits = side->request.kind == SIDE_SPLITS;
	int code;

	settings_init(settings, RUN_STAT);
	/* Otherwise the refusal would name options that the user never typed. */
	if (needs_engine(&side->request) && (code = engine_check(error))) {
		const struct error reason = *error;

		error_describe(error, "it needs BPF, and %s", reason.cause);
		error_advise(error, "%s", reason.remedy);
		return code;
	}
	if (splits)
		copy_events(settings, parent);
	if ((code = aim(side, parent, error)) || (code = parse_options(side, error)))
		return code;
	capture->secondary = true;
	/* The engine must count the totals, since perf's counters cannot follow a match. */
	capture->task_counts = capture->interactive = splits;
	if ((code = settings_complete_for_target(settings, error)))
		return code;
	capture->task_counts = false;
	capture->closed = side->request.closed;
	capture->refresh_ns = MAX(side->request.refresh_ns, FASTEST_REFRESH_NS);
	return 0;
}

static void *consume(void *context)
{
	struct session *session = context;

	pthread_setname_np(pthread_self(), "evtop-side");
	for (const byte_list *batch; (batch = queue_take(capture_queue(session->capture)));)
		session_take(session, batch);
	return NULL;
}

static void release(struct side_run *side)
{
	struct model model = shared_model_take(&side->session.view);

	model_free(&model);
	if (side->session.capture)
		capture_free(side->session.capture);
	settings_free(&side->settings);
	free(side);
}

static int start(struct side_run *side, uint64_t main_start_ns, struct error *error)
{
	struct session *session = &side->session;
	int code;

	if ((code = capture_open(&session->capture, &side->settings.capture, error)) ||
	    (code = capture_start(session->capture, error)))
		return code;
	session->view.model.origin_ns = capture_start_ns(session->capture) - main_start_ns;
	session_take_first(session);
	if (!(code = pthread_create(&side->consumer, NULL, consume, session)))
		return 0;
	capture_stop(session->capture);
	consume(session);
	return resources_explain_thread(code, error);
}

int side_run_open(struct session **opened, const struct session *parent,
		  const struct side_request *request, struct error *error)
{
	struct side_run *side = alloc_array(1, sizeof(*side));
	const uint64_t main_start_ns =
		capture_start_ns(parent->capture) - parent->view.model.origin_ns;
	int code;

	side->request = *request;
	side->session = (struct session){ .settings = &side->settings,
					  .view = SHARED_MODEL_INITIALIZER,
					  .changed_fd = parent->changed_fd };
	if ((code = configure(side, parent, error)) || (code = start(side, main_start_ns, error)))
		release(side);
	else
		*opened = &side->session;
	return code;
}

void side_run_close(struct session *session)
{
	struct side_run *side = (struct side_run *)session;

	capture_stop(session->capture);
	pthread_join(side->consumer, NULL);
	release(side);
}
