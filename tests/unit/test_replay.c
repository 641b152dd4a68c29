#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "recording/writer.h"
#include "replay/player.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

/*
 * In each round of 100 ms, a window is open from 10 to 30 ms and has a sample at 20 ms. The round
 * ends with a reading that is 7 higher, and only then is the sample written.
 */
#define ROUND_NS (100 * NS_PER_MS)
#define OPENS_NS (10 * NS_PER_MS)
#define SAMPLED_NS (20 * NS_PER_MS)
#define CLOSES_NS (30 * NS_PER_MS)

struct tape {
	int fd;
	char path[32];
	struct writer *writer;
	struct player player;
	struct error error;
};

static void put(struct tape *tape, const void *head, size_t size, const void *tail, size_t more)
{
	struct record *record = alloc_array(1, size + more);

	memcpy(record, head, size);
	memcpy((char *)record + size, tail, more);
	record->size = (uint32_t)(size + more);
	writer_add(tape->writer, record);
	free(record);
}

#define HEAD(kind, marks, time)                                                                    \
	{                                                                                          \
		.type = (kind), .flags = (marks), .time_ns = (time)                                \
	}
#define PUT(tape, record, tail) put(tape, &(record), sizeof(record), &(tail), sizeof(tail))

static void begin(struct tape *tape)
{
	const struct record_slot slot = { HEAD(RECORD_SLOT, 0, 0), SLOT_WHOLE_TARGET };
	const struct record_event event = { HEAD(RECORD_EVENT, 0, 0),
					    0,
					    { .name = "page-faults", .slot_count = 1 } };
	const struct record_sampling sampling = { HEAD(RECORD_SAMPLING, 0, 0), 10, 0, "cycles",
						  "" };
	const struct record_scope scope = { HEAD(RECORD_SCOPE, 0, 0), .name = "work" };
	const struct record frame = HEAD(RECORD_FRAME, 0, 0);
	const struct record_stack stack = { HEAD(RECORD_STACK, 0, 0), 1, 1 };
	const uint32_t frames[2] = { 1 };
	const char names[8] = "f\0a";

	*tape = (struct tape){ .fd = memfd_create("tape", MFD_CLOEXEC) };
	TEXT_FORMAT(tape->path, "/proc/self/fd/%d", tape->fd);
	tape->writer = writer_new(tape->fd);
	put(tape, &slot, sizeof(slot), "", 0);
	put(tape, &event, sizeof(event), "", 0);
	put(tape, &sampling, sizeof(sampling), "", 0);
	put(tape, &scope, sizeof(scope), "", 0);
	PUT(tape, frame, names);
	PUT(tape, stack, frames);
}

static void put_reading(struct tape *tape, uint64_t time_ns, uint16_t flags)
{
	const struct record_reading reading = { HEAD(RECORD_READING, flags, time_ns), 0 };
	const struct count count = EXACTLY(7 * (time_ns / ROUND_NS));

	PUT(tape, reading, count);
}

static void put_round(struct tape *tape, uint64_t round)
{
	const uint64_t start_ns = round * ROUND_NS, opens_ns = start_ns + OPENS_NS;
	const struct record_gate open = { HEAD(RECORD_GATE, 0, opens_ns),
					  { "work", opens_ns, 1, 1 } };
	const struct record_gate closed = { .head = HEAD(RECORD_GATE, 0, start_ns + CLOSES_NS) };
	const struct record_window window = { HEAD(RECORD_WINDOW, 0, start_ns + CLOSES_NS), "work",
					      .start_ns = opens_ns };
	const struct record_sample sample = { HEAD(RECORD_SAMPLE, 0, start_ns + SAMPLED_NS),
					      .period = 1, .scope = 1, .stack = 1 };
	const struct count count = EXACTLY(7);

	PUT(tape, open, count);
	PUT(tape, window, count);
	PUT(tape, closed, count);
	put_reading(tape, start_ns + ROUND_NS, READING_REFRESH);
	put(tape, &sample, sizeof(sample), "", 0);
	if (round % 16 == 0)
		writer_flush(tape->writer);
}

static void put_run(struct tape *tape, uint64_t rounds)
{
	const struct record_end end = { .head = HEAD(RECORD_END, 0, rounds * ROUND_NS) };

	begin(tape);
	for (uint64_t round = 0; round < rounds; round++)
		put_round(tape, round);
	put(tape, &end, sizeof(end), "", 0);
	writer_flush(tape->writer);
}

