#include "explain/evidence.h"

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

static void write_claim(struct page *page, const struct claim *claim)
{
	compose_line(page);
	compose_span(page, PAGE_CODE, "%*s%s", 2 * INDENT, "", claim->figure);
	compose_tab(page, PREDICTED);
	compose_span(page, PAGE_TEXT, "%s", claim->predicted[0] ? claim->predicted : "-");
	compose_tab(page, MEASURED);
	compose_span(page, PAGE_TEXT, "%9s", claim->measured[0] ? claim->measured : "-");
	if (claim->outcome == OUTCOME_FAILED)
		compose_span(page, PAGE_WARNING, " WRONG");
}

static void write_claim_as_prose(struct page *page, const struct claim *claim)
{
	char text[TEXT_SIZE];

	TEXT_FORMAT(text, "`%s`: %s", claim->figure,
		    claim->measured[0] ? claim->measured : "not measured");
	if (claim->predicted[0])
		TEXT_APPEND(text, " (predicted %s)", claim->predicted);
	if (claim->outcome == OUTCOME_FAILED)
		TEXT_APPEND(text, " WRONG");
	compose_line(page);
	compose_span(page, PAGE_DIM, "%*s- ", INDENT, "");
	compose_flow(page, PAGE_TEXT, text);
}

static void write_claims(struct page *page, const struct proof *proof)
{
	const struct claim *const end = proof->claims + PROOF_CLAIMS;
	const bool table = page->width >= TABLE_WIDTH;
	const char *said = "";

	if (table) {
		compose_line(page);
		compose_span(page, PAGE_DIM, "%*s%-*s%-*s%9s", 2 * INDENT, "",
			     PREDICTED - 2 * INDENT, "FIGURE", MEASURED - PREDICTED, "PREDICTED",
			     "MEASURED");
	}
	for (const struct claim *claim = proof->claims; claim < end && claim->figure; claim++)
		(table ? write_claim : write_claim_as_prose)(page, claim);
	for (const struct claim *claim = proof->claims; claim < end && claim->figure; claim++)
		if (claim->reason[0] && !text_equal(claim->reason, said)) {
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
	write_labelled(page, "Does", PAGE_TEXT, proof->action);
	if (proof->reason[0])
		write_labelled(page, "Reason", PAGE_WARNING, proof->reason);
	if (proof->claims[0].figure)
		write_claims(page, proof);
	if (proof->outcome != OUTCOME_PENDING)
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
