/* The header's line of losses. It tells only of those that change a figure in the view shown. */
#pragma once

#include "model/losses.h"
#include "ui/keys.h"
#include "ui/widgets/pen.h"

/* The largest first. The caller frees the list. */
loss_list loss_line_select(const struct model *model, enum view_id view);

void loss_line_draw(struct pen pen, const loss_list *losses, bool live);
