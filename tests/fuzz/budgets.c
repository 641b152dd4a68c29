/* What follows --budget. */
#include "budget/budget.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct event_info energy = { "power/energy-pkg/", "power/energy-pkg/",
					   .scale = 0x1p-32 };
	char *text = fuzz_text(data, size);
	struct error error = { "", "" };
	budget_list budgets = { 0 };

	if (budget_parse(&budgets, text, &error)) {
		REQUIRE(error.cause[0] && !budgets.len);
	} else {
		const struct budget *budget = budgets.at;

		REQUIRE(budgets.len == 1 && budget->event[0] && strstr(text, budget->event));
		REQUIRE(strstr(text, budget->window));
		REQUIRE(budget->statistic == BUDGET_TOTAL ||
			(budget->statistic < BUDGET_STATISTICS && budget->window[0]));
		REQUIRE(budget->fraction >= 0 && budget->fraction < 1.001);
		REQUIRE(budget_raw_limit(budget, &energy) >= budget_raw_limit(budget, NULL));
		REQUIRE(budget_covers_window(budget, "region", budget->window) ||
			strchr(budget->window, '\\'));
		REQUIRE(!budget_fit(budget, &energy) || strcasestr(budget->event, energy.name));
	}
	VEC_FREE(budgets);
	free(text);
	return 0;
}
