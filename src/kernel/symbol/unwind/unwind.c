#include "kernel/symbol/unwind/unwind.h"

#include <string.h>

#define BIT(number) (UINT64_C(1) << (number))

enum {
	LEAF_BYTES_MAX = 1024, /* how far into a function without a table its start is believed */
	STACK_BYTES_MAX = 8 << 20, /* a frame pointer that points further is no such thing */
	SEARCHED_BYTES_MAX = 4096,
	VSYSCALL_PUSHED = 12, /* by the vDSO of a 32-bit process, with ebp last */
};

/* Returns false if nothing was mapped there. */
static bool find_rule(const struct unwinder *unwinder, uint64_t address, bool is_return,
		      struct unwind_rule *rule)
{
	const struct unwind_thread *thread = unwinder->thread;
	const struct user_address at = { thread->pid, address, thread->time_ns };

	return rule_cache_find(thread->cache, unwinder->symbolizer, at, is_return, rule);
}

static bool read_stack(const struct unwinder *unwinder, uint64_t address, struct unwind_word *word)
{
	const struct unwind_thread *thread = unwinder->thread;
	const uint64_t at = address - thread->registers.sp;
	const size_t size = unwinder->machine->word_size;
	uint32_t half;

	if (at > thread->stack_size || thread->stack_size - at < size || at & (size - 1))
		return false;
	*word = (struct unwind_word){ UNWIND_ON_STACK, (uint32_t)at, 0 };
	if (size == sizeof(half)) {
		memcpy(&half, (const char *)thread->stack + at, sizeof(half));
		word->value = half;
	} else {
		memcpy(&word->value, (const char *)thread->stack + at, sizeof(word->value));
	}
	return true;
}

static bool read_register(const struct unwinder *unwinder, unsigned number,
			  struct unwind_word *word)
{
	*word = unwinder->registers[number];
	return unwinder->known & BIT(number);
}

static void set_register(struct unwinder *unwinder, unsigned number, struct unwind_word word)
{
	unwinder->registers[number] = word;
	unwinder->known |= BIT(number);
}

static bool read_saved(const struct unwinder *unwinder, const struct saved_register *saved,
		       uint64_t base, struct unwind_word *word)
{
	if (saved->where == SAVED_IN_REGISTER)
		return read_register(unwinder, saved->from, word);
	const bool by_register = saved->where == SAVED_BY_REGISTER;

	if (by_register ? !read_register(unwinder, saved->from, word)
			: saved->where != SAVED_ON_STACK)
		return false;
	const uint64_t slot = (by_register ? word->value : base) + (uint64_t)saved->offset;

	/* An epilogue has popped it, which the table need not say. */
	if (saved != &unwinder->rule.return_address &&
	    (slot < unwinder->thread->registers.sp ||
	     (by_register && saved->from == saved->number && slot >= base)))
		return read_register(unwinder, saved->number, word);
	return read_stack(unwinder, slot, word);
}

/* Makes the code at that address the next frame. */
static enum unwind_end go_to(struct unwinder *unwinder, struct unwind_frame caller,
			     bool interrupted)
{
	const uint64_t address = caller.return_address.value & unwinder->machine->address_mask;

	if (!address)
		return UNWIND_NO_RULE;
	const bool mapped = find_rule(unwinder, address, !interrupted, &unwinder->rule);

	/* A table can be wrong, as it often is for assembly. */
	if (mapped && unwinder->rule.call == CALL_NONE && unwinder->rule.kind != RULE_OUTERMOST)
		return UNWIND_NO_RULE;
	unwinder->interrupted = interrupted;
	unwinder->next = caller;
	unwinder->next.return_address.value = address;
	unwinder->next.address = address - (!interrupted && unwinder->rule.kind != RULE_SIGNAL);
	return mapped ? UNWIND_GOES_ON : UNWIND_UNMAPPED;
}

/* On arm64 a frame record does not give the stack pointer, but the next table places its own. */
static bool find_base_by_record(const struct unwinder *unwinder, struct unwind_word *word,
				uint64_t *base)
{
	const struct unwind_rule *rule = &unwinder->rule;

	if (!rule->keeps_record || !read_register(unwinder, unwinder->machine->frame_pointer, word))
		return false;
	*base = word->value + unwinder->machine->word_size - (uint64_t)rule->return_address.offset;
	return true;
}

