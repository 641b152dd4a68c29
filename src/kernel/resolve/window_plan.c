#include "kernel/resolve/window_plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "event/window_spec.h"
#include "kernel/resolve/syscalls.h"
#include "kernel/resolve/uprobe.h"
#include "kernel/resolve/usdt.h"

static void add_syscall(struct window_plan *plan, const struct window_plan_syscall *call)
{
	VEC_EACH(known, plan->syscalls)
		if (known->number == call->number)
			return;
	*VEC_PUSH(plan->syscalls) = *call;
}

/* The kernel makes these on behalf of a uprobe, from code that it has put into the process. */
static bool is_made_by_probes(const char *name)
{
	return text_equal(name, "uretprobe") || text_equal(name, "uprobe");
}

/* A number without a name answers only to `*` and to its own label, so that `sys*` means names. */
static int add_syscalls(struct window_plan *plan, const char *pattern, struct error *error)
{
	struct nearest nearest = { .word = pattern };
	const bool all = text_equal(pattern, "*");
	bool found = false;

	for (uint32_t number = 0; number < WINDOW_PLAN_SYSCALLS; number++) {
		const char *name = syscalls_name(number);
		struct window_plan_syscall call = { .number = number };
		bool wanted;

		TEXT_FORMAT(call.name, "syscall_%u", number);
		wanted = all || text_equal(pattern, call.name);
		if (name) {
			TEXT_COPY(call.name, name);
			nearest_offer(&nearest, name);
			wanted |= fnmatch(pattern, name, 0) == 0;
			wanted &= !is_made_by_probes(name) || !text_is_glob(pattern);
		}
		if (wanted)
			add_syscall(plan, &call);
		found |= wanted;
	}
	plan->all_syscalls |= all;
	if (found)
		return 0;
	error_describe(error,
		       text_is_glob(pattern) ? "no syscall matches '%s'" : "unknown syscall '%s'",
		       pattern);
	nearest_advise(&nearest, error, "--in 'syscall:*' shows those that a program makes.");
	return -ENOENT;
}

static void free_probe(struct window_plan_probe *probe)
{
	free(probe->path);
	VEC_FREE(probe->offsets);
	VEC_FREE(probe->sites);
	name_list_free(&probe->neighbours);
}

static bool same_probe(const struct window_plan_probe *a, const struct window_plan_probe *b)
{
	bool same = a->kind == b->kind && a->start_id == b->start_id && a->end_id == b->end_id &&
		    a->offsets.len == b->offsets.len && a->sites.len == b->sites.len &&
		    (!a->path || file_is_same(a->path, b->path));

	for (size_t i = 0; same && i < a->offsets.len; i++)
		same = a->offsets.at[i] == b->offsets.at[i];
	for (size_t i = 0; same && i < a->sites.len; i++)
		same = a->sites.at[i].offset == b->sites.at[i].offset &&
		       a->sites.at[i].is_end == b->sites.at[i].is_end;
	return same;
}

static bool is_name_taken(const struct window_plan *plan, const struct window_plan_probe *probe)
{
	VEC_EACH(known, plan->probes)
		if (known->kind == probe->kind && text_equal(known->name, probe->name))
			return true;
	return false;
}

/* Rows go by name. Two files may share one, and so may two long names once they are cut. */
static void make_name_unique(const struct window_plan *plan, struct window_plan_probe *probe)
{
	char name[sizeof(probe->name)];

	TEXT_COPY(name, probe->name);
	if (is_name_taken(plan, probe))
		TEXT_FORMAT(probe->name, "%s:%s", basename(probe->path), name);
	if (is_name_taken(plan, probe))
		TEXT_FORMAT(probe->name, "%zu:%s", plan->probes.len + 1, name);
}

/* Takes over the probe. */
static int add_probe(struct window_plan *plan, struct window_plan_probe *probe, struct error *error)
{
	VEC_EACH(known, plan->probes) {
		if (same_probe(known, probe)) {
			known->of_glob &= probe->of_glob;
			free_probe(probe);
			return 0;
		}
	}
	if (probe->path)
		make_name_unique(plan, probe);
	if (plan->probes.len < WINDOW_PLAN_PROBES_MAX) {
		*VEC_PUSH(plan->probes) = *probe;
		return 0;
	}
	free_probe(probe);
	return error_set(error, E2BIG,
			 "--in takes at most %d functions and pairs of probes or tracepoints",
			 WINDOW_PLAN_PROBES_MAX);
}

