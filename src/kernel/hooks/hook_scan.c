#include "kernel/hooks/hook_scan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/text.h"
#include "kernel/hooks/software_keys.h"
#include "kernel/host/access.h"
#include "kernel/symbol/kallsyms.h"

static void add_hooks(struct hooked_event *event, patch_site_list sites, enum hook_role role)
{
	VEC_EACH(site, sites) {
		/* A module that was loaded after the names were read has none. */
		const char *function =
			text_equal(kallsyms_module(site->address), site->module ? site->module : "")
				? kallsyms_function(site->address)
				: NULL;

		/* What was freed of a module has no name either, and no importance. */
		if (site->at_boot && (site->module || !function))
			continue;
		*VEC_PUSH(event->hooks) = (struct hook){
			.function = alloc_string(function ? function : "(unnamed)"),
			.module = site->module ? alloc_string(site->module) : NULL,
			.role = site->at_boot ? HOOK_AT_BOOT : role,
		};
	}
}

/* Two modules may define one name, and tracefs does not tell which is whose. */
static void add_tracepoints(struct hook_index *index, const struct patch_tables *tables)
{
	struct intern names = { 0 };

	index->tells_tests = tables->calls.len;
	VEC_EACH(tracepoint, tables->tracepoints) {
		const uint32_t at = intern_add(&names, tracepoint->name, strlen(tracepoint->name));

		if (at == index->events.len)
			VEC_PUSH(index->events)->name = alloc_string(tracepoint->name);
		add_hooks(&index->events.at[at],
			  patch_sites_of(&tables->calls, tracepoint->call_key), HOOK_FIRES);
		add_hooks(&index->events.at[at],
			  patch_sites_of(&tables->branches, tracepoint->branch_key),
			  index->tells_tests ? HOOK_TESTS : HOOK_FIRES);
	}
	intern_free(&names);
}

static void add_software(struct hook_index *index, const struct patch_tables *tables,
			 struct engine_reader *reader)
{
	struct builtin builtin;

	for (size_t i = 0; builtin_at(i, &builtin); i++) {
		struct software_keys found = { 0 };

		if (builtin.kind == EVENT_SOFTWARE &&
		    !software_keys_find(&found, &builtin, tables, reader)) {
			struct hooked_event *event = VEC_PUSH(index->events);

			event->name = alloc_string(builtin.name);
			event->disturbed = found.disturbed;
			event->uses_tracepoint = found.of_tracepoint;
			VEC_EACH(key, found.keys)
				add_hooks(event, patch_sites_of(&tables->branches, *key),
					  HOOK_FIRES);
		}
		VEC_FREE(found.keys);
	}
}

static int open_reader(struct engine_reader **reader, struct error *error)
{
	const int code = engine_reader_open(reader, error);

	/* The engine's own advice would only lead to the next obstacle. */
	if (code == -EPERM && geteuid() && !access_check_lockdown(error))
		error_advise(error, "Use sudo.");
	return code;
}

void hook_scan(struct hook_index *index, bool with_software)
{
	struct patch_tables tables = { 0 };
	struct engine_reader *reader = NULL;

	if (!open_reader(&reader, &index->why) && !kallsyms_check(&index->why) &&
	    !patch_tables_read(&tables, reader, &index->why)) {
		add_tracepoints(index, &tables);
		if (with_software)
			add_software(index, &tables, reader);
		hook_index_sort(index);
	}
	patch_tables_free(&tables);
	engine_reader_close(reader);
}
