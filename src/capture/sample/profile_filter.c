#include "capture/sample/profile_filter.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/sample/hook_frames.h"
#include "kernel/symbol/kallsyms.h"
#include "stream/stack_table.h"

#define JIT_WAIT_NS (700 * NS_PER_MS)

enum {
	JIT_WAIT_WORDS_MAX = 1 << 20 /* with more than this waiting, nothing waits for a JIT */
};

struct sample {
	struct ring_set_sample head;
	uint64_t period;
	uint64_t rest[]; /* the length of the chain, and the chain */
};

/* What all the frames of one sample share. */
struct lookup {
	pid_t pid;
	uint64_t time_ns;
	bool may_wait; /* for a JIT to name its code */
};

static void add_to(uint64_t *counter, uint64_t more) /* NOLINT(readability-non-const-parameter) */
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

/* Returns the frame's number, or 0 for generated code that its JIT may yet name. */
static uint32_t name_address(struct profile_filter *filter, const struct lookup *lookup,
			     uint64_t context, uint64_t address)
{
	enum {
		KERNEL_PID = -2 /* perf gives -1 for a task that is exiting */
	};
	const bool in_kernel = context == PERF_CONTEXT_KERNEL;
	const pid_t pid = in_kernel ? KERNEL_PID : context == PERF_CONTEXT_USER ? lookup->pid : 0;
	const uint64_t mixed = (address + (uint32_t)pid) * UINT64_C(0x9e3779b97f4a7c15);
	const uint64_t changes = in_kernel ? 0 : filter->symbolizer.changes;
	struct numbered_address *known = &filter->frames[(mixed >> 32) % PROFILE_FILTER_CACHED];
	uint32_t number;

	if (known->frame && known->pid == pid && known->address == address &&
	    known->changes == changes)
		return known->frame;
	const struct user_address at = { pid, address, lookup->time_ns };
	const struct stack_frame frame =
		in_kernel ? symbolizer_kernel_frame(address)
			  : symbolizer_user_frame(&filter->symbolizer, at, FRAME_WITHOUT_SOURCE);

	if (lookup->may_wait && frame.generated && !*frame.function)
		return 0;
	number = stack_table_frame(filter->stream, frame.function, frame.path, "", frame.in_kernel);
	if (!frame.generated)
		*known = (struct numbered_address){ address, changes, pid, number };
	return number;
}

static bool add_frame(struct profile_filter *filter, const struct lookup *lookup, uint64_t context,
		      uint64_t address, struct numbered_stack *stack)
{
	stack->frames[stack->depth] = name_address(filter, lookup, context, address);
	return stack->frames[stack->depth++] != 0;
}

/* How many of the chain's first addresses are in a hook. */
static size_t count_hook_frames(const struct sample *sample)
{
	const char *functions[STACK_DEPTH_MAX];
	size_t count = 0;

	if (!sample->rest[0] || sample->rest[1] != PERF_CONTEXT_KERNEL)
		return 0;
	for (; count < MIN(sample->rest[0] - 1, STACK_DEPTH_MAX) &&
	       sample->rest[2 + count] < PERF_CONTEXT_MAX;
	     count++) {
		const char *function =
			kallsyms_function(sample->rest[2 + count] - (count != 0), NULL);

		functions[count] = function ? function : "";
	}
	return hook_frames_count(functions, count);
}

/* Returns false if a name is worth waiting for. */
static bool name_frames(struct profile_filter *filter, const struct sample *sample,
			const struct lookup *lookup, struct numbered_stack *stack)
{
	const unsigned mode = sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint64_t own_context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
				     : mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER
								     : PERF_CONTEXT_GUEST;
	const uint64_t length = filter->chains ? sample->rest[0] : 0;
	const size_t hooked = filter->finds_hooks ? count_hook_frames(sample) : 0;
	bool named = true, innermost = !hooked;
	uint64_t context = hooked ? PERF_CONTEXT_KERNEL : 0;

	stack->depth = 0;
	if (hooked)
		stack->frames[stack->depth++] = stack_table_frame(filter->stream, FRAME_OF_HOOKS,
								  FRAME_OF_HOOKS_PATH, "", true);
	else
		named = add_frame(filter, lookup, own_context, sample->head.ip, stack);
	for (uint64_t i = hooked ? 2 + hooked : 1;
	     i <= length && named && stack->depth < STACK_DEPTH_MAX; i++) {
		const uint64_t address = sample->rest[i];

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			innermost = true;
			continue;
		}
		/* A return address may lie just past its function, so the call is looked up. */
		if (address && !(innermost && context == own_context))
			named = add_frame(filter, lookup, context, address - !innermost, stack);
		innermost = false;
	}
	return named;
}

