#include "kernel/symbol/unwind.h"

#include <string.h>

static bool read_stack(const struct unwind_thread *thread, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - thread->registers.sp;

	if (at > thread->stack_size || thread->stack_size - at < sizeof(*word))
		return false;
	memcpy(word, (const char *)thread->stack + at, sizeof(*word));
	return true;
}

/* Turns the registers into the caller's. Sets *depth if the return address was on the stack. */
static bool step_to_caller(const struct unwind_thread *thread, const struct unwind_rule *rule,
			   struct unwind_registers *registers, uint64_t *depth)
{
	const uint64_t base =
		(rule->base == BASE_STACK_POINTER ? registers->sp : registers->frame_pointer) +
		(uint64_t)rule->base_offset;
	const uint64_t saved_at = base + (uint64_t)rule->return_address.offset;

	if (rule->base == BASE_UNKNOWN)
		return false;
	if (rule->return_address.where == SAVED_IN_REGISTER && registers->link)
		registers->ip = registers->link;
	else if (rule->return_address.where == SAVED_ON_STACK &&
		 read_stack(thread, saved_at, &registers->ip))
		*depth = saved_at - thread->registers.sp;
	else
		return false;
	if (rule->frame_pointer.where == SAVED_ON_STACK)
		read_stack(thread, base + (uint64_t)rule->frame_pointer.offset,
			   &registers->frame_pointer);
	registers->sp = base;
	registers->link = 0;
	registers->ip--; /* into the call, which may be its function's last instruction */
	return true;
}

size_t unwind(struct symbolizer *symbolizer, const struct unwind_thread *thread,
	      struct unwind_frame *frames, size_t room)
{
	static const struct unwind_rule nothing_pushed = {
		.base = BASE_STACK_POINTER,
		.base_offset = 8,
		.return_address = { SAVED_ON_STACK, -8 },
	};
	struct unwind_registers registers = thread->registers;
	uint64_t depth = 0;
	size_t count = 0;

	while (count < room && registers.ip) {
		const struct user_address at = { thread->pid, registers.ip, thread->time_ns };
		struct unwind_rule rule;

		if (!symbolizer_unwind_rule(symbolizer, at, &rule))
			break;
		if (!count && thread->in_clone && !registers.link && rule.base == BASE_UNKNOWN)
			rule = nothing_pushed;
		frames[count++] = (struct unwind_frame){ registers.ip, depth };
		if (!step_to_caller(thread, &rule, &registers, &depth))
			break;
	}
	return count;
}
