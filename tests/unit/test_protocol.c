#include <string.h>

#include "base/text.h"
#include "capture/control/protocol.h"
#include "tests/unit/suites.h"

struct heard {
	char text[1024];
};

/* In `bytes`, '|' is the channel running empty and '~' is a NUL. Gives VERB(ARGUMENT) for each. */
static struct heard hear(const char *bytes)
{
	static const char letters[] = "EDBNPSLX<>!";
	struct protocol protocol = { 0 };
	struct heard heard = { "" };
	struct control_command command;

	for (; *bytes; bytes++)
		if (*bytes == '|' ? protocol_idle(&protocol, &command)
				  : protocol_feed(&protocol, (char)(*bytes == '~' ? 0 : *bytes),
						  &command))
			TEXT_APPEND(heard.text, "%c(%s)", letters[command.verb],
				    command.verb == VERB_INVALID ? "" : command.argument);
	return heard;
}

#define EXPECT(bytes, expected)                                                                    \
	do {                                                                                       \
		const struct heard heard = hear(bytes);                                            \
		ck_assert_str_eq(heard.text, expected);                                            \
	} while (0)

START_TEST(every_ending_gives_one_command)
{
	EXPECT("enable\n|enable\n~|enable~|enable|\n|", "E()E()E()E()");
	EXPECT("  DisAble \r\n", "D()");
	EXPECT("ping\nsnapshot\nevlist -v\nstop\n", "P()S()L(-v)X()");
}
END_TEST

START_TEST(names_keep_their_case_and_spaces)
{
	EXPECT("BEGIN  Load the Index \nend\nenable cs|", "B(Load the Index)N()E(cs)");
}
END_TEST

START_TEST(only_the_start_of_a_word_waits)
{
	EXPECT("en|a|ble|", "E()");
	EXPECT("begin| |x\n", "B(x)");
	EXPECT("enabel|", "!()");
	EXPECT("ena|", "");
	EXPECT("ena\n", "!()");
}
END_TEST

START_TEST(an_overlong_command_is_one_error)
{
	char bytes[2000] = "begin ";

	memset(bytes + strlen(bytes), 'x', WINDOW_NAME_SIZE);
	TEXT_APPEND(bytes, "\n");
	memset(bytes + strlen(bytes), 'x', 1000);
	TEXT_APPEND(bytes, "\nstop now\nping\n");
	EXPECT(bytes, "!()!()!()P()");
}
END_TEST

START_TEST(a_marker_carries_any_name)
{
	EXPECT("region-begin 0x2a 20610a62\nregion-end 42 \n", "<( a\nb)>()");
	EXPECT("region-begin 1@0x3ff 61\nregion-end 1@1024\nregion-end 1@\n", "<(a)!()!()");
	EXPECT("region-begin 1\nregion-begin 1 6\nregion-begin 1 6g\n", "!()!()!()");
	EXPECT("region-end\nregion-end x\nregion-end 1 61\nregion-end 4294967296\n",
	       "!()!()!()!()");
}
END_TEST

SUITE(protocol, a_marker_carries_any_name, every_ending_gives_one_command,
      names_keep_their_case_and_spaces, only_the_start_of_a_word_waits,
      an_overlong_command_is_one_error);
