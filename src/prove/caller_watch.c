#include "prove/caller_watch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/intern.h"
#include "base/text.h"
#include "kernel/host/cpu.h"
#include "kernel/perf/negotiate.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/kallsyms.h"
#include "prove/figure_counters.h"

enum {
	RING_BYTES = 128 << 10,
	ADDRESSES_MOST = 10, /* of one chain */
	CHAINS_MOST = 10000,
	USUAL_FRAMES = 3,
};

/* After a ring has filled to a quarter, which takes some hundred hits. */
#define REST_NS (10 * NS_PER_MS)

/* Counts for strings of bytes. */
struct tally {
	struct intern keys;
	VEC(uint64_t) hits;
};

struct caller_watch {
	struct event event;
	struct callers callers; /* without its rows */
	struct ring_set ring_set;
	struct tally chains; /* of addresses */
};

struct chain_sample {
	struct ring_set_sample start;
	uint64_t period, count, addresses[];
};

static void tally_add(struct tally *tally, const void *key, size_t size, uint64_t hits)
{
	const uint32_t number = intern_add(&tally->keys, key, size);

	VEC_RESIZE(tally->hits, tally->keys.ends.len);
	tally->hits.at[number] += hits;
}

static void tally_free(struct tally *tally)
{
	intern_free(&tally->keys);
	VEC_FREE(tally->hits);
}

struct caller_watch *caller_watch_new(const struct event *event, bool dynamic)
{
	struct caller_watch *watch = alloc_array(1, sizeof(*watch));
	const char *note = event->info.note, *end = strstr(note, ". ");

	watch->event = *event;
	TEXT_COPY(watch->callers.event, event->info.canonical);
	if (dynamic)
		TEXT_COPY(watch->callers.reason,
			  "evtop switches such an event on only when asked to count it");
	else if (!status_has_value(event->info.status))
		TEXT_FORMAT(watch->callers.reason, "%.*s", end ? (int)(end - note) : -1, note);
	return watch;
}

void caller_watch_free(struct caller_watch *watch)
{
	if (!watch)
		return;
	ring_set_close(&watch->ring_set, watch->event.info.kind == EVENT_TRACEPOINT);
	tally_free(&watch->chains);
	free(watch);
}

/* Without the period, an event that counts nanoseconds would give a sample for each of them. */
static int add_sampler(void *context, const struct ring *ring, pid_t tid)
{
	struct caller_watch *watch = context;
	const struct perf_event_attr attr = {
		.type = watch->event.attr.type,
		.size = sizeof(attr),
		.config = watch->event.attr.config,
		.sample_period = 1,
		.sample_type = RING_SET_SAMPLE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = ADDRESSES_MOST,
		.exclude_callchain_user = 1,
		.sample_id_all = 1,
	};

	return ring_set_add_gated(&watch->ring_set, NULL, attr, ring, tid);
}

static void open_samplers(struct caller_watch *watch)
{
	id_set cpus = cpu_online();
	struct error error;
	int code;

	watch->ring_set = (struct ring_set){ .opener = add_sampler, .context = watch, .off = true };
	if (ring_set_open(&watch->ring_set, &cpus, RING_BYTES, &error))
		TEXT_COPY(watch->callers.reason, error.cause);
	else if ((code = ring_set_add_task(&watch->ring_set, -1)) == -EPERM &&
		 !negotiate_cpu_wide(&error))
		TEXT_COPY(watch->callers.reason, "the kernel does not let this event be sampled");
	else if (code)
		figure_counters_explain(watch->callers.reason, code, true);
	VEC_FREE(cpus);
}