static int add_function(struct window_plan *plan, const char *binary, const char *name,
			const struct window_plan_subject *subject, struct error *error)
{
	window_plan_probe_list probes = { 0 };
	int code = uprobe_find(binary, name, subject, &probes, &plan->left_out, error);

	VEC_EACH(probe, probes) {
		if (code)
			free_probe(probe);
		else
			code = add_probe(plan, probe, error);
	}
	VEC_FREE(probes);
	return code;
}

static int add_usdt(struct window_plan *plan, const struct window_spec *spec,
		    const struct window_plan_subject *subject, struct error *error)
{
	struct window_plan_probe probe = { 0 };
	const int code = usdt_find(spec, subject, &probe, error);

	if (!code)
		return add_probe(plan, &probe, error);
	free_probe(&probe);
	return code;
}

static int find_tracepoint(struct machine *machine, const char *name, uint32_t *id,
			   struct error *error)
{
	event_list events = { 0 };
	int code = resolve_events(machine, name, &events, error);
	const struct event *event = events.at;

	if (code)
		return code;
	if (event->info.kind != EVENT_TRACEPOINT || event->modifiers[0])
		code = error_set(error, EINVAL, "--in: '%s' is not the plain name of a tracepoint",
				 name);
	else if (event->info.status != STATUS_COUNTED)
		code = error_set(error, event->info.status == STATUS_DENIED ? EACCES : ENODEV,
				 "cannot look up '%s': %s", name, event->info.note);
	*id = (uint32_t)event->attr.config;
	VEC_FREE(events);
	return code;
}

static int add_pair(struct window_plan *plan, struct machine *machine, const char *start,
		    const char *end, struct error *error)
{
	struct window_plan_probe probe = { 0 };
	int code = find_tracepoint(machine, start, &probe.start_id, error);

	if (code || (code = find_tracepoint(machine, end, &probe.end_id, error)))
		return code;
	if (probe.start_id == probe.end_id)
		return error_set(error, EINVAL, "--in: a window cannot both open and close at '%s'",
				 start);
	TEXT_FORMAT(probe.name, "%s..%s", strchr(start, ':') + 1, strchr(end, ':') + 1);
	return add_probe(plan, &probe, error);
}

int window_plan_add(struct window_plan *plan, struct machine *machine, const char *text,
		    const struct window_plan_subject *subject, struct error *error)
{
	struct window_spec spec;
	int code = window_spec_parse(text, &spec, error);

	for (size_t i = 0; i < spec.names.len && !code; i++) {
		const char *name = spec.names.at[i];

		switch (spec.kind) {
		case SPEC_SYSCALL:
			code = add_syscalls(plan, name, error);
			break;
		case SPEC_FUNCTION:
			code = add_function(plan, spec.binary, name, subject, error);
			break;
		case SPEC_USDT:
			code = add_usdt(plan, &spec, subject, error);
			i++;
			break;
		case SPEC_TRACEPOINTS:
			code = add_pair(plan, machine, name, spec.names.at[++i], error);
			break;
		case SPEC_REGION:
			*VEC_PUSH(plan->regions) = alloc_string(name);
			break;
		}
	}
	window_spec_free(&spec);
	return code;
}

const struct window_plan_probe *window_plan_first(const struct window_plan *plan,
						  enum probe_kind kind)
{
	VEC_EACH(probe, plan->probes)
		if (probe->kind == kind)
			return probe;
	return NULL;
}

void window_plan_free(struct window_plan *plan)
{
	VEC_EACH(probe, plan->probes)
		free_probe(probe);
	VEC_FREE(plan->probes);
	VEC_FREE(plan->syscalls);
	name_list_free(&plan->regions);
	name_list_free(&plan->left_out);
	plan->all_syscalls = false;
}
