/* What the Events table says of a count: how it compares with its siblings, or its metric. */
#pragma once

#include "ui/views/event/event_rows.h"
#include "ui/widgets/table.h"

/*
 * Without a column of its own, a remark takes the place of another cell. Returns which, or
 * EVENT_COLUMN_NAME if there is no remark.
 */
size_t event_remark_draw(const struct cells *cells, const struct event_rows *rows,
			 const struct row *row);