static void take_sample(struct caller_watch *watch, const struct chain_sample *sample)
{
	uint64_t addresses[ADDRESSES_MOST];
	size_t count = 0;
	uint32_t number;

	/* arm64 gives the place of a tracepoint twice. */
	for (size_t i = 0; i < sample->count && count < ADDRESSES_MOST; i++)
		if (sample->addresses[i] < (uint64_t)PERF_CONTEXT_MAX &&
		    (count != 1 || sample->addresses[i] != addresses[0]))
			addresses[count++] = sample->addresses[i];
	const size_t size = count * sizeof(*addresses);
	const bool in_user_mode = (sample->start.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				  PERF_RECORD_MISC_USER;

	watch->callers.hits++;
	if ((count || in_user_mode) && (watch->chains.hits.len < CHAINS_MOST ||
					intern_find(&watch->chains.keys, addresses, size, &number)))
		tally_add(&watch->chains, addresses, size, 1);
}

static void take_samples(struct caller_watch *watch)
{
	struct ring_set *set = &watch->ring_set;
	const pid_t self = getpid();

	ring_set_gather(set, UINT64_MAX);
	VEC_EACH(entry, set->records.entries) {
		const struct chain_sample *sample =
			(const void *)ring_records_at(&set->records, entry);

		if (!entry->dropped && sample->start.header.type == PERF_RECORD_SAMPLE &&
		    sample->start.pid != self)
			take_sample(watch, sample);
	}
	ring_records_forget(&set->records, set->records.entries.len);
}

/* It sets no timer of its own while the event is on, since that would fire the very same events. */
void caller_watch_run(struct caller_watch *watch, uint64_t duration_ns)
{
	VEC(struct pollfd) rings = { 0 };

	if (!watch->callers.reason[0] && !watch->ring_set.opener)
		open_samplers(watch);
	if (watch->callers.reason[0])
		return;
	VEC_EACH(ring, watch->ring_set.rings.each)
		*VEC_PUSH(rings) = (struct pollfd){ ring->fd, POLLIN, 0 };
	const uint64_t start_ns = clock_now(), end_ns = start_ns + duration_ns;

	for (uint64_t now_ns = start_ns; now_ns < end_ns; now_ns = clock_now()) {
		const struct timespec left = clock_to_timespec(end_ns - now_ns);

		ring_set_switch(&watch->ring_set, true);
		ppoll(rings.at, rings.len, &left, NULL);
		ring_set_switch(&watch->ring_set, false);
		take_samples(watch);
		now_ns = clock_now();
		if (now_ns < end_ns)
			clock_sleep(MIN(REST_NS, end_ns - now_ns));
	}
	watch->callers.watched_ns += clock_now() - start_ns;
	VEC_FREE(rings);
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	while (*prefixes && !text_starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

/* A chain starts in the code that serves perf. A helper that only fires the event costs no frame.
 */
static struct caller_row name_chain(const char *addresses, size_t count)
{
	static const char *const plumbing[] = { "perf_trace_", "do_perf_trace_", "perf_syscall_",
						"__traceiter_", NULL };
	static const char *const helpers[] = { "trace_", "__trace_", "do_trace_",
					       "__mmap_lock_do_trace", NULL };
	struct caller_row row;
	size_t wanted = USUAL_FRAMES;

	memset(&row, 0, sizeof(row));
	for (size_t i = 0; i < count && row.depth < MIN(wanted, CALLER_FRAMES); i++) {
		uint64_t address;

		memcpy(&address, addresses + i * sizeof(address), sizeof(address));
		/* A return address may already lie in the next function. */
		const char *name = kallsyms_function(address - (i > 0)) ?: "(unnamed)";

		if (!row.depth && i + 1 < count && starts_with_any(name, plumbing))
			continue;
		wanted += starts_with_any(name, helpers);
		text_copy(row.frames[row.depth++], sizeof(row.frames[0]), name);
	}
	return row;
}

static void take_largest(struct callers *callers, struct tally *rows)
{
	while (callers->row_count < MIN(CALLER_ROWS, rows->hits.len)) {
		struct caller_row *row = &callers->rows[callers->row_count++];
		uint32_t largest = 0;

		for (uint32_t i = 1; i < rows->hits.len; i++)
			largest = rows->hits.at[i] > rows->hits.at[largest] ? i : largest;
		memcpy(row, intern_key(&rows->keys, largest), sizeof(*row));
		row->hits = rows->hits.at[largest];
		rows->hits.at[largest] = 0;
	}
}

struct callers caller_watch_result(const struct caller_watch *watch)
{
	const struct intern *chains = &watch->chains.keys;
	struct callers callers = watch->callers;
	struct tally rows = { 0 };
	struct error error;

	if (callers.hits && kallsyms_check(&error)) {
		TEXT_COPY(callers.reason, error.cause);
		callers.hits = 0;
		return callers;
	}
	for (uint32_t i = 0; i < chains->ends.len; i++) {
		const struct caller_row row = name_chain(intern_key(chains, i),
							 intern_size(chains, i) / sizeof(uint64_t));

		tally_add(&rows, &row, sizeof(row), watch->chains.hits.at[i]);
	}
	take_largest(&callers, &rows);
	tally_free(&rows);
	return callers;
}
