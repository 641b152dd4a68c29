#include "capture/sample/profile_reader.h"

#include <string.h>
#include <sys/param.h>

#include "capture/sample/sample_match.h"
#include "kernel/symbol/unwind/sample_stack.h"

#define TICK_NS (50 * NS_PER_MS)
#define BUSY_GATHERING_NS (5 * NS_PER_MS)
#define PRUNING_NS (10 * NS_PER_S)

enum {
	COPIED_WORDS_MAX = 8 << 20,     /* that wait to be unwound */
	KEPT_WORDS_MAX = 1 << 20,       /* the memory of a larger batch is given back */
	CHAIN_MAX = 2 * STACK_DEPTH_MAX /* the kernel's own, then more than a stack can hold */
};

/* A chain as the kernel gave it. */
struct kernel_chain {
	const uint64_t *at;
	size_t length;
	size_t user; /* where PERF_CONTEXT_USER is, or else `length` */
	bool is_full;
};

static struct kernel_chain read_chain(const uint64_t *field, const struct profile_plan *plan)
{
	struct kernel_chain chain = { field + 1, field[0], field[0], false };
	size_t addresses = 0;

	for (size_t i = 0; i < chain.length; i++) {
		addresses += chain.at[i] < PERF_CONTEXT_MAX;
		if (chain.at[i] == PERF_CONTEXT_USER)
			chain.user = i;
	}
	chain.is_full = addresses >= plan->kernel_depth;
	return chain;
}

static void keep_chain(struct profile_sample *sample, const struct kernel_chain *chain,
		       size_t length)
{
	sample->length = (uint16_t)MIN(length, CHAIN_MAX - STACK_DEPTH_MAX / 2);
	memcpy(sample->chain, chain->at, sample->length * sizeof(*chain->at));
}

static struct unwinder start_unwinding(struct profile_reader *reader,
				       const struct profile_sample *sample,
				       const struct kernel_chain *chain,
				       struct unwind_thread *thread)
{
	const size_t callers = MIN(chain->user + 2, chain->length);

