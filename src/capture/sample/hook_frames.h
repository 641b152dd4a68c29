/* Tells the samples that fell in the hooks by which evtop observes, from their kernel frames. Pure.
 */
#pragma once

#include <stddef.h>

/*
 * `functions` are innermost first. Returns how many of them are the hook's and what it called, or 0
 * if the sample is not in one.
 */
size_t hook_frames_count(const char *const *functions, size_t count);
