#include "base/alloc.h"
#include "function/code_owner.h"
#include "tests/unit/suites.h"

#define THREAD_OF_LAMBDA                                                                           \
	"std::thread::_State_impl<std::thread::_Invoker<std::tuple<main::{lambda()#1}> > >::_M_run()"

START_TEST(functions_belong_to_their_authors)
{
	static const struct {
		const char *function, *source;
		enum code_owner owner;
	} cases[] = {
		{ "main", "/home/me/main.c", OWNER_PROGRAM },
		{ "", NULL, OWNER_PROGRAM },
		{ "_start", NULL, OWNER_C_LIBRARY },
		{ "clock_nanosleep", NULL, OWNER_RUNTIME },
		{ "read", "/home/me/main.c", OWNER_PROGRAM },
		{ "<gimli::read::line::FileEntry<usize>>::parse", NULL, OWNER_RUNTIME },
		{ THREAD_OF_LAMBDA, NULL, OWNER_PROGRAM },
		{ THREAD_OF_LAMBDA, "/usr/include/c++/12/bits/std_thread.h", OWNER_RUNTIME },
		{ "_start_server", NULL, OWNER_PROGRAM },
		{ "time", NULL, OWNER_PROGRAM },
		{ "read", "/usr/include/x86_64-linux-gnu/bits/unistd.h", OWNER_RUNTIME },
		{ "lock", "/opt/gcc/include/c++/12/bits/std_mutex.h", OWNER_RUNTIME },
		{ "std::mutex::lock()", NULL, OWNER_RUNTIME },
		{ "void std::this_thread::sleep_for<long, std::ratio<1l, 1000l> >(int)", NULL,
		  OWNER_RUNTIME },
		{ "std::vector<int, std::allocator<int> > app::parse<int>(int)", NULL,
		  OWNER_PROGRAM },
		{ "app::run(std::function<void ()>) const", NULL, OWNER_PROGRAM },
		{ "core::Engine::run() const", NULL, OWNER_PROGRAM },
		{ "boost::asio::run()", "/usr/include/boost/asio.hpp", OWNER_LIBRARY },
		{ "core::ptr::drop_in_place<(app::A, app::B)>", NULL, OWNER_RUNTIME },
		{ "<std::fs::File as app::Load>::load", "/home/me/src/main.rs", OWNER_PROGRAM },
		{ "<&std::fs::File as std::io::Read>::read", NULL, OWNER_RUNTIME },
		{ "<u8 as alloc::vec::SpecFromElem>::from_elem", NULL, OWNER_RUNTIME },
		{ "<app::Log as core::ops::Drop>::drop", NULL, OWNER_PROGRAM },
		{ "runtime/internal/syscall.Syscall6", NULL, OWNER_RUNTIME },
		{ "os.(*File).Write", NULL, OWNER_RUNTIME },
		{ "main.(*Server).run", NULL, OWNER_PROGRAM },
		{ "network/peer.Dial", NULL, OWNER_PROGRAM },
		{ "JS:*readSync node:fs:723:18", NULL, OWNER_RUNTIME },
		{ "JS:*load /srv/app.js:3:14", NULL, OWNER_PROGRAM },
		{ "void java.lang.Thread.sleep(long)", NULL, OWNER_RUNTIME },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		ck_assert_msg(code_owner_of_function(cases[i].function, cases[i].source) ==
				      cases[i].owner,
			      "%s", cases[i].function);
}
END_TEST

START_TEST(objects_are_told_by_name_and_folder)
{
	ck_assert_int_eq(code_owner_of_object("/usr/lib/libc.so.6", false), OWNER_C_LIBRARY);
	ck_assert_int_eq(code_owner_of_object("/opt/libstdc++.so.6", false), OWNER_RUNTIME);
	ck_assert_int_eq(code_owner_of_object("/usr/bin/node", true), OWNER_RUNTIME);
	ck_assert_int_eq(code_owner_of_object("/usr/lib/libssl.so.3", false), OWNER_LIBRARY);
	ck_assert_int_eq(code_owner_of_object("/usr/lib/postgresql/postgres", true), OWNER_PROGRAM);
	ck_assert_int_eq(code_owner_of_object("/usr/bin/ld-new", true), OWNER_PROGRAM);
}
END_TEST

static void expect_wrapped(const char *function, const char *expected)
{
	const struct function_text wrapped = code_owner_wrapped(function);

	ck_assert_str_eq(wrapped.text, expected);
}

START_TEST(a_wrapper_stands_for_its_lambda)
{
	expect_wrapped(THREAD_OF_LAMBDA, "main::{lambda()#1}");
	expect_wrapped(
		"std::_Function_handler<void (int), app::run(int, char)::{lambda(int)#2}>::_M_invoke(int&&)",
		"app::run(int, char)::{lambda(int)#2}");
	expect_wrapped("std::sys::backtrace::__rust_begin_short_backtrace",
		       "(the thread's closure)");
	expect_wrapped("void std::sort<main::{lambda()#1}>(int)", "");
}
END_TEST

SUITE(code_owner, a_wrapper_stands_for_its_lambda, functions_belong_to_their_authors,
      objects_are_told_by_name_and_folder);
