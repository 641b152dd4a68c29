#include "tests/unit/feed.h"

#include <check.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "recording/writer.h"

#define FEED(model, record, tail, length)                                                          \
	ck_assert_int_eq(feed_try((model), &(record), sizeof(record), (tail), (length)), 0)

static struct writer *recorder;

void feed_record_to(struct writer *writer)
{
	recorder = writer;
}

int feed_try(struct model *model, const void *head, size_t head_size, const void *tail,
	     size_t tail_size)
{
	struct record *record = alloc_array(1, head_size + tail_size);
	int result;

	memcpy(record, head, head_size);
	if (tail_size)
		memcpy((char *)record + head_size, tail, tail_size);
	record->size = (uint32_t)(head_size + tail_size);
	result = model_apply(model, record);
	if (recorder && !result)
		writer_add(recorder, record);
	free(record);
	return result;
}

void feed_run(struct model *model, enum target_kind kind, const char *target)
{
	struct record_run record = { .head.type = RECORD_RUN, .run.kind = (uint8_t)kind };

	TEXT_COPY(record.run.target, target);
	FEED(model, record, NULL, 0);
}

void feed_engine_run(struct model *model)
{
	const struct record_run record = { .head.type = RECORD_RUN,
					   .run = { "work", .narrowed = true, .by_task = true } };

	FEED(model, record, NULL, 0);
	feed_whole_slot(model);
}

static void feed_slot(struct model *model, struct slot slot, const char *comm)
{
	struct record_slot record = { .head.type = RECORD_SLOT, .slot = slot };

	TEXT_COPY(record.slot.comm, comm);
	FEED(model, record, NULL, 0);
}

void feed_whole_slot(struct model *model)
{
	feed_thread(model, -1, "");
}

void feed_cpu(struct model *model, int32_t cpu, int32_t core, int32_t socket)
{
	feed_slot(model, (struct slot){ cpu, core, 0, socket, socket, .pid = -1, .tid = -1 }, "");
}

void feed_thread(struct model *model, int32_t tid, const char *comm)
{
	feed_slot(model, (struct slot){ -1, -1, -1, -1, -1, .pid = tid, .tid = tid }, comm);
}

struct event_info feed_info(const struct model *model, const char *name)
{
	struct event_info info = { .kind = EVENT_PMU, .slot_count = (uint32_t)model->slots.len };
	struct builtin builtin;

	TEXT_COPY(info.name, name);
	TEXT_COPY(info.canonical, name);
	if (builtin_find(name, &builtin)) {
		TEXT_COPY(info.canonical, builtin.name);
		info.kind = (uint8_t)builtin.kind;
		info.nanoseconds = builtin.nanoseconds;
	}
	return info;
}

void feed_describe(struct model *model, size_t id, uint64_t time_ns, struct event_info info)
{
	const struct record_event record = { { 0, RECORD_EVENT, 0, time_ns }, id, info };

	FEED(model, record, NULL, 0);
}

void feed_event(struct model *model, const char *name, enum status status)
{
	struct event_info info = feed_info(model, name);

	info.status = (uint8_t)status;
	feed_describe(model, model->events.len, 0, info);
}

void feed_reading(struct model *model, uint64_t time_ns, uint16_t flags, const struct count *counts,
		  size_t length)
{
	const struct record_reading record = { { 0, RECORD_READING, flags, time_ns }, time_ns };

	FEED(model, record, counts, length * sizeof(*counts));
}

void feed_window(struct model *model, const char *name, uint64_t start_ns, uint64_t end_ns,
		 uint16_t flags, const struct count *counts, size_t length)
{
	struct record_window record = { { 0, RECORD_WINDOW, flags, end_ns }, .start_ns = start_ns };

	TEXT_COPY(record.name, name);
	FEED(model, record, counts, length * sizeof(*counts));
}

void feed_empty_window(struct model *model, uint64_t wall_ns, const struct count *counts,
		       size_t length)
{
	const struct record_window record = { .head = { 0, RECORD_EMPTY_WINDOW, 0, wall_ns } };

	FEED(model, record, counts, length * sizeof(*counts));
}

void feed_whole(struct model *model, const struct count *counts, size_t length)
{
	const struct record_whole record = { .head.type = RECORD_WHOLE };

	FEED(model, record, counts, length * sizeof(*counts));
}

int feed_row(struct model *model, struct record_row row, const uint64_t *words, size_t length)
{
	row.head.type = RECORD_ROW;
	return feed_try(model, &row, sizeof(row), words, length * sizeof(*words));
}

int feed_region(struct model *model, enum record_type type, const char *name, int32_t tid,
		uint64_t start_ns, const struct count *counts, size_t length)
{
	struct record_window record = { { 0, (uint16_t)type, 0, start_ns + 10 },
					.start_ns = start_ns,
					.tid = tid,
					.kind = WINDOW_REGION };

	TEXT_COPY(record.name, name);
	return feed_try(model, &record, sizeof(record), counts, length * sizeof(*counts));
}

void feed_task_counts(struct model *model, uint64_t time_ns,
		      const struct fed_task_count *task_counts, size_t length)
{
	const struct record head = { .type = RECORD_TASK_COUNTS, .time_ns = time_ns };
	uint64_t fixed[] = { 0, 0, 2, 0, 1 }; /* the head, how many events, and their ids */

	memcpy(fixed, &head, sizeof(head));
	FEED(model, fixed, task_counts, length * sizeof(*task_counts));
}

void feed_tasks(struct model *model, uint64_t time_ns, const struct task_sample *tasks,
		size_t length)
{
	const struct record_tasks record = { { 0, RECORD_TASKS, 0, time_ns } };

	FEED(model, record, tasks, length * sizeof(*tasks));
}

void feed_lost(struct model *model, struct losses lost)
{
	const struct record_lost record = { .head.type = RECORD_LOST, .lost = lost };

	FEED(model, record, NULL, 0);
}

void feed_end(struct model *model, struct end_info end)
{
	const struct record_end record = { .head.type = RECORD_END, .end = end };

	FEED(model, record, NULL, 0);
}

struct model feed_engine_model(void)
{
	struct model model = { 0 };

	feed_engine_run(&model);
	feed_event(&model, "faults", STATUS_COUNTED);
	feed_event(&model, "cs", STATUS_COUNTED);
	return model;
}
