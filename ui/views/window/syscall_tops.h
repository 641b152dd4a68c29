/* What a split of syscalls by error, path and command tells: what fails, and on which paths. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

/* Whether the run has such a split. */
bool syscall_tops_are_known(const struct model *model);

/* Takes at most `height` lines. The matrix's filter picks the calls, and the list's the paths. */
void syscall_tops_draw_failures(struct list *list, struct area *area, int height,
				const struct model *model, const struct list *matrix);

/* The call's commonest paths or, if it takes none, the commands that make it. */
void syscall_tops_draw_paths(struct area area, const struct model *model,
			     const struct window_row *window);