static int load(struct tape *tape)
{
	writer_flush(tape->writer);
	return player_open(&tape->player, tape->path, &tape->error);
}

static void discard(struct tape *tape)
{
	player_close(&tape->player);
	writer_free(tape->writer);
	close(tape->fd);
}

static uint64_t times_passed(uint64_t time_ns, uint64_t offset_ns)
{
	return (time_ns + ROUND_NS - offset_ns) / ROUND_NS;
}

static void expect_at(struct tape *tape, uint64_t time_ns)
{
	const struct model *model = &tape->player.model;
	const struct window_row *row = windows_find(&model->windows, WINDOW_CONTROL, "work");
	const uint64_t closed = times_passed(time_ns, CLOSES_NS);

	ck_assert_uint_eq(tape->player.playback.position_ns, time_ns);
	ck_assert_uint_eq(model->readings, time_ns / ROUND_NS);
	ck_assert_uint_eq(model_value(model->events.at, SPAN_RUN).number, 7 * model->readings);
	ck_assert_uint_eq(model->events.at[0].history_length, MIN(model->readings, HISTORY_LENGTH));
	ck_assert_uint_eq(model->gate.open, times_passed(time_ns, OPENS_NS) - closed);
	ck_assert_uint_eq(row ? row->count : 0, closed);
	ck_assert_uint_eq(model->profile.samples, closed);
}

static void seek_and_expect(struct tape *tape, uint64_t time_ns)
{
	ck_assert_int_eq(player_seek(&tape->player, time_ns, &tape->error), 0);
	expect_at(tape, time_ns);
}

static int jump(struct tape *tape, enum landmark landmark, bool forward)
{
	return player_jump(&tape->player, landmark, forward, &tape->error);
}

START_TEST(the_model_depends_on_the_time_and_not_on_the_way_there)
{
	const uint64_t rounds = 3000, length_ns = rounds * ROUND_NS;
	struct tape tape;

	put_run(&tape, rounds);
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_uint_eq(tape.player.playback.length_ns, length_ns);
	ck_assert_int_eq(tape.player.playback.soundness, RECORDING_COMPLETE);
	ck_assert_uint_gt(tape.player.checkpoints.kept.len, 5);
	expect_at(&tape, 0);
	for (uint64_t ms = 0; ms < 2000; ms += 5)
		seek_and_expect(&tape, ms * NS_PER_MS);
	for (uint64_t i = 0; i < 200; i++)
		seek_and_expect(&tape, i * i * 7919 * OPENS_NS % length_ns);
	VEC_EACH(checkpoint, tape.player.checkpoints.kept) {
		seek_and_expect(&tape, checkpoint->timeline.clock_ns);
		seek_and_expect(&tape, MAX(checkpoint->timeline.clock_ns, 1) - 1);
	}
	ck_assert(!tape.player.model.ended);
	ck_assert_int_eq(player_seek(&tape.player, UINT64_MAX, &tape.error), 0);
	expect_at(&tape, length_ns);
	ck_assert(tape.player.model.ended);
	discard(&tape);
}

START_TEST(jumps_visit_every_landmark_in_both_directions)
{
	const uint64_t rounds = 400;
	struct tape tape;

	put_run(&tape, rounds);
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_uint_gt(tape.player.checkpoints.kept.len, 1);
	for (uint64_t edge = 0; edge < 2 * rounds; edge++) {
		ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, true), 1);
		expect_at(&tape, edge / 2 * ROUND_NS + (edge % 2 ? CLOSES_NS : OPENS_NS));
		ck_assert_int_eq(tape.player.playback.edge.kind,
				 edge % 2 ? WINDOW_EDGE_CLOSING : WINDOW_EDGE_OPENING);
		ck_assert_str_eq(tape.player.playback.edge.name, "work");
	}
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, true), 0);
	ck_assert_int_eq(jump(&tape, LANDMARK_STEP, true), 1);
	ck_assert_int_eq(jump(&tape, LANDMARK_STEP, true), 0);
	for (uint64_t round = rounds; round--;) {
		ck_assert_int_eq(jump(&tape, LANDMARK_STEP, false), 1);
		expect_at(&tape, round * ROUND_NS);
	}
	ck_assert_int_eq(jump(&tape, LANDMARK_STEP, false), 0);
	seek_and_expect(&tape, ROUND_NS);
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, false), 1);
	expect_at(&tape, CLOSES_NS);
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, false), 1);
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, false), 0);
	expect_at(&tape, OPENS_NS);
	discard(&tape);
}

