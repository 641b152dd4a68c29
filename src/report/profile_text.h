/* The text report's part on samples: for each event a table of hot functions, and their callers. */
#pragma once

#include "output/text_table.h"
#include "report/pass.h"

/* `model` has the samples that are in selection. */

/* Refuses a style that asks for what the recording lacks. */
int profile_text_check(const struct report *report, const struct model *model, struct error *error);
void profile_text_write(struct report *report, const struct text_table *table,
			const struct model *model);
