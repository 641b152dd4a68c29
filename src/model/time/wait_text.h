/* How a wait reads, the same in every output and view. All these texts are untrusted. */
#pragma once

#include "model/time/time_split.h"

/* One word: "futex", "preempted". For an unexplained wait, that of its part. */
const char *wait_text_cause(const struct model *model, const struct wait *wait);

/* For a line: "cache_lookup  cache.c:15", or "had no CPU, behind backup". */
struct site_text wait_text_place(const struct wait *line);

/* For a blocked line: "woken by janitor in flush_cache". It is empty if nothing is known. */
struct site_text wait_text_waker(const struct wait *line);

/* For the export: a task's name, "(timer)" or "(interrupt nvme0q1)". It may be empty. */
struct site_text wait_text_culprit(const struct wait *row);

/* " in cache_lookup", to end a phrase with. Empty if the site is NULL or has no name. */
struct site_text wait_text_in_site(const struct cause_site *site);
