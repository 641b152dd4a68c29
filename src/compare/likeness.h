/* Says in what ways two stored runs were not made alike. */
#pragma once

#include <json.h>

#include "compare/changes.h"

/* Adds a warning for each to changes that have been judged. */
void likeness_check(struct changes *changes, json_object *const exports[RUN_SIDES]);
