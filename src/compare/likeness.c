#include "compare/likeness.h"

#include "base/text.h"
#include "compare/document.h"

struct trait {
	char text[512];
};

static struct trait describe_machine(json_object *export)
{
	json_object *machine = document_member(export, "machine");
	const char *cpu = document_text(machine, "cpu");
	struct trait trait;

	TEXT_FORMAT(trait.text, "Linux %s on %s, with %.0Lf x %s", document_text(machine, "kernel"),
		    document_text(machine, "architecture"),
		    document_number_or_zero(machine, "cpus"), *cpu ? cpu : "CPU");
	return trait;
}

static struct trait describe_target(json_object *export)
{
	struct trait trait;

	TEXT_FORMAT(trait.text, "the kind '%s'", document_text(export, "target_kind"));
	return trait;
}

static struct trait describe_ending(json_object *export)
{
	struct trait trait = { "no status" };
	long double status;

	if (document_number(export, "exit_status", &status))
		TEXT_FORMAT(trait.text, "status %.0Lf", status);
	return trait;
}

static void check_trait(struct changes *changes, json_object *const exports[RUN_SIDES],
			const char *lead, struct trait (*describe)(json_object *export))
{
	const struct trait old = describe(exports[SIDE_OLD]), new = describe(exports[SIDE_NEW]);

	if (!text_equal(old.text, new.text))
		*VEC_PUSH(changes->warnings) = alloc_printf("%s: %s has %s, and %s has %s.", lead,
							    changes->labels[SIDE_OLD], old.text,
							    changes->labels[SIDE_NEW], new.text);
}

static void check_events(struct changes *changes, enum run_side side)
{
	name_list names = { 0 };
	char list[256];

	VEC_EACH(change, changes->rows)
		if (change->of->kind == QUANTITY_EVENT && changes_only_side(change) == side)
			*VEC_PUSH(names) = alloc_string(change->of->name);
	if (names.len) {
		name_list_quote(&names, list, sizeof(list));
		*VEC_PUSH(changes->warnings) = alloc_printf("The events differ: only %s has %s.",
							    changes->labels[side], list);
	}
	name_list_free(&names);
}

/* The observer's cost falls on the times. */
static struct trait describe_observer(json_object *export)
{
	const bool why = document_member(export, "why"), in = document_is_true(export, "narrowed");
	struct trait trait;

	TEXT_COPY(trait.text, why && in ? "--why and --in"
			      : why     ? "--why"
			      : in      ? "--in"
					: "neither --why nor --in");
	return trait;
}

void likeness_check(struct changes *changes, json_object *const exports[RUN_SIDES])
{
	const bool old = document_member(exports[SIDE_OLD], "machine");
	const bool new = document_member(exports[SIDE_NEW], "machine");

	if (old && new)
		check_trait(changes, exports, "The machines differ", describe_machine);
	else
		*VEC_PUSH(changes->warnings) = alloc_printf(
			"The machines may differ: %s from a release that did not store which it was.",
			old   ? "NEW is"
			: new ? "OLD is"
			      : "both runs are");
	check_trait(changes, exports, "The targets differ", describe_target);
	check_trait(changes, exports, "The options differ, and so does the cost of observing",
		    describe_observer);
	check_trait(changes, exports, "The commands ended differently", describe_ending);
	check_events(changes, SIDE_OLD);
	check_events(changes, SIDE_NEW);
}
