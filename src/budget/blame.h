/* What exceeded a budget: the worst instance, and the largest cause and line that the run knows. */
#pragma once

#include "budget/subject.h"

void blame_fill_in(struct judgement *judgement, const struct budget_subject *subject);
