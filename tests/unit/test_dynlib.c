#include <errno.h>
#include <zlib.h>

#include "base/dynlib.h"
#include "tests/unit/suites.h"

int not_in_zlib(void);

#define PRESENT(F) F(zlibVersion) F(adler32)
#define ONE_MISSING(F) F(zlibVersion) F(not_in_zlib)

DYNLIB_DECLARE(whole, PRESENT);
DYNLIB_DEFINE(whole, PRESENT, "libz.so.1", "zlib1g");
DYNLIB_DECLARE(outdated, ONE_MISSING);
DYNLIB_DEFINE(outdated, ONE_MISSING, "libz.so.1", "zlib1g");
DYNLIB_DECLARE(absent, PRESENT);
DYNLIB_DEFINE(absent, PRESENT, "libevtop-absent.so.1", "absent1");

START_TEST(a_loaded_library_can_be_called)
{
	ck_assert_int_eq(whole_load(NULL), 0);
	ck_assert_str_eq(whole.zlibVersion(), zlibVersion());
	ck_assert_uint_eq(whole.adler32(1, (const Bytef *)"a", 1), 0x620062);
}
END_TEST

START_TEST(every_failure_names_what_is_missing_and_its_package)
{
	for (int round = 0; round < 2; round++) {
		struct error error = { "", "" };

		ck_assert_int_eq(absent_load(&error), -ENOENT);
		ck_assert_str_eq(error.cause, "libevtop-absent.so.1 is not installed");
		ck_assert_str_eq(error.remedy, "On Debian: sudo apt-get install absent1");
		ck_assert_int_eq(outdated_load(&error), -ENOSYS);
		ck_assert_str_eq(error.cause,
				 "libz.so.1 is too old: it has no function not_in_zlib");
		ck_assert_str_eq(error.remedy, "Upgrade it. On Debian, its package is zlib1g.");
	}
}
END_TEST

SUITE(dynlib, a_loaded_library_can_be_called, every_failure_names_what_is_missing_and_its_package);
