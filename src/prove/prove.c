#include "prove/prove.h"

#include <sys/param.h>

#include "base/text.h"
#include "kernel/symbol/kallsyms.h"
#include "prove/measurement.h"

#define MEASUREMENT_LIMIT_NS (3 * NS_PER_S)

/* Others can disturb a count, as when the kernel reclaims a page. They rarely do so thrice. */
enum {
	ATTEMPTS = 3
};

static struct claim judge(struct figure_counters *counters, const struct prediction *prediction,
			  const uint64_t *values)
{
	const struct figure_counter *counter = figure_counters_get(counters, prediction->figure);
	struct claim claim = { .figure = figure_spec(prediction->figure)->label,
			       .value = values[prediction->figure],
			       .nanoseconds = figure_spec(prediction->figure)->nanoseconds,
			       .outcome = OUTCOME_SKIPPED };

	prediction_describe(prediction, claim.predicted, sizeof(claim.predicted));
	TEXT_COPY(claim.reason,
		  counter->obstacle[0] ? counter->obstacle
				       : figure_counters_get(counters, prediction->base)->obstacle);
	if (!counter->obstacle[0])
		TEXT_COPY(claim.measured, figure_amount(prediction->figure, claim.value).text);
	if (claim.reason[0])
		return claim;
	claim.outcome = prediction_holds(prediction, values) ? OUTCOME_HELD : OUTCOME_FAILED;
	return claim;
}

/* Empty if nothing is known to stand in its way. */
static const char *obstacle_to(struct figure_counters *counters,
			       const struct experiment *experiment)
{
	const struct figure_counter *first =
		figure_counters_get(counters, experiment->predictions[0].figure);

	/* Switches can be counted exactly if the kernel's share can. */
	return !first->obstacle[0] && experiment->needs & NEEDS_KERNEL_MODE
		       ? figure_counters_get(counters, FIGURE_SWITCHES)->obstacle
		       : first->obstacle;
}

struct proof prove_announce(const struct experiment *experiment)
{
	return (struct proof){ .name = experiment->name,
			       .title = experiment->title,
			       .action = experiment->action,
			       .lesson = experiment->lesson,
			       .outcome = OUTCOME_PENDING };
}

static struct proof attempt(struct figure_counters *counters, const struct experiment *experiment,
			    uint64_t deadline_ns)
{
	const uint64_t left_ns = deadline_ns - MIN(deadline_ns, clock_now());
	const struct measurement measurement =
		measurement_run(counters, experiment, false, MIN(left_ns, MEASUREMENT_LIMIT_NS));
	struct proof proof = prove_announce(experiment);

	proof.outcome = measurement.outcome;
	TEXT_COPY(proof.reason, measurement.reason);
	if (measurement.outcome != OUTCOME_HELD)
		return proof;
	for (size_t i = 0; i < PROOF_CLAIMS && experiment->predictions[i].figure; i++) {
		proof.claims[i] = judge(counters, &experiment->predictions[i], measurement.values);
		if (proof.claims[i].outcome == OUTCOME_FAILED)
			proof.outcome = OUTCOME_FAILED;
	}
	return proof;
}

struct proof prove_run(struct figure_counters *counters, const struct experiment *experiment,
		       uint64_t deadline_ns)
{
	struct proof proof = prove_announce(experiment);

	TEXT_COPY(proof.reason, clock_now() < deadline_ns ? obstacle_to(counters, experiment)
							  : MEASUREMENT_TOO_SLOW);
	if (proof.reason[0]) {
		proof.outcome = OUTCOME_SKIPPED;
		return proof;
	}
	proof = attempt(counters, experiment, deadline_ns);
	for (unsigned count = 2; count <= ATTEMPTS && proof.outcome == OUTCOME_FAILED; count++) {
		const struct proof again = attempt(counters, experiment, deadline_ns);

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
		.occasion = experiment->action,
	};
}

bool prove_stack_concerns(const struct experiment *experiment, const char *event)
{
	const char *tracepoint = prove_announce_stack(experiment).tracepoint;

	return text_equal(tracepoint, event) || explain_is_beside(event, tracepoint);
}

struct stack_sample prove_stack(struct figure_counters *counters,
				const struct experiment *experiment)
{
	struct stack_sample stack = prove_announce_stack(experiment);
	struct measurement measurement;

	TEXT_COPY(stack.reason, obstacle_to(counters, experiment));
	if (stack.reason[0])
		return stack;
	measurement = measurement_run(counters, experiment, true, MEASUREMENT_LIMIT_NS);
	for (; stack.depth < measurement.depth; stack.depth++) {
		/* A return address may already lie in the next function. */
		const char *name =
			kallsyms_function(measurement.frames[stack.depth] - (stack.depth > 0));

		if (!name)
			break;
		TEXT_COPY(stack.frames[stack.depth], name);
	}
	if (!stack.depth)
		TEXT_COPY(stack.reason, measurement.reason[0] ? measurement.reason
					: measurement.depth
						? "/proc/kallsyms hides the kernel's addresses"
						: "this kernel cannot walk its own stack");
	return stack;
}
