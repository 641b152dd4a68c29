#include <sys/wait.h>
#include <unistd.h>

#include "kernel/host/procfs.h"
#include "tests/unit/suites.h"

enum {
	CHILDREN = 1200 /* their ids fill more than the page that one read of /proc gives */
};

/* It stays a child until it is waited for. */
static pid_t start_and_exit(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions) */
	const pid_t child = vfork();

	if (!child)
		_exit(0);
	return child;
}

START_TEST(no_child_of_a_large_family_is_missed)
{
	id_set family = { 0 }, found = { 0 };

	ids_add(&family, getpid());
	ids_add(&found, getpid());
	for (size_t i = 0; i < CHILDREN; i++)
		ids_add(&family, start_and_exit());
	procfs_descendants(&found);
	while (wait(NULL) > 0)
		continue;
	ck_assert_uint_eq(family.len, CHILDREN + 1);
	ck_assert_uint_eq(found.len, family.len);
	ck_assert_mem_eq(found.at, family.at, family.len * sizeof(*family.at));
	VEC_FREE(family);
	VEC_FREE(found);
}
END_TEST

SUITE(procfs, no_child_of_a_large_family_is_missed);
