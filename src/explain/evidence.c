#include "explain/evidence.h"

#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "explain/compose.h"

enum {
	INDENT = 2,
	LABELLED = 10,
	PREDICTED = 39,
	MEASURED = 62,
	TABLE_WIDTH = MEASURED + sizeof("1,000,000 WRONG") - 1,
	TEXT_SIZE = 512,
};

static const struct {
	const char *word;
	enum page_style style;
} outcomes[] = {
	[OUTCOME_UNASKED] = { "", PAGE_DIM },        [OUTCOME_PENDING] = { "pending", PAGE_DIM },
	[OUTCOME_HELD] = { "held", PAGE_HOOK },      [OUTCOME_FAILED] = { "FAILED", PAGE_WARNING },
	[OUTCOME_SKIPPED] = { "skipped", PAGE_DIM },
};

static void write_labelled(struct page *page, const char *label, enum page_style style,
			   const char *text)
{
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s%s", INDENT, "", label);
	compose_tab(page, LABELLED);
	compose_flow(page, style, text);
}

/* A claim as it is shown. What was expected is the experiment's prediction, or a student's guess.
 */
struct claim_row {
	const struct claim *claim;
	const char *expected, *mark;
	enum page_style style; /* of the mark */
};

static const char *mark_guess(const struct claim *claim, uint64_t guess)
{
	const uint64_t miss = MAX(guess, claim->value) - MIN(guess, claim->value);

	if (!miss)
		return " right";
	return miss <= claim->value / 10 ? " close" : " off";
}

static void write_row(struct page *page, const struct claim_row *row)
{
	const struct claim *claim = row->claim;

	compose_line(page);
	compose_span(page, PAGE_CODE, "%*s%s", 2 * INDENT, "", claim->figure);
	compose_tab(page, PREDICTED);
	compose_span(page, PAGE_TEXT, "%s", row->expected[0] ? row->expected : "-");
	compose_tab(page, MEASURED);
	compose_span(page, PAGE_TEXT, "%9s", claim->measured[0] ? claim->measured : "-");
	if (row->mark[0])
		compose_span(page, row->style, "%s", row->mark);
}

static void write_row_as_prose(struct page *page, const struct claim_row *row, const char *verb)
{
	const struct claim *claim = row->claim;
	char text[TEXT_SIZE];

	TEXT_FORMAT(text, "`%s`: %s", claim->figure,
		    claim->measured[0] ? claim->measured : "not measured");
	if (row->expected[0])
		TEXT_APPEND(text, " (%s %s)", verb, row->expected);
	TEXT_APPEND(text, "%s", row->mark);
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s- ", INDENT, "");
	compose_flow(page, PAGE_TEXT, text);
}

/* `guess` is NULL where the prediction is to be shown. */
static void write_claim(struct page *page, const struct claim *claim, const struct guess *guess)
{
	struct claim_row row = { .expected = claim->predicted,
				 .claim = claim,
				 .style = PAGE_WARNING,
				 .mark = claim->outcome == OUTCOME_FAILED ? " WRONG" : "" };
	struct number guessed;

	if (guess && guess->made) {
		guessed = claim->nanoseconds ? number_duration(guess->value)
					     : number_grouped(guess->value);
		row.expected = guessed.text;
		row.mark = mark_guess(claim, guess->value);
		row.style = text_equal(row.mark, " off") ? PAGE_WARNING : PAGE_HOOK;
	} else if (guess) {
		row.expected = row.mark = "";
	}
	if (page->width >= TABLE_WIDTH)
		write_row(page, &row);
	else
		write_row_as_prose(page, &row, guess ? "you guessed" : "predicted");
}

static void write_claims(struct page *page, const struct proof *proof, const struct guess *guesses)
{
	const struct claim *const end = proof->claims + PROOF_CLAIMS;
	const char *said = "";
	char text[TEXT_SIZE];

	if (page->width >= TABLE_WIDTH) {
		compose_line(page);
		compose_span(page, PAGE_DIM, "%*s%-*s%-*s%9s", 2 * INDENT, "",
			     PREDICTED - 2 * INDENT, "FIGURE", MEASURED - PREDICTED,
			     guesses ? "YOUR GUESS" : "PREDICTED", "MEASURED");
	}
	for (size_t i = 0; i < PROOF_CLAIMS && proof->claims[i].figure; i++)
		write_claim(page, &proof->claims[i], guesses ? &guesses[i] : NULL);
	for (const struct claim *claim = proof->claims; claim < end && claim->figure; claim++)
		if (guesses && claim->outcome == OUTCOME_FAILED) {
			TEXT_FORMAT(text, "evtop's own prediction for `%s` was: %s.", claim->figure,
				    claim->predicted);
			write_labelled(page, "FAILED", PAGE_TEXT, text);
		} else if (claim->reason[0] && !text_equal(claim->reason, said)) {
			said = claim->reason;
			write_labelled(page, "Lacks", PAGE_DIM, said);
		}
}

