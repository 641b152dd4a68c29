#include "kernel/symbol/unwind/unwind_machine.h"

#include <elf.h>
#include <string.h>

#include "base/alloc.h"

#define BIT(number) (UINT64_C(1) << (number))

static bool has_code(struct code_view code, size_t back, const char *bytes)
{
	const size_t size = strlen(bytes);

	return back <= code.before && size <= back + code.after &&
	       !memcmp(code.at - back, bytes, size);
}

static enum call_kind x86_call_before(struct code_view code, int32_t *distance)
{
	static const size_t indirect_sizes[] = { 2, 3, 4, 6, 7 };

	if (has_code(code, 5, "\xe8")) {
		memcpy(distance, code.at - sizeof(*distance), sizeof(*distance));
		return CALL_DIRECT;
	}
	for (size_t i = 0; i < ARRAY_LEN(indirect_sizes); i++)
		if (has_code(code, indirect_sizes[i], "\xff") &&
		    (*(code.at - indirect_sizes[i] + 1) & 0x38) == 0x10)
			return CALL_INDIRECT;
	return CALL_NONE;
}

/* `push %rbp; mov %rsp,%rbp` has two encodings. */
static bool x86_64_prologue_is(struct code_view code, size_t back)
{
	return has_code(code, back, "\x55\x48\x89\xe5") || has_code(code, back, "\x55\x48\x8b\xec");
}

static int x86_64_pushed_at(struct code_view code)
{
	if (has_code(code, 0, "\xc3") || has_code(code, 0, "\xf3\x0f\x1e\xfa\x55") ||
	    x86_64_prologue_is(code, 0))
		return 0;
	return x86_64_prologue_is(code, 1) ? 8 : -1;
}

static int x86_32_pushed_at(struct code_view code)
{
	if (has_code(code, 0, "\xc3") || has_code(code, 0, "\x55\x89\xe5"))
		return 0;
	return has_code(code, 1, "\x55\x89\xe5") ? 4 : -1;
}

static enum call_kind arm64_call_before(struct code_view code, int32_t *distance)
{
	uint32_t word = 0;

	if (code.before >= sizeof(word))
		memcpy(&word, code.at - sizeof(word), sizeof(word));
	if ((word & 0xfc000000) == 0x94000000) { /* bl */
		*distance = (int32_t)(word << 6) / 16 - (int32_t)sizeof(word);
		return CALL_DIRECT;
	}
	/* blr, with or without authentication */
	return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

static int arm64_pushed_at(struct code_view code)
{
	uint32_t word = 0;

	if (code.after >= sizeof(word))
		memcpy(&word, code.at, sizeof(word));
	/* ret, paciasp, and stp x29, x30, [sp, #-N]! */
	return word == 0xd65f03c0 || word == 0xd503233f || (word & 0xffe07fff) == 0xa9a07bfd ? 0
											     : -1;
}

static const uint8_t x86_64_signal_order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5,
					       4, 6, 3,  1,  0,  2,  7,  16 };
static const uint8_t arm64_signal_order[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

static const struct unwind_machine machines[] = {
	{
		.elf_machine = EM_X86_64,
		.word_size = 8,
		.call_pushes = 8,
		.ip = 16,
		.sp = 7,
		.frame_pointer = 6,
		.link = 5, /* there is none, but vfork keeps its return address in rdi */
		.preserved = BIT(3) | BIT(6) | BIT(12) | BIT(13) | BIT(14) | BIT(15),
		.address_mask = UINT64_MAX,
		.signal_offset = 40,
		.signal_order = x86_64_signal_order,
		.signal_words = sizeof(x86_64_signal_order),
		.signal_return = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", /* mov $15,%rax; syscall */
		.signal_return_size = 9,
		.call_before = x86_call_before,
		.pushed_at = x86_64_pushed_at,
	},
	{
		.elf_machine = EM_386,
		.word_size = 4,
		.call_pushes = 4,
		.ip = 8,
		.sp = 4,
		.frame_pointer = 5,
		.link = 1, /* likewise, in ecx */
		.preserved = BIT(3) | BIT(5) | BIT(6) | BIT(7),
		.address_mask = UINT32_MAX,
		.call_before = x86_call_before,
		.pushed_at = x86_32_pushed_at,
	},
	{
		.elf_machine = EM_AARCH64,
		.word_size = 8,
		.ip = 32,
		.sp = 31,
		.frame_pointer = 29,
		.link = 30,
		.preserved = BIT(30) - BIT(19),
		.address_mask = BIT(48) - 1,
		.signal_offset = 312,
		.signal_order = arm64_signal_order,
		.signal_words = sizeof(arm64_signal_order),
		.signal_return = "\x68\x11\x80\xd2\x01\0\0\xd4", /* mov x8, #139; svc #0 */
		.signal_return_size = 8,
		.call_before = arm64_call_before,
		.pushed_at = arm64_pushed_at,
	},
};

const struct unwind_machine *unwind_machine_find(unsigned elf_machine)
{
	for (size_t i = 0; i < ARRAY_LEN(machines); i++)
		if (machines[i].elf_machine == elf_machine)
			return &machines[i];
	return NULL;
}

const struct unwind_machine *unwind_machine_here(size_t word_size)
{
#if defined(__x86_64__)
	return unwind_machine_find(word_size == 8 ? EM_X86_64 : EM_386);
#elif defined(__aarch64__)
	return unwind_machine_find(word_size == 8 ? EM_AARCH64 : EM_ARM);
#else
	(void)word_size;
	return NULL;
#endif
}

struct unwind_rule unwind_machine_bare_rule(const struct unwind_machine *machine, int32_t pushed)
{
	return (struct unwind_rule){
		.kind = RULE_FRAME,
		.base_register = machine->sp,
		.base_offset = pushed + machine->call_pushes,
		.return_address = { .where = machine->call_pushes ? SAVED_ON_STACK
								  : SAVED_IN_REGISTER,
				    .from = machine->link,
				    .offset = -machine->call_pushes },
	};
}
