#include "model/topdown_share.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
	CATEGORIES = TOPDOWN_SLOTS_RETIRED
};

static const char *const names[TOPDOWN_EVENTS] = {
	[TOPDOWN_RETIRING] = "topdown-retiring",
	[TOPDOWN_BAD_SPEC] = "topdown-bad-spec",
	[TOPDOWN_FE_BOUND] = "topdown-fe-bound",
	[TOPDOWN_BE_BOUND] = "topdown-be-bound",
	[TOPDOWN_SLOTS_RETIRED] = "topdown-slots-retired",
	[TOPDOWN_RECOVERY_BUBBLES] = "topdown-recovery-bubbles",
	[TOPDOWN_FETCH_BUBBLES] = "topdown-fetch-bubbles",
	[TOPDOWN_SLOTS_ISSUED] = "topdown-slots-issued",
	[TOPDOWN_TOTAL_SLOTS] = "topdown-total-slots",
};

static const struct topdown_share categories[CATEGORIES] = {
	[TOPDOWN_RETIRING] = { 0, "Retiring", "retiring", "retiring" },
	[TOPDOWN_BAD_SPEC] = { 0, "Bad Speculation", "bad spec", "bad_speculation" },
	[TOPDOWN_FE_BOUND] = { 0, "Frontend Bound", "frontend", "frontend_bound" },
	[TOPDOWN_BE_BOUND] = { 0, "Backend Bound", "backend", "backend_bound" },
};

/* Without an event for recovery, the two cannot be told apart. */
static const struct topdown_share undivided = { 0, "Backend or Speculation", "rest",
						"backend_bound_or_bad_speculation" };

enum topdown_event topdown_event_of(const char *canonical)
{
	const char *slash = strchr(canonical, '/'), *name = slash ? slash + 1 : canonical;
	const size_t length = strcspn(name, "/");
	enum topdown_event event = text_starts_with(name, "topdown-") ? 0 : TOPDOWN_EVENTS;

	while (event < TOPDOWN_EVENTS &&
	       (strlen(names[event]) != length || strncmp(names[event], name, length) != 0))
		event++;
	return event;
}

/* The kernel rounds each of the four to 1/255 of the slots, so their own sum is the divisor. */
static bool divide_counted(const struct topdown_counts *counts, double parts[CATEGORIES])
{
	for (size_t i = 0; i < CATEGORIES; i++) {
		if (!counts->known[i])
			return false;
		parts[i] = counts->slots[i];
	}
	return true;
}

/* What is issued and never retired was speculation. The back end is blamed for the rest. */
static bool divide_derived(const struct topdown_counts *counts, double parts[CATEGORIES])
{
	const double *slots = counts->slots;
	double rest = slots[TOPDOWN_TOTAL_SLOTS];

	for (size_t i = CATEGORIES; i < TOPDOWN_EVENTS; i++)
		if (!counts->known[i] && (i != TOPDOWN_RECOVERY_BUBBLES || counts->listed[i]))
			return false;
	parts[TOPDOWN_RETIRING] = slots[TOPDOWN_SLOTS_RETIRED];
	parts[TOPDOWN_FE_BOUND] = slots[TOPDOWN_FETCH_BUBBLES];
	parts[TOPDOWN_BAD_SPEC] = 0;
	if (counts->listed[TOPDOWN_RECOVERY_BUBBLES])
		parts[TOPDOWN_BAD_SPEC] =
			MAX(0, slots[TOPDOWN_SLOTS_ISSUED] - slots[TOPDOWN_SLOTS_RETIRED] +
				       slots[TOPDOWN_RECOVERY_BUBBLES]);
	rest -= parts[TOPDOWN_RETIRING] + parts[TOPDOWN_FE_BOUND] + parts[TOPDOWN_BAD_SPEC];
	parts[TOPDOWN_BE_BOUND] = MAX(0, rest);
	/* Counters that take turns disagree a little. Past that, they do not describe one thing. */
	return rest >= -0.05 * slots[TOPDOWN_TOTAL_SLOTS];
}

bool topdown_share_of(const struct topdown_counts *counts, enum topdown_event event,
		      struct topdown_share *share)
{
	const size_t category = event % CATEGORIES;
	double parts[CATEGORIES], sum = 0;

	if (event >= TOPDOWN_TOTAL_SLOTS ||
	    !(event < TOPDOWN_SLOTS_RETIRED ? divide_counted : divide_derived)(counts, parts))
		return false;
	for (size_t i = 0; i < CATEGORIES; i++)
		sum += parts[i];
	if (sum <= 0)
		return false;
	*share = event == TOPDOWN_SLOTS_ISSUED && !counts->listed[TOPDOWN_RECOVERY_BUBBLES]
			 ? undivided
			 : categories[category];
	share->fraction = parts[category] / sum;
	return true;
}
