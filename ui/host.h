/*
 * All that the live view needs from the program around it. The view calls these from its own
 * thread, and never while it holds the model.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "event/catalog.h"
#include "event/split_key.h"
#include "explain/evidence.h"
#include "model/model.h"
#include "model/playback.h"
#include "model/trace.h"

#define SCOPE_SYSCALL_PREFIX "syscall:"

/* What is to be split. */
struct split_scope {
	enum {
		SCOPE_EVENT,
		SCOPE_SYSCALL,
		SCOPE_SPLIT, /* all that another split is of */
	} kind;
	size_t id;                  /* of the event, or the number of the other split */
	char name[EVENT_NAME_SIZE]; /* as -e or --in takes it */
};

/* What a side run finds out. */
enum side_kind {
	SIDE_WHY,
	SIDE_SAMPLES,
	SIDE_SPLITS, /* nothing yet: it has the events of its parent, for add_split() */
	SIDE_SYSCALLS,
	SIDE_REGIONS,
	SIDE_KINDS,
};

enum {
	SIDE_WINDOW_SIZE = 2 * WINDOW_NAME_SIZE + 16
};

struct side_request {
	enum side_kind kind;
	struct task_match tasks;
	char window[SIDE_WINDOW_SIZE]; /* as --in takes it, or empty */
	uint64_t refresh_ns;
	bool closed; /* its gate, at the start */
};

/* What became of the events of a list. */
struct addition {
	struct addition_part {
		size_t count;
		struct event_info first;
		size_t id; /* of the first, unless it was refused */
	} added, present, refused;
};

struct ui_host {
	void *context;

	/* The model stands still and records pile up between these two, so do no terminal I/O. */
	const struct model *(*hold_model)(void *context);
	void (*release_model)(void *context);

	/*
	 * Only a replay has these, and it has none of the functions below them. They work as
	 * player_seek() and player_jump() do, and nothing else changes `playback` or the model.
	 */
	const struct playback *playback;
	int (*seek)(void *context, uint64_t time_ns, struct error *error);
	int (*jump)(void *context, enum landmark landmark, bool forward, struct error *error);

	void (*toggle_gate)(void *context);
	void (*set_refresh)(void *context, uint64_t period_ns);
	/* Takes a list as -e does, and leaves out what is counted already or cannot be. */
	int (*add_event)(void *context, const char *list, struct addition *addition,
			 struct error *error);
	void (*remove_event)(void *context, size_t id);
	/* Starts the event's ROLE_SPLIT twin, for when model_by_cpu() finds nothing. */
	int (*split_event)(void *context, size_t id, struct error *error);

	/* Fails if nothing can be split. The caller frees the keys, also then. */
	int (*split_keys)(void *context, const struct split_scope *scope, split_key_list *keys,
			  struct error *error);
	/* Takes the names of the keys and the sum. Returns the split's number, after a while. */
	int (*add_split)(void *context, const struct split_scope *scope,
			 const struct split_info *wanted, struct error *error);
	void (*end_split)(void *context, size_t number);

	/*
	 * Starts another run on a part of this one's target, which takes a while. Its host has this
	 * function too, those for the model, the gate, the refresh and splits, and the next two.
	 */
	int (*open_side)(void *context, const struct side_request *request, struct ui_host *side,
			 struct error *error);
	void (*stop)(void *context); /* ends its counting, and keeps its model */
	void (*close)(void *context);

	/* Starts gathering causes, unless that has begun; a RECORD_WHY follows. */
	int (*ask_why)(void *context, struct error *error);

	/* Loaded at the first call, and owned by the host. */
	const struct catalog *(*catalog)(void *context);
	/* False if the canonical name is not that of a vendor event. */
	bool (*describe_vendor)(const char *name, struct vendor_description *description);
	/* Free it with tracepoint_format_free(). */
	int (*tracepoint_format)(void *context, const char *name, struct tracepoint_format *format,
				 struct error *error);

	/*
	 * Asks for evidence on an event, with `prove` for its experiments too (for all, if it is
	 * NULL), and copies out what is known so far. changed_fd tells when there is more.
	 */
	void (*inquire)(void *context, const char *event, bool prove, struct findings *findings);
	/* Starts to ask the kernel. NULL until changed_fd has told of the answer, which the host
	 * owns. */
	const struct hook_index *(*hooks)(void *context);

	/* None of these waits. `info` is that of event `id`, or of one that is not counted. */
	int (*start_trace)(void *context, size_t id, const struct event_info *info,
			   const struct task_match *match, struct error *error);
	void (*stop_trace)(void *context);
	/* `log` is NULL, empty, or what an earlier call made of the same trace. */
	void (*read_trace)(void *context, struct trace_status *status, struct trace_log *log);

	int changed_fd; /* an eventfd, readable when there is something new to show, or -1 */
	int quit_fd;    /* readable once a signal has asked evtop to end */
	int output_fd;  /* a file that grows with the command's output, or -1; use pread() */
	uint64_t refresh_ns;
	bool has_bpf;
	bool mouse;
	bool is_saved; /* the run is recorded, logged or exported */
	bool paused;   /* a replay waits at its start */
};

/* Whether standard input and output are a terminal that can be drawn on. */
bool ui_has_terminal(void);

/* Fails if the view could not be shown there. Call it before ui_run(), and before a command starts.
 */
int ui_check_terminal(struct error *error);

/* The view takes the terminal's signals from a descriptor. Call this before any thread starts. */
void ui_block_signals(void);

/* Runs the view until the user quits or the terminal goes away, and restores the terminal. */
int ui_run(const struct ui_host *host, struct error *error);
