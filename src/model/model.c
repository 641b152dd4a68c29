#include "model/model.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"
#include "model/stack/breakdown.h"

enum {
	FEWEST_LOSSES = 10 /* kinds, as the first release wrote them */
};

static int apply_run(struct model *model, const struct record *head)
{
	const struct record_run *record = (const void *)head;

	if (record->run.kind > TARGET_OWN || model->readings)
		return -EBADMSG;
	model->run = record->run;
	TERMINATE(model->run.target);
	return 0;
}

static int apply_clock(struct model *model, const struct record *head)
{
	model->monotonic_ns = ((const struct record_clock *)(const void *)head)->start_ns;
	return 0;
}

static int apply_machine(struct model *model, const struct record *head)
{
	model->machine = ((const struct record_machine *)(const void *)head)->machine;
	TERMINATE(model->machine.kernel);
	TERMINATE(model->machine.architecture);
	TERMINATE(model->machine.cpu);
	return 0;
}

static int apply_slot(struct model *model, const struct record *head)
{
	struct slot *slot = VEC_PUSH(model->slots);

	*slot = ((const struct record_slot *)(const void *)head)->slot;
	TERMINATE(slot->comm);
	return 0;
}

static bool is_sound(const struct model *model, uint64_t id, const struct event_info *info)
{
	if (id > model->events.len || info->kind > EVENT_TOOL || info->role > ROLE_SHARE ||
	    info->source > SOURCE_BPF || info->status > STATUS_DENIED || !info->slot_count ||
	    (uint64_t)info->slot_first + info->slot_count > model->slots.len)
		return false;
	if (info->role != ROLE_MAIN && info->parent >= id)
		return false;
	return id == model->events.len || info->slot_count == model->events.at[id].cells.len;
}

/* Layouts print the unit as it is, and compute with the scale. */
static void make_harmless(struct event_info *info)
{
	TERMINATE(info->name);
	TERMINATE(info->canonical);
	TERMINATE(info->cgroup);
	TERMINATE(info->note);
	TERMINATE(info->unit);
	text_safe(info->unit, sizeof(info->unit), TEXT_SAFE(info->unit), false);
	if (!isfinite(info->scale) || info->scale < 0)
		info->scale = 0;
}

static int apply_event(struct model *model, const struct record *head)
{
	const struct record_event *record = (const void *)head;
	struct model_event *event;
	enum subject before, subject;

	if (!is_sound(model, record->id, &record->info))
		return -EBADMSG;
	if (record->id == model->events.len) {
		event = VEC_PUSH(model->events);
		event->added_ns = head->time_ns;
		event->in_window.absent = true;
		VEC_RESIZE(event->cells, record->info.slot_count);
	}
	event = &model->events.at[record->id];
	if (record->info.removed && !event->info.removed)
		event->removed_ns = head->time_ns;
	before = breakdown_subject(&event->info);
	event->info = record->info;
	make_harmless(&event->info);
	subject = breakdown_subject(&event->info);
	if (subject != before && subject < SUBJECTS)
		model->why.explained[subject]++;
	return 0;
}

static void extend_history(const struct model *model, struct model_event *event)
{
	const struct value value = model_value(event, SPAN_REFRESH);

	if (event->history_length == HISTORY_LENGTH)
		memmove(event->history, event->history + 1,
			--event->history_length * sizeof(event->history[0]));
	event->history[event->history_length++] =
		status_has_value(value.status)
			? model_rate(model, event, value.number, SPAN_REFRESH)
			: -1;
}

static void advance_span(struct model *model, enum span span, const struct record_reading *record)
{
	const struct count *count = record->counts;

	if (span != SPAN_RUN) {
		model->spans[span].from_ns = model->spans[span].to_ns;
		model->spans[span].open_from_ns = model->spans[span].open_to_ns;
	}
	model->spans[span].to_ns = record->head.time_ns;
	model->spans[span].open_to_ns = record->open_ns;
	task_counts_end_span(&model->task_counts, span);
	model->splits.spans_ended[span]++;
	VEC_EACH(event, model->events) {
		VEC_EACH(cell, event->cells) {
			if (span != SPAN_RUN)
				cell->spans[span].from = cell->spans[span].to;
			cell->spans[span].to = *count++;
		}
		if (span == SPAN_REFRESH)
			extend_history(model, event);
	}
}

