/* The marks and words of the Events view, for Help. */
#pragma once

#include "ui/ui.h"
#include "ui/views/event/event_rows.h"

extern const struct term event_terms[];

/* A bit for each of those terms that the table has on screen. Call it once the table is drawn. */
unsigned event_terms_shown(const struct event_rows *rows);
