#include "prove/prove.h"

#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "prove/measurement.h"

#define TRIAL_LIMIT_NS (3 * NS_PER_S)

/* Others can disturb a count, as when the kernel reclaims a page. They rarely do so thrice. */
enum {
	ATTEMPTS = 3
};

static struct number amount(const struct instrument *instrument, uint64_t value)
{
	return instrument->nanoseconds ? number_duration(value) : number_grouped(value);
}

static void word_prediction(struct claim *claim, const struct prediction *prediction,
			    const struct instrument *instrument)
{
	const struct number low = amount(instrument, prediction->low);

	if (prediction->base)
		TEXT_COPY(claim->predicted, prediction->words);
	else if (prediction->low == prediction->high)
		TEXT_COPY(claim->predicted, low.text);
	else if (prediction->high != UNBOUNDED)
		TEXT_FORMAT(claim->predicted, "%s to %s", low.text,
			    amount(instrument, prediction->high).text);
	else if (prediction->low)
		TEXT_FORMAT(claim->predicted, "at least %s", low.text);
}

static struct claim judge(struct lab *lab, const struct prediction *prediction,
			  const uint64_t *values)
{
	const struct instrument *instrument = lab_instrument(lab, prediction->figure);
	struct claim claim = { .figure = figure_spec(prediction->figure)->label,
			       .outcome = OUTCOME_SKIPPED };

	word_prediction(&claim, prediction, instrument);
	TEXT_COPY(claim.reason, instrument->lack[0] ? instrument->lack
						    : lab_instrument(lab, prediction->base)->lack);
	if (!instrument->lack[0])
		TEXT_COPY(claim.measured, amount(instrument, values[prediction->figure]).text);
	if (claim.reason[0])
		return claim;
	claim.outcome = prediction_holds(prediction, values) ? OUTCOME_HELD : OUTCOME_FAILED;
	return claim;
}

/* Empty if nothing is known to stand in its way. */
static const char *obstacle_to(struct lab *lab, const struct experiment *experiment)
{
	const struct instrument *first = lab_instrument(lab, experiment->predictions[0].figure);

	/* Switches can be counted exactly if the kernel's share can. */
	return !first->lack[0] && experiment->needs & NEEDS_KERNEL_MODE
		       ? lab_instrument(lab, FIGURE_SWITCHES)->lack
		       : first->lack;
}

struct proof prove_announce(const struct experiment *experiment)
{
	return (struct proof){ .title = experiment->title,
			       .deed = experiment->deed,
			       .lesson = experiment->lesson,
			       .outcome = OUTCOME_PENDING };
}

static struct proof attempt(struct lab *lab, const struct experiment *experiment,
			    uint64_t deadline_ns)
{
	const uint64_t left_ns = deadline_ns - MIN(deadline_ns, clock_now());
	const struct trial trial = trial_run(lab, experiment, false, MIN(left_ns, TRIAL_LIMIT_NS));
	struct proof proof = prove_announce(experiment);

	proof.outcome = trial.outcome;
	TEXT_COPY(proof.reason, trial.reason);
	if (trial.outcome != OUTCOME_HELD)
		return proof;
	for (size_t i = 0; i < PROOF_CLAIMS && experiment->predictions[i].figure; i++) {
		proof.claims[i] = judge(lab, &experiment->predictions[i], trial.values);
		if (proof.claims[i].outcome == OUTCOME_FAILED)
			proof.outcome = OUTCOME_FAILED;
	}
	return proof;
}

struct proof prove_run(struct lab *lab, const struct experiment *experiment, uint64_t deadline_ns)
{
	struct proof proof = prove_announce(experiment);

	TEXT_COPY(proof.reason,
		  clock_now() < deadline_ns ? obstacle_to(lab, experiment) : TRIAL_TOO_SLOW);
	if (proof.reason[0]) {
		proof.outcome = OUTCOME_SKIPPED;
		return proof;
	}
	proof = attempt(lab, experiment, deadline_ns);
	for (unsigned count = 2; count <= ATTEMPTS && proof.outcome == OUTCOME_FAILED; count++) {
		const struct proof again = attempt(lab, experiment, deadline_ns);

		/* A failure must not hide behind a lack of time. */
		if (again.outcome == OUTCOME_SKIPPED)
			break;
		proof = again;
		proof.attempts = count;
	}
	return proof;
}

struct stack_sample prove_announce_stack(const struct experiment *experiment)
{
	return (struct stack_sample){
		.tracepoint = figure_spec(experiment->predictions[0].figure)->event,
		.occasion = experiment->deed,
	};
}

bool prove_stack_concerns(const struct experiment *experiment, const char *event)
{
	const char *tracepoint = prove_announce_stack(experiment).tracepoint;

	return text_equal(tracepoint, event) || explain_is_beside(event, tracepoint);
}

struct stack_sample prove_stack(struct lab *lab, const struct experiment *experiment)
{
	struct stack_sample stack = prove_announce_stack(experiment);
	struct trial trial;

	TEXT_COPY(stack.reason, obstacle_to(lab, experiment));
	if (stack.reason[0])
		return stack;
	trial = trial_run(lab, experiment, true, TRIAL_LIMIT_NS);
	for (; stack.depth < trial.depth; stack.depth++) {
		/* A return address may already lie in the next function. */
		const char *name = kallsyms_find(&lab->kallsyms,
						 trial.frames[stack.depth] - (stack.depth > 0));

		if (!name)
			break;
		TEXT_COPY(stack.frames[stack.depth], name);
	}
	if (!stack.depth)
		TEXT_COPY(stack.reason, trial.reason[0] ? trial.reason
					: trial.depth
						? "/proc/kallsyms hides the kernel's addresses"
						: "this kernel cannot walk its own stack");
	return stack;
}
