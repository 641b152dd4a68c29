#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/process_teller.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

#define ROUNDED (5 * NS_PER_S)
#define EXACT (ROUNDED + 1234567)

static void tell(struct model *model, uint16_t flags, int32_t pid, int32_t parent,
		 uint64_t birth_ns, const char *command_line)
{
	const struct record_process record = {
		.head = { .type = RECORD_PROCESS, .flags = flags, .time_ns = 77 },
		.pid = pid,
		.parent = parent,
		.birth_ns = birth_ns,
	};
	char text[PROCESS_COMMAND_LINE_SIZE + 16] = "me\0/cg";

	text_copy(text + 7, PROCESS_COMMAND_LINE_SIZE, command_line);
	const int code =
		feed_try(model, &record, sizeof(record), text, (strlen(command_line) / 8 + 2) * 8);

	/* An assertion that holds still writes to a file, which is slow. */
	if (code)
		ck_abort_msg("it was rejected");
}

static const char *line_of(const struct model *model, int32_t pid, uint64_t birth_ns)
{
	struct process process;

	return processes_find(model, pid, birth_ns, &process) ? process.command_line : "(unknown)";
}

START_TEST(both_kinds_of_birth_name_one_process)
{
	for (int exact_first = 0; exact_first <= 1; exact_first++) {
		struct model model = { 0 };
		struct process process;

		tell(&model, exact_first ? PROCESS_EXACT : 0, 7, 3, exact_first ? EXACT : ROUNDED,
		     "a");
		ck_assert_str_eq(line_of(&model, 7, EXACT), "a");
		ck_assert_str_eq(line_of(&model, 7, ROUNDED), "a");
		ck_assert_str_eq(line_of(&model, 7, ROUNDED + NS_PER_S), "(unknown)");
		tell(&model, exact_first ? 0 : PROCESS_EXACT, 7, 1, exact_first ? ROUNDED : EXACT,
		     "b");
		tell(&model, PROCESS_EXACT | PROCESS_ENDED, 7, 1, EXACT, "");
		ck_assert(processes_find(&model, 7, ROUNDED, &process));
		ck_assert_str_eq(process.command_line, "b");
		ck_assert_str_eq(process.user, "me");
		ck_assert_str_eq(process.cgroup, "/cg");
		ck_assert_int_eq(process.parent, 3);
		ck_assert_uint_eq(process.end_ns, 77);
		ck_assert_uint_eq(model.processes.rows.len, 1);
		model_free(&model);
	}
}
END_TEST

START_TEST(a_reused_pid_is_another_process)
{
	struct model model = { 0 }, copy;

	tell(&model, PROCESS_EXACT, 7, 1, EXACT + 1, "second");
	tell(&model, PROCESS_EXACT, 7, 1, EXACT, "first");
	model_copy(&copy, &model);
	model_free(&model);
	ck_assert_str_eq(line_of(&copy, 7, EXACT), "first");
	ck_assert_str_eq(line_of(&copy, 7, EXACT + 1), "second");
	ck_assert_str_eq(line_of(&copy, 7, 0), "second");
	model_free(&copy);
}
END_TEST

START_TEST(old_titles_are_dropped)
{
	struct model model = { 0 };
	char title[128];

	tell(&model, 0, 2, 1, ROUNDED, "quiet");
	for (int i = 0; i < 5000; i++) {
		TEXT_FORMAT(title, "%0100d", i);
		tell(&model, 0, 7, 1, ROUNDED, title);
	}
	ck_assert_uint_lt(model.processes.texts.bytes.len, 100000);
	ck_assert_str_eq(line_of(&model, 7, 0), title);
	ck_assert_str_eq(line_of(&model, 2, 0), "quiet");
	model_free(&model);
}
END_TEST

START_TEST(the_oldest_to_have_ended_give_way)
{
	const int32_t last = PROCESSES_KEPT * 13 / 10;
	struct model model = { 0 };

	tell(&model, 0, 2, 1, ROUNDED, "alive");
	for (int32_t pid = 3; pid <= last; pid++)
		tell(&model, PROCESS_ENDED, pid, 1, 0, "brief");
	ck_assert_str_eq(line_of(&model, 2, ROUNDED), "alive");
	ck_assert_str_eq(line_of(&model, 3, 0), "(unknown)");
	ck_assert_str_eq(line_of(&model, last - PROCESSES_KEPT + 2, 0), "brief");
	model_free(&model);
}
END_TEST

START_TEST(texts_past_the_limit_are_visibly_cut)
{
	struct model model = { 0 };
	char line[PROCESS_COMMAND_LINE_SIZE];

	for (int32_t pid = 2; pid < 3 * PROCESS_TEXT_BYTES_KEPT / 2000; pid++) {
		TEXT_FORMAT(line, "%-2000d", pid);
		tell(&model, PROCESS_ENDED, pid, 1, ROUNDED, line);
	}
	ck_assert_uint_lt(model.processes.texts.bytes.len, PROCESS_TEXT_BYTES_KEPT * 5 / 2);
	ck_assert_str_eq(line_of(&model, 2, 0), PROCESS_CUT);
	model_free(&model);
}
END_TEST

START_TEST(hostile_records_are_rejected)
{
	const int32_t ids[][2] = { { 0, 1 }, { -5, 1 }, { 5, -1 }, { 5, 5 } };
	struct record_process record = { .head.type = RECORD_PROCESS, .pid = 5 };
	char text[PROCESS_COMMAND_LINE_SIZE + 8] = "";
	struct model model = { 0 };

	ck_assert_int_eq(feed_try(&model, &record, sizeof(record) - 8, "", 0), -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), "", 0), -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), "a\0b\0cdef", 8), -EBADMSG);
	memset(text + 2, 'x', PROCESS_COMMAND_LINE_SIZE);
	ck_assert_int_eq(feed_try(&model, &record, sizeof(record), text, sizeof(text)), -EBADMSG);
	for (size_t i = 0; i < ARRAY_LEN(ids); i++) {
		record.pid = ids[i][0];
		record.parent = ids[i][1];
		ck_assert_int_eq(feed_try(&model, &record, sizeof(record), "a\0b\0cde", 8),
				 -EBADMSG);
	}
	ck_assert_uint_eq(model.processes.rows.len, 0);
	model_free(&model);
}
END_TEST

START_TEST(arguments_are_joined_and_cut_between_characters)
{
	char arguments[PROCESS_COMMAND_LINE_SIZE];
	struct process_texts texts;

	process_teller_join("cc\0-c\0a.c", 10, &texts);
	ck_assert_str_eq(texts.command_line, "cc -c a.c");
	process_teller_join("db: idle  \0\0", 13, &texts);
	ck_assert_str_eq(texts.command_line, "db: idle");
	process_teller_join("db: wri", 7, &texts);
	ck_assert_str_eq(texts.command_line, "db: wri...");
	for (size_t i = 0; i < sizeof(arguments); i++)
		arguments[i] = "€"[i % 3];
	process_teller_join(arguments, sizeof(arguments), &texts);
	ck_assert_str_eq(texts.command_line + 2040, "€...");
}
END_TEST

SUITE(processes, both_kinds_of_birth_name_one_process, a_reused_pid_is_another_process,
      old_titles_are_dropped, the_oldest_to_have_ended_give_way,
      texts_past_the_limit_are_visibly_cut, hostile_records_are_rejected,
      arguments_are_joined_and_cut_between_characters);