void evidence_write_proof(struct page *page, const struct proof *proof)
{
	compose_heading(page, proof->title);
	compose_span(page, outcomes[proof->outcome].style, ": %s", outcomes[proof->outcome].word);
	if (proof->attempts > 1)
		compose_span(page, PAGE_DIM, ", at attempt %u", proof->attempts);
	write_labelled(page, "Name", PAGE_CODE, proof->name);
	write_labelled(page, "Does", PAGE_TEXT, proof->action);
	if (proof->reason[0])
		write_labelled(page, "Reason", PAGE_WARNING, proof->reason);
	if (proof->claims[0].figure)
		write_claims(page, proof, NULL);
	if (proof->outcome != OUTCOME_PENDING)
		write_labelled(page, "Lesson", PAGE_TEXT, proof->lesson);
}

void evidence_write_question(struct page *page, const struct proof *proof)
{
	compose_heading(page, proof->title);
	write_labelled(page, "Does", PAGE_TEXT, proof->action);
	write_labelled(page, "Guess", PAGE_TEXT,
		       "What will each figure be? Type a number, or only Enter to pass.");
}

void evidence_write_guesses(struct page *page, const struct proof *proof,
			    const struct guess guesses[PROOF_CLAIMS])
{
	write_claims(page, proof, guesses);
	write_labelled(page, "Lesson", PAGE_TEXT, proof->lesson);
}

size_t evidence_write_score(struct page *page, const struct findings *findings)
{
	size_t counts[ARRAY_LEN(outcomes)] = { 0 };
	char text[TEXT_SIZE];

	for (size_t i = 0; i < PROOFS_MOST; i++)
		counts[findings->proofs[i].outcome]++;
	TEXT_FORMAT(text, "Experiments: %zu held, %zu failed, %zu skipped", counts[OUTCOME_HELD],
		    counts[OUTCOME_FAILED], counts[OUTCOME_SKIPPED]);
	if (counts[OUTCOME_PENDING])
		TEXT_APPEND(text, ", %zu pending", counts[OUTCOME_PENDING]);
	compose_heading(page, text);
	if (counts[OUTCOME_SKIPPED])
		compose_prose(page, PAGE_TEXT, INDENT,
			      "Where access is lacking, `evtop doctor` gives the remedy.");
	return counts[OUTCOME_FAILED];
}

void evidence_write_proofs(struct page *page, const struct findings *findings)
{
	evidence_write_score(page, findings);
	for (size_t i = 0; i < PROOFS_MOST; i++)
		if (findings->proofs[i].title)
			evidence_write_proof(page, &findings->proofs[i]);
}

static void write_frames(struct page *page, const struct stack_sample *stack)
{
	char text[TEXT_SIZE];

	TEXT_FORMAT(text, "Captured on this kernel just now, as %s. Each calls the next:",
		    stack->occasion);
	compose_prose(page, PAGE_TEXT, INDENT, text);
	for (size_t i = stack->depth; i-- > 0;) {
		compose_line(page);
		compose_span(page, i ? PAGE_CODE : PAGE_TRACEPOINT, "%*s%s",
			     (int)(stack->depth - i) + INDENT + 1, "", stack->frames[i]);
	}
	compose_prose(page, PAGE_DIM, INDENT, "An inlined function has no frame.");
}

static const struct stack_sample *find_stack(const struct findings *findings,
					     const char *tracepoint)
{
	for (size_t i = 0; i < STACKS_MOST; i++)
		if (findings->stacks[i].tracepoint &&
		    text_equal(findings->stacks[i].tracepoint, tracepoint))
			return &findings->stacks[i];
	return NULL;
}

void evidence_write_stack(struct page *page, const struct findings *findings,
			  const char *tracepoint)
{
	const struct stack_sample *stack = find_stack(findings, tracepoint);
	const char *reason = stack ? stack->reason : findings->obstacle;
	char text[TEXT_SIZE];

	if (!reason)
		return;
	TEXT_FORMAT(text, "The stack at %s", tracepoint);
	compose_heading(page, text);
	TEXT_FORMAT(text, "Not captured: %s.", reason[0] ? reason : "pending");
	if (stack && stack->depth)
		write_frames(page, stack);
	else
		compose_prose(page, PAGE_DIM, INDENT, text);
}
