#include "kernel/uprobe/exits.h"

#include "kernel/uprobe/code_walk.h"

enum {
	SKIPPED_MAX = 64 /* instructions at an entry */
};

struct search {
	const struct code *code;
	struct code_walk walk;
	code_range_list entries; /* each up to and including its probe */
	struct exits exits;
	bool has_called, slots_differ;
};

uint64_t exits_entry_probe(const struct code *code, uint64_t entry)
{
	struct instruction instruction;

	for (int skipped = 0;
	     skipped < SKIPPED_MAX && instruction_decode(code, entry, &instruction); skipped++) {
		if (instruction.probeable)
			return entry;
		if (!instruction.skippable)
			break;
		entry += instruction.length;
	}
	return 0;
}

/* Two instructions can share bytes, as when a jump skips a prefix. */
static bool takes_probe(const struct search *search, const struct instruction *instruction)
{
	return instruction->probeable &&
	       !(code_walk_marks(&search->walk, instruction->address) &
		 (MARK_INSIDE | MARK_DATA |
		  (instruction->flow == FLOW_BRANCH ? MARK_EXCLUSIVE : 0)));
}

/* The kernel cannot probe arm64's `retaa` and its like, but it can the one way that leads there. */
static bool move_back(const struct search *search, struct exit *exit)
{
	struct instruction before;

	if (search->code->machine != CODE_ARM64 ||
	    code_walk_marks(&search->walk, exit->address) & MARK_TARGET ||
	    !instruction_decode(search->code, exit->address - 4, &before) ||
	    before.flow != FLOW_NEXT || !takes_probe(search, &before) ||
	    (before.writes_stack_pointer && !before.released))
		return false;
	exit->address = before.address;
	exit->depth = before.released;
	return true;
}

static void add_exit(struct search *search, const struct instruction *instruction,
		     enum exit_kind kind, const char *import)
{
	struct exit exit = { instruction->address, kind, 0, import };

	if (takes_probe(search, instruction) ||
	    (instruction->flow != FLOW_BRANCH && move_back(search, &exit)))
		*VEC_PUSH(search->exits.found) = exit;
	else if (kind != EXIT_WITHIN)
		search->exits.incomplete = true;
}

/* A probe on a conditional jump would fire whether it is taken or not, so its target gets it. */
static void add_tail_call(struct search *search, const struct code_transfer *transfer)
{
	const char *import = transfer->pointer ? transfer->pointer->import : NULL;
	struct instruction place = transfer->instruction;

	if (!transfer->pointer && code_frame_at(search->code, place.address).state == FRAME_BUILT)
		search->exits.incomplete = true; /* a cold part that there was no room for */
	if (place.flow == FLOW_BRANCH &&
	    ((!transfer->pointer && !code_function_at(search->code, place.target)) ||
	     !instruction_decode(search->code, place.target, &place)))
		search->exits.incomplete = true;
	else
		add_exit(search, &place, import ? EXIT_IMPORT : EXIT_AWAY, import);
}

/* A probe on the jump of a switch would fire at each turn of an interpreter's loop. */
static bool stays_within(const struct search *search, const struct code_transfer *transfer,
			 const struct code_part *part)
{
	const struct instruction *jump = &transfer->instruction;

	if (jump->source == SOURCE_OF_SUM ||
	    (jump->source == SOURCE_OF_ARRAY && part->has_pointer_table) ||
	    code_range_holds(&search->code->go, jump->address))
		return true;
	/* Some compilers leave the end of a function out of its unwind table. */
	return !transfer->after_release &&
	       code_frame_at(search->code, jump->address).state == FRAME_BUILT;
}

static void add_indirect_jump(struct search *search, const struct code_transfer *transfer)
{
	const struct code_part *part = code_walk_part(&search->walk, transfer->instruction.address);
	const bool within = stays_within(search, transfer, part);

	add_exit(search, &transfer->instruction, within ? EXIT_WITHIN : EXIT_AWAY, NULL);
	if (within && !search->exits.incomplete)
		search->exits.incomplete = code_walk_has_gap(&search->walk, part);
}

static void add_call(struct search *search, const struct instruction *call)
{
	struct exits *exits = &search->exits;

	if (call->target)
		*VEC_PUSH(exits->callees) = call->target;
	if (search->code->machine != CODE_ARM64 || search->slots_differ)
		return;
	const struct code_frame frame = code_frame_at(search->code, call->address);

	search->slots_differ = !frame.saves_return ||
			       (search->has_called && frame.return_slot != exits->return_slot);
	search->has_called = true;
	exits->return_slot = frame.return_slot;
	exits->saves_return = !search->slots_differ;
}

static bool leads_to_entry(const struct search *search, const struct code_transfer *transfer)
{
	const uint64_t target =
		transfer->pointer ? transfer->pointer->value : transfer->instruction.target;

	VEC_EACH(entry, search->entries)
		if (code_range_holds(entry, target))
			return true;
	return false;
}

static void add_transfer(struct search *search, const struct code_transfer *transfer)
{
	const struct instruction *instruction = &transfer->instruction;

	if (instruction->flow == FLOW_RETURN)
		add_exit(search, instruction, EXIT_RETURN, NULL);
	else if (instruction->flow == FLOW_CALL)
		add_call(search, instruction);
	else if (transfer->unfollowed)
		add_tail_call(search, transfer);
	else if (leads_to_entry(search, transfer))
		add_exit(search, instruction, EXIT_TO_ENTRY, NULL);
	else if (instruction->flow == FLOW_INDIRECT_JUMP && !transfer->pointer)
		add_indirect_jump(search, transfer);
}

static int compare_exits(const void *left, const void *right)
{
	const struct exit *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct exits exits_find(const struct code *code, const address_list *entries)
{
	struct search search = { .code = code };

	VEC_EACH(entry, *entries)
		*VEC_PUSH(search.entries) =
			(struct code_range){ *entry, .end = exits_entry_probe(code, *entry) + 1 };
	code_walk_run(&search.walk, code, entries);
	search.exits.incomplete = search.walk.incomplete;
	/* On x86 the call itself has saved it. */
	search.exits.saves_return = code->machine != CODE_ARM64;
	VEC_EACH(transfer, search.walk.transfers)
		add_transfer(&search, transfer);
	VEC_SORT(search.exits.found, compare_exits);
	code_walk_free(&search.walk);
	VEC_FREE(search.entries);
	return search.exits;
}

void exits_free(struct exits *exits)
{
	VEC_FREE(exits->found);
	VEC_FREE(exits->callees);
}
