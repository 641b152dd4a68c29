#include "capture/count/split_source.h"

#include "base/clock.h"
#include "kernel/engine/split/engine_split.h"

struct running_split {
	struct source source;
	struct engine_split *split; /* NULL once it has ended */
	const struct stream *stream;
	struct record_split record;
	bool introduced, has_sites;
	uint64_t nested_hits; /* from the start to the last reading */
	uint64_t nested_before;
};

/* Returns NULL if it has ended. A source may be opened on another thread than its own. */
static struct running_split *introduce(struct source *source)
{
	struct running_split *own = (struct running_split *)source;

	if (!own->introduced)
		stream_put(own->stream, QUEUE_ESSENTIAL, &own->record.head, sizeof(own->record),
			   NULL, 0);
	own->introduced = true;
	return own->split ? own : NULL;
}

static void start(struct source *source)
{
	struct running_split *own = introduce(source);

	own->nested_before = engine_split_nested_hits(own->split);
}

static void tell(struct source *source, bool flush, enum queue_priority priority)
{
	const struct running_split *own = introduce(source);

	if (own && flush)
		engine_split_flush(own->split);
	if (own)
		engine_split_tell(own->split, (uint32_t)own->record.number, priority);
}

/* Sites are forgotten, and many new rows are told a part at a time, so it cannot all wait. */
static void on_tick(struct source *source)
{
	tell(source, false, QUEUE_DROPPABLE);
}

static void on_interval(struct source *source)
{
	tell(source, true, QUEUE_DROPPABLE);
}

static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	struct running_split *own = (struct running_split *)source;

	(void)time_ns;
	if (own->split)
		own->nested_hits = engine_split_nested_hits(own->split) - own->nested_before;
	/* The last interval gets every row, unless sites are still being named. */
	tell(source, true,
	     flags & READING_FINAL && !own->has_sites ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE);
}

static void add_losses(const struct source *source, struct losses *lost)
{
	lost->nested_hits += ((const struct running_split *)source)->nested_hits;
}

static void finish(struct source *source)
{
	tell(source, false, QUEUE_ESSENTIAL);
}

static void end_split(struct source *source, size_t number)
{
	struct running_split *own = introduce(source);

	if (!own || own->record.number != number)
		return;
	tell(source, true, QUEUE_ESSENTIAL);
	engine_split_free(own->split);
	own->split = NULL;
	own->record.head.flags |= SPLIT_ENDED;
	own->record.head.time_ns = stream_now(own->stream);
	stream_put(own->stream, QUEUE_ESSENTIAL, &own->record.head, sizeof(own->record), NULL, 0);
}

static void add_cpu(struct source *source, int cpu)
{
	const struct running_split *own = introduce(source);

	if (own)
		engine_split_add_cpu(own->split, cpu);
}

static void release(struct source *source)
{
	struct running_split *own = (struct running_split *)source;

	if (own->split)
		engine_split_free(own->split);
	free(own);
}

static const struct source_ops operations = {
	.start = start,
	.tick_ns = 500 * NS_PER_MS,
	.tick = on_tick,
	.reading = on_reading,
	.interval = on_interval,
	.add_cpu = add_cpu,
	.losses = add_losses,
	.end_split = end_split,
	.finish = finish,
	.free = release,
};

int split_source_open(struct source **opened, struct engine *engine, const struct split_plan *plan,
		      uint32_t number, const struct stream *stream, struct error *error)
{
	const bool is_signed = plan->targets.len && plan->targets.at->layout.sum.is_signed;
	struct running_split own = {
		.source.ops = &operations,
		.stream = stream,
		.has_sites = split_plan_needs_sites(plan),
		.record = { { .type = RECORD_SPLIT,
			      (uint16_t)((plan->of_syscalls ? SPLIT_OF_SYSCALLS : 0) |
					 (is_signed ? SPLIT_SIGNED_SUM : 0)) },
			    number,
			    plan->info },
	};
	const int code = engine_split_open(&own.split, engine, plan, error);

	own.record.head.time_ns = stream_now(stream);
	if (!code)
		*opened = alloc_copy(&own, sizeof(own));
	return code;
}
