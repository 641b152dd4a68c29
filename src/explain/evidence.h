/* What was seen on this kernel, as plain values, and how a page tells of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "explain/callers.h"

enum {
	EVIDENCE_REASON_SIZE = 256,
	PROOF_CLAIMS = 7,
	PROOFS_MOST = 32,
	STACK_FRAMES = 16,
	STACKS_MOST = 6,
	MATCHES_MOST = 2,
};

enum outcome {
	OUTCOME_UNASKED,
	OUTCOME_PENDING,
	OUTCOME_HELD,
	OUTCOME_FAILED,
	OUTCOME_SKIPPED,
};

/* One figure of an experiment. */
struct claim {
	const char *figure;
	char predicted[48]; /* empty for a figure that is only there for comparison */
	char measured[40];
	char reason[EVIDENCE_REASON_SIZE]; /* why it was not judged */
	enum outcome outcome;
	uint64_t value; /* as measured */
	bool nanoseconds;
};

/* What a student expected a claim to measure. */
struct guess {
	bool made;
	uint64_t value;
};

struct proof {
	const char *name, *title, *action, *lesson;
	enum outcome outcome;
	unsigned attempts;
	char reason[EVIDENCE_REASON_SIZE]; /* why it has no claims */
	struct claim claims[PROOF_CLAIMS]; /* up to the first without a figure */
};

/* The kernel's stack at one hit of a tracepoint. */
struct stack_sample {
	const char *tracepoint, *occasion;
	char frames[STACK_FRAMES][64]; /* the innermost first */
	size_t depth;
	char reason[EVIDENCE_REASON_SIZE]; /* why there are no frames; empty while it is pending */
};

/* A software event and its tracepoint, counted for the same threads by the `pid` field. */
struct match {
	const char *event;
	uint64_t own, traced, elapsed_ns;
	size_t threads, left_out;
	char reason[EVIDENCE_REASON_SIZE]; /* why there are no threads; empty while it is pending */
};

/* An entry without a title, a tracepoint or an event has not been asked for. */
struct findings {
	struct proof proofs[PROOFS_MOST];
	struct stack_sample stacks[STACKS_MOST];
	struct match matches[MATCHES_MOST];
	struct callers callers;
	const char *obstacle; /* why nothing can be asked for, or NULL */
};

void evidence_write_proof(struct page *page, const struct proof *proof);
/* Only what the experiment does, which gives no result away. */
void evidence_write_question(struct page *page, const struct proof *proof);
/* The rest of it, with a guess for each claim in place of the prediction. */
void evidence_write_guesses(struct page *page, const struct proof *proof,
			    const struct guess guesses[PROOF_CLAIMS]);
/* The totals. Returns how many experiments failed. */
size_t evidence_write_score(struct page *page, const struct findings *findings);
/* Every experiment that was asked for, under the totals. */
void evidence_write_proofs(struct page *page, const struct findings *findings);

/* Nothing, if that tracepoint's stack could have been asked for and was not. */
void evidence_write_stack(struct page *page, const struct findings *findings,
			  const char *tracepoint);
