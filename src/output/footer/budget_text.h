/* The judgements on budgets, for people. */
#pragma once

#include <stdio.h>

#include "budget/judgement.h"

/* Every budget, in lines that start with '#', to follow the text layout. */
void budget_text_write(FILE *out, const judgement_list *judgements);

/* A line for each broken one, which starts with `lead`, for where the layout has no place. */
void budget_text_warn(FILE *out, const judgement_list *judgements, const char *lead);
