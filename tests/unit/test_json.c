#include "output/json.h"
#include "tests/unit/suites.h"

static void expect(buffer *written, const char *text)
{
	*VEC_PUSH(*written) = '\0';
	ck_assert_str_eq(written->at, text);
	VEC_FREE(*written);
}

START_TEST(commas_and_nesting_outlast_an_emptied_buffer)
{
	buffer written = { 0 };
	struct json json = { .to = &written };

	json_open(&json, NULL, JSON_OBJECT);
	json_open(&json, "none", JSON_ARRAY);
	json_close(&json);
	json_open(&json, "lines", JSON_ARRAY_OF_LINES);
	json_number(&json, NULL, UINT64_MAX);
	expect(&written, "{\"none\":[],\"lines\":[\n18446744073709551615");
	json_open(&json, NULL, JSON_OBJECT);
	json_number_if(&json, "a", false, 1);
	json_boolean(&json, "b", true);
	json_finish(&json);
	json_text(&json, NULL, NULL);
	expect(&written, ",\n{\"a\":null,\"b\":true}\n]}\nnull");
}
END_TEST

START_TEST(keys_and_texts_are_escaped)
{
	buffer written = { 0 };
	struct json json = { .to = &written, .spaced = true };

	json_open(&json, NULL, JSON_OBJECT);
	json_joined(&json, "\"", (const char *const[]){ "a\\", "\n\xff", "é", NULL });
	json_decimal(&json, "n", "1.50");
	json_close(&json);
	expect(&written, "{\"\\\"\" : \"a\\\\\\\\x0a\\\\xffé\", \"n\" : 1.50}");
}
END_TEST

SUITE(json, commas_and_nesting_outlast_an_emptied_buffer, keys_and_texts_are_escaped);
