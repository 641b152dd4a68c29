/* What a split of syscalls by error, path and command tells: what fails, and on which paths. */
#pragma once

#include "model/model.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/list.h"

/* Whether the run has such a split. */
bool syscall_tops_are_known(const struct model *model);

/*
 * Sets the totals of each row of the model. The split is read a moment after the rows, so they are
 * its sums, which the tables below then add up to. A row that is ahead of it keeps its own.
 */
void syscall_tops_sum(row_totals_list *totals, const struct model *model);

/* Takes at most `height` lines. The matrix's filter picks the calls, and the list's the paths. */
void syscall_tops_draw_failures(struct list *list, struct area *area, int height,
				const struct model *model, const struct list *matrix);

/* The call's commonest paths or, if it takes none, the commands that make it. */
void syscall_tops_draw_paths(struct area area, const struct model *model,
			     const struct window_row *window);
