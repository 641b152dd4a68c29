/* The rows of a tree that the user has opened or folded, against what they are at first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* Their keys. A zeroed one is empty. */
typedef VEC(uint64_t) toggled_rows;

bool toggled_has(const toggled_rows *toggled, uint64_t key);
void toggled_flip(toggled_rows *toggled, uint64_t key);
