/*
 * Picks from C source the definitions that a piece of code needs, directly or through others.
 *
 * It relies on the project's layout. A definition is a #define of one line, or a function or a
 * struct that starts in the first column and ends with a brace there, with any comment that stands
 * right above it. A struct has a line for each member, and loses those that nothing mentions.
 */
#pragma once

#include "base/buffer.h"

/*
 * Writes the system headers of each source that contributes, and then the definitions in their
 * order, with every function static. `user` is the code that needs them, and its headers join the
 * others.
 */
void definitions_write(buffer *to, const char *const *sources, size_t count, const char *user);
