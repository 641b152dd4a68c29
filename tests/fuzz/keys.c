/* What follows --by. */
#include "kernel/split/split_syntax.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct error error = { "", "" };
	struct split_terms terms;

	if (split_syntax_parse(text, &terms, &error)) {
		REQUIRE(error.cause[0]);
	} else {
		char again[SPLIT_KEYS_MAX * (SPLIT_NAME_SIZE + 1)] = "", *end = again;

		REQUIRE(terms.count && terms.count <= SPLIT_KEYS_MAX);
		for (size_t i = 0; i < terms.count; i++) {
			REQUIRE(terms.at[i].name[0] && !strpbrk(terms.at[i].name, ",:"));
			end = stpcpy(stpcpy(end, i ? "," : ""), terms.at[i].name);
			end = stpcpy(end, terms.at[i].is_log2 ? ":log2" : "");
		}
		REQUIRE(!strcmp(again, text));
	}
	free(text);
	return 0;
}
