/* What the parts of run_sum_add() share. */
#pragma once

#include "model/sum/run_sum.h"

struct addition {
	struct run_sum *sum;
	const struct model *run;
	uint32_t *sites; /* the sum's number for each that a wait of the run may have; 0 stays 0 */
};

/* Fills in addition->sites, so it comes before any time is added. */
void sum_sites(struct addition *addition);
void sum_time(const struct addition *addition);
void sum_windows(const struct addition *addition);
void sum_splits(const struct addition *addition);

/* `held` and `limit` are as for time_account_add(). */
void sum_account(const struct addition *addition, struct time_account *to,
		 const struct time_account *from, size_t *held, size_t limit);
