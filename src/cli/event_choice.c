#include "cli/event_choice.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"
#include "explain/explain.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/resolve/vendor/topdown.h"

int event_choice_filter(event_list *events, const char *filter, struct error *error)
{
	if (!events->len) {
		error_describe(error, "--filter has no event before it");
		error_advise(
			error,
			"Put it after a tracepoint: -e sched:sched_switch --filter 'prev_state == 0'");
		return -EINVAL;
	}
	VEC_EACH(event, *events) {
		if (event->item != events->at[events->len - 1].item)
			continue;
		if (event->info.kind != EVENT_TRACEPOINT) {
			error_describe(error, "%s takes no filter: a %s has no fields",
				       event->info.name, event_kind_name(event->info.kind));
			error_advise(error, "Filter a tracepoint%s%s.",
				     explain_sibling(event->info.canonical, 0) ? ", such as " : "",
				     explain_sibling(event->info.canonical, 0)
					     ? explain_sibling(event->info.canonical, 0)
					     : "");
			return -EINVAL;
		}
		char *joined = event->filter[0]
				       ? alloc_printf("(%s) && (%s)", event->filter, filter)
				       : alloc_string(filter);
		const bool fits = strlen(joined) < sizeof(event->filter);

		TEXT_COPY(event->filter, joined);
		free(joined);
		event->info.filtered = true;
		if (!fits || !*filter)
			return error_set(error, EINVAL, "a filter must have from 1 to %zu bytes",
					 sizeof(event->filter) - 1);
	}
	return 0;
}

int event_choice_cgroups(struct settings *settings, const char *list, struct error *error)
{
	event_list *events = &settings->capture.events;
	const bool one_for_all = !strchr(list, ',');
	char *copy = alloc_string(list), *rest = copy;
	const char *name = "";
	int code = 0;

	for (; settings->cgroups_given < events->len && !code; settings->cgroups_given++) {
		struct event_info *info = &events->at[settings->cgroups_given].info;

		if (info->role == ROLE_MAIN && !rest)
			break;
		if (info->role == ROLE_MAIN)
			name = one_for_all ? list : strsep(&rest, ",");
		if (strlen(name) >= sizeof(info->cgroup))
			code = error_set(error, ENAMETOOLONG,
					 "a cgroup's name may have %zu bytes at most",
					 sizeof(info->cgroup) - 1);
		TEXT_COPY(info->cgroup, name);
	}
	if (!code && !one_for_all && rest && *rest) {
		code = error_set(error, EINVAL,
				 "-G names more cgroups than there are events before it");
		error_advise(error,
			     "To count one event in two cgroups, name it twice: -e cs,cs -G a,b");
	}
	free(copy);
	return code;
}

/* A default that this kernel does not have is left out. */
static int add_if_present(struct settings *settings, const char *name, struct error *error)
{
	const int code = resolve_events(settings->machine, name, &settings->capture.events, error);

	return code == -ENOENT ? 0 : code;
}

static bool has_named_tasks(const struct settings *settings)
{
	const enum target_kind kind = settings->capture.kind;

	return kind == TARGET_COMMAND || kind == TARGET_PROCESSES || kind == TARGET_THREADS;
}

/*
 * The live view sets a software event against its sibling tracepoints. Each costs its target time
 * at every hit, so where the target is everybody's programs, only that of switches is added.
 */
static int add_default(struct settings *settings, const char *name, struct error *error)
{
	const bool paired = settings->run_mode == RUN_LIVE &&
			    (!settings->for_screen || has_named_tasks(settings) ||
			     text_equal(name, "context-switches"));
	int code = resolve_events(settings->machine, name, &settings->capture.events, error);

	for (size_t i = 0; !code && paired && explain_sibling(name, i); i++)
		code = add_if_present(settings, explain_sibling(name, i), error);
	return code;
}

/*
 * Between them, the two for disks fire in the task that writes, however it does: the first for
 * direct I/O and fsync, and the second for buffered writes. block_rq_issue often fires in a kernel
 * worker. Packets come and go in interrupts, so their count means nothing for single tasks.
 * A send on a socket is in the sender, and Linux has had a tracepoint for it since 6.3. Named tasks
 * do without it, as their siblings fill the screen.
 */
static int add_io_defaults(struct settings *settings, struct error *error)
{
	enum {
		FOR_ANY_TARGET = 2
	};
	static const char *const names[] = {
		"block:block_bio_queue", "writeback:writeback_dirty_folio", "sock:sock_send_length",
		"net:net_dev_xmit",      "net:netif_receive_skb",
	};
	int code = 0;

	for (size_t i = 0; i < ARRAY_LEN(names) && !code; i++)
		if (!has_named_tasks(settings) || i < FOR_ANY_TARGET)
			code = add_if_present(settings, names[i], error);
	return code;
}

/* The first event that perf knows if they were `chosen`, or else the cycles among the defaults. */
static int choose_sampled(struct settings *settings, bool chosen, struct error *error)
{
	struct profile_spec *spec = &settings->capture.sampling;
	const event_list *events = &settings->capture.events;
	const bool asked = spec->frequency || spec->period || spec->chains;

	if ((spec->frequency && spec->period) || (asked && settings->no_samples)) {
		error_describe(
			error,
			settings->no_samples
				? "-F, -c and -g are for samples, and --no-samples takes none"
				: "-F and -c both say how often to sample");
		error_advise(error, "Keep one of them.");
		return -EINVAL;
	}
	spec->chosen = chosen;
	spec->all = chosen && (asked || settings->run_mode == RUN_RECORD);
	while (spec->event < events->len &&
	       (chosen ? events->at[spec->event].info.kind == EVENT_TOOL
		       : !event_answers_to(&events->at[spec->event].info, "cycles")))
		spec->event++;
	spec->on = !settings->no_samples && (asked || settings->record_path);
	return 0;
}