START_TEST(a_process_comes_with_the_reading_before_it)
{
	const struct record_run run = { HEAD(RECORD_RUN, 0, 0), { .by_task = 1 } };
	const struct record_process record = { HEAD(RECORD_PROCESS, 0, 2 * ROUND_NS + 9),
					       .pid = 7 };
	const char texts[8] = "\0\0cc";
	struct process process;
	struct tape tape;

	begin(&tape);
	put(&tape, &run, sizeof(run), "", 0);
	for (uint64_t round = 1; round <= 3; round++) {
		put_reading(&tape, round * ROUND_NS, READING_REFRESH);
		if (round == 2)
			PUT(&tape, record, texts);
	}
	ck_assert_int_eq(load(&tape), 0);
	for (uint64_t round = 3; round; round--) {
		ck_assert_int_eq(player_seek(&tape.player, round * ROUND_NS, &tape.error), 0);
		ck_assert_int_eq(processes_find(&tape.player.model, 7, 0, &process), round >= 2);
	}
	discard(&tape);
}
END_TEST

START_TEST(a_row_of_the_kernel_comes_with_its_reading)
{
	/* It is read after the counters are read, and written before them. */
	const struct record_row row = { HEAD(RECORD_ROW, 0, 5000 * ROUND_NS + 9), "read", 1, 0,
					WINDOW_SYSCALL };
	const uint64_t words[] = { COLUMN(ROW_WALL_TIME, 1, 5) };
	struct tape tape;

	begin(&tape);
	for (uint64_t round = 1; round <= 6000; round++) {
		if (round == 5000)
			PUT(&tape, row, words);
		put_reading(&tape, round * ROUND_NS, READING_REFRESH);
	}
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, true), 1);
	ck_assert_uint_eq(tape.player.playback.position_ns, 5000 * ROUND_NS);
	ck_assert_int_eq(tape.player.playback.edge.kind, WINDOW_EDGE_SEVERAL);
	ck_assert_uint_eq(tape.player.model.windows.rows.len, 1);
	ck_assert_int_eq(jump(&tape, LANDMARK_EDGE, true), 0);
	ck_assert_int_eq(jump(&tape, LANDMARK_STEP, false), 1);
	ck_assert_uint_eq(tape.player.model.windows.rows.len, 0);
	discard(&tape);
}

static void play_half(enum soundness soundness)
{
	struct tape tape;
	off_t half;

	put_run(&tape, 160);
	half = (off_t)writer_size(tape.writer) / 2;
	ck_assert_int_eq(soundness == RECORDING_DAMAGED ? pwrite(tape.fd, "spoilt", 6, half) - 6
							: ftruncate(tape.fd, half),
			 0);
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_int_eq(tape.player.playback.soundness, soundness);
	ck_assert_uint_gt(tape.player.playback.length_ns, 40 * ROUND_NS);
	ck_assert_uint_lt(tape.player.playback.length_ns, 100 * ROUND_NS);
	seek_and_expect(&tape, tape.player.playback.length_ns);
	seek_and_expect(&tape, ROUND_NS);
	discard(&tape);
}

START_TEST(a_cut_file_plays_up_to_there)
{
	play_half(RECORDING_INCOMPLETE);
}

START_TEST(a_damaged_file_plays_up_to_there)
{
	play_half(RECORDING_DAMAGED);
}

START_TEST(a_file_that_changes_under_the_player_is_told)
{
	struct tape tape;

	put_run(&tape, 160);
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_int_eq(ftruncate(tape.fd, (off_t)writer_size(tape.writer) / 2), 0);
	ck_assert_int_eq(player_seek(&tape.player, UINT64_MAX, &tape.error), -EBADMSG);
	ck_assert_int_eq(tape.player.playback.soundness, RECORDING_DAMAGED);
	seek_and_expect(&tape, ROUND_NS);
	discard(&tape);
}

