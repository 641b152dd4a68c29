/* The subfolders in which glibc's loader looks for builds of a library that suit this CPU. */
#pragma once

#include <stddef.h>

/* Such as "/glibc-hwcaps/x86-64-v3/". The best has rank 0, and NULL follows the last. */
const char *hwcaps_folder(size_t rank);