static bool has_whole_cores(const id_set *cpus)
{
	id_set online = cpu_online();
	VEC(struct cpu_place) places = { 0 };
	bool whole = true;

	VEC_EACH(cpu, *cpus)
		if (ids_contain(&online, *cpu))
			*VEC_PUSH(places) = cpu_locate(*cpu);
	VEC_EACH(cpu, online) {
		const struct cpu_place other = cpu_locate(*cpu);

		VEC_EACH(place, places)
			whole &= ids_contain(cpus, *cpu) ||
				 memcmp(place, &other, sizeof(other)) != 0;
	}
	VEC_FREE(places);
	VEC_FREE(online);
	return whole;
}

static bool counts_whole_cores(const struct settings *settings)
{
	const enum stat_rows rows = settings->layout.rows;

	return settings->capture.target.ids_kind == IDS_CPUS && !settings->cgroups &&
	       !settings->windows.len && rows != ROWS_PER_CPU && rows != ROWS_PER_THREAD &&
	       rows != ROWS_PER_PROCESS && has_whole_cores(&settings->capture.target.ids);
}

static int add_topdown(struct settings *settings, struct error *error)
{
	const int code = topdown_resolve(settings->machine, &settings->capture.events, error);

	if (code == -ENODEV) {
		TEXT_APPEND(error->cause, ", and %s", access_why_no_pmu());
		error_advise(error, "Without them, --why tells where the time went.");
	}
	if (code || !topdown_needs_whole_cores(settings->machine) || counts_whole_cores(settings))
		return code;
	error_describe(error, "this CPU counts top-down events for both threads of a core, so "
			      "--topdown needs whole cores");
	error_advise(error, "Use -a, or -C with both CPUs of each core, and perhaps --per-core; "
			    "leave out -A, -G, --in and rows for tasks. Or turn SMT off.");
	return -EINVAL;
}

int event_choice_complete(struct settings *settings, struct error *error)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	const char *const defaults[] = {
		settings->capture.target.ids_kind == IDS_CPUS ? "cpu-clock" : "task-clock",
		"context-switches",
		"cpu-migrations",
		"page-faults",
		"cycles,instructions,branches,branch-misses",
	};
	const bool chosen = settings->capture.events.len;
	const bool usual = !chosen && (!settings->topdown || settings->run_mode == RUN_LIVE);
	int code = 0;

	for (size_t i = 0; usual && i < ARRAY_LEN(defaults) && !code; i++)
		code = add_default(settings, defaults[i], error);
	if (!code && !chosen && settings->for_screen)
		code = add_io_defaults(settings, error);
	for (size_t i = 0; i < settings->detail && i < ARRAY_LEN(details) && !code; i++)
		code = resolve_events(settings->machine, details[i], &settings->capture.events,
				      error);
	if (!code)
		code = choose_sampled(settings, chosen, error);
	if (!code && settings->topdown)
		code = add_topdown(settings, error);
	return code || !settings->cgroups
		       ? code
		       : event_choice_cgroups(settings, settings->cgroups, error);
}

/* Finds the first word that stands where a field should, and is none. */
static bool find_stranger(const char *filter, const struct tracepoint_format *format, char *word,
			  size_t size)
{
	static const char name_bytes[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

	for (const char *at = filter; at;) {
		const char *and = strstr(at, "&&"), *either = strstr(at, "||");
		bool known;

		at += strspn(at, " \t(!");
		text_format(word, size, "%.*s", (int)strspn(at, name_bytes), at);
		/* The kernel gives every tracepoint these two. */
		known = !isalpha((unsigned char)*word) || strcasecmp(word, "comm") == 0 ||
			strcasecmp(word, "cpu") == 0;
		VEC_EACH(field, format->fields)
			known |= text_equal(field->name, word);
		if (!known)
			return true;
		at = and&&(!either || and < either) ? and+2 : either ? either + 2 : NULL;
	}
	return false;
}

void event_choice_advise_filter(const struct settings *settings, struct error *error)
{
	VEC_EACH(event, settings->capture.events) {
		struct tracepoint_format format = { 0 };
		char word[64], fields[400] = "Its fields:";
		struct nearest nearest = { .word = word };
		struct error ignored;

		if (!event->filter[0] || !strstr(error->cause, event->info.name) ||
		    resolve_tracepoint_format(settings->machine, event->info.canonical, &format,
					      &ignored))
			continue;
		const bool misspelt = find_stranger(event->filter, &format, word, sizeof(word));

		VEC_EACH(field, format.fields) {
			if (misspelt)
				nearest_offer(&nearest, field->name);
			if (!field->common)
				TEXT_APPEND(fields, " %s", field->name);
		}
		tracepoint_format_free(&format);
		if (misspelt)
			TEXT_APPEND(error->cause, ": it has no field '%s'", word);
		else
			TEXT_APPEND(fields, ". Write FIELD == VALUE, and join with && or ||.");
		nearest_advise(&nearest, error, fields);
		return;
	}
}
