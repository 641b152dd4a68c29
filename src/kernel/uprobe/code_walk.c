#include "kernel/uprobe/code_walk.h"

#include <sys/param.h>

#include "kernel/uprobe/eh_frame.h"

enum {
	PARTS_MAX = 32,
	UNBOUNDED_SIZE_MAX = 1 << 16,
	TABLE_ENTRIES_MAX = 1 << 14,
	RESTARTS_MAX = 16, /* after which nothing is presumed */
};

/* What the instructions since the start of a step have left behind. */
struct run {
	struct code_step step;
	enum instruction_source sources[INSTRUCTION_REGISTERS + 1];
	bool released, exclusive;
};

struct code_part *code_walk_part(const struct code_walk *walk, uint64_t address)
{
	VEC_EACH(part, walk->parts)
		if (code_range_holds(&(*part)->range, address))
			return *part;
	return NULL;
}

static uint8_t *marks_at(const struct code_part *part, uint64_t address)
{
	return &part->marks[address - part->range.start];
}

uint8_t code_walk_marks(const struct code_walk *walk, uint64_t address)
{
	const struct code_part *part = code_walk_part(walk, address);

	return part ? *marks_at(part, address) : 0;
}

/* Returns the marks that those bytes had between them. */
static uint8_t mark(const struct code_part *part, uint64_t start, uint64_t end, uint8_t marks)
{
	uint8_t had = 0;

	for (uint64_t at = MAX(start, part->range.start); at < MIN(end, part->range.end); at++) {
		had |= *marks_at(part, at);
		*marks_at(part, at) |= marks;
	}
	return had;
}

static uint8_t mark_reference(const struct code_part *part, const struct instruction *instruction)
{
	return mark(part, instruction->reference,
		    instruction->reference + MAX(instruction->read_size, 1),
		    instruction->read_size ? MARK_DATA : MARK_NAMED);
}

static void presume(struct code_walk *walk, uint64_t address, bool after_call)
{
	if (!walk->presumes || address_list_has(&walk->withdrawn, address))
		walk->incomplete = true;
	else
		*VEC_PUSH(walk->presumed) = (struct code_step){ address, address, after_call };
}

static void presume_target(struct code_walk *walk, const struct code_part *part, uint64_t address)
{
	if (!(mark(part, address, address + 1, MARK_TARGET) & MARK_START))
		presume(walk, address, false);
}

static void add_landing_pads(struct code_walk *walk, const struct code_part *part)
{
	const struct code_range *entry =
		code_range_at(&walk->code->unwind_entries, part->range.start);
	address_list pads = { 0 };

	if (entry && entry->exception_table && !eh_frame_landing_pads(walk->code, entry, &pads))
		walk->incomplete = true;
	VEC_EACH(pad, pads)
		presume_target(walk, part, *pad);
	VEC_FREE(pads);
}

static struct code_part *add_part(struct code_walk *walk, uint64_t address)
{
	const struct code *code = walk->code;
	const struct code_range *function = code_function_at(code, address);
	struct code_part *part = alloc_array(1, sizeof(*part));
	size_t left;

	part->bounded = function;
	part->range = function ? *function : (struct code_range){ .start = address };
	if (!function)
		part->range.end = MIN(MIN(code_range_after(&code->symbols, address),
					  code_range_after(&code->unwind_entries, address)),
				      address + UNBOUNDED_SIZE_MAX);
	/* The file may be damaged. */
	code_bytes(code, address, &left);
	part->range.end = MIN(part->range.end, address + left);
	if (!code_is_executable(code, part->range.start))
		part->range.start = address;
	part->marks = alloc_array(part->range.end - part->range.start + 1, 1);
	*VEC_PUSH(walk->parts) = part;
	VEC_EACH(data, code->data)
		mark(part, data->start, data->end, MARK_DATA);
	VEC_EACH(instruction, walk->self_references)
		mark_reference(part, instruction);
	add_landing_pads(walk, part);
	return part;
}

/* The run has come to something that cannot be code. */
static void give_up(struct code_walk *walk, const struct run *run)
{
	walk->incomplete = true;
	if (run->step.presumption && address_list_add(&walk->withdrawn, run->step.presumption))
		walk->must_restart = true;
}

static void note_reference(struct code_walk *walk, struct code_part *part,
			   const struct instruction *instruction)
{
	const struct code_part *named = code_walk_part(walk, instruction->reference);
	const uint8_t new_mark = instruction->read_size ? MARK_DATA : MARK_NAMED;

	*VEC_PUSH(part->references) = instruction->reference;
	if (!named || instruction->reference == named->range.start)
		return;
	const uint8_t had = mark_reference(named, instruction);

	if (had & new_mark)
		return;
	*VEC_PUSH(walk->self_references) = *instruction;
	walk->must_restart |= (had & (MARK_START | MARK_INSIDE)) != 0;
}