static void spread_checkpoints(size_t frames, size_t most)
{
	const uint64_t total = UINT64_C(5000) * CHECKPOINT_STRIDE_LEAST;
	struct checkpoints checkpoints = { 0 };
	struct model model = { 0 };
	uint64_t before = 0;

	VEC_RESIZE(model.frames.frames, frames);
	for (uint64_t work = 0; work <= total; work += CHECKPOINT_STRIDE_LEAST) {
		checkpoints_offer(&checkpoints, (struct reader_position){ .work = work },
				  &(struct timeline){ 0 }, &model);
		ck_assert_uint_le(checkpoints.kept.len, most);
	}
	ck_assert_uint_eq(checkpoints.kept.at[0].position.work, 0);
	VEC_EACH(checkpoint, checkpoints.kept) {
		ck_assert_uint_le(checkpoint->position.work - before, 3 * total / most);
		before = checkpoint->position.work;
	}
	ck_assert_uint_le(total - before, 3 * total / most);
	checkpoints_free(&checkpoints);
	model_free(&model);
}

START_TEST(checkpoints_stay_few_and_evenly_spread)
{
	spread_checkpoints(0, CHECKPOINTS_MAX);
}

START_TEST(heavy_checkpoints_are_fewer)
{
	spread_checkpoints(CHECKPOINTS_WEIGHT_MAX / 40, 40);
}

static size_t task_rows(const struct model *model)
{
	return model->task_counts.threads.rows.len + model->task_counts.processes.rows.len;
}

/* A report holds the tasks once. A replay also needs room for the Tasks view's list of them. */
START_TEST(checkpoints_of_100000_processes_hold_less_than_half_as_many_again)
{
	struct tape tape;
	size_t copied = 0;

	begin(&tape);
	for (int32_t pid = 1; pid <= 100000; pid++) {
		const uint64_t time_ns = (uint64_t)pid * NS_PER_MS;
		const struct record_task_counts counts = { HEAD(RECORD_TASK_COUNTS, 0, time_ns),
							   1 };
		const struct {
			uint64_t event;
			struct task_count_head head;
			uint64_t value;
		} words = { 0, { pid, pid, true, "cc", 0, 0 }, 1 };

		PUT(&tape, counts, words);
		if (pid % 1000)
			continue;
		put_reading(&tape, time_ns, READING_REFRESH);
		writer_flush(tape.writer);
	}
	ck_assert_int_eq(load(&tape), 0);
	ck_assert_int_eq(player_seek(&tape.player, UINT64_MAX, &tape.error), 0);
	ck_assert_uint_gt(task_rows(&tape.player.model), 200000);
	VEC_EACH(checkpoint, tape.player.checkpoints.kept)
		copied += task_rows(&checkpoint->model);
	ck_assert_uint_lt(copied, task_rows(&tape.player.model) / 2);
	discard(&tape);
}

START_TEST(times_are_read_exactly)
{
	static const char *const wrong[] = { "",
					     ".",
					     "1:",
					     ":1",
					     "1:2:3:4",
					     "-1",
					     "1s",
					     "1.5:3",
					     "1e3",
					     "9999999999:0:0",
					     "99999999999999999999" };
	uint64_t ns;

	ck_assert(text_to_time("2.5", &ns) && ns == 2500 * NS_PER_MS);
	ck_assert(text_to_time(".000000001", &ns) && ns == 1);
	ck_assert(text_to_time("1:30", &ns) && ns == 90 * NS_PER_S);
	ck_assert(text_to_time("01:00:08.25", &ns) && ns == 3608250 * NS_PER_MS);
	for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
		ck_assert_msg(!text_to_time(wrong[i], &ns), "took '%s'", wrong[i]);
}

SUITE(replay, the_model_depends_on_the_time_and_not_on_the_way_there,
      jumps_visit_every_landmark_in_both_directions, a_row_of_the_kernel_comes_with_its_reading,
      a_process_comes_with_the_reading_before_it, a_cut_file_plays_up_to_there,
      a_damaged_file_plays_up_to_there, a_file_that_changes_under_the_player_is_told,
      checkpoints_stay_few_and_evenly_spread, heavy_checkpoints_are_fewer,
      checkpoints_of_100000_processes_hold_less_than_half_as_many_again, times_are_read_exactly);
