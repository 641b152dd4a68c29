#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/symbol/jit_map.h"
#include "tests/unit/suites.h"

/* This process stands for the JIT. */
struct jit {
	char path[32];
	struct program_life life;
	struct jit_maps maps;
};

static struct jit jit_new(void)
{
	struct jit jit = { .life = { clock_now(), getpid(), UINT64_MAX } };

	TEXT_FORMAT(jit.path, "/tmp/perf-%d.map", getpid());
	unlink(jit.path);
	return jit;
}

static void jit_free(struct jit *jit)
{
	jit_maps_free(&jit->maps);
	unlink(jit->path);
}

static void put(const struct jit *jit, const char *mode, const char *lines)
{
	FILE *map = fopen(jit->path, mode);

	ck_assert_ptr_nonnull(map);
	fputs(lines, map);
	fclose(map);
}

/* NULL while the answer is not final. */
static const char *name_at(struct jit *jit, uint64_t address, uint64_t time_ns)
{
	jit_maps_expire(&jit->maps, UINT64_MAX);
	const struct jit_function found = jit_maps_find(&jit->maps, &jit->life, address, time_ns);

	return !found.is_final ? NULL : found.name ? found.name : "";
}

#define EXPECT(address, time_ns, expected)                                                         \
	do {                                                                                       \
		const char *name = name_at(&jit, address, time_ns);                                \
		ck_assert_pstr_eq(name, expected);                                                 \
	} while (0)

START_TEST(code_that_was_replaced_keeps_the_name_that_it_had)
{
	struct jit jit = jit_new();
	const uint64_t before_ns = clock_now();

	EXPECT(0x110, before_ns, NULL);
	put(&jit, "a", "100 40 first\n");
	const uint64_t between_ns = clock_now();

	EXPECT(0x110, between_ns, "first");
	put(&jit, "a", "108 40 second\n");
	EXPECT(0x110, clock_now(), "second");
	EXPECT(0x110, between_ns, "first");
	EXPECT(0x110, before_ns, "first");
	jit_free(&jit);
}
END_TEST

START_TEST(two_names_that_come_late_together_leave_the_code_unknown)
{
	struct jit jit = jit_new();
	const uint64_t before_ns = clock_now();

	EXPECT(0x110, before_ns, NULL);
	put(&jit, "a", "100 40 first\n100 40 second\n200 40 twice\n200 40 twice\n");
	EXPECT(0x110, clock_now(), "second");
	EXPECT(0x110, before_ns, "");
	EXPECT(0x210, before_ns, "twice");
	jit_free(&jit);
}
END_TEST

START_TEST(a_map_that_is_written_anew_is_read_from_its_start)
{
	struct jit jit = jit_new();

	put(&jit, "w", "100 40 old\n");
	EXPECT(0x110, clock_now(), "old");
	put(&jit, "w", "200 40 new\n300 40 more\n");
	EXPECT(0x210, clock_now(), "new");
	EXPECT(0x110, clock_now(), NULL);
	jit_free(&jit);
}
END_TEST

START_TEST(the_lines_of_an_earlier_program_name_nothing_though_more_follow_them)
{
	struct jit jit = jit_new();
	const struct timespec earlier = { time(NULL) - 2, 1 };

	put(&jit, "w", "100 40 stale\n");
	ck_assert_int_eq(utimensat(AT_FDCWD, jit.path, (struct timespec[]){ earlier, earlier }, 0),
			 0);
	EXPECT(0x110, clock_now(), NULL);
	put(&jit, "a", "200 40 fresh\n");
	EXPECT(0x210, clock_now(), "fresh");
	EXPECT(0x110, clock_now(), NULL);
	jit_free(&jit);
}
END_TEST

START_TEST(the_lines_of_a_later_program_name_nothing_though_they_were_read_before_it_was_known)
{
	struct jit jit = jit_new();
	const uint64_t ran_ns = clock_now();

	put(&jit, "w", "100 40 successor\n");
	jit_maps_expire(&jit.maps, jit.life.from_ns);
	ck_assert(!jit_maps_find(&jit.maps, &jit.life, 0x110, jit.life.from_ns).is_final);
	jit.life.until_ns = ran_ns;
	EXPECT(0x110, jit.life.from_ns, NULL);
	jit_free(&jit);
}
END_TEST

START_TEST(a_process_that_was_born_after_the_code_ran_has_taken_over_the_pid)
{
	struct jit jit = jit_new();

	jit.life.from_ns = 1;
	put(&jit, "w", "100 40 successor\n");
	EXPECT(0x110, 2, NULL);
	jit_free(&jit);
}
END_TEST

START_TEST(a_map_past_the_limit_names_only_the_code_that_ran_before)
{
	struct jit jit = jit_new();

	put(&jit, "a", "100 40 old\n");
	const uint64_t before_ns = clock_now();

	EXPECT(0x110, before_ns, "old");
	ck_assert_int_eq(jit.maps.too_large_pid, 0);
	ck_assert_int_eq(truncate(jit.path, JIT_MAP_BYTES_MAX), 0);
	put(&jit, "a", "\n100 40 new\n");
	const uint64_t after_ns = clock_now();

	EXPECT(0x110, after_ns, "");
	EXPECT(0x110, after_ns, "");
	EXPECT(0x110, before_ns, "old");
	ck_assert_int_eq(jit.maps.too_large_pid, getpid());
	jit_free(&jit);
}
END_TEST

SUITE(jit_map, a_map_past_the_limit_names_only_the_code_that_ran_before,
      code_that_was_replaced_keeps_the_name_that_it_had,
      two_names_that_come_late_together_leave_the_code_unknown,
      a_map_that_is_written_anew_is_read_from_its_start,
      the_lines_of_an_earlier_program_name_nothing_though_more_follow_them,
      the_lines_of_a_later_program_name_nothing_though_they_were_read_before_it_was_known,
      a_process_that_was_born_after_the_code_ran_has_taken_over_the_pid);
