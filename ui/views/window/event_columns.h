/* The matrix's columns of events: their titles, which of them fit, and their figures. */
#pragma once

#include "model/model.h"
#include "ui/widgets/pen.h"

struct event_column {
	size_t id;
	char upper_title[EVENT_NAME_SIZE], lower_title[EVENT_NAME_SIZE + sizeof(":u")];
	int width;
	double largest; /* of all rows */
	bool shown;
};

/* It borrows the model, for one draw. */
struct event_columns {
	const struct model *model;
	bool per_instance;
	VEC(struct event_column) all;
};

struct event_columns event_columns_make(const struct model *model, const struct theme *theme,
					bool per_instance, bool of_syscalls);
void event_columns_free(struct event_columns *columns);

/* There must be one for that event. */
const struct event_column *event_columns_find(const struct event_columns *columns, size_t id);

/* Shows those that fit in `room` from *first on, which moves so that `chosen` is among them. */
void event_columns_scroll(struct event_columns *columns, size_t *first, size_t chosen, int room,
			  size_t most);

/* The total, or the mean of an instance. Negative if there is none. */
double event_columns_figure(const struct window_row *window, size_t id, bool per_instance);

void event_columns_draw(struct pen pen, const struct event_columns *columns, size_t id,
			const struct window_row *window, bool chosen);