static int apply_reading(struct model *model, const struct record *head)
{
	const struct record_reading *record = (const void *)head;
	size_t cells = 0;

	VEC_EACH(event, model->events)
		cells += event->cells.len;
	if (RECORD_ITEMS(record, counts) != cells || head->time_ns < model->spans[SPAN_RUN].to_ns)
		return -EBADMSG;
	model->readings++;
	model->splits.has_final_reading = head->flags & READING_FINAL;
	advance_span(model, SPAN_RUN, record);
	if (head->flags & READING_DELAY)
		model->delay_ns = head->time_ns;
	if (head->flags & (READING_INTERVAL | READING_DELAY))
		advance_span(model, SPAN_INTERVAL, record);
	if (head->flags & READING_REFRESH) {
		advance_span(model, SPAN_REFRESH, record);
		row_history_end_refresh(model);
		task_history_extend(model, false);
		load_end_refresh(&model->load, head->time_ns);
	}
	return 0;
}

static int apply_whole(struct model *model, const struct record *head)
{
	const struct record_whole *record = (const void *)head;

	if (RECORD_ITEMS(record, counts) != model->events.len)
		return -EBADMSG;
	for (size_t id = 0; id < model->events.len; id++) {
		model->events.at[id].whole = record->counts[id];
		model->events.at[id].has_whole = true;
	}
	return 0;
}

static int apply_tasks(struct model *model, const struct record *head)
{
	const struct record_tasks *record = (const void *)head;

	tasks_update(&model->tasks, record->tasks, RECORD_ITEMS(record, tasks), head->time_ns);
	task_history_extend(model, true);
	return 0;
}

static int apply_task_changes(struct model *model, const struct record *head)
{
	const struct record_task_changes *record = (const void *)head;
	const size_t size = RECORD_ITEMS(record, bytes), marks = TASK_MARKS_SIZE(record->before);

	if (record->before != model->tasks.live || marks > size)
		return -EBADMSG;
	tasks_amend(&model->tasks, record->bytes, (const void *)(record->bytes + marks),
		    (size - marks) / sizeof(struct task_sample), head->time_ns);
	task_history_extend(model, true);
	return 0;
}

static int apply_load(struct model *model, const struct record *head)
{
	load_take(&model->load, &((const struct record_load *)(const void *)head)->sample,
		  head->time_ns);
	return 0;
}

static int apply_layout(struct model *model, const struct record *head)
{
	model->layout = ((const struct record_layout *)(const void *)head)->layout;
	TERMINATE(model->layout.separator);
	return 0;
}

static int apply_message(struct model *model, const struct record *head)
{
	const struct record_message *record = (const void *)head;

	if (!memchr(record->text, '\0', RECORD_ITEMS(record, text)))
		return -EBADMSG;
	if (head->flags & MESSAGE_WARNING) {
		TEXT_COPY(model->warning, record->text);
		model->warnings++;
	}
	return 0;
}

/* Another release may know of fewer kinds, or of more. */
static int apply_lost(struct model *model, const struct record *head)
{
	model->lost = (struct losses){ 0 };
	memcpy(&model->lost, head + 1, MIN(head->size - sizeof(*head), sizeof(model->lost)));
	return 0;
}

static int apply_end(struct model *model, const struct record *head)
{
	model->end = ((const struct record_end *)(const void *)head)->end;
	model->ended = true;
	return 0;
}

