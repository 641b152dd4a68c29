/* One run: opens the counters, starts the command, and turns what happens into records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/queue.h"
#include "capture/control/channel.h"
#include "capture/count/count_mode.h"
#include "capture/sample/profile_plan.h"
#include "event/event.h"
#include "kernel/host/launch.h"
#include "kernel/host/self.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/window_plan.h"
#include "kernel/split/split_plan.h"
#include "stream/record.h"

struct capture_options {
	event_list events;
	enum target_kind kind;
	struct target target; /* with no ids yet for TARGET_COMMAND */
	const char *target_text;
	char *const *command; /* or NULL */
	struct user *user;    /* whom it runs as, or NULL */
	struct launch_program program;
	const struct self_origin *origin;
	int output_fd; /* these two are as in struct launch_plan */
	bool unattended;
	struct channel_spec channel;
	struct window_plan plan;
	split_plan_list splits; /* they need an engine */
	enum count_mode mode;
	bool task_counts; /* each thread's, from the engine */
	struct profile_spec sampling;
	bool why;
	uint32_t slowest;        /* how many of the longest instances each window row keeps */
	bool interval_windows;   /* the rows that the kernel keeps are told at each interval */
	bool interval_details;   /* so are they, with time and all else that a refresh tells */
	bool compact;            /* causes have no sites, so that memory stays flat for months */
	bool closed;             /* at the start */
	uint64_t delay_ns;       /* after which it opens; 0 for never. The next four likewise */
	uint64_t interval_ns;    /* between readings for the log */
	uint64_t interval_count; /* after which the run ends */
	uint64_t timeout_ns;
	uint64_t refresh_ns;     /* between readings for the live view, which also gets tasks */
	uint64_t longest_gap_ns; /* between readings, however slow the refresh is made */
	bool interactive;        /* events may be added, and causes asked for, during the run */
	bool secondary; /* beside another capture, which takes the signals and lists the tasks */
};

struct capture;

/* Does all that can fail before the command starts. Borrows the options. */
int capture_open(struct capture **opened, const struct capture_options *options,
		 struct error *error);

/* Fails only if the command cannot be run. The queue is closed after RECORD_END. */
int capture_start(struct capture *capture, struct error *error);

/* The run must have ended, or never started. */
void capture_free(struct capture *capture);

struct queue *capture_queue(const struct capture *capture);

/* The target, for what is opened after the start. Its ids are borrowed. */
struct target capture_running_target(const struct capture *capture);
/* The clock_now() from which the times in records count. */
uint64_t capture_start_ns(const struct capture *capture);

/* Readable once a signal has asked evtop to end. */
int capture_quit_fd(const struct capture *capture);

/* Ends the collector's thread. A signal that it has not taken by then stays pending. */
void capture_leave(struct capture *capture);

/* Any thread may call these, and none waits for the collector. */
void capture_stop(struct capture *capture);
void capture_toggle_gate(struct capture *capture);
void capture_set_refresh(struct capture *capture, uint64_t period_ns);
void capture_remove_event(struct capture *capture, size_t id);
void capture_end_split(struct capture *capture, size_t number);

/* One thread may call these. They open the counters on that thread, which can take a while. */
int capture_add_events(struct capture *capture, const event_list *events, struct error *error);
int capture_split_event(struct capture *capture, size_t id, struct error *error);
int capture_ask_why(struct capture *capture, struct error *error);
/* By id, as they were asked for, and valid until more are added. */
const event_list *capture_events(const struct capture *capture);
/* NULL past the last. */
const struct split_plan *capture_split_plan(const struct capture *capture, size_t number);
/* Fails if this run can have no split at all. */
int capture_check_splitting(const struct capture *capture, struct error *error);
/* Takes over the plan, even if it fails. Returns the split's number, or -errno. */
int capture_add_split(struct capture *capture, struct split_plan *plan, struct error *error);
