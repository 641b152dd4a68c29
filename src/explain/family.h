/* What each family of events is about. */
#pragma once

#include <stddef.h>

#include "event/catalog.h"

/* Lower for the families that people look for most. All the others have the same, highest one. */
size_t family_rank(const char *family);

/* A line on the family that this entry belongs to. */
const char *family_meaning(const struct catalog_entry *member);
