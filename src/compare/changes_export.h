/* The document that compare and diff write with --export-json. */
#pragma once

#include <stdio.h>

#include "compare/changes.h"

/* Write errors are left to ferror(). */
void changes_export(const struct changes *changes, FILE *out);
