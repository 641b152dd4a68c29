#include "capture/sample/trace_plan.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernel/host/access.h"
#include "kernel/symbol/kallsyms.h"

/* It fires in the task that does the moving, and names the moved one in a field. */
#define MIGRATION "sched:sched_migrate_task"
#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode, which the kernel fixes */

void trace_plan_remark(struct trace_plan *plan, const char *subject, const struct error *why)
{
	char *note = plan->status.note;
	const size_t size = sizeof(plan->status.note);

	if (strstr(note, why->cause))
		return;
	text_append(note, size, "%s%s: %s", *note ? " " : "", subject, why->cause);
	if (*why->remedy)
		text_append(note, size, ". %s", why->remedy);
	if (note[strlen(note) - 1] != '.')
		text_append(note, size, ".");
}

static bool has_address(const struct event *event)
{
	return event->info.kind == EVENT_BREAKPOINT || strstr(event->info.canonical, "-faults");
}

static const char *why_no_hits(const struct event *event)
{
	if (event_is(event, PERF_COUNT_SW_TASK_CLOCK) || event_is(event, PERF_COUNT_SW_CPU_CLOCK))
		return "it reads a clock, and has no hits of its own";
	if (event_is(event, PERF_COUNT_SW_DUMMY) || event_is(event, PERF_COUNT_SW_BPF_OUTPUT))
		return "it never fires";
	if (event->info.kind == EVENT_SOFTWARE || event->info.kind == EVENT_TRACEPOINT ||
	    event->info.kind == EVENT_BREAKPOINT)
		return NULL;
	return "only tracepoints, software events and breakpoints have hits to show";
}

/* Leaves the event as the kernel accepts it. */
static int try_event(struct trace_plan *plan, event_list *one, const struct target *target,
		     struct error *error)
{
	const char *why = why_no_hits(one->at);
	const struct event *event;
	int code;

	if (why)
		return error_set(error, EINVAL, "%s", why);
	one->at->group = 0;
	if ((code = negotiate_events(&plan->negotiation, one, target, error)))
		return code;
	event = one->at;
	if (event->info.source != SOURCE_PERF) {
		const struct access access = access_inspect();
		const enum access_need need = has_address(event) ? NEED_OWN_TASKS : NEED_KERNEL;

		access_explain(&access, target->only_own ? NEED_CPU_WIDE : need, error);
		return -EACCES;
	}
	if (!event_needs_counter(event))
		return error_set(error, EACCES, "%s", event->info.note);
	if (event->info.kind == EVENT_TRACEPOINT)
		code = tracepoint_decoder_learn(&plan->decoder, event->info.canonical, error);
	return code < 0 ? code : 0;
}

static void admit(struct trace_plan *plan, const struct event *event)
{
	struct trace_status *status = &plan->status;
	struct error remark;

	if (event->info.kind == EVENT_TRACEPOINT)
		plan->texts[plan->events.len] =
			record_text_new(plan->decoder.tracefs, event->info.canonical);
	*VEC_PUSH(plan->events) = *event;
	TEXT_COPY(status->sources[status->source_count].name, event->info.name);
	status->sources[status->source_count++].tracepoint = event->info.kind == EVENT_TRACEPOINT;
	if (event->filter[0])
		error_describe(&remark, "only where %s", event->filter);
	else if (event->info.status == STATUS_USER_ONLY)
		error_describe(&remark, "only hits in user mode are permitted");
	else
		return;
	trace_plan_remark(plan, event->info.name, &remark);
}

/* Takes the one event in the list, or else the one with that name. */
static void add_event(struct trace_plan *plan, event_list one, const char *name,
		      struct machine *machine, const struct target *target, const char *cgroup)
{
	struct error why = { 0 };
	int code = one.len ? 0 : resolve_events(machine, name, &one, &why);

	if (!code) {
		TEXT_COPY(one.at->info.cgroup, cgroup);
		code = try_event(plan, &one, target, &why);
	}
	if (code)
		trace_plan_remark(plan, name, &why);
	else
		admit(plan, one.at);
	VEC_FREE(one);
}

