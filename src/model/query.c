/* The questions that views and outputs ask of a model. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/number.h"
#include "base/text.h"
#include "model/model.h"

uint64_t model_span_ns(const struct model *model, enum span span)
{
	return model->spans[span].to_ns - model->spans[span].from_ns;
}

struct value model_interpret(const struct event_info *info, struct count count)
{
	/* Scaling would invent counts for the time that the task spent on the other cores. */
	if (info->some_cores && count.enabled_ns && !count.running_ns &&
	    status_has_value(info->status))
		return (struct value){ .status = STATUS_UNSCHEDULED };
	if (info->some_cores)
		count.enabled_ns = count.running_ns;
	return count_value(count, info->status);
}

struct value model_between(const struct event_info *info, struct count from, struct count to)
{
	struct count count = count_since(to, from);

	/* A sensor with nothing to say gives -1. */
	if (info->level)
		count = (struct count){ to.value, count.enabled_ns,
					to.value > INT64_MAX ? 0 : count.enabled_ns };
	return model_interpret(info, count);
}

struct value model_in_window(const struct event_info *info, struct count count)
{
	return info->level ? (struct value){ .status = STATUS_UNSUPPORTED }
			   : model_interpret(info, count);
}

struct value model_ungated(const struct model_event *event, struct count count)
{
	struct event_info info = event->info;

	if (info.status == STATUS_GATED)
		info.status = STATUS_COUNTED;
	return model_interpret(&info, count);
}

bool model_whole(const struct model_event *event, struct value *value)
{
	*value = model_ungated(event, event->whole);
	return event->has_whole && status_has_value(value->status);
}

struct value model_cell_value(const struct model_event *event, size_t cell, enum span span)
{
	const struct count_range *range = &event->cells.at[cell].spans[span];

	return model_between(&event->info, range->from, range->to);
}

struct value model_value(const struct model_event *event, enum span span)
{
	struct value sum = model_cell_value(event, 0, span);

	for (size_t cell = 1; cell < event->cells.len; cell++)
		value_add(&sum, model_cell_value(event, cell, span));
	return sum;
}

bool model_cell_exists(const struct model *model, const struct model_event *event, size_t cell)
{
	const struct slot *slot = &model->slots.at[event->info.slot_first + cell];
	bool any_ran = false;

	if (event->info.kind == EVENT_TOOL)
		return cell == 0;
	if (slot->cpu < 0 || event->cells.at[cell].spans[SPAN_RUN].to.enabled_ns)
		return true;
	if (slot->offline)
		return false;
	if (event->info.kind != EVENT_PMU && event->info.role != ROLE_PART &&
	    !event->info.core_types)
		return true;
	/* A counter on a CPU gains time even in idle, so one with none beside one with some is
	 * absent. */
	VEC_EACH(other, event->cells)
		any_ran |= other->spans[SPAN_RUN].to.enabled_ns != 0;
	return !any_ran;
}

double model_rate(const struct model *model, const struct model_event *event, uint64_t number,
		  enum span span)
{
	const uint64_t from_ns = MAX(model->spans[span].from_ns, event->added_ns);

	if (model->spans[span].to_ns <= from_ns || event->info.level)
		return -1;
	return (double)number * NS_PER_S / (double)(model->spans[span].to_ns - from_ns);
}

struct number model_rounded(const struct event_info *info, uint64_t value, uint64_t step)
{
	if (!info || info->nanoseconds)
		return number_rounded_duration(value, step);
	const double scale = info->scale > 0 ? info->scale : 1;

	return number_rounded((double)value * scale, (double)step * scale);
}

bool model_takes_turns(const struct model_event *event)
{
	return event->info.source == SOURCE_PERF &&
	       model_value(event, SPAN_RUN).status == STATUS_SCALED;
}

bool model_is_listed(const struct model_event *event)
{
	return event->info.role == ROLE_MAIN && !event->info.removed;
}

const struct model_event *model_find(const struct model *model, const char *canonical)
{
	VEC_EACH(event, model->events)
		if (model_is_listed(event) && text_equal(event->info.canonical, canonical))
			return event;
	return NULL;
}

const struct model_event *model_by_cpu(const struct model *model, const struct model_event *event)
{
	if (model->slots.at[event->info.slot_first].cpu >= 0)
		return event;
	VEC_EACH(twin, model->events)
		if (twin->info.role == ROLE_SPLIT && !twin->info.removed &&
		    &model->events.at[twin->info.parent] == event)
			return twin;
	return NULL;
}

static void remark_on_parts(const struct model *model, const struct model_event *event,
			    struct event_info *info)
{
	VEC_EACH(part, model->events) {
		char remark[EVENT_NAME_SIZE + 64];

		if (part->info.role != ROLE_PART || &model->events.at[part->info.parent] != event ||
		    model_value(part, SPAN_RUN).running_ns)
			continue;
		TEXT_FORMAT(remark, "%s: the target never ran on those cores", part->info.name);
		event_remark(info, status_has_value(part->info.status) ? remark : part->info.note);
	}
}

/* Puts "98 voluntary, 2 preempted" before the note. */
static void lead_with_shares(const struct model *model, const struct model_event *event,
			     struct note *note)
{
	struct note shares = { "" };