static const struct {
	size_t least_size;
	int (*apply)(struct model *model, const struct record *head);
} handlers[] = {
	[RECORD_RUN] = { sizeof(struct record_run), apply_run },
	[RECORD_SLOT] = { sizeof(struct record_slot), apply_slot },
	[RECORD_EVENT] = { sizeof(struct record_event), apply_event },
	[RECORD_READING] = { sizeof(struct record_reading), apply_reading },
	[RECORD_GATE] = { sizeof(struct record_gate), apply_gate },
	[RECORD_WINDOW] = { sizeof(struct record_window), apply_window },
	[RECORD_EMPTY_WINDOW] = { sizeof(struct record_window), apply_empty_window },
	[RECORD_TASKS] = { sizeof(struct record_tasks), apply_tasks },
	[RECORD_MESSAGE] = { sizeof(struct record_message), apply_message },
	[RECORD_LOST] = { sizeof(struct record) + FEWEST_LOSSES * sizeof(uint64_t), apply_lost },
	[RECORD_END] = { sizeof(struct record_end), apply_end },
	[RECORD_WHOLE] = { sizeof(struct record_whole), apply_whole },
	[RECORD_ROW] = { sizeof(struct record_row), apply_row },
	[RECORD_OVERHEAD] = { sizeof(struct record_overhead), apply_overhead },
	[RECORD_ROW_NOTE] = { sizeof(struct record_row_note), apply_row_note },
	[RECORD_INSTANCE] = { sizeof(struct record_window), apply_instance },
	[RECORD_TASK_COUNTS] = { sizeof(struct record_task_counts), apply_task_counts },
	[RECORD_WHY] = { sizeof(struct record_why), apply_why },
	[RECORD_SITE] = { sizeof(struct record_site), apply_site },
	[RECORD_CAUSES] = { sizeof(struct record_causes), apply_causes },
	[RECORD_SAMPLING] = { sizeof(struct record_sampling), apply_sampling },
	[RECORD_FRAME] = { sizeof(struct record_frame), apply_frame },
	[RECORD_LATE_NAME] = { sizeof(struct record_late_name), apply_late_name },
	[RECORD_INSTRUCTION] = { sizeof(struct record_instruction), apply_instruction },
	[RECORD_STACK] = { sizeof(struct record_stack), apply_stack },
	[RECORD_NAME] = { sizeof(struct record_name), apply_name },
	[RECORD_SCOPE] = { sizeof(struct record_scope), apply_scope },
	[RECORD_SAMPLE] = { sizeof(struct record_sample), apply_sample },
	[RECORD_SLOWEST_LIMIT] = { sizeof(struct record_slowest_limit), apply_slowest_limit },
	[RECORD_TIMING] = { sizeof(struct record_timing), apply_timing },
	[RECORD_TIME] = { sizeof(struct record_time), apply_time },
	[RECORD_SPLIT] = { sizeof(struct record_split), apply_split },
	[RECORD_SPLIT_ROW] = { sizeof(struct record_split_row), apply_split_row },
	[RECORD_SPLIT_COUNTS] = { sizeof(struct record_split_counts), apply_split_counts },
	[RECORD_PROCESS] = { sizeof(struct record_process), apply_process },
	[RECORD_LOAD] = { sizeof(struct record_load), apply_load },
	[RECORD_CLOCK] = { sizeof(struct record_clock), apply_clock },
	[RECORD_MACHINE] = { sizeof(struct record_machine), apply_machine },
	[RECORD_LAYOUT] = { sizeof(struct record_layout), apply_layout },
	[RECORD_TASK_CHANGES] = { sizeof(struct record_task_changes), apply_task_changes },
};

void model_make_compact(struct model *model)
{
	model->compact = model->windows.compact = true;
}

static bool is_left_out(const struct model *model, const struct record *record)
{
	return model->compact &&
	       (record->type == RECORD_TASK_COUNTS || record->type == RECORD_PROCESS);
}

int model_apply(struct model *model, const struct record *record)
{
	if (is_left_out(model, record))
		return 0;
	const bool known = record->type < ARRAY_LEN(handlers) && handlers[record->type].apply &&
			   record->size >= handlers[record->type].least_size;
	const int code = known ? handlers[record->type].apply(model, record) : -EBADMSG;

	model->records++;
	model->rejected_records += code != 0;
	return code;
}

void model_copy(struct model *to, const struct model *from)
{
	*to = *from;
	VEC_UNSHARE(to->slots);
	VEC_UNSHARE(to->events);
	VEC_EACH(event, to->events)
		VEC_UNSHARE(event->cells);
	VEC_UNSHARE(to->tasks.threads);
	names_unshare(&to->names);
	frames_unshare(&to->frames);
	processes_unshare(&to->processes);
	profile_unshare(&to->profile);
	sites_unshare(&to->why);
	splits_unshare(&to->splits);
	time_table_unshare(&to->time);
	task_counts_unshare(&to->task_counts);
	task_history_unshare(&to->task_history);
	windows_unshare(&to->windows);
}

void model_free(struct model *model)
{
	VEC_EACH(event, model->events)
		VEC_FREE(event->cells);
	VEC_FREE(model->events);
	VEC_FREE(model->slots);
	VEC_FREE(model->tasks.threads);
	names_free(&model->names);
	frames_free(&model->frames);
	processes_free(&model->processes);
	profile_free(&model->profile);
	sites_free(&model->why);
	splits_free(&model->splits);
	time_table_free(&model->time);
	task_counts_free(&model->task_counts);
	task_history_free(&model->task_history);
	windows_free(&model->windows);
	*model = (struct model){ 0 };
}
