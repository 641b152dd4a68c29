#include "kernel/resolve/unknown_event.h"

#include <errno.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "event/builtin.h"
#include "event/modifier.h"
#include "kernel/resolve/syscalls.h"
#include "kernel/resolve/vendor/vendor_catalog.h"
#include "kernel/resolve/vendor/vendor_tables.h"

/* Returns whether the name is one that --in takes, or a syscall's, and if so says what to type. */
static bool refuse_window(struct machine *machine, const struct parsed_event *parsed,
			  struct error *error)
{
	const char *name = parsed->head;
	const char *call = name + (text_starts_with(name, "syscall:") ? strlen("syscall:") : 0);
	char tracepoint[EVENT_NAME_SIZE + 32];

	if (syscalls_has_name(call)) {
		TEXT_FORMAT(tracepoint, "syscalls:sys_enter_%s", call);
		const bool traced = tracefs_id(&machine->tracefs, tracepoint, error) >= 0;

		error_describe(error, "'%s' is a syscall, not an event", name);
		error_advise(error, "--in syscall:%s counts and times its calls%s%s%s.", call,
			     traced ? ", and -e " : "", traced ? tracepoint : "",
			     traced ? " only counts them" : "");
	} else if (call != name || text_starts_with(name, "func:") || text_equal(name, "region")) {
		error_describe(error, "'%s' is a window, not an event", name);
		error_advise(error, "Use --in '%s'.", name);
	} else {
		return false;
	}
	return true;
}

int unknown_event_refuse_name(struct machine *machine, const struct parsed_event *parsed,
			      struct error *error)
{
	const pmu_list *pmus = machine_pmus(machine);
	struct nearest nearest = { .word = parsed->head };
	struct builtin builtin;

	if (refuse_window(machine, parsed, error))
		return -ENOENT;
	for (size_t i = 0; builtin_at(i, &builtin); i++) {
		nearest_offer(&nearest, builtin.name);
		if (builtin.alias)
			nearest_offer(&nearest, builtin.alias);
	}
	VEC_EACH(pmu, *pmus) {
		name_list aliases = pmu_aliases(pmu);

		VEC_EACH(alias, aliases)
			nearest_offer(&nearest, *alias);
		name_list_free(&aliases);
	}
	tracefs_offer(&machine->tracefs, &nearest);
	error_describe(error, "unknown event '%s'", nearest.word);
	if (!vendor_catalog_advise(&nearest, error))
		nearest_advise(&nearest, error, "'evtop list' shows every event.");
	return -ENOENT;
}

/* The parser takes tsc:z for a tracepoint, since it does not know the names in sysfs. */
int unknown_event_refuse_tracepoint(struct machine *machine, const struct parsed_event *parsed,
				    struct error *error)
{
	const pmu_list *pmus = machine_pmus(machine);
	const char *colon = strchr(parsed->head, ':');
	char first[EVENT_NAME_SIZE];
	struct error why;

	if (refuse_window(machine, parsed, error))
		return -ENOENT;
	TEXT_FORMAT(first, "%.*s", (int)(colon - parsed->head), parsed->head);
	VEC_EACH(pmu, *pmus)
		if (pmu_has_alias(pmu, first) && modifier_check(colon + 1, parsed->text, error))
			return -EINVAL;
	/* No system of tracepoints is spelt so. */
	if (strchr(first, '.') || (first[0] >= 'A' && first[0] <= 'Z' && vendor_tables_check(&why)))
		return unknown_event_refuse_name(machine, parsed, error);
	return tracefs_refuse(&machine->tracefs, parsed->head, error);
}

int unknown_event_refuse_overlong(struct machine *machine, const struct parsed_event *parsed,
				  struct error *error)
{
	const char *rest = parsed->spelling + strlen(parsed->head) + 1;

	return strchr(rest, '=') || strchr(parsed->head, '.')
		       ? unknown_event_refuse_name(machine, parsed, error)
		       : modifier_check(rest, parsed->text, error);
}