static enum unwind_end follow_rule(struct unwinder *unwinder)
{
	const struct unwind_machine *machine = unwinder->machine;
	const struct unwind_rule *rule = &unwinder->rule;
	struct unwind_word restored[UNWIND_SAVED_MAX];
	struct unwind_frame caller = { 0 };
	uint64_t base, known = unwinder->known & machine->preserved;

	if (read_register(unwinder, rule->base_register, &caller.frame_pointer))
		base = caller.frame_pointer.value + (uint64_t)rule->base_offset;
	else if (rule->base_register != machine->sp ||
		 !find_base_by_record(unwinder, &caller.frame_pointer, &base))
		return UNWIND_NO_RULE;
	if (rule->base_is_stored && !read_stack(unwinder, base, &caller.frame_pointer))
		return UNWIND_PAST_COPY;
	if (rule->base_is_stored)
		base = caller.frame_pointer.value + (uint64_t)rule->stored_offset;
	if (!read_saved(unwinder, &rule->return_address, base, &caller.return_address))
		return rule->return_address.where == SAVED_ON_STACK ? UNWIND_PAST_COPY
								    : UNWIND_NO_RULE;
	for (size_t i = 0; i < rule->saved_count; i++)
		known = read_saved(unwinder, &rule->saved[i], base, &restored[i])
				? known | BIT(rule->saved[i].number)
				: known & ~BIT(rule->saved[i].number);
	unwinder->known = known;
	set_register(unwinder, machine->sp, (struct unwind_word){ .value = base });
	for (size_t i = 0; i < rule->saved_count; i++)
		if (known & BIT(rule->saved[i].number))
			unwinder->registers[rule->saved[i].number] = restored[i];
	return go_to(unwinder, caller, false);
}

static enum unwind_end follow_signal(struct unwinder *unwinder)
{
	const struct unwind_machine *machine = unwinder->machine;
	struct unwind_word sp, word;

	if (!read_register(unwinder, machine->sp, &sp))
		return UNWIND_NO_RULE;
	for (size_t i = 0; i < machine->signal_words; i++) {
		if (!read_stack(unwinder,
				sp.value + machine->signal_offset + i * machine->word_size, &word))
			return UNWIND_PAST_COPY;
		set_register(unwinder, machine->signal_order[i], word);
	}
	return go_to(unwinder,
		     (struct unwind_frame){ .return_address = unwinder->registers[machine->ip] },
		     true);
}

/*
 * Whether a word that a frame record gives is the return address of the present frame. If its call
 * went to code with a table, the record is that code's, and the frames between would be missing.
 */
static bool is_believable_return(const struct unwinder *unwinder, uint64_t word,
				 struct unwind_rule *rule)
{
	return find_rule(unwinder, word & unwinder->machine->address_mask, true, rule) &&
	       ((rule->call != CALL_NONE && rule->call != CALL_FEIGNED) ||
		rule->kind == RULE_OUTERMOST) &&
	       !(rule->callee_is_described && unwinder->rule.kind == RULE_NONE);
}

/* Whether the word follows a call to just before the present instruction, from another function. */
static bool called_this_leaf(const struct unwinder *unwinder, uint64_t word, uint64_t ip)
{
	const uint64_t address = word & unwinder->machine->address_mask;
	struct unwind_rule rule;

	if (!find_rule(unwinder, address, true, &rule) || rule.call != CALL_DIRECT)
		return false;
	const uint64_t start = address + (uint64_t)rule.callee_distance;

	return ip - start < LEAF_BYTES_MAX && address - start > ip - start;
}

