/* The export's `budgets`. */
#include "base/text.h"
#include "output/export/export_parts.h"

static void add_worst(json_object *budget, const struct window_peak *peak)
{
	json_object *to = add_child(budget, "worst", peak->seen ? json_object_new_object() : NULL);

	if (!to)
		return;
	add_number(to, "value", peak->number);
	add_number_if(to, "tid", peak->tid > 0, (uint64_t)peak->tid);
	add_number(to, "start_ns", peak->start_ns);
	add_number(to, "wall_ns", peak->length_ns);
}

static void add_budget(json_object *to, const struct judgement_tally *tally)
{
	const struct judgement *judgement = &tally->worst;
	json_object *causes;

	add_text(to, "budget", judgement->budget->text);
	add_number_if(to, "value", judgement->outcome != JUDGEMENT_UNKNOWN, judgement->value);
	add_bool(to, "held", !tally->broken_runs);
	add_text(to, "statistic", budget_statistic_name(judgement->budget->statistic));
	add_text(to, "event", judgement->budget->event);
	add_text_or_null(to, "window", judgement->budget->window);
	add_bool(to, "at_least", judgement->is_lower_bound);
	add_text_or_null(to, "reason", judgement->reason.text);
	add_worst(to, &judgement->worst);
	causes = add_child(to, "causes", json_object_new_array());
	for (size_t i = 0; i < judgement->cause_count; i++)
		json_object_array_add(causes,
				      json_object_new_string(TEXT_SAFE(judgement->causes[i].text)));
	add_number(to, "run", tally->worst_run);
	add_number(to, "broken_runs", tally->broken_runs);
}

void export_budgets(json_object *root, const judgement_list *judgements)
{
	json_object *list = add_child(root, "budgets", json_object_new_array());

	for (size_t i = 0; judgements && i < judgements->len; i++)
		add_budget(append_object(list), &judgements->at[i]);
}
