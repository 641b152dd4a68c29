/* Functions are looked up in this very program and its libraries, which know where they are. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "event/window_spec.h"
#include "kernel/resolve/window_plan.h"
#include "kernel/symbol/loader/libraries.h"
#include "tests/unit/suites.h"

static const struct {
	const char *text;
	enum spec_kind kind;
	const char *binary, *names;
} spellings[] = {
	{ "syscall:openat,read*", SPEC_SYSCALL, NULL, "openat read* " },
	{ "func:parse", SPEC_FUNCTION, NULL, "parse " },
	{ "func:libc:malloc,free", SPEC_FUNCTION, "libc", "malloc free " },
	{ "func:/a:b,c/d:main", SPEC_FUNCTION, "/a:b,c/d", "main " },
	{ "func:a::b,::c", SPEC_FUNCTION, NULL, "a::b ::c " },
	{ "func:./a::b:::c[abi:cxx11]", SPEC_FUNCTION, "./a::b", "::c[abi:cxx11] " },
	{ "func:M<K,V>::f(a,b),operator<,g*", SPEC_FUNCTION, NULL, "M<K,V>::f(a,b) operator< g* " },
	{ "usdt:p:a-b..c", SPEC_USDT, NULL, "a-b c " },
	{ "usdt:../a:b:p:c..d", SPEC_USDT, "../a:b", "c d " },
	{ "tp:a:b..c:d", SPEC_TRACEPOINTS, NULL, "a:b c:d " },
	{ "tp:a:b..d", SPEC_TRACEPOINTS, NULL, "a:b a:d " },
	{ "region", SPEC_REGION, NULL, "* " },
	{ "region:a:b*,c", SPEC_REGION, NULL, "a:b* c " },
};

START_TEST(windows_are_spelt)
{
	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		struct window_spec spec;
		struct error error;
		char names[64] = "";

		ck_assert_int_eq(window_spec_parse(spellings[i].text, &spec, &error), 0);
		ck_assert_int_eq(spec.kind, spellings[i].kind);
		ck_assert_pstr_eq(spec.binary, spellings[i].binary);
		VEC_EACH(name, spec.names)
			TEXT_APPEND(names, "%s ", *name);
		ck_assert_str_eq(names, spellings[i].names);
		window_spec_free(&spec);
	}
}

static const struct {
	const char *text, *said;
} mistakes[] = {
	{ "", "unknown kind" },
	{ "syscalls:read", "Did you mean 'syscall'?" },
	{ "syscall", "a name is missing" },
	{ "syscall:read,", "a name is missing" },
	{ "syscall:opnat", "Did you mean 'openat'?" },
	{ "syscall:zz*", "no syscall matches" },
	{ "syscall:syscall_512", "unknown syscall" },
	{ "region:", "a name is missing" },
	{ "tp:a:b", "two tracepoints" },
	{ "tp:a..b:c", "needs its system" },
	{ "tp:a:*..a:b", "named in full" },
	{ "func::main", "the binary is missing" },
	{ "func:std::sort", "no function 'std::sort'" },
	{ "func:nothing_such*", "no function matches" },
	{ "func:window*", "a run can probe 16" },
	{ "usdt:a..b", "the provider is missing" },
	{ "usdt::p:a..b", "the binary is missing" },
	{ "usdt:../a:p:b", "two probes" },
	{ "usdt:p:a*..b", "named in full" },
	{ "func:window_plan_ad", "Did you mean 'window_plan_add'?" },
	{ "func:libc:maloc", "Did you mean 'malloc'?" },
	{ "func:libc:window_plan_add", "no function 'window_plan_add'" },
	{ "func:libc:environ", "no function 'environ'" },
	{ "func:libc:memmove", "IFUNC" },
	{ "func:_start", "jumped to" },
	{ "func:libnone-such:f", "no program or library" },
	{ "func:/none/such:f", "No such file" },
	{ "func:/:f", "Is a directory" },
	{ "func:/etc/passwd:f", "neither an executable" },
};

static int add(struct window_plan *plan, const char *text, struct window_plan_subject subject,
	       struct error *error)
{
	struct machine *machine = machine_new("");
	const int code = window_plan_add(plan, machine, text, &subject, error);

	machine_free(machine);
	return code;
}

static void add_here(struct window_plan *plan, const char *text)
{
	struct error error = { "", "" };

	ck_assert_msg(!add(plan, text, (struct window_plan_subject){ .pid = getpid() }, &error),
		      "%s", error.cause);
}

START_TEST(mistakes_are_explained)
{
	for (size_t i = 0; i < ARRAY_LEN(mistakes); i++) {
		struct window_plan plan = { 0 };
		struct error error;

		ck_assert_int_lt(add(&plan, mistakes[i].text,
				     (struct window_plan_subject){ .pid = getpid() }, &error),
				 0);
		ck_assert_msg(strstr(error.cause, mistakes[i].said) ||
				      strstr(error.remedy, mistakes[i].said),
			      "%s. %s", error.cause, error.remedy);
		window_plan_free(&plan);
	}
}

START_TEST(syscalls_have_this_architectures_numbers)
{
	static const struct window_plan_syscall expected[] = {
		{ SYS_openat, "openat" },   { SYS_mmap, "mmap" }, { SYS_getpid, "getpid" },
		{ SYS_getppid, "getppid" }, { 462, "mseal" },     { 511, "syscall_511" },
	};
	struct window_plan plan = { 0 };

	add_here(&plan, "syscall:openat,mmap,openat,getpid");
	add_here(&plan, "syscall:getp*pid,mseal,syscall_511");
	ck_assert_uint_eq(plan.syscalls.len, ARRAY_LEN(expected));
	for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
		ck_assert_uint_eq(plan.syscalls.at[i].number, expected[i].number);
		ck_assert_str_eq(plan.syscalls.at[i].name, expected[i].name);
	}
	ck_assert(!plan.all_syscalls);
	add_here(&plan, "syscall:*");
	ck_assert(plan.all_syscalls);
#ifdef __x86_64__
	/* All but uretprobe and uprobe, which only a probe makes. */
	ck_assert_uint_eq(plan.syscalls.len, WINDOW_PLAN_SYSCALLS - 2);
