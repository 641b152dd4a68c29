/* The Splits view, as the other views open it. */
#pragma once

#include "ui/ui.h"

/* Lists the keys of an event or a syscall, and the splits that it has. Esc comes back. */
void splits_open(struct ui *ui, const struct split_scope *scope);
