/*
 * What the text format adds after perf's layout: reasons, losses, windows, time and causes. To stay
 * out of the way of scripts, each line starts with '#', events are named in capitals, and no unit
 * is called "seconds".
 */
#pragma once

#include "base/buffer.h"
#include "output/stat.h"

/* `model` is the last run's. `all_runs` is the same, or with -r the sum of the runs. */
void footer_write(buffer *to, const struct stat_layout *layout, const struct model *model,
		  const struct model *all_runs);
