#include "capture/sample/profile_filter.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

#define JIT_PATIENCE_NS (700 * NS_PER_MS)

enum {
	JIT_PATIENCE_WORDS = 1 << 20 /* with more than this waiting, nothing waits for a JIT */
};

struct sample {
	struct tap_sample head;
	uint64_t period; /* in one of the engine's tags, its size and TAG_MARK */
	uint64_t rest[]; /* the length of the chain, and the chain; or the tag's places */
};

struct frames {
	uint32_t symbols[SAMPLE_DEPTH_MAX];
	size_t depth;
};

struct walk {
	pid_t pid;
	uint64_t time_ns;
	bool patient;
};

static void add_to(uint64_t *counter, uint64_t more) /* NOLINT(readability-non-const-parameter) */
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

static bool add_frame(struct sieve *sieve, const struct walk *walk, uint64_t context,
		      uint64_t address, struct frames *frames)
{
	uint32_t *symbol = &frames->symbols[frames->depth++];

	if (context != PERF_CONTEXT_KERNEL)
		return namer_in_process(&sieve->namer, context == PERF_CONTEXT_USER ? walk->pid : 0,
					address, walk->time_ns, walk->patient, symbol);
	*symbol = namer_in_kernel(&sieve->namer, address);
	return true;
}

/* Returns false if a name is worth waiting for. */
static bool name_frames(struct sieve *sieve, const struct sample *sample, const struct walk *walk,
			struct frames *frames)
{
	const unsigned mode = sample->head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint64_t own_context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
				     : mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER
								     : PERF_CONTEXT_GUEST;
	const uint64_t length = sieve->chains ? sample->rest[0] : 0;
	bool named, innermost = true;
	uint64_t context = 0;

	frames->depth = 0;
	named = add_frame(sieve, walk, own_context, sample->head.ip, frames);
	for (uint64_t i = 1; i <= length && named && frames->depth < SAMPLE_DEPTH_MAX; i++) {
		const uint64_t address = sample->rest[i];

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			innermost = true;
			continue;
		}
		/* A return address may lie just past its function, so the call is looked up. */
		if (address && !(innermost && context == own_context))
			named = add_frame(sieve, walk, context, address - !innermost, frames);
		innermost = false;
	}
	return named;
}

static bool take_sample(struct sieve *sieve, const struct tap *tap, const struct tap_entry *entry,
			uint64_t patient_after_ns)
{
	const struct sample *sample = (const void *)tap_record(tap, entry);
	const struct walk walk = { sample->head.pid, entry->time_ns,
				   entry->time_ns > patient_after_ns };
	struct open_rows *open = &sieve->tagged.at[entry->ring];
	struct frames frames;

	if (sieve->scopes.engine && sample->period >> 32 == TAG_MARK) {
		scopes_read_tag(&sieve->scopes, sample->rest, open);
		return true;
	}
	/* Its CPU stalled while writing it, and what was open then is no longer known. */
	if (entry->time_ns < sieve->passed_ns) {
		add_to(&sieve->dropped, 1);
		return true;
	}
	if (!scopes_admit(&sieve->scopes, sample->head.tid, open))
		return true;
	if (!name_frames(sieve, sample, &walk, &frames))
		return false;
	struct record_sample record = {
		.head = { .type = RECORD_SAMPLE,
			  .time_ns = entry->time_ns - sieve->stream->start_ns },
		.period = sieve->period ? sieve->period : sample->period,
		.address = sample->head.ip,
		.pid = sample->head.pid,
		.tid = sample->head.tid,
		.cpu = tap->rings.each.at[entry->ring].cpu,
		.scope = scopes_number(&sieve->scopes, sample->head.tid, open),
		.depth = frames.depth,
	};

	/* In a container, the host's tasks have the id 0 too, so it is not called swapper. */
	TEXT_COPY(record.comm,
		  record.tid ? comms_find(&sieve->comms, record.tid) : "(idle/unseen)");
	if (frames.depth % 2)
		frames.symbols[frames.depth++] = 0;
	if (!stream_put(sieve->stream, QUEUE_DROPPABLE, &record.head, sizeof(record),
			frames.symbols, frames.depth * sizeof(*frames.symbols)))
		add_to(&sieve->dropped, 1);
	return true;
}

static void follow_edges(struct sieve *sieve, uint64_t until_ns)
{
	while (sieve->followed < sieve->edges.len &&
	       sieve->stream->start_ns + sieve->edges.at[sieve->followed].time_ns <= until_ns)
		scopes_follow(&sieve->scopes, &sieve->edges.at[sieve->followed++]);
}

static void take_other(struct sieve *sieve, const struct tap_entry *entry,
		       const struct perf_event_header *record)
{
	add_to(&sieve->lost, entry->dropped);
	if (record->type == PERF_RECORD_THROTTLE && sieve->scopes.gate != EDGE_CLOSED)
		add_to(&sieve->throttles, 1);
	namer_note(&sieve->namer, record);
	comms_note(&sieve->comms, record);
}

void sieve_pass(struct sieve *sieve, struct tap *tap, uint64_t until_ns, bool last)
{
	const uint64_t patient_after_ns = last || tap->words.len > JIT_PATIENCE_WORDS
						  ? UINT64_MAX
						  : clock_now() - JIT_PATIENCE_NS;
	size_t done = 0;

	sieve->namer.round++;
	tap_sort(tap);
	for (; done < tap->entries.len && tap->entries.at[done].time_ns <= until_ns; done++) {
		const struct tap_entry *entry = &tap->entries.at[done];

		follow_edges(sieve, entry->time_ns);
		if (tap_record(tap, entry)->type != PERF_RECORD_SAMPLE) {
			take_other(sieve, entry, tap_record(tap, entry));
		} else if (!take_sample(sieve, tap, entry, patient_after_ns)) {
			until_ns = entry->time_ns;
			break;
		}
	}
	follow_edges(sieve, until_ns);
	sieve->passed_ns = MAX(sieve->passed_ns, until_ns);
	tap_forget(tap, done);
	sieve->edges.len -= sieve->followed;
	if (sieve->followed)
		memmove(sieve->edges.at, sieve->edges.at + sieve->followed,
			sieve->edges.len * sizeof(*sieve->edges.at));
	sieve->followed = 0;
}

void sieve_free(struct sieve *sieve)
{
	scopes_free(&sieve->scopes);
	namer_free(&sieve->namer);
	VEC_FREE(sieve->tagged);
	VEC_FREE(sieve->edges);
}