/* Returns false if the target lies in one part too many, or is no code. */
static bool go_to(struct code_walk *walk, const struct run *run, uint64_t target)
{
	const struct code_part *part = code_walk_part(walk, target);
	const struct code_step step = { target, run->step.presumption, false };

	if (!part && !code_is_executable(walk->code, target)) {
		give_up(walk, run);
		return false;
	}
	if (!part && walk->parts.len >= PARTS_MAX)
		return false;
	if (!part)
		part = add_part(walk, target);
	mark(part, target, target + 1, MARK_TARGET);
	if (step.presumption)
		*VEC_PUSH(walk->presumed) = step;
	else
		*VEC_PUSH(walk->certain) = step;
	return true;
}

static const struct code_pointer *constant_pointer(const struct code *code, uint64_t address)
{
	const struct code_pointer *pointer = code_pointer_at(code, address);

	return pointer && pointer->constant ? pointer : NULL;
}

static void follow_jump(struct code_walk *walk, const struct run *run, struct code_part *part,
			struct code_transfer *transfer)
{
	struct instruction *jump = &transfer->instruction;

	if (jump->flow == FLOW_INDIRECT_JUMP && jump->source == SOURCE_OF_REGISTER)
		jump->source = run->sources[jump->register_number];
	else if (jump->flow == FLOW_INDIRECT_JUMP && jump->source == SOURCE_OF_OTHER)
		transfer->pointer = constant_pointer(walk->code, jump->reference);
	else if (jump->target && !code_walk_part(walk, jump->target))
		transfer->pointer = constant_pointer(
			walk->code, instruction_stub_pointer(walk->code, jump->target));
	if (transfer->pointer)
		transfer->unfollowed =
			!transfer->pointer->value || !go_to(walk, run, transfer->pointer->value);
	else if (jump->flow != FLOW_INDIRECT_JUMP)
		transfer->unfollowed = !go_to(walk, run, jump->target);
	else
		part->has_indirect_jump = true;
}

/* Returns whether the next instruction runs for certain, or may. */
static bool follow(struct code_walk *walk, struct run *run, struct code_part *part,
		   const struct instruction *instruction)
{
	struct code_transfer transfer = { *instruction, .after_release = run->released };
	const enum instruction_flow flow = instruction->flow;
	const uint64_t next = instruction->address + instruction->length;

	if (instruction->reference)
		note_reference(walk, part, instruction);
	if (flow == FLOW_NEXT) {
		run->sources[instruction->register_number] = instruction->source;
		run->released |= instruction->released != 0;
		return true;
	}
	if (flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_INDIRECT_JUMP)
		follow_jump(walk, run, part, &transfer);
	/* Without a size, nothing tells a call that comes back from the last one of the function.
	 */
	else if (flow == FLOW_CALL && !part->bounded)
		walk->incomplete = true;
	else if (flow == FLOW_CALL && next < part->range.end)
		presume(walk, next, true);
	*VEC_PUSH(walk->transfers) = transfer;
	return flow == FLOW_BRANCH;
}

static void take_step(struct code_walk *walk, struct code_step step)
{
	struct code_part *part = code_walk_part(walk, step.address);
	struct run run = { .step = step };
	struct instruction instruction;
	uint64_t at = step.address;

	if (!part) {
		walk->incomplete = true;
		return;
	}
	for (; at < part->range.end; at += instruction.length) {
		const uint8_t marks = *marks_at(part, at);

		/* Data may follow a call that never returns. */
		if (marks & MARK_START || (run.step.after_call && marks & (MARK_DATA | MARK_NAMED)))
			return;
		if (!instruction_decode(walk->code, at, &instruction) ||
		    instruction.length > part->range.end - at ||
		    (step.presumption && mark(part, at, at + instruction.length, 0) & MARK_DATA)) {
			give_up(walk, &run);
			return;
		}
		run.step.after_call &= instruction.padding;
		mark(part, at, at + 1, MARK_START | (run.exclusive ? MARK_EXCLUSIVE : 0));
		mark(part, at + 1, at + instruction.length, MARK_INSIDE);
		run.exclusive = instruction.loads_exclusive ||
				(run.exclusive && !instruction.stores_exclusive);
		if (!follow(walk, &run, part, &instruction))
			return;
	}
	/* Assembly may run on into the next function. What was only presumed to be code may not. */
	if (!run.step.after_call && (step.presumption || !go_to(walk, &run, at)))
		give_up(walk, &run);
}

static bool is_boundary(const struct code *code, struct code_part *part, uint64_t address)
{
	struct instruction instruction;

	for (uint64_t at = part->range.start;
	     !part->swept && at < part->range.end && instruction_decode(code, at, &instruction);
	     at += instruction.length)
		mark(part, at, at + 1, MARK_BOUNDARY);
	part->swept = true;
	return (*marks_at(part, address) & (MARK_BOUNDARY | MARK_DATA | MARK_NAMED)) ==
	       MARK_BOUNDARY;
}

