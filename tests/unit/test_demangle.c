#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "kernel/symbol/demangle.h"
#include "tests/unit/suites.h"

START_TEST(names_read_as_their_authors_wrote_them)
{
	/* A symbol, its name, and its bare name if that differs. */
	static const char *const names[][3] = {
		{ "feed.isra.0", "feed" },
		{ "read@@GLIBC_2.2.5", "read" },
		{ "f.part.0.cold", "f" },
		{ "main.part", "main.part" },
		{ "main.part.func1", "main.part.func1" },
		{ "main.(*Stack[go.shape.[]int]).Push", "main.(*Stack[go.shape.[]int]).Push",
		  "main.(*Stack).Push" },
		{ "_Znot-a-name", "_Znot-a-name" },
		{ "_Reset", "_Reset" },
		{ "_Z5parsei.cold", "parse(int)", "parse" },
		{ "_Z5parsei@plt", "parse(int)@plt", "parse@plt" },
		{ "_ZN3app5parseIiEEvT_", "void app::parse<int>(int)", "app::parse" },
		{ "_ZNK3app3BoxIiE4nameB5cxx11Ev", "app::Box<int>::name[abi:cxx11]() const",
		  "app::Box::name" },
		{ "_ZN3BoxIiElsIcEEvT_", "void Box<int>::operator<< <char>(char)",
		  "Box::operator<<" },
		{ "_ZN3BoxIiEixEi", "Box<int>::operator[](int)", "Box::operator[]" },
		{ "_Znam", "operator new[](unsigned long)", "operator new[]" },
		{ "_ZN3app14Stack$LT$T$GT$4push17h0123456789abcdefE.llvm.42", "app::Stack<T>::push",
		  "app::Stack::push" },
		{ "_ZN43_$LT$app..part..Id$u20$as$u20$app..Show$GT$4show17h0123456789abcdefE",
		  "<app::part::Id as app::Show>::show", "app::part::Id::show" },
		{ "_RNvMCs1234_3appINtB2_5StacklE4push", "<app::Stack<i32>>::push",
		  "app::Stack::push" },
		{ "_RINvCs1234_3app5parseFG_RL0_hEmE", "app::parse::<for<'a> fn(&'a u8) -> u32>",
		  "app::parse" },
		{ "_RINvCs1234_3appu8gdel_5qaFG_RL0_hEmE",
		  "_RINvCs1234_3appu8gdel_5qaFG_RL0_hEmE" },
		{ "_RNvCs1234_3appu8gdel_5qa", "app::g\303\266del" },
	};
	char name[64];

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		demangle(name, sizeof(name), names[i][0]);
		ck_assert_str_eq(name, names[i][1]);
		demangle_bare(name, sizeof(name), names[i][0]);
		ck_assert_str_eq(name, names[i][2] ?: names[i][1]);
	}
}
END_TEST

/* A function type that names the one inside it twice, 35 deep. */
static void append_doubling_type(char *to, size_t size)
{
	static const char ids[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY";

	for (size_t i = 0; i <= strlen(ids); i++)
		text_append(to, size, "F");
	text_append(to, size, "1aS_E");
	for (const char *id = ids; *id; id++)
		text_append(to, size, "S%c_E", *id);
}

START_TEST(a_name_that_grows_without_end_is_cut)
{
	char symbol[8000] = "_Z1f", name[64];

	append_doubling_type(symbol, sizeof(symbol));
	demangle(name, sizeof(name), symbol);
	ck_assert(text_starts_with(name, "f(a "));
	ck_assert_uint_eq(strlen(name), sizeof(name) - 1);
	demangle(name, sizeof(name), "_RNvB_1a");
	ck_assert_str_eq(name, "_RNvB_1a");
	for (size_t length = 1000; length < sizeof(symbol); length *= 7) {
		memset(symbol + 4, 'P', length);
		text_copy(symbol + 4 + length, 2, "i");
		demangle(name, sizeof(name), symbol);
		ck_assert_uint_eq(strlen(name), sizeof(name) - 1);
	}
}
END_TEST

START_TEST(a_name_that_stalls_the_library_stays_as_it_is)
{
	/* ThreadSanitizer holds a signal back while code that it has not compiled is running. */
#ifndef __SANITIZE_THREAD__
	char symbols[][256] = { "_RNvMINvC1a1bFGzzzzzzzzzz_EuEh1f", "_Z1fDp" }, name[256];

	append_doubling_type(symbols[1], sizeof(symbols[1]));
	for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
		demangle(name, sizeof(name), symbols[i]);
		ck_assert_str_eq(name, symbols[i]);
	}
	/* After a few, even a harmless name of that form is not tried. */
	for (size_t i = 0; i < 6; i++)
		demangle(name, sizeof(name), symbols[0]);
	demangle(name, sizeof(name), "_RINvCs1234_3app5parseFG_RL0_hEmE");
	ck_assert(text_starts_with(name, "_R"));
	demangle(name, sizeof(name), "_Z5parsei");
	ck_assert_str_eq(name, "parse(int)");
#endif
}
END_TEST

SUITE(demangle, names_read_as_their_authors_wrote_them, a_name_that_grows_without_end_is_cut,
      a_name_that_stalls_the_library_stays_as_it_is);
