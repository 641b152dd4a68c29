/* The keys of --by and their values: on a made-up tracepoint, and on every one of this kernel. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/resolve/machine.h"
#include "kernel/split/split_keys.h"
#include "kernel/split/split_plan.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

#define EVENTS "sys/kernel/tracing/events/"
#define FIELD(declaration, offset, size, sign)                                                     \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"
#define KERNEL_ADDRESS UINT64_C(0xffff888012345678)

/* clang-format off */
#define TRACEPOINT(path, fields, print)                                                            \
	{ EVENTS path "/id", "7" },                                                                \
	{ EVENTS path "/format", "name: x\nID: 7\nformat:\n"                                       \
	  FIELD("unsigned short common_type", 0, 2, 0) FIELD("int common_pid", 4, 4, 1) "\n"       \
	  fields "\nprint fmt: " print "\n" }

static const struct file files[] = {
	{ EVENTS "test/enable", "0" },
	TRACEPOINT("test/numbers",
		FIELD("short small", 8, 2, 1) FIELD("bool flag", 10, 1, 0)
		FIELD("char letter", 11, 1, 0) FIELD("unsigned int bytes", 12, 4, 0)
		FIELD("long state", 16, 8, 1) FIELD("void * object", 24, 8, 0)
		FIELD("unsigned long address", 32, 8, 0) FIELD("int ret", 40, 4, 1)
		FIELD("dev_t dev", 44, 4, 0) FIELD("int code", 48, 4, 1)
		FIELD("int pid", 52, 4, 1) FIELD("int share", 56, 4, 1)
		FIELD("int unknown", 60, 4, 1) FIELD("u64 wide", 64, 8, 0)
		FIELD("int sign", 72, 4, 1),
		"\"%*d %d%% %c %s \\\"%u\\\" state=%s%s %p %lx %d %s %s %s %s %s\", 3, REC->small, "
		"REC->flag, REC->letter, ({ unheard_of(1, 2); }), REC->bytes, "
		"REC->state & 3 ? __print_flags(REC->state & (1 | 2), \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "
		"REC->state & 4 ? \"+\" : \"\", REC->object, REC->address, REC->ret, "
		"__print_symbolic(REC->code, { -2, \"minus two\" }, { -1, \"minus one\" }, { 1, \"one\" }), "
		"100 / REC->share ? \"some\" : \"none\", "
		"__print_symbolic(REC->unknown, { NO_SUCH_NAME, \"wrong\" }), "
		"__print_flags(REC->wide, \"|\", { (1ULL << 63), \"top\" }, { 1, \"low\" }), "
		"REC->sign < 0 ? \"below\" : \"above\""),
	TRACEPOINT("test/arrays",
		FIELD("char comm[16]", 8, 16, 0) FIELD("__u8 v4[4]", 24, 4, 0)
		FIELD("__u8 v6[16]", 28, 16, 0) FIELD("__u8 peer[28]", 44, 28, 0)
		FIELD("u8 mac[6]", 72, 6, 0) FIELD("__rel_loc char[] near", 80, 4, 0)
		FIELD("__data_loc u8[] data", 84, 4, 0) FIELD("__data_loc cpumask_t cpus", 88, 4, 0)
		FIELD("__data_loc u64[] words", 92, 4, 0) FIELD("const char * label", 96, 8, 0)
		FIELD("int pair[2]", 104, 8, 1) FIELD("char rest[]", 112, 0, 0),
		"\"%s %pI4 %pI6c %pISpc %pM %s %s %s %s %d,%d\", REC->comm, REC->v4, REC->v6, "
		"REC->peer, REC->mac, __get_rel_str(near), "
		"__print_hex(__get_dynamic_array(data), __get_dynamic_array_len(data)), "
		"__get_cpumask(cpus), REC->label, REC->pair[0], REC->pair[1]"),
	TRACEPOINT("syscalls/sys_enter_call",
		FIELD("int __syscall_nr", 8, 4, 1) FIELD("int dfd", 16, 8, 0)
		FIELD("const char * filename", 24, 8, 0) FIELD("const char * buf", 32, 8, 0)
		FIELD("umode_t mode", 40, 8, 0) FIELD("__data_loc char[] __filename_val", 48, 4, 0),
		"\"dfd: 0x%08lx\", ((unsigned long)(REC->dfd))"),
	{ "sys/dev/block/README", "" },
	{ 0 },
};
/* clang-format on */

