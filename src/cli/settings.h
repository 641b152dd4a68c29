/* What the command line of `stat`, `record`, `compare` or the live view asks for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "budget/budget.h"
#include "capture/capture.h"
#include "kernel/resolve/resolve.h"
#include "output/stat.h"

#define EVTOP_VERSION "0.1.0"

/* Which command it is. They are bits, for the rows of options.c. */
enum run_mode {
	RUN_LIVE = 1,
	RUN_STAT = 2,
	RUN_RECORD = 4,
	RUN_COMPARE = 8,
};

/* One --by, and what it follows. */
struct split_option {
	struct split_words words;
	bool of_window;
	uint32_t item; /* which --in it is, from 1; otherwise as in struct event */
};

struct settings {
	enum run_mode run_mode;
	bool for_screen; /* the live view is shown, and no log expects the default events of stat */
	struct machine *machine;
	struct capture_options capture;
	struct stat_layout layout;
	const char *pids, *tids, *cpus, *cgroups; /* as typed, or NULL */
	const char *user;                         /* likewise */
	const char *output_path, *export_path, *record_path, *prometheus_path;
	VEC(const char *) windows; /* the --in options */
	VEC(struct split_option) splits;
	budget_list budgets;
	struct split_option splittable;    /* the latest -e or --in */
	char *control_paths, *target_text; /* owned */
	int log_fd;                        /* or -1 */
	unsigned detail;                   /* how many times -d was given */
	uint64_t repeats;                  /* 0 for without end */
	uint64_t warmups;
	size_t cgroups_given; /* how many events -G has dealt with */
	bool all_cpus, children, no_inherit, append, quiet, mouse;
	bool has_delay, has_slowest, no_samples, sample_cpu, topdown;
};

/* The defaults, which the options then change. */
void settings_init(struct settings *settings, enum run_mode run_mode);

/* Of settings that are not complete yet, and have no --control. */
void settings_copy(struct settings *to, const struct settings *from);

/* Checks the options against each other and the machine, and fills in the rest of `capture`. */
int settings_complete(struct settings *settings, struct error *error);

/* The same for settings whose `capture` has its kind and its target already. */
int settings_complete_for_target(struct settings *settings, struct error *error);

/* Takes a struct settings, in the form that `struct command` needs. */
void settings_free(void *request);
