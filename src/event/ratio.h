/* Which events mean most as a ratio to another, as instructions do to cycles. */
#pragma once

/* Both are canonical names. NULL if the event has no such base. */
const char *ratio_base(const char *event);