struct bench {
	char *root;
	struct machine *machine;
	struct split_plan plan;
	struct error error;
	char text[SPLIT_VALUE_SIZE];
};

static struct bench open_bench(void)
{
	struct bench bench = { .root = tree_plant(files) };
	char link[PATH_MAX];

	TEXT_FORMAT(link, "%s/sys/dev/block/254:16", bench.root);
	ck_assert_int_eq(symlink("../../devices/block/vdb", link), 0);
	bench.machine = machine_new(bench.root);
	return bench;
}

static void close_bench(struct bench *bench)
{
	split_plan_free(&bench->plan);
	machine_free(bench->machine);
	if (bench->root)
		tree_fell(bench->root);
}

static int plan(struct bench *bench, const char *list, const char *keys, const char *sum)
{
	event_list events = { 0 };
	id_set ids = { 0 };

	split_plan_free(&bench->plan);
	bench->plan = (struct split_plan){ 0 };
	ck_assert_msg(!resolve_events(bench->machine, list, &events, &bench->error), "%s",
		      bench->error.cause);
	for (size_t id = 0; id < events.len; id++)
		ids_add(&ids, (int)id);
	const int code = split_plan_events(&bench->plan, bench->machine,
					   (struct split_words){ list, keys, sum }, &events, &ids,
					   &bench->error);

	VEC_FREE(events);
	VEC_FREE(ids);
	return code;
}

static const struct split_field *choose(struct bench *bench, const char *event, const char *key)
{
	ck_assert_msg(!plan(bench, event, key, NULL), "%s", bench->error.cause);
	return bench->plan.targets.at->layout.keys;
}

static const char *print(struct bench *bench, uint64_t number, const void *bytes)
{
	split_plan_print(bench->plan.targets.at, 0, (struct split_value){ number, bytes },
			 bench->text, sizeof(bench->text));
	return bench->text;
}

START_TEST(numbers_read_as_people_know_them)
{
	static const struct {
		const char *key;
		int64_t value;
		const char *text;
	} cases[] = {
		{ "small", -5, "-5" },
		{ "flag", 1, "true" },
		{ "letter", 'x', "x" },
		{ "bytes", 4096, "4096" },
		{ "state", 0, "R" },
		{ "state", 4, "R+" },
		{ "state", 3, "S|D" },
		{ "object", 0x1000, "0x1000" },
		{ "object", (int64_t)KERNEL_ADDRESS, "ptr#1" },
		{ "address", (int64_t)KERNEL_ADDRESS, "ptr#1" },
		{ "address", 255, "0xff" },
		{ "address", -1, "0xffffffffffffffff" },
		{ "ret", -2, "ENOENT" },
		{ "ret", 2, "2" },
		{ "ret", -5000, "-5000" },
		{ "dev", 254 << 20 | 16, "vdb" },
		{ "dev", 23, "0:23" },
		{ "code", -1, "minus one" },
		{ "code", -2, "minus two" },
		{ "code", -3, "-3" },
		{ "share", 0, "0" },
		{ "unknown", 0, "0" },
		{ "unknown", -1, "-1" },
		{ "wide", 0, "0" },
		{ "wide", 5, "low|0x4" },
		{ "sign", -1, "-1" },
		{ "bytes:log2", 0, "0" },
		{ "bytes:log2", 1, "1" },
		{ "bytes:log2", 2, "2..4" },
		{ "bytes:log2", 10, "512..1K" },
		{ "bytes:log2", 13, "4K..8K" },
		{ "address:log2", 64, "8E..16E" },
		{ "small:log2", -1, "-1" },
		{ "small:log2", -3, "-8..-4" },
	};
	struct bench bench = open_bench();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_int_eq(choose(&bench, "test:numbers", cases[i].key)->source,
				 SPLIT_NUMBER);
		ck_assert_str_eq(print(&bench, (uint64_t)cases[i].value, NULL), cases[i].text);
	}
	close_bench(&bench);
}
END_TEST

