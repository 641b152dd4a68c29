/* How the values of the keys that only syscalls have read. */
#pragma once

#include "kernel/split/split_plan.h"

/* For SPLIT_ERROR, SPLIT_PATH and SPLIT_FD, as split_plan_print() says. */
void syscall_values_print(enum split_source source, struct split_value value, char *to,
			  size_t size);
