/* What a run may have missed of a budget's number. */
#pragma once

#include "budget/subject.h"

/* Why the true number may be higher than the one that was seen. Empty if it cannot be. */
struct judgement_sentence gaps_describe(const struct budget_subject *subject);
