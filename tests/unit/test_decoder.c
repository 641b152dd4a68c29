/* Records against made-up formats, and against every format of this kernel. */
#include <event-parse.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "kernel/resolve/tracepoint_decode.h"
#include "kernel/split/record_text.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

/* libtraceevent 1.7 leaks a token of some formats. The other tests keep the check for leaks. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define FORGIVE_LEAKS() __lsan_disable()
#else
#define FORGIVE_LEAKS() (void)0
#endif

#define TRACING "sys/kernel/tracing/"
#define FIELD(declaration, offset, size)                                                           \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"

/* The common fields are those of a real-time kernel, which has one more than usual. */
/* clang-format off */
#define FORMAT(name, id, print) {                                                                  \
	TRACING "events/test/" name "/format",                                                     \
	"name: " name "\nID: " #id "\nformat:\n"                                                   \
	FIELD("unsigned short common_type", 0, 2)                                                  \
	FIELD("unsigned char common_flags", 2, 1)                                                  \
	FIELD("unsigned char common_preempt_count", 3, 1)                                          \
	FIELD("int common_pid", 4, 4)                                                              \
	FIELD("unsigned char common_preempt_lazy_count", 8, 1) "\n"                                \
	FIELD("char comm[8]", 12, 8)                                                               \
	FIELD("unsigned int pid", 20, 4)                                                           \
	FIELD("unsigned int zero", 24, 4) "\n"                                                     \
	"print fmt: " print }
/* clang-format on */

static const struct file formats[] = {
	FORMAT("plain", 1, "\"%s is %d/2\", REC->comm, REC->pid / 2"),
	FORMAT("unparsed", 2, "\"%s\", ({ unheard_of(REC->comm"),
	FORMAT("unknown_call", 3, "\"%d\", jiffies_to_fortnights(REC->pid)"),
	FORMAT("dividing", 4, "\"%d\", REC->pid / REC->zero"),
	FORMAT("character", 5, "\"%c pid=%d\", REC->zero, REC->pid"),
	FORMAT("masked", 7,
	       "\"%s\", __print_symbolic(REC->pid & (1 | 2), { 2, \"two\" }, { 3, \"three\" })"),
	{ TRACING "events/test/masked/id", "7" },
	FORMAT("line", 6, "\"%3d%%\\n\", REC->pid"),
	{ 0 },
};

struct made_up {
	uint16_t type;
	uint8_t common[10];
	char comm[8];
	uint32_t pid, zero;
};

struct bench {
	char *root;
	struct tracefs tracefs;
	struct tracepoint_decoder decoder;
	struct made_up record;
	char text[256];
};

/* With no files, it is this machine. */
static struct bench *set_up(const struct file *files)
{
	struct bench *bench = alloc_array(1, sizeof(*bench));

	bench->root = files ? tree_plant(files) : NULL;
	bench->tracefs.root = files ? bench->root : "";
	bench->decoder = (struct tracepoint_decoder){ &bench->tracefs, NULL };
	bench->record = (struct made_up){ .comm = "worker", .pid = 42 };
	return bench;
}

static void tear_down(struct bench *bench)
{
	tracepoint_decoder_free(&bench->decoder);
	tracefs_release(&bench->tracefs);
	if (bench->root)
		tree_fell(bench->root);
	free(bench);
}

static struct raw_record record_of(struct bench *bench, const char *name)
{
	struct error error = { 0 };
	const int id = tracepoint_decoder_learn(&bench->decoder, name, &error);

	ck_assert_msg(id > 0, "%s", error.cause);
	bench->record.type = (uint16_t)id;
	return (struct raw_record){ &bench->record, sizeof(bench->record) };
}

static const char *print(struct bench *bench, struct raw_record record)
{
	tracepoint_decoder_print(&bench->decoder, record, bench->text, sizeof(bench->text));
	return bench->text;
}

START_TEST(an_extra_common_field_moves_nothing_out_of_place)
{
	struct bench *bench = set_up(formats);
	const struct raw_record record = record_of(bench, "test:plain");
	uint64_t pid = 0;

	ck_assert_str_eq(print(bench, record), "worker is 21/2");
	ck_assert(tracepoint_decoder_field(&bench->decoder, record, "pid", &pid));
	ck_assert_uint_eq(pid, 42);
	ck_assert(!tracepoint_decoder_field(&bench->decoder, record, "tid", &pid));
	tear_down(bench);
}

START_TEST(a_print_format_that_cannot_be_followed_gives_the_fields)
{
	static const char *const names[] = { "test:unparsed", "test:unknown_call", "test:dividing",
					     "test:character" };
	struct bench *bench = set_up(formats);

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		ck_assert_str_eq(print(bench, record_of(bench, names[i])),
				 "comm=worker pid=42 zero=0");
	tear_down(bench);
}

