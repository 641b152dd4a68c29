/* The exit finder, on code that is written out as bytes. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kernel/uprobe/exits.h"
#include "kernel/uprobe/instruction.h"
#include "tests/unit/suites.h"

enum {
	TEXT = 0x1000,
	DATA = 0x2000,
	IMPORT = 0x3000, /* a pointer to `puts` */
	ROOM = 256,
};

enum trait {
	UNSIZED = 1,
	HAS_FRAME = 2,      /* after its first instruction */
	HAS_EXCEPTIONS = 4, /* the data is its exception table */
	IS_GO = 8,
};

/*
 * Code and data are hexadecimal numbers, of a byte or a word each. A bar starts another function.
 * `exits` has each one's offset and a letter for its kind, and a question mark if there may be
 * more.
 */
struct example {
	const char *what, *code, *exits, *data;
	unsigned traits;
};

/* clang-format off */
static const struct example x86_examples[] = {
	{ "a single return", "c3", .exits = "0r" },
	{ "a return's byte inside an instruction", "b8 c3 c3 c3 c3 c3", .exits = "5r" },
	{ "two ways out, with prefixes", "f3 0f 1e fa 74 02 f3 c3 f2 c3", .exits = "6r 8r" },
	{ "AVX-512", "62 f1 fd 48 ef c3 62 f1 fe 48 6f 07 c3", .exits = "cr" },
	{ "data that is jumped over", "eb 02 c3 c3 c3", .exits = "4r" },
	{ "data after the last return", "c3 c3 c3", .exits = "0r" },
	{ "a call that ends the function", "e8 00 00 00 00 90 | c3", .exits = "" },
	{ "named data after a call", "48 8d 05 05 00 00 00 e8 00 10 00 00 c3", .exits = "" },
	{ "data that is read only later", "74 06 e8 00 10 00 00 c3 e8 00 10 00 00 8a 05 f4 ff ff ff c3",
	  .exits = "13r" },
	{ "nonsense after a call", "74 0a e8 00 10 00 00 74 01 c3 06 90 c3", .exits = "cr ?" },
	{ "an unknown instruction", "74 01 c3 06 c3", .exits = "2r ?" },
	{ "an instruction that crosses the end", "74 01 c3 b8 c3 | c3 c3 c3 c3", .exits = "2r ?" },
	{ "a return that is also an operand", "74 01 b0 c3 c3", .exits = "4r ?" },
	{ "a jump past a lock", "74 01 f0 ff 07 c3", .exits = "5r" },
	{ "no size and no call", "74 01 c3 c3 c3", "2r 3r", .traits = UNSIZED },
	{ "no size, and a call", "74 01 c3 e8 00 10 00 00 c3", "2r ?", .traits = UNSIZED },
	{ "a single jump", "eb 01 | c3 | c3", .exits = "3r" },
	{ "a conditional tail call", "75 01 c3 | c3", .exits = "2r 3r" },
	{ "a cold part that comes back", "75 02 c3 c3 | eb fd", .exits = "2r 3r" },
	{ "running on into the next function", "31 c0 | c3", .exits = "2r" },
	{ "a jump to no code", "e9 00 00 10 00", .exits = "0a ?" },
	{ "a tail call through a register", "ff e6", .exits = "0a" },
	{ "a tail call through the GOT", "ff 25 fa 1f 00 00", .exits = "0i" },
	{ "a tail call through the PLT", "eb 00 | f3 0f 1e fa f2 ff 25 f3 1f 00 00", .exits = "0i" },
	{ "a conditional one", "75 01 c3 | ff 25 f7 1f 00 00", .exits = "2r 3i" },
	{ "a loop to the first instruction", "ff cf 75 fc c3", .exits = "2e 4r" },
	{ "a table of offsets", "48 8d 15 f9 0f 00 00 48 63 04 ba 48 01 d0 ff e0 c3 c3",
	  "ew 10r 11r", .data = "fffff010 fffff011" },
	{ "a table that leads into an instruction",
	  "48 8d 15 f9 0f 00 00 48 63 04 ba 48 01 d0 ff e0 c3 b0 c3 c3", "ew 10r ?",
	  .data = "fffff010 fffff012" },
	{ "data beside a switch", "3e ff 24 fd 00 20 00 00 c3 c3", "8r ?", .data = "00001008 00000000" },
	{ "a table of other functions", "ff 24 fd 00 20 00 00 | c3", "0a", .data = "00001007 00000000" },
	{ "a jump with the frame built", "55 ff e0 5d c3", "1w ?", .traits = HAS_FRAME },
	{ "a landing pad", "e8 00 10 00 00 c3 c3 c3", "5r 7r", "ff ff 01 04 00 05 07 00", HAS_EXCEPTIONS },
	{ "Go, which recovers and grows its stack", "76 02 c3 c3 e8 00 10 00 00 eb f5 cc", "2r 3r 9e",
	  .traits = IS_GO },
};

