/*
 * The steps by which the user has narrowed the views, each with the place that it was taken from,
 * and which run each view shows there.
 */
#pragma once

#include <stddef.h>

#include "model/focus.h"
#include "ui/focus/runs.h"
#include "ui/keys.h"

/* One step. The first of them is no focus at all. */
struct focus_step {
	struct focus focus;
	char label[WINDOW_NAME_SIZE + 32];
	char window[WINDOW_NAME_SIZE];      /* the name of the window in focus */
	char window_spec[SIDE_WINDOW_SIZE]; /* and how --in spells it, if a side run can have it */
	struct ui_run *base;                /* the run that has that window, or else the main one */
	struct ui_run *sides[SIDE_KINDS];   /* owned; NULL until they are started */
	struct ui_run *splitting; /* whose splits the Splits view shows; NULL for `base` */
	enum view_id origin;      /* the view in which the step was taken */
	bool wants_why, wants_regions;

	/* Where the user was, while a later step is shown. */
	void *states[VIEWS];
	enum view_id view, previous_view;
};

/* What a view is to show. */
struct view_source {
	struct ui_run *run;  /* NULL if a side run has to be started first, */
	enum side_kind side; /* of this kind */
	struct focus focus;  /* by which the run's model is narrowed */
	const char *caveat;  /* how that falls short of the user's focus; may be empty */
};

void focus_begin(struct ui *ui);
void focus_end(struct ui *ui);

/* Narrows the present focus by what `by` sets. `label` names it in the header; it is untrusted. */
void focus_enter(struct ui *ui, const struct focus *by, const char *label);
/* Returns false if there is no focus to leave. */
bool focus_leave(struct ui *ui);

struct focus_step *focus_current(const struct ui *ui);
/* The labels of the steps, outermost first. NULL past the last. */
const char *focus_label(const struct ui *ui, size_t step);

/* In view_source.c. */
struct view_source view_source_choose(const struct ui *ui, enum view_id view);
/* Sets ui->coverage to the largest way in which `shown` is not what the trail leads one to expect.
 */
void view_source_describe(struct ui *ui, const struct view_source *source,
			  const struct model *shown);
void view_source_start(struct ui *ui, enum side_kind kind);
/* Ends the side runs that only count while they are shown, and keeps the others in step. */
void view_source_tend(struct ui *ui);
/* The run in which an event of the Events view can be split. It may have failed. */
struct ui_run *view_source_for_splitting(struct ui *ui, size_t event);
/* Returns false if no run was watching for regions here. */
bool view_source_stop_regions(struct ui *ui);
