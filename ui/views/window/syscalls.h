/* The Syscalls view, which is `strace -c` as it happens, and what fails most. */
#pragma once

#include "ui/ui.h"

/* Opens the keys by which that syscall can be split. */
void syscalls_split(struct ui *ui, const char *name);
