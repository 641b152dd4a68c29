/* The runs that views show: the main one, and the side runs that were started for a focus. */
#pragma once

#include <stdbool.h>

#include "ui/host.h"

struct ui;

struct ui_run {
	struct ui_host host;
	struct error failure; /* why a side run could not start; then it has no host */
	bool gate_open;       /* of a side run, as it was last moved */
	bool is_frozen, is_reset, is_stopped;
	uint64_t warnings_told; /* of a side run */
	struct model frozen;    /* what is shown while paused */
	struct model baseline;  /* what a reset subtracts; otherwise empty */
	size_t event;           /* the selected one, while another run is shown */
};

/* Never NULL, even if it fails. */
struct ui_run *run_open_side(struct ui *ui, const struct ui_run *parent,
			     struct side_request request);
/* Accepts NULL. */
void run_close_side(struct ui_run *run);

bool run_has_failed(const struct ui_run *run);

/* The model as it is shown: frozen or live. Nothing may call the host until it is released. */
const struct model *run_hold(const struct ui_run *run);
void run_release(const struct ui_run *run);

void run_set_frozen(struct ui_run *run, bool frozen);
void run_set_reset(struct ui_run *run, bool reset);
/* Has a side run's gate, interval, pause and end follow those of the main run. */
void run_follow_main(struct ui_run *run, const struct ui *ui);
