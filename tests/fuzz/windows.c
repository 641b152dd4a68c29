/* What follows --in. */
#include "event/window_spec.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct error error = { "", "" };
	struct window_spec spec;

	if (window_spec_parse(text, &spec, &error)) {
		REQUIRE(error.cause[0]);
	} else {
		REQUIRE(spec.kind == SPEC_TRACEPOINTS || spec.provider ? spec.names.len == 2
								       : spec.names.len);
		REQUIRE(!spec.binary ||
			((spec.kind == SPEC_FUNCTION || spec.provider) && spec.binary[0]));
		VEC_EACH(name, spec.names)
			REQUIRE(**name);
	}
	window_spec_free(&spec);
	free(text);
	return 0;
}
