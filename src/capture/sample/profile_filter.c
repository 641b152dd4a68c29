#include "capture/sample/profile_filter.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "capture/sample/hook_frames.h"
#include "capture/sample/profile_reader.h"
#include "kernel/symbol/kallsyms.h"
#include "stream/stack_table.h"

static void add_to(uint64_t *counter, uint64_t more) /* NOLINT(readability-non-const-parameter) */
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

/* How many of the chain's first addresses are in a hook. */
static size_t count_hook_frames(const struct profile_sample *sample)
{
	const char *functions[STACK_DEPTH_MAX];
	size_t count = 0;

	if (!sample->length || sample->chain[0] != PERF_CONTEXT_KERNEL)
		return 0;
	for (; count < MIN(sample->length - 1U, STACK_DEPTH_MAX) &&
	       sample->chain[1 + count] < PERF_CONTEXT_MAX;
	     count++) {
		const char *function = kallsyms_function(sample->chain[1 + count] - (count != 0));

		functions[count] = function ? function : "";
	}
	return hook_frames_count(functions, count);
}

static void name_frames(struct profile_filter *filter, const struct profile_sample *sample,
			uint64_t time_ns, struct numbered_stack *stack)
{
	const unsigned mode = sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint64_t own_context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
				     : mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER
								     : PERF_CONTEXT_GUEST;
	const size_t length = filter->plan->callers != CALLERS_NONE ? sample->length : 0;
	const size_t hooked =
		filter->plan->sampled.at[sample->event].finds_hooks ? count_hook_frames(sample) : 0;
	struct code_address code = { own_context, sample->head.pid, sample->head.ip, time_ns,
				     false };

	stack->depth = 0;
	if (hooked)
		frame_names_append_hooks(&filter->names, sample->head.ip, stack);
	else
		frame_names_append(&filter->names, &code, sample->length, stack);
	code.context = hooked ? PERF_CONTEXT_KERNEL : 0;
	code.is_return = hooked != 0;
	for (size_t i = hooked ? 1 + hooked : 0; i < length; i++) {
		const bool skipped = sample->chain[i] == CHAIN_SKIPPED_CALLER;

		code.address = skipped ? 0 : sample->chain[i];
		if (code.address >= PERF_CONTEXT_MAX) {
			code.context = code.address;
			code.is_return = false;
			continue;
		}
		if (sample->chain[i] && (code.is_return || code.context != own_context))
			frame_names_append(&filter->names, &code, sample->length - i - 1, stack);
		code.is_return = true;
	}
}

static bool put_sample(struct profile_filter *filter, const struct record_sample *record,
		       const struct profile_sample *sample, const struct numbered_stack *stack)
{
	struct {
		struct record_sample record;
		char fields[SAMPLE_FIELDS_SIZE];
	} whole;
	size_t size = sizeof(*record);

	whole.record = *record;
	if (filter->plan->sampled.at[sample->event].has_fields) {
		const char *raw = (const char *)(sample->chain + sample->length);
		uint32_t raw_size;

		memcpy(&raw_size, raw, sizeof(raw_size));
		whole.record.head.flags |= SAMPLE_HAS_FIELDS;
		size += sample_fields_print(&filter->fields, filter->plan, sample->event,
					    (struct raw_record){ raw + sizeof(raw_size), raw_size },
					    whole.fields);
	}
	return stack_table_put(filter->stream, QUEUE_DROPPABLE, &whole.record.head, size,
			       &whole.record.stack, stack);
}

