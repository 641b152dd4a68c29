/* Reads a run that is stored as a recording or as an export. */
#pragma once

#include <json.h>

#include "base/error.h"

/* Gives its export, which the caller frees. "-" is standard input. */
int stored_run_read(json_object **export, const char *path, struct error *error);
