/* The system calls of the architecture that evtop was built for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NULL if this build knows no call by that number. */
const char *syscalls_name(uint32_t number);

bool syscalls_has_name(const char *name);