/* Code without a table may have been interrupted while it had no frame record of its own. */
static bool find_rule_without_record(struct unwinder *unwinder, uint64_t ip)
{
	const struct unwind_machine *machine = unwinder->machine;
	const struct unwind_thread *thread = unwinder->thread;
	const uint64_t sp = unwinder->registers[machine->sp].value;
	const uint64_t record = unwinder->registers[machine->frame_pointer].value;
	const bool entered_kernel = ip == thread->registers.ip && thread->in_kernel;
	struct unwind_word word, recorded;
	struct unwind_rule rule;

	if (thread->is_32_bit && entered_kernel &&
	    read_stack(unwinder, sp + VSYSCALL_PUSHED, &word) &&
	    is_believable_return(unwinder, word.value, &rule)) {
		unwinder->rule = unwind_machine_bare_rule(machine, VSYSCALL_PUSHED);
		unwinder->rule.saved[unwinder->rule.saved_count++] =
			(struct saved_register){ machine->frame_pointer, SAVED_ON_STACK, 0,
						 -unwinder->rule.base_offset };
		return true;
	}
	if (machine->call_pushes ? !read_stack(unwinder, sp, &word)
				 : !read_register(unwinder, machine->link, &word))
		return false;
	if (!(thread->in_clone && machine->call_pushes) &&
	    (!called_this_leaf(unwinder, word.value, ip) ||
	     (!machine->call_pushes &&
	      read_stack(unwinder, record + machine->word_size, &recorded) &&
	      recorded.value == word.value)))
		return false;
	unwinder->rule = unwind_machine_bare_rule(machine, 0);
	return true;
}

/*
 * Code that keeps no record leaves the frame pointer of some caller in place. If a table says of a
 * return address below the record that its function keeps one, the record may well be that one's.
 */
static bool may_be_callers_record(const struct unwinder *unwinder, uint64_t sp, uint64_t record)
{
	struct unwind_word word;
	struct unwind_rule rule;

	for (uint64_t at = sp; at < record && at - sp < SEARCHED_BYTES_MAX;
	     at += unwinder->machine->word_size)
		if (read_stack(unwinder, at, &word) &&
		    find_rule(unwinder, word.value & unwinder->machine->address_mask, true,
			      &rule) &&
		    rule.keeps_record && rule.call != CALL_NONE && !rule.callee_is_described)
			return true;
	return false;
}

static enum unwind_end follow_record(struct unwinder *unwinder)
{
	const struct unwind_machine *machine = unwinder->machine;
	struct unwind_frame caller = { 0 };
	struct unwind_word outer, sp;
	struct unwind_rule rule;

	if (!read_register(unwinder, machine->frame_pointer, &caller.frame_pointer))
		return UNWIND_NO_RECORD;
	const uint64_t record = caller.frame_pointer.value;

	if (!read_register(unwinder, machine->sp, &sp))
		sp.value = unwinder->thread->registers.sp;
	if (!read_stack(unwinder, record, &outer) ||
	    !read_stack(unwinder, record + machine->word_size, &caller.return_address))
		return record - sp.value < STACK_BYTES_MAX ? UNWIND_PAST_COPY : UNWIND_NO_RECORD;
	if (record < sp.value)
		return UNWIND_NO_RULE;
	if (!is_believable_return(unwinder, caller.return_address.value, &rule) ||
	    (rule.kind == RULE_FRAME && may_be_callers_record(unwinder, sp.value, record)))
		return UNWIND_NO_RULE;
	unwinder->known = 0;
	set_register(unwinder, machine->frame_pointer, outer);
	if (machine->call_pushes)
		set_register(
			unwinder, machine->sp,
			(struct unwind_word){ .value = record + 2 * (uint64_t)machine->word_size });
	return go_to(unwinder, caller, false);
}

/* Finds the present frame's record among those that the kernel went through. */
static bool join_chain(struct unwinder *unwinder)
{
	const struct unwind_thread *thread = unwinder->thread;
	struct unwind_word wanted, record = { .value = thread->registers.frame_pointer };

	if (!read_register(unwinder, unwinder->machine->frame_pointer, &wanted))
		return false;
	for (size_t i = 0; i < thread->chain_length; i++) {
		if (record.value == wanted.value) {
			unwinder->in_chain = i + 1;
			return true;
		}
		if (!read_stack(unwinder, record.value, &record))
			break;
	}
	return false;
}

static bool may_pass_by_chain(const struct unwind_rule *rule)
{
	return rule->kind == RULE_NONE || rule->keeps_record || rule->leaves_record;
}

/* The chain goes from a function without a record straight to its caller's caller. */
static enum unwind_end go_to_skipped(struct unwinder *unwinder)
{
	unwinder->rule = (struct unwind_rule){ .kind = RULE_NONE };
	unwinder->next = (struct unwind_frame){ .address = UNWIND_SKIPPED };
	return UNWIND_GOES_ON;
}