static bool read_table_entry(const struct code *code, uint64_t table, size_t index, bool relative,
			     uint64_t *target)
{
	const size_t size = relative ? 4 : code_word_size(code);
	const struct code_pointer *pointer = code_pointer_at(code, table + index * size);

	if (!code_number(code, table + index * size, size, target))
		return false;
	if (relative)
		*target = table + (uint64_t)(int32_t)*target;
	else if (pointer)
		*target = pointer->value;
	return code_is_executable(code, *target);
}

/*
 * Nothing says how long a table is, so this may read on into the next. An entry counts only if it
 * leads to an instruction of the function itself. Returns whether any did.
 */
static bool read_table(struct code_walk *walk, struct code_part *part, uint64_t table,
		       bool relative)
{
	uint64_t target;
	bool any = false;

	for (size_t i = 0;
	     i < TABLE_ENTRIES_MAX && read_table_entry(walk->code, table, i, relative, &target);
	     i++) {
		const struct code_range *symbol = code_range_at(&walk->code->symbols, target);
		struct code_part *holder = code_walk_part(walk, target);

		if (!holder && any && symbol && symbol->cold && symbol->start == target &&
		    walk->parts.len < PARTS_MAX)
			holder = add_part(walk, target);
		if (!holder || !holder->bounded || !is_boundary(walk->code, holder, target) ||
		    (target == holder->range.start && !holder->range.cold))
			continue;
		any |= holder == part;
		presume_target(walk, holder, target);
	}
	return any;
}

/* The first byte from `at` on that is no instruction, known data or padding; or the part's end. */
static uint64_t find_gap(const struct code_walk *walk, const struct code_part *part, uint64_t at)
{
	struct instruction instruction;

	while (at < part->range.end) {
		if (*marks_at(part, at) & (MARK_START | MARK_INSIDE | MARK_DATA))
			at++;
		else if (instruction_decode(walk->code, at, &instruction) && instruction.padding)
			at += instruction.length;
		else
			return at;
	}
	return part->range.end;
}

bool code_walk_has_gap(const struct code_walk *walk, const struct code_part *part)
{
	return !part->bounded || find_gap(walk, part, part->range.start) < part->range.end;
}

/*
 * Go's compiler puts no data among instructions but what they load, and its runtime resumes a
 * function at places that nothing jumps to. On arm64 the entries of a jump table are single bytes,
 * which prove nothing, but there every word that is not data is an instruction.
 */
static bool is_all_code(const struct code *code, const struct code_part *part)
{
	return code_range_holds(&code->go, part->range.start) ||
	       (code->machine == CODE_ARM64 && part->has_indirect_jump);
}

/* Looks for code that only an indirect jump leads to. */
static void find_more(struct code_walk *walk, struct code_part *part)
{
	if (!part->bounded)
		return;
	if (is_all_code(walk->code, part)) {
		const uint64_t gap = find_gap(walk, part, part->range.start);

		if (gap < part->range.end)
			presume_target(walk, part, gap);
		return;
	}
	while (part->has_indirect_jump && part->references.len) {
		const uint64_t table = part->references.at[--part->references.len];

		if (read_table(walk, part, table, false))
			part->has_pointer_table = true;
		else
			read_table(walk, part, table, true);
	}
}

static void take_all_steps(struct code_walk *walk)
{
	do {
		while ((walk->certain.len || walk->presumed.len) && !walk->must_restart)
			take_step(walk, walk->certain.len
						? walk->certain.at[--walk->certain.len]
						: walk->presumed.at[--walk->presumed.len]);
		walk->must_restart &= walk->presumes;
		for (size_t i = 0; i < walk->parts.len && !walk->must_restart; i++)
			find_more(walk, walk->parts.at[i]);
	} while ((walk->certain.len || walk->presumed.len) && !walk->must_restart);
}

/* Keeps what was learned of data, and which presumptions were wrong. */
static void forget_steps(struct code_walk *walk)
{
	VEC_EACH(part, walk->parts) {
		VEC_FREE((*part)->references);
		free((*part)->marks);
		free(*part);
	}
	VEC_FREE(walk->parts);
	VEC_FREE(walk->transfers);
	VEC_FREE(walk->certain);
	VEC_FREE(walk->presumed);
	walk->incomplete = walk->must_restart = false;
}

void code_walk_run(struct code_walk *walk, const struct code *code, const address_list *entries)
{
	const struct run start = { 0 };
	int restarts = 0;

	*walk = (struct code_walk){ .code = code };
	do {
		forget_steps(walk);
		walk->presumes = restarts++ < RESTARTS_MAX;
		VEC_EACH(entry, *entries)
			if (!go_to(walk, &start, *entry))
				walk->incomplete = true;
		take_all_steps(walk);
	} while (walk->must_restart);
}

void code_walk_free(struct code_walk *walk)
{
	forget_steps(walk);
	VEC_FREE(walk->self_references);
	VEC_FREE(walk->withdrawn);
}