/* A tracepoint's fields hold the first namespace's pids, and samples those of evtop's own. */
static bool can_pair(const struct trace_plan *plan)
{
	struct stat space;

	if (plan->events.len < 2 || plan->events.at[0].info.kind == EVENT_TRACEPOINT)
		return false;
	return !text_equal(plan->events.at[1].info.canonical, MIGRATION) ||
	       stat("/proc/self/ns/pid", &space) || space.st_ino == FIRST_PID_NAMESPACE;
}

void trace_plan_make(struct trace_plan *plan, const struct trace_request *request,
		     struct machine *machine, const struct target *target)
{
	const struct event_info *info = &request->event.info;
	event_list own = { 0 };
	struct error ignored;

	if (request->resolved)
		*VEC_PUSH(own) = request->event;
	else if (resolve_events(machine, info->name, &own, &ignored))
		resolve_events(machine, info->canonical, &own, &ignored);
	add_event(plan, own, info->name, machine, target, info->cgroup);
	for (size_t i = 0; i < ARRAY_LEN(request->siblings) && request->siblings[i]; i++)
		add_event(plan, (event_list){ 0 }, request->siblings[i], machine, target,
			  info->cgroup);
	plan->status.paired = can_pair(plan);
	plan->hook_first = request->hook_first;
}

void trace_plan_free(struct trace_plan *plan)
{
	for (size_t i = 0; i < ARRAY_LEN(plan->texts); i++)
		record_text_free(plan->texts[i]);
	tracepoint_decoder_free(&plan->decoder);
	VEC_FREE(plan->events);
}

static void describe_hook(const struct trace_plan *plan, const struct hit *hit,
			  struct trace_line *line)
{
	const char *function = hit->in_kernel ? kallsyms_function(hit->ip) : NULL;

	if (has_address(plan->events.at))
		TEXT_FORMAT(line->text, "address=0x%" PRIx64 " ", hit->address);
	if (function)
		TEXT_APPEND(line->text, "ip=%s", function);
	else
		TEXT_APPEND(line->text, "ip=0x%" PRIx64, hit->ip);
	if (has_address(plan->events.at))
		TEXT_FORMAT(line->gist, "at 0x%" PRIx64, hit->address);
	else if (function)
		TEXT_FORMAT(line->gist, "in %s", function);
}

static void describe_tracepoint(const struct trace_plan *plan, const struct hit *hit,
				struct trace_line *line)
{
	const int id = tracepoint_decoder_id(&plan->decoder, hit->raw);
	uint64_t moved;

	VEC_EACH(event, plan->events)
		if (event->info.kind == EVENT_TRACEPOINT && event->attr.config == (uint64_t)id)
			line->source = (uint8_t)(event - plan->events.at);
	record_text_gist(plan->texts[line->source], hit->raw, line->gist, sizeof(line->gist));
	if (!record_text_fields(plan->texts[line->source], hit->raw, line->text,
				sizeof(line->text)))
		tracepoint_decoder_print(&plan->decoder, hit->raw, line->text, sizeof(line->text));
	if (text_equal(plan->events.at[line->source].info.canonical, MIGRATION) &&
	    tracepoint_decoder_field(&plan->decoder, hit->raw, "pid", &moved))
		line->subject = (int32_t)moved;
}

void trace_plan_describe(const struct trace_plan *plan, const struct hit *hit,
			 struct trace_line *line)
{
	const bool hook = !hit->raw.size;

	/* Idle tasks, and those that are dying or in another namespace, have no id of their own. */
	*line = (struct trace_line){ .dropped = hit->dropped,
				     .cpu = hit->cpu,
				     .tid = hit->tid,
				     .subject = hit->tid > 0 ? hit->tid : -1 - hit->cpu };
	if (hit->dropped)
		return;
	TEXT_COPY(line->comm, hit->comm);
	if (plan->status.paired)
		line->turn = hook == plan->hook_first ? TURN_FIRST : TURN_SECOND;
	if (hook)
		describe_hook(plan, hit, line);
	else
		describe_tracepoint(plan, hit, line);
}