START_TEST(odd_records_and_texts_are_told_as_they_are)
{
	struct bench *bench = set_up(formats);
	struct raw_record record = record_of(bench, "test:line");
	struct error error = { 0 };
	char cut[10];

	ck_assert_str_eq(print(bench, record), " 42%");
	record = record_of(bench, "test:unparsed");
	tracepoint_decoder_print(&bench->decoder, record, cut, sizeof(cut));
	ck_assert_str_eq(cut, "comm=w...");
	record.size = offsetof(struct made_up, pid);
	ck_assert_str_eq(print(bench, record), "comm=worker");
	bench->record.type = 99;
	ck_assert_str_eq(print(bench, record), "(20 bytes of an unknown format)");
	ck_assert_int_lt(tracepoint_decoder_learn(&bench->decoder, "test:absent", &error), 0);
	ck_assert_str_eq(error.cause, "cannot read the format of test:absent");
	tear_down(bench);
}

START_TEST(a_mask_that_libtraceevent_misreads_is_named_right)
{
	struct bench *bench = set_up(formats);
	const struct raw_record record = record_of(bench, "test:masked");
	struct record_text *text = record_text_new(&bench->tracefs, "test:masked");

	ck_assert(!record_text_gist(text, record, bench->text, sizeof(bench->text)));
	ck_assert(record_text_fields(text, record, bench->text, sizeof(bench->text)));
	ck_assert_str_eq(bench->text, "comm=worker pid=two zero=0");
	bench->record.pid = 40;
	record_text_fields(text, record, bench->text, sizeof(bench->text));
	ck_assert_str_eq(bench->text, "comm=worker pid=40 zero=0");
	record_text_fields(text,
			   (struct raw_record){ record.bytes, offsetof(struct made_up, zero) },
			   bench->text, sizeof(bench->text));
	ck_assert_str_eq(bench->text, "comm=worker pid=40 zero=(unreadable)");
	record_text_free(text);
	tear_down(bench);
}

enum {
	TAIL = 8192, /* where the strings and arrays of varying length are */
	TAIL_SIZE = 256,
};

/* Every number is `number`, and every string is "x". */
static void invent(unsigned char *bytes, const struct tep_event *event, unsigned char number)
{
	const uint16_t type = (uint16_t)event->id;

	memset(bytes, 0, TAIL + TAIL_SIZE);
	memcpy(bytes, &type, sizeof(type));
	bytes[TAIL] = 'x';
	for (const struct tep_format_field *at = event->format.fields; at; at = at->next) {
		const int base = at->flags & TEP_FIELD_IS_RELATIVE ? at->offset + at->size : 0;
		const uint32_t place = 32U << 16 | (uint32_t)(TAIL - base);

		ck_assert_int_le(at->offset + at->size, TAIL);
		if (at->flags & TEP_FIELD_IS_DYNAMIC)
			memcpy(bytes + at->offset, &place, sizeof(place));
		else
			bytes[at->offset] = at->flags & TEP_FIELD_IS_STRING ? 'x' : number;
	}
}

static void check_format(struct bench *bench, const char *name)
{
	unsigned char bytes[TAIL + TAIL_SIZE];
	struct error error = { 0 };
	const int id = tracepoint_decoder_learn(&bench->decoder, name, &error);

	ck_assert_msg(id >= 0, "%s", error.cause);
	const struct tep_event *event = tep_find_event(bench->decoder.parser, id);

	for (unsigned char number = 0; number < 2; number++) {
		invent(bytes, event, number);
		const char *text = print(bench, (struct raw_record){ bytes, sizeof(bytes) });

		ck_assert_msg(*text || event->format.nr_fields < 2, "%s gives no text", name);
		ck_assert_msg(!strstr(text, "FAILED TO PARSE") && !strstr(text, "unknown format") &&
				      !strstr(text, ">c<"),
			      "%s gives: %s", name, text);
	}
}

START_TEST(every_format_of_this_kernel_gives_text)
{
	struct bench *bench = set_up(NULL);
	name_list names = tracefs_match(&bench->tracefs, "*:*");

	if (!names.len)
		printf("ok - decoder:every_format # skip %s\n", bench->tracefs.why.cause);
	FORGIVE_LEAKS();
	VEC_EACH(name, names)
		check_format(bench, *name);
	name_list_free(&names);
	tear_down(bench);
}

SUITE(decoder, a_mask_that_libtraceevent_misreads_is_named_right,
      an_extra_common_field_moves_nothing_out_of_place,
      a_print_format_that_cannot_be_followed_gives_the_fields,
      odd_records_and_texts_are_told_as_they_are, every_format_of_this_kernel_gives_text);