static bool take_sample(struct profile_filter *filter, const struct ring_set *ring_set,
			const struct ring_set_entry *entry, uint64_t wait_after_ns)
{
	const struct sample *sample = (const void *)ring_set_record(ring_set, entry);
	const struct lookup lookup = { sample->head.pid, entry->time_ns,
				       entry->time_ns > wait_after_ns };
	struct engine_open_rows *open = &filter->tagged.at[entry->ring];
	struct numbered_stack stack;

	if (filter->stack.engine && engine_read_tag(filter->stack.engine, &sample->period, open))
		return true;
	/* Its CPU stalled while writing it, and what was open then is no longer known. */
	if (entry->time_ns < filter->passed_ns) {
		add_to(&filter->dropped, 1);
		return true;
	}
	if (!window_stack_admit(&filter->stack, sample->head.tid, open))
		return true;
	if (!name_frames(filter, sample, &lookup, &stack))
		return false;
	struct record_sample record = {
		.head = { .type = RECORD_SAMPLE,
			  .time_ns = entry->time_ns - filter->stream->start_ns },
		.period = filter->period ? filter->period : sample->period,
		.address = sample->head.ip,
		.pid = sample->head.pid,
		.tid = sample->head.tid,
		.cpu = ring_set->rings.each.at[entry->ring].cpu,
		.scope = window_stack_number(&filter->stack, sample->head.tid, open),
	};

	/* In a container, the host's tasks have the id 0 too, so it is not called swapper. */
	TEXT_COPY(record.comm,
		  record.tid ? thread_names_find(&filter->thread_names, record.tid, entry->time_ns)
			     : "(idle/unseen)");
	if (!stack_table_put(filter->stream, QUEUE_DROPPABLE, &record.head, sizeof(record),
			     &record.stack, &stack))
		add_to(&filter->dropped, 1);
	return true;
}

/* A tag is always wanted, since it holds for its CPU until the next. */
static bool is_wanted(struct profile_filter *filter, const struct ring_set *ring_set,
		      const struct ring_set_entry *entry)
{
	const struct sample *sample = (const void *)ring_set_record(ring_set, entry);
	struct engine_open_rows open;

	return (filter->stack.engine &&
		engine_read_tag(filter->stack.engine, &sample->period, &open)) ||
	       sample_match_admits(&filter->match, &filter->thread_names, &sample->head);
}

static void follow_edges(struct profile_filter *filter, uint64_t until_ns)
{
	while (filter->followed < filter->edges.len &&
	       filter->stream->start_ns + filter->edges.at[filter->followed].time_ns <= until_ns)
		window_stack_follow(&filter->stack, &filter->edges.at[filter->followed++]);
}

static void take_other(struct profile_filter *filter, const struct ring_set_entry *entry,
		       const struct perf_event_header *record)
{
	add_to(&filter->lost, entry->dropped);
	if (record->type == PERF_RECORD_THROTTLE && filter->stack.gate != EDGE_CLOSED)
		add_to(&filter->throttles, 1);
	symbolizer_note(&filter->symbolizer, record);
	thread_names_note(&filter->thread_names, record);
}

void profile_filter_pass(struct profile_filter *filter, struct ring_set *ring_set,
			 uint64_t until_ns, bool last)
{
	const uint64_t wait_after_ns = last || ring_set->words.len > JIT_WAIT_WORDS_MAX
					       ? UINT64_MAX
					       : clock_now() - JIT_WAIT_NS;
	size_t done = 0;

	jit_maps_expire(&filter->symbolizer.jits);
	ring_set_sort(ring_set);
	for (; done < ring_set->entries.len && ring_set->entries.at[done].time_ns <= until_ns;
	     done++) {
		const struct ring_set_entry *entry = &ring_set->entries.at[done];

		follow_edges(filter, entry->time_ns);
		if (ring_set_record(ring_set, entry)->type != PERF_RECORD_SAMPLE) {
			take_other(filter, entry, ring_set_record(ring_set, entry));
		} else if (!is_wanted(filter, ring_set, entry)) {
			add_to(&filter->unmatched, 1);
		} else if (!take_sample(filter, ring_set, entry, wait_after_ns)) {
			until_ns = entry->time_ns;
			break;
		} else {
			add_to(&filter->taken, 1);
		}
	}
	follow_edges(filter, until_ns);
	filter->passed_ns = MAX(filter->passed_ns, until_ns);
	ring_set_forget(ring_set, done);
	filter->edges.len -= filter->followed;
	if (filter->followed)
		memmove(filter->edges.at, filter->edges.at + filter->followed,
			filter->edges.len * sizeof(*filter->edges.at));
	filter->followed = 0;
}

void profile_filter_free(struct profile_filter *filter)
{
	sample_match_close(&filter->match);
	window_stack_free(&filter->stack);
	symbolizer_free(&filter->symbolizer);
	VEC_FREE(filter->tagged);
	VEC_FREE(filter->edges);
}