static void take_sample(struct profile_filter *filter, const struct ring_entry *entry)
{
	const struct profile_sample *sample =
		(const void *)ring_records_at(&filter->records, entry);
	struct engine_open_rows *open = &filter->tagged.at[entry->ring];
	struct numbered_stack stack;

	if (filter->stack.engine && engine_read_tag(filter->stack.engine, &sample->period, open))
		return;
	/* Its CPU stalled while writing it, and what was open then is no longer known. */
	if (entry->time_ns < filter->passed_ns) {
		add_to(&filter->dropped, 1);
		return;
	}
	if (filter->switched_off.at[sample->event] ||
	    !window_stack_admit(&filter->stack, sample->head.tid, open))
		return;
	name_frames(filter, sample, entry->time_ns, &stack);
	struct record_sample record = {
		.head = { .type = RECORD_SAMPLE,
			  .flags = sample->end && stack.depth == STACK_DEPTH_MAX ? CHAIN_CUT_DEPTH
										 : sample->end,
			  .time_ns = entry->time_ns - filter->stream->start_ns },
		.period = sample->period,
		.address = sample->head.ip,
		.pid = sample->head.pid,
		.tid = sample->head.tid,
		.cpu = filter->rings->each.at[entry->ring].cpu,
		.scope = window_stack_number(&filter->stack, sample->head.tid, open),
		.event = sample->event,
	};

	/* In a container, the host's tasks have the id 0 too, so it is not called swapper. */
	TEXT_COPY(record.comm,
		  record.tid ? thread_names_find(&filter->thread_names, record.tid, entry->time_ns)
			     : "(idle/unseen)");
	if (!put_sample(filter, &record, sample, &stack))
		add_to(&filter->dropped, 1);
}

/* A tag is always wanted, since it holds for its CPU until the next. */
static bool is_wanted(struct profile_filter *filter, const struct ring_entry *entry)
{
	const struct profile_sample *sample =
		(const void *)ring_records_at(&filter->records, entry);
	struct engine_open_rows open;

	return (filter->stack.engine &&
		engine_read_tag(filter->stack.engine, &sample->period, &open)) ||
	       sample_match_admits(&filter->match, &filter->thread_names, &sample->head);
}

static void follow_edges(struct profile_filter *filter, uint64_t until_ns)
{
	while (filter->followed < filter->edges.len &&
	       filter->stream->start_ns + filter->edges.at[filter->followed].time_ns <= until_ns) {
		const struct edge *edge = &filter->edges.at[filter->followed++];

		if (edge->type == EDGE_EVENT_OFF || edge->type == EDGE_EVENT_ON)
			filter->switched_off.at[edge->event] = edge->type == EDGE_EVENT_OFF;
		else
			window_stack_follow(&filter->stack, edge);
	}
}

static void take_other(struct profile_filter *filter, const struct ring_entry *entry,
		       const struct perf_event_header *record)
{
	add_to(&filter->lost, entry->dropped);
	if (record->type == PERF_RECORD_THROTTLE && filter->stack.gate != EDGE_CLOSED)
		add_to(&filter->throttles, 1);
	symbolizer_note(&filter->symbolizer, record);
	thread_names_note(&filter->thread_names, record);
}

void profile_filter_pass(struct profile_filter *filter, uint64_t until_ns)
{
	size_t done = 0;

	frame_names_settle(&filter->names, filter->passed_ns);
	ring_records_sort(&filter->records);
	for (; done < filter->records.entries.len &&
	       filter->records.entries.at[done].time_ns <= until_ns;
	     done++) {
		const struct ring_entry *entry = &filter->records.entries.at[done];

		follow_edges(filter, entry->time_ns);
		if (ring_records_at(&filter->records, entry)->type != PERF_RECORD_SAMPLE) {
			take_other(filter, entry, ring_records_at(&filter->records, entry));
		} else if (!is_wanted(filter, entry)) {
			add_to(&filter->unmatched, 1);
		} else {
			take_sample(filter, entry);
			add_to(&filter->taken, 1);
		}
	}
	follow_edges(filter, until_ns);
	filter->passed_ns = MAX(filter->passed_ns, until_ns);
	ring_records_forget(&filter->records, done);
	filter->edges.len -= filter->followed;
	if (filter->followed)
		memmove(filter->edges.at, filter->edges.at + filter->followed,
			filter->edges.len * sizeof(*filter->edges.at));
	filter->followed = 0;
}

void profile_filter_free(struct profile_filter *filter)
{
	sample_fields_free(&filter->fields);
	sample_match_close(&filter->match);
	window_stack_free(&filter->stack);
	frame_names_free(&filter->names);
	symbolizer_free(&filter->symbolizer);
	ring_records_free(&filter->records);
	VEC_FREE(filter->switched_off);
	VEC_FREE(filter->tagged);
	VEC_FREE(filter->edges);
}
