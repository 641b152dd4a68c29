/* The series of time by state and by cause, of all threads or inside one window. */
#pragma once

#include "model/model.h"
#include "output/prometheus/exposition.h"

/* Both add nothing unless the run was asked to split time. */
void time_series_add_run(struct exposition *set, const struct model *model);
void time_series_add_window(struct exposition *set, const struct model *model,
			    const struct window_row *row);
