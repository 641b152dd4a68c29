/*
 * Whether runs kept to their budgets. A budget holds only if its number is known and within the
 * limit, so whatever is missing and could hide a breach breaks it.
 */
#pragma once

#include "budget/budget.h"
#include "model/model.h"

/* From best to worst. */
enum judgement_outcome {
	JUDGEMENT_HELD,
	JUDGEMENT_UNKNOWN, /* it is broken, since it could not be shown to hold */
	JUDGEMENT_EXCEEDED,
};

enum {
	JUDGEMENT_CAUSES_MAX = 4
};

/* Untrusted. It has no full stop. */
struct judgement_sentence {
	char text[768];
};

/* It borrows nothing from the model, so it outlasts its run. */
struct judgement {
	const struct budget *budget;
	enum judgement_outcome outcome;
	uint64_t value;                   /* raw; meaningless if the outcome is JUDGEMENT_UNKNOWN */
	bool is_lower_bound;              /* the true value may be higher */
	struct number figure;             /* the value as people read it */
	struct judgement_sentence reason; /* what is missing, or what the value leaves out */
	/* The rest is only for a budget that was exceeded. */
	struct window_peak worst;
	struct judgement_sentence worst_text; /* empty without a window */
	struct judgement_sentence causes[JUDGEMENT_CAUSES_MAX];
	size_t cause_count;
};

/* One budget, over all the runs so far. */
struct judgement_tally {
	struct judgement worst;
	uint64_t worst_run; /* from 1 */
	uint64_t runs, broken_runs;
};

typedef VEC(struct judgement_tally) judgement_list;

struct judgement judgement_reach(const struct budget *budget, const struct model *model);

/* Judges one more run. The list starts out empty, and borrows the budgets. */
void judgements_add_run(judgement_list *judgements, const budget_list *budgets,
			const struct model *model);
bool judgements_all_held(const judgement_list *judgements);
