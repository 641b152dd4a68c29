#include "capture/count/engine_source.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/count/engine_counts.h"

struct engine_source {
	struct source source;
	struct engine *engine;
	enum count_mode mode;
};

static struct engine *engine_of(const struct source *source)
{
	return ((const struct engine_source *)source)->engine;
}

/* Frees the room of tasks that have exited. */
static void on_tick(struct source *source)
{
	engine_sweep(engine_of(source));
	engine_tell_slowest(engine_of(source));
}

static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	(void)flags;
	(void)time_ns;
	if (!engine_counts_give_totals(engine_of(source),
				       ((const struct engine_source *)source)->mode))
		engine_read(engine_of(source));
	engine_tell_windows(engine_of(source));
	engine_tell_overhead(engine_of(source));
}

static void add_cpu(struct source *source, int cpu)
{
	engine_add_cpu(engine_of(source), cpu);
}

static void add_losses(const struct source *source, struct losses *lost)
{
	engine_losses(engine_of(source), lost);
}

static void stop(struct source *source)
{
	engine_finish(engine_of(source));
}

static void release(struct source *source)
{
	free(source);
}

static const struct source_ops operations = {
	.tick_ns = 250 * NS_PER_MS,
	.tick = on_tick,
	.reading = on_reading,
	.add_cpu = add_cpu,
	.losses = add_losses,
	.stop = stop,
	.free = release,
};

struct source *engine_source_new(struct engine *engine, enum count_mode mode)
{
	struct engine_source *own = alloc_array(1, sizeof(*own));

	*own = (struct engine_source){ { .ops = &operations }, engine, mode };
	return &own->source;
}

struct engine_time {
	struct time_provider provider;
	struct engine *engine;
};

static void begin_time(struct time_provider *provider, struct time_ledger *ledger,
		       struct record_timing *record)
{
	struct error error;

	if (!engine_start_time(((struct engine_time *)provider)->engine, ledger, &error))
		return;
	record->head.flags = TIMING_IMPOSSIBLE;
	TEXT_COPY(record->note, error.cause);
}

static void read_time(struct time_provider *provider, bool cut)
{
	struct engine *engine = ((struct engine_time *)provider)->engine;

	if (cut) {
		engine_cut_waits(engine);
		engine_read(engine);
	} else {
		engine_sweep(engine);
	}
}

static void free_time(struct time_provider *provider)
{
	free(provider);
}

struct time_provider *engine_source_time(struct engine *engine)
{
	struct engine_time *own = alloc_array(1, sizeof(*own));

	*own = (struct engine_time){ { .begin = begin_time, .read = read_time, .free = free_time },
				     engine };
	return &own->provider;
}
