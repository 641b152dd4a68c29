/* One thing that a budget limits. It has several where events or windows share a name. */
#pragma once

#include "base/text.h"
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
	struct number figure = number_grouped(value);

	if (info->scale > 0)
		TEXT_FORMAT(figure.text, "%g %s", (double)value * info->scale, info->unit);
	return figure;
}
