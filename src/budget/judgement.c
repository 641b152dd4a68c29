#include "budget/judgement.h"

#include <sys/param.h>

#include "base/nearest.h"
#include "base/text.h"
#include "budget/blame.h"
#include "budget/gaps.h"
#include "stream/timed_wait.h"

#define SCALED_WORDS                                                                               \
	"the count is an estimate, since the event had a hardware counter for only a part of the time. Count fewer events at once"

/* What the finished and the unfinished instances of a row held. */
struct row_figures {
	const struct histogram *finished;
	uint64_t unfinished;
};

static uint64_t limit_of(const struct budget_subject *subject)
{
	return budget_raw_limit(subject->budget, subject->event ? &subject->event->info : NULL);
}

static void set_value(struct judgement *judgement, const struct budget_subject *subject,
		      uint64_t value)
{
	judgement->outcome = value > limit_of(subject) ? JUDGEMENT_EXCEEDED : JUDGEMENT_HELD;
	judgement->value = value;
	judgement->figure = budget_subject_figure(subject, value);
}

/* What was seen may exceed the limit all the same. Otherwise the gap leaves the answer open. */
static void add_gap(struct judgement *judgement, const char *gap)
{
	const enum budget_statistic statistic = judgement->budget->statistic;

	if (!*gap || judgement->outcome == JUDGEMENT_UNKNOWN || judgement->is_lower_bound)
		return;
	if (judgement->outcome == JUDGEMENT_HELD)
		judgement->outcome = JUDGEMENT_UNKNOWN;
	else /* Missing instances may move a percentile either way. */
		judgement->is_lower_bound = statistic == BUDGET_TOTAL || statistic == BUDGET_MAX;
	TEXT_COPY(judgement->reason.text, gap);
}

/* Returns false, with the reason, unless a count with that status is a true one. */
static bool check_status(struct judgement *judgement, const struct budget_subject *subject,
			 enum status status)
{
	const struct note note = model_note(subject->model, subject->event);

	if (status == STATUS_SCALED)
		TEXT_COPY(judgement->reason.text, SCALED_WORDS);
	else if (!status_has_value(status))
		TEXT_FORMAT(judgement->reason.text, "the event has no count (%s)%s%s",
			    status_name(status), *note.text ? ": " : "", note.text);
	return !*judgement->reason.text;
}

static void judge_run(struct judgement *judgement, const struct budget_subject *subject)
{
	const struct model *model = subject->model;

	if (!subject->event) {
		set_value(judgement, subject, model->spans[SPAN_RUN].to_ns - model->delay_ns);
		return;
	}
	const struct value value = model_value(subject->event, SPAN_RUN);

	if (!check_status(judgement, subject, value.status))
		return;
	set_value(judgement, subject, value.number);
	if (model->run.narrowed && subject->event->info.kind != EVENT_TOOL)
		TEXT_COPY(judgement->reason.text,
			  "the count is of what fell inside the windows of --in");
}

static struct judgement_sentence describe_unfinished(const struct window_row *row)
{
	struct judgement_sentence sentence;

	TEXT_FORMAT(sentence.text, "%s instance%s did not finish",
		    number_grouped(row->unfinished).text, row->unfinished == 1 ? "" : "s");
	return sentence;
}

/* An instance is counted up to the end of the run, unless a note says that an end was missed. */
static void judge_total(struct judgement *judgement, const struct budget_subject *subject,
			struct row_figures figures)
{
	const struct window_row *row = subject->row;
	struct judgement_sentence remark = describe_unfinished(row);
	uint64_t total = figures.finished->total;

	time_add(&total, figures.unfinished);
	set_value(judgement, subject, total);
	if (!row->unfinished)
		return;
	if (*window_note(row)) {
		TEXT_APPEND(remark.text, ", and the window's note says that ends were not seen");
		add_gap(judgement, remark.text);
	} else {
		TEXT_FORMAT(judgement->reason.text, "%s; the total has what the run saw of that",
			    remark.text);
	}
}

/* Of the unfinished instances only the sum is known, so the largest had at least their mean. */
static void judge_max(struct judgement *judgement, const struct budget_subject *subject,
		      struct row_figures figures)
{
	const struct window_row *row = subject->row;
	const uint64_t mean = row->unfinished ? figures.unfinished / row->unfinished : 0;

