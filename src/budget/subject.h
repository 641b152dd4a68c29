/* One thing that a budget limits. It has several where events or windows share a name. */
#pragma once

#include "budget/judgement.h"

struct budget_subject {
	const struct budget *budget;
	const struct model *model;
	const struct model_event *event; /* NULL for wall time */
	const struct window_row *row;    /* NULL for the whole run */
};

static inline size_t budget_subject_id(const struct budget_subject *subject)
{
	return (size_t)(subject->event - subject->model->events.at);
}

/* A raw value, as people read it. */
static inline struct number budget_subject_figure(const struct budget_subject *subject,
						  uint64_t value)
{
	const struct event_info *info = subject->event ? &subject->event->info : NULL;

	if (!info || info->nanoseconds)
		return number_duration(value);
	return info->scale > 0
		       ? number_fixed((uint64_t)((double)value * info->scale * 100 + 0.5), 2)
		       : number_grouped(value);
}
