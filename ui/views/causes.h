/* An event's causes in brief, for the pane below the Events table, and what the Why view shares. */
#pragma once

#include "model/stack/breakdown.h"
#include "ui/widgets/pen.h"

struct caption {
	char text[96];
};

/* What the shares are of. Empty when that is simply the event's total. */
struct caption causes_caption(const struct breakdown *breakdown);

/* Against the right end of the pen. */
void causes_draw_share(struct pen pen, const struct breakdown *breakdown, uint64_t count);
void causes_draw_site(struct pen pen, const struct site_info *site);

/* The lines that causes_draw() can fill. Given fewer, it sums up the smallest causes. */
int causes_height(const struct breakdown *breakdown);
void causes_draw(struct area area, const struct breakdown *breakdown);
