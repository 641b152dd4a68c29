/*
 * A model set against a baseline. Events, slots and sites are matched by name, never by position,
 * so the baseline may be an earlier state of the same run, an empty model, or another run. Where
 * several have one name, the first matches the first, and so on.
 *
 * The subtractions are for an earlier state, and stop at zero. To set two runs side by side, ask
 * for the counterparts.
 */
#pragma once

#include "model/model.h"

/* It borrows both models, and is valid until either changes. */
struct difference {
	const struct model *model, *baseline;
	size_t *events, *slots, *sites; /* by position in the model: the one in the baseline */
};

/* A NULL baseline is an empty one. */
struct difference difference_make(const struct model *model, const struct model *baseline);
void difference_free(struct difference *difference);

/* The baseline's counterpart of something in the model, or NULL. */
const struct model_event *difference_old_event(const struct difference *difference,
					       const struct model_event *event);
const struct cause_site *difference_old_site(const struct difference *difference,
					     const struct cause_site *site);

/* When the event's values start: at the baseline's last reading, or when it was added. */
uint64_t difference_start_ns(const struct difference *difference, const struct model_event *event);

/* These are model_value(), model_cell_value() and model_whole(), less the baseline. */
struct value difference_value(const struct difference *difference, const struct model_event *event);
struct value difference_cell_value(const struct difference *difference,
				   const struct model_event *event, size_t cell);
bool difference_whole(const struct difference *difference, const struct model_event *event,
		      struct value *value);

uint64_t difference_hits(const struct difference *difference, const struct cause_site *site);

/* The raw count of a row in one of the model's two sets. The event must be counted by task. */
uint64_t difference_task_count(const struct difference *difference,
			       const struct task_count_set *set, const struct task_count *task,
			       const struct model_event *event);
/* Likewise, for a model whose time is split by task. */
uint64_t difference_task_time(const struct difference *difference, const struct task_count_set *set,
			      const struct task_count *task, enum time_part part);
/* Likewise, for a model that has each task's time on a run queue. */
uint64_t difference_task_queued(const struct difference *difference,
				const struct task_count_set *set, const struct task_count *task);
uint64_t difference_task_figure(const struct difference *difference, const struct task *thread,
				enum task_figure figure);
