#include "model/losses.h"
#include "stream/row_note.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static void expect_loss(const struct model *model, size_t position, const char *sentence)
{
	loss_list losses = losses_suffered(model);

	ck_assert_uint_gt(losses.len, position);
	const struct loss_text words = loss_describe(&losses.at[position], LOSS_SENTENCE);

	ck_assert_str_eq(words.text, sentence);
	VEC_FREE(losses);
}

START_TEST(a_loss_is_a_share_of_what_was_measured_and_the_largest_comes_first)
{
	struct model model = { 0 };

	feed_lost(&model, (struct losses){ .stretches = 11,
					   .unassigned_ns = 1200000,
					   .all_cpu_ns = 6000000000,
					   .task_scans = 1,
					   .all_task_scans = 4 });
	expect_loss(
		&model, 0,
		"25.00% of task scans had to be dropped (1 of 4); short-lived tasks may be missing");
	expect_loss(
		&model, 1,
		"0.02% of CPU time could not be assigned to a task (1.20 ms of 6.00 s); those counts are missing");
	model_free(&model);
}
END_TEST

START_TEST(a_loss_of_unknown_size_is_a_count)
{
	struct model model = { 0 };

	feed_lost(&model, (struct losses){ .acks = 1 });
	expect_loss(&model, 0, "1 ack went unread");
	model_free(&model);
}
END_TEST

START_TEST(a_rejected_record_is_counted)
{
	struct model model = { 0 };

	feed_lost(&model, (struct losses){ 0 });
	ck_assert(model_apply(&model, &(struct record){ sizeof(struct record), RECORD_ROW, 0, 0 }));
	expect_loss(&model, 0,
		    "50.00% of internal records made no sense (1 of 2); that is a bug in evtop");
	model_free(&model);
}
END_TEST

START_TEST(warnings_and_task_scans_that_find_the_queue_full_are_counted)
{
	struct stream_tally tally = { 0 };
	const struct stream stream = { .queue = queue_new(1), .tally = &tally };
	struct losses lost = { 0 };

	for (int i = 0; i < 3; i++)
		stream_say(&stream, MESSAGE_WARNING, "only the first fits");
	stream_put(&stream, QUEUE_DROPPABLE, &(struct record){ .type = RECORD_TASKS },
		   sizeof(struct record), NULL, 0);
	stream_losses(&stream, &lost);
	ck_assert_uint_eq(lost.messages, 2);
	ck_assert_uint_eq(lost.all_messages, 3);
	ck_assert_uint_eq(lost.task_scans, 1);
	queue_free(stream.queue);
}
END_TEST

START_TEST(a_note_replaces_the_last_one_of_its_row_and_survives_a_copy)
{
	struct record_row_note note = row_note_new(WINDOW_FUNC, true, "parse");
	struct model model = { 0 }, copy;

	note.head.size = sizeof(note);
	row_note_add(&note, "One.");
	ck_assert(!model_apply(&model, &note.head));
	row_note_add(&note, "%s.", "Two");
	ck_assert(!model_apply(&model, &note.head));
	model_copy(&copy, &model);
	model_free(&model);
	ck_assert_uint_eq(copy.windows.rows.len, 1);
	ck_assert_str_eq(window_note(&copy.windows.rows.at[0]), "One. Two.");
	model_free(&copy);
}
END_TEST

SUITE(losses, a_loss_is_a_share_of_what_was_measured_and_the_largest_comes_first,
      a_loss_of_unknown_size_is_a_count, a_rejected_record_is_counted,
      warnings_and_task_scans_that_find_the_queue_full_are_counted,
      a_note_replaces_the_last_one_of_its_row_and_survives_a_copy);