START_TEST(arrays_read_as_people_know_them)
{
	static const struct {
		const char *key;
		enum split_source source;
		uint64_t size;
		char bytes[32];
		const char *text;
	} cases[] = {
		{ "comm", SPLIT_STRING, 2, "shell", "sh" },
		{ "comm", SPLIT_STRING, 0, "", "(empty)" },
		{ "comm", SPLIT_STRING, 6, "(null)", "\"(null)\"" },
		{ "task.comm", SPLIT_COMM, 16, "sh", "sh" },
		{ "v4", SPLIT_ARRAY, 4, { 127, 0, 0, 1 }, "127.0.0.1" },
		{ "v6", SPLIT_ARRAY, 16, { [15] = 1 }, "::1" },
		{ "peer", SPLIT_ARRAY, 28, { 2, 0, 1, 2, 10, 0, 0, 9 }, "10.0.0.9:258" },
		{ "peer", SPLIT_ARRAY, 28, { 10, 0, 0, 80, [23] = 1 }, "[::1]:80" },
		{ "mac", SPLIT_ARRAY, 6, { 2, 0, 0, 0, 0, 31 }, "02:00:00:00:00:1f" },
		{ "near", SPLIT_DYNAMIC_STRING, 2 | BYTES_CUT, "ab", "ab..." },
		{ "data", SPLIT_DYNAMIC_ARRAY, 3, { 'a', 0, 15 }, "61000f" },
		{ "cpus", SPLIT_DYNAMIC_ARRAY, 2, "\x8d\x81", "0,2-3,7-8,15" },
		{ "words", SPLIT_DYNAMIC_ARRAY, 16, "\x10\0\0\0\0\0\0\0\0\0\0\0\x80\x88\xff\xff",
		  "{0x10,ptr#1}" },
		{ "pair", SPLIT_ARRAY, 8, "\x0c\0\0\0\xff\xff\xff\xff", "{12,-1}" },
		{ "label", SPLIT_KERNEL_STRING, BYTES_ABSENT, "", "(null)" },
		{ "label", SPLIT_KERNEL_STRING, BYTES_UNREADABLE, "", "(unreadable)" },
	};
	struct bench bench = open_bench();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_int_eq(choose(&bench, "test:arrays", cases[i].key)->source,
				 cases[i].source);
		ck_assert_str_eq(print(&bench, cases[i].size, cases[i].bytes), cases[i].text);
	}
	ck_assert(choose(&bench, "test:arrays", "near")->is_relative);
	close_bench(&bench);
}
END_TEST

START_TEST(different_values_read_differently)
{
	struct bench bench = open_bench();
	char bytes[SPLIT_TEXT_SIZE] = "";

	choose(&bench, "test:numbers", "state");
	ck_assert_str_eq(print(&bench, 1, NULL), "S");
	ck_assert_str_eq(print(&bench, 9, NULL), "S (0x9)");
	ck_assert_str_eq(print(&bench, 1, NULL), "S");
	choose(&bench, "test:numbers", "object");
	ck_assert_str_eq(print(&bench, KERNEL_ADDRESS, NULL), "ptr#1");
	ck_assert_str_eq(print(&bench, KERNEL_ADDRESS + 8, NULL), "ptr#2");
	ck_assert_str_eq(print(&bench, KERNEL_ADDRESS, NULL), "ptr#1");
	choose(&bench, "test:arrays", "data");
	ck_assert_str_eq(strchr(print(&bench, sizeof(bytes), bytes), '.'), "...");
	bytes[sizeof(bytes) - 1] = 1;
	ck_assert_str_eq(strchr(print(&bench, sizeof(bytes), bytes), '.'), "... #2");
	close_bench(&bench);
}
END_TEST

