/* The steps by which the user has narrowed the views, each with the place that it was taken from.
 */
#pragma once

#include <stddef.h>

#include "model/focus.h"

struct ui;

/* Narrows the present focus by what `step` sets. `label` names it in the header; it is untrusted.
 */
void focus_enter(struct ui *ui, const struct focus *step, const char *label);

/* The labels of the steps, outermost first. NULL past the last. */
const char *focus_label(const struct ui *ui, size_t step);
