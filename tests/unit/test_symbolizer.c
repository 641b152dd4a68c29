#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/symbol/unwind/unwind.h"
#include "tests/unit/suites.h"

static struct user_address own(uintptr_t address)
{
	return (struct user_address){ getpid(), address, 1 };
}

START_TEST(dwarf_is_opened_only_when_it_is_asked_for)
{
	const struct user_address at = own((uintptr_t)text_trim);
	struct symbolizer symbolizer = { 0 };
	struct stack_frame frame = symbolizer_user_frame(&symbolizer, at);

	ck_assert_str_eq(frame.function, "text_trim");
	ck_assert_str_eq(basename(frame.path), "unit");
	ck_assert_uint_eq(symbolizer.files.dwarf_files, 0);
	const bool has_dwarf = symbolizer_dwarf(&symbolizer, at) != NULL;

	ck_assert_uint_eq(symbolizer.files.dwarf_files, has_dwarf);
	ck_assert_uint_eq(HASH_COUNT(symbolizer.files.files), 1);
	symbolizer_free(&symbolizer);
}
END_TEST

static void split_off(void) __asm__("split.part.0");
static void split_off(void)
{
}

START_TEST(a_part_of_a_function_has_its_name_but_no_offset)
{
	struct symbolizer symbolizer = { 0 };
	const struct stack_frame part =
		symbolizer_user_frame(&symbolizer, own((uintptr_t)split_off));

	ck_assert_str_eq(part.function, "split");
	ck_assert(!part.has_start);
	ck_assert(symbolizer_user_frame(&symbolizer, own((uintptr_t)text_trim)).has_start);
	symbolizer_free(&symbolizer);
}
END_TEST

START_TEST(anonymous_memory_is_generated_code_and_a_hole_is_nothing)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct symbolizer symbolizer = { 0 };
	struct stack_frame frame = symbolizer_user_frame(&symbolizer, own((uintptr_t)page));

	ck_assert(frame.generated);
	ck_assert_str_eq(frame.path, "[jit]");
	frame = symbolizer_user_frame(&symbolizer, own(1));
	ck_assert(!frame.generated);
	ck_assert_str_eq(frame.path, "");
	symbolizer_free(&symbolizer);
	munmap(page, 1);
}
END_TEST

static size_t unwind(struct symbolizer *symbolizer, const struct unwind_thread *thread,
		     struct unwind_frame *frames, size_t room)
{
	struct unwinder unwinder = unwind_start(symbolizer, thread);
	size_t count = 0;

	while (count < room && unwind_next(&unwinder, &frames[count]))
		count++;
	return count;
}

static __attribute__((noinline)) uint64_t after_this_call(void)
{
	return (uintptr_t)__builtin_return_address(0);
}

/* At a function's first instruction, the return address is on top of the stack or in a register. */
START_TEST(a_function_that_was_just_called_unwinds_to_its_caller)
{
	const uint64_t return_address = after_this_call();
	struct unwind_thread thread = {
		.pid = getpid(),
		.time_ns = 1,
		.registers = { .ip = (uintptr_t)text_trim, .sp = 0x10000 },
		.stack = &return_address,
		.stack_size = sizeof(return_address),
	};
	struct symbolizer symbolizer = { 0 };
	struct unwind_frame frames[4];

#ifdef __aarch64__
	thread.registers.link = return_address;
#endif
	ck_assert_uint_eq(unwind(&symbolizer, &thread, frames, ARRAY_LEN(frames)), 2);
	ck_assert_uint_eq(frames[0].address, (uintptr_t)text_trim);
	ck_assert_uint_eq(frames[1].address, return_address - 1);
	ck_assert_uint_eq(frames[1].return_address.value, return_address);
	ck_assert_int_eq(frames[1].frame_pointer.place, UNWIND_UNUSED);
	/* No call comes before a function's second byte. */
	const uint64_t no_return_address = (uintptr_t)text_equal + 1;

	thread.stack = &no_return_address;
	thread.registers.link = thread.registers.link ? no_return_address : 0;
	ck_assert_uint_eq(unwind(&symbolizer, &thread, frames, ARRAY_LEN(frames)), 1);
	thread.stack = &return_address;
	thread.stack_size--;
	thread.registers.link = 0;
	ck_assert_uint_eq(unwind(&symbolizer, &thread, frames, ARRAY_LEN(frames)), 1);
	symbolizer_free(&symbolizer);
}
END_TEST

SUITE(symbolizer, a_part_of_a_function_has_its_name_but_no_offset,
      dwarf_is_opened_only_when_it_is_asked_for,
      anonymous_memory_is_generated_code_and_a_hole_is_nothing,
      a_function_that_was_just_called_unwinds_to_its_caller);