static enum unwind_end follow_chain(struct unwinder *unwinder)
{
	const struct unwind_thread *thread = unwinder->thread;
	const struct unwind_rule *own = &unwinder->rule;
	const size_t at = unwinder->in_chain - 1;
	const uint64_t word = at < thread->chain_length ? thread->chain[at] : 0;
	struct unwind_rule rule;

	if (!word || !may_pass_by_chain(own) ||
	    (!own->keeps_record && !is_believable_return(unwinder, word, &rule)))
		return own->changes_stack && word ? UNWIND_OTHER_STACK : unwinder->chain_end;
	if (own->leaves_record)
		return go_to_skipped(unwinder);
	unwinder->in_chain++;
	return go_to(unwinder,
		     (struct unwind_frame){ .return_address = { UNWIND_ELSEWHERE, 0, word } },
		     false);
}

/* A signal handler may have a stack of its own, and Go calls C on another than the goroutine's. */
static enum unwind_end explain_missing_word(const struct unwinder *unwinder, enum unwind_end end)
{
	struct unwind_word sp;

	if (unwinder->rule.changes_stack ||
	    (read_register(unwinder, unwinder->machine->sp, &sp) &&
	     sp.value - unwinder->thread->registers.sp > STACK_BYTES_MAX))
		return UNWIND_OTHER_STACK;
	return end == UNWIND_NO_RECORD ? UNWIND_NO_RULE : end;
}

static enum unwind_end find_caller(struct unwinder *unwinder, uint64_t ip)
{
	const struct unwind_rule *rule = &unwinder->rule;
	enum unwind_end end;

	if (rule->kind == RULE_OUTERMOST)
		return UNWIND_WHOLE;
	if (unwinder->in_chain)
		return follow_chain(unwinder);
	if (rule->kind == RULE_SIGNAL)
		return follow_signal(unwinder);
	if (rule->kind == RULE_UNUSABLE)
		return UNWIND_NO_RULE;
	if (rule->kind == RULE_FRAME ||
	    (unwinder->interrupted && find_rule_without_record(unwinder, ip)))
		end = follow_rule(unwinder);
	else
		end = follow_record(unwinder);
	if (end != UNWIND_PAST_COPY && end != UNWIND_NO_RECORD)
		return end;
	unwinder->chain_end = explain_missing_word(unwinder, end);
	return may_pass_by_chain(rule) && join_chain(unwinder) ? follow_chain(unwinder)
							       : unwinder->chain_end;
}

struct unwinder unwind_start(struct symbolizer *symbolizer, const struct unwind_thread *thread)
{
	const struct unwind_machine *machine = unwind_machine_here(thread->is_32_bit ? 4 : 8);
	const struct unwind_registers *registers = &thread->registers;
	struct unwinder unwinder = { .symbolizer = symbolizer,
				     .thread = thread,
				     .machine = machine,
				     .next.address = registers->ip,
				     .interrupted = true,
				     .chain_end = UNWIND_NO_RECORD,
				     .in_chain = thread->chain && !thread->stack };

	if (!find_rule(&unwinder, registers->ip, false, &unwinder.rule))
		unwinder.end = UNWIND_UNMAPPED;
	if (!machine) {
		unwinder.rule = (struct unwind_rule){ .kind = RULE_UNUSABLE };
		return unwinder;
	}
	for (unsigned i = 0; thread->all_registers && i < UNWIND_REGISTERS; i++)
		set_register(&unwinder, i,
			     (struct unwind_word){ UNWIND_ELSEWHERE, 0, thread->all_registers[i] });
	set_register(&unwinder, machine->sp, (struct unwind_word){ .value = registers->sp });
	set_register(&unwinder, machine->frame_pointer,
		     (struct unwind_word){ UNWIND_IN_FRAME_POINTER, 0, registers->frame_pointer });
	if (registers->link)
		set_register(&unwinder, machine->link,
			     (struct unwind_word){ UNWIND_IN_LINK, 0, registers->link });
	return unwinder;
}

bool unwind_next(struct unwinder *unwinder, struct unwind_frame *frame)
{
	if (unwinder->end != UNWIND_GOES_ON) {
		unwinder->unmapped = unwinder->end == UNWIND_UNMAPPED;
		return false;
	}
	*frame = unwinder->next;
	unwinder->next.address = 0;
	unwinder->end = find_caller(unwinder, frame->address);
	return true;
}
