#include "tests/unit/counting.h"

#include <check.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/resolve/resolve.h"

enum {
	QUEUE_BYTES = 1 << 20
};

void counting_add(struct counting *counting, const char *events, bool on)
{
	struct machine *machine = machine_new("");
	struct target self = { .ids_kind = IDS_THREADS };
	event_list list = { 0 };
	struct counter_set *set = NULL;
	struct error error = { 0 };

	ids_add(&self.ids, gettid());
	ck_assert_msg(!resolve_events(machine, events, &list, &error) &&
			      !counter_set_open(&set, &list, &self, &error),
		      "%s", error.cause);
	counter_set_read(set, &counting->launch, counting->accumulator.read_ns);
	accumulator_add(&counting->accumulator, set, on);
	accumulator_tell(&counting->accumulator);
	VEC_FREE(list);
	VEC_FREE(self.ids);
	machine_free(machine);
}

struct counting *counting_new(const char *events, enum count_mode mode, bool on)
{
	struct counting *counting = alloc_array(1, sizeof(*counting));

	counting->stream.queue = queue_new(QUEUE_BYTES);
	counting->launch.reaped = true;
	counting->accumulator = (struct accumulator){ .stream = &counting->stream,
						      .launch = &counting->launch,
						      .mode = mode };
	counting_add(counting, events, on);
	accumulator_restart(&counting->accumulator);
	counting->stream.start_ns = clock_now();
	return counting;
}

void counting_free(struct counting *counting)
{
	accumulator_free(&counting->accumulator);
	queue_free(counting->stream.queue);
	free(counting);
}

void counting_spend(struct counting *counting, long user_us, long system_us)
{
	counting->launch.usage.ru_utime.tv_usec += user_us;
	counting->launch.usage.ru_stime.tv_usec += system_us;
}

uint64_t counting_total(const struct counting *counting, size_t id)
{
	count_list sums = { 0 };
	uint64_t total;

	accumulator_sum(&counting->accumulator, &sums);
	total = sums.at[id].value;
	VEC_FREE(sums);
	return total;
}

record_list counting_records(struct counting *counting, enum record_type type)
{
	record_list records = { 0 };
	const byte_list *bytes;

	queue_close(counting->stream.queue);
	bytes = queue_take(counting->stream.queue);
	for (size_t at = 0; bytes && at < bytes->len;) {
		const struct record *record = (const void *)(bytes->at + at);

		if (record->type == type)
			*VEC_PUSH(records) = record;
		at += record->size;
	}
	return records;
}