static const struct example arm64_examples[] = {
	{ "a single return", "d65f03c0", .exits = "0r" },
	{ "bti and a signed return address", "d503245f d503233f d50323bf d65f03c0", .exits = "cr" },
	{ "retaa, which is probed one before", "d503233f a9be7bfd a8c27bfd d65f0bff", .exits = "8r+32" },
	{ "retaa that is jumped to", "d503233f b4000040 d503201f d65f0bff", .exits = "?" },
	{ "each kind of branch", "54000080 b4000080 36000080 d65f03c0 d65f03c0 d65f03c0 d65f03c0",
	  .exits = "cr 10r 14r 18r" },
	{ "a literal after a call", "18000040 94000400 d65f03c0", .exits = "" },
	{ "a single jump", "14000002 | d65f03c0 | d65f03c0", .exits = "8r" },
	{ "a tail call through a register", "d61f0200", .exits = "0a" },
	{ "a tail call through the PLT", "14000001 | d503245f d0000010 f9400211 91000210 d61f0220",
	  .exits = "0i" },
	{ "a switch, and a literal", "18000082 8b208820 d61f0000 d65f03c0 d65f03c0 d65f03c0",
	  .exits = "8w cr 14r" },
	{ "a tail call that the unwind table leaves out", "a9bf7bfd a8c17bfd d61f0200", "8a",
	  .traits = HAS_FRAME },
	{ "a loop to the first instruction", "f1000400 54ffffe1 d65f03c0", .exits = "4e 8r" },
	{ "such a loop inside an exclusive pair", "d503201f 885f7c01 35ffffc1 88027c01 d65f03c0",
	  .exits = "10r ?" },
};
/* clang-format on */

struct program {
	struct code code;
	uint8_t text[ROOM], data[ROOM];
};

/* Returns the size. Adds to `functions` unless that is NULL. */
static uint64_t parse(const char *text, uint8_t *bytes, code_range_list *functions)
{
	uint64_t size = 0, start = 0;

	for (char *end; text; text = *end ? end + strspn(end, " ") : NULL) {
		uint64_t number = strtoull(text, &end, 16);

		for (const char *digit = text; digit < end; digit += 2, number >>= 8)
			bytes[size++] = (uint8_t)number;
		if (functions && (*end == '|' || !*end)) {
			*VEC_PUSH(*functions) =
				(struct code_range){ TEXT + start, .end = TEXT + size };
			start = size;
		}
		end += *end == '|';
	}
	return size;
}

static struct code_frame built_after_entry(void *context, uint64_t address)
{
	(void)context;
	return (struct code_frame){ .state = address == TEXT ? FRAME_EMPTY : FRAME_BUILT };
}

static void load(struct program *program, enum code_machine machine, const struct example *example)
{
	struct code *code = &program->code;
	struct error error;

	ck_assert_int_eq(instruction_prepare(machine, &error), 0);
	*program = (struct program){ .code.machine = machine };
	const uint64_t size = parse(example->code, program->text, &code->symbols);

	parse(example->data, program->data, NULL);
	*VEC_PUSH(code->segments) = (struct code_segment){ TEXT, size, program->text, true };
	*VEC_PUSH(code->segments) = (struct code_segment){ DATA, ROOM, program->data, false };
	*VEC_PUSH(code->pointers) = (struct code_pointer){ IMPORT, 0, "puts", true };
	if (example->traits & UNSIZED)
		code->symbols.len = 0;
	if (example->traits & HAS_FRAME)
		code->frame_at = built_after_entry;
	if (example->traits & HAS_EXCEPTIONS)
		*VEC_PUSH(code->unwind_entries) =
			(struct code_range){ TEXT, TEXT + size, DATA, false };
	if (example->traits & IS_GO)
		code->go = (struct code_range){ TEXT, .end = TEXT + size };
}

static struct exits find(const struct code *code)
{
	uint64_t entry = TEXT;

