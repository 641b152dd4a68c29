/* Which argument of each syscall is its path, and which its descriptor. */
#pragma once

#include <stdint.h>

#include "kernel/split/split_call.h"

/* For any number, also one that is no syscall of this architecture. */
struct split_call syscall_arguments_find(uint32_t number);