	thread->pid = sample->head.pid;
	thread->time_ns = sample->head.time_ns;
	thread->in_kernel = (sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			    PERF_RECORD_MISC_KERNEL;
	thread->chain = chain->at + callers;
	thread->chain_length = chain->length - callers;
	thread->cache = &reader->rules;
	return unwind_start(&reader->symbolizer, thread);
}

static enum chain_end end_of(const struct unwinder *unwinder, enum chain_end ran_out)
{
	switch (unwinder->end) {
	case UNWIND_GOES_ON:
		return CHAIN_CUT_DEPTH;
	case UNWIND_WHOLE:
		return CHAIN_WHOLE;
	case UNWIND_OTHER_STACK:
		return CHAIN_CUT_OTHER_STACK;
	case UNWIND_NO_RULE:
		return CHAIN_CUT_NO_TABLE;
	case UNWIND_UNMAPPED:
		return CHAIN_CUT_NO_MAPPING;
	default:
		return ran_out;
	}
}

/* All but the first are read as return addresses, which name the byte before them. */
static void add_user_frames(struct profile_sample *sample, struct unwinder *unwinder)
{
	struct unwind_frame frame;

	sample->chain[sample->length++] = PERF_CONTEXT_USER;
	for (bool first = true; sample->length < CHAIN_MAX && unwind_next(unwinder, &frame);
	     first = false)
		sample->chain[sample->length++] = frame.address == UNWIND_SKIPPED
							  ? CHAIN_SKIPPED_CALLER
							  : frame.address + !first;
}

/*
 * The unwind tables tell how far the kernel's chain can be believed. It stays as it is, unless
 * they find the start of the stack, beyond which the kernel has read only leftovers.
 */
static enum chain_end check_frame_pointers(struct profile_reader *reader,
					   struct profile_sample *sample,
					   const struct kernel_chain *chain)
{
	if (chain->user + 1 >= chain->length) {
		keep_chain(sample, chain, chain->length);
		return chain->is_full ? CHAIN_CUT_DEPTH : CHAIN_WHOLE;
	}
	struct unwind_thread thread = { .registers.ip = chain->at[chain->user + 1] };
	struct unwinder unwinder = start_unwinding(reader, sample, chain, &thread);

	keep_chain(sample, chain, chain->user);
	add_user_frames(sample, &unwinder);
	const bool used_up = unwinder.in_chain > thread.chain_length;

	if (unwinder.end != UNWIND_WHOLE && unwinder.end != UNWIND_OTHER_STACK)
		keep_chain(sample, chain, chain->length);
	return end_of(&unwinder,
		      chain->is_full && used_up ? CHAIN_CUT_DEPTH : CHAIN_CUT_NO_FRAME_POINTER);
}

/* Puts the unwinder's frames in the place of those that the kernel found in user mode. */
static enum chain_end unwind(struct profile_reader *reader, struct profile_sample *sample,
			     const struct kernel_chain *chain, const uint64_t *stack_fields)
{
	const bool kernel_is_cut = chain->is_full && chain->user == chain->length;
	struct sample_stack stack;

	keep_chain(sample, chain, chain->user);
	/* Frames of user mode would hide the gap. */
	if (kernel_is_cut)
		return CHAIN_CUT_DEPTH;
	if (!sample_stack_read(&stack, stack_fields))
		return CHAIN_WHOLE;
	struct unwinder unwinder = start_unwinding(reader, sample, chain, &stack.thread);

	add_user_frames(sample, &unwinder);
	return end_of(&unwinder, stack.is_full ? CHAIN_CUT_STACK_SIZE : CHAIN_CUT_UNREADABLE);
}

/* The kernel pads it so that it ends at a whole word, together with its 32-bit size. */
static size_t count_raw_words(const uint64_t *raw_record)
{
	uint32_t size;

	memcpy(&size, raw_record, sizeof(size));
	return MIN(sizeof(size) + size, (size_t)SAMPLE_RAW_BYTES_MAX) / sizeof(*raw_record);
}

static void read_sample(struct profile_reader *reader, const struct ring_entry *entry,
			const struct ring_set_sample *raw)
{
	const struct profile_plan *plan = reader->opened->plan;
	const uint64_t *field = (const void *)(raw + 1);
	union {
		struct profile_sample sample;
		uint64_t words[sizeof(struct profile_sample) / sizeof(uint64_t) + CHAIN_MAX +
			       SAMPLE_RAW_BYTES_MAX / sizeof(uint64_t) + 1];
	} room;
	struct profile_sample *sample = &room.sample;

	*sample = (struct profile_sample){ .head = *raw };
	if (plan->sampled.len > 1)
		sample->event = profile_events_identify(reader->opened, *field++);
	const struct planned_event *event = &plan->sampled.at[sample->event];

	sample->period = event->record.period > 1 ? event->record.period : *field;
	const bool has_chain = plan->callers != CALLERS_NONE || event->finds_hooks;
	const uint64_t *raw_record = field + 1 + (has_chain ? 1 + field[1] : 0);
	const size_t raw_words = event->has_fields ? count_raw_words(raw_record) : 0;

	if (has_chain) {
		const struct kernel_chain chain = read_chain(field + 1, plan);

		if (plan->callers == CALLERS_BY_UNWINDING)
			sample->end =
				(uint16_t)unwind(reader, sample, &chain, raw_record + raw_words);
		else if (plan->callers == CALLERS_BY_FRAME_POINTERS)
			sample->end = (uint16_t)check_frame_pointers(reader, sample, &chain);
		else
			keep_chain(sample, &chain, chain.length);
	}
	size_t words = sample->length + raw_words;

	memcpy(sample->chain + sample->length, raw_record, raw_words * sizeof(*field));
	if (sample_match_fields(&reader->opened->target->match))
		sample->chain[words++] =
			((const uint64_t *)raw)[raw->header.size / sizeof(*field) - 1];
	sample->head.header.size = (uint16_t)(sizeof(*sample) + words * sizeof(*field));
	ring_records_add(&reader->batch, *entry, &sample->head.header);
}

static bool is_tag(const struct profile_reader *reader, const struct ring_set_sample *raw)
{
	struct engine_open_rows open;

	return reader->opened->engine &&
	       engine_read_tag(reader->opened->engine, (const void *)(raw + 1), &open);
}

static void gather(struct profile_reader *reader, uint64_t until_ns)
{
	if (until_ns != UINT64_MAX && reader->opened->ring_set.records.words.len > COPIED_WORDS_MAX)
		return;
	ring_set_gather(&reader->opened->ring_set, until_ns);
	reader->copied_ns = until_ns;
}

/*
 * Code is mapped before it runs, so every record that a gathered sample depends on has been
 * gathered too. The first samples in a file have to open it, and meanwhile the rings must not
 * overflow.
 */
static void read_gathered(struct profile_reader *reader)
{
	const struct ring_records emptied = reader->unread;
	const uint64_t until_ns = reader->copied_ns;
	struct ring_records *raw = &reader->unread;
	uint64_t due_ns = clock_now() + BUSY_GATHERING_NS;

	*raw = reader->opened->ring_set.records;
	reader->opened->ring_set.records = emptied;
	ring_records_sort(raw);
	VEC_EACH(entry, raw->entries) {
		const uint64_t now_ns = clock_now();

		if (now_ns > due_ns && until_ns != UINT64_MAX) {
			gather(reader, now_ns);
			due_ns = now_ns + BUSY_GATHERING_NS;
		}
		const struct perf_event_header *record = ring_records_at(raw, entry);

		if (record->type == PERF_RECORD_SAMPLE && !is_tag(reader, (const void *)record)) {
			read_sample(reader, entry, (const void *)record);
			continue;
		}
		if (record->type != PERF_RECORD_SAMPLE &&
		    reader->opened->plan->callers != CALLERS_NONE)
			symbolizer_note(&reader->symbolizer, record);
		ring_records_add(&reader->batch, *entry, record);
	}
	if (raw->words.len > KEPT_WORDS_MAX)
		ring_records_free(raw);
	ring_records_forget(raw, raw->entries.len);
	pthread_mutex_lock(&reader->lock);
	ring_records_move(&reader->ready, &reader->batch);
	reader->gathered_ns = until_ns;
	pthread_mutex_unlock(&reader->lock);
}

static bool has_room(struct profile_reader *reader)
{
	bool has_room;

	pthread_mutex_lock(&reader->lock);
	has_room = reader->ready.words.len < PROFILE_WAITING_WORDS_MAX;
	pthread_mutex_unlock(&reader->lock);
	return has_room;
}

static void run(void *context)
{
	struct profile_reader *reader = context;
	uint64_t pruned_ns = clock_now();

	while (worker_wait(&reader->worker, TICK_NS)) {
		const uint64_t now_ns = clock_now();

		if (!has_room(reader))
			continue;
		gather(reader, now_ns);
		read_gathered(reader);
		if (reader->opened->ring_set.records.entries.len)
			worker_wake(&reader->worker);
		if (now_ns - pruned_ns > PRUNING_NS) {
			address_spaces_prune(&reader->symbolizer.spaces, now_ns);
			pruned_ns = now_ns;
		}
	}
	gather(reader, UINT64_MAX);
	read_gathered(reader);
}

int profile_reader_start(struct profile_reader *reader, struct profile_events *opened,
			 const id_set *pids, struct error *error)
{
	reader->opened = opened;
	reader->symbolizer.spaces.only_code = true;
	reader->symbolizer.files.without_functions = true;
	pthread_mutex_init(&reader->lock, NULL);
	for (size_t i = 0; opened->plan->callers != CALLERS_NONE && i < pids->len; i++)
		address_spaces_load(&reader->symbolizer.spaces, pids->at[i]);
	ring_set_watch(&opened->ring_set, &reader->worker);
	return worker_start(&reader->worker, "evtop-unwind", run, reader, error);
}

uint64_t profile_reader_take(struct profile_reader *reader, struct ring_records *records)
{
	uint64_t gathered_ns;

	pthread_mutex_lock(&reader->lock);
	ring_records_move(records, &reader->ready);
	gathered_ns = reader->gathered_ns;
	pthread_mutex_unlock(&reader->lock);
	return gathered_ns;
}

bool profile_reader_finish(struct profile_reader *reader)
{
	return worker_finish(&reader->worker, WORKER_DEADLINE_NS);
}

void profile_reader_free(struct profile_reader *reader)
{
	symbolizer_free(&reader->symbolizer);
	ring_records_free(&reader->unread);
	ring_records_free(&reader->batch);
	ring_records_free(&reader->ready);
}