START_TEST(arguments_of_syscalls_have_their_declared_types)
{
	static const char event[] = "syscalls:sys_enter_call";
	struct bench bench = open_bench();
	const struct split_field *field = choose(&bench, event, "dfd");

	ck_assert(field->size == 4 && field->is_signed);
	ck_assert_str_eq(print(&bench, (uint64_t)-100, NULL), "AT_FDCWD");
	ck_assert_str_eq(print(&bench, 12, NULL), "12");
	ck_assert_int_eq(choose(&bench, event, "filename")->source, SPLIT_USER_STRING);
	ck_assert_int_eq(choose(&bench, event, "buf")->source, SPLIT_NUMBER);
	choose(&bench, event, "mode");
	ck_assert_str_eq(print(&bench, 0644, NULL), "0644");
	close_bench(&bench);
}
END_TEST

START_TEST(keys_that_cannot_apply_are_refused_with_a_remedy)
{
	static const struct {
		const char *event, *keys, *sum, *cause, *remedy;
	} cases[] = {
		{ "test:numbers", "byts", NULL, "no field 'byts'",
		  "mean 'bytes'? Its fields are small, flag" },
		{ "test:*", "comm,mac", NULL, "test:numbers has no field 'mac'; it is one of the 2",
		  "task.pid" },
		{ "test:numbers", "path", NULL, "no field 'path'",
		  "--in syscall:openat --by path" },
		{ "test:numbers", "common_pid", NULL, "does not show", "tid" },
		{ "test:numbers", "state:log2", NULL, "is any of S, D, R",
		  "small, bytes, address" },
		{ "test:numbers", NULL, "object", "is a pointer", "bytes" },
		{ "test:numbers", NULL, "cpu", "not one of its fields", "bytes" },
		{ "test:numbers", "bytes:log", NULL, "':log'", "bytes:log2" },
		{ "test:numbers", "bytes,", NULL, "empty", "commas" },
		{ "test:numbers", "cpu,cpu", NULL, "twice", "" },
		{ "test:numbers", "cpu,tid,pid,ret,dev", NULL, "at most 4", "second --by" },
		{ "test:arrays", "rest", NULL, "does not show", "record" },
		{ "syscalls:sys_enter_call", "__filename_val", NULL, "does not show",
		  "itself: filename." },
		{ "task-clock", "site", NULL, "no single hits", "record" },
		{ "page-faults", "com", NULL, "no key 'com'", "mean 'comm'" },
		{ "page-faults", "comm", "bytes", "has no fields", "" },
		{ "duration_time", "comm", NULL, "cannot be split", "task-clock" },
	};
	struct bench bench = open_bench();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		ck_assert_int_lt(plan(&bench, cases[i].event, cases[i].keys, cases[i].sum), 0);
		ck_assert_msg(strstr(bench.error.cause, cases[i].cause) &&
				      strstr(bench.error.remedy, cases[i].remedy),
			      "%s. %s", bench.error.cause, bench.error.remedy);
	}
	close_bench(&bench);
}
END_TEST

START_TEST(a_field_wins_over_a_common_key)
{
	struct bench bench = open_bench();

	ck_assert_int_eq(plan(&bench, "test:numbers", "pid,task.pid,tid,small:log2", "ret"), 0);
	const struct split_layout *layout = &bench.plan.targets.at->layout;

	ck_assert_int_eq(layout->keys[0].offset, 52);
	ck_assert_int_eq(layout->keys[1].source, SPLIT_PID);
	ck_assert_int_eq(layout->keys[2].source, SPLIT_TID);
	ck_assert(layout->keys[3].is_log2 && bench.plan.info.keys[3].flags == SPLIT_KEY_HISTOGRAM);
	ck_assert(layout->sum.offset == 40 && layout->sum.is_signed);
	ck_assert_int_eq(plan(&bench, "test:numbers", NULL, "bytes"), 0);
	ck_assert_uint_eq(bench.plan.info.key_count, 0);
	close_bench(&bench);
}
END_TEST

