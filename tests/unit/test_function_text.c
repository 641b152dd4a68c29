#include <string.h>

#include "base/alloc.h"
#include "function/function_name.h"
#include "function/function_text.h"
#include "kernel/resolve/function_match.h"
#include "model/stack/ranking.h"
#include "tests/unit/suites.h"

#define TEMPLATE "long app::Box<std::vector<unsigned int> >::get<char>(int, int) const"

START_TEST(a_name_loses_its_least_useful_part_first)
{
	static const char *const steps[] = {
		TEMPLATE,
		"app::Box<std::vector<unsigned int> >::get<char>(int, int) const",
		"app::Box<std::vector<unsigned int> >::get<char>",
		"app::Box<std::vector<...> >::get<char>",
		"app::Box<...>::get<...>",
		"app::Box::get",
		"...Box::get",
		"...get",
	};

	for (size_t i = 0, room = strlen(TEMPLATE); i < ARRAY_LEN(steps); i++) {
		const struct function_text shorter = function_text_shorten(TEMPLATE, room);

		ck_assert_str_eq(shorter.text, steps[i]);
		room = strlen(steps[i]) - 1;
	}
}
END_TEST

START_TEST(plain_names_are_as_perf_prints_them)
{
	static const char *const cases[][2] = {
		{ "bool app::operator< <int>(A, A)", "app::operator< <int>" },
		{ "operator new(unsigned long)@plt", "operator new@plt" },
		{ "A::f(int) const::{lambda()#1}::operator()() const",
		  "A::f(int) const::{lambda()#1}::operator()" },
		{ "void (anonymous namespace)::f<int>(int)", "(anonymous namespace)::f<int>" },
		{ "void std::cut<std::pair<int, ", "std::cut<std::pair<int, " },
		{ "operator()" },
		{ "main.(*Stack[go.shape.int]).Push" },
		{ "<app::Log as core::ops::Drop>::drop" },
		{ "(too many symbols)" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct function_text plain = function_text_plain(cases[i][0]);

		ck_assert_str_eq(plain.text, cases[i][1] ? cases[i][1] : cases[i][0]);
		for (size_t room = 8; room < strlen(cases[i][0]); room++)
			ck_assert_uint_le(strlen(function_text_shorten(cases[i][0], room).text),
					  room);
	}
}
END_TEST

START_TEST(shown_names_answer_to_short_ones)
{
	static const char *const cases[][2] = {
		{ TEMPLATE, "Box::get" },
		{ "r::Stack<T>::push", "Stack::push" },
		{ "main.(*Stack[...]).Push", "Push" },
		{ "JS:*fib /srv/n.js:1:36", "fib" },
		{ "int J.fib(int)", "J.fib" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct function_name name = function_name_of(cases[i][0]);

		ck_assert_msg(function_name_fit(&name, cases[i][1]), "%s", cases[i][0]);
		ck_assert(!function_name_fit(&name, "int"));
		function_name_free(&name);
	}
}
END_TEST

START_TEST(a_window_prefers_the_users_function)
{
	char names[][32] = { "_ZN5gimli4read5parseE", "_ZN1r5parseE", "_ZN1r5evtop4markE" };
	elf_symbol_list symbols = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		*VEC_PUSH(symbols) =
			(struct elf_symbol){ .name = names[i], .type = STT_FUNC, .defined = true };
	for (enum match_mode mode = MATCH_SOURCE_NAME; mode <= MATCH_GLOB; mode++) {
		function_match_list matches =
			function_match_find(&symbols, mode == MATCH_GLOB ? "r::*" : "parse", mode);

		ck_assert_uint_eq(matches.len, 1);
		ck_assert_str_eq(matches.at[0].name, "r::parse");
		function_match_free(&matches);
	}
	VEC_FREE(symbols);
}
END_TEST

START_TEST(hints_fit_the_runtime_and_the_share)
{
	struct ranking ranking = { .total.samples = 100,
				   .unnamed_generated = 60,
				   .has_node = true,
				   .ends = { [CHAIN_WHOLE] = 40, [CHAIN_CUT_NO_TABLE] = 60 } };

	ck_assert(!strstr(ranking_describe_chains(&ranking).text, "Java"));
	ck_assert(strstr(ranking_describe_generated(&ranking).text, "--perf-basic-prof") != NULL);
	ranking.has_java = true;
	ck_assert(strstr(ranking_describe_chains(&ranking).text, "PreserveFramePointer") != NULL);
	ranking.ends[CHAIN_WHOLE] = 99;
	ranking.ends[CHAIN_CUT_NO_TABLE] = 1;
	ck_assert(!strcmp(ranking_describe_chains(&ranking).text,
			  "All call chains but 1 are whole."));
}
END_TEST

SUITE(function_text, a_name_loses_its_least_useful_part_first, plain_names_are_as_perf_prints_them,
      shown_names_answer_to_short_ones, a_window_prefers_the_users_function,
      hints_fit_the_runtime_and_the_share);
