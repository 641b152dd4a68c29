#include "tests/unit/feed_time.h"

#include <check.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define FEED(model, record, tail, length)                                                          \
	ck_assert_int_eq(feed_try((model), &(record), sizeof(record), (tail), (length)), 0)

typedef VEC(uint64_t) word_list;

void feed_timing(struct model *model, uint16_t flags, size_t slowest_limit)
{
	const struct record_slowest_limit limit = { { .type = RECORD_SLOWEST_LIMIT },
						    slowest_limit };
	const struct record_why why = { .head.type = RECORD_WHY };
	const struct record_timing timing = { .head = { 0, RECORD_TIMING, flags, 0 } };

	FEED(model, limit, NULL, 0);
	FEED(model, why, NULL, 0);
	FEED(model, timing, NULL, 0);
}

static uint32_t feed_frame(struct model *model, uint16_t flags, const char *function,
			   const char *source)
{
	const struct record head = { .type = RECORD_FRAME, .flags = flags };
	char text[512] = "";

	TEXT_FORMAT(text, "%s%c%s%c%s", function, 0, flags ? "" : "/bin/server", 0, source);
	FEED(model, head, text, sizeof(text));
	return (uint32_t)model->frames.frames.len;
}

uint32_t feed_site(struct model *model, enum cause cause, const char *function, const char *source,
		   const char *caller)
{
	const struct record_stack stack = { { .type = RECORD_STACK },
					    (uint32_t)model->frames.stack_ends.len + 1,
					    3 };
	uint32_t frames[4] = { feed_frame(model, FRAME_KERNEL, "schedule", "") };

	frames[1] = feed_frame(model, 0, function, source);
	frames[2] = feed_frame(model, 0, caller, "");
	const struct record_site site = { { .type = RECORD_SITE },
					  { SUBJECT_SWITCHES, (uint16_t)cause, .frame = frames[1] },
					  stack.number };

	FEED(model, stack, frames, sizeof(frames));
	FEED(model, site, NULL, 0);
	return (uint32_t)model->why.sites.len;
}

int feed_try_time(struct model *model, struct time_head of, uint16_t flags, const uint64_t *parts,
		  const struct timed_wait *waits, size_t length)
{
	struct record_time record = { { .type = RECORD_TIME, flags }, .of = of };

	memcpy(record.parts, parts, sizeof(record.parts));
	return feed_try(model, &record, sizeof(record), waits, length * sizeof(*waits));
}

void feed_thread_time(struct model *model, const char *comm, uint32_t threads,
		      const uint64_t *parts, const struct timed_wait *waits, size_t length)
{
	struct time_head of = { TIME_OF_THREADS, .threads = threads };

	TEXT_COPY(of.comm, comm);
	ck_assert_int_eq(feed_try_time(model, of, 0, parts, waits, length), 0);
}

static uint64_t sum_of(const uint64_t *parts)
{
	return parts[PART_RUNNING] + parts[PART_RUNNABLE] + parts[PART_BLOCKED] + parts[PART_OTHER];
}

static void add_column(word_list *words, uint64_t event, uint64_t count, uint64_t usual,
		       uint64_t odd)
{
	const uint64_t low = MIN(usual, odd), high = MAX(usual, odd);
	const uint64_t lows = usual <= odd ? count : 1;
	const struct {
		struct row_column column;
		struct bucket buckets[2];
	} all = { { event, count * usual + odd, low, high, 0, 2 },
		  { { low, low, lows }, { high, high, count + 1 - lows } } };
	const size_t at = words->len;

	VEC_RESIZE(*words, at + sizeof(all) / sizeof(uint64_t));
	memcpy(words->at + at, &all, sizeof(all));
}

void feed_timed_row(struct model *model, const char *name, uint64_t count, const uint64_t *usual,
		    const uint64_t *odd)
{
	struct record_row row = { .count = count + 1, .kind = WINDOW_REGION };
	word_list words = { 0 };

	TEXT_COPY(row.name, name);
	add_column(&words, ROW_WALL_TIME, count, sum_of(usual), sum_of(odd));
	for (size_t part = 0; part < TIME_PARTS; part++)
		add_column(&words, MEASURE_OF_TIME(part), count, usual[part], odd[part]);
	ck_assert_int_eq(feed_row(model, row, words.at, words.len), 0);
	VEC_FREE(words);
}

void feed_row_waits(struct model *model, const char *name, const struct timed_wait *waits,
		    size_t length)
{
	struct time_head of = { TIME_OF_ROW, .kind = WINDOW_REGION };

	TEXT_COPY(of.name, name);
	ck_assert_int_eq(feed_try_time(model, of, 0, PARTS(0), waits, length), 0);
}

void feed_slow(struct model *model, const char *name, int32_t tid, uint64_t start_ns,
	       const uint64_t *parts, const struct timed_wait *waits, size_t length)
{
	struct record_window record = { { 0, RECORD_INSTANCE, WINDOW_SLOW,
					  start_ns + sum_of(parts) },
					.start_ns = start_ns,
					.pid = 100,
					.tid = tid,
					.kind = WINDOW_REGION };
	struct time_head of = { TIME_OF_SLOW, WINDOW_REGION, .start_ns = start_ns, .tid = tid,
				.comm = "worker" };

	TEXT_COPY(record.name, name);
	TEXT_COPY(of.name, name);
	FEED(model, record, NULL, 0);
	ck_assert_int_eq(feed_try_time(model, of, 0, parts, waits, length), 0);
}

void feed_timed_window(struct model *model, const char *name, uint64_t start_ns, uint16_t flags,
		       const uint64_t *parts, const struct timed_wait *waits, size_t length)
{
	struct time_head of = { TIME_OF_WINDOW, WINDOW_CONTROL, .start_ns = start_ns };
	struct count *counts = alloc_array(model->events.len + 1, sizeof(*counts));

	TEXT_COPY(of.name, name);
	feed_window(model, name, start_ns, start_ns + sum_of(parts), flags, counts,
		    model->events.len);
	ck_assert_int_eq(feed_try_time(model, of, flags, parts, waits, length), 0);
	free(counts);
}
