#include "output/footer/budget_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "output/text_table.h"

typedef VEC(struct judgement_sentence) sentence_list;

static void add_sentence(sentence_list *sentences, const char *text)
{
	if (!*text)
		return;
	struct judgement_sentence *sentence = VEC_PUSH(*sentences);

	TEXT_FORMAT(sentence->text, "%s%s", text, text[strlen(text) - 1] == '.' ? "" : ".");
	sentence->text[0] = (char)toupper((unsigned char)sentence->text[0]);
}

/* "max 3", "total at least 1.20 ms". */
static struct label describe_value(const struct judgement *judgement)
{
	struct label words;

	TEXT_FORMAT(words.text, "%s %s%s", budget_statistic_name(judgement->budget->statistic),
		    judgement->is_lower_bound ? "at least " : "", judgement->figure.text);
	return words;
}

/* "'wall <= 1s' is broken: total 1.20 s". Untrusted. */
static struct judgement_sentence describe_outcome(const struct judgement_tally *tally)
{
	const struct judgement *judgement = &tally->worst;
	struct judgement_sentence words;

	TEXT_FORMAT(words.text, "'%.512s' %s", judgement->budget->text,
		    tally->broken_runs ? "is broken" : "held");
	if (tally->runs > 1 && tally->broken_runs)
		TEXT_APPEND(words.text, " in %" PRIu64 " of %" PRIu64 " runs", tally->broken_runs,
			    tally->runs);
	else if (tally->runs > 1)
		TEXT_APPEND(words.text, " in all %" PRIu64 " runs", tally->runs);
	TEXT_APPEND(words.text, ": %s",
		    judgement->outcome == JUDGEMENT_UNKNOWN ? "cannot be checked"
							    : describe_value(judgement).text);
	if (tally->runs > 1)
		TEXT_APPEND(words.text, " in run %" PRIu64 "%s", tally->worst_run,
			    judgement->outcome == JUDGEMENT_UNKNOWN ? "" : ", the worst");
	return words;
}

static sentence_list list_details(const struct judgement *judgement)
{
	sentence_list sentences = { 0 };

	add_sentence(&sentences, judgement->reason.text);
	add_sentence(&sentences, judgement->worst_text.text);
	for (size_t i = 0; i < judgement->cause_count; i++)
		add_sentence(&sentences, judgement->causes[i].text);
	return sentences;
}

void budget_text_write(FILE *out, const judgement_list *judgements)
{
	buffer text = { 0 };
	const struct text_table table = { .to = &text };

	VEC_EACH(tally, *judgements) {
		sentence_list details = list_details(&tally->worst);

		buffer_put(&text, "# Budget ");
		buffer_put_safe(&text, describe_outcome(tally).text, "");
		buffer_put(&text, "\n");
		VEC_EACH(sentence, details)
			text_table_prose(&table, sentence->text);
		VEC_FREE(details);
	}
	if (text.len) {
		buffer_put(&text, "\n");
		buffer_write(&text, out);
	}
	VEC_FREE(text);
}

void budget_text_warn(FILE *out, const judgement_list *judgements, const char *lead)
{
	VEC_EACH(tally, *judgements) {
		if (!tally->broken_runs)
			continue;
		sentence_list details = list_details(&tally->worst);

		fprintf(out, "%sbudget %s.", lead, TEXT_SAFE(describe_outcome(tally).text));
		VEC_EACH(sentence, details)
			fprintf(out, " %s", TEXT_SAFE(sentence->text));
		fputc('\n', out);
		VEC_FREE(details);
	}
}
