#include "capture/load_source.h"

#include "kernel/host/cpu_load.h"

struct load_source {
	struct source source;
	const struct stream *stream;
	bool lacks_wait; /* so that evtop is not among those who keep failing to open a file */
};

static void tell(struct source *source, uint64_t time_ns)
{
	struct load_source *load = (struct load_source *)source;
	struct record_load record = { .head = { .type = RECORD_LOAD, .time_ns = time_ns } };

	if (cpu_load_read("/proc", !load->lacks_wait, &record.sample))
		return;
	load->lacks_wait = record.sample.wait_ns == LOAD_UNKNOWN;
	stream_put(load->stream, QUEUE_DROPPABLE, &record.head, sizeof(record), NULL, 0);
}

static void start(struct source *source)
{
	tell(source, 0);
}

static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	if (flags & READING_REFRESH)
		tell(source, time_ns);
}

static void release(struct source *source)
{
	free(source);
}

static const struct source_ops operations = {
	.start = start,
	.reading = on_reading,
	.free = release,
};

struct source *load_source_new(const struct stream *stream)
{
	struct load_source *load = alloc_array(1, sizeof(*load));

	load->source.ops = &operations;
	load->stream = stream;
	return &load->source;
}