	set_value(judgement, subject, MAX(figures.finished->max, mean));
	if (row->unfinished)
		add_gap(judgement, describe_unfinished(row).text);
}

static uint64_t count_within(const struct histogram *histogram, uint64_t limit)
{
	uint64_t count = 0;

	VEC_EACH(bucket, histogram->buckets)
		count += bucket->most <= limit ? bucket->count : 0;
	return count;
}

/* It must hold wherever it lies in its range, and whatever the unfinished instances came to. */
static void judge_percentile(struct judgement *judgement, const struct budget_subject *subject,
			     const struct histogram *finished, unsigned percent)
{
	const struct window_row *row = subject->row;
	const uint64_t limit = limit_of(subject);

	if (!finished->buckets.len) {
		TEXT_COPY(judgement->reason.text, row->count ? "the window has no percentiles of it"
							     : describe_unfinished(row).text);
		return;
	}
	const struct percentile range = histogram_percentile(finished, percent);

	if (range.least <= limit && limit < range.most) {
		TEXT_FORMAT(
			judgement->reason.text,
			"the percentile is only known to lie between %s and %s, and so does the limit",
			budget_subject_figure(subject, range.least).text,
			budget_subject_figure(subject, range.most).text);
		return;
	}
	/* Rounding must not carry the figure across the limit. */
	const uint64_t value = MAX(range.least, MIN(range.value, range.most));

	set_value(judgement, subject, value);
	if (range.step)
		judgement->figure = model_rounded(subject->event ? &subject->event->info : NULL,
						  range.value, range.step);
	if (!row->unfinished)
		return;
	if (judgement->outcome == JUDGEMENT_HELD &&
	    100 * count_within(finished, limit) < percent * (finished->count + row->unfinished))
		add_gap(judgement, describe_unfinished(row).text);
	else
		TEXT_FORMAT(judgement->reason.text, "%s; the figure is of the others",
			    describe_unfinished(row).text);
}

/* Returns false, with the reason, if the row has no true figures of the event. */
static bool find_figures(struct judgement *judgement, const struct budget_subject *subject,
			 struct row_figures *figures)
{
	const struct window_row *row = subject->row;

	*figures = (struct row_figures){ &row->wall_ns, row->unfinished_ns };
	if (row->awaited) {
		TEXT_COPY(judgement->reason.text, "the run ended before the window's figures came");
		return false;
	}
	if (!subject->event)
		return true;
	const size_t id = budget_subject_id(subject);

	if (id >= row->columns.len || row->columns.at[id].absent) {
		TEXT_COPY(judgement->reason.text, "the event is not counted in that window");
		return false;
	}
	*figures = (struct row_figures){ &row->columns.at[id].histogram,
					 row->columns.at[id].unfinished };
	return check_status(judgement, subject, row->columns.at[id].status);
}

static void judge_row(struct judgement *judgement, const struct budget_subject *subject)
{
	const enum budget_statistic statistic = subject->budget->statistic;
	struct row_figures figures;

	if (!find_figures(judgement, subject, &figures))
		return;
	if (statistic == BUDGET_TOTAL)
		judge_total(judgement, subject, figures);
	else if (statistic == BUDGET_MAX)
		judge_max(judgement, subject, figures);
	else
		judge_percentile(judgement, subject, figures.finished,
				 statistic == BUDGET_P50 ? 50 : 99);
}

/* What holds for both modes holds for one, but what does not says nothing of it. */
static void weaken_to_bound(struct judgement *judgement)
{
	if (judgement->outcome == JUDGEMENT_EXCEEDED) {
		judgement->outcome = JUDGEMENT_UNKNOWN;
		TEXT_FORMAT(judgement->reason.text,
			    "user mode was not counted by itself, and both modes together had %s",
			    judgement->figure.text);
	} else if (judgement->outcome == JUDGEMENT_HELD) {
		TEXT_APPEND(judgement->reason.text, "%sthe count includes kernel mode too",
			    *judgement->reason.text ? "; " : "");
	}
}