#else
	ck_assert_uint_eq(plan.syscalls.len, WINDOW_PLAN_SYSCALLS);
#endif
	window_plan_free(&plan);
}

static void expect_code(const struct window_plan_probe *probe, const void *function)
{
	const int fd = open(probe->path, O_RDONLY);
	bool found = false;

	VEC_EACH(offset, probe->offsets) {
		char code[32];

		ck_assert_int_eq(pread(fd, code, sizeof(code), (off_t)*offset), sizeof(code));
		found |= memcmp(code, function, sizeof(code)) == 0;
	}
	close(fd);
	ck_assert_msg(found, "%s is elsewhere", probe->name);
}

START_TEST(offsets_lead_to_the_functions_code)
{
	const struct window_plan_subject subjects[] = { { .pid = getpid() },
							{ .command = "/proc/self/exe" } };

	for (size_t i = 0; i < ARRAY_LEN(subjects); i++) {
		void *libc = dlopen("libc.so.6", RTLD_NOW);
		struct window_plan plan = { 0 };
		struct error error;

		ck_assert_int_eq(add(&plan, "func:window_plan_add,getpgid,window_plan_add",
				     subjects[i], &error),
				 0);
		ck_assert_int_eq(
			add(&plan, "func:libc:glob", (struct window_plan_subject){ 0 }, &error), 0);
		ck_assert_uint_eq(plan.probes.len, 3);
		expect_code(&plan.probes.at[0], (const void *)window_plan_add);
		expect_code(&plan.probes.at[1], dlsym(libc, "getpgid"));
		expect_code(&plan.probes.at[2], dlsym(libc, "glob"));
		/* glibc keeps an older version of it for older programs. */
		ck_assert_uint_eq(plan.probes.at[2].offsets.len, 2);
		window_plan_free(&plan);
		dlclose(libc);
	}
}

START_TEST(libraries_go_by_short_names)
{
	ck_assert(libraries_name_matches("/lib/libc.so.6", "libc"));
	ck_assert(libraries_name_matches("/lib/libc.so.6", "libc.so"));
	ck_assert(libraries_name_matches("/lib/libc-2.28.so", "libc"));
	ck_assert(libraries_name_matches("/lib/libz.so.1.2.13", "libz.so.1"));
	ck_assert(!libraries_name_matches("/lib/libz.so.12", "libz.so.1"));
	ck_assert(!libraries_name_matches("/lib/libcap.so.2", "libc"));
	ck_assert(!libraries_name_matches("/lib/libc-client.so", "libc"));
}

START_TEST(a_function_needs_a_place)
{
	struct window_plan plan = { 0 };
	struct error error;

	ck_assert_int_eq(add(&plan, "func:main", (struct window_plan_subject){ 0 }, &error),
			 -ENOENT);
	ck_assert_str_eq(error.remedy, "Say where it is: func:BINARY:main");
}

SUITE(plan, windows_are_spelt, mistakes_are_explained, syscalls_have_this_architectures_numbers,
      offsets_lead_to_the_functions_code, libraries_go_by_short_names, a_function_needs_a_place);