	VEC_EACH(share, model->events)
		if (share->info.role == ROLE_SHARE &&
		    &model->events.at[share->info.parent] == event)
			TEXT_APPEND(shares.text, "%s%s %s", shares.text[0] ? ", " : "",
				    number_plain(model_value(share, SPAN_RUN).number).text,
				    share->info.name);
	if (!shares.text[0])
		return;
	TEXT_APPEND(shares.text, "; %s", note->text);
	*note = shares;
}

/* The kernel's times cannot tell a stay on other cores from a wait for a counter. */
static void remark_on_absence(const struct model_event *event, struct event_info *info)
{
	struct count sum = { 0 };
	struct note note;

	VEC_EACH(cell, event->cells)
		count_add(&sum, count_since(cell->spans[SPAN_RUN].to, cell->spans[SPAN_RUN].from));
	if (sum.running_ns >= sum.enabled_ns)
		return;
	TEXT_FORMAT(
		note.text,
		"not scaled: it covers %.1f%% of the target's time, and the rest was on other cores or without a counter",
		value_share(count_value(sum, STATUS_COUNTED)));
	event_remark(info, note.text);
}

/* The markers of evtop.h look like a way to open the gate, but they are not one. */
static const char *gate_advice(const struct model *model)
{
	if (!model->run.controlled || model->run.kind != TARGET_COMMAND ||
	    model->spans[SPAN_RUN].open_to_ns || model->gate.open)
		return "";
	return model->run.narrowed
		       ? "; --in counts only while the gate is open too, so a program that writes nothing to $PERF_CTL_FD needs no --gated"
		       : "; the program opens one through $PERF_CTL_FD. If it marks regions with evtop.h, use --in region in place of --gated";
}

struct note model_note(const struct model *model, const struct model_event *event)
{
	const struct value value = model_value(event, SPAN_RUN);
	struct event_info info = event->info;
	struct note note;

	if (value.status == STATUS_GATED) {
		TEXT_FORMAT(info.note, "no window has opened yet%s", gate_advice(model));
	} else if (value.status == STATUS_UNSCHEDULED && info.level) {
		event_remark(&info, "its sensor gave no reading");
	} else if (value.status == STATUS_UNSCHEDULED && info.some_cores &&
		   status_has_value(info.status)) {
		event_remark(&info, "the target never ran there, or never got a hardware counter");
	} else if (value.status == STATUS_UNSCHEDULED) {
		event_remark(&info, "it never got a hardware counter; count fewer events at once");
	} else if (value.status == STATUS_SCALED && info.source == SOURCE_PERF) {
		TEXT_FORMAT(note.text,
			    "estimated from the %.1f%% of the time that it had a counter",
			    value_share(value));
		event_remark(&info, note.text);
	}
	if (status_has_value(value.status) && info.some_cores)
		remark_on_absence(event, &info);
	if (status_has_value(value.status) && value.running_ns)
		remark_on_parts(model, event, &info);
	if (status_has_value(value.status) && info.source == SOURCE_BPF && model->lost.tasks)
		event_remark(&info, "too low: it leaves out the tasks that could not be followed");
	if (event->added_ns) {
		TEXT_FORMAT(note.text, "counted since %.1f s into the run",
			    (double)event->added_ns / NS_PER_S);
		event_remark(&info, note.text);
	}
	TEXT_COPY(note.text, info.note);
	if (status_has_value(value.status))
		lead_with_shares(model, event, &note);
	return note;
}

struct note note_in_brief(const char *note, int room)
{
	static const char *const joints[] = { ", which ", ", and ", ", so ", "; ", " at /", " (" };
	const char *stop = strstr(note, ". ");
	struct note brief;

	TEXT_FORMAT(brief.text, "%.*s", (int)(stop ? (size_t)(stop - note) : strlen(note)), note);
	for (size_t at = strlen(brief.text); at && (int)strlen(brief.text) > room; at--)
		for (size_t i = 0; i < ARRAY_LEN(joints); i++)
			if (text_starts_with(brief.text + at, joints[i]))
				brief.text[at] = '\0';
	return brief;
}

bool model_is_of_cpus(const struct model *model)
{
	return model->run.kind == TARGET_SYSTEM || model->run.kind == TARGET_CPUS;
}

bool model_includes_idle(const struct model *model, const struct model_event *event)
{
	return model_is_of_cpus(model) && !model->run.narrowed &&
	       event->info.kind == EVENT_SOFTWARE && event->info.nanoseconds &&
	       !event->info.cgroup[0] && event->info.source != SOURCE_PROC;
}

struct number model_signal_name(const struct model *model)
{
	const int number = model->end.signal;
	struct number name = { "" };

	if (!model->end.reaped || !number)
		return name;
	if (sigabbrev_np(number))
		TEXT_FORMAT(name.text, "SIG%s", sigabbrev_np(number));
	else if (number >= SIGRTMIN && number <= SIGRTMAX)
		TEXT_FORMAT(name.text, "SIGRTMIN+%d", number - SIGRTMIN);
	else
		TEXT_FORMAT(name.text, "signal %d", number);
	return name;
}

struct note model_death(const struct model *model)
{
	const struct end_info *end = &model->end;
	struct note note = { "" };

	/* Dying of the SIGTERM with which evtop ends a run is no failure of the command's. */
	if (!end->reaped || !end->signal ||
	    (end->signal == SIGTERM && end->reason != END_SIGNALLED && end->terminated))
		return note;
	TEXT_FORMAT(note.text, "was killed by %s", model_signal_name(model).text);
	if (sigdescr_np(end->signal))
		TEXT_APPEND(note.text, " (%s)", sigdescr_np(end->signal));
	return note;
}
