/* What the Windows view says while there is no window: what one is, and how to get one. */
#pragma once

#include "model/model.h"
#include "ui/widgets/pen.h"

void no_windows_draw(struct area area, const struct model *model, bool replaying);