static struct judgement judge(const struct budget_subject *subject)
{
	struct judgement judgement = { subject->budget, .outcome = JUDGEMENT_UNKNOWN };
	struct error error;

	if (budget_check_event(subject->budget, subject->event ? &subject->event->info : NULL,
			       &error)) {
		TEXT_FORMAT(judgement.reason.text, "%s. %s", error.cause, error.remedy);
		return judgement;
	}
	if (subject->row)
		judge_row(&judgement, subject);
	else
		judge_run(&judgement, subject);
	if (subject->event &&
	    budget_fit(subject->budget, &subject->event->info) == BUDGET_FITS_AS_BOUND)
		weaken_to_bound(&judgement);
	if (judgement.outcome != JUDGEMENT_UNKNOWN)
		add_gap(&judgement, gaps_describe(subject).text);
	if (judgement.outcome == JUDGEMENT_EXCEEDED)
		blame_fill_in(&judgement, subject);
	return judgement;
}

/* `worst` has no budget before the first. Returns whether it was replaced. */
static bool keep_worse(struct judgement *worst, struct judgement other)
{
	if (worst->budget &&
	    (other.outcome == worst->outcome
		     ? other.outcome == JUDGEMENT_UNKNOWN || other.value <= worst->value
		     : other.outcome < worst->outcome))
		return false;
	*worst = other;
	return true;
}

static struct judgement judgement_of_absence(const struct budget *budget, const char *what,
					     const struct nearest *nearest)
{
	struct judgement judgement = { budget, .outcome = JUDGEMENT_UNKNOWN };

	TEXT_FORMAT(judgement.reason.text, "%s '%s'", what, nearest->word);
	if (*nearest->best)
		TEXT_APPEND(judgement.reason.text, "; the nearest name is '%s'", nearest->best);
	return judgement;
}

static struct judgement judge_event(struct budget_subject subject)
{
	const struct budget *budget = subject.budget;
	const struct model *model = subject.model;
	struct nearest nearest = { .word = budget->window };
	struct judgement worst = { 0 };

	if (!*budget->window)
		return judge(&subject);
	VEC_EACH(row, model->windows.rows) {
		if (!row->count && !row->unfinished && !row->awaited)
			continue;
		subject.row = row;
		if (budget_covers_window(budget, names_window_kind(&model->names, row->kind),
					 row->name))
			keep_worse(&worst, judge(&subject));
		else
			nearest_offer(&nearest, row->name);
	}
	return worst.budget
		       ? worst
		       : judgement_of_absence(budget, "no window opened with the name", &nearest);
}

struct judgement judgement_reach(const struct budget *budget, const struct model *model)
{
	struct nearest nearest = { .word = budget->event };
	struct judgement worst = { 0 };

	if (budget_is_of_wall_time(budget))
		return judge_event((struct budget_subject){ budget, model, NULL, NULL });
	for (enum budget_fit fit = BUDGET_FITS_BY_NAME; fit && !worst.budget; fit--)
		VEC_EACH(event, model->events)
			if (budget_fit(budget, &event->info) == fit)
				keep_worse(&worst, judge_event((struct budget_subject){
							   budget, model, event, NULL }));
	if (worst.budget)
		return worst;
	nearest_offer(&nearest, "wall");
	VEC_EACH(event, model->events)
		if (event->info.role == ROLE_MAIN)
			nearest_offer(&nearest, event->info.name);
	return judgement_of_absence(budget, "the run did not count", &nearest);
}

void judgements_add_run(judgement_list *judgements, const budget_list *budgets,
			const struct model *model)
{
	for (size_t i = 0; i < budgets->len; i++) {
		struct judgement_tally *tally =
			i < judgements->len ? &judgements->at[i] : VEC_PUSH(*judgements);
		const struct judgement judgement = judgement_reach(&budgets->at[i], model);

		tally->runs++;
		tally->broken_runs += judgement.outcome != JUDGEMENT_HELD;
		if (keep_worse(&tally->worst, judgement))
			tally->worst_run = tally->runs;
	}
}

bool judgements_all_held(const judgement_list *judgements)
{
	VEC_EACH(tally, *judgements)
		if (tally->broken_runs)
			return false;
	return true;
}
