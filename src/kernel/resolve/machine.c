/* What a machine offers: its PMUs and tracepoints, and the catalog of all that has a name. */
#include "kernel/resolve/machine.h"

#include <string.h>

#include "base/text.h"
#include "event/builtin.h"

struct machine *machine_new(const char *root)
{
	struct machine *machine = alloc_array(1, sizeof(*machine));

	machine->root = alloc_string(root);
	machine->tracefs.root = machine->root;
	return machine;
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	tracefs_release(&machine->tracefs);
	pmu_list_free(&machine->pmus);
	free(machine->root);
	free(machine);
}

const pmu_list *machine_pmus(struct machine *machine)
{
	if (!machine->pmus_scanned)
		machine->pmus = pmu_scan(machine->root);
	machine->pmus_scanned = true;
	return &machine->pmus;
}

int resolve_tracepoint_format(struct machine *machine, const char *name,
			      struct tracepoint_format *format, struct error *error)
{
	return tracefs_format(&machine->tracefs, name, format, error);
}

name_list resolve_dynamic_tracepoints(struct machine *machine)
{
	return tracefs_dynamic(&machine->tracefs);
}

static void list_builtins(struct catalog *catalog, enum event_kind kind, const char *family)
{
	struct builtin builtin;

	for (size_t i = 0; builtin_at(i, &builtin); i++)
		if (builtin.kind == kind)
			*VEC_PUSH(catalog->entries) = (struct catalog_entry){
				.name = alloc_string(builtin.name),
				.family = alloc_string(family),
				.meaning = alloc_string(builtin.meaning),
				.alias = builtin.alias,
				.kind = kind,
			};
}

static char *describe_alias(const struct pmu *pmu, const char *alias)
{
	struct builtin builtin;
	char terms[256], unit[32];

	if (pmu->core && builtin_find(alias, &builtin))
		return alloc_string(builtin.meaning);
	file_read(terms, sizeof(terms), "%s/events/%s", pmu->path, alias);
	file_read(unit, sizeof(unit), "%s/events/%s.unit", pmu->path, alias);
	return alloc_printf("%s of the %s PMU%s%s%s", terms, pmu->name, unit[0] ? ", in " : "",
			    unit, pmu->cpu_only ? "; needs -a" : "");
}

static void list_aliases(struct catalog *catalog, const struct pmu *pmu)
{
	name_list aliases = pmu_aliases(pmu);

	VEC_EACH(alias, aliases)
		*VEC_PUSH(catalog->entries) = (struct catalog_entry){
			.name = alloc_printf("%s/%s/", pmu->name, *alias),
			.family = alloc_string(pmu->name),
			.meaning = describe_alias(pmu, *alias),
			.kind = EVENT_PMU,
		};
	name_list_free(&aliases);
}

static void list_tracepoints(struct catalog *catalog, struct tracefs *tracefs)
{
	name_list names = tracefs_match(tracefs, "*:*");

	VEC_EACH(name, names)
		*VEC_PUSH(catalog->entries) = (struct catalog_entry){
			.name = alloc_string(*name),
			.family = alloc_printf("%.*s", (int)strcspn(*name, ":"), *name),
			.meaning = alloc_string(""),
			.kind = EVENT_TRACEPOINT,
		};
	if (!tracefs_reach(tracefs, &catalog->tracepoints) && !names.len)
		error_describe(&catalog->tracepoints, "tracefs shows none to this user");
	name_list_free(&names);
}

void resolve_catalog(struct machine *machine, struct catalog *catalog)
{
	const pmu_list *pmus = machine_pmus(machine);

	*catalog = (struct catalog){ 0 };
	list_builtins(catalog, EVENT_SOFTWARE, "software");
	list_builtins(catalog, EVENT_HARDWARE, "hardware");
	list_builtins(catalog, EVENT_CACHE, "cache");
	list_builtins(catalog, EVENT_TOOL, "tool");
	VEC_EACH(pmu, *pmus)
		list_aliases(catalog, pmu);
	list_tracepoints(catalog, &machine->tracefs);
}
