#include "kernel/perf/negotiate.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/cgroup.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/plan.h"
#include "kernel/resolve/vendor/vendor_catalog.h"

/* The kernel says ENOENT both of an unknown event and of a cgroup that lacks the controller. */
static int check_cgroup(const struct event *event, struct error *error)
{
	const struct perf_event_attr attr = perf_dummy();
	struct event dummy = *event;
	int fd = cgroup_open(event->info.cgroup, error);

	if (fd < 0)
		return fd;
	close(fd);
	dummy.filter[0] = '\0';
	fd = perf_open_event(&dummy, &attr, (struct perf_place){ -1, sched_getcpu() }, -1);
	if (fd >= 0)
		close(fd);
	if (fd != -ENOENT)
		return 0;
	error_describe(error, "the perf_event controller is not active in the cgroup '%s'",
		       event->info.cgroup);
	error_advise(error,
		     "It comes with any other: write +pids to the root's cgroup.subtree_control.");
	return fd;
}

int negotiate_refuse_filter(const struct event *event, struct error *error)
{
	return error_set(error, EBADMSG, "the kernel rejects the filter '%s' of %s", event->filter,
			 event->info.name);
}

static struct plan_machine describe_this_machine(struct negotiation *negotiation)
{
	return (struct plan_machine)
	{
		.root = "", .access = access_inspect(), .why_no_pmu = access_why_no_pmu(),
#if defined(__x86_64__) || defined(__i386__)
		.x86 = true,
#endif
		.cpu = sched_getcpu(), .ask = trial_ask_kernel, .context = negotiation,
	};
}

static int negotiate(struct negotiation *negotiation, event_list *events,
		     const struct target *target, bool sampling, struct error *error)
{
	const struct plan_machine machine = describe_this_machine(negotiation);
	struct plan plan = { &machine, target, events, sampling, NULL };
	int code;

	VEC_EACH(event, *events)
		if (event->info.cgroup[0] && event_needs_counter(event) && !target->only_own &&
		    (code = check_cgroup(event, error)))
			return code;
	code = plan_events(&plan);
	if (code == -EMFILE)
		return access_explain_files(2 * events->len, events->len, "event", error);
	return code ? negotiate_refuse_filter(plan.fatal, error) : 0;
}

int negotiate_events(struct negotiation *negotiation, event_list *events,
		     const struct target *target, struct error *error)
{
	return negotiate(negotiation, events, target, false, error);
}

int negotiate_sampling(struct negotiation *negotiation, event_list *events,
		       const struct target *target, struct error *error)
{
	return negotiate(negotiation, events, target, true, error);
}

void negotiate_close(struct negotiation *negotiation, bool last)
{
	if (last && negotiation->tracepoints)
		perf_close_in_background(negotiation->fds.at, negotiation->fds.len);
	else
		VEC_EACH(fd, negotiation->fds)
			close(*fd);
	VEC_FREE(negotiation->fds);
}

int negotiate_cpu_wide(struct error *error)
{
	const struct perf_event_attr attr = perf_dummy();
	const int fd = perf_open(&attr, (struct perf_place){ -1, sched_getcpu() }, -1);
	struct access access;

	if (fd >= 0)
		return close(fd);
	access = access_inspect();
	access_explain(&access, NEED_CPU_WIDE, error);
	return fd;
}

void negotiate_catalog(struct machine *machine, bool with_vendor, struct catalog *catalog)
{
	struct error ignored;
	const struct target self = { .ids_kind = IDS_THREADS };
	const struct target cpus = { .ids_kind = negotiate_cpu_wide(&ignored) ? IDS_THREADS
									      : IDS_CPUS };
	struct negotiation negotiation = { 0 };

	resolve_catalog(machine, catalog);
	if (with_vendor)
		vendor_catalog_list(catalog);
	VEC_EACH(entry, catalog->entries) {
		event_list events = { 0 };

		if (entry->kind == EVENT_TRACEPOINT)
			continue;
		/* There are thousands, and a PMU that takes one code takes nearly any. */
		if (entry->is_vendor && text_equal(entry->family, entry[-1].family)) {
			entry->status = entry[-1].status;
			continue;
		}
		entry->status = STATUS_UNSUPPORTED;
		if (!resolve_events(machine, entry->name, &events, &ignored) && events.len) {
			const bool cpu_only = events.at[events.len - 1].cpu_only;

			if (cpu_only && cpus.ids_kind != IDS_CPUS)
				entry->status = STATUS_DENIED;
			else if (!negotiate_events(&negotiation, &events, cpu_only ? &cpus : &self,
						   &ignored))
				entry->status = events.at[0].info.status;
		}
		negotiate_close(&negotiation, false);
		VEC_FREE(events);
	}
}