/* Each value must have a text of its own, and the kernel's address must not be in it. */
static void print_samples(struct bench *bench, size_t key, const char *name)
{
	static const uint64_t samples[] = { 0, 1, 2, 3, 64, (uint64_t)-2, KERNEL_ADDRESS };
	const struct split_target *target = bench->plan.targets.at;
	const struct split_field *field = &target->layout.keys[key];
	const bool has_bytes = split_source_has_bytes(field->source);
	const unsigned spare_bits = has_bytes ? 0 : 64 - 8U * field->size;
	char texts[ARRAY_LEN(samples)][SPLIT_VALUE_SIZE];

	for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
		const uint64_t bytes[SPLIT_TEXT_SIZE / 8] = { samples[i] },
						       high = samples[i] << spare_bits;
		struct split_value value = { field->is_signed
						     ? (uint64_t)((int64_t)high >> spare_bits)
						     : high >> spare_bits,
					     NULL };

		if (has_bytes)
			value = (struct split_value){ sizeof(uint64_t), bytes };
		split_plan_print(target, key, value, texts[i], sizeof(*texts));
		if (!texts[i][0] || strstr(texts[i], "ffff888012345678"))
			ck_abort_msg("%s of %s reads '%s'", name, target->event.info.name,
				     texts[i]);
		/* An error is the same with either sign. */
		for (size_t j = 0; j < i && !has_bytes; j++)
			if (text_equal(texts[i], texts[j]) && !text_equal(texts[i], "ENOENT"))
				ck_abort_msg("two values of %s of %s read '%s'", name,
					     target->event.info.name, texts[i]);
		if (getenv("EVTOP_SWEEP"))
			printf("%s%s%s", i ? "" : name, i ? " | " : ": ", texts[i]);
	}
	if (getenv("EVTOP_SWEEP"))
		printf("\n");
}

static void sweep_tracepoint(struct bench *bench, const char *name)
{
	struct event event = { .info.kind = EVENT_TRACEPOINT };
	split_key_list keys = { 0 };

	TEXT_COPY(event.info.name, name);
	TEXT_COPY(event.info.canonical, name);
	ck_assert_int_eq(split_keys_of_event(bench->machine, &event.info, &keys, &bench->error), 0);
	if (getenv("EVTOP_SWEEP"))
		printf("== %s\n", name);
	for (size_t first = 0, count; first < keys.len && keys.at[first].is_field; first += count) {
		char list[SPLIT_KEYS_MAX * SPLIT_NAME_SIZE] = "";

		for (count = 0; count < SPLIT_KEYS_MAX && keys.at[first + count].is_field; count++)
			TEXT_APPEND(list, "%s%s", count ? "," : "", keys.at[first + count].name);
		split_plan_free(&bench->plan);
		bench->plan = (struct split_plan){ 0 };
		if (split_plan_events(&bench->plan, bench->machine,
				      (struct split_words){ name, list, NULL },
				      &(event_list){ &event, 1, 1 },
				      &(id_set){ &(int32_t){ 0 }, 1, 1 }, &bench->error))
			ck_abort_msg("%s", bench->error.cause);
		for (size_t key = 0; key < count; key++)
			print_samples(bench, key, keys.at[first + key].name);
	}
	VEC_FREE(keys);
}

/* It takes one tracepoint in 40. With EVTOP_SWEEP set it takes all, and prints their values. */
START_TEST(every_field_of_this_kernel_is_a_key)
{
	struct bench bench = { .machine = machine_new("") };
	name_list names = tracefs_match(&bench.machine->tracefs, "*:*");

	if (!names.len)
		printf("ok - split_plan:every_field # skip %s\n", bench.machine->tracefs.why.cause);
	for (size_t i = 0; i < names.len; i += getenv("EVTOP_SWEEP") ? 1 : 40)
		if (!text_starts_with(names.at[i], "ftrace:"))
			sweep_tracepoint(&bench, names.at[i]);
	name_list_free(&names);
	close_bench(&bench);
}
END_TEST

SUITE(split_plan, numbers_read_as_people_know_them, arrays_read_as_people_know_them,
      different_values_read_differently, arguments_of_syscalls_have_their_declared_types,
      keys_that_cannot_apply_are_refused_with_a_remedy, a_field_wins_over_a_common_key,
      every_field_of_this_kernel_is_a_key);
