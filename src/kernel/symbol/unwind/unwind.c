#include "kernel/symbol/unwind/unwind.h"

#include <string.h>

static bool read_stack(const struct unwind_thread *thread, uint64_t address,
		       struct unwind_word *word)
{
	const uint64_t at = address - thread->registers.sp;

	if (at > thread->stack_size || thread->stack_size - at < sizeof(word->value) ||
	    at % sizeof(word->value))
		return false;
	*word = (struct unwind_word){ UNWIND_ON_STACK, (uint32_t)at, 0 };
	memcpy(&word->value, (const char *)thread->stack + at, sizeof(word->value));
	return true;
}

/* Also turns the registers into the caller's. Its address is 0 if it cannot be found. */
static struct unwind_frame find_caller(struct unwinder *unwinder, const struct unwind_rule *rule)
{
	const uint64_t base =
		(rule->base == BASE_STACK_POINTER ? unwinder->sp : unwinder->frame_pointer.value) +
		(uint64_t)rule->base_offset;
	struct unwind_frame caller = { 0 };

	if (rule->base == BASE_UNKNOWN)
		return caller;
	if (rule->base == BASE_FRAME_POINTER)
		caller.frame_pointer = unwinder->frame_pointer;
	if (rule->return_address.where == SAVED_IN_REGISTER)
		caller.return_address = unwinder->link;
	else if (rule->return_address.where == SAVED_ON_STACK)
		read_stack(unwinder->thread, base + (uint64_t)rule->return_address.offset,
			   &caller.return_address);
	if (rule->frame_pointer.where == SAVED_ON_STACK)
		read_stack(unwinder->thread, base + (uint64_t)rule->frame_pointer.offset,
			   &unwinder->frame_pointer);
	unwinder->sp = base;
	unwinder->link.value = 0;
	/* Into the call, which may be its function's last instruction. */
	if (caller.return_address.value)
		caller.address = caller.return_address.value - 1;
	return caller;
}

/* Returns false if nothing was mapped there. */
static bool find_rule(struct symbolizer *symbolizer, struct user_address at,
		      struct unwind_rule *rule)
{
	struct mapping *mapping =
		address_spaces_find(&symbolizer->spaces, at.pid, at.address, at.time_ns);
	struct unwind_table *table =
		mapping ? file_cache_find(&symbolizer->files, mapping, at.pid, true)->unwind : NULL;

	*rule = table ? unwind_table_rule(table, at.address - mapping->start + mapping->offset)
		      : (struct unwind_rule){ 0 };
	return mapping != NULL;
}

struct unwinder unwind_start(struct symbolizer *symbolizer, const struct unwind_thread *thread)
{
	return (struct unwinder){
		.symbolizer = symbolizer,
		.thread = thread,
		.next.address = thread->registers.ip,
		.sp = thread->registers.sp,
		.frame_pointer = { UNWIND_IN_FRAME_POINTER, 0, thread->registers.frame_pointer },
		.link = { UNWIND_IN_LINK, 0, thread->registers.link },
	};
}

bool unwind_next(struct unwinder *unwinder, struct unwind_frame *frame)
{
	static const struct unwind_rule nothing_pushed = {
		.base = BASE_STACK_POINTER,
		.base_offset = 8,
		.return_address = { SAVED_ON_STACK, -8 },
	};
	const struct unwind_thread *thread = unwinder->thread;
	const struct user_address at = { thread->pid, unwinder->next.address, thread->time_ns };
	const bool innermost = unwinder->next.return_address.place == UNWIND_UNUSED;
	struct unwind_rule rule;

	if (!at.address)
		return false;
	unwinder->unmapped = !find_rule(unwinder->symbolizer, at, &rule);
	if (unwinder->unmapped)
		return false;
	if (innermost && thread->in_clone && !unwinder->link.value && rule.base == BASE_UNKNOWN)
		rule = nothing_pushed;
	*frame = unwinder->next;
	unwinder->next = find_caller(unwinder, &rule);
	return true;
}
