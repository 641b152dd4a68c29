/* Time as members of the JSON object that is open. The keys are the export's, less its stacks. */
#pragma once

#include "model/time/time_split.h"
#include "report/pass.h"

void time_json_parts(struct json *json, const struct time_split *split);
/* `wait` is one of a split's rows. */
void time_json_wait(struct json *json, const struct model *model, const struct wait *wait);
/* The key "time", which is null for an empty split. Frees the split. */
void time_json_split(struct report *report, struct time_split split);
