#include "capture/count/timing.h"

#include "base/clock.h"

/* Between sendings, in a run that takes no readings for them. */
#define LONGEST_GAP_NS (2 * NS_PER_S)

struct timing {
	struct source source;
	struct time_provider *provider;
	struct time_ledger ledger;
	enum edge_type gate;
	bool begun, stopped, impossible;
	bool joined_late; /* and has not yet been told of the gate */
	uint64_t sent_ns;
};

/* Returns NULL if there is no time to tell. A source may be opened on another thread than its own.
 */
static struct timing *begin(struct source *source)
{
	struct timing *timing = (struct timing *)source;
	struct record_timing record = { .head.type = RECORD_TIMING };

	if (!timing->begun) {
		timing->begun = true;
		timing->provider->begin(timing->provider, &timing->ledger, &record);
		timing->impossible = record.head.flags & TIMING_IMPOSSIBLE;
		record.head.time_ns = timing->joined_late ? stream_now(timing->ledger.stream) : 0;
		stream_put(timing->ledger.stream, QUEUE_ESSENTIAL, &record.head, sizeof(record),
			   NULL, 0);
	}
	return timing->impossible || timing->stopped ? NULL : timing;
}

static void watch(struct source *source, struct loop *loop)
{
	struct time_provider *provider = ((struct timing *)source)->provider;

	if (provider->watch)
		provider->watch(provider, loop);
}

static void start(struct source *source)
{
	begin(source);
}

static void on_gate(struct source *source, enum edge_type state, uint64_t time_ns)
{
	struct timing *timing = begin(source);

	if (!timing)
		return;
	const bool was_open = timing->gate != EDGE_CLOSED, open = state != EDGE_CLOSED;

	timing->provider->edge_ns = time_ns;
	if (state != timing->gate && was_open)
		timing->provider->read(timing->provider, true);
	if (open != was_open && timing->provider->gate)
		timing->provider->gate(timing->provider, open);
	if (state != EDGE_OPEN_AS_WINDOW)
		time_ledger_close_window(&timing->ledger, false, 0);
	else if (state != timing->gate && !timing->joined_late)
		time_ledger_open_window(&timing->ledger, WINDOW_UNNAMED, time_ns, false);
	timing->gate = state;
	timing->joined_late = false;
}

static void on_window(struct source *source, const struct edge *edge)
{
	struct timing *timing = begin(source);

	if (!timing || edge->kind != WINDOW_CONTROL)
		return;
	timing->provider->edge_ns = edge->time_ns;
	if (timing->gate != EDGE_CLOSED)
		timing->provider->read(timing->provider, true);
	if (edge->type == EDGE_BEGIN)
		time_ledger_open_window(&timing->ledger, edge->name, edge->time_ns, true);
	else
		time_ledger_close_window(&timing->ledger, true, 0);
}

static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	struct timing *timing = begin(source);

	(void)flags;
	if (!timing)
		return;
	timing->provider->read(timing->provider, false);
	time_ledger_send(&timing->ledger, QUEUE_DROPPABLE);
	timing->sent_ns = time_ns;
}

static void on_tick(struct source *source)
{
	const struct timing *timing = (const struct timing *)source;
	const uint64_t now_ns = stream_now(timing->ledger.stream);

	if (now_ns - timing->sent_ns >= LONGEST_GAP_NS || timing->ledger.instances.len)
		on_reading(source, 0, now_ns);
}

static void on_exited(struct source *source, pid_t pid)
{
	struct timing *timing = begin(source);

	if (timing && timing->provider->exited)
		timing->provider->exited(timing->provider, pid);
}

static void stop(struct source *source)
{
	struct timing *timing = begin(source);

	if (!timing)
		return;
	if (timing->provider->stop)
		timing->provider->stop(timing->provider);
	timing->provider->read(timing->provider, true);
	while (time_ledger_close_window(&timing->ledger, true, WINDOW_UNFINISHED))
		continue;
	time_ledger_close_window(&timing->ledger, false, WINDOW_UNFINISHED);
	timing->stopped = true;
}

/* The source of causes has finished, so every site that will be known is. */
static void finish(struct source *source)
{
	time_ledger_send(&((struct timing *)source)->ledger, QUEUE_ESSENTIAL);
}

static void add_losses(const struct source *source, struct losses *lost)
{
	lost->window_times += ((const struct timing *)source)->ledger.lost_instances;
}

static void release(struct source *source)
{
	struct timing *timing = (struct timing *)source;

	timing->provider->free(timing->provider);
	time_ledger_free(&timing->ledger);
	free(timing);
}

static const struct source_ops operations = {
	.watch = watch,
	.start = start,
	.gate = on_gate,
	.window = on_window,
	.tick_ns = 250 * NS_PER_MS,
	.tick = on_tick,
	.reading = on_reading,
	.exited = on_exited,
	.losses = add_losses,
	.stop = stop,
	.finish = finish,
	.free = release,
};

struct source *timing_new(struct time_provider *provider, const struct stream *stream)
{
	struct timing *timing = alloc_array(1, sizeof(*timing));

	timing->source.ops = &operations;
	timing->provider = provider;
	timing->ledger.stream = stream;
	timing->joined_late = stream->start_ns != 0;
	if (!timing->joined_late)
		begin(&timing->source);
	return &timing->source;
}