	return exits_find(code, &(address_list){ &entry, 1, 1 });
}

static void expect_exits(enum code_machine machine, const struct example *example)
{
	static const char letters[] = { [EXIT_RETURN] = 'r',
					[EXIT_AWAY] = 'a',
					[EXIT_IMPORT] = 'i',
					[EXIT_TO_ENTRY] = 'e',
					[EXIT_WITHIN] = 'w' };
	struct program program;
	char found[128] = "";

	load(&program, machine, example);
	struct exits exits = find(&program.code);

	VEC_EACH(exit, exits.found) {
		TEXT_APPEND(found, " %" PRIx64 "%c", exit->address - TEXT, letters[exit->kind]);
		if (exit->depth)
			TEXT_APPEND(found, "+%u", exit->depth);
	}
	if (exits.incomplete)
		TEXT_APPEND(found, " ?");
	ck_assert_msg(text_equal(found + (found[0] != 0), example->exits), "%s: found '%s'",
		      example->what, found);
	exits_free(&exits);
	code_free(&program.code);
}

START_TEST(x86_exits_are_those_that_control_reaches)
{
	for (size_t i = 0; i < ARRAY_LEN(x86_examples); i++)
		expect_exits(CODE_X86_64, &x86_examples[i]);
	/* In 64 bits, 48 would be a prefix, and the instruction would take in the first return. */
	expect_exits(CODE_X86_32, &(struct example){ "32 bits", "48 b8 00 00 00 00 c3 00 00 00 c3",
						     .exits = "6r" });
}

START_TEST(arm64_exits_are_those_that_control_reaches)
{
	for (size_t i = 0; i < ARRAY_LEN(arm64_examples); i++)
		expect_exits(CODE_ARM64, &arm64_examples[i]);
}

START_TEST(an_entry_is_probed_where_the_kernel_can)
{
	static const struct {
		enum code_machine machine;
		const char *code;
		uint64_t probe;
	} entries[] = {
		{ CODE_X86_64, "f3 0f 1e fa c3", TEXT },
		{ CODE_X86_64, "c5 f9 eb c0 c3", TEXT + 4 },       /* vpor has the opcode of jmp */
		{ CODE_X86_64, "62 e2 7d 28 7a c6 c3", TEXT + 6 }, /* and vpbroadcastb that of jp */
		{ CODE_X86_64, "0f 1f 44 00 00 f0 ff 07 c3", TEXT + 8 },
		{ CODE_X86_64, "9c c3",
		  0 }, /* pushf moves the stack, and would show the trap flag */
		{ CODE_X86_64, "0f 05 c3", 0 },
		{ CODE_ARM64, "d503233f d65f03c0", TEXT },
		{ CODE_ARM64, "58000040 089ffc1f d65f03c0", TEXT + 8 },
		{ CODE_ARM64, "885f7c01 88027c01 d65f03c0", 0 },
	};
	struct program program;

	for (size_t i = 0; i < ARRAY_LEN(entries); i++) {
		load(&program, entries[i].machine, &(struct example){ .code = entries[i].code });
		ck_assert_msg(exits_entry_probe(&program.code, TEXT) == entries[i].probe, "%s",
			      entries[i].code);
		code_free(&program.code);
	}
}

/* Whatever the bytes, the search ends, and reports only instructions that take a probe. */
START_TEST(noise_is_survived)
{
	struct instruction instruction;
	struct program program;
	unsigned seed = 1;
	size_t found = 0;

	for (unsigned round = 0; round < 600; round++) {
		load(&program, round % 3, &(struct example){ .code = "00", .traits = round % 16 });
		program.code.segments.at[0].size = ROOM;
		program.code.symbols.at[0].end = TEXT + ROOM;
		for (size_t i = 0; i < ROOM; i++) {
			program.text[i] = (uint8_t)rand_r(&seed);
			program.data[i] = (uint8_t)rand_r(&seed);
		}
		struct exits exits = find(&program.code);

		VEC_EACH(exit, exits.found)
			ck_assert(instruction_decode(&program.code, exit->address, &instruction) &&
				  instruction.probeable);
		found += exits.found.len;
		exits_free(&exits);
		code_free(&program.code);
	}
	ck_assert_uint_gt(found, 0);
}

SUITE(exits, x86_exits_are_those_that_control_reaches, arm64_exits_are_those_that_control_reaches,
      an_entry_is_probed_where_the_kernel_can, noise_is_survived);
