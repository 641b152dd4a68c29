/* An export, as evtop diff reads it. It is set against a small one, and against itself. */
#include "compare/changes_export.h"
#include "compare/changes_page.h"
#include "compare/document.h"
#include "compare/likeness.h"
#include "compare/observe.h"
#include "tests/fuzz/fuzz.h"

static void diff(json_object *old, json_object *new)
{
	struct changes changes = { .labels = { "OLD", "NEW" }, .titles = { "old", "new" } };
	struct observations table = { 0 };
	struct page page = { 0 };
	FILE *nowhere = fopen("/dev/null", "we");

	REQUIRE(nowhere);
	observe_run(&table, SIDE_OLD, old);
	observe_run(&table, SIDE_NEW, new);
	changes_judge(&changes, &table);
	likeness_check(&changes, (json_object *[]){ old, new });
	VEC_EACH(change, changes.rows)
		REQUIRE(old != new || !changes_has_moved(change));
	changes_page(&page, &changes, old == new);
	VEC_EACH(line, page.lines)
		VEC_EACH(span, line->spans)
			REQUIRE(!strpbrk(span->text, "\033\n"));
	changes_export(&changes, nowhere);
	fclose(nowhere);
	page_free(&page);
	changes_free(&changes);
	observations_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error = { "", "" };
	json_object *export;

	if (document_parse(&export, "input", (const char *)data, size, &error)) {
		REQUIRE(error.cause[0]);
		return 0;
	}
	json_object *small = json_tokener_parse(
		"{\"events\":[{\"key\":\"cs\",\"value\":1,\"source\":\"bpf\"}],\"causes\":{\"cs\":[]}}");

	diff(small, export);
	diff(export, export);
	json_object_put(small);
	json_object_put(export);
	return 0;
}
